import { z } from "zod";
import { Gap } from "../mode.ts";
import { Confidence, expecting, Name, oneOf, Text } from "../salvage.ts";

const note = z.string().optional();
const location = Name.optional().describe("Where in the trace: the step's label (s and its number), if it has labels.");

/** One of some words, or `unclear`, which is what a missing or faulty one becomes. */
const rating = <const Words extends readonly string[]>(...words: Words) =>
  oneOf("unclear", ...words).default("unclear" as never);

/** Something that happened, whether good or bad. */
export const TraceEvent = z.object({
  event_id: Name.describe("E1, E2 and so on."),
  summary: Text,
  trace_location: location,
  stage: note,
  agent_role: note,
  evidence: note.describe("Words copied exactly from the trace."),
});

/** Something that went wrong, described without any code. */
export const Point = z.object({
  failure_point_id: Name.describe("F1, F2 and so on, in the order they happened."),
  summary: Text,
  observed_evidence: Text.describe("Words copied exactly from the trace."),
  trace_location: location,
  event_ids: z.array(Name).default([]),
  inferred_mechanism: note,
  stage: note,
  responsible_agent: note,
  responsible_role: note,
  judge_confidence: Confidence.optional().describe("That this failure happened at all."),
  reason_observed_or_inferred: rating("observed", "inferred", "mixed"),
  evidence_strength: oneOf("low", "medium", "high", "direct").default("low"),
  causal_role: rating(
    "root_cause",
    "upstream_cause",
    "intermediate_cause",
    "downstream_symptom",
    "terminal_symptom",
    "recovered_failure",
    "isolated_irrelevant",
    "isolated_terminal_root",
    "external_condition",
  ),
  recovery_status: rating("unrecovered", "partially_recovered", "fully_recovered", "made_irrelevant", "not_applicable"),
  recovery_source: rating(
    "same_agent",
    "checker",
    "refiner",
    "arbiter",
    "tool_result",
    "external_feedback",
    "later_strategy_change",
    "none",
    "not_applicable",
  ),
  present_in_final_output: rating("yes", "no", "partial", "not_applicable"),
  objective_relevance: oneOf(
    "irrelevant",
    "peripheral",
    "subtask_relevant",
    "main_objective_relevant",
    "final_output_relevant",
  ).optional(),
  severity: rating("minor", "moderate", "major", "critical"),
  outcome_link: rating("none", "unlikely", "possible", "likely", "direct"),
  candidate_attribution: rating("none", "low", "medium", "high"),
  external_attribution: rating("none", "low", "medium", "high"),
  actionability: rating("none", "low", "medium", "high", "very_high"),
  suggested_intervention: note,
  downstream_clean_rationale: note,
  ruled_out_parent_events: z.array(z.object({ event_id: Name, reason: Text })).default([]),
});

/** How an earlier failure point bears on a later one. */
export const CausalRelation = z.object({
  source_failure_point_id: Name.describe("The earlier of the two."),
  target_failure_point_id: Name,
  relation_type: oneOf(
    "caused",
    "contributed_to",
    "enabled",
    "amplified",
    "masked",
    "recovered",
    "partially_recovered",
    "made_irrelevant",
  ),
  confidence: Confidence.optional(),
  evidence: note.describe("Why you hold that the one bears on the other."),
});
export type CausalRelation = z.infer<typeof CausalRelation>;

export const Codes = z.object({
  taxonomy_mappings: z
    .array(
      z.object({
        code: Name,
        primary_or_secondary: oneOf("primary", "secondary").default("secondary"),
        mapping_confidence: Confidence.default(0),
        mapping_rationale: note,
      }),
    )
    .default([]),
  ...Gap.shape,
});
export type Codes = z.infer<typeof Codes>;

/** What the selection summary and the report are made from. */
const RATINGS = [
  "causal_role",
  "recovery_status",
  "severity",
  "outcome_link",
  "candidate_attribution",
  "external_attribution",
  "actionability",
  "judge_confidence",
] as const;

const lessons = z.array(Text).default([]);

/** What happened in a trace, what went wrong, and what led to what. */
export const Analysis = z.object({
  trace_summary: expecting(
    z.object({
      task_objective: z.string().default(""),
      final_output_summary: z.string().default(""),
      summary: z.string().default(""),
      overall_judgment: oneOf("success", "failure", "partial", "unknown").default("unknown"),
    }),
    "summary",
    "overall_judgment",
  ),
  events: z.array(TraceEvent).default([]),
  failure_points: z.array(expecting(Point, ...RATINGS)),
  relations: z.array(CausalRelation).default([]),
  reflection_summary: z
    .object({
      main_root_causes: lessons,
      main_repair_targets: lessons,
      mutation_hints: lessons,
      what_not_to_overinterpret: lessons,
    })
    .prefault({}),
});
export type Analysis = z.infer<typeof Analysis>;

/** The analysis and its codes in one answer. */
export const CodedAnalysis = Analysis.extend({
  failure_points: z.array(expecting(Point.extend(Codes.shape), ...RATINGS, "taxonomy_mappings")),
});

/** The codes of every failure point. */
export const Mappings = z.object({
  mappings_by_failure_point: z.array(
    expecting(z.object({ failure_point_id: Name, ...Codes.shape }), "taxonomy_mappings"),
  ),
});
