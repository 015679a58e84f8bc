import { cutByWeight } from "../../core/collections.ts";
import { isForgottenForGood } from "../../core/conversation/chain.ts";
import { MAIN, type RecordedStep, type Round } from "../../core/conversation/round.ts";
import { digestOf } from "../../core/digest.ts";
import { LIMITS } from "../../core/limits.ts";
import { roundMessage } from "../../core/messages.ts";
import type { Transaction } from "../../core/ports/store.ts";
import { byteLength } from "../../core/text.ts";
import { fitRound } from "../fit.ts";

/** Leaves room in a round to name each of its steps a second time. */
const MOVED_BYTES = LIMITS.roundBytes / 2;

/** Whether a conversation was forgotten for good, so that nothing of it may be kept. */
export async function isForgotten(tx: Transaction, conversation: string): Promise<boolean> {
  const [record] = await tx.conversations.get([conversation]);
  return isForgottenForGood(record);
}

/**
 * Publishes how a reading of all that a source has sent of a conversation differs from the last one. The caller holds
 * the conversation's `published` lock.
 */
export async function publishReading(tx: Transaction, source: string, reading: Round, now: number): Promise<void> {
  const { conversation } = reading;
  const [last] = await tx.inbox.ofBatch("published", conversation, [source]);
  const { rounds, published } = changesOf(last ? JSON.parse(last.body) : [], reading);
  if (rounds.length === 0) return;
  await tx.outbox.add(rounds.map(roundMessage));
  await tx.inbox.save("published", [
    { batch: conversation, id: source, conversation, receivedAt: now, body: JSON.stringify(published) },
  ]);
}

/** The rounds that say how a reading differs from what was published before, and what is published with them. */
export function changesOf(before: Published, reading: Round): { rounds: Round[]; published: Published } {
  const { steps, moved, removed, removal, published } = amend(before, reading.steps);
  if (steps.length + removed.length === 0) return { rounds: [], published: before };

  const batches =
    moved.size > 0 ? cutByWeight(steps, MOVED_BYTES, (step) => byteLength(JSON.stringify(step))) : [steps];
  const rounds = batches
    .flatMap((own, index) => fitRound({ ...reading, steps: own, removal, removed: index === 0 ? removed : [] }))
    .map((round) => {
      // A step moves only when one and the same round removes and holds it.
      const out = [...(round.removed ?? []), ...round.steps.map(({ id }) => id).filter((id) => moved.has(id))];
      return { ...round, removed: out.length > 0 ? out : undefined };
    });
  return { rounds, published };
}

/** The steps that have been published, in the order of the fold. One that was taken out again has no digest. */
export type Published = [id: string, revision: number, digest?: string][];

/** What turns one reading of a conversation into the next. */
interface Amendment {
  /** Those that are new, changed or moved. */
  steps: RecordedStep[];
  /** The ids among `steps` that must leave their old places. */
  moved: Set<string>;
  removed: string[];
  /** It follows from their revisions, which rise each time that a step comes back. */
  removal: string | undefined;
  published: Published;
}

/**
 * The least that must be published for the fold to hold `steps`. The fold's order is landing order, so when a step turns
 * up late, those after it on its stream move behind it.
 */
function amend(published: Published, steps: readonly RecordedStep[]): Amendment {
  const before = new Map(published.map(([id, revision, digest], place) => [id, { revision, digest, place }]));
  const after = new Map(published.map((entry) => [entry[0], entry]));
  const reached = new Map<string, number>();
  const amendment = { steps: [] as RecordedStep[], moved: new Set<string>() };

  for (const step of steps) {
    const { id } = step;
    // Feedback is in no order with the work, so it moves nothing and is not moved.
    const stream = step.kind === "feedback" ? id : (step.stream ?? MAIN);
    const digest = digestOf(step).slice(0, 16);
    const old = before.get(id);
    const stays = old?.digest !== undefined && old.place >= (reached.get(stream) ?? 0);
    reached.set(stream, stays ? old.place : Number.POSITIVE_INFINITY);
    if (stays && old.digest === digest) continue;

    const revision = Math.max(step.revision ?? 0, old ? old.revision + 1 : 0);
    amendment.steps.push(old ? { ...step, revision } : step);
    if (!stays && old?.digest !== undefined) amendment.moved.add(id);
    if (!stays) after.delete(id);
    after.set(id, [id, revision, digest]);
  }

  const standing = new Set(steps.map(({ id }) => id));
  const gone = published.filter(([id, , digest]) => digest !== undefined && !standing.has(id));
  for (const [id, revision] of gone) after.set(id, [id, revision]);
  const removal = gone.length > 0 ? digestOf(gone).slice(0, 16) : undefined;
  return { ...amendment, removed: gone.map(([id]) => id), removal, published: [...after.values()] };
}
