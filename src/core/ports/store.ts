import type { ConversationRecord, StoredRound } from "../conversation/chain.ts";
import type { Head, Round } from "../conversation/round.ts";
import type { Version } from "../conversation/versions.ts";
import type { DeadLetter, Outgoing } from "../messages.ts";
import type { PolicyState } from "../policies/state.ts";
import type { Call, Failure, WorkLog } from "../run/call.ts";
import type { Pace } from "../run/rates.ts";
import type { StageRecord } from "../run/record.ts";
import type { Closing, Order, Run } from "../run/run.ts";
import type { Audit, SignIns, Tokens } from "./access.ts";
import type { Alerts } from "./alerts.ts";
import type { Analytics, Eraser, Totals } from "./analytics.ts";
import type { Answers } from "./answers.ts";
import type { Batches } from "./batches.ts";
import type { Cohorts } from "./cohorts.ts";
import type { CommandRuns } from "./command-runs.ts";
import type { Exports } from "./exports.ts";
import type { Inbox } from "./inbox.ts";
import type { Labels } from "./labels.ts";
import type { Listings } from "./listings.ts";
import type { Memos } from "./memos.ts";
import type { Attention, Budgets, Cursors, Deferral, Processes } from "./operations.ts";
import type { PatternFigures, Patterns } from "./patterns.ts";
import type { Spaces } from "./spaces.ts";

/** All that is kept, as one space sees it. Outside a transaction, each method stands alone. */
export interface Tables {
  readonly space: string;
  spaces: Spaces;
  conversations: Conversations;
  rounds: Rounds;
  receipts: Receipts;
  orders: Orders;
  commandRuns: CommandRuns;
  runs: Runs;
  calls: Calls;
  batches: Batches;
  answers: Answers;
  labels: Labels;
  signIns: SignIns;
  tokens: Tokens;
  audit: Audit;
  evaluators: EvaluatorStates;
  budgets: Budgets;
  timers: Timers;
  inbox: Inbox;
  cursors: Cursors;
  memos: Memos;
  processes: Processes;
  outbox: Outbox;
  deadLetters: DeadLetters;
  policyStates: PolicyStates;
  exports: Exports;
  totals: Totals;
  analytics: Analytics;
  listings: Listings;
  cohorts: Cohorts;
  patterns: Patterns;
  patternFigures: PatternFigures;
  alerts: Alerts;
  eraser: Eraser;
  attention: Attention;
  backlog(): Promise<Backlog>;
}

/** What can be locked. All versions that share a store must agree on these names, so the totals' is still `tally`. */
export type LockKind =
  | "trace"
  | "asz"
  | "published"
  | "batch"
  | "conversation"
  | "run"
  | "budgets"
  | "pace"
  | "exports"
  | "alerts"
  | "topic"
  | "tally";

/** Changes that are stored together or not at all. */
export interface Transaction extends Tables {
  /** The same transaction, as another space sees it. */
  in(space: string): Transaction;
  /** Waits until no other transaction holds these. Take conversations or batches, then runs, and the totals last. */
  lock(kind: LockKind, ids: readonly string[]): Promise<void>;
  /** Puts off a log line or a count until the changes are stored, since a transaction may fail and be run again. */
  afterCommit(tell: () => void): void;
}

/** The one place where state lives. When it is down, it throws an `unavailable` error. */
export interface Store extends Tables {
  /** The same for all processes that share this store, and for no others. */
  readonly id: string;
  /** The same store, as another space sees it. A space needs no making: it is there once anything is stored in it. */
  in(space: string): Store;
  /** `work` must use only `tx`: on SQLite, the store itself waits for the transaction to end. */
  transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T>;
  /** Calls `listener` after this process commits messages to the outbox, until the returned function is called. */
  onSent(listener: (topics: ReadonlySet<string>) => void): () => void;
  /** Likewise, with each `unavailable` error that it gives to anyone in this process. */
  onOutage(listener: (error: Error) => void): () => void;
  close(): Promise<void>;
}

/** A record for each conversation. */
export interface Conversations {
  /** Tombstones included. */
  get(ids: readonly string[]): Promise<ConversationRecord[]>;
  /** The most recently changed first, without tombstones. */
  list(filter?: {
    prefix?: string;
    limit?: number;
    after?: Pick<ConversationRecord, "updatedAt" | "id">;
  }): Promise<ConversationRecord[]>;
  save(records: readonly ConversationRecord[]): Promise<void>;
}

/** A round's place. */
export interface RoundKey {
  conversation: string;
  number: number;
}

/** The rounds of every conversation, and the versions that unnumbered ones have held. */
export interface Rounds {
  /** The rounds after one number and up to another, in order, with the size of each. */
  between(
    conversation: string,
    after: number,
    through: number,
  ): Promise<(RoundKey & { round: Round; bytes: number })[]>;
  /** The head as it was at a round; at a skipped one, the head before it. */
  headAt(conversation: string, round: number): Promise<Head | undefined>;
  /** The rounds that wait behind a gap. */
  held(record: ConversationRecord): Promise<StoredRound[]>;
  digests(keys: readonly RoundKey[]): Promise<(RoundKey & { digest: string })[]>;
  /** The bytes that some conversations' rounds take together. */
  bytes(conversations: readonly string[]): Promise<number>;
  save(rounds: readonly StoredRound[]): Promise<void>;
  /** Chains the digests anew from a round that came late up to the head, and gives the head. */
  rechain(conversation: string, from: number, through: number): Promise<Head>;
  versions(keys: readonly string[]): Promise<Version[]>;
  addVersions(versions: readonly Version[]): Promise<void>;
}

/** What became of a round whose producer asked to be told. */
export interface Receipt {
  id: string;
  /** How many rounds it added to the conversation. */
  landed: number;
  refusal: string | undefined;
}

/** Receipts, kept until they are collected. */
export interface Receipts {
  add(receipts: readonly Receipt[], now: number): Promise<void>;
  /** Removes and returns those that are there. Any that nobody came for within a day are dropped. */
  collect(ids: readonly string[], now: number): Promise<Receipt[]>;
}

/** An order that has not become a run, with why if it never will. */
export interface PlacedOrder extends Order {
  id: string;
  refusal?: string;
  /** The refusal was a budget's, so the same order may succeed another day. */
  overBudget?: true;
  deferral?: Deferral | undefined;
}

/** Orders by run id, from when they are placed until their runs open. */
export interface Orders {
  get(ids: readonly string[]): Promise<PlacedOrder[]>;
  save(orders: readonly PlacedOrder[]): Promise<void>;
  remove(ids: readonly string[]): Promise<void>;
}

/** Runs and their stages. */
export interface Runs {
  get(ids: readonly string[]): Promise<Run[]>;
  /** Those among `ids` that have closed. */
  closed(ids: readonly string[]): Promise<string[]>;
  /** Some runs without what they found, which can be long. */
  briefs(ids: readonly string[]): Promise<
    (Pick<Run, "id" | "conversation" | "head" | "trigger"> & {
      closedAt?: number | undefined;
      settled?: boolean | undefined;
    })[]
  >;
  /** By number. With `annexes`, those instead, the newest first. */
  of(
    conversation: string,
    filter?: { number?: number; open?: true; annexes?: boolean; after?: number; limit?: number },
  ): Promise<Run[]>;
  /** Closed runs by id, from the first after `after`. */
  page(after: string, limit: number): Promise<Run[]>;
  /** The runs of the same conversation and judge that closed before this one and did not fail, the latest round first. */
  closedBefore(run: Run, closedAt: number, limit?: number): Promise<Omit<Run, "closing">[]>;
  openIds(): Promise<string[]>;
  /** The closed runs of a judge in which a queue's evaluator used tokens, the latest first. They come without their closing. */
  latestAnswered(judge: string, queue: string, limit: number): Promise<Run[]>;
  /** The highest run number of each of these conversations that has runs. */
  lastNumbers(conversations: readonly string[]): Promise<Map<string, number>>;
  open(runs: readonly Run[]): Promise<void>;
  /** Stores an open run with its new `postponed`. */
  postpone(run: Run): Promise<void>;
  /** Passes over any that has closed already. */
  close(runs: readonly (Pick<Run, "id" | "conversation"> & { closing: Closing })[]): Promise<void>;
  /** The stages that have ended, in their judge's order. */
  stages(run: string, names?: readonly string[]): Promise<StageRecord[]>;
  /** The same, by run, of those that have any. */
  stagesOf(runs: readonly string[]): Promise<Map<string, StageRecord[]>>;
  addStages(stages: readonly { run: Run; order: number; record: StageRecord }[]): Promise<void>;
}

/** How far some runs' calls have come. */
export interface CallProgress {
  asked: number;
  ended: number;
  /** Those that wait for a batch. */
  batched: number;
  tokens: number;
}

/** Calls and their work logs. */
export interface Calls {
  get(ids: readonly string[]): Promise<Call[]>;
  /** A run's calls, each stage's in the order asked. */
  of(run: string): Promise<Call[]>;
  /** The calls of those stages of some runs that have not ended, each stage's in the order asked. */
  ofOpenStages(runs: readonly string[]): Promise<Call[]>;
  /** The stages of some runs that have calls outstanding. */
  busyStages(runs: readonly string[]): Promise<Pick<Call, "run" | "stage">[]>;
  /** Reused calls are not counted. */
  progress(runs: readonly string[]): Promise<CallProgress>;
  save(calls: readonly Call[]): Promise<void>;
  /** Removes the reused calls of stages that have ended, whose records name them. */
  dropReused(run: string, stages: readonly string[]): Promise<void>;
  addWork(logs: readonly { call: Call; work: WorkLog }[]): Promise<void>;
  work(run: string): Promise<{ call: string; attempt: number; work: WorkLog }[]>;
}

/** An evaluator whose calls wait, because it is down or refuses this deployment's key. */
export interface Parking {
  queue: string;
  code: Failure["code"];
  reason: string;
  since: number;
  /** When one call next goes, to see whether it answers again. */
  probeAt: number;
}

/** What workers share about evaluators, by queue. */
export interface EvaluatorStates {
  pace(queue: string): Promise<Pace>;
  setPace(queue: string, pace: Pace): Promise<void>;
  /** Those that some worker has parked and still probes. */
  parked(now: number): Promise<Parking[]>;
  park(parking: Parking): Promise<void>;
  resume(queue: string): Promise<void>;
}

/** Every kind of timer, as it is stored. */
export type TimerKind =
  "trace" | "filed" | "asz" | "gap" | "idle" | "policy-run" | "references" | "deferral" | "deadline" | "call" | "batch";

/** Something to look at again at a later time. Its handler checks what is true then, so firing twice does no harm. */
export interface Timer {
  kind: TimerKind;
  key: string;
  dueAt: number;
  scope?: string | undefined;
}

/** Timers, one for each kind and key. */
export interface Timers {
  set(timers: readonly Timer[]): Promise<void>;
  clear(kind: TimerKind, keys: readonly string[]): Promise<void>;
  due(kinds: readonly TimerKind[], now: number, scope?: readonly string[]): Promise<Timer[]>;
  /** Removes timers that have fired, unless they have since been set for another time. */
  fired(timers: readonly Timer[]): Promise<void>;
}

/** A message in the outbox. */
export interface Queued extends Outgoing {
  id: number;
}

/** Messages that are stored with the state they speak of, until a bus has carried them. */
export interface Outbox {
  /** Given a time, they are on hold until then. */
  add(messages: readonly Outgoing[], heldUntil?: number): Promise<void>;
  /** A topic's oldest messages, but none whose key has a message on hold. */
  ready(
    topic: string,
    options: { now: number; limit: number; scope?: readonly string[]; except?: readonly string[] },
  ): Promise<Queued[]>;
  /** The ids of the messages that a topic holds under a key. */
  waiting(topic: string, key: string): Promise<number[]>;
  /** Keeps messages, and later ones of their keys, from being ready until a time. */
  hold(ids: readonly number[], until: number): Promise<void>;
  remove(ids: readonly number[]): Promise<void>;
  /** The topics that have messages. It takes no longer for a backlog. */
  topics(): Promise<string[]>;
  depths(): Promise<Record<string, number>>;
}

/** A dead letter without the message's own bytes. */
export type StoredLetter = Omit<DeadLetter, "bytes">;

/** Messages that could not be handled. */
export interface DeadLetters {
  /** False if it was there already, or is of a conversation that was forgotten for good. */
  add(letter: StoredLetter & { value: Uint8Array }): Promise<boolean>;
  /** By default the oldest first. */
  list(filter?: { prefix?: string; limit?: number; newestFirst?: boolean }): Promise<StoredLetter[]>;
  /** Up to `length` of the bytes that are kept of a message, if its letter is there. */
  read(id: string, from: number, length: number): Promise<Uint8Array | undefined>;
  /** Of all of them, the oldest first. */
  ids(): Promise<string[]>;
  remove(ids: readonly string[]): Promise<void>;
}

/** What the policies remember, by conversation. */
export interface PolicyStates {
  get(conversations: readonly string[]): Promise<Map<string, PolicyState[]>>;
  save(policyStates: ReadonlyMap<string, readonly PolicyState[]>): Promise<void>;
}

/** How much work is unfinished, across all processes. */
export interface Backlog {
  /** Conversations that wait for a missing round. */
  gaps: number;
  openRuns: number;
  oldestOpenedAt: number | undefined;
  /** Of the queues that have any. */
  calls: { queue: string; inFlight: number; waiting: number }[];
  deadLetters: number;
  /** Closed runs that wait to be exported. */
  unsent: number;
  /** Closed runs that the receiver refused. */
  refused: number;
}
