/** Colours, type, the frame of a page, and the parts that any page may use. */
export const BASE = `
:root {
  color-scheme: light dark;
  --page: #f7f7f5; --panel: #fff; --sunk: #f1f1ee; --line: #e0e0db; --ink: #1c1e21; --soft: #5f646c;
  --link: #2457a8; --good: #1c7048; --bad: #b3322a; --mixed: #8a5a00; --marked: #ffe58a;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #131518; --panel: #1b1e22; --sunk: #24282d; --line: #31363d; --ink: #e7e9ec; --soft: #9da4ae;
    --link: #8db4f5; --good: #69c796; --bad: #f4897f; --mixed: #e2b356; --marked: #6b5410;
  }
}
* { box-sizing: border-box; }
h1, h2, h3, p, ul, ol, dl, dd, figure, pre { margin: 0; padding: 0; }
ul, ol { list-style: none; }
body {
  margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 -apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Helvetica, Arial, sans-serif;
}
main, .bar > div { max-width: 1180px; margin: 0 auto; padding: 0 24px; }
main { padding-bottom: 72px; }
main > * + *, section > * + *, .stack > * + * { margin-top: 14px; }
main > section, main > .pair, main > :is(section, .card) + div.panel { margin-top: 38px; }
h1 { font-size: 26px; line-height: 1.25; letter-spacing: -.015em; }
h2 { font-size: 18px; letter-spacing: -.01em; }
h3, .card > h2, figcaption { font-size: 15px; font-weight: 600; }
h2 + .note { margin-top: 0; }
a { color: var(--link); text-decoration: none; }
a:hover, p a, .facts a { text-decoration: underline; text-underline-offset: 2px; }
a, q, li, .tag { unicode-bidi: isolate; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
[id] { scroll-margin-top: 25vh; }
code, pre, samp { font: 13px/1.55 var(--mono); }
code { background: var(--sunk); padding: 1px 5px; border-radius: 4px; }
pre { white-space: pre-wrap; background: var(--sunk); padding: 10px 12px; border-radius: 6px; }
summary { cursor: pointer; }
.note, small { color: var(--soft); font-size: 13px; font-weight: 400; }
.good { --tone: var(--good); } .bad { --tone: var(--bad); } .mixed { --tone: var(--mixed); } .quiet, .neutral { --tone: var(--soft); }

.skip { position: absolute; top: -60px; left: 8px; padding: 8px; background: var(--panel); }
.skip:focus { top: 6px; }
.bar { background: var(--panel); border-bottom: 1px solid var(--line); }
.bar > div { display: flex; flex-wrap: wrap; align-items: center; gap: 0 32px; min-height: 52px; }
.bar b { display: flex; align-items: center; gap: 8px; font-size: 17px; }
.bar svg { width: 22px; fill: none; stroke: var(--link); stroke-width: 1.7; stroke-linecap: round; stroke-linejoin: round; }
.bar nav { display: flex; flex-wrap: wrap; gap: 0 22px; }
.bar nav a { padding: 15px 0 13px; color: var(--soft); border-bottom: 2px solid transparent; text-decoration: none; }
.bar nav a:hover, .bar [aria-current=page] { color: var(--ink); }
.bar nav [aria-current=page] { border-color: var(--link); }
.bar form { margin-left: auto; }
.read-only form[method=post] { display: none !important; }
.reloading { margin: 12px 0 -14px; }
.masthead { padding: 28px 0 6px; }
.masthead > * + * { margin-top: 6px; }
.trail { font-size: 13px; }
.trail a::after { content: "/"; display: inline-block; margin: 0 8px; color: var(--soft); }
.facts { display: flex; flex-wrap: wrap; gap: 2px 18px; color: var(--soft); font-size: 13px; }

.panel, .tiles, .empty, :is(main, section, .pair, .agents > div, main > .stack) > .scroll { background: var(--panel); border: 1px solid var(--line); border-radius: 10px; }
.panel { padding: 16px 18px; min-width: 0; }
.pair, .trio { display: grid; gap: 14px; grid-template-columns: repeat(auto-fit, minmax(min(100%, var(--least)), 1fr)); }
.pair { --least: 440px; } .trio { --least: 290px; }
.pair > * { min-width: 0; }
.agents { --least: 540px; align-items: start; }
.agents .wide { min-width: 140px; }
.agents .figure small { white-space: normal; }
.agents .note { margin-top: 6px; }
.agents > :last-child:nth-child(odd) { grid-column: 1 / -1; }
.tiles { display: flex; flex-wrap: wrap; overflow: hidden; }
.tiles > div { flex: 1 1 160px; max-width: 100%; overflow-wrap: break-word; padding: 14px 18px 16px; box-shadow: 1px 0 var(--line), 0 1px var(--line); }
.tiles dt { color: var(--soft); font-size: 13px; }
.big { font-size: 27px; font-weight: 600; line-height: 1.35; letter-spacing: -.02em; color: var(--tone, inherit); }
.big small { letter-spacing: 0; }
.tag {
  display: inline-block; padding: 1px 8px; border-radius: 10px; font-size: 12.5px; font-weight: 600;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 11%, transparent);
}
.notice { padding: 9px 14px; font-size: 14px; border-radius: 8px; background: color-mix(in srgb, var(--tone) 9%, transparent); }
.notice .tag { background: var(--panel); }
.empty { padding: 26px 18px; color: var(--soft); text-align: center; border-style: dashed; background: none; }

.scroll { position: relative; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th { color: var(--soft); font-size: 12.5px; font-weight: 500; text-align: left; }
th, td { padding: 9px 10px; vertical-align: baseline; }
td { border-top: 1px solid var(--line); }
:is(th, td):first-child { padding-left: 18px; } :is(th, td):last-child { padding-right: 18px; }
.word, .figure { white-space: nowrap; }
.figure { text-align: right; font-variant-numeric: tabular-nums; }
.wide { min-width: 170px; }
td small { display: block; }
.trouble { margin-top: 5px; }

.controls { display: flex; flex-wrap: wrap; align-items: end; gap: 10px; }
.masthead > .controls { margin-top: 14px; }
.masthead > .controls[method=post] { display: inline-flex; margin-right: 6px; vertical-align: bottom; }
.controls .search { flex: 1 1 55%; }
.controls[role=search] select { max-width: 170px; }
.chips { flex-basis: 100%; display: flex; flex-wrap: wrap; gap: 6px; }
.tabs { display: flex; flex-wrap: wrap; gap: 4px; font-size: 14px; }
.tabs a { padding: 4px 12px; border-radius: 7px; }
.tabs [aria-current=true] { color: var(--ink); background: var(--line); font-weight: 600; }
.big a, .tiles .note a, td small a, td a small { color: inherit; }
:is(.big, .tiles .note, td small) a { text-decoration: underline dotted var(--soft) 1px; text-underline-offset: .22em; }
.controls > a { padding: 6px 4px; }
label { display: grid; gap: 2px; color: var(--soft); font-size: 12.5px; min-width: 0; }
input, select, button {
  height: 34px; padding: 0 10px; font: inherit; font-size: 14px; color: var(--ink);
  background: var(--panel); border: 1px solid var(--line); border-radius: 7px;
}
input[type="radio"], input[type="checkbox"] { min-height: 0; height: auto; }
select { max-width: 230px; }
button { cursor: pointer; padding: 0 14px; }
button:hover { border-color: var(--soft); }
.primary { background: var(--link); border-color: var(--link); color: var(--panel); font-weight: 600; }
.pager { display: flex; flex-wrap: wrap; justify-content: center; gap: 4px 18px; font-size: 14px; color: var(--soft); }
.pager b { color: var(--ink); font-weight: 500; }
.narrow { max-width: 460px; margin: 12vh auto 0; padding: 26px; }

@media (max-width: 940px) {
  .bar b { min-height: 48px; }
  .bar nav { order: 1; flex-basis: 100%; }
  .bar nav a { padding: 6px 0; }
}
@media (max-width: 640px) {
  main, .bar > div { padding-inline: 14px; }
  .bar > div, .bar nav { column-gap: 16px; font-size: 14px; }
  h1, .big { font-size: 19px; }
  .reloading { margin-bottom: -20px; }
  .masthead { padding: 12px 0 0; }
  main > section { margin-top: 22px; }
  .panel { padding: 12px 14px; }
  .tiles > div { flex-basis: 50%; padding: 7px 10px; }
  .tiles .note { font-size: 12px; line-height: 1.35; }
  th.figure { white-space: normal; overflow-wrap: normal; }
  .wide { min-width: 140px; }
  th, td { padding-inline: 6px; }
  :is(th, td):first-child { padding-left: 12px; } :is(th, td):last-child { padding-right: 12px; }
  .stacks thead { position: absolute; clip-path: inset(50%); width: 1px; height: 1px; overflow: hidden; }
  .stacks tr { display: flex; flex-wrap: wrap; gap: 2px 14px; padding: 10px 12px; }
  .stacks tr + tr { border-top: 1px solid var(--line); }
  .stacks tr td:is(.word, .figure, .wide) { padding: 0; border: 0; white-space: normal; }
  .stacks .figure { text-align: left; }
  .stacks :is(.figure, .word) small { display: inline; margin-left: 4px; }
  .stacks .wide { flex-basis: 100%; order: -1; }
  .stacks .wide + .wide { color: var(--soft); }
  .stacks .wide:last-child { order: 0; }
  .stacks td:empty { display: none; }
  .stacks td:not(.wide, .word:has(a), :has(form))::before { content: attr(data-title) " "; color: var(--soft); font-size: 12.5px; }
  .pair > section + section { margin-top: 24px; }
  .controls label { flex: 1 1 40%; }
  .controls .search { flex-basis: 100%; }
  .controls label :is(select, input), .controls[role=search] select { width: 100%; max-width: none; }
}
`;
