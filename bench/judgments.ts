import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { catchUp } from "../src/app/analytics.ts";
import { landRounds } from "../src/app/land-rounds.ts";
import { modelServer } from "../test/support/model-server.ts";
import { workspace } from "../test/support/workspace.ts";
import { tidily } from "./support/cleanup.ts";
import { report } from "./support/figures.ts";
import { CLI, PEERS, reference, runNode, startServe, until } from "./support/processes.ts";
import {
  allClosed,
  assertComplete,
  GRADE,
  prose,
  talkRound,
  times,
  toneJudge,
  toneRequests,
} from "./support/workloads.ts";

// 1,000 one-call judgments, 64 at once, by a model that takes 500 ms. `serve`, which has the rounds stored, and the
// references first make one more, which loads their code and is not counted. `grade` is timed from its start to its
// exit, with a file and no store.

const [COUNT, WIDTH, MODEL_MS] = [1000, 64, 500];
const QUIET_PROMPTFOO = Object.fromEntries(
  ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"].map((what) => [`PROMPTFOO_DISABLE_${what}`, "1"]),
);

interface Took {
  seconds: number;
  cpu: number;
}

/** It also gives the prompts that it sent, for the others to send. */
async function byAssize(): Promise<Took & { cases: object[] }> {
  const model = await modelServer(() => sleep(MODEL_MS, GRADE));
  const home = workspace(toneJudge({ ...model.evaluator, concurrency: WIDTH }));
  const assize = await home.open({ env: model.env });
  const [first, ...rounds] = times(1 + COUNT, (index) => talkRound(`c${index}`, 1));
  await landRounds(assize, [first, ...rounds]);
  await catchUp(assize);
  const serve = await startServe(home.folder, [], model.env);
  await assize.bus.publish(toneRequests([first]));
  await allClosed(assize.store, [first]);

  const [before, began] = [await serve.usage(), performance.now()];
  await assize.bus.publish(toneRequests(rounds));
  const ids = await allClosed(assize.store, rounds);
  const seconds = (performance.now() - began) / 1000;
  // Counting the runs into the analytics is part of their cost.
  await until(async () => !(await assize.store.totals.lastChange()));
  const cpu = (await serve.usage()).cpu - before.cpu;
  await assertComplete(assize.store, ids);
  return { seconds, cpu, cases: model.requests.map(({ instructions, material }) => ({ instructions, material })) };
}

async function byCommand(): Promise<Took> {
  const model = await modelServer(() => sleep(MODEL_MS, GRADE));
  const chat = (index: number) => ({
    conversation_id: `ticket-${index}`,
    messages: [300, 500, 200, 800].map((bytes, at) => ({ role: at % 2 ? "assistant" : "user", content: prose(bytes) })),
  });
  const home = workspace(toneJudge({ ...model.evaluator, concurrency: WIDTH }));
  home.write("chats.jsonl", times(COUNT, (index) => `${JSON.stringify(chat(index))}\n`).join(""));
  const args = [CLI, "grade", "chats.jsonl", "--rubric", "tone.yaml", "--evaluator", "scripted", "--fail-under", "2"];
  const { output, ...took } = await runNode(home.folder, args, model.env);
  if (model.requests.length !== COUNT || !output.includes("All 1,000 runs"))
    throw new Error(`grade made ${model.requests.length} requests: ${output.slice(-500)}`);
  return took;
}

const { cases, ...own } = await tidily(byAssize);
const command = await tidily(byCommand);

function by(program: string, reply: object, { folder = "", node = process.execPath } = {}): Promise<Took> {
  return tidily(async () => {
    const model = await modelServer(() => sleep(MODEL_MS, reply));
    const home = workspace({ "cases.json": { width: WIDTH, cases } });
    await runNode(home.folder, [reference(program), folder], { ...model.env, ...QUIET_PROMPTFOO }, node);
    if (model.requests.length !== cases.length) throw new Error(`${program} made ${model.requests.length} requests`);
    return JSON.parse(readFileSync(home.path("took.json"), "utf8"));
  });
}

function compare(of: string, other: Took, rate = {}, cost = {}): void {
  report({ what: "rate", value: COUNT / own.seconds, reference: COUNT / other.seconds, of, unit: "/s", ...rate });
  report({ what: "CPU a judgment", value: own.cpu / COUNT, reference: other.cpu / COUNT, of, unit: "ms", ...cost });
}

const [of, bare] = ["the bare openai SDK", await by("openai", GRADE)];
compare(of, bare, { atLeast: 0.9 }, { atMost: 3 });
const [value, pool] = [COUNT / command.seconds, COUNT / bare.seconds];
report({ what: "rate of the whole command grade", value, reference: pool, of, unit: "/s", atLeast: 0.8 });
if (PEERS) {
  const { reason } = GRADE.answer;
  compare("autoevals", await by("autoevals", { use: [["select_choice", { reasons: reason, choice: "2" }]] }, PEERS));
  compare("promptfoo", await by("promptfoo", { answer: { pass: true, score: 1, reason } }, PEERS), {}, { atMost: 0.5 });
}
