import { type ConversationTotals, mainModel } from "../analytics/conversation-totals.ts";
import { oncePerStandard } from "../analytics/rollups.ts";
import type { JudgedBy, RunFigures } from "../analytics/run-figures.ts";
import { mean } from "../collections.ts";
import { ALL_MODELS, FIRST_STANDARD } from "../ports/overview.ts";
import { type ConversationFilter, type ListMark, RUN_MARKS } from "./filter.ts";

/*
 * A facet is one thing that is true of a conversation, such as its team or that a model found a failure in it. A filter is
 * a list of facets, so the full-text index that finds words answers any mix of filters too.
 */

export type Facet = readonly string[];

/** The facets of a conversation, and those that are true of it on a day. */
export interface Facets {
  plain: Facet[];
  dated: { facet: Facet; day: string }[];
}

/** In place of an evaluator or a model: none is named. */
const ANY = "";
const FULL_SCORE = 1e6;
const PREFERRED: readonly JudgedBy[] = ["model", "mixed", "rules"];

const standardOf = ({ standard }: RunFigures): string => standard || FIRST_STANDARD;

/** The run whose results the list shows: that of the kind asked for, or else the best that there is. A trial comes last. */
export function shownRun(
  { counted }: ConversationTotals,
  wanted: JudgedBy = "model",
  standard?: string,
): RunFigures | undefined {
  const runs = oncePerStandard(counted)
    .filter((run) => run.result && (!standard || standardOf(run) === standard))
    .sort((a, b) => Number(a.trial ?? false) - Number(b.trial ?? false));
  return [wanted, ...PREFERRED].flatMap((by) => runs.filter(({ judgedBy }) => judgedBy === by))[0];
}

/** A run's score in millionths. Without one it ranks by the best that it could be, so that its failures are not lost. */
export function pointsOf({ result, findings }: RunFigures): number {
  const best = mean(findings.flatMap(({ kind, score = 1 }) => (kind === "target" ? score : []))) ?? 1;
  return result?.scored ? result.points : Math.round(best * FULL_SCORE);
}

/** Whether the run can still be read. Retention erases runs and leaves their figures. */
export const isRunKept = ({ erased = -1 }: ConversationTotals, run: RunFigures): boolean => run.head > erased;

/** The names by which a filter can ask for what some evaluator did. */
export const namesOf = ({ judgedBy, evaluator }: Pick<RunFigures, "judgedBy" | "evaluator">): string[] =>
  judgedBy === "rules" ? ["rules"] : judgedBy === "model" ? [ALL_MODELS, evaluator] : [evaluator];

function resultFacets(totals: ConversationTotals, run: RunFigures): Facet[] {
  const { result, waste, counts = {}, findings } = run;
  const labels = (wanted: string) => findings.flatMap(({ kind, label = "" }) => (kind === wanted ? label : []));
  const breaches = findings.filter(({ kind, count }) => kind === "conduct" && count);
  const outcomes = {
    judged: true,
    failed: result?.failed,
    achieved: labels("target").includes("achieved"),
    declined: labels("target").includes("declined"),
    unverified: counts.unverified,
  };
  const marks: Record<(typeof RUN_MARKS)[number], unknown> = {
    trouble: isRunKept(totals, run) && (pointsOf(run) < FULL_SCORE || waste?.calls),
    waste: waste?.calls,
    score: result?.scored,
    estimate: counts.sure || counts.unsure,
    sure_failure: (result?.failed ?? 0) > (counts.failed_unsure ?? 0),
    unsure_failure: counts.failed_unsure,
    no_verdict: labels("target").some((label) => ["cannot_verify", "cancelled", "replaced"].includes(label)),
    breach: breaches.length,
    false_claim: counts.false_claims,
    loop: counts.loops,
    correction: counts.corrections,
    disputed: totals.feedback?.negative && result?.failed === 0,
  };
  return [
    ...held("outcome", outcomes),
    ...held("has", marks),
    ...breaches.map(({ label = "" }) => ["breach", label]),
    ...findings.flatMap(({ kind, bad, label = "" }) => (kind === "work" && bad ? [["work", label]] : [])),
  ];
}

const held = (name: string, values: Record<string, unknown>): Facet[] =>
  Object.entries(values).flatMap(([value, holds]) => (holds ? [[name, value]] : []));

const codeFacets = ({ findings, standard }: RunFigures): Facet[] =>
  findings.flatMap(({ kind, label = "" }) =>
    kind === "code"
      ? [
          ["code", ANY, label],
          ["code", standard, label],
          ["code", standard, ANY],
        ]
      : [],
  );

/** All that a conversation can be found by, but its words. */
export function facetsOf(totals: ConversationTotals, isDocument: boolean): Facets {
  const { counted, feedback, attributes, spend, judging, day } = totals;
  const shown = shownRun(totals);
  const under = (names: readonly string[], facets: readonly Facet[]) =>
    names.flatMap((name) => facets.map((facet) => [name, ...facet]));
  const ofResults = (run: RunFigures) =>
    [ANY, standardOf(run)].flatMap((standard) => {
      const isShownFor = (by?: JudgedBy) => shownRun(totals, by, standard) === run;
      const names = [...(isShownFor() ? [ANY] : []), ...(isShownFor(run.judgedBy) ? namesOf(run) : [])];
      return under(names, under([standard], resultFacets(totals, run)));
    });
  const general: Partial<Record<ListMark, unknown>> = { feedback, negative_feedback: feedback?.negative };
  return {
    plain: [
      ["kind", "all"],
      ["kind", isDocument ? "documents" : "conversations"],
      ["model", mainModel(totals)],
      ...Object.entries(attributes).map((entry) => ["attribute", ...entry]),
      ...held("has", general),
      ...(shown ? [] : [[ANY, ANY, "outcome", "unjudged"]]),
      ...oncePerStandard(counted).flatMap((run) => [
        ...under([ANY, ...namesOf(run)], codeFacets(run)),
        ...ofResults(run),
      ]),
    ],
    dated: [
      { facet: ["conversation"], day },
      ...spend.flatMap(({ day, model }) => [ANY, model].map((name) => ({ facet: ["spend", name], day }))),
      ...judging.flatMap((paid) =>
        [ANY, ...namesOf(paid)].map((name) => ({ facet: ["judging", name], day: paid.day })),
      ),
    ],
  };
}

/** The facets that a filter asks for, and the one that must be true on some day of its period. */
export function facetsAskedBy(filter: ConversationFilter): { plain: Facet[]; dated: Facet | undefined } {
  const { kind = "conversations", basis = "conversation", evaluator = ANY, attributes = [] } = filter;
  const { model, outcome, has, standard, work, breach, code, taxonomy, from, to } = filter;
  const isOfRun = RUN_MARKS.some((mark) => mark === has);
  const ofRuns = [
    outcome && ["outcome", outcome],
    has && isOfRun && ["has", has],
    work && ["work", work],
    breach && ["breach", breach],
  ].flatMap((facet) => (facet ? [facet] : []));
  const isOfCodes = Boolean(code || taxonomy);
  if (ofRuns.length === 0 && (standard || (evaluator && !isOfCodes && basis !== "judging")))
    ofRuns.push(["outcome", "judged"]);
  const dated = {
    conversation: from || to ? ["conversation"] : undefined,
    spend: ["spend", model ?? ANY],
    judging: ["judging", evaluator],
  };
  return {
    plain: [
      ["kind", kind],
      ...(model && basis !== "spend" ? [["model", model]] : []),
      ...attributes.map((entry) => ["attribute", ...entry]),
      ...(has && !isOfRun ? [["has", has]] : []),
      ...ofRuns.map((facet) => [outcome === "unjudged" ? ANY : evaluator, standard ?? ANY, ...facet]),
      ...(isOfCodes ? [[evaluator, "code", taxonomy ?? ANY, code ?? ANY]] : []),
    ],
    dated: dated[basis],
  };
}
