import type { Logger } from "pino";
import type { Budget } from "../core/budgets/budget.ts";
import { isOutage } from "../core/errors.ts";
import type { RunRequest } from "../core/messages.ts";
import type { Policy } from "../core/policies/policy.ts";
import type { Bus } from "../core/ports/bus.ts";
import type { Clock } from "../core/ports/clock.ts";
import type { Evaluators } from "../core/ports/evaluator.ts";
import type { Judge } from "../core/ports/judge.ts";
import type { Store } from "../core/ports/store.ts";
import type { Meter, Tracer } from "../core/ports/tracer.ts";
import type { References } from "../core/references/source.ts";
import type { RunSpec } from "../core/run/spec.ts";
import { addressed, DEFAULT_SPACE, holdsIn } from "../core/spaces.ts";
import type { Folds } from "./folds.ts";
import type { JustClosed } from "./just-closed.ts";

export interface Services {
  /** Set by `inSpace`: the bus, the log, the policies and the budgets of all spaces. */
  installation?: Pick<Services, "bus" | "log" | "policies" | "budgets">;
  store: Store;
  bus: Bus;
  /** Whether anyone outside Assize can read the bus. If not, closed runs and dead letters are only stored. */
  publishes: boolean;
  clock: Clock;
  /** Takes ids, never a conversation's text. */
  log: Logger;
  /** Only a process that can be scraped has one. */
  meter?: Meter;
  /** Only a process that traces its own work has one. */
  tracer?: Tracer | undefined;
  policies: readonly Policy[];
  budgets: readonly Budget[];
  folds: Folds;
  justClosed: JustClosed;
  judges: ReadonlyMap<string, Judge>;
  evaluators: Evaluators;
  references: References;
  /** What a request from outside means under this configuration. Throws if it names anything not configured. */
  specFor(request: RunRequest): RunSpec;
  /** How long later rounds wait for a missing one. */
  gapTimeoutMs: number;
  /** How long a call stays with a worker that has stopped renewing it. */
  leaseMs: number;
}

/** The services as one space has them: its rows, its topics, and the policies and budgets that hold there. */
export function inSpace<Some extends Services>(services: Some, space: string): Some {
  const { store, installation = services } = services;
  const { bus, log, policies, budgets } = installation;
  return {
    ...services,
    installation,
    store: space === store.space ? store : store.in(space),
    bus: space === DEFAULT_SPACE ? bus : busIn(space, bus),
    log: space === DEFAULT_SPACE ? log : log.child({ space }),
    policies: policies.filter((policy) => holdsIn(space, policy)),
    budgets: budgets.filter((budget) => holdsIn(space, budget)),
  };
}

/** Does some work in each of some spaces in turn. One that fails holds up no other, and its error is thrown last. */
export async function inEachSpace<Some extends Services, Result>(
  services: Some,
  spaces: Iterable<string>,
  work: (own: Some) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const errors: unknown[] = [];
  for (const space of spaces) {
    try {
      results.push(await work(inSpace(services, space)));
    } catch (error) {
      if (isOutage(error)) throw error;
      errors.push(error);
    }
  }
  if (errors.length > 0) throw errors[0];
  return results;
}

function busIn(space: string, bus: Bus): Bus {
  return {
    publish: (messages) => bus.publish(messages.map((message) => addressed(space, message))),
    subscribe: (subscriber) => bus.subscribe(subscriber),
    lag: () => bus.lag(),
    ping: () => bus.ping(),
    close: () => bus.close(),
  };
}
