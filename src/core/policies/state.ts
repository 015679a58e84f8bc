import { distinct } from "../collections.ts";
import type { StoredRound } from "../conversation/chain.ts";
import type { Policy, Reason } from "./policy.ts";
import {
  countTokens,
  detectSignals,
  NO_TOKENS,
  newSignalState,
  type Signal,
  type SignalState,
  type TokenCount,
} from "./signals.ts";

/** A head that a policy wants judged, and why. */
export interface Due {
  round: number;
  reasons: Reason[];
  signals?: Signal[] | undefined;
  /** The trace context of the round's message. */
  traceparent?: string | undefined;
}

/** All that a policy remembers of a conversation. It is stored as JSON, and does not grow with the conversation. */
export interface PolicyState {
  policy: string;
  /** The newest round that was not history. */
  seen: number;
  tokens?: TokenCount | undefined;
  /** What signals remember. Stored states have it under this name. */
  lookout?: SignalState | undefined;
  /** Whether it has asked for any run. */
  asked?: true;
  /** The newest head that it has asked about. */
  askedThrough?: number;
  /** When `seen` falls due if nothing follows it. */
  idleAt?: number | undefined;
  /** The heads of its runs that have not closed. */
  open: number[];
  /** What has fallen due while those are open, as one run. */
  waiting?: Due | undefined;
  /** The head at which its judge said that more rounds can change nothing. */
  settledAt?: number | undefined;
}

/** Something that a policy is told of a conversation. */
export type PolicyEvent =
  | {
      type: "landed";
      landed: Pick<StoredRound, "number" | "round">;
      previous: number;
      traceparent?: string | undefined;
    }
  | { type: "came-late"; numbers: readonly number[]; head: number; final: boolean }
  | { type: "time-passed" }
  | { type: "run-ended"; policy: string; round: number; settled: boolean }
  | { type: "superseded"; policy: string; due: Due };

/** A policy's state after an event, with the run to ask for now, if any. */
export interface Decision {
  state: PolicyState;
  due?: Due;
}

export function newPolicyState(policy: string): PolicyState {
  return { policy, seen: 0, open: [] };
}

/** What an event means to a policy. It never reads earlier rounds, so a round costs the same however late it comes. */
export function decide(
  policy: Pick<Policy, "when" | "provisional">,
  state: PolicyState,
  event: PolicyEvent,
  now: number,
): Decision {
  switch (event.type) {
    case "landed": {
      const { history, steps } = event.landed.round;
      // Feedback is evidence that a settled verdict did not have.
      const reopens = policy.when.signals?.includes("feedback") && steps.some(({ kind }) => kind === "feedback");
      if (history || (state.settledAt && !reopens)) return { state };
      return onLanded(policy, state.settledAt ? { ...state, settledAt: undefined } : state, event, now);
    }
    case "came-late":
      return onCameLate(policy, state, event, now);
    case "time-passed":
      if (state.idleAt === undefined || state.idleAt > now) return { state };
      return policy.when.idle ? fallDue(state, { round: state.seen, reasons: ["idle"] }) : { state: rested(state) };
    case "run-ended":
      return event.policy === state.policy ? onRunEnded(state, event) : { state };
    case "superseded":
      return event.policy === state.policy ? onSuperseded(state, event.due) : { state };
  }
}

/** What an event means to a policy that is not configured now. It notes its runs' ends, or it would come back stuck. */
export function whileAbsent(state: PolicyState, event: PolicyEvent): PolicyState {
  if (event.type !== "run-ended" || event.policy !== state.policy) return state;
  return onRunEnded({ ...state, waiting: undefined }, event).state;
}

/** Whether a run that has waited for its budget is no longer wanted, since a newer head is due or a verdict is in. */
export function isSuperseded({ waiting, settledAt }: PolicyState, { reasons }: Due): boolean {
  return !reasons.includes("at_rounds") && (waiting !== undefined || settledAt !== undefined);
}

/** The earliest time at which any of some states has something to do. */
export function wakeOf(states: readonly PolicyState[]): number | undefined {
  const times = states.flatMap(({ idleAt }) => idleAt ?? []);
  return times.length > 0 ? Math.min(...times) : undefined;
}

function onLanded(
  { when, provisional }: Pick<Policy, "when" | "provisional">,
  before: PolicyState,
  event: PolicyEvent & { type: "landed" },
  now: number,
): Decision {
  const { number, round } = event.landed;
  const counted = before.tokens ?? NO_TOKENS;
  const tokens = when.every_tokens ? countTokens(counted, round.steps) : undefined;
  const looked = when.signals && detectSignals(before.lookout ?? newSignalState(event.previous > 0), round.steps);
  const signals = looked?.signals.filter((signal) => when.signals?.includes(signal)) ?? [];
  const state = { ...before, seen: number, tokens, lookout: looked?.state, idleAt: when.idle && now + when.idle };
  const reasons = (
    [
      when.at_rounds?.includes(number) && "at_rounds",
      crosses(event.previous, number, when.every_rounds) && "every_rounds",
      tokens && crosses(counted.total, tokens.total, when.every_tokens) && "every_tokens",
      round.final && (when.final || (provisional && before.asked)) && "final",
      signals.length > 0 && "signals",
    ] as const
  ).filter((reason) => typeof reason === "string");
  return reasons.length > 0
    ? fallDue(state, { round: number, reasons, signals, traceparent: event.traceparent })
    : { state };
}

/** A run that lacked these rounds is made again, and a verdict that was settled without them no longer is. */
function onCameLate(
  { when }: Pick<Policy, "when">,
  before: PolicyState,
  { numbers, head, final }: PolicyEvent & { type: "came-late" },
  now: number,
): Decision {
  const judged = before.askedThrough ?? (before.asked ? before.seen : 0);
  if (judged > Math.min(...numbers)) {
    const round = Math.max(judged, before.waiting?.round ?? 0);
    const { state, due } = fallDue({ ...before, settledAt: undefined }, { round, reasons: ["late_round"] });
    return { state: { ...state, idleAt: before.idleAt }, ...(due && { due }) };
  }
  if (before.settledAt || before.waiting) return { state: before };
  // The late round may bring the attributes by which the policy first takes the conversation.
  if (when.final && final) return fallDue({ ...before, seen: head }, { round: head, reasons: ["final"] });
  const named = numbers.filter((number) => when.at_rounds?.includes(number));
  const state = when.idle ? { ...before, seen: head, idleAt: now + when.idle } : before;
  return named.length > 0 ? ask(state, { round: Math.max(...named), reasons: ["at_rounds"] }) : { state };
}

/** Not "lands on a multiple": a skipped gap, or one long call, may step over it. */
function crosses(from: number, to: number, every: number | undefined): boolean {
  return every !== undefined && Math.floor(to / every) > Math.floor(from / every);
}

/** The newest head stands for any that was waiting. It waits in turn for open runs, unless it was named outright. */
function fallDue(before: PolicyState, newest: Due): Decision {
  const due = merged(before.waiting, newest);
  const state = rested(before);
  return state.open.length === 0 || due.reasons.includes("at_rounds")
    ? ask(state, due)
    : { state: { ...state, waiting: due } };
}

function merged(older: Due | undefined, newer: Due): Due {
  const signals = distinct([...(older?.signals ?? []), ...(newer.signals ?? [])]);
  const reasons = distinct([...(older?.reasons ?? []), ...newer.reasons]);
  return { ...newer, reasons, signals: signals.length > 0 ? signals : undefined };
}

function onSuperseded(before: PolicyState, due: Due): Decision {
  const waiting = before.waiting && merged(due, before.waiting);
  return onRunEnded({ ...before, waiting }, { round: due.round, settled: false });
}

function onRunEnded(before: PolicyState, { round, settled }: { round: number; settled: boolean }): Decision {
  const state = { ...before, open: before.open.filter((head) => head !== round) };
  const lacked = before.waiting?.reasons.includes("late_round") || before.waiting?.signals?.includes("feedback");
  if (settled && !lacked)
    return { state: { ...rested(state), waiting: undefined, settledAt: state.settledAt ?? round } };
  return state.waiting && state.open.length === 0 ? ask(state, state.waiting) : { state };
}

function ask(state: PolicyState, due: Due): Decision {
  const askedThrough = Math.max(state.askedThrough ?? 0, due.round);
  return {
    state: { ...state, asked: true, askedThrough, open: [...state.open, due.round], waiting: undefined },
    due,
  };
}

/** With nothing left for silence to trigger. */
function rested(state: PolicyState): PolicyState {
  return { ...state, idleAt: undefined };
}
