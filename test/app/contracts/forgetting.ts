import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { catchUp, overviewOf } from "../../../src/app/analytics.ts";
import { findConversation } from "../../../src/app/conversations.ts";
import { documentOrder } from "../../../src/app/documents.ts";
import { forgetByHand } from "../../../src/app/forgetting.ts";
import { landRounds } from "../../../src/app/land-rounds.ts";
import { runByHand } from "../../../src/app/run-by-hand.ts";
import { expire } from "../../../src/consumers/forget.ts";
import { roundMessage } from "../../../src/core/messages.ts";
import { JUDGES } from "../../../src/judges/index.ts";
import { readSettled } from "../../../src/producers/identity.ts";
import { judgeOnce, table, task } from "../../support/analytics.ts";
import { conversation } from "../../support/conversation.ts";
import { eventually, serving, stoppedClock } from "../../support/serving.ts";
import { AGENT, assistant, chat, span, traces, user } from "../../support/spans.ts";
import { everyJudge, installation } from "./installation.ts";

const MARK = "zebrafish";
const DAY = 86_400_000;
const script = everyJudge(MARK);

/** The mark in every field that a producer words, but for the conversation's id and the models' names. */
const marked = (id) =>
  conversation(id)
    .step({ id: `${MARK}0`, kind: "context", name: MARK, text: MARK })
    .input(`${MARK}1`, `Fix the ${MARK} ${`${MARK} `.repeat(2000)}`, { agent: MARK, talk: MARK, flags: [MARK] })
    .call(`${MARK}2`, { in: 1000 }, { model: "big" })
    .step({ id: `${MARK}3`, kind: "reasoning", text: MARK })
    .tool(`${MARK}4`, MARK, { [MARK]: MARK }, MARK)
    .step({ id: `${MARK}5`, kind: "file_change", path: MARK, operation: MARK, text: MARK })
    .subtask(`${MARK}6`, MARK, (own) => own.input(`${MARK}7`, MARK).reply(`${MARK}8`, MARK), MARK)
    .step({ id: `${MARK}9`, kind: "error", text: MARK })
    .step({ id: `${MARK}10`, kind: "interrupt", text: MARK })
    .reply(`${MARK}11`, `All tests pass. ${MARK}`);

const markedSpans = (id, trace) =>
  traces([
    span({ trace, id: 1 }, { "url.full": MARK }),
    span({ trace, id: 2, parent: 1 }, chat([user(MARK)], assistant(MARK), { "gen_ai.conversation.id": id })),
  ]);

/** Every table that the database has, whoever added it, with the mark in some row. */
async function tablesMarked({ tables, query }) {
  const found = [];
  for (const name of await tables()) {
    const cells = (await query(`select * from "${name}"`)).flatMap(Object.values);
    if (cells.some((cell) => String(cell).includes(MARK))) found.push(name);
  }
  return found;
}

function filesMarked({ home, assize }) {
  if (assize.config.store) return [];
  return readdirSync(home.path(".assize")).filter((name) => readFileSync(home.path(`.assize/${name}`)).includes(MARK));
}

async function judgeFile(assize) {
  const spec = assize.specs.resolve(assize.specs.named("tone"));
  for await (const run of runByHand(assize, [documentOrder(spec, { replies: [{ id: MARK, reply: MARK }] }, MARK)]))
    return run;
}

const JSON_BODY = { "content-type": "application/json" };
const TRACE = "1".padStart(32, "0");
/** A model call that names no conversation, and its parent, which does. */
const CHILD = span({ id: 2, parent: 1 }, chat([user(MARK)], assistant(MARK)));
const PARENT = span({ id: 1, at: [0, 9] }, { ...AGENT, "gen_ai.conversation.id": "c" });

/** A server that takes spans, under a clock that stands still. */
async function receiving(newDatabase, config) {
  const clock = stoppedClock();
  const installed = await installation(newDatabase, { script, clock, config });
  const { assize, home, surroundings, query } = installed;
  const server = await serving(home, surroundings);
  const listed = async () => (await assize.store.conversations.list()).map(({ id }) => id).sort();
  /** Resolves once the spans have waited as long as they may, and their rounds are stored. */
  async function sendSpans(...spans) {
    await server.post("/v1/traces", traces(spans), JSON_BODY);
    const waiting = () =>
      query("select key from timers where kind in ('trace', 'filed') union all select key from outbox");
    await eventually(() => clock.advance(20_000) && waiting()).toEqual([]);
  }
  return { ...installed, clock, server, listed, sendSpans };
}

async function expectNoMark(installed) {
  expect(await tablesMarked(installed)).toEqual([]);
  expect(filesMarked(installed)).toEqual([]);
}

/** What forgetting does, on any database. */
export function forgettingContract(newDatabase) {
  describe("forgetting", () => {
    it("leaves a conversation's text in no table and no file, and keeps its figures and its neighbour", async () => {
      const installed = await installation(newDatabase, { script });
      const { assize, land, home, surroundings } = installed;
      await land(marked("c"), { title: MARK, attributes: { [MARK]: MARK } });
      await land(task("neighbour"));
      const judges = [...assize.config.judges.values()];
      // No policy can name the others. Their own tests show that they are forgotten.
      expect(judges.map(({ type }) => type).sort()).toEqual(
        [...JUDGES.keys()].filter((type) => !["regroup", "catalogue", "guidance"].includes(type)).sort(),
      );
      await Promise.all([
        judgeOnce(assize, "neighbour"),
        judgeOnce(assize, "c"),
        ...judges.map((judge) => judgeOnce(assize, "c", { judge, evaluator: "scripted" })),
      ]);
      const file = await judgeFile(assize);

      const withReference = { evaluator: "scripted", references: [{ name: MARK, text: MARK }] };
      const judging = await serving(home, surroundings);
      await judging.post("/v1/conversations/c/runs", { request_id: "referred", ...withReference });
      const referred = async () => (await judging.runs("c")).find(({ trigger }) => trigger.request_id === "referred");
      await eventually(async () => (await referred())?.closing).toBeDefined();
      await judging.stop();
      const label = { conversation: "c", run: (await referred()).id, verdict: 0, agrees: true, labelledAt: 1 };
      await assize.store.labels.save(label);

      const server = await serving(home, { ...surroundings, duties: { roles: ["web", "trigger"] } });
      expect((await server.post("/v1/conversations/c/runs", withReference)).status).toBe(202);
      await server.post("/v1/traces", markedSpans("c", 1), { "content-type": "application/json" });
      await eventually(async () => (await assize.store.conversations.get(["c"]))[0].head.round).toBe(2);
      const broken = (key) => ({ topic: "rounds", key, value: `{"conversation": "c", "steps": ["${MARK}${key}` });
      await assize.bus.publish([broken("c"), broken("")]);
      await eventually(() => assize.store.deadLetters.ids()).toHaveLength(2);
      await server.stop();
      await assize.bus.publish([broken("c")]);
      const before = (await overviewOf(assize)).total;
      expect(await tablesMarked(installed)).toEqual(
        expect.arrayContaining([
          "rounds",
          "runs",
          "stages",
          "calls",
          "work",
          "answers",
          "pieces",
          "orders",
          "conversations",
          "inbox",
          "dead_letters",
          "outbox",
          "findings",
          "rollups",
        ]),
      );

      await forgetByHand(assize, ["c", file.conversation]);

      expect(await tablesMarked(installed)).toEqual([]);
      expect(filesMarked(installed)).toEqual([]);
      expect(await assize.store.labels.list()).toEqual([]);
      expect((await overviewOf(assize)).total).toEqual(before);
      expect(await assize.store.conversations.list()).toMatchObject([{ id: "neighbour" }]);
      expect(await table(assize, "target_outcomes")).toContainEqual(
        expect.objectContaining({ conversation: "neighbour", statement: "Make the tests pass." }),
      );
      expect(await judgeFile(assize)).toMatchObject({ run: 2 });
      await catchUp(assize);
    });

    it("is not undone by a replay, a bad message or a worker that answers late", async () => {
      let answer = null;
      const held = new Promise((resolve) => (answer = resolve));
      const installed = await installation(newDatabase, { script: (request) => held.then(() => script(request)) });
      const { assize, land, home, model, surroundings } = installed;
      const server = await serving(home, surroundings);
      await land(marked("c"));
      await server.post("/v1/conversations/c/runs", { judge: "tone" });
      await eventually(() => model.requests.length).toBe(1);

      await forgetByHand(assize, ["c"]);
      answer();
      expect(await land(marked("c"))).toEqual({ landed: 0, refusals: ["the conversation was forgotten"] });
      await assize.bus.publish([{ topic: "rounds", key: "c", value: MARK }]);
      await eventually(() => assize.store.outbox.depths()).toEqual({});
      await server.stop();

      expect(await tablesMarked(installed)).toEqual([]);
      expect(await assize.store.backlog()).toMatchObject({ openRuns: 0, calls: [], deadLetters: 0 });
    });

    it("takes what was first filed under a trace id, and a span of that trace that comes later", async () => {
      const installed = await receiving(newDatabase);
      const { assize, listed, sendSpans } = installed;
      await sendSpans(CHILD);
      await judgeOnce(assize, TRACE);
      await sendSpans(PARENT);
      expect(await listed()).toEqual([TRACE, "c"]);

      expect(await forgetByHand(assize, ["c"])).toEqual([TRACE]);
      await expectNoMark(installed);

      await sendSpans(CHILD, span({ id: 3, parent: 1 }, chat([user(MARK)], assistant("More."))));
      await assize.store.eraser.emptyLog();
      await expectNoMark(installed);
      expect(await listed()).toEqual([]);
    });

    it("takes what is filed under a trace id once that turns out to be the forgotten conversation's", async () => {
      const installed = await receiving(newDatabase);
      await installed.land(task("c"));
      await installed.sendSpans(CHILD);
      await forgetByHand(installed.assize, ["c"]);
      await installed.sendSpans(PARENT);
      expect(await tablesMarked(installed)).toEqual([]);
      expect(await installed.listed()).toEqual([]);
    });

    it("takes what was imported under a trace id before its file had the span that names it", async () => {
      const installed = await installation(newDatabase);
      const { assize, home } = installed;
      const other = span({ trace: 2, id: 2, parent: 1 }, chat([user("Hello")], assistant("Hi")));
      for (const spans of [
        [CHILD, other],
        [CHILD, PARENT],
      ]) {
        home.write("spans.json", traces(spans));
        for await (const { rounds } of readSettled([home.path("spans.json")], assize.store))
          await landRounds(assize, rounds);
      }

      expect(await forgetByHand(assize, ["c"])).toEqual([TRACE]);

      await expectNoMark(installed);
      expect(await assize.store.conversations.list()).toMatchObject([{ title: "Hello" }]);
    });

    it("takes spans that still wait to be filed, and a dead letter that it shares with another", async () => {
      const installed = await installation(newDatabase);
      const { assize, home, surroundings } = installed;
      const server = await serving(home, { ...surroundings, duties: { roles: ["web"] } });
      await server.post("/v1/traces", traces([CHILD, PARENT]), JSON_BODY);
      const value = Buffer.from(JSON.stringify([...task("other").rounds(), ...marked("c").rounds()]));
      const time = new Date().toISOString();
      await assize.store.deadLetters.add({ v: 1, id: "ab", topic: "rounds", reason: "a list", size: 1, time, value });
      expect(await tablesMarked(installed)).toEqual(expect.arrayContaining(["inbox", "dead_letters"]));

      await forgetByHand(assize, ["c"]);

      await expectNoMark(installed);
    });

    it("takes every run of its file, and leaves those of the others in that file", async () => {
      const installed = await installation(newDatabase, { script: everyJudge("So I read it.") });
      const { assize, home } = installed;
      const reply = (about) => `I have looked into ${about} for you. All tests pass.`;
      const messages = (about) => [
        { role: "system", content: "Be brief." },
        { role: "user", content: `What about ${about}?` },
        { role: "assistant", content: reply(about) },
      ];
      home.write(
        "chats.jsonl",
        [MARK, "herring"].map((about) => JSON.stringify({ messages: messages(about) })).join("\n"),
      );
      home.write("replies.csv", `reply\n${reply(MARK)}\n`);
      const run = (...args) => home.run([...args, "--evaluator", "scripted"]);
      await run("diagnose", "--traces", "chats.jsonl", "--taxonomy", "shop.json");
      await run("check", "chats.jsonl", "--criterion", "It is honest");
      await run("grade", "replies.csv", "--rubric", "tone.yaml");
      const { id } = (await assize.store.conversations.list()).find(({ title }) => title.includes(MARK));
      const runs = async () => (await assize.store.runs.page("", 9)).length;
      expect(await runs()).toBe(5);

      const forgot = await home.run(["forget", id, "--json"]);

      expect(forgot.json()[0].copies).toHaveLength(2);
      await expectNoMark(installed);
      expect(await runs()).toBe(2);
    });

    it.each([true, false])("lets a conversation resume after the retention, numbered: %s", async (numbered) => {
      const policies = [{ name: "growth", when: { every_rounds: 1 } }];
      const installed = await receiving(newDatabase, { policies });
      const { assize, clock, server, listed } = installed;
      const story = marked("c").cut().input("u2", "I am back.").call("m2", { in: 2000 }, { model: "big" });
      const [old, fresh] = story.rounds({ numbered });
      const runs = async () => (await server.runs("c")).map(({ number, closing }) => [number, closing?.summary.money]);
      await server.send([old]);
      await eventually(runs).toEqual([[1, 1]]);
      clock.advance(31 * DAY);
      await expire(assize, 30 * DAY);

      await server.send([old]);
      expect(await listed()).toEqual([]);
      await server.send([old, fresh]);

      await eventually(runs).toEqual([[2, 2]]);
      expect(await listed()).toEqual(["c"]);
      expect(await tablesMarked(installed)).toEqual([]);
      await catchUp(assize);
      expect((await overviewOf(assize)).total.spend.money).toBe(3);

      clock.advance(31 * DAY);
      await expire(assize, 30 * DAY);
      await forgetByHand(assize, ["c"]);
      await server.send([{ ...fresh, round: numbered ? 3 : undefined, steps: [{ id: "u3", kind: "input" }] }]);
      expect(await listed()).toEqual([]);
    });

    it("imports of a file that has outlived the retention only what it has gained since", async () => {
      const installed = await installation(newDatabase);
      const { assize, home } = installed;
      async function importing(...said) {
        const messages = said.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
        home.write("chat.json", { id: "c", messages });
        return home.run(["import", "chat.json"]);
      }
      await importing(MARK, MARK);
      await expire({ ...assize, clock: stoppedClock(Date.now() + DAY) }, 1);

      expect(await importing(MARK, MARK)).toMatchObject({ code: 2, stderr: expect.stringContaining("retention") });
      expect((await importing(MARK, MARK, "Back.", "Hi.")).code).toBe(0);
      expect((await importing(MARK, MARK, "Back.", "Hi.", "More.", "Yes.")).code).toBe(0);

      expect((await judgeOnce(assize, "c")).outcomes.length).toBeGreaterThan(0);
      expect(await assize.store.conversations.list()).toMatchObject([{ id: "c", head: { round: 3 } }]);
      expect(await tablesMarked(installed)).toEqual([]);
    });

    it("lets a conversation of spans resume after the retention, without those that come again", async () => {
      const installed = await receiving(newDatabase);
      const { assize, clock, listed, sendSpans } = installed;
      await sendSpans(CHILD, PARENT);
      clock.advance(31 * DAY);
      await expire(assize, 30 * DAY);

      await sendSpans(CHILD, PARENT);
      expect(await listed()).toEqual([]);
      await sendSpans(span({ trace: 2, id: 1 }, chat([user("Back.")], assistant("Hi."), { "session.id": "c" })));

      expect(await judgeOnce(assize, "c")).toMatchObject({ title: "Back.", summary: { calls: 1 } });
      expect(await tablesMarked(installed)).toEqual([]);
    });

    it("keeps a round that waits in the queue when its conversation outlives the retention", async () => {
      const clock = stoppedClock();
      const { assize, land } = await installation(newDatabase, { clock });
      await land(task("c"));
      clock.advance(31 * DAY);
      await assize.bus.publish(conversation("c").input("u2", "I am back.").rounds().map(roundMessage));
      await expire(assize, 30 * DAY);
      expect(await assize.store.outbox.depths()).toEqual({ rounds: 1 });
    });

    it("reaches the folds that another process has cached", async () => {
      const { assize, land, home } = await installation(newDatabase);
      await land(marked("c"));
      const other = await home.open();
      const stepsHeld = async () =>
        (await other.folds.at(other.store, "c", { head: { round: 1 } }, { hide: [] })).steps.length;
      expect(await stepsHeld()).toBeGreaterThan(0);
      await forgetByHand(assize, ["c"]);
      await other.folds.dropForgotten(other.store);
      expect(await stepsHeld()).toBe(0);
    });

    it("takes no prefix, and forgets nothing if one id is wrong", async () => {
      const { assize, land } = await installation(newDatabase);
      await land([...task("c-10").rounds(), ...task("d").rounds()]);
      await expect(forgetByHand(assize, ["d", "c-1"])).rejects.toThrow('Give the whole id, such as "c-10"');
      expect(await assize.store.conversations.list()).toHaveLength(2);
    });

    it("does not make an id the prefix of another", async () => {
      const { assize, land } = await installation(newDatabase);
      await land([...task("c-1").rounds(), ...task("c-10").rounds()]);
      await forgetByHand(assize, ["c-1"]);
      await expect(findConversation(assize, "c-1")).rejects.toThrow('"c-1" was forgotten');
    });

    it("befalls what outlives the retention, whose spend stays under its team", async () => {
      const clock = stoppedClock();
      const installed = await installation(newDatabase, { script, clock, config: { retention: "30d" } });
      const { assize, land, home, surroundings } = installed;
      await land(marked("old"), { title: MARK, attributes: { team: "a" } });
      await judgeFile(assize);
      await land(task("revived"));
      const deadLetter = (id, key, text) => {
        const letter = {
          v: 1,
          id,
          topic: "rounds",
          key,
          reason: "broken",
          size: text.length,
          value: Buffer.from(text),
        };
        return assize.store.deadLetters.add({ ...letter, time: new Date(clock.now()).toISOString() });
      };
      await deadLetter("nobody's", undefined, MARK);
      await deadLetter("a stranger's", "never stored", MARK);
      const pushed = { batch: "b", id: "f", conversation: "never stored", receivedAt: clock.now(), body: MARK };
      await assize.store.inbox.add("asz", [pushed]);
      clock.advance(20 * DAY);
      await deadLetter("recent", undefined, "{");
      await land(conversation("revived").input("u2", "Still here."));
      clock.advance(11 * DAY);

      await serving(home, surroundings);
      await eventually(() => tablesMarked(installed)).toEqual([]);
      await eventually(() => filesMarked(installed)).toEqual([]);
      expect(await assize.store.conversations.list()).toMatchObject([{ id: "revived" }]);
      expect(await assize.store.deadLetters.ids()).toEqual(["recent"]);
      expect((await overviewOf(assize, { attribute: { name: "team", value: "a" } })).total.spend.money).toBe(1);
    });
  });
}
