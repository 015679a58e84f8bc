import { abortingAfter } from "../../adapters/within.ts";
import { askedPauseMs } from "../../core/backoff.ts";
import { AssizeError, isOutage, messageOf } from "../../core/errors.ts";
import {
  type Evaluator,
  LONGEST_RETRY_AFTER_MS,
  LONGEST_WAIT_IN_SLOT_MS,
  type Question,
  type Response,
} from "../../core/ports/evaluator.ts";
import { spanning } from "../../core/ports/tracer.ts";
import { type Attempt, type Call, failedAttempt, NO_SPEND, type WorkLog } from "../../core/run/call.ts";
import { checkAnswer, type PreparedCall, questionOf } from "../../core/run/question.ts";
import { answerKey } from "../../core/run/reuse.ts";
import { byteLength } from "../../core/text.ts";
import type { Services } from "../services.ts";
import { awaitBatch, batchRepliesOf } from "./batch-requests.ts";
import { BudgetReservation } from "./budget-reservation.ts";
import type { CallPreparer } from "./call-preparer.ts";
import { StorePacer } from "./pacer.ts";
import { whyUnservable } from "./stranded-calls.ts";

/** How long a call that this worker cannot make waits before another may take it. */
const HAND_BACK_MS = 5000;

/** What a call needs, or null if that cannot be read now. That is the store's trouble, whatever the error says. */
export function loadCall(
  { log }: Services,
  preparer: CallPreparer,
  call: Call,
): Promise<PreparedCall | undefined | null> {
  return preparer.of(call).catch((err) => {
    log.error({ run: call.run, call: call.id, evaluator: call.queue, err }, "could not load a call");
    return null;
  });
}

/**
 * Puts one call to its evaluator and checks the answer. It never throws: whatever goes wrong fails the call or hands it
 * back. `stop` takes the call away, and is no failure of it.
 */
export async function attemptCall(
  services: Services,
  prepared: PreparedCall | undefined | null,
  call: Call,
  stop: AbortSignal,
): Promise<Attempt> {
  const { clock, log, tracer } = services;
  const ids = { run: call.run, call: call.id, evaluator: call.queue };
  const later = { type: "handed-back" as const, until: clock.now() + HAND_BACK_MS };
  if (prepared === null) return later;
  try {
    const why = prepared ? await whyUnservable(services, prepared.run, call.stage) : "it lacks the run or its prompts";
    const evaluator = prepared && !why && (await services.evaluators.open(prepared.evaluator));
    if (!prepared || !evaluator) {
      if (!call.unserved) log.warn({ ...ids, why }, "left a call to other processes");
      // Without a broker this worker now passes the run over, so the call need not wait.
      return { type: "handed-back", until: services.publishes ? later.until : clock.now(), unserved: true };
    }
    const span = tracer?.start("call", prepared.run.ownTrace, { ...ids, stage: call.stage, attempt: call.attempt });
    const about = { evaluator: call.queue, model: prepared.evaluator.model };
    const traceRequest = span && (() => tracer?.start("model_request", span.traceparent, about));
    const ask = evaluator.batches ? consultInBatches : consult;
    return await spanning(
      span,
      () => ask(services, evaluator, { ...prepare(prepared, call), traceRequest }, stop),
      outcomeOf,
    );
  } catch (error) {
    if (isOutage(error)) return later;
    // A missing key or program is the evaluator's trouble, as a rejected key is.
    if (error instanceof AssizeError && error.code === "bad_config")
      return failedAttempt({ code: "unauthorized", message: error.message });
    return failedAttempt({ code: "internal", message: `the call broke: ${messageOf(error)}` });
  }
}

function outcomeOf(attempt: Attempt) {
  const failure = attempt.type === "made" && !attempt.outcome.ok ? attempt.outcome.failure.code : undefined;
  return { attributes: { outcome: attempt.type }, failure };
}

/** A call made ready to be asked. Making it costs nothing. */
interface Prepared {
  prepared: PreparedCall;
  call: Call;
  question: Question;
  /** Rules read the record itself, and have none. */
  prompt: WorkLog["prompt"];
  promptBytes: number;
  traceRequest?: Question["traceRequest"];
}

function prepare(prepared: PreparedCall, call: Call): Prepared {
  const question = questionOf(prepared, call);
  const { instructions } = question;
  const prompt = prepared.evaluator.kind === "rules" ? undefined : { instructions, material: question.material() };
  const promptBytes = prompt ? byteLength(instructions) + byteLength(prompt.material) : 0;
  return { prepared, call, question, prompt, promptBytes };
}

/** The only step that costs anything. All that it consumes is in the attempt's `spend`, however it ends. */
async function consult(services: Services, evaluator: Evaluator, ready: Prepared, stop: AbortSignal): Promise<Attempt> {
  const { clock, evaluators, log } = services;
  const { prepared, call, question } = ready;
  const rates = evaluators.rates(call.queue);
  const pacer = rates && new StorePacer(services, call.queue, rates);
  const turn = await pacer?.admit(ready.promptBytes);
  if (turn !== undefined) return { type: "handed-back", until: turn, throttled: true };

  const { callTimeoutMs } = prepared.run.spec;
  const reservation = BudgetReservation.for(services, prepared, call, pacer);
  const response = await abortingAfter(callTimeoutMs, stop, (signal) =>
    evaluator.ask({ ...question, pacer: reservation ?? pacer, traceRequest: ready.traceRequest }, signal),
  );
  await reservation?.close();
  const made = conclude(ready, response);
  if (response.result.ok) return made;

  const [now, { spend }] = [clock.now(), made];
  // A call that a stop or a budget cut off starts again through no fault of its model, so with the ceiling that it had.
  const interrupted = spend && { ...spend, ceilingUsed: 0 };
  if (stop.aborted) return { type: "handed-back", until: now, spend: interrupted };
  const refused = reservation?.refused(interrupted);
  if (refused) return refused;
  const { retryAfterMs = 0 } = response.result;
  const isWorthWaiting = now + retryAfterMs < (call.startedAt ?? now) + callTimeoutMs;
  if (retryAfterMs <= LONGEST_WAIT_IN_SLOT_MS || !isWorthWaiting) return made;
  log.warn({ evaluator: call.queue, seconds: Math.ceil(retryAfterMs / 1000) }, "the provider asked for a pause");
  return {
    type: "handed-back",
    until: now + Math.min(askedPauseMs(retryAfterMs, Math.random()), LONGEST_RETRY_AFTER_MS),
    spend,
    throttled: true,
  };
}

/** Takes a call as far as the replies that its batches have brought. That sends nothing: `storeResults` has counted each reply. */
async function consultInBatches(
  services: Services,
  evaluator: Evaluator,
  ready: Prepared,
  stop: AbortSignal,
): Promise<Attempt> {
  const { prepared, call, question } = ready;
  const batchReplies = await batchRepliesOf(services, call);
  if (!Array.isArray(batchReplies)) return batchReplies;
  const response = await abortingAfter(prepared.run.spec.callTimeoutMs, stop, (signal) =>
    evaluator.ask({ ...question, batchReplies }, signal),
  );
  if (response.nextRequest) return awaitBatch(services, prepared, call, response.nextRequest);
  if (stop.aborted && !response.result.ok) return { type: "handed-back", until: services.clock.now() };
  const made = conclude(ready, response);
  return { ...made, spend: { ...NO_SPEND, ...made.spend, requests: [] } };
}

/** Checks a response's answer, and logs the work that led to it. */
function conclude({ prepared, call, question, prompt, promptBytes }: Prepared, response: Response): Attempt {
  const { result, requests, turns, raw, output, withoutTools, metCeiling } = response;
  const { queries, bytesRead } = question.navigator;
  const cutShort = `${question.ceiling.reached}, so the model had to answer with what it had read`;
  const outcome = result.ok
    ? checkAnswer(prepared, call, result.answer, { queries, withoutTools, doubt: metCeiling ? cutShort : undefined })
    : { ok: false as const, failure: result.failure };
  const failure = outcome.ok ? undefined : outcome.failure;
  const spend = { requests, promptBytes, readBytes: bytesRead, ceilingUsed: question.ceiling.used };
  // An answer that was cut short is not kept, or a higher ceiling would change nothing for runs that reuse.
  const kept =
    prompt && outcome.ok && raw !== undefined && !metCeiling
      ? { key: answerKey(prepared, call, question), run: prepared.run.number, text: raw, queries, withoutTools, spend }
      : undefined;
  return {
    type: "made",
    outcome,
    spend,
    kept,
    work: { prompt, queries, turns, output, answer: raw, failure },
    final: failure?.code === "invalid_answer" && !question.repair,
    retryAfterMs: result.ok ? undefined : result.retryAfterMs,
  };
}
