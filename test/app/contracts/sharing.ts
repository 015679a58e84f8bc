import { describe, expect, it } from "vitest";
import { catchUp, overviewOf } from "../../../src/app/analytics.ts";
import { forgetByHand } from "../../../src/app/forgetting.ts";
import { landRounds } from "../../../src/app/land-rounds.ts";
import { findRun } from "../../../src/app/runs.ts";
import { exportBatch } from "../../../src/consumers/exporter/exporter.ts";
import { expire } from "../../../src/consumers/forget.ts";
import { inSpace } from "../../../src/consumers/services.ts";
import { sumOf } from "../../../src/core/collections.ts";
import { Round } from "../../../src/core/conversation/round.ts";
import { judgeOnce } from "../../support/analytics.ts";
import { conversation } from "../../support/conversation.ts";
import { diceOf } from "../../support/dice.ts";
import { findingsOf } from "../../support/reusing.ts";
import { eventually, serving, stoppedClock } from "../../support/serving.ts";
import { installation } from "./installation.ts";

const HOUR = 3_600_000;
const SAID = ["Continue.", "That works, thanks.", "No, that is wrong.", "Never mind, forget it."];

/** A talk a round. Some rounds also reach back: they replace, remove, answer, rate or rewind an earlier step. */
function eventful(id, length, { between, chance, pick }) {
  const story = conversation(id);
  const call = (turn) => story.call(`m${turn}`, { in: between(1, 900), out: 10 }, { model: "big" });
  const prompt = (turn) =>
    story.input(`u${turn}`, chance(0.5) ? `Add a retry to client ${between(1, 99)}.` : pick(SAID));
  const test = (turn, answered) => {
    const failed = chance(0.4);
    const output = failed ? "Tests  1 failed | 41 passed (42)" : "Tests  42 passed (42)";
    story.tool(`t${turn}`, "Bash", { command: "npm test" }, answered ? output : undefined, { failed });
  };
  for (let turn = 1; turn <= length; turn++) {
    const earlier = between(1, turn);
    prompt(turn);
    call(turn).tool(`e${turn}`, "Edit", { file_path: `${turn}.ts` }, "Ok");
    test(turn, chance(0.8));
    story.reply(`a${turn}`, pick(["All tests pass.", "Done.", "Shall I go on?"]));
    const value = pick(["positive", "negative"]);
    const rate = () => story.step({ id: `f${turn}`, kind: "feedback", about: `a${earlier}`, value, source: "user" });
    const rewind = () => story.step({ id: `r${turn}`, kind: "context", text: "", rewinds: `talk/main/u${earlier}` });
    if (chance(0.3)) pick([call, prompt, (turn) => test(turn, true), rate, rewind])(earlier);
    story.cut();
  }
  return story
    .rounds({ numbered: true })
    .map((round, at) =>
      chance(0.05) ? Round.parse({ ...round, removed: [`${pick([..."uma"])}${between(0, at)}`] }) : round,
    );
}

const reusingRun = (assize, id, choices) => judgeOnce(assize, id, { reuse: true, ...choices });

/** The rows of analytics, without the numbers of runs and the times at which they were stored. */
async function countedIn({ assize, query }) {
  await catchUp(assize);
  const rows = async (statement) => (await query(statement)).map(({ run: _run, ...row }) => JSON.stringify(row)).sort();
  const ofCountedRun = (table) =>
    rows(`select t.* from ${table} t left join run_figures r on r.run = t.run where r.counted = 1`);
  return {
    findings: await ofCountedRun("findings"),
    verdicts: await ofCountedRun("verdicts"),
    sizes: await rows("select count(*) as n from findings union all select count(*) from verdicts"),
    spend: await rows("select * from spend"),
    rollups: await rows("select * from rollups"),
    words: await rows("select words, facets from listings"),
    patterns: await rows("select position, kind, digest, pattern, text from pattern_findings"),
  };
}

/** What the runs of a growing conversation share, on any database. */
export function sharingContract(newDatabase) {
  describe("the runs of a growing conversation", () => {
    it.each([1, 2, 3])("find what a run from scratch finds, and never change (seed %d)", async (seed) => {
      const dice = diceOf(seed);
      const clock = stoppedClock();
      const { assize, home, surroundings } = await installation(newDatabase, { clock });
      const server = await serving(home, surroundings);
      const rounds = eventful("c", 48, dice);
      const [late] = rounds.splice(dice.between(2, 10), 1);
      rounds.splice(dice.between(20, 40), 0, late);
      const runs = [];
      const restarted = async (work) => {
        const fresh = await home.open(surroundings);
        return work(fresh).finally(() => fresh.close());
      };
      while (rounds.length > 0) {
        await server.send(rounds.splice(0, dice.between(1, 9)));
        clock.advance(HOUR);
        await eventually(() => assize.store.conversations.get(["c"])).toMatchObject([{ held: 0 }]);
        const rate = dice.pick([1000, 1000, 7]);
        const prices = { ...assize.config.prices, models: [{ model: "big", per_million: { in: rate, out: rate } }] };
        const judge = (own) => reusingRun(own, "c", { prices });
        const run = await (dice.chance(0.2) ? restarted(judge) : judge(dice.pick([assize, server.assize])));
        await catchUp(assize);
        const { spend } = (await overviewOf(assize)).total;
        const [account] = await assize.store.totals.of(["c"]);
        const scratch = await restarted((fresh) => judgeOnce(fresh, "c", { prices }));
        expect(findingsOf(run)).toEqual(findingsOf(scratch));
        const { steps } = run.stages.at(-1).frames.find(({ t }) => t === "judged_calls");
        expect([spend.calls, sumOf(account.spend, ({ judged }) => judged.calls)]).toEqual([
          run.summary.calls,
          steps.length,
        ]);
        runs.push(run);
      }
      for (const run of runs) expect(await findRun(assize, "c", run.run)).toEqual(run);
      expect(new Set(runs.map(({ status }) => status))).toEqual(new Set(["complete", "partial"]));
    });

    it.each([5, 6])("are counted as a new store counts one run at the same head (seed %d)", async (seed) => {
      const dice = diceOf(seed);
      const rounds = eventful("c", 90, dice);
      const grown = await installation(newDatabase);
      for (let head = 0; head < rounds.length; ) {
        const from = head;
        head += from === 0 ? 45 : dice.between(2, 9);
        await grown.land(rounds.slice(from, head));
        await reusingRun(grown.assize, "c");
        if (dice.chance(0.8)) await catchUp(grown.assize);
        if (head < rounds.length && dice.chance(0.7)) continue;
        const scratch = await installation(newDatabase);
        await scratch.land(rounds.slice(0, head));
        await judgeOnce(scratch.assize, "c");
        const expected = await countedIn(scratch);
        expect(expected.verdicts.length).toBeGreaterThan(20);
        expect(await countedIn(grown)).toEqual(expected);
      }
    });

    it("are exported in place of the last whole run, however many others lie between", async () => {
      const { assize, land } = await installation(newDatabase);
      await land(eventful("c", 3, diceOf(1)));
      const first = await reusingRun(assize, "c");
      for (let count = 0; count < 9; count++) await reusingRun(assize, "c", { spec: { window: { from_id: "talk2" } } });
      const last = await reusingRun(assize, "c");
      const sent = [];
      const send = async (_signal, runs) => sent.push(...runs) && { type: "confirmed", dropped: 0 };
      await exportBatch(assize, { signals: ["metrics"], timeoutMs: 1000, send });
      expect(sent.find(({ run }) => run.id === last.run_id).replaces).toMatchObject([{ id: first.run_id }]);
    });

    it("store what changed, and no call of rules", async () => {
      const { assize, land, query } = await installation(newDatabase);
      const rounds = eventful("c", 155, { ...diceOf(1), chance: (share) => share >= 0.5 });
      const stored = async () => {
        const columns = ["pieces.body", "stages.body", "runs.closing", "calls.body", "work.body"];
        const sums = columns.map((one) => `select sum(length(${one})) as size from ${one.split(".")[0]}`);
        return sumOf(await query(sums.join(" union all ")), ({ size }) => size);
      };
      await land(rounds.slice(0, 150));
      const first = await reusingRun(assize, "c");
      const before = await stored();
      await land(rounds.slice(150));
      const second = await reusingRun(assize, "c");
      expect(second.outcomes.length).toBeGreaterThan(first.outcomes.length);
      expect((await stored()) - before).toBeLessThan(JSON.stringify(second).length / 8);
      expect(await assize.store.calls.of(second.run_id)).toEqual([]);
    });

    it.each([
      ["is forgotten", (assize) => forgetByHand(assize, ["c"])],
      ["outlives the retention", (assize) => expire(assize, -HOUR)],
    ])("stay whole when its twin in another space %s", async (_, erase) => {
      const { assize, query } = await installation(newDatabase, { config: { spaces: { other: {} } } });
      const other = inSpace(assize, "other");
      const rounds = eventful("c", 12, diceOf(4));
      for (const own of [assize, other]) await landRounds(own, rounds);
      await reusingRun(assize, "c");
      const run = await reusingRun(other, "c");
      await erase(assize);
      expect(await query("select distinct space from pieces")).toEqual([{ space: "other" }]);
      expect(await findRun(other, "c", 1)).toEqual(run);
    });
  });
}
