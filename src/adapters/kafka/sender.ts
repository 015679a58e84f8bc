import { setTimeout as sleep } from "node:timers/promises";
import type { Producer, ProducerRecord } from "kafkajs";
import type { z } from "zod";
import { KafkaConfig } from "../../config/cluster.ts";
import { backoffMs } from "../../core/backoff.ts";
import { cutByWeight, groupBy } from "../../core/collections.ts";
import { AssizeError, issuesText } from "../../core/errors.ts";
import type { Outgoing } from "../../core/messages.ts";
import { byteLength } from "../../core/text.ts";
import { Connection, RETRY, typeOf } from "./connection.ts";
import { kafkajs } from "./kafkajs.ts";
import { ensureTopics } from "./topics.ts";

/** Under a broker's default limit of about 1 MiB a batch. kafkajs splits nothing. */
const BATCH_BYTES = 900 * 1024;
/** Room for a record's framing and headers. */
const RECORD_BYTES = 256;
const TOO_LARGE = ["MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE"];
const RESEND = { firstMs: 2 * RETRY.initialRetryTime, longestMs: RETRY.maxRetryTime };

/** A message that can never be sent. */
export interface Refused {
  message: Outgoing;
  why: string;
}

/** A producer, and the topics that it has seen to exist. */
interface Link {
  producer: Promise<Producer>;
  topics: Map<string, Promise<void>>;
  /** How many sends are using it. */
  sending: number;
}

/**
 * Puts messages on their topics, in order, and acknowledged by all replicas in sync. It is not an idempotent producer:
 * every consumer drops duplicates anyway, and kafkajs's can lose the batch that follows a failure.
 */
export class Sender {
  #link: Link | undefined;

  constructor(private readonly connection: Connection) {}

  /** Resolves once all are durable but those that are too large, which it returns. */
  async send(messages: readonly Outgoing[]): Promise<Refused[]> {
    if (messages.length === 0) return [];
    this.#link ??= { producer: this.#connect(), topics: new Map(), sending: 0 };
    const link = this.#link;
    link.sending++;
    const refused: Refused[] = [];
    try {
      const producer = await link.producer;
      for (const [topic, ofTopic] of groupBy(messages, (message) => message.topic)) {
        if (!link.topics.has(topic)) link.topics.set(topic, ensureTopics(this.connection, [topic]));
        await link.topics.get(topic);
        const most = Math.min(BATCH_BYTES, this.connection.config.max_message_bytes);
        for (const batch of cutByWeight(ofTopic, most, sizeOf)) refused.push(...(await this.#fit(producer, batch)));
      }
      return refused;
    } catch (error) {
      // What a producer knows of brokers and topics may be what failed, so the next send starts afresh.
      if (this.#link === link) this.#link = undefined;
      throw this.connection.fault(error);
    } finally {
      // Sends that are under way finish first, or a topic that ACLs refuse would fail those to every other.
      if (--link.sending === 0 && this.#link !== link) await disconnect(link);
    }
  }

  /** Disconnects. A later send connects again. */
  async close(): Promise<void> {
    const link = this.#link;
    this.#link = undefined;
    if (link) await disconnect(link);
  }

  async #connect(): Promise<Producer> {
    const producer = this.connection.client().producer({
      allowAutoTopicCreation: false,
      // The Java client's: murmur2 of the key.
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
      // Its own retries lose messages: see `sendWhole`.
      retry: { retries: 0 },
    });
    try {
      await producer.connect();
    } catch (error) {
      await producer.disconnect();
      throw error;
    }
    return producer;
  }

  /** A topic may have a lower limit than the default. A batch over it is halved, and a lone message is compressed. */
  async #fit(producer: Producer, batch: readonly Outgoing[]): Promise<Refused[]> {
    const [message] = batch;
    if (!message) return [];
    if (batch.length > 1) {
      if (await this.#accepts(producer, message.topic, batch)) return [];
      const half = batch.length >> 1;
      return [...(await this.#fit(producer, batch.slice(0, half))), ...(await this.#fit(producer, batch.slice(half)))];
    }
    const bytes = byteLength(message.value);
    const why = overLimit(this.connection, bytes);
    if (why) return [{ message, why }];
    if (bytes <= BATCH_BYTES && (await this.#accepts(producer, message.topic, batch))) return [];
    if (await this.#accepts(producer, message.topic, batch, kafkajs.CompressionTypes.GZIP)) return [];
    const limit = `max.message.bytes of ${this.connection.named(message.topic)}`;
    return [{ message, why: `the message has ${bytes} bytes, and even compressed is over the ${limit}` }];
  }

  async #accepts(
    producer: Producer,
    topic: string,
    batch: readonly Outgoing[],
    compression = kafkajs.CompressionTypes.None,
  ): Promise<boolean> {
    const messages = batch.map(({ key, value, headers }) => ({ key, value, headers }));
    try {
      await sendWhole(producer, { topic: this.connection.named(topic), messages, acks: -1, compression });
      return true;
    } catch (error) {
      if (TOO_LARGE.includes(typeOf(error) ?? "")) return false;
      throw this.connection.fault(error, "Write", topic);
    }
  }
}

/** Why Assize neither sends nor reads a message of this size, if it does not. */
export function overLimit({ config: { max_message_bytes: most } }: Connection, bytes: number): string | undefined {
  return bytes > most ? `the message has ${bytes} bytes, and kafka.max_message_bytes is ${most}` : undefined;
}

/**
 * Sends a batch, and all of it again after a fault that may pass. kafkajs would skip the brokers that have answered, and so
 * report as sent the messages of a partition that has since moved to one of them.
 */
async function sendWhole(producer: Producer, record: ProducerRecord): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      await producer.send(record);
      return;
    } catch (error) {
      if (failures === RETRY.retries || !(error instanceof kafkajs.KafkaJSNumberOfRetriesExceeded)) throw error;
      await sleep(backoffMs(RESEND, failures, Math.random()));
    }
  }
}

function disconnect(link: Link): Promise<void> {
  return link.producer.then((producer) => producer.disconnect()).catch(() => {});
}

function sizeOf({ key, value }: Outgoing): number {
  return byteLength(key) + byteLength(value) + RECORD_BYTES;
}

/** Sends messages to Assize's topics, with no store. */
export interface KafkaProducer {
  /** Resolves once the messages are durable. If one is too large it rejects, after sending the others. */
  publish(messages: readonly Outgoing[]): Promise<void>;
  close(): Promise<void>;
}

/** A producer for a program that only sends. It takes the `kafka` block as it is written, and connects at first use. */
export function kafkaProducer(settings: z.input<typeof KafkaConfig>): KafkaProducer {
  const config = KafkaConfig.safeParse(settings);
  if (!config.success) throw new AssizeError("bad_config", `kafka: ${issuesText(config.error)}`);
  const sender = new Sender(new Connection(config.data));
  return {
    async publish(messages) {
      const [refused] = await sender.send(messages);
      if (refused) throw new AssizeError("bad_input", `${refused.message.key}: ${refused.why}`);
    },
    close: () => sender.close(),
  };
}
