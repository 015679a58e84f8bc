import { memoized } from "../collections.ts";
import type { Conversation } from "./conversation.ts";
import { MAIN } from "./round.ts";
import { labelOf } from "./step.ts";

export interface Reply {
  /** Its step's id or, in a file of replies, the id given or its number. */
  id: string;
  /** Its step's label, if it is from a conversation. */
  label?: string;
  reply: string;
  /** What it answers. */
  prompt?: string | undefined;
}

/** What the agent said to the person, each with the last thing that the person had said. */
export const repliesOf = memoized(({ steps }: Conversation): Reply[] => {
  const replies: Reply[] = [];
  let prompt: string | undefined;
  for (const step of steps.filter(({ stream }) => stream === MAIN)) {
    if (step.kind === "input") prompt = step.text;
    if (step.kind === "reply" && step.text?.trim())
      replies.push({ id: step.id, label: labelOf(step), reply: step.text, prompt });
  }
  return replies;
});
