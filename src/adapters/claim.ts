import type { Delivery } from "../core/ports/bus.ts";
import type { Clock } from "../core/ports/clock.ts";
import type { Queued, Store } from "../core/ports/store.ts";

/** How long a batch is kept from other processes. Work that outlasts it is only repeated, which is harmless. */
const LEASE_MS = 5000;
const RETRY_MS = 1000;

export interface OutboxClaim {
  topic: string;
  limit: number;
  scope?: readonly string[] | undefined;
  except?: readonly string[] | undefined;
}

/**
 * Leases a topic's oldest messages in the outbox, and removes them once `carry` has resolved. If it rejects, they and
 * the later messages of their keys wait a moment. Resolves to whether there were any.
 */
export async function carryBatch(
  store: Store,
  clock: Clock,
  { topic, ...claim }: OutboxClaim,
  carry: (batch: readonly Queued[]) => Promise<void>,
): Promise<boolean> {
  const wanted = { ...claim, now: clock.now() };
  // Look before taking the lock, so that an idle process holds up no other.
  if ((await store.outbox.ready(topic, { ...wanted, limit: 1 })).length === 0) return false;
  const batch = await store.transaction(async (tx) => {
    await tx.lock("topic", [topic]);
    const ready = await tx.outbox.ready(topic, wanted);
    await tx.outbox.hold(idsOf(ready), clock.now() + LEASE_MS);
    return ready;
  });
  if (batch.length === 0) return false;
  try {
    await carry(batch);
  } catch (error) {
    await store.outbox.hold(idsOf(batch), clock.now() + RETRY_MS);
    throw error;
  }
  await store.outbox.remove(idsOf(batch));
  return true;
}

/** A message as its subscriber would get it. */
export function asDelivery({ topic, key, value, headers = {} }: Omit<Queued, "id">): Delivery {
  return { topic, key, value: Buffer.from(value), headers };
}

function idsOf(batch: readonly Queued[]): number[] {
  return batch.map(({ id }) => id);
}
