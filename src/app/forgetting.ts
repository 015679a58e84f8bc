import { repeat } from "../adapters/loop.ts";
import { expire, forget } from "../consumers/forget.ts";
import { type Running, together } from "../consumers/roles.ts";
import { inEachSpace } from "../consumers/services.ts";
import { distinct, paged, sumOf } from "../core/collections.ts";
import { isCopyOf, wordingOfSteps } from "../core/conversation/copies.ts";
import { AssizeError } from "../core/errors.ts";
import type { StoredDocument } from "../core/ports/analytics.ts";
import type { Tables } from "../core/ports/store.ts";
import { spaceOption } from "../core/spaces.ts";
import { judgeOfType } from "../judges/index.ts";
import { recordAction } from "./audit.ts";
import { everyConversation } from "./conversations.ts";
import type { Assize } from "./open.ts";
import { settingsOf } from "./spaces.ts";

const RETENTION_PAUSE_MS = 60 * 60 * 1000;
const FOLDS_PAUSE_MS = 10_000;
const DOCUMENTS_AT_ONCE = 50;
const TRACE_ID = /^[\da-f]{32}$/;

/** Forgets, now and then every hour, what has outlived its space's `retention`. Without any, it starts nothing. */
export function startRetention(assize: Assize): Running {
  const { store, log, config } = assize;
  const retentions = [config, ...config.spaces.values()].flatMap(({ retention }) => retention ?? []);
  if (retentions.length === 0) return together([]);
  let unscrubbed = false;
  async function turn(): Promise<boolean> {
    const counts = await inEachSpace(assize, await store.spaces.list(), async (own) => {
      const { retention } = settingsOf(own);
      return retention ? expire(own, retention) : 0;
    });
    const expired = sumOf(counts, (count) => count);
    if (expired > 0) {
      log.info({ count: expired }, "forgot what had outlived the retention");
      unscrubbed = true;
    } else if (unscrubbed) unscrubbed = !(await store.eraser.scrub());
    return expired > 0;
  }
  return repeat(turn, Math.min(...retentions, RETENTION_PAUSE_MS), log, "the retention could not be applied");
}

/** Drops from this process's memory the conversations that are no longer in use, or that any process has forgotten. */
export function startFoldSweep({ folds, store, log }: Assize): Running {
  async function turn(): Promise<boolean> {
    folds.dropUnused();
    await folds.dropForgotten(store);
    // What comes for a forgotten conversation is written to a queue before it is discarded.
    await store.eraser.emptyLog();
    return false;
  }
  return repeat(turn, FOLDS_PAUSE_MS, log, "forgotten conversations could not be looked for");
}

/**
 * Forgets conversations for good, with their copies under other ids, and resolves to those ids. An id must be whole,
 * since a prefix could take the wrong one and nothing undoes this.
 */
export async function forgetByHand(assize: Assize, ids: readonly string[]): Promise<string[]> {
  const { store } = assize;
  const stored = new Set((await store.conversations.get(ids)).map(({ id }) => id));
  const copies = await documentsOf(store, ids);
  for (const id of ids) {
    const traces = await store.eraser.tracesOf(id);
    // Spans that came before the one that names their conversation were filed under their trace id.
    for (const trace of traces) if (await store.eraser.holds(trace)) copies.get(id)?.push(trace);
    if (traces.length === 0) copies.get(id)?.push(...(await importedTraces(store, id)));
    if (stored.has(id) || traces.length > 0 || copies.get(id)?.length || (await store.eraser.holds(id))) continue;
    const [like] = id ? await store.conversations.list({ prefix: id, limit: 1 }) : [];
    const hint = like
      ? `Give the whole id, such as "${like.id}".`
      : `\`assize list${spaceOption(store.space)}\` shows those stored.`;
    throw new AssizeError("not_found", `no conversation has the id "${id}", so nothing was forgotten. ${hint}`);
  }
  const others = distinct([...copies.values()].flat()).filter((id) => !ids.includes(id));
  await store.transaction(async (tx) => {
    await forget(tx, assize, [...distinct(ids), ...others], "erased");
    await tx.eraser.eraseLetters(ids);
    await recordAction(tx, assize, "forget", [...distinct(ids), ...others]);
  });
  if (!(await store.eraser.scrub()))
    throw new AssizeError(
      "unavailable",
      "the rows are deleted, but another program is reading the store, so its files may still hold their bytes. Close it and forget again.",
    );
  return others;
}

/**
 * The trace ids under which a conversation's spans were imported, from a file that did not yet have the span that names
 * it. An import keeps no spans, but a model call's id is derived from its trace and span.
 */
async function importedTraces(store: Tables, id: string): Promise<string[]> {
  const callsOf = async (conversation: string) =>
    (await store.rounds.between(conversation, 0, Number.MAX_SAFE_INTEGER))
      .flatMap(({ round }) => round.steps)
      .flatMap((step) => (step.kind === "model_call" && step.id.startsWith("call/") ? step.id : []));
  const calls = new Set(await callsOf(id));
  if (calls.size === 0) return [];
  const traces: string[] = [];
  for await (const { id: trace } of everyConversation(store)) {
    const own = TRACE_ID.test(trace) ? await callsOf(trace) : [];
    if (own.length > 0 && own.every((call) => calls.has(call))) traces.push(trace);
  }
  return traces;
}

/** For each conversation, the documents that hold it, as when its file was diagnosed. Nothing but their words links them. */
async function documentsOf(store: Tables, ids: readonly string[]): Promise<Map<string, string[]>> {
  const wanted = [];
  for (const id of ids) {
    const rounds = await store.rounds.between(id, 0, Number.MAX_SAFE_INTEGER);
    const steps = rounds.flatMap(({ round }) => round.steps);
    wanted.push({ id, wording: wordingOfSteps(steps, id), copies: [] as string[] });
  }
  const documents = paged<StoredDocument>(DOCUMENTS_AT_ONCE, (last) =>
    store.eraser.documents(last?.run ?? "", DOCUMENTS_AT_ONCE),
  );
  for await (const { id, type, document } of documents) {
    const parts = document ? (judgeOfType(type).document?.wordings(document) ?? []) : [];
    for (const { wording, copies } of wanted) if (parts.some((part) => isCopyOf(wording, part))) copies.push(id);
  }
  return new Map(wanted.map(({ id, copies }) => [id, copies]));
}
