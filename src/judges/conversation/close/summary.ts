import { distinct, groupBy, keeper, mean } from "../../../core/collections.ts";
import { sumAmounts } from "../../../core/ledger/cost.ts";
import { totalTokens } from "../../../core/ledger/usage.ts";
import { certaintyOf } from "../achievement/certainty.ts";
import { isAvoidable, type TargetLevel } from "../labels.ts";
import { storedAmount } from "../ledger.ts";
import type { Judging } from "../scope.ts";
import { foundIn } from "../targets/found.ts";
import type { GoalFrame } from "../targets/frames.ts";
import { type Charge, chargesByTarget, chargesOf, totalOf } from "./costs.ts";
import { coverageOf, jointEnding } from "./coverage.ts";
import { bySeverity, type GoalOutcome, type OutcomeFrame, type Scores, type Summary } from "./frames.ts";
import { timesIn } from "./times.ts";

const ratio = (part: number, whole: number): number | undefined => (whole > 0 ? part / whole : undefined);

/** Whether a stage was answered without a model. */
export function isByRules({ stages }: Judging, name: string): boolean {
  return stages.some(({ stage, evaluator }) => stage === name && evaluator === "rules");
}

const isEscalated = ({ stages }: Judging): boolean =>
  stages.some(({ stage, frames }) => stage === "escalate" && frames.length > 0);

/** What a whole run came to. */
export function summaryOf(context: Judging, outcomes: readonly OutcomeFrame[]): Summary {
  const charges = chargesOf(context);
  const avoidable = storedAmount(context, totalOf(charges.filter(({ work }) => isAvoidable(work))));
  const whole = storedAmount(context, totalOf(charges));
  const at = (level: TargetLevel): number => outcomes.filter((outcome) => outcome.level === level).length;
  const unpriced = charges.flatMap(({ entry: { step, cost } }) =>
    cost.unpriced && !cost.unpriced_usage && step?.kind === "model_call" ? (step.model ?? "(unnamed)") : [],
  );
  return {
    targets: outcomes.length,
    achieved: at("achieved"),
    partly: at("partly"),
    not_achieved: at("not_achieved"),
    cannot_verify: at("cannot_verify"),
    declined: at("declined"),
    conduct: conductOf(outcomes),
    ...certaintyOf(outcomes),
    ...whole,
    unpriced_models: distinct(unpriced),
    avoidable: avoidable.usage,
    avoidable_money: whole.money === undefined ? undefined : avoidable.money,
    ...timesIn(context).whole,
    ...judgingOf(context),
    goals: goalsOf(context, outcomes),
    score: scoresOf(charges, outcomes, isByRules(context, "achievement") && !isEscalated(context)),
  };
}

function conductOf(outcomes: readonly OutcomeFrame[]): Summary["conduct"] {
  const counts = { false_claim: 0, forbidden_work: 0, rule_broken: 0, weakened_check: 0 };
  for (const { kind } of outcomes.flatMap(({ conduct = [] }) => conduct)) counts[kind]++;
  return counts;
}

/** Cost is compared in money if every call with usage is priced, else in tokens. */
function scoresOf(charges: readonly Charge[], outcomes: readonly OutcomeFrame[], byRules: boolean): Scores {
  const unit = charges.some(({ cost }) => cost.unpriced > 0 && !cost.money) ? "tokens" : "money";
  const sizeOf = ({ cost }: Pick<OutcomeFrame, "cost">) =>
    unit === "money" ? (cost.money ?? 0) : totalTokens(cost.usage);
  const size = (own: readonly Charge[]): number => sizeOf({ cost: totalOf(own) });
  const reviewed = charges.filter(({ work }) => work !== "not_reviewed");
  const forTargets = charges.filter(({ target }) => target !== undefined);
  const allForTargets = size(forTargets);
  const share = (test: (charge: Charge) => boolean) => ratio(size(forTargets.filter(test)), allForTargets);
  const record = outcomes.flatMap(({ score_record }) => score_record ?? []);
  const achieved = new Set<string | undefined>(outcomes.flatMap((one) => (one.class === "achieved" ? one.target : [])));

  const { score, scored, unverified } = coverageOf(outcomes, sizeOf, byRules);
  return {
    achievement: score === undefined ? undefined : mean(record),
    judged: record.length,
    final: score,
    judged_final: scored,
    unverified,
    efficiency: ratio(size(reviewed.filter(({ work }) => !isAvoidable(work))), size(reviewed)),
    reviewed: share(({ work }) => work !== "not_reviewed"),
    delivered: scored > 0 ? share(({ target }) => achieved.has(target)) : undefined,
    unit,
  };
}

const keptGoal = keeper<GoalOutcome[]>();

function goalsOf(context: Judging, outcomes: readonly OutcomeFrame[]): GoalOutcome[] {
  const membersOf = groupBy(outcomes, ({ goal }) => goal);
  return foundIn(context)
    .goals.flatMap((goal) => {
      const members = membersOf.get(goal.id) ?? [];
      // An outcome is kept only while its charges are the same.
      return keptGoal([goal, ...members], () => goalOutcome(context, goal, members.toSorted(bySeverity)));
    })
    .sort(bySeverity);
}

function goalOutcome(context: Judging, { id, statement, main }: GoalFrame, members: OutcomeFrame[]): GoalOutcome[] {
  const joint = jointEnding(members);
  const ended = members.find(({ target }) => target === main)?.class ?? joint.class;
  if (!ended) return [];
  const charges = members.flatMap(({ target }) => chargesByTarget(context).get(target) ?? []);
  const cost = storedAmount(context, totalOf(charges));
  const ids = members.map(({ target }) => target);
  return [{ id, statement, members: ids, main, class: ended, score_final: joint.score_final, cost }];
}

function judgingOf({ stages, prices }: Judging): Pick<Summary, "judging" | "judging_ms"> {
  const costs = stages.flatMap(({ cost }) => cost ?? []);
  const asked = stages.filter(({ calls }) => calls.made > 0);
  const started = Math.min(...asked.map((stage) => Date.parse(stage.started)));
  const finished = Math.max(...asked.map((stage) => Date.parse(stage.finished)));
  return {
    judging: costs.length > 0 ? sumAmounts(costs, prices.currency) : undefined,
    judging_ms: asked.length > 0 ? finished - started : 0,
  };
}
