import { type Command, Option } from "commander";
import { storedCases } from "../app/labels.ts";
import { COMPARABLE_VERDICTS, isInScope, latestResults, type ResultFilter } from "../app/results.ts";
import { type Joined, joinSheet, storedText } from "../core/agreement/comparison.ts";
import type { ComparableRun } from "../core/agreement/judgments.ts";
import { LABEL_SOURCES, type LabelSource } from "../core/agreement/labels.ts";
import { distinct } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import { counted } from "../core/text.ts";
import { readLabelSheet } from "../producers/label-sheet.ts";
import { fail, reportProblem } from "./fail.ts";
import type { Session } from "./session.ts";

/** Which labels to use, and on whose verdicts. */
export interface LabelFlags {
  labels?: string;
  column?: string;
  from?: LabelSource;
  judge?: string;
  evaluator?: string;
  verdict?: string;
}

export function labelOptions(command: Command): Command {
  return command
    .option(
      "--labels <file>",
      "use these labels, not the stored ones: CSV or JSON Lines, with an id and a label in each row",
    )
    .option("--column <name>", "the column that holds the labels")
    .addOption(
      new Option("--from <source>", "only the stored labels of this source").choices(LABEL_SOURCES).conflicts("labels"),
    )
    .option("--judge <name>", "only this judge: its name or type, its rubric's name, or its mode")
    .option("--evaluator <name>", "only this evaluator")
    .addOption(new Option("--verdict <name>", "which of the judge's verdicts").choices(COMPARABLE_VERDICTS));
}

export function scopeOf(sources: readonly string[], { judge, verdict, evaluator }: LabelFlags): ResultFilter {
  return { sources, judge, verdict, evaluators: evaluator ? [evaluator] : [] };
}

/** Each judge's verdicts beside their labels: those of the sheet if one is named, and else the stored ones. */
export function labelledCases(session: Session, sources: readonly string[], flags: LabelFlags): Promise<Joined[]> {
  const scope = scopeOf(sources, flags);
  if (flags.labels) return withSheet(session, scope, flags.labels, flags.column);
  return storedCases(session.assize, scope, flags.from ? [flags.from] : ["marks", "sheets", "feedback"]);
}

async function withSheet(session: Session, scope: ResultFilter, path: string, column?: string): Promise<Joined[]> {
  const sheet = readLabelSheet(path, column, reportProblem);
  const results = await resultsIn(session, scope);
  const comparisons = joinSheet(results, sheet, path, scope.verdict);
  const [first] = comparisons;
  if (!first?.cases.length) {
    const unused = first?.unused_labels.find(({ cause }) => cause !== "blank");
    const why = unused
      ? `Line ${unused.line}, "${unused.name}": ${unused.why}.`
      : first
        ? `Its column "${sheet.column}" is empty.`
        : "It names items, and these results have none.";
    throw new AssizeError("bad_input", `${path}: no label could be used. ${why} Stored: ${storedText(results)}.`);
  }
  const faults = comparisons.flatMap(({ unused_labels }) => unused_labels.filter(({ cause }) => cause === "faulty"));
  const [fault] = faults;
  if (fault) {
    const rows = counted(distinct(faults.map(({ line }) => line)).length, "row");
    fail(new AssizeError("bad_input", `${path}:${fault.line}: ${fault.why}. ${rows} could not be used.`));
  }
  return comparisons;
}

/** The latest results that are wanted. It throws, saying what is stored, if there are none. */
export async function resultsIn({ assize }: Session, scope: ResultFilter): Promise<ComparableRun[]> {
  const stored = await latestResults(assize);
  if (stored.length === 0)
    throw new AssizeError(
      "not_found",
      "nothing has been judged yet. Run `grade`, `check`, `diagnose` or `judge` first.",
    );
  const stranger = scope.sources.find(
    (source) => !stored.some((result) => isInScope(result, { sources: [source], evaluators: [] })),
  );
  if (stranger !== undefined)
    throw new AssizeError("not_found", `"${stranger}" has not been judged. Labels go after --labels.`);
  const results = stored.filter((result) => isInScope(result, scope));
  if (results.length > 0) return results;
  throw new AssizeError("not_found", `no stored result fits these options. Stored: ${storedText(stored)}.`);
}
