import type { Call } from "../run/call.ts";
import type { Backlog, TimerKind } from "./store.ts";

/** Where a call that waits for a worker is. */
export type QueuedCall = Pick<Call, "space" | "run" | "id">;

/** The questions that look across spaces. They give only names and counts, so that a role knows where there is work. */
export interface Spaces {
  /** Those that hold anything, by name. The default one is always first. */
  list(): Promise<string[]>;
  /** Those of the timers that have been due longest. */
  withTimers(kinds: readonly TimerKind[], now: number): Promise<string[]>;
  /** Those of the oldest changes that are yet to be counted. */
  withChanges(): Promise<string[]>;
  /** Those that have findings to place in patterns, or a batch of them under way. */
  withFindings(): Promise<string[]>;
  withExports(): Promise<string[]>;
  withOpenRuns(): Promise<string[]>;
  withBatchRequests(): Promise<string[]>;
  /** Those of the orders that have waited longest for a budget. */
  withDeferred(budget: string, limit: number): Promise<string[]>;
  /** The flows that have calls queued for an evaluator. It takes no longer for a backlog. */
  flows(queue: string): Promise<string[]>;
  /** A flow's queued calls that were asked first, but none of the runs in `except`. */
  oldestQueued(queue: string, flow: string, some: { limit: number; except: readonly string[] }): Promise<QueuedCall[]>;
  /** Of all spaces together. */
  backlog(): Promise<Backlog>;
}
