import { setTimeout as sleep } from "node:timers/promises";
import type { Admin } from "kafkajs";
import type { Logger } from "pino";
import type { KafkaConfig } from "../../config/cluster.ts";
import { distinct } from "../../core/collections.ts";
import { AssizeError, messageOf } from "../../core/errors.ts";
import { callsTopic, type Outgoing } from "../../core/messages.ts";
import type { Bus, Delivery, Subscriber, Subscription } from "../../core/ports/bus.ts";
import type { Clock } from "../../core/ports/clock.ts";
import type { Store } from "../../core/ports/store.ts";
import { isTopicOfEachSpace, splitTopic } from "../../core/spaces.ts";
import { asDelivery } from "../claim.ts";
import { Loop } from "../loop.ts";
import { Connection } from "./connection.ts";
import { Relay } from "./relay.ts";
import { overLimit, type Refused, Sender } from "./sender.ts";
import { KafkaSubscription } from "./subscription.ts";
import { consumersOf, ensureTopics, FIXED_TOPICS, lagOf, ownTopics } from "./topics.ts";

/** How long a topic may have no consumer, as while `serve` starts or restarts, before a command gives up on it. */
const UNSERVED_MS = 10_000;
const UNSERVED_POLL_MS = 500;
const SERVED_FOR_MS = 5000;
/** How soon the topics of a new space are noticed. */
const NEW_SPACE_MS = 3000;

export interface KafkaSurroundings {
  store: Store;
  clock: Clock;
  log: Logger;
  /** Makes a dead letter of a message that is too large to send or to read. */
  deadLetter(delivery: Delivery, why: string): Promise<void>;
}

/** The bus on Kafka. It connects when it is first used, so a command that only reads the store needs no broker. */
export class KafkaBus implements Bus {
  readonly #connection: Connection;
  readonly #sender: Sender;
  readonly #relay: Relay;
  readonly #health: BrokerHealthCheck;
  readonly #subscriptions = new Set<Subscription>();
  readonly #servedAt = new Map<string, number>();

  constructor(
    config: KafkaConfig,
    private readonly around: KafkaSurroundings,
  ) {
    // The client id names the store, so that processes which share topics can see whether they share that too.
    this.#connection = new Connection(config, `assize-${around.store.id}`);
    this.#sender = new Sender(this.#connection);
    this.#health = new BrokerHealthCheck(this.#connection);
    this.#relay = new Relay(around.store, around.clock, around.log, (messages) => this.publish(messages));
  }

  async publish(messages: readonly Outgoing[]): Promise<void> {
    for (const refused of await this.#sender.send(messages)) await this.#setAside(refused);
  }

  async subscribe(subscriber: Subscriber): Promise<Subscription> {
    const { topic } = subscriber;
    await ensureTopics(this.#connection, distinct([...FIXED_TOPICS, topic]));
    await this.#unserved([topic]);
    this.#relay.sweep();
    const handle = (batch: readonly Delivery[]) => this.#withinLimit(batch).then((rest) => subscriber.handle(rest));
    const join = (name: string) =>
      new KafkaSubscription(this.#connection, { ...subscriber, topic: name, handle }, this.around.log);
    const subscription = isTopicOfEachSpace(topic) ? this.#inEverySpace(topic, join) : join(topic);
    this.#subscriptions.add(subscription);
    return subscription;
  }

  /** Those still in the outbox count too. */
  async lag(): Promise<Record<string, number>> {
    const unsent = await this.around.store.outbox.depths();
    const lag = await lagOf(this.#connection);
    for (const [topic, depth] of Object.entries(unsent)) lag[topic] = (lag[topic] ?? 0) + depth;
    return lag;
  }

  ping(): Promise<void> {
    return this.#health.check();
  }

  /** Throws, saying what to start, if nobody consumes one of these topics. It asks seldom, so a waiting loop may call it. */
  async assertServed(topics: readonly string[], signal?: AbortSignal): Promise<void> {
    const started = Date.now();
    const doubtful = topics.filter((topic) => started - (this.#servedAt.get(topic) ?? 0) > SERVED_FOR_MS);
    if (doubtful.length === 0) return;
    for (let [topic] = await this.#unserved(doubtful); topic; [topic] = await this.#unserved(doubtful)) {
      if (Date.now() - started > UNSERVED_MS) {
        const where = `${this.#connection.named(topic)} at ${this.#connection.config.brokers.join(", ")}`;
        throw new AssizeError(
          "unavailable",
          `nothing consumes ${where}. Start \`assize serve\` with ${roleFor(topic)}.`,
        );
      }
      await sleep(UNSERVED_POLL_MS, undefined, { signal });
    }
    for (const topic of doubtful) this.#servedAt.set(topic, Date.now());
  }

  async close(): Promise<void> {
    await Promise.all([...this.#subscriptions].map((subscription) => subscription.stop()));
    await this.#relay.stop();
    await Promise.all([this.#sender.close(), this.#health.close()]);
  }

  /** Joins a topic's group in each space that has the topic, now or later. Making the topic is all that a space takes. */
  #inEverySpace(topic: string, join: (name: string) => Subscription): Subscription {
    const joined = new Map([[topic, join(topic)]]);
    const look = async () => {
      for (const name of await this.#health.topics())
        if (splitTopic(name).topic === topic && !joined.has(name)) joined.set(name, join(name));
      return false;
    };
    const looking = new Loop(look, {
      pauseMs: NEW_SPACE_MS,
      onError: (error) => this.around.log.debug({ topic, reason: messageOf(error) }, "topics could not be listed"),
    });
    return {
      wake() {
        for (const subscription of joined.values()) subscription.wake();
      },
      async stop() {
        const stopJoined = () => Promise.all([...joined.values()].map((subscription) => subscription.stop()));
        // At once, so that no further batch is handled while the topics are being listed, and again for any that this finds.
        await Promise.all([stopJoined(), looking.stop().then(stopJoined)]);
      },
    };
  }

  /** The topics that nobody consumes. Throws if a consumer has another store: each would hold half of every conversation. */
  async #unserved(topics: readonly string[]): Promise<string[]> {
    const consumers = await consumersOf(this.#connection, topics);
    const foreign = topics.find((topic) => consumers.get(topic)?.some((id) => id !== this.#connection.clientId));
    if (foreign) {
      throw new AssizeError(
        "bad_config",
        `${this.#connection.named(foreign)} is consumed by a process with another store. Give both the same store.url (or --data), or each its own kafka.topic_prefix.`,
      );
    }
    return topics.filter((topic) => !consumers.get(topic)?.length);
  }

  /** The broker limits only the compressed size of a message. */
  async #withinLimit(batch: readonly Delivery[]): Promise<Delivery[]> {
    const within: Delivery[] = [];
    for (const delivery of batch) {
      const why = overLimit(this.#connection, delivery.cut?.size ?? delivery.value.length) ?? delivery.cut?.why;
      if (why) await this.around.deadLetter(delivery, why);
      else within.push(delivery);
    }
    return within;
  }

  /** A dead letter is in the store already. If it is too large to announce, it is announced without its bytes. */
  async #setAside({ message, why }: Refused): Promise<void> {
    if (splitTopic(message.topic).topic !== "dead-letters") return this.around.deadLetter(asDelivery(message), why);
    await this.#sender.send([
      { ...message, value: JSON.stringify({ ...JSON.parse(message.value), bytes: undefined }) },
    ]);
  }
}

function roleFor(topic: string): string {
  const calls = callsTopic("");
  if (topic.startsWith(calls)) return `a worker for the evaluator "${topic.slice(calls.length)}"`;
  return topic === "rounds" ? "the trigger role" : "the coordinator role";
}

/** Asks whether the cluster answers, over a connection that is kept for as long as it does. */
class BrokerHealthCheck {
  #admin: Admin | undefined;
  #checking: Promise<void> | undefined;

  constructor(private readonly connection: Connection) {}

  /** Rejects if there is no answer. Callers that overlap share one question. */
  check(): Promise<void> {
    this.#checking ??= this.#ask().finally(() => {
      this.#checking = undefined;
    });
    return this.#checking;
  }

  /** The installation's topics, without their prefix. */
  async topics(): Promise<string[]> {
    await this.check();
    return this.#admin ? ownTopics(this.connection, this.#admin) : [];
  }

  /** Waits for a question that is under way, which would otherwise connect again. */
  async close(): Promise<void> {
    await this.#checking?.catch(() => {});
    await this.#hangUp();
  }

  async #ask(): Promise<void> {
    if (await this.#admin?.describeCluster().catch(() => this.#hangUp())) return;
    // Only a new connection tells whether the cluster is down, and why.
    this.#admin = this.connection.client().admin();
    try {
      await this.#admin.connect();
      await this.#admin.describeCluster();
    } catch (error) {
      await this.#hangUp();
      throw this.connection.fault(error);
    }
  }

  async #hangUp(): Promise<void> {
    const admin = this.#admin;
    this.#admin = undefined;
    await admin?.disconnect();
  }
}
