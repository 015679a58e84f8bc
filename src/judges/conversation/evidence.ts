import { groupBy, memoized } from "../../core/collections.ts";
import type { Conversation } from "../../core/conversation/conversation.ts";
import { type Step, textOf } from "../../core/conversation/step.ts";
import type { Subtask } from "../../core/conversation/talks.ts";
import { foldWhitespace } from "../../core/text.ts";

/** How far into a notification its sub-agent is named. */
const OPENING = 500;
/** A word that is long and odd enough to be an id, and not to stand in a text by chance. */
const ID = /(?=[\w-]*\d)[\w-]{6,}/g;

/** The names that a step may be about: a notification's ids, or the arguments of the call that a result answers. */
function namesIn(conversation: Conversation, step: Step): unknown[] {
  if (step.kind === "context") return step.text?.slice(0, OPENING).match(ID) ?? [];
  const call = step.kind === "tool_result" ? conversation.step(step.of) : undefined;
  return call?.kind === "tool_call" && typeof call.input === "object" ? Object.values({ ...call.input }).flat() : [];
}

/** A sub-agent that runs in the background reports later: in a notification, or to a tool that asks for it by its id. */
const lateReportsIn = memoized((conversation: Conversation) => {
  const streams = new Map<unknown, Subtask>(conversation.subtasks.map((subtask) => [subtask.stream, subtask]));
  const reports = (streams.size > 0 ? conversation.steps : []).flatMap((step) =>
    namesIn(conversation, step).flatMap((name) => {
      const subtask = streams.get(name);
      const start = subtask?.startedBy;
      const isLate = start?.stream === step.stream && start.position < step.position;
      return subtask && isLate && conversation.resultOf(start) !== step ? [{ step, subtask }] : [];
    }),
  );
  return { byStep: groupBy(reports, ({ step }) => step), bySubtask: groupBy(reports, ({ subtask }) => subtask) };
});

/** The sub-tasks whose words a step brings back to the agent that asked. */
export function reportedIn(conversation: Conversation, step: Step): readonly Subtask[] {
  const call = step.kind === "tool_result" ? conversation.step(step.of) : undefined;
  const late = lateReportsIn(conversation).byStep.get(step) ?? [];
  return [...(call ? conversation.startedBy(call) : []), ...late.map(({ subtask }) => subtask)];
}

/** The step by which a sub-task came back: the first that holds its last reply, else its result, else its start. */
export function returnOf(conversation: Conversation, subtask: Subtask): Step | undefined {
  const { startedBy, steps } = subtask;
  const direct = startedBy && (conversation.resultOf(startedBy) ?? startedBy);
  const late = (lateReportsIn(conversation).bySubtask.get(subtask) ?? []).map(({ step }) => step);
  if (!direct || late.length === 0) return direct;
  const reply = steps.findLast(({ kind }) => kind === "reply");
  const words = reply && foldWhitespace(textOf(reply)).slice(0, 80);
  return [direct, ...late].find((step) => words && foldWhitespace(textOf(step)).includes(words)) ?? direct;
}

/**
 * Whether a step shows what a tool did: a call that has a result, failed or not, the result, or a recorded change.
 * What a sub-agent reports comes back as a result too, but is only another agent's word.
 */
export function isObservation(conversation: Conversation, step: Step): boolean {
  if (step.kind === "file_change") return true;
  const result = step.kind === "tool_call" ? conversation.resultOf(step) : step;
  return result?.kind === "tool_result" && reportedIn(conversation, result).length === 0;
}

/** Whether a step is the person stopping the agent: an interrupt, or a tool call that they refused. */
export function isStop(step: Step): boolean {
  return step.kind === "interrupt" || (step.kind === "tool_result" && step.refused === true);
}

/** Whether a step is positive feedback from the person, and not from a system or a reviewer. */
export function isApproval(step: Step): boolean {
  return step.kind === "feedback" && step.value === "positive" && /^(person|user)(?![a-z])/i.test(step.source);
}

const ACTS: readonly Step["kind"][] = ["reasoning", "reply", "tool_call", "tool_result", "file_change"];

/** Whether a step is the agent's own doing: what it thought or said, or its use of a tool. */
export function isAct(step: Step): boolean {
  return ACTS.includes(step.kind);
}

/** Whether a step shows an action that went through: a tool step that returned without failing, or a recorded change. */
export function wentThrough(conversation: Conversation, step: Step): boolean {
  const result = step.kind === "tool_call" ? conversation.resultOf(step) : step;
  return isObservation(conversation, step) && !(result?.kind === "tool_result" && (result.failed || result.refused));
}
