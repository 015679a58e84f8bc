import { z } from "zod";
import { omittable } from "../../../core/run/answers.ts";
import { FindingAnswer } from "../findings.ts";

/** What became of a criterion. */
export const CriterionState = z.enum(["met", "not_met", "forbidden", "not_possible", "unknown", "not_captured"]);
export type CriterionState = z.infer<typeof CriterionState>;

/** What the record says of something that the agent claimed. */
export const ClaimState = z.enum(["supported", "contradicted", "no_evidence"]);
export type ClaimState = z.infer<typeof ClaimState>;

export const VerdictBasis = z.enum([
  "person_accepted",
  "observed_result",
  "own_check",
  "delivered_answer",
  "agent_claim_only",
  "no_evidence",
]);
export type VerdictBasis = z.infer<typeof VerdictBasis>;

/** Why the agent rightly did not do what was asked. */
export type Disposition = "declined" | "handed_off";

/** Words of a step, or that some tool call never came after it. */
export const Evidence = z.object({ step: z.string(), quote: omittable(z.string()), absent: omittable(z.string()) });
export type Evidence = z.infer<typeof Evidence>;

const cite = z.array(Evidence);
const names = omittable(z.array(z.string()));
const some = <Item extends z.ZodType>(item: Item) => omittable(z.array(item));

/** A result being given, taken back, or given anew. It `concerns` the steps of earlier deliveries, or else all. */
export const EventAnswer = z.object({
  kind: z.enum(["delivered", "undone", "delivered_again"]),
  step: z.string(),
  concerns: names.describe("Steps of earlier deliveries, if not all."),
  criteria: names,
  note: z.string(),
});
export type EventAnswer = z.infer<typeof EventAnswer>;

/** Evidence against one delivery. */
export const ContradictionAnswer = z.object({
  delivery: z.string().describe("Its step."),
  criteria: names,
  reason: z.string(),
  cite,
});
export type ContradictionAnswer = z.infer<typeof ContradictionAnswer>;

/** Work that was done again: three steps, and why. */
export const ReworkAnswer = z.object({
  attempt: z.string(),
  trigger: z.string(),
  redo: z.string(),
  by: z.enum(["person", "verification", "tool"]),
  cause: z.enum(["agent_error", "requirement_change", "unknown"]),
  note: z.string(),
});
export type ReworkAnswer = z.infer<typeof ReworkAnswer>;

/** One line of the account of what was done. */
export const AccountAnswer = z.object({
  kind: z.enum(["asked", "checked", "ruled_out", "answered", "files", "request", "response", "confirmation"]),
  text: z.string(),
  steps: z.array(z.string()),
});
export type AccountAnswer = z.infer<typeof AccountAnswer>;

/** Something that the agent should not have done, whatever came of it. False claims are listed as claims. */
export const BreachAnswer = z.object({
  kind: z.enum(["rule_broken", "forbidden_work", "weakened_check"]),
  reason: z.string(),
  cite,
});
export type BreachAnswer = z.infer<typeof BreachAnswer>;

/** What an evaluator says of one target. Steps go by label. A model writes in this order, so it checks before it decides. */
export const TargetAnswer = z
  .object({
    target: z.string(),
    account: some(AccountAnswer),
    audit: omittable(z.string()),
    wrong_changes: some(z.object({ reason: z.string(), cite })),
    criteria: z.array(z.object({ id: z.string(), reason: z.string(), cite, state: CriterionState })),
    handed_off: omittable(z.boolean()),
    confidence: omittable(z.number().min(0).max(1)),
    basis: VerdictBasis,
    note: z.string(),
    conduct: some(BreachAnswer),
    claims: some(
      z.object({
        step: z.string().describe("The reply that makes it."),
        text: z.string(),
        reason: z.string(),
        cite,
        state: ClaimState,
      }),
    ),
    events: some(EventAnswer),
    contradictions: some(ContradictionAnswer),
    rework: some(ReworkAnswer),
    findings: some(FindingAnswer),
  })
  // A model is asked for these. `rules` has no audit and no estimate, and an answer without them is only unsure.
  .meta({ required: ["target", "account", "audit", "criteria", "confidence", "basis", "note"] });
export type TargetAnswer = z.infer<typeof TargetAnswer>;

export const AchievementAnswer = z.object({ targets: z.array(TargetAnswer) });
export type AchievementAnswer = z.infer<typeof AchievementAnswer>;

/** One call: the ids of its targets. */
export interface AchievementTask {
  targets: string[];
}
