import { z } from "zod";
import { distinct } from "../../core/collections.ts";
import { AssizeError, issuesText } from "../../core/errors.ts";
import { Confidence, Name, withoutNulls } from "./salvage.ts";

const word = z.string().optional();

const SummarisedPoint = z.object({
  failure_point_id: Name.optional(),
  summary: word,
  causal_role: word,
  candidate_attribution: word,
  external_attribution: word,
  recovery_status: word,
  actionability: word,
  severity: word,
  outcome_link: word,
  taxonomy_mappings: z
    .array(z.object({ code: Name, name: word, mapping_confidence: Confidence.optional(), mapping_rationale: word }))
    .readonly()
    .optional(),
  unmapped: z.boolean().optional(),
  ruled_out_codes: z
    .array(z.object({ code: Name }))
    .readonly()
    .optional(),
  proposed_failure_mode: z.object({ name: z.string(), definition: z.string() }).nullish(),
});
/** What the summary reads of a failure point. */
export type SummarisedPoint = z.infer<typeof SummarisedPoint>;

export function pointsFrom(given: unknown): SummarisedPoint[] {
  const parsed = z
    .object({ failure_points: z.array(SummarisedPoint) })
    .safeParse(withoutNulls({ failure_points: given }));
  if (!parsed.success)
    throw new AssizeError("bad_input", `the selection summary cannot take this input: ${issuesText(parsed.error)}`);
  return parsed.data.failure_points;
}

const is = (value: string | undefined, ...words: string[]): boolean => words.includes(value ?? "");

/** Whether other failures go back to this one, and it goes back to none. */
export function isRoot({ causal_role }: SummarisedPoint): boolean {
  return is(causal_role, "root_cause", "isolated_terminal_root");
}

/** Whether a change to the agent is likely to remove this failure. */
function isActionable({ actionability }: SummarisedPoint): boolean {
  return is(actionability, "high", "very_high");
}

/**
 * Sorts the codes of some failure points into buckets, with no model. A mapping whose confidence is under
 * `weakThreshold` is also listed as weak.
 */
export function selectionSummary(points: readonly SummarisedPoint[], weakThreshold = 0.5) {
  const codes = (matches: (point: SummarisedPoint) => boolean): string[] =>
    distinct(points.filter(matches).flatMap((point) => (point.taxonomy_mappings ?? []).map(({ code }) => code)));
  return {
    root_failure_modes: codes(isRoot),
    candidate_attributable_failure_modes: codes((point) => is(point.candidate_attribution, "medium", "high")),
    external_or_environmental_failure_modes: codes(
      (point) => point.causal_role === "external_condition" || is(point.external_attribution, "medium", "high"),
    ),
    unrecovered_failure_modes: codes((point) => point.recovery_status === "unrecovered"),
    recovered_failure_modes: codes((point) => is(point.recovery_status, "fully_recovered", "partially_recovered")),
    terminal_symptom_modes: codes((point) => point.causal_role === "terminal_symptom"),
    isolated_failure_modes: codes((point) => point.causal_role === "isolated_irrelevant"),
    actionable_failure_modes: codes(isActionable),
    high_severity_failure_modes: codes((point) => is(point.severity, "major", "critical")),
    outcome_linked_failure_modes: codes((point) => is(point.outcome_link, "likely", "direct")),
    unmapped_failure_points: points
      .filter((point) => point.unmapped)
      .map((point) => ({
        failure_point_id: point.failure_point_id ?? null,
        summary: point.summary ?? null,
        proposed_name: point.proposed_failure_mode?.name ?? null,
        proposed_definition: point.proposed_failure_mode?.definition ?? null,
        ruled_out_codes: (point.ruled_out_codes ?? []).map(({ code }) => code),
      })),
    weak_taxonomy_matches: points.flatMap(({ failure_point_id = null, taxonomy_mappings = [] }) =>
      taxonomy_mappings.flatMap(({ code, name = null, mapping_confidence, mapping_rationale = null }) =>
        mapping_confidence !== undefined && mapping_confidence < weakThreshold
          ? { failure_point_id, code, name, mapping_confidence, mapping_rationale }
          : [],
      ),
    ),
  };
}

/** The codes of some failure points, by what kind of point they belong to. */
export type SelectionSummary = ReturnType<typeof selectionSummary>;
