import { z } from "zod";
import type { Judge, Verdict } from "../ports/judge.ts";
import { withVariant } from "../run/guidance.ts";
import type { StageRecord, Status } from "../run/record.ts";
import type { Closing, Run } from "../run/run.ts";
import { evaluatorNameOf, evaluatorsOf } from "../run/spec.ts";
import { indexableName, type Sums, totalSums } from "./sums.ts";

/** Who answered a run's stages. Results of different kinds are never added together. */
export const JudgedBy = z.enum(["rules", "model", "mixed"]);
export type JudgedBy = z.infer<typeof JudgedBy>;

/** One thing that a run found: how a target ended, a kind of work or of breach, a failure code or a grade. */
export interface FindingFigures extends Pick<Verdict, "confidence" | "sure"> {
  /** Each kind has an SQL view. */
  kind: "target" | "work" | "conduct" | "code" | "grade";
  label: string | undefined;
  /** The target, or the reply. */
  item?: string | undefined;
  /** What was asked for, which is text of the conversation. */
  statement?: string;
  score?: number | undefined;
  /** A target failed, or work was avoidable. */
  bad?: boolean;
  /** How many breaches of this kind. */
  count?: number;
  cost?: Sums | undefined;
  waste?: Sums | undefined;
}

/** What is counted of a run that has targets, beside their endings. */
export interface TargetCounts {
  /** Targets with a verdict, and those that were wanted and have none. */
  verdicts: number;
  unverified: number;
  false_claims: number;
  /** Only rules look for loops. */
  loops: number;
  corrections: number;
  /** Targets whose verdict has the evaluator's estimate: those that it is sure of, the rest, and the failed among the rest. */
  sure: number;
  unsure: number;
  failed_unsure: number;
}

/** What a judge counts of a run that did not fail. */
export interface JudgeFigures extends Pick<Verdict, "confidence" | "sure"> {
  /** What it judged against, such as a rubric. Figures of different standards are never added together. */
  standard: string;
  score: number | undefined;
  /** Of a judge that accounts for a conversation's targets: they and their cost, and the avoidable part of that. */
  result?: Sums;
  waste?: Sums;
  counts?: Partial<TargetCounts>;
  /** The step ids of the model calls that it gave a verdict on. */
  judgedCalls?: string[];
  findings: FindingFigures[];
}

export interface RunFigures extends JudgeFigures {
  id: string;
  number: number;
  head: number;
  judge: string;
  type: string;
  /** The names of its evaluators, joined by `+`. */
  evaluator: string;
  judgedBy: JudgedBy;
  status: Status;
  /** It is no annex, did not fail, and no window kept it from any of the conversation up to its head. */
  whole: boolean;
  /** Another variant's run speaks for its conversation in totals that are filed under no standard. */
  trial?: boolean | undefined;
  closedAt: number;
  /** The rate of its policy's random sample, if it was in that, and the signals that fired. */
  sample?: number | undefined;
  signals?: string[] | undefined;
  currency: string;
  judging: Sums;
  /** Every judge's, without their reasons. A conversation's totals do not keep them. */
  verdicts?: Omit<Verdict, "reason">[];
}

export function figuresOf(
  judge: Judge | undefined,
  run: Run,
  closing: Closing,
  stages: readonly StageRecord[],
): RunFigures {
  const { spec } = run;
  const evaluators = evaluatorsOf(spec);
  const byRules = evaluators.filter(({ kind }) => kind === "rules").length;
  const found = closing.status === "failed" ? undefined : judge?.figures(closing, stages, spec.options);
  return {
    id: run.id,
    number: run.number,
    head: run.head.round,
    judge: spec.judge,
    type: spec.type,
    evaluator: indexableName(evaluatorNameOf(spec)),
    judgedBy: byRules === evaluators.length ? "rules" : byRules > 0 ? "mixed" : "model",
    status: closing.status,
    whole: found !== undefined && !spec.window && !spec.annexTo,
    trial: run.trigger.by === "hand" || undefined,
    closedAt: closing.closedAt,
    sample: run.trigger.sample,
    signals: run.trigger.signals,
    currency: run.prices.currency,
    judging: totalSums(stages.flatMap(({ cost }) => cost ?? [])),
    score: undefined,
    ...found,
    findings: found?.findings.map((one) => ({ ...one, label: one.label && indexableName(one.label) })) ?? [],
    standard: withVariant(indexableName(found?.standard ?? ""), spec.variant),
    verdicts: closing.verdicts.map(({ reason: _text, ...verdict }) => verdict),
  };
}
