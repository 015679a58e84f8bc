import { backoffMs } from "../../core/backoff.ts";
import { distinct } from "../../core/collections.ts";
import { BATCH_FINDINGS, BATCH_PATTERNS, batchOf, type CatalogueChange, isDue } from "../../core/patterns/catalogue.ts";
import { gravest, newPattern, type Pattern, patternIdOf } from "../../core/patterns/pattern.ts";
import type { PatternBatch, WaitingFinding } from "../../core/ports/patterns.ts";
import type { Tables, Transaction } from "../../core/ports/store.ts";
import { documentIdOf, runIdOf } from "../../core/run/run.ts";
import { evaluatorNameOf, type RunSpec } from "../../core/run/spec.ts";
import { lockTotals } from "../analytics/analytics.ts";
import { forget } from "../forget.ts";
import { placeOrders } from "../orders.ts";
import type { Services } from "../services.ts";
import { enterFindings, recountMembers, standingFor } from "./count.ts";

const RETRY = { firstMs: 5 * 60_000, longestMs: 24 * 60 * 60_000 };

/** Who places findings, and when. */
export interface Placing {
  /** Absent: each finding goes to the evaluator that found it, and so to nobody who has not seen it. */
  evaluator: string | undefined;
  /** Somebody waits, so no batch does. */
  byHand: boolean;
  specFor(evaluator: string): RunSpec;
}

export async function nextFindings({ patterns }: Tables, placing: Placing, time: number): Promise<WaitingFinding[]> {
  const now = placing.byHand ? Number.MAX_SAFE_INTEGER : time;
  const [oldest] = await patterns.waiting({ now, limit: 1 });
  if (!oldest) return [];
  return patterns.waiting({ now, limit: BATCH_FINDINGS, evaluator: placing.evaluator ? undefined : oldest.evaluator });
}

/**
 * Orders a run for the next batch of findings, if one is due and the space has none. Each batch sees the patterns that
 * the one before it started. Its findings are put off at once, so that they hold up no others should it fail.
 */
export async function beginBatch({ store, clock }: Services, placing: Placing): Promise<void> {
  const now = clock.now();
  const next = async (tables: Tables) => {
    const findings = (await tables.patterns.batch()) ? [] : await nextFindings(tables, placing, now);
    const [oldest] = findings;
    if (!oldest) return undefined;
    const all = await tables.patterns.list({ keptBy: "model", limit: BATCH_PATTERNS });
    const patterns = all.filter(({ title }) => title);
    const document = batchOf(patterns, findings, now);
    return placing.byHand || isDue(document, findings) ? { oldest, findings, patterns, document } : undefined;
  };
  if (!(await next(store))) return;
  const refusal = await store.transaction(async (tx) => {
    await lockTotals(tx);
    const due = await next(tx);
    if (!due) return undefined;
    const { oldest, findings, patterns, document } = due;
    const digests = findings.map(({ digest }) => digest);
    await tx.patterns.putOff(digests, now + backoffMs(RETRY, oldest.tries, Math.random()));
    let spec: RunSpec;
    try {
      spec = placing.specFor(placing.evaluator ?? oldest.evaluator);
    } catch (error) {
      return error;
    }
    const conversation = documentIdOf(document);
    const trigger = { by: placing.byHand ? ("hand" as const) : ("request" as const), request_id: conversation };
    const run = runIdOf(trigger.request_id, tx.space);
    // As an annex it is not listed, published or exported.
    await placeOrders(tx, [{ conversation, trigger, spec: { ...spec, document, annexTo: run } }]);
    await tx.patterns.saveBatch({
      run,
      document: conversation,
      evaluator: evaluatorNameOf(spec),
      findings: digests,
      patterns: patterns.map(({ id }) => id),
      conversations: distinct(findings.map(({ conversation }) => conversation)),
    });
    return undefined;
  });
  if (refusal) throw refusal;
}

/** What came of a batch: how many findings were placed, and why any others were not. */
export interface Settled {
  placed: number;
  why: string | undefined;
}

/**
 * Once a batch's run has ended, changes the patterns as it says and erases it, in one transaction. The run repeats the
 * words of many conversations, so only its cost is kept. `abandon` erases one that has not ended.
 */
export async function settleBatch(services: Services, abandon = false): Promise<Settled | undefined> {
  const { store, clock } = services;
  const batch = await store.patterns.batch();
  if (!batch || !(abandon || (await endOf(store, batch)))) return undefined;
  return store.transaction(async (tx) => {
    await tx.lock("published", [batch.document]);
    if ((await tx.patterns.batch())?.run !== batch.run) return undefined;
    const { changes = [], why } = (await endOf(tx, batch)) ?? {};
    await forget(tx, services, [batch.document], "expired");
    return { placed: await applyChanges(tx, batch, changes, clock.now()), why };
  });
}

async function endOf({ orders, runs }: Tables, batch: PatternBatch) {
  // The order first, since an order becomes a run and never the other way.
  const [order] = await orders.get([batch.run]);
  const [run] = await runs.get([batch.run]);
  if (!run) return order && order.refusal === undefined ? undefined : { changes: [], why: order?.refusal };
  if (!run.closing) return undefined;
  const [stage] = await runs.stages(run.id);
  return { changes: run.closing.outcomes as CatalogueChange[], why: stage?.note ?? run.closing.note };
}

async function applyChanges(
  tx: Transaction,
  batch: PatternBatch,
  changes: readonly CatalogueChange[],
  now: number,
): Promise<number> {
  // A person may have merged, renamed or resolved any of them while the run worked.
  const current = async (at: number | undefined) => {
    const id = at === undefined ? undefined : batch.patterns[at];
    return id === undefined ? undefined : (await standingFor(tx, [id])).get(id);
  };
  const conversations: string[] = [];
  for (const [index, change] of changes.entries()) {
    const known = await current(change.pattern);
    if (change.t === "twin") {
      const into = await current(change.into);
      const isUntouched = known?.state === "open" && known.titledBy !== "person";
      if (isUntouched && into?.state === "open" && into.id !== known.id) await mergePatterns(tx, known, into);
      continue;
    }
    const pattern = known ?? newPattern(patternIdOf(batch.run, String(index)), "model", "waste", now);
    const digests = change.findings.flatMap((at) => batch.findings[at] ?? []);
    const findings = await tx.patterns.place(digests, pattern.id);
    if (!known && findings.length === 0) continue;
    if (change.words && pattern.titledBy !== "person") {
      await tx.patterns.save([{ ...pattern, ...change.words, titledBy: "model" }]);
      await tx.patterns.addSources(findings.map(({ conversation }) => ({ pattern: pattern.id, conversation })));
    }
    await enterFindings(tx, findings, now);
    conversations.push(...findings.map(({ conversation }) => conversation));
  }
  await recountMembers(tx, await tx.totals.of(distinct(conversations)));
  return conversations.length;
}

const RECOUNTED_AT_ONCE = 1000;

/** Moves all that is in one pattern to another, for which its id then stands. The caller holds the totals' lock. */
export async function mergePatterns(tx: Transaction, from: Pattern, into: Pattern): Promise<void> {
  const conversations = await tx.patterns.move(from.id, into.id);
  await tx.patterns.save([
    { ...from, title: "", suggestion: "", mergedInto: into.id },
    {
      ...into,
      // The catalogue must go on seeing it, or it would start the merged one afresh.
      keptBy: from.keptBy === "model" ? "model" : into.keptBy,
      kind: gravest(from.kind, into.kind),
      lastAt: Math.max(from.lastAt, into.lastAt),
    },
  ]);
  for (let start = 0; start < conversations.length; start += RECOUNTED_AT_ONCE)
    await recountMembers(tx, await tx.totals.of(conversations.slice(start, start + RECOUNTED_AT_ONCE)));
}
