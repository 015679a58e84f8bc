import { z } from "zod";
import { AssizeError } from "./errors.ts";
import type { Outgoing } from "./messages.ts";
import type { Delivery } from "./ports/bus.ts";

/** The space of whatever names none. */
export const DEFAULT_SPACE = "default";

/** A space's name. It is part of its topics' names, so it has no dot. */
export const Space = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,62}$/, "must be up to 63 lowercase letters, digits, - and _, such as payments.");

/** A space's name as somebody gave it. Throws if it can be none. */
export function spaceNamed(name: string): string {
  const fault = Space.safeParse(name).error?.issues[0]?.message;
  if (fault) throw new AssizeError("bad_usage", `a space's name ${fault}`);
  return name;
}

/** The topics that others write or read. Each space has its own, so that a broker's ACLs can tell them apart. */
const TOPICS_OF_A_SPACE = ["rounds", "run-requests", "runs-closed", "dead-letters", "alerts"];

/** Names the space in a request, and on the topics that all spaces share, which only Assize writes. */
export const SPACE_HEADER = "assize-space";

/** Whether each space has its own topic of this name. */
export function isTopicOfEachSpace(topic: string): boolean {
  return TOPICS_OF_A_SPACE.includes(topic);
}

/** A topic's name in a space: `rounds.payments`, but `rounds` in the default one. */
export function topicIn(space: string, topic: string): string {
  return space !== DEFAULT_SPACE && isTopicOfEachSpace(topic) ? `${topic}.${space}` : topic;
}

/** The reverse of `topicIn`. A topic that all spaces share has no space. */
export function splitTopic(name: string): { topic: string; space?: string } {
  const [topic = "", ...rest] = name.split(".");
  const space = rest.length > 0 ? Space.safeParse(rest.join(".")).data : DEFAULT_SPACE;
  return space && isTopicOfEachSpace(topic) ? { topic, space } : { topic: name };
}

/** A message as a space sends it. */
export function addressed(space: string, message: Outgoing): Outgoing {
  if (space === DEFAULT_SPACE) return message;
  const { topic, space: own } = splitTopic(message.topic);
  return own
    ? { ...message, topic: topicIn(space, topic) }
    : { ...message, headers: { ...message.headers, [SPACE_HEADER]: space } };
}

/** The space that a message belongs to. Where the topic says, nothing in the message can say otherwise. */
export function spaceOf({ topic, headers }: Pick<Delivery, "topic" | "headers">): string {
  return splitTopic(topic).space ?? Space.safeParse(headers[SPACE_HEADER] ?? DEFAULT_SPACE).data ?? DEFAULT_SPACE;
}

/** Whether a policy or a budget holds in a space. One that names none holds in all. */
export function holdsIn(space: string, rule: { space?: string | undefined }): boolean {
  return (rule.space ?? space) === space;
}

/** What a suggested command needs, to work in a space. */
export function spaceOption(space = DEFAULT_SPACE): string {
  return space === DEFAULT_SPACE ? "" : ` --space ${space}`;
}

/** One of Assize's own messages, with the commands that it suggests in backticks kept in a space. */
export function suggestingIn(space: string | undefined, message: string): string {
  return message.replace(
    /`assize (?!serve|prices|doctor|status`)(?![^`]*--space)[^`]+(?=`)/g,
    `$&${spaceOption(space)}`,
  );
}
