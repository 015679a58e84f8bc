import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { Loop } from "../../adapters/loop.ts";
import { groupBy } from "../../core/collections.ts";
import { messageOf } from "../../core/errors.ts";
import { CallNotice, callsTopic } from "../../core/messages.ts";
import type { KeyScope, Subscription } from "../../core/ports/bus.ts";
import { type Attempt, type Call, failedAttempt, NO_SPEND } from "../../core/run/call.ts";
import { FairShare } from "../../core/run/fair-share.ts";
import { consume, type Handler } from "../consume.ts";
import { isolatingFaults } from "../isolate.ts";
import { inEachSpace, inSpace, type Services } from "../services.ts";
import { attemptCall, loadCall } from "./attempt.ts";
import { CallPreparer } from "./call-preparer.ts";
import { leaseInTurn } from "./fair-leases.ts";
import { FailFastGate, type Gate, ParkingGate } from "./gates.ts";
import { type Attempted, leaseCalls, renewLeases, storeAttempts } from "./leases.ts";
import { Slots } from "./slots.ts";

/** Answers are stored together while other calls are in flight. Until then a crash loses them, so the wait is short. */
const GATHER_MS = { eachFlight: 25, most: 200 };

/** A run whose calls this worker cannot make is left to other processes for a while, or it would take them from one that can. */
const LEFT_ALONE = { max: 5000, ttl: 60_000 };

/** One evaluator's queue, as this worker serves it. */
interface Lane {
  gate: Gate;
  subscription?: Subscription;
  slots: Slots;
  share: FairShare;
  /** A rate limit lets no call start before this, so none is taken. */
  throttledUntil: number;
  /** The ids of the runs that are left alone. */
  unservable: LRUCache<string, true>;
}

interface Flight {
  call: Call;
  abort: AbortController;
  landed: Promise<void>;
}

/**
 * Makes the calls of some evaluators. A call lasts minutes, so it runs outside any handler: the worker takes a message
 * only when it has a free slot or soon will, leases a call, acknowledges, and then works while renewing the lease.
 */
export class Worker {
  readonly #flights = new Set<Flight>();
  readonly #lanes = new Map<string, Lane>();
  /** Attempts that are not yet stored. They wait here through an outage of the store, and go in one transaction. */
  readonly #unstored = new Set<Attempted>();
  /** The last try at storing them failed, so no call is taken: its answer would be paid for and could not be kept. */
  #isStuck = false;
  readonly #preparer: CallPreparer;
  readonly #storing: Loop;
  readonly #renewing: Loop;

  constructor(private readonly services: Services) {
    const onError = (error: unknown) => services.log.error({ err: error }, "the worker could not reach the store");
    this.#preparer = new CallPreparer(services);
    const gatherMs = () => Math.min(this.#flights.size * GATHER_MS.eachFlight, GATHER_MS.most);
    this.#storing = new Loop(() => this.#store(), { pauseMs: 1000, gatherMs, givesWay: true, onError });
    this.#renewing = new Loop(() => this.#renew(), { pauseMs: services.leaseMs / 4, onError });
  }

  /** Starts taking calls from an evaluator's queue. With a scope somebody is waiting, so an outage fails them. */
  async serve(queue: string, scope?: KeyScope): Promise<void> {
    const { bus, store, clock, publishes } = this.services;
    const parking = scope ? undefined : (await store.evaluators.parked(clock.now())).find((one) => one.queue === queue);
    const gate = scope
      ? new FailFastGate()
      : new ParkingGate(this.services, queue, (at) => this.#wake(lane, at), parking);
    const lane: Lane = {
      gate,
      slots: new Slots(() => this.services.evaluators.slots(queue)),
      share: new FairShare(),
      throttledUntil: 0,
      unservable: new LRUCache(LEFT_ALONE),
    };
    const { slots, share, unservable } = lane;
    const except = () => (scope || publishes ? [] : [...unservable.keys()]);
    // A command makes the calls of its own runs and no others, so it has nothing to share.
    const take: Handler<CallNotice, Call[]> = (tx, own, batch) =>
      scope
        ? leaseCalls(
            tx,
            own,
            batch.map(({ message }) => ({ id: message.call, run: message.run })),
          )
        : leaseInTurn(tx, own, batch, { queue, share, except: except() });
    lane.subscription = await bus.subscribe({
      topic: callsTopic(queue),
      scope,
      except,
      // A request leaves a turn or two after it is made, and must not wait for the next leases.
      givesWay: true,
      room: () => (this.#isHeldUp(lane) ? 0 : gate.isOpen ? slots.wanted : gate.room(slots.free)),
      handle: consume(this.services, CallNotice, take, (calls) => {
        for (const call of calls) this.#launch(lane, call);
      }),
    });
    this.#lanes.set(queue, lane);
  }

  /** Takes up a new configuration, which may have more queues or slots, and may mend what this worker could not do. */
  async reconfigure(queues: readonly string[], scope?: KeyScope): Promise<void> {
    for (const { gate, unservable, subscription } of this.#lanes.values()) {
      gate.probeNow?.();
      unservable.clear();
      subscription?.wake();
    }
    for (const queue of queues) if (!this.#lanes.has(queue)) await this.serve(queue, scope);
  }

  /** Takes no more calls, gives those in flight so long to end, and hands the rest back. */
  async stop(graceMs: number): Promise<void> {
    await Promise.all([...this.#lanes.values()].map(({ subscription }) => subscription?.stop()));
    for (const { slots } of this.#lanes.values()) slots.dismissWaiting();
    const landed = Promise.all([...this.#flights].map((flight) => flight.landed));
    const grace = new AbortController();
    await Promise.race([landed, sleep(graceMs, undefined, grace)]).finally(() => grace.abort());
    for (const flight of this.#flights) flight.abort.abort();
    await landed;
    await Promise.all([this.#renewing.stop(), this.#storing.stop()]);
    await this.#store();
  }

  #wake(lane: Lane, at: number): void {
    // A timer may fire a moment early, when there is still no room.
    setTimeout(() => lane.subscription?.wake(), Math.min(at - this.services.clock.now() + 5, 2 ** 31 - 1)).unref();
  }

  #isHeldUp({ throttledUntil }: Lane): boolean {
    return this.#isStuck || this.services.clock.now() < throttledUntil;
  }

  #launch(lane: Lane, call: Call): void {
    const abort = new AbortController();
    const landed = this.#attempt(lane, call, abort.signal).then((attempt) => {
      this.#unstored.add({ call, attempt });
      this.#flights.delete(flight);
      lane.share.ended(call.flow);
      if (this.#flights.size > 0 || this.#isStuck) this.#storing.wake();
      else this.#storing.hurry();
      lane.subscription?.wake();
    });
    const flight = { call, abort, landed };
    this.#flights.add(flight);
    lane.share.started(call.flow);
  }

  async #attempt(lane: Lane, call: Call, stop: AbortSignal): Promise<Attempt> {
    const { gate, slots } = lane;
    const services = inSpace(this.services, call.space);
    const { clock } = services;
    const loading = loadCall(services, this.#preparer, call);
    if (!(await slots.take())) return { type: "handed-back", until: clock.now() };
    const began = clock.now();
    const attempt = await gate.pass(call, async () => attemptCall(services, await loading, call, stop));
    if (attempt.type === "handed-back" && attempt.throttled) {
      lane.throttledUntil = Math.max(lane.throttledUntil, attempt.until);
      this.#wake(lane, attempt.until);
    }
    if (attempt.type === "handed-back" && attempt.unserved) lane.unservable.set(call.run, true);
    if (this.#isHeldUp(lane) || !gate.isOpen) slots.dismissWaiting();
    // Rules wait for nothing, so they have no wait to fill.
    const isAnswered = attempt.type === "made" && attempt.outcome.ok && attempt.work.prompt;
    slots.release(isAnswered ? clock.now() - began : undefined);
    return attempt;
  }

  async #store(): Promise<boolean> {
    const { log } = this.services;
    const save = async (attempts: readonly Attempted[]) => {
      for (const [space, own] of groupBy(attempts, ({ call }) => call.space)) {
        const services = inSpace(this.services, space);
        await services.store.transaction((tx) => storeAttempts(tx, services, own));
        for (const one of own) this.#unstored.delete(one);
      }
    };
    if (this.#unstored.size === 0) return false;
    try {
      await isolatingFaults([...this.#unstored], save, async (one, error) => {
        log.error({ run: one.call.run, call: one.call.id, err: error }, "the store refused what came of a call");
        await save([unstorable(one, error)]);
        this.#unstored.delete(one);
      });
    } catch (error) {
      this.#isStuck = true;
      throw error;
    }
    this.#isStuck = false;
    return true;
  }

  /** A call that is no longer this worker's is stopped, since nobody would store its answer. */
  async #renew(): Promise<boolean> {
    const flights = [...this.#flights];
    // A disk that is nearly full takes a lease but not a result, and a call that was let go would be paid for again.
    const held = [...flights, ...this.#unstored].map(({ call }) => call);
    if (held.length === 0) return false;
    const bySpace = groupBy(held, ({ space }) => space);
    const renew = (own: Services) => own.store.transaction((tx) => renewLeases(tx, own, bySpace.get(tx.space) ?? []));
    const own = (await inEachSpace(this.services, bySpace.keys(), renew)).flat();
    const attempts = new Map(own.map((call) => [call.id, call.attempt]));
    for (const { call, abort } of flights) if (attempts.get(call.id) !== call.attempt) abort.abort();
    return false;
  }
}

/** What is stored in place of an attempt that the store refuses. Its usage may be the cause, and so becomes unknown. */
function unstorable({ call, attempt }: Attempted, error: unknown): Attempted {
  const failed = failedAttempt({ code: "internal", message: `the answer could not be stored: ${messageOf(error)}` });
  const spend = attempt.spend ?? NO_SPEND;
  return { call, attempt: { ...failed, spend: { ...spend, requests: spend.requests.map(() => null) } } };
}
