import { existsSync } from "node:fs";
import { expect, it } from "vitest";
import { busySession, SAMPLES, SESSION } from "../support/logs.ts";
import { jsonl } from "../support/read.ts";
import { workspace } from "../support/workspace.ts";

const PRICES = "currency: EUR\nmodels: [{model: claude-haiku-4-5, per_million: {in: 1000, out: 2000}}]";

it("measures a file by talk and stores nothing, and measures it the same once it is stored", async () => {
  const { run, path } = workspace({ "s.jsonl": jsonl(busySession()), "prices.yaml": PRICES });
  const measure = async (source) => (await run(["measure", source, "--pricing", "prices.yaml", "--json"])).json()[0];
  const measured = await measure("s.jsonl");
  expect(measured.conversations).toMatchObject([
    {
      id: SESSION,
      calls: 4,
      usage: { in: 40, out: 20 },
      money: 0.08,
      currency: "EUR",
      talks: [{ input: "/init", calls: 3, subtasks: 1, duration_ms: 7000 }, { calls: 1 }],
    },
  ]);
  expect(existsSync(path(".assize"))).toBe(false);
  await run(["import", "s.jsonl"]);
  expect(await measure(SESSION.slice(0, 8))).toEqual(measured);
});

it("sums a conversation over its files, says what has no price, and goes on past a wrong name", async () => {
  const [first] = SAMPLES.atif;
  const second = { ...first, agent: { ...first.agent, extra: { continuation_index: 1 } } };
  const { run, path } = workspace({ "t/run.json": first, "t/run.cont-1.json": second, "prices.yaml": PRICES });
  const { code, stdout, stderr } = await run(["measure", "t", "nobody", "--pricing", "prices.yaml"]);
  expect(stdout).toMatch(/^ +1 +2 +10 +4 +8 +0 +\? +Make a file$/m);
  expect(stdout).toContain("No price for 2 calls (gpt-5)");
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^no file is named "nobody".*\n$/)]);
  expect(existsSync(path(".assize"))).toBe(false);
});

it("measures a file by the prices and the masks of assize.yaml", async () => {
  const config = "judge: {pricing: prices.yaml, redact: [init]}";
  const { run } = workspace({ "s.jsonl": jsonl(busySession()), "prices.yaml": PRICES, "assize.yaml": config });
  const [{ conversations }] = (await run(["measure", "s.jsonl", "--json"])).json();
  expect(conversations).toMatchObject([{ money: 0.08, currency: "EUR", talks: [{ input: "/[redacted]" }, {}] }]);
});
