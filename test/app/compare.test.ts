import { expect, it } from "vitest";
import { lookAtRules } from "../../src/app/alerts.ts";
import { storeJudged } from "../support/cohorts.ts";
import { wordsOf } from "../support/pages.ts";
import { planted } from "../support/planted.ts";
import { eventually, serving } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";
import { compareContract } from "./contracts/compare.ts";
import { onSqlite } from "./contracts/installation.ts";

compareContract(onSqlite);

async function twoReleases() {
  const home = workspace();
  const assize = await home.open();
  await storeJudged(assize, "v1", { judged: 200, failed: 20 });
  await storeJudged(assize, "v2", { judged: 200, failed: 40 });
  return home;
}

it("fails a gate only for a release that is worse in a metric that was asked for", async () => {
  const home = await twoReleases();
  const compare = (...args) => home.run(["compare", "--by", "release", ...args]);

  const gated = await compare("v1", "v2", "--fail-if-worse");
  expect(gated.code).toBe(1);
  expect(gated.stdout).toContain("v2 is worse than v1 in failures.");
  expect(gated.stdout).toMatch(/Failed +10\.0% +20\.0% +\+10\.0% +\+3\.0% to \+17\.0% +worse/);
  expect((await compare("v1", "v2")).code).toBe(0);
  expect((await compare("--fail-if-worse", "v2", "v1")).code).toBe(0);
  expect((await compare("v1", "v2", "--fail-if-worse", "--metrics", "cost,conduct")).code).toBe(0);
});

it.each([
  ["--by release v1 v3 --fail-if-worse", 'no conversation has the release "v3". Known: v1, v2.'],
  ["--by relaese v1 v2", "Compare by model, period, release, team."],
  ["--by release v1 v1", "both sides"],
  ["--by release v1", "two values"],
  ["v1 v2", "give --by"],
  ["v1 v2 --fail-if-worse", "take --by"],
  ["--by period 14d..7d 7d..", "share a day"],
  ["--by period 2026-02-30 2026-03", "is not a period"],
  ["--by release v1 v2 --where release=v1", "cannot also be a filter"],
  ["--by release v1 v2 --metrics fail", "some of failed"],
])("refuses `compare %s`", async (args, why) => {
  const { code, stderr } = await (await twoReleases()).run(["compare", ...args.split(" ")]);
  expect(stderr).toContain(why);
  expect(code).toBe(2);
});

it("gives the API what the command prints", async () => {
  const home = await twoReleases();
  const { stdout } = await home.run(["--json", "compare", "--by", "release", "v1", "v2"]);
  const { get } = await serving(home);

  expect((await get("/v1/compare?by=release&a=v1&b=v2&where=team=search")).json).toEqual(JSON.parse(stdout));
  expect((await get("/v1/compare?by=release&a=v1&b=v2&where=team=none")).status).toBe(404);
  expect((await get("/v1/compare?by=release&a=v1&b=%00")).status).toBe(400);
});

it("has a page that keeps a release's name as text, and shows a mistake under its form", async () => {
  const home = await twoReleases();
  const { assize, get } = await serving(home);
  await storeJudged(assize, '"><evil>', { judged: 200, failed: 60, name: "odd" });

  const { text } = await get(`/compare?by=release&a=v1&b=${encodeURIComponent('"><evil>')}&where=&from=`);
  expect(wordsOf(text)).toContain('"><evil> is worse than v1 in failures.');
  expect(text).not.toContain("<evil");
  expect(wordsOf((await get("/compare?by=release&a=v1&b=v9")).text)).toMatch(
    /Compare.*No conversation has the release "v9"/,
  );
});

it("opens a pattern from the comparison that lists it, and from its alert", { timeout: 30_000 }, async () => {
  const policies = [{ name: "all", evaluator: "rules", when: { final: true } }];
  const home = workspace({ "assize.yaml": { policies, alerts: [{ name: "news", when: { pattern: "new" } }] } });
  const { assize, send, get } = await serving(home);
  const day = new Date().toISOString().slice(0, 10);
  await send(
    Array.from({ length: 12 }, (_, seed) =>
      planted(`c${seed}`, seed % 2 ? "database" : undefined, { seed, day }).rounds({
        final: true,
        attributes: { release: `v${seed % 2}` },
      }),
    ).flat(),
  );

  for (const page of ["/compare?by=release&a=v0&b=v1", "/alerts"]) {
    const link = async () => {
      await lookAtRules(assize);
      return /href="(\/patterns\/p-[^"]+)"/.exec((await get(page)).text)?.[1];
    };
    await eventually(link).toBeDefined();
    expect((await get(await link())).text).toContain("ECONNREFUSED");
  }
});
