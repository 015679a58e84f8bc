import fc from "fast-check";
import { expect, it } from "vitest";
import { ClaimState, CriterionState, VerdictBasis } from "../../../src/judges/conversation/achievement/answer.ts";
import { Work } from "../../../src/judges/conversation/labels.ts";
import { Action, GoalRelation, TargetStatus } from "../../../src/judges/conversation/targets/answer.ts";
import { conversation } from "../../support/conversation.ts";
import { criterion, part, said, scan, target, verdicts } from "../../support/judge-answers.ts";
import { judged } from "../../support/judged.ts";

const oneOf = (values) => fc.constantFrom(...values);
const few = (item, maxLength = 3) => fc.array(item, { maxLength });
const KINDS = ["in", "out", "cache_read", "cache_write"];
const RATES = { in: 3, out: 15, cache_read: 0.3, cache_write: 3.75 };
const prices = { source: "test", currency: "USD", models: [{ model: "m", per_million: RATES }] };

const usage = fc.record(Object.fromEntries(KINDS.map((kind) => [kind, fc.nat(99_999)])));
const move = fc.record({
  kind: oneOf(["talk", "input", "call", "call", "subtask", "orphan"]),
  usage: fc.option(usage, { freq: 8 }),
  model: oneOf(["m", "m", "m", "unlisted"]),
  acts: few(fc.tuple(oneOf(["create", "create", ...Action.options]), oneOf(["a", "b", "c"]))),
  relation: oneOf(GoalRelation.options),
  label: oneOf(Work.options),
});

function play(moves) {
  const story = conversation();
  const [inputs, parts] = [[], []];
  let talks = 0;
  for (const [n, { kind, usage, model, acts, relation, label }] of moves.entries()) {
    const call = (teller, more) => teller.call(`m${n}`, usage, { model, ...more });
    if (kind === "talk" || (kind === "input" && talks > 0)) {
      story.input(`u${n}`, "Go", { talk: `k${kind === "talk" ? ++talks : talks}` });
      inputs.push(said(`u${n}`, acts.map((act) => act.join(" ")).join(", ") || "none", { relation }));
    } else if (kind === "orphan") call(story, { stream: `o${n}` });
    else if (kind === "subtask")
      story.subtask(`x${n}`, `h${n}`, (sub) => sub.subtask(`y${n}`, `i${n}`, call).call(`w${n}`, null));
    else {
      call(story).reply(`a${n}`, "Done", { call: `m${n}` });
      parts.push(part(`talk${talks}`, `a${n}`, label));
    }
  }
  return { story, inputs, parts };
}

it("sums costs exactly, however the talks are shared and labelled", () => {
  const status = oneOf(TargetStatus.options);
  fc.assert(
    fc.property(fc.array(move, { maxLength: 25, size: "max" }), status, (moves, status) => {
      const { story, inputs, parts } = play(moves);
      const targets = ["a", "b", "c"].map((id) => target(id, ["One"], { status, talks: ["talk2"] }));
      const run = judged(story, {
        prices,
        targets: scan(inputs, targets),
        efficiency: () => ({ parts, findings: [] }),
      });

      const calls = story.rounds().flatMap(({ steps }) => steps.filter((step) => step.usage));
      const sum = (items, numberOf) => items.reduce((total, item) => total + numberOf(item), 0);
      const trillionths = ({ money = 0 }) => Math.round(money * 1e12);
      const expected = [
        ...KINDS.map((kind) => sum(calls, ({ usage }) => usage[kind])),
        sum(calls, ({ model, usage }) => (model === "m" ? sum(KINDS, (kind) => usage[kind] * (RATES[kind] * 1e6)) : 0)),
      ];
      const total = (amounts) => [
        ...KINDS.map((kind) => sum(amounts, ({ usage }) => usage[kind])),
        sum(amounts, trillionths),
      ];
      const scoped = (stage, ...scopes) => run.frames(stage, "cost").filter(({ scope }) => scopes.includes(scope));

      expect(total([run.summary])).toEqual(expected);
      expect(total(scoped("ledger", "talk", "loose", "unattributed"))).toEqual(expected);
      expect(
        total([...run.outcomes.map(({ cost }) => cost), ...scoped("close", "unassigned", "unattributed")]),
      ).toEqual(expected);
      expect(total(scoped("close", "work"))).toEqual(expected);
      const shares = scoped("close", "target", "shared", "unassigned", "unattributed");
      expect(sum(shares, ({ calls, share = 1 }) => calls * share)).toBeCloseTo(run.summary.calls, 9);
    }),
  );
});

it("never yields achieved without evidence, however wrong the answer", () => {
  const story = conversation()
    .step({ id: "op", kind: "context", flags: ["system_prompt"], text: "It works" })
    .input("u1", "Make it work")
    .call("m1")
    .step({ id: "think", kind: "reasoning", text: "It works" })
    .tool("lost", "Bash", { command: "It works" })
    .subtask("task", "helper", (sub) => sub.input("brief", "It works").reply("word", "It works"), "It works")
    .tool("test", "Bash", {}, "It works")
    .reply("a1", "It works")
    .input("hook", "It works");
  const EVIDENCE = ["test", "test.r"];
  const ids = story.build().steps.map(({ id }) => id);
  const step = oneOf([...ids, "s999", "", "talk1"]);
  const cite = few(fc.record({ step, quote: oneOf([null, "It works", "Invented"]) }), 4);
  const state = oneOf(["met", "met", ...CriterionState.options]);
  const criteria = few(oneOf(["t1.c1", "t1.c2", "t7.c1"]));
  const note = fc.constant("");
  const answer = fc.record({
    criteria: fc.tuple(
      ...["t1.c1", "t1.c2"].map((id) => fc.record({ id: fc.constant(id), state, cite, reason: note })),
    ),
    claims: few(fc.record({ step, text: note, reason: note, cite, state: oneOf(ClaimState.options) }), 1),
    basis: oneOf(VerdictBasis.options),
    events: few(
      fc.record({
        kind: oneOf(["delivered", "undone", "delivered_again"]),
        step,
        concerns: few(step, 1),
        criteria,
        note,
      }),
    ),
    contradictions: few(fc.record({ delivery: step, criteria, reason: note, cite })),
  });
  const targets = scan([said("u1", "create a"), said("hook", "not_from_person")], [target("a", ["One", "Two"])]);
  const proven = { criteria: ["t1.c1", "t1.c2"].map((id) => criterion(id, "met", "test.r")) };

  let achieved = 0;
  fc.assert(
    fc.property(answer, (t1) => {
      const [outcome] = judged(story, { targets, achievement: verdicts({ t1 }) }).outcomes;
      const shown = t1.criteria.filter(
        ({ state, cite }) =>
          state === "met" && cite.some(({ step, quote }) => EVIDENCE.includes(step) && quote !== "Invented"),
      );
      expect(outcome.met).toBeLessThanOrEqual(shown.length);
      if (outcome.level !== "achieved") return;
      expect(shown).toHaveLength(2);
      achieved++;
    }),
    { numRuns: 300, examples: [[proven]] },
  );
  expect(achieved).toBeGreaterThan(0);
});
