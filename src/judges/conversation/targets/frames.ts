import type { Citation } from "../../../core/conversation/citations.ts";
import type { Action, GoalRelation, TargetStatus } from "./answer.ts";

/** One checkable condition of a target. */
export interface TargetCriterion {
  id: string;
  text: string;
  /** The person asked to be told something, so a reply can meet it. */
  is_answer: boolean;
  /** The person gave it up, so it is not judged. */
  dropped: boolean;
}

/** What one input did. */
export interface InputFrame {
  t: "input";
  node: string;
  label: string;
  talk: string;
  /** Its first words. */
  excerpt: string;
  actions: { action: Action; target?: string }[];
  relations: { kind: GoalRelation; goal?: string; follows?: string; statement?: string }[];
}

/** A result that the person asked for. */
export interface TargetFrame {
  t: "target";
  id: string;
  statement: string;
  criteria: TargetCriterion[];
  status: TargetStatus;
  replaced_by?: string | undefined;
  /** Absent when the input that made it has no clear goal. */
  goal?: string | undefined;
  /** The ids of the main talks that serve it, in order. */
  talks: string[];
  /** The inputs that created and refined it, in order. */
  cite: Citation[];
}

/** Targets that serve one purpose. */
export interface GoalFrame {
  t: "goal";
  id: string;
  statement: string;
  members: string[];
  /** Absent when it is undetermined. */
  main?: string | undefined;
  /** The goal as it stood after each input that set or adjusted it. */
  evolution: { input: string; label: string; statement: string }[];
  /** Its first input, and the words that point to its main target. */
  cite: Citation[];
}

export type TargetsFrame = InputFrame | TargetFrame | GoalFrame;

/** The criteria that a target is judged by: those that the person did not drop. */
export function criteriaOf({ criteria }: TargetFrame): TargetCriterion[] {
  return criteria.filter(({ dropped }) => !dropped);
}
