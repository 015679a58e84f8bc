import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished } from "vitest";
import { kafkaProducer } from "../../src/adapters/kafka/sender.ts";
import { checkBroker } from "../../src/adapters/kafka/topics.ts";
import { openKafka } from "../../src/app/adapters.ts";
import { busContract, drained, listen, numbers } from "../adapters/contracts/bus.ts";
import { aMessage } from "../adapters/contracts/records.ts";
import { eventually } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";
import { adminOf, contents, installation, outsider } from "./support/installation.ts";

/** A store with no bus yet. Each `open` is another process's bus on it. */
async function newBus(settings) {
  const { kafka, store } = await installation(settings);
  const around = await workspace({ "assize.yaml": { store } }).open();
  const { config } = await workspace({ "assize.yaml": { kafka } }).open();
  async function open() {
    const bus = await openKafka(config.kafka, around);
    onTestFinished(() => bus.close());
    return bus;
  }
  return { store: around.store, kafka: config.kafka, open };
}

/** Text that does not compress to less than about this size. */
const noise = (bytes) => randomBytes(bytes).toString("base64");

async function withLimit(kafka, topics, bytes) {
  const configEntries = [{ name: "max.message.bytes", value: String(bytes) }];
  const limited = topics.map((topic) => ({ topic: kafka.topic_prefix + topic, configEntries }));
  await (await adminOf(kafka)).createTopics({ topics: limited, waitForLeaders: false });
}

busContract(newBus);

describe("topics", () => {
  it("are created under the prefix with the configured partitions, by any number of processes at once", async () => {
    const { kafka, open } = await newBus({ partitions: 3, replication: 1 });
    expect(await checkBroker(kafka)).toContain(`will create ${kafka.topic_prefix}rounds`);
    await Promise.all(numbers(3).map(async () => listen(await open())));
    const { topics } = await (await adminOf(kafka)).fetchTopicMetadata();
    const ours = topics.filter(({ name }) => name.startsWith(kafka.topic_prefix));
    expect(ours.map(({ name, partitions }) => [name.split(".")[1], partitions.length]).sort()).toEqual(
      ["dead-letters", "rounds", "run-requests", "runs-closed", "stage-results"].map((name) => [name, 3]),
    );
    await eventually(() => checkBroker(kafka)).toContain("has 3 consumers");
  });

  it("name the setting to change when the broker refuses to create them", async () => {
    const { open } = await newBus({ replication: 3 });
    await expect(listen(await open())).rejects.toThrow(/refuses to create .*kafka\.replication/);
  });

  it("are made again, and consumed, after one is deleted under a consumer", async () => {
    const { store, kafka, open } = await newBus();
    const bus = await open();
    const { values } = await listen(bus);
    await bus.publish([aMessage("k", "before")]);
    await drained(bus);
    const admin = await adminOf(kafka);
    await admin.deleteTopics({ topics: [`${kafka.topic_prefix}rounds`] });
    // What is sent while the topic is going may go with it, so the message is sent until it arrives.
    await eventually(async () => {
      await store.outbox.add([aMessage("k", "after")]);
      await sleep(200);
      return values();
    }).toContain("after");
  });

  it("are not shared with a process that has another store", async () => {
    const { kafka, open } = await newBus();
    const bus = await open();
    await listen(bus);
    await bus.assertServed(["rounds"]);
    const stranger = await (await newBus({ topic_prefix: kafka.topic_prefix })).open();
    await expect(listen(stranger)).rejects.toThrow("is consumed by a process with another store");
    await expect(stranger.assertServed(["rounds"])).rejects.toThrow("another store");
  });
});

describe("a consumer", () => {
  it("goes on with other partitions while one batch is in hand", async () => {
    const bus = await (await newBus()).open();
    let finish = null;
    const handle = () => !finish && new Promise((resolve) => (finish = resolve));
    const { values } = await listen(bus, { handle });
    await bus.publish([aMessage("k", "slow")]);
    await eventually(() => finish).not.toBeNull();

    await bus.publish([aMessage("k", "behind"), ...numbers(20).map((key) => aMessage(key, key))]);

    await eventually(values).not.toEqual([]);
    finish();
    await drained(bus);
    expect(values()[0]).toMatch(/^\d+$/);
    expect(values().filter((value) => /\D/.test(value))).toEqual(["slow", "behind"]);
  });

  it("stays in its group while its subscriber has no room for longer than the session timeout", async () => {
    const { kafka, open } = await newBus({ session_timeout: "6s" });
    const bus = await open();
    const admin = await adminOf(kafka);
    const members = async () =>
      (await admin.describeGroups([`${kafka.topic_prefix}rounds`])).groups[0].members.map(({ memberId }) => memberId);
    let room = 0;
    // More than is fetched ahead, so that fetching waits too.
    await bus.publish(numbers(9000).map((value) => aMessage(value, value)));
    const { values } = await listen(bus, { room: () => room });
    await admin.describeCluster();
    await eventually(members).toHaveLength(1);
    const before = await members();

    await sleep(9000);
    room = Infinity;

    await drained(bus);
    expect(await members()).toEqual(before);
    expect(values()).toHaveLength(9000);
  });

  it("reads only what transactions committed, and leaves no lag for their markers", async () => {
    const { kafka, open } = await newBus();
    const bus = await open();
    const { values } = await listen(bus);
    const producer = outsider(kafka).producer({ transactionalId: kafka.topic_prefix, idempotent: true });
    await producer.connect();
    onTestFinished(() => producer.disconnect());
    for (const end of ["abort", "commit"]) {
      const transaction = await producer.transaction();
      await transaction.send({ topic: `${kafka.topic_prefix}rounds`, messages: [{ key: "k", value: end }] });
      await transaction[end]();
    }
    await eventually(values).toEqual(["commit"]);
    await drained(bus);
  });
});

describe("a message too large for the broker", () => {
  it("is compressed if that makes it fit, else it becomes a dead letter and its key goes on", async () => {
    const { store, kafka, open } = await newBus();
    const { values } = await listen(await open());
    const [hopeless, squeezable] = [noise(1_500_000), "x".repeat(3_000_000)];

    await store.outbox.add(["first", hopeless, squeezable, "last"].map((value) => aMessage("k", value)));

    await eventually(() => values().map(({ length }) => length)).toEqual([5, 3_000_000, 4]);
    await eventually(() => contents(kafka, "dead-letters")).toMatchObject([
      { topic: "rounds", size: hopeless.length, reason: expect.stringContaining("max.message.bytes") },
    ]);
    const [id] = await store.deadLetters.ids();
    expect(String(await store.deadLetters.read(id, 0, 2_000_000)) === hopeless).toBe(true);
  });

  it("is found in its batch on a topic with a low limit, and announced without its bytes if need be", async () => {
    const { store, kafka, open } = await newBus();
    await withLimit(kafka, ["rounds", "dead-letters"], 20_000);
    const bus = await open();
    const { values } = await listen(bus);
    const fitting = numbers(6).map(() => noise(6000));

    await bus.publish(fitting.toSpliced(2, 0, noise(50_000)).map((value) => aMessage("k", value)));

    await eventually(values).toEqual(fitting);
    await eventually(() => store.outbox.depths()).toEqual({});
    const letters = await contents(kafka, "dead-letters");
    expect(letters.map(({ topic, bytes }) => ({ topic, bytes }))).toEqual([{ topic: "rounds" }]);
  });

  it("is an error to a producer that has no store, which sends the others", async () => {
    const { kafka } = await installation();
    const producer = kafkaProducer(kafka);
    onTestFinished(() => producer.close());
    const sending = producer.publish([aMessage("big", noise(1_500_000)), aMessage("small", "1")]);
    await expect(sending).rejects.toMatchObject({ code: "bad_input", message: expect.stringMatching(/^big: /) });
    expect(await contents(kafka, "rounds")).toEqual([1]);
  });
});
