import { sha256 } from "../digest.ts";
import { oneLine } from "../text.ts";
import { type Range, rangesWithout } from "./gaps.ts";
import { type Attributes, type Head, NO_HEAD, type Round } from "./round.ts";

/** What is known of a conversation without reading its rounds. */
export interface ConversationRecord {
  id: string;
  /** Fixed by its first round: whether the producer numbers the rounds. */
  numbered: boolean;
  head: Head;
  title: string | undefined;
  attributes: Attributes;
  final: boolean;
  /** How many numbered rounds wait behind a missing one. */
  held: number;
  /** Ranges of round numbers that have not come, and are no longer waited for. */
  gaps: readonly Range[];
  /** The rounds that came after their gap had been skipped, in the order that they came. */
  late: readonly number[];
  /** The last round whose text retention has erased, or 0. */
  erased: number;
  createdAt: number;
  /** When its head last moved. */
  updatedAt: number;
  /** A tombstone: it has no text, and is not shown. */
  forgotten: boolean;
}

/** A round with its place in the conversation. */
export interface StoredRound {
  number: number;
  round: Round;
  /** The round as text, if that is at hand. Whoever replaces `round` drops it. */
  json?: string | undefined;
  /** Of what it says, so that the same number with other content is noticed. */
  digest: string;
  /** The head's digest at this round. A round that is held behind a gap has none yet. */
  chain: string | undefined;
}

/** The record of a conversation whose first round has just come. */
export function newRecord(first: Round, now: number): ConversationRecord {
  return {
    id: first.conversation,
    numbered: first.round !== undefined,
    head: NO_HEAD,
    title: undefined,
    attributes: {},
    final: false,
    held: 0,
    gaps: [],
    late: [],
    erased: 0,
    createdAt: now,
    updatedAt: now,
    forgotten: false,
  };
}

/** A round under a number. How it was sent (`history`, `attributes`) is no part of what it says. */
export function numberRound(round: Round, number: number): StoredRound {
  // Writing the steps is the dearest part of taking a round in, so the digest and the JSON share their text.
  const steps = JSON.stringify(round.steps);
  const rest = JSON.stringify([round.removed ?? [], round.title ?? null, round.final ?? false]);
  const json = `${JSON.stringify({ ...round, steps: undefined }).slice(0, -1)},"steps":${steps}}`;
  return { number, round, json, digest: sha256(`[${steps},${rest.slice(1)}`), chain: undefined };
}

/** Moves the head to a round, giving up on any numbers before it that never came. */
export function advanceHead(record: ConversationRecord, next: StoredRound, now: number): ConversationRecord {
  const { head, gaps } = record;
  const { title, attributes, final } = next.round;
  return {
    ...record,
    head: { round: next.number, digest: chained(head.digest, next) },
    title: titleOf(title) ?? record.title,
    attributes: { ...record.attributes, ...attributes },
    final: record.final || final === true,
    gaps: next.number > head.round + 1 ? [...gaps, [head.round + 1, next.number - 1]] : gaps,
    updatedAt: now,
    forgotten: false,
  };
}

/** Puts a round in the gap that was skipped for it. What later rounds said stands. The caller mends the head's digest. */
export function fillGap(record: ConversationRecord, { number, round }: StoredRound, now: number): ConversationRecord {
  return {
    ...record,
    title: record.title ?? titleOf(round.title),
    attributes: { ...round.attributes, ...record.attributes },
    final: record.final || round.final === true,
    gaps: rangesWithout(record.gaps, number),
    late: [...record.late, number],
    updatedAt: now,
    forgotten: false,
  };
}

/** The head's digest at a round, from the one before it. */
export function chained(previous: string, { number, digest }: Pick<StoredRound, "number" | "digest">): string {
  return sha256(`${previous}\n${number}\n${digest}`);
}

/** Whether nothing of a conversation may ever be stored again. One that only outlived the retention may resume. */
export function isForgottenForGood(record: ConversationRecord | undefined): boolean {
  return record?.forgotten === true && record.erased === 0;
}

function titleOf(given: string | undefined): string | undefined {
  return given ? oneLine(given.toWellFormed().replace(/\p{Cc}/gu, " "), 300) : undefined;
}
