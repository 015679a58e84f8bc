import { distinct, groupBy, sumOf } from "../../../core/collections.ts";
import { amountText, briefAmount } from "../../../core/format.ts";
import { type Amount, sumAmounts } from "../../../core/ledger/cost.ts";
import { totalTokens } from "../../../core/ledger/usage.ts";
import { incompleteStages } from "../../../core/run/record.ts";
import { spaceOption } from "../../../core/spaces.ts";
import { counted, shellWord } from "../../../core/text.ts";
import {
  type AuthoredText,
  columnsOf,
  type Entry,
  entries,
  facts,
  figureColumns,
  type Line,
  type Section,
  sections,
  wideColumn,
} from "../../../core/view.ts";
import { hasVerdict } from "../close/coverage.ts";
import { noModelText } from "./by-rules.ts";
import { breachKinds, breachLines } from "./conduct.ts";
import { costGaps } from "./cost.ts";
import type { JudgedRun } from "./judged.ts";
import { runScore } from "./scores.ts";
import { isShortfall, verdictOf } from "./words.ts";

const ROWS_SHOWN = 20;
const LINES_SHOWN = 3;
const FIGURES_BESIDE_A_UUID = 5;
const TROUBLES = ["Failed", "False claim", "Conduct", "Loops", "Corrected"] as const;
const FIGURES = ["Run", "Cost", "Avoidable", "Failed", "Conduct", "Verdicts", "Score", "Sure"] as const;

/** What is kept of a run to rank it among others, so that many need not be held whole. */
export interface RankingRow {
  space: string;
  conversation: string;
  title: string;
  currency: string;
  cost: Amount;
  avoidable: Amount;
  judging: Amount | undefined;
  unpricedModels: string[];
  verdicts: string[];
  /** A target fell short or has a breach, so the table never leaves it out. */
  isFaulty: boolean;
  figures: Record<(typeof FIGURES)[number], string>;
  troubles: Record<(typeof TROUBLES)[number], AuthoredText[]>;
  notices: string[];
  /** Such as `efficiency partial`. */
  shortStages: string[];
}

/** A run's place in the table of several. */
export function rankingRowOf(judged: JudgedRun): RankingRow {
  const { run, summary, outcomes, avoidable } = judged;
  const failed = outcomes.filter(isShortfall);
  const breaches = outcomes.flatMap(breachKinds).length;
  const { goals: _goals, ...cost } = summary;
  const bound = (summary.score.reviewed ?? 0) < 1;
  const loops = judged.frames("close", "finding").filter(({ source, target }) => !judged.isRead(source, target));
  return {
    space: run.space,
    conversation: run.conversation,
    title: run.title ?? "",
    currency: run.prices.currency,
    cost,
    avoidable,
    judging: summary.judging,
    unpricedModels: summary.unpriced_models,
    verdicts: outcomes.map((outcome) => verdictOf(outcome).text.toLowerCase()),
    isFaulty: breaches > 0 || failed.length > 0,
    figures: {
      Run: `${run.run}`,
      Cost: briefAmount(summary),
      Avoidable:
        judged.size(avoidable) > 0 ? briefAmount(avoidable).replace(/^≥?/, (mark) => (bound ? "≥" : mark)) : "",
      Failed: failed.length > 0 ? `${failed.length}` : "",
      Conduct: breaches > 0 ? `${breaches}` : "",
      Verdicts: `${outcomes.filter(hasVerdict).length} of ${outcomes.length}`,
      Score: `${runScore(judged).points ?? ""}`,
      Sure: summary.sure ? "yes" : outcomes.some(({ sure }) => sure === false) ? "no" : "",
    },
    troubles: {
      Failed: failed.map(({ target, statement, sure }) =>
        judged.said("targets", statement, `${target}${sure === false ? " (unsure)" : ""}:`),
      ),
      "False claim": outcomes.flatMap(({ target }) =>
        (judged.achievementOf(target)?.claims ?? [])
          .filter(({ state }) => state === "contradicted")
          .map(({ said, text }) => judged.said(judged.stageOf("achievement", target), `"${text}"`, `${said.label}:`)),
      ),
      Conduct: outcomes
        .flatMap((outcome) => breachLines(judged, outcome))
        .map(({ cite, text, read }) => ({ text: `${cite?.[0]?.label}: ${text ?? ""}`, read })),
      Loops: loops.map(({ cite, problem }) => ({ text: `${cite[0]?.label}: ${problem}` })),
      Corrected: outcomes.flatMap(({ corrections }) =>
        corrections.map(({ label, excerpt }) => ({ text: `${label}: "${excerpt}"` })),
      ),
    },
    notices: [
      ...(judged.byRules ? [noModelText("these conversations")] : []),
      ...(run.window ? ["Only a window of each conversation was judged and priced."] : []),
      ...judged
        .frames("reference", "source")
        .flatMap(({ source, error }) => (error === undefined ? [] : `Not fetched: ${source}: ${error}.`)),
    ],
    shortStages: incompleteStages(run.stages).map(({ stage, status }) => `${stage} ${status}`),
  };
}

/** Several conversations as one report: what they cost, what went wrong in them, and a row for the costliest and the faulty. */
export function rankingView(runs: readonly RankingRow[]): Section[] {
  const ranked = runs.toSorted(
    (a, b) =>
      (b.cost.money ?? 0) - (a.cost.money ?? 0) ||
      totalTokens(b.cost.usage) - totalTokens(a.cost.usage) ||
      Number(b.isFaulty) - Number(a.isFaulty),
  );
  const shown = ranked.filter(({ isFaulty }, place) => place < ROWS_SHOWN || isFaulty);
  const filled = FIGURES.filter((name) =>
    shown.some(({ figures }) => figures[name] && (name !== "Run" || figures.Run !== "1")),
  );
  const isTitled = shown.some(({ title }) => title);
  const columns = columnsOf("Conversation", figureColumns(...filled), isTitled && wideColumn("Title"));
  const rows = shown.map(({ conversation, figures, title }) => ({
    cells: [
      filled.length > FIGURES_BESIDE_A_UUID ? shortId(conversation) : conversation,
      ...filled.map((name) => figures[name]),
      title,
    ].slice(0, columns.length),
  }));
  const lead = entries({
    Cost: [costLine(ranked)],
    ...Object.fromEntries(TROUBLES.map((name) => [name, troubleLines(ranked, name)])),
    Targets: [targetsLine(ranked)],
  });
  const example = ranked.find(({ isFaulty }) => isFaulty) ?? ranked[0];
  return sections(
    ...distinct(ranked.flatMap(({ notices }) => notices)).map((text): Section => ({ kind: "notice", text })),
    { kind: "entries", title: `All ${counted(ranked.length, "conversation")}, the costliest first`, entries: lead },
    { kind: "table", columns, rows },
    { kind: "entries", entries: notes(ranked, ranked.length - shown.length) },
    example && {
      kind: "notice",
      text: `For one report: assize judge --show ${example.figures.Run} ${shellWord(example.conversation)}${spaceOption(example.space)}`,
    },
  );
}

function notes(runs: readonly RankingRow[], hidden: number): Entry[] {
  const sum = (amounts: readonly Amount[]) => sumAmounts(amounts, runs[0]?.currency ?? "USD");
  const judging = sum(runs.flatMap(({ judging }) => judging ?? []));
  const count = (answer: string) => runs.filter(({ figures }) => figures.Sure === answer).length;
  const stages = groupBy(
    runs.flatMap(({ shortStages }) => shortStages),
    String,
  );
  return entries({
    "Not shown": [
      hidden > 0 && {
        text: `${hidden.toLocaleString("en-US")} more, with no failure or breach found; \`assize export runs${spaceOption(runs[0]?.space)}\` has them all.`,
      },
    ],
    Sure: [
      count("yes") + count("no") > 0 && {
        text: `${count("yes")} sure · ${count("no")} unsure, by the evaluator's own estimate`,
      },
    ],
    Prices: costGaps(sum(runs.map(({ cost }) => cost)), distinct(runs.flatMap(({ unpricedModels }) => unpricedModels))),
    Judging: [judging.calls > 0 && { text: facts(amountText(judging), counted(judging.calls, "request")) }],
    Stages: [
      stages.size > 0 && {
        text: facts(...[...stages].map(([stage, { length }]) => `${stage} in ${counted(length, "run")}`)),
        tone: "mixed",
      },
    ],
  });
}

/** A UUID's start names it to any command. */
function shortId(conversation: string): string {
  return conversation.replace(/^([\da-f]{8}-[\da-f]{4})-[\da-f-]{22}$/, "$1");
}

function costLine(runs: readonly RankingRow[]): Line | false {
  const sum = (part: "cost" | "avoidable") =>
    sumAmounts(
      runs.map((one) => one[part]),
      runs[0]?.currency ?? "USD",
    );
  const [cost, avoidable] = [sum("cost"), sum("avoidable")];
  const wasted = totalTokens(avoidable.usage) > 0 && amountText(avoidable).replace(/^(?:at least )?/, "at least ");
  return cost.calls > cost.unknown && { text: facts(amountText(cost), wasted && `${wasted} avoidable`) };
}

function targetsLine(runs: readonly RankingRow[]): Line {
  const verdicts = runs.flatMap(({ verdicts }) => verdicts);
  const counts = [...groupBy(verdicts, String)].map(([verdict, { length }]) => counted(length, verdict, verdict));
  return { text: facts(counted(verdicts.length, "target"), ...counts) };
}

/** The first case in each of the costliest conversations that have one. */
function troubleLines(ranked: readonly RankingRow[], name: keyof RankingRow["troubles"]): Line[] {
  const troubled = ranked.filter(({ troubles }) => troubles[name].length > 0);
  const lines = troubled.slice(0, LINES_SHOWN).map(({ conversation, troubles }): Line => {
    const { text = "", read } = troubles[name][0] ?? {};
    return { text: `${shortId(conversation)} ${text}`, read, maxLines: 1 };
  });
  const more = sumOf(troubled, ({ troubles }) => troubles[name].length) - lines.length;
  return more > 0 ? [...lines, { text: `and ${more.toLocaleString("en-US")} more` }] : lines;
}
