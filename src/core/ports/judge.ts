import type { z } from "zod";
import type { JudgeAgreement } from "../agreement/judgments.ts";
import type { JudgeFigures, RunFigures } from "../analytics/run-figures.ts";
import type { JudgedRequest } from "../cases.ts";
import type { Doubt } from "../conversation/citations.ts";
import type { Conversation } from "../conversation/conversation.ts";
import type { WindowSelection } from "../conversation/window.ts";
import type { PriceList } from "../ledger/prices.ts";
import type { Query, Tool } from "../navigation/navigator.ts";
import type { JudgeFinding } from "../patterns/pattern.ts";
import type { Failure } from "../run/call.ts";
import type { Frame, RunRecord, StageRecord } from "../run/record.ts";
import type { Closing } from "../run/run.ts";
import type { Limits } from "../run/spec.ts";
import type { Headline, ReportForm, Section } from "../view.ts";
import type { JudgeDocument, JudgeEntry, LibraryEntry } from "./judge-input.ts";

/** All that a stage may know. It is pinned when the run opens, so every function of it gives the same on any machine. */
export interface Context<Options = unknown> {
  /** At the run's head, with what is hidden already gone. Empty when the subject is a document. */
  conversation: Conversation;
  /** The talks to judge, if not all. The conversation then holds nothing later. */
  window?: WindowSelection | undefined;
  /** The subject of a judge that reads no conversation. */
  document: unknown;
  /** The conversation had ended at this head, so no later round will come. */
  final?: boolean | undefined;
  options: Options;
  prices: PriceList;
  limits: Limits;
  /** The stages that this one needs, directly or not. They have all ended, though perhaps not well. */
  stages: readonly StageRecord[];
}

export interface WantedCall<Task> {
  /** Names the call within its stage, and should stay the same as the conversation grows. */
  key: string;
  /** What the call is about, as JSON: ids, never a transcript. */
  task: Task;
}

/** A call that has ended, with its checked answer or its failure. */
export type EndedCall<Task, Checked> = WantedCall<Task> &
  ({ ok: true; value: Checked } | { ok: false; failure: Failure });

/** What a stage came to. Failed calls and the checks' doubts are added to its note for it. */
export interface StageResult<F extends Frame> {
  frames: F[];
  /** What was dropped or not covered. Any note makes the stage `partial`. */
  notes?: readonly string[];
  /** The stage has no result to speak of. One whose every call failed is failed unless this is false. */
  failed?: boolean;
  mode?: "single" | "stream";
  coverage?: Record<string, number>;
}

/** An answer read from a model's text, or why it could not be. */
export type ParsedAnswer<Answer> = { ok: true; answer: Answer } | { ok: false; why: string };

/** How a stage's calls are put to an evaluator, and how far the answers are believed. Workers run these. */
export interface Ask<Options = unknown, Task = unknown, Answer = unknown, Checked = unknown> {
  /** The fixed start of every prompt. */
  instructions: string;
  answer: z.ZodType<Answer>;
  /** Whether an invalid answer goes back to the model with its errors. If not, it is final. */
  repair: boolean;
  /** The stage whose evaluator answers this one too, where the plan names none for it. */
  plannedLike?: string;
  /** A run has this stage only if its plan names it. */
  optional?: true;
  /** What the judge would like of a model. An evaluator's own settings and limits come first. */
  model?: { temperature?: number; maxTokens?: number; maxTurns?: number };
  /** The rest of the prompt. It holds nothing that moves with the head, or the call could never be reused. */
  material(context: Context<Options>, task: Task): string;
  tools?(context: Context<Options>, task: Task): Tool[];
  /** Replaces the forgiving default, which finds JSON inside prose and code fences. */
  read?(text: string, context: Context<Options>): ParsedAnswer<Answer>;
  /** Keeps what the record bears out. The result is stored as JSON. */
  check(context: Context<Options>, task: Task, answer: Answer, review: CheckInput): Checked;
  /** What the `rules` evaluator answers. A stage without it needs a model. */
  byRules?(context: Context<Options>, task: Task): Answer;
  /** All that `byRules` and `check` read beside the task. While each is the same object, their outcome is kept. */
  rulesRead?(context: Context<Options>, task: Task): unknown[];
  /** For estimates: the share of its calls that remain when a model, and not rules, has answered the stages before. */
  callsAfterModel?: number;
}

/** What a check is given beside the answer. */
export interface CheckInput {
  doubt: Doubt;
  /** What the evaluator looked at. */
  queries: readonly Query[];
}

/** One part of a judgment. Without `ask` it is computed. */
export interface Stage<
  Options = unknown,
  F extends Frame = Frame,
  Task = unknown,
  Answer = unknown,
  Checked = unknown,
> {
  name: string;
  /** The stages that must end first. One that the run does not have is passed over. */
  needs: readonly Stage<Options>[];
  ask?: Ask<Options, Task, Answer, Checked>;
  /**
   * Called when the stage may start, and again whenever all its calls have ended, with them in the order asked.
   * It returns calls not yet made, or its result: one shape for a computed stage, a fan-out and a scan.
   */
  step(
    context: Context<Options>,
    ended: readonly EndedCall<Task, Checked>[],
  ): { calls: WantedCall<Task>[] } | StageResult<F>;
}

/** One thing that a run decided, in the form that every judge shares: for export, analytics and agreement. */
export interface Verdict {
  /** What was evaluated, from a small fixed set: `achievement`, `grade`. */
  name: string;
  /** Which one, where a run has several: a target, a criterion, a reply. */
  item?: string;
  /** From a small fixed set. */
  label?: string;
  score?: number;
  /** The evaluator's own estimate, from 0 to 1, that what it judged is right. */
  confidence?: number;
  /** That estimate is well on the side of the label. */
  sure?: boolean | undefined;
  /** May hold words from the conversation. */
  reason?: string;
  /** Why there is no score. A failure is never a score. */
  error?: string;
}

export interface RunConclusion {
  summary: Record<string, unknown>;
  outcomes: Frame[];
  verdicts: Verdict[];
  /** More rounds cannot change it, so its policy stops asking. */
  settled: boolean;
}

/** A way of judging, as pure functions: all that any other part needs to know of it. */
export interface Judge<Options = unknown> {
  type: string;
  /** Its entry under `judges`. One that is `built_in` needs none, and one with `none` cannot be named by a policy. */
  entry: JudgeEntry | "built_in" | "none";
  /** Null for a judge that reads only stored conversations. */
  document: JudgeDocument | null;
  library?: LibraryEntry;
  /** It can judge a window of a conversation, and takes references as its option `sources`. */
  takesWindowAndReferences?: true;
  /** What a run is told when it is asked for, such as a rubric. It is pinned as JSON. */
  options: z.ZodType<Options>;
  /** In an order where each comes after those it needs. */
  stages(options: Options): readonly Stage<Options>[];
  /** What its options put in place of its own prompt, if anything. Such runs are of another standard. */
  ownPrompt?(options: Options): string | undefined;
  /** Whether it may put its verdict off until the final round, which its policy then judges unasked. */
  mayWait?(options: Options): boolean;
  /** Given every stage, failed ones too. */
  conclude(context: Context<Options>): RunConclusion;
  /** What analytics counts of a run that did not fail. Its verdicts are kept beside this, whatever the judge. */
  figures(closing: Closing, stages: readonly StageRecord[], options: Options): JudgeFigures;
  /** What went wrong in a run that counts, for patterns. `read` gives the conversation as the run saw it. */
  findings?(
    closing: Closing,
    stages: readonly StageRecord[],
    read: () => Promise<Conversation>,
  ): Promise<JudgeFinding[]>;
  /** Figures that an earlier release stored, as today's totals may use them. */
  upgradeFigures?(figures: RunFigures): RunFigures;
  agreement: JudgeAgreement<Options>;
  /** A closed run as its report, for the terminal and the pages. It may have failed, or be an earlier release's. */
  view(run: RunRecord, form: ReportForm): Section[];
  /** A closed run in a few words, for lists. It is given the run without its stages. */
  headline(run: RunRecord): Headline;
  /** What a closed run found to have been asked for, from which cases are made. */
  requests?(run: RunRecord): JudgedRequest[];
  /** The name of a failure code in its figures, given the options of each configured judge of its type. */
  codeName?(failure: { taxonomy: string; code: string }, configured: readonly Options[]): string | undefined;
}

/** The record of an earlier stage, typed by that stage. */
export function recordOf<F extends Frame>(
  context: Pick<Context, "stages">,
  stage: Stage<never, F>,
): StageRecord<F> | undefined {
  return context.stages.find((record): record is StageRecord<F> => record.stage === stage.name);
}

/** The frames of an earlier stage, or none if the run does not have it. */
export function framesOf<F extends Frame>(context: Pick<Context, "stages">, stage: Stage<never, F>): readonly F[] {
  return recordOf(context, stage)?.frames ?? [];
}

/** The names of all the stages that a stage needs, directly or not. */
export function needsOf(stage: Stage): Set<string> {
  return new Set(stage.needs.flatMap((need) => [need.name, ...needsOf(need)]));
}
