import type { Call } from "../run/call.ts";
import type { StageRecord } from "../run/record.ts";
import type { Closing, Run } from "../run/run.ts";

/** The forms in which a run is exported. A receiver confirms each by itself. `sj` is asz's stage files, as logs. */
export const EXPORT_SIGNALS = ["traces", "logs", "metrics", "sj"] as const;
export type ExportSignal = (typeof EXPORT_SIGNALS)[number];

/** A closed run that the receiver does not have whole. */
export interface PendingExport {
  run: string;
  conversation: string;
  /** `waiting` until `dueAt`; `sending`, held by an exporter until `dueAt`; `refused` for good, kept until someone pushes it. */
  state: "waiting" | "sending" | "refused";
  dueAt: number;
  /** What the receiver has, and is not sent again. */
  confirmed: ExportSignal[];
  failures: number;
  /** What went wrong last. */
  why?: string | undefined;
}

/** The runs that wait to be exported. Each is added as it closes, whether or not a receiver is configured yet. */
export interface Exports {
  add(pending: readonly PendingExport[]): Promise<void>;
  /** Those whose wait or lease is over, the longest due first. */
  due(now: number, limit: number): Promise<PendingExport[]>;
  of(conversation: string): Promise<PendingExport[]>;
  /** Passes over any that has since been removed. */
  update(pending: readonly PendingExport[]): Promise<void>;
  /** Makes all that no exporter holds due, refused ones too. */
  hasten(now: number): Promise<void>;
  remove(runs: readonly string[]): Promise<void>;
}

export interface RunToExport {
  run: Run;
  closing: Closing;
  stages: readonly StageRecord[];
  calls: readonly Call[];
  /** If it now stands for its conversation in the totals: the run that did before it, or none. */
  replaces?: readonly Run[] | undefined;
}

/** What came of sending. A receiver that confirms may still have dropped some items, which must not be sent again. */
export type ReceiverReply =
  | { type: "confirmed"; dropped: number; why?: string | undefined }
  /** `final`: it found fault with the request itself, so the same bytes would get the same answer. */
  | { type: "refused"; why: string; final: boolean }
  | { type: "unreachable"; why: string };

/** Where closed runs go. */
export interface Receiver {
  signals: readonly ExportSignal[];
  /** How long it is given to answer one request. */
  timeoutMs: number;
  send(signal: ExportSignal, runs: readonly RunToExport[]): Promise<ReceiverReply>;
}
