import { distinct, firstOfEach, groupBy, memoized } from "../../../core/collections.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { MAIN } from "../../../core/conversation/round.ts";
import { isInstruction, labelOf, type Step, textOf } from "../../../core/conversation/step.ts";
import { type Talk, workOf } from "../../../core/conversation/talks.ts";
import { END_OF_RECORD, layOut, wholeBytes, widthsWithin } from "../../../core/navigation/layout.ts";
import { isReadable, type StepMarker, stepBlock } from "../../../core/navigation/lines.ts";
import { byteLength, oneLine } from "../../../core/text.ts";
import { reportedIn } from "../evidence.ts";
import { feedbackOn } from "../feedback.ts";
import { chunkBytes } from "../prompts.ts";
import type { Judging } from "../scope.ts";
import { foundIn, type Target } from "../targets/found.ts";
import { criteriaOf } from "../targets/frames.ts";
import feedbackGuide from "./feedback.md";

/** The operator's instructions have this much room of their own, and what the work leaves of its room. */
const INSTRUCTION_BYTES = 12_000;
const INSTRUCTIONS_SHOWN = 3;
const TOOL_LIST_BYTES = 1000;
const FEEDBACK_BYTES = 8000;
const FEEDBACK_SHOWN = 20;
/** However small the limits, a call gets room for a request and a result beside the markers of what is cut. */
const LEAST_BYTES = 2000;

/**
 * Other work is outlined from so many talks before each of a target's own, and the one after. A longer look ahead would
 * change every target's prompt with each new talk, and no answer could be reused.
 */
const TALKS_BEFORE = 10;
const OUTLINE_SHARE = 0.25;

const isToolList = (step: Step): boolean => step.flags?.includes("tool_schemas") === true;
const isShown = (step: Step): boolean =>
  isReadable(step) &&
  step.kind !== "reasoning" &&
  step.kind !== "feedback" &&
  !isInstruction(step) &&
  !isToolList(step);

/** All that happened, each sub-task after its talk. */
const recordOf = memoized((conversation: Conversation): Step[] =>
  [
    ...conversation.steps.filter((step) => step.stream === MAIN && step.talk === undefined),
    ...conversation.talks.flatMap(workOf),
    ...conversation.subtasks.filter(({ origin }) => origin?.talk === undefined).flatMap(({ steps }) => steps),
  ].filter(isShown),
);

const recordBytes = memoized((conversation: Conversation): number => wholeBytes(recordOf(conversation)));

/** Each of the operator's instructions, where it first appears. */
const instructionsIn = memoized(({ steps }: Conversation): Step[] => {
  const given = steps.filter((step) => step.stream === MAIN && isInstruction(step));
  return firstOfEach(given, textOf);
});

/** Where each of the agent's tools is first defined or called. */
const toolsIn = memoized(({ steps }: Conversation): Map<string, number> => {
  const named = steps.flatMap((step): { name: string; step: Step }[] => {
    if (step.kind === "tool_call") return step.name ? [{ name: step.name, step }] : [];
    const defined = isToolList(step) ? textOf(step).matchAll(/"name": ?"([\w.-]+)"/g) : [];
    return Array.from(defined, ([, name = ""]) => ({ name, step }));
  });
  return new Map([...groupBy(named, ({ name }) => name)].map(([name, [first]]) => [name, first?.step.position ?? 0]));
});

function budgetOf({ limits }: Judging): number {
  return Math.max(limits.mode === "stream" ? chunkBytes(limits) : limits.singleBytes, LEAST_BYTES);
}

/** Whether a call can be shown the whole conversation with nothing cut. */
export function fitsWhole(context: Judging): boolean {
  return recordBytes(context.conversation) <= budgetOf(context);
}

/** The talks that serve some targets, in order. */
export function talksServing(targets: readonly Target[]): Talk[] {
  const startOf = (talk: Talk): number => talk.steps[0]?.position ?? 0;
  return distinct(targets.flatMap(({ talks }) => talks)).sort((a, b) => startOf(a) - startOf(b));
}

/** The steps to show for some targets, in order, at their widths. */
function selection(context: Judging, targets: readonly Target[]) {
  const { conversation } = context;
  const budget = budgetOf(context);
  if (fitsWhole(context) || context.limits.mode === "single") {
    const steps = recordOf(conversation);
    return { steps, widths: widthsWithin(conversation, steps, budget), talks: conversation.talks };
  }
  const own = talksServing(targets);
  const reactions = targets.flatMap(({ inputs }) => inputs.map(({ step }) => step));
  const near = new Set([
    ...own.flatMap((talk) => {
      const index = conversation.talks.indexOf(talk);
      return conversation.talks.slice(Math.max(0, index - TALKS_BEFORE), index + 2);
    }),
    ...reactions.map((input) => conversation.talkOf(input)),
  ]);
  const talks = conversation.talks.filter((talk) => near.has(talk));
  const steps = talks.flatMap(workOf).filter(isShown);
  const owned = new Set([...own.flatMap(workOf), ...reactions]);
  const [work, rest] = [steps.filter((step) => owned.has(step)), steps.filter((step) => !owned.has(step))];
  const outline = Math.min(wholeBytes(rest), budget * OUTLINE_SHARE);
  const widths = new Map([
    ...widthsWithin(conversation, work, budget - outline),
    ...widthsWithin(conversation, rest, outline),
  ]);
  return { steps, widths, talks };
}

function targetLines({ frame }: Target): string[] {
  const criteria = criteriaOf(frame);
  return [
    `${frame.id}: ${frame.statement}`,
    ...criteria.map(({ id, text, is_answer }) => `  ${id}${is_answer ? " (answer)" : ""}: ${text}`),
  ];
}

/** What the agent had been told and given by the time of a step. */
function briefing(conversation: Conversation, end: number, room: number): string[] {
  const operators = instructionsIn(conversation).filter(({ position }) => position < end);
  const shown = operators.slice(-INSTRUCTIONS_SHOWN);
  const widths = widthsWithin(conversation, shown, room);
  const earlier = operators.slice(0, -INSTRUCTIONS_SHOWN).slice(-20).map(labelOf);
  const tools = [...toolsIn(conversation)].flatMap(([name, position]) => (position <= end ? name : []));
  return [
    "# The operator's instructions to the agent",
    ...(earlier.length > 0 ? [`[Not shown: step ${earlier.join(", ")}]`] : []),
    ...shown.map((step) => stepBlock(conversation, step, widths.get(step) ?? 0)),
    ...(shown.length === 0 ? ["None are recorded."] : []),
    "",
    "# The agent's tools, as far as the record names them",
    oneLine(tools.join(", "), TOOL_LIST_BYTES) || "None.",
  ];
}

/** The feedback on some targets. Its guide comes with it, so a call that has none is asked exactly as before any came. */
function feedbackLines(context: Judging, targets: readonly Target[]): string[] {
  const { conversation } = context;
  const given = targets.flatMap(({ frame }) => feedbackOn(context, frame.id).map((one) => ({ ...one, id: frame.id })));
  if (given.length === 0) return [];
  const byStep = groupBy(given, ({ step }): Step => step);
  const all = [...byStep.keys()].sort((a, b) => a.position - b.position);
  const shown = all.slice(-FEEDBACK_SHOWN);
  const widths = widthsWithin(conversation, shown, FEEDBACK_BYTES);
  const mark: StepMarker = (step) =>
    byStep
      .get(step)
      ?.map(({ id, delivery, standing }) => `${id} at ${labelOf(delivery)}${standing ? "" : ", outdated"}`)
      .join("; ");
  return [
    feedbackGuide,
    ...(all.length > shown.length ? [`[${all.length - shown.length} earlier pieces of feedback are left out]`] : []),
    ...shown.map((step) => stepBlock(conversation, step, widths.get(step) ?? 0, mark)),
    "",
  ];
}

/** The prompt of one call, after the instructions. A target's status is left out, since it changes as the person moves on. */
export function achievementMaterial(context: Judging, targets: readonly Target[]): string {
  const { conversation } = context;
  const { steps, widths, talks } = selection(context, targets);
  const ids = new Set(targets.map(({ frame }) => frame.id));
  const mark: StepMarker = (step) => {
    const reports = reportedIn(conversation, step).map(({ label }) => `the word of ${label}`);
    const actions = (foundIn(context).inputs.get(step.id)?.actions ?? []).flatMap(({ action, target }) => {
      if (!target) return action === "none" ? [] : action;
      return ids.has(target) ? `${action} ${target}` : "another target";
    });
    return distinct([...reports, ...actions]).join(", ");
  };
  const work = layOut(conversation, steps, widths, mark);
  const end = steps.findLast((step) => step.stream === MAIN)?.position ?? 0;
  const spare = Math.max(0, budgetOf(context) - byteLength(work));
  const last = talks.at(-1);
  const skips = conversation.talks[talks.length - 1] !== last;
  const isLast = fitsWhole(context) || context.limits.mode === "single" || talksServing(targets).at(-1) === last;
  return [
    ...briefing(conversation, end, INSTRUCTION_BYTES + spare),
    "",
    "# The record",
    ...(skips ? ["[Talks far from this work are left out: talks or search, with everywhere]"] : []),
    work,
    isLast && last === conversation.talks.at(-1)
      ? END_OF_RECORD
      : "[Any later talks are left out: talks or search, with everywhere]",
    "",
    ...feedbackLines(context, targets),
    "# The targets to judge",
    ...targets.flatMap(targetLines),
  ].join("\n");
}
