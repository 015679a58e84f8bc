import { distinct, sumOf } from "../../../core/collections.ts";
import { amountText, briefAmount, compactText, durationText, moneyText, percentText } from "../../../core/format.ts";
import type { Amount } from "../../../core/ledger/cost.ts";
import { copiedNote, unpricedUsageNote } from "../../../core/ledger/cost.ts";
import { totalTokens } from "../../../core/ledger/usage.ts";
import { capitalised, counted, spaced } from "../../../core/text.ts";
import { type Bars, type Entry, entries, facts, type Line, type ReportForm } from "../../../core/view.ts";
import type { OutcomeFrame } from "../close/frames.ts";
import { isAvoidable, Work } from "../labels.ts";
import type { CostFrame } from "../ledger.ts";
import type { JudgedRun } from "./judged.ts";

const BARS_SHOWN = 20;

export function totalCost({ summary }: JudgedRun): Line {
  if (summary.calls === summary.unknown)
    return { text: facts("unknown: no usage was recorded", spanText(summary.span_ms)) };
  const tokens = totalTokens(summary.usage);
  const cached =
    tokens > 0 && summary.usage.cache_read > 0 && ` (${percentText(summary.usage.cache_read / tokens)} cached)`;
  return {
    text: facts(
      amountText(summary),
      summary.money !== undefined && `${compactText(tokens)} tokens${cached || ""}`,
      counted(summary.calls, "model call"),
      spanText(summary.span_ms),
    ),
  };
}

/** How much of the cost need not have been spent. Where some work was not reviewed, there may be more. */
export function avoidableCost(judged: JudgedRun): Line | undefined {
  const { summary } = judged;
  const { reviewed = 0 } = summary.score;
  if (judged.size(summary) === 0) return undefined;
  const amount = judged.avoidable;
  // The share is rounded, so waste may have been found in work that comes to none of it.
  if (!reviewed && judged.size(amount) === 0)
    return { text: `unknown: ${judged.byRules ? "rules could label" : "the evaluator labelled"} none of the work` };
  const coverage = reviewed < 1 && `${reviewed > 0 ? percentText(reviewed) : "<1%"} of the work reviewed`;
  if (judged.size(amount) === 0) return { text: facts("none found", coverage) };
  const share = `${percentText(judged.size(amount) / judged.size(summary))} of the cost`;
  const found = coverage ? amountText(amount).replace(/^(?:at least )?/, "at least ") : amountText(amount);
  return { text: facts(found, share, spanText(summary.avoidable_span_ms), coverage) };
}

/** What a target cost, and each avoidable part of that with whose doing it was. */
export function targetCost(judged: JudgedRun, { target, cost, avoidable, span_ms }: OutcomeFrame): Line[] {
  const share = judged.size(avoidable) > 0 && `${percentText(judged.size(avoidable) / judged.size(cost))} avoidable`;
  const total = facts(cost.calls > cost.unknown && amountText(cost), spanText(span_ms), share);
  return [...(total ? [{ text: total }] : []), ...wasteLines(judged, target)];
}

/** Each avoidable part of a target's cost. */
export function wasteLines(judged: JudgedRun, target: string): Line[] {
  return judged
    .framesOn(target, "close", "cost")
    .filter((frame) => frame.scope === "work" && frame.work && isAvoidable(frame.work))
    .map((frame) => wasteLine(judged, frame));
}

function wasteLine(judged: JudgedRun, frame: CostFrame): Line {
  const { target, work = "not_reviewed", cause } = frame;
  const parts = judged.framesOn(target, "efficiency", "label").filter(({ label }) => label === work);
  const subtask = judged.frames("subtasks", "subtask").find(({ id }) => id === cause);
  const by = subtask ? ` by ${subtask.label}` : cause === "unknown" ? ", cause unknown" : "";
  const notes = distinct(parts.map(({ note }) => note))
    .slice(0, 3)
    .join(" ");
  const what = `${spaced(work)}${by}`;
  const text =
    frame.calls > frame.unknown ? `${briefAmount(frame)} ${what}.` : `${capitalised(what)}, cost not recorded.`;
  return {
    ...judged.said("efficiency", notes, text),
    cite: parts.flatMap(({ cite }) => cite),
  };
}

/** A bar for each of the costliest targets, cut by what the work was. */
export function costBars(judged: JudgedRun): Bars | undefined {
  const { summary, run } = judged;
  const costly = judged.outcomes
    .filter(({ cost }) => judged.size(cost) > 0)
    .sort((a, b) => judged.size(b.cost) - judged.size(a.cost));
  const [costliest] = costly;
  if (!costliest) return undefined;
  const sizeOf = (target: string, work: Work) =>
    sumOf(judged.framesOn(target, "close", "cost"), (cost) =>
      cost.scope === "work" && cost.work === work ? judged.size(cost) : 0,
    );
  const sizeText = (size: number) =>
    summary.score.unit === "money" ? moneyText(size, run.prices.currency) : `${compactText(size)} tokens`;
  const shown = costly.slice(0, BARS_SHOWN);
  const series = Work.options.filter((work) => shown.some(({ target }) => sizeOf(target, work) > 0));
  return {
    kind: "bars",
    title: `Cost by target${shown.length < costly.length ? `: the ${shown.length} costliest of ${costly.length}` : ""}`,
    axis: "Target",
    series,
    rows: shown.map(({ target, statement, cost }) => ({
      id: target,
      name: judged.said("targets", statement),
      parts: series
        .map((work) => sizeOf(target, work))
        .map((size) => ({ share: size / judged.size(costliest.cost), text: sizeText(size) })),
      figure: briefAmount(cost),
    })),
  };
}

/** What the figures leave out, where the prices are from, and what judging itself cost. */
export function costNotes(judged: JudgedRun, form: ReportForm): Entry[] {
  const { summary, run } = judged;
  const outside = (scope: CostFrame["scope"], what: string) => {
    const frame = judged.frames("close", "cost").find((cost) => cost.scope === scope && judged.size(cost) > 0);
    return frame && { text: `${amountText(frame)} ${what}` };
  };
  const { judging } = summary;
  const isFree = run.stages.every((stage) => stage.calls.made === 0 || !judged.isRead(stage.stage));
  return entries({
    Elsewhere: [
      outside("unassigned", "served no target."),
      outside("unattributed", "went on sub-tasks that no single step started."),
    ],
    Prices:
      summary.calls > summary.unknown || summary.copied || judging
        ? [{ text: run.prices.source }, ...costGaps(summary, summary.unpriced_models, form)]
        : [],
    Judging: [
      {
        text: judging
          ? facts(amountText(judging), counted(judging.calls, "request"), durationText(summary.judging_ms))
          : isFree
            ? "free: no model was asked"
            : facts("no usage was reported", durationText(summary.judging_ms)),
      },
    ],
  });
}

/** Why an amount is only a lower bound. */
export function costGaps(amount: Amount, models: readonly string[], form: ReportForm = "full"): Line[] {
  const { unpriced, unknown, output_unknown, unrecorded = 0 } = amount;
  const remedy = form === "page" ? "under `judge.pricing` in the configuration" : "with --pricing";
  const inPart = unpricedUsageNote(amount);
  return [
    unpriced > 0 &&
      (models.length > 0 || !inPart) &&
      `No price for ${models.join(", ") || "an unnamed model"} (${counted(unpriced, "call")}): give one ${remedy}.`,
    inPart,
    copiedNote(amount),
    unknown > 0 && `Usage is unknown for ${counted(unknown, "call")}.`,
    unrecorded > 0 && `Not counted: ${counted(unrecorded, "sub-agent")} with no transcript.`,
    output_unknown > 0 && `Output may be undercounted for ${counted(output_unknown, "call")} not seen to finish.`,
  ].flatMap((text) => (text ? [{ text }] : []));
}

function spanText(milliseconds: number | undefined): string | undefined {
  return milliseconds ? durationText(milliseconds) : undefined;
}
