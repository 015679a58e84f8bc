import { z } from "zod";
import { Head, Id } from "../conversation/round.ts";
import { WindowSelection } from "../conversation/window.ts";
import { Amount } from "../ledger/cost.ts";
import { Usage } from "../ledger/usage.ts";
import { DEFAULT_SPACE } from "../spaces.ts";

/** One fact that a stage found. `t` says which kind. */
export interface Frame {
  t: string;
}
const Frame: z.ZodType<Frame> = z.looseObject({ t: z.string() });

/** How a stage or a run ended. A run is as bad as its worst stage. */
export const Status = z.enum(["complete", "partial", "failed"]);
export type Status = z.infer<typeof Status>;

/** Why a run was made. */
export const Trigger = z.object({
  by: z.enum(["hand", "request", "policy", "backfill"]),
  request_id: z.string(),
  policy: z.string().optional(),
  reasons: z.array(z.string()).optional().describe("The policy's conditions that held."),
  signals: z.array(z.string()).optional().describe("The signals that chose the conversation."),
  sample: z
    .number()
    .optional()
    .describe("The policy's sampling rate, if the run would have been made without any signal."),
  traceparent: z.string().optional().describe("The W3C trace context of the round or request that caused the run."),
});
export type Trigger = z.infer<typeof Trigger>;

/** What a stage took from earlier runs. */
const Reuse = z.object({
  from: z.array(z.object({ run: z.int(), calls: z.array(z.string()) })).describe("The runs that made these calls."),
  saved: Amount.describe("What the calls consumed then, at this run's prices."),
});

/** How a stage went, without what it found. */
export const StageHeader = z.object({
  stage: z.string(),
  status: Status,
  note: z.string().optional().describe("What was dropped or not covered, or why the stage failed."),
  evaluator: z.string().describe("An evaluator's name, or computed."),
  kit: z.string().optional().describe("The version of the stage's prompt and answer schema."),
  mode: z.enum(["single", "stream"]).optional(),
  coverage: z.record(z.string(), z.number()).optional(),
  calls: z.object({ made: z.int(), reused: z.int() }),
  reuse: Reuse.optional(),
  attempts: z.int().optional(),
  usage: Usage.optional().describe("What judging this stage consumed."),
  cost: Amount.optional().describe("The same, priced. Its calls are model requests."),
  prompt_bytes: z.int().optional(),
  read_bytes: z.int().optional(),
  started: z.iso.datetime(),
  finished: z.iso.datetime(),
});
export type StageHeader = z.infer<typeof StageHeader>;

/** The stages to tell a reader of. One that is computed from them is partial too, which is no news. */
export function incompleteStages<S extends StageHeader>(stages: readonly S[]): S[] {
  return stages
    .filter(({ status }) => status !== "complete")
    .filter(({ status, evaluator }, earlier) => !(earlier > 0 && status === "partial" && evaluator === "computed"));
}

/** A stage as it is stored, once. */
export type StageRecord<F extends Frame = Frame> = StageHeader & { frames: F[] };

/** A run without its stages, as it is listed. */
export const RunHeader = z.object({
  v: z.literal(1),
  space: z.string().default(DEFAULT_SPACE).describe("A conversation's id is unique within its space."),
  conversation: Id,
  run: z.int().describe("From 1, within the conversation."),
  run_id: z.string().describe("The same on every delivery: deduplicate by it."),
  judge: z.string().describe("conversation, or a name under judges."),
  type: z.string().describe("Which kind of judge it is."),
  status: z
    .enum(["open", ...Status.options])
    .describe("That of its worst stage: how the judging went, not how the agent did."),
  note: z.string().optional().describe("Why the run as a whole fell short."),
  head: Head.describe("The round that was judged."),
  missing_rounds: z.string().optional().describe("The rounds that had not arrived, such as 2 or 3, 7-9."),
  held_rounds: z.string().optional().describe("The rounds that waited behind those, and were not judged."),
  window: WindowSelection.optional().describe("Absent when the whole conversation was judged."),
  title: z.string().optional().describe("The conversation's, masked."),
  attributes: z.record(z.string(), z.string()).describe("The conversation's, masked."),
  trigger: Trigger.describe("Why the run was made."),
  evaluators: z
    .record(z.string(), z.object({ kind: z.string(), program: z.string(), model: z.string().optional() }))
    .describe("Who judged, by name."),
  prices: z.object({ source: z.string(), currency: z.string() }).describe("What its costs were priced by."),
  opened: z.iso.datetime().describe("In UTC."),
  closed: z.iso.datetime().optional().describe("In UTC. Absent while the run is open."),
  summary: z
    .record(z.string(), z.unknown())
    .describe("The result, with keys that depend on the judge. Empty until the run closes."),
});
export type RunHeader = z.infer<typeof RunHeader>;

/** A closed run as it is published: whole, but for its frames. */
export const ClosedRun = RunHeader.extend({
  outcomes: z.array(Frame).describe("One for each target, criterion or the like."),
  stages: z.array(StageHeader),
});
export type ClosedRun = z.infer<typeof ClosedRun>;

/** A run's targets, grouped by the person's own goals. */
export const Regroup = StageHeader.pick({ status: true, note: true, evaluator: true, cost: true }).extend({
  version: z.int().describe("From 1, within the run."),
  file: z.string(),
  goals: z.array(Frame),
});
export type Regroup = z.infer<typeof Regroup>;

/** A run with all that it found. */
export const RunRecord = ClosedRun.extend({
  stages: z
    .array(StageHeader.extend({ frames: z.array(Frame) }))
    .describe("How each stage went. Its frames are all that it found, each with its kind in t."),
  regroup: Regroup.optional().describe("The latest. It is kept beside the run, and changes none of its scores."),
});
export type RunRecord = z.infer<typeof RunRecord>;

/** Whether no model had any part in a run. */
export function isJudgedByRules({ evaluators }: Pick<RunHeader, "evaluators">): boolean {
  return Object.values(evaluators).every(({ kind }) => kind === "rules");
}
