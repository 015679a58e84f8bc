import type { Admin, KafkaConfig as ClientOptions, Kafka } from "kafkajs";
import type { KafkaConfig } from "../../config/cluster.ts";
import { readText } from "../../config/files.ts";
import { AssizeError, messageOf, rootCause } from "../../core/errors.ts";
import { kafkajs } from "./kafkajs.ts";
import { saslOptions } from "./sasl.ts";

/** Short, because every caller either tries again itself or has a person waiting. */
export const RETRY = { retries: 3, initialRetryTime: 150, maxRetryTime: 2000 };
const CONNECT_TIMEOUT_MS = 10_000;

/** The way to a Kafka cluster: its address, its credentials, and the names that Assize's topics have on it. */
export class Connection {
  readonly #tls: Record<string, string> | undefined;
  readonly #sasl: ClientOptions["sasl"];

  constructor(
    readonly config: KafkaConfig,
    readonly clientId = "assize",
  ) {
    const files = Object.entries(config.tls ?? {}).flatMap(([role, file]) => (file ? [[role, readText(file)]] : []));
    this.#tls = config.tls && Object.fromEntries(files);
    this.#sasl = config.sasl && saslOptions(config.sasl);
  }

  /** A new client. Consumers made by one client would share their offsets, so none is used twice. */
  client(): Kafka {
    return new kafkajs.Kafka({
      clientId: this.clientId,
      brokers: this.config.brokers,
      ssl: this.#tls,
      sasl: this.#sasl,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      retry: RETRY,
      // It would log each retry, to stdout. What it gives up on is thrown, and reported once.
      logLevel: kafkajs.logLevel.NOTHING,
    });
  }

  /** A topic's name on the cluster. The group that consumes it has the same name. */
  named(topic: string): string {
    return this.config.topic_prefix + topic;
  }

  /** Asks the cluster something, over a connection that lasts no longer. */
  async ask<T>(question: (admin: Admin) => Promise<T>): Promise<T> {
    const admin = this.client().admin();
    try {
      await admin.connect();
      return await question(admin);
    } catch (error) {
      throw this.fault(error);
    } finally {
      await admin.disconnect();
    }
  }

  /**
   * What kafkajs threw, as an error for people. No fault of the cluster's is a message's, so all count as outages. A
   * refusal by ACL does not say what was refused, so the caller says which `right` it used on which topic or its group.
   */
  fault(cause: unknown, right = "Describe", topic = "*"): AssizeError {
    if (cause instanceof AssizeError) return cause;
    const [, resource] = /^(TOPIC|GROUP)_AUTHORIZATION_FAILED$/.exec(typeOf(cause) ?? "") ?? [];
    if (resource) {
      const needed = `${right} on the ${resource.toLowerCase()} ${this.named(topic)}`;
      return new AssizeError("unavailable", `Kafka's ACLs refuse this account. It needs ${needed}.`, { cause });
    }
    const root = rootCause(cause);
    const why = messageOf(root).replace(/^Connection error: $/, "the connection was refused");
    const { brokers } = this.config;
    return new AssizeError(
      "unavailable",
      `Kafka at ${brokers.join(", ")} is unavailable: ${why}${this.#hint(why, typeOf(cause))}`,
      {
        cause,
      },
    );
  }

  /** A listener that wants other security than it gets only hangs up. */
  #hint(why: string, type = ""): string {
    if (/^kafka\.sasl/.test(why)) return "";
    // kafkajs drops the broker's answer, which is most often a refusal.
    if (/find group coordinator/.test(why))
      return `. If it is up, check that its ACLs give Describe and Read on the groups ${this.named("*")}.`;
    if (/certificate/i.test(why)) return ". Check kafka.tls.";
    if (/SASL/.test(why + type)) return ". Check kafka.sasl.";
    if (/Closed connection|ECONNRESET|before secure TLS/.test(why))
      return ". If it is up, check that kafka.tls and kafka.sasl match its listener.";
    return "";
  }
}

/** The protocol's name for what went wrong, such as `MESSAGE_TOO_LARGE`. */
export function typeOf(error: unknown): string | undefined {
  return (Object(rootCause(error)) as { type?: string }).type;
}
