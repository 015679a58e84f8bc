import { within } from "../adapters/within.ts";
import { inEachSpace } from "../consumers/services.ts";
import { isAdministrator } from "../core/access.ts";
import { sumOf } from "../core/collections.ts";
import type { ConversationRecord } from "../core/conversation/chain.ts";
import { gapsText } from "../core/conversation/gaps.ts";
import { explain } from "../core/policies/explain.ts";
import { isoTime, type Run, runHeader } from "../core/run/run.ts";
import { splitTopic } from "../core/spaces.ts";
import { unreadRequests } from "../producers/otlp/unread.ts";
import { alertsFiring } from "./alerts.ts";
import { recentFailures } from "./attention.ts";
import { budgetStatuses } from "./budgets.ts";
import type { Assize } from "./open.ts";
import { policiesNotLoaded, processStatuses } from "./processes.ts";
import { settingsOf } from "./spaces.ts";

const PATIENCE_MS = 3000;

/** What waits, across all processes. */
export type SystemStatus = Awaited<ReturnType<typeof systemStatus>>;

export type ConversationStatus = Awaited<ReturnType<typeof conversationStatus>>;

/** Names the store or the bus, if it does not answer in time. */
export async function whatIsDown({ store, bus, log }: Assize): Promise<string | undefined> {
  const checks = { store: () => store.conversations.get([""]), bus: () => bus.ping() };
  for (const [name, check] of Object.entries(checks)) {
    try {
      await within<unknown>(PATIENCE_MS, check());
    } catch (error) {
      log.warn({ err: error }, `the ${name} does not answer`);
      return `the ${name} does not answer`;
    }
  }
  return undefined;
}

/** What waits on the bus, and in the store. One that does not answer in time is left out, and loses not the other. */
export async function readBacklogs(assize: Assize) {
  const { store, bus, clock, log } = assize;
  const read = <T>(part: string, reading: Promise<T>) =>
    within(PATIENCE_MS, reading).catch((err) => void log.warn({ err }, `the ${part} does not answer`));
  const [lag, stored] = await Promise.all([
    read("bus", bus.lag()),
    read(
      "store",
      Promise.all([
        store.spaces.backlog(),
        store.evaluators.parked(clock.now()),
        budgetStatuses(assize),
        alertsFiring(assize),
      ]),
    ),
  ]);
  return { lag, stored };
}

/**
 * Counts what waits on the bus and in the store: in its space, or in all if it has entered none. Only an administrator of
 * all is told of others' topics, and of a provider's own words, which may quote any space's conversation.
 */
export async function systemStatus(assize: Assize) {
  const { store, bus, clock, policies, installation, principal } = assize;
  const seesAll = isAdministrator(principal);
  const lag = Object.entries(await bus.lag());
  const queues = Object.fromEntries(lag.filter(([topic]) => seesAll || splitTopic(topic).space === store.space));
  const backlog = await (installation ? store : store.spaces).backlog();
  const spaces = installation ? [store.space] : await store.spaces.list();
  const ofEach = async <Item>(read: (own: Assize) => Promise<Item[]>) =>
    (await inEachSpace(assize, spaces, read)).flat();
  const isExported = (await ofEach(async (own) => [settingsOf(own).export.otlp])).some(Boolean);
  const failed = await inEachSpace(assize, spaces, recentFailures);
  const { openRuns, oldestOpenedAt, unsent, refused } = backlog;
  return {
    queues,
    spaces: spaces.length > 1 ? spaces : undefined,
    calls: backlog.calls.map(({ queue, inFlight, waiting }) => ({ evaluator: queue, in_flight: inFlight, waiting })),
    parked: (await store.evaluators.parked(clock.now())).map(({ queue, code, reason, since }) => ({
      evaluator: queue,
      code,
      reason: seesAll ? reason : code,
      since: isoTime(since),
    })),
    batches: (await ofEach((own) => own.store.batches.backlog())).map(({ queue, since, ...counts }) => ({
      evaluator: queue,
      ...counts,
      since: isoTime(since),
    })),
    budgets: await budgetStatuses(assize),
    open_runs: openRuns,
    oldest_open_run: oldestOpenedAt && isoTime(oldestOpenedAt),
    failed_runs: { total: sumOf(failed, ({ total }) => total), causes: failed.flatMap(({ causes }) => causes) },
    held_conversations: backlog.gaps,
    dead_letters: backlog.deadLetters,
    dead_letters_in: await ofEach(async (own) =>
      (await own.store.deadLetters.list({ limit: 1 })).map(() => own.store.space),
    ),
    otlp_unread: await ofEach(unreadRequests),
    export: isExported ? { unsent, refused } : undefined,
    policies: policies.map(({ name }) => name),
    config: assize.config.sources.digest,
    processes: seesAll ? await processStatuses(assize) : undefined,
  };
}

/** Says what holds a conversation up, what each policy makes of it, and what has become of its runs. */
export async function conversationStatus(assize: Assize, record: ConversationRecord) {
  const { store } = assize;
  const { id, head, final, attributes } = record;
  const pending = new Map((await store.exports.of(id)).map(({ run, state, why }) => [run, { state, why }]));
  const stored = await store.runs.of(id);
  const runs = stored.map((run) => {
    const { summary: _summary, ...header } = runHeader(run);
    const exported =
      run.closing && settingsOf(assize).export.otlp && (pending.get(run.id) ?? { state: "sent", why: undefined });
    return { ...header, export: exported };
  });
  return {
    conversation: id,
    head,
    final,
    attributes,
    updated: isoTime(record.updatedAt),
    gap: await gapOf(assize, record),
    skipped: gapsText(record, head.round) || undefined,
    ...(await prospectsOf(assize, record, stored)),
    runs,
  };
}

/** What each policy makes of a conversation, and what of it waits for a budget. `runs` must hold its open ones. */
export async function prospectsOf(assize: Assize, record: ConversationRecord, runs: readonly Run[]) {
  const { store, policies } = assize;
  const states = (await store.policyStates.get([record.id])).get(record.id) ?? [];
  const deferred = await deferredOf(assize, record.id, runs);
  const explained = policies.map((policy) =>
    explain(
      policy,
      record,
      states.find((state) => state.policy === policy.name),
      deferred.find((wait) => wait.by === "policy" && wait.policy === policy.name),
    ),
  );
  const byName = new Map([...explained, ...(await policiesNotLoaded(assize))].map((one) => [one.policy, one]));
  return { policies: [...byName.values()], deferred };
}

/** The orders and the open runs that wait for a budget. */
async function deferredOf({ store, clock }: Assize, conversation: string, runs: readonly Run[]) {
  const orders = await store.budgets.deferred({ conversation });
  const postponed = runs.filter(({ closing, postponed }) => !closing && postponed && postponed.until > clock.now());
  return [
    ...orders.map(({ trigger: { by, policy }, round, deferral }) => ({ by, policy, round, why: deferral?.why })),
    ...postponed.map(({ trigger: { by, policy }, head, postponed }) => ({
      by,
      policy,
      round: head.round,
      why: postponed?.why,
    })),
  ];
}

async function gapOf({ store }: Assize, record: ConversationRecord) {
  const held = await store.rounds.held(record);
  if (held.length === 0) return undefined;
  const [timer] = await store.timers.due(["gap"], Number.MAX_SAFE_INTEGER, [record.id]);
  return {
    first_missing: record.head.round + 1,
    last_missing: held.reduce((least, { number }) => Math.min(least, number), Number.POSITIVE_INFINITY) - 1,
    held: held.length,
    skipped_at: timer && isoTime(timer.dueAt),
  };
}
