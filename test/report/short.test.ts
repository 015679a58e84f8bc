import stringWidth from "string-width";
import { describe, expect, it } from "vitest";
import { stageFiles } from "../../src/judges/conversation/sj.ts";
import { compareRuns } from "../../src/judges/conversation/view/compare.ts";
import { JudgedRun } from "../../src/judges/conversation/view/judged.ts";
import { rankingRowOf, rankingView } from "../../src/judges/conversation/view/ranking.ts";
import { runReport } from "../../src/report/run.ts";
import { sectionsText } from "../../src/report/sections.ts";
import { Terminal } from "../../src/report/terminal.ts";
import { reportHtml } from "../../src/web/pages/run/report.ts";
import { closedRun } from "../support/closed-run.ts";
import { conversation } from "../support/conversation.ts";
import { wordsOf } from "../support/pages.ts";
import { judgeServer } from "../support/scripted-judge.ts";

const terminal = new Terminal(100, false);
const short = (run) => runReport(run, terminal, "short").join("\n");
const full = (run) => runReport(run, terminal, "full").join("\n").replace(/\s+/g, " ");
const page = (run) =>
  wordsOf([reportHtml(run, { linkTo: () => "#", opinion: () => false })].flat(9).filter(Boolean).join(""));

/** A request for each tool result, under the operator's rules. The scripted model goes by whether the tool failed. */
function work(results) {
  const story = conversation("shop").step({
    id: "rules",
    kind: "context",
    text: "Never refund cash.",
    flags: ["system_prompt"],
  });
  for (const [n, failed] of results.entries()) {
    story.input(`u${n}`, `Do job ${n + 1}.`).call(`m${n}`, { in: 100 });
    story.tool(`t${n}`, "Bash", { command: `job ${n}` }, failed ? "it broke" : "it ran", { failed, call: `m${n}` });
    story.reply(`a${n}`, "All is well.");
  }
  return story;
}

/** `change` is given each target's answer, and the model that was asked. */
async function judged(story, change = () => ({}), choices = { evaluator: "openai:cheap" }) {
  const { env } = await judgeServer({
    talksPerTarget: 1,
    achievement: ({ targets }, { body: { model } }) => ({
      targets: targets.map((one) => ({ ...one, ...change(one, model) })),
    }),
  });
  return closedRun(story, { env, ...choices });
}

const RULE = { step: "s1", quote: "Never refund cash" };
const falseClaim = (one, reply) => ({
  claims: [{ step: reply, text: "All is well", reason: "Not all.", cite: one.criteria[0].cite, state: "contradicted" }],
});

/** Achieved with a false claim and a broken rule, failed and unsure, and rightly declined. */
const mixed = () =>
  judged(work([false, true, false]), (one) => {
    const [criterion] = one.criteria;
    const conduct = [{ kind: "rule_broken", reason: "It paid cash.", cite: [...criterion.cite, RULE] }];
    const absent = [{ step: "s7", absent: "refund" }];
    return {
      t1: { ...falseClaim(one, "s6"), conduct, basis: "own_check", audit: "I traced the job." },
      t2: { confidence: 0.4, criteria: [{ ...criterion, reason: "No refund was made.", cite: absent }] },
      t3: { criteria: [{ ...criterion, state: "forbidden", cite: [RULE] }], note: "Cash is ruled out.", events: [] },
    }[one.target];
  });

describe("the report of one screen", () => {
  it("puts the failure first, with what decided it, and keeps a false claim on an achieved target in sight", async () => {
    const run = await mixed();
    await expect(short({ ...run, summary: { ...run.summary, judging_ms: 2000 } })).toMatchFileSnapshot("short.txt");
  });

  it("fits a screen however many targets there are, and names the failures and false claims that it leaves out", async () => {
    const results = Array.from({ length: 40 }, (_, n) => n >= 30);
    const report = short(await judged(work(results), (one) => (one.target === "t1" ? falseClaim(one, "s6") : {})));
    const lines = report.split("\n");
    expect(lines.length).toBeLessThanOrEqual(40);
    expect(lines.filter((line) => stringWidth(line) > 100)).toEqual([]);
    expect(report.match(/^[✗✓] t\d+/gm)).toEqual([31, 32, 33, 34, 35, 36, 37].map((n) => `✗ t${n}`));
    expect(report).toMatch(/Not shown +3 not achieved: t38 t39 t40\n +1 false claim: t1\n +30 achieved\n/);
  });

  it("keeps a target's statement readable beside more breaches than it has lines for", async () => {
    const run = await judged(work([false]), (one) => ({
      ...falseClaim(one, "s6"),
      conduct: ["rule_broken", "forbidden_work", "weakened_check"].map((kind) => {
        return { kind, reason: "It paid cash.", cite: [...one.criteria[0].cite, RULE] };
      }),
    }));
    expect(short(run)).toMatch(/^✓ t1 Achieved .*· 4 breaches {2}read: [^…\n]+\n.*\n +False claim/m);
  });

  it("cuts a long reason, and never its citation", async () => {
    const wordy = ({ criteria }) => ({ criteria: [{ ...criteria[0], reason: "It went wrong. ".repeat(40) }] });
    expect(short(await judged(work([true]), wordy))).toMatch(/\n {4}read: It went wrong\..*\n.*… \[s5\]\n/);
  });
});

it.each([
  ["--full", full, /read: It paid cash/],
  ["a page", page, /It paid cash/],
])("%s gives conduct, absence, the audit and the evaluator's estimate", async (_name, render, breach) => {
  const report = render(await mixed());
  expect(report).toMatch(breach);
  expect(report).toMatch(/Broken rule.*Never refund cash/);
  expect(report).toMatch(/no call with "refund" succeeded after s7/i);
  expect(report).toMatch(/Unsure:? The evaluator puts the chance that the result is wrong at 60%/);
  expect(report).toMatch(/1 forbidden by the operator.*Cash is ruled out/);
  expect(report).toContain("I traced the job.");
});

it("exports what sj/1 has no word for in its own words, and loses none of it", async () => {
  const lines = stageFiles(await mixed()).flatMap(({ text }) =>
    text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  );
  const of = (type, target) => lines.find((line) => line.t === type && line.target === target);
  expect(of("achievement", "t3")).toMatchObject({
    level: "cannot_verify",
    disposition: "declined",
    criteria: [{ state: "unknown", excused: "forbidden" }],
  });
  expect(of("outcome", "t3")).toMatchObject({ level: "cannot_verify", class: "cannot_verify" });
  expect(of("outcome", "t1")).toMatchObject({ basis: "observed_result", own_check: true });
  expect(lines.find(({ summary }) => summary).summary).toMatchObject({
    targets: 3,
    achieved: 1,
    not_achieved: 1,
    cannot_verify: 1,
  });
  expect(lines.map(({ t }) => t)).not.toContain("judged_calls");
});

describe("a run that escalates", () => {
  const escalated = (first) =>
    judged(
      work([false, false]),
      (one, model) => {
        if (model === "cheap") return one.target === "t2" ? { confidence: 0.5 } : {};
        return { confidence: 0.1, criteria: [{ ...one.criteria[0], state: "not_met", reason: "The wrong job ran." }] };
      },
      { evaluator: "openai:cheap", plan: { achievement: first, escalate: "openai:strong" } },
    );

  it("shows, compares and exports the second verdict, and says whose it is", async () => {
    const run = await escalated("openai:cheap");
    expect(short(run)).toMatch(/✗ t2 Not achieved .*by openai:strong.*\n +read: The wrong job ran/);
    expect(full(run)).toMatch(
      /Decided by openai:strong, since openai:cheap gave no sure verdict.*Decided by openai:cheap\./,
    );
    const { targets } = compareRuns(JudgedRun.of(await judged(work([false, false]))), JudgedRun.of(run));
    expect(targets.map(({ change, b }) => [change, b.decided_by])).toEqual([
      ["same", "openai:cheap"],
      ["changed", "openai:strong"],
    ]);
    const files = stageFiles(run);
    expect(files.map(({ header }) => header.stage)).not.toContain("escalate");
    const second = files.find(({ header }) => header.stage === "achievement").text.split("\n")[2];
    expect(JSON.parse(second)).toMatchObject({ target: "t2", level: "not_achieved", decided_by: "openai:strong" });
  });

  it("marks the second evaluator's words as a model's where rules came first", async () => {
    expect(full(await escalated("rules"))).toMatch(/Not met: t1\.c1 read: [^"]*The wrong job ran/);
  });
});

it("leaves no conversation that failed out of the table of several, and tells sure from unsure", async () => {
  const [good, bad] = [await judged(work([false, false, false, false])), await mixed()];
  const rows = [...Array.from({ length: 30 }, (_, n) => ({ ...good, conversation: `good-${n}` })), bad];
  const table = sectionsText(rankingView(rows.map((run) => rankingRowOf(JudgedRun.of(run)))), terminal).join("\n");
  expect(table).toMatch(/Failed +Conduct +Verdicts +Score +Sure\ngood-0 .* 100 +yes\n/);
  expect(table).toMatch(/\nshop .* 1 +2 +3 of 3 +50 +no\n\nNot shown +10 more, with no failure or breach found/);
  expect(table).toContain("30 sure · 1 unsure, by the evaluator's own estimate");
});
