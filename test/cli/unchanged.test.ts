import { cpSync, readdirSync, readFileSync, renameSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, it, vi } from "vitest";
import { importPaths } from "../../src/app/import-paths.ts";
import { landRounds } from "../../src/app/land-rounds.ts";
import { forget } from "../../src/consumers/forget.ts";
import { LIST_PRICES_DATE } from "../../src/core/ledger/choose-prices.ts";
import { startCommand } from "../support/commands.ts";
import { claude, SESSION } from "../support/logs.ts";
import { workspace } from "../support/workspace.ts";

const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const chat = (id: string, reply = "Good day.") => ({
  conversation_id: id,
  messages: [
    { role: "user", content: `Hello from ${id}` },
    { role: "assistant", content: reply },
  ],
});
const child = (prefix: string, prompt: string) => {
  const log = claude(prefix, { isSidechain: true });
  return jsonl(log.user(prompt), log.says(`${prefix}m`, "Found it."));
};
const session = (prompt = "Look") => {
  const log = claude();
  return jsonl(log.user(prompt), log.calls("m1", "t1", "Agent"));
};
const AGENTS = `in/${SESSION}/subagents`;
const FILES = {
  [`in/${SESSION}.jsonl`]: session(),
  [`${AGENTS}/agent-one.jsonl`]: child("a", "First"),
  "in/a.json": chat("a"),
  "in/b.json": chat("b"),
};

/** A folder that has been imported once. `again` gives the conversations that were read, and the new rounds of all. */
async function imported(files = {}) {
  const home = workspace({ ...FILES, ...files });
  const assize = await home.open();
  const publish = vi.spyOn(assize.bus, "publish");
  async function again(options = {}) {
    publish.mockClear();
    const problems: string[] = [];
    const all = await importPaths(assize, [home.path("in")], {
      signal: new AbortController().signal,
      onProblem: ({ message }) => problems.push(message),
      ...options,
    });
    const read = [...new Set(publish.mock.calls.flatMap(([messages]) => messages.map(({ key }) => key)))];
    return { read, problems, rounds: all.map(({ record, newRounds }) => [record.id, newRounds]) };
  }
  await again();
  return { home, assize, again };
}

it("reads nothing again, and still names each conversation in its order", async () => {
  const { again } = await imported();
  expect(await again()).toEqual({ read: [], problems: [], rounds: [SESSION, "a", "b"].map((id) => [id, 0]) });
});

it("reads a file that changed with its size and its time the same, and no other", async () => {
  const { home, again } = await imported();
  const path = home.path(`in/${SESSION}.jsonl`);
  utimesSync(path, 1000, 1000);
  expect((await again()).read).toEqual([]);
  writeFileSync(path, session("Lock"));
  utimesSync(path, 1000, 1000);
  expect(await again()).toMatchObject({ read: [SESSION], rounds: { 0: [SESSION, 1] } });
  expect((await again()).read).toEqual([]);
});

it.each([
  ["agent-one.meta.json", { description: "Named" }],
  ["agent-one.jsonl", child("a", "Other")],
  ["agent-two.jsonl", child("b", "Second")],
])("reads a session again for its sub-agent's %s", async (name, content) => {
  const { home, again } = await imported();
  home.write(`${AGENTS}/${name}`, content);
  expect(await again()).toMatchObject({ read: [SESSION], rounds: { 0: [SESSION, 1] } });
});

it("reads a file again under a name that gives another id", async () => {
  const { home, again } = await imported({ "in/old.json": { messages: chat("x").messages } });
  renameSync(home.path("in/old.json"), home.path("in/new.json"));
  expect((await again()).read).toHaveLength(1);
});

it("files the conversations as each import says, though something else filed them meanwhile", async () => {
  const { assize, again } = await imported();
  const site = async () => (await assize.store.conversations.get(["a"]))[0].attributes.site;
  await again({ attributes: { site: "x" } });
  expect(await site()).toBe("x");
  await landRounds(assize, [{ v: 1, conversation: "a", attributes: { site: "y" }, steps: [] }]);
  expect((await again({ attributes: { site: "x" } })).read).toEqual(["a"]);
  expect(await site()).toBe("x");
});

it("says each time what is wrong with a file", async () => {
  const { again } = await imported({ "in/c.jsonl": `${jsonl(chat("c"))}{"messages": oops}\n`, "in/d.json": "{}" });
  const problems = [expect.stringContaining("d.json:1: unknown format"), expect.stringContaining("c.jsonl:2")];
  expect(await again()).toMatchObject({ read: ["c"], problems });
});

it.each([
  ["erased", "a: the conversation was forgotten"],
  ["expired", "a: it has outlived the retention, and has no new round to store"],
])("says each time that a conversation has been %s", async (how, problem) => {
  const { assize, again } = await imported();
  await assize.store.transaction((tx) => forget(tx, assize, ["a"], how));
  for (const _time of [1, 2])
    expect(await again()).toMatchObject({ problems: [problem], rounds: [SESSION, "b"].map((id) => [id, 0]) });
});

it("imports the same files whole into another space", async () => {
  const home = workspace(FILES);
  const first = await home.run(["import", "in"]);
  expect(await home.run(["--space", "other", "import", "in"])).toMatchObject({ code: 0, stdout: first.stdout });
  expect((await home.run(["import", "in"])).stdout).toBe(first.stdout.replace(/\d+ new/, "0 new"));
});

const runsOf = ({ json }) => json().map(({ run }) => run);

it("reads and judges again when it is another build, whose reader differs", async () => {
  const home = workspace(FILES);
  await home.run(["judge", "in"]);
  cpSync("dist", home.path("next/dist"), { recursive: true });
  cpSync("package.json", home.path("next/package.json"));
  symlinkSync(resolve("node_modules"), home.path("next/node_modules"));
  for (const name of readdirSync("dist").filter((name) => name.endsWith(".js"))) {
    const code = readFileSync(`dist/${name}`, "utf8").replace(/(BUILD = .*?")\w{64}/, "$1next");
    home.write(`next/dist/${name}`, code.replace('{ format: "claude-code" }', '{ format: "next" }'));
  }

  const how = { cwd: home.folder, env: {}, cli: home.path("next/dist/cli.js") };
  const next = await startCommand(["judge", "in", "--json"], how).done;

  expect(runsOf(next)).toEqual([2, 2, 2]);
  expect(next.json()[0].attributes.format).toBe("next");
});

it("judges a folder by rules again only where something has changed, and reports all of it", async () => {
  const home = workspace(FILES);
  const judge = async (...more) => runsOf(await home.run(["judge", "in", "--json", ...more]));
  const { code, stdout, stderr } = await home.run(["judge", "in", "--fail-under", "99"]);
  expect(await home.run(["judge", "in", "--fail-under", "99"])).toMatchObject({ code, stdout, stderr });
  expect(await judge()).toEqual([1, 1, 1]);

  home.write("in/a.json", chat("a", "Good eve."));
  expect(await judge()).toEqual([1, 2, 1]);
  await home.run(["import", "in/b.json", "--attribute", "site=x"]);
  expect(await judge()).toEqual([1, 2, 2]);
  expect(await judge("--mode", "stream")).toEqual([2, 3, 3]);
  const providers = [{ id: "none", api_pattern: "none", models: [] }];
  home.write(".assize/list-prices.json", { fetched: LIST_PRICES_DATE, replaces: LIST_PRICES_DATE, providers });
  expect(await judge()).toEqual([3, 4, 4]);
  expect(runsOf(await home.run(["judge", "in/b.json", "--json"]))).toEqual([5]);
});

it("prices a model's reading anew once the folder has grown", async () => {
  const home = workspace(FILES);
  const price = async () => /for about (\S+),/.exec((await home.run(["judge", "in"])).stdout)[1];
  const before = await price();
  home.write("in/more.jsonl", jsonl(...["c", "d", "e"].map((id) => chat(id))));
  expect(await price()).not.toBe(before);
});
