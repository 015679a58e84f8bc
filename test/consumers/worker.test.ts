import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import { sqlite } from "../../src/adapters/sql/sqlite.ts";
import { openStore } from "../../src/adapters/sql/store.ts";
import { startWorker } from "../../src/consumers/roles.ts";
import { withoutRoomForWork } from "../support/cramped.ts";
import { chat, eventually, POLITE, serving, stoppedClock, toneWorkspace } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";

it("keeps the lease of an answer that it cannot store, and pays for no more until it can", async () => {
  const policies = [{ name: "first", judge: "tone", when: { at_rounds: [1] } }];
  const { home, model } = await toneWorkspace({ policies, judge: { lease: "400ms" } });
  const [real, clock] = [await openStore(sqlite(":memory:")), stoppedClock()];
  let [isFull, failures] = [true, 0];
  const transaction = (work) =>
    real
      .transaction((tx) => work(isFull ? withoutRoomForWork(tx) : tx))
      .catch((error) => {
        failures++;
        throw error;
      });
  const { send, runs } = await serving(home, { clock, store: async () => ({ ...real, transaction }) });
  const callOf = async (id) => (await real.calls.of((await runs(id))[0].id))[0];
  await send(chat("a", 1));
  await eventually(() => failures).toBeGreaterThan(0);

  await send(chat("b", 1));
  for (let step = 0; step < 3; step++) {
    clock.advance(300);
    await eventually(() => callOf("a")).toMatchObject({ attempt: 1, dueAt: clock.now() + 400 });
  }
  await eventually(() => callOf("b")).toMatchObject({ state: "queued" });
  isFull = false;

  for (const id of ["a", "b"]) await eventually(() => runs(id)).toMatchObject([{ closing: { status: "complete" } }]);
  expect(model.requests).toHaveLength(2);
});

it("fails a call whose answer the store refuses, and goes on with the others", async () => {
  const policies = [{ name: "first", judge: "tone", when: { at_rounds: [1] } }];
  const { home } = await toneWorkspace({ policies });
  const real = await openStore(sqlite(":memory:"));
  const refusing = ({ calls, ...tx }) => {
    async function addWork(logs) {
      if (logs.some(({ call, work }) => call.conversation === "bad" && work.answer)) throw new RangeError("too long");
      await calls.addWork(logs);
    }
    return { ...tx, calls: { ...calls, addWork } };
  };
  const transaction = (work) => real.transaction((tx) => work(refusing(tx)));
  const { send, runs } = await serving(home, { store: async () => ({ ...real, transaction }) });

  await send([...chat("bad", 1), ...chat("good", 1)]);

  await eventually(() => runs("good")).toMatchObject([{ closing: { status: "complete" } }]);
  await eventually(() => runs("bad")).toMatchObject([{ closing: { status: "failed" } }]);
  const [{ outcome, spend }] = await real.calls.of((await runs("bad"))[0].id);
  expect(outcome.failure.message).toBe("the answer could not be stored: too long");
  expect(new Set(spend.requests)).toEqual(new Set([null]));
});

it("leaves no queue taken up when one of them cannot be", async () => {
  const assize = await workspace().open();
  const taken = new Set();
  async function subscribe({ topic }) {
    if (topic === "stage-calls.denied") throw new Error("not allowed");
    await setImmediate();
    taken.add(topic);
    return { stop: async () => taken.delete(topic) };
  }
  await expect(startWorker({ ...assize, bus: { subscribe } }, ["denied", "rules"], 0)).rejects.toThrow("not allowed");
  await setImmediate();
  expect([...taken]).toEqual([]);
});

/** Serves 24 conversations on 8 slots. The first eight calls are answered after `tookMs`, and the next wait for `reply`. */
async function withFullSlots(tookMs) {
  const clock = stoppedClock();
  const replies = [];
  const policies = [{ name: "first", judge: "tone", when: { at_rounds: [1] } }];
  let given = null;
  const script = () => given ?? new Promise((resolve) => replies.push(resolve));
  const { home, model } = await toneWorkspace({ policies, judge: { concurrency: 8 } }, script);
  const { send, runs, assize } = await serving(home, { clock });
  const ids = Array.from({ length: 24 }, (_, index) => `c${index}`);
  await send(ids.flatMap((id) => chat(id, 1)));
  async function count(state) {
    const all = (await Promise.all(ids.map(runs))).flat();
    const calls = await Promise.all(all.map(({ id }) => assize.store.calls.of(id)));
    return calls.flat().filter((call) => call.state === state).length;
  }
  await eventually(async () => [replies.length, await count("queued")]).toEqual([8, 16]);
  clock.advance(tookMs);
  for (const resolve of replies.splice(0)) resolve(POLITE);
  await eventually(async () => [replies.length, await count("ended")]).toEqual([8, 8]);
  function reply(answer) {
    given = answer;
    for (const resolve of replies.splice(0)) resolve(answer);
  }
  return { model, count, reply };
}

it("leases no call before its slot is free while calls are long", async () => {
  const { count, reply } = await withFullSlots(5000);
  expect(await count("leased")).toBe(8);
  reply(POLITE);
});

it("holds a few short calls ready, and lets them go unsent when no slot comes free", async () => {
  const { model, count, reply } = await withFullSlots(100);
  await eventually(() => count("leased")).toBe(12);
  await eventually(async () => [await count("leased"), await count("queued")]).toEqual([8, 8]);
  expect(model.requests).toHaveLength(16);

  reply(POLITE);
  await eventually(() => count("ended")).toBe(24);
  expect(model.requests).toHaveLength(24);
});

it("sends none of the calls that it holds ready once their evaluator is down", async () => {
  const { model, count, reply } = await withFullSlots(100);
  await eventually(() => count("leased")).toBe(12);
  reply({ status: 401 });
  await eventually(() => count("leased")).toBe(0);
  expect(model.requests).toHaveLength(16);
});
