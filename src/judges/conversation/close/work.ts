import { groupBy, keeper, memoized } from "../../../core/collections.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { MAIN } from "../../../core/conversation/round.ts";
import type { Step } from "../../../core/conversation/step.ts";
import type { Subtask, Talk } from "../../../core/conversation/talks.ts";
import type { LedgerEntry } from "../../../core/ledger/entries.ts";
import { framesOf } from "../../../core/ports/judge.ts";
import type { LabelFrame } from "../efficiency/answer.ts";
import { turnsOf } from "../efficiency/material.ts";
import { efficiencyStage } from "../efficiency/stage.ts";
import { isAvoidable, type Work } from "../labels.ts";
import { type Judging, memoizedAfter } from "../scope.ts";
import type { SubtaskFrame } from "../subtasks/answer.ts";
import { subtasksIn } from "../subtasks/answer.ts";

/** What some work was and, if it was avoidable, whose doing: `main`, a sub-task's id, or `unknown`. */
export interface LabelledWork {
  work: Work;
  cause?: string | undefined;
}

const NOT_REVIEWED: LabelledWork = { work: "not_reviewed" };
const UNLABELLED = [NOT_REVIEWED];
const UNKNOWN = "unknown";

/** Who gave a sub-task its task. */
function giverOf({ conversation }: Judging, id: string): string {
  const start = conversation.subtask(id)?.startedBy;
  return start ? (conversation.subtaskOf(start)?.id ?? MAIN) : UNKNOWN;
}

/** An untrue report is the sub-task's doing if its task was sound, and the giver's if the task was wrong. */
function blameFor(context: Judging, misleader: SubtaskFrame | undefined): string {
  if (!misleader || misleader.dispatch === "unknown") return UNKNOWN;
  return misleader.dispatch === "misdirected" ? giverOf(context, misleader.id) : misleader.id;
}

/** The model call that asked for a step. */
function askerOf(conversation: Conversation, step: Step): Step | undefined {
  const asked = step.kind === "tool_result" || step.kind === "file_change" ? conversation.step(step.of) : step;
  return asked && "call" in asked ? conversation.step(asked.call) : undefined;
}

/**
 * The labels of each main step. A part takes in the model call that asked for its first step. A model call that asked for
 * several tools at once has the label of each.
 */
function labelsOf(context: Judging, { steps }: Talk, parts: readonly LabelFrame[]): Labels {
  const { conversation } = context;
  const labels = new Map<Step, readonly LabelledWork[]>();
  const starts = new Map<Step | undefined, LabelledWork>();
  const askers = new Map<Step | undefined, LabelledWork>();
  for (const { from, label: work, subtask } of parts) {
    const first = conversation.step(from) ?? steps[0];
    const cause = subtask ? blameFor(context, subtasksIn(context).get(subtask)) : MAIN;
    const labelled = isAvoidable(work) ? { work, cause } : { work };
    const asker = first && askerOf(conversation, first);
    starts.set(first, labelled);
    if (!askers.has(asker)) askers.set(asker, labelled);
  }
  let current = NOT_REVIEWED;
  for (const step of steps) {
    current = starts.get(step) ?? current;
    labels.set(step, [askers.get(step) ?? current]);
  }
  for (const turn of turnsOf(steps)) {
    const calls = turn.filter(({ kind }) => kind === "tool_call");
    const asker = turn.find(({ kind }) => kind === "model_call");
    if (!asker || calls.length < 2) continue;
    const shares = calls.map((call) => {
      const result = conversation.resultOf(call);
      const labelled = starts.get(call) ?? (result && starts.get(result)) ?? labels.get(call)?.[0] ?? NOT_REVIEWED;
      for (const step of result ? [call, result] : [call]) labels.set(step, [labelled]);
      return labelled;
    });
    labels.set(asker, shares);
  }
  return labels;
}

type Labels = ReadonlyMap<Step, readonly LabelledWork[]>;
const keptLabels = keeper<Labels>();

/** Those of each talk. What is laid to a sub-task rests on this run's verdict on it. */
export const labelsIn = memoizedAfter("efficiency", (context): ReadonlyMap<string | undefined, Labels> => {
  const frames = framesOf(context, efficiencyStage).filter((frame) => frame.t === "label");
  const labels = new Map<string, Labels>();
  for (const [id, parts] of groupBy(frames, (frame) => frame.talk)) {
    const talk = context.conversation.talk(id);
    const read = [talk, ...parts, parts.some(({ subtask }) => subtask) && subtasksIn(context)];
    if (talk)
      labels.set(
        id,
        keptLabels(read, () => labelsOf(context, talk, parts)),
      );
  }
  return labels;
});

/** The sub-task that misled each talk or sub-task. */
const misleadersIn = memoized(
  (context: Judging) =>
    new Map([...subtasksIn(context).values()].filter(({ use }) => use === "misled").map((one) => [one.parent, one])),
);

/** What a sub-task's whole effort was. */
export function labelOfSubtask(context: Judging, { id }: Subtask): LabelledWork {
  const work = subtasksIn(context).get(id)?.work ?? "not_reviewed";
  if (!isAvoidable(work)) return { work };
  if (work === "misled_by_subtask") return { work, cause: blameFor(context, misleadersIn(context).get(id)) };
  const isGivers = work === "redundant_delegation" || work === "misdirected_delegation";
  return { work, cause: isGivers ? giverOf(context, id) : id };
}

/** What a step was part of, in equal shares. A sub-task's steps take the sub-task's own label. */
export function workAt(
  context: Judging,
  { step, subtask }: Pick<LedgerEntry, "step" | "subtask">,
): readonly LabelledWork[] {
  if (subtask) return [labelOfSubtask(context, subtask)];
  return (step && labelsIn(context).get(step.talk)?.get(step)) ?? UNLABELLED;
}
