import { isMost } from "../analytics/sums.ts";
import { compactText, moneyText, percentText } from "../format.ts";
import { counted } from "../text.ts";
import {
  columnsOf,
  entries,
  facts,
  figureColumns,
  type Line,
  type ReportForm,
  type Section,
  sections,
  wideColumn,
} from "../view.ts";
import { basisText } from "./basis.ts";
import type { CohortComparison, Metric, MetricName } from "./comparison.ts";
import { type CorrectedRate, FEWEST_RANDOM_LABELS } from "./corrected.ts";

const NAMES: Record<MetricName, string> = {
  failed: "Failed",
  false_claims: "False claims",
  conduct: "Conduct",
  cost: "Cost of each",
  avoidable_share: "Avoidable share",
};

const FEW_VERDICTS = {
  text: "Most conversations of a side have no verdict, so more may have failed than were found to.",
};

const NEAR_MISS = "An interval just misses zero, as one in several often does by chance.";

const isNearMiss = ({ verdict, interval, unverified_rise }: Metric): boolean =>
  verdict === "undecided" && !unverified_rise && interval !== null && interval[0] * interval[1] > 0;

/** A share to a tenth of a percent, since a difference often lies in that. */
export const exactShareText = (share: number): string => `${(share * 100).toFixed(1)}%`;

/** A corrected rate in a sentence, or why there is none. */
export function correctedText(corrected: CorrectedRate | { labels: number }): string {
  if (!("rate" in corrected))
    return `A corrected rate takes a random sample of ${FEWEST_RANDOM_LABELS} labels among these conversations, and there are ${corrected.labels}. Label more under Review.`;
  const { rate, interval, judged_rate, labels } = corrected;
  const found = `${exactShareText(rate)} of conversations failed (95% interval ${interval.map(exactShareText).join(" to ")})`;
  return `Corrected for the judge's errors, ${found}, where it says ${exactShareText(judged_rate)}. That is by ${counted(labels, "label")} drawn at random.`;
}

function correctedRows({ a, b, corrected, metrics }: CohortComparison): { cells: string[] }[] {
  const failed = metrics.find(({ name }) => name === "failed");
  if (!corrected || !failed) return [];
  const rates = { a: a.corrected?.rate ?? null, b: b.corrected?.rate ?? null, more_conversations: null };
  return [{ cells: ["Failed, corrected", ...rowOf({ ...failed, ...corrected, ...rates }).slice(1)] }];
}

function figureText(figure: number | null, unit: string): string {
  if (figure === null) return "unknown";
  return unit === "share" ? exactShareText(figure) : unit === "tokens" ? compactText(figure) : moneyText(figure, unit);
}

function changeText(change: number, unit: string): string {
  return `${change > 0 ? "+" : change < 0 ? "-" : ""}${figureText(Math.abs(change), unit)}`;
}

function rowOf({ name, unit, a, b, difference, interval, verdict, more_conversations: more }: Metric): string[] {
  return [
    NAMES[name] + (unit === "tokens" ? " (tokens)" : ""),
    figureText(a, unit),
    figureText(b, unit),
    difference === null ? "" : changeText(difference, unit),
    interval?.map((end) => changeText(end, unit)).join(" to ") ?? "",
    more ? `${verdict}: needs about ${more < 1000 ? more : compactText(more)} more` : verdict,
  ];
}

export function metricText(metric: Metric): string {
  const [, a, b, difference, interval, verdict] = rowOf(metric);
  return facts(verdict, `from ${a} to ${b}`, difference, interval && `95% interval ${interval}`);
}

function sideLine({
  value,
  conversations,
  judged,
  no_verdict,
  failed_judging,
  signal_only,
  sample_rates: rates,
}: CohortComparison["a"]): Line {
  return {
    text: facts(
      value,
      `${judged.toLocaleString("en-US")} of ${counted(conversations, "conversation")} judged`,
      rates.some((rate) => rate < 1) && `sampled at ${rates.map(percentText).join(", ")}`,
      no_verdict > 0 && `${no_verdict.toLocaleString("en-US")} with no verdict`,
      failed_judging > 0 && `${failed_judging.toLocaleString("en-US")} whose judging failed`,
      signal_only > 0 && `${signal_only.toLocaleString("en-US")} left out, which only a signal chose`,
    ),
  };
}

function answerOf({ a, b, metrics }: CohortComparison): Line {
  const those = (verdict: Metric["verdict"]) =>
    metrics
      .flatMap(({ name, verdict: own }) =>
        own !== verdict ? [] : name === "failed" ? "failures" : NAMES[name].toLowerCase(),
      )
      .join(", ");
  const [worse, better] = [those("worse"), those("better")];
  if (worse)
    return {
      tone: "bad",
      text: `${b.value} is worse than ${a.value} in ${worse}${better && `; better in ${better}`}.`,
    };
  if (better) return { tone: "good", text: `${b.value} is better than ${a.value} in ${better}.` };
  return { text: `No difference between ${a.value} and ${b.value} is decided.` };
}

export function comparisonSections(comparison: CohortComparison, form: ReportForm = "full"): Section[] {
  const remedy = form === "page" ? "" : " To ask about fewer metrics, give `--metrics`.";
  const { a, b, metrics, patterns, left_out } = comparison;
  const rise = metrics.find(({ unverified_rise }) => unverified_rise)?.unverified_rise;
  const unseen =
    rise && `Less was found wrong in ${b.value}, but its share without a verdict is higher by ${exactShareText(rise)}.`;
  const others = left_out.map((other) => `${basisText(other)}, ${counted(other.conversations, "conversation")}`);
  return sections(
    {
      kind: "entries",
      entries: entries({
        Answer: [
          answerOf(comparison),
          !!unseen && { text: unseen },
          metrics.some(isNearMiss) && { text: NEAR_MISS + remedy },
          [a, b].some((side) => isMost(side.no_verdict, side.judged)) && FEW_VERDICTS,
        ],
        A: [sideLine(a), a.corrected && { text: correctedText(a.corrected) }],
        B: [sideLine(b), b.corrected && { text: correctedText(b.corrected) }],
        "Judged by": [{ text: basisText(comparison) }],
        "Not used": others.map((text) => ({ text })),
      }),
    },
    {
      kind: "table",
      columns: columnsOf("Metric", figureColumns("A", "B", "B less A", "95% interval"), wideColumn("B is")),
      rows: [...metrics.map((metric) => ({ cells: rowOf(metric) })), ...correctedRows(comparison)],
    },
    {
      kind: "table",
      title: "Patterns behind the difference",
      columns: columnsOf("Id", figureColumns("A", "B", "B less A"), "B is", wideColumn("Pattern")),
      rows: patterns.map(({ id, title, a, b, difference, verdict }) => ({
        link: `/patterns/${id}?judged_by=${comparison.judged_by}`,
        cells: [
          id,
          figureText(a, "share"),
          figureText(b, "share"),
          changeText(difference ?? 0, "share"),
          verdict,
          title,
        ],
      })),
    },
  );
}
