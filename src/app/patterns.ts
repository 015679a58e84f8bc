import { countNextChanges } from "../consumers/analytics/analytics.ts";
import { standingFor } from "../consumers/patterns/count.ts";
import type { JudgedBy } from "../core/analytics/run-figures.ts";
import { distinct, sumOf } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import { concealTitle, concealValue } from "../core/navigation/hiding.ts";
import { taxonomyOf } from "../core/patterns/catalogue.ts";
import type { Pattern, PatternState } from "../core/patterns/pattern.ts";
import { type OnePattern, type PatternList, type PatternSummary, patternSummaryOf } from "../core/patterns/summary.ts";
import type { PatternFilter } from "../core/ports/patterns.ts";
import type { Tables } from "../core/ports/store.ts";
import { clip } from "../core/text.ts";
import type { Assize } from "./open.ts";

/** Which patterns are wanted, among which conversations. */
export interface PatternQuery extends Omit<PatternFilter, "judgedBy"> {
  /** Absent: `model` if one has judged any conversation's targets, else `mixed`, else `rules`. */
  judgedBy?: JudgedBy | undefined;
  /** Absent: only those that are open. */
  states?: readonly PatternState[] | undefined;
  sort?: "conversations" | "money" | undefined;
  limit?: number | undefined;
  /** How many of each pattern. */
  examples?: number | undefined;
}

/** The patterns among some conversations, the worst first, with the latest changes in them unless there is a backlog. */
export async function listPatterns(assize: Assize, query: PatternQuery = {}): Promise<PatternList> {
  const { store } = assize;
  const { states = ["open"], sort = "conversations", limit = 20, examples = 3 } = query;
  await countNextChanges(assize);
  const filter = { ...query, judgedBy: query.judgedBy ?? (await judgesOf(store))[0] ?? "rules" };
  const ids = await store.patternFigures.ranked(filter, { states, by: sort, limit: limit + 1 });
  const found = await store.patterns.get(ids);
  const shown = ids.slice(0, limit).flatMap((id) => found.filter((pattern) => pattern.id === id));
  return { ...(await summarise(assize, shown, filter, examples)), more: ids.length > limit };
}

/** The commonest open patterns and one more, without their figures. */
export async function patternTitles({ store, config }: Assize, limit: number, also?: string) {
  const judgedBy = (await judgesOf(store))[0] ?? "rules";
  const ranked = await store.patternFigures.ranked({ judgedBy }, { states: ["open"], by: "conversations", limit });
  const ids = distinct(ranked.concat(also ?? []));
  return (await store.patterns.get(ids))
    .sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id))
    .map(({ id, title }) => ({ id, title: concealTitle(title, config.judge) ?? "" }));
}

/** One pattern, as a list of one. It is counted among the conversations of whoever found it. */
export async function showPattern(assize: Assize, id: string, query: PatternQuery = {}): Promise<OnePattern> {
  const { store } = assize;
  await countNextChanges(assize);
  const pattern = await findPattern(store, id);
  const judges = query.judgedBy ? [query.judgedBy] : await judgesOf(store);
  let judgedBy = judges[0] ?? "rules";
  for (const one of judges.toReversed())
    if ((await store.patternFigures.days({ judgedBy: one }, [pattern.id])).length > 0) judgedBy = one;
  return (await summarise(assize, [pattern], { ...query, judgedBy }, query.examples ?? 10)) as OnePattern;
}

/** A list of one as that pattern, with what its figures are among. */
export function onlyPattern({ patterns: [pattern], judged_by, judged, currency }: OnePattern) {
  return { ...pattern, judged_by, judged, currency };
}

/** The patterns that are not muted, as a taxonomy that `diagnose` takes. */
export async function patternTaxonomy(assize: Assize, { limit = 100, ...query }: PatternQuery = {}) {
  return taxonomyOf(
    (await listPatterns(assize, { ...query, limit, states: ["open", "resolved"], examples: 0 })).patterns,
  );
}

/** The pattern that an id, or the start of one, stands for. The id of a merged one stands for the one that it joined. */
export async function findPattern(store: Tables, id: string): Promise<Pattern> {
  const isId = /^p-[\da-f]{1,10}$/.test(id);
  const exact = isId ? (await standingFor(store, [id])).get(id) : undefined;
  const [found, rival] = exact ? [exact] : isId ? await store.patterns.list({ prefix: id, limit: 2 }) : [];
  if (found && rival)
    throw new AssizeError("bad_usage", `"${id}" starts both ${found.id} and ${rival.id}. Give more of it.`);
  if (!found)
    throw new AssizeError("not_found", `there is no pattern "${clip(id, 40)}". \`assize patterns\` lists them.`);
  return found;
}

async function judgesOf({ patternFigures }: Tables): Promise<JudgedBy[]> {
  const judges = await patternFigures.judges();
  return (["model", "mixed", "rules"] as const).filter((one) => judges.includes(one));
}

async function summarise(
  { store, config }: Assize,
  patterns: readonly Pattern[],
  filter: PatternFilter,
  examples: number,
): Promise<PatternList> {
  const figures = store.patternFigures;
  const ids = patterns.map(({ id }) => id);
  const isNarrowed = filter.model !== undefined || Object.keys(filter.where ?? {}).length > 0;
  const facts = {
    currency: (await store.totals.pricing()).list?.currency ?? "USD",
    judged: await figures.judged(filter),
    days: await figures.days(filter, ids),
    spread: isNarrowed ? [] : await figures.spread(filter, ids),
  };
  // These words were masked when they were judged, but `judge.redact` may have grown since.
  const masked = (text: string) => concealValue(text, config.judge);
  const summaries: PatternSummary[] = [];
  for (const pattern of patterns) {
    const summary = patternSummaryOf(
      pattern,
      facts,
      examples > 0 ? await figures.examples(filter, pattern.id, examples) : [],
    );
    summaries.push({
      ...summary,
      title: concealTitle(summary.title, config.judge) ?? "",
      suggestion: masked(summary.suggestion),
      examples: summary.examples.map((one) => ({
        ...one,
        finding: masked(one.finding),
        quote: one.quote && masked(one.quote),
      })),
    });
  }
  return {
    judged_by: filter.judgedBy,
    judged: sumOf(facts.judged, ({ conversations }) => conversations),
    currency: facts.currency,
    waiting: filter.judgedBy === "rules" ? 0 : await store.patterns.countWaiting(),
    more: false,
    patterns: summaries,
  };
}
