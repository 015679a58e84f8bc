import { randomUUID } from "node:crypto";
import { startTrigger } from "../consumers/roles.ts";
import { sumOf } from "../core/collections.ts";
import type { Round } from "../core/conversation/round.ts";
import { LimitError } from "../core/limits.ts";
import { type Outgoing, RECEIPT_HEADER, roundMessage } from "../core/messages.ts";
import type { Receipt } from "../core/ports/store.ts";
import { spanning } from "../core/ports/tracer.ts";
import { TRACE_HEADER } from "../core/run/trace.ts";
import { byteLength } from "../core/text.ts";
import type { Assize } from "./open.ts";
import { OutagePoller } from "./outage-poller.ts";

const POLL_MS = 10;
/** What a broker takes by default. It holds without one too, so that a producer that works on a laptop works on Kafka. */
const ROUND_BYTES = 1_000_000;
/** A round is copied several times on its way into the store, so a long conversation goes in lots of about this size. */
export const LOT_LENGTH = 4 * 1024 * 1024;

export interface Landing {
  /** How many new rounds the store has for them. */
  landed: number;
  refusals: string[];
}

/** Makes rounds durable, for the trigger to store in its own time. If one is too large for a broker, none is taken. */
export async function publishRounds(
  { bus, store, tracer }: Assize,
  rounds: readonly Round[],
  caller: string | undefined,
): Promise<void> {
  const messages = rounds.map(roundMessage);
  const large = messages.find(({ value }) => byteLength(value) > ROUND_BYTES);
  if (large)
    throw new LimitError(`a round of "${large.key}" is over ${ROUND_BYTES} bytes. Send its steps in several rounds.`);
  const span = tracer?.start("intake", caller, { space: store.space, rounds: rounds.length });
  const traceparent = span?.traceparent ?? caller;
  await spanning(span, () =>
    bus.publish(
      traceparent ? messages.map((message) => ({ ...message, headers: { [TRACE_HEADER]: traceparent } })) : messages,
    ),
  );
}

/** Publishes rounds and waits until the trigger has dealt with each. It takes up no other rounds that may be waiting. */
export async function landRounds(assize: Assize, rounds: readonly Round[], signal?: AbortSignal): Promise<Landing> {
  const receipts: Receipt[] = [];
  for (const lot of lotsOf(rounds))
    for (const receipt of await landMessages(assize, lot, signal)) receipts.push(receipt);
  return {
    landed: sumOf(receipts, ({ landed }) => landed),
    refusals: receipts.flatMap(({ refusal }) => refusal ?? []),
  };
}

function* lotsOf(rounds: readonly Round[]): Generator<Outgoing[]> {
  const lot: Outgoing[] = [];
  let length = 0;
  for (const round of rounds) {
    const message = roundMessage(round);
    lot.push(message);
    length += message.value.length;
    if (length < LOT_LENGTH) continue;
    yield lot.splice(0);
    length = 0;
  }
  if (lot.length > 0) yield lot;
}

/** The same for one lot of rounds, as messages. It gives a receipt for each, in their order. */
export async function landMessages(assize: Assize, lot: readonly Outgoing[], signal?: AbortSignal): Promise<Receipt[]> {
  const { bus, store, clock, cluster } = assize;
  const scope = randomUUID();
  const messages = lot.map((message, index) => ({
    ...message,
    scope,
    headers: { [RECEIPT_HEADER]: `${scope}/${index}` },
  }));
  const awaited = new Set(messages.map(({ headers }) => headers[RECEIPT_HEADER]));
  const receipts = new Map<string, Receipt>();

  await cluster?.assertServed(["rounds"], signal);
  await bus.publish(messages);
  const trigger = cluster ? undefined : await startTrigger(assize, () => [scope]);
  const poller = new OutagePoller(store);
  try {
    while (awaited.size > 0) {
      await poller.pause(POLL_MS, signal);
      await cluster?.assertServed(["rounds"], signal);
      for (const receipt of await store.receipts.collect([...awaited], clock.now()))
        if (awaited.delete(receipt.id)) receipts.set(receipt.id, receipt);
    }
  } finally {
    poller.end();
    await trigger?.stop();
  }
  return messages.flatMap(({ headers }) => receipts.get(headers[RECEIPT_HEADER]) ?? []);
}
