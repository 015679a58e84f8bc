import type { JudgedBy } from "../analytics/run-figures.ts";
import type { Citation } from "../conversation/citations.ts";
import { derivedId } from "../digest.ts";
import { oneLine } from "../text.ts";

/** What can go wrong, the gravest first. */
export const FINDING_KINDS = ["failure", "false_claim", "conduct", "waste"] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

/** A muted pattern is counted but not listed. A resolved one is `open` again when it comes back. */
export const PATTERN_STATES = ["open", "muted", "resolved"] as const;
export type PatternState = (typeof PATTERN_STATES)[number];

/** The most that is kept of a pattern's title, and of any other words. */
export const TITLE_BYTES = 160;
export const TEXT_BYTES = 600;

/** One thing that went wrong in a conversation, as its judge gives it. */
export interface JudgeFinding {
  kind: FindingKind;
  target: string | undefined;
  text: string;
  suggestion: string;
  /** The step that shows it best. */
  cite: Citation | undefined;
  /** Its cause, where code can name it. Findings with the same `key` are one pattern. The others wait for the catalogue. */
  cause?: { key: string; title: string };
}

/** A finding of a run that counts. Forgetting its conversation takes its `words`. */
export interface PatternFinding {
  conversation: string;
  run: number;
  /** From 1, the gravest first. */
  position: number;
  judgedBy: JudgedBy;
  /** The model that found it, which is asked to place it unless another is configured. */
  evaluator: string;
  kind: FindingKind;
  /** The same for a finding that a later run makes again. */
  digest: string;
  /** Absent while it waits to be placed. */
  pattern: string | undefined;
  /** The time of its step or, in a conversation with no times, `storedAt`. */
  happenedAt: number;
  /** When its conversation had last grown. */
  storedAt: number;
  words: (Pick<JudgeFinding, "target" | "text" | "suggestion" | "cite"> & { title?: string | undefined }) | undefined;
}

/** A recurring cause of failure, misconduct or waste. */
export interface Pattern {
  id: string;
  /** Whether code or the catalogue made it. */
  keptBy: "rules" | "model";
  kind: FindingKind;
  /** Empty once all that it was written from is forgotten, or it is merged. */
  title: string;
  suggestion: string;
  /** `person` has renamed it. `finding` means that its words are those of one finding, which a model may improve on. */
  titledBy: "finding" | "model" | "person";
  state: PatternState;
  /** Its id then stands for that one, which is never itself merged. */
  mergedInto: string | undefined;
  createdAt: number;
  /** The latest `happenedAt` of any finding that it has had. */
  lastAt: number;
  resolvedAt: number | undefined;
  /** When it last came back. */
  reopenedAt: number | undefined;
}

export function patternIdOf(...parts: readonly string[]): string {
  return `p-${derivedId("pattern", ...parts).slice(0, 10)}`;
}

/** A pattern with no findings or words yet. */
export function newPattern(id: string, keptBy: Pattern["keptBy"], kind: FindingKind, now: number): Pattern {
  const untouched = { mergedInto: undefined, resolvedAt: undefined, reopenedAt: undefined };
  const unworded = { title: "", suggestion: "", titledBy: "finding" as const };
  return { id, keptBy, kind, ...unworded, state: "open", createdAt: now, lastAt: 0, ...untouched };
}

/** A pattern in the words of one finding, or in none. A title that a person gave stays. */
export function wordedFrom(pattern: Pattern, words: PatternFinding["words"]): Pattern {
  const suggestion = words?.suggestion ?? "";
  if (pattern.titledBy === "person") return { ...pattern, suggestion };
  return {
    ...pattern,
    suggestion,
    title: oneLine(words?.title ?? words?.text ?? "", TITLE_BYTES),
    titledBy: "finding",
  };
}

/**
 * A pattern with one more finding. A resolved one has come back if the conversation arrived since, unless that is older
 * than the findings which it had already, as imported history is.
 */
export function withFinding(pattern: Pattern, { kind, happenedAt, storedAt }: PatternFinding, now: number): Pattern {
  const { state, resolvedAt = 0, lastAt } = pattern;
  const isBack = state === "resolved" && storedAt > resolvedAt && happenedAt >= Math.min(lastAt, resolvedAt);
  return {
    ...pattern,
    kind: gravest(pattern.kind, kind),
    lastAt: Math.max(lastAt, happenedAt),
    ...(isBack && { state: "open", reopenedAt: now }),
  };
}

export function gravest(a: FindingKind, b: FindingKind): FindingKind {
  return FINDING_KINDS.indexOf(a) <= FINDING_KINDS.indexOf(b) ? a : b;
}
