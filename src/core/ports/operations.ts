import type { BudgetUsage } from "../budgets/usage.ts";
import type { Failure } from "../run/call.ts";
import type { PlacedOrder } from "./store.ts";

/** A run as a link names it. */
export interface RunName {
  conversation: string;
  number: number;
}

/** A failed run. If a call failed, it has the first of them. */
export interface FailedRun extends RunName {
  closedAt: number;
  call: { queue: string; failure: Failure } | undefined;
}

/** What an operator should look at, the newest first. */
export interface Attention {
  openRuns(limit: number): Promise<(RunName & { judge: string; openedAt: number })[]>;
  /** The conversations that wait for a missing round, with when each stops waiting. */
  held(limit: number): Promise<{ conversation: string; until: number }[]>;
  /** How many runs have failed since a time, and the latest of them. */
  failedRuns(since: number, limit: number): Promise<{ total: number; latest: FailedRun[] }>;
}

/** What a running `serve` or `watch` last said of itself. */
export interface ProcessRecord {
  id: string;
  host: string;
  pid: number;
  roles: readonly string[];
  /** The digest of the configuration that it works by. */
  config: string;
  loadedAt: number;
  /** Why it has not taken up the files as they are now. */
  refused: string | undefined;
  /** The keys that have changed in the file, and that only a start reads. */
  needsRestart: readonly string[];
  /** Each policy's name, with a digest of what it takes and when. */
  policies: readonly { name: string; space: string | undefined; digest: string }[];
}

export interface Processes {
  /** The record stands until `endsAt`, unless it is saved again. */
  save(record: ProcessRecord, endsAt: number): Promise<void>;
  running(now: number): Promise<ProcessRecord[]>;
  /** Removes one record, and all that have ended. */
  remove(id: string, now: number): Promise<void>;
}

/** How far a watcher has published a file. A watched folder has one too, which says that it was seen before. */
export interface Cursor {
  /** A digest of the path. */
  key: string;
  /** So many bytes have been published. */
  offset: number;
  /** Of the bytes just before the offset. If they change, the offset is void. */
  digest: string;
  /** So many bytes were there when the file's folder was first watched. */
  history: number;
  /** Its size and time of change when it was last read. */
  stamp: string;
}

/** The cursors of each watcher. Watchers on several machines may share a store. */
export interface Cursors {
  of(watcher: string): Promise<Cursor[]>;
  save(watcher: string, cursors: readonly Cursor[]): Promise<void>;
}

/** Why an order waits. */
export interface Deferral {
  /** The budget's id. */
  budget: string;
  /** When it was first deferred. */
  since: number;
  /** When the budget starts afresh. Absent if the order only waits for open runs to close. */
  until?: number | undefined;
  why: string;
}

/** What all processes have used of each budget, by its id, and the orders that wait for one. */
export interface Budgets {
  usage(ids: readonly string[]): Promise<Map<string, BudgetUsage>>;
  save(usage: ReadonlyMap<string, BudgetUsage>): Promise<void>;
  /** Those that have waited longest come first. */
  deferred(filter: { budget: string; limit: number } | { conversation: string }): Promise<PlacedOrder[]>;
  /** How many orders wait, of the budgets that have any. */
  deferredCounts(): Promise<Map<string, number>>;
}
