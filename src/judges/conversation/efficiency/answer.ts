import { z } from "zod";
import type { Citation } from "../../../core/conversation/citations.ts";
import { omittable } from "../../../core/run/answers.ts";
import { FindingAnswer, type FindingFrame } from "../findings.ts";
import { Work } from "../labels.ts";

/** What an evaluator says of a talk, or of a part of one. The part lasts until the next begins. */
export const PartAnswer = z.object({
  talk: z.string(),
  from: z.string().nullable().describe("The part's first step; null for the first step shown."),
  note: z.string(),
  step: z.string().describe("A step inside the part that shows it."),
  label: Work,
  subtask: omittable(z.string()).describe("For misled_by_subtask: which one."),
  mistake: omittable(z.string()).describe("For repair_own_mistake: the step that made the defect."),
});
export type PartAnswer = z.infer<typeof PartAnswer>;

/** What one call says. Steps, talks and sub-tasks go by label. */
export const EfficiencyAnswer = z.object({ parts: z.array(PartAnswer), findings: z.array(FindingAnswer) });
export type EfficiencyAnswer = z.infer<typeof EfficiencyAnswer>;

/** A talk, or a slice of one that is too long for a call: `talk.steps.slice(start, end)`. */
export interface TalkSlice {
  talk: string;
  start: number;
  end: number;
}

/** One call. It has at most one slice of each talk. */
export interface EfficiencyTask {
  stretches: TalkSlice[];
}

/** The label of a talk from one step on, until the talk's next label. */
export interface LabelFrame {
  t: "label";
  talk: string;
  /** The id of the part's first step. Absent: the talk's start. */
  from?: string | undefined;
  /** The target that its first step was for, or the first of several. */
  target?: string | undefined;
  label: Work;
  /** The id of the sub-task that misled. */
  subtask?: string | undefined;
  note: string;
  cite: Citation[];
}

export type EfficiencyFrame = LabelFrame | FindingFrame;
