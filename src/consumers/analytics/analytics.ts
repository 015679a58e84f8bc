import { type ConversationTotals, newTotals, withRun } from "../../core/analytics/conversation-totals.ts";
import { countFeedback, FeedbackChanges } from "../../core/analytics/feedback.ts";
import { figuresOf, type RunFigures } from "../../core/analytics/run-figures.ts";
import {
  type BilledCall,
  bill,
  CallChanges,
  type DatedCall,
  NOT_BILLED,
  spendWith,
  withVerdicts,
} from "../../core/analytics/spend.ts";
import { dayOf } from "../../core/analytics/sums.ts";
import { distinct, groupBy } from "../../core/collections.ts";
import type { ConversationRecord } from "../../core/conversation/chain.ts";
import { derivedId } from "../../core/digest.ts";
import { choosePrices } from "../../core/ledger/choose-prices.ts";
import { RequestChanges } from "../../core/listing/words.ts";
import type { Change, Counted, Pricing } from "../../core/ports/analytics.ts";
import type { Judge } from "../../core/ports/judge.ts";
import type { ListingChange } from "../../core/ports/listings.ts";
import type { Transaction } from "../../core/ports/store.ts";
import { isDocumentId } from "../../core/run/run.ts";
import { isolatingFaults } from "../isolate.ts";
import { type CountedRun, type Counting, countPatterns } from "../patterns/count.ts";
import type { Services } from "../services.ts";

type Judges = ReadonlyMap<string, Judge>;

/** How many changes one transaction counts. */
export const CHANGE_BATCH = 250;
const ROUNDS_AT_ONCE = 200;

/**
 * Makes this transaction the only one that counts. Totals are shared by many conversations, so they have one writer,
 * and intake only appends to its queue. It takes no lock after this one, so it is in no deadlock.
 */
export function lockTotals(tx: Transaction): Promise<void> {
  return tx.lock("tally", ["all"]);
}

/** Counts the oldest changes that wait, or those of some conversations, and resolves to their ids. A conversation that cannot be counted holds up no other. */
export async function countNextChanges(
  services: Counting & Pick<Services, "store" | "log">,
  which: { limit: number } | { of: readonly string[] } = { limit: CHANGE_BATCH },
): Promise<number[]> {
  const { store, log } = services;
  const waiting = await store.totals.changes(which);
  await isolatingFaults(
    distinct(waiting.map(({ conversation }) => conversation)),
    (ids) => store.transaction((tx) => countChangesOf(tx, services, ids)),
    (conversation, error) => {
      log.error({ conversation, err: error }, "a change could not be counted, and is left out of analytics");
      return store.totals.clear(waiting.flatMap((change) => (change.conversation === conversation ? change.id : [])));
    },
  );
  return waiting.map(({ id }) => id);
}

/** Brings the figures of some conversations up to date. The work is that of what is new in them, whatever their length. */
export async function countChangesOf(tx: Transaction, services: Counting, ids: readonly string[]): Promise<void> {
  const { judges } = services;
  await lockTotals(tx);
  // Changes are read before what they speak of, so one that commits meanwhile stays in the queue.
  const changes = await tx.totals.changes({ of: ids });
  const changed = distinct(changes.map(({ conversation }) => conversation));
  const runs = await closedRuns(tx, services, changes);
  const records = new Map((await tx.conversations.get(changed)).map((record) => [record.id, record]));
  const stored = new Map((await tx.totals.of(changed)).map((totals) => [totals.conversation, totals]));
  const pricing = await tx.totals.pricing();
  const indexed = await tx.listings.indexedThrough(changed);

  const counted: Awaited<ReturnType<typeof count>>[] = [];
  for (const id of changed) {
    const before = stored.get(id) ?? newTotals(id);
    const closed = (runs.get(id) ?? []).map(({ figures }) => figures);
    counted.push(await count(tx, judges, before, records.get(id), closed, pricing, indexed.get(id) ?? 0));
  }
  await tx.totals.save(counted);
  await updateListings(tx, counted, records);
  await countPatterns(tx, services, counted, runs, records);
  await tx.totals.clear(changes.map(({ id }) => id));
}

async function closedRuns(
  tx: Transaction,
  { judges, justClosed }: Counting,
  changes: readonly Change[],
): Promise<Map<string, CountedRun[]>> {
  const ids = distinct(changes.flatMap(({ run }) => run ?? []));
  // A run may have been erased since this process closed it, and even made again.
  const stored = await tx.runs.briefs(ids.filter((id) => justClosed.has(id)));
  const held = stored.flatMap(({ id, closedAt }) => {
    const one = justClosed.get(id);
    return one && one.run.closing.closedAt === closedAt ? one : [];
  });
  for (const id of ids) justClosed.delete(id);
  const read = await tx.runs.get(ids.filter((id) => !held.some(({ run }) => run.id === id)));
  const stagesOf = await tx.runs.stagesOf(read.map(({ id }) => id));
  const runs = [...held, ...read.map((run) => ({ run, stages: stagesOf.get(run.id) ?? [] }))];
  const closed = runs
    .toSorted((a, b) => a.run.number - b.run.number)
    .flatMap(({ run, stages }) => {
      return run.closing
        ? { run, stages, figures: figuresOf(judges.get(run.spec.type), run, run.closing, stages) }
        : [];
    });
  return groupBy(closed, ({ run }) => run.conversation);
}

async function count(
  tx: Transaction,
  judges: Judges,
  before: ConversationTotals,
  record: ConversationRecord | undefined,
  closed: readonly RunFigures[],
  pricing: Pricing,
  indexedThrough: number,
): Promise<Counted & { read?: RequestChanges }> {
  const reread = closed.filter(({ id }) => before.counted.some((run) => run.id === id));
  const runs = closed.filter((run) => !reread.includes(run));
  const upgraded = (run: RunFigures) => judges.get(run.type)?.upgradeFigures?.(run) ?? run;
  const { counted, judging } = runs.reduce(withRun, before);
  const judged = { ...before, judging, counted: counted.map(upgraded), attributes: record?.attributes ?? {} };
  const oldRuns = before.counted.filter(({ result, counts }) => result && !counts);
  if (!record || record.forgotten) {
    const day = runs.length > 0 ? dayOf(Math.max(...runs.map(({ closedAt }) => closedAt))) : before.day;
    // Its calls are gone, so what only rules of 0.1.0 had seen cannot be sorted into verified and not.
    const isUnverified = oldRuns.length > 0 && counted.every(({ result, judgedBy }) => !result || judgedBy === "rules");
    const spend = before.spend.map((row) => (isUnverified ? { ...row, judged: NOT_BILLED } : row));
    return {
      before,
      after: { ...judged, day, spend, forgotten: record?.forgotten },
      runs,
      reread,
      calls: [],
      outdated: [],
    };
  }

  const storedOn = dayOf(record.updatedAt);
  const changes = new CallChanges(record.id, before.lastStepOn, storedOn);
  const feedbackChanges = new FeedbackChanges(record.id);
  const read = new RequestChanges();
  const through = record.head.round;
  const late = new Set(record.late.slice(before.late ?? 0));
  const from = [...late].reduce(
    (least, number) => Math.min(least, number - 1),
    Math.min(before.through, indexedThrough),
  );
  for (let after = from; after < through; after += ROUNDS_AT_ONCE) {
    const rounds = await tx.rounds.between(record.id, after, Math.min(after + ROUNDS_AT_ONCE, through));
    for (const { number, round } of rounds) {
      read.take(round);
      for (const reader of [changes, feedbackChanges]) {
        if (number > before.through || late.has(number)) reader.take(number, round);
        else reader.pass(round);
      }
    }
  }
  const feedback = feedbackChanges.appliedTo(before.feedback ? await tx.totals.feedback(record.id) : []);
  if (feedback) await tx.totals.saveFeedback(record.id, feedback);
  const keepsDay = (feedback || before.feedback) && !feedbackChanges.sawWork;

  const repriced = before.edition !== pricing.edition;
  const verdicts = runs.filter(({ id, result }) => result && counted.some((run) => run.id === id));
  const stored = async (read: () => Promise<BilledCall[]>) =>
    before.spend.length > 0 ? (await read()).map((call) => asCounted(call, oldRuns)) : [];
  const replaced = await stored(() => tx.totals.calls(changes.outdated));
  const gone = new Set(replaced.map(({ key }) => key));
  const mayChange = () =>
    repriced || oldRuns.length > 0 ? tx.totals.callsOf(record.id) : judgedCalls(tx, record.id, verdicts);
  const affected = (await stored(mayChange)).filter(({ key }) => !gone.has(key));
  // Rules of 0.1.0 gave few verdicts that stand, and did not say on which calls.
  const standing = affected.map((call) =>
    oldRuns.some(({ judgedBy }) => judgedBy === "rules")
      ? { ...call, judgedBy: call.judgedBy?.filter((by) => by !== "rules") ?? [] }
      : call,
  );
  const toBill: DatedCall[] = [...changes.calls, ...(repriced ? standing : [])];
  const prices = await choosePrices(pricing.list, () => toBill);
  const billed = [...(repriced ? [] : standing), ...toBill.map((call) => bill(call, prices))];
  const recounted = verdicts.reduce((calls, run) => withVerdicts(record.id, calls, run, record.erased), billed);

  const was = new Map(affected.map((call) => [call.key, String(call.judgedBy)]));
  const calls = recounted.filter(
    ({ key, judgedBy }) => repriced || oldRuns.length > 0 || was.get(key) !== String(judgedBy),
  );
  const changed = new Set(calls.map(({ key }) => key));
  const outdated = [...replaced, ...affected.filter(({ key }) => changed.has(key))];
  const after: ConversationTotals = {
    ...judged,
    through,
    late: record.late.length || undefined,
    erased: record.erased || undefined,
    forgotten: undefined,
    feedback: feedback ? countFeedback(feedback) : before.feedback,
    lastStepOn: changes.day,
    day: changes.day ?? ((keepsDay && before.day) || storedOn),
    edition: pricing.edition,
    currency: prices.currency,
    spend: spendWith(spendWith(before.spend, outdated, -1), calls, 1),
  };
  return { before, after, runs, reread, read, calls, outdated: outdated.map(({ key }) => key) };
}

/** The calls on which some runs can change the verdict: those that have one, and those that they give one. */
async function judgedCalls(tx: Transaction, conversation: string, runs: readonly RunFigures[]): Promise<BilledCall[]> {
  if (runs.length === 0) return [];
  const judged = await tx.totals.callsOf(conversation, { judged: true });
  const keys = new Set(runs.flatMap(({ judgedCalls = [] }) => judgedCalls.map((id) => derivedId(conversation, id))));
  for (const { key } of judged) keys.delete(key);
  return [...judged, ...(await tx.totals.calls([...keys]))];
}

/** 0.1.0 counted a call as judged if a run had seen it. */
function asCounted(call: BilledCall, oldRuns: readonly RunFigures[]): BilledCall {
  return { judgedBy: oldRuns.flatMap(({ head, judgedBy }) => (call.round <= head ? judgedBy : [])), ...call };
}

/** Puts what has just been counted in the list. What is forgotten stays out, and so does a document with no run left. */
async function updateListings(
  tx: Transaction,
  counted: readonly (Counted & { read?: RequestChanges })[],
  records: ReadonlyMap<string, ConversationRecord>,
): Promise<void> {
  const documents = counted.map(({ after }) => after.conversation).filter((id) => isDocumentId(id) && !records.has(id));
  const lastRuns = await tx.runs.lastNumbers(documents);
  const changes: ListingChange[] = [];
  for (const { after: totals, read } of counted) {
    const [record, number] = [records.get(totals.conversation), lastRuns.get(totals.conversation)];
    const [run] = number ? await tx.runs.of(totals.conversation, { number }) : [];
    const subject = record ?? (run && { title: run.title, updatedAt: run.closing?.closedAt ?? run.openedAt });
    if (!subject || record?.forgotten || !totals.day) continue;
    const { title, updatedAt } = subject;
    const { requests = new Map(), lastStepAt } = read ?? {};
    changes.push({ totals, isDocument: !record, title, updatedAt, requests, lastStepAt });
  }
  await tx.listings.save(changes);
}
