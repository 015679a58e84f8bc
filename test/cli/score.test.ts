import { expect, it } from "vitest";
import { answering } from "../support/judging.ts";
import { judgeServer, stageOf } from "../support/scripted-judge.ts";
import { workspace } from "../support/workspace.ts";

const traj = (...texts) => texts.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
const run = (task_id, reward, said) => ({
  task_id,
  trial: 0,
  reward,
  info: { task: { instruction: "HIDDEN script" } },
  traj: traj(`Change order ${task_id}`, said),
});
const RUNS = [run(1, 1, "It is passed"), run(2, 0, "It is passed"), run(3, 0, "It is failed"), run(4, 1, "It is open")];
const WRONG = { ...run(5, 0), traj: traj("Where is it?", "Looking.", "Well?", "It was delivered.") };
const CORPUS = {
  "outcomes/HIDDEN.json": RUNS,
  "outcomes/labels.json": RUNS.map(({ task_id, reward }) => ({
    file: "HIDDEN.json",
    selector: { task_id },
    passed: reward === 1,
  })),
  "failures/HIDDEN.json": [WRONG],
  "failures/labels.json": [
    { set: "late", file: "HIDDEN.json", messageIndex: 3 },
    { set: "early", file: "HIDDEN.json", messageIndex: 1 },
  ],
};

function script({ material }) {
  const [, step, quote, status] = /^(s\d+).*(It is (\w+))/m.exec(material) ?? [];
  if (!quote) return { answer: { code: "MAST-1", evidence: "It was delivered.", confidence: 0.9 } };
  const criterion = { id: "c1", status: status === "open" ? "inconclusive" : status, reason: "So." };
  return { answer: { criteria: [{ ...criterion, evidence: [{ step, quote }] }] } };
}

it("scores a model on both sets, beside always-pass, and shows it no label, reward or file name", async () => {
  const model = await answering(script);
  const args = ["score", ".", "--model", "scripted", "--outcomes-by", "check"];
  const home = workspace(CORPUS);

  expect((await home.run([...args, "--json"], model.env)).json()).toMatchObject([
    { set: "outcomes", cases: 4, answered: 3, agreed: 2, always_pass: { value: 0.5 }, abstentions: [{}] },
    {
      set: "failures",
      sets: [
        { name: "late", found: 1, exact: 1, chance: 0.25 },
        { name: "early", found: 1, exact: 0, within_one: 0 },
      ],
    },
  ]);
  expect(model.requests).toHaveLength(5);
  expect(model.sent()).not.toMatch(/HIDDEN|reward/);
  expect((await home.run(args, model.env)).stdout).toMatch(/unanswered as wrong: 50% right.*at that message +1 +0/s);
});

it("asks a model only for the stages that an outcome rests on", async () => {
  const model = await judgeServer();
  const args = ["score", ".", "--only", "outcomes", "--model", "scripted", "--json"];
  const { code, json } = await workspace(CORPUS).run(args, model.env);
  expect([code, json()]).toMatchObject([0, [{ cases: 4, failures: [] }]]);
  const asked = new Set(model.requests.map(({ instructions }) => stageOf(instructions)));
  expect([...asked]).toEqual(["targets", "achievement"]);
});

it("scores rules on outcomes alone, on the same sample each time", async () => {
  const scored = () => workspace(CORPUS).run(["score", ".", "--sample", "2", "--json"]);
  const { code, stdout, stderr, json } = await scored();
  expect([code, stderr]).toEqual([0, expect.stringContaining("Failures were not scored")]);
  expect(json()).toMatchObject([
    { evaluator: "rules", drawn: { conversations: 2, of: 4, seed: 1 }, always_pass: { value: 0.5 } },
  ]);
  expect((await scored()).stdout).toBe(stdout);
});

it("reports a label that names no conversation, and scores the rest", async () => {
  const labels = [...CORPUS["outcomes/labels.json"], { file: "HIDDEN.json", selector: { task_id: 9 }, passed: true }];
  const home = workspace({ ...CORPUS, "outcomes/labels.json": labels });
  const { code, stderr, json } = await home.run(["score", ".", "--only", "outcomes", "--json"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("task_id=9 names 0 conversations")]);
  expect(json()).toMatchObject([{ cases: 4 }]);
});

it("keeps the scored conversations out of the user's own store", async () => {
  const home = workspace(CORPUS);
  await home.run(["score", ".", "--only", "outcomes"]);
  const listed = async (...data) => (await home.run([...data, "list"])).stdout.match(/scored\//g)?.length;
  expect([await listed(), await listed("--data", ".assize/scores")]).toEqual([undefined, 4]);
});
