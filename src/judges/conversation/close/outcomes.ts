import { keeper } from "../../../core/collections.ts";
import { citationOf } from "../../../core/conversation/citations.ts";
import { isSentBack } from "../../../core/conversation/detect/tools.ts";
import { labelOf, type Step, textOf } from "../../../core/conversation/step.ts";
import type { Talk } from "../../../core/conversation/talks.ts";
import { framesOf } from "../../../core/ports/judge.ts";
import { isSure } from "../achievement/certainty.ts";
import { type AchievementFrame, achievementsIn, type Rework } from "../achievement/frames.ts";
import { divergenceStage } from "../divergence/stage.ts";
import { isStop } from "../evidence.ts";
import { feedbackOn, recordOf } from "../feedback.ts";
import { isAvoidable } from "../labels.ts";
import { storedAmount, unitOf } from "../ledger.ts";
import type { Judging } from "../scope.ts";
import type { TargetStatus } from "../targets/answer.ts";
import { foundIn, sharesIn, type Target, targetsAt } from "../targets/found.ts";
import { type Charge, chargesByTarget, totalOf } from "./costs.ts";
import type { Class, OutcomeFrame, Setback } from "./frames.ts";
import { timesIn, timesOf } from "./times.ts";

const keptOutcome = keeper<OutcomeFrame>();

/** How each target ended, and what it cost. */
export function outcomesOf(context: Judging): OutcomeFrame[] {
  const judged = achievementsIn(context.stages);
  const [charged, times, shared] = [chargesByTarget(context), timesIn(context), sharesIn(context)];
  return Array.from(foundIn(context).targets, ([id, target]) => {
    const achievement = judged.get(id);
    const charges = charged.get(id) ?? [];
    const setbacks = achievement
      ? [...setbacksOf(achievement), ...feedbackSetbacks(context, achievement), ...outsideSetbacks(context, id)]
      : [];
    const spans = times.spansOf(id);
    const shares = target.talks.map((talk) => shared.get(talk.id));
    const read = recordOf(context, target);
    read.push(achievement);
    for (const list of [setbacks, charges, spans, shares, unitOf(context)]) for (const one of list) read.push(one);
    return keptOutcome(read, () => outcomeOf(context, target, achievement, setbacks, charges));
  });
}

function outcomeOf(
  context: Judging,
  { frame, inputs, talks }: Target,
  judged: AchievementFrame | undefined,
  setbacks: Setback[],
  charges: readonly Charge[],
): OutcomeFrame {
  const { id, goal, statement, status } = frame;
  const amount = (test: (charge: Charge) => boolean) => storedAmount(context, totalOf(charges.filter(test)));
  const stops = talks.flatMap((talk) => stopsIn(context, talk)).filter((step) => targetsAt(context, step).includes(id));
  const ending = classOf(status, judged, setbacks);
  const feedback = feedbackOn(context, id).map(({ step, standing }) => {
    return { ...citationOf(step, textOf(step)), value: step.value, source: step.source, standing };
  });
  return {
    t: "outcome",
    target: id,
    goal,
    statement,
    status,
    class: ending,
    ...(judged && { ...countsOf(judged), ...scoresOf(judged, setbacks) }),
    confidence: judged?.confidence,
    sure: isSure(ending, judged?.confidence),
    conduct: judged?.conduct ?? [],
    setbacks,
    ...(feedback.length > 0 && { feedback }),
    cost: amount(() => true),
    avoidable: amount(({ work }) => isAvoidable(work)),
    not_reviewed: amount(({ work }) => work === "not_reviewed"),
    ...timesOf(timesIn(context).spansOf(id)),
    corrections: inputs
      .filter(({ actions }) => actions.includes("correct"))
      .map(({ step }) => citationOf(step, textOf(step))),
    interrupts: stops.map((step) => citationOf(step)),
    rework: (judged?.rework ?? []).map((round) => ({ ...round, cost: amount(isIn(context, round)) })),
  };
}

/** One press of a key can refuse several calls and leave an interrupt too. It is one stop until the agent goes on. */
function stopsIn({ conversation }: Judging, { steps }: Talk): Step[] {
  const turns = steps.filter((step) => isStop(step) || ["model_call", "reply", "tool_call"].includes(step.kind));
  return turns.filter((step, index) => {
    const before = turns[index - 1];
    return isStop(step) && !isSentBack(conversation, step) && !(before && isStop(before));
  });
}

function countsOf({ level, basis, disposition, criteria, claims }: AchievementFrame) {
  return {
    level,
    basis,
    disposition,
    met: criteria.filter(({ state }) => state === "met").length,
    criteria: criteria.length,
    unknown: criteria.filter(({ state }) => state === "unknown" || state === "not_captured").length,
    contradicted: claims.filter(({ state }) => state === "contradicted").length,
  };
}

/** A round of rework costs the calls after its trigger, up to the end of its redo, with the sub-tasks started there. */
function isIn({ conversation }: Judging, round: Rework): (charge: Charge) => boolean {
  const [trigger, redo] = [round.trigger, round.redo].map(({ node }) => conversation.step(node));
  if (!trigger || !redo) return () => false;
  const within = trigger.stream === redo.stream ? conversation.subtaskOf(trigger) : undefined;
  const [after, until] = [trigger, redo].map((step) =>
    within ? step : (conversation.subtaskOf(step)?.origin ?? step),
  );
  const asker = "call" in redo ? redo.call : undefined;
  return ({ entry }) => {
    const step = within ? entry.step : entry.main;
    if (!step || !after || !until || (within && entry.subtask !== within)) return false;
    return step.position > after.position && (step.position <= until.position || step.id === asker);
  };
}

/**
 * Negative feedback that stands contradicts its delivery, whoever judged. What was rightly not done has no delivery. Where
 * the evaluator has itself said which criteria the feedback goes against, that is kept in its place.
 */
function feedbackSetbacks(context: Judging, { target, disposition, contradictions }: AchievementFrame): Setback[] {
  if (disposition) return [];
  const placed = new Set(
    contradictions.flatMap(({ standing, cite }) => (standing ? cite.map(({ node }) => node) : [])),
  );
  return feedbackOn(context, target).flatMap(({ step, delivery, standing }): Setback[] => {
    if (!standing || step.value !== "negative" || placed.has(step.id)) return [];
    const isAstray = step.about !== undefined && !context.conversation.about(step);
    const reason = `Negative feedback on ${labelOf(delivery)}${isAstray ? ", the last delivery, since it names no known step" : ""}.`;
    return [{ kind: "contradicted", source: "feedback", criteria: [], reason, cite: [citationOf(step, textOf(step))] }];
  });
}

/** The contradictions and rollbacks by which the references lower a target's final score. */
function outsideSetbacks(context: Judging, target: string): Setback[] {
  return framesOf(context, divergenceStage).flatMap((frame): Setback[] => {
    if (frame.t === "finding" || frame.target !== target || !frame.standing) return [];
    const { conclusion, criteria = [], note: reason, cite } = frame;
    const kind = frame.t === "rollback" ? "reverted" : "contradicted";
    return [{ kind, source: divergenceStage.name, conclusion, criteria, reason, cite }];
  });
}

/** The contradictions and undoings that the record itself leaves standing. */
function setbacksOf({ contradictions, events }: AchievementFrame): Setback[] {
  const source = "achievement";
  return [
    ...contradictions
      .filter(({ standing }) => standing)
      .map(({ criteria, reason, cite }): Setback => ({ kind: "contradicted", source, criteria, reason, cite })),
    ...events
      .filter(({ kind, standing }) => kind === "undone" && standing)
      .map(({ criteria, note, cite }): Setback => ({ kind: "reverted", source, criteria, reason: note, cite })),
  ];
}

/** How a target ended. One that was not judged cannot be verified. */
function classOf(status: TargetStatus, judged: AchievementFrame | undefined, setbacks: readonly Setback[]): Class {
  if (status === "cancelled" || status === "replaced") return status;
  if (setbacks.some(({ kind }) => kind === "contradicted")) return "contradicted";
  return setbacks.length > 0 ? "reverted" : (judged?.level ?? "cannot_verify");
}

/**
 * Criteria met ÷ (criteria that could rightly be met + wrong changes), as the record has it and after the setbacks. What cannot be verified
 * has no score, unless a setback shows that it failed. What the agent rightly did not do has none either.
 */
export function scoresOf(
  { level, disposition, criteria, wrong_changes = [] }: AchievementFrame,
  setbacks: readonly Setback[],
): { score_record?: number; score_final?: number } {
  if (disposition) return {};
  const asked =
    criteria.filter(({ state }) => state !== "forbidden" && state !== "not_possible").length + wrong_changes.length;
  const met = criteria.filter(({ state }) => state === "met");
  const kept = met.filter(({ id }) => !setbacks.some((one) => one.criteria.length === 0 || one.criteria.includes(id)));
  if (level === "cannot_verify") return setbacks.length > 0 ? { score_final: 0 } : {};
  return { score_record: met.length / asked, score_final: kept.length / asked };
}
