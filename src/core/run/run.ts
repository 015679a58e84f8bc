import type { Attributes, Head } from "../conversation/round.ts";
import type { WindowSelection } from "../conversation/window.ts";
import { derivedId } from "../digest.ts";
import type { PriceList } from "../ledger/prices.ts";
import type { RunConclusion } from "../ports/judge.ts";
import type { Reference } from "../references/source.ts";
import { DEFAULT_SPACE } from "../spaces.ts";
import type { ClosedRun, RunHeader, RunRecord, StageRecord, Status, Trigger } from "./record.ts";
import { evaluatorsOf, type RunSpec } from "./spec.ts";

/** A run that has been asked for, with everything resolved but its head. */
export interface Order {
  conversation: string;
  /** Absent: the newest when the run opens. */
  round?: number | undefined;
  /** `round` was only the newest when it was asked for: the run is meant to cover the whole conversation. */
  whole?: boolean | undefined;
  spec: RunSpec;
  trigger: Trigger;
  /** Those that must be saved before the run can open. */
  references?: Reference[] | undefined;
}

/** How a run ended. */
export interface Closing extends RunConclusion {
  status: Status;
  note: string | undefined;
  closedAt: number;
}

/** A run. Nothing in it changes after it opens, except that a budget or a stop may postpone it and that it gains its closing, once. */
export interface Run {
  id: string;
  space: string;
  conversation: string;
  /** From 1 within the conversation. Annexes count down from -1, so that they leave no gaps there. */
  number: number;
  head: Head;
  /** What its window selected at its head. Absent for a whole run. */
  window?: WindowSelection | undefined;
  spec: RunSpec;
  prices: PriceList;
  trigger: Trigger;
  title: string | undefined;
  attributes: Attributes;
  /** The rounds that had not come when it opened, if any. It never reads them. */
  missing?: string | undefined;
  /** The rounds that waited behind those, if it was to judge the newest. */
  held?: string | undefined;
  /** The last round that retention had erased. */
  erased?: number | undefined;
  /** The conversation had ended at its head. */
  final?: boolean;
  openedAt: number;
  /** If the process that opened it traced its own work: the `traceparent` under which all do the rest of that for this run. */
  ownTrace?: string | undefined;
  /** Its calls wait, or last waited, for a budget or for their stopped command until then. Its time counts from there. */
  postponed?: { until: number; why: string };
  /** By evaluator: why its optional stages make no call. Its runs for the day were used up when this one opened. */
  unfunded?: Record<string, string> | undefined;
  closing: Closing | undefined;
}

/** One request id makes one run in a space. No two spaces share a run's id, since it is also its trace's. */
export function runIdOf(requestId: string, space: string): string {
  return space === DEFAULT_SPACE ? derivedId("run", requestId) : derivedId("run", requestId, space);
}

/** What a run of a document is filed under, in place of a conversation. */
export function documentIdOf(document: unknown): string {
  return `document/${derivedId("document", JSON.stringify(document))}`;
}

export function isDocumentId(id: string): boolean {
  return /^document\/[0-9a-f]{32}$/.test(id);
}

/** When a run closes, whatever is still outstanding. */
export function deadlineOf(run: Run): number {
  return (run.postponed?.until ?? run.openedAt) + run.spec.runTimeoutMs;
}

export function isoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}

export function runHeader(run: Run): RunHeader {
  const { closing, spec, prices } = run;
  const evaluators = evaluatorsOf(spec);
  return {
    v: 1,
    space: run.space,
    conversation: run.conversation,
    run: run.number,
    run_id: run.id,
    judge: spec.judge,
    type: spec.type,
    status: closing?.status ?? "open",
    note: closing?.note,
    head: run.head,
    missing_rounds: run.missing,
    held_rounds: run.held,
    window: run.window,
    title: run.title,
    attributes: run.attributes,
    trigger: run.trigger,
    evaluators: Object.fromEntries(
      evaluators.map(({ name, kind, program, model }) => [name, { kind, program, model }]),
    ),
    prices: { source: prices.source, currency: prices.currency },
    opened: isoTime(run.openedAt),
    closed: closing && isoTime(closing.closedAt),
    summary: closing?.summary ?? {},
  };
}

/** A run with all that its stages have found. */
export function runRecord(run: Run, stages: readonly StageRecord[]): RunRecord {
  return { ...runHeader(run), outcomes: run.closing?.outcomes ?? [], stages: [...stages] };
}

export function closedRun(run: Run, stages: readonly StageRecord[]): ClosedRun {
  return { ...runRecord(run, []), stages: stages.map(({ frames: _frames, ...header }) => header) };
}
