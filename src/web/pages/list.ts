import { html } from "hono/html";
import { overviewChoices } from "../../app/analytics.ts";
import { type Cost, type Listed, type ListPage, listConversations } from "../../app/list.ts";
import type { Assize } from "../../app/open.ts";
import { patternTitles } from "../../app/patterns.ts";
import { latestRuns } from "../../app/runs.ts";
import { sumOf } from "../../core/collections.ts";
import { issuesText } from "../../core/errors.ts";
import { costText, points } from "../../core/format.ts";
import { OUTCOMES, type Sort } from "../../core/listing/filter.ts";
import { MOST_COUNTED } from "../../core/ports/listings.ts";
import { runRecord } from "../../core/run/run.ts";
import { counted, oneLine, spaced } from "../../core/text.ts";
import { columnsOf, facts, figureColumns, type Tone, wideColumn } from "../../core/view.ts";
import { headlineOf } from "../../report/run.ts";
import { ListParameters } from "../list-query.ts";
import { cursorOf } from "../paging.ts";
import type { parametersOf } from "../route.ts";
import { attributeField, evaluatorChoice, modelChoice, periodFields } from "./overview/filters.ts";
import { downloads } from "./parts/downloads.ts";
import { type Content, choice, empty, factList, type Html, moment, notice, table, tag, worded } from "./parts/html.ts";
import { masthead, type Page } from "./parts/layout.ts";
import { conversationPath, listPath, runPath } from "./parts/paths.ts";
import { welcomePage } from "./welcome.ts";

type Given = ReturnType<typeof parametersOf>;

const PAGE = "50";
const PATTERNS_OFFERED = 30;
const ORDERS: Record<Sort, string> = {
  date: "Latest",
  cost: "Costliest",
  waste: "Most wasteful",
  worst: "Lowest score",
  updated: "Last stored",
};

/** The filters that links from figures set, and that the form only shows and keeps. */
const FROM_LINKS: Record<string, (value: string) => string> = {
  has: (value) => (value === "trouble" ? "With a failure or waste" : `Has: ${spaced(value)}`),
  work: (value) => `Avoidable work: ${spaced(value)}`,
  breach: (value) => `Breach: ${spaced(value)}`,
  code: (value) => `Failure code: ${value}`,
  taxonomy: (value) => `Taxonomy: ${value}`,
  standard: (value) => `Standard: ${value}`,
  basis: (value) => (value === "judging" ? "By the days of paid runs" : "By the day and model of each call"),
  prefix: (value) => `Id starts with ${value}`,
};

/** The conversations that match a search and some filters, all of which are in the address. */
export async function listPage(assize: Assize, { id, ...others }: Given, origin: string): Promise<Page> {
  const known = Object.entries({ ...(id && { prefix: id }), ...others }).filter(
    ([name]) => name in ListParameters.shape,
  );
  const { cursor: _cursor, ...given }: Given = Object.fromEntries(known);
  const { data: query, error } = ListParameters.safeParse({ limit: PAGE, ...Object.fromEntries(known) });
  const page =
    query &&
    (await listConversations(assize, {
      ...query,
      attributes: query.attribute,
      sort: query.sort ?? "date",
      after: query.cursor,
    }));
  const choices = await overviewChoices(assize);
  if (page?.total === 0 && known.length === 0 && !choices.days && (await isEmpty(assize)))
    return { ...welcomePage(assize, origin), place: "Conversations" };

  const title = given.kind === "documents" ? "Judged files" : "Conversations";
  const next = page?.next && listPath({ ...given, cursor: cursorOf(page.next) });
  return {
    title,
    place: "Conversations",
    status: error && 400,
    body: [
      masthead(title, [kinds(given), await form(assize, choices, given)]),
      error && notice(issuesText(error), "bad"),
      page?.behind && notice("Some conversations are still being counted, and may be missing here.", "mixed"),
      page && (page.conversations.length > 0 ? await results(assize, page, given) : nothing(given)),
      (next || query?.cursor) &&
        html`<nav class="pager" aria-label="Pages">${query?.cursor && html`<a href="${listPath(given)}">First page</a>`}
          ${next && html`<a href="${next}" rel="next">Next page</a>`}</nav>`,
    ],
  };
}

/** Whether there is neither a conversation nor a judged file. */
export async function isEmpty(assize: Assize): Promise<boolean> {
  return (await listConversations(assize, { kind: "all", sort: "date", limit: 1 })).total === 0;
}

function kinds({ kind = "conversations", q }: Given): Html {
  const link = (name: string, value: string | undefined) =>
    html`<a href="${listPath({ kind: value, q })}" aria-current="${String(kind === (value ?? "conversations"))}">${name}</a>`;
  return html`<nav class="tabs" aria-label="What is listed">${link("Conversations", undefined)}${link("Judged files", "documents")}</nav>`;
}

async function form(assize: Assize, choices: Awaited<ReturnType<typeof overviewChoices>>, given: Given): Promise<Html> {
  const one = (name: string): string | undefined => [given[name] ?? []].flat()[0];
  const [attribute, ...moreAttributes] = [given.attribute ?? []].flat();
  const kept = [
    ...moreAttributes.map((value) => ({
      name: "attribute",
      value,
      text: value,
      without: [attribute ?? [], moreAttributes.filter((other) => other !== value)].flat(),
    })),
    ...Object.entries(FROM_LINKS).flatMap(([name, textOf]) => {
      const value = one(name);
      return value ? { name, value, text: textOf(value), without: undefined } : [];
    }),
  ];
  const chips = kept.map(
    ({ name, value, text, without }) => html`<input type="hidden" name="${name}" value="${value}">
      <a class="tag quiet" href="${listPath({ ...given, [name]: without })}" aria-label="Remove the filter ${text}">${text} ×</a>`,
  );
  const ofConversations = one("kind") !== "documents" && [
    attributeField(choices, attribute),
    modelChoice(choices, one("model")),
    choice("Outcome", "outcome", [["", "Any"], ...OUTCOMES.map((name) => [name, worded(name)])], one("outcome")),
    await patternChoice(assize, one("pattern")),
    evaluatorChoice(choices, one("evaluator"), "Any"),
    choice("Sort", "sort", Object.entries(ORDERS), one("sort")),
  ];
  return html`<form class="controls" role="search">
    <label class="search">Words<input type="search" name="q" value="${one("q")}" maxlength="500"
      placeholder="In a title, a request or a target"></label>
    ${periodFields(one("from"), one("to"))}${ofConversations}
    ${one("kind") && html`<input type="hidden" name="kind" value="${one("kind")}">`}
    <button class="primary">Find</button>${Object.keys(given).some((name) => name !== "kind") && html`<a href="${listPath({ kind: one("kind") === "documents" ? "documents" : undefined })}">Clear</a>`}
    ${chips.length > 0 && html`<div class="chips">${chips}</div>`}</form>`;
}

async function patternChoice(assize: Assize, chosen: string | undefined): Promise<Content> {
  const offered = new Map(
    (await patternTitles(assize, PATTERNS_OFFERED, chosen)).map(({ id, title }) => [id, oneLine(title, 70)]),
  );
  if (chosen && !offered.has(chosen)) offered.set(chosen, chosen);
  return offered.size > 0 && choice("Pattern", "pattern", [["", "Any"], ...offered], chosen);
}

function nothing({ kind, ...filters }: Given): Html {
  if (kind === "documents" && Object.keys(filters).length === 0)
    return empty("No file has been judged. Traces that are diagnosed and replies that are graded are listed here.");
  return empty("Nothing matches. Each word must start a word of a title, an id, an attribute, a request or a target.");
}

/** Costs together. Money in another currency than the first is money unknown. */
function together(all: readonly (Cost | undefined)[]): Cost | undefined {
  const costs = all.flatMap((cost) => cost ?? []);
  const currency = costs[0]?.currency;
  const priced = costs.filter((cost) => cost.money !== undefined && cost.currency === currency);
  if (currency === undefined) return undefined;
  return {
    money: priced.length > 0 ? sumOf(priced, ({ money = 0 }) => money) : undefined,
    currency,
    tokens: sumOf(costs, ({ tokens }) => tokens),
    at_least: priced.length < costs.length || costs.some(({ at_least }) => at_least),
  };
}

/** What the cost that matches the filter is called, where it is not a conversation's whole cost. */
function matchedTitle({ basis, work, from, to, model }: Given): string | undefined {
  if (basis === "judging") return "Judging";
  if (basis === "spend") return from || to || model ? "Spent here" : undefined;
  return work && worded(`${work}`);
}

async function results(assize: Assize, { conversations, total }: ListPage, given: Given): Promise<Content> {
  const matched = matchedTitle(given);
  const noun = given.kind === "documents" ? "file" : "conversation";
  const sum = (name: string | undefined, costOf: (one: Listed) => Cost | undefined) => {
    const cost = together(conversations.map(costOf));
    return cost && name && `${name} ${costText(cost)}`;
  };
  const count = (name: "failed" | "verdicts") => sumOf(conversations, ({ result }) => result?.[name] ?? 0);
  const sums = facts(
    count("verdicts") > 0 && `Targets failed ${count("failed")} of ${count("verdicts")}`,
    sum("Avoidable", ({ result }) => result?.waste),
    sum(matched, (one) => one.matched),
    sum("Cost", ({ cost }) => cost),
  );
  const summary = factList(
    html`<b>${total === undefined ? `More than ${counted(MOST_COUNTED, noun)}` : counted(total, noun)}</b>`,
    sums && (total === conversations.length ? sums : `On this page: ${sums}`),
    Object.keys(given).every((name) => name === "sort" || name === "limit") && downloads({}),
  );
  const rows: Content[][] = [];
  for (const one of conversations) {
    const costs = [one.result?.waste, ...(matched ? [one.matched] : []), one.cost].map((cost) => costText(cost));
    const outcome = one.document ? await documentResult(assize, one) : outcomeCell(one);
    rows.push([nameCell(one), outcome, ...(given.kind === "documents" ? [] : costs), moment(one.date)]);
  }
  const figures = given.kind === "documents" ? [] : ["Avoidable", ...(matched ? [matched] : []), "Cost"];
  const columns = columnsOf(wideColumn(worded(noun)), "Outcome", figureColumns(...figures, "Date"));
  return [summary, table("Conversations", columns, rows, true)];
}

function nameCell({ id, title, model, attributes, document, runs }: Listed): Html {
  const filed = Object.entries(attributes).map(([name, value]) => `${name}=${value}`);
  const about = facts(model, ...filed, title && !document && id, document && counted(runs, "run"));
  return html`<a href="${document ? runPath(id, runs) : conversationPath(id)}">${title ?? id}</a><small>${about}</small>`;
}

const TONES: Record<Listed["outcome"], Tone> = {
  failed: "bad",
  achieved: "good",
  declined: "neutral",
  unverified: "quiet",
  unjudged: "quiet",
};

function outcomeCell({ id, outcome, result, runs }: Listed): Content {
  if (!result && runs === 0) return html`<small>Not judged</small>`;
  if (!result) return html`<a href="${runPath(id, runs)}">Run ${runs}</a><small>Targets not judged</small>`;
  const { run, failed, verdicts, score, evaluator } = result;
  const mark = tag(failed > 0 ? `${failed} of ${verdicts} failed` : worded(outcome), TONES[outcome]);
  return html`${run ? html`<a href="${runPath(id, run)}">${mark}</a>` : mark}
    <small>${facts(score !== undefined && `${points(score)}/100`, `by ${evaluator}`)}</small>`;
}

const RUNS_OF_A_FILE = 5;

/** A document has no page of its own, so its latest runs are all linked here. */
async function documentResult(assize: Assize, { id }: Listed): Promise<Content> {
  const runs = (await latestRuns(assize, id, RUNS_OF_A_FILE)).toReversed().map((run) => runRecord(run, []));
  return runs.map(
    (
      run,
    ) => html`<div><a href="${runPath(id, run.run)}">${oneLine(headlineOf(run).result || worded(run.status), 50)}</a>
      <small>${facts(`run ${run.run}`, run.judge, `by ${Object.keys(run.evaluators).join(", ")}`)}</small></div>`,
  );
}
