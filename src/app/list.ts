import { z } from "zod";
import { CHANGE_BATCH, countNextChanges } from "../consumers/analytics/analytics.ts";
import { type ConversationTotals, mainModel } from "../core/analytics/conversation-totals.ts";
import type { RunFigures } from "../core/analytics/run-figures.ts";
import { billedSums } from "../core/analytics/spend.ts";
import { add, inCurrency, isAtLeast, moneyOf, NO_SUMS, resultsOf, type Sums } from "../core/analytics/sums.ts";
import { Head, NO_HEAD } from "../core/conversation/round.ts";
import { isRunKept, namesOf, shownRun } from "../core/listing/facets.ts";
import { type ConversationFilter, judgedByOf, type Sort } from "../core/listing/filter.ts";
import type { ListPlace } from "../core/ports/listings.ts";
import { isoTime } from "../core/run/run.ts";
import type { Assize } from "./open.ts";
import { findPattern } from "./patterns.ts";

const Cost = z.object({
  money: z.number().optional().describe("Absent if no call has a price."),
  currency: z.string(),
  tokens: z.number(),
  at_least: z.boolean().describe("Some call has no price or no usage."),
});
export type Cost = z.infer<typeof Cost>;

export const Listed = z.object({
  id: z.string(),
  title: z.string().optional(),
  head: Head,
  attributes: z.record(z.string(), z.string()),
  final: z.boolean(),
  runs: z.int(),
  updated: z.iso.datetime().describe("When its newest round was stored."),
  date: z.iso.datetime().describe("The time of its latest step, or else `updated`."),
  document: z.literal(true).optional().describe("It is a file that was judged, and has runs but no rounds."),
  model: z.string().optional().describe("The one that its agent used most."),
  cost: Cost.optional().describe("Of all its model calls."),
  matched: Cost.optional().describe("With `basis` or `work`: the cost that matches the filter."),
  outcome: z.enum(["failed", "achieved", "declined", "unverified", "unjudged"]),
  result: z
    .object({
      run: z.int().optional().describe("Absent once retention has erased it."),
      evaluator: z.string(),
      targets: z.int(),
      verdicts: z.int(),
      failed: z.int(),
      score: z.number().optional(),
      waste: Cost.optional(),
    })
    .optional()
    .describe("Of its latest whole run by `evaluator`, or else by a model, or else by rules."),
});
export type Listed = z.infer<typeof Listed>;

export interface ListQuery extends ConversationFilter {
  sort: Sort;
  after?: ListPlace | undefined;
  limit: number;
}

export interface ListPage {
  conversations: Listed[];
  /** Where the next page starts, if there is one. */
  next: ListPlace | undefined;
  /** Absent when too many match to be counted. */
  total: number | undefined;
  /** More had changed than could be counted first, so some are missing or out of date. */
  behind: boolean;
}

/** So many batches of changes are counted before a list is read. */
const BATCHES_FIRST = 4;
const AT_ONCE = 500;

/** The stored conversations that match. The first page has the latest changes in it, unless there is a backlog of them. */
export async function listConversations(
  assize: Assize,
  { sort, after, limit, ...asked }: ListQuery,
): Promise<ListPage> {
  const { store } = assize;
  let behind = !after;
  for (let batch = 0; behind && batch < BATCHES_FIRST; batch++)
    behind = (await countNextChanges(assize)).length === CHANGE_BATCH;
  const filter = { ...asked, pattern: asked.pattern && (await findPattern(store, asked.pattern)).id };
  const { found, total } = await store.listings.find(filter, { sort, after, limit: limit + 1 });
  const shown = found.slice(0, limit);
  const ids = shown.map(({ id }) => id);
  const records = new Map((await store.conversations.get(ids)).map((record) => [record.id, record]));
  const lastRuns = await store.runs.lastNumbers(ids);
  const conversations: Listed[] = [];
  for (const { id, isDocument, date, totals } of shown) {
    const [record, runs = 0] = [records.get(id), lastRuns.get(id)];
    const [run] = isDocument ? await store.runs.of(id, { number: runs }) : [];
    conversations.push({
      id,
      title: (record ?? run)?.title,
      head: record?.head ?? NO_HEAD,
      attributes: record?.attributes ?? {},
      final: record?.final ?? true,
      runs,
      updated: isoTime(record?.updatedAt ?? date),
      date: isoTime(date),
      document: isDocument || undefined,
      ...figuresOf(totals, filter),
    });
  }
  const last = found.length > limit ? shown.at(-1) : undefined;
  return { conversations, next: last && { rank: last.rank, id: last.id }, total, behind };
}

/** All that match, or the first `limit` of them, a page at a time. */
export async function* listInPages(
  assize: Assize,
  { limit = Infinity, ...query }: ConversationFilter & { sort: Sort; limit?: number | undefined },
): AsyncGenerator<Listed[]> {
  let [after, left]: [ListPlace | undefined, number] = [undefined, limit];
  do {
    const page: ListPage = await listConversations(assize, { ...query, after, limit: Math.min(left, AT_ONCE) });
    if (page.conversations.length > 0) yield page.conversations;
    left -= page.conversations.length;
    after = page.next;
  } while (after && left > 0);
}

function costOf(parts: readonly Partial<Sums>[], currency: string): Cost | undefined {
  const sums = parts.reduce<Sums>((sum, part) => add(sum, part), NO_SUMS);
  return sums.calls > 0
    ? { money: moneyOf(sums), currency, tokens: sums.tokens, at_least: isAtLeast(sums) }
    : undefined;
}

function figuresOf(totals: ConversationTotals, filter: ConversationFilter) {
  const run = shownRun(totals, filter.evaluator ? judgedByOf(filter.evaluator) : undefined, filter.standard);
  const results = run?.result && resultsOf(run.result, run.waste ?? NO_SUMS, run.counts ?? {});
  return {
    model: mainModel(totals) || undefined,
    cost: costOf(
      totals.spend.map(({ all }) => billedSums(all)),
      totals.currency,
    ),
    matched: matchedCost(totals, run, filter),
    outcome: outcomeOf(run),
    result: run &&
      results && {
        run: isRunKept(totals, run) ? run.number : undefined,
        evaluator: run.evaluator,
        targets: results.targets,
        verdicts: results.verdicts,
        failed: results.failed,
        score: results.score,
        // Rules see only some kinds of waste.
        waste: costOf([run.waste ?? NO_SUMS, { inexact: Number(run.evaluator === "rules") }], run.currency),
      },
  };
}

/** The worst that any target came to. */
function outcomeOf(run: RunFigures | undefined): Listed["outcome"] {
  if (!run) return "unjudged";
  if (run.result?.failed) return "failed";
  if (run.counts?.unverified || !run.counts?.verdicts) return "unverified";
  return run.findings.some(({ kind, label }) => kind === "target" && label === "achieved") ? "achieved" : "declined";
}

function matchedCost(totals: ConversationTotals, run: RunFigures | undefined, filter: ConversationFilter) {
  const { basis, work, model, evaluator, from = "0000", to = "9999" } = filter;
  const within = <T extends { day: string }>(all: readonly T[]) => all.filter(({ day }) => day >= from && day <= to);
  if (basis === "spend") {
    const spent = within(totals.spend).filter((one) => !model || one.model === model);
    return costOf(
      spent.map(({ all }) => billedSums(all)),
      totals.currency,
    );
  }
  if (basis === "judging") {
    const paid = within(totals.judging).filter((one) => !evaluator || namesOf(one).includes(evaluator));
    const currency = paid[0]?.currency ?? "";
    return costOf(
      paid.map((one) => inCurrency(one.cost, one.currency, currency)),
      currency,
    );
  }
  const wasted = run?.findings.filter(({ kind, label, bad }) => work && kind === "work" && bad && label === work);
  return costOf(wasted?.flatMap(({ cost }) => cost ?? []) ?? [], run?.currency ?? "");
}
