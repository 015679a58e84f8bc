import { z } from "zod";
import { isMost } from "../analytics/sums.ts";
import { distinct, groupBy, sumOf } from "../collections.ts";
import { type FailedJudging, type JudgedConversation, RATES, type Rate } from "../ports/cohorts.ts";
import { Basis } from "./basis.ts";
import { CorrectedRate, correctedDifference } from "./corrected.ts";
import { type Difference, meanDifference, type Observation, shareDifference, zAmong } from "./statistics.ts";

/** What is compared. In each, more is worse. */
export const METRICS = [...RATES, "cost", "avoidable_share"] as const;
export type MetricName = (typeof METRICS)[number];

/** The rates that only a verdict can show, and that therefore fall when verdicts are missing. */
export const BY_VERDICTS: readonly MetricName[] = ["failed", "false_claims"];

const PATTERNS_LISTED = 5;

const figure = z.number().nullable();

const Metric = z.object({
  name: z.enum(METRICS),
  unit: z.string().describe("`share`, or for the cost of a conversation its currency or `tokens`."),
  a: figure,
  b: figure,
  difference: figure.describe("B less A. Null if a side has no figure."),
  interval: z.tuple([z.number(), z.number()]).nullable().describe("At 95%. Null if there are too few conversations."),
  verdict: z.enum(["worse", "better", "undecided"]).describe("Of B. It allows for the number of metrics compared."),
  unverified_rise: z
    .number()
    .optional()
    .describe("Present if it is undecided only since so much larger a share of B lacks a verdict."),
  more_conversations: z
    .int()
    .nullable()
    .describe("If undecided: how many more, on both sides together, would likely decide a difference of this size."),
  conversations: z.object({ a: z.int(), b: z.int() }).describe("Those for which it is known."),
});
/** How one figure differs. */
export type Metric = z.infer<typeof Metric>;

const Side = z.object({
  value: z.string(),
  conversations: z.int().describe("All that are stored."),
  judged: z.int().describe("Those that are compared."),
  no_verdict: z.int().describe("Of the judged, those in which no target has a verdict."),
  failed_judging: z.int().describe("Not among the judged, since every run on them failed."),
  signal_only: z.int().describe("Left out, since only a signal chose them."),
  sample_rates: z.array(z.number()),
  corrected: CorrectedRate.optional().describe("The share that failed, if enough labels were drawn at random."),
});

const PatternShift = Metric.pick({ a: true, b: true, difference: true, interval: true, verdict: true }).extend({
  id: z.string(),
  title: z.string(),
});

/** Whether B is worse than A. */
export const CohortComparison = Basis.extend({
  by: z.string(),
  a: Side,
  b: Side,
  metrics: z.array(Metric),
  corrected: Metric.pick({ difference: true, interval: true, verdict: true })
    .optional()
    .describe("Of `failed`, if both sides are corrected."),
  patterns: z.array(PatternShift).describe("Those whose share of the judged conversations has moved the most."),
  left_out: z.array(Basis.extend({ conversations: z.int() })).describe("What other evaluators or standards judged."),
});
export type CohortComparison = z.infer<typeof CohortComparison>;

type Judged = readonly JudgedConversation[];
type Failed = readonly FailedJudging[];

/** The conversations that may stand for their side. */
export const unbiased = <T extends JudgedConversation>(all: readonly T[]): T[] => all.filter((one) => !one.by_signal);

/** What a side's figures rest on. */
export function sideOf(value: string, conversations: number, all: Judged, failed: Failed): CohortComparison["a"] {
  const judged = unbiased(all);
  return {
    value,
    conversations,
    judged: judged.length,
    no_verdict: judged.filter(({ with_verdict }) => with_verdict === 0).length,
    failed_judging: failed.length,
    signal_only: all.length - judged.length,
    sample_rates: distinct(judged.map(({ sample }) => sample)).sort((a, b) => a - b),
  };
}

/** The share of a side that may have failed unseen. */
export function unverifiedShare(judged: Judged, failed: Failed): number {
  const weightOf = (some: Failed) => sumOf(some, ({ sample }) => 1 / sample);
  return weightOf([...judged.filter(({ unverified }) => unverified), ...failed]) / weightOf([...judged, ...failed]);
}

/**
 * How the conversations of B differ from those of A. One from a sample of a tenth counts ten times. B is better by verdicts
 * only if it would still be, had all of the `rise` in its unverified share failed.
 */
export function metricsOf(a: Judged, b: Judged, names: readonly MetricName[] = METRICS, rise = 0): Metric[] {
  const currency = currencyOf(a, b);
  const costOf = (one: JudgedConversation) => (currency ? one.money : one.tokens);
  const wasteOf = (one: JudgedConversation) => (currency ? one.avoidable_money : one.avoidable_tokens);

  const observed = (
    name: MetricName,
    unit: string,
    compare: typeof shareDifference,
    observe: (one: JudgedConversation) => Observation | [],
  ) => ({ name, unit, compare, first: a.flatMap(observe), second: b.flatMap(observe) });
  const rate = (name: Rate) =>
    observed(name, "share", shareDifference, ({ [name]: found, sample }) =>
      found === null ? [] : { value: Number(found > 0), weight: 1 / sample },
    );
  const asked = [
    ...RATES.map(rate),
    observed("cost", currency ?? "tokens", meanDifference, (one) => {
      const value = costOf(one);
      return value === null ? [] : { value, weight: 1 / one.sample };
    }),
    observed("avoidable_share", "share", meanDifference, (one) => {
      const [cost, waste] = [costOf(one), wasteOf(one)];
      return cost && waste !== null ? { value: waste / cost, weight: cost / one.sample } : [];
    }),
  ].filter(({ name }) => names.includes(name));

  // A metric that is the same in every conversation has no chance to err, so the others need not allow for it.
  const varying = asked.filter(({ first, second }) =>
    first.concat(second).some(({ value }) => value !== first[0]?.value),
  );
  const z = zAmong(varying.length);
  return asked.map(({ name, unit, compare, first, second }) => {
    const [{ more: _more, ...found }, corrected] = [compare(first, second), compare(first, second, z)];
    const verdict = verdictOf(corrected);
    const more_conversations = verdict === "undecided" ? corrected.more : null;
    const conversations = { a: first.length, b: second.length };
    const metric = { name, unit, ...found, verdict, more_conversations, conversations };
    const isFlattered =
      verdict === "better" && BY_VERDICTS.includes(name) && (corrected.interval?.[1] ?? 0) + rise >= 0;
    return isFlattered ? { ...metric, verdict: "undecided", unverified_rise: rise } : metric;
  });
}

/** The patterns that have moved the most: decidedly, or in the same direction as a metric that is decided. */
export function shiftedPatterns(
  a: Judged,
  b: Judged,
  members: readonly { conversation: string; pattern: string }[],
  metrics: readonly Metric[],
): Omit<z.infer<typeof PatternShift>, "title">[] {
  const parts = (side: Judged, sign: number) => {
    const total = sumOf(side, ({ sample }) => 1 / sample);
    return side.map(({ conversation, sample }) => [conversation, sign / sample / total] as const);
  };
  const partOf = new Map([...parts(a, -1), ...parts(b, 1)]);
  const decided = metrics.map(({ verdict }) => verdict);
  // A pattern also goes with the verdicts that showed it.
  const isFlattered = metrics.some(({ unverified_rise }) => unverified_rise);
  return [...groupBy(members, ({ pattern }) => pattern)]
    .map(([id, own]) => ({ id, own, shift: Math.abs(sumOf(own, ({ conversation }) => partOf.get(conversation) ?? 0)) }))
    .sort((one, other) => other.shift - one.shift || one.id.localeCompare(other.id))
    .slice(0, 2 * PATTERNS_LISTED)
    .flatMap(({ id, own }) => {
      const inIt = new Set(own.map(({ conversation }) => conversation));
      const observe = (one: JudgedConversation) => ({
        value: Number(inIt.has(one.conversation)),
        weight: 1 / one.sample,
      });
      const { more: _more, ...found } = shareDifference(a.map(observe), b.map(observe));
      const verdict = isFlattered && verdictOf(found) === "better" ? "undecided" : verdictOf(found);
      const explains = found.difference && decided.includes(found.difference > 0 ? "worse" : "better");
      return verdict !== "undecided" || explains ? { id, ...found, verdict } : [];
    })
    .slice(0, PATTERNS_LISTED);
}

/** How the corrected shares that failed differ, if both sides have one. */
export function correctedOf(a: CorrectedRate | undefined, b: CorrectedRate | undefined): CohortComparison["corrected"] {
  const found = a && b && correctedDifference(a, b);
  return found && { ...found, verdict: verdictOf(found) };
}

/** What an interval says of a figure in which more is worse. */
function verdictOf({ interval }: Pick<Difference, "interval">): Metric["verdict"] {
  const [low, high] = interval ?? [0, 0];
  return low > 0 ? "worse" : high < 0 ? "better" : "undecided";
}

/** Cost is compared in money if most conversations with a usage have a price on each side, all in one currency. */
function currencyOf(...sides: Judged[]): string | undefined {
  const priced = (side: Judged) => side.filter(({ money }) => money !== null);
  const isPriced = (side: Judged) => isMost(priced(side).length, side.filter(({ tokens }) => tokens !== null).length);
  const [currency, other] = distinct(sides.flatMap(priced).map((one) => one.currency));
  return sides.every(isPriced) && other === undefined ? currency : undefined;
}
