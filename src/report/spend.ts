import type { SpendAmount, SpendLine } from "../core/analytics/spend.ts";
import { compactText, percentText } from "../core/format.ts";
import { totalTokens } from "../core/ledger/usage.ts";
import { capitalised } from "../core/text.ts";
import { columnsOf, figureColumns, wideColumn } from "../core/view.ts";
import { moneyCell, totalNotes } from "./cost-table.ts";
import { plain, type Terminal } from "./terminal.ts";

const FIGURES = figureColumns("Calls", "Tokens", "Cost", "Judged");

export interface SpendReport {
  by: string[];
  from: string | undefined;
  to: string | undefined;
  /** Where the prices came from. */
  prices: string;
  /** A row has a title if it is of one conversation. */
  rows: (SpendLine & { title: string | undefined })[];
  total: SpendAmount;
}

/** Spend as a table, in which a value that a row shares with the row above is written once. */
export function spendText(terminal: Terminal, report: SpendReport): string[] {
  const { by, rows, total } = report;
  if (rows.length === 0)
    return [
      report.from || report.to
        ? "No model call is dated in those days."
        : terminal.hint("No model calls are stored. `assize import PATH` adds some."),
    ];
  const values = rows.map(({ group }) => by.map((name) => group[name] ?? null));
  const cells = values.map((own, row) => {
    const differs = own.findIndex((value, column) => row === 0 || value !== values[row - 1]?.[column]);
    return own.map((value, column) => (column < differs ? "" : value === null ? "(none)" : plain(value)));
  });
  const widths = by.map((_, column) => cells.reduce((most, own) => Math.max(most, own[column]?.length ?? 0), 0));
  const titled = rows.some(({ title }) => title);
  const widest = titled ? undefined : widths.indexOf(Math.max(...widths));
  const titles = by.map((name) => capitalised(plain(name)));
  const columns = titles.map((title, column) => (column === widest ? wideColumn(title) : title));
  const sum = [...by.map((_, column) => (column === 0 ? "All" : "")), ...figures(total)];
  return [
    ...terminal.table(columnsOf(...columns, FIGURES, titled && wideColumn("Title")), [
      ...rows.map((row, index) => [
        ...(cells[index] ?? []),
        ...figures(row),
        ...(titled ? [plain(row.title ?? "")] : []),
      ]),
      sum.map((cell) => terminal.paint("bold", cell)),
    ]),
    "",
    ...terminal.wrap(terminal.hint(notes(report).join(" "))),
  ];
}

function figures(amount: SpendAmount): string[] {
  const { calls, usage, unknown, output_unknown, judged_share } = amount;
  return [
    calls.toLocaleString("en-US"),
    calls === unknown ? "?" : `${unknown + output_unknown > 0 ? "≥" : ""}${compactText(totalTokens(usage))}`,
    moneyCell(amount),
    judged_share === undefined ? "" : percentText(judged_share),
  ];
}

function notes({ by, rows, total, prices }: SpendReport): string[] {
  const unpricedModels = rows.flatMap(({ unpriced, group }) => (unpriced > 0 && group.model) || []);
  const unfiled = by.filter((name) => name !== "model" && rows.every(({ group }) => group[name] === null));
  return [
    ...unfiled.map((name) => `No conversation here has the attribute "${plain(name)}".`),
    ...totalNotes(total, { prices, unpricedModels, remedy: "judge.pricing names a price file" }),
    rows.some(({ unpriced, money, group }) => unpriced > 0 && money !== undefined && group.model) &&
      "A model with a price may lack one for a tier or a kind of usage: `assize measure ID` names it.",
    total.judged_share !== undefined &&
      total.judged_share < 1 &&
      "Judged is the share that went on targets with a verdict.",
    (by.includes("day") || by.includes("month")) && "Days are in UTC.",
  ].filter((note) => note !== false);
}
