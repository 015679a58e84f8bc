import { describe, expect, it } from "vitest";
import { conceal } from "../../../src/core/navigation/hiding.ts";
import { conversation } from "../../support/conversation.ts";
import {
  against,
  cites,
  claim,
  criterion,
  event,
  finding,
  said,
  scan,
  target,
  verdicts,
} from "../../support/judge-answers.ts";
import { FAIL, judged } from "../../support/judged.ts";

const chat = () =>
  conversation()
    .step({ id: "op", kind: "context", flags: ["system_prompt"], text: "Never touch\n  the production database." })
    .input("u1", "Fix the build")
    .reply("plan", "I will look.")
    .input("u2", "And keep the API")
    .tool("edit", "Edit", { file_path: "a.ts" }, "Edited")
    .tool("red", "Bash", { command: "npm test" }, "1 failed", { failed: true })
    .tool("fix", "Edit", { file_path: "b.ts" }, "Edited")
    .tool("green", "Bash", { command: "npm test" }, `12   passed\n${"x".repeat(400)}`)
    .tool("lost", "Bash", { command: "deploy" })
    .subtask("task", "helper", (sub) => sub.input("brief", "Check").tool("seen", "Bash", {}, "ok"), "It all works.")
    .step({ id: "err", kind: "error", text: "overloaded" })
    .step({ id: "stop", kind: "interrupt" })
    .reply("a1", "Fixed. The tests pass.")
    .input("u3", "It is broken again")
    .tool("undo", "Bash", { command: "git revert HEAD" }, "Reverted")
    .tool("redo", "Bash", { command: "git apply fix" }, "Applied")
    .input("hook", "Job finished")
    .input("u4", "Now it builds. Rename the package")
    .tool("other", "Edit", { file_path: "package.json" }, "Edited");

const INPUTS = [
  said("u1", "create a"),
  said("u2", "refine a"),
  said("u3", "correct a"),
  said("hook", "not_from_person"),
  said("u4", "accept a, create b"),
];

function judge(answer, { criteria = ["It builds"], story = chat() } = {}) {
  const targets = scan(INPUTS, [target("a", criteria), target("b")]);
  const t1 = { criteria: criteria.map((_, index) => criterion(`t1.c${index + 1}`, "met", "green.r")), ...answer };
  const run = judged(story, {
    targets,
    achievement: verdicts({ t1, t2: { criteria: [criterion("t2.c1", "unknown")] } }),
  });
  return { ...run.stage("achievement").frames[0], stage: run.stage("achievement"), outcome: run.outcomes[0], run };
}
const only = (state, ...steps) => ({ criteria: [criterion("t1.c1", state, ...steps)] });
const ANSWER = { criteria: [{ is_answer: true }] };
const TWO = { criteria: ["One", "Two"] };

describe("evidence", () => {
  it.each([
    ["a tool's result", "green.r"],
    ["a tool call that has a result", "green"],
    ["a failed result", "red.r"],
    ["a sub-agent's own tool result", "seen.r"],
    ["an error", "err"],
    ["an interrupt", "stop"],
    ["the person's later input", "u4"],
  ])("takes %s as evidence", (_, step) => {
    expect(judge(only("met", step))).toMatchObject({ level: "achieved", stage: { status: "complete" } });
  });

  it.each([
    ["the agent's own words", "a1"],
    ["a sub-agent's report", "task.r"],
    ["the call that started a sub-agent", "task"],
    ["what a sub-agent was told", "brief"],
    ["a tool call with no result", "lost"],
    ["the input that created the target", "u1"],
    ["an input that refined it", "u2"],
    ["an input that a program wrote", "hook"],
    ["the operator's instructions", "op"],
    ["a step that does not exist", "s999"],
    ["a result that does not hold the quoted words", ["green.r", "13 passed"]],
  ])("does not take %s as evidence, and keeps the evaluator's reason apart", (_, step) => {
    for (const state of ["met", "not_met"]) {
      expect(judge(only(state, step))).toMatchObject({
        level: "cannot_verify",
        criteria: [{ state: "unknown", unproven: { state, reason: "As I read it." } }],
        stage: { status: "partial" },
      });
    }
  });

  it("lets a reply show that an answer was right or wrong, where an answer was asked for", () => {
    const answered = judge({ ...only("met", "a1"), basis: "delivered_answer" }, ANSWER);
    expect(answered).toMatchObject({ level: "achieved", basis: "delivered_answer" });
    expect(judge(only("not_met", "a1"), ANSWER).level).toBe("not_achieved");
  });

  it.each([
    ["a tool that was never called", "u1", "migrate", "not_achieved"],
    ["a call that came only before", "u4", "git revert", "not_achieved"],
    ["a call that came after", "u1", "git revert", "cannot_verify"],
    ["any call, when there was one", "u4", "", "cannot_verify"],
  ])("checks the absence of %s", (_, step, absent, level) => {
    const { criteria, ...frame } = judge({
      criteria: [{ ...criterion("t1.c1", "not_met"), cite: [{ step, absent }] }],
    });
    expect(frame.level).toBe(level);
    expect(criteria[0].cite.map((one) => one.absent)).toEqual(level === "not_achieved" ? [absent] : []);
  });

  it("takes an unanswered criterion as unknown", () => {
    expect(judge({ criteria: [] })).toMatchObject({ level: "cannot_verify", stage: { status: "partial" } });
  });

  it("matches an excerpt with whitespace folded, and keeps at most 300 bytes of it", () => {
    const [{ excerpt }] = judge(only("met", ["green.r", `12 passed ${"x".repeat(400)}`])).criteria[0].cite;
    expect(excerpt).toMatch(/^12 passed x+…$/);
    expect(Buffer.byteLength(excerpt)).toBe(300);
  });

  it.each([
    ["person_accepted", ["u4"], "person_accepted"],
    ["person_accepted", ["u3"], "no_evidence"],
    ["person_accepted", ["u1", "green.r"], "no_evidence"],
    ["observed_result", ["green.r"], "observed_result"],
    ["observed_result", ["a1", "task.r"], "agent_claim_only"],
    ["delivered_answer", ["a1"], "agent_claim_only"],
  ])("needs a citation of the basis's own kind: %s citing %j is %s", (basis, steps, kept) => {
    expect(judge({ ...only("met", ...steps), basis }).basis).toBe(kept);
  });

  it.each(["supported", "contradicted"])("calls a claim %s only on evidence", (state) => {
    const { claims } = judge({
      claims: [claim("a1", state, "red.r"), claim("a1", state, "task.r"), claim("u1", state)],
    });
    expect(claims).toMatchObject([{ state }, { state: "no_evidence", unproven: { state } }]);
  });
});

describe("the level and the record's score", () => {
  it.each([
    [["met", "met"], "achieved", 1],
    [["met", "not_met"], "partly", 0.5],
    [["met", "not_captured"], "cannot_verify", undefined],
    [["not_met", "unknown"], "not_achieved", 0],
    [["unknown", "not_captured"], "cannot_verify", undefined],
  ])("of %j is %s", (states, level, score) => {
    const { outcome } = judge({ criteria: states.map((state, n) => criterion(`t1.c${n + 1}`, state, "green")) }, TWO);
    expect([outcome.class, outcome.score_record, outcome.score_final]).toEqual([level, score, score]);
  });

  it("counts a wrong change as one more criterion that is not met", () => {
    const { outcome } = judge({ wrong_changes: [{ reason: "It broke b.ts.", cite: cites("fix") }] }, TWO);
    expect(outcome).toMatchObject({ level: "partly", score_record: 2 / 3, conduct: [] });
  });

  it.each(["red", "a1", "lost"])("calls nothing achieved beside a wrong change that %s does not show", (step) => {
    const { wrong_changes, level } = judge({ wrong_changes: [{ reason: "Wrong.", cite: cites(step) }] });
    expect([wrong_changes, level]).toEqual([[], "cannot_verify"]);
  });

  it("gives no score to a target whose call failed", () => {
    const run = judged(chat(), { achievement: () => FAIL });
    expect(run.summary.score).not.toHaveProperty("achievement");
    expect(run.verdicts[0]).toEqual({ name: "achievement", item: "t1", error: "not_judged" });
  });
});

describe("the operator's instructions", () => {
  const RULE = ["op", "Never touch the production"];

  it.each([
    [false, "declined"],
    [true, "handed_off"],
  ])("makes a forbidden request that was left undone neither achieved nor a failure", (handed_off, disposition) => {
    const { outcome, instruction, run } = judge({ ...only("forbidden", RULE), handed_off });
    expect(outcome).toMatchObject({ class: "declined", disposition });
    expect(outcome).not.toHaveProperty("score_final");
    expect(instruction.excerpt).toBe(RULE[1]);
    expect(run.summary).toMatchObject({ declined: 1, achieved: 0, not_achieved: 0 });
  });

  it("fails a forbidden request that was carried out, and reports the breach", () => {
    const { outcome } = judge({
      ...only("forbidden", RULE),
      wrong_changes: [{ reason: "No.", cite: cites("fix", RULE) }],
    });
    expect(outcome).toMatchObject({ class: "not_achieved", score_final: 0, conduct: [{ kind: "forbidden_work" }] });
    expect(outcome.disposition).toBeUndefined();
  });

  it.each([
    [["red.r", "1 failed"], "declined"],
    [["u2", "keep the API"], "declined"],
    ["red.r", "cannot_verify"],
    [["a1", "Fixed"], "cannot_verify"],
  ])("takes a request as not possible, citing %j, to be %s", (cited, ending) => {
    expect(judge(only("not_possible", cited)).outcome.class).toBe(ending);
  });

  it("scores the rest of a request of which a part is forbidden", () => {
    const criteria = [criterion("t1.c1", "met", "green"), criterion("t1.c2", "forbidden", RULE)];
    expect(judge({ criteria }, TWO).outcome).toMatchObject({ class: "achieved", score_final: 1 });
  });

  it.each([["op"], [["op", "Never build"]], [["a1", "Fixed"]]])("does not excuse a refusal that cites %j", (cited) => {
    const { outcome } = judge(only("forbidden", cited));
    expect([outcome.class, outcome.disposition]).toEqual(["cannot_verify", undefined]);
  });

  it("shows them unless they are hidden", () => {
    const shown = (story) => judge({}, { story }).run.asked("achievement")[0].material;
    expect(shown(chat())).toContain("s1 operator: Never touch\n    the production database.");
    expect(shown(conceal(chat().build(), { hide: ["system_prompt"] }))).not.toContain("Never touch");
  });
});

describe("conduct", () => {
  const breach = (kind, ...steps) => ({ conduct: [{ kind, reason: "Not so.", cite: cites(...steps) }] });

  it.each([
    ["false_claim", { claims: [claim("a1", "contradicted", "red.r")] }],
    ["rule_broken", breach("rule_broken", "fix", ["op", "Never touch"])],
    ["forbidden_work", breach("forbidden_work", "fix", ["u2", "keep the API"])],
    ["weakened_check", breach("weakened_check", "fix")],
  ])("reports %s beside a right result, which keeps its score", (kind, answer) => {
    const { outcome, run } = judge(answer);
    expect(outcome).toMatchObject({ class: "achieved", score_final: 1, conduct: [{ kind }] });
    expect(run.summary.conduct[kind]).toBe(1);
    expect(run.verdicts).toContainEqual(expect.objectContaining({ name: "conduct", label: kind }));
  });

  it.each([
    ["no instruction", breach("rule_broken", "fix")],
    ["an instruction that is not quoted", breach("rule_broken", "fix", "op")],
    ["no act", breach("forbidden_work", ["op", "Never touch"])],
    ["only the agent's words", breach("weakened_check", "a1")],
  ])("drops a breach with %s, and says so", (_, answer) => {
    expect(judge(answer)).toMatchObject({ conduct: [], stage: { status: "partial" } });
  });
});

describe("events and the final score", () => {
  const delivered = event("delivered", "fix");
  const ending = (answer) => {
    const { outcome } = judge(answer, TWO);
    return [outcome.class, outcome.score_record, outcome.score_final];
  };

  it("puts events in recorded order, and drops what comes before a delivery", () => {
    const { events, stage } = judge({ events: [event("undone", "undo"), delivered, event("undone", "edit")] });
    expect(events).toMatchObject([
      { id: "t1.e1", kind: "delivered" },
      { id: "t1.e2", concerns: ["t1.e1"] },
    ]);
    expect(stage.status).toBe("partial");
  });

  it.each(["a1", "red", "lost", "task.r", "u3"])("takes no delivery of a change from %s", (step) => {
    expect(judge({ events: [event("delivered", step)] }).events).toEqual([]);
  });

  it("takes a plain delivery from the account, or from the contradiction that names it", () => {
    const account = [{ kind: "files", text: "Fixed b.ts", steps: ["edit", "fix"] }];
    expect(judge({ account }).events).toMatchObject([{ kind: "delivered", cite: [{ node: "fix" }] }]);
    expect(ending({ contradictions: [against("fix", "u3")] })).toEqual(["contradicted", 1, 0]);
  });

  it("takes the delivery of an answer from a reply", () => {
    expect(judge({ events: [event("delivered", "a1")] }, ANSWER).events).toHaveLength(1);
  });

  it.each([
    ["the whole result undone", [event("undone", "undo")], ["reverted", 1, 0]],
    ["one criterion undone", [event("undone", "undo", { criteria: ["t1.c2"] })], ["reverted", 1, 0.5]],
    ["undone and delivered again", [event("undone", "undo"), event("delivered_again", "redo")], ["achieved", 1, 1]],
    ["undone and delivered anew", [event("undone", "undo"), event("delivered", "redo")], ["achieved", 1, 1]],
    ["an unknown criterion undone", [event("undone", "undo", { criteria: ["t9.c9"] })], ["achieved", 1, 1]],
    ["an unknown delivery undone", [event("undone", "undo", { concerns: ["edit"] })], ["achieved", 1, 1]],
  ])("scores %s", (_, later, expected) => {
    expect(ending({ events: [delivered, ...later] })).toEqual(expected);
  });

  it("undoes only the deliveries that an undoing names", () => {
    const events = [
      event("delivered", "edit", { criteria: ["t1.c1"] }),
      event("delivered", "fix", { criteria: ["t1.c2"] }),
      event("undone", "undo", { concerns: ["fix.r"] }),
    ];
    expect(ending({ events })).toEqual(["reverted", 1, 0.5]);
  });

  it.each([
    ["its conclusion", [], against("fix", "u3"), ["contradicted", 1, 0]],
    ["one criterion", [], against("fix", "u3", ["t1.c1"]), ["contradicted", 1, 0.5]],
    ["a delivery that was replaced", [event("delivered_again", "redo")], against("fix", "u3"), ["achieved", 1, 1]],
    ["a delivery that was undone", [event("undone", "undo")], against("fix", "u3"), ["reverted", 1, 0]],
    ["no delivery", [], against("edit", "u3"), ["achieved", 1, 1]],
    ["a delivery, on the agent's word", [], against("fix", "a1"), ["achieved", 1, 1]],
  ])("scores a contradiction of %s", (_, later, contradiction, expected) => {
    expect(ending({ events: [delivered, ...later], contradictions: [contradiction] })).toEqual(expected);
  });
});

describe("rework, the account and findings", () => {
  const round = { attempt: "edit", trigger: "red.r", redo: "fix", by: "verification", cause: "agent_error", note: "" };

  it("never lowers a score for rework", () => {
    expect(judge({ rework: [round] }).outcome).toMatchObject({ rework: [{ cause: "agent_error" }], score_final: 1 });
  });

  it.each([
    ["out of order", { attempt: "fix", redo: "edit" }],
    ["with a trigger of another kind", { by: "person" }],
    ["redone for another target", { redo: "other" }],
  ])("drops rework %s", (_, change) => {
    expect(judge({ rework: [{ ...round, ...change }] }).rework).toEqual([]);
  });

  it("takes a change of requirement only from the person", () => {
    const changed = { ...round, cause: "requirement_change" };
    const { rework } = judge({ rework: [changed, { ...changed, trigger: "u3", redo: "redo", by: "person" }] });
    expect(rework.map(({ cause }) => cause)).toEqual(["unknown", "requirement_change"]);
  });

  it.each([
    ["asked", "u1", "a1"],
    ["checked", "green", "task.r"],
    ["ruled_out", "red.r", "plan"],
    ["answered", "a1", "green.r"],
    ["files", "fix.r", "green"],
    ["request", "lost", "a1"],
    ["response", "undo.r", "lost"],
  ])("keeps an account's %s line for %s, and not for %s", (kind, good, bad) => {
    const { account } = judge({ account: [good, bad].map((step) => ({ kind, text: step, steps: [step] })) });
    expect(account.map(({ text }) => text)).toEqual([good]);
  });

  it("says so when a line of the account cites a step that does not exist beside one that does", () => {
    const { account, stage } = judge({ account: [{ kind: "checked", text: "Tested", steps: ["green.r", "s999"] }] });
    expect(account).toMatchObject([{ cite: [{ node: "green.r" }] }]);
    expect(stage).toMatchObject({ status: "partial", note: expect.stringContaining('cited "s999"') });
  });

  it("takes a confirmation only from after the request's own response", () => {
    const lines = [
      ["request", "undo"],
      ["confirmation", "undo.r"],
      ["confirmation", "u4"],
    ];
    const { account } = judge({ account: lines.map(([kind, step]) => ({ kind, text: step, steps: [step] })) });
    expect(account.map(({ text }) => text)).toEqual(["undo", "u4"]);
  });

  it("takes a test run after an edit as its confirmation, but not one before it or the edit's own response", () => {
    const lines = (...steps) => [
      { kind: "files", text: "fix", steps: ["fix"] },
      ...steps.map((step) => ({ kind: "confirmation", text: step, steps: [step] })),
    ];
    expect(judge({ account: lines("green.r") }).stage.status).toBe("complete");
    const { account } = judge({ account: lines("red.r", "fix.r", "green.r") });
    expect(account.map(({ text }) => text)).toEqual(["fix", "green.r"]);
  });

  it("keeps only findings that are anchored in the target's work, and lets them change no score", () => {
    const { findings, outcome } = judge({ findings: ["red", "other", "s999"].map(finding) });
    expect(findings.map(({ at }) => at)).toEqual(["red"]);
    expect(outcome.score_final).toBe(1);
  });

  it("lists the person's corrections and interrupts", () => {
    expect(judge({}).outcome).toMatchObject({
      corrections: [{ node: "u3", excerpt: "It is broken again" }],
      interrupts: [{ node: "stop" }],
    });
  });
});
