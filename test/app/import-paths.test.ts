import { expect, it, vi } from "vitest";
import { importPaths } from "../../src/app/import-paths.ts";
import { landRounds } from "../../src/app/land-rounds.ts";
import { runByHand } from "../../src/app/run-by-hand.ts";
import { conversation } from "../support/conversation.ts";
import { modelServer } from "../support/model-server.ts";
import { workspace } from "../support/workspace.ts";

const chat = (id: string) => conversation(id).input("u1", `Hello from ${id}`).reply("a1", "Good day.");
const IDS = Array.from({ length: 300 }, (_, index) => `c${index}`);
const row = (id: string, ...said: string[]) =>
  `${JSON.stringify({ conversation_id: id, messages: said.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content })) })}\n`;
const ROWS = IDS.map((id) => row(id, `Hello from ${id}`, "Good day.")).join("");
const TONE = { name: "tone", levels: { 1: "rude", 2: "polite" } };

async function importing(files) {
  const home = workspace(files);
  const assize = await home.open();
  const problems: string[] = [];
  const run = (options = {}) =>
    importPaths(assize, [home.path("in")], {
      signal: new AbortController().signal,
      onProblem: ({ message }) => problems.push(message),
      ...options,
    });
  return { assize, problems, run };
}

it("stores many conversations at once, in their order, and loses none to a refused one or a broken file", async () => {
  const { assize, problems, run } = await importing({ "in/a.jsonl": `${ROWS}{"messages": [\n`, "in/b.json": "{oops" });
  await landRounds(assize, chat("c7").rounds({ numbered: true }));
  const publish = vi.spyOn(assize.bus, "publish");

  const imported = await run();

  expect(imported.map(({ record, newRounds }) => [record.id, newRounds])).toEqual(
    IDS.flatMap((id) => (id === "c7" ? [] : [[id, 1]])),
  );
  expect(publish).toHaveBeenCalledTimes(3);
  expect(problems).toEqual([
    expect.stringContaining("b.json"),
    expect.stringContaining("a.jsonl:301"),
    expect.stringMatching(/^c7: the round has no number/),
  ]);
});

it("tells of conversations while others wait, but not of one that a later file adds to", async () => {
  const { assize, run } = await importing({
    "in/a.jsonl": ROWS,
    "in/b.jsonl": row("c0", "Hello from c0", "Good day.", "Bye", "Goodbye."),
  });
  const told: { ids: string[]; stored: number }[] = [];

  const imported = await run({
    onStored: async (records) =>
      told.push({ ids: records.map(({ id }) => id), stored: (await assize.store.conversations.list()).length }),
  });

  expect(told).toEqual([
    { ids: IDS.slice(1, 128), stored: 128 },
    { ids: IDS.slice(128, 256), stored: 256 },
  ]);
  expect(imported[0]).toMatchObject({ record: { id: "c0" }, newRounds: 2 });
});

it("stores before it has read all of a large file", async () => {
  const large = IDS.slice(0, 30).map((id) => conversation(id).input("u1", "word ".repeat(160_000)).jsonl());
  const { problems, run } = await importing({ "in/a.jsonl": `${large.join("")}{"v": 1}\n` });
  const heardBefore: number[] = [];

  await run({ onStored: async () => heardBefore.push(problems.length) });

  expect([heardBefore[0], problems.length]).toEqual([0, 1]);
});

it("stops between lots, and the next import stores the rest", async () => {
  const { run } = await importing({ "in/a.jsonl": ROWS });
  const stop = new AbortController();

  await expect(run({ signal: stop.signal, onStored: async () => stop.abort() })).rejects.toMatchObject({
    name: "AbortError",
  });

  const imported = await run();
  expect(imported.map(({ record }) => [record.id, record.head.round])).toEqual(IDS.map((id) => [id, 1]));
  expect([imported[0].newRounds, imported[299].newRounds]).toEqual([0, 1]);
});

it("judges again a conversation that grew after its head start, and pays for no answer twice", async () => {
  const model = await modelServer(() => ({ answer: { grade: 2, reason: "Polite." } }));
  const assize = await workspace().open({ env: model.env });
  const judge = { name: "tone", type: "rubric", options: { rubric: TONE, replies: "each" } };
  const spec = assize.specs.resolve(judge, { evaluator: "openai:scripted" });
  const draftOf = (conversation: string) => ({ conversation, spec });
  await landRounds(assize, [...chat("a").rounds(), ...chat("b").rounds()]);

  async function drafts(headStart) {
    await headStart(draftOf)(await assize.store.conversations.get(["a", "b"]));
    await expect.poll(() => model.requests.length).toBe(2);
    await landRounds(assize, [...chat("a").input("u2", "Bye").reply("a2", "Goodbye.").rounds(), ...chat("c").rounds()]);
    return ["c", "a", "b"].map(draftOf);
  }
  const runs: unknown[] = [];
  for await (const run of runByHand(assize, drafts, { commandId: "grade" })) runs.push(run);

  expect(runs).toMatchObject([
    { conversation: "c", run: 1 },
    { conversation: "a", run: 2, head: { round: 2 }, stages: [{ calls: { made: 1, reused: 1 } }] },
    { conversation: "b", run: 1 },
  ]);
  expect(await assize.store.runs.of("a", { open: true })).toEqual([]);
  expect(model.requests).toHaveLength(4);
});

it.each([
  ["judge", "chats.jsonl"],
  ["grade", "chats.jsonl", "--rubric", "tone.yaml", "--evaluator", "openai:scripted"],
  ["check", "chats.jsonl", "--criterion", "Greets", "--evaluator", "openai:scripted"],
  ["diagnose", "--traces", "chats.jsonl", "--taxonomy", "mast", "--evaluator", "openai:scripted"],
])("%s begins its runs during the import, one for each conversation", async (...args) => {
  const model = await modelServer(() => ({ status: 400 }));
  // Two of these fill a lot, so there are three lots.
  const ids = IDS.slice(0, 5);
  const talks = (id: string) =>
    IDS.slice(0, 64).reduce((story, n) => story.input(`u${n}`, "Hi").reply(`a${n}`, "Hello.").cut(), conversation(id));
  const chats = ids.map((id) => talks(id).jsonl()).join("");
  const home = workspace({ "chats.jsonl": chats, "tone.yaml": TONE });

  const { stdout } = await home.run([...args, "--json"], model.env);

  expect([...new Set(stdout.match(/(?<="(conversation|trace_id|problem_id)":")c\d(?=")/g))]).toEqual(ids);
  const { store } = await home.open();
  const runs = await store.runs.page("", 200);
  expect(runs.map(({ conversation, closing }) => closing && conversation).sort()).toEqual(ids.toSorted());
  const [[first], [last]] = [await store.runs.of("c0"), await store.conversations.get(["c4"])];
  expect(first.openedAt).toBeLessThanOrEqual(last.createdAt);
});
