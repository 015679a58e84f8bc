import { z } from "zod";
import { memoized } from "../../../core/collections.ts";
import { type Citation, Cited } from "../../../core/conversation/citations.ts";
import { Level, Work } from "../labels.ts";
import type { Judging } from "../scope.ts";

/** What an evaluator says of one sub-task, which goes by its label. */
export const SubtaskAnswer = z.object({
  subtask: z.string(),
  note: z.string(),
  cite: z.array(Cited),
  outcome: Level,
  report: z.enum(["accurate", "inaccurate", "unverifiable"]),
  use: z.enum(["used", "misled", "unused", "unknown"]),
  dispatch: z.enum(["reasonable", "redundant", "misdirected", "unknown"]),
  work: Work,
});
export type SubtaskAnswer = z.infer<typeof SubtaskAnswer>;

export const SubtasksAnswer = z.object({ subtasks: z.array(SubtaskAnswer) });
export type SubtasksAnswer = z.infer<typeof SubtasksAnswer>;

/** One call: the ids of its sub-tasks. */
export interface SubtasksTask {
  subtasks: string[];
}

/** How one sub-task went. Every sub-task has one, which claims nothing if it was not judged. */
export interface SubtaskFrame extends Omit<SubtaskAnswer, "subtask" | "cite"> {
  t: "subtask";
  id: string;
  label: string;
  name?: string | undefined;
  /** The id of the talk or sub-task that asked for it. Absent when no single step started it. */
  parent?: string | undefined;
  started_by?: string | undefined;
  /** The main talk whose work it is. Absent when it is unattributed. */
  talk?: string | undefined;
  cite: Citation[];
}

/** The verdict on each sub-task, by id. */
export const subtasksIn = memoized(({ stages }: Judging): ReadonlyMap<string, SubtaskFrame> => {
  const frames = (stages.find(({ stage }) => stage === "subtasks")?.frames ?? []) as SubtaskFrame[];
  return new Map(frames.map((frame) => [frame.id, frame]));
});
