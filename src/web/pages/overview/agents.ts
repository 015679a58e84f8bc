import { html } from "hono/html";
import { byCost } from "../../../core/analytics/sums.ts";
import { sumOf } from "../../../core/collections.ts";
import { sumsText } from "../../../core/format.ts";
import type { Agent, Overview } from "../../../core/ports/overview.ts";
import { counted } from "../../../core/text.ts";
import { columnsOf, figureColumns, wideColumn } from "../../../core/view.ts";
import { bar } from "../parts/charts.ts";
import { type Content, empty, factList, type Html, linked, pager, section, table } from "../parts/html.ts";
import { masthead, type Page } from "../parts/layout.ts";
import { withQuery } from "../parts/paths.ts";
import { type Filters, filterForm, type Links, linksOf, RANKS } from "./filters.ts";
import { failedCounts, failedText, scoreText, shareOrDash, wasteText } from "./findings.ts";

const AGENTS_SHOWN = 5;
const ATTRIBUTES_SHOWN = 3;
const ROWS_A_PAGE = 100;

type Rank = (typeof RANKS)[number];

/** The models, or the values of one attribute. */
interface Group {
  attribute: string | undefined;
  values: readonly Agent[];
}

/** Failures rank by their number, so that one failure in one target does not come before thirty in a hundred. */
const ORDERS: Record<Rank, (a: Agent, b: Agent) => number> = {
  failures: (a, b) => b.failed - a.failed,
  cost: (a, b) => byCost(a.spend, b.spend),
  waste: (a, b) => byCost(a.avoidable, b.avoidable),
};

const rankOf = ({ total }: Overview, { rank }: Filters): Rank => rank ?? (total.failed > 0 ? "failures" : "cost");

const groupPath = (attribute: string | undefined, more: Filters & { page?: number }): string =>
  withQuery("/ranking", { ...more, by: attribute });

function rankLinks(chosen: Rank, pathOf: (rank: Rank) => string): Html {
  const link = (rank: Rank) => html`<a href="${pathOf(rank)}" aria-current="${String(rank === chosen)}">By ${rank}</a>`;
  return html`<nav class="tabs" aria-label="Ranking">${RANKS.map(link)}</nav>`;
}

/** Spend and results by model, and by the attributes that cover the most of what is ranked. The others are a link away. */
export function agentsSection(overview: Overview, filters: Filters): Content {
  const { models, attributes, unread } = overview.agents;
  const rank = rankOf(overview, filters);
  const judged = (values: readonly Agent[]) => sumOf(values, ({ conversations }) => conversations);
  const spent = (values: readonly Agent[]) => Math.round(100 * sumOf(values, ({ spend }) => spend.money));
  const failed = (values: readonly Agent[]) => (rank === "failures" ? sumOf(values, ({ failed }) => failed) : 0);
  const telling = attributes
    .filter(({ values }) => values.length > 1)
    .sort(
      ({ values: a }, { values: b }) =>
        failed(b) - failed(a) || spent(b) - spent(a) || judged(b) - judged(a) || a.length - b.length,
    );
  const shown = telling
    .filter(({ values }) => !isUnique(values) && (judged(values) > 0 || overview.total.conversations === 0))
    .slice(0, ATTRIBUTES_SHOWN);
  const others = [...telling.filter((one) => !shown.includes(one)).map(({ name }) => name), ...unread];
  const groups = [
    { attribute: undefined, values: models },
    ...shown.map(({ name, values }) => ({ attribute: name, values })),
  ];
  const tables = groups.map(({ attribute, values }) => {
    const first = values.toSorted(ORDERS[rank]).slice(0, AGENTS_SHOWN);
    const more =
      values.length > first.length &&
      html`<p class="note">The first ${first.length} by ${rank}. <a href="${groupPath(attribute, { ...filters, rank })}">Show all ${values.length}</a></p>`;
    return (
      values.length > 0 &&
      html`<div class="stack">${agentTable(overview, filters, { attribute, values: first })}${more}</div>`
    );
  });
  if (!tables.some(Boolean) && others.length === 0) return false;
  const links = others.map((name, at) => [at > 0 && ", ", linked(groupPath(name, { ...filters, rank }), name)]);
  return section(html`<span id="agents">Which agents fail, and what they cost</span>`, [
    rankLinks(rank, (other) => `${withQuery("/", { ...filters, rank: other })}#agents`),
    html`<div class="pair agents">${tables}</div>`,
    others.length > 0 && html`<p class="note">Rank by another attribute: ${links}.</p>`,
  ]);
}

/** An attribute that is nearly always unique, as a file's name is, names no agent. */
function isUnique(values: readonly Agent[]): boolean {
  const unique = values.filter(({ conversations }) => conversations === 1).length;
  return values.length > AGENTS_SHOWN && unique >= values.length * 0.9;
}

/** What the ranking by an attribute, or else by model, is called. */
export const rankingTitle = (attribute: string | undefined): string => `By ${attribute || "model"}`;

/** Every model, or every value of one attribute, a page at a time. */
export function rankingPage(overview: Overview, filters: Filters, attribute: string | undefined, page: number): Page {
  const { models, attributes } = overview.agents;
  const rank = rankOf(overview, filters);
  const all = (attribute ? (attributes[0]?.values ?? []) : models).toSorted(ORDERS[rank]);
  const values = all.slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE);
  const title = rankingTitle(attribute);
  return {
    title,
    place: "Overview",
    body: [
      masthead(title, filterForm(overview.choices, { ...filters, by: attribute }, "/ranking"), [
        ["Overview", withQuery("/", filters)],
      ]),
      factList(counted(all.length, "value"), `Judged by ${overview.evaluator}`),
      rankLinks(rank, (other) => groupPath(attribute, { ...filters, rank: other })),
      values.length > 0
        ? agentTable(overview, filters, { attribute, values })
        : empty("Nothing matches these filters."),
      pager(page, Math.ceil(all.length / ROWS_A_PAGE), (page) => groupPath(attribute, { ...filters, rank, page })),
    ],
  };
}

/** A name narrows the overview to it, and a figure leads to its conversations. */
function agentTable(overview: Overview, filters: Filters, { attribute, values }: Group): Html {
  const { currency } = overview;
  const links = linksOf(overview, filters);
  const row = (agent: Agent) => {
    const own = attribute === undefined ? { model: agent.value } : { attribute: `${attribute}=${agent.value}` };
    // The overview is narrowed by one attribute, and the list by any number.
    const narrowed = own.attribute && filters.attribute ? links.all(own) : withQuery("/", { ...filters, ...own });
    const { conversations, score, avoidableShare, spend } = agent;
    const judged =
      conversations > 0 ? linked(links.results(own), `${conversations.toLocaleString("en-US")} judged`) : "not judged";
    return [
      html`<a href="${narrowed}">${agent.value}</a><small>${judged}</small>`,
      conversations > 0 ? failedCell(agent, (filter) => links.results({ ...own, ...filter })) : "–",
      linked(score !== undefined && links.results({ ...own, has: "score", sort: "worst" }), scoreText(agent)),
      linked(!!avoidableShare && links.results({ ...own, has: "waste", sort: "waste" }), wasteText(agent, currency)),
      spend.calls > 0 ? linked(links.spend(own), sumsText(spend, currency)) : "–",
    ];
  };
  const name = attribute ?? "model";
  const columns = columnsOf(wideColumn(`By ${name}`), figureColumns("Targets failed", "Score", "Avoidable", "Cost"));
  return table(`Results by ${name}`, columns, values.map(row));
}

function failedCell(agent: Agent, listOf: Links["results"]): Content {
  const share = agent.failedShare;
  const counts = failedCounts(agent).map(({ text, filter }, index) => [
    index > 0 && " · ",
    linked(filter && listOf(filter), text),
  ]);
  const note = html`<small>${counts.length > 0 ? counts : "no verdicts"}</small>`;
  if (share === undefined) return note;
  const figure = linked(agent.failed > 0 && listOf({ outcome: "failed" }), shareOrDash(share));
  return [figure, bar([{ name: failedText(agent), paint: "paint-bad", share }]), note];
}
