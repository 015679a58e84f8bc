import { distinct, groupBy } from "../collections.ts";
import { AssizeError } from "../errors.ts";
import { FIRST_STANDARD } from "../ports/overview.ts";
import { variantIn } from "../run/guidance.ts";
import { type Agreement, agreementOf, type ComparedCase } from "./agreement.ts";
import { type JoinedCases, joinEvaluators, joinLabels, type LabelSheet } from "./join.ts";
import type { ComparableRun, ReferenceKind } from "./judgments.ts";
import { joinAnswers, type RightAnswer } from "./labels.ts";
import { type Pairing, pairingOf } from "./pairing.ts";

/** One evaluator's verdicts under one judge, measured against a reference. */
export interface Comparison extends Agreement, Pick<JoinedCases, "unused_labels" | "unpaired"> {
  judge: string;
  /** Of a judge whose standard has changed. Each is measured apart. */
  standard?: string | undefined;
  verdict: string;
  evaluator: string;
  reference: { labels: string; column: string } | { stored: string } | { evaluator: string };
  /** How many labels are left out because guidance had been drafted from them. */
  drafted_from?: number | undefined;
}

type Side = Pick<Comparison, "judge" | "standard" | "evaluator">;

/** One evaluator's verdicts under one judge, each beside its reference. */
export interface Joined
  extends JoinedCases,
    Side,
    Pick<Comparison, "verdict" | "reference">,
    Pick<ComparableRun, "type" | "guidance" | "variant"> {
  /** Cases that are kept out of `cases`, since its guidance may have been drafted from them. */
  drafting?: ComparedCase[];
}

/** Two variants of a judge, or two evaluators, on the same labels. */
export interface VariantPairing extends Pairing {
  verdict: string;
  a: Side;
  b: Side;
  /** How many labels that both judged are left out because guidance had been drafted from them. */
  drafted_from: number;
}

/** Sets stored labels beside each judge and evaluator whose verdicts they apply to. */
export function joinStored(
  results: readonly ComparableRun[],
  answers: readonly RightAnswer[],
  stored: string,
  named?: string,
): Joined[] {
  return sides(results).flatMap(({ own, ...side }) =>
    (named ? [named] : distinct(own.flatMap(({ verdicts }) => [...verdicts.keys()]))).flatMap((verdict) => {
      const joined = joinAnswers(own, verdict, answers);
      return joined ? { ...side, verdict, reference: { stored }, ...joined } : [];
    }),
  );
}

/** Pairs every two that gave the same verdict on some of the same labelled cases. Each run has its own targets, so those are not paired. */
export function pairingsOf(all: readonly Joined[], isPairable: (one: Joined) => boolean): VariantPairing[] {
  const sideOf = ({ judge, standard, evaluator }: Joined): Side => ({ judge, standard, evaluator });
  const everyCase = ({ cases, drafting = [] }: Joined) => [...cases, ...drafting];
  return all.filter(isPairable).flatMap((a, index, able) =>
    able
      .slice(index + 1)
      .filter((b) => b.type === a.type && b.verdict === a.verdict)
      .flatMap((b) => {
        const shared = pairingOf(everyCase(a), everyCase(b)).cases;
        const fair = pairingOf(a.cases, b.cases);
        const about = { verdict: a.verdict, a: sideOf(a), b: sideOf(b) };
        return shared > 0 ? { ...about, ...fair, drafted_from: shared - fair.cases } : [];
      }),
  );
}

/** Sets a sheet's labels beside each judge and evaluator whose results they fit. */
export function joinSheet(
  results: readonly ComparableRun[],
  sheet: LabelSheet,
  path: string,
  named?: string,
): Joined[] {
  const hasItems = sheet.rows.some(({ item }) => item);
  const all = sides(results).flatMap(({ own, ...side }) => {
    const verdicts = named ? [named] : usualVerdicts(own, hasItems ? "items" : "subjects");
    const others = results.filter(
      ({ judge, evaluator, standard }) =>
        judge === side.judge && evaluator === side.evaluator && standard !== side.standard,
    );
    const reference = { labels: path, column: sheet.column };
    // Labels that name codes are compared with codes, and those that only say whether it failed, with that.
    return verdicts
      .map((verdict) => ({ ...side, verdict, reference, ...joinLabels(own, verdict, sheet, others) }))
      .sort((a, b) => b.cases.length - a.cases.length)
      .slice(0, 1);
  });
  const fitting = all.filter(({ cases }) => cases.length > 0);
  if (fitting.length > 0) return fitting;
  // The nearest miss says best what is wrong with the sheet.
  const strangers = ({ unused_labels }: Joined) => unused_labels.filter(({ cause }) => cause === "unmatched").length;
  return all.sort((a, b) => strangers(a) - strangers(b)).slice(0, 1);
}

/** Compares every other evaluator with one, under each judge that both have answered for. */
export function compareWithEvaluator(
  results: readonly ComparableRun[],
  evaluator: string,
  named?: string,
): Comparison[] {
  const [refusal] = results.flatMap(({ verdicts }) => verdicts.get(named ?? "")?.notBetweenEvaluators ?? []);
  if (refusal) throw new AssizeError("bad_usage", refusal);
  const all = sides(results);
  return all
    .filter((side) => side.evaluator !== evaluator)
    .flatMap(({ own, ...side }) => {
      const reference = all.find(
        (other) => other.judge === side.judge && other.standard === side.standard && other.evaluator === evaluator,
      );
      const verdict = named ?? usualVerdicts(own, "evaluators")[0];
      if (!reference || !verdict) return [];
      return compared({ ...side, verdict, reference: { evaluator }, ...joinEvaluators(own, verdict, reference.own) });
    })
    .filter(({ cases }) => cases > 0);
}

/** A judge's name, with its standard if that is the first or a variant, whose results are not those of the judge as it comes. */
export function judgeText(judge: string, standard: string | undefined): string {
  return standard === FIRST_STANDARD || variantIn(standard ?? "") ? `${judge} ${standard}` : judge;
}

/** What is stored, for a message that has to say what could be compared. */
export function storedText(results: readonly ComparableRun[]): string {
  return distinct(
    results.map(({ judge, standard, evaluator }) => `${judgeText(judge, standard)} by ${evaluator}`),
  ).join(", ");
}

/** One judge's results by one evaluator, under one standard. */
function sides(results: readonly ComparableRun[]) {
  const bySide = groupBy(results, ({ judge, standard, evaluator }) => JSON.stringify([judge, standard, evaluator]));
  return [...bySide.values()].flatMap((own) =>
    own.slice(0, 1).map(({ judge, standard, evaluator, type, guidance, variant }) => ({
      judge,
      standard,
      evaluator,
      type,
      guidance,
      variant,
      own,
    })),
  );
}

function usualVerdicts(results: readonly ComparableRun[], reference: ReferenceKind): string[] {
  return distinct(
    results.flatMap(({ verdicts }) =>
      [...verdicts].flatMap(([name, { usualFor }]) => (usualFor.includes(reference) ? name : [])),
    ),
  );
}

export function compared(joined: Joined): Comparison {
  const { cases, scale, drafting, type: _type, guidance: _guidance, variant: _variant, ...about } = joined;
  return { ...about, drafted_from: drafting?.length, ...agreementOf(cases, scale) };
}
