import { z } from "zod";
import { checkValue } from "../../core/bounded.ts";
import { type Wording, wordingOf } from "../../core/conversation/copies.ts";
import { Trace, withoutSystemPrompts } from "../../core/conversation/flat-trace.ts";
import { AssizeError, issuesText, JudgeResponseError } from "../../core/errors.ts";
import { fieldsOf, valueText } from "../../core/json.ts";
import type {
  InputReaders,
  JudgeDocument,
  JudgeEntry,
  JudgeFiles,
  LibraryEntry,
} from "../../core/ports/judge-input.ts";
import { diagnosisOf } from "./diagnosis.ts";
import { MAST } from "./mast.ts";
import { MODE_NAMES, type ModeName, type TaxonomyInput, TaxonomyOptions } from "./mode.ts";
import { Name, Text } from "./salvage.ts";
import { pointsFrom, selectionSummary } from "./selection-summary.ts";
import { findCode, parseTaxonomy, type Taxonomy } from "./taxonomy.ts";

/** The built-in `mast`, a taxonomy file in JSON or YAML, or what such a file holds. */
export function readTaxonomy(files: JudgeFiles, given: string | object, allowReviewRequired = false): Taxonomy {
  if (typeof given !== "string") return parseTaxonomy(given, "", allowReviewRequired);
  if (given.toLowerCase() === MAST.source) return MAST;
  const file = files.locate(given);
  const json = /\.ya?ml$/i.test(file) ? files.yaml(file, z.unknown()) : files.json(file);
  return parseTaxonomy(json, files.absolute(file), allowReviewRequired);
}

const Entry = z.object({
  taxonomy: z.string().describe("A taxonomy file, or `mast`."),
  allow_review_required: z.boolean().optional().describe("Use a taxonomy whose status is `review_required`."),
  // The other modes need more than a conversation.
  mode: z
    .enum(["default", "selection", "single", "reflection", "coverage"])
    .default("default")
    .describe("As `diagnose --mode`."),
  ...TaxonomyOptions.pick({ reflection_mode: true, max_trace_chars: true, max_output_tokens: true }).shape,
});

export const taxonomyEntry: JudgeEntry = {
  schema: Entry,
  read: (entry: z.infer<typeof Entry>, files) => ({
    ...entry,
    taxonomy: readTaxonomy(files, entry.taxonomy, entry.allow_review_required),
    mode: entry.mode === "default" ? "selection" : entry.mode,
  }),
};

/** A trace, or whatever else a mode judges. `checkInput` has checked the rest, which depends on the mode. */
export const taxonomyDocument: JudgeDocument<TaxonomyInput> = {
  schema: z.looseObject({ trace: Trace.optional(), support_traces: z.array(Trace).optional() }),
  withoutHidden(document, hide) {
    if (!hide.includes("system_prompt")) return document;
    const { trace, support_traces } = document;
    return {
      ...document,
      trace: trace && withoutSystemPrompts(trace),
      support_traces: support_traces?.map(withoutSystemPrompts),
    };
  },
  wordings: ({ trace, support_traces = [] }) => [trace ?? [], support_traces].flat().map(wordingOfTrace),
  steps({ trace, evidence, failure_point }) {
    const parts = {
      trace: trace?.raw_trajectory,
      task: trace?.task,
      evidence,
      failure_point: failure_point && JSON.stringify(failure_point, null, 2),
    };
    return Object.entries(parts).flatMap(([name, text]) => (text ? { id: name, kind: "context", name, text } : []));
  },
};

/** A trace that has no labels for its speakers is stored as a conversation of its task and one reply. */
function wordingOfTrace({ problem_id, task, raw_trajectory }: Trace): Wording {
  const blocks = raw_trajectory.split(/(?:^|\n\n)(?=\[[^\]\n]*[A-Z]{4}[^\]\n]*\])/);
  const saidBy = (label: RegExp) => blocks.filter((one) => label.test(one)).map((one) => one.replace(label, ""));
  const [person, agent] = [saidBy(/^\[(?:USER|HUMAN)(?::.*)?\]\n/), saidBy(/^\[ASSISTANT(?::.*)?\]\n/)];
  if (person.length + agent.length > 0) return wordingOf({ person, agent, other: [task, raw_trajectory] }, problem_id);
  return wordingOf({ person: [task], agent: [raw_trajectory], other: [] }, problem_id);
}

/** How a taxonomy judge reads and answers. */
export interface TaxonomySettings {
  /** How much of a trace the prompt holds; tools reach the rest. By default 120,000; of a flat trace 6000, but for Reflection. */
  maxTraceChars?: number | undefined;
  maxOutputTokens?: number | undefined;
  /** By default `two_call`, which hides the taxonomy until the failures are found. */
  reflectionMode?: "two_call" | "single_call" | undefined;
  /** Use a taxonomy whose status is `review_required`. */
  allowReviewRequired?: boolean | undefined;
}

/** The options of a run, from a program's settings or a command's flags. */
export function taxonomyOptionsOf(mode: ModeName, taxonomy: Taxonomy, settings: TaxonomySettings) {
  return {
    mode,
    taxonomy,
    max_trace_chars: settings.maxTraceChars,
    max_output_tokens: settings.maxOutputTokens,
    reflection_mode: settings.reflectionMode,
  };
}

function summarise({ failure_points, weak_threshold }: { failure_points?: unknown; weak_threshold?: number }) {
  return selectionSummary(pointsFrom(failure_points), weak_threshold);
}

/** Each mode is a judge of its own name. */
export const taxonomyLibrary: LibraryEntry = {
  names: MODE_NAMES,
  request(mode: ModeName, input: { taxonomy: string | object }, settings: TaxonomySettings, readers) {
    const taxonomy = readTaxonomy(readers.files, input.taxonomy, settings.allowReviewRequired);
    const options = taxonomyOptionsOf(mode, taxonomy, settings);
    checkValue(input);
    const document = checkInput(options, input, readers);
    return { options, document, title: document.trace?.problem_id };
  },
  result(run) {
    const diagnosis = diagnosisOf(run);
    if (diagnosis.status === "failed") throw new JudgeResponseError(diagnosis.error);
    return diagnosis;
  },
  computed: new Map([["selection_summary", summarise]]),
};

/** Fields of a failure point that give its code or its run's result away. */
const ANSWERS =
  /^(ground_truth|expected_output|reward|score|outcome|taxonomy_mappings|unmapped|ruled_out_codes|proposed_failure_mode)$/;

const FailurePoint = z
  .record(z.string(), z.unknown())
  .transform((point) => Object.fromEntries(Object.entries(point).filter(([key]) => !ANSWERS.test(key))))
  .refine((point) => Object.keys(point).length > 0, "is empty");

const Output = z.unknown().transform(valueText).optional();

function inputSchemas(GivenTrace: InputReaders["trace"]): Record<ModeName, z.ZodType<TaxonomyInput>> {
  const Reflected = z
    .object({
      trace: GivenTrace.optional(),
      task_prompt: Output,
      task_id: Name.optional(),
      candidate_id: Name.optional(),
      run_id: Name.optional(),
      candidate_output: Output,
      score: z.number().optional(),
    })
    .transform(({ trace, task_prompt, ...candidate }) => ({
      trace: trace && { ...trace, problem_id: candidate.task_id ?? trace.problem_id, task: task_prompt || trace.task },
      candidate,
    }));

  const Traced = z.object({ trace: GivenTrace.optional() });

  return {
    selection: Traced,
    single: Traced,
    reflection: Reflected,
    mapping: z.object({ failure_point: FailurePoint }),
    coverage: Traced.extend({ failure_point: FailurePoint.optional() }),
    quality: z.object({ support_traces: z.array(GivenTrace).default([]) }),
    calibration: Traced.extend({
      annotation: z.object({ code: Name, confidence: z.union([z.string(), z.number()]).optional() }),
      evidence: Text,
    }),
  };
}

/**
 * What a taxonomy judge is given, checked, and with the ground truth taken out. `isStored` says that the trace is a
 * stored conversation, and so is not in the input.
 */
export function checkInput(
  { mode, taxonomy }: Pick<TaxonomyOptions, "mode" | "taxonomy">,
  input: unknown,
  readers: InputReaders,
  isStored = false,
): TaxonomyInput {
  const fault = (message: string) => new AssizeError("bad_input", `the ${mode} judge ${message}`);
  const parsed = inputSchemas(readers.trace)[mode].safeParse(
    Object.fromEntries(Object.entries(fieldsOf(input)).filter(([, value]) => value !== null)),
  );
  if (!parsed.success) throw fault(`cannot take this input: ${issuesText(parsed.error)}`);
  const { trace, failure_point, annotation } = parsed.data;
  if (!trace && !isStored) {
    if (["selection", "single", "reflection"].includes(mode)) throw fault("needs a trace.");
    if (mode === "coverage" && !failure_point) throw fault("needs a trace, a failure point, or both.");
  }
  if (annotation && !findCode(taxonomy, annotation.code))
    throw fault(`cannot audit "${annotation.code}", which the taxonomy does not have.`);
  return parsed.data;
}
