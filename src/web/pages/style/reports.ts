/** Columns, bars and the causal graph. Blue is money well spent or simply spent, and warm colours are waste. */
export const CHARTS = `
.paint-good { --paint: #43a078; } .paint-mixed { --paint: #e3b341; } .paint-bad { --paint: #d2524a; }
.paint-quiet, .paint-not_reviewed { --paint: color-mix(in srgb, var(--soft) 32%, var(--panel)); }
.paint-spend, .paint-useful { --paint: #4a78c8; } .paint-judging, .paint-rework_requirement_change { --paint: #a48fd8; }
.paint-exploration { --paint: #8fb3e8; } .paint-verification { --paint: #4aa8b5; }
.paint-waste, .paint-avoidable_attempt { --paint: #e58a3c; } .paint-repeated { --paint: #d2524a; }
.paint-repair_own_mistake { --paint: #e3b341; } .paint-redundant_delegation { --paint: #de86a8; }
.paint-misdirected_delegation { --paint: #a8497a; } .paint-misled_by_subtask { --paint: #a36a42; }
rect { fill: var(--paint); }

.chart > * + * { margin-top: 8px; }
.plot { padding-left: 50px; }
.plot svg { display: block; overflow: visible; }
.plot line { stroke: var(--line); shape-rendering: crispEdges; }
.plot text { fill: var(--soft); font-size: 11.5px; }
.legend { display: flex; flex-wrap: wrap; gap: 0 12px; color: var(--soft); font-size: 12.5px; }
.legend i { display: inline-block; width: 9px; height: 9px; margin-right: 5px; border-radius: 2px; background: var(--paint); }
.figures summary { color: var(--soft); font-size: 12.5px; }

.meter { display: block; width: 100%; height: 10px; border-radius: 3px; background: var(--sunk); }
td .meter { display: inline-block; width: 64px; margin-left: 8px; }
.bars { display: grid; grid-template-columns: minmax(0, 5fr) minmax(0, 4fr) auto; gap: 9px 16px; font-size: 14px; }
.bars li { display: grid; grid-column: 1 / -1; grid-template-columns: subgrid; align-items: center; }
.bars span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.bars small { display: block; overflow: hidden; text-overflow: ellipsis; }
.bars li > b { font-weight: 500; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
.bars + .legend { margin-top: 14px; }
.bars .meter { background: none; border-radius: 0; }
.budget .bars { grid-template-columns: auto minmax(0, 1fr) auto; }
.budget .meter { background: var(--sunk); border-radius: 3px; }

.causes { display: flex; gap: 10px; }
.causes > svg { flex: none; }
.causes .edge { fill: none; stroke: var(--tone); stroke-width: 1.6; }
.causes .weak { stroke-dasharray: 4 3; }
.causes .head { fill: var(--tone); }
.causes circle { fill: var(--panel); stroke: var(--tone); stroke-width: 2; }
.causes .bad circle { fill: var(--tone); }
.causes ol { min-width: 0; }
.causes li { height: 58px; display: grid; align-content: center; }
.causes li > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }

@media (max-width: 640px) {
  .bars, .budget .bars { grid-template-columns: minmax(0, 1fr) auto; }
  .bars .meter { order: 1; grid-column: 1 / -1; margin-top: 3px; }
  td .meter { display: none; }
  /* The bars of a report's targets would fill the screens above its first verdict. */
  main:has(> .tiles + .chart ~ * .card) { display: flex; flex-direction: column; }
  main > .tiles + .chart:has(.legend) { order: 1; }
}
`;

/** Reports and transcripts. */
export const READING = `
.card > * + * { margin-top: 10px; }
.card > header { display: flex; flex-wrap: wrap; align-items: center; gap: 6px 10px; }
.card > header > a { color: var(--link); }
.card > :is(h2, h3) { font-size: 16.5px; line-height: 1.4; }
.card > :is(h2, h3) + .facts { margin-top: 2px; font-size: 14px; }
.goal { background: none; border: 0; padding: 14px 0 0; }
.entries { display: grid; grid-template-columns: 92px minmax(0, 1fr); gap: 9px 14px; align-items: baseline; font-size: 14px; }
.entries dt { color: var(--soft); }
.entries dd > * + * { margin-top: 6px; }
.read::before {
  content: "model"; margin-right: 6px; padding: 0 4px; border: 1px solid var(--line); border-radius: 4px;
  color: var(--soft); font-size: 11px; font-weight: 400; vertical-align: 1px;
}
.cite, .label { font: 12px var(--mono); white-space: nowrap; }
.label { color: var(--soft); }
.bars a.label { margin-right: 4px; color: var(--link); }
.quote { display: block; margin-top: 4px; padding: 1px 0 1px 10px; border-left: 2px solid var(--line); color: var(--soft); }
.bare > .tag + .quote:last-child { display: inline; margin-left: 4px; padding: 0; border: 0; }
a.quote:hover { border-color: var(--link); color: var(--ink); text-decoration: none; }
a.quote .cite { color: var(--link); }
.opinion { display: flex; gap: 6px; margin-left: auto; justify-content: end; }
.correction { display: flex; flex-wrap: wrap; flex-basis: 100%; gap: 8px; align-items: end; justify-content: end; margin-top: 6px; }
.review { display: grid; gap: 12px; padding: 18px; }
.review fieldset { display: flex; flex-wrap: wrap; gap: 6px 20px; margin: 0; padding: 0; border: 0; }
.review legend { padding: 0; color: var(--soft); font-size: 12.5px; }
.review fieldset label { display: flex; gap: 6px; align-items: center; color: var(--ink); font-size: 15px; }
.opinion button { height: 28px; padding: 0 10px; font-size: 13px; color: var(--soft); white-space: nowrap; }
.opinion [aria-pressed=true] { background: var(--tone); border-color: var(--tone); color: var(--panel); font-weight: 600; }

.transcript { padding: 10px 8px; }
.step { display: grid; grid-template-columns: 54px minmax(0, 1fr); gap: 10px; padding: 3px 10px; border-radius: 7px; align-items: baseline; }
.step > .label { text-align: right; }
.step.speech { padding-block: 10px; }
.step.person { margin-block: 10px 6px; background: color-mix(in srgb, var(--link) 8%, transparent); }
.step.opened { box-shadow: inset 0 0 0 2px var(--link); padding-block: 10px; }
.cited { scroll-margin-top: 5rem; }
.step:target, .step:has(.cited:target) { box-shadow: inset 0 0 0 2px var(--link); }
.step b { font-size: 13px; color: var(--tone, var(--ink)); }
.step time { margin-left: 8px; color: var(--soft); font-size: 12px; }
.step summary { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; color: var(--soft); font-size: 13px; }
.step summary span { margin-left: 8px; font: 12.5px var(--mono); }
.step [open] summary span { display: none; }
.step pre { margin: 6px 0; }
.said { white-space: pre-wrap; max-width: 86ch; unicode-bidi: plaintext; }
mark { background: var(--marked); color: var(--ink); border-radius: 2px; padding: 1px 0; }
.subagent { margin: 6px 10px 6px 74px; border: 1px solid var(--line); border-radius: 8px; }
.subagent > .step { margin: 0 6px 4px; }
.subagent > summary { padding: 7px 12px; font-size: 13.5px; }
.back { position: sticky; bottom: 18px; width: fit-content; margin-left: auto; }
.back a { display: block; padding: 7px 16px; border-radius: 18px; background: var(--link); color: var(--panel); font-weight: 600; text-decoration: none; }
.log details + details { margin-top: 6px; }
.log details pre { margin-top: 6px; }

@media (max-width: 640px) {
  .entries { grid-template-columns: minmax(0, 1fr); gap: 2px; }
  .entries dd + dt { margin-top: 8px; }
  .transcript { padding: 6px 2px; }
  .step { grid-template-columns: auto minmax(0, 1fr); gap: 8px; padding-inline: 8px; }
  .subagent { margin-inline: 8px; }
}
`;
