import { type ConversationRecord, newRecord } from "../core/conversation/chain.ts";
import { NO_HEAD } from "../core/conversation/round.ts";
import type { Transaction } from "../core/ports/store.ts";
import { isDocumentId } from "../core/run/run.ts";
import { countChangesOf } from "./analytics/analytics.ts";
import { type Counting, rewordPatterns } from "./patterns/count.ts";
import type { Services } from "./services.ts";

const EXPIRED_AT_ONCE = 50;

/**
 * Erases the text of conversations or documents, and leaves each conversation a tombstone. Their figures stay, so that
 * the bill does not shrink. What is `expired` may resume, and keeps its attributes. What is `erased` never does.
 */
export async function forget(
  tx: Transaction,
  services: Counting,
  ids: readonly string[],
  how: "expired" | "erased",
): Promise<void> {
  const { clock, folds } = services;
  const placing = await tx.patterns.batch();
  const locked = placing ? [...ids, placing.document] : ids;
  // In the order in which the receivers, the coordinator and the analytics consumer take them.
  await tx.lock("published", locked);
  await tx.lock("conversation", locked);
  const runs = new Map<string, string[]>();
  for (const id of ids) runs.set(id, await tx.eraser.runsOf(id));
  await tx.lock("run", [...runs.values(), placing?.run ?? []].flat());
  await countChangesOf(tx, services, ids);
  const isReworded = await rewordPatterns(tx, ids);
  // The findings that a model is placing go too, if they or the patterns beside them hold these conversations' words.
  const batch = await tx.patterns.batch();
  if (batch && (isReworded || [batch.document, ...batch.conversations].some((id) => ids.includes(id)))) {
    await tx.patterns.saveBatch(undefined);
    if (!ids.includes(batch.document)) await forget(tx, services, [batch.document], "expired");
  }

  const now = clock.now();
  for (const [id, own] of runs) await (how === "erased" ? tx.eraser.erase(id, own, now) : tx.eraser.expire(id, own));
  const stored = new Map((await tx.conversations.get(ids)).map((record) => [record.id, record]));
  // A document is never replayed: it comes again only when someone asks for it to be judged again.
  const records = ids.flatMap(
    (id) => stored.get(id) ?? (isDocumentId(id) ? [] : newRecord({ v: 1, conversation: id, steps: [] }, now)),
  );
  await tx.conversations.save(records.map((record) => tombstoneOf(record, how, now)));
  await tx.totals.note(ids.map((conversation) => ({ conversation })));
  await countChangesOf(tx, services, ids);
  tx.afterCommit(() => folds.drop(tx.space, ids));
}

function tombstoneOf(record: ConversationRecord, how: "expired" | "erased", now: number): ConversationRecord {
  const tombstone = { ...record, title: undefined, updatedAt: now, forgotten: true };
  return how === "expired"
    ? { ...tombstone, erased: record.head.round }
    : { ...tombstone, head: NO_HEAD, attributes: {}, held: 0, gaps: [], late: [], erased: 0 };
}

/** Forgets some of what has been left alone for longer than `retentionMs`, and resolves to how much that was. */
export async function expire(services: Services, retentionMs: number): Promise<number> {
  const before = services.clock.now() - retentionMs;
  const ids = await services.store.eraser.expired(before, EXPIRED_AT_ONCE);
  if (ids.length === 0) return services.store.transaction((tx) => tx.eraser.eraseStrays(before));
  return services.store.transaction(async (tx) => {
    await tx.lock("published", ids);
    await tx.lock("conversation", ids);
    // One may have grown while this waited for its lock, or have spans that are about to become a round.
    const records = await tx.conversations.get(ids);
    const grown = new Set([
      ...records.flatMap(({ id, updatedAt, held }) => (updatedAt < before && held === 0 ? [] : id)),
      ...(await tx.inbox.ofBatches("filed", ids)).map(({ batch }) => batch),
    ]);
    const quiet = ids.filter((id) => !grown.has(id));
    await forget(tx, services, quiet, "expired");
    return quiet.length;
  });
}
