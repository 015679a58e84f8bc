import { type Command, Option } from "commander";
import { saveSheet, storedCases, withoutDrafting } from "../app/labels.ts";
import { hasFixedItems, type ResultFilter, reviewedVerdicts } from "../app/results.ts";
import {
  type Comparison,
  compared,
  compareWithEvaluator,
  pairingsOf,
  storedText,
} from "../core/agreement/comparison.ts";
import { readerAgreements } from "../core/agreement/readers.ts";
import { AssizeError } from "../core/errors.ts";
import { counted } from "../core/text.ts";
import { comparisonLines, pairingLines, readerLines } from "../report/agreement/comparison.ts";
import { examples } from "./examples.ts";
import { warn } from "./fail.ts";
import { type LabelFlags, labelledCases, labelOptions, resultsIn, scopeOf } from "./labels.ts";
import { type Session, withSession } from "./session.ts";

interface Flags extends LabelFlags {
  save?: true;
  against?: string;
  readers?: true;
  all?: true;
}

const DISAGREEMENTS_SHOWN = 20;
const OF_LABELS = ["labels", "column", "from", "save"];

export default function defineAgreement(command: Command): void {
  command
    .description("Says how far stored results agree with your labels, another evaluator, or readers. It asks no model.")
    .argument("[source...]", "only the results for these: a conversation's id or the start of it, or a file");
  labelOptions(command)
    .option("--save", "also store the labels of that file")
    .addOption(new Option("--against <evaluator>", "compare with this evaluator").conflicts(OF_LABELS))
    .addOption(
      new Option("--readers", "compare with what readers marked on the pages").conflicts([...OF_LABELS, "against"]),
    )
    .option("--all", `list every disagreement, not the first ${DISAGREEMENTS_SHOWN}`)
    .action((sources: string[], flags: Flags) => {
      if (flags.save && !flags.labels) throw new AssizeError("bad_usage", "--save needs --labels FILE.");
      return withSession(command, (session) => agreement(session, sources, flags));
    });
  examples(
    command,
    "assize agreement --labels labels.csv",
    "assize agreement replies.csv --labels labels.csv --column second_opinion",
    "assize agreement --evaluator rules --against haiku",
  );
}

async function agreement(session: Session, sources: readonly string[], flags: Flags): Promise<void> {
  const { against, evaluator } = flags;
  const scope = scopeOf(sources, flags);
  const most = flags.all ? Number.POSITIVE_INFINITY : DISAGREEMENTS_SHOWN;
  if (flags.readers) return withReaders(session, scope, most);
  if (against) {
    const evaluators = evaluator ? [evaluator, against] : [];
    const comparisons = await withOtherEvaluator(session, { ...scope, evaluators }, against);
    return session.print({ comparisons }, (terminal) =>
      comparisons.flatMap((one) => comparisonLines(one, most, terminal)),
    );
  }

  const sides = await labelledCases(session, sources, flags);
  if (sides.length === 0)
    throw new AssizeError(
      "not_found",
      "no stored label fits, so say what to compare with: --labels FILE, --against EVALUATOR or --readers.",
    );
  if (flags.save) warn(`Stored ${counted(await saveSheet(session.assize, sides), "label")}.`);
  const fair = await withoutDrafting(session.assize, sides);
  const [comparisons, pairs] = [fair.map(compared), pairingsOf(fair, hasFixedItems)];
  session.print({ comparisons, pairs }, (terminal) => [
    ...comparisons.flatMap((one) => comparisonLines(one, most, terminal)),
    ...pairingLines(pairs, terminal),
  ]);
}

async function withOtherEvaluator(session: Session, scope: ResultFilter, against: string): Promise<Comparison[]> {
  const results = await resultsIn(session, scope);
  const comparisons = compareWithEvaluator(results, against, scope.verdict);
  if (comparisons.length > 0) return comparisons;
  throw new AssizeError(
    "not_found",
    `"${against}" and another evaluator were never asked the same about the same round. Stored: ${storedText(results)}.`,
  );
}

async function withReaders(session: Session, scope: ResultFilter, most: number): Promise<void> {
  const comparisons = readerAgreements(await reviewedVerdicts(session.assize, scope));
  if (comparisons.length === 0)
    throw new AssizeError(
      "not_found",
      "no reader has marked such a verdict. They do so on a run's page, under `serve`.",
    );
  const marked = await storedCases(session.assize, scope, ["marks"]);
  const labelled = (await withoutDrafting(session.assize, marked)).map(compared);
  session.print({ comparisons, labelled }, (terminal) => [
    ...comparisons.flatMap((one) => readerLines(one, most, terminal)),
    ...labelled.flatMap((one) => comparisonLines(one, most, terminal)),
  ]);
}
