import { groupBy } from "../collections.ts";
import type { Amount } from "../ledger/cost.ts";
import { addMoney } from "../ledger/money.ts";
import { totalTokens } from "../ledger/usage.ts";
import type { Agent, Figures, Results } from "../ports/overview.ts";
import { clip } from "../text.ts";
import type { RollupKind } from "./rollups.ts";
import type { TargetCounts } from "./run-figures.ts";

/** Nothing, in each of the figures that are added up. Money has nine decimals and the rest are whole, so taking away what was added leaves no trace. */
export const NO_SUMS = {
  calls: 0,
  tokens: 0,
  money: 0,
  /** Calls that add nothing to `money`, for want of a price or of a usage. */
  unpriced: 0,
  /** Calls and sub-agents that may have used more than was recorded. */
  inexact: 0,
  conversations: 0,
  targets: 0,
  failed: 0,
  /** Conversations that have a score. */
  scored: 0,
  /** Their scores, in millionths. */
  points: 0,
};
export type Sums = typeof NO_SUMS;

export const SUMS = Object.keys(NO_SUMS) as (keyof Sums)[];

/** More than any conversation uses. A count above it is a producer's mistake, and would overflow every total it joined. */
const MOST_TOKENS = 1e11;

/** Figures together, the second so many times. */
export function add<T extends Record<keyof T, number>>(sums: T, more: Partial<T>, times = 1): T {
  const sum = { ...sums };
  for (const key in sum) {
    const added = (more[key] ?? 0) * times;
    sum[key] = (key === "money" ? addMoney(sum[key], added) : sum[key] + added) as T[typeof key];
  }
  return sum;
}

/** An amount as figures that can be added. */
export function sumsOf({ calls, usage, money, unpriced, unknown, output_unknown, unrecorded = 0 }: Amount): Sums {
  const tokens = totalTokens(usage);
  if (tokens > MOST_TOKENS) return { ...NO_SUMS, calls, unpriced: calls, inexact: calls };
  const noneRecorded = calls === 0 && money === undefined;
  const inexact = unknown + output_unknown + unrecorded || Number(noneRecorded);
  return {
    ...NO_SUMS,
    calls,
    tokens,
    money: Math.round((money ?? 0) * 1e9) / 1e9,
    unpriced: unpriced + unknown,
    inexact,
  };
}

export function totalSums(amounts: readonly Amount[]): Sums {
  return amounts.reduce((sum, one) => add(sum, sumsOf(one)), NO_SUMS);
}

/** Whether a part is enough of a whole to speak for it. */
export const isMost = (part: number, whole: number): boolean => part * 2 > whole;

/** Whether some call has no price, no usage or no end, so that the true cost may be higher. */
export const isAtLeast = ({ unpriced, inexact }: Sums): boolean => unpriced + inexact > 0;

/** The money of some figures, or nothing if no call could be priced. What is not known is never zero. */
export function moneyOf(sums: Sums): number | undefined {
  return sums.calls > sums.unpriced || sums.money > 0 || !isAtLeast(sums) ? sums.money : undefined;
}

/** How much of a cost a part of it is: in money if it has any, since that is how both are shown, else in tokens, else in calls. */
export function costShare(part: Sums, whole: Sums): number | undefined {
  const unit = whole.money > 0 ? "money" : whole.tokens > 0 ? "tokens" : "calls";
  return whole[unit] > 0 ? part[unit] / whole[unit] : undefined;
}

/** What some runs found, from their figures and those of their avoidable work. */
export function resultsOf(result: Sums, waste: Sums, counts: Partial<TargetCounts>): Results {
  const { conversations, targets, failed, scored, points } = result;
  const { verdicts = 0, unverified = 0, false_claims = 0, loops = 0, corrections = 0 } = counts;
  const { sure = 0, failed_unsure = 0, unsure = 0 } = counts;
  const isCovered = isMost(verdicts, verdicts + unverified);
  return {
    conversations,
    targets,
    failed,
    verdicts,
    unverified,
    failedShare: isCovered ? failed / verdicts : undefined,
    sure,
    failedUnsure: failed_unsure,
    unsure,
    scored,
    score: isCovered && isMost(scored, conversations) ? points / scored / 1e6 : undefined,
    falseClaims: false_claims,
    loops,
    corrections,
    cost: result,
    // No part of a cost that is not known has a price.
    avoidable: moneyOf(result) === undefined ? { ...waste, money: 0, unpriced: waste.calls, inexact: 1 } : waste,
    avoidableShare: result.tokens > 0 ? costShare(waste, result) : undefined,
  };
}

/** The day of a moment in UTC, as `YYYY-MM-DD`. */
export function dayOf(time: number | string): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** Someone's name for a thing, in a form that both databases can index. */
export function indexableName(text: string): string {
  return clip(text.toWellFormed(), 200);
}

export type RollupTotal = Sums & { kind: RollupKind; label: string };

/** Figures as they count in one currency: money in another is money unknown. */
export function inCurrency<T extends Sums>(sums: T, theirs: string, ours: string): T {
  return theirs === ours ? sums : { ...sums, money: 0, unpriced: sums.calls };
}

function sumOfKind(totals: readonly RollupTotal[], kind: RollupKind): Sums {
  return totals.reduce((sum: Sums, total) => (total.kind === kind ? add(sum, total) : sum), NO_SUMS);
}

export function sumsByLabel(totals: readonly RollupTotal[], kind: RollupKind): [string, Sums][] {
  const own = totals.filter((total) => total.kind === kind);
  return [...groupBy(own, ({ label }) => label)].map(([label, some]) => [label, sumOfKind(some, kind)]);
}

function countsByLabel(totals: readonly RollupTotal[], kind: RollupKind): Record<string, number> {
  return Object.fromEntries(sumsByLabel(totals, kind).map(([label, { targets }]) => [label, targets]));
}

function resultsFrom(totals: readonly RollupTotal[]): Results {
  return resultsOf(sumOfKind(totals, "result"), sumOfKind(totals, "waste"), countsByLabel(totals, "count"));
}

export function figuresFrom(totals: readonly RollupTotal[]): Figures {
  const spend = sumOfKind(totals, "spend");
  return {
    ...resultsFrom(totals),
    outcomes: countsByLabel(totals, "outcome"),
    conduct: countsByLabel(totals, "conduct"),
    feedback: {
      positive: 0,
      negative: 0,
      ...countsByLabel(totals, "feedback"),
      disputed: countsByLabel(totals, "count").disputed ?? 0,
    },
    spend,
    judgedShare: costShare(sumOfKind(totals, "judged"), spend),
    judging: sumOfKind(totals, "judging"),
  };
}

/** The spend and the results under each value, those with the most failed targets first, and then the costliest. */
export function agentsFrom<T extends RollupTotal>(totals: readonly T[], valueIn: (total: T) => string): Agent[] {
  return [...groupBy(totals, valueIn)]
    .map(([value, own]) => ({ value, ...resultsFrom(own), spend: sumOfKind(own, "spend") }))
    .sort((a, b) => b.failed - a.failed || byCost(a.spend, b.spend) || a.value.localeCompare(b.value));
}

/** Sorts the costliest first. What has a price comes before what has only tokens. */
export const byCost = (a: Sums, b: Sums): number => b.money - a.money || b.tokens - a.tokens;
