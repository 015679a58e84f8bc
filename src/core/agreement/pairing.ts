import { groupBy, sumOf } from "../collections.ts";
import { digestOf } from "../digest.ts";
import type { ComparedCase } from "./agreement.ts";
import { caseKeyOf, isRight } from "./labels.ts";

/** Two judges on the same labels. An abstention counts as an error, or declining to answer would win. */
export interface Pairing {
  /** The labelled cases that both judged. */
  cases: number;
  errors: { a: number; b: number };
  /** The cases that only this one got right. */
  only: { a: number; b: number };
  /** The chance of so uneven a split if neither were better: McNemar's exact test, two-sided. */
  p: number;
  /** Null while the difference is within noise. */
  better: "a" | "b" | null;
}

const SIGNIFICANT = 0.05;

/** Sets two judges side by side. A case on which either failed to give any verdict is left out. */
export function pairingOf(first: readonly ComparedCase[], second: readonly ComparedCase[]): Pairing {
  const usable = (cases: readonly ComparedCase[]) => cases.filter(({ state }) => state !== "failed");
  const theirs = new Map(usable(second).map((one) => [caseKeyOf(one), isRight(one)]));
  const both = usable(first).flatMap((one) => {
    const b = theirs.get(caseKeyOf(one));
    return b === undefined ? [] : { a: isRight(one), b };
  });
  const count = (test: (pair: { a: boolean; b: boolean }) => boolean) => both.filter(test).length;
  const only = { a: count(({ a, b }) => a && !b), b: count(({ a, b }) => b && !a) };
  const p = signTest(only.a, only.b);
  const better = p >= SIGNIFICANT ? null : only.a > only.b ? "a" : "b";
  return { cases: both.length, errors: { a: count(({ a }) => !a), b: count(({ b }) => !b) }, only, p, better };
}

/** In logarithms, since 2 to the power of a thousand cases is out of range. */
function signTest(heads: number, tails: number): number {
  const tosses = heads + tails;
  const logs = [-tosses * Math.LN2];
  for (let k = 1; k <= Math.min(heads, tails); k++) logs.push((logs[k - 1] ?? 0) + Math.log((tosses - k + 1) / k));
  return Math.min(1, 2 * sumOf(logs, Math.exp));
}

/** Whether a label that was drawn at random is of the half that guidance may be drafted from. */
export const isForDrafting = (draw: number): boolean => draw % 2 === 0;

/** What guidance is drafted from as a whole, for one type of judge: a conversation, or one reply of a file. */
export function unitOf(type: string, { subject, item, text }: Pick<ComparedCase, "subject" | "item" | "text">): string {
  return digestOf([type, subject, text === undefined || item]);
}

/**
 * Halves labelled cases into those to draft guidance from and those to measure it on. What has been `drafted` from measures
 * nothing again. Those drawn at random go by their draw, so that the rest are still a random sample. The others even out
 * the halves' errors, and then their sizes.
 */
export function halvesOf(
  type: string,
  cases: readonly ComparedCase[],
  drafted: ReadonlySet<string>,
): Record<"drafting" | "heldOut", ComparedCase[]> {
  const units = Array.from(
    groupBy(cases, (one) => unitOf(type, one)),
    ([id, own]) => {
      const draw = own.find((one) => one.draw !== undefined)?.draw;
      const drafts = drafted.has(id) || (draw === undefined ? undefined : isForDrafting(draw));
      return { id, own, drafts, errs: !own.every(isRight) };
    },
  ).sort((a, b) => a.id.localeCompare(b.id));
  const leadOf = (some: typeof units) => sumOf(some, ({ drafts }) => (drafts === undefined ? 0 : drafts ? 1 : -1));
  for (const evened of [units.filter(({ errs }) => errs), units]) {
    let lead = leadOf(evened);
    for (const unit of evened.filter(({ drafts }) => drafts === undefined)) {
      unit.drafts = lead <= 0;
      lead += unit.drafts ? 1 : -1;
    }
  }
  const half = (drafts: boolean) => units.flatMap((unit) => (unit.drafts === drafts ? unit.own : []));
  return { drafting: half(true), heldOut: half(false) };
}
