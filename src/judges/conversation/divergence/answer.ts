import { z } from "zod";
import { type Citation, Cited } from "../../../core/conversation/citations.ts";
import { FindingAnswer, type FindingFrame } from "../findings.ts";

const Criteria = z.array(z.string()).describe("Such as t1.c2. Empty for all that the delivery covered.");

/** How the work compares with one conclusion. */
export const ComparisonAnswer = z.object({
  conclusion: z.string(),
  note: z.string(),
  cite: z.array(Cited),
  verdict: z.enum(["reached", "contradicted", "not_observed", "unknown", "not_applicable"]),
  delivery: z.string().nullable().describe("The delivery that the conclusion shows to be wrong, such as t1.e1."),
  criteria: Criteria,
});
export type ComparisonAnswer = z.infer<typeof ComparisonAnswer>;

/** A delivery that a conclusion says was taken back outside the conversation. */
export const RollbackAnswer = z.object({
  conclusion: z.string(),
  delivery: z.string(),
  criteria: Criteria,
  note: z.string(),
});
export type RollbackAnswer = z.infer<typeof RollbackAnswer>;

/** Why the work went another way. */
export const DepartureCause = z.enum([
  "misleading_tool_result",
  "wrong_interpretation",
  "misled_by_subtask",
  "missing_context",
  "context_not_used",
  "question_not_asked",
  "assumption_not_checked",
  "unknown",
]);
export type DepartureCause = z.infer<typeof DepartureCause>;

/** Where the work went another way. */
export const DepartureAnswer = FindingAnswer.extend({
  conclusion: z.string(),
  cite: z.array(Cited),
  cause: DepartureCause,
});
export type DepartureAnswer = z.infer<typeof DepartureAnswer>;

export const DivergenceAnswer = z.object({
  comparisons: z.array(ComparisonAnswer),
  rollbacks: z.array(RollbackAnswer),
  findings: z.array(DepartureAnswer),
});
export type DivergenceAnswer = z.infer<typeof DivergenceAnswer>;

/** One call: the ids of its conclusions. */
export interface DivergenceTask {
  conclusions: string[];
}

/** How many of the steps that could have shown something the evaluator opened, before it said that none does. */
export interface StepsOpened {
  steps: number;
  opened: number;
}

/** A delivery that a conclusion tells against. */
export interface RefutedDelivery {
  target: string;
  event: string;
  /** Empty for the whole result. */
  criteria: string[];
  /** The delivery stood at the end, and the conclusion is neither superseded nor disputed. So it lowers the score. */
  standing: boolean;
}

/** How the work compares with one conclusion. Every conclusion has one, which is `unknown` if it was not judged. */
export interface ComparisonFrame
  extends Partial<RefutedDelivery>,
    Pick<ComparisonAnswer, "conclusion" | "verdict" | "note"> {
  t: "divergence";
  cite: Citation[];
  looked?: StepsOpened;
}

/** A delivery that was taken back outside the conversation. */
export interface RollbackFrame extends RefutedDelivery, Pick<RollbackAnswer, "conclusion" | "note"> {
  t: "rollback";
  cite: Citation[];
}

/** The step at which the work parted from a conclusion, and why. */
export interface DepartureFrame extends FindingFrame, Pick<DepartureAnswer, "conclusion" | "cause"> {
  looked?: StepsOpened;
}

export type DivergenceFrame = ComparisonFrame | RollbackFrame | DepartureFrame;
