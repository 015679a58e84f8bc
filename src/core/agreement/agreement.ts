import { distinct, sumOf } from "../collections.ts";
import type { Judgment } from "./judgments.ts";
import {
  type CalibrationFigures,
  calibrationOf,
  confusionMatrix,
  type IntervalEstimate,
  kappa,
  proportion,
  type Retrieval,
  retrieval,
  retrievalOf,
} from "./statistics.ts";

/** The answers that a verdict can have: one of some classes, one of some numbers, or any set of some codes. */
export interface Scale {
  kind: "classes" | "grades" | "codes";
  values: readonly string[];
  /** Other names for values, such as a code's own. */
  aliases?: Record<string, string>;
  /** The values that say that what was judged is right. An evaluator's `confidence` is the chance of one of them. */
  right?: readonly string[] | undefined;
}

/** A judgment beside what the reference says of the same thing. */
export interface ComparedCase extends Judgment {
  expected: string[];
  /** The reference's own reason. */
  expected_reason?: string | undefined;
  /** Of a label that was drawn at random. */
  draw?: number | undefined;
}

/** How far a judge agrees with a reference. Every figure is over the cases that it answered. */
export interface Agreement {
  kind: Scale["kind"];
  cases: number;
  answered: number;
  agreed: number;
  /** For codes, the share of cases with exactly the same set. */
  accuracy: IntervalEstimate | null;
  /** What always giving the reference's commonest answer would score on the same cases. */
  baseline: { answer: string[]; accuracy: number } | null;
  /** Absent for codes, each of which has its own. */
  kappa?: IntervalEstimate | null;
  weighted_kappa?: IntervalEstimate | null;
  /** Rows are the reference's classes and columns the judge's, in the order of `classes`. */
  matrix?: number[][];
  classes: (Retrieval & { name: string; kappa?: IntervalEstimate | null })[];
  /** For codes: all of them counted together. */
  pooled?: Retrieval;
  /** Absent unless the evaluator gave estimates. */
  confidence?: ConfidenceFigures | undefined;
  disagreements: ComparedCase[];
  abstentions: ComparedCase[];
  failures: ComparedCase[];
}

/** What the evaluator's own estimates were worth. */
export interface ConfidenceFigures extends CalibrationFigures {
  sure: number;
  /** Of all the cases, so an abstention or a failure is not sure. */
  sure_share: IntervalEstimate | null;
  sure_agreed: number;
  sure_accuracy: IntervalEstimate | null;
}

export const PASS_FAIL: Scale = { kind: "classes", values: ["passed", "failed"], right: ["passed"] };

const keyOf = (answer: readonly string[]): string => JSON.stringify(answer.toSorted());

/** Measures agreement. Abstentions and failed judgments are set apart, and count neither as right nor as wrong. */
export function agreementOf(cases: readonly ComparedCase[], { kind, values, right }: Scale): Agreement {
  const answered = cases.filter(({ state }) => state === "answered");
  const disagreements = answered.filter(({ expected, judged }) => keyOf(expected) !== keyOf(judged));
  const agreed = answered.length - disagreements.length;
  const used = new Set(answered.flatMap(({ expected, judged }) => [...expected, ...judged]));
  const isShown = (name: string) => used.has(name) || kind === "grades" || values.length === 2;
  const names = distinct([...values, ...used]).filter(isShown);
  const distance = ({ expected, judged }: ComparedCase) => Math.abs(Number(expected[0]) - Number(judged[0]));
  return {
    kind,
    cases: cases.length,
    answered: answered.length,
    agreed,
    accuracy: proportion(agreed, answered.length),
    baseline: baselineOf(answered),
    ...(kind === "codes" ? byCode(answered, names) : byClass(answered, names, kind === "grades")),
    confidence: right && confidenceOf(cases, answered, disagreements, right),
    disagreements: kind === "grades" ? disagreements.toSorted((a, b) => distance(b) - distance(a)) : disagreements,
    abstentions: cases.filter(({ state }) => state === "abstained"),
    failures: cases.filter(({ state }) => state === "failed"),
  };
}

function confidenceOf(
  cases: readonly ComparedCase[],
  answered: readonly ComparedCase[],
  disagreements: readonly ComparedCase[],
  right: readonly string[],
): ConfidenceFigures | undefined {
  const forecasts = answered.flatMap(({ confidence, expected }) =>
    confidence === undefined ? [] : { confidence, isRight: expected.every((value) => right.includes(value)) },
  );
  if (forecasts.length === 0) return undefined;
  const countSure = (own: readonly ComparedCase[]) => own.filter(({ sure }) => sure).length;
  const sure = countSure(answered);
  const agreed = sure - countSure(disagreements);
  return {
    sure,
    sure_share: proportion(sure, cases.length),
    sure_agreed: agreed,
    sure_accuracy: proportion(agreed, sure),
    ...calibrationOf(forecasts),
  };
}

function baselineOf(cases: readonly ComparedCase[]): Agreement["baseline"] {
  const counts = new Map<string, number>();
  for (const key of cases.map(({ expected }) => keyOf(expected)).sort()) counts.set(key, (counts.get(key) ?? 0) + 1);
  const [commonest] = [...counts].sort(([, a], [, b]) => b - a);
  return commonest ? { answer: JSON.parse(commonest[0]), accuracy: commonest[1] / cases.length } : null;
}

function byClass(cases: readonly ComparedCase[], names: readonly string[], isOrdered: boolean) {
  const matrix = confusionMatrix<string | undefined>(
    names,
    cases.map(({ expected, judged }) => [expected[0], judged[0]]),
  );
  return {
    kappa: kappa(matrix),
    ...(isOrdered && names.length > 2 && { weighted_kappa: kappa(matrix, names.map(Number)) }),
    matrix,
    classes: names.map((name, index) => ({ name, ...retrievalOf(matrix, index) })),
  };
}

/** Each code is a yes-or-no question of its own, asked of every case. */
function byCode(cases: readonly ComparedCase[], names: readonly string[]) {
  const classes = names.map((name) => {
    const matrix = confusionMatrix(
      [true, false],
      cases.map(({ expected, judged }) => [expected.includes(name), judged.includes(name)]),
    );
    return { name, ...retrievalOf(matrix, 0), kappa: kappa(matrix) };
  });
  const all = (count: "expected" | "judged" | "both") => sumOf(classes, (one) => one[count]);
  return { classes, pooled: retrieval(all("expected"), all("judged"), all("both")) };
}
