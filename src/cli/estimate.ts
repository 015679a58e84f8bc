import { Option } from "commander";
import { estimateRuns } from "../app/estimate.ts";
import type { OrderDraft } from "../app/run-by-hand.ts";
import { suggestModel } from "../app/suggest-model.ts";
import type { Estimate, EstimatedUse } from "../core/budgets/estimate.ts";
import { compactText, moneyText } from "../core/format.ts";
import { counted, shellWord } from "../core/text.ts";
import { columnsOf, figureColumns } from "../core/view.ts";
import { plain, type Terminal } from "../report/terminal.ts";
import { fail } from "./fail.ts";
import type { Session } from "./session.ts";

/** Options that the suggested command replaces, or that only a stored run takes. Each has one value. */
const REPLACED = /^--?(evaluator|plan|show|export|html)(=|$)/;

/** The option by which a judging command only says what it would cost. */
export function dryRunOption(): Option {
  return new Option("--dry-run", "ask no model and store no run: estimate the requests, tokens and money");
}

/** Prints what some runs would take, in place of making them. `more` goes into the JSON. */
export async function printEstimate(session: Session, drafts: readonly OrderDraft[], more: object = {}): Promise<void> {
  let runs = drafts.length;
  const estimate = await estimateRuns(session.assize, drafts, {
    signal: session.signal,
    onError(error) {
      runs--;
      fail(error);
    },
  });
  session.print({ dry_run: true, ...more, runs, estimate }, (terminal) => [
    `Would make ${counted(runs, "run")}.`,
    ...estimateLines(estimate, terminal),
  ]);
}

/** An estimate as a table, with what it rests on. */
export function estimateLines(estimate: Estimate, terminal: Terminal): string[] {
  const { low, high, currency, unpriced, earlier_runs: earlier } = estimate;
  if (high.requests === 0) return ["No model would be asked, so it costs nothing."];
  const row = (title: string, { requests, tokens, money }: EstimatedUse) => [
    title,
    requests.toLocaleString("en-US"),
    compactText(tokens),
    money === null ? "unknown" : moneyText(money, currency ?? ""),
  ];
  const columns = columnsOf("", figureColumns("Requests", "Tokens", "Money"));
  const notes = [
    earlier > 0
      ? `From the prompts, corrected by ${counted(earlier, "earlier run")}.`
      : "From the prompts alone. After a few runs with this evaluator, the range narrows.",
    unpriced.length > 0 &&
      `There is no price for ${unpriced.join(", ")}: name its model, or price it under judge.pricing.`,
  ];
  return [
    ...terminal.table(columns, [row("Likely", estimate), row("Low", low), row("High", high)]),
    ...terminal.wrap(plain(notes.filter(Boolean).join(" "))),
  ];
}

/** Ends a report by rules with the command that would have a model read the same, and its likely price. */
export async function printModelCommand(
  session: Session,
  draftsBy: (evaluator: string) => OrderDraft[],
  count: number,
): Promise<void> {
  const suggestion = await suggestModel(session.assize, process.env, draftsBy, session.signal);
  if (!suggestion) return;
  const { evaluator, lacks, estimate } = suggestion;
  const { money, currency = "", tokens } = estimate;
  const price = money === null ? `${compactText(tokens)} tokens` : moneyText(money, currency);
  const kept = session.args.filter((arg, index, all) => {
    const before = all[index - 1] ?? "";
    return !REPLACED.test(arg) && !(REPLACED.test(before) && !before.includes("="));
  });
  const end = kept.includes("--") ? kept.indexOf("--") : kept.length;
  const words = kept.toSpliced(end, 0, "--evaluator", evaluator).map(shellWord);
  session.print(undefined, () => [
    "",
    `To have a model read ${count > 1 ? "them" : "it"}, for about ${price}${lacks ? `, set ${lacks} and run` : ""}:`,
    `  assize ${words.join(" ")}`,
  ]);
}
