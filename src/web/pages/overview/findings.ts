import { html } from "hono/html";
import { hidingOf } from "../../../app/conversations.ts";
import type { Assize } from "../../../app/open.ts";
import { listRuns } from "../../../app/runs.ts";
import type { Config } from "../../../config/config.ts";
import type { Sums } from "../../../core/analytics/sums.ts";
import { moneyOf } from "../../../core/analytics/sums.ts";
import { percentText, points, sumsText } from "../../../core/format.ts";
import { concealValue } from "../../../core/navigation/hiding.ts";
import type { Overview, Results, WorstConversation } from "../../../core/ports/overview.ts";
import { isJudgedByRules } from "../../../core/run/record.ts";
import { type Run, runRecord } from "../../../core/run/run.ts";
import { capitalised, counted, oneLine } from "../../../core/text.ts";
import { columnsOf, facts, figureColumns, wideColumn } from "../../../core/view.ts";
import { JUDGES } from "../../../judges/index.ts";
import { headlineOf } from "../../../report/run.ts";
import { bar, barList } from "../parts/charts.ts";
import {
  type Content,
  empty,
  type Html,
  linked,
  modelsWords,
  panel,
  prose,
  section,
  table,
  tag,
  worded,
} from "../parts/html.ts";
import { runPath } from "../parts/paths.ts";
import type { Filters, Links } from "./filters.ts";

const MEANINGS: Record<string, string> = {
  avoidable_attempt: "It could have known that this would fail",
  repeated: "It got again what it already had",
  repair_own_mistake: "It fixed what it had got wrong",
  redundant_delegation: "A sub-agent redid finished work",
  misdirected_delegation: "A sub-agent got the wrong task",
  misled_by_subtask: "It acted on an untrue report",
};

/** Avoidable cost by what the work was. */
export function wasteSection({ avoidable, currency }: Overview, links: Links): Html {
  const inMoney = avoidable.every((cost) => moneyOf(cost) !== undefined);
  const size = (cost: Sums) => (inMoney ? cost.money : cost.tokens);
  const most = Math.max(...avoidable.map(size));
  const rows = avoidable.map((cost) => ({
    name: html`${worded(cost.label)} <small>${MEANINGS[cost.label]}</small>`,
    bar: bar([{ name: worded(cost.label), paint: "paint-waste", share: size(cost) / most || 0 }]),
    figure: linked(links.results({ work: cost.label, sort: "waste" }), sumsText(cost, currency)),
  }));
  return section(
    "Where money is wasted",
    rows.length > 0 ? panel(barList(rows)) : empty("No avoidable work was found."),
  );
}

/** The commonest failure codes. Those that a judge knows are given their names. */
export function codesSection(
  { failureCodes: codes }: Overview,
  filters: Filters,
  links: Links,
  { judges }: Config,
): Html {
  const nameOf = (failure: { taxonomy: string; code: string }) =>
    [...JUDGES.values()].flatMap((judge) => {
      const configured = [...judges.values()].filter(({ type }) => type === judge.type);
      return (
        judge.codeName?.(
          failure,
          configured.flatMap(({ options }) => judge.options.safeParse(options).data ?? []),
        ) ?? []
      );
    })[0];
  const most = Math.max(...codes.map(({ conversations }) => conversations));
  const rows = codes.map(({ taxonomy, code, conversations }) => {
    const name = nameOf({ taxonomy, code });
    return {
      name: html`${name || code} <small>${facts(name && code, taxonomy)}</small>`,
      bar: bar([{ name: code, paint: "paint-bad", share: conversations / most }]),
      figure: linked(links.codes({ taxonomy, code }), counted(conversations, "conversation")),
    };
  });
  const none =
    filters.evaluator === "rules"
      ? "Rules give no failure codes."
      : html`No failure here has a code. <code data-command>assize diagnose</code> gives them.`;
  return section("Commonest failure codes", rows.length > 0 ? panel(barList(rows)) : empty(none));
}

const REASON_BYTES = 300;

/** The conversations that went worst, each with what went wrong in it. */
export async function worstSection(
  assize: Assize,
  { worst, troubled, currency }: Overview,
  links: Links,
): Promise<Html> {
  async function row(one: WorstConversation): Promise<Content[]> {
    const [run] = await listRuns(assize, one.conversation, { number: one.run });
    const title = concealValue(one.title, hidingOf(assize)) ?? one.conversation;
    return [
      html`<a href="${runPath(one.conversation, one.run)}">${title}</a><small>${facts(one.day, one.model)}</small>
        ${run && troubleIn(run)}`,
      scoreText(one),
      failedText(one) || "–",
      wasteText(one, currency),
      sumsText(one.cost, currency),
    ];
  }
  const rows = await Promise.all(worst.map(row));
  const columns = columnsOf(wideColumn("Conversation"), figureColumns("Score", "Targets failed", "Avoidable", "Cost"));
  const body =
    rows.length > 0 ? table("Worst conversations", columns, rows) : empty("No conversation failed or wasted anything.");
  const all = troubled === undefined ? "all" : `all ${troubled.toLocaleString("en-US")}`;
  const more =
    troubled !== worst.length &&
    html`The ${worst.length} with the lowest score. <a href="${links.results({ has: "trouble", sort: "worst" })}">Show ${all} with a failure or waste</a>`;
  return section("Worst conversations", body, more);
}

/** What went worst in a run, and why. */
function troubleIn(run: Run): Content {
  const record = runRecord(run, []);
  const { mark, text, read, shows, flags = [] } = headlineOf(record).trouble ?? {};
  if (!mark) return false;
  const why = run.closing?.verdicts.find(({ name, item }) => name === shows?.name && item === shows.item)?.reason;
  // A verdict with no reason of its own repeats what was asked.
  const reason =
    why &&
    !oneLine(why, REASON_BYTES).startsWith((text || read || "").replace(/…$/, "")) &&
    prose(oneLine(why, REASON_BYTES));
  return html`<p class="trouble">${[mark, ...flags].map(({ text, tone }) => [tag(capitalised(text), tone), " "])} ${text}${modelsWords(read)}
    ${reason && html`<small>${isJudgedByRules(record) ? reason : modelsWords(reason)}</small>`}</p>`;
}

/** A share, or a dash if it is not known. */
export const shareOrDash = (share: number | undefined): string => (share === undefined ? "–" : percentText(share));

/** A mean score out of 100, or a dash if there is none. */
export const scoreText = ({ score }: Results): string => (score === undefined ? "–" : `${points(score)}`);

/** The avoidable cost, or a dash if none was found. */
export const wasteText = ({ avoidable, avoidableShare }: Results, currency: string): string =>
  avoidableShare ? sumsText(avoidable, currency) : "–";

/** How many of the targets with a verdict failed, and how many have none. Each count has the filter that lists them, if any. */
export function failedCounts({ failed, failedUnsure, verdicts, unverified }: Results) {
  const count = (number: number) => number.toLocaleString("en-US");
  return [
    verdicts > 0 && {
      text: `${count(failed)} of ${count(verdicts)}`,
      filter: failed > 0 && ({ outcome: "failed" } as const),
    },
    failedUnsure > 0 && { text: `${count(failedUnsure)} unsure`, filter: { has: "unsure_failure" } as const },
    unverified > 0 && { text: `no verdict on ${count(unverified)}`, filter: { outcome: "unverified" } as const },
  ].filter((one) => one !== false);
}

/** Those counts on one line. */
export const failedText = (results: Results): string => facts(...failedCounts(results).map(({ text }) => text));
