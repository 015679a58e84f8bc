import { distinct, lastOfEach } from "../collections.ts";
import type { Step } from "../conversation/step.ts";
import type { Label } from "../ports/labels.ts";
import type { Run } from "../run/run.ts";
import type { ComparedCase, Scale } from "./agreement.ts";
import type { JoinedCases } from "./join.ts";
import type { ComparableRun, Judgment } from "./judgments.ts";

/** Where labels come from. A reader gives `marks`, and `random` are those of them that the queue drew. */
export const LABEL_SOURCES = ["marks", "random", "sheets", "feedback"] as const;
export type LabelSource = (typeof LABEL_SOURCES)[number];

/** A verdict that can be given the right answer. */
export interface Labellable {
  /** What a label of it is stored under. */
  key: Label["verdict"];
  name: string;
  scale: Scale;
  judgment: Judgment;
  /** Equal for the verdicts of other runs that were asked the same about the same, to which its label also applies. */
  question: string;
}

/** The right answer to a question, wherever it came from. */
export interface RightAnswer extends Pick<Label, "conversation" | "reason" | "labelledAt"> {
  question: string;
  answer: string[];
  source: LabelSource;
}

/** Whether two answers are the same class, or the same set of codes. */
export function isSameAnswer(one: readonly string[], other: readonly string[]): boolean {
  return one.length === other.length && one.every((value) => other.includes(value));
}

/** Whether the judge gave the reference's answer. An abstention is not that. */
export function isRight({ state, judged, expected }: ComparedCase): boolean {
  return state === "answered" && isSameAnswer(judged, expected);
}

/** Each run finds its own targets, so a label on one says nothing of another run's. */
function questionOf(result: ComparableRun, name: string, { item, run }: Judgment): string {
  const own = result.verdicts.get(name)?.notBetweenEvaluators && run;
  return JSON.stringify([result.type, result.question, name, item, own]);
}

/** The verdicts of a run that can be given the right answer. */
export function labellablesOf({ closing }: Run, result: ComparableRun): Labellable[] {
  const places = new Map(closing?.verdicts.map(({ name, item }, place) => [JSON.stringify([name, item]), place]));
  return [...result.verdicts].flatMap(([name, { scale, judgments }]) =>
    judgments.map((judgment) => {
      const place = scale.kind === "codes" ? undefined : places.get(JSON.stringify([name, judgment.item]));
      return { key: place ?? name, name, scale, judgment, question: questionOf(result, name, judgment) };
    }),
  );
}

/** What a label says is right. A bare "disagree" says so only where there is one other answer. */
export function rightAnswerOf(label: Label, { question, scale, judgment }: Labellable): RightAnswer | undefined {
  const { conversation, agrees, reason, labelledAt } = label;
  const others = scale.values.filter((value) => !judgment.judged.includes(value));
  const implied = agrees ? judgment.judged : scale.kind !== "codes" && others.length === 1 ? others : undefined;
  const answer = label.answer ?? (agrees !== undefined && judgment.state === "answered" ? implied : undefined);
  const source = label.source === "sheet" ? "sheets" : (label.source ?? "marks");
  return answer && { conversation, question, answer, source, reason, labelledAt };
}

/**
 * What the labels on a run's parts say of its whole, as those on targets do of `success`. Each is dated before any label that
 * was given on the whole itself.
 */
export function impliedAnswers(result: ComparableRun, given: readonly RightAnswer[]): RightAnswer[] {
  const latest = new Map(given.toSorted((a, b) => a.labelledAt - b.labelledAt).map((one) => [one.question, one]));
  return [...result.verdicts].flatMap(
    ([
      name,
      {
        byParts,
        judgments: [whole],
      },
    ]) => {
      if (!byParts || !whole) return [];
      const parts = (result.verdicts.get(byParts.name)?.judgments ?? []).map((part) =>
        latest.get(questionOf(result, byParts.name, part)),
      );
      const answer = byParts.answer(parts.map((part) => part?.answer[0]));
      const labelled = parts.flatMap((part) => part ?? []);
      if (!answer || !labelled[0]) return [];
      return {
        ...labelled[0],
        question: questionOf(result, name, whole),
        answer: [answer],
        reason: distinct(labelled.flatMap(({ reason }) => reason ?? [])).join("\n") || undefined,
        labelledAt: labelled[0].labelledAt - Number.MAX_SAFE_INTEGER / 2,
      };
    },
  );
}

/**
 * What feedback says of a run that saw all the work before it and none of the feedback itself. The latest word of each
 * source on each step stands, and any that is negative means failure.
 */
export function feedbackAfter(
  seen: readonly Step[],
  now: readonly Step[],
): { value: "positive" | "negative"; reason: string | undefined } | undefined {
  if (seen.some(({ kind }) => kind === "feedback")) return undefined;
  const later = now.slice(seen.length);
  const work = later.findIndex(({ kind }) => kind !== "feedback");
  const pieces = later.slice(0, work < 0 ? undefined : work).filter((step) => step.kind === "feedback");
  const standing = lastOfEach(pieces, ({ source, about }) => JSON.stringify([source, about]));
  const decisive = standing.find(({ value }) => value === "negative") ?? standing.at(-1);
  return decisive && { value: decisive.value, reason: [decisive.source, decisive.text].filter(Boolean).join(": ") };
}

/** Sets right answers beside one judge's verdicts of a name. Of several for one thing the latest stands, against the latest run. */
export function joinAnswers(
  results: readonly ComparableRun[],
  verdict: string,
  answers: readonly RightAnswer[],
): JoinedCases | undefined {
  const asked = new Map(
    results
      .toSorted((a, b) => a.openedAt - b.openedAt)
      .flatMap((result) =>
        (result.verdicts.get(verdict)?.judgments ?? []).map((one) => [questionOf(result, verdict, one), one] as const),
      ),
  );
  const cases = new Map<string, ComparedCase>();
  for (const { question, answer, reason } of answers.toSorted((a, b) => a.labelledAt - b.labelledAt)) {
    const judgment = asked.get(question);
    if (!judgment) continue;
    cases.set(caseKeyOf(judgment), { ...judgment, expected: answer, expected_reason: reason });
  }
  const scales = results.flatMap(({ verdicts }) => verdicts.get(verdict)?.scale ?? []);
  const scale = scales[0] && { ...scales[0], values: distinct(scales.flatMap(({ values }) => values)) };
  return scale && cases.size > 0 ? { scale, cases: [...cases.values()], unused_labels: [], unpaired: 0 } : undefined;
}

/** What a case is about, whichever run judged it. */
export function caseKeyOf({ conversation, item }: Pick<Judgment, "conversation" | "item">): string {
  return JSON.stringify([conversation, item]);
}
