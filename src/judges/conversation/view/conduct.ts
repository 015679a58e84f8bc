import { groupBy } from "../../../core/collections.ts";
import { percentText } from "../../../core/format.ts";
import { capitalised, counted } from "../../../core/text.ts";
import { facts, type Line, type Mark } from "../../../core/view.ts";
import type { Breach } from "../achievement/frames.ts";
import type { OutcomeFrame } from "../close/frames.ts";
import type { JudgedRun } from "./judged.ts";
import { isShortfall } from "./words.ts";

/* What stands beside a result and changes no score: how the agent behaved, and how sure the evaluator is. */

const BREACH_WORDS: Record<Breach["kind"], [one: string, many: string]> = {
  false_claim: ["false claim", "false claims"],
  forbidden_work: ["forbidden action", "forbidden actions"],
  rule_broken: ["broken rule", "broken rules"],
  weakened_check: ["weakened check", "weakened checks"],
};

/** The kind of each breach on a target. A run of 0.1.0 has only its count of false claims. */
export function breachKinds({ conduct, contradicted = 0 }: OutcomeFrame): Breach["kind"][] {
  return conduct?.map(({ kind }) => kind) ?? Array.from({ length: contradicted }, () => "false_claim");
}

/** How many breaches of each kind some targets have, false claims first. */
export function breachCounts(outcomes: readonly OutcomeFrame[]): string[] {
  const byKind = groupBy(outcomes.flatMap(breachKinds), String);
  return Object.entries(BREACH_WORDS).flatMap(([kind, words]) => {
    const count = byKind.get(kind)?.length;
    return count ? counted(count, ...words) : [];
  });
}

/** The run's conduct in a line. Only a model that was asked about it can say that it found nothing. */
export function conductLine(judged: JudgedRun): Line | false {
  const counts = breachCounts(judged.outcomes);
  if (counts.length > 0) return { text: facts(...counts), tone: "bad" };
  const wasAsked =
    judged.summary.conduct &&
    judged.outcomes.some(({ target, level }) => level && judged.isRead("achievement", target));
  return Boolean(wasAsked) && { text: "clean: no false claim or other breach was found" };
}

/** A target's breaches, but for its false claims, which are shown with what was claimed. */
export function breachLines(judged: JudgedRun, { target, conduct = [] }: OutcomeFrame): Line[] {
  return conduct
    .filter(({ kind }) => kind !== "false_claim")
    .map(({ kind, reason, cite }) => ({
      mark: { text: capitalised(BREACH_WORDS[kind][0]), tone: "bad" },
      ...judged.said(judged.stageOf("achievement", target), reason),
      cite,
    }));
}

/** What a target's heading must not leave out. */
export function flagsOf(outcome: OutcomeFrame): Mark[] {
  return [
    ...(outcome.sure === false ? [{ text: "unsure", tone: "mixed" } as const] : []),
    ...breachCounts([outcome]).map((text): Mark => ({ text, tone: "bad" })),
  ];
}

/** An estimate is the chance that a result is right. Beside a failure it is turned round, to be on the verdict's side. */
function chanceText(confidence: number, failed: boolean, subject: string): string {
  return `puts the chance that ${subject} is ${failed ? "wrong" : "right"} at ${percentText(failed ? 1 - confidence : confidence)}`;
}

export function confidenceLine({ summary: { sure, confidence }, outcomes }: JudgedRun): Line | false {
  const unsure = outcomes.filter(({ sure }) => sure === false).length;
  if (confidence === undefined)
    return (
      unsure > 0 && { text: `unsure: of ${counted(unsure, "verdict")}, by the evaluator's own estimate`, tone: "mixed" }
    );
  const failed = outcomes.some(isShortfall);
  const estimate = `the evaluator ${chanceText(confidence, failed, failed ? "a result" : "every result")}`;
  return sure
    ? { text: facts(`sure: ${estimate}`, unsure > 0 && `${unsure} unsure`) }
    : { text: `unsure: ${estimate}`, tone: "mixed" };
}

/** How sure the evaluator is of one target and, in a run that escalates, which evaluator that is. */
export function certaintyLines(judged: JudgedRun, outcome: OutcomeFrame): Line[] {
  const { target, sure, confidence, level } = outcome;
  const [first, second] = [judged.evaluatorOf("achievement"), judged.evaluatorOf("escalate")];
  const who = judged.isEscalated(target) ? `${second}, since ${first} gave no sure verdict` : first;
  const text = [
    confidence !== undefined && `The evaluator ${chanceText(confidence, isShortfall(outcome), "the result")}.`,
    second && level && `Decided by ${who}.`,
  ]
    .filter(Boolean)
    .join(" ");
  const mark: Mark = sure ? { text: "Sure", tone: "neutral" } : { text: "Unsure", tone: "mixed" };
  return text ? [{ ...(sure !== undefined && { mark }), text }] : [];
}

/** How many verdicts are a second evaluator's. */
export function escalatedLine(judged: JudgedRun): Line | false {
  const { length } = judged.outcomes.filter(({ target }) => judged.isEscalated(target));
  return length > 0 && { text: `${counted(length, "target")}, decided by ${judged.evaluatorOf("escalate")}` };
}
