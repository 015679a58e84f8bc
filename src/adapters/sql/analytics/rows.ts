import type { Generated } from "kysely";
import { type ConversationTotals, mainModel } from "../../../core/analytics/conversation-totals.ts";
import type { FeedbackRow } from "../../../core/analytics/feedback.ts";
import type { Rollup } from "../../../core/analytics/rollups.ts";
import type { FindingFigures, RunFigures } from "../../../core/analytics/run-figures.ts";
import { indexableName, isAtLeast, moneyOf, type Sums } from "../../../core/analytics/sums.ts";
import { sumOf } from "../../../core/collections.ts";
import { isoTime } from "../../../core/run/run.ts";
import type { Stored } from "./money.ts";
import { storedJson, toStored } from "./money.ts";

type RowOf<Rows extends (...args: never[]) => unknown[]> = ReturnType<Rows>[number];

/** The tables of the totals. `findings` and `verdicts` are of counted runs only. */
export interface AnalyticsSchema {
  changes: { id: Generated<number>; conversation: string; run: string | null };
  pricing: { edition: number; body: string | null };
  model_calls: { key: string; conversation: string; round: number; body: string };
  accounts: RowOf<typeof TOTALS_ROWS.accounts>;
  filings: RowOf<typeof TOTALS_ROWS.filings>;
  spend: RowOf<typeof TOTALS_ROWS.spend>;
  run_figures: ReturnType<typeof runRow>;
  findings: RowOf<typeof findingRows>;
  verdicts: RowOf<typeof verdictRows>;
  feedback: FeedbackRow & { conversation: string };
  rollups: Stored<Rollup>;
}

function costOf(sums: Sums | undefined) {
  if (!sums) return { tokens: null, money: null, at_least: null };
  const [{ tokens }, money, atLeast] = [sums, moneyOf(sums) ?? null, isAtLeast(sums)];
  return { tokens: tokens === 0 && atLeast ? null : tokens, money, at_least: Number(atLeast) };
}

/** None of an unknown cost is known to be avoidable. */
function wasteOf(waste: Sums | undefined, cost: Sums | undefined) {
  const [part, whole] = [costOf(waste), costOf(cost)];
  return { tokens: whole.tokens === null ? null : part.tokens, money: whole.money === null ? null : part.money };
}

function estimateOf({ confidence, sure }: Pick<FindingFigures, "confidence" | "sure">) {
  return { confidence: confidence ?? null, sure: sure === undefined ? null : Number(sure) };
}

export function runRow({ conversation, counted }: ConversationTotals, run: RunFigures) {
  const [waste, judging] = [wasteOf(run.waste, run.result), costOf(run.judging)];
  const conduct = run.findings.filter(({ kind }) => kind === "conduct");
  return {
    conversation,
    run: run.number,
    run_id: run.id,
    judge: run.judge,
    type: run.type,
    standard: run.standard,
    evaluator: run.evaluator,
    judged_by: run.judgedBy,
    status: run.status,
    head_round: run.head,
    closed: isoTime(run.closedAt),
    sample: run.sample ?? null,
    signals: run.signals?.join(",") || null,
    whole: Number(run.whole),
    counted: Number(counted.some(({ id }) => id === run.id)),
    score: run.score ?? null,
    targets: run.result?.targets ?? null,
    failed: run.result?.failed ?? null,
    ...costOf(run.result),
    currency: run.currency,
    avoidable_tokens: waste.tokens,
    avoidable_money: waste.money,
    judging_tokens: judging.tokens,
    judging_money: judging.money,
    ...estimateOf(run),
    breaches: conduct.length > 0 ? sumOf(conduct, ({ count = 0 }) => count) : null,
    false_claims: conduct.find(({ label }) => label === "false_claim")?.count ?? null,
    with_verdict: run.counts?.verdicts ?? null,
  };
}

export function findingRows({ conversation, counted }: ConversationTotals, run: RunFigures) {
  if (!counted.some(({ id }) => id === run.id)) return [];
  return run.findings.map(
    ({ kind, label, item, statement, score = null, bad = false, cost, waste, ...more }, index) => ({
      conversation,
      run: run.number,
      position: index + 1,
      kind,
      label: label ?? null,
      item: item?.toWellFormed() ?? null,
      statement: statement?.toWellFormed() ?? null,
      score,
      bad: Number(bad),
      ...costOf(cost),
      avoidable_money: wasteOf(waste, cost).money,
      ...estimateOf(more),
      occurrences: more.count ?? null,
    }),
  );
}

export function verdictRows({ conversation, counted }: ConversationTotals, run: RunFigures) {
  if (!counted.some(({ id }) => id === run.id)) return [];
  return (run.verdicts ?? []).map(({ name, item, label, score, error = null, ...estimate }, index) => ({
    conversation,
    run: run.number,
    position: index + 1,
    name,
    item: item?.toWellFormed() ?? null,
    label: label === undefined ? null : indexableName(label),
    score: error ? null : (score ?? null),
    error,
    ...estimateOf(estimate),
  }));
}

/** The rows that follow from a conversation's totals alone, by table. */
export const TOTALS_ROWS = {
  accounts(totals: ConversationTotals) {
    const { conversation, day } = totals;
    return day ? [{ conversation, day, model: mainModel(totals), body: storedJson(totals) }] : [];
  },

  filings: ({ conversation, attributes }: ConversationTotals) =>
    Object.entries(attributes).map(([name, value]) => ({ conversation, name, value })),

  spend: ({ conversation, currency, spend }: ConversationTotals) =>
    spend.map(({ day, model, all, judged }) => ({
      conversation,
      day,
      model,
      currency,
      ...toStored(all),
      judged_calls: judged.calls,
      judged_tokens: judged.tokens,
      judged_nanos: toStored(judged).nanos,
    })),
};
