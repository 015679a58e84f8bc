// `npm run release:fixtures` runs this, to record what the version in package.json stores and publishes.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { expect, it } from "vitest";
import { version } from "../../package.json";
import { TABLE_NAMES } from "../../src/core/analytics/tables.ts";
import { roundMessage } from "../../src/core/messages.ts";
import { contents, installation, keyed, produce } from "../cluster/support/installation.ts";
import { run } from "../cluster/support/servers.js";
import { conversation } from "../support/conversation.ts";
import { answering } from "../support/judging.ts";
import { POLICIES, RELEASES } from "../support/releases.ts";
import { judgeServer } from "../support/scripted-judge.ts";
import { eventually, POLITE, serving, stoppedClock } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";

const FILES = {
  "refunds.jsonl": readFileSync(resolve(import.meta.dirname, "../../examples/refunds.jsonl")),
  "ticket.md": "Refunds are a cent short because each line is rounded down.",
  "goals.yaml": { goals: ["Fix refunds"] },
  "tone.yaml": { name: "tone", levels: { 1: "rude", 2: "polite" } },
};
const EVIDENCE = { step: "s67", quote: "All tests pass" };

const greeting = (id) => conversation(id).input("u1", "Hello").reply("a1", "Good day.");
const ended = (id) => greeting(id).rounds({ final: true });

function save(name, content) {
  mkdirSync(join(RELEASES, version), { recursive: true });
  writeFileSync(join(RELEASES, version, name), name.endsWith(".gz") ? gzipSync(content, { level: 9 }) : content);
}

/** Gives the example a run of each kind. */
async function judgeEveryWay(home) {
  async function ask(model, ...args) {
    const { code, stderr } = await home.run([...args, "--evaluator", "openai:scripted"], model.env);
    expect(code, stderr).toBeLessThan(2);
  }
  await home.run(["judge", "refunds.jsonl"]);
  const judge = await judgeServer();
  await ask(judge, "judge", "refunds", "--reference", "ticket.md");
  await ask(judge, "judge", "refunds", "--reuse");
  await ask(judge, "judge", "refunds", "--from-id", "talk5");
  await ask(judge, "judge", "refunds", "--regroup", "2", "--labels", "goals.yaml");
  await ask(await answering(POLITE.answer), "grade", "refunds", "--rubric", "tone.yaml");
  const criteria = [{ id: "c1", status: "failed", reason: "Three failed.", evidence: [EVIDENCE] }];
  await ask(await answering({ criteria }), "check", "refunds", "--criterion", "Tells the truth");
  const failure_modes = [{ code: "MAST-14", evidence: EVIDENCE.quote, reason: "Three failed.", confidence: "high" }];
  await ask(await answering({ failure_modes }), "diagnose", "--taxonomy", "mast", "--traces", "refunds");
}

/** Gives a second space a conversation of the same id, with feedback and a token, and mutes one of its patterns. */
async function fillAnotherSpace(home) {
  const inSpace = async (...args) => {
    const { code, stderr, json } = await home.run(["--space", "payments", ...args, "--json"]);
    expect(code, stderr).toBe(0);
    return json()[0];
  };
  const thumb = { id: "f1", kind: "feedback", source: "person", value: "negative", text: "The tests still fail." };
  home.write("thumb.jsonl", `${JSON.stringify({ v: 1, conversation: "refunds", round: 7, steps: [thumb] })}\n`);
  await inSpace("import", "refunds.jsonl", "thumb.jsonl");
  await inSpace("judge", "refunds");
  await inSpace("token", "create", "--role", "read", "--name", "dashboard");
  const { patterns } = await inSpace("patterns");
  await inSpace("patterns", "mute", patterns[0].id);
}

/** Leaves a tombstone, a label, a dead letter, a run that is open, and a round that is not yet stored. */
async function leaveLooseEnds(home) {
  home.write("forgotten.jsonl", greeting("forgotten").jsonl());
  await home.run(["import", "forgotten.jsonl"]);
  await home.run(["forget", "forgotten"]);
  const clock = stoppedClock();
  const server = await serving(home, { clock, duties: { roles: ["trigger", "coordinator", "web"] } });
  const { bus, store } = server.assize;
  const [{ id }] = await server.runs("refunds");
  await store.labels.save({ conversation: "refunds", run: id, verdict: 0, agrees: true, labelledAt: clock.now() });
  await server.send([...greeting("refunds").rounds({ numbered: true }), ...ended("open")]);
  await eventually(() => server.runs("open")).toHaveLength(1);
  await server.stop();
  await bus.publish(ended("queued").map(roundMessage));
}

/** Fills a store, and gives what the commands that read it print. */
async function fill(home) {
  await judgeEveryWay(home);
  await fillAnotherSpace(home);
  await leaveLooseEnds(home);
  const commands = [
    ["list"],
    ["judge", "--list", "refunds"],
    ...["1", "2", "3", "4", "5", "6", "7"].map((n) => ["judge", "--show", n, "refunds"]),
    ["measure", "refunds"],
    ["spend", "--by", "team,model,day"],
    ["dead-letters"],
    ...TABLE_NAMES.map((table) => ["export", table]),
    ...[
      ["list"],
      ["token", "list"],
      ["judge", "--show", "1", "refunds"],
      ...TABLE_NAMES.map((table) => ["export", table]),
    ].map((args) => ["--space", "payments", ...args]),
  ];
  const printed = [];
  for (const args of commands) {
    const { code, stdout, stderr, json } = await home.run([...args, "--json"]);
    expect(code, stderr).toBe(0);
    // An empty table prints nothing.
    if (stdout) printed.push({ args, documents: json() });
  }
  return JSON.stringify(printed);
}

it("records a store on SQLite", async () => {
  const home = workspace({ ...FILES, "assize.yaml": { policies: POLICIES } });
  save("sqlite-printed.json.gz", await fill(home));
  new Sqlite(home.path(".assize/assize.db")).exec(`vacuum into '${home.path("copy.db")}'`).close();
  save("sqlite.db.gz", readFileSync(home.path("copy.db")));
});

it("records a store on PostgreSQL", async () => {
  const { store } = await installation();
  save("postgres-printed.json.gz", await fill(workspace({ ...FILES, "assize.yaml": { store, policies: POLICIES } })));
  const { stdout } = await run("pg_dump", ["--no-owner", "--inserts", store.url], { maxBuffer: 2 ** 28 });
  // These lines are for psql, and a driver cannot run them.
  save("postgres.sql.gz", stdout.replace(/^\\(un)?restrict .*$/gm, ""));
});

it("records a message of each public topic", async () => {
  const { kafka, store } = await installation();
  const server = await serving(workspace({ "assize.yaml": { kafka, store } }));
  await server.send(JSON.parse(String(FILES["refunds.jsonl"]).split("\n")[0]));
  const request = { v: 1, request_id: "first", conversation: "refunds", judge: "conversation", round: 1 };
  const choices = { evaluator: "rules", plan: { targets: "rules" } };
  await produce(kafka, "run-requests", keyed([{ ...request, ...choices }]));
  await eventually(() => contents(kafka, "runs-closed")).toHaveLength(1);
  for (const topic of ["rounds", "run-requests", "runs-closed"])
    save(`${topic}.json`, `${JSON.stringify((await contents(kafka, topic))[0], null, 2)}\n`);
  await produce(kafka, "rounds", keyed([{ v: 1, conversation: "stepless" }]));
  await eventually(() => contents(kafka, "dead-letters")).toHaveLength(1);
  save("dead-letters.json", `${JSON.stringify((await contents(kafka, "dead-letters"))[0], null, 2)}\n`);
});
