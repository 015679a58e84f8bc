import { digestOf } from "../digest.ts";
import type { Judge, Verdict } from "../ports/judge.ts";
import { withVariant } from "../run/guidance.ts";
import { isDocumentId, type Run } from "../run/run.ts";
import { evaluatorNameOf } from "../run/spec.ts";
import type { Scale } from "./agreement.ts";

/** What a judge said of one thing. */
export interface Judgment {
  /** What its owner calls the conversation, trace or file. */
  subject: string;
  /** The target, criterion or reply, where a run has several. */
  item?: string | undefined;
  /** What the pages call that, where it is a step: `s46`. */
  item_label?: string | undefined;
  conversation: string;
  run: number;
  /** An abstention is the judge's own "cannot tell". A failure is no usable answer. */
  state: "answered" | "abstained" | "failed";
  /** One class, or any number of codes. Empty unless answered. */
  judged: string[];
  reason?: string | undefined;
  /** The evaluator's own estimate that what it judged is right, and whether that is well on the side of its answer. */
  confidence?: number | undefined;
  sure?: boolean | undefined;
  /** The reply, if it is from a file of replies. */
  text?: string | undefined;
}

/** A judgment, less what it is about. */
export type JudgeDecision = Omit<Judgment, "subject" | "conversation" | "run">;

/** What a verdict can be compared with: labels of whole subjects, labels that name items, or another evaluator. */
export type ReferenceKind = "subjects" | "items" | "evaluators";

/** A verdict that `agreement` can compare. */
export interface ComparableVerdict<Options = unknown> {
  name: string;
  scale(options: Options): Scale;
  /** The references that it is compared with unless another verdict is named. Of several, the one that fits most wins. */
  usualFor: readonly ReferenceKind[];
  /** Why two evaluators cannot be compared on it, and what to compare instead. */
  notBetweenEvaluators?: string;
  /** What feedback on a conversation says that this should have been. */
  byFeedback?: Record<"positive" | "negative", string>;
  /** What it should have been, if that follows from the right answers to all of a run's verdicts of another name, or to some. */
  byParts?: { name: string; answer(parts: readonly (string | undefined)[]): string | undefined };
  /** What a run decided. By default, one thing for each of its verdicts of this name. */
  decisions?(run: Run): JudgeDecision[];
}

export interface JudgeAgreement<Options = unknown> {
  verdicts: readonly ComparableVerdict<Options>[];
  /** What a run was asked, such as its rubric. Two evaluators are compared only where this is equal. */
  question(options: Options): unknown;
  /** What tells its runs by hand apart, which are all filed under its type. */
  name?(options: Options): string;
  /** Runs of different standards are measured apart. */
  standard?(run: Run): string;
  /** A document is the same subject for as long as it keeps its title, as a file is when it is edited. */
  knownByTitle?: true;
}

/** The labels by which a judge declines to decide. */
export const UNDECIDED = ["inconclusive", "cannot_verify", "continue"];

/** What a closed run said under one verdict. */
export function judgmentsOf(run: Run, { name, decisions }: Pick<ComparableVerdict, "name" | "decisions">): Judgment[] {
  const about = judgedSubjectOf(run);
  const labels = itemLabelsOf(run);
  return (decisions?.(run) ?? verdictsNamed(run, name).map(decisionOf)).map((decision) => ({
    ...about,
    ...decision,
    item_label: labels.get(decision.item),
  }));
}

/** By item: the label of the step that it is, where the run's outcomes give one. */
export function itemLabelsOf({ closing }: Run): ReadonlyMap<unknown, string> {
  const outcomes = (closing?.outcomes ?? []) as { node?: string; label?: string }[];
  return new Map(outcomes.flatMap(({ node, label }) => (node && label ? [[node, label]] : [])));
}

export function verdictsNamed({ closing }: Run, name: string): Verdict[] {
  return closing?.verdicts.filter((verdict) => verdict.name === name) ?? [];
}

/** What a run is about, and where it is found. */
export function judgedSubjectOf({
  conversation,
  number,
  title,
}: Run): Pick<Judgment, "subject" | "conversation" | "run"> {
  return { subject: (isDocumentId(conversation) && title) || conversation, conversation, run: number };
}

/** A verdict whose label is its answer. */
export function decisionOf({ item, label, error, reason, confidence, sure }: Verdict): JudgeDecision {
  const said = { reason, confidence, sure };
  if (UNDECIDED.includes(label ?? error ?? "")) return { item, state: "abstained", judged: [], ...said };
  if (label === undefined) return { item, state: "failed", judged: [], reason };
  return { item, state: "answered", judged: [label], ...said };
}

/** What agreement needs of a closed run. */
export interface ComparableRun {
  /** Its name under `judges`; for one run by hand, what its judge calls it. */
  judge: string;
  type: string;
  standard: string | undefined;
  variant: string | undefined;
  guidance: string | undefined;
  evaluator: string;
  /** What was judged, as it stays while it changes: a conversation's id, a trace's id, or a file's path. */
  subject: string;
  /** The file that it came from. */
  file: string | undefined;
  /** Equal for runs that were asked the same about the same. */
  question: string;
  openedAt: number;
  verdicts: Map<
    string,
    Pick<ComparableVerdict, "usualFor" | "notBetweenEvaluators" | "byFeedback" | "byParts"> & {
      scale: Scale;
      judgments: Judgment[];
    }
  >;
}

export function comparableRunOf({ agreement }: Judge, run: Run): ComparableRun {
  const { spec, conversation } = run;
  const isDocument = isDocumentId(conversation);
  return {
    judge: (spec.judge === spec.type && agreement.name?.(spec.options)) || spec.judge,
    type: spec.type,
    standard: withVariant(agreement.standard?.(run) ?? "", spec.variant) || undefined,
    variant: spec.variant,
    guidance: spec.guidance,
    evaluator: evaluatorNameOf(spec),
    subject: (isDocument && agreement.knownByTitle && run.title) || conversation,
    file: isDocument ? run.title : run.attributes.file,
    question: digestOf([conversation, run.head.round, agreement.question(spec.options)]),
    openedAt: run.openedAt,
    verdicts: new Map(
      agreement.verdicts.flatMap((verdict) => {
        const judgments = judgmentsOf(run, verdict);
        return judgments.length > 0
          ? [[verdict.name, { ...verdict, scale: verdict.scale(spec.options), judgments }]]
          : [];
      }),
    ),
  };
}
