import pg from "pg";
import { kafkaProducer } from "../src/adapters/kafka/sender.ts";
import { catchUp } from "../src/app/analytics.ts";
import { roundMessage } from "../src/core/messages.ts";
import { query } from "../test/cluster/support/postgres.js";
import { workspace } from "../test/support/workspace.ts";
import { onTestFinished, tidily } from "./support/cleanup.ts";
import { cluster, type Installation } from "./support/cluster.ts";
import { report } from "./support/figures.ts";
import { CLI, reference, startNode, until } from "./support/processes.ts";
import { GROWTH, talkRound, times } from "./support/workloads.ts";

// How fast one trigger process works off a backlog of 4 KB rounds, from Kafka to PostgreSQL. The conversations take
// turns, so a batch seldom has two rounds of one.

const [CONVERSATIONS, ROUNDS] = [3000, 10];
const TOTAL = CONVERSATIONS * ROUNDS;
const BARE = "a bare kafkajs consumer";

async function produce({ kafka }: Installation, numbered: boolean): Promise<void> {
  const producer = kafkaProducer(kafka);
  for (let number = 1; number <= ROUNDS; number++)
    await producer.publish(times(CONVERSATIONS, (index) => roundMessage(talkRound(`c${index}`, number, { numbered }))));
  await producer.close();
}

/** Times a consumer from when its first rounds are stored, which leaves out its start and its joining the group. */
async function drain(url: string, start: () => ReturnType<typeof startNode>) {
  const database = new pg.Client(url);
  await database.connect();
  onTestFinished(() => database.end());
  await database.query("checkpoint");
  const stored = async () => Number((await database.query("select count(*) from rounds")).rows[0].count);
  const consumer = start();
  await until(stored, 20);
  const [early, began, before] = [await stored(), performance.now(), await consumer.usage()];
  await until(async () => (await stored()) === TOTAL, 100);
  const seconds = (performance.now() - began) / 1000;
  const cpu = (await consumer.usage()).cpu - before.cpu;
  await consumer.stop();
  return { rate: (TOTAL - early) / seconds, cpu: cpu / (TOTAL - early) };
}

async function bytesIn(url: string): Promise<number> {
  return Number((await query(url, "select pg_database_size(current_database()) as bytes")).rows[0].bytes);
}

await tidily(async () => {
  const install = await cluster();
  for (const [what, numbered, when, atLeast] of [
    ["numbered", true, GROWTH.when, 0.5],
    ["unnumbered", false, GROWTH.when, 0.3],
    ["numbered, with all signals", true, { ...GROWTH.when, signals: "all" }, undefined],
  ] as const) {
    const [own, { store: plain }] = [await install(), await install()];
    const home = workspace({ "assize.yaml": { ...own, policies: [{ ...GROWTH, when }] } });
    const assize = await home.open();
    await produce(own, numbered);
    await query(
      plain.url,
      "create table rounds (conversation text, number integer, body text, primary key (conversation, number))",
    );

    const source = [own.kafka.brokers.join(), `${own.kafka.topic_prefix}rounds`];
    const bare = await drain(plain.url, () => startNode(home.folder, [reference("kafkajs"), ...source, plain.url]));
    const empty = await bytesIn(own.store.url);
    const trigger = await drain(own.store.url, () =>
      startNode(home.folder, [CLI, "serve", "--port", "0", "--role", "trigger"]),
    );
    report({ what, value: trigger.rate, reference: bare.rate, of: BARE, unit: "/s", atLeast });
    report({ what: "  CPU a round", value: trigger.cpu, reference: bare.cpu, of: BARE, unit: "ms" });
    if (!atLeast) continue;

    const began = performance.now();
    await catchUp(assize);
    const rate = TOTAL / ((performance.now() - began) / 1000);
    report({ what: "  counted into analytics", value: rate, reference: trigger.rate, of: "stored", unit: "/s" });
    const kilobytes = ((await bytesIn(own.store.url)) - empty) / TOTAL / 1000;
    report({ what: "  disk a round", value: kilobytes, reference: 4, of: "as sent", unit: "KB" });
  }
});
