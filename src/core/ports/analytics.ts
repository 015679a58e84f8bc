import type { ConversationTotals } from "../analytics/conversation-totals.ts";
import type { FeedbackRow } from "../analytics/feedback.ts";
import type { RunFigures } from "../analytics/run-figures.ts";
import type { Billed, BilledCall } from "../analytics/spend.ts";
import type { AnalyticsRow, TableName } from "../analytics/tables.ts";
import type { CallClaim } from "../ledger/copied-calls.ts";
import type { PriceList } from "../ledger/prices.ts";
import type { Overview, ReadOverview } from "./overview.ts";

/** Says that a conversation has changed, or that one of its runs has closed, and is yet to be counted. */
export interface Change {
  conversation: string;
  run?: string | undefined;
}

/** The prices that all spend in a store is at. Without a `list`, they are the list prices. */
export interface Pricing {
  edition: number;
  list: PriceList | undefined;
}

/** What counting a conversation's changes came to. */
export interface Counted {
  before: ConversationTotals;
  after: ConversationTotals;
  runs: readonly RunFigures[];
  /** Runs that were counted already, and that a migration has had read again for what was not kept then. */
  reread: readonly RunFigures[];
  /** Calls that are new or changed, and the keys of those that were stored and are so no longer. */
  calls: readonly BilledCall[];
  outdated: readonly string[];
}

/** The figures that analytics reads. Anyone may `note` a change; all other writing needs `lockTotals`. */
export interface Totals {
  note(changes: readonly Change[]): Promise<void>;
  /** Grants the claims to calls that nobody has claimed, and gives the step that has each call. */
  claimCalls(claims: readonly CallClaim[]): Promise<Map<string, string>>;
  /** The oldest first. */
  changes(filter: { limit: number } | { of: readonly string[] }): Promise<(Change & { id: number })[]>;
  /** The id of the latest change that waits. */
  lastChange(): Promise<number | undefined>;
  clear(changes: readonly number[]): Promise<void>;
  pricing(): Promise<Pricing>;
  /** Makes a new edition of the prices, and notes a change of every conversation. */
  reprice(list: PriceList | undefined): Promise<void>;
  of(conversations: readonly string[]): Promise<ConversationTotals[]>;
  calls(keys: readonly string[]): Promise<BilledCall[]>;
  /** A conversation's calls. With `judged`, it leaves out those that are known to have no verdict. */
  callsOf(conversation: string, filter?: { judged?: boolean }): Promise<BilledCall[]>;
  feedback(conversation: string): Promise<FeedbackRow[]>;
  saveFeedback(conversation: string, rows: readonly FeedbackRow[]): Promise<void>;
  save(counted: readonly Counted[]): Promise<void>;
}

/** Days in UTC. Both ends count. */
export interface Days {
  from?: string | undefined;
  to?: string | undefined;
}

/** What spend can be grouped by. */
export type Dimension = "day" | "month" | "model" | "conversation" | { attribute: string };

/** The spend of one group. A value is null where its conversations do not have the attribute. */
export interface SpendGroup {
  values: (string | null)[];
  currency: string;
  all: Billed;
  judged: Pick<Billed, "calls" | "tokens" | "money">;
}

export interface Analytics {
  overview: ReadOverview;
  choices(): Promise<Overview["choices"]>;
  spend(by: readonly Dimension[], days: Days): Promise<SpendGroup[]>;
  /** The rows after a place, in the order of the table's key. */
  rows(
    table: TableName,
    page: Days & { after?: readonly AnalyticsRow[string][] | undefined; limit: number },
  ): Promise<AnalyticsRow[]>;
}

/** A document that a run or an order holds. `type` is its judge's. */
export type StoredDocument = { run: string; id: string; type: string; document: unknown };

/** Takes conversations out of the store. */
export interface Eraser {
  /** Conversations that have not grown since a time, and documents that have not been judged since. */
  expired(before: number, limit: number): Promise<string[]>;
  /** Deletes the dead letters and received files from before a time that belong to no stored conversation. Gives how many. */
  eraseStrays(before: number): Promise<number>;
  /** Whether anything that is to be erased is filed under this id, as a dead letter can be with no conversation. */
  holds(id: string): Promise<boolean>;
  runsOf(conversation: string): Promise<string[]>;
  /** The ids of the traces that have spans of a conversation, filed, waiting or erased. */
  tracesOf(conversation: string): Promise<string[]>;
  /** The documents that runs and orders hold, by run id, from the first after `after`. */
  documents(after: string, limit: number): Promise<StoredDocument[]>;
  /** Deletes the dead letters that hold a round of any of these, whichever conversation they are filed under. */
  eraseLetters(conversations: readonly string[]): Promise<void>;
  /** Deletes all that is held of a conversation but its record and its figures. The caller holds every lock on it. */
  erase(conversation: string, runs: readonly string[], now: number): Promise<void>;
  /** The same, but leaves the digests that tell what is new from what comes again, and what has only just come. */
  expire(conversation: string, runs: readonly string[]): Promise<void>;
  /** Outside a transaction: empties the database's log of writes, unless that would mean waiting for a reader. */
  emptyLog(): Promise<void>;
  /** Outside a transaction: has the database drop the bytes of deleted rows. False if a reader kept it from that. */
  scrub(): Promise<boolean>;
}
