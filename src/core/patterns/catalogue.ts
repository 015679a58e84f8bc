import { z } from "zod";
import { sumOf } from "../collections.ts";
import type { WaitingFinding } from "../ports/patterns.ts";
import { byteLength, clip } from "../text.ts";
import { FINDING_KINDS, type Pattern } from "./pattern.ts";

/** The most findings in a batch, and the most patterns that it is shown: those seen last. */
export const BATCH_FINDINGS = 50;
export const BATCH_PATTERNS = 120;
const SUGGESTION_BYTES = 160;

/** What one run of the catalogue reads. Its answer names patterns and findings by their places here. */
export const CatalogueBatch = z.object({
  /** Tells it from an earlier batch of the same findings. */
  began: z.number(),
  patterns: z.array(z.object({ title: z.string(), suggestion: z.string(), untitled: z.boolean() })),
  findings: z.array(z.object({ kind: z.enum(FINDING_KINDS), text: z.string(), suggestion: z.string() })),
});
export type CatalogueBatch = z.infer<typeof CatalogueBatch>;

/** What a run of the catalogue decided. Without `pattern`, findings start a new one, which then has `words`. */
export type CatalogueChange =
  | {
      t: "placed";
      pattern: number | undefined;
      words: Pick<Pattern, "title" | "suggestion"> | undefined;
      findings: number[];
    }
  | { t: "twin"; pattern: number; into: number };

/** The batch that shows some findings beside some patterns. */
export function batchOf(
  patterns: readonly Pattern[],
  findings: readonly WaitingFinding[],
  began: number,
): CatalogueBatch {
  return {
    began,
    patterns: patterns.map(({ title, suggestion, titledBy }) => {
      return { title, suggestion: clip(suggestion, SUGGESTION_BYTES), untitled: titledBy === "finding" };
    }),
    findings: findings.map(({ kind, words }) => {
      return { kind, text: words?.text ?? "", suggestion: clip(words?.suggestion ?? "", SUGGESTION_BYTES) };
    }),
  };
}

/** The instructions, the answer's schema and the answer. */
const FIXED_TOKENS = 1500;
const GATHER_MS = 60_000;
/** How long findings wait for others to share a batch with. */
export const LONGEST_WAIT_MS = 6 * 60 * 60_000;

/** Whether a batch should go: it is full, its findings took ten times as much to judge as it will take, or they have waited long. */
export function isDue(batch: CatalogueBatch, findings: readonly WaitingFinding[]): boolean {
  const waited = batch.began - Math.min(...findings.map(({ storedAt }) => storedAt));
  const runs = new Map(findings.map(({ conversation, judgingTokens }) => [conversation, judgingTokens]));
  const isEarned = sumOf(runs.values(), Number) >= 10 * (FIXED_TOKENS + byteLength(JSON.stringify(batch)) / 4);
  return findings.length >= BATCH_FINDINGS || waited >= (isEarned ? GATHER_MS : LONGEST_WAIT_MS);
}

export function taxonomyOf(patterns: readonly Pick<Pattern, "id" | "title" | "kind" | "suggestion">[]) {
  return {
    version: 1,
    codes: patterns.map(({ id, title, kind, suggestion }) => {
      return { id, name: title, description: title, category: kind, suggestion };
    }),
  };
}
