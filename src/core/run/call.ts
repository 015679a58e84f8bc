import { derivedId } from "../digest.ts";
import type { Usage } from "../ledger/usage.ts";
import type { Query } from "../navigation/navigator.ts";
import type { WantedCall } from "../ports/judge.ts";
import type { BatchRequest } from "./batches.ts";
import { flowOf } from "./fair-share.ts";
import type { KeptAnswer } from "./reuse.ts";
import type { Run } from "./run.ts";

/** Every way that a call can fail, with whether to try once more. The first two have had their retries as requests. */
const WORTH_RETRYING = {
  unreachable: false,
  rate_limited: false,
  crashed: true,
  timeout: true,
  // The same limit would cut it off again, at the same price.
  truncated: false,
  refusal: true,
  invalid_answer: true,
  unauthorized: false,
  rejected: false,
  overflow: false,
  deadline: false,
  budget: false,
  ceiling: false,
  unserved: false,
  internal: false,
} as const;

/** Why a call has no answer. The message never holds a key. */
export interface Failure {
  code: keyof typeof WORTH_RETRYING;
  message: string;
}

/** Each way that a call can fail, for a person. Unlike a provider's own words, these quote no conversation. */
export const FAILURE_CAUSES: Record<Failure["code"], string> = {
  unreachable: "it cannot be reached, or answers with a server error",
  rate_limited: "its rate limit was reached",
  crashed: "its program crashed",
  timeout: "it gave no answer in time",
  truncated: "its answer was cut off",
  refusal: "it refused to answer",
  invalid_answer: "its answer was not in the form asked for",
  unauthorized: "its key or program is missing, or its key is refused",
  rejected: "it rejected the request",
  overflow: "the prompt was too long for it",
  deadline: "the run reached its deadline",
  budget: "a budget was used up",
  ceiling: "the run reached its ceiling on calls or tokens",
  unserved: "no worker could make the call",
  internal: "the call broke inside Assize",
};

/** What a call has consumed, over all its attempts. */
export interface Spend {
  /** One entry a model request; null where the provider never said. */
  requests: (Usage | null)[];
  promptBytes: number;
  readBytes: number;
  /** The share of its ceiling on tokens that is gone, from 0 to 1. */
  ceilingUsed?: number;
}

export const NO_SPEND: Spend = { requests: [], promptBytes: 0, readBytes: 0 };

/** How a call ended: its checked answer with what the checks doubted, or its failure. */
export type CallOutcome =
  { ok: true; value: unknown; doubts: string[]; coverage?: Record<string, number> } | { ok: false; failure: Failure };

/** One question to one evaluator. */
export interface Call extends WantedCall<unknown> {
  id: string;
  space: string;
  run: string;
  conversation: string;
  stage: string;
  /** Its place among its stage's calls. */
  order: number;
  queue: string;
  flow: string;
  /** `queued`: a message for it is on its way. `waiting`: it is sent again at `dueAt`. `leased`: held until `dueAt`. */
  state: "queued" | "waiting" | "leased" | "ended";
  dueAt: number | undefined;
  /** Counts leases. Only the worker that holds the latest may store a result. */
  attempt: number;
  failures: number;
  /** How often it was the call that found a working evaluator down. */
  trips?: number;
  /** The last worker that took it could not make it. */
  unserved?: boolean | undefined;
  spend: Spend;
  outcome: CallOutcome | undefined;
  /** It was never sent: the run of this number had paid so much for its answer. */
  reused?: { run: number; saved: Spend };
  askedAt: number;
  startedAt: number | undefined;
  endedAt: number | undefined;
}

/** One turn of a model, as the work log keeps it. */
export interface LoggedTurn {
  text: string;
  called: string[];
}

/** The model had no tool calling, and its prompt held so many of the parts that the tools would have shown. */
export interface InlinedCoverage {
  shown: number;
  parts: number;
  /** What the provider said, if it refused tools that the user had not switched off. */
  refusal?: string;
}

/** What happened in one attempt of a call. Tool answers are left out, since the head reproduces them. */
export interface WorkLog {
  prompt?: { instructions: string; material: string };
  queries: Query[];
  turns: LoggedTurn[];
  /** What an agent CLI printed. */
  output?: string;
  /** The answer before any check. */
  answer?: string;
  failure?: Failure;
}

/** What came of a worker holding a call. */
export type Attempt =
  | {
      type: "made";
      outcome: CallOutcome;
      spend: Spend;
      work: WorkLog;
      kept?: KeptAnswer | undefined;
      final?: boolean;
      retryAfterMs?: number;
    }
  | {
      type: "handed-back";
      until: number;
      spend?: Spend;
      /** A rate limit would hold back any other call of its evaluator as long. */
      throttled?: boolean;
      /** It found a working evaluator down. */
      tripped?: boolean;
      /** This worker can never make it, though another may. */
      unserved?: boolean;
      /** Which budget has too little left today. */
      overBudget?: string;
      /** Its next request, which is to go in a batch. */
      batched?: { request: BatchRequest; body: string };
    };

/** An attempt that failed before anything was sent. */
export function failedAttempt(failure: Failure): Attempt {
  return { type: "made", outcome: { ok: false, failure }, spend: NO_SPEND, work: { queries: [], turns: [], failure } };
}

const RETRY_DELAY_MS = 1000;

/** A call that has just been asked for. */
export function newCall(
  run: Run,
  place: Pick<Call, "stage" | "order" | "queue">,
  { key, task }: WantedCall<unknown>,
  now: number,
): Call {
  return {
    id: derivedId(run.id, place.stage, key),
    space: run.space,
    run: run.id,
    conversation: run.conversation,
    ...place,
    flow: flowOf(run),
    key,
    task,
    state: "queued",
    dueAt: undefined,
    attempt: 0,
    failures: 0,
    spend: NO_SPEND,
    outcome: undefined,
    askedAt: now,
    startedAt: undefined,
    endedAt: undefined,
  };
}

/** The call in a worker's hands. */
export function lease(call: Call, now: number, leaseMs: number): Call {
  return {
    ...call,
    state: "leased",
    dueAt: now + leaseMs,
    attempt: call.attempt + 1,
    startedAt: call.startedAt ?? now,
  };
}

/** The call when its wait is over or its lease has run out, ready for any worker. */
export function requeue(call: Call): Call {
  return { ...call, state: "queued", dueAt: undefined };
}

/** The call with its last word. */
export function end(call: Call, outcome: CallOutcome, now: number): Call {
  return { ...call, state: "ended", dueAt: undefined, outcome, endedAt: now };
}

/** The call after an attempt. A failed call is tried once more, and what it consumed still counts. */
export function afterAttempt(call: Call, attempt: Attempt, now: number): Call {
  const spent = { ...call, spend: addSpend(call.spend, attempt.spend ?? NO_SPEND) };
  if (attempt.type === "handed-back") {
    const trips = attempt.tripped ? (call.trips ?? 0) + 1 : call.trips;
    return { ...spent, state: "waiting", dueAt: attempt.until, trips, unserved: attempt.unserved };
  }
  const { outcome } = attempt;
  if (outcome.ok) return end(spent, outcome, now);
  const failed = { ...spent, unserved: undefined, failures: call.failures + 1 };
  if (call.failures > 0 || attempt.final || !WORTH_RETRYING[outcome.failure.code]) return end(failed, outcome, now);
  return { ...failed, state: "waiting", dueAt: now + (attempt.retryAfterMs ?? RETRY_DELAY_MS) };
}

function addSpend(a: Spend, b: Spend): Spend {
  return {
    requests: [...a.requests, ...b.requests],
    promptBytes: a.promptBytes + b.promptBytes,
    readBytes: a.readBytes + b.readBytes,
    ceilingUsed: (a.ceilingUsed ?? 0) + (b.ceilingUsed ?? 0),
  };
}
