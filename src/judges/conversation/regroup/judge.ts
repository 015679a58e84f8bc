import { distinct } from "../../../core/collections.ts";
import { type Citation, citationOf, type Doubt } from "../../../core/conversation/citations.ts";
import { labelOf, textOf } from "../../../core/conversation/step.ts";
import { sumAmounts } from "../../../core/ledger/cost.ts";
import { showSteps } from "../../../core/navigation/layout.ts";
import { conversationTools } from "../../../core/navigation/tools.ts";
import { type Context, framesOf, type Judge, type Stage } from "../../../core/ports/judge.ts";
import { jointEnding } from "../close/coverage.ts";
import { bySeverity } from "../close/frames.ts";
import { withReadingGuide } from "../prompts.ts";
import { judgedInputs, judgedTalks } from "../scope.ts";
import { type GoalAgreement, type Member, type PersonsGoal, RegroupAnswer, RegroupOptions } from "./answer.ts";
import instructions from "./regroup.md";

/** Where a target was placed: in a goal, on the word of an input, or in none. One that was not placed has no entry. */
type Places = ReadonlyMap<Member, { goal: string; cite: Citation } | null>;

const goalId = (index: number): string => `P${index + 1}`;

/** The person's goals, each with the targets that their own inputs place in it, set against the judge's goals. */
function checkRegroup(context: Context<RegroupOptions>, answer: RegroupAnswer, doubt: Doubt): PersonsGoal[] {
  const { labels, targets } = context.options;
  const places = placesOf(context, answer, doubt);
  return labels.goals.map((statement, index): PersonsGoal => {
    const id = goalId(index);
    const members = targets.filter((target) => places.get(target)?.goal === id).sort(bySeverity);
    const judgeGoals = distinct(members.flatMap(({ goal }) => goal ?? [])).sort();
    const others = targets.filter((one) => one.goal && judgeGoals.includes(one.goal) && !members.includes(one));
    const goal = {
      t: "goal" as const,
      id,
      statement,
      members: members.map(({ target }) => target),
      judge_goals: judgeGoals,
      merged_with: others.filter((one) => places.has(one)).map(({ target }) => target),
    };
    if (members.length === 0) return { ...goal, ...emptyGoal(context, id, answer, places, doubt) };
    return {
      ...goal,
      agreement: agreementOf(members, others, places),
      ...jointEnding(members),
      cost: sumAmounts(
        members.map(({ cost }) => cost),
        context.prices.currency,
      ),
      cite: members.flatMap((member) => places.get(member)?.cite ?? []),
    };
  });
}

function inputCited(context: Context, name: string | null): Citation | undefined {
  const step = context.conversation.cited(name ?? "");
  return step && judgedInputs(context).includes(step) ? citationOf(step, textOf(step)) : undefined;
}

function placesOf(context: Context<RegroupOptions>, answer: RegroupAnswer, doubt: Doubt): Places {
  const { labels, targets } = context.options;
  const ids = labels.goals.map((_goal, index) => goalId(index));
  const places = new Map<Member, { goal: string; cite: Citation } | null>();
  for (const member of targets) {
    const [said, rival] = answer.targets.filter(({ target }) => target === member.target);
    const cite = said && inputCited(context, said.input);
    if (!said || rival) doubt(`${member.target} was not placed exactly once`);
    else if (said.goal === null) places.set(member, null);
    else if (cite && ids.includes(said.goal)) places.set(member, { goal: said.goal, cite });
    else doubt(`${member.target} was placed in no known goal, or by no input of the person`);
  }
  return places;
}

/** A goal that the judge both split and merged is split. `merged_with` tells the rest. */
function agreementOf(members: readonly Member[], others: readonly Member[], places: Places): GoalAgreement {
  if (distinct(members.flatMap(({ goal }) => goal ?? [])).length > 1) return "split";
  if (others.some((other) => places.has(other))) return "merged";
  return others.length > 0 || members.some(({ goal }) => !goal) ? "unknown" : "agree";
}

/** While any target is unplaced it may be this goal's, so the goal is neither missed nor absent. */
function emptyGoal(
  context: Context<RegroupOptions>,
  id: string,
  answer: RegroupAnswer,
  places: Places,
  doubt: Doubt,
): Pick<PersonsGoal, "agreement" | "cite"> {
  const said = answer.empty_goals.find(({ goal }) => goal === id);
  const unknown = { agreement: "unknown" as const, cite: [] };
  if (places.size < context.options.targets.length || said?.worked_on === "unknown") return unknown;
  if (said?.worked_on === "no") return { agreement: "absent", cite: [] };
  const cite = said && inputCited(context, said.input);
  if (cite) return { agreement: "missed", cite: [cite] };
  doubt(said ? `no input of the person shows that ${id} was worked on` : `${id} was not answered`);
  return unknown;
}

/** It holds neither the judge's goals nor any verdict, which would sway the grouping. */
function material(context: Context<RegroupOptions>): string {
  const { conversation, limits, options } = context;
  const named = (ids: readonly string[]) => ids.flatMap((id) => conversation.step(id) ?? []).map(labelOf);
  return [
    "# The person's goals",
    ...options.labels.goals.map((goal, index) => `${goalId(index)}: ${goal}`),
    "",
    "# Targets",
    ...options.targets.map(({ target, inputs, statement }) => `${target} (${named(inputs).join(" ")}): ${statement}`),
    "",
    "# What the person said",
    showSteps(conversation, judgedInputs(context), limits.singleBytes),
  ].join("\n");
}

const regroupStage: Stage<RegroupOptions, PersonsGoal, null, RegroupAnswer, PersonsGoal[]> = {
  name: "regroup",
  needs: [],
  ask: {
    instructions: withReadingGuide(instructions),
    answer: RegroupAnswer,
    repair: true,
    material,
    tools: (context) => conversationTools(context.conversation, judgedTalks(context)),
    check: (context, _task, answer, { doubt }) => checkRegroup(context, answer, doubt),
  },
  step: (_context, [call]) => (call ? { frames: call.ok ? call.value : [] } : { calls: [{ key: "all", task: null }] }),
};

/** Places the targets of a closed run in the person's own goals. Its run is an annex of that one, and gives no verdict. */
export const regroupJudge: Judge<RegroupOptions> = {
  type: "regroup",
  entry: "none",
  document: null,
  options: RegroupOptions,
  stages: () => [regroupStage],
  conclude: (context) => ({
    summary: { file: context.options.labels.file },
    outcomes: [...framesOf(context, regroupStage)],
    verdicts: [],
    settled: false,
  }),
  figures: () => ({ standard: "", score: undefined, findings: [] }),
  agreement: { verdicts: [], question: ({ labels }) => labels },
  // Its goals are shown in the report of the run that it belongs to.
  view: () => [],
  headline: () => ({ result: "" }),
};
