import { sumOf } from "../collections.ts";
import type { RecordedStep } from "./round.ts";

/** The lines of a conversation, or of something that may be a copy of one, by who said them. */
export interface Wording {
  /** The id that it goes by, if any. */
  name?: string | undefined;
  person: ReadonlySet<string>;
  agent: ReadonlySet<string>;
  /** These two, and all else that it holds. */
  all: ReadonlySet<string>;
}

/** Two readers of one file word a few lines differently. */
const SHARE = 0.9;
/** Fewer characters than this, such as a greeting and its answer, open many conversations. */
const DISTINCTIVE_LENGTH = 100;
/** A reply alone, shorter than this, is a stock phrase. */
const DISTINCTIVE_REPLY_LENGTH = 30;

/** What only some readers keep: the mark of an attachment, and that by which a simulated person ends a talk. */
const NOT_SAID = /^\[[^\]]*\]$|###STOP###/g;

export function wordingOf(texts: Record<"person" | "agent" | "other", readonly string[]>, name?: string): Wording {
  const linesOf = (own: readonly string[]) =>
    new Set(own.flatMap((text) => text.split("\n").flatMap((line) => line.replace(NOT_SAID, "").trim() || [])));
  const [person, agent] = [linesOf(texts.person), linesOf(texts.agent)];
  return { name, person, agent, all: new Set([...person, ...agent, ...linesOf(texts.other)]) };
}

export function wordingOfSteps(steps: readonly RecordedStep[], name?: string): Wording {
  const textsOf = (isWanted: (step: RecordedStep) => boolean) =>
    steps.flatMap((step) => (isWanted(step) && "text" in step && step.text) || []);
  const [person, agent] = [textsOf(({ kind }) => kind === "input"), textsOf(({ kind }) => kind === "reply")];
  return wordingOf({ person, agent, other: textsOf(({ kind }) => kind !== "input" && kind !== "reply") }, name);
}

/**
 * Whether something that was judged apart from a conversation is that conversation: under its id, or in its words, at
 * an earlier or a later length. Both sides must agree, so another person who was given the same answer is no copy.
 */
export function isCopyOf(conversation: Wording, other: Wording): boolean {
  if (other.name !== undefined && other.name === conversation.name) return true;
  const shortest = conversation.person.size > 0 ? DISTINCTIVE_REPLY_LENGTH : 1;
  const isEarlier = other.person.size > 0 || lengthOf(other) >= shortest;
  const mayHaveGrown = lengthOf(conversation) >= DISTINCTIVE_LENGTH;
  return (isEarlier && isWithin(other, conversation)) || (mayHaveGrown && isWithin(conversation, other));
}

function lengthOf({ person, agent }: Wording): number {
  return sumOf([...person, ...agent], ({ length }) => length);
}

function isWithin({ person, agent }: Wording, { all }: Wording): boolean {
  return [person, agent].every((lines) => {
    let spare = lines.size * (1 - SHARE);
    for (const line of lines) if (!all.has(line) && --spare < 0) return false;
    return true;
  });
}
