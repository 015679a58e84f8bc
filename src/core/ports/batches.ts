import type { Batch, BatchRequest, BatchResult } from "../run/batches.ts";
import type { Failure } from "../run/call.ts";
import type { EvaluatorSettings } from "../run/spec.ts";

/** Why a provider did not do what it was asked about a batch. The message never holds a key. */
export class BatchError extends Error {
  constructor(
    readonly failure: Failure,
    /** A batch may have been created, though no reply said so. */
    readonly mayExist = false,
  ) {
    super(failure.message);
  }
}

/** A provider's batch API. It neither retries nor waits, and throws `BatchError`. */
export interface BatchApi {
  /** Creates a batch of requests, each given as its JSON, and gives the provider's id for it. */
  submit(batch: Batch, requests: readonly { id: string; body: string }[], signal: AbortSignal): Promise<string>;
  /**
   * Looks for a batch whose submission got no reply, among all but those that are `known` to be others. It is `undecided`
   * while one that may be it cannot be told yet.
   */
  find(batch: Batch, known: readonly string[], signal: AbortSignal): Promise<{ remote?: string; undecided?: boolean }>;
  /** Nothing while the batch runs. `failure` is why it failed as a whole. One that the provider has lost has no results. */
  results(
    remote: string,
    signal: AbortSignal,
  ): Promise<{ items: AsyncIterable<BatchResult> | BatchResult[]; failure?: Failure | undefined } | undefined>;
  /** Deletes the provider's copy of a batch. One that still runs is cancelled instead, and gives false. */
  discard(remote: string, signal: AbortSignal): Promise<boolean>;
}

/** Which waiting requests are meant: those that are due, of some runs or of all. */
export interface DueRequests {
  now: number;
  runs: readonly string[] | undefined;
}

/** The requests that wait for one evaluator's next batch. */
export interface WaitingGroup {
  evaluator: EvaluatorSettings;
  count: number;
  firstDueAt: number;
  lastDueAt: number;
}

export interface BatchBacklog {
  queue: string;
  unsent: number;
  sent: number;
  batches: number;
  /** When the request that has waited longest was last due to be sent. */
  since: number;
  /** What went wrong last with one of them. */
  why: string | undefined;
}

/** The requests of open runs that go in batches, and the batches that providers hold. Neither changes without the `batch` lock. */
export interface Batches {
  /** Leaves as it is one that is there already. */
  addRequests(requests: readonly { request: BatchRequest; body: string }[]): Promise<void>;
  requests(ids: readonly string[]): Promise<BatchRequest[]>;
  /** Each with its reply, if it has one. */
  ofCall(call: string): Promise<{ request: BatchRequest; reply: string | undefined }[]>;
  /** The ids of those that a batch has yet to answer. */
  inBatch(batch: string): Promise<string[]>;
  ready(queues: readonly string[], due: DueRequests): Promise<WaitingGroup[]>;
  /** The longest due first. */
  waiting(evaluator: EvaluatorSettings, due: DueRequests, limit: number): Promise<BatchRequest[]>;
  bodies(ids: readonly string[]): Promise<{ id: string; body: string }[]>;
  /** A reply takes the place of its request's body. */
  updateRequests(requests: readonly { request: BatchRequest; reply?: string | undefined }[]): Promise<void>;
  /** Notes what went wrong with a batch, on its requests. */
  noteTrouble(batch: string, why: string): Promise<void>;
  removeRequestsOf(runs: readonly string[]): Promise<void>;
  get(id: string): Promise<Batch | undefined>;
  /** The providers' ids of all batches that have one. */
  remoteIds(): Promise<string[]>;
  save(batch: Batch): Promise<void>;
  remove(id: string): Promise<void>;
  backlog(): Promise<BatchBacklog[]>;
}
