import { distinct, groupBy, sumOf } from "../../core/collections.ts";
import { type ConversationRecord, isForgottenForGood, newRecord } from "../../core/conversation/chain.ts";
import { extentOf } from "../../core/conversation/gaps.ts";
import { Intake } from "../../core/conversation/intake.ts";
import { outlineOf } from "../../core/conversation/list-matcher.ts";
import { overlapOf } from "../../core/conversation/overlap.ts";
import type { Round } from "../../core/conversation/round.ts";
import { extendFold, type Fold } from "../../core/conversation/step.ts";
import { SeenVersions, versionsOf } from "../../core/conversation/versions.ts";
import { claimsIn, withCopiesMarked } from "../../core/ledger/copied-calls.ts";
import { receiptIn } from "../../core/messages.ts";
import type { PolicyEvent } from "../../core/policies/state.ts";
import type { Receipt, Transaction } from "../../core/ports/store.ts";
import { traceparentIn } from "../../core/run/trace.ts";
import type { Received } from "../consume.ts";
import { deadLetter } from "../dead-letters.ts";
import type { Services } from "../services.ts";
import { applyPolicies, type ConversationEvents } from "./policies.ts";

/** A conversation as it was, and what some rounds have done to it. */
interface Growth {
  before: ConversationRecord;
  intake: Intake;
  /** By round number, the trace context of the message that landed it. */
  traces: Map<number, string>;
}

/** Stores rounds, advances their conversations' heads, and orders the runs that this makes due. */
export async function onRounds(tx: Transaction, services: Services, batch: readonly Received<Round>[]): Promise<void> {
  const now = services.clock.now();
  const growths = await loadGrowths(
    tx,
    batch.map(({ message }) => message),
    now,
  );
  const matched = await matchMessageLists(tx, services, batch, (id) => growths.get(id)?.before);
  const versioned = matched.map(({ message, delivery }) => ({
    message,
    delivery,
    versions: message.round ? undefined : versionsOf(message),
  }));
  const keys = versioned.flatMap(({ versions }) =>
    Object.values(versions ?? {})
      .flat()
      .map(({ version }) => version.key),
  );
  const seen = new SeenVersions(await tx.rounds.versions(distinct(keys)));
  const receipts: Receipt[] = [];

  for (const { message: round, delivery, versions } of versioned) {
    const { intake, traces } = growths.get(round.conversation) ?? {};
    const landedBefore = intake?.landed.length ?? 0;
    const addedBefore = addedBy(intake);
    const refusal = versions
      ? intake?.takeUnnumbered(round, versions, seen)
      : intake?.takeNumbered(round, round.round ?? 0);
    const sender = traceparentIn(delivery.headers);
    const span = services.tracer?.start("trigger", sender, { space: tx.space, conversation: round.conversation }, now);
    const outcome = { attributes: { landed: addedBy(intake) - addedBefore }, failure: refusal && "refused" };
    if (span) tx.afterCommit(() => span.end(outcome));
    const traceparent = span?.traceparent ?? sender;
    if (traceparent)
      for (const { number } of intake?.landed.slice(landedBefore) ?? []) traces?.set(number, traceparent);
    const receipt = receiptIn(delivery.headers);
    if (refusal) await deadLetter(tx, services, delivery, refusal);
    else if (receipt) {
      // A forgotten conversation's round is dropped, not dead-lettered: a dead letter would keep its text.
      receipts.push({
        id: receipt,
        landed: addedBy(intake) - addedBefore,
        refusal: intake ? undefined : "the conversation was forgotten",
      });
    }
  }

  await tx.rounds.addVersions(seen.added);
  await tx.receipts.add(receipts, now);
  await saveGrowths(tx, services, [...growths.values()]);
}

/** Gives up on rounds that have been missing for `gap_timeout`, and lets those behind them through. */
export async function onGapTimeout(tx: Transaction, services: Services, ids: readonly string[]): Promise<void> {
  const now = services.clock.now();
  await tx.lock("conversation", ids);
  // The gap may have filled, and another opened, while this waited for the lock.
  const overdue = new Set((await tx.timers.due(["gap"], now, ids)).map(({ key }) => key));
  const growths: Growth[] = [];
  for (const before of await tx.conversations.get([...overdue])) {
    const intake = new Intake(before, { held: await tx.rounds.held(before), digests: [] }, now);
    intake.skipGap();
    growths.push({ before, intake, traces: new Map() });
  }
  await saveGrowths(tx, services, growths);
}

async function loadGrowths(tx: Transaction, rounds: readonly Round[], now: number): Promise<Map<string, Growth>> {
  const ids = distinct(rounds.map((round) => round.conversation));
  await tx.lock("conversation", ids);
  const records = new Map((await tx.conversations.get(ids)).map((record) => [record.id, record]));
  const mayBeStored = rounds.flatMap(({ conversation, round: number }) => {
    const record = records.get(conversation);
    return record && number && (number <= record.head.round || record.held > 0) ? { conversation, number } : [];
  });
  const stored = groupBy(await tx.rounds.digests(mayBeStored), (key) => key.conversation);

  const growths = new Map<string, Growth>();
  for (const round of rounds) {
    const before = records.get(round.conversation) ?? newRecord(round, now);
    if (isForgottenForGood(before) || growths.has(before.id)) continue;
    const digests = (stored.get(before.id) ?? []).map(({ number, digest }) => [number, digest] as const);
    growths.set(before.id, {
      before,
      intake: new Intake(before, { held: await tx.rounds.held(before), digests }, now),
      traces: new Map(),
    });
  }
  return growths;
}

async function saveGrowths(tx: Transaction, services: Services, growths: readonly Growth[]): Promise<void> {
  const { clock, gapTimeoutMs, policies, meter } = services;
  const changed = growths.filter(({ before, intake }) => intake.record !== before);
  const toStore = changed.flatMap(({ intake }) => intake.toStore);
  const owners = await tx.totals.claimCalls(claimsIn(toStore.map(({ round }) => round)));
  // After its digest was taken, since the marks are no part of what a round says. The policies see them too.
  if (owners.size > 0)
    for (const stored of toStore)
      Object.assign(stored, { round: withCopiesMarked(stored.round, owners), json: undefined });
  await tx.rounds.save(toStore);
  for (const { intake } of changed.filter(({ intake }) => intake.late.length > 0)) {
    const { id, head } = intake.record;
    const from = Math.min(...intake.late.map(({ number }) => number));
    intake.record = { ...intake.record, head: await tx.rounds.rechain(id, from, head.round) };
  }
  await tx.conversations.save(changed.map(({ intake }) => intake.record));
  await tx.totals.note(changed.map(({ before }) => ({ conversation: before.id })));

  const newGaps = changed.filter(
    ({ before, intake }) => intake.record.held > 0 && (before.held === 0 || intake.landed.length > 0),
  );
  const filled = changed.filter(({ before, intake }) => before.held > 0 && intake.record.held === 0);
  await tx.timers.set(
    newGaps.map(({ before: { id } }) => ({ kind: "gap", key: id, scope: id, dueAt: clock.now() + gapTimeoutMs })),
  );
  await tx.timers.clear(
    "gap",
    filled.map(({ before }) => before.id),
  );

  const grown = changed.filter(({ intake }) => addedBy(intake) > 0);
  if (policies.length > 0) await applyPolicies(tx, services, grown.map(newsOf));
  tx.afterCommit(() => meter?.roundsLanded(sumOf(grown, ({ intake }) => addedBy(intake))));
}

function addedBy(intake: Intake | undefined): number {
  return intake ? intake.landed.length + intake.late.length : 0;
}

/** Only rounds that were added are news, so a duplicate can trigger nothing. */
function newsOf({ before, intake: { record, landed, late }, traces }: Growth): ConversationEvents {
  const numbers = late.flatMap(({ number, round }) => (round.history ? [] : number));
  const events = landed.map(
    (next, index): PolicyEvent => ({
      type: "landed",
      landed: next,
      previous: landed[index - 1]?.number ?? before.head.round,
      traceparent: traces.get(next.number),
    }),
  );
  if (numbers.length > 0) events.unshift({ type: "came-late", numbers, head: before.head.round, final: before.final });
  return { record, events };
}

/**
 * Gives each step that a client's message list repeats the id that it is stored under. The client cannot: it keeps
 * nothing, and may not read the store.
 */
async function matchMessageLists(
  tx: Transaction,
  services: Services,
  batch: readonly Received<Round>[],
  recordOf: (conversation: string) => ConversationRecord | undefined,
): Promise<readonly Received<Round>[]> {
  if (batch.every(({ message }) => message.message_list === undefined)) return batch;
  const folds = new Map<string, Fold>();
  const matched: Received<Round>[] = [];
  for (const received of batch) {
    const { message_list, ...round } = received.message;
    const record = recordOf(round.conversation);
    let fold = folds.get(round.conversation);
    if (message_list && record && round.round === undefined) {
      fold ??= extendFold(
        await services.folds.stepsAt(tx, record.id, extentOf(record)),
        matched.flatMap(({ message }) => (message.conversation === record.id ? message : [])),
      );
      const { steps, moved } = overlapOf(
        Array.from(fold.steps.values(), ({ step }) => outlineOf(step)),
        round.steps,
      );
      round.steps = steps;
      if (moved) round.removed = [...(round.removed ?? []), ...moved];
    }
    if (fold) folds.set(round.conversation, extendFold(fold, [round]));
    matched.push({ ...received, message: round });
  }
  return matched;
}
