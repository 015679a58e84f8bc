import { z } from "zod";
import { DAY_MS } from "../core/budgets/budget.ts";
import { Flag } from "../core/conversation/round.ts";
import { messageOf } from "../core/errors.ts";
import { redactionPattern } from "../core/navigation/hiding.ts";
import { isWebAddress } from "../core/references/prefixes.ts";
import { Duration, Timeout } from "./duration.ts";
import { EvaluatorsConfig, withoutBlanks } from "./evaluators.ts";
import { Guidance } from "./guidance.ts";

const bytes = (fallback: number) => z.int().positive().default(fallback);

const Pattern = z.string().superRefine((source, context) => {
  try {
    redactionPattern(source);
  } catch (error) {
    // The engine's message repeats the pattern, which may be the very secret.
    context.addIssue(`is not a regular expression: ${messageOf(error).split(": ").at(-1)?.toLowerCase()}.`);
  }
});

const Fetcher = z
  .strictObject({
    prefix: z.string().regex(/^[^-\s]/, "must not be empty, or start with a dash or a space."),
    command: z.array(z.string()).min(1, "must name a program.").optional(),
    content_type: z.string().optional(),
  })
  .refine(
    ({ prefix, command }) => command || isWebAddress(prefix),
    "needs a command, or an http(s) URL as its prefix.",
  );

export const ReferencesConfig = z.strictObject({
  max_bytes: z.int().positive().default(1_048_576).describe("A longer source is cut."),
  timeout: Timeout.prefault("1m").describe("The longest that fetching one source may take."),
  fetch: z
    .array(Fetcher)
    .default([])
    .describe("Where sources may come from. Each has a `prefix`, and optionally a `command` and its `content_type`."),
});
export type ReferencesConfig = z.infer<typeof ReferencesConfig>;

/** The `judge` block. It takes asz's as it is, so the keys that Assize has no use for are accepted. */
export const JudgeConfig = z.strictObject({
  plan: z
    .preprocess(withoutBlanks, z.record(z.string(), z.string()))
    .default({})
    .describe(
      "An evaluator for each stage, as `stage: name`; otherwise `rules`. It may also name one for `escalate` and `patterns`.",
    ),
  evaluators: EvaluatorsConfig.default({}).describe("Evaluators by name."),
  guidance: Guidance.describe("Your own words on how to judge, or a .md or .txt file of them."),
  pricing: z.string().optional().describe("A price file, in place of list prices."),
  hide: z.array(Flag).default([]).describe("Steps that no evaluator sees: `system_prompt`, `tool_schemas`."),
  redact: z.array(Pattern).default([]).describe("Regular expressions whose matches are masked, as secrets are."),
  mode: z
    .enum(["auto", "single", "stream"])
    .default("auto")
    .describe("`single` gives a stage one call, `stream` always cuts it, and `auto` cuts it when it is large."),
  concurrency: z.int().positive().default(4).describe("Calls in flight for each evaluator in a process."),
  timeout: Timeout.prefault("30m").describe("The longest that one call may take."),
  // Zero is asz's "no limit". Every run closes, so here it is the default.
  run_timeout: Duration.prefault("24h")
    .transform((milliseconds) => milliseconds || DAY_MS)
    .describe("When a run closes with what it has."),
  max_calls: z.int().positive().default(2000).describe("The most calls that one run may put to models."),
  token_ceiling: z
    .int()
    .positive()
    .optional()
    .describe("How many times its material a run may send to models. By default 12."),
  lease: Timeout.prefault("10s").describe("How soon a dead worker's calls go to another."),
  read_bytes: bytes(131_072).describe("What one call may read with its tools."),
  single_bytes: bytes(32_768).describe("In `auto`, a stage with more material is cut."),
  chunk_bytes: bytes(24_576).describe("The material of one call of a stage that is cut."),
  state_bytes: bytes(16_384).describe("The targets that the scan carries from one call to the next."),
  progress: Duration.prefault("30s").describe("How often progress is printed when stderr is no terminal."),
  references: ReferencesConfig.prefault({}).describe("Outside sources to judge the work against."),
  max_steps: z.unknown().optional().describe("Ignored, so that asz's block can be used as it is."),
  server: z.unknown().optional().describe("Ignored likewise."),
});
