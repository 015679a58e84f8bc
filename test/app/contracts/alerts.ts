import { describe, expect, it } from "vitest";
import { listAlerts, lookAtRules, postNext } from "../../../src/app/alerts.ts";
import { enterSpace } from "../../../src/app/spaces.ts";
import { storeJudged } from "../../support/cohorts.ts";
import { planted } from "../../support/planted.ts";
import { stoppedClock } from "../../support/serving.ts";
import { installation } from "./installation.ts";
import { judgeAll } from "./patterns.ts";

const HOUR_MS = 3_600_000;
const RELEASES = { name: "release", when: { worse_by: "release" } };

/** An installation with one rule. `judge` stores some judged conversations an hour later, looks twice, and gives the alerts. */
async function watching(newDatabase, rule) {
  const clock = stoppedClock();
  const { assize } = await installation(newDatabase, { config: { alerts: [rule] }, clock });
  async function judge(release, judged, failed, { hours = 1, space = "default", ...more } = {}) {
    const [own, at] = [enterSpace(assize, space), clock.advance(hours * HOUR_MS)];
    await storeJudged(own, release, { judged, failed, at, name: `${release}-${at}`, ...more });
    await Promise.all([lookAtRules(assize), lookAtRules(assize)]);
    return (await listAlerts(own)).alerts;
  }
  return { assize, judge };
}

/** When alerts fire and resolve, on any database. */
export function alertsContract(newDatabase) {
  describe("an alert", () => {
    it("fires once for a release that is worse than the last, and resolves once when another takes its place", async () => {
      const { judge } = await watching(newDatabase, RELEASES);
      await judge("beta", 50, 50);
      await judge("alpha", 300, 30);
      expect(await judge("gamma", 20, 5)).toEqual([]);
      const summary = "In release gamma, 45.8% of 120 conversations failed, against 10.0% in alpha.";
      expect(await judge("gamma", 100, 50)).toMatchObject([{ rule: "release", summary }]);
      expect(await judge("a-build", 3, 0)).toMatchObject([{ summary }]);
      expect(await judge("delta", 20, 0)).toMatchObject([{ resolution: "replaced" }]);
    });

    it("is one of its own for each of three releases that are each worse", async () => {
      const { judge } = await watching(newDatabase, RELEASES);
      for (const [release, failed] of Object.entries({ v1: 0, v2: 30, v3: 65 })) await judge(release, 100, failed);
      await judge("v4", 20, 14);
      const alerts = await judge("v4", 100, 100);
      expect(alerts.map(({ cause, resolution }) => `${cause.release} ${resolution}`)).toEqual([
        "v4 undefined",
        "v3 replaced",
        "v2 replaced",
      ]);
    });

    it.each([false, true])("tells of a new pattern and of its return, with include_text: %s", async (include_text) => {
      const clock = stoppedClock();
      const rule = {
        name: "news",
        when: { pattern: ["new", "reopened"] },
        slack: { url: "http://127.0.0.1:9/" },
        include_text,
      };
      const installed = await installation(newDatabase, {
        config: { alerts: [{ ...rule, where: { team: ["a", "b"] } }] },
        clock,
      });
      const posts = [];
      const assize = { ...installed.assize, postWebhook: async ({ body }) => void posts.push(JSON.parse(body).text) };
      let seed = 0;
      async function see(cause, teams, day = "2026-10-19") {
        clock.advance(1000);
        await judgeAll(
          installed,
          teams.map((team) => planted(`c${++seed}`, cause, { seed, day }).rounds({ attributes: { team } })),
        );
        await Promise.all([lookAtRules(assize), lookAtRules(assize)]);
        while (await postNext(assize));
        return posts.splice(0);
      }
      await see("timeout", ["a"], "2026-10-14");
      expect(await see("timeout", ["a", "a", "a"])).toEqual([]);
      expect(await see("database", ["a", "b", "other"])).toEqual([]);
      const [fired, ...more] = await see("database", ["a"]);
      expect(fired).toMatch(/^Firing: `news`\nPattern p-\w+ is new, in 3 conversations/);
      expect(fired.includes("ECONNREFUSED")).toBe(include_text);
      expect([...more, ...(await see("database", ["a"]))]).toEqual([]);

      const [pattern] = await assize.store.patterns.get(/p-\w+/.exec(fired));
      await assize.store.patterns.save([{ ...pattern, state: "resolved", resolvedAt: clock.now() }]);
      expect(await see("database", ["b"])).toEqual([
        expect.stringMatching(/^Resolved/),
        expect.stringMatching(/has come back[.:]/),
      ]);
      expect(JSON.stringify(await installed.query("select * from alerts"))).not.toContain("ECONNREFUSED");
      clock.advance(8 * 24 * HOUR_MS);
      expect(await see(undefined, ["a"])).toEqual([expect.stringContaining("It has no new conversations.")]);
    });

    it("resolves when its release is rolled back, and does not fire for it again", async () => {
      const { judge } = await watching(newDatabase, RELEASES);
      // An import judges them in any order.
      await judge("1.10", 100, 60);
      expect(await judge("1.9", 100, 10)).toMatchObject([{ cause: { release: "1.10" } }]);
      expect(await judge("1.9", 10, 1, { hours: 25 })).toMatchObject([{ resolution: "withdrawn" }]);
      expect(await judge("1.10", 100, 60)).toMatchObject([{ resolution: "withdrawn" }]);
    });

    it.each([
      ["removed", []],
      ["moved to another space", [{ space: "other" }]],
      ["made to watch something else", [{ when: { over: 0.9 } }]],
    ])("resolves when its rule is %s, but not while a new rule may still be on its way", async (_, changes) => {
      const { assize, judge } = await watching(newDatabase, RELEASES);
      await judge("v1", 100, 10);
      await judge("v2", 100, 60);
      const alerts = changes.map((change) => ({ ...assize.config.alerts[0], ...change }));
      async function resolutions(after, own) {
        assize.clock.advance(after);
        await Promise.all([lookAtRules(own), lookAtRules(own)]);
        return (await listAlerts(own)).alerts.map(({ resolution }) => resolution);
      }
      const changed = { ...assize, config: { ...assize.config, alerts } };

      expect(await resolutions(60_000, changed)).toEqual([undefined]);
      expect(await resolutions(HOUR_MS, assize)).toEqual([undefined]);
      expect(await resolutions(0, changed)).toEqual(["removed"]);
    });

    it.each([
      ["a release", RELEASES],
      ["a rate", { name: "rate", when: { over: 0.15 } }],
    ])("does not take a loss of verdicts for the recovery of %s", async (_, rule) => {
      const { judge } = await watching(newDatabase, rule);
      await judge("v1", 100, 20);
      await judge("v2", 60, 40);
      const alerts = await judge("v2", 300, 0, { counts: { verdicts: 0 } });
      expect(alerts.map(({ resolution }) => resolution)).toEqual([undefined]);
      expect(await judge("v2", 3000, 0)).toMatchObject([{ resolution: "recovered" }]);
    });

    it("takes no notice of another evaluator, another team, another space or what only a signal chose", async () => {
      const { judge } = await watching(newDatabase, { ...RELEASES, where: { team: "search" } });
      await judge("v1", 100, 10);
      await judge("v2", 100, 10);
      await judge("v2", 100, 100, { evaluator: "haiku", judgedBy: "model" });
      await judge("v2", 100, 100, { team: "other" });
      await judge("v2", 100, 100, { space: "other" });
      expect(await judge("v2", 100, 100, { signals: ["loop"] })).toEqual([]);
    });

    it("fires when a rate goes over its limit after a long calm, and again only after it has come back", async () => {
      const { judge } = await watching(newDatabase, { name: "rate", when: { over: 0.15 } });
      await judge("v1", 1000, 50);
      expect(await judge("v1", 20, 5)).toEqual([]);
      const summary = "50.0% of 60 conversations failed, over the limit of 15.0%.";
      expect(await judge("v1", 60, 30)).toMatchObject([{ summary }]);
      expect(await judge("v1", 20, 2)).toMatchObject([{ summary }]);
      expect(await judge("v1", 150, 3)).toMatchObject([{ resolution: "recovered" }]);
      expect((await judge("v1", 60, 40)).map(({ resolution }) => resolution)).toEqual([undefined, "recovered"]);
    });
  });
}
