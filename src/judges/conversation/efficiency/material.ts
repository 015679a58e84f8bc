import { groupBy } from "../../../core/collections.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { repeatsOf } from "../../../core/conversation/detect/repeats.ts";
import { asksPerson, commandsRun, hasFailed, isEdit, isReadOnly } from "../../../core/conversation/detect/tools.ts";
import { labelOf, type Step } from "../../../core/conversation/step.ts";
import { layOut, widthsWithin } from "../../../core/navigation/layout.ts";
import { isReadable, type StepMarker, stepBlock } from "../../../core/navigation/lines.ts";
import { byteLength } from "../../../core/text.ts";
import { reportedIn, returnOf } from "../evidence.ts";
import type { Judging } from "../scope.ts";
import { subtasksIn } from "../subtasks/answer.ts";
import { foundIn } from "../targets/found.ts";
import type { EfficiencyTask, TalkSlice } from "./answer.ts";

/** How many bytes of a step tell what kind of work it was. A result's are enough to show its end too. */
const WIDTH = { request: 3000, command: 1200, failure: 600, reply: 400, ordinary: 240, aside: 100 };

function widthOf(conversation: Conversation, step: Step): number {
  switch (step.kind) {
    case "input":
    case "interrupt":
      return WIDTH.request;
    case "tool_call":
      return commandsRun(step).length > 0 && !isEdit(step) ? WIDTH.command : WIDTH.ordinary;
    case "tool_result": {
      const call = conversation.step(step.of);
      if (step.refused || asksPerson(call)) return WIDTH.request;
      if (hasFailed(step)) return WIDTH.failure;
      const isRoutine =
        call?.kind === "tool_call" && commandsRun(call).length === 0 && (isEdit(call) || isReadOnly(call));
      return isRoutine ? WIDTH.aside : WIDTH.ordinary;
    }
    case "reply":
      return WIDTH.reply;
    case "reasoning":
    case "file_change":
      return WIDTH.aside;
    default:
      return WIDTH.ordinary;
  }
}

export function stepsOf(conversation: Conversation, { talk, start, end }: TalkSlice): readonly Step[] {
  return conversation.talk(talk)?.steps.slice(start, end) ?? [];
}

/** What the agent did, a model call at a time. Where no call is recorded, each step stands alone. */
export function turnsOf(steps: readonly Step[]): Step[][] {
  const actions = steps.filter(({ kind }) => kind === "model_call" || kind === "tool_call" || kind === "reply");
  let latest: string | undefined;
  const turns = groupBy(actions, (step) => {
    if (step.kind === "model_call") latest = step.id;
    return ("call" in step && step.call) || latest || step.id;
  });
  return [...turns.values()];
}

function isShown(conversation: Conversation, step: Step): boolean {
  return isReadable(step) && (step.kind !== "context" || reportedIn(conversation, step).length > 0);
}

function repeatMark(conversation: Conversation, call: Step): string | undefined {
  const repeat = repeatsOf(conversation).get(call.id);
  return repeat && `${repeat.kind === "retried" ? "retries" : "repeats"} ${labelOf(repeat.first)}, same result`;
}

/** It names no target and gives no verdict on one, so that judging a target again leaves these rows as they were. */
function markOf(context: Judging): StepMarker {
  const { conversation } = context;
  return (step) => {
    if (step.kind === "tool_call") return repeatMark(conversation, step);
    if (step.kind === "input") {
      const { actions = [] } = foundIn(context).inputs.get(step.id) ?? {};
      return actions.map(({ action }) => action).join(", ");
    }
    return reportedIn(conversation, step)
      .filter((subtask) => returnOf(conversation, subtask) === step)
      .flatMap(({ id }) => subtasksIn(context).get(id) ?? [])
      .filter(({ cite }) => cite.length > 0)
      .map(({ label, dispatch, report, use }) => `${label}: task ${dispatch}, report ${report}, ${use}`)
      .join("; ");
  };
}

/** What a step adds to a prompt. Marks are not weighed, so that another verdict on a sub-task moves no cut. */
export function weightOf(conversation: Conversation, step: Step): number {
  return isShown(conversation, step) ? byteLength(stepBlock(conversation, step, widthOf(conversation, step))) + 1 : 0;
}

/** The prompt of one call, after the instructions. One that starts in the middle of a talk is told what was asked. */
export function efficiencyMaterial(context: Judging, { stretches }: EfficiencyTask): string {
  const { conversation, limits } = context;
  const steps = stretches.flatMap((slice) => stepsOf(conversation, slice));
  const talk = conversation.talk(stretches[0]?.talk);
  const asked = talk?.inputs.findLast(({ position }) => position < (steps[0]?.position ?? 0));
  const shown = steps.filter((step) => isShown(conversation, step));
  const widths =
    limits.mode === "single"
      ? widthsWithin(conversation, shown, limits.singleBytes)
      : new Map(shown.map((step) => [step, widthOf(conversation, step)]));
  return [
    ...(asked
      ? [
          `This continues ${talk?.label}. Earlier, and not yours to label:`,
          stepBlock(conversation, asked, WIDTH.request),
        ]
      : []),
    layOut(conversation, shown, widths, markOf(context)),
  ].join("\n");
}
