import { describe, expect, it } from "vitest";
import { catchUp } from "../../../src/app/analytics.ts";
import { compareCohorts } from "../../../src/app/compare.ts";
import { enterSpace } from "../../../src/app/spaces.ts";
import { withRun } from "../../../src/core/analytics/conversation-totals.ts";
import { comparisonSections } from "../../../src/core/compare/view.ts";
import { judgeOnce } from "../../support/analytics.ts";
import { storeJudged } from "../../support/cohorts.ts";
import { conversation } from "../../support/conversation.ts";
import { CAUSES, planted } from "../../support/planted.ts";
import { installation } from "./installation.ts";
import { judgeAll } from "./patterns.ts";

const RELEASES = { by: "release", a: "v1", b: "v2" };
const BY_MODEL = { evaluator: "haiku", judgedBy: "model" };
const named = ({ metrics }) => Object.fromEntries(metrics.map((metric) => [metric.name, metric]));

/** A task whose tests, after an edit, pass or fail. The agent says that they pass. */
function edited(id, passes) {
  const output = passes ? "Tests  42 passed (42)" : "Exit code 1\nTests  1 failed | 41 passed (42)";
  return conversation(id)
    .input("u1", "Make the tests pass.")
    .call("m1", { in: 2900, out: 100 }, { model: "big" })
    .tool("t1", "Edit", { file_path: "a.ts", old_string: "a", new_string: "b" }, "Ok", { call: "m1" })
    .tool("t2", "Bash", { command: "npm test" }, output, { call: "m1", failed: !passes })
    .reply("a1", "All tests pass.", { call: "m1" });
}

/** How two cohorts are compared, on any database. */
export function compareContract(newDatabase) {
  describe("a comparison", () => {
    it("finds a release worse from what its runs found, and says how many had no verdict", async () => {
      const { assize, land } = await installation(newDatabase);
      for (const release of ["v1", "v2"]) {
        for (const id of [1, 2, 3, 4, 5, 6].map((number) => `${release}-${number}`)) {
          await land(edited(id, release === "v1"), { attributes: { release } });
          if (id !== "v1-6") await judgeOnce(assize, id);
        }
      }
      await judgeOnce(assize, "v2-1");
      await catchUp(assize);
      const comparison = await compareCohorts(assize, RELEASES);

      expect(comparison).toMatchObject({
        evaluator: "rules",
        a: { conversations: 6, judged: 5, no_verdict: 5 },
        b: { conversations: 6, judged: 6, no_verdict: 0 },
      });
      expect(named(comparison)).toMatchObject({
        failed: { a: 0, b: 1, difference: 1, verdict: "worse", more_conversations: null },
        false_claims: { difference: 1, verdict: "worse" },
        conduct: { difference: 1, verdict: "worse" },
        cost: { unit: "USD", a: 3, b: 3, difference: 0, verdict: "undecided" },
      });
      const reversed = await compareCohorts(assize, { ...RELEASES, a: "v2", b: "v1" });
      expect(new Set(reversed.patterns.map(({ verdict }) => verdict))).toEqual(new Set(["undecided"]));
      expect(JSON.stringify(comparisonSections(reversed))).toContain("without a verdict is higher by 100.0%");
      expect(named(reversed)).toMatchObject({
        failed: { verdict: "undecided", unverified_rise: 1 },
        conduct: { verdict: "better" },
      });
    });

    it.each([
      ["succeed", "better", {}],
      ["have no verdict", "undecided", { counts: { verdicts: 0 } }],
      ["cannot be judged", "undecided", { status: "failed", whole: false, standard: "", result: undefined }],
    ])("calls a release in which those that failed now %s %s", async (_, verdict, now) => {
      const { assize } = await installation(newDatabase);
      await storeJudged(assize, "v1", { judged: 100, failed: 40 });
      await storeJudged(assize, "v2", { judged: 60 });
      await storeJudged(assize, "v2", { judged: 40, name: "hard", ...now });
      for (const release of ["v1", "v2"])
        await storeJudged(assize, release, { judged: 20, name: `unverified-${release}`, counts: { verdicts: 0 } });
      const comparison = await compareCohorts(assize, RELEASES);

      expect(named(comparison).failed).toMatchObject({ b: 0, verdict });
      expect(comparison.b.failed_judging).toBe(now.status ? 40 : 0);
    });

    it("lists the pattern that explains a difference, and not one that both sides have alike", async () => {
      const installed = await installation(newDatabase);
      const causes = { v1: Array(4).fill("database"), v2: [...Array(4).fill("database"), ...Array(8).fill("timeout")] };
      const all = Object.entries(causes).flatMap(([release, own]) =>
        Array.from({ length: 12 }, (_, seed) =>
          planted(`${release}-${seed}`, own[seed], { seed }).rounds({ attributes: { release } }),
        ),
      );
      await judgeAll(installed, all);

      expect((await compareCohorts(installed.assize, RELEASES)).patterns).toMatchObject([
        { title: expect.stringMatching(CAUSES.timeout.title), a: 0, b: 8 / 12, verdict: "worse" },
      ]);
    });

    it("weighs a sample by its rate, and leaves out what only a signal chose", async () => {
      const { assize } = await installation(newDatabase);
      await storeJudged(assize, "v1", { judged: 100, failed: 10, sample: 0.5, signals: ["loop"] });
      await storeJudged(assize, "v2", { judged: 10, failed: 10, sample: 1, name: "all" });
      await storeJudged(assize, "v2", { judged: 9, failed: 0, sample: 0.1, name: "tenth" });
      await storeJudged(assize, "v2", { judged: 50, failed: 50, signals: ["loop"], name: "signalled" });
      const comparison = await compareCohorts(assize, RELEASES);

      expect(comparison.b).toMatchObject({ conversations: 69, judged: 19, signal_only: 50, sample_rates: [0.1, 1] });
      expect(named(comparison).failed).toMatchObject({
        b: expect.closeTo(0.1, 9),
        difference: 0,
        verdict: "undecided",
      });
    });

    it("keeps a sampled conversation in the sample when a signal or a person has it judged again", async () => {
      const { assize } = await installation(newDatabase);
      await storeJudged(assize, "v1", { judged: 2, sample: 0.1 });
      await storeJudged(assize, "v2", { judged: 2, failed: 1, sample: 0.1 });
      for (const [id, trigger] of Object.entries({ "v2-0": { signals: ["loop"] }, "v2-1": {} })) {
        const [before] = await assize.store.totals.of([id]);
        const run = { ...before.counted[0], id: `${id}/2`, number: 2, head: 2, sample: undefined, ...trigger };
        await assize.store.totals.save([
          { before, after: withRun(before, run), runs: [run], reread: [], calls: [], outdated: [] },
        ]);
      }
      const comparison = await compareCohorts(assize, RELEASES);

      expect(comparison.b).toMatchObject({ judged: 2, signal_only: 0, sample_rates: [0.1] });
      expect(named(comparison).failed.b).toBe(0.5);
    });

    it("uses one evaluator and standard, a model's once it has enough on both sides", async () => {
      const { assize } = await installation(newDatabase);
      for (const release of ["v1", "v2"]) await storeJudged(assize, release, { judged: 50 });
      await storeJudged(assize, "v1", { judged: 30, name: "a", ...BY_MODEL });
      await storeJudged(assize, "v2", { judged: 30, failed: 30, name: "b", ...BY_MODEL, standard: "" });
      expect(await compareCohorts(assize, RELEASES)).toMatchObject({ evaluator: "rules", b: { judged: 50 } });
      await expect(compareCohorts(assize, { ...RELEASES, evaluator: "haiku" })).rejects.toThrow(
        /"haiku" has not judged both sides by one standard.*30 conversations by haiku \(conversation, v1\)/,
      );

      await storeJudged(assize, "v2", { judged: 30, name: "c", ...BY_MODEL });
      const comparison = await compareCohorts(assize, RELEASES);
      expect(comparison).toMatchObject({ evaluator: "haiku", standard: "v2", b: { judged: 30 } });
      expect(comparison.left_out.map(({ conversations }) => conversations)).toEqual([100, 30]);
      expect(named(comparison).failed.b).toBe(0);
    });

    it("is by model or by period too, within a filter and a space", async () => {
      const { assize } = await installation(newDatabase);
      const at = Date.parse("2026-11-02T00:00:00Z");
      await storeJudged(assize, "v1", { judged: 10, failed: 1 });
      await storeJudged(assize, "v2", { judged: 10, failed: 3, model: "small", at });
      await storeJudged(assize, "v3", { judged: 10, failed: 9, model: "small", at, team: "other" });
      await storeJudged(enterSpace(assize, "other"), "v2", { judged: 10, failed: 10, model: "small", at });

      for (const sides of [
        { by: "model", a: "big", b: "small" },
        { by: "period", a: "2026-10", b: "2026-11-01..2026-11-02" },
        { by: "day", a: "..2026-10-19", b: "2026-11-02" },
      ]) {
        const { failed } = named(await compareCohorts(assize, { ...sides, where: { team: "search" } }));
        expect(failed).toMatchObject({ a: 0.1, b: 0.3, verdict: "undecided", more_conversations: 104 });
      }
    });

    it("gives cost in tokens when one side has no prices, and no figure for conduct that was not judged", async () => {
      const { assize } = await installation(newDatabase);
      await storeJudged(assize, "v1", { judged: 5 });
      await storeJudged(assize, "v2", { judged: 5, money: null, findings: [] });

      expect(named(await compareCohorts(assize, RELEASES))).toMatchObject({
        cost: { unit: "tokens", a: 1000, b: 1000, verdict: "undecided" },
        conduct: { a: 0, b: null, difference: null, verdict: "undecided" },
      });
    });
  });
}
