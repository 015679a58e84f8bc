import { z } from "zod";
import { distinct } from "../../core/collections.ts";
import type { Doubt } from "../../core/conversation/citations.ts";
import type { Trace } from "../../core/conversation/flat-trace.ts";
import { type Ask, type Context, framesOf, type Stage, type Verdict } from "../../core/ports/judge.ts";
import { clip } from "../../core/text.ts";
import { JudgedTrace } from "./judged-trace.ts";
import groundRules from "./prompts/ground-rules.md";
import { Name, type Salvaged, salvage, Text } from "./salvage.ts";
import { type Code, findCode, Taxonomy } from "./taxonomy.ts";

/** The taxonomy judges that ask a model. */
export const MODE_NAMES = [
  "selection",
  "single",
  "reflection",
  "mapping",
  "coverage",
  "quality",
  "calibration",
] as const;
export type ModeName = (typeof MODE_NAMES)[number];

export const ReflectionMode = z.enum(["two_call", "single_call"]);

/** What a run of a taxonomy judge is told. */
export const TaxonomyOptions = z.object({
  mode: z.enum(MODE_NAMES).default("selection"),
  taxonomy: Taxonomy,
  max_trace_chars: z
    .int()
    .positive()
    .optional()
    .describe("How much of a conversation the prompt holds. By default 120000."),
  max_output_tokens: z.int().positive().optional().describe("The longest reply, unless the evaluator sets one."),
  reflection_mode: ReflectionMode.default("two_call").describe(
    "`two_call` finds the failures before it sees the taxonomy, and `single_call` does both at once.",
  ),
  /** The failure point or annotation to judge beside a stored conversation. Other runs hold it in their document. */
  input: z.custom<TaxonomyInput>().optional(),
});
export type TaxonomyOptions = z.infer<typeof TaxonomyOptions>;

/** What a run judges when that is more, or other, than a stored conversation. */
export interface TaxonomyInput {
  trace?: Trace | undefined;
  failure_point?: Record<string, unknown> | undefined;
  annotation?: { code: string; confidence?: string | number | undefined } | undefined;
  evidence?: string | undefined;
  support_traces?: Trace[] | undefined;
  /** Reflection's own fields, of which the model sees only `candidate_output`. */
  candidate?: Candidate | undefined;
}

/** Whose attempt Reflection looks at, and what came of it. */
export interface Candidate {
  task_id?: string | undefined;
  candidate_id?: string | undefined;
  run_id?: string | undefined;
  candidate_output?: string | undefined;
  score?: number | undefined;
}

/** What a run is about, beside any stored conversation. */
export function inputOf({ document, options }: Context<TaxonomyOptions>): TaxonomyInput {
  return document ?? options.input ?? {};
}

/** The trace that a run reads, if it has one. */
export function judgedTrace(context: Context<TaxonomyOptions>): JudgedTrace | undefined {
  if (context.document === undefined) return JudgedTrace.ofConversation(context.conversation);
  const { trace } = inputOf(context);
  return trace && JudgedTrace.ofTrace(trace);
}

/** All of any but a very long conversation is shown. A flat trace is cut as AdaMAST cuts it, unless causes are to be followed across it. */
export function maxCharsOf({ document, options }: Context<TaxonomyOptions>): number {
  return options.max_trace_chars ?? (document === undefined || options.mode === "reflection" ? 120_000 : 6000);
}

/** The run's trace as a part of a prompt, or nothing. */
export function traceText(context: Context<TaxonomyOptions>): string[] {
  const subject = judgedTrace(context);
  return subject ? [subject.text(maxCharsOf(context))] : [];
}

/** The code that a model named, or nothing and a warning. */
export function knownCode({ options }: Context<TaxonomyOptions>, id: string, warn: Doubt): Code | undefined {
  const code = findCode(options.taxonomy, id);
  if (!code) warn(`dropped the code "${clip(id, 40)}", which the taxonomy does not have`);
  return code;
}

/** What a stage found, with everything that its checks dropped or doubted. */
export interface ResultFrame<Result> {
  t: string;
  result: Result;
  warnings: string[];
}

/** A stage that asks one question. */
export interface OneCall<Answer extends object, Result> {
  name: string;
  instructions: string;
  answer: z.ZodType<Answer>;
  /** The parts of the prompt after the instructions. What every trace shares comes first, so that caches hit. */
  material(context: Context<TaxonomyOptions>): string[];
  check(context: Context<TaxonomyOptions>, answer: Salvaged<Answer>, warn: Doubt): Result;
  /** For a result that calls its trace clean, the same result without that claim. */
  undecided?(result: Result): Result | undefined;
  /** Replaces the salvaging default. */
  read?: Ask<TaxonomyOptions, null, Answer>["read"];
  /** An invalid answer is final. */
  once?: true;
  /** The prompt holds no trace, so there is none to navigate. */
  blind?: true;
}

export type ResultStage<Result> = Stage<TaxonomyOptions, ResultFrame<Result>>;

/** The stage that puts a question once, and stores its checked answer as a frame named after it. */
export function oneCallStage<Answer extends object, Result>(
  call: OneCall<Answer, Result>,
  { max_output_tokens }: Pick<TaxonomyOptions, "max_output_tokens"> = {},
): Stage<TaxonomyOptions, ResultFrame<Result>, null, Salvaged<Answer>, ResultFrame<Result>> {
  const tools = (context: Context<TaxonomyOptions>) =>
    (call.blind ? undefined : judgedTrace(context)?.tools(maxCharsOf(context))) ?? [];
  return {
    name: call.name,
    needs: [],
    ask: {
      instructions: `${call.instructions}\n${groundRules}`,
      answer: call.answer,
      repair: !call.once,
      model: { maxTokens: max_output_tokens },
      material: (context) => call.material(context).join("\n\n"),
      tools,
      read: call.read ?? ((text) => salvage(call.answer, text)),
      check(context, _task, answer, { doubt, queries }) {
        const warnings = [...(answer.salvaged ?? [])];
        if (!call.blind && judgedTrace(context)?.trace.raw_trajectory.trim() === "")
          warnings.push("the trajectory is empty");
        const checked = call.check(context, answer, (warning) => warnings.push(warning));
        const isUnread = !call.blind && judgedTrace(context)?.hasUnread(maxCharsOf(context), queries);
        const undecided = isUnread ? call.undecided?.(checked) : undefined;
        if (undecided || (isUnread && queries.length === 0)) {
          const read =
            queries.length === 0 && !judgedTrace(context)?.conversation ? "only the start and the end" : "only part";
          warnings.push(
            `the model read ${read} of this trace${undecided ? ", so it is not called clean" : ""}; raise max_trace_chars to show it more`,
          );
        }
        const result = undecided ?? checked;
        for (const warning of warnings) doubt(warning);
        return { t: call.name, result, warnings };
      },
    },
    step(context, [ended]) {
      if (ended) return { frames: ended.ok ? [ended.value] : [] };
      const trace = call.blind ? undefined : judgedTrace(context)?.trace;
      if (trace && (trace.task + trace.raw_trajectory).trim() === "") {
        return { frames: [], failed: true, notes: ["the trace is empty, so there is nothing to judge"] };
      }
      return { calls: [{ key: call.name, task: null }] };
    },
  };
}

export interface Mode<Result> {
  /** The last of them holds the result. */
  stages(options: TaxonomyOptions): readonly [...Stage<TaxonomyOptions>[], ResultStage<Result>];
  /** The name of the verdict that carries the error when there is no result. */
  verdict: string;
  verdicts(result: Result): Verdict[];
}

/** What a stage came to, if it came to anything. */
export function stageResult<Result>(context: Pick<Context, "stages">, stage: ResultStage<Result>): Result | undefined {
  return framesOf(context, stage)[0]?.result;
}

/** A code that the taxonomy lacks. */
export const Proposal = z.object({ name: Text, definition: Text, detection_heuristics: z.array(Text).optional() });
export type Proposal = z.infer<typeof Proposal>;

/** A code that was considered, and why it does not fit. */
export const RuledOut = z.object({ code: Name, reason: Text });
export type RuledOut = z.infer<typeof RuledOut>;

/** What a model must give to say that no code fits. */
export const Gap = z.object({
  unmapped: z.boolean().default(false),
  ruled_out_codes: z.array(RuledOut).default([]),
  proposed_failure_mode: Proposal.optional(),
});

/** Whether no code fits, with the codes that were tried and the one that is wanted. */
export interface CheckedGap {
  unmapped: boolean;
  ruled_out_codes: RuledOut[];
  proposed_failure_mode: Proposal | null;
}

/** "No code fits" is believed only with a real code ruled out and a new one proposed. */
export function checkGap(context: Context<TaxonomyOptions>, gap: z.infer<typeof Gap>, warn: Doubt): CheckedGap {
  const ruled_out_codes = gap.ruled_out_codes.filter(({ code }) => knownCode(context, code, warn));
  const proposal = gap.unmapped && ruled_out_codes.length > 0 ? gap.proposed_failure_mode : undefined;
  if (gap.unmapped && !proposal)
    warn("unmapped was claimed without a ruled-out code and a proposal, and is not believed");
  return { unmapped: proposal !== undefined, ruled_out_codes, proposed_failure_mode: proposal ?? null };
}

/** Each of these ids that the taxonomy has, once. */
export function knownIds(context: Context<TaxonomyOptions>, ids: readonly string[], warn: Doubt): string[] {
  return distinct(ids).filter((id) => knownCode(context, id, warn));
}

/** The run's failure point as a part of a prompt, or nothing. */
export function failurePointText(context: Context<TaxonomyOptions>): string[] {
  const { failure_point } = inputOf(context);
  return failure_point ? [`The failure point:\n${JSON.stringify(failure_point)}`] : [];
}
