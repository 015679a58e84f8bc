import { setTimeout as sleep } from "node:timers/promises";
import type { Admin } from "kafkajs";
import type { KafkaConfig } from "../../config/cluster.ts";
import { sumOf } from "../../core/collections.ts";
import { AssizeError, messageOf, rootCause } from "../../core/errors.ts";
import { callsTopic, TOPICS } from "../../core/messages.ts";
import { splitTopic } from "../../core/spaces.ts";
import { counted } from "../../core/text.ts";
import { Connection, typeOf } from "./connection.ts";

const POLL_MS = 100;
const PATIENCE_MS = 20_000;

/** The topics that every installation has. Those of calls follow from its evaluators. */
export const FIXED_TOPICS = Object.keys(TOPICS).filter((topic) => topic !== "stage-calls");

/** Those that are for others to read. */
const OUTPUTS = ["runs-closed", "dead-letters"];

/** Creates those of some topics that are missing. Where all exist, it needs no right to create any. */
export function ensureTopics(connection: Connection, topics: readonly string[]): Promise<void> {
  const { partitions, replication } = connection.config;
  return connection.ask(async (admin) => {
    const existing = await admin.listTopics();
    const missing = topics.map((topic) => connection.named(topic)).filter((name) => !existing.includes(name));
    if (missing.length === 0) return;
    const wanted = missing.map((topic) => ({ topic, numPartitions: partitions, replicationFactor: replication }));
    // On KRaft, kafkajs's own wait for leaders can fail on a topic that it has just made.
    await admin.createTopics({ topics: wanted, waitForLeaders: false }).catch((cause) => {
      // A topic that the account may not describe is not listed, so it may well exist.
      if (typeOf(cause)?.endsWith("AUTHORIZATION_FAILED")) {
        const message = `Kafka's ACLs let this account neither see nor create ${missing.join(", ")}. Grant it rights there, with Create unless you create topics by hand.`;
        throw new AssizeError("unavailable", message, { cause });
      }
      if (!/^(INVALID_|POLICY_)/.test(typeOf(cause) ?? "")) throw cause;
      const advice = "Check kafka.partitions and kafka.replication, or create the topics by hand.";
      const message = `Kafka refuses to create ${missing.join(", ")}: ${messageOf(rootCause(cause))}. ${advice}`;
      throw new AssizeError("bad_config", message, { cause });
    });
    // Metadata names a leader before that broker is ready to lead, and only a ready one gives offsets.
    for (const name of missing) await onceSettled(() => admin.fetchTopicOffsets(name));
  });
}

/** Asks until there is an answer. A new topic takes a moment to be known, as does a new cluster's group coordinator. */
async function onceSettled<T>(ask: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(POLL_MS)) {
    try {
      return await ask();
    } catch (error) {
      if (Date.now() > deadline || typeOf(error)?.endsWith("AUTHORIZATION_FAILED")) throw error;
    }
  }
}

/** The topics that have the installation's prefix, without it. */
export async function ownTopics({ config: { topic_prefix: prefix } }: Connection, admin: Admin): Promise<string[]> {
  return (await admin.listTopics()).flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
}

/** How many messages on each topic that Assize consumes its group has not acknowledged. */
export function lagOf(connection: Connection): Promise<Record<string, number>> {
  return connection.ask(async (admin) => {
    const topics = (await ownTopics(connection, admin)).filter((name) => {
      const { topic } = splitTopic(name);
      return (FIXED_TOPICS.includes(topic) && !OUTPUTS.includes(topic)) || topic.startsWith(callsTopic(""));
    });
    const lags = topics.sort().map(async (topic) => [topic, await unacknowledged(admin, connection.named(topic))]);
    // None may still be asking when the connection is closed, or it would open another.
    await Promise.allSettled(lags);
    return Object.fromEntries(await Promise.all(lags));
  });
}

async function unacknowledged(admin: Admin, name: string): Promise<number> {
  const [group] = await admin.fetchOffsets({ groupId: name, topics: [name] });
  const committed = new Map(group?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
  // A new leader's end can be behind what was committed, which must not hide another partition's lag.
  return sumOf(await admin.fetchTopicOffsets(name), ({ partition, low, high }) =>
    Math.max(0, Number(high) - Math.max(Number(low), committed.get(partition) ?? 0)),
  );
}

/** The client ids of those who consume each of some topics now. */
export function consumersOf(connection: Connection, topics: readonly string[]): Promise<Map<string, string[]>> {
  return connection.ask(async (admin) => {
    // kafkajs finds a group only among the brokers that it has already heard of.
    await admin.describeCluster();
    const { groups } = await onceSettled(() => admin.describeGroups(topics.map((topic) => connection.named(topic))));
    const membersOf = (topic: string) => groups.find(({ groupId }) => groupId === connection.named(topic))?.members;
    return new Map(topics.map((topic) => [topic, membersOf(topic)?.map(({ clientId }) => clientId) ?? []]));
  });
}

/** Says in a line what is at the configured address, and changes nothing there. Throws, saying why, if nothing answers. */
export async function checkBroker(config: KafkaConfig): Promise<string> {
  const connection = new Connection(config);
  const { brokers, names } = await connection.ask(async (admin) => ({
    ...(await admin.describeCluster()),
    names: await admin.listTopics(),
  }));
  const found = `${counted(brokers.length, "broker")} at ${config.brokers.join(", ")}`;
  const missing = FIXED_TOPICS.map((topic) => connection.named(topic)).filter((name) => !names.includes(name));
  if (missing.length > 0) return `${found}; \`assize serve\` will create ${missing.join(", ")}`;
  const triggers = (await consumersOf(connection, ["rounds"])).get("rounds")?.length ?? 0;
  return `${found}; ${connection.named("rounds")} has ${counted(triggers, "consumer")}`;
}
