import type { JudgedBy } from "../analytics/run-figures.ts";
import type { Basis } from "../compare/basis.ts";
import type { Where } from "../policies/policy.ts";
import type { Days } from "./analytics.ts";

/** Some conversations: by their attributes, the model that they used most, and the day of their latest step. */
export interface Cohort extends Days {
  where: Where;
  model?: string | undefined;
}

/** The shares of conversations that can be compared or watched. */
export const RATES = ["failed", "false_claims", "conduct"] as const;
export type Rate = (typeof RATES)[number];

/** A conversation as one basis judged it. Each rate has how many of its kind were found. Null is unknown. */
export interface JudgedConversation extends Basis, Record<Rate, number | null> {
  conversation: string;
  run: number;
  head_round: number;
  /** 1 if it was judged only because a signal fired. */
  by_signal: number;
  /** The rate of the random sample that it was in, or 1. */
  sample: number;
  /** How many of its targets have a verdict. */
  with_verdict: number | null;
  /** 1 if no target failed, but one has no verdict or there is none. */
  unverified: number;
  tokens: number | null;
  money: number | null;
  currency: string;
  avoidable_tokens: number | null;
  avoidable_money: number | null;
}

/** A conversation on which every run of an evaluator failed. */
export type FailedJudging = Pick<JudgedConversation, "judge" | "evaluator" | "conversation" | "sample">;

/** How many conversations of one group and sampling rate were judged, and in how many something was found. */
export interface RateCount extends Basis {
  /** An attribute's value, or the hour in which the runs closed, as `2026-10-19T14`. */
  key: string;
  sample: number;
  judged: number;
  found: number;
  /** How many of the rest are unverified. */
  unverified: number;
  first_day: string;
  first_closed: string;
  last_closed: string;
}

/**
 * Questions about judged conversations. Each counts once for each basis, by its latest whole run that no signal alone chose.
 * A later run that a signal asked for must not take it out of the sample, or failures would drop out of every rate.
 */
export interface Cohorts {
  /** How many conversations there are, judged or not. */
  size(cohort: Cohort): Promise<number>;
  judged(cohort: Cohort): Promise<JudgedConversation[]>;
  /** Those that would be among them, but for failed runs. */
  failedJudging(cohort: Cohort): Promise<FailedJudging[]>;
  /** Which of them are in which pattern. */
  members(cohort: Cohort, judgedBy: JudgedBy): Promise<{ conversation: string; pattern: string }[]>;
  /** Without those that only a signal chose. */
  counts(cohort: Cohort, rate: Rate, by: "hour" | { attribute: string }): Promise<RateCount[]>;
}
