import { distinct, groupBy, keeper } from "../../../core/collections.ts";
import type { Step } from "../../../core/conversation/step.ts";
import type { Talk } from "../../../core/conversation/talks.ts";
import type { StageResult } from "../../../core/ports/judge.ts";
import { type Judging, judgedTalks, memoizedAfter } from "../scope.ts";
import type { Action } from "./answer.ts";
import type { GoalFrame, InputFrame, TargetFrame, TargetsFrame } from "./frames.ts";

/** A target, with its place in the conversation. */
export interface Target {
  frame: TargetFrame;
  talks: readonly Talk[];
  /** Every input that acted on it, in order. */
  inputs: readonly { step: Step; actions: readonly Action[] }[];
  /** The position of the last input that created or refined it. */
  lastSetAt: number;
}

/** What the targets stage found, indexed for the stages after it. */
export interface FoundTargets {
  failed: boolean;
  /** By id, in order. */
  targets: ReadonlyMap<string, Target>;
  goals: readonly GoalFrame[];
  /** By step id. */
  inputs: ReadonlyMap<string, InputFrame>;
  /** The ids of the targets that a talk serves. */
  servedBy(talk: Talk): string[];
}

/** Whether an action sets the agent to work on its target. */
export function setsToWork(action: Action): boolean {
  return action === "create" || action === "refine" || action === "steer" || action === "correct";
}

/** What the targets stage found. The stage is found by name, since its own evaluators read this too. */
export const foundIn = memoizedAfter("targets", ({ conversation, stages }): FoundTargets => {
  const record = stages.find(({ stage }) => stage === "targets");
  const frames = (record?.frames ?? []) as TargetsFrame[];
  const inputs = frames.filter((frame) => frame.t === "input");
  const acts = groupBy(
    inputs.flatMap(({ node, actions }) => actions.map((act) => ({ node, ...act }))),
    ({ target }) => target,
  );
  const place = (frame: TargetFrame): Target => ({
    frame,
    talks: frame.talks.flatMap((id) => conversation.talk(id) ?? []),
    inputs: [...groupBy(acts.get(frame.id) ?? [], ({ node }) => node)].flatMap(([node, own]) => {
      const step = conversation.step(node);
      return step ? [{ step, actions: own.map(({ action }) => action) }] : [];
    }),
    lastSetAt: conversation.step(frame.cite.at(-1)?.node)?.position ?? 0,
  });
  const targets = frames.filter((frame) => frame.t === "target");
  const served = groupBy(
    targets.flatMap(({ id, talks }) => talks.map((talk) => ({ id, talk }))),
    ({ talk }) => talk,
  );
  return {
    failed: record?.status === "failed",
    targets: new Map(targets.map((frame) => [frame.id, place(frame)])),
    goals: frames.filter((frame) => frame.t === "goal"),
    inputs: new Map(inputs.map((frame) => [frame.node, frame])),
    servedBy: (talk) => (served.get(talk.id) ?? []).map(({ id }) => id),
  };
});

/** The targets that a call is about. */
export function targetsOf(context: Judging, task: { targets: readonly string[] }): Target[] {
  return task.targets.flatMap((id) => foundIn(context).targets.get(id) ?? []);
}

/** What a stage comes to when the targets stage failed. It pays for no call. */
export const NO_TARGETS: StageResult<never> = { frames: [], failed: true, notes: ["not run, since targets failed"] };

const keptShares = keeper<ReadonlyMap<Step, readonly string[]>>();

/** The targets of each step of each talk. Until an input says which of a talk's targets is meant, they all are. */
export const sharesIn = memoizedAfter("targets", (context) => {
  const { inputs, servedBy } = foundIn(context);
  const sharesOf = (talk: Talk, served: readonly string[]) => {
    const shares = new Map<Step, readonly string[]>();
    let current = served;
    for (const step of talk.steps) {
      const named = inputs.get(step.id)?.actions.flatMap(({ action, target }) => (setsToWork(action) && target) || []);
      if (named?.length) current = distinct(named);
      shares.set(step, current);
    }
    return shares;
  };
  return new Map(
    judgedTalks(context).map((talk) => {
      const served = servedBy(talk);
      const read = [talk, ...served, ...talk.inputs.map(({ id }) => inputs.get(id))];
      return [talk.id as string | undefined, keptShares(read, () => sharesOf(talk, served))];
    }),
  );
});

/** The targets that a step worked for: those that the latest input set to work. A sub-task goes with its starting step. */
export function targetsAt(context: Judging, step: Step | undefined): readonly string[] {
  const main = step && (context.conversation.subtaskOf(step)?.origin ?? step);
  return (main && sharesIn(context).get(main.talk)?.get(main)) ?? [];
}
