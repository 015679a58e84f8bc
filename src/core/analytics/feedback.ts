import type { RecordedStep, Round } from "../conversation/round.ts";
import { derivedId } from "../digest.ts";
import { clip, wellFormed } from "../text.ts";

const TEXT_BYTES = 2000;

/** A piece of feedback that stands in a conversation. Forgetting leaves only its key, its place and its value. */
export interface FeedbackRow {
  key: string;
  /** The round that brought it as it now is. A run of an earlier head did not see it. */
  round: number;
  /** Its place among that round's steps, from 1. */
  position: number;
  value: "positive" | "negative";
  time: string | null;
  step: string | null;
  source: string | null;
  about: string | null;
  text: string | null;
}

export type FeedbackCounts = Record<FeedbackRow["value"], number>;

/** What later rounds do to a conversation's feedback. */
export class FeedbackChanges {
  /** By step id: the feedback that the step now is, or nothing if it is gone or of another kind. */
  readonly #steps = new Map<string, FeedbackRow | undefined>();

  /** Whether any other kind of step came too. */
  sawWork = false;

  constructor(private readonly conversation: string) {}

  /** Takes in the next round, as the fold does. */
  take(round: number, { removed = [], steps }: Round): void {
    for (const id of removed) this.#steps.set(id, undefined);
    this.sawWork ||= steps.some(({ kind }) => kind !== "feedback");
    for (const [index, step] of steps.entries()) this.#steps.set(step.id, this.#rowOf(step, round, index + 1));
  }

  /** Passes over a round that is counted already. What it says of a step stands over an earlier round that came late. */
  pass({ removed = [], steps }: Round): void {
    for (const id of [...removed, ...steps.map(({ id }) => id)]) this.#steps.delete(id);
  }

  /** All that stands after the changes, or nothing if they leave what is stored as it is. */
  appliedTo(stored: readonly FeedbackRow[]): FeedbackRow[] | undefined {
    const fresh = [...this.#steps.values()].flatMap((row) => row ?? []);
    const replaced = new Set(fresh.map(({ key }) => key));
    const kept = stored.filter(({ key, step }) => !replaced.has(key) && !(step && this.#steps.has(step)));
    return fresh.length > 0 || kept.length < stored.length ? [...kept, ...fresh] : undefined;
  }

  #rowOf(step: RecordedStep, round: number, position: number): FeedbackRow | undefined {
    if (step.kind !== "feedback") return undefined;
    const { id, value, source, about = null, text = null } = step;
    const time = step.time ? new Date(step.time).toISOString() : null;
    return { key: derivedId(this.conversation, id), round, position, value, time, step: id, source, about, text };
  }
}

/** The counts of some feedback, or nothing if there is none. */
export function countFeedback(rows: readonly FeedbackRow[]): FeedbackCounts | undefined {
  const negative = rows.filter(({ value }) => value === "negative").length;
  return rows.length > 0 ? { positive: rows.length - negative, negative } : undefined;
}

/** The start of a text that has been masked, in a form that both databases can store. */
export function storableText(text: string): string {
  return clip(wellFormed(text), TEXT_BYTES);
}
