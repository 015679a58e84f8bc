import type { FindingFigures, JudgeFigures, RunFigures } from "../../core/analytics/run-figures.ts";
import { add, NO_SUMS, type Sums, sumsOf, totalSums } from "../../core/analytics/sums.ts";
import { groupBy, memoized, sumOf } from "../../core/collections.ts";
import type { StageRecord } from "../../core/run/record.ts";
import type { Closing } from "../../core/run/run.ts";
import { endingOf, fellShort } from "./achievement/certainty.ts";
import { coverageOf, hasVerdict } from "./close/coverage.ts";
import type { Class, CloseFrame, OutcomeFrame, Summary } from "./close/frames.ts";
import { isAvoidable } from "./labels.ts";

/**
 * Runs that judge result apart from conduct are `v2`. The earlier ones have no standard: a false claim lowered their
 * score, and a target with some criteria met and the rest unknown was `partly`.
 */
export function standardOf(summary: Pick<Partial<Summary>, "conduct">): string {
  return summary.conduct ? "v2" : "";
}

/** A run's targets, work and conduct, for analytics. */
export function conversationFigures(closing: Closing, stages: readonly StageRecord[]): JudgeFigures {
  const summary = closing.summary as unknown as Summary;
  const outcomes = closing.outcomes as OutcomeFrame[];
  const targets = outcomes.map(targetFigures);
  const close = (stages.find(({ stage }) => stage === "close")?.frames ?? []) as CloseFrame[];
  const work = workFigures(close);
  const byRules = stages.flatMap(({ stage, evaluator }) => (evaluator === "rules" ? stage : []));
  const { unverified, final: score } = summary.score;
  const count = (test: (target: FindingFigures) => unknown) => targets.filter(test).length;
  return {
    standard: standardOf(summary),
    score,
    ...estimateOf(summary),
    result: {
      ...sumsOf(summary),
      conversations: 1,
      targets: targets.length,
      failed: count(({ bad }) => bad),
      ...scoreSums(score),
    },
    waste: work.reduce((sum, { bad, cost }) => (bad ? add(sum, cost) : sum), NO_SUMS),
    ...(unverified !== undefined && {
      counts: {
        verdicts: outcomes.filter(hasVerdict).length,
        unverified,
        false_claims: sumOf(outcomes, ({ contradicted = 0 }) => contradicted),
        loops: close.filter((frame) => frame.t === "finding" && byRules.includes(frame.source)).length,
        corrections: sumOf(outcomes, ({ corrections }) => corrections.length),
        sure: count(({ sure }) => sure),
        failed_unsure: count(({ sure, bad }) => sure === false && bad),
        unsure: outcomes.filter((outcome) => outcome.sure === false && hasVerdict(outcome)).length,
      },
    }),
    judgedCalls: close.flatMap((frame) => (frame.t === "judged_calls" ? frame.steps : [])),
    findings: [
      ...targets,
      ...work,
      ...Object.entries(summary.conduct ?? {}).map(([label, count]) => ({ kind: "conduct" as const, label, count })),
    ],
  };
}

function estimateOf({ confidence, sure }: Pick<OutcomeFrame, "confidence" | "sure">) {
  return confidence === undefined ? {} : { confidence, sure };
}

const targetFigures = memoized((outcome: OutcomeFrame): FindingFigures => {
  const ending = endingOf(outcome);
  return {
    kind: "target",
    item: outcome.target,
    statement: outcome.statement,
    label: ending,
    score: outcome.score_final,
    bad: fellShort(ending),
    ...estimateOf(outcome),
    cost: sumsOf(outcome.cost),
    waste: sumsOf(outcome.avoidable),
  };
});

function workFigures(frames: readonly CloseFrame[]): (FindingFigures & { cost: Sums })[] {
  const costs = frames.flatMap((frame) => (frame.t === "cost" && frame.scope === "work" ? frame : []));
  return [...groupBy(costs, ({ work }) => work ?? "not_reviewed")].map(([label, own]) => ({
    kind: "work",
    label,
    bad: isAvoidable(label),
    cost: totalSums(own),
  }));
}

function scoreSums(score: number | undefined): Pick<Sums, "scored" | "points"> {
  return { scored: Number(score !== undefined), points: Math.round((score ?? 0) * 1e6) };
}

/**
 * Figures that an earlier release stored, as totals may use them. Those of 0.1.0 have no counts. Its mean was over
 * however few targets, and its rules took a passing check for success, so what they gave a score is unverified.
 */
export function upgradeFigures(run: RunFigures): RunFigures {
  if (!run.result || run.standard) return run;
  const isUnproven = run.judgedBy === "rules" && !run.counts;
  const findings = run.findings.map((one) => {
    if (one.kind !== "target") return one;
    if (isUnproven && one.score) return { ...one, label: "cannot_verify", score: undefined, bad: false };
    // Only a disposition left a target that fell short without a score.
    const label = fellShort(one.label as Class) && one.score === undefined ? "declined" : (one.label as Class);
    return { ...one, label, bad: fellShort(label) };
  });
  const targets = findings.filter(({ kind }) => kind === "target");
  const result = { ...run.result, failed: targets.filter(({ bad }) => bad).length };
  if (run.counts) return { ...run, findings, result };
  const endings = targets.map(({ label, score, cost }) => ({ class: label as Class, score_final: score, cost }));
  const unit = run.result.unpriced === 0 ? "money" : "tokens";
  const { score, scored, unverified } = coverageOf(endings, ({ cost }) => cost?.[unit] ?? 0, run.judgedBy === "rules");
  const counts = { verdicts: scored, unverified };
  return { ...run, score, findings, result: { ...result, ...scoreSums(score) }, counts };
}
