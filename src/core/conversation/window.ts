import { z } from "zod";
import { firstAndLast } from "../collections.ts";
import { AssizeError } from "../errors.ts";
import { clip, counted } from "../text.ts";
import { Conversation } from "./conversation.ts";
import { Id, MAIN, Time } from "./round.ts";
import type { Step } from "./step.ts";
import { type Talk, workOf } from "./talks.ts";

/** Which main talks to judge. Every bound that is given must hold. It is strict, since a misspelt one would judge all. */
export const Window = z.strictObject({
  from: Time.optional().describe("Talks that start at or after this."),
  to: Time.optional().describe("Talks that start before this."),
  from_id: Id.optional().describe("The first talk: its id, or a label such as talk3."),
  to_id: Id.optional().describe("The last talk."),
});
export type Window = z.infer<typeof Window>;

/** A window, with what it selected at a run's head. */
export const WindowSelection = z.object({
  ...Window.shape,
  talks: z.array(z.string()).describe("The ids of the talks that are judged and priced."),
  labels: z.array(z.string()).describe("The same talks, as reports name them."),
  before: z.int().describe("How many other talks could be read as context."),
  end: z.number().optional().describe("When the selected work ended, in Unix milliseconds."),
});
export type WindowSelection = z.infer<typeof WindowSelection>;

/** Context is no work, and can be stamped hours from it. */
const timesOf = (steps: readonly Step[]): number[] =>
  steps.flatMap(({ kind, time }) => (time === undefined || kind === "context" ? [] : Date.parse(time)));

const startOf = (talk: Talk): number | undefined => timesOf(talk.steps)[0];
const greatest = (numbers: readonly number[]): number => numbers.reduce((a, b) => Math.max(a, b), -Infinity);

/** The talks that a window selects. Throws, with the conversation's range, if there are none. */
export function select(conversation: Conversation, window: Window): WindowSelection {
  const { talks } = conversation;
  const refusal = (why: string) => new AssizeError("bad_usage", `${why}. ${rangeOf(conversation)}`);
  const indexOf = (name: string): number => {
    const talk = conversation.talk(name);
    if (!talk) throw refusal(`there is no main talk "${clip(name, 200)}"`);
    return talks.indexOf(talk);
  };
  const { from, to, from_id, to_id } = window;
  const named = talks.slice(from_id ? indexOf(from_id) : 0, to_id ? indexOf(to_id) + 1 : undefined);
  const meetsBounds = (talk: Talk): boolean => {
    const start = startOf(talk) ?? Number.NaN;
    return (!from || start >= Date.parse(from)) && (!to || start < Date.parse(to));
  };
  // A talk with no time meets no bound itself, but one between two that do cannot have been outside them.
  const [first, final] = [named.findIndex(meetsBounds), named.findLastIndex(meetsBounds)];
  const chosen = named.filter(
    (talk, index) => meetsBounds(talk) || (startOf(talk) === undefined && index > first && index < final),
  );
  const last = chosen.at(-1);
  if (!last) throw refusal("the window holds no talk");
  const times = timesOf(chosen.flatMap(workOf));
  return {
    ...window,
    talks: chosen.map(({ id }) => id),
    labels: chosen.map(({ label }) => label),
    before: talks.indexOf(last) + 1 - chosen.length,
    ...(times.length > 0 && { end: greatest(times) }),
  };
}

function rangeOf({ id, talks }: Conversation): string {
  const named = firstAndLast(talks).map((talk) => {
    const start = startOf(talk);
    return `${talk.label} (${talk.id}, ${start === undefined ? "no time recorded" : new Date(start).toISOString()})`;
  });
  return `"${id}" has ${counted(talks.length, "talk")}${named.length > 0 ? `: ${named.join(" to ")}` : ""}.`;
}

/**
 * The conversation as a window's run may see it: the selected talks whole, with their sub-tasks, and what came before
 * they ended. Every prompt, tool and check starts from this, so nothing later can show. An unattributed sub-task belongs
 * to no talk, and so to no window.
 */
export function cutTo(conversation: Conversation, { talks, before, end = Infinity }: WindowSelection): Conversation {
  const selected = new Set(talks);
  const shown = new Set(conversation.talks.slice(0, before + talks.length));
  const work = [...shown].filter(({ id }) => selected.has(id)).flatMap(workOf);
  const last = greatest(work.map(({ position }) => position));
  const isPast = ({ position, time }: Step): boolean => position <= last && !(time && Date.parse(time) > end);

  const steps = conversation.steps.flatMap((step): Step[] => {
    const child = step.kind === "stream_start" ? conversation.subtask(`stream/${step.child}`) : undefined;
    // The link to a sub-task can land talks after the step that started it, and goes with that step.
    const talk = child ? conversation.talk(child.origin?.talk) : conversation.talkOf(step);
    if (!talk) return !child && step.stream === MAIN && isPast(step) ? [step] : [];
    if (!selected.has(talk.id) && !(shown.has(talk) && isPast(step))) return [];
    return [child && step.stream === MAIN ? { ...step, talk: talk.id } : step];
  });
  return new Conversation(conversation.id, steps);
}

/** The talks of a window, in a few words. */
export function windowText({ labels }: WindowSelection): string {
  return labels.length > 1 ? `${labels[0]} to ${labels.at(-1)}` : labels.join();
}
