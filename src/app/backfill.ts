import { DAY_MS } from "../core/budgets/budget.ts";
import type { Estimate } from "../core/budgets/estimate.ts";
import { cutByWeight } from "../core/collections.ts";
import type { ConversationRecord, StoredRound } from "../core/conversation/chain.ts";
import { derivedId, digestOf } from "../core/digest.ts";
import { admits, conditionsFor, type Policy } from "../core/policies/policy.ts";
import { decide, newPolicyState, type PolicyEvent } from "../core/policies/state.ts";
import type { Tables } from "../core/ports/store.ts";
import type { Order } from "../core/run/run.ts";
import type { RunSpec } from "../core/run/spec.ts";
import { everyConversation } from "./conversations.ts";
import { estimateRuns } from "./estimate.ts";
import type { Assize } from "./open.ts";
import type { OrderDraft } from "./run-by-hand.ts";

/** Which stored conversations to judge, and how. */
export interface BackfillSelection {
  spec: RunSpec;
  /** All must admit a conversation. */
  filters: readonly Pick<Policy, "where" | "sample">[];
  /** The policy that the runs are filed under, if any. */
  policy?: string | undefined;
  /** Bounds on when the conversation last went on: from `since`, and before `until`. */
  since?: number | undefined;
  until?: number | undefined;
  limit?: number | undefined;
}

export interface Backfill {
  orders: Order[];
  /** How many more are selected, but already have such a run at their newest round. */
  judged: number;
  rounds: number;
  bytes: number;
}

/** A closing round or a new title has no steps, so the last time may be a few rounds back. */
const ROUNDS_SEARCHED = 3;
const ORDERS_AT_ONCE = 200;
const TRAFFIC_DAYS = 7;
/** So many conversations stand for the traffic of those days. */
const TRAFFIC_SAMPLE = 200;

/** Chooses the runs of a backfill, and stores nothing. Its ids are derived, so one that was cut short is taken up. */
export async function planBackfill({ store }: Assize, selection: BackfillSelection): Promise<Backfill> {
  const { spec, filters, policy, limit = Number.POSITIVE_INFINITY } = selection;
  const sample = Math.min(...filters.map((filter) => filter.sample));
  const judging = judgingOf(spec);
  const plan = { orders: [] as Order[], judged: 0, rounds: 0 };
  for await (const record of everyConversation(store)) {
    if (plan.orders.length >= limit) break;
    const { id: conversation, head } = record;
    if (head.round === 0 || !filters.every((filter) => admits(filter, record))) continue;
    if (!(await isWithin(store, record, selection))) continue;
    const alike = (await store.runs.of(conversation)).filter(
      (run) => run.head.digest === head.digest && judgingOf(run.spec) === judging,
    );
    const failed = alike.filter(({ closing }) => closing?.status === "failed").length;
    const resumable = alike.filter(({ closing, trigger }) => !closing && trigger.by === "backfill").length;
    if (alike.length > failed + resumable) {
      plan.judged++;
      continue;
    }
    const request_id = `backfill/${derivedId(conversation, head.digest, judging, failed)}`;
    plan.orders.push({
      conversation,
      round: head.round,
      whole: true,
      spec,
      trigger: { by: "backfill", request_id, policy, sample: policy === undefined ? undefined : sample },
    });
    plan.rounds += head.round;
  }
  return { ...plan, bytes: await store.rounds.bytes(plan.orders.map(({ conversation }) => conversation)) };
}

/** A backfill's orders in lots, so that live conversations never queue behind all of them, nor runs time out waiting. */
export function lotsOf({ orders }: Backfill): Order[][] {
  return cutByWeight(orders, ORDERS_AT_ONCE, () => 1);
}

type NumberedRound = Pick<StoredRound, "number" | "round">;

/** What a policy takes in a day. */
export interface DailyEstimate extends Estimate {
  runs: number;
  /** Of how many days' traffic this is the mean. */
  days: number;
}

/** Replays the last week's rounds to a policy, history too, and estimates the runs that would have fallen due. */
export async function estimatePolicy(assize: Assize, policy: Policy, signal?: AbortSignal): Promise<DailyEstimate> {
  const { store, clock } = assize;
  const now = clock.now();
  const since = now - TRAFFIC_DAYS * DAY_MS;
  const drafts: OrderDraft[] = [];
  let earliest = now;
  for await (const record of everyConversation(store)) {
    signal?.throwIfAborted();
    const { id: conversation, head, updatedAt } = record;
    earliest = Math.min(earliest, updatedAt);
    if (updatedAt < since) break;
    const when = conditionsFor(policy, record);
    if (!when) continue;
    const rounds = await store.rounds.between(conversation, 0, head.round);
    const { began, dues } = replay({ ...policy, when }, rounds, updatedAt, now);
    earliest = Math.min(earliest, began);
    for (const { round, time } of dues) if (time >= since) drafts.push({ conversation, round, spec: policy.spec });
  }
  // A store that began on Friday has not had four empty days.
  const days = Math.max(1, (now - Math.max(earliest, since)) / DAY_MS);
  const estimate = await estimateRuns(assize, drafts, {
    signal,
    sampleSize: TRAFFIC_SAMPLE,
    times: 1 / days,
    unjudged: true,
  });
  return { ...estimate, runs: Number((drafts.length / days).toPrecision(3)), days: Number(days.toFixed(1)) };
}

/** The heads that a policy would have judged had each round come at its steps' time, and each run closed at once. */
function replay(policy: Policy, rounds: readonly NumberedRound[], storedAt: number, now: number) {
  const dues: { round: number; time: number }[] = [];
  let state = newPolicyState(policy.name);
  function tell(event: PolicyEvent, time: number): void {
    const { idleAt = time } = state;
    const { state: after, due } = decide(policy, state, event, time);
    state = after;
    if (!due) return;
    dues.push({ round: due.round, time: event.type === "time-passed" ? idleAt : time });
    tell({ type: "run-ended", policy: policy.name, round: due.round, settled: false }, time);
  }
  let [began, time, previous] = [storedAt, rounds.map(timeOf).find(Boolean) ?? storedAt, 0];
  for (const landed of rounds) {
    time = timeOf(landed) ?? time;
    began = Math.min(began, time);
    tell({ type: "time-passed" }, time);
    tell({ type: "landed", landed: { ...landed, round: { ...landed.round, history: false } }, previous }, time);
    previous = landed.number;
  }
  // The silence that is under way ends in a run too, or a store that is a day old would show none.
  tell({ type: "time-passed" }, Math.max(now, state.idleAt ?? now));
  return { began, dues };
}

function timeOf({ round }: NumberedRound): number | undefined {
  const written = round.steps.findLast(({ time }) => time)?.time;
  return written ? Date.parse(written) : undefined;
}

/** What decides a run's verdicts. A new price or timeout is no reason to pay for them again. */
function judgingOf({ judge, type, options, guidance, plan, hiding }: RunSpec): string {
  return digestOf([judge, type, options, guidance, plan, hiding]);
}

/** By the steps' own times, since all that was imported at once was stored at once. Without any, by when it was stored. */
async function isWithin(
  store: Tables,
  record: ConversationRecord,
  { since, until }: BackfillSelection,
): Promise<boolean> {
  if (since === undefined && until === undefined) return true;
  const { id, head, updatedAt } = record;
  const last = await store.rounds.between(id, head.round - ROUNDS_SEARCHED, head.round);
  const time = last.map(timeOf).findLast(Boolean) ?? updatedAt;
  return time >= (since ?? time) && (until === undefined || time < until);
}
