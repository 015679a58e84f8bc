import { html } from "hono/html";
import { listAlerts } from "../../../app/alerts.ts";
import { judgingTrouble } from "../../../app/attention.ts";
import type { Assize } from "../../../app/open.ts";
import { listPatterns } from "../../../app/patterns.ts";
import { ALL_MODELS, type Overview } from "../../../core/ports/overview.ts";
import { FAILURE_CAUSES } from "../../../core/run/call.ts";
import { counted } from "../../../core/text.ts";
import { type Content, type Html, notice, section, tag } from "../parts/html.ts";
import { withQuery } from "../parts/paths.ts";
import { patternsTable } from "../patterns.ts";
import { type Filters, filterOf } from "./filters.ts";

const SHOWN = 3;

/** The alerts that are firing and what holds judging up, whatever the filters, and the worst causes that recur under them. */
export async function attentionSection(assize: Assize, overview: Overview, filters: Filters): Promise<Content> {
  const firing = (await listAlerts(assize)).alerts.filter(({ resolved }) => !resolved);
  const alerts = firing
    .slice(0, SHOWN)
    .map(({ rule, summary }) => notice(html`${tag("Firing", "bad")} <a href="/alerts">${rule}</a>: ${summary}`, "bad"));
  const more =
    firing.length > SHOWN && html`<p class="note"><a href="/alerts">All ${firing.length} firing alerts</a></p>`;
  const [judging, patterns] = [await judgingNotices(assize), await recurring(assize, overview, filters)];
  return (
    (firing.length > 0 || judging.length > 0 || patterns !== false) &&
    html`<div>${section("Needs attention", [alerts, more, judging, patterns])}</div>`
  );
}

/** The figures below leave out what could not be judged, and would look no different without this. */
async function judgingNotices(assize: Assize): Promise<Html[]> {
  const { failed, parked } = await judgingTrouble(assize);
  return [
    ...parked.map(({ queue, code }) => `Runs wait for the evaluator ${queue}, since ${FAILURE_CAUSES[code]}.`),
    ...(failed > 0 ? [`${counted(failed, "run")} failed in the last 24 hours.`] : []),
  ].map((text) => notice(html`${text} <a href="/operations">Operations</a> says more.`, "bad"));
}

/** Patterns are not kept by evaluator or by standard, so under those filters there are none. */
async function recurring(assize: Assize, { evaluator }: Overview, filters: Filters): Promise<Content> {
  if (filters.standard || (evaluator !== "rules" && evaluator !== ALL_MODELS)) return false;
  const { from, to, model, attribute } = filterOf(filters);
  const judgedBy = evaluator === "rules" ? "rules" : "model";
  const query = { from, to, model, where: attribute && { [attribute.name]: attribute.value } };
  const list = await listPatterns(assize, { ...query, judgedBy, limit: SHOWN, examples: 0 });
  const patterns = list.patterns.filter(({ conversations }) => conversations > 1);
  const same = { from, to, model, where: filters.attribute };
  const all = html`<p class="note"><a href="${withQuery("/patterns", { ...same, judged_by: judgedBy })}">All patterns</a></p>`;
  return patterns.length > 0 && [patternsTable({ ...list, patterns }, same, query), all];
}
