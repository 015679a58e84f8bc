import { z } from "zod";
import { Cited } from "../../../core/conversation/citations.ts";
import { omittable } from "../../../core/run/answers.ts";
import type { TargetFrame } from "./frames.ts";

/** What an input does to a target. */
export const Action = z.enum([
  "create",
  "refine",
  "steer",
  "accept",
  "correct",
  "cancel",
  "none",
  "not_from_person",
  "unknown",
]);
export type Action = z.infer<typeof Action>;

/** How an input stands to the person's goals. */
export const GoalRelation = z.enum(["new", "continue", "adjust", "return", "unclear", "not_from_person"]);
export type GoalRelation = z.infer<typeof GoalRelation>;

/** Where a target stands with the person. It says nothing of whether it was achieved. */
export const TargetStatus = z.enum(["open", "closed", "cancelled", "replaced"]);
export type TargetStatus = z.infer<typeof TargetStatus>;

/**
 * What one call of the scan says. Steps and talks go by label. A target or goal goes by its id in the catalogue or, if
 * it is new, by any other name that the answer keeps to, for which code then gives an id.
 */
export const TargetsAnswer = z.object({
  inputs: z.array(
    z.object({
      input: z.string().describe("The label of a `person` step."),
      actions: z
        .array(z.object({ action: Action, target: omittable(z.string()) }))
        // A server that enforces the schema asks for one. An answer with none is still read.
        .meta({ minItems: 1 }),
      relation: omittable(GoalRelation),
      goal: omittable(z.string()),
      goal_statement: omittable(z.string()),
    }),
  ),
  targets: z.array(
    z.object({
      id: z.string(),
      statement: z.string().nullable().describe("Null leaves it as it is."),
      criteria: z.array(
        z.object({
          id: omittable(z.string()),
          text: z.string(),
          is_answer: omittable(z.boolean()),
          dropped: omittable(z.boolean()),
        }),
      ),
      status: TargetStatus,
      replaced_by: omittable(z.string()),
      talks: omittable(z.array(z.string())).describe("Talks that serve it although no input in them acts on it."),
    }),
  ),
  main_targets: omittable(z.array(z.object({ target: z.string(), cite: Cited }))),
});
export type TargetsAnswer = z.infer<typeof TargetsAnswer>;

export interface KnownTarget extends Pick<TargetFrame, "id" | "statement" | "criteria" | "status" | "goal"> {
  /** How many criteria it has. Shortening can leave fewer in `criteria`. */
  criteriaMade: number;
  /** The position of the latest input that acted on it. */
  touched: number;
}

export interface KnownGoal {
  id: string;
  statement: string;
  /** The label of its latest input, which a later one can follow. */
  last: string;
}

/** What earlier calls of the scan found, in order of id, as much as fits in `state_bytes`. */
export interface Catalogue {
  targets: KnownTarget[];
  goals: KnownGoal[];
  /** How many ids have been given, those shortened away included. */
  made: { targets: number; goals: number };
}

/** One call of the scan: the inputs of some talks, by id. */
export interface TargetsTask {
  talks: string[];
  catalogue: Catalogue;
}
