import { html } from "hono/html";
import { overviewOf } from "../../app/analytics.ts";
import { cohortsOf, compareCohorts } from "../../app/compare.ts";
import type { Assize } from "../../app/open.ts";
import { Day } from "../../core/analytics/tables.ts";
import type { Basis } from "../../core/compare/basis.ts";
import { comparisonSections } from "../../core/compare/view.ts";
import { AssizeError, isOutage } from "../../core/errors.ts";
import type { Cohort } from "../../core/ports/cohorts.ts";
import { ALL_MODELS } from "../../core/ports/overview.ts";
import { capitalised } from "../../core/text.ts";
import { parse } from "../route.ts";
import { ComparisonQuery } from "../routes/compare.ts";
import { optionsWith, periodFields } from "./overview/filters.ts";
import { type Content, choice, empty, factList, notice, prose } from "./parts/html.ts";
import { masthead, type Page } from "./parts/layout.ts";
import { listPath } from "./parts/paths.ts";
import { sectionsHtml } from "./run/sections.ts";

/** Whether one release, model or period is worse than another. */
export async function comparePage(assize: Assize, query: Record<string, string>): Promise<Page> {
  // A form sends a field that was left alone as an empty string.
  const given = Object.fromEntries(Object.entries(query).filter(([, value]) => value));
  const { attributes, models, evaluators } = (await overviewOf(assize)).choices;
  const kinds = [
    ...attributes.map(({ name, values }) => ({ name: byAttribute(name), values })),
    { name: "model", values: models },
    { name: "period", values: ["13d..7d", "6d.."] },
  ];
  const suggestions = kinds.flatMap(({ name, values }) =>
    name === (given.by ?? name) ? values.map((value) => html`<option value="${value}">${name}</option>`) : [],
  );
  const names = kinds.map(({ name }) => name);
  const judges = optionsWith(evaluators, given.evaluator).filter(([name]) => name !== ALL_MODELS);
  const form = html`<form class="controls" aria-label="What to compare">
    ${choice("By", "by", optionsWith(names, given.by), given.by)}
    <label>A, the baseline<input name="a" list="values" required value="${given.a}"></label>
    <label>B<input name="b" list="values" required value="${given.b}"></label>
    <datalist id="values">${suggestions}</datalist>
    <label>Only where<input name="where" placeholder="team=search" value="${given.where}"></label>
    ${periodFields(given.from, given.to)}
    ${choice("Judged by", "evaluator", [["", "The best on both sides"], ...judges], given.evaluator)}
    <button>Compare</button></form>`;
  const hint =
    "Name two values of an attribute such as a release, two models, or two periods such as `13d..7d` and `6d..`.";
  return {
    title: "Compare",
    place: "Compare",
    body: [masthead("Is it worse?", form), given.a || given.b ? await answer(assize, given) : empty(prose(hint))],
  };
}

/** A mistake is shown under the form, where it can be put right. */
async function answer(assize: Assize, query: Record<string, string>): Promise<Content> {
  try {
    const question = parse(ComparisonQuery, query);
    const comparison = await compareCohorts(assize, question);
    const [a, b] = cohortsOf(question, assize.clock.now());
    const report = sectionsHtml(comparisonSections(comparison, "page"), {
      linkTo: () => undefined,
      opinion: () => false,
    });
    return html`<div class="stack">${report}${listsOf("A", a, comparison)}${listsOf("B", b, comparison)}</div>`;
  } catch (error) {
    if (!(error instanceof AssizeError) || isOutage(error)) throw error;
    return notice(prose(capitalised(error.message)), "mixed");
  }
}

/** What `by` is for an attribute, whose name may be one that `by` has a meaning for. */
export function byAttribute(name: string): string {
  return name.replace(/^(model|period|day|month)$/, "attribute:$1");
}

/** The lists behind one side. An open end of a period is no day. */
function listsOf(side: string, { where, model, from, to }: Cohort, { evaluator, standard }: Basis): Content {
  const attribute = Object.entries(where).flatMap(([name, values]) => values.map((value) => `${name}=${value}`));
  const all = { attribute, model, from: Day.safeParse(from).data, to: Day.safeParse(to).data };
  const link = (text: string, more: Record<string, string>) =>
    html`<a href="${listPath({ ...all, ...more })}">${text}</a>`;
  const judged = { evaluator, standard };
  return factList(
    link(`All conversations of ${side}`, { sort: "cost" }),
    link("Failed", { ...judged, outcome: "failed" }),
    link("With a breach of conduct", { ...judged, has: "breach" }),
    link("With waste", { ...judged, has: "waste", sort: "waste" }),
  );
}
