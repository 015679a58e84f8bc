import { budgetsOf, limitsSpend, NOTHING, type Quantities } from "../../core/budgets/budget.ts";
import { refusedAttempt, reserveRequest, unaffordable } from "../../core/budgets/requests.ts";
import { tariffOf } from "../../core/budgets/tariff.ts";
import { reserve, settle } from "../../core/budgets/usage.ts";
import { distinct } from "../../core/collections.ts";
import { callMessage, resultMessage } from "../../core/messages.ts";
import type { Response } from "../../core/ports/evaluator.ts";
import type { Transaction } from "../../core/ports/store.ts";
import {
  afterResult,
  BATCH_WINDOW_MS,
  type Batch,
  type BatchReply,
  type BatchRequest,
  type BatchResult,
  newBatchRequest,
} from "../../core/run/batches.ts";
import { type Attempt, type Call, NO_SPEND } from "../../core/run/call.ts";
import type { PreparedCall } from "../../core/run/question.ts";
import { isoTime } from "../../core/run/run.ts";
import { lockUsage, restartDeadlines, saveUsage } from "../coordinator/admission.ts";
import type { Services } from "../services.ts";
import { lockCalls, saveCalls } from "./leases.ts";

/** Its batch wakes a call. This is for a call whose evaluator no worker serves any more, which is found out when it is sent. */
const RECHECK_MS = 60 * 60_000;
/** Other requests hold their part of a budget until their batches end, so there is no hurry. */
const BUSY_RECHECK_MS = 60_000;

/** The replies that a call has had so far, in order, or else the attempt that goes on waiting for one. */
export async function batchRepliesOf({ store, clock }: Services, call: Call): Promise<BatchReply[] | Attempt> {
  const own = (await store.batches.ofCall(call.id)).filter(({ request }) => request.callFailures === call.failures);
  if (own.some(({ reply }) => reply === undefined)) return { type: "handed-back", until: clock.now() + RECHECK_MS };
  return own.sort((a, b) => a.request.turn - b.request.turn).map(({ reply = "" }) => JSON.parse(reply));
}

/** Hands a call back with the request that it makes next, once its budgets have set aside the most that this can cost. */
export async function awaitBatch(
  services: Services,
  { run, evaluator }: PreparedCall,
  call: Call,
  next: NonNullable<Response["nextRequest"]>,
): Promise<Attempt> {
  const now = services.clock.now();
  const request = newBatchRequest(call, evaluator, next, now);
  const waiting = (reserved?: Quantities): Attempt => ({
    type: "handed-back",
    until: now + RECHECK_MS,
    batched: { request: { ...request, reserved }, body: next.body },
  });
  const budgets = budgetsOf(services.budgets, run, call.queue).filter(limitsSpend);
  if (budgets.length === 0) return waiting();

  const bound = tariffOf(budgets, evaluator).bound(request.bytes, next.maxTokens);
  const wanted = { id: request.id, bound, used: NOTHING, earlier: NOTHING, until: now + BATCH_WINDOW_MS };
  const refusal =
    unaffordable(budgets, evaluator, bound, now) ??
    (await services.store.transaction(async (tx) => {
      // An attempt that died after this point has reserved under the same id.
      const locked = (await lockUsage(tx, budgets, now)).map(({ budget, usage }) => ({
        budget,
        usage: settle(usage, request.id, NOTHING),
      }));
      const after = reserveRequest(locked, wanted, now);
      await saveUsage(tx, after.budgets);
      return after.refusal;
    }));
  if (!refusal) return waiting(bound);
  if (refusal.kind === "busy") return { type: "handed-back", until: now + BUSY_RECHECK_MS };
  return refusedAttempt(refusal, run, NO_SPEND, now);
}

/**
 * Stores what a batch says of some requests. A reply is counted for its call and settled in its budgets here, and only
 * while its request is still in the batch, so results that are collected twice are paid for once.
 */
export async function storeResults(
  tx: Transaction,
  services: Services,
  batch: Batch,
  results: readonly BatchResult[],
): Promise<void> {
  const now = services.clock.now();
  const resultOf = new Map(results.map((result) => [result.id, result]));
  const locked = await lockRequests(tx, batch.queue, [...resultOf.keys()]);
  const changed = locked.flatMap(({ request: sent, call: before }) => {
    const result = resultOf.get(sent.id);
    if (!result || sent.batch !== batch.id || before.state === "ended") return [];
    return { sent, before, result, ...afterResult(sent, before, result, now, Math.random()) };
  });
  await tx.batches.updateRequests(
    changed.map(({ request, result }) => ({
      request,
      reply: "reply" in result ? JSON.stringify(result.reply) : undefined,
    })),
  );
  await saveCalls(
    tx,
    changed.flatMap(({ call, before }) => (call === before ? [] : call)),
  );
  await tx.outbox.add(
    changed.flatMap(({ call, before }) => {
      if (call.state === before.state) return [];
      return call.state === "ended" ? resultMessage(call) : callMessage(call);
    }),
  );
  // An excused failure restarts no clock, so a run closes even if the provider never takes its requests.
  const resent = changed.filter(({ request, sent }) => request.failures > sent.failures);
  await restartDeadlines(tx, distinct(resent.map(({ request }) => request.run)), now, "it waited for a batch");
  await settleRequests(tx, services, changed);
}

/** Some requests with their calls. A request changes only under its run's lock, as its call does. */
export async function lockRequests(
  tx: Transaction,
  queue: string,
  ids: readonly string[],
): Promise<{ request: BatchRequest; call: Call }[]> {
  await tx.lock("batch", [queue]);
  const requests = await tx.batches.requests(ids);
  const calls = new Map(
    (
      await lockCalls(
        tx,
        requests.map(({ call, run }) => ({ id: call, run })),
      )
    ).map((call) => [call.id, call]),
  );
  return requests.flatMap((request) => {
    const call = calls.get(request.call);
    return call ? { request, call } : [];
  });
}

/** A request that has ended is charged what it used, or all that it reserved if that is unknown. Any other keeps its reservation. */
async function settleRequests(
  tx: Transaction,
  { budgets: configured, clock }: Services,
  changed: readonly { request: BatchRequest; result: BatchResult }[],
): Promise<void> {
  if (configured.length === 0) return;
  const now = clock.now();
  const runs = new Map(
    (await tx.runs.get(distinct(changed.map(({ request }) => request.run)))).map((run) => [run.id, run]),
  );
  const charged = changed.map((one) => {
    const run = runs.get(one.request.run);
    return { ...one, budgets: run ? budgetsOf(configured, run, one.request.queue).filter(limitsSpend) : [] };
  });
  const touched = distinct(charged.flatMap(({ budgets }) => budgets));
  if (touched.length === 0) return;
  const locked = await lockUsage(tx, touched, now);
  for (const { request, result, budgets } of charged) {
    const { id, evaluator, state, dueAt, reserved = NOTHING } = request;
    const tokens = "reply" in result ? result.usage : undefined;
    const used = tokens
      ? tariffOf(budgets, evaluator).charge(tokens, isoTime(now))
      : tokens === null
        ? reserved
        : NOTHING;
    for (const one of locked.filter(({ budget }) => budgets.includes(budget)))
      one.usage =
        state === "ended"
          ? settle(one.usage, id, used)
          : reserve(one.usage, id, { amounts: reserved, until: dueAt + BATCH_WINDOW_MS });
  }
  await saveUsage(tx, locked);
}
