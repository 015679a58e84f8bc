import type { Logger } from "pino";
import type { Outgoing } from "../core/messages.ts";
import type { Bus, Subscriber, Subscription } from "../core/ports/bus.ts";
import type { Clock } from "../core/ports/clock.ts";
import type { Store } from "../core/ports/store.ts";
import { isTopicOfEachSpace, splitTopic } from "../core/spaces.ts";
import { asDelivery, carryBatch } from "./claim.ts";
import { Loop } from "./loop.ts";

const BATCH = 200;
const SMALL_BATCH = 50;
/** How soon another process's messages are noticed. This process's own are noticed at once. */
const POLL_MS = 200;
const ASLEEP_MS = 60_000;

/** The bus with no broker: the outbox is the queue, consumed in place under leases. Processes may share it. */
export class EmbeddedBus implements Bus {
  /** Each with its topic. */
  readonly #subscriptions = new Map<Subscription, string>();
  /** One poll serves them all. */
  #polling: Loop | undefined;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  publish(messages: readonly Outgoing[]): Promise<void> {
    return this.store.transaction((tx) => tx.outbox.add(messages));
  }

  async subscribe(subscriber: Subscriber): Promise<Subscription> {
    const { topic, givesWay = false } = subscriber;
    const loop = new Loop(() => this.#deliver(subscriber), {
      givesWay,
      pauseMs: ASLEEP_MS,
      onError: (error) => this.log.error({ topic, err: error }, "a batch failed and will come again"),
    });
    const unlisten = this.store.onSent((topics) => [...topics].some(isNameOf(topic)) && loop.wake());
    const subscription: Subscription = {
      wake: () => loop.wake(),
      stop: async () => {
        unlisten();
        await Promise.all([loop.stop(), this.#drop(subscription)]);
      },
    };
    this.#subscriptions.set(subscription, topic);
    this.#polling ??= new Loop(() => this.#poll(), {
      pauseMs: POLL_MS,
      onError: (error) => this.log.error({ err: error }, "messages could not be looked for"),
    });
    return subscription;
  }

  lag(): Promise<Record<string, number>> {
    return this.store.outbox.depths();
  }

  /** It is up whenever the store is. */
  async ping(): Promise<void> {}

  async close(): Promise<void> {
    await Promise.all([...this.#subscriptions.keys()].map((subscription) => subscription.stop()));
  }

  async #poll(): Promise<boolean> {
    const waiting = await this.store.outbox.topics();
    for (const [subscription, topic] of this.#subscriptions) if (waiting.some(isNameOf(topic))) subscription.wake();
    return false;
  }

  /** The poll ends with the last subscription, or it would keep the process alive. */
  async #drop(subscription: Subscription): Promise<void> {
    this.#subscriptions.delete(subscription);
    if (this.#subscriptions.size > 0) return;
    const polling = this.#polling;
    this.#polling = undefined;
    await polling?.stop();
  }

  async #deliver({ topic, scope, except, room, givesWay, handle }: Subscriber): Promise<boolean> {
    const claim = {
      limit: Math.min(room?.() ?? BATCH, givesWay ? SMALL_BATCH : BATCH),
      scope: scope?.(),
      except: except?.(),
    };
    if (claim.limit <= 0 || claim.scope?.length === 0) return false;
    // A batch from each space in turn, so that one's backlog holds up no other.
    const names = isTopicOfEachSpace(topic) ? (await this.store.outbox.topics()).filter(isNameOf(topic)) : [topic];
    let found = false;
    for (const name of names)
      if (await carryBatch(this.store, this.clock, { ...claim, topic: name }, (batch) => handle(batch.map(asDelivery))))
        found = true;
    return found;
  }
}

function isNameOf(topic: string): (name: string) => boolean {
  return (name) => splitTopic(name).topic === topic;
}
