import { appendFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { watcherFor } from "../../src/app/watch.ts";
import { Conversation } from "../../src/core/conversation/conversation.ts";
import { busySession, CHAT, claude, codex, SAMPLES, SESSION } from "../support/logs.ts";
import { jsonl, readAll, saidIn } from "../support/read.ts";
import { workspace } from "../support/workspace.ts";

/** A watcher of a scratch folder, on a real store, whose rounds are kept to be looked at. */
async function watching(files = {}) {
  const space = workspace(files);
  const assize = await space.open();
  const [rounds, problems] = [[], []];
  const bus = { publish: async (messages) => rounds.push(...messages.map(({ value }) => JSON.parse(value))) };
  const start = (options = {}) =>
    watcherFor(
      { ...assize, bus },
      { HOME: "/home/dev" },
      { paths: [space.path("logs")], onProblem: ({ message }) => problems.push(message), ...options },
    );
  const said = (history) =>
    rounds
      .filter((round) => Boolean(round.history) === history)
      .flatMap(({ steps }) => steps.filter(({ kind }) => kind === "input").map(({ text }) => text));
  return {
    ...space,
    bus,
    rounds,
    problems,
    start,
    said,
    append: (name, text) => appendFileSync(space.path(name), text),
  };
}

const asJson = (value) => JSON.parse(JSON.stringify(value));

it.each(["claude-code", "codex", "native"])(
  "folds a %s file written in pieces, with restarts, as one import does",
  async (format) => {
    const { write, append, path, start, rounds, problems } = await watching();
    const bytes = Buffer.from(jsonl(SAMPLES[format]));
    const cuts = fc.array(fc.tuple(fc.nat(bytes.length), fc.boolean()), { maxLength: 12 });
    let runs = 0;
    await fc.assert(
      fc.asyncProperty(cuts, async (pieces) => {
        const [folder, name] = [`logs${++runs}`, `logs${runs}/s.jsonl`];
        rounds.length = 0;
        write(name, "");
        let watcher = start({ paths: [path(folder)] });
        let written = 0;
        for (const [cut, restart] of [[0], ...pieces.toSorted(([a], [b]) => a - b), [bytes.length]]) {
          append(name, bytes.subarray(written, cut));
          written = cut;
          await watcher.turn();
          if (restart) watcher = start({ paths: [path(folder)] });
        }
        const [imported] = (await readAll(path(name))).conversations;
        expect(Conversation.fromRounds(imported.id, rounds).steps).toEqual(asJson(imported.steps));
        expect(problems).toEqual([]);
      }),
      { numRuns: 25 },
    );
  },
);

/** Two sub-agents that work side by side, one of them on into the next talk. Each record is `[file, record]`. */
function sideBySide(format) {
  if (format === "codex") {
    const spawn = (id) => [codex.calls(id, "spawn_agent", { message: id }), codex.output(id, `{"agent_id":"${id}"}`)];
    return [
      ...[codex.meta("main"), codex.message("user", "Go"), ...spawn("a"), ...spawn("b")].map((one) => ["main", one]),
      ...["b", "a"].flatMap((id) => [codex.meta(id, "main"), codex.message("user", id)].map((one) => [id, one])),
      ["b", codex.message("assistant", "Seen.")],
      ["main", codex.message("user", "More")],
      ["a", codex.message("assistant", "Late.")],
      ["b", codex.tokens(107)],
    ];
  }
  const [main, a, b] = ["u", "a", "b"].map((prefix) => claude(prefix));
  return [
    ["main", main.user("Go")],
    ["main", main.calls("m1", "t1", "Agent", { prompt: "Look" })],
    ["main", main.calls("m1", "t2", "Agent", { prompt: "Look" })],
    ["agent-b", b.user("Look")],
    ["agent-a", a.user("Look")],
    ["main", main.result("t1", "Launched.", { agentId: "a" })],
    ["agent-b", b.says("mb", "Seen.")],
    ["main", main.result("t2", "Seen.", { agentId: "b" })],
    ["main", main.user("More")],
    ["agent-a", a.says("ma", "Late.")],
    ["main", main.says("m2", "Done.")],
  ];
}

it.each(["claude-code", "codex"])("folds %s sub-agents that work side by side as one import does", async (format) => {
  const { write, append, path, start, rounds } = await watching();
  const records = sideBySide(format);
  const after = fc.array(fc.constantFrom("nothing", "look", "restart"), { minLength: records.length });
  let runs = 0;
  await fc.assert(
    fc.asyncProperty(after, async (actions) => {
      const folder = `logs${++runs}`;
      rounds.length = 0;
      write(`${folder}/main.jsonl`, "");
      let watcher = start({ paths: [path(folder)] });
      for (const [index, [file, record]] of records.entries()) {
        append(`${folder}/${file}.jsonl`, jsonl({ ...record, timestamp: new Date(1e12 + index).toISOString() }));
        if (actions[index] === "restart") watcher = start({ paths: [path(folder)] });
        if (actions[index] !== "nothing") await watcher.turn();
      }
      await watcher.turn();
      const [imported] = (await readAll(path(folder))).conversations;
      expect(imported.talks[0].subtasks).toHaveLength(2);
      expect(Conversation.fromRounds(imported.id, rounds).steps).toEqual(asJson(imported.steps));
    }),
    { numRuns: 15 },
  );
});

describe("a watcher", () => {
  const log = claude();
  const [one, two, three] = ["One", "Two", "Three"].map((text) => jsonl(log.user(text)));

  it("takes what is there at first as history, and after a restart sends only what is new", async () => {
    const { start, append, said, rounds } = await watching({ "logs/s.jsonl": one + two.slice(0, 20) });
    await start({ attributes: { team: "payments" } }).turn();
    append("logs/s.jsonl", two.slice(20) + three);
    await start().turn();
    await start().turn();
    expect([said(true), said(false)]).toEqual([["One"], ["Two", "Three"]]);
    expect(rounds[0].attributes).toEqual({ format: "claude-code", project: "shop", team: "payments" });
  });

  it("loses nothing, and keeps history as history, when the bus fails", async () => {
    const { start, append, said, bus } = await watching({ "logs/s.jsonl": one });
    const watcher = start();
    vi.spyOn(bus, "publish").mockRejectedValueOnce(new Error("down"));
    await expect(watcher.turn()).rejects.toThrow("down");
    append("logs/s.jsonl", two);
    await watcher.turn();
    expect([said(true), said(false)]).toEqual([["One"], ["Two"]]);
  });

  it("starts again on a file that is written anew", async () => {
    const { start, write, said } = await watching({ "logs/s.jsonl": one });
    const watcher = start();
    await watcher.turn();
    write("logs/s.jsonl", three + two);
    await watcher.turn();
    expect(said(false)).toEqual(["Three", "Two"]);
  });

  it("tells of a broken line once", async () => {
    const { start, append, problems, said } = await watching({ "logs/s.jsonl": `${one}{"type":\n` });
    await start().turn();
    append("logs/s.jsonl", two);
    await start().turn();
    expect([problems, said(false)]).toEqual([[expect.stringContaining("s.jsonl:2: not valid JSON")], ["Two"]]);
  });

  it("tells once of a file of no known format, but not of one just begun or kept beside a log", async () => {
    const { start, append, problems } = await watching({
      "logs/orders.jsonl": '{"order":1}\n',
      "logs/begun.jsonl": one.slice(0, 20),
      "logs/empty.jsonl": "",
      "logs/agent-a.meta.json": { description: "Look" },
    });
    const watcher = start();
    for (let turn = 0; turn < 6; turn++) {
      if (turn === 3) append("logs/orders.jsonl", '{"order":2}\n');
      await watcher.turn();
    }
    expect(problems).toEqual([expect.stringContaining("orders.jsonl:1: unknown format")]);
  });

  it("joins a sub-agent whose file comes while it runs", async () => {
    const { start, write, path, rounds } = await watching({
      "logs/s.jsonl": jsonl(log.user("Go"), log.calls("m1", "t1", "Agent", { prompt: "Look" })),
    });
    const watcher = start({ paths: [path("logs/s.jsonl")] });
    await watcher.turn();
    write("logs/s/subagents/agent-a1.jsonl", jsonl(claude("c").user("Look")));
    await watcher.turn();
    expect(Conversation.fromRounds(SESSION, rounds).talks[0].subtasks).toMatchObject([{ stream: "a1" }]);
  });

  it("leaves out what is excluded, by path or working folder, and Assize's own evaluators", async () => {
    const session = (name, cwd) => jsonl(claude(name, { sessionId: name, cwd }).user(name));
    const { start, said } = await watching({
      "logs/-src-secret/a.jsonl": session("by path", "/src"),
      "logs/b.jsonl": session("by folder", "/home/dev/private/diary"),
      "logs/c.jsonl": session("evaluator", "/tmp/assize-evaluator-Ab3xYz"),
      "logs/d.jsonl": session("kept", "/home/dev/shop"),
    });
    await start({ exclude: ["*secret*", "~/private"] }).turn();
    expect(said(true)).toEqual(["kept"]);
  });

  it("reads a document whole, once it has stopped changing", async () => {
    const { start, write, rounds } = await watching();
    const watcher = start();
    await watcher.turn();
    write("logs/chat.json", CHAT);
    await watcher.turn();
    expect(rounds).toEqual([]);
    await watcher.turn();
    await watcher.turn();
    expect(rounds).toHaveLength(1);
    expect(saidIn(Conversation.fromRounds("c", rounds))).toEqual([[CHAT[1].content]]);
  });
});

it("as a command, follows the default folders and has a policy judge what is new", async () => {
  const old = jsonl(claude("o", { sessionId: "old" }).user("Long ago"));
  const { start, write, run } = workspace({
    "assize.yaml": "watch: {interval: 50ms}\npolicies: [{name: growth, judge: conversation, when: {every_rounds: 1}}]",
    ".claude/projects/-shop/old.jsonl": old,
  });
  const { child, output, done } = start(["watch"]);
  const hears = (text) => vi.waitFor(() => expect(output.stdout).toContain(text), { timeout: 60_000 });
  await hears("1 conversation taken as history");
  write(`.claude/projects/-shop/${SESSION}.jsonl`, jsonl(busySession()));
  write(".codex/sessions/2026/01/05/rollout.jsonl", jsonl(SAMPLES.codex));
  await hears(`assize judge --show 1 ${SESSION}`);
  await hears("assize judge --show 1 thread-1");
  child.kill("SIGTERM");
  expect((await done).code).toBe(0);
  expect((await run(["judge", "--list", "old", "--json"])).json()[0].runs).toEqual([]);
});

it("as a command, takes up a policy that is added while it runs, and keeps it when the file is then broken", async () => {
  const watching = "watch: {interval: 50ms}\n";
  const { start, write } = workspace({ "assize.yaml": watching, ".claude/projects/-shop/notes.txt": "" });
  const { child, output, done } = start(["watch"]);
  const hears = (text) => vi.waitFor(() => expect(output.stdout + output.stderr).toContain(text), { timeout: 60_000 });
  await hears("No policy is configured");
  write("assize.yaml", `${watching}policies: [{name: growth, judge: conversation, when: {every_rounds: 1}}]`);
  await hears("Reloaded the configuration.");
  write("assize.yaml", `${watching}policies: [{name: growth, judge: nobody, when: {every_rounds: 1}}]`);
  await hears("Kept the old configuration: ");
  write(`.claude/projects/-shop/${SESSION}.jsonl`, jsonl(busySession()));
  await hears(`assize judge --show 1 ${SESSION}`);
  child.kill("SIGTERM");
  expect((await done).code).toBe(0);
});
