import { html } from "hono/html";
import { groupBy } from "../../core/collections.ts";
import { windowText } from "../../core/conversation/window.ts";
import { briefAmount, compactText, moneyText } from "../../core/format.ts";
import type { Amount } from "../../core/ledger/cost.ts";
import { totalTokens } from "../../core/ledger/usage.ts";
import { isJudgedByRules, type RunRecord } from "../../core/run/record.ts";
import { columnsOf, facts, figureColumns, wideColumn } from "../../core/view.ts";
import { headlineOf } from "../../report/run.ts";
import { columnChart } from "./parts/charts.ts";
import { type Content, type Html, moment, table } from "./parts/html.ts";
import { runPath } from "./parts/paths.ts";
import { statusTag } from "./run/report.ts";

/** A conversation's runs: how it went across rounds, and each run, the newest first. */
export function runHistory(runs: readonly RunRecord[]): Content {
  return [growthCharts(runs), runTable(runs)];
}

function runTable(runs: readonly RunRecord[]): Html {
  return table(
    "Runs",
    columnsOf("Run", figureColumns("Round"), wideColumn("Result"), figureColumns("Score", "Cost"), "Judge", "Opened"),
    runs.toReversed().map((run) => {
      const { result, score, cost } = headlineOf(run);
      return [
        html`<a href="${runPath(run.conversation, run.run)}">Run ${run.run}</a>`,
        run.head.round,
        [
          result,
          " ",
          run.status !== "complete" && statusTag(run.status, " run"),
          run.window && html`<small>Only ${windowText(run.window)}</small>`,
        ],
        score ?? "–",
        cost ? briefAmount(cost.whole) : "–",
        facts(run.judge, Object.keys(run.evaluators).join(", ")),
        moment(run.opened),
      ];
    }),
  );
}

/** Score and cost at each round that was judged whole. Rules and models score differently, so models' runs come first. */
function growthCharts(runs: readonly RunRecord[]): Content {
  const all = runs.flatMap((run) => {
    const { score, standard, cost } = headlineOf(run);
    return cost && !run.window ? { run, score, standard, cost, byRules: isJudgedByRules(run) } : [];
  });
  const byRound = (kind: typeof all) =>
    [...groupBy(kind, ({ run }) => run.head.round)].sort(([a], [b]) => a - b).flatMap(([, own]) => own.slice(-1));
  const read = byRound(all.filter(({ byRules }) => !byRules));
  const latest = read.length > 1 ? read : byRound(all.filter(({ byRules }) => byRules));
  const [first, second] = latest;
  if (!first || !second) return false;
  const columns = (valuesOf: (one: (typeof all)[number]) => (number | undefined)[]) =>
    latest.map((one) => ({ name: `Round ${one.run.head.round}`, values: valuesOf(one) }));
  const priced = latest.every(({ cost }) => cost.whole.money !== undefined && cost.unit === "money");
  const size = ({ money = 0, usage }: Amount) => (priced ? money : totalTokens(usage));
  const costs = ({ cost: { whole, avoidable } }: (typeof all)[number]) =>
    whole.calls === whole.unknown ? [] : [size(whole) - size(avoidable), size(avoidable)];
  return html`<div class="pair">${[
    columnChart({
      title: "Score across rounds",
      axis: "Round",
      series: [{ name: `Score by ${first.byRules ? "rules" : "models"}`, paint: "paint-spend" }],
      columns: columns(({ score, standard }) => [standard === latest.at(-1)?.standard ? score : undefined]),
      format: String,
      top: 100,
    }),
    columnChart({
      title: `Cost across rounds${priced ? "" : ", in tokens"}`,
      axis: "Round",
      series: [
        { name: "Needed or not reviewed", paint: "paint-spend" },
        { name: "Avoidable", paint: "paint-waste" },
      ],
      columns: columns(costs),
      format: (value) => (priced ? moneyText(value, first.run.prices.currency) : compactText(value)),
    }),
  ]}</div>`;
}
