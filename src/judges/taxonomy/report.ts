import { groupBy } from "../../core/collections.ts";
import type { RunRecord } from "../../core/run/record.ts";
import { counted, spaced } from "../../core/text.ts";
import {
  type Card,
  type CausalGraph,
  type CitedStep,
  columnsOf,
  entries,
  facts,
  figureColumns,
  type Line,
  type ReportForm,
  type Section,
  sections,
  wideColumn,
} from "../../core/view.ts";
import { diagnosisOf } from "./diagnosis.ts";
import type { DiagnosisSummary, ModeResults } from "./judge.ts";
import type { ModeName, Proposal, RuledOut } from "./mode.ts";
import type { FailurePoint, Reflection } from "./reflection/reflection.ts";
import { isRoot, type SelectionSummary } from "./selection-summary.ts";
import { findCode, type Taxonomy } from "./taxonomy.ts";

/** What a run of a taxonomy judge found. Its warnings are among the notes that every report has. */
export function diagnosisView<Name extends ModeName>(run: RunRecord, form: ReportForm): Section[] {
  const diagnosis = diagnosisOf<Name>(run);
  if (diagnosis.status === "failed") return [{ kind: "notice", text: "Not judged." }];
  return REPORTS[diagnosis.judge_metadata.judge as Name](diagnosis, form);
}

const listed = (...cards: Card[]): Section[] => sections({ kind: "cards", layout: "compact", cards });

function finding(text: string, about = "", details: Parameters<typeof entries>[0] = {}): Card {
  return { statement: { text }, facts: about, entries: entries(details) };
}

const read = (words: string | null | undefined): Line[] => (words ? [{ read: words }] : []);
const stated = (text: string): Line[] => (text ? [{ text }] : []);
const quoted = (citation: CitedStep | null): Line[] => (citation ? [{ cite: [citation] }] : []);
const codeAt = (citation: CitedStep | null, label: string) => ({ name: "failure_code", item: citation?.node, label });

function gap(proposal: Proposal | null, ruledOut: readonly RuledOut[] = []): Record<string, Line[]> {
  return {
    ...Object.fromEntries(ruledOut.map(({ code, reason }) => [`Not ${code}`, read(reason)])),
    "Proposed code": read(proposal && `${proposal.name}. ${proposal.definition}`),
  };
}

const CLEAN = "No code applies.";
const UNDECIDED = "Inconclusive: no code stood up to the checks.";

const REPORTS: { [Name in ModeName]: (result: ModeResults[Name], form: ReportForm) => Section[] } = {
  selection({ failure_modes, none_apply }) {
    if (failure_modes.length === 0) return listed(finding(none_apply ? CLEAN : UNDECIDED));
    return listed(
      ...failure_modes.map(({ code, name, severity, confidence, reason, citation }) => ({
        ...finding(`${code} ${name}`, facts(severity, `${confidence} confidence`), {
          Why: read(reason),
          Evidence: quoted(citation),
        }),
        shows: codeAt(citation, code),
      })),
    );
  },
  single({ code, label, confidence, citation, recovery_hint, none_apply }) {
    if (code === null) return listed(finding(none_apply ? CLEAN : UNDECIDED));
    return listed({
      ...finding(`${code} ${label}`, `confidence ${confidence}`, {
        Evidence: quoted(citation),
        Instead: read(recovery_hint),
      }),
      shows: codeAt(citation, code),
    });
  },
  mapping(result) {
    const { primary_code: code, secondary_codes: others, mapping_confidence, unmapped } = result;
    const about = code
      ? facts(`confidence ${mapping_confidence}`, others.length > 0 && `also ${others.join(", ")}`)
      : "";
    const details = gap(result.proposed_failure_mode, result.ruled_out_codes);
    return listed(finding(code || (unmapped ? "No code fits." : UNDECIDED), about, details));
  },
  coverage({ coverage_status, closest_codes, missing_failure_pattern, proposed_failure_mode }) {
    const closest = closest_codes.length > 0 ? `closest: ${closest_codes.join(", ")}` : "";
    const details = { Missing: read(missing_failure_pattern), ...gap(proposed_failure_mode) };
    return listed(finding(spaced(coverage_status), closest, details));
  },
  quality: ({ overall_quality, overall_summary, code_quality }) =>
    listed(
      finding(spaced(overall_quality), "", { Why: read(overall_summary) }),
      ...code_quality.map(({ code, issue, recommendation }) =>
        finding(code, "", { Why: read(issue), Mend: read(recommendation) }),
      ),
    ),
  calibration(result) {
    const about = facts(`support: ${result.evidence_support}`, result.possible_overtrigger && "may trigger too easily");
    return listed(
      finding(result.annotation_valid ? "valid" : "not valid", about, {
        Why: read(result.rationale),
        Evidence: quoted(result.citation),
        "Fits as well": stated(result.conflicting_codes.join(", ")),
      }),
    );
  },
  reflection(result, form) {
    const { trace_summary, failure_points: points, reflection_summary: lessons } = result;
    const cards = points.map((point) => pointCard(point, result));
    return sections(
      ...listed({
        ...finding(`Outcome: ${trace_summary.overall_judgment}`, "", { Why: read(trace_summary.summary) }),
        shows: { name: "outcome" },
      }),
      form === "page" && points.length > 0 && causalGraph(result),
      ...(form === "page"
        ? [{ kind: "cards", title: "Findings", cards } as const]
        : cards.flatMap((card) => listed(card))),
      {
        kind: "entries",
        entries: entries({
          Repair: lessons.main_repair_targets.flatMap(read),
          Try: lessons.mutation_hints.flatMap(read),
          Caution: lessons.what_not_to_overinterpret.flatMap(read),
        }),
      },
    );
  },
};

function effectsOf(id: string, { relations }: Reflection): string[] {
  return relations
    .filter(({ source_failure_point_id }) => source_failure_point_id === id)
    .map(({ relation_type, target_failure_point_id }) => `${spaced(relation_type)} ${target_failure_point_id}`);
}

const known = (...words: string[]): string[] => words.filter((word) => word !== "unclear").map(spaced);

function pointCard(point: FailurePoint, reflection: Reflection): Card {
  return {
    id: point.failure_point_id,
    statement: { read: point.summary },
    facts: facts(...known(point.causal_role, point.severity, point.recovery_status)),
    entries: entries({
      Evidence: quoted(point.citation),
      Codes: stated(point.taxonomy_mappings.map(({ code, name }) => `${code} ${name}`).join(", ")),
      ...gap(point.proposed_failure_mode),
      Effects: stated(effectsOf(point.failure_point_id, reflection).join(", ")),
      Instead: read(point.suggested_intervention),
    }),
  };
}

const MENDING: Reflection["relations"][number]["relation_type"][] = [
  "recovered",
  "partially_recovered",
  "made_irrelevant",
];

function causalGraph(reflection: Reflection): CausalGraph {
  return {
    kind: "graph",
    title: "What led to what",
    points: reflection.failure_points.map((point) => ({
      id: point.failure_point_id,
      name: { read: point.summary },
      facts: facts(...known(point.causal_role), ...effectsOf(point.failure_point_id, reflection)),
      isRoot: isRoot(point),
    })),
    links: reflection.relations.map(
      ({ source_failure_point_id: from, target_failure_point_id: to, relation_type }) => ({
        from,
        to,
        text: spaced(relation_type),
        effect: relation_type === "caused" ? "causes" : MENDING.includes(relation_type) ? "mends" : "other",
      }),
    ),
  };
}

/** What several traces come to: how many are clean, and the codes by how many traces have them. */
export function diagnosesTotal(runs: readonly RunRecord[], taxonomy: Taxonomy): Section[] {
  const summaries = runs.map(({ summary }) => summary as DiagnosisSummary);
  if (runs.length < 2 || !["selection", "single", "reflection"].includes(summaries[0]?.mode ?? "")) return [];
  const kinds = groupBy(runs, ({ outcomes, status }) => {
    const { label } = (outcomes.find(({ t }) => t === "diagnosis") ?? {}) as { label?: string };
    return label === "failures" ? "with failures" : (label ?? (status === "failed" ? "not judged" : "inconclusive"));
  });
  const title = `${counted(runs.length, "trace")}: ${[...kinds].map(([kind, { length }]) => `${length} ${kind}`).join(", ")}`;
  const codes = summaries.flatMap(({ codes }) => codes ?? []);
  const rows = [...groupBy(codes, String)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([code, { length }]) => ({ cells: [`${length}`, code, findCode(taxonomy, code)?.name ?? ""] }));
  if (rows.length === 0) return listed(finding(title));
  return [{ kind: "table", title, columns: columnsOf(figureColumns("Traces"), "Code", wideColumn("Name")), rows }];
}

/** The buckets of a selection summary, a line each. */
export function bucketsView(summary: SelectionSummary): Section[] {
  const { unmapped_failure_points, weak_taxonomy_matches, ...buckets } = summary;
  const lists = {
    ...buckets,
    unmapped: unmapped_failure_points.map((point) => `${point.failure_point_id} (${point.proposed_name})`),
    weak_matches: weak_taxonomy_matches.map(
      (match) => `${match.failure_point_id} ${match.code} (${match.mapping_confidence})`,
    ),
  };
  const all = Object.entries(lists).map(([name, items]) => ({
    label: spaced(name.replace(/(_failure)?_modes$/, "")),
    lines: [{ text: items.join(", ") || "none" }],
  }));
  return [{ kind: "entries", entries: all }];
}
