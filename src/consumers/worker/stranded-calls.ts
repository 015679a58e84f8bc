import type { Loop } from "../../adapters/loop.ts";
import { repeat } from "../../adapters/loop.ts";
import { distinct, groupBy } from "../../core/collections.ts";
import { AssizeError } from "../../core/errors.ts";
import { resultMessage } from "../../core/messages.ts";
import { kitOf } from "../../core/run/answers.ts";
import { type Call, end } from "../../core/run/call.ts";
import type { Run } from "../../core/run/run.ts";
import { inEachSpace, inSpace, type Services } from "../services.ts";
import { lockCalls, saveCalls } from "./leases.ts";

/** How long such a call waits for another process to take it. In a cluster, a rolling upgrade must fit within this. */
const GRACE_MS = { embedded: 20_000, cluster: 120_000 };
const PAUSE_MS = 3000;

/** Keeps looking for calls that no process can make. With `queues`, among those alone. */
export function startStrandedSweep(services: Services, queues?: () => readonly string[]): Loop {
  const stranded = new StrandedCalls(services, queues);
  return repeat(
    () => stranded.sweep().then(() => false),
    PAUSE_MS,
    services.log,
    "stranded calls could not be looked for",
  );
}

/** Why this process cannot make the calls of a run's stage, if it cannot. */
export async function whyUnservable(
  services: Services,
  { spec, trigger }: Run,
  name: string,
): Promise<string | undefined> {
  const { judges, evaluators, publishes } = services;
  const assigned = spec.plan[name];
  const ask = judges
    .get(spec.type)
    ?.stages(spec.options)
    .find((stage) => stage.name === name)?.ask;
  if (!ask || kitOf(ask) !== assigned?.kit) return "the run was opened by a version of Assize that has other prompts";
  const { evaluator } = assigned;
  try {
    if (await evaluators.open(evaluator)) return undefined;
    return `the evaluator "${evaluator.name}" that the run was opened with is gone from the configuration, or has another endpoint, program, region or arguments there`;
  } catch (error) {
    // Without a broker a command makes its own calls with its own key, and they must not be parked for lack of one here.
    const isCommands = !publishes && (trigger.by === "hand" || trigger.by === "backfill");
    return isCommands && error instanceof AssizeError && error.code === "bad_config" ? error.message : undefined;
  }
}

/**
 * Fails the calls that this process cannot make and that no other is seen to work on, which would else wait out their
 * run's deadline. It goes by the open runs and not by messages, since nobody reads the queue of a renamed evaluator.
 */
export class StrandedCalls {
  /** For each open run, the stages that this process cannot serve, and why. */
  #causes = new Map<string, Map<string, string>>();
  /** For each outstanding call of those, since when nobody has been seen to work on its queue. */
  #idle = new Map<string, { queue: string; since: number }>();

  /** The evaluators by which the causes were found. A new configuration has others. */
  #foundBy: Services["evaluators"] | undefined;

  constructor(
    private readonly services: Services,
    private readonly queues?: () => readonly string[],
  ) {}

  async sweep(): Promise<void> {
    const { clock, publishes, evaluators } = this.services;
    if (this.#foundBy !== evaluators) this.#causes.clear();
    this.#foundBy = evaluators;
    const calls = (await this.#suspectCalls()).filter(
      (call) => !call.outcome && this.#causeOf(call) && (this.queues?.().includes(call.queue) ?? true),
    );
    const outstanding = new Set(calls.map(({ id }) => id));
    const served = new Set([
      ...calls.flatMap(({ queue, state, unserved }) => (state !== "queued" && !unserved ? queue : [])),
      ...[...this.#idle].flatMap(([id, { queue }]) => (outstanding.has(id) ? [] : queue)),
    ]);
    const now = clock.now();
    const sinceOf = ({ id, queue }: Call) => (served.has(queue) ? now : (this.#idle.get(id)?.since ?? now));
    this.#idle = new Map(calls.map((call) => [call.id, { queue: call.queue, since: sinceOf(call) }]));
    for (const own of groupBy(calls, ({ queue }) => queue).values()) {
      // A call that was handed back and is leased now may be with a worker that can make it, or with one that cannot.
      if (own.some(({ state }) => state === "leased")) continue;
      const overdue = own.filter((call) => now - sinceOf(call) >= GRACE_MS[publishes ? "cluster" : "embedded"]);
      for (const [space, some] of groupBy(overdue, ({ space }) => space)) await this.#fail(space, some);
    }
  }

  #causeOf({ run, stage }: Call): string | undefined {
    return this.#causes.get(run)?.get(stage);
  }

  /** Each run is read once, so a look costs one query a space while all is well. */
  async #suspectCalls(): Promise<Call[]> {
    const known = new Map<string, Map<string, string>>();
    const spaces = await this.services.store.spaces.withOpenRuns();
    const calls = await inEachSpace(this.services, spaces, async ({ store: { runs, calls } }) => {
      const open = await runs.openIds();
      for (const id of open) known.set(id, this.#causes.get(id) ?? new Map());
      for (const run of await runs.get(open.filter((id) => !this.#causes.has(id)))) {
        for (const stage of Object.keys(run.spec.plan)) {
          const why = await whyUnservable(this.services, run, stage);
          if (why) known.get(run.id)?.set(stage, why);
        }
      }
      return calls.ofOpenStages(open.filter((id) => known.get(id)?.size));
    });
    this.#causes = known;
    return calls.flat();
  }

  async #fail(space: string, overdue: readonly Call[]): Promise<void> {
    const { store, clock, log } = inSpace(this.services, space);
    const failed = await store.transaction(async (tx) => {
      const ended = (await lockCalls(tx, overdue))
        .filter(({ state }) => state === "queued" || state === "waiting")
        .map((call) => {
          const message = `no running process can make this call: ${this.#causeOf(call)}`;
          return end(call, { ok: false, failure: { code: "unserved", message } }, clock.now());
        });
      await saveCalls(tx, ended);
      await tx.outbox.add(ended.map(resultMessage));
      return ended;
    });
    for (const { id } of failed) this.#idle.delete(id);
    for (const evaluator of distinct(failed.map(({ queue }) => queue)))
      log.warn({ evaluator }, "failed calls that no running process can make");
  }
}
