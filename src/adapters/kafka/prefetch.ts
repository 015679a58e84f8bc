import { sumOf } from "../../core/collections.ts";
import type { Delivery } from "../../core/ports/bus.ts";

/** Fetching runs this far ahead of handling. */
const AHEAD = { messages: 4000, bytes: 16 * 1024 * 1024 };
/** A batch is one transaction, which holds a lock for each conversation or run in it. */
const BATCH = { messages: 500, bytes: 4 * 1024 * 1024 };

/** A place in a partition. Nothing is delivered for the marker that ends a producer's transaction. */
export interface FetchedBatch {
  partition: number;
  /** The offset to commit once this is handled, unless a rebalance has come between. */
  next: string | undefined;
  delivery?: Delivery;
}

/** What a consumer has fetched and not yet handled, and the offsets it may commit. */
export class Prefetch {
  #waiting: FetchedBatch[] = [];
  /** The partitions of the batches in hand. */
  readonly #busy = new Set<number>();
  #bytes = 0;
  /** By partition. Its messages are handled in order, so all before these are handled too. */
  readonly uncommitted = new Map<number, string>();

  /** Whether fetching should wait. */
  get full(): boolean {
    return this.#waiting.length >= AHEAD.messages || this.#bytes >= AHEAD.bytes;
  }

  add(fetched: readonly FetchedBatch[]): void {
    for (const one of fetched) this.#waiting.push(one);
    this.#bytes += sumOf(fetched, sizeOf);
  }

  /** The oldest, of any partitions that no other batch is in hand from. Call `handled` or `release` next. */
  take(room: number): FetchedBatch[] {
    const batch: FetchedBatch[] = [];
    let bytes = 0;
    for (const one of this.#waiting) {
      if (batch.length >= Math.min(room, BATCH.messages) || bytes >= BATCH.bytes) break;
      if (this.#busy.has(one.partition)) continue;
      batch.push(one);
      bytes += sizeOf(one);
    }
    for (const { partition } of batch) this.#busy.add(partition);
    return batch;
  }

  /** Lets a batch that failed come again, before anything later of its partitions. */
  release(batch: readonly FetchedBatch[]): void {
    for (const { partition } of batch) this.#busy.delete(partition);
  }

  /** Drops a batch, and notes its offsets. */
  handled(batch: readonly FetchedBatch[]): void {
    const done = new Set(batch);
    this.#waiting = this.#waiting.filter((one) => !done.has(one));
    this.release(batch);
    this.#bytes -= sumOf(batch, sizeOf);
    for (const { partition, next } of batch) if (next !== undefined) this.uncommitted.set(partition, next);
  }

  /**
   * Forgets the offsets, since their partitions may be another member's now. The messages stay, though most will come
   * again: a fetch from another broker that was under way can move the position past them for good.
   */
  rebalanced(): void {
    this.uncommitted.clear();
    for (const one of this.#waiting) one.next = undefined;
  }
}

function sizeOf({ delivery }: FetchedBatch): number {
  return delivery?.value.length ?? 0;
}
