import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { adoptPrices, catchUp, overviewOf } from "../../../src/app/analytics.ts";
import { countNextChanges } from "../../../src/consumers/analytics/analytics.ts";
import { spendLinesOf } from "../../../src/core/analytics/spend.ts";
import { isAtLeast, moneyOf } from "../../../src/core/analytics/sums.ts";
import { Conversation } from "../../../src/core/conversation/conversation.ts";
import { Round } from "../../../src/core/conversation/round.ts";
import { measure } from "../../../src/core/ledger/measure.ts";
import { judgeOnce, table, task } from "../../support/analytics.ts";
import { conversation } from "../../support/conversation.ts";
import { installation } from "./installation.ts";

const THOUSAND = { in: 1000 };
const on = (day, model = "big") => ({ model, time: `2026-10-${day}T12:00:00Z` });

async function spent(assize, by, days = {}) {
  await catchUp(assize);
  const dimensions = by.map((name) => (name === "team" ? { attribute: name } : name));
  return spendLinesOf(await assize.store.analytics.spend(dimensions, days), by, "USD");
}

/** How spend is counted, on any database. */
export function spendContract(newDatabase) {
  describe("spend", () => {
    it("dates each call by its own time in UTC, and covers what nobody judged", async () => {
      const { assize, land } = await installation(newDatabase);
      const story = conversation("long")
        .call("m1", THOUSAND, on(19))
        .call("m2", THOUSAND, { model: "small", time: "2026-10-19T23:30:00-02:00" })
        .call("undated", THOUSAND, { model: "small" });
      await land(story, { attributes: { team: "a" } });
      await land(conversation("unfiled").call("m1", THOUSAND, on(21)));

      expect(await spent(assize, ["team", "model", "day"])).toMatchObject([
        { group: { team: "a", model: "big", day: "2026-10-19" }, money: 1, judged_share: 0 },
        { group: { team: "a", model: "small", day: "2026-10-20" }, money: 0.2, calls: 2 },
        { group: { team: null, model: "big", day: "2026-10-21" }, money: 1 },
      ]);
      expect(await spent(assize, ["month"], { from: "2026-10-20", to: "2026-10-20" })).toMatchObject([
        { group: { month: "2026-10" }, money: 0.2 },
      ]);
    });

    it("counts a call at the first step that has its fingerprint and its usage, however that is revised", async () => {
      const { assize, land } = await installation(newDatabase);
      const holder = (id, usage, more) => conversation(id).call("m1", usage, { ...on(19), fingerprint: "r1", ...more });
      await land(holder("zeroed", { in: 0 }));
      await land(holder("parent", THOUSAND));
      await land(holder("fork", THOUSAND).call("m2", THOUSAND, { ...on(19), fingerprint: "r2" }));
      await land(holder("parent", { in: 3000 }, { revision: 1 }));
      await catchUp(assize);

      const rows = await table(assize, "spend");
      expect(Object.fromEntries(rows.map((row) => [row.conversation, row.money]))).toEqual({
        zeroed: 0,
        parent: 3,
        fork: 1,
      });
    });

    it("agrees with measure, however steps are replaced, removed, sent twice and counted in between", async () => {
      const { assize, land } = await installation(newDatabase);
      const id = fc.constantFrom("a", "b", "c");
      const call = fc.record({
        id,
        kind: fc.constantFrom("model_call", "model_call", "reply"),
        model: fc.constantFrom("big", "small", "unlisted\0", undefined),
        usage: fc.option(fc.record({ in: fc.nat(5000), out: fc.nat(50) })),
        time: fc.constantFrom(on(19).time, on(20).time, undefined),
      });
      const round = fc.record({ steps: fc.array(call, { maxLength: 3 }), removed: fc.array(id, { maxLength: 1 }) });
      const stories = fc
        .sample(fc.array(round, { minLength: 4, maxLength: 4 }), 40)
        .map((own, story) =>
          own.map((one, index) => Round.parse({ v: 1, conversation: `c${story}`, round: index + 1, ...one })),
        );
      for (const through of [1, 3, 4, 4]) {
        await land(stories.flatMap((rounds) => rounds.slice(0, through)));
        await catchUp(assize);
      }

      const lines = await spent(assize, ["conversation"]);
      const measured = stories
        .map((rounds) => measure(Conversation.fromRounds(rounds[0].conversation, rounds), "", assize.config.prices))
        .filter(({ calls }) => calls > 0);
      const figures = ({ calls, usage, money, unpriced, unknown }) => ({ calls, usage, money, unpriced, unknown });
      expect(measured.length).toBeGreaterThan(20);
      expect(Object.fromEntries(lines.map((line) => [line.group.conversation, figures(line)]))).toEqual(
        Object.fromEntries(measured.map((one) => [one.id, figures(one)])),
      );
      expect((await overviewOf(assize)).total.spend.calls).toBe(measured.reduce((sum, { calls }) => sum + calls, 0));
    });

    it("gives null, not zero, for what is unknown, and takes an absurd usage as unknown", async () => {
      const { assize, land } = await installation(newDatabase);
      await land(
        conversation("c")
          .call("m1", THOUSAND, on(19, "unlisted"))
          .call("m2", null, on(20))
          .call("m3", { in: Number.MAX_SAFE_INTEGER }, on(20)),
      );
      await catchUp(assize);
      expect(await table(assize, "spend")).toMatchObject([
        { tokens: 1000, money: null, unpriced: 1, judged_money: null },
        { tokens: null, money: null, unknown: 2 },
      ]);
      const { spend } = (await overviewOf(assize)).total;
      expect([spend.calls, spend.tokens, moneyOf(spend), isAtLeast(spend)]).toEqual([3, 1000, undefined, true]);
    });

    it("has beside it the share that has a verdict, which falls as a conversation grows", async () => {
      const { assize, land } = await installation(newDatabase);
      await land(task("c"));
      await judgeOnce(assize, "c");
      expect(await spent(assize, ["model"])).toMatchObject([{ money: 3, judged_share: 0 }]);
      await land(conversation("c").input("yes", "That works."));
      await judgeOnce(assize, "c");
      expect(await spent(assize, ["model"])).toMatchObject([{ money: 3, judged_share: 1 }]);
      await land(conversation("c").input("u2", "Now write the docs.").call("m4", THOUSAND, on(19)));
      expect(await spent(assize, ["model"])).toMatchObject([{ money: 4, judged_share: 0.75 }]);
      await judgeOnce(assize, "c");
      expect(await spent(assize, ["model"])).toMatchObject([{ money: 4, judged_share: 0.75 }]);
    });

    it("keeps one evaluator's verdicts when another has none, and drops those that a later run takes back", async () => {
      const { assize, land } = await installation(newDatabase);
      await land(task("read", { model: "small" }));
      await judgeOnce(assize, "read", { evaluator: "scripted" });
      await land(task("c").input("yes", "That works."));
      await judgeOnce(assize, "c");
      expect(await spent(assize, ["model"])).toMatchObject([{ judged_share: 1 }, { judged_share: 1 }]);

      await land(conversation("c").input("no", "It still fails.").tool("redo", "Edit", { file_path: "a.ts" }, "Ok"));
      for (const id of ["read", "c"]) await judgeOnce(assize, id);
      expect(await spent(assize, ["model"])).toMatchObject([{ judged_share: 0 }, { judged_share: 1 }]);
    });

    it("follows a changed price file, but not a process that has none, and leaves runs as they were", async () => {
      const { assize, land } = await installation(newDatabase);
      await land(task("c").input("yes", "That works."));
      await judgeOnce(assize, "c");
      await catchUp(assize);
      const priced = (prices) => ({ ...assize, config: { ...assize.config, prices } });
      const dearer = {
        source: "new",
        currency: "USD",
        models: [{ model: "big", per_million: { in: 2000, out: 2000 } }],
      };

      expect(await spent(priced(dearer), ["model"])).toMatchObject([{ money: 6, judged_share: 1 }]);
      expect(await spent(priced(undefined), ["model"])).toMatchObject([{ money: 6 }]);
      expect((await overviewOf(assize)).total).toMatchObject({ spend: { money: 6 }, cost: { money: 3 } });
      await adoptPrices(priced(undefined), true);
      expect(await spent(priced(undefined), ["model"])).toMatchObject([{ unpriced: 3 }]);
    });

    it("loses and doubles nothing while many write and count at once", async () => {
      const { assize, land } = await installation(newDatabase);
      await adoptPrices(assize);
      const writer = async (name) => {
        for (let turn = 0; turn < 6; turn++) {
          const stories = [0, 1, 2].map((n) => conversation(`c${n}`).call(`${name}${turn}`, THOUSAND, on(19)));
          await land(stories.flatMap((story) => story.rounds()));
          await countNextChanges(assize);
        }
      };
      await Promise.all(["a", "b", "c", "d"].map(writer));
      expect((await overviewOf(assize)).total.spend).toMatchObject({ calls: 72, money: 72 });
    });
  });
}
