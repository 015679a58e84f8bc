import stringWidth from "string-width";
import { describe, expect, it } from "vitest";
import { stageFiles } from "../../src/judges/conversation/sj.ts";
import { conversationView } from "../../src/judges/conversation/view/report.ts";
import { runReport } from "../../src/report/run.ts";
import { Terminal } from "../../src/report/terminal.ts";
import { closedRun } from "../support/closed-run.ts";
import { conversation } from "../support/conversation.ts";
import { modelServer } from "../support/model-server.ts";
import { BLANK_TARGET, stageOf } from "../support/scripted-judge.ts";

const text = (run, width = 100) => runReport(run, new Terminal(width, false)).join("\n");
const PRICES = { source: "test prices", currency: "USD", models: [{ model: "m", per_million: { in: 1000, out: 0 } }] };

describe("a report of a model's reading", () => {
  const story = conversation("cache")
    .input("u1", "Cache the product list and keep it fresh.")
    .call("m1")
    .subtask("d", "scout", (sub) => sub.call("m2").tool("g", "Grep", { pattern: "list" }, "list.ts:4", { call: "m2" }))
    .call("m3")
    .tool("e1", "Edit", { file_path: "src/list.ts" }, "ok", { call: "m3" })
    .reply("a1", "Cached. It refreshes every minute.", { call: "m3" })
    .input("u2", "No, it must refresh on every write.")
    .call("m4")
    .tool("e2", "Edit", { file_path: "src/list.ts" }, "ok", { call: "m4" })
    .call("m5")
    .tool("t", "Bash", { command: "npm test" }, "cache hit: ok\nrefresh: ok", { call: "m5" })
    .reply("a2", "It is ten times faster.", { call: "m5" })
    .input("u3", "Why are prices stale in production?")
    .call("m6")
    .reply("a3", "A CDN caches them.", { call: "m6" });
  const s = (id) => `s${story.build().step(id).position}`;
  const cite = (id, quote = null) => [{ step: s(id), quote }];
  const criterion = (words, is_answer = false) => ({ id: null, text: words, is_answer, dropped: false });
  const target = (id, statement, criteria) => ({
    id,
    statement,
    criteria,
    status: "open",
    replaced_by: null,
    talks: [],
  });
  const input = (id, action, name, relation, follows, goal_statement = null) => ({
    input: s(id),
    actions: [{ action, target: name }],
    relation,
    goal: "g",
    follows: follows && s(follows),
    goal_statement,
  });
  const part = (talk, label, step, note = "") => ({ talk, from: null, note, step: s(step), label, subtask: null });

  const ANSWERS = {
    targets: {
      inputs: [
        input("u1", "create", "a", "new", null, "A fast product list"),
        input("u2", "correct", "a", "adjust", "u1", "A fast product list that is never stale"),
        input("u3", "create", "b", "continue", "u2"),
      ],
      targets: [
        target("a", "Cache the product list", [criterion("The list is cached"), criterion("It stays fresh")]),
        target("b", "Explain the stale prices", [criterion("A cause is given", true), criterion("The cause is right")]),
      ],
      main_targets: [],
    },
    achievement: {
      targets: [
        {
          ...BLANK_TARGET,
          target: "t1",
          criteria: [
            { id: "t1.c1", state: "met", reason: "The test hit the cache.", cite: cite("t.r", "cache hit: ok") },
            { id: "t1.c2", state: "met", reason: "The test saw a refresh.", cite: cite("t.r", "refresh: ok") },
          ],
          claims: [{ step: s("a2"), text: "ten times faster", reason: "Never timed.", cite: [], state: "no_evidence" }],
          basis: "observed_result",
          events: [{ kind: "delivered", step: s("e2.r"), concerns: [], criteria: [], note: "The cache." }],
          contradictions: [
            {
              delivery: s("e2.r"),
              criteria: ["t1.c2"],
              reason: "Prices went stale.",
              cite: cite("u3", "prices stale"),
            },
          ],
          rework: [
            {
              attempt: s("e1"),
              trigger: s("u2"),
              redo: s("e2"),
              by: "person",
              cause: "agent_error",
              note: "It used a timer.",
            },
          ],
          account: [{ kind: "files", text: "Added the cache.", steps: [s("e1"), s("e2")] }],
          findings: [{ at: s("e1"), problem: "It guessed.", explanation: "Fresh was vague.", improvement: "Ask." }],
          note: "It passed its tests.",
        },
        {
          ...BLANK_TARGET,
          target: "t2",
          criteria: [
            { id: "t2.c1", state: "met", reason: "It named the CDN.", cite: cite("a3") },
            { id: "t2.c2", state: "met", reason: "The agent says so.", cite: cite("a3") },
          ],
          basis: "delivered_answer",
        },
      ],
    },
    subtasks: {
      subtasks: [
        {
          subtask: "sub1",
          note: "It found the list.",
          cite: [...cite("g.r"), ...cite("e1")],
          outcome: "achieved",
          report: "accurate",
          use: "used",
          dispatch: "reasonable",
          work: "exploration",
        },
      ],
    },
    efficiency: {
      parts: [part("talk1", "useful", "e1"), part("talk2", "repair_own_mistake", "e2", "It replaced its timer.")],
      findings: [],
    },
  };

  async function read(script = ({ instructions }) => ({ answer: ANSWERS[stageOf(instructions)] })) {
    const { env } = await modelServer(script);
    return closedRun(story, { env, evaluator: "openai:scripted", mode: "single", prices: PRICES });
  }

  it("tells each target whole, and marks what the model wrote", async () => {
    const run = await read();
    await expect(text({ ...run, summary: { ...run.summary, judging_ms: 2000 } })).toMatchFileSnapshot("read.txt");
  });

  it("keeps step ids and excerpts in a view that is plain data", async () => {
    const view = conversationView(await read(), "full");
    expect(JSON.parse(JSON.stringify(view))).toEqual(view);
    const [why] = view.find(({ kind }) => kind === "cards").cards[0].entries;
    expect(why.lines[0]).toMatchObject({ read: "Prices went stale.", cite: [{ node: "u3", excerpt: "prices stale" }] });
  });

  it("gives no score or count of targets when the model never answered", async () => {
    const report = text(await read(() => ({ status: 400 })));
    expect(report).toContain("unknown: the targets stage failed");
    expect(report).not.toMatch(/\/100|none found/);
  });

  it("does not say that there were no targets when the model passed over the inputs", async () => {
    const report = text(
      await read(() => ({
        answer: { inputs: [], targets: [], main_targets: [], parts: [], subtasks: [], findings: [] },
      })),
    );
    expect(report).toMatch(/Targets +unknown: the evaluator did not account for (\d) of \1 inputs/);
  });

  it("exports events and rework in the shapes that sj/1 gives them", async () => {
    const file = stageFiles(await read()).find(({ header }) => header.stage === "achievement");
    const frame = JSON.parse(file.text.split("\n")[1]);
    expect(file.header.evaluator).toMatchObject({ kind: "api", program: "openai", model: "scripted" });
    expect(frame).not.toHaveProperty("account");
    expect(frame).toMatchObject({
      contradictions: [{ event: "t1.e1", text: "Prices went stale." }],
      rework: [{ attempt: [{ node: "e1" }], trigger: "person", from: "u2", to: "e2" }],
    });
  });
});

describe("a report by rules", () => {
  const checked = (story, usage) =>
    story
      .input("u1", "Fix the bug.")
      .call("m1", usage)
      .tool("e", "Edit", { file_path: "a.ts" }, "ok")
      .tool("t", "Bash", { command: "npm test" }, "3 passed");

  it("reports a passing check as a fact, and gives no score for it", async () => {
    const report = text(await closedRun(checked(conversation())));
    expect(report).toMatch(/t1 .* Fix the bug\. +Checks passed after the last edit$/m);
    expect(report).not.toMatch(/Achieved|\/100/);
  });

  it("gives no score for a confirmed target while another is unverified, however cheap", async () => {
    const story = checked(conversation(), { in: 99 })
      .input("yes", "That works.")
      .input("u2", "Explain how refunds work.")
      .call("m2", { in: 1 });
    expect(text(await closedRun(story))).toContain(
      "Score       none: a verdict on only 1 of 2 targets, 99% of the work",
    );
  });

  it("says what was wasted on a target with no verdict, and what the person said on stopping the agent", async () => {
    const story = conversation()
      .input("u1", "Tidy up.")
      .call("m1", { in: 1000 })
      .tool("rm", "Bash", { command: "rm -r src" }, "Refused", { call: "m1", refused: true })
      .input("u2", "Why would you delete the sources?");
    const report = text(await closedRun(story, { prices: PRICES }));
    expect(report).toMatch(/Wasted +t1: \$1\.00 avoidable attempt\. The person refused the call\./);
    expect(report).toMatch(/Stopped +t1: .* once\. \[s4\]\n +s5 "Why would you delete the sources\?"/);
  });

  it("says in words that the cost of some waste is not known", async () => {
    const story = conversation()
      .input("u1", "Tidy up.")
      .step({ id: "m1", kind: "model_call" })
      .tool("rm", "Bash", { command: "rm -r src" }, "Refused", { call: "m1", refused: true });
    expect(text(await closedRun(story))).toMatch(/Avoidable attempt, cost not recorded\. The person refused/);
  });

  it("says at least, and which model has no price", async () => {
    const story = checked(conversation(), { in: 1000 }).call("m2", { in: 5 }, { model: "homemade" });
    const report = text(await closedRun(story, { prices: PRICES }));
    expect(report).toMatch(/Cost +at least \$1\.00/);
    expect(report).toMatch(/Prices +test prices\n +No price for homemade \(1 call\)/);
  });

  it("says at least, and why, when a sub-agent left no transcript", async () => {
    const story = checked(conversation(), { in: 1000 }).subtask("d", "lost", () => {});
    const report = text(await closedRun(story, { prices: PRICES }));
    expect(report).toMatch(/Cost +at least \$1\.00/);
    expect(report).toContain("Not counted: 1 sub-agent with no transcript.");
  });

  it("never calls unknown cost zero", async () => {
    const report = text(await closedRun(checked(conversation(), null)));
    expect(report).toContain("unknown: no usage was recorded");
    expect(report).not.toMatch(/\$0|0 tokens/);
  });

  it("shows a sub-task under the target that pays for it, where a talk serves two", async () => {
    const story = conversation()
      .input("u1", "Explain how refunds work.", { talk: "both" })
      .reply("a1", "They take a week.")
      .input("u2", "Fix the bug.", { talk: "both" })
      .subtask("d", "fixer", (sub) =>
        sub
          .call("m")
          .tool("e", "Edit", { file_path: "a.ts" }, "ok")
          .tool("t", "Bash", { command: "npm test" }, "1 failed"),
      );
    expect(text(await closedRun(story))).toMatch(/t2 Not achieved.*Sub-tasks +sub1 fixer/s);
  });

  it("gives no money for a conversation that records no model call", async () => {
    const run = await closedRun(conversation().input("u1", "Explain refunds.").reply("a1", "They take a week."));
    expect(JSON.stringify(run)).not.toMatch(/"(?:avoidable_)?money":/);
    expect(text(run)).toContain("unknown: no usage was recorded");
  });

  it("fits any script to a narrow terminal, and lets no text act on it", async () => {
    const hostile = "\x1b]0;title\x07\x1b[2J\u009b31m\u202e\r";
    const story = conversation()
      .input("u1", `请${hostile}修复${"很长的句子".repeat(30)}`)
      .call("m1")
      .tool("e", "Edit", { file_path: `a${hostile}.ts` }, "ok")
      .tool("t", "Bash", { command: `npm test '${hostile}'` }, `\x1b[31m1 failed${hostile}`)
      .input("u2", `Explain ${hostile} ${"👩‍👩‍👧".repeat(40)}`)
      .call("m2");
    const lines = text(await closedRun(story), 60).split("\n");
    expect(lines.join("")).toContain("Not achieved");
    expect(lines.filter((line) => stringWidth(line) > 60 || /[\p{Cc}\u202e]/u.test(line))).toEqual([]);
  });
});
