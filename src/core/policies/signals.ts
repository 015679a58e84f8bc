import { distinct } from "../collections.ts";
import { readCheckOutput } from "../conversation/detect/check-output.ts";
import { checkKindOf } from "../conversation/detect/checks.ts";
import { intentOf, isCorrection } from "../conversation/detect/intent.ts";
import { gist, repeatKeyOf } from "../conversation/detect/repeats.ts";
import {
  asksPerson,
  commandsRun,
  hasFailed,
  isEdit,
  isWaiting,
  type ToolCallStep,
  type ToolResultStep,
} from "../conversation/detect/tools.ts";
import { MAIN, type RecordedStep } from "../conversation/round.ts";
import type { Step } from "../conversation/step.ts";
import { sha256 } from "../digest.ts";
import type { Usage } from "../ledger/usage.ts";
import { isKnown, totalTokens } from "../ledger/usage.ts";

/** A running count of a conversation's tokens, in constant space. */
export interface TokenCount {
  total: number;
  /** The latest model calls with what each has added, since a streamed call comes again with its final usage. */
  recent: readonly (readonly [id: string, tokens: number])[];
}

export const NO_TOKENS: TokenCount = { total: 0, recent: [] };

const CALLS_REMEMBERED = 16;

/** The count after more steps. It never goes down, so that no threshold is crossed twice. */
export function countTokens(count: TokenCount, steps: readonly RecordedStep[], weigh = totalTokens): TokenCount {
  const recent = new Map(count.recent);
  let { total } = count;
  for (const step of steps) {
    if (step.kind !== "model_call" || step.copied || !isKnown(step.usage)) continue;
    const counted = recent.get(step.id) ?? 0;
    const tokens = Math.max(weigh(step.usage), counted);
    total += tokens - counted;
    recent.delete(step.id);
    recent.set(step.id, tokens);
  }
  return { total, recent: [...recent].slice(-CALLS_REMEMBERED) };
}

/** Every reason to judge that can be seen without a model: signs of trouble, and feedback. */
export const SIGNALS = [
  "correction",
  "interrupt",
  "repeated_failure",
  "tool_loop",
  "error_burst",
  "cost_spike",
  "feedback",
] as const;
export type Signal = (typeof SIGNALS)[number];

/** A tool call as far as signals care. `key` is the same for calls that do the same. */
interface Use {
  id: string;
  key: string;
  kind: "ask" | "wait" | "edit" | "check" | "command" | "other";
}

/** What signals remember of a conversation: digests and counts, of bounded size. */
export interface SignalState {
  /** Whether the agent has done anything that could be corrected. */
  acted: boolean;
  /** Whether the person has just answered a plan or a question, which may be recorded with an interrupt after it. */
  answered?: boolean;
  /** The latest steps that were weighed, so that one sent again is not weighed twice. */
  seen: string[];
  /** Calls that wait for their results. */
  pending: Use[];
  /** The key of a command for each time that it has failed since it last worked. */
  failures: string[];
  /** The latest calls with their results, since anything changed. */
  repeats: string[];
  /** Whether each of the latest results was an error. */
  errors: boolean[];
  cost: TokenCount;
  /** How many talks have cost anything before this one, and what they cost together. */
  earlier: { talks: number; cost: number };
  /** Whether this talk has had its spike. */
  spiked: boolean;
}

const REMEMBERED = 32;
const FAILURES_IN_A_ROW = 3;
const LOOP = { times: 3, within: 12 };
const BURST = { errors: 5, within: 10 };
const SPIKE = { times: 5, afterTalks: 3, atLeast: 200_000 };

/** The state of a policy that has seen nothing, of a conversation that may have had rounds before. */
export function newSignalState(underWay: boolean): SignalState {
  const lists = { seen: [], pending: [], failures: [], repeats: [], errors: [] };
  return { acted: underWay, ...lists, cost: NO_TOKENS, earlier: { talks: 0, cost: 0 }, spiked: false };
}

/** The signals that some new steps raise. How steps are cut into rounds makes no difference. */
export function detectSignals(
  before: SignalState,
  steps: readonly RecordedStep[],
): { state: SignalState; signals: Signal[] } {
  // No list is changed in place, so a shallow copy leaves `before` as it was.
  const state = { ...before };
  const signals = steps.flatMap((step) =>
    weigh(state, { ...step, stream: step.stream ?? MAIN, talk: undefined, position: 0 } as Step),
  );
  return { state, signals: distinct(signals) };
}

function weigh(state: SignalState, step: Step): Signal[] {
  if (step.kind === "model_call" || step.kind === "reply" || step.kind === "tool_call") {
    state.acted = true;
    state.answered = false;
  }
  switch (step.kind) {
    case "input":
      return step.stream === MAIN && isNew(state, step) ? onInput(state, step.text ?? "") : [];
    case "interrupt":
      return isNew(state, step) && !state.answered ? ["interrupt"] : [];
    case "error":
      return isNew(state, step) ? burst(state, true) : [];
    case "tool_call":
      state.pending = [...state.pending.filter(({ id }) => id !== mark(step.id)), useOf(step)].slice(-REMEMBERED);
      return [];
    case "tool_result":
      return isNew(state, step) ? onResult(state, step) : [];
    case "model_call":
      return spike(state, step);
    case "feedback":
      return ["feedback"];
    default:
      return [];
  }
}

/** The person may have changed things, so what the agent does next repeats nothing. */
function onInput(state: SignalState, text: string): Signal[] {
  if (intentOf(text) === "notice") return [];
  const { cost, earlier } = state;
  if (cost.total > earlier.cost) state.earlier = { talks: earlier.talks + 1, cost: cost.total };
  state.spiked = false;
  state.repeats = [];
  return state.acted && isCorrection(text) ? ["correction"] : [];
}

function onResult(state: SignalState, result: ToolResultStep): Signal[] {
  const use = state.pending.find(({ id }) => id === mark(result.of ?? ""));
  state.pending = state.pending.filter((other) => other !== use);
  if (result.refused) {
    state.answered ||= use?.kind === "ask";
    return use?.kind === "ask" ? [] : ["interrupt"];
  }
  if (use?.kind === "wait") return [];
  // `npm test | tail` succeeds whatever the tests did.
  const failed =
    hasFailed(result) || (use?.kind === "check" && Boolean(readCheckOutput(result.text ?? "").testsFailed));
  const again = use ? [...repeatedFailure(state, use, failed), ...loop(state, use, result)] : [];
  return [...again, ...burst(state, hasFailed(result))];
}

function repeatedFailure(state: SignalState, { key, kind }: Use, failed: boolean): Signal[] {
  if (kind !== "command" && kind !== "check") return [];
  const others = state.failures.filter((other) => other !== key);
  const isRaised = failed && state.failures.length - others.length + 1 >= FAILURES_IN_A_ROW;
  state.failures = failed && !isRaised ? [...state.failures, key].slice(-REMEMBERED) : others;
  return isRaised ? ["repeated_failure"] : [];
}

function loop(state: SignalState, { key, kind }: Use, result: ToolResultStep): Signal[] {
  const made = mark(key + gist(result));
  const same = state.repeats.filter((other) => other === made);
  const kept = kind === "edit" && !hasFailed(result) ? same : state.repeats;
  const isRaised = same.length + 1 >= LOOP.times;
  state.repeats = isRaised ? [] : [...kept, made].slice(1 - LOOP.within);
  return isRaised ? ["tool_loop"] : [];
}

function burst(state: SignalState, isError: boolean): Signal[] {
  const errors = [...state.errors, isError].slice(-BURST.within);
  const isRaised = errors.filter(Boolean).length >= BURST.errors;
  state.errors = isRaised ? [] : errors;
  return isRaised ? ["error_burst"] : [];
}

function spike(state: SignalState, call: Step): Signal[] {
  state.cost = countTokens(state.cost, [call], asInputTokens);
  const { talks, cost } = state.earlier;
  if (state.spiked || talks < SPIKE.afterTalks) return [];
  state.spiked = state.cost.total - cost >= Math.max(SPIKE.atLeast, (SPIKE.times * cost) / talks);
  return state.spiked ? ["cost_spike"] : [];
}

/** Tokens weighed as providers commonly price them, so that a model needs no price to have a spike. */
function asInputTokens(usage: Usage): number {
  return usage.in + usage.cache_write + Math.round(usage.cache_read / 10) + usage.out * 5;
}

function useOf(call: ToolCallStep): Use {
  return { id: mark(call.id), key: mark(repeatKeyOf(call)), kind: kindOf(call) };
}

function kindOf(call: ToolCallStep): Use["kind"] {
  if (asksPerson(call)) return "ask";
  if (isWaiting(call)) return "wait";
  if (isEdit(call)) return "edit";
  const commands = commandsRun(call);
  if (commands.some((command) => checkKindOf(command))) return "check";
  return commands.length > 0 ? "command" : "other";
}

function isNew(state: SignalState, { id }: Step): boolean {
  const marked = mark(id);
  if (state.seen.includes(marked)) return false;
  state.seen = [...state.seen, marked].slice(-REMEMBERED);
  return true;
}

function mark(text: string): string {
  return sha256(text).slice(0, 10);
}
