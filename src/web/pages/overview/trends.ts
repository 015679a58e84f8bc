import { html } from "hono/html";
import type { Sums } from "../../../core/analytics/sums.ts";
import { dayOf, moneyOf } from "../../../core/analytics/sums.ts";
import { DAY_MS } from "../../../core/budgets/budget.ts";
import { groupBy, sumOf } from "../../../core/collections.ts";
import { compactText, moneyText, percentText } from "../../../core/format.ts";
import type { Figures, Overview } from "../../../core/ports/overview.ts";
import { columnChart, type Series } from "../parts/charts.ts";
import type { Content } from "../parts/html.ts";
import type { Links } from "./filters.ts";

const ended = ({ outcomes }: Figures, ...labels: string[]): number => sumOf(labels, (label) => outcomes[label] ?? 0);

/** One that is `rare` is in the legend only if it has any. */
const ENDINGS: (Series & { count(day: Figures): number; filter: Record<string, string>; rare?: true })[] = [
  {
    name: "Failed",
    paint: "paint-bad",
    filter: { has: "sure_failure" },
    count: ({ failed, failedUnsure }) => failed - failedUnsure,
  },
  {
    name: "Failed, unsure",
    paint: "paint-mixed",
    filter: { has: "unsure_failure" },
    count: ({ failedUnsure }) => failedUnsure,
    rare: true,
  },
  { name: "Achieved", paint: "paint-good", filter: { outcome: "achieved" }, count: (day) => ended(day, "achieved") },
  {
    name: "Rightly declined",
    paint: "paint-exploration",
    filter: { outcome: "declined" },
    count: (day) => ended(day, "declined"),
    rare: true,
  },
  {
    name: "No verdict",
    paint: "paint-quiet",
    filter: { has: "no_verdict" },
    count: (day) => ended(day, "cannot_verify", "cancelled", "replaced"),
  },
];

/** Outcomes, spend and the avoidable share over time. */
export function trends({ days, total, currency }: Overview, links: Links): Content {
  if (days.length === 0) return false;
  const { axis, periods } = periodsOf(days);
  const columns = (
    valuesOf: (days: readonly Figures[]) => (number | undefined)[],
    linksOf: (period: Record<"from" | "to", string | undefined>) => string[],
  ) =>
    periods.map(({ name, days }) => ({
      name,
      values: days.length > 0 ? valuesOf(days) : [],
      links: linksOf({ from: days[0]?.day, to: days.at(-1)?.day }),
    }));
  const priced = moneyOf(total.spend) !== undefined;
  const size = (costs: readonly Sums[]) => {
    const known = costs.flatMap((cost) => (priced ? (moneyOf(cost) ?? []) : cost.tokens));
    return known.length > 0 ? sumOf(known, Number) : undefined;
  };
  const isJudged = total.conversations > 0;
  const endings = ENDINGS.filter(({ count, rare }) => !rare || count(total) > 0);
  return html`<div class="trio">${[
    isJudged &&
      columnChart({
        title: "Targets by outcome",
        axis,
        series: endings,
        columns: columns(
          (days) => endings.map(({ count }) => sumOf(days, count)),
          (period) => endings.map(({ filter }) => links.results({ ...period, ...filter })),
        ),
        format: compactText,
        whole: true,
      }),
    columnChart({
      title: priced ? "Spend" : "Spend, in tokens",
      axis,
      series: [
        { name: "Agents", paint: "paint-spend" },
        { name: "Judging", paint: "paint-judging" },
      ],
      columns: columns(
        (days) => [size(days.map(({ spend }) => spend)), size(days.map(({ judging }) => judging))],
        (period) => [links.spend(period), links.judging(period)],
      ),
      format: (value) => (priced ? moneyText(value, currency).replace(/\.00\b/, "") : compactText(value)),
    }),
    isJudged &&
      columnChart({
        title: "Avoidable share",
        axis,
        series: [{ name: "Of what the runs covered", paint: "paint-waste" }],
        columns: columns(
          (days) => [avoidableShare(days, total.cost.money ? "money" : "tokens")],
          (period) => [links.results({ ...period, has: "waste", sort: "waste" })],
        ),
        ...(!total.avoidableShare && { top: 1 }),
        format: percentText,
      }),
  ]}</div>`;
}

/** In the same unit as the share of all the days, so a day with no price has none beside days that have one. */
function avoidableShare(days: readonly Figures[], unit: "money" | "tokens"): number | undefined {
  const whole = sumOf(days, ({ cost }) => cost[unit]);
  return whole > 0 ? sumOf(days, ({ avoidable }) => avoidable[unit]) / whole : undefined;
}

const MOST_COLUMNS = 62;

/** Each way to cut time, the finest first, with the name that it gives the period around a moment. */
const CUTS = [
  { axis: "Day", days: 1, nameOf: dayOf },
  {
    axis: "Week from",
    days: 7,
    nameOf: (time: number) => dayOf(time - ((new Date(time).getUTCDay() + 6) % 7) * DAY_MS),
  },
  { axis: "Month", days: 28, nameOf: (time: number) => dayOf(time).slice(0, 7) },
] as const;
const YEARS = { axis: "Year", days: 365, nameOf: (time: number) => dayOf(time).slice(0, 4) };

/** Days in order, gathered into as many periods as a chart has room for. A period with no days keeps its place. */
export function periodsOf<T extends { day: string }>(days: readonly T[]) {
  const [first, last] = [Date.parse(days[0]?.day ?? ""), Date.parse(days.at(-1)?.day ?? "")];
  const { axis, days: length, nameOf } = CUTS.find((cut) => (last - first) / DAY_MS / cut.days < MOST_COLUMNS) ?? YEARS;
  const groups = groupBy(days, ({ day }) => nameOf(Date.parse(day)));
  const names = new Set(groups.keys());
  for (let time = first; time < last; time += length * DAY_MS) names.add(nameOf(time));
  return { axis, periods: [...names].sort().map((name) => ({ name, days: groups.get(name) ?? [] })) };
}
