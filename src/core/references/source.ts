import { z } from "zod";
import { memoized } from "../collections.ts";
import { concealValue } from "../navigation/hiding.ts";
import type { RunSpec } from "../run/spec.ts";

export const MOST_REFERENCES = 16;

/** A reference that has yet to be saved: where it is, or its own text. */
export const Reference = z.union([
  z.string().min(1).max(2048).describe("An address under a prefix in judge.references.fetch."),
  z.object({
    text: z.string(),
    name: z.string().min(1).max(200).optional().describe("What reports call it."),
    content_type: z.string().max(200).optional(),
  }),
]);
export type Reference = z.infer<typeof Reference>;

/** Where a reference came from, and what was saved of it. */
export const Manifest = z.object({
  id: z.string(),
  /** Without query or credentials. */
  source: z.string(),
  method: z.enum(["file", "http", "command", "text"]),
  captured: z.iso.datetime(),
  outcome: z.enum(["saved", "failed"]),
  error: z.string().optional(),
  content_type: z.string().optional(),
  bytes: z.int(),
  sha256: z.string().optional(),
  /** It was larger than `max_bytes`, and only its start was saved. */
  cut: z.boolean().optional(),
});
export type Manifest = z.infer<typeof Manifest>;

/** A reference as a run pins it. */
export const SavedSource = z.object({
  manifest: Manifest,
  /** What evaluators read. Empty if it failed. */
  text: z.string(),
  /** The bytes in base64, where they are not just the text. */
  fetched: z.string().optional(),
});
export type SavedSource = z.infer<typeof SavedSource>;

/** A run's spec with its saved references, as the option `sources`. Their secrets are masked as a conversation's are. */
export function withSources(spec: RunSpec, saved: readonly SavedSource[]): RunSpec {
  const sources = saved.map(({ fetched, ...shown }): SavedSource => ({ ...concealValue(shown, spec.hiding), fetched }));
  return { ...spec, options: { ...Object(spec.options), sources } };
}

/** The references that a run was given. */
export function sourcesOf({ options }: RunSpec): readonly SavedSource[] {
  return z.object({ sources: z.array(SavedSource).default([]) }).parse(options).sources;
}

/** A source's lines. The first is line 1. */
export const sourceLines = memoized(({ text }: SavedSource): readonly string[] =>
  text ? text.replace(/\n$/, "").split("\n") : [],
);

/** A line of a source as it is shown, or part of a long one. */
export interface SourceRow {
  line: number;
  text: string;
}

const PIECE = /.{1,1500}/gsu;

/** A source's lines that are not blank, each behind its number, so that no text can pose as a step or a heading. */
export const sourceRows = memoized((source: SavedSource): readonly SourceRow[] =>
  sourceLines(source).flatMap((text, index) =>
    (text.trimEnd().match(PIECE) ?? []).map((piece) => ({
      line: index + 1,
      text: `${source.manifest.id}:${index + 1}| ${piece}`,
    })),
  ),
);

/** Saves the references that a request from outside names. */
export interface References {
  /** The longest that saving takes. */
  readonly timeoutMs: number;
  /** Throws unless each is a text, or lies under a configured prefix. */
  assertAllowed(references: readonly Reference[]): void;
  /** One that cannot be fetched, or is not allowed, is given as failed. */
  saveRequested(references: readonly Reference[], signal: AbortSignal): Promise<SavedSource[]>;
}
