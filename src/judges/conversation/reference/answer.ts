import { z } from "zod";
import type { Manifest } from "../../../core/references/source.ts";

/** What an evaluator finds in a source. */
export const ConclusionAnswer = z.object({
  id: z.string().describe("Any short name, new in this answer."),
  statement: z.string(),
  source: z.string().describe("Such as R1."),
  from_line: z.int(),
  to_line: z.int(),
  quote: z.string().describe("A few words copied exactly from those lines."),
  kind: z.enum(["final", "intermediate"]),
  expectation: z.enum(["required", "explanatory"]),
  support: z.enum(["saved", "linked", "asserted"]),
  inputs: z.array(z.string()).describe("The labels of the person's inputs that it concerns."),
  supersedes: z.array(z.string()),
  conflicts: z.array(z.string()),
});
export type ConclusionAnswer = z.infer<typeof ConclusionAnswer>;

export const ReferenceAnswer = z.object({ conclusions: z.array(ConclusionAnswer) });
export type ReferenceAnswer = z.infer<typeof ReferenceAnswer>;

/** One call: a stretch of the sources' rows, and what the calls before it found. */
export interface ReferenceTask {
  from: number;
  to: number;
  /** The latest conclusions, as many as there is room for. */
  known: Pick<ReferenceConclusion, "id" | "source" | "statement">[];
  /** How many conclusions there are so far. */
  made: number;
}

/** A conclusion that its source bears out. */
export interface ReferenceConclusion extends Pick<ConclusionAnswer, "statement" | "kind" | "expectation" | "support"> {
  t: "conclusion";
  id: string;
  source: string;
  /** The first and the last line that state it. */
  lines: [number, number];
  excerpt: string;
  /** The ids of the inputs that it concerns. Without any, it changes no score. */
  scope: string[];
  supersedes: string[];
  conflicts: string[];
}

/** A conclusion, with what the others say of it. */
export interface ConclusionFrame extends ReferenceConclusion {
  superseded_by?: string | undefined;
  /** The conclusions that conflict with it and are not superseded themselves. */
  disputed_by: string[];
}

/** A saved reference. Its text is in the run's work files. */
export interface SourceFrame extends Manifest {
  t: "source";
  lines: number;
}

export type ReferenceFrame = SourceFrame | ConclusionFrame;
