import { distinct } from "../../../core/collections.ts";
import type { Step } from "../../../core/conversation/step.ts";
import { isInstruction } from "../../../core/conversation/step.ts";
import { type Talk, workOf } from "../../../core/conversation/talks.ts";
import { showSteps } from "../../../core/navigation/layout.ts";
import { isReadable, type StepMarker } from "../../../core/navigation/lines.ts";
import { framesOf } from "../../../core/ports/judge.ts";
import { oneLine } from "../../../core/text.ts";
import { achievementsIn, type DeliveryEvent } from "../achievement/frames.ts";
import { talksServing } from "../achievement/material.ts";
import { reportedIn } from "../evidence.ts";
import { chunkBytes } from "../prompts.ts";
import type { ConclusionFrame } from "../reference/answer.ts";
import { conclusionLine, referenceStage } from "../reference/stage.ts";
import { type Judging, judgedTalks } from "../scope.ts";
import { subtasksIn } from "../subtasks/answer.ts";
import { foundIn, type Target } from "../targets/found.ts";
import { criteriaOf } from "../targets/frames.ts";

/** A conclusion, with the part of the conversation that it is about. */
export interface ScopedConclusion {
  conclusion: ConclusionFrame;
  /** The only ones whose score it can lower. */
  targets: Target[];
  talks: readonly Talk[];
}

/** What the reference stage concluded. */
export function conclusionsIn(context: Judging): ConclusionFrame[] {
  return framesOf(context, referenceStage).filter((frame) => frame.t === "conclusion");
}

/** A conclusion is about the targets that its inputs acted on. Without any, all the work may bear on it. */
export function scopeConclusion(context: Judging, conclusion: ConclusionFrame): ScopedConclusion {
  const targets = [...foundIn(context).targets.values()].filter(({ inputs }) =>
    inputs.some(({ step }) => conclusion.scope.includes(step.id)),
  );
  return { conclusion, targets, talks: targets.length > 0 ? talksServing(targets) : judgedTalks(context) };
}

/** The steps of some talks and their sub-tasks that have anything to read, each sub-task after its talk. */
export function readableWork(talks: readonly Talk[]): Step[] {
  return distinct(talks).flatMap(workOf).filter(isReadable);
}

/** What was delivered for a target, whether or not it still stands. */
export function deliveriesOf(context: Judging, { frame }: Target): DeliveryEvent[] {
  const judged = achievementsIn(context.stages).get(frame.id);
  return judged?.events.filter(({ kind }) => kind !== "undone") ?? [];
}

function conclusionLines({ conclusion, targets }: ScopedConclusion): string[] {
  return [
    conclusionLine(conclusion),
    `  the source says: ${conclusion.excerpt}`,
    `  concerns: ${targets.map(({ frame }) => frame.id).join(", ") || "no known target"}`,
  ];
}

function targetLines(context: Judging, target: Target): string[] {
  const { id, statement } = target.frame;
  return [
    `${id}: ${statement}`,
    ...criteriaOf(target.frame).map((criterion) => `  ${criterion.id}: ${criterion.text}`),
    ...deliveriesOf(context, target).map(({ id: event, cite, standing, note }) => {
      const fate = standing ? "stands" : "undone or replaced";
      return `  ${event} (delivered at ${cite[0]?.label}, ${fate}): ${oneLine(note, 300)}`;
    }),
  ];
}

/** The prompt of one call, after the instructions. How the targets were judged is left out, so that it sways nothing. */
export function divergenceMaterial(context: Judging, conclusions: readonly ScopedConclusion[]): string {
  const { conversation, limits } = context;
  const targets = distinct(conclusions.flatMap((scoped) => scoped.targets));
  const talks = new Set(conclusions.flatMap((scoped) => scoped.talks));
  const work = readableWork(conversation.talks.filter((talk) => talks.has(talk))).filter(
    (step) => !isInstruction(step),
  );
  const mark: StepMarker = (step) =>
    reportedIn(conversation, step)
      .map(({ id, label }) => `the word of ${label}, ${subtasksIn(context).get(id)?.report ?? "unverifiable"}`)
      .join(", ");
  return [
    "# Conclusions",
    ...conclusions.flatMap(conclusionLines),
    "",
    "# Targets and their deliveries",
    targets.flatMap((target) => targetLines(context, target)).join("\n") || "None.",
    "",
    "# The work",
    showSteps(conversation, work, chunkBytes(limits), mark),
  ].join("\n");
}
