import { z } from "zod";
import { groupBy } from "./collections.ts";
import type { Conversation } from "./conversation/conversation.ts";
import { MAIN } from "./conversation/round.ts";
import { isInstruction, ofKind, type Step, textOf } from "./conversation/step.ts";
import { oneLine } from "./text.ts";

/** Something that a person asked for and what must hold of it, to be tried again. `check` and Scenario both take it. */
export const Case = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string().describe("What the person wanted."),
  request: z.string().describe("Their own words."),
  criteria: z.array(z.string()),
  messages: z.array(z.unknown()).describe("What was said and done for it, as OpenAI's messages."),
  source: z.object({
    conversation: z.string(),
    run: z.int().optional(),
    target: z.string().optional(),
    outcome: z.string().optional(),
    reason: z.string().optional(),
  }),
});
export type Case = z.infer<typeof Case>;

/** What a run knows of one thing that was asked for. */
export interface JudgedRequest {
  target?: string;
  statement: string;
  criteria: string[];
  /** The ids of the inputs that asked for it, and of the talks that served it. */
  inputs: readonly string[];
  talks: readonly string[];
  outcome?: string;
  reason?: string;
  failed: boolean;
}

const NAME_BYTES = 80;
const STATEMENT_BYTES = 200;

/** The criterion of a request for which no model wrote any. */
export const carriedOut = (statement: string): string => `The agent carries out this request: ${statement}`;

/** The first request of a conversation that no run has read, with all of the conversation as its work. */
export function openingRequest({ talks }: Conversation): JudgedRequest[] {
  const input = talks.flatMap(({ inputs }) => inputs).find(({ text }) => text?.trim());
  if (!input) return [];
  const statement = oneLine(textOf(input), STATEMENT_BYTES);
  const all = talks.map(({ id }) => id);
  return [{ statement, criteria: [carriedOut(statement)], inputs: [input.id], talks: all, failed: false }];
}

/** A request as a case. Its id is not the conversation's, or importing the case would add to that conversation. */
export function caseOf(conversation: Conversation, run: number | undefined, request: JudgedRequest): Case {
  const { target, statement, criteria, outcome, reason } = request;
  const work = request.talks.flatMap((id) => conversation.talk(id)?.steps ?? []);
  const instructions = conversation.steps.findLast(
    (step) => isInstruction(step) && step.stream === MAIN && step.position < (work[0]?.position ?? 0),
  );
  return {
    id: ["case", conversation.id, target].filter(Boolean).join("/"),
    name: oneLine(statement, NAME_BYTES),
    description: statement,
    request: request.inputs
      .flatMap((id) => conversation.step(id) ?? [])
      .map(textOf)
      .join("\n\n"),
    criteria,
    messages: messagesOf(conversation, instructions ? [instructions, ...work] : work),
    source: { conversation: conversation.id, run, target, outcome, reason },
  };
}

function messagesOf(conversation: Conversation, steps: readonly Step[]): object[] {
  const changes = groupBy(steps.filter(ofKind("file_change")), ({ of }) => of);
  return steps.flatMap((step): object[] => {
    if (isInstruction(step)) return [{ role: "system", content: textOf(step) }];
    if (step.kind === "input") return [{ role: "user", content: textOf(step) }];
    if (step.kind === "reply") return [{ role: "assistant", content: textOf(step) }];
    if (step.kind !== "tool_call") return [];
    const { id, name = "tool", input = {} } = step;
    const given = typeof input === "string" ? input : JSON.stringify(input);
    const call = { id, type: "function", function: { name, arguments: given } };
    const result = conversation.resultOf(step);
    const shown = [...(result ? [result] : []), ...(changes.get(id) ?? [])];
    const answer = { role: "tool", tool_call_id: id, content: shown.map(textOf).join("\n") };
    return [
      { role: "assistant", content: null, tool_calls: [call] },
      ...(shown.length > 0 ? [{ ...answer, ...((result?.failed || result?.refused) && { is_error: true }) }] : []),
    ];
  });
}
