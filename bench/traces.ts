import { setImmediate } from "node:timers/promises";
import { asDelivery, carryBatch } from "../src/adapters/claim.ts";
import type { Assize } from "../src/app/open.ts";
import { receiveOtlp } from "../src/app/receive-otlp.ts";
import { consume } from "../src/consumers/consume.ts";
import { fireTimers } from "../src/consumers/timers.ts";
import { onRounds } from "../src/consumers/trigger/trigger.ts";
import { Round } from "../src/core/conversation/round.ts";
import { sha256 } from "../src/core/digest.ts";
import { onSpansFiled } from "../src/producers/otlp/filed.ts";
import { onTracesDue } from "../src/producers/otlp/inbox.ts";
import { assistant, chat, span, stored, system, traces, user } from "../test/support/spans.ts";
import { workspace } from "../test/support/workspace.ts";
import { tidily } from "./support/cleanup.ts";
import { cluster } from "./support/cluster.ts";
import { report } from "./support/figures.ts";
import { quantile } from "./support/processes.ts";
import { prose, times } from "./support/workloads.ts";

// OTLP traces, timed from the request's bytes until their rounds are stored, with no pause for a poll. A trace is one
// model call, which resends the system prompt and the turn before its own. Trace ids are random, as real ones are.
// Each side has a store of its own.
//
// 1. One more trace in a conversation of about 2,000, and in one of about 20. They take turns.
// 2. One request of 20,000 traces, and one of 2,000: all of one conversation, and then each of its own.

const SAMPLES = 21;
const STEPS_A_TRACE = 3;

/** Makes the traces of one conversation, or of one each. */
function talker(conversationOf: (turn: number) => string) {
  let [turn, last] = [0, []];
  return (count: number): Buffer => {
    const spans = times(count, () => {
      const [asked, answer] = [user(prose(100)), assistant(prose(200))];
      const id = conversationOf(++turn);
      const history = id === conversationOf(turn - 1) ? last : [];
      last = [asked, answer];
      const more = { "gen_ai.conversation.id": id, "gen_ai.response.id": `response-${turn}` };
      const traceId = sha256(`trace ${turn}`).slice(0, 32);
      return span(
        { trace: turn, id: turn, at: [0, 1], traceId },
        chat([system("Be brief."), ...history, asked], answer, more),
      );
    });
    return Buffer.from(JSON.stringify(traces(spans)));
  };
}

/** Milliseconds to take a request, and to do all that the trigger does with it. */
async function timed(assize: Assize, json: Buffer): Promise<number> {
  const handlers = { trace: onTracesDue(assize.config.otlp), filed: onSpansFiled };
  const land = consume(assize, Round, onRounds);
  const began = performance.now();
  if (await receiveOtlp(assize, "traces", { json })) throw new Error("a part of the request was rejected");
  while (await fireTimers(assize, handlers)) await setImmediate();
  const claim = { topic: "rounds", limit: 200 };
  while (await carryBatch(assize.store, assize.clock, claim, (batch) => land(batch.map(asDelivery))))
    await setImmediate();
  return performance.now() - began;
}

/** Throws unless a conversation has the steps of so many traces, since one that fell short would look fast. */
async function assertHolds(assize: Assize, id: string, count: number): Promise<void> {
  const { length } = (await stored(assize, id)).steps;
  if (length !== 1 + count * STEPS_A_TRACE) throw new Error(`${id} has ${length} steps for ${count} traces`);
}

async function oneMore(where: string, open: () => Promise<Assize>): Promise<void> {
  const sides = [];
  for (const length of [2000, 20]) {
    const [assize, next] = [await open(), talker(() => "long")];
    await timed(assize, next(length - 10));
    sides.push({ assize, next, length, taken: [] });
  }
  for (let count = 0; count < SAMPLES; count++)
    for (const { assize, next, taken } of sides) taken.push(await timed(assize, next(1)));
  for (const { assize, length } of sides) await assertHolds(assize, "long", length - 10 + SAMPLES);
  const [value, reference] = sides.map(({ taken }) => quantile(taken, 0.5));
  report({ what: `${where}, one more at 2,000`, value, reference, of: "at 20", unit: "ms", atMost: 1.5 });
}

async function oneRequest(where: string, open: () => Promise<Assize>, isOne: boolean): Promise<void> {
  const seconds = (count: number) =>
    tidily(async () => {
      const assize = await open();
      const took = await timed(assize, talker((turn) => (isOne ? "long" : `c${turn}`))(count));
      await (isOne ? assertHolds(assize, "long", count) : assertHolds(assize, `c${count}`, 1));
      const { length } = await assize.store.conversations.list();
      if (length !== (isOne ? 1 : count)) throw new Error(`${length} conversations of ${count} traces`);
      return took / 1000;
    });
  // The small one comes before and after, in case the machine's speed drifts.
  const [before, value, after] = [await seconds(2000), await seconds(20_000), await seconds(2000)];
  const what = `${where}, 20,000 ${isOne ? "in one" : "apart"}`;
  report({ what, value, reference: (before + after) / 2, of: "2,000", unit: "s", atMost: 12 });
}

async function measure(where: string, config: () => Promise<object>): Promise<void> {
  const open = async () => workspace({ "assize.yaml": await config() }).open();
  await tidily(() => oneMore(where, open));
  for (const isOne of [true, false]) await oneRequest(where, open, isOne);
}

await measure("SQLite", async () => ({}));
await tidily(async () => {
  const install = await cluster();
  await measure("PostgreSQL", async () => ({ store: (await install()).store }));
});
