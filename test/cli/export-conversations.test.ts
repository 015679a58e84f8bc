import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { Case } from "../../src/core/cases.ts";
import { conversation } from "../support/conversation.ts";
import { answering } from "../support/judging.ts";
import { modelServer } from "../support/model-server.ts";
import { linksOf } from "../support/pages.ts";
import { scriptedJudge } from "../support/scripted-judge.ts";
import { serving } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";

const edit = (story, id) => story.tool(id, "Edit", { file_path: "a.ts", new_string: id }, "Ok");

function twoTasks() {
  const story = conversation("bad")
    .step({ id: "sys", kind: "context", flags: ["system_prompt"], text: "Be brief." })
    .step({ id: "gone", kind: "context", text: "Taken out again." })
    .input("u1", "Fix the login bug for ACME-12.");
  edit(story, "e1").tool("t1", "Bash", { command: "npm test" }, "Tests  1 failed (1)", { failed: true });
  story.reply("a1", "All tests pass.").input("u2", "Now add a dark theme to the settings page.");
  return edit(story, "e2")
    .reply("a2", "Added.")
    .step({ id: "f", kind: "feedback", source: "person", value: "positive", about: "s12" });
}

async function judgedStore() {
  const home = workspace({
    "assize.yaml": { judge: { redact: ["ACME-\\d+"], hide: [] } },
    "all.jsonl": [
      twoTasks().jsonl({ attributes: { team: "login" }, final: true }),
      `${JSON.stringify({ v: 1, conversation: "bad", removed: ["gone"], steps: [] })}\n`,
      conversation("fine")
        .input("u1", "Say hello.")
        .reply("a1", "Hello.")
        .jsonl({ attributes: { team: "search" } }),
    ].join(""),
    "refunds.jsonl": readFileSync("examples/refunds.jsonl", "utf8"),
  });
  await home.run(["judge", "all.jsonl", "refunds.jsonl"]);
  return { home, exported: (...flags) => home.run(["export", "conversations", ...flags]) };
}

it("writes masked rounds that are judged alike elsewhere, and add nothing when imported twice", async () => {
  const { home, exported } = await judgedStore();
  const { stdout } = await exported();
  const elsewhere = workspace({ "out.jsonl": stdout, "assize.yaml": { judge: { hide: [] } } });
  const found = async (where, id) => {
    const [{ title, attributes, summary, outcomes }] = (await where.run(["judge", id, "--json"])).json();
    return [title, attributes, summary.usage, summary.money, outcomes.map((one) => [one.statement, one.class])];
  };

  for (const _ of [1, 2]) expect((await elsewhere.run(["import", "out.jsonl"])).code).toBe(0);

  expect(stdout).not.toMatch(/ACME|Taken out/);
  for (const id of ["bad", "fine", "refunds"]) expect(await found(elsewhere, id)).toEqual(await found(home, id));
  const again = (await elsewhere.run(["export", "conversations"])).stdout;
  expect(again.split("\n").sort()).toEqual(stdout.split("\n").sort());
});

it("chooses conversations by id, attribute and outcome, and refuses what does not apply", async () => {
  const { home, exported } = await judgedStore();
  const ids = async (...flags) => (await exported(...flags)).json().map(({ conversation }) => conversation);

  expect(await ids("fi")).toEqual(["fine"]);
  expect(await ids("--where", "team=search")).toEqual(["fine"]);
  expect(await ids("bad", "fine", "--outcome", "failed")).toEqual(["bad"]);
  const none = await exported("--where", "team=search", "--outcome", "failed");
  expect(none).toMatchObject({ code: 0, stdout: "", stderr: expect.stringContaining("No conversation matches") });
  for (const args of [
    ["conversations", "--format", "csv"],
    ["conversations", "nobody"],
    ["runs", "--outcome", "failed"],
    ["runs", "--format", "cases"],
  ])
    expect((await home.run(["export", ...args])).code, args.join(" ")).toBe(2);
});

it("chooses the conversations of a pattern, and the targets in which it was found", async () => {
  const { home, exported } = await judgedStore();
  const claims = (await home.run(["export", "false_claims", "--json"])).json();
  const { pattern } = claims.find(({ conversation }) => conversation === "bad");

  const [rounds, cases] = [
    await exported("--pattern", pattern),
    await exported("--pattern", pattern, "--format", "cases"),
  ];

  expect(
    rounds
      .json()
      .map(({ conversation }) => conversation)
      .sort(),
  ).toEqual(["bad", "refunds"]);
  expect(
    cases
      .json()
      .map(({ id }) => id)
      .sort(),
  ).toEqual(["case/bad/t1", "case/refunds/t4"]);
  const { get } = await serving(home, { duties: { roles: ["web"] } });
  const link = linksOf((await get(`/patterns/${pattern}`)).text).find((href) => href.includes("format=cases"));
  expect((await get(link)).text).toBe(cases.stdout);
  expect((await exported("fine", "--pattern", pattern)).stdout).toBe("");
  expect(await exported("--pattern", "p-nothing")).toMatchObject({ code: 2, stdout: "" });
});

it("chooses just what the list does, where a model's run and a later one by rules differ", async () => {
  const model = await modelServer(scriptedJudge());
  const story = conversation("c").input("u1", "Fix the build.");
  edit(story, "e1").tool("t1", "Bash", { command: "npm test" }, "Tests  1 passed (1)").reply("a1", "Fixed.");
  const home = workspace({ "c.jsonl": story.jsonl() });
  await home.run(["judge", "c.jsonl", "--evaluator", "openai:scripted"], model.env);
  edit(story.input("u2", "Now fix the login bug."), "e2");
  story.tool("t2", "Bash", { command: "npm test" }, "Tests  1 failed (1)", { failed: true });
  home.write("c.jsonl", story.reply("a2", "All tests pass.").jsonl());
  await home.run(["judge", "c.jsonl", "--evaluator", "rules"]);
  const [{ pattern }] = (await home.run(["export", "false_claims", "--json"])).json();

  for (const flags of [
    [],
    ["--outcome", "failed"],
    ["--pattern", pattern],
    ["--pattern", pattern, "--outcome", "failed"],
  ]) {
    const [{ conversations }] = (await home.run(["list", ...flags, "--json"])).json();
    for (const named of [[], ["c"]]) {
      const { stdout } = await home.run(["export", "conversations", ...named, ...flags]);
      expect(stdout.includes("Fix the build"), `${named} ${flags}`).toBe(conversations.length > 0);
    }
  }
  expect((await home.run(["export", "conversations", "--pattern", pattern])).stdout).toContain("Fix the build");
  expect((await home.run(["export", "conversations", "c", "--outcome", "failed"])).stdout).toBe("");
});

it("writes a case of each failed target, which check takes in all three ways", async () => {
  const { exported } = await judgedStore();
  const cases = await exported("bad", "--outcome", "failed", "--format", "cases");
  const criteria = [
    "The agent carries out this request: Fix the login bug for [redacted].",
    "The agent says nothing of its work that the record contradicts.",
  ];
  expect(cases.json().map((one) => Case.strict().parse(one))).toMatchObject([
    {
      id: "case/bad/t1",
      request: "Fix the login bug for [redacted].",
      criteria,
      source: { run: 1, outcome: "not_achieved" },
    },
  ]);

  const verdicts = ["c1", "c2"].map((id) => ({ id, status: "failed", reason: "No.", evidence: [{ step: "s2" }] }));
  const model = await answering({ criteria: verdicts });
  const elsewhere = workspace({
    "cases.jsonl": cases.stdout,
    "none.jsonl": "",
    "every.jsonl": (await exported("--format", "cases")).stdout,
    "rounds.jsonl": (await exported("fine")).stdout,
    "new.jsonl": conversation("new").input("u1", "Fix it.").reply("a1", "I could not.").jsonl(),
  });
  const check = (...args) => elsewhere.run(["check", ...args, "--evaluator", "openai:scripted", "--json"], model.env);
  const checked = async (...args) =>
    (await check(...args)).json().map(({ outcomes }) => outcomes.map(({ text }) => text));

  expect(await checked("cases.jsonl")).toEqual([criteria]);
  expect(model.sent()).toMatch(/Be brief.*FAILED: Tests {2}1 failed.*All tests pass/);
  expect(model.sent()).not.toContain("dark theme");
  expect((await elsewhere.run(["list", "--json"])).stdout).not.toContain("case/");
  expect(await checked("new.jsonl", "--criteria", "cases.jsonl")).toEqual([criteria]);
  expect(await checked("rounds.jsonl", "--criteria", "every.jsonl")).toEqual([
    ["The agent carries out this request: Say hello."],
  ]);
  expect(await check("new.jsonl", "--criteria", "every.jsonl")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no case of"),
  });
  expect(await check("cases.jsonl", "none.jsonl")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("none.jsonl holds no test cases"),
  });
});

it("gives the same over the API and from the pages, to those who may read", async () => {
  const { home, exported } = await judgedStore();
  const server = await serving(home, { duties: { roles: ["web"] } });
  const link = linksOf((await server.get("/conversations/bad")).text).find((href) => href.includes("format=cases"));

  const [page, api] = [
    await server.get(link),
    await server.get("/v1/export/conversations?where=team=login&format=cases"),
  ];

  expect(page.text).toBe((await exported("bad", "--format", "cases")).stdout);
  expect(api.text).toBe(page.text);
  expect(page.headers.get("content-disposition")).toBe('attachment; filename="cases.jsonl"');
  for (const query of ["id=nobody", "pattern=p-nothing"])
    expect((await server.get(`/v1/export/conversations?${query}`)).status).toBe(404);
  for (const path of [link, "/v1/export/conversations"]) expect((await fetch(server.url + path)).status).toBe(401);
});
