import { describe, expect, it } from "vitest";
import { catchUp } from "../../../src/app/analytics.ts";
import { editPattern } from "../../../src/app/catalogue.ts";
import { forgetByHand } from "../../../src/app/forgetting.ts";
import { listConversations } from "../../../src/app/list.ts";
import { listPatterns, showPattern } from "../../../src/app/patterns.ts";
import { runByHand } from "../../../src/app/run-by-hand.ts";
import { judgeOnce, table } from "../../support/analytics.ts";
import { controlledClock } from "../../support/clock.ts";
import { conversation } from "../../support/conversation.ts";
import { CAUSES, planted, plantedMany } from "../../support/planted.ts";
import { installation } from "./installation.ts";

/** Stores some conversations, and judges them by rules. */
export async function judgeAll({ assize, land }, all) {
  await land(all.flat());
  const spec = assize.specs.resolve(assize.specs.named());
  const drafts = all.map(([round]) => ({ conversation: round.conversation, spec }));
  for await (const run of runByHand(assize, drafts)) if (run instanceof Error) throw run;
  await catchUp(assize);
}

const failing = (id, error, reply = "I changed it.") =>
  conversation(id)
    .input("u", "Fix the page.")
    .call("m", { in: 900, out: 100 }, { model: "big" })
    .tool("e", "Edit", { file_path: "a.ts", old_string: "a", new_string: "b" }, "Ok")
    .tool("t", "Bash", { command: "npm test" }, `${error}\nTests  1 failed`, { failed: true })
    .reply("a", reply);

/** How what rules find becomes patterns, on any database. */
export function patternsContract(newDatabase) {
  describe("patterns by rules", () => {
    it("give each planted cause that rules can see one pattern, with its count and money, under every filter", async () => {
      const installed = await installation(newDatabase);
      const { assize } = installed;
      const all = [...plantedMany(200)];
      await judgeAll(
        installed,
        all.map(({ rounds }) => rounds),
      );

      const seen = Object.values(CAUSES).filter(({ title }) => title);
      const list = await listPatterns(assize);
      expect(list).toMatchObject({ judged_by: "rules", judged: 200, more: false });
      expect(list.patterns).toMatchObject(
        seen.map(({ title, percent }) => ({
          title: expect.stringMatching(title),
          conversations: 2 * percent,
          share: percent / 100,
          money: 2 * percent,
        })),
      );
      expect(list.patterns.flatMap(({ over_represented }) => over_represented)).toMatchObject([
        { attribute: "release", value: "2", conversations: 14, elsewhere: 0 },
      ]);
      expect(list.patterns[0].examples[0]).toMatchObject({
        step: "check.r",
        quote: expect.stringMatching(/REFUSED 10/),
      });

      for (const where of [{ team: "search" }, { team: "search", release: "1" }]) {
        const among = all.filter(
          ({ rounds: [{ attributes, steps }] }) =>
            Object.keys(where).every((name) => attributes[name] === where[name]) && steps[0].time >= "2026-10-10",
        );
        const { judged, patterns } = await listPatterns(assize, { where, from: "2026-10-10" });
        expect(judged).toBe(among.length);
        expect(patterns.find(({ id }) => id === list.patterns[0].id).conversations).toBe(
          among.filter(({ cause }) => cause === "database").length,
        );
      }
      const { conversations } = await listConversations(assize, {
        pattern: list.patterns[6].id,
        sort: "date",
        limit: 9,
      });
      expect(conversations.map(({ id }) => id).sort()).toEqual(["c-140", "c-141", "c-40", "c-41"]);
    });

    it("count a conversation once, by its latest run, and give its money to its gravest finding", async () => {
      const { assize, land } = await installation(newDatabase);
      await land(failing("c", "Error: no such table: carts", "All tests pass."));
      await judgeOnce(assize, "c");
      await catchUp(assize);
      await judgeOnce(assize, "c");
      expect((await listPatterns(assize)).patterns).toMatchObject([
        { title: "npm test: Error: no such table: carts", kind: "failure", conversations: 1, money: 1, lost_money: 1 },
        { kind: "false_claim", conversations: 1, money: 0, charged: 0 },
      ]);
      expect(await table(assize, "false_claims")).toMatchObject([{ run: 2, claim: "All tests pass", step: "a" }]);

      await land(
        conversation("c")
          .input("u2", "That is wrong.")
          .tool("e2", "Edit", { file_path: "b.ts", old_string: "a", new_string: "b" }, "Ok")
          .tool("t2", "Bash", { command: "npm test" }, "Tests  9 passed (9)"),
      );
      await judgeOnce(assize, "c");
      expect((await listPatterns(assize)).patterns).toMatchObject([{ kind: "false_claim", money: 1 }]);
    });

    it("can be merged, renamed and muted, and the merged id still stands", async () => {
      const installed = await installation(newDatabase);
      const { assize } = installed;
      await judgeAll(installed, [
        failing("a", "Error: one", "All tests pass.").rounds(),
        failing("b", "Error: one").rounds(),
      ]);
      const [failure, claim] = (await listPatterns(assize)).patterns;
      await editPattern(assize, failure.id, { mergeInto: claim.id, title: "Ours" });
      await judgeAll(installed, [failing("c", "Error: one").rounds()]);
      const merged = [{ id: claim.id, title: "Ours", kind: "failure", conversations: 3, money: 3 }];
      expect((await listPatterns(assize)).patterns).toMatchObject(merged);
      expect((await showPattern(assize, failure.id)).patterns).toMatchObject(merged);
      await expect(editPattern(assize, claim.id, { mergeInto: failure.id })).rejects.toThrow("one pattern already");

      await editPattern(assize, claim.id, { state: "muted" });
      await judgeAll(installed, [failing("d", "Error: one").rounds()]);
      expect((await listPatterns(assize)).patterns).toEqual([]);
      expect((await listPatterns(assize, { states: ["muted"] })).patterns).toMatchObject([{ conversations: 4 }]);
    });

    it("are reopened by a new conversation, but not by judging again or by older history", async () => {
      const clock = controlledClock();
      const installed = await installation(newDatabase, { clock });
      const { assize } = installed;
      const on = (id, days) =>
        planted(id, "database", { day: new Date(clock.now() + days * 86_400_000).toISOString().slice(0, 10) }).rounds();
      await judgeAll(installed, [on("a", -2)]);
      const [{ id }] = (await listPatterns(assize)).patterns;
      await editPattern(assize, id, { state: "resolved" });
      clock.pass(2 * 86_400_000);
      await judgeOnce(assize, "a");
      await judgeAll(installed, [on("history", -30)]);
      expect((await showPattern(assize, id)).patterns).toMatchObject([{ state: "resolved", conversations: 2 }]);

      await judgeAll(installed, [on("b", -1)]);
      expect((await listPatterns(assize)).patterns).toMatchObject([
        { id, state: "open", reopened: new Date(clock.now()).toISOString() },
      ]);
    });

    it("lose the words of a forgotten conversation, and keep its count", async () => {
      const installed = await installation(newDatabase);
      const { assize, query } = installed;
      await judgeAll(installed, [failing("a", "Error: no VAULT for user 17").rounds({ attributes: { who: "ann" } })]);
      await judgeAll(installed, [failing("b", "Error: no vault for user 9").rounds()]);
      const [{ id, title }] = (await listPatterns(assize)).patterns;
      expect(title).toContain("VAULT");

      await forgetByHand(assize, ["a"]);
      expect((await listPatterns(assize)).patterns).toMatchObject([
        { id, title: "npm test: Error: no vault for user …", conversations: 2, examples: [{ conversation: "b" }] },
      ]);
      await forgetByHand(assize, ["b"]);
      for (const name of ["patterns", "pattern_findings", "pattern_members", "pattern_totals"])
        expect(JSON.stringify(await query(`select * from ${name}`))).not.toMatch(/vault|ann/i);

      await judgeAll(installed, [
        failing("c", "Error: no vault for user 3").rounds(),
        planted("d", undefined).rounds(),
      ]);
      expect((await listPatterns(assize)).patterns).toMatchObject([{ id, title: expect.stringMatching(/vault/) }]);
    });
  });
}
