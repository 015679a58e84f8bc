import type { Sums } from "../analytics/sums.ts";
/** Stands for every evaluator that is a model. No name stands for `rules` and models together. */
export const ALL_MODELS = "models";

/** What the overview calls the standard of the runs that were stored with none. */
export const FIRST_STANDARD = "v1";

/** What the overview is narrowed to. Days are `YYYY-MM-DD` in UTC, and both ends count. */
export interface OverviewFilter {
  from?: string | undefined;
  to?: string | undefined;
  attribute?: { name: string; value: string } | undefined;
  /** The agent's model: for spend each call's own, for the rest the one that a conversation used most. */
  model?: string | undefined;
  /** Whose results are shown. Absent: `ALL_MODELS` if a model has judged any targets under the other filters, else a plan of rules and a model, else `rules`. */
  evaluator?: string | undefined;
  /** Which standard's results are shown. Absent: the latest that has any under the other filters, of `variant` if it can be. */
  standard?: string | undefined;
  /** The variant that is in production. */
  variant?: string | undefined;
  /** The one attribute to give in `agents`, however many values and conversations that takes reading. */
  by?: string | undefined;
}

/** What the counted runs of some conversations found. A conversation counts once, by its latest whole run. */
export interface Results {
  conversations: number;
  targets: number;
  /** Targets that were contradicted, reverted, not achieved or only partly achieved. One rightly declined has not failed. */
  failed: number;
  /** Targets with a verdict, and those that were wanted and have none. */
  verdicts: number;
  unverified: number;
  /** `failed` ÷ `verdicts`. Absent unless most targets have a verdict. */
  failedShare: number | undefined;
  /** Verdicts that the evaluator, by its own estimate, is sure of, those that it is not, and the failures among those. */
  sure: number;
  unsure: number;
  failedUnsure: number;
  /** Conversations that have a score. */
  scored: number;
  /** Their mean, from 0 to 1. Absent unless they are most of the conversations, and most targets have a verdict. */
  score: number | undefined;
  falseClaims: number;
  loops: number;
  corrections: number;
  /** What the work that those runs judged cost. */
  cost: Sums;
  avoidable: Sums;
  /** `avoidable` ÷ `cost`: in money if any call has a price, else in tokens. */
  avoidableShare: number | undefined;
}

export interface Figures extends Results {
  /** Targets by how they ended. */
  outcomes: Partial<Record<string, number>>;
  /** Breaches of conduct, by kind. Runs of `FIRST_STANDARD` did not look for them. */
  conduct: Partial<Record<string, number>>;
  /**
   * Pieces of feedback, on judged conversations or not, and the judged conversations that have negative feedback and no
   * failed target.
   */
  feedback: { positive: number; negative: number; disputed: number };
  /** The agents' spend, judged or not. The evaluator filter does not touch it. */
  spend: Sums;
  /** The share of `spend` that went on targets to which any evaluator gave a verdict. */
  judgedShare: number | undefined;
  /** What judging itself cost, over every run of every judge. Only a named evaluator narrows it. */
  judging: Sums;
}

/** The results of the conversations that share a model or an attribute's value. */
export interface Agent extends Results {
  value: string;
  spend: Sums;
}

/** A conversation in which something failed or was wasted, with the run that says so. */
export interface WorstConversation extends Results {
  conversation: string;
  title: string | undefined;
  run: number;
  day: string;
  model: string | undefined;
}

/** The whole installation at a glance. */
export interface Overview {
  currency: string;
  /** Whose results these are: the filter's evaluator, or the default. */
  evaluator: string;
  /** The standard that these results were judged by, and how many conversations each of the others has. */
  standard: string;
  otherStandards: { standard: string; conversations: number }[];
  total: Figures;
  /** In order. A day on which nothing happened is left out. */
  days: (Figures & { day: string })[];
  /** Avoidable work, the costliest first. */
  avoidable: (Sums & { label: string })[];
  /** The commonest first. Unless the filter names an evaluator, they are those of all models. */
  failureCodes: { taxonomy: string; code: string; conversations: number }[];
  /** The lowest score first, then the most waste. */
  worst: WorstConversation[];
  /** How many there are in all. Absent above `MOST_COUNTED`. */
  troubled: number | undefined;
  /** Those with the most failed targets first. `unread` names the attributes that are given only if `by` asks. */
  agents: { models: Agent[]; attributes: { name: string; values: Agent[] }[]; unread: string[] };
  /** What each filter can be set to, whatever the others are. An attribute with over 100 values is left out. */
  choices: {
    /** Absent when the store is empty. */
    days: { first: string; last: string } | undefined;
    attributes: { name: string; values: string[] }[];
    models: string[];
    evaluators: string[];
  };
}

/** Reads totals that are kept up as conversations grow, so its time does not depend on how many there are. */
export type ReadOverview = (filter: OverviewFilter) => Promise<Overview>;
