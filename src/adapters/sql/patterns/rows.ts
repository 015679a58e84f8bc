import type { Generated, Selectable } from "kysely";
import type { JudgedBy } from "../../../core/analytics/run-figures.ts";
import type { PatternMember, PatternSums } from "../../../core/patterns/members.ts";
import type { Pattern, PatternFinding } from "../../../core/patterns/pattern.ts";
import { wellFormed } from "../../../core/text.ts";

/** A pattern's figures, with money in billionths. */
export type SumsRow = Omit<PatternSums, "money" | "lost"> & { nanos: number; lost_nanos: number };

type Place = { judged_by: JudgedBy; pattern: string; day: string; model: string; currency: string };

export interface PatternSchema {
  patterns: ReturnType<typeof patternRow>;
  /** The conversations whose words a pattern's title or suggestion may hold. */
  pattern_sources: { conversation: string; pattern: string };
  /** Of counted runs only. */
  pattern_findings: ReturnType<typeof findingRow> & { tries: Generated<number>; due_at: Generated<number> };
  pattern_members: ReturnType<typeof memberRow>;
  pattern_totals: Place & SumsRow & { attribute: string; value: string };
  pattern_batches: { run: string; body: string };
}

/** A finding's columns once its conversation is forgotten. */
export const NO_WORDS = {
  target: null,
  text: null,
  suggestion: null,
  title: null,
  step: null,
  label: null,
  quote: null,
};

const orNull = (text: string | undefined): string | null => (text ? wellFormed(text) : null);

export function patternRow(pattern: Pattern) {
  return {
    id: pattern.id,
    kept_by: pattern.keptBy,
    kind: pattern.kind,
    title: wellFormed(pattern.title),
    suggestion: wellFormed(pattern.suggestion),
    titled_by: pattern.titledBy,
    state: pattern.state,
    merged_into: pattern.mergedInto ?? null,
    created_at: pattern.createdAt,
    last_at: pattern.lastAt,
    resolved_at: pattern.resolvedAt ?? null,
    reopened_at: pattern.reopenedAt ?? null,
  };
}

export function patternFrom(row: PatternSchema["patterns"]): Pattern {
  return {
    id: row.id,
    keptBy: row.kept_by,
    kind: row.kind,
    title: row.title,
    suggestion: row.suggestion,
    titledBy: row.titled_by,
    state: row.state,
    mergedInto: row.merged_into ?? undefined,
    createdAt: row.created_at,
    lastAt: row.last_at,
    resolvedAt: row.resolved_at ?? undefined,
    reopenedAt: row.reopened_at ?? undefined,
  };
}

export function findingRow(finding: PatternFinding) {
  const { judgedBy, happenedAt, storedAt, pattern = null, words, ...same } = finding;
  return {
    ...same,
    judged_by: judgedBy,
    pattern,
    happened_at: happenedAt,
    stored_at: storedAt,
    target: orNull(words?.target),
    text: orNull(words?.text),
    suggestion: orNull(words?.suggestion),
    title: orNull(words?.title),
    step: orNull(words?.cite?.node),
    label: orNull(words?.cite?.label),
    quote: orNull(words?.cite?.excerpt),
  };
}

export function findingFrom(row: Selectable<PatternSchema["pattern_findings"]>): PatternFinding {
  const { conversation, run, position, evaluator, kind, digest, text, step, label } = row;
  const cite = step && label ? { node: step, label, excerpt: row.quote ?? undefined } : undefined;
  const words = { target: row.target ?? undefined, suggestion: row.suggestion ?? "", title: row.title ?? undefined };
  return {
    conversation,
    run,
    position,
    judgedBy: row.judged_by,
    evaluator,
    kind,
    digest,
    pattern: row.pattern ?? undefined,
    happenedAt: row.happened_at,
    storedAt: row.stored_at,
    words: text === null ? undefined : { ...words, text, cite },
  };
}

/** Figures as they are stored. */
export function sumsRow({ money, lost, ...counts }: PatternSums): SumsRow {
  return { ...counts, nanos: Math.round(money * 1e9), lost_nanos: Math.round(lost * 1e9) };
}

export function sumsFrom({ conversations, failed, charged, unpriced, inexact, tokens, ...row }: SumsRow): PatternSums {
  const money = { money: row.nanos / 1e9, lost: row.lost_nanos / 1e9 };
  return { conversations, failed, charged, unpriced, inexact, tokens, ...money };
}

export function memberRow({ judgedBy, readable, filed, sums, ...same }: PatternMember) {
  return { ...same, judged_by: judgedBy, readable: Number(readable), filed: JSON.stringify(filed), ...sumsRow(sums) };
}

export function memberFrom(row: PatternSchema["pattern_members"]): PatternMember {
  const { conversation, pattern, run, day, model, currency } = row;
  const same = { conversation, pattern, run, day, model, currency };
  return {
    ...same,
    judgedBy: row.judged_by,
    readable: row.readable === 1,
    filed: JSON.parse(row.filed),
    sums: sumsFrom(row),
  };
}
