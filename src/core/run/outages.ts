import { askedPauseMs, backoffMs } from "../backoff.ts";
import { LONGEST_RETRY_AFTER_MS } from "../ports/evaluator.ts";
import type { Parking } from "../ports/store.ts";
import type { Attempt, Call, Failure } from "./call.ts";

const PROBES = { firstMs: 2000, longestMs: 60_000 };
/** A call that fails this often while later calls are answered is itself the trouble. */
const TRIPS_OF_A_BAD_CALL = 3;
/** So many calls in a row cannot all be at fault. */
const FAILURES_OF_AN_OUTAGE = 3;
const SILENT: Failure = { code: "timeout", message: "call after call gets no reply within judge.timeout" };

/** The failure, if it says that the evaluator cannot serve rather than that this call went wrong. */
function outageOf(attempt: Attempt): Failure | undefined {
  if (attempt.type !== "made" || attempt.outcome.ok) return undefined;
  const { failure } = attempt.outcome;
  return ["unreachable", "unauthorized", "rate_limited", "crashed"].includes(failure.code) ? failure : undefined;
}

/** A request went, and the deadline came before any reply. */
function metSilence(attempt: Attempt): boolean {
  if (attempt.type !== "made" || attempt.outcome.ok) return false;
  const { outcome, spend, work } = attempt;
  return outcome.failure.code === "timeout" && spend.requests.length > 0 && work.turns.length === 0;
}

/** The outages that one call after another has met, with the cause once they are too many to be the calls' own fault. */
export interface OutageStreak {
  inARow: number;
  down?: Failure | undefined;
}

/** A streak after one more attempt. */
export function streakAfter(streak: OutageStreak, attempt: Attempt): OutageStreak {
  if (attempt.type !== "made") return streak;
  const outage = outageOf(attempt);
  const inARow = outage ? streak.inARow + 1 : 0;
  return { inARow, down: inARow >= FAILURES_OF_AN_OUTAGE ? outage : streak.down };
}

export interface EvaluatorHealth {
  parking: Parking | undefined;
  /** How often it has been found down since it last answered. */
  probes: number;
  silencesInARow: number;
  /** When the latest attempt that got an answer began. */
  workedAt: number;
}

/** An attempt that has ended. A probe is the one call that goes while its evaluator is parked. */
export interface EndedAttempt {
  call: Call;
  attempt: Attempt;
  began: number;
  isProbe: boolean;
}

/** What an attempt shows of its evaluator, and so what becomes of it: a call that met an outage waits instead of failing. */
export function weighAttempt(
  before: EvaluatorHealth,
  { call, attempt, began, isProbe }: EndedAttempt,
  now: number,
  spread: number,
): { health: EvaluatorHealth; attempt: Attempt } {
  if (attempt.type !== "made") return { health: before, attempt };
  const { outcome, spend, retryAfterMs } = attempt;
  const health = {
    ...before,
    silencesInARow: metSilence(attempt) ? before.silencesInARow + 1 : 0,
    workedAt: outcome.ok ? Math.max(before.workedAt, began) : before.workedAt,
  };
  // One silence may be a hard question, and asking again may be billed, so it takes several to make an outage.
  const outage = health.silencesInARow >= (health.parking ? 1 : FAILURES_OF_AN_OUTAGE) ? SILENT : outageOf(attempt);
  if (!outage) {
    // A call that began before the outage, or that never got an answer, shows nothing about the evaluator now.
    const resumes = isProbe && (outcome.ok || !["timeout", "internal"].includes(outcome.failure.code));
    return { health: resumes ? { ...health, parking: undefined, probes: 0 } : health, attempt };
  }
  const tripped = outage.code !== "rate_limited" && !health.parking && health.workedAt > (call.startedAt ?? 0);
  if (tripped && (call.trips ?? 0) + 1 >= TRIPS_OF_A_BAD_CALL) return { health, attempt };
  const waiting = (until: number): Attempt => ({ type: "handed-back", until, spend, tripped });
  if (health.parking && !isProbe) return { health, attempt: waiting(health.parking.probeAt) };

  const pause = Math.max(
    backoffMs(PROBES, health.probes, spread),
    retryAfterMs ? askedPauseMs(retryAfterMs, spread) : 0,
  );
  const probeAt = now + Math.min(pause, LONGEST_RETRY_AFTER_MS);
  const { code, message: reason } = outage;
  const parking = { queue: call.queue, code, reason, since: health.parking?.since ?? now, probeAt };
  return { health: { ...health, parking, probes: health.probes + 1 }, attempt: waiting(probeAt) };
}
