import { z } from "zod";
import { Charges, RecordedUsage } from "../ledger/usage.ts";

/** The stream on which the person speaks. */
export const MAIN = "main";

const PRINTABLE = /^[^\p{Cc}\p{Cs}]*$/u;
/** A failed check ends the reading of its list, which could otherwise gather a fault for each of a million items. */
const ABORT = { abort: true };
const printable = (most: number) =>
  z
    .string()
    .max(most, ABORT)
    .regex(PRINTABLE, { ...ABORT, error: "must not hold control characters" });
const count = z.int(ABORT).nonnegative(ABORT);

/** A name that a producer chooses: of a conversation, step, stream, talk or request. */
export const Id = printable(512).min(1, ABORT);

/** A moment, with its zone. */
export const Time = z.iso.datetime({
  ...ABORT,
  offset: true,
  error: "must be an RFC 3339 time, such as 2026-10-19T14:00:00Z",
});

/** What a conversation is filed under, such as its team. Numbers and booleans are kept as text. */
export const Attributes = z.record(
  printable(128).min(1),
  z.union([printable(1024), z.number(), z.boolean()]).transform(String),
);
export type Attributes = z.infer<typeof Attributes>;

/** Marks a step as something that `judge.hide` can keep from evaluators. */
export const Flag = z.enum(["system_prompt", "tool_schemas"]);
export type Flag = z.infer<typeof Flag>;

const text = z.string().optional();
const call = Id.optional().describe("The model_call step that wrote this.");

function step<Kind extends string, Shape extends z.ZodRawShape>(kind: Kind, meaning: string, shape: Shape) {
  return z
    .object({
      id: Id.describe("Unique in the conversation. A later step with the same id replaces this one."),
      kind: z.literal(kind),
      time: Time.optional(),
      revision: count.optional().describe("In unnumbered rounds, a lower revision never replaces a higher."),
      flags: z
        .array(z.string())
        .optional()
        .describe(`What judge.hide can hide: ${Flag.options.join(", ")}.`),
      stream: Id.optional().describe("The agent's line of work; main by default."),
      talk: Id.optional().describe(
        "Without it, an input on main opens a talk, and any other step joins the current one.",
      ),
      agent: z.string().optional().describe("Who spoke, where several agents share a stream."),
      ...shape,
    })
    .describe(meaning);
}

/** One thing that happened in a conversation, as a producer sends it. */
export const RecordedStep = z.discriminatedUnion("kind", [
  step("input", "What the person said or, on a sub-agent's stream, what it was told.", { text }),
  step("model_call", "One request to a model, and what it consumed.", {
    model: z.string().optional(),
    usage: RecordedUsage.nullish().describe("Absent or negative means unknown."),
    unfinished: z.boolean().optional().describe("The call was not seen to end, so its output is a lower bound."),
    ...Charges.shape,
    out_unlisted: count.optional().describe("The part of usage.out that the provider gave only in its total."),
    fingerprint: Id.optional().describe(
      "Names the paid call across all conversations, as its response's id does. It counts at the first step with it.",
    ),
    copied: z.boolean().optional().describe("Set by Assize: the call counts at another step with its fingerprint."),
  }),
  step("reasoning", "The model's thinking.", { call, text }),
  step("reply", "What the agent said.", { call, text }),
  step("tool_call", "The agent's request to a tool.", {
    call,
    name: z.string().optional(),
    input: z.unknown().optional(),
  }),
  step("tool_result", "What a tool returned.", {
    of: Id.optional().describe("The tool_call step that this answers."),
    text,
    failed: z.boolean().optional().describe("Absent does not mean success."),
    refused: z.boolean().optional().describe("The person did not let the tool run."),
  }),
  step("context", "Text that neither the person nor the agent wrote, such as the operator's instructions.", {
    name: z.string().optional().describe("What kind of context this is."),
    text,
    rewinds: Id.optional().describe("A talk that the person took back. What it asked for is cancelled."),
  }),
  step("error", "A failure outside any tool, such as a model API's.", { text }),
  step("interrupt", "The person stopped the agent.", { text }),
  step("file_change", "A change to a file, as observed.", {
    of: Id.optional().describe("The tool_call step that made it."),
    path: z.string().optional(),
    operation: z.string().optional().describe("Such as create, edit or delete."),
    added: count.optional(),
    removed: count.optional(),
    text: text.describe("The diff."),
  }),
  step("stream_start", "A step started a sub-agent.", {
    child: Id.optional().describe("The sub-agent's stream."),
    of: Id.optional().describe("The step that started it, usually a tool_call."),
    name: z.string().optional().describe("A short label for the sub-task."),
  }),
  step("feedback", "What a person or a system said of the work afterwards. It is evidence, never a request.", {
    source: printable(512).min(1, ABORT).describe("Who says so, such as person or ci."),
    value: z.enum(["positive", "negative"]),
    text,
    about: Id.optional().describe("A step's id or label. Without it, the agent's last work before this step."),
  }),
]);
export type RecordedStep = z.infer<typeof RecordedStep>;

/** An immutable batch of steps. The conversation at round N is the fold of rounds 1 to N. */
export const Round = z.object({
  v: z.literal(1),
  conversation: Id,
  round: z
    .int32(ABORT)
    .positive(ABORT)
    .optional()
    .describe("From 1. Leave it out of every round to have Assize number them."),
  title: z.string().optional(),
  attributes: Attributes.optional(),
  final: z.boolean().optional().describe("The conversation has ended."),
  message_list: z
    .boolean()
    .optional()
    .describe("Set by the client: match the steps of its messages with those stored by what they say."),
  history: z.boolean().optional().describe("Store this round, but trigger no run."),
  removed: z
    .array(Id)
    .optional()
    .describe("Ids of earlier steps to take out. One that is also in steps moves to the end."),
  removal: Id.optional().describe(
    "Unnumbered rounds take a step out only once. To take out one that has come back, give a new value here.",
  ),
  steps: z.array(RecordedStep),
});
export type Round = z.infer<typeof Round>;

/** A point in a conversation's growth: a round number, and a digest chained over every round up to it. */
export const Head = z.object({ round: z.int(), digest: z.string() });
export type Head = z.infer<typeof Head>;

export const NO_HEAD: Head = { round: 0, digest: "" };
