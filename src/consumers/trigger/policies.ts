import { groupBy } from "../../core/collections.ts";
import type { ConversationRecord } from "../../core/conversation/chain.ts";
import { conditionsFor, type Policy, requestIdOf, sampleRateOf } from "../../core/policies/policy.ts";
import {
  type Due,
  decide,
  newPolicyState,
  type PolicyEvent,
  type PolicyState,
  wakeOf,
  whileAbsent,
} from "../../core/policies/state.ts";
import type { Timer, Transaction } from "../../core/ports/store.ts";
import { type Order, runIdOf } from "../../core/run/run.ts";
import { placeOrders } from "../orders.ts";
import type { Services } from "../services.ts";

/** What has happened to a conversation, in order. */
export interface ConversationEvents {
  record: ConversationRecord;
  events: readonly PolicyEvent[];
}

/** A run that a policy wants now. */
interface Wanted {
  policy: Policy;
  record: ConversationRecord;
  due: Due;
}

/**
 * Tells the policies some news, and orders the runs that fall due. The caller holds the conversations' locks.
 * However many rounds there are, it takes the same few statements.
 */
export async function applyPolicies(
  tx: Transaction,
  services: Services,
  news: readonly ConversationEvents[],
): Promise<void> {
  const { policies, clock } = services;
  const stored = await tx.policyStates.get(news.map(({ record }) => record.id));
  const changed = new Map<string, PolicyState[]>();
  const wanted: Wanted[] = [];
  const timers: Timer[] = [];

  for (const { record, events } of news) {
    const conversation = record.id;
    const before = stored.get(conversation) ?? [];
    const { after, due } = hear(policies, before, { record, events }, clock.now());
    wanted.push(...due);
    if (after.some((state, index) => state !== before[index])) changed.set(conversation, after);

    // A timer is not moved at every round. It fires early, and is then set for the time that has become true.
    const fired = events.some(({ type }) => type === "time-passed");
    const [was, dueAt] = [fired ? undefined : configuredWake(policies, before), configuredWake(policies, after)];
    if (dueAt !== undefined && (was === undefined || dueAt < was || was <= clock.now()))
      timers.push({ kind: "idle", key: conversation, dueAt });
  }

  await tx.policyStates.save(changed);
  await tx.timers.set(timers);
  await orderRuns(tx, services, wanted);
}

/** Judges conversations that have been silent for a policy's `idle`. */
export async function onIdle(tx: Transaction, services: Services, ids: readonly string[]): Promise<void> {
  const records = await lockRecords(tx, ids);
  await applyPolicies(
    tx,
    services,
    records.map((record) => ({ record, events: [{ type: "time-passed" }] })),
  );
}

/**
 * Has the trigger tell policies that their runs have closed, or will never open. It goes by a timer because the
 * coordinator holds the run's lock, and so may not take the conversation's.
 */
export async function tellPolicies(
  tx: Transaction,
  orders: readonly Pick<Order, "trigger">[],
  now: number,
): Promise<void> {
  await tx.timers.set(
    orders.flatMap(({ trigger }) =>
      trigger.by === "policy" ? { kind: "policy-run", key: runIdOf(trigger.request_id, tx.space), dueAt: now } : [],
    ),
  );
}

/** A request that ends as a dead letter closes no run. Its policy then goes on when a run begun at `from` would be out of time. */
export async function awaitRuns(
  tx: Transaction,
  orders: readonly Pick<Order, "trigger" | "spec">[],
  from: number,
): Promise<void> {
  await tx.timers.set(
    orders.flatMap(({ trigger, spec }) =>
      trigger.by === "policy"
        ? { kind: "policy-run", key: runIdOf(trigger.request_id, tx.space), dueAt: from + spec.runTimeoutMs }
        : [],
    ),
  );
}

/** Lets policies go on after their runs: to what fell due meanwhile, or to nothing more if a verdict is settled. */
export async function onPolicyRunsEnded(tx: Transaction, services: Services, ids: readonly string[]): Promise<void> {
  const orders = await tx.orders.get(ids);
  const runs = await tx.runs.briefs(ids);
  const ends = groupBy(
    [
      ...orders.map((order) => ({ ...order, round: order.round ?? 0, settled: false })),
      ...runs.map((run) => ({ ...run, round: run.head.round, settled: run.settled === true })),
    ],
    ({ conversation }) => conversation,
  );
  const news = (await lockRecords(tx, [...ends.keys()])).map((record) => ({
    record,
    events: (ends.get(record.id) ?? []).map(
      ({ trigger: { policy = "" }, round, settled }): PolicyEvent => ({ type: "run-ended", policy, round, settled }),
    ),
  }));
  await applyPolicies(tx, services, news);
}

function hear(
  policies: readonly Policy[],
  before: readonly PolicyState[],
  { record, events }: ConversationEvents,
  now: number,
) {
  const states = new Map(before.map((state) => [state.policy, state]));
  const due: Wanted[] = [];
  for (const state of before.filter((state) => !isConfigured(policies, state)))
    states.set(state.policy, events.reduce(whileAbsent, state));
  for (const policy of policies) {
    const when = conditionsFor(policy, record);
    const heard = when ? events : events.filter(({ type }) => type !== "landed" && type !== "came-late");
    for (const event of heard) {
      const state = states.get(policy.name) ?? newPolicyState(policy.name);
      const decision = decide({ ...policy, when: when ?? policy.when }, state, event, now);
      if (decision.due) due.push({ policy, record, due: decision.due });
      if (decision.state !== state) states.set(policy.name, decision.state);
    }
  }
  return { after: [...states.values()], due };
}

/** The one place where what a policy wants becomes an order. */
async function orderRuns(tx: Transaction, { clock, log }: Services, wanted: readonly Wanted[]): Promise<void> {
  const orders = wanted.map(
    ({
      policy: { name, spec, sample, when },
      record: { id: conversation, late, final },
      due: { round, ...why },
    }): Order => ({
      conversation,
      round,
      spec,
      trigger: {
        by: "policy",
        request_id: requestIdOf(name, conversation, round, late),
        policy: name,
        ...why,
        sample: sampleRateOf({ sample, when }, conversation, why.reasons, final),
      },
    }),
  );
  await placeOrders(tx, orders);
  await awaitRuns(tx, orders, clock.now());
  tx.afterCommit(() => {
    for (const { conversation, round, trigger } of orders) {
      const { request_id, policy, reasons } = trigger;
      log.info({ conversation, run: runIdOf(request_id, tx.space), round, policy, reasons }, "run due");
    }
  });
}

/** What a policy that is no longer configured left behind wakes nobody. */
function configuredWake(policies: readonly Policy[], states: readonly PolicyState[]): number | undefined {
  return wakeOf(states.filter((state) => isConfigured(policies, state)));
}

function isConfigured(policies: readonly Policy[], { policy }: PolicyState): boolean {
  return policies.some(({ name }) => name === policy);
}

async function lockRecords(tx: Transaction, ids: readonly string[]): Promise<ConversationRecord[]> {
  await tx.lock("conversation", ids);
  return (await tx.conversations.get(ids)).filter(({ forgotten }) => !forgotten);
}
