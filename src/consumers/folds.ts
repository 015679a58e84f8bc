import { LRUCache } from "lru-cache";
import { groupBy, sumOf } from "../core/collections.ts";
import { Conversation } from "../core/conversation/conversation.ts";
import { type Extent, isAmong, missingFrom, rangesText } from "../core/conversation/gaps.ts";
import { EMPTY_FOLD, extendFold, type Fold } from "../core/conversation/step.ts";
import { conceal, type Hiding, type Scanned } from "../core/navigation/hiding.ts";
import type { Store, Tables } from "../core/ports/store.ts";

interface Folded {
  extent: Extent;
  fold: Fold;
  bytes: number;
  /** The conversation as each set of hiding rules shows it. */
  views: Map<string, Conversation>;
  /** By the same key, and shared with the heads that this one grew from. */
  scans: Map<string, { scanned: Scanned; latest: Conversation }>;
}

/** Runs of one conversation at different heads overlap, and their folds share their steps. */
const HEADS_KEPT = 3;
const ENTRY_BYTES = 1024;
/** Most conversations end. Without this, those would fill the cache of even the quietest service. */
const UNUSED_MS = 120_000;

const keyOf = (space: string, id: string): string => JSON.stringify([space, id]);

/** Conversations at their heads, in a cache bounded by bytes. A fold is extended by new rounds, not rebuilt. */
export class Folds {
  readonly #cache: LRUCache<string, Folded[]>;

  constructor(maxBytes = 256 * 1024 * 1024) {
    this.#cache = new LRUCache({
      maxSize: maxBytes,
      ttl: UNUSED_MS,
      updateAgeOnGet: true,
      // One conversation larger than the whole cache must still be kept, or each of its calls would read it again.
      sizeCalculation: (heads) => Math.min(maxBytes, ENTRY_BYTES + Math.max(...heads.map(({ bytes }) => bytes))),
    });
  }

  /** A conversation as far as an extent reaches, without what is hidden. */
  async at(tables: Tables, id: string, extent: Extent, hiding: Hiding): Promise<Conversation> {
    const { fold, views, scans } = await this.#folded(tables, id, extent);
    const key = JSON.stringify(hiding);
    const known = views.get(key);
    if (known) return known;
    const { scanned = new Map(), latest } = scans.get(key) ?? {};
    const view = conceal(Conversation.fromFold(id, fold, latest), hiding, scanned, latest);
    scans.set(key, { scanned, latest: view });
    views.set(key, view);
    return view;
  }

  /** The same steps as they were sent, with nothing hidden. */
  async stepsAt(tables: Tables, id: string, extent: Extent): Promise<Fold> {
    return (await this.#folded(tables, id, extent)).fold;
  }

  /** Lets go of some conversations of a space. */
  drop(space: string, ids: readonly string[]): void {
    for (const id of ids) this.#cache.delete(keyOf(space, id));
  }

  /** Lets go of the conversations that have long been unused. */
  dropUnused(): void {
    this.#cache.purgeStale();
  }

  /** Lets go of the conversations that have been forgotten, whichever process did that. */
  async dropForgotten(store: Store): Promise<void> {
    const held = [...this.#cache.keys()].map((key): [space: string, id: string] => JSON.parse(key));
    for (const [space, own] of groupBy(held, ([space]) => space))
      await this.#dropForgotten(
        store.in(space),
        own.map(([, id]) => id),
      );
  }

  async #dropForgotten({ space, conversations }: Tables, ids: readonly string[]): Promise<void> {
    const records = await conversations.get(ids);
    const holdsErased = (id: string, erased: number) =>
      this.#cache.peek(keyOf(space, id))?.some(({ extent }) => (extent.erased ?? 0) < erased);
    this.drop(
      space,
      records.flatMap(({ id, forgotten, erased }) => (forgotten || holdsErased(id, erased) ? id : [])),
    );
  }

  async #folded(tables: Tables, id: string, extent: Extent): Promise<Folded> {
    const { head, missing, erased } = extent;
    const heads = this.#cache.get(keyOf(tables.space, id)) ?? [];
    const [base] = heads
      .filter((one) => isStartOf(one.extent, extent))
      .toSorted((a, b) => b.extent.head.round - a.extent.head.round);
    if (base?.extent.head.round === head.round) return base;
    const stored = await tables.rounds.between(id, base?.extent.head.round ?? 0, head.round);
    // Some may have come since, but a run never changes.
    const lacking = missingFrom(extent, head.round);
    const rounds = stored.filter(({ number }) => !isAmong(lacking, number));
    const folded: Folded = {
      extent: { head, missing, erased },
      fold: extendFold(
        base?.fold ?? EMPTY_FOLD,
        rounds.map((stored) => stored.round),
      ),
      bytes: (base?.bytes ?? 0) + sumOf(rounds, ({ bytes }) => bytes),
      views: new Map(),
      scans: base?.scans ?? new Map(),
    };
    this.#cache.set(keyOf(tables.space, id), [folded, ...heads].slice(0, HEADS_KEPT));
    return folded;
  }
}

/** Whether one extent holds just what another does up to its own head. */
function isStartOf(start: Extent, whole: Extent): boolean {
  const { round } = start.head;
  const lacks = (extent: Extent) => rangesText(missingFrom(extent, round));
  return round <= whole.head.round && start.erased === whole.erased && lacks(start) === lacks(whole);
}
