import { z } from "zod";
import { proportion, Z_95 } from "../agreement/statistics.ts";
import { sumOf } from "../collections.ts";

/** With fewer labels than this, no interval can be trusted. Of 40, guidance is drafted from 20, and a few more may lapse. */
export const FEWEST_RANDOM_LABELS = 15;

/** The normal interval holds from so many labels, if they are worth so many cases of the rarer outcome. */
const LARGE = { labels: 100, rarer: 40 };

/** A share, corrected for the judge's own errors. */
export const CorrectedRate = z.object({
  rate: z.number(),
  interval: z.tuple([z.number(), z.number()]).describe("At 95%."),
  judged_rate: z.number().describe("What the judge alone says."),
  labels: z.int().describe("The randomly drawn labels that it rests on."),
});
export type CorrectedRate = z.infer<typeof CorrectedRate>;

/** What the judge said of a conversation, 1 or 0, and what a label says, if it was drawn for one. */
export interface Prediction {
  judged: number;
  label?: number | undefined;
  weight: number;
  /** How many such conversations there are, if not one. */
  count?: number;
}

type Value = (one: Prediction) => number;

const isLabelled = ({ label }: Prediction): boolean => label !== undefined;
const sizeOf = (group: readonly Prediction[]): number => sumOf(group, ({ count = 1 }) => count);
const withinShares = (value: number): number => Math.min(1, Math.max(0, value));

function meanOf(group: readonly Prediction[], value: Value): number {
  return sumOf(group, (one) => value(one) * (one.count ?? 1)) / (sizeOf(group) || 1);
}

function covarianceOf(group: readonly Prediction[], first: Value, second = first): number {
  const [a, b] = [meanOf(group, first), meanOf(group, second)];
  return meanOf(group, (one) => (first(one) - a) * (second(one) - b));
}

/** The same with weights that average 1. */
function normalised(group: readonly Prediction[]): Prediction[] {
  const usual = meanOf(group, ({ weight }) => weight);
  return group.map(({ judged, label, weight, count = 1 }) => ({ judged, label, weight: weight / usual, count }));
}

/**
 * Prediction-powered inference of a mean, with power tuning (Angelopoulos, Duchi and Zrnic, "PPI++"): the judge's rate, less
 * its error on the labelled cases. `trust` goes from 0, for a judge that tells nothing, to 1.
 */
export function predictionPoweredMean(all: readonly Prediction[]): { estimate: number; variance: number } {
  const [known, unknown] = [normalised(all.filter(isLabelled)), normalised(all.filter((one) => !isLabelled(one)))];
  const [labels, others] = [sizeOf(known), sizeOf(unknown)];
  const at = (trust: number) => {
    const said: Value = ({ judged, weight }) => weight * trust * judged;
    const error: Value = ({ judged, label = 0, weight }) => weight * (label - trust * judged);
    const variance = covarianceOf(unknown, said) / (others || 1) + covarianceOf(known, error) / labels;
    return { estimate: meanOf(unknown, said) + meanOf(known, error), variance };
  };
  if (others === 0) return at(0);

  const { estimate } = at(1);
  const centred: Value = ({ judged, weight }) => weight * (judged - estimate);
  const shared = covarianceOf(known, ({ label = 0, weight }) => weight * (label - estimate), centred);
  const spread = (covarianceOf([...known, ...unknown], centred) * (labels + others)) / (labels + others - 1);
  const varies = all.some(({ judged }) => judged !== all[0]?.judged);
  return at(varies ? withinShares(shared / ((1 + labels / others) * spread)) : 0);
}

/** The share that labels would have given, had every conversation got one. Nothing if there are too few. */
export function correctedRate(all: readonly Prediction[]): CorrectedRate | undefined {
  const known = all.filter(isLabelled);
  const labels = sizeOf(known);
  if (labels < FEWEST_RANDOM_LABELS) return undefined;
  const { estimate, variance } = predictionPoweredMean(all);
  const rate = withinShares(estimate);
  const found = { rate, judged_rate: meanOf(normalised(all), ({ judged, weight }) => judged * weight), labels };
  const cases = labels * worthOfLabel(all, known);
  const margin = Z_95 * Math.sqrt(variance);
  // On a few dozen labels the normal interval covers as little as 55%, so there it gives way to Wilson's.
  return labels >= LARGE.labels && cases * Math.min(rate, 1 - rate) >= LARGE.rarer
    ? { ...found, interval: [rate - margin, rate + margin] }
    : { ...found, interval: proportion(rate * cases, cases)?.interval ?? [0, 1] };
}

/**
 * How many plain labels one is worth with the judge's help. A few dozen often lack a way in which it errs, and would make it
 * seem surer than it is. So half a case of each of the four kinds is added, as by Jeffreys' prior.
 */
function worthOfLabel(all: readonly Prediction[], known: readonly Prediction[]): number {
  const weight = meanOf(known, (one) => one.weight);
  const added = [0, 1].flatMap((judged) => [0, 1].map((label) => ({ judged, label, weight, count: 0.5 })));
  const { estimate, variance } = predictionPoweredMean([...all, ...added]);
  const rate = withinShares(estimate);
  return (rate * (1 - rate)) / variance / sizeOf([...known, ...added]) || 1;
}

/** The second rate less the first, with the interval that Newcombe's method makes of theirs. */
export function correctedDifference(
  a: CorrectedRate,
  b: CorrectedRate,
): { difference: number; interval: [number, number] } {
  const difference = b.rate - a.rate;
  const below = Math.hypot(b.rate - b.interval[0], a.interval[1] - a.rate);
  const above = Math.hypot(b.interval[1] - b.rate, a.rate - a.interval[0]);
  return { difference, interval: [difference - below, difference + above] };
}
