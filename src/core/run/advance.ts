import { groupBy, keeper, memoized, sumOf } from "../collections.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { shortfallText } from "../conversation/gaps.ts";
import { messageOf } from "../errors.ts";
import type { Ask, Context, EndedCall, Judge, RunConclusion, Stage, StageResult } from "../ports/judge.ts";
import { counted } from "../text.ts";
import { kitOf } from "./answers.ts";
import { type Call, type CallOutcome, end, type Failure, newCall } from "./call.ts";
import { withVariant } from "./guidance.ts";
import { checkAnswer, contextOf } from "./question.ts";
import type { Frame, StageRecord } from "./record.ts";
import { type Closing, deadlineOf, type Run } from "./run.ts";
import { queueOf } from "./spec.ts";
import { stageRecord } from "./stage-record.ts";

/** An open run as the store holds it. */
export interface RunState {
  run: Run;
  judge: Judge;
  conversation: Conversation;
  /** The stages that have ended. */
  stages: readonly StageRecord[];
  /** Every call of the stages that have not, in the order asked. */
  calls: readonly Call[];
}

/** What is new in a run. */
export interface Progress {
  /** Calls to send, and calls given up on. */
  calls: Call[];
  stages: StageRecord[];
  closing: Closing | undefined;
}

/** A stage that goes on asking so far past the ceiling may never stop. */
const REFUSALS_BORNE = 1000;

const TOO_LATE: Failure = {
  code: "deadline",
  message: "the run reached its deadline (judge.run_timeout) before an answer came",
};

/**
 * Takes a run as far as it can go now. It depends only on what is stored, not on which message prompted it, so messages
 * may come twice or in any order. Past the deadline every outstanding call fails, and the run always closes.
 */
export function advance(state: RunState, now: number): Progress {
  const { run, judge, conversation } = state;
  const stages = judge.stages(run.spec.options).filter(({ name, ask }) => !ask?.optional || run.spec.plan[name]);
  const callsOf = groupBy(state.calls, (call) => call.stage);
  const ended = new Map(state.stages.map((record) => [record.stage, record]));
  const isOpen = (stage: Stage): boolean => stages.some(({ name }) => name === stage.name) && !ended.has(stage.name);
  const records = (): StageRecord[] => stages.flatMap((stage) => ended.get(stage.name) ?? []);
  const progress: Progress = { calls: [], stages: [], closing: undefined };

  for (const stage of stages) {
    if (!isOpen(stage) || stage.needs.some(isOpen)) continue;
    const before = callsOf.get(stage.name) ?? [];
    const context = contextOf(run, conversation, records(), stage);
    const room = roomFor(run, stage, [...ended.values()], callsOf);
    const inPlace = rulesInPlace(run, stage, context);
    const { calls, result } = advanceStage(run, stage, context, { before, room, inPlace }, now);
    callsOf.set(stage.name, [...calls]);
    progress.calls.push(
      ...calls.filter((call, index) => call !== before[index] && !(result && inPlace && call.outcome?.ok)),
    );
    if (!result) continue;
    const record = stageRecord(run, stage.name, result, calls, now);
    ended.set(stage.name, record);
    progress.stages.push(record);
  }
  if (!stages.some(isOpen)) progress.closing = close(run, judge, contextOf(run, conversation, records()), now);
  return progress;
}

const outcomeKeeperOf = memoized((_ask: Ask) => keeper<CallOutcome>());

/** Ends a call without a worker. */
type InPlace = (call: Call, now: number) => Call;

/**
 * In a run that follows another and reuses, `rules` answer here, and the stage's record is all that is kept of it. Storing
 * and sending a call takes far longer than answering it. An outcome is kept in memory while all that it read is the same.
 * A call that they break on goes to a worker, which meets the same fault and reports it.
 */
function rulesInPlace(run: Run, { name, ask }: Stage, context: Context): InPlace | undefined {
  const { evaluator, kit } = run.spec.plan[name] ?? {};
  if (!run.spec.reuse || run.number <= 1 || evaluator?.kind !== "rules" || !ask?.byRules || kitOf(ask) !== kit)
    return undefined;
  return (call, now) => {
    try {
      const read = [...(ask.rulesRead?.(context, call.task) ?? []), JSON.stringify(call.task)];
      const outcome = outcomeKeeperOf(ask)(read, () =>
        checkAnswer({ run, ask, context, evaluator }, call, ask.byRules?.(context, call.task), { queries: [] }),
      );
      return outcome.ok ? end({ ...call, attempt: 1 }, outcome, now) : call;
    } catch {
      return call;
    }
  };
}

/** How many calls a stage may have in all, beside those of the other stages. Rules cost nothing, and have no ceiling. */
function roomFor(
  { spec }: Run,
  stage: Stage,
  ended: readonly StageRecord[],
  callsOf: ReadonlyMap<string, readonly Call[]>,
): number {
  const isPaid = (name: string): boolean => spec.plan[name]?.evaluator.kind !== "rules";
  if (spec.maxCalls === undefined || !isPaid(stage.name)) return Number.POSITIVE_INFINITY;
  const others = Object.keys(spec.plan).filter((name) => name !== stage.name && isPaid(name));
  return (
    spec.maxCalls -
    sumOf(others, (name) => {
      const { calls } = ended.find((record) => record.stage === name) ?? {};
      return calls ? calls.made + calls.reused : (callsOf.get(name)?.length ?? 0);
    })
  );
}

function overCeiling({ spec }: Run): Failure {
  return {
    code: "ceiling",
    message: `the run reached its ceiling of ${counted(spec.maxCalls ?? 0, "call")} (judge.max_calls)`,
  };
}

function advanceStage(
  run: Run,
  stage: Stage,
  context: Context,
  { before, room, inPlace }: { before: readonly Call[]; room: number; inPlace: InPlace | undefined },
  now: number,
): { calls: readonly Call[]; result?: StageResult<Frame> } {
  const late = now >= deadlineOf(run);
  let calls = before;
  try {
    for (;;) {
      if (late) calls = calls.map((call) => (call.outcome ? call : end(call, { ok: false, failure: TOO_LATE }, now)));
      const ended = calls.flatMap(asEnded);
      if (ended.length < calls.length) return { calls };
      const next = stage.step(context, ended);
      if ("frames" in next) return { calls, result: next };
      const assigned = run.spec.plan[stage.name];
      const keys = new Set([...calls, ...next.calls].map((call) => call.key));
      if (!assigned || next.calls.length === 0 || keys.size < calls.length + next.calls.length) {
        throw new Error("it asked for calls that cannot be made");
      }
      const place = (index: number) => ({
        stage: stage.name,
        order: ended.length + index,
        queue: queueOf(assigned.evaluator),
      });
      if (ended.length > room + REFUSALS_BORNE) return { calls, result: { frames: [], failed: true } };
      const asked = next.calls.map((wanted, index) => newCall(run, place(index), wanted, now));
      const unfunded = assigned.optional && run.unfunded?.[queueOf(assigned.evaluator)];
      const failure: Failure = unfunded ? { code: "budget", message: unfunded } : overCeiling(run);
      const isMade = ({ order }: Call): boolean => !unfunded && order < room;
      const make = (call: Call): Call => (inPlace && !late ? inPlace(call, now) : call);
      calls = [...calls, ...asked.map((call) => (isMade(call) ? make(call) : end(call, { ok: false, failure }, now)))];
    }
  } catch (error) {
    // A fault in one judge must fail its stage, not keep the run open.
    return { calls, result: { frames: [], failed: true, notes: [`the stage broke: ${messageOf(error)}`] } };
  }
}

function asEnded({ key, task, outcome }: Call): EndedCall<unknown, unknown>[] {
  if (!outcome) return [];
  return [outcome.ok ? { key, task, ok: true, value: outcome.value } : { key, task, ...outcome }];
}

const NO_CONCLUSION: RunConclusion = { summary: {}, outcomes: [], verdicts: [], settled: false };

function close(run: Run, judge: Judge, context: Context, closedAt: number): Closing {
  const erased = run.erased && `retention had erased all up to round ${run.erased}`;
  const note = [shortfallText(run), erased].filter(Boolean).join("; ") || undefined;
  const any = (status: string): boolean => context.stages.some((record) => record.status === status);
  const status = any("failed") ? "failed" : any("partial") || run.missing ? "partial" : "complete";
  try {
    const found = judge.conclude(context);
    const { standard } = found.summary;
    const varied = typeof standard === "string" && { standard: withVariant(standard, run.spec.variant) };
    return { ...found, summary: { ...found.summary, ...varied }, status, note, closedAt };
  } catch (error) {
    return { ...NO_CONCLUSION, status: "failed", note: `the judge broke: ${messageOf(error)}`, closedAt };
  }
}
