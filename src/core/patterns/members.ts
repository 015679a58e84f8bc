import { type ConversationTotals, mainModel } from "../analytics/conversation-totals.ts";
import { ANY, attributeKeysOf } from "../analytics/rollups.ts";
import type { JudgedBy, RunFigures } from "../analytics/run-figures.ts";
import { add, NO_SUMS } from "../analytics/sums.ts";
import { distinct } from "../collections.ts";
import type { PatternFinding } from "./pattern.ts";

/** Nothing, in each of the figures that are added up for a pattern. */
export const NO_PATTERN_SUMS = {
  conversations: 0,
  /** Those in which a target failed. */
  failed: 0,
  /** Those whose cost goes to this pattern. The rest of the figures are of these alone. */
  charged: 0,
  /** Those that add nothing to `money`, and those that may have cost more than they add. */
  unpriced: 0,
  inexact: 0,
  tokens: 0,
  money: 0,
  /** The part of `money` that went on failed targets or on avoidable work. */
  lost: 0,
};
export type PatternSums = typeof NO_PATTERN_SUMS;

/** Says that a conversation counts in a pattern, and with what. It holds none of its text. */
export interface PatternMember {
  conversation: string;
  judgedBy: JudgedBy;
  pattern: string;
  run: number;
  day: string;
  model: string;
  currency: string;
  /** Its findings still have their words, so it can be an example. */
  readable: boolean;
  /** The attributes that it is totalled under. */
  filed: (readonly [attribute: string, value: string])[];
  sums: PatternSums;
}

/** A total over the members of one pattern, filter and day, or a change to it. */
export interface PatternTotal
  extends Pick<PatternMember, "judgedBy" | "pattern" | "day" | "model" | "currency" | "sums"> {
  attribute: string;
  value: string;
}

/** The patterns that a conversation is in, each once. Its cost goes to that of its gravest finding. */
export function membersOf(totals: ConversationTotals, findings: readonly PatternFinding[]): PatternMember[] {
  const { conversation, day, counted } = totals;
  const place = { conversation, day, model: mainModel(totals), filed: attributeKeysOf(totals) };
  return counted.flatMap((run) => {
    const own = findings.filter((finding) => finding.run === run.number);
    const once = { ...NO_PATTERN_SUMS, conversations: 1, failed: Number(Boolean(run.result?.failed)) };
    return distinct(own.flatMap(({ pattern }) => pattern ?? [])).map((pattern, index) => ({
      ...place,
      judgedBy: run.judgedBy,
      pattern,
      run: run.number,
      currency: run.currency,
      readable: own.some(({ words }) => words),
      sums: index === 0 ? { ...once, ...chargeOf(run) } : once,
    }));
  });
}

function chargeOf({ result = NO_SUMS, waste = NO_SUMS, findings }: RunFigures): Partial<PatternSums> {
  const lost = findings
    .filter(({ kind, bad }) => kind === "target" && bad)
    .reduce((sum, target) => add(add(sum, target.cost ?? {}), target.waste ?? {}, -1), waste);
  const { calls, tokens, money, unpriced, inexact } = result;
  const known = { unpriced: Number(calls <= unpriced && money === 0), inexact: Number(unpriced + inexact > 0) };
  return { charged: 1, ...known, tokens, money, lost: Math.min(lost.money, money) };
}

/** What must be added to the totals when some members take the place of others. Every filter has its own. */
export function totalChanges(before: readonly PatternMember[], after: readonly PatternMember[]): PatternTotal[] {
  const totals = new Map<string, PatternTotal>();
  const enter = ({ judgedBy, pattern, day, currency, filed, model: own, sums }: PatternMember, times: number): void => {
    for (const model of distinct([ANY, own])) {
      for (const [attribute, value] of filed) {
        const place = { attribute, value, model, judgedBy, pattern, day, currency };
        const key = JSON.stringify(place);
        totals.set(key, { ...place, sums: add(totals.get(key)?.sums ?? NO_PATTERN_SUMS, sums, times) });
      }
    }
  };
  for (const member of before) enter(member, -1);
  for (const member of after) enter(member, 1);
  return [...totals.values()];
}
