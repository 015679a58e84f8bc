import { groupBy, sumOf } from "../collections.ts";
import { byBasis, isSameBasis } from "../compare/basis.ts";
import { BY_VERDICTS } from "../compare/comparison.ts";
import type { Rate, RateCount } from "../ports/cohorts.ts";
import type { Alert, AlertDecision } from "./alert.ts";
import { isOver, isWithin, isWorse, rateOf, type WeightedSums, weightedSumsOf } from "./evidence.ts";

/** A value with fewer judged conversations, such as a developer's build, is not yet a release. */
const FEWEST_IN_A_RELEASE = 20;
/** A release or an evaluator that has had no run for so long, while another has, is out of use. */
const WITHDRAWN_MS = 24 * 3_600_000;
const VERSION = /^v?\d+(\.\d+)*$/;

const measured = (sums: WeightedSums) => ({ rate: rateOf(sums), conversations: sums.judged });
const earliest = (times: readonly string[]): string => times.toSorted()[0] ?? "";
const lastClosed = (counts: readonly RateCount[]): number =>
  counts.reduce((last, { last_closed }) => Math.max(last, Date.parse(last_closed)), 0);

const isWithdrawn = (own: readonly RateCount[], all: readonly RateCount[]): boolean =>
  lastClosed(all) - lastClosed(own) > WITHDRAWN_MS;

/** Of the conversations in which nothing was found, the share that is unverified. */
function unverifiedShare(counts: readonly RateCount[]): number | undefined {
  const { weight, found } = weightedSumsOf(counts);
  return weight > found ? sumOf(counts, ({ unverified, sample }) => unverified / sample) / (weight - found) : undefined;
}

/** Counts as found whatever is unverified beyond the share that was `before`, so that losing verdicts is no recovery. */
function atWorst(metric: Rate, counts: readonly RateCount[], before: readonly RateCount[]): RateCount[] {
  const [was, is = 0] = [unverifiedShare(before), unverifiedShare(counts)];
  const rise = BY_VERDICTS.includes(metric) && was !== undefined ? Math.max(0, is - was) : 0;
  return counts.map((count) => ({ ...count, found: count.found + rise * (count.judged - count.found) }));
}

/** The releases in the order in which they first ran. Numbered ones of one day go by number, since an import has no order. */
function releasesIn(counts: readonly RateCount[]) {
  const releases = [...groupBy(counts, ({ key }) => key)]
    .filter(([, own]) =>
      byBasis(own, (some) => weightedSumsOf(some).judged).some(({ size }) => size >= FEWEST_IN_A_RELEASE),
    )
    .map(([name, own]) => ({
      name,
      own,
      day: earliest(own.map(({ first_day }) => first_day)),
      closed: earliest(own.map(({ first_closed }) => first_closed)),
    }));
  const order = releases.every(({ name }) => VERSION.test(name)) ? "name" : "closed";
  return releases.sort(
    (a, b) => a.day.localeCompare(b.day) || a[order].localeCompare(b[order], "en", { numeric: true }),
  );
}

/** Sets the newest release against the one before it. A release fires at most once, whatever it does later. */
export function decideRelease(
  { attribute, metric }: { attribute: string; metric: Rate },
  counts: readonly RateCount[],
  earlier: readonly Alert[],
): AlertDecision[] {
  const [newest, before] = releasesIn(counts).reverse();
  const sumsIn = (own: readonly RateCount[], release: string) =>
    weightedSumsOf(own.filter(({ key }) => key === release));

  const decisions = earlier.flatMap((alert): AlertDecision | [] => {
    const { cause } = alert;
    if (alert.resolved || cause.kind !== "release") return [];
    const own = counts.filter(({ key }) => key === cause.release);
    if (own.length === 0 || isWithdrawn(own, counts)) return { resolve: alert, why: "withdrawn" };
    if (newest?.name !== cause.release) return { resolve: alert, why: "replaced" };
    const alike = counts.filter((count) => isSameBasis(count, cause.basis));
    const of = (release: string) => alike.filter(({ key }) => key === release);
    const baseline = of(cause.baseline.release);
    const isLevel =
      rateOf(weightedSumsOf(atWorst(metric, of(cause.release), baseline))) <= rateOf(weightedSumsOf(baseline));
    return isLevel ? { resolve: alert, why: "recovered" } : [];
  });

  if (!newest || !before || isWithdrawn(newest.own, counts)) return decisions;
  if (earlier.some(({ cause }) => cause.kind === "release" && cause.release === newest.name)) return decisions;
  const [best] = byBasis([...before.own, ...newest.own], (own) =>
    Math.min(sumsIn(own, before.name).judged, sumsIn(own, newest.name).judged),
  );
  if (!best) return decisions;
  const [a, b] = [sumsIn(best.own, before.name), sumsIn(best.own, newest.name)];
  if (!isWorse(a, b)) return decisions;
  const seen = { metric, basis: best.basis, ...measured(b), baseline: { release: before.name, ...measured(a) } };
  return [...decisions, { fire: { kind: "release", attribute, release: newest.name, ...seen } }];
}

/** The sums of the last hour, of the last two, and so on back to the hour of a moment. */
function* latestSums(counts: readonly RateCount[], since = ""): Generator<WeightedSums> {
  const hours = [...groupBy(counts, ({ key }) => key)].filter(([hour]) => hour >= since.slice(0, hour.length));
  let sums: WeightedSums | undefined;
  for (const [, own] of hours.sort(([a], [b]) => (a < b ? 1 : -1))) {
    sums = weightedSumsOf(own, sums);
    yield sums;
  }
}

/** Holds a rate against a limit. What came before an alert last fired or resolved is no evidence for its next change. */
export function decideRate(
  { limit, metric }: { limit: number; metric: Rate },
  counts: readonly RateCount[],
  earlier: readonly Alert[],
): AlertDecision[] {
  const last = earlier.findLast(({ cause }) => cause.kind === "rate");
  // An evaluator that was given up has the most conversations for a long time yet.
  const current = byBasis(counts, (own) => weightedSumsOf(own).judged).filter(({ own }) => !isWithdrawn(own, counts));
  if (last?.cause.kind === "rate" && !last.resolved) {
    const { basis } = last.cause;
    const own = current.find((group) => isSameBasis(group.basis, basis))?.own;
    if (!own) return [{ resolve: last, why: "withdrawn" }];
    const [before, after] = [own.filter(({ key }) => key <= last.fired), own.filter(({ key }) => key > last.fired)];
    const counted = [...before, ...atWorst(metric, after, before)];
    const isBack = [...latestSums(counted, last.fired)].some((sums) => isWithin(sums, limit));
    return isBack ? [{ resolve: last, why: "recovered" }] : [];
  }
  const [best] = current;
  const over = [...latestSums(best?.own ?? [], last?.resolved)].find((sums) => isOver(sums, limit));
  return best && over ? [{ fire: { kind: "rate", limit, metric, basis: best.basis, ...measured(over) } }] : [];
}
