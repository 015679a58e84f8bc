import type { Outgoing } from "../messages.ts";

/** A message as it arrives. Nothing about it has been checked. */
export interface Delivery {
  topic: string;
  key: string | undefined;
  value: Uint8Array;
  headers: Readonly<Record<string, string>>;
  /** Set if `value` is only the start of the message: the size of the whole, and why it was not read if it was not. */
  cut?: { size: number; why?: string } | undefined;
}

/** The pieces of work that a command run by hand has asked for. Undefined means all work. */
export type KeyScope = (() => readonly string[]) | undefined;

/** A consumer of one topic, in every space. Those of the same topic share its messages. */
export interface Subscriber {
  topic: string;
  scope?: KeyScope;
  /** Pieces of work that it leaves to other processes. A broker cannot pass over a message, and ignores this. */
  except?(): readonly string[];
  /** Its batches share a process with calls that are under way, so a bus without a broker keeps them small and lets those go first. */
  givesWay?: boolean;
  /** How many messages it can take now. While that is none, the topic waits. */
  room?(): number;
  /**
   * Resolving acknowledges the batch. If it rejects, the batch comes again later. Without `room`, batches of different
   * keys may be in hand at once.
   */
  handle(batch: readonly Delivery[]): Promise<void>;
}

export interface Subscription {
  /** Says that the subscriber may have room again. */
  wake(): void;
  /** Takes no more, and resolves when the batch in hand is done. */
  stop(): Promise<void>;
}

/** Carries messages at least once, and in order within a key. It also carries whatever is put in the store's outbox. */
export interface Bus {
  /** Resolves once the messages are durable. A handler uses its transaction's outbox instead. */
  publish(messages: readonly Outgoing[]): Promise<void>;
  subscribe(subscriber: Subscriber): Promise<Subscription>;
  /** How many messages wait on each topic. */
  lag(): Promise<Record<string, number>>;
  /** Rejects unless messages can be carried now. It costs little, so a probe may call it often. */
  ping(): Promise<void>;
  close(): Promise<void>;
}
