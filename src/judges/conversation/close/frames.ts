import type { Citation } from "../../../core/conversation/citations.ts";
import type { Amount } from "../../../core/ledger/cost.ts";
import type { Usage } from "../../../core/ledger/usage.ts";
import type { Status } from "../../../core/run/record.ts";
import type { Disposition, VerdictBasis } from "../achievement/answer.ts";
import type { Breach, Rework } from "../achievement/frames.ts";
import type { FindingFrame } from "../findings.ts";
import type { Level, TargetLevel } from "../labels.ts";
import type { CostFrame } from "../ledger.ts";
import type { Operation } from "../operations.ts";
import type { TargetStatus } from "../targets/answer.ts";

/** How a target can end, the most severe first. */
export const CLASSES = [
  "contradicted",
  "reverted",
  "not_achieved",
  "partly",
  "achieved",
  "declined",
  "cannot_verify",
  "cancelled",
  "replaced",
] as const;

/** How a target ended. */
export type Class = (typeof CLASSES)[number];

/** A contradiction or an undoing that still stands at the end, from whichever stage. It lowers the final score. */
export interface Setback {
  kind: "contradicted" | "reverted";
  /** The stage that found it, or `feedback`. */
  source: string;
  /** The conclusion of a reference that it rests on, if any. */
  conclusion?: string;
  /** Empty for the whole result. */
  criteria: string[];
  reason: string;
  cite: Citation[];
}

/** All that a run says of one target. Scores are from 0 to 1. */
export interface OutcomeFrame {
  t: "outcome";
  target: string;
  goal?: string | undefined;
  statement: string;
  status: TargetStatus;
  class: Class;
  /** This, the basis and the counts are absent when the target was not judged. */
  level?: TargetLevel;
  basis?: VerdictBasis;
  disposition?: Disposition | undefined;
  met?: number;
  criteria?: number;
  unknown?: number;
  /** Claims. */
  contradicted?: number;
  score_record?: number | undefined;
  score_final?: number | undefined;
  /** The evaluator's own estimate that the result is right. No score rests on it. */
  confidence?: number | undefined;
  /** The estimate is at least 0.8 on the side of the verdict. Absent without an estimate. */
  sure?: boolean | undefined;
  /** What the agent should not have done. Absent from runs that judged result and conduct as one. */
  conduct?: Breach[];
  setbacks: Setback[];
  /** The feedback on it that the run saw, if any. What does not stand is about work done again, or was taken back. */
  feedback?: (Citation & { value: "positive" | "negative"; source: string; standing: boolean })[];
  /** Tokens and money of shared calls are split. The counts of calls are not: each sharer counts the call. */
  cost: Amount;
  avoidable: Amount;
  not_reviewed: Amount;
  /** Absent when its steps have no times. */
  span_ms?: number | undefined;
  avoidable_span_ms?: number | undefined;
  /** The inputs in which the person corrected it. */
  corrections: Citation[];
  /** Where the person stopped the agent, or refused a tool call. */
  interrupts: Citation[];
  rework: (Rework & { cost: Amount })[];
}

/** An operation on a file, with the targets that it was for. */
export interface OperationFrame extends Operation {
  t: "operation";
  targets: string[];
}

export interface StageFrame {
  t: "stage";
  stage: string;
  status: Status;
  evaluator: string;
}

/** The model calls that worked only for targets with a verdict, by the ids of their steps. */
export interface JudgedCallsFrame {
  t: "judged_calls";
  steps: string[];
}

export type CloseFrame = StageFrame | JudgedCallsFrame | OutcomeFrame | CostFrame | OperationFrame | FindingFrame;

/** How a goal ended: as its main target did or, without one, as its most severe member. */
export interface GoalOutcome {
  id: string;
  statement: string;
  /** The most severe first. */
  members: string[];
  main?: string | undefined;
  class: Class;
  /** The mean over its scored members, if they are most of them. */
  score_final?: number | undefined;
  cost: Amount;
}

/** A run's scores, from 0 to 1. One that has too little to rest on is absent. */
export interface Scores {
  achievement?: number | undefined;
  /** How many targets `achievement` covers. */
  judged: number;
  final?: number | undefined;
  /** How many targets `final` covers. */
  judged_final: number;
  /** How many targets were wanted and have no verdict. Runs of 0.1.0 do not say. */
  unverified?: number;
  efficiency?: number | undefined;
  reviewed?: number | undefined;
  delivered?: number | undefined;
  /** What cost was compared in. */
  unit: "money" | "tokens";
}

/** What a whole run came to. Its own amount is the conversation's cost, and its counts are of targets by level. */
export interface Summary extends Amount, Record<Level, number> {
  targets: number;
  /** This and `conduct` are absent from runs that judged result and conduct as one. */
  declined?: number;
  /** How many breaches of each kind were found. */
  conduct?: Record<Breach["kind"], number>;
  /** The evaluator's estimate that every result is right: the lowest of its estimates for the targets. */
  confidence?: number | undefined;
  /** Some target surely fell short, or every verdict is sure. */
  sure?: boolean | undefined;
  unpriced_models: string[];
  avoidable: Usage;
  avoidable_money?: number | undefined;
  span_ms?: number | undefined;
  avoidable_span_ms?: number | undefined;
  /** What judging cost. Absent when no model was asked. */
  judging?: Amount | undefined;
  judging_ms: number;
  /** The most severe first. A target with no clear goal is in none. */
  goals: GoalOutcome[];
  score: Scores;
}

/** Orders targets or goals, the most severe first. */
export const bySeverity = (a: Pick<OutcomeFrame, "class">, b: Pick<OutcomeFrame, "class">): number =>
  CLASSES.indexOf(a.class) - CLASSES.indexOf(b.class);
