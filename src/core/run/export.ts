import { backoffMs } from "../backoff.ts";
import type { ExportSignal, PendingExport, ReceiverReply } from "../ports/exports.ts";
import type { Closing, Run } from "./run.ts";

/** A refused batch is sent again a run at a time, so it is tried less often. */
const BACKOFF = {
  unreachable: { firstMs: 1000, longestMs: 60_000 },
  refused: { firstMs: 1000, longestMs: 15 * 60_000 },
};

/**
 * Of the whole runs that one asker had of a conversation, the one at the latest round stands for it. If this one does,
 * gives the id of the run that did before it, if any. It goes by what had closed `earlier`, the latest round first, so
 * the answer is the same whenever, and in whatever order, runs are sent.
 */
export function replacedBy(run: Run, closing: Closing, earlier: readonly Omit<Run, "closing">[]): string[] | undefined {
  if (closing.status === "failed" || run.spec.window) return undefined;
  const latest = earlier.find(
    ({ spec, trigger }) => !spec.window && trigger.by === run.trigger.by && trigger.policy === run.trigger.policy,
  );
  if (!latest) return [];
  return (latest.head.round - run.head.round || latest.number - run.number) > 0 ? undefined : [latest.id];
}

/** What is left to send of a run after the receiver's replies, and when. Nothing once every signal is confirmed. */
export function stillPending(
  pending: PendingExport,
  replies: ReadonlyMap<ExportSignal, ReceiverReply>,
  now: number,
  spread: number,
): PendingExport | undefined {
  const failures = [...replies].flatMap(([signal, reply]) => (reply.type === "confirmed" ? [] : { signal, ...reply }));
  const passing =
    failures.find(({ type }) => type === "unreachable") ?? failures.find((one) => one.type === "refused" && !one.final);
  const failed = passing ?? failures[0];
  if (!failed) return undefined;
  const confirmed = [...replies].flatMap(([signal, { type }]) => (type === "confirmed" ? signal : []));
  return {
    ...pending,
    state: passing ? "waiting" : "refused",
    dueAt: now + backoffMs(BACKOFF[failed.type], pending.failures, spread),
    confirmed: [...pending.confirmed, ...confirmed],
    failures: pending.failures + 1,
    why: `${failed.signal}: ${failed.why}`,
  };
}
