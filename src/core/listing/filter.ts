import type { JudgedBy } from "../analytics/run-figures.ts";
import { ALL_MODELS } from "../ports/overview.ts";

/** The orders of the list. Each has the latest, the largest or the worst first. */
export const SORTS = ["date", "cost", "waste", "worst", "updated"] as const;
export type Sort = (typeof SORTS)[number];

/** What a conversation has if one of its targets ended so. The last two say whether its targets were judged at all. */
export const OUTCOMES = ["failed", "achieved", "declined", "unverified", "judged", "unjudged"] as const;

/** What else a run can have found. `trouble` is a failure or waste, and `disputed` negative feedback with no failure. */
export const RUN_MARKS = [
  "trouble",
  "waste",
  "score",
  "estimate",
  "sure_failure",
  "unsure_failure",
  "no_verdict",
  "breach",
  "false_claim",
  "loop",
  "correction",
  "disputed",
] as const;
export const MARKS = [...RUN_MARKS, "feedback", "negative_feedback"] as const;
export type ListMark = (typeof MARKS)[number];

/** What the period and the model are matched with: a conversation's own, those of its calls, or the days of its runs. */
export const BASES = ["conversation", "spend", "judging"] as const;

/** Stored conversations, the documents that were judged in place of one, or both. */
export const KINDS = ["conversations", "documents", "all"] as const;

/** Which conversations are listed. Every part must hold. */
export interface ConversationFilter {
  /** Each of its words starts a word of the title, the id, an attribute, a request or a target. */
  q?: string | undefined;
  /** Of the id. */
  prefix?: string | undefined;
  attributes?: readonly (readonly [name: string, value: string])[] | undefined;
  model?: string | undefined;
  from?: string | undefined;
  to?: string | undefined;
  basis?: (typeof BASES)[number] | undefined;
  kind?: (typeof KINDS)[number] | undefined;
  /** Whose results count, as in the overview. Absent: a model's if there are any, else a mixed plan's, else those of rules. */
  evaluator?: string | undefined;
  standard?: string | undefined;
  outcome?: (typeof OUTCOMES)[number] | undefined;
  has?: ListMark | undefined;
  /** A label of avoidable work. */
  work?: string | undefined;
  /** A kind of breach of conduct. */
  breach?: string | undefined;
  code?: string | undefined;
  taxonomy?: string | undefined;
  /** A pattern's id. */
  pattern?: string | undefined;
}

/** The kind of runs that an evaluator's name stands for in a filter. */
export function judgedByOf(evaluator: string): JudgedBy {
  if (evaluator === "rules") return "rules";
  return evaluator !== ALL_MODELS && evaluator.split("+").includes("rules") ? "mixed" : "model";
}
