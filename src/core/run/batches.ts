import { backoffMs } from "../backoff.ts";
import type { Quantities } from "../budgets/budget.ts";
import { memoized } from "../collections.ts";
import { derivedId } from "../digest.ts";
import type { PriceList, Rates } from "../ledger/prices.ts";
import type { Usage } from "../ledger/usage.ts";
import type { WaitingGroup } from "../ports/batches.ts";
import { byteLength } from "../text.ts";
import { afterAttempt, type Call, type Failure, failedAttempt, requeue } from "./call.ts";
import type { EvaluatorSettings } from "./spec.ts";

const HOUR_MS = 60 * 60_000;

/** A provider has 24 hours for a batch. One more is for sending and collecting it. */
export const BATCH_WINDOW_MS = 25 * HOUR_MS;

/** Far below what providers allow: a batch is held in memory, and its runs are locked together. */
export const BATCH_LIMITS = { requests: 1000, bytes: 32 * 1024 * 1024 };

/** A batch goes when no request has joined it for a while, or when its first has waited long enough. */
const GATHER_MS = { quiet: 2000, most: 30_000 };
const RESEND = { firstMs: 1000, longestMs: 15 * 60_000 };
const MOST_FAILURES = 4;

/** One model request of a call. It is kept until its run closes, so that the call can be taken up where it stood. */
export interface BatchRequest {
  id: string;
  call: string;
  run: string;
  conversation: string;
  queue: string;
  evaluator: EvaluatorSettings;
  /** How often its call had failed. A call that is tried again starts afresh. */
  callFailures: number;
  /** Its place among the requests of that try. */
  turn: number;
  bytes: number;
  /** `waiting` for a batch from `dueAt` on, `sent` in `batch`, or `ended` with a reply or with its call's failure. */
  state: "waiting" | "sent" | "ended";
  dueAt: number;
  batch?: string | undefined;
  /** How often it came back without a reply, and how many of those count towards giving up. */
  returns: number;
  failures: number;
  why?: string | undefined;
  /** A larger batch that held it was more than the provider would take. */
  mostInBatch?: number | undefined;
  /** What it has set aside in each of its budgets. */
  reserved?: Quantities | undefined;
}

/** A batch, stored before it is submitted and until the provider's copy is deleted. It holds no conversation's text. */
export interface Batch {
  id: string;
  queue: string;
  evaluator: EvaluatorSettings;
  count: number;
  submittedAt: number;
  /** The provider's id for it. Without one, nobody knows yet whether the provider has it. */
  remote?: string;
}

/** What the provider would have answered, had the request gone by itself. */
export interface BatchReply {
  status: number;
  body: unknown;
}

/** What a batch says of one request. A reply that is an error has no usage, since it is not billed. */
export type BatchResult = { id: string } & (
  | { reply: BatchReply; usage?: Usage | null | undefined }
  | { failure: Failure /** It is no fault of the request's, and may pass. */; excused?: boolean; mostInBatch?: number }
);

/** The request that a call makes after so many replies. */
export function newBatchRequest(
  call: Call,
  evaluator: EvaluatorSettings,
  { turn, body }: { turn: number; body: string },
  now: number,
): BatchRequest {
  const { id, run, conversation, queue, failures } = call;
  return {
    id: derivedId(id, failures, turn),
    call: id,
    run,
    conversation,
    queue,
    evaluator,
    callFailures: failures,
    turn,
    bytes: byteLength(body),
    state: "waiting",
    dueAt: now,
    returns: 0,
    failures: 0,
  };
}

/** Whether the requests that wait should go now, rather than wait for more. */
export function isGathered({ count, firstDueAt, lastDueAt }: WaitingGroup, now: number): boolean {
  return count >= BATCH_LIMITS.requests || now - lastDueAt >= GATHER_MS.quiet || now - firstDueAt >= GATHER_MS.most;
}

/** A batch of the first of some waiting requests, as many as fit. */
export function newBatch(
  waiting: readonly BatchRequest[],
  now: number,
): { batch: Batch; requests: BatchRequest[] } | undefined {
  const [first] = waiting;
  if (!first) return undefined;
  // With a request's id after it, this makes a `custom_id`, which may have 64 characters.
  const id = derivedId(first.id, first.returns, now).slice(0, 24);
  const requests: BatchRequest[] = [];
  let [bytes, most] = [0, BATCH_LIMITS.requests];
  for (const request of waiting) {
    bytes += request.bytes;
    most = Math.min(most, request.mostInBatch ?? most);
    if (requests.length > 0 && (requests.length >= most || bytes > BATCH_LIMITS.bytes)) break;
    requests.push({ ...request, state: "sent", batch: id });
  }
  const { queue, evaluator } = first;
  return { batch: { id, queue, evaluator, count: requests.length, submittedAt: now }, requests };
}

/** When to look at a batch again: soon while it is young, and then every minute. */
export function nextPollAt({ submittedAt }: Batch, now: number): number {
  return now + Math.min(Math.max(1000, (now - submittedAt) / 4), 60_000);
}

/**
 * What a batch's failure as a whole means for each of its requests. A provider limits the tokens that may wait in all
 * of an account's batches, so one that is over a limit is halved. Where a person is waiting, an outage is no excuse.
 */
export function wholeFailure(batch: Batch, failure: Failure, { waitsOutOutages }: { waitsOutOutages: boolean }) {
  const { code } = failure;
  const isTooLarge = code === "rate_limited" || (code === "overflow" && batch.count > 1);
  return {
    failure,
    excused: isTooLarge || (waitsOutOutages && (code === "unreachable" || code === "unauthorized")),
    ...(isTooLarge && { mostInBatch: Math.ceil(batch.count / 2) }),
  };
}

/** A request and its call after a batch. A reply wakes the call. Without one the request waits for another batch, a few times. */
export function afterResult(
  sent: BatchRequest,
  call: Call,
  result: BatchResult,
  now: number,
  spread: number,
): { request: BatchRequest; call: Call } {
  const ended: BatchRequest = { ...sent, state: "ended", batch: undefined, why: undefined };
  if ("reply" in result) {
    const requests = result.usage === undefined ? call.spend.requests : [...call.spend.requests, result.usage];
    const paid = { ...call, spend: { ...call.spend, requests } };
    return { request: ended, call: call.state === "waiting" ? requeue(paid) : paid };
  }
  const { failure, excused = failure.code === "rate_limited", mostInBatch = sent.mostInBatch } = result;
  const failures = sent.failures + Number(!excused);
  if (failures >= MOST_FAILURES) {
    const last = { ...failure, message: `${failure.message} (tried in ${MOST_FAILURES} batches)` };
    const attempt = { ...failedAttempt(last), final: true };
    return { request: ended, call: afterAttempt(call, attempt, now) };
  }
  const dueAt = now + backoffMs(RESEND, sent.returns, spread);
  const returns = sent.returns + 1;
  return { request: { ...ended, state: "waiting", dueAt, returns, failures, mostInBatch, why: failure.message }, call };
}

const atBatchRates = memoized((prices: PriceList): PriceList => {
  const halved = (rates: Rates) =>
    Object.fromEntries(Object.entries(rates).map(([kind, rate]) => [kind, rate && rate / 2]));
  const models = prices.models.map((entry) => ({
    ...entry,
    per_million: { ...halved(entry.per_million), ...entry.tiers?.batch },
  }));
  return { ...prices, models };
});

/** The prices that an evaluator pays. In a batch, a token costs what the `batch` tier says, or else half. */
export function pricesPaidBy(evaluator: Pick<EvaluatorSettings, "batch"> | undefined, prices: PriceList): PriceList {
  return evaluator?.batch ? atBatchRates(prices) : prices;
}
