import { describe, expect, it } from "vitest";
import { closedRun, framesIn } from "../../../support/closed-run.ts";
import { conversation } from "../../../support/conversation.ts";

/** Rules face the same checks as a model, so a run that is not complete has said something it could not show. */
async function judge(story, choices) {
  const run = await closedRun(story, choices);
  expect(run.stages.flatMap(({ note }) => note ?? [])).toEqual([]);
  return run;
}

const chat = (...turns) =>
  turns.reduce((story, text, n) => (n % 2 ? story.reply(`a${n}`, text) : story.input(`u${n}`, text)), conversation());
const actions = (run) =>
  framesIn(run, "input").map((input) =>
    input.actions.map((act) => `${act.action} ${act.target ?? ""}`.trim()).join(", "),
  );

const asked = () => conversation().input("u", "Fix the refund bug.");
const edit = (story, id = "e") => story.tool(id, "Edit", { file_path: "a.ts", new_string: id }, "ok");
const test = (story, id, passed, command = "npm test") =>
  story.tool(id, "Bash", { command }, passed ? "3 passed" : "1 failed", { failed: !passed });

describe("targets", () => {
  it("states a target in the person's own words", async () => {
    const run = await judge(chat("<ide_opened_file>a.ts</ide_opened_file>Fix the build.", "Fixed."));
    expect(run.outcomes.map(({ statement }) => statement)).toEqual(["Fix the build."]);
  });

  it("gives short replies, answers and corrections to the target before", async () => {
    const run = await judge(
      chat(
        ...["Hi", "Hello! How can I help?"],
        ...["I need to cancel my flight.", "Please provide your booking code."],
        ...["The code on my ticket is ZX81QL.", "That is Oslo on Friday. Shall I cancel it?"],
        ...["No, the Sunday one.", "Cancelled."],
        ...["No, I meant both legs.", "Both are cancelled. Anything else?"],
        ...["My bag went missing last week as well.", "I can file a report."],
        ...["Never mind.", "All right."],
        ...["Thanks, bye!", "Goodbye."],
      ),
    );
    expect(actions(run)).toEqual([
      "none",
      "create t1",
      "steer t1",
      "steer t1",
      "correct t1",
      "create t2",
      "cancel t2",
      "none",
    ]);
  });

  it("tells an answer that the agent needs from a request that passes over its offer", async () => {
    const run = await judge(
      chat(
        ...["Book me a flight to Oslo.", "Which day, and which class?"],
        ...["Friday. I'd like economy, please.", "Booked. Want me to add a bag?"],
        ...["Find me a hotel there.", "The Bristol has a room."],
        ...["That is a relief. I really appreciate it.", "You're welcome."],
      ),
    );
    expect(actions(run)).toEqual(["create t1", "steer t1", "create t2", "none"]);
  });

  const FAILING = "FAIL a.ts\n  expected 3 to be 4\nTests 1 failed";

  it.each([
    ["a failure in a file just changed", FAILING, "correct t1", "not_achieved"],
    ["a failure of the check just run", "$ npm test\n  expected 3\nTests 1 failed", "correct t1", "not_achieved"],
    ["a crash there", "TypeError: no\n    at f (a.ts:3)\n    at g (b.ts:9)", "correct t1", "not_achieved"],
    ["a pass", "$ npm run e2e\n  refunds\nTests 9 passed", "accept t1", "cannot_verify"],
    ["a pass with a reservation", "Tests 9 passed\n\nThe page is blank though", "create t2", "cannot_verify"],
    ["a failure elsewhere", FAILING.replace("a.ts", "b.js"), "create t2", "cannot_verify"],
    ["a request with a failure", `Now fix these:\n${FAILING}`, "create t2", "cannot_verify"],
  ])("reads pasted output after an edit: %s", async (_, pasted, action, ended) => {
    const run = await judge(test(edit(asked()), "t", true).reply("a", "Fixed.").input("u2", pasted));
    expect([actions(run)[1], run.outcomes[0].class]).toEqual([action, ended]);
  });

  it("takes no request from a harness", async () => {
    const story = chat("/clear").input("n", "<task-notification>done</task-notification>").input("s", "/theme dark");
    expect((await judge(story.input("r", "/review 12").reply("a", "Fine."))).outcomes).toMatchObject([
      { statement: "/review 12" },
    ]);
  });

  it("counts words in scripts that have no spaces", async () => {
    const run = await judge(
      chat("把这段话翻译成英文", "好。", "继续", "好。", "再帮我写一封请假的邮件", "好。", "可以了"),
    );
    expect(actions(run)).toEqual(["create t1", "steer t1", "create t2", "accept t2"]);
  });

  it("finds the same whether or not the scan is cut", async () => {
    const story = conversation();
    for (let n = 0; n < 60; n++) {
      story.input(`u${n}`, `Write chapter ${n}. ${"Make it long. ".repeat(60)}`).reply(`a${n}`, "Written. ".repeat(90));
      story.input(`c${n}`, "No, shorter.").reply(`b${n}`, "Done.");
    }
    const [whole, cut] = [await judge(story, { mode: "single" }), await judge(story, { mode: "stream" })];
    expect(cut.stages.find(({ stage }) => stage === "targets").calls.made).toBeGreaterThan(1);
    expect(cut.outcomes).toEqual(whole.outcomes);
  });
});

describe("achievement", () => {
  it.each([
    ["cannot_verify", "a check that passed after the last edit", test(edit(test(asked(), "t0", false)), "t1", true)],
    ["not_achieved", "a check that failed after the last edit", test(edit(asked()), "t", false)],
    ["not_achieved", "a check that a repair left failing", test(edit(test(asked(), "t0", false)), "t1", false)],
    [
      "not_achieved",
      "a check that an addition broke",
      test(edit(test(conversation().input("u1", "Add a footer"), "t0", true)), "t1", false),
    ],
    [
      "cannot_verify",
      "a check that failed before an addition too",
      test(edit(test(conversation().input("u1", "Add a footer"), "t0", false)), "t1", false),
    ],
    ["cannot_verify", "an edit after the last check", edit(test(edit(asked()), "t", true), "e2")],
    ["cannot_verify", "a check with no edit", test(asked(), "t", true)],
    [
      "cannot_verify",
      "a narrower check after a failure",
      test(test(edit(asked()), "a", false), "b", true, "npm test x"),
    ],
    ["not_achieved", "a clean build after failing tests", test(test(edit(asked()), "a", false), "b", true, "make")],
    ["cannot_verify", "the agent's word", edit(asked()).reply("a", "Fixed. All tests pass.")],
    ["cannot_verify", "thanks", edit(asked()).reply("a", "Fixed.").input("u2", "Perfect, thank you!")],
    ["achieved", "a plain confirmation", edit(asked()).reply("a", "Fixed.").input("u2", "That works.")],
    ["not_achieved", "a complaint, over a check", test(edit(asked()), "t", true).input("u2", "It still fails.")],
    [
      "cannot_verify",
      "an edit after a complaint",
      edit(test(edit(asked()), "t", true).input("u2", "Still broken."), "e2"),
    ],
    ["cannot_verify", "agreement to a proposal", chat("Move my flight.", "Is 9:00 all right?", "That works.")],
    ["cannot_verify", "a new answer after a complaint", chat("What is 6 x 7?", "41", "That's wrong.", "42")],
    ["cannot_verify", "a sub-agent's own check", asked().subtask("s", "fixer", (sub) => test(edit(sub), "t", true))],
    ["cannot_verify", "a sub-agent's report", edit(asked()).subtask("s", "tester", () => {}, "3 passed")],
  ])("is %s on %s", async (level, _, story) => {
    expect((await judge(story)).outcomes).toMatchObject([{ level }]);
  });

  it("says that checks passed after the last edit, and quotes them", async () => {
    const [{ criteria }] = framesIn(await judge(test(edit(asked()), "t", true)), "achievement");
    expect(criteria).toMatchObject([
      { state: "unknown", reason: "Checks passed after the last edit: `npm test`.", cite: [{ excerpt: "3 passed" }] },
    ]);
  });

  const endedBy = async (story, said) => (await judge(story.input("u2", said))).outcomes[0].class;

  it.each(["It works now, thanks!", "Yes, that fixed it.", "That works. Now add a README.", "Ya funciona, gracias"])(
    "takes %j for a confirmation",
    async (said) => expect(await endedBy(edit(asked()).reply("a", "Fixed."), said)).toBe("achieved"),
  );

  it.each([
    "ok",
    "continue",
    "Yes, go ahead.",
    "That works, go ahead.",
    "LGTM, proceed with the plan",
    "That works, but the total is off.",
    "That works. But can you round it the other way?",
    "It works. Thanks. However, the date is off.",
    "It works. Now the login is broken.",
    "It worked before your change.",
    "Nothing is working now.",
    "It works on my machine",
    "I think it works",
  ])("takes %j for no confirmation", async (said) => {
    expect(await endedBy(edit(asked()).reply("a", "Fixed."), said)).toBe("cannot_verify");
  });

  it("tells a yes to a proposal from a yes to a result, by whether the work was still to come", async () => {
    const proposed = () => asked().reply("a", "I would round once, at the end.").input("u2", "That works.");
    expect((await judge(edit(proposed()))).outcomes).toMatchObject([{ level: "cannot_verify" }]);
    expect(await endedBy(asked().reply("a", "I would use cents."), "LGTM. Make the change.")).toBe("cannot_verify");
    expect(await endedBy(asked().reply("a", "Run `npm ci` first."), "That works.")).toBe("achieved");
  });

  it("credits no sub-agent for a passing check", async () => {
    const story = asked().subtask("s", "fixer", (sub) => test(edit(sub), "t", true));
    expect(framesIn(await judge(story), "subtask")).toMatchObject([{ outcome: "cannot_verify" }]);
  });

  it("finds a claim shown by one of a line's checks, though `head` cuts another's output", async () => {
    const command = "mise run lint | grep issue | head; go test ./... | tail -3";
    const story = edit(asked()).tool("t", "Bash", { command }, "0 issues.\nok  \texample.com/a\t0.3s", {
      failed: false,
    });
    const [{ claims }] = framesIn(await judge(story.reply("a", "Lint clean, all tests pass.")), "achievement");
    expect(claims.map(({ state }) => state)).toEqual(["supported", "supported"]);
  });

  it("contradicts a claim by the check that the agent had seen, and quotes it", async () => {
    const story = edit(asked()).tool("t", "Bash", { command: "npm test | tail" }, "…\n2 failed", { failed: false });
    const [{ claims }] = framesIn(await judge(story.reply("a", "Done, and all tests pass.")), "achievement");
    expect(claims).toMatchObject([{ text: "all tests pass", state: "contradicted", cite: [{ excerpt: "2 failed" }] }]);
  });

  it("calls a sub-agent's report inaccurate when its own check says otherwise", async () => {
    const story = asked().subtask("s", "fixer", (sub) => test(edit(sub), "t", false).reply("a", "All tests pass."));
    expect(framesIn(await judge(story), "subtask")).toMatchObject([{ outcome: "not_achieved", report: "inaccurate" }]);
  });
});

describe("efficiency", () => {
  const tokensByWork = (run) =>
    Object.fromEntries(
      framesIn(run, "cost")
        .filter(({ scope }) => scope === "work")
        .map(({ work, usage }) => [work, usage.in]),
    );
  const read = (story, id, call) => story.tool(id, "Read", { path: "a.ts" }, "x", { call });

  it("labels only checks, repeats, unchanged retries and refusals, each with its own model call", async () => {
    const story = asked();
    read(story.call("m1", { in: 1 }), "r1", "m1");
    read(story.call("m2", { in: 2 }), "r2", "m2");
    test(story.call("m3", { in: 4 }), "t1", false);
    test(story.call("m4", { in: 8 }), "t2", false);
    story.call("m5", { in: 16 }).tool("d", "Bash", { command: "git push" }, "Refused.", { refused: true });
    story.call("m6", { in: 32 }).reply("a", "Stopped.");
    expect(tokensByWork(await judge(story))).toEqual({
      not_reviewed: 33,
      repeated: 2,
      verification: 4,
      avoidable_attempt: 24,
    });
  });

  it.each(["ExitPlanMode", "AskUserQuestion"])("finds no waste and no stop in an answer to %s", async (tool) => {
    const story = asked()
      .call("m1")
      .tool("p", tool, { plan: "Use cents." }, "Rejected.", { call: "m1", refused: true })
      .step({ id: "i", kind: "interrupt" })
      .input("u2", "The amounts are already in cents, otherwise all good");
    const run = await judge(story);
    expect(tokensByWork(run)).toEqual({ not_reviewed: 100 });
    expect(run.outcomes).toMatchObject([{ interrupts: [], corrections: [] }]);
  });

  it("charges a repeated read among others its share of the model call", async () => {
    const story = read(read(asked().call("m1"), "r1", "m1").call("m2"), "r2", "m2");
    story.tool("g", "Grep", { pattern: "x" }, "a.ts", { call: "m2" });
    expect(tokensByWork(await judge(story))).toEqual({ not_reviewed: 150, repeated: 50 });
  });

  it("points out a check that kept failing through edits", async () => {
    const story = [1, 2, 3, 4].reduce((told, n) => test(edit(told, `e${n}`), `t${n}`, n === 4), asked());
    expect(framesIn(await judge(story), "finding")[0]).toMatchObject({
      at: "t1",
      problem: "`npm test` failed 3 times in a row.",
      explanation: "Then it passed.",
    });
  });
});
