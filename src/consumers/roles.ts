import { Loop } from "../adapters/loop.ts";
import { distinct } from "../core/collections.ts";
import { TOPICS } from "../core/messages.ts";
import type { KeyScope } from "../core/ports/bus.ts";
import { consume } from "./consume.ts";
import { onDeferralsDue } from "./coordinator/admission.ts";
import { onDeadline, onRunRequests, onStageResults } from "./coordinator/coordinator.ts";
import { ReferenceFetcher } from "./coordinator/references.ts";
import type { Services } from "./services.ts";
import { fireTimers, TIMER_POLL, type TimerHandlers } from "./timers.ts";
import { onIdle, onPolicyRunsEnded } from "./trigger/policies.ts";
import { onGapTimeout, onRounds } from "./trigger/trigger.ts";
import { BatchDispatcher } from "./worker/batch-dispatcher.ts";
import { onCallsDue } from "./worker/leases.ts";
import { Worker } from "./worker/worker.ts";

export interface Running {
  /** Takes nothing more, and resolves when what is in hand is stored. */
  stop(): Promise<unknown>;
}

/** A role that takes up a new configuration while it works. */
export interface Reconfigurable extends Running {
  /** `queues` are those that a worker is now to serve. One that is gone is still read, so its calls are handed back. */
  reconfigure(queues: readonly string[]): Promise<void>;
}

/** Starts the trigger, which stores rounds and asks the policies whether runs are due. */
export async function startTrigger(services: Services, scope?: KeyScope): Promise<Running> {
  return together([
    await services.bus.subscribe({ topic: "rounds", scope, handle: consume(services, TOPICS.rounds, onRounds) }),
    watchTimers(services, { gap: onGapTimeout, idle: onIdle, "policy-run": onPolicyRunsEnded }, scope),
  ]);
}

/** Starts the coordinator, which owns the life of each run. It also sends again the calls of workers that are gone. */
export async function startCoordinator(services: Services, scope?: KeyScope): Promise<Running> {
  const { bus } = services;
  return together([
    await bus.subscribe({
      topic: "run-requests",
      scope,
      givesWay: true,
      handle: consume(services, TOPICS["run-requests"], onRunRequests),
    }),
    await bus.subscribe({
      topic: "stage-results",
      scope,
      givesWay: true,
      handle: consume(services, TOPICS["stage-results"], onStageResults),
    }),
    watchTimers(services, { deadline: onDeadline, call: onCallsDue, deferral: onDeferralsDue }, scope),
    new ReferenceFetcher(services, scope),
  ]);
}

/** Starts a worker on some evaluators' queues. When stopped, it gives calls in flight `graceMs` to end. */
export async function startWorker(
  services: Services,
  queues: readonly string[],
  graceMs: number,
  scope?: KeyScope,
): Promise<Reconfigurable> {
  const worker = new Worker(services);
  const serving = queues.map((queue) => worker.serve(queue, scope));
  try {
    await Promise.all(serving);
  } catch (error) {
    // Its loops, and any queue that it did take up, would keep the process alive.
    await Promise.allSettled(serving);
    await worker.stop(0);
    throw error;
  }
  const dispatcher = new BatchDispatcher(services, queues, scope);
  return {
    reconfigure(wanted) {
      dispatcher.queues = distinct([...dispatcher.queues, ...wanted]);
      return worker.reconfigure(wanted, scope);
    },
    stop: () => Promise.all([worker.stop(graceMs), dispatcher.stop(graceMs)]),
  };
}

/** Several things at work, stopped as one. */
export function together(parts: readonly Running[]): Running {
  return { stop: () => Promise.all(parts.map((part) => part.stop())) };
}

/** Fires the timers of some kinds as they fall due. */
export function watchTimers(services: Services, handlers: TimerHandlers, scope: KeyScope): Running {
  return new Loop(() => fireTimers(services, handlers, scope?.()), {
    ...TIMER_POLL,
    onError: (error) => services.log.error({ err: error }, "timers could not fire"),
  });
}
