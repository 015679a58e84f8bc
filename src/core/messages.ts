import { z } from "zod";
import { Id, Round } from "./conversation/round.ts";
import { Window } from "./conversation/window.ts";
import { MOST_REFERENCES, Reference } from "./references/source.ts";
import type { Call } from "./run/call.ts";
import { ClosedRun } from "./run/record.ts";
import { runIdOf } from "./run/run.ts";
import { runSpanOf, traceHeaders } from "./run/trace.ts";
import { DEFAULT_SPACE } from "./spaces.ts";

/** Asks for a run. One `request_id` makes one run, however often it is sent. */
export const RunRequest = z.object({
  v: z.literal(1),
  request_id: Id.describe(
    "One id makes one run. For another conversation it is refused over HTTP, and ignored on Kafka.",
  ),
  conversation: Id,
  judge: z.string().optional().describe("conversation, or a name under judges."),
  round: z.int32().positive().optional().describe("The newest by default."),
  evaluator: z.string().optional().describe("A configured evaluator, for every stage."),
  plan: z
    .record(z.string(), z.string())
    .optional()
    .describe("A configured evaluator for each stage named. Only this adds escalate."),
  window: Window.optional().describe("The talks to judge. All by default."),
  references: z.array(Reference).max(MOST_REFERENCES).optional().describe("Outside sources to judge the work against."),
  reuse: z.boolean().optional().describe("Use earlier runs' answers where they still hold. Not by default."),
});
export type RunRequest = z.infer<typeof RunRequest>;

/** Says that a call waits for a worker, or that it has ended. The store holds the rest. */
export const CallNotice = z.object({ v: z.literal(1), run: Id, stage: Id, call: Id });
export type CallNotice = z.infer<typeof CallNotice>;

/** A message that could not be handled, and why. */
export const DeadLetter = z.object({
  v: z.literal(1),
  id: z.string().describe("Where the store keeps it, with its bytes."),
  topic: z.string(),
  key: z.string().optional(),
  reason: z.string(),
  time: z.iso.datetime(),
  size: z.int(),
  kept: z.int().optional().describe("Set if only the start of the message is kept: so many bytes."),
  bytes: z.base64().optional().describe("The message itself, unless it is large or only its start is kept."),
});
export type DeadLetter = z.infer<typeof DeadLetter>;

/** Every topic with the schema of its messages. `stage-calls` is one topic an evaluator. */
export const TOPICS = {
  rounds: Round,
  "run-requests": RunRequest,
  "stage-calls": CallNotice,
  "stage-results": CallNotice,
  "runs-closed": ClosedRun,
  "dead-letters": DeadLetter,
} as const;

/** A message on its way out. */
export interface Outgoing {
  topic: string;
  /** Messages with one key keep their order. */
  key: string;
  /** JSON. */
  value: string;
  headers?: Record<string, string>;
  /** The piece of work that it belongs to, so that a command run by hand can take up its own and no other. */
  scope?: string;
}

/** The header by which a producer asks to be told, through the store, what became of a round. */
export const RECEIPT_HEADER = "assize-receipt";

/** The receipt that a message asks for. Any producer can set a header, so one that could be no key is not taken. */
export function receiptIn(headers: Readonly<Record<string, string>>): string | undefined {
  const receipt = headers[RECEIPT_HEADER];
  return receipt && Id.safeParse(receipt).data;
}

/** Schema Registry's serialisers put a zero byte and a schema's id of four bytes first. No JSON in UTF-8 starts so. */
export function withoutSchemaId<Bytes extends Uint8Array>(message: Bytes): Bytes {
  return message[0] === 0 && message.length > 5 ? (message.subarray(5) as Bytes) : message;
}

export function callsTopic(queue: string): string {
  return `stage-calls.${queue}`;
}

export function roundMessage(round: Round): Outgoing {
  return { topic: "rounds", key: round.conversation, value: JSON.stringify(round) };
}

export function requestMessage(request: RunRequest, space = DEFAULT_SPACE): Outgoing {
  return {
    topic: "run-requests",
    key: request.conversation,
    value: JSON.stringify(request),
    scope: runIdOf(request.request_id, space),
  };
}

const notice = ({ run, stage, id }: Call): string =>
  JSON.stringify({ v: 1, run, stage, call: id } satisfies CallNotice);

/** A call for a worker. Keyed by call, so that one run's calls spread over all workers. */
export function callMessage(call: Call): Outgoing {
  return {
    topic: callsTopic(call.queue),
    key: call.id,
    value: notice(call),
    scope: call.run,
    headers: traceHeaders(runSpanOf(call.run, "stage", call.stage)),
  };
}

export function resultMessage(call: Call): Outgoing {
  return {
    topic: "stage-results",
    key: call.run,
    value: notice(call),
    scope: call.run,
    headers: traceHeaders(runSpanOf(call.run, "call", call.id)),
  };
}

/** A closed run for the exporter, and for anyone else who reads the topic. */
export function closedMessage(run: ClosedRun): Outgoing {
  return {
    topic: "runs-closed",
    key: run.conversation,
    value: JSON.stringify(run),
    scope: run.run_id,
    headers: traceHeaders(runSpanOf(run.run_id)),
  };
}

/** A dead letter for whoever watches that topic. */
export function deadLetterMessage(letter: DeadLetter): Outgoing {
  return { topic: "dead-letters", key: letter.id, value: JSON.stringify(letter) };
}
