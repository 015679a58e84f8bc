import { giveWay } from "../adapters/loop.ts";
import { countNextChanges } from "../consumers/analytics/analytics.ts";
import { type Reconfigurable, type Running, startCoordinator, startWorker, together } from "../consumers/roles.ts";
import { distinct } from "../core/collections.ts";
import type { ConversationRecord } from "../core/conversation/chain.ts";
import { digestOf } from "../core/digest.ts";
import { AssizeError } from "../core/errors.ts";
import { callsTopic } from "../core/messages.ts";
import type { CallProgress, Tables } from "../core/ports/store.ts";
import type { RunRecord } from "../core/run/record.ts";
import { type Order, type Run, runRecord } from "../core/run/run.ts";
import { queueOf, type RunSpec } from "../core/run/spec.ts";
import { adoptPrices } from "./analytics.ts";
import type { Assize } from "./open.ts";
import { OutagePoller } from "./outage-poller.ts";
import { CommandOrders, type KeyedDraft, withKeys } from "./resume.ts";
import { type OrderOrRun, ordersOrRuns } from "./runs.ts";

const POLL_MS = 25;
const POLLS_PER_REPORT = 8;
/** So many closed runs are read at once, and are in memory together. */
const RUNS_AT_ONCE = 50;

/** A run that a person or a program wants now. Without a trigger of its own, it is by hand. */
export type OrderDraft = Omit<Order, "trigger"> & Partial<Pick<Order, "trigger">>;

export interface RunProgress extends CallProgress {
  runs: number;
  closed: number;
}

/** What a caller may do while runs work. Aborting leaves them open, to be finished when they are asked for again. */
export interface WaitOptions {
  signal?: AbortSignal | undefined;
  /** Until the command ends, asking again under this id gives the same runs, those that have closed too. */
  commandId?: string | undefined;
  /** Offered the progress a few times a second. Working it out takes longer the more runs there are. */
  onProgress?(progress: () => Promise<RunProgress>): Promise<void>;
}

/** Gives what an import tells of the conversations that it has stored, so that their runs begin while it goes on. */
export type HeadStart = (
  draftOf: (conversation: string) => OrderDraft | undefined,
) => (records: readonly ConversationRecord[]) => Promise<void>;

/** Some drafts, or the work that finds them. */
export type Drafts = readonly OrderDraft[] | ((headStart: HeadStart) => Promise<readonly OrderDraft[]>);

/**
 * Runs the consumers in this process until these runs close, and takes up no other waiting work. With Kafka it waits
 * for those of `serve` instead. The runs go side by side, and are given in the order asked. One that cannot open is
 * given as its error, and loses no other. So is one that a budget holds back, as `unavailable`.
 */
export async function* runByHand(
  assize: Assize,
  drafts: Drafts,
  options: WaitOptions = {},
): AsyncGenerator<RunRecord | AssizeError> {
  const orders = new CommandOrders(assize, options.commandId);
  const runner = new Runner(assize, options);
  /** By key, the run of each draft, and what its conversation was if the run had a head start. */
  const placed = new Map<string, { id: string; state?: string }>();
  async function place(some: readonly KeyedDraft[], states?: ReadonlyMap<string, string>): Promise<void> {
    const ids = await runner.start(distinct(some.map(({ draft }) => draft.spec)), () => orders.orderOrResume(some));
    for (const [index, { key, draft }] of some.entries())
      placed.set(key, { id: ids[index] ?? "", state: states?.get(draft.conversation) });
  }
  const headStart: HeadStart = (draftOf) => async (records) => {
    const early = withKeys(records.flatMap(({ id }) => draftOf(id) ?? []));
    await place(
      early.filter(({ key }) => !placed.has(key)),
      statesOf(records),
    );
    await giveWay();
  };
  const idsOf = (some: readonly KeyedDraft[]) => some.flatMap(({ key }) => placed.get(key)?.id ?? []);

  try {
    const all = withKeys(drafts instanceof Function ? await drafts(headStart) : drafts);
    const begun = all.filter(({ key }) => placed.has(key));
    const states = statesOf(await assize.store.conversations.get(begun.map(({ draft }) => draft.conversation)));
    const outgrown = begun.filter(({ key, draft }) => placed.get(key)?.state !== states.get(draft.conversation));
    await place(all.filter(({ key }) => !placed.has(key)));
    if (outgrown.length > 0) {
      // A later file added to these. Their first runs are left to close, so that the second can reuse their answers.
      for await (const _first of runner.results(idsOf(outgrown)));
      await place(outgrown);
    }
    yield* runner.results(idsOf(all));
  } finally {
    await runner.stop();
  }
}

function statesOf(records: readonly ConversationRecord[]): Map<string, string> {
  return new Map(records.map((record) => [record.id, digestOf(record)]));
}

/** The same for runs of some specs that `order` places itself, once their evaluators are known to be usable. */
export async function* awaitOrdered(
  assize: Assize,
  specs: readonly RunSpec[],
  order: () => Promise<string[]>,
  options: WaitOptions,
): AsyncGenerator<RunRecord | AssizeError> {
  const runner = new Runner(assize, options);
  try {
    yield* runner.results(await runner.start(specs, order));
  } finally {
    await runner.stop();
  }
}

/** The consumers that work on the runs of one caller, and on no others. More runs can be added while they do. */
class Runner {
  readonly #ids: string[] = [];
  readonly #usable = new Set<string>();
  readonly #queues = new Set<string>();
  readonly #poller: OutagePoller;
  #roles: [coordinator?: Running, worker?: Reconfigurable] = [];

  constructor(
    private readonly assize: Assize,
    private readonly options: WaitOptions,
  ) {
    this.#poller = new OutagePoller(assize.store);
  }

  async start(specs: readonly RunSpec[], order: () => Promise<string[]>): Promise<string[]> {
    const { assize } = this;
    const evaluators = specs.flatMap(({ plan }) => Object.values(plan).map(({ evaluator }) => evaluator));
    for (const evaluator of evaluators) {
      if (this.#usable.has(evaluator.name)) continue;
      if (assize.cluster) assize.specs.assertConfigured([evaluator.name]);
      else await assize.evaluators.assertUsable(evaluator);
      this.#usable.add(evaluator.name);
    }
    const served = this.#queues.size;
    for (const evaluator of evaluators) this.#queues.add(queueOf(evaluator));
    if (specs.length > 0) await this.#assertServed();

    const ids = await order();
    for (const id of ids) this.#ids.push(id);
    if (assize.cluster) return ids;
    const [queues, scope] = [[...this.#queues], () => this.#ids];
    this.#roles[0] ??= await startCoordinator(assize, scope);
    if (queues.length > served) await this.#roles[1]?.reconfigure(queues);
    this.#roles[1] ??= await startWorker(assize, queues, 0, scope);
    return ids;
  }

  /** Gives what comes of some runs, in their order. */
  async *results(ids: readonly string[]): AsyncGenerator<RunRecord | AssizeError> {
    const { assize, options } = this;
    const uncounted: string[] = [];
    for (let [next, polls] = [0, 0]; next < ids.length; ) {
      // The first alone, since a poll as a rule finds nothing.
      const isReady = (await this.#ended(ids.slice(next, next + 1))).length > 0;
      const ended = isReady ? await this.#ended(ids.slice(next, next + RUNS_AT_ONCE)) : [];
      const stages = await assize.store.runs.stagesOf(
        ended.flatMap((one) => (one instanceof AssizeError ? [] : one.id)),
      );
      for (const one of ended) {
        yield one instanceof AssizeError ? one : runRecord(one, stages.get(one.id) ?? []);
        if (!(one instanceof AssizeError)) uncounted.push(one.conversation);
      }
      next += ended.length;
      await giveWay();
      if (ended.length > 0) continue;
      if (uncounted.length >= RUNS_AT_ONCE) await this.#count(uncounted.splice(0, RUNS_AT_ONCE));
      await this.#poller.pause(POLL_MS, options.signal);
      await this.#assertServed();
      if (++polls % POLLS_PER_REPORT === 0) await options.onProgress?.(() => progressOf(assize.store, ids));
    }
  }

  async stop(): Promise<void> {
    this.#poller.end();
    await together(this.#roles.flatMap((role) => role ?? [])).stop();
  }

  /** What came of the first of some runs, as far as one that is still at work. */
  async #ended(ids: readonly string[]): Promise<(Run | AssizeError)[]> {
    const found = await ordersOrRuns(this.assize, ids);
    const ends = ids.map((id) => endOf(found.get(id) ?? {}, this.assize.clock.now()));
    return ends.slice(0, ends.includes(undefined) ? ends.indexOf(undefined) : undefined).flatMap((end) => end ?? []);
  }

  /** A command counts what it stored before it ends. This does some of that while it would only wait. */
  async #count(conversations: readonly string[]): Promise<void> {
    if (this.assize.cluster || !this.options.commandId) return;
    await adoptPrices(this.assize);
    await countNextChanges(this.assize, { of: conversations });
  }

  async #assertServed(): Promise<void> {
    await this.assize.cluster?.assertServed(
      ["run-requests", ...[...this.#queues].map(callsTopic)],
      this.options.signal,
    );
  }
}

function endOf({ order, run }: OrderOrRun, now: number): Run | AssizeError | undefined {
  if (order?.refusal !== undefined)
    return new AssizeError(order.overBudget ? "unavailable" : "not_found", order.refusal);
  if (order) return order.deferral?.until ? new AssizeError("unavailable", order.deferral.why) : undefined;
  if (!run) return new AssizeError("not_found", "the conversation was forgotten while it was being judged");
  if (!run.closing && run.postponed && run.postponed.until > now)
    return new AssizeError("unavailable", run.postponed.why);
  return run.closing && run;
}

async function progressOf(store: Tables, ids: readonly string[]): Promise<RunProgress> {
  return { ...(await store.calls.progress(ids)), runs: ids.length, closed: (await store.runs.closed(ids)).length };
}
