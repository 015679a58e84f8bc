import type { JudgedBy } from "../analytics/run-figures.ts";
import type { PatternMember, PatternSums } from "../patterns/members.ts";
import type { Pattern, PatternFinding, PatternState } from "../patterns/pattern.ts";
import type { Days } from "./analytics.ts";

/** The findings that a run of the catalogue is placing. A space has one batch at a time. */
export interface PatternBatch {
  run: string;
  /** What that run is filed under. */
  document: string;
  evaluator: string;
  /** The digests of its findings and the ids of its patterns, in the order that it shows them. */
  findings: string[];
  patterns: string[];
  /** Those whose findings it shows. */
  conversations: string[];
}

/** A finding that is not placed yet. */
export interface WaitingFinding extends PatternFinding {
  /** How many batches it has been in. */
  tries: number;
  /** What the run that found it used. */
  judgingTokens: number;
}

/** The patterns, and what is in them. Writing needs `lockTotals`. */
export interface Patterns {
  get(ids: readonly string[]): Promise<Pattern[]>;
  /** Those that are not merged, the most recently seen first. `changedSince` keeps those made or reopened after a time. */
  list(filter?: {
    keptBy?: Pattern["keptBy"];
    prefix?: string;
    changedSince?: number;
    limit?: number;
  }): Promise<Pattern[]>;
  save(patterns: readonly Pattern[]): Promise<void>;
  /** Notes that the words of patterns were written from conversations. */
  addSources(sources: readonly { pattern: string; conversation: string }[]): Promise<void>;
  /** Gives the patterns that were written from any of these conversations, and clears all their sources. */
  takeSourcedFrom(conversations: readonly string[]): Promise<string[]>;

  /** By conversation, run and position. */
  findings(conversations: readonly string[]): Promise<PatternFinding[]>;
  addFindings(findings: readonly PatternFinding[]): Promise<void>;
  removeFindings(conversation: string, run: number): Promise<void>;
  /** A pattern's latest finding that has words and is of none of these conversations. */
  latestFinding(pattern: string, except: readonly string[]): Promise<PatternFinding | undefined>;
  /** Findings with words and no pattern that are not put off beyond a time, the oldest first. */
  waiting(filter: { now: number; limit: number; evaluator?: string | undefined }): Promise<WaitingFinding[]>;
  countWaiting(): Promise<number>;
  /** Counts a try for the waiting findings with these digests, and puts them off until a time. */
  putOff(digests: readonly string[], until: number): Promise<void>;
  /** Places the waiting findings with these digests, and gives them. */
  place(digests: readonly string[], pattern: string): Promise<PatternFinding[]>;
  /** Moves a pattern's findings, and the ids that stood for it, to another. Gives their conversations. */
  move(from: string, into: string): Promise<string[]>;

  /** Makes these all the members that some conversations have, and corrects the totals. */
  saveMembers(conversations: readonly string[], members: readonly PatternMember[]): Promise<void>;

  batch(): Promise<PatternBatch | undefined>;
  saveBatch(batch: PatternBatch | undefined): Promise<void>;
}

/** Which conversations are counted: those of some days, with all these attributes, that used this model most. */
export interface PatternFilter extends Days {
  judgedBy: JudgedBy;
  where?: Readonly<Record<string, string>> | undefined;
  model?: string | undefined;
}

/** Questions to the patterns' totals. With at most one attribute, their time does not go with the number of runs. */
export interface PatternFigures {
  /** Who has judged any conversation's targets. */
  judges(): Promise<JudgedBy[]>;
  /** How many conversations were judged on each day. */
  judged(filter: PatternFilter): Promise<{ day: string; conversations: number }[]>;
  /** The ids of the patterns that have members, the largest first. */
  ranked(
    filter: PatternFilter,
    page: { states: readonly PatternState[]; by: "conversations" | "money"; limit: number },
  ): Promise<string[]>;
  days(
    filter: PatternFilter,
    patterns: readonly string[],
  ): Promise<{ pattern: string; day: string; currency: string; sums: PatternSums }[]>;
  /** For each attribute with few values: how many judged conversations have each, and how many of those are in each pattern. */
  spread(
    filter: Pick<PatternFilter, "judgedBy" | "from" | "to">,
    patterns: readonly string[],
  ): Promise<{ name: string; value: string; judged: number; members: Map<string, number> }[]>;
  /** A finding from each of a pattern's latest conversations. */
  examples(filter: PatternFilter, pattern: string, limit: number): Promise<PatternFinding[]>;
}
