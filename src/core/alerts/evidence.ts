import { mean, sumOf } from "../collections.ts";
import type { RateCount } from "../ports/cohorts.ts";

/*
 * Tests that stay valid however often they are looked at. Each is a likelihood ratio averaged over the changes that
 * might have happened. While nothing has, the chance that it ever reaches 1/x is at most x (Ville's inequality).
 */

const FALSE_ALARMS = 0.05;
/** The usual size of a change between releases, as Cohen's h. From 10% to 20% is 0.28. */
const USUAL_CHANGE = 0.2;
/** By how much the odds of a rate may have moved from its limit. */
const ODDS_RATIOS = [1.25, 1.5, 2, 3, 5, 10];
/** A change may begin in any hour, and each of those of 30 days is a chance of a false alarm. */
const STARTS = 30 * 24;

/** Sums over some conversations, each weighted by the inverse of its sampling rate. */
export interface WeightedSums {
  judged: number;
  weight: number;
  squares: number;
  found: number;
}

/** The sums of some counts, added to earlier ones. */
export function weightedSumsOf(
  counts: readonly Pick<RateCount, "judged" | "found" | "sample">[],
  earlier?: WeightedSums,
): WeightedSums {
  return {
    judged: (earlier?.judged ?? 0) + sumOf(counts, ({ judged }) => judged),
    weight: (earlier?.weight ?? 0) + sumOf(counts, ({ judged, sample }) => judged / sample),
    squares: (earlier?.squares ?? 0) + sumOf(counts, ({ judged, sample }) => judged / sample ** 2),
    found: (earlier?.found ?? 0) + sumOf(counts, ({ found, sample }) => found / sample),
  };
}

/** The share in which something was found. */
export const rateOf = ({ found, weight }: WeightedSums): number => found / weight;

/** So many conversations of equal weight would say as much. */
const sizeOf = ({ weight, squares }: WeightedSums): number => weight ** 2 / squares;

function logLikelihood(sums: WeightedSums, chance: number): number {
  const rate = rateOf(sums);
  const term = (share: number, of: number) => (share > 0 ? share * Math.log(of) : 0);
  return sizeOf(sums) * (term(rate, chance) + term(1 - rate, 1 - chance));
}

/** The G statistic of two rates. Unlike a z statistic, it makes little of one failure among a new release's first few. */
export function likelihoodRatio(a: WeightedSums, b: WeightedSums): number {
  const pooled = (rateOf(a) * sizeOf(a) + rateOf(b) * sizeOf(b)) / (sizeOf(a) + sizeOf(b));
  return 2 * sumOf([a, b], (side) => logLikelihood(side, rateOf(side)) - logLikelihood(side, pooled));
}

/** Whether B's rate is shown to be above A's, by Robbins's normal mixture. Either may still be growing. */
export function isWorse(a: WeightedSums, b: WeightedSums): boolean {
  if (!(rateOf(b) > rateOf(a))) return false;
  const information = USUAL_CHANGE ** 2 / (1 / sizeOf(a) + 1 / sizeOf(b));
  const evidence = (likelihoodRatio(a, b) * information) / (1 + information) - Math.log(1 + information);
  return evidence / 2 >= Math.log(1 / FALSE_ALARMS);
}

const withOdds = (rate: number, ratio: number): number => (rate * ratio) / (1 - rate + rate * ratio);

function hasMoved(sums: WeightedSums, from: number, direction: 1 | -1): boolean {
  const base = logLikelihood(sums, from);
  const ratios = ODDS_RATIOS.map((ratio) => Math.exp(logLikelihood(sums, withOdds(from, ratio ** direction)) - base));
  return (mean(ratios) ?? 0) >= STARTS / FALSE_ALARMS;
}

/** Whether the conversations since some hour show a rate above a limit. */
export const isOver = (sums: WeightedSums, limit: number): boolean => hasMoved(sums, limit, 1);

/** Whether they are within the limit, and show that the rate is not much above it. One right at the limit passes in time. */
export function isWithin(sums: WeightedSums, limit: number): boolean {
  return rateOf(sums) <= limit && hasMoved(sums, withOdds(limit, Math.min(...ODDS_RATIOS)), -1);
}
