import type { Generated, Kysely } from "kysely";
import type { AccessRole } from "../../core/access.ts";
import type { AuditEntry } from "../../core/ports/access.ts";
import type { PendingExport } from "../../core/ports/exports.ts";
import type { BatchRequest } from "../../core/run/batches.ts";
import type { Call } from "../../core/run/call.ts";
import type { AnalyticsSchema } from "./analytics/rows.ts";
import type { ListingSchema } from "./listing/rows.ts";
import type { PatternSchema } from "./patterns/rows.ts";

/** JSON is kept as text: PostgreSQL's `jsonb` refuses NUL and lone surrogates, which transcripts hold. */
type JsonText = string;
/** Milliseconds since 1970. */
type Time = number;
type Flag = 0 | 1;

/** The tables as the migrations leave them. Whatever holds a conversation's text has a `conversation` column. */
export interface Schema extends AnalyticsSchema, ListingSchema, PatternSchema {
  migrations: { name: string };
  store_identity: { id: string };
  alerts: { id: string; rule: string; fired_at: Time; firing: Flag; body: JsonText };
  conversations: {
    id: string;
    numbered: Flag;
    head_round: number;
    head_digest: string;
    title: string | null;
    attributes: JsonText;
    final: Flag;
    held: number;
    gaps: JsonText;
    late: JsonText;
    erased: number;
    created_at: Time;
    updated_at: Time;
    forgotten: Flag;
  };
  rounds: { conversation: string; number: number; digest: string; chain: string | null; body: JsonText };
  versions: { key: string; digest: string; revision: number; conversation: string };
  paid_calls: { call: string; step: string };
  receipts: { id: string; landed: number; refusal: JsonText | null; created_at: Time };
  orders: { id: string; conversation: string; deferred_by: string | null; deferred_at: Time | null; body: JsonText };
  memos: { key: string; digest: string; body: string };
  command_runs: { command: string; key: string; conversation: string; run: string };
  budgets: { id: string; body: JsonText };
  runs: {
    id: string;
    conversation: string;
    number: number;
    judge: string;
    status: string;
    head_round: number;
    opened_at: Time;
    closed_at: Time | null;
    body: JsonText;
    closing: JsonText | null;
  };
  stages: { run: string; stage: string; position: number; conversation: string; body: JsonText };
  calls: {
    id: string;
    run: string;
    conversation: string;
    stage: string;
    position: number;
    queue: string;
    flow: string;
    asked_at: Time;
    state: Call["state"];
    tokens: number;
    reused: Flag;
    body: JsonText;
  };
  batch_requests: {
    id: string;
    call: string;
    run: string;
    conversation: string;
    queue: string;
    /** The digest of its evaluator's settings. */
    evaluator: string;
    state: BatchRequest["state"];
    batch: string | null;
    due_at: Time;
    why: JsonText | null;
    body: JsonText;
    /** The request as the provider is sent it, and later its reply. */
    payload: JsonText;
  };
  batches: { id: string; remote: string | null; body: JsonText };
  work: { call: string; attempt: number; run: string; conversation: string; body: JsonText };
  labels: {
    run: string;
    verdict: string;
    source: "mark" | "sheet" | "random";
    conversation: string;
    agrees: Flag | null;
    answer: JsonText | null;
    reason: string | null;
    draw: number | null;
    labelled_at: Time;
  };
  drafting_cases: { conversation: string; unit: string; drafted: string };
  sign_ins: { digest: string; ends_at: Time; principal: JsonText };
  tokens: {
    id: string;
    digest: string;
    space: string;
    role: AccessRole;
    name: string | null;
    created_at: Time;
    revoked_at: Time | null;
  };
  audit: {
    id: Generated<number>;
    at: Time;
    who: string;
    action: AuditEntry["action"];
    subject: string;
    detail: string | null;
  };
  answers: { conversation: string; key: string; run_number: number; body: JsonText };
  pieces: { conversation: string; digest: string; body: JsonText };
  cursors: { watcher: string; key: string; body: JsonText };
  paces: { queue: string; requests_at: Time; tokens_at: Time };
  parked: { queue: string; probe_at: Time; body: JsonText };
  processes: { id: string; ends_at: Time; body: JsonText };
  timers: { kind: string; key: string; due_at: Time; scope: string | null };
  inbox: { shelf: string; batch: string; id: string; conversation: string | null; received_at: Time; body: JsonText };
  outbox: {
    id: Generated<number>;
    topic: string;
    key: string;
    scope: string | null;
    headers: JsonText | null;
    held_until: Generated<Time>;
    value: JsonText;
  };
  standings: { conversation: string; body: JsonText };
  exports: { run: string; conversation: string; state: PendingExport["state"]; due_at: Time; body: JsonText };
  dead_letters: { id: string; conversation: string | null; created_at: Time; body: JsonText; value: Uint8Array };
}

/**
 * Whose each table's rows are. A new table does not compile until it is here. One of a space has the column `space`,
 * last in its primary key, which `confinedTo` fills and filters by, and which `Schema` therefore leaves out.
 */
export const BELONGS_TO: Record<keyof Schema, "space" | "installation"> = {
  conversations: "space",
  rounds: "space",
  versions: "space",
  paid_calls: "space",
  receipts: "space",
  standings: "space",
  cursors: "space",
  memos: "space",
  inbox: "space",
  orders: "space",
  command_runs: "space",
  runs: "space",
  stages: "space",
  calls: "space",
  work: "space",
  batch_requests: "space",
  answers: "space",
  pieces: "space",
  labels: "space",
  drafting_cases: "space",
  timers: "space",
  exports: "space",
  dead_letters: "space",
  changes: "space",
  model_calls: "space",
  accounts: "space",
  filings: "space",
  spend: "space",
  run_figures: "space",
  findings: "space",
  verdicts: "space",
  feedback: "space",
  rollups: "space",
  listings: "space",
  listed_requests: "space",
  patterns: "space",
  pattern_sources: "space",
  pattern_findings: "space",
  pattern_members: "space",
  pattern_totals: "space",
  pattern_batches: "space",
  audit: "space",
  alerts: "space",
  migrations: "installation",
  store_identity: "installation",
  sign_ins: "installation",
  tokens: "installation",
  pricing: "installation",
  budgets: "installation",
  batches: "installation",
  paces: "installation",
  parked: "installation",
  processes: "installation",
  // Its messages say their space as they do on a broker.
  outbox: "installation",
};

export type Db = Kysely<Schema>;
