import { expect, it } from "vitest";
import { Folds } from "../../../src/consumers/folds.ts";
import { Round } from "../../../src/core/conversation/round.ts";
import { advance } from "../../../src/core/run/advance.ts";
import { kitOf } from "../../../src/core/run/answers.ts";
import { conversationJudge as judge } from "../../../src/judges/conversation/judge.ts";
import { conversation } from "../../support/conversation.ts";
import { diceOf } from "../../support/dice.ts";

const HIDING = { hide: [], redact: ["ACME-\\d+"] };
const LIMITS = { mode: "auto", readBytes: 131_072, singleBytes: 500, chunkBytes: 400, stateBytes: 600 };
const SAID = ["Continue.", "That works, thanks.", "No, that is wrong.", "Never mind, forget it.", "Yes"];
const [PASSED, FAILED] = ["Tests  42 passed (42)", "Tests  1 failed | 41 passed (42)"];

/** Talks of which some reach back, in every way in which a later round can change what an earlier talk comes to. */
function reachingBack({ between, chance, pick }) {
  const story = conversation();
  const at = (turn) => ({ time: new Date(turn * 60_000 + between(0, 50_000)).toISOString() });
  const prompt = (turn) =>
    story.input(`u${turn}`, chance(0.5) ? `Add a retry to client ACME-1 ${between(1, 99)}.` : pick(SAID), at(turn));
  const call = (turn) => story.call(`m${turn}`, { in: between(1, 900), out: 10 }, at(turn));
  const test = (id) => {
    const failed = chance(0.5);
    story.tool(id, "Bash", { command: "npm test" }, chance(0.7) ? (failed ? FAILED : PASSED) : undefined, { failed });
  };
  for (let turn = 1; turn <= 24; turn++) {
    prompt(turn);
    if (chance(0.9)) call(turn);
    story.tool(`e${turn}`, "Edit", { file_path: `${turn}.ts` }, chance(0.8) ? "Ok" : undefined, { call: `m${turn}` });
    if (chance(0.2)) story.cut();
    test(`t${turn}`);
    if (chance(0.4)) test(`again${turn}`);
    if (chance(0.1)) story.subtask(`d${turn}`, `helper${turn}`, (own) => own.call(`h${turn}`).reply(`b${turn}`, "Ok."));
    if (chance(0.1)) story.input(`v${turn}`, "Also add a timeout to the server.", { talk: `talk/main/u${turn}` });
    story.reply(`a${turn}`, pick(["All tests pass.", "Done.", "Shall I go on?"]), at(turn));
    const [id, old] = [`x${turn}`, between(1, turn)];
    const changes = [
      () => prompt(old),
      () => call(old),
      () => story.step({ id, kind: "tool_result", of: `${pick([..."te"])}${old}`, text: FAILED, failed: true }),
      () => story.step({ id, kind: "file_change", of: `e${old}`, path: "other.ts" }),
      () => story.step({ id, kind: "stream_start", of: `t${old}`, child: `helper${old}` }),
      () => story.call(id, undefined, { stream: `helper${old}` }),
      () => story.reply(id, "All tests pass.", { talk: `talk/main/u${old}` }),
      () => story.step({ id, kind: "context", text: "", rewinds: `talk/main/u${old}` }),
      () => story.step({ id, kind: "feedback", about: `a${old}`, value: "negative", source: "user" }),
      () => story.step({ id, kind: "feedback", about: `a${old}`, value: "positive", source: "user" }),
    ];
    if (chance(0.5)) pick(changes)();
    story.cut();
  }
  return story
    .rounds()
    .map((round, at) =>
      chance(0.08) ? Round.parse({ ...round, removed: [`${pick([..."umax"])}${between(0, at)}`] }) : round,
    );
}

async function judgedAt(folds, rounds, head, rate = 1) {
  const between = async (_id, after, through) =>
    structuredClone(rounds.slice(after, through)).map((round, at) => ({ number: after + at + 1, round, bytes: 1 }));
  const subject = await folds.at({ space: "default", rounds: { between } }, "c", { head: { round: head } }, HIDING);
  const evaluator = { name: "rules", kind: "rules" };
  const asking = judge.stages({}).filter(({ ask }) => ask?.byRules);
  const plan = Object.fromEntries(asking.map(({ name, ask }) => [name, { evaluator, kit: kitOf(ask) }]));
  const spec = { options: {}, plan, reuse: true, hiding: HIDING, limits: LIMITS, runTimeoutMs: 1 };
  const prices = { source: "test", currency: "USD", models: [{ model: "m", per_million: { in: rate, out: 10 } }] };
  const run = { id: "run", number: 2, trigger: { by: "hand" }, conversation: "c", spec, prices, openedAt: 0 };
  const { stages, closing } = advance({ run, judge, conversation: subject, stages: [], calls: [] }, 0);
  return { stages, closing };
}

it.each(Array.from({ length: 20 }, (_, seed) => seed + 1))(
  "finds at each head what a process that saw no other head finds (seed %d)",
  async (seed) => {
    const dice = diceOf(seed);
    const [rounds, folds] = [reachingBack(dice), new Folds()];
    for (let head = 1; head <= rounds.length; head += dice.pick([1, 1, 2, 3, 4, head > 3 ? -2 : 1])) {
      const rate = dice.chance(0.1) ? 2 : 1;
      const warm = await judgedAt(folds, rounds, head, rate);
      expect(warm.closing.status).not.toBe("failed");
      expect(JSON.stringify(warm)).toBe(JSON.stringify(await judgedAt(new Folds(), rounds, head, rate)));
    }
  },
);

it("works out nothing again for the targets that new rounds leave alone", async () => {
  const story = conversation();
  for (let turn = 1; turn <= 30; turn++)
    story.input(`u${turn}`, `Add a retry to client ACME-1 ${turn}.`).call(`m${turn}`).reply(`a${turn}`, "Done.").cut();
  const folds = new Folds();
  const before = (await judgedAt(folds, story.rounds(), 25)).closing.outcomes;
  const after = (await judgedAt(folds, story.rounds(), 30)).closing.outcomes;
  expect(after).toHaveLength(30);
  expect(after.slice(0, 20).filter((outcome) => !before.includes(outcome))).toEqual([]);
});
