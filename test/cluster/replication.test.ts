import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { kafkaProducer } from "../../src/adapters/kafka/sender.ts";
import { distinct } from "../../src/core/collections.ts";
import { numbers } from "../adapters/contracts/bus.ts";
import { aMessage } from "../adapters/contracts/records.ts";
import { audit } from "../faults/support/audit.ts";
import { Ordeal } from "../faults/support/ordeal.ts";
import { eventually } from "../support/serving.ts";
import { startCluster } from "./support/cluster.js";
import { adminOf, contents, installation, outsider } from "./support/installation.ts";
import { startReplicatedKafka } from "./support/kafka.js";
import { run } from "./support/servers.js";

/** `ASSIZE_CONVERSATIONS=250` is a long run, with a kill for each 50. */
const { ASSIZE_CONVERSATIONS: wanted, ASSIZE_SEEDS: seed = 1 } = process.env;
const conversations = Number(wanted ?? 16);
const waves = Math.max(2, Math.ceil(conversations / 50));

let cluster = null;
beforeAll(async () => {
  cluster = await startCluster(startReplicatedKafka);
}, 600_000);
afterAll(() => cluster?.close());

/** The partitions of all topics, the groups' offsets among them. */
async function partitionsOf(kafka) {
  const admin = outsider(kafka).admin();
  try {
    await admin.connect();
    const { topics } = await admin.fetchTopicMetadata({ topics: await admin.listTopics() });
    return topics.flatMap(({ name, partitions }) => partitions.map((partition) => ({ name, ...partition })));
  } finally {
    await admin.disconnect();
  }
}

it("sends all of a batch when a partition has moved to a broker that takes another part of it", async () => {
  const kafka = { brokers: cluster.kafka.brokers, topic_prefix: "moved." };
  const topic = "moved.rounds";
  const admin = await adminOf(kafka);
  const replicaAssignment = [0, 1].map((partition) => ({ partition, replicas: [partition, 2] }));
  await admin.createTopics({ topics: [{ topic, replicaAssignment }], waitForLeaders: false });
  onTestFinished(() => admin.deleteTopics({ topics: [topic], timeout: 30_000 }));
  /** Each broker learns of a change in its own time. */
  async function ledBy(...leaders) {
    for (const { brokers } of cluster.kafka.nodes) {
      const asked = async () => JSON.parse((await run("kcat", ["-LJ", "-b", brokers[0], "-t", topic])).stdout);
      const partitions = leaders.map((leader) => ({ leader }));
      await eventually(asked).toMatchObject({ topics: [{ partitions }] });
    }
  }
  const producer = kafkaProducer(kafka);
  onTestFinished(() => producer.close());
  const send = (values) => producer.publish(values.map((value) => aMessage(value, value)));
  const values = numbers(40);
  await ledBy(0, 1);
  await eventually(() => send(values.slice(0, 20))).toBeUndefined();

  const partitionAssignment = [{ partition: 1, replicas: [0, 2] }];
  await admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment }], timeout: 30_000 });
  await ledBy(0, 0);
  await send(values.slice(20));

  expect(new Set((await contents(kafka, "rounds")).map(String))).toEqual(new Set(values));
});

it(
  `loses nothing of ${conversations} conversations on three brokers, and works on while a leader is dead`,
  async () => {
    const config = await installation({ session_timeout: "10s", partitions: 3 }, cluster);
    const layout = [
      ["web", "trigger", "worker"],
      ["trigger", "coordinator", "exporter"],
    ];
    const ordeal = await Ordeal.start({ seed: Number(seed), layout, config, timeouts: { call: "15s", export: "10s" } });
    await ordeal.until("all roles", () => ordeal.fleet.serving("trigger").length === 2);
    // The first victim leads `rounds`, the next coordinates groups, and so on.
    const topics = ["rounds", "__consumer_offsets", "stage-calls.scripted", "runs-closed", "stage-results"];

    for (let wave = 0; wave < waves; wave++) {
      let partitions = [];
      const inSync = async () => {
        partitions = await partitionsOf(config.kafka);
        return partitions.every(({ isr }) => isr.length === 3);
      };
      await ordeal.until("three replicas in sync", inSync, 1000);
      const topic = topics[wave % topics.length];
      const { leader } = ordeal.dice.pick(partitions.filter(({ name }) => name.endsWith(topic)));
      const victim = cluster.kafka.nodes[leader];
      const size = Math.round((conversations * (wave + 1)) / waves) - ordeal.stories.length;
      const started = performance.now();
      await ordeal.wave(size, { "leader killed": victim.kill });
      // It stays dead until the work is done, so that only the other two can have done it.
      await ordeal.settle();
      const seconds = Math.round((performance.now() - started) / 1000);
      if (wanted) process.stderr.write(`wave ${wave + 1}, ${seconds} s: broker ${leader}, a leader of ${topic}\n`);
      if (wave < waves - 1) await victim.start();
    }

    const { violations, figures, runs } = await audit(ordeal);
    const announced = await contents(config.kafka, "runs-closed");
    if (wanted) console.log({ ...figures, announcements: announced.length });
    expect(violations).toEqual([]);
    expect(figures.faults).toEqual({ "leader killed": waves });
    const versions = distinct(announced.map((run) => JSON.stringify(run))).map((run) => JSON.parse(run).run_id);
    expect(versions.sort()).toEqual(runs.map(({ id }) => id).sort());
  },
  900_000 + conversations * 5000,
);
