import { LRUCache } from "lru-cache";
import { sumOf } from "../core/collections.ts";
import type { StageRecord } from "../core/run/record.ts";
import type { Closing, Run } from "../core/run/run.ts";

/** A run that has come to its end, with all its stages. */
export interface Finished {
  run: Run & { closing: Closing };
  stages: readonly StageRecord[];
}

const MOST_FRAMES = 50_000;
/** Analytics counts a run a moment after it closes. One that waits longer has been counted by another process. */
const KEPT_MS = 5000;

/** The runs after a conversation's first that this process has just closed, by id. Analytics need not read them back. */
export type JustClosed = LRUCache<string, Finished>;

export function newJustClosed(): JustClosed {
  return new LRUCache({
    maxSize: MOST_FRAMES,
    sizeCalculation: ({ stages }) => 1 + sumOf(stages, ({ frames }) => frames.length),
    ttl: KEPT_MS,
    ttlAutopurge: true,
  });
}
