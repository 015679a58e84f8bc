import { html } from "hono/html";
import type { PatternQuery } from "../../app/patterns.ts";
import { sumOf } from "../../core/collections.ts";
import { moneyText, percentText } from "../../core/format.ts";
import type { OnePattern, PatternExample, PatternList, PatternSummary } from "../../core/patterns/summary.ts";
import { ALL_MODELS } from "../../core/ports/overview.ts";
import { capitalised, clip, counted } from "../../core/text.ts";
import { columnsOf, figureColumns, wideColumn } from "../../core/view.ts";
import { JUDGED_BY, marksOf, mostlyIn, patternCostText, seenText } from "../../report/patterns.ts";
import type { PatternFilters } from "../pattern-filters.ts";
import { periodFields } from "./overview/filters.ts";
import { periodsOf } from "./overview/trends.ts";
import { columnChart } from "./parts/charts.ts";
import { downloads } from "./parts/downloads.ts";
import {
  type Content,
  choice,
  empty,
  factList,
  type Html,
  linked,
  modelsWords,
  notice,
  panel,
  section,
  table,
  tag,
  tiles,
  worded,
} from "./parts/html.ts";
import { masthead, type Page } from "./parts/layout.ts";
import { listPath, runPath, withQuery } from "./parts/paths.ts";

const amongText = ({ judged, judged_by }: PatternList): string =>
  `Among ${counted(judged, "conversation")} judged by ${JUDGED_BY[judged_by]}`;

const tagsOf = (pattern: PatternSummary): Html[] =>
  [
    { text: pattern.kind, tone: pattern.kind === "waste" ? ("mixed" as const) : ("bad" as const) },
    ...marksOf(pattern),
  ].map(({ text, tone }) => html`${tag(worded(text), tone)} `);

function exampleLink({ conversation, run, label }: PatternExample): Html {
  const report = runPath(conversation, run);
  const path = label ? `${withQuery(`${report}/transcript`, { step: label })}#${label}` : report;
  return html`<a href="${path}">${conversation}${label && `, ${label}`}</a>`;
}

/** Where a pattern's conversations are listed. A mixed plan has no one name, so the list then has those of every evaluator. */
function conversationsPath(
  { judged_by }: PatternList,
  pattern: string,
  { from, to, model, where = {} }: PatternQuery,
  outcome?: "failed",
): string {
  const attribute = Object.entries(where).map((pair) => pair.join("="));
  return listPath({
    pattern,
    from,
    to,
    model,
    attribute,
    outcome,
    evaluator: { rules: "rules", model: ALL_MODELS, mixed: "" }[judged_by],
  });
}

/** Some patterns, each a link to its page under the same filters. */
export function patternsTable(
  list: PatternList,
  { from, to, where, model }: PatternFilters,
  query: PatternQuery,
): Html {
  const rows = list.patterns.map((pattern) => {
    const path = withQuery(`/patterns/${pattern.id}`, { from, to, where, model, judged_by: list.judged_by });
    const link = html`<a href="${path}">${pattern.title}</a>`;
    const [mostly] = mostlyIn(pattern);
    const listed = conversationsPath(list, pattern.id, query);
    return [
      html`${pattern.titled_by === "model" ? modelsWords(link) : link}<small>${tagsOf(pattern)}${mostly}</small>`,
      seenText(pattern),
      linked(listed, pattern.conversations.toLocaleString("en-US")),
      linked(listed, percentText(pattern.share)),
      patternCostText(pattern, list.currency),
    ];
  });
  const columns = columnsOf(wideColumn("Pattern"), "Seen", figureColumns("Conversations", "Share", "Cost"));
  return table("Patterns", columns, rows);
}

/** The patterns, the worst first. */
export function patternsPage(list: PatternList, filters: PatternFilters, query: PatternQuery): Page {
  const { limit = 20 } = filters;
  const more = withQuery("/patterns", { ...filters, limit: Math.min(5 * limit, 500) });
  return {
    title: "Patterns",
    place: "Patterns",
    body: [
      masthead("Patterns", formOf(list, filters, query)),
      list.waiting > 0 && notice(`Not counted yet: ${counted(list.waiting, "finding")} that no pattern has.`),
      section(
        "What recurs",
        list.patterns.length > 0 ? patternsTable(list, filters, query) : empty("No pattern matches."),
        `${amongText(list)}. A conversation's cost goes to the pattern of its gravest finding.`,
      ),
      list.more && limit < 500 && html`<p><a href="${more}">Show more</a></p>`,
    ],
  };
}

/** The form of the patterns, or of one, again as it was filled in, with what is wrong in it. */
export function wrongPatternsPage(given: Record<string, string>, fault: string, pattern: string | undefined): Page {
  const title = pattern ? `Pattern ${pattern}` : "Patterns";
  const body = [masthead(title, filterForm(given, !pattern)), notice(capitalised(fault), "bad")];
  return { title, place: "Patterns", status: 400, body };
}

/** A date field cannot show an age such as `7d`, so it is given the day. */
function formOf({ judged_by }: PatternList, filters: PatternFilters, { from, to }: PatternQuery, ofMany = true): Html {
  return filterForm({ ...filters, from, to, judged_by }, ofMany);
}

function filterForm(
  filters: Partial<Record<Exclude<keyof PatternFilters, "limit">, string | undefined>>,
  ofMany = true,
): Html {
  const { from, to, where, model, judged_by, state, sort } = filters;
  const named = (...values: string[]) => values.map((value) => [value, capitalised(value)]);
  const among = [
    choice("State", "state", named("open", "muted", "resolved", "all"), state),
    choice("Worst by", "sort", named("conversations", "money"), sort),
  ];
  return html`<form class="controls" aria-label="Filters">${periodFields(from, to)}
    <label>Attribute<input name="where" value="${where}" placeholder="name=value"></label>
    ${model && html`<input type="hidden" name="model" value="${model}">`}
    ${choice("Judged by", "judged_by", named("rules", "model", "mixed"), judged_by)}${ofMany && among}
    <button>Apply</button></form>`;
}

/** One pattern, with the forms that change it. It can be merged into any other of `open`. */
export function patternPage(
  list: OnePattern,
  open: readonly PatternSummary[],
  filters: PatternFilters,
  query: PatternQuery,
): Page {
  const [pattern] = list.patterns;
  const others = open.filter(({ id }) => id !== pattern.id);
  const { title, conversations, share, failed, lost_money, suggestion, days, examples } = pattern;
  const written = (words: string): Content => (list.judged_by === "rules" ? words : modelsWords(words));
  const cost = patternCostText(pattern, list.currency);
  const { axis, periods } = periodsOf(days);
  const chart = columnChart({
    title: "Share of the judged conversations",
    axis,
    series: [{ name: "In this pattern", paint: "paint-bad" }],
    columns: periods.map(({ name, days: own }) => ({
      name,
      values: own.length > 0 ? [sumOf(own, (one) => one.conversations) / sumOf(own, (one) => one.judged)] : [],
      links: [conversationsPath(list, pattern.id, { ...query, from: own[0]?.day, to: own.at(-1)?.day })],
    })),
    format: percentText,
  });
  const evidence = examples.map((example) => [
    html`${written(example.finding)}${example.quote && html`<small><q>${example.quote}</q></small>`}`,
    exampleLink(example),
  ]);
  return {
    title,
    place: "Patterns",
    body: [
      masthead(
        title,
        [
          factList(
            html`${tagsOf(pattern)}`,
            html`<code>${pattern.id}</code>`,
            pattern.titled_by === "model" && "Titled by a model",
            `Seen ${seenText(pattern)}`,
            amongText(list),
            downloads({ pattern: pattern.id }),
          ),
          formOf(list, filters, query, false),
        ],
        [["Patterns", "/patterns"]],
      ),
      tiles([
        {
          label: "Conversations",
          figure: conversations.toLocaleString("en-US"),
          note: `${percentText(share)} of those judged`,
          href: conversationsPath(list, pattern.id, query),
        },
        {
          label: "Failed",
          figure: failed.toLocaleString("en-US"),
          note: "had a target that fell short",
          href: failed > 0 && conversationsPath(list, pattern.id, query, "failed"),
        },
        {
          label: "Cost",
          figure: pattern.charged > 0 ? cost : "–",
          note: lost_money
            ? `${moneyText(lost_money, list.currency)} on failed targets and avoidable work`
            : pattern.charged > 0
              ? "of those in which it is the gravest finding"
              : "counted in the patterns of their graver findings",
        },
      ]),
      suggestion && section("Suggested change", panel(written(suggestion))),
      pattern.over_represented.length > 0 && section("Over-represented in", factList(mostlyIn(pattern))),
      days.length > 1 && section("Trend", chart),
      section(
        "Examples",
        evidence.length > 0
          ? table("Examples", columnsOf(wideColumn("Finding"), wideColumn("Cited step")), evidence)
          : empty("None of its conversations can be shown."),
      ),
      editForms(pattern, others),
    ],
  };
}

function editForms({ id, title, state }: PatternSummary, others: readonly PatternSummary[]): Html {
  const form = (name: string, controls: Content) =>
    html`<form class="controls" method="post" action="/patterns/${id}" aria-label="${name}">${controls}</form>`;
  const states = Object.entries({ resolved: "Resolve", muted: "Mute", open: "Reopen" })
    .filter(([other]) => other !== state)
    .map(([other, verb]) => html`<button name="state" value="${other}">${verb}</button>`);
  const targets = [["", "Choose a pattern"], ...others.map((other) => [other.id, clip(other.title, 60)])];
  return html`${form("State", states)}
    ${form("Rename", html`<label>Title<input name="title" value="${title}" required></label><button>Rename</button>`)}
    ${others.length > 0 && form("Merge", html`${choice("Merge into", "merge_into", targets)}<button>Merge for good</button>`)}`;
}
