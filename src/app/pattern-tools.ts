import { z } from "zod";
import { JudgedBy } from "../core/analytics/run-figures.ts";
import { Conversation } from "../core/conversation/conversation.ts";
import { extentOf } from "../core/conversation/gaps.ts";
import { Attributes } from "../core/conversation/round.ts";
import { AssizeError, issuesText } from "../core/errors.ts";
import { answerQuery, type Tool } from "../core/navigation/navigator.ts";
import { conversationTools } from "../core/navigation/tools.ts";
import type { PatternList } from "../core/patterns/summary.ts";
import { dayNamed } from "./compare.ts";
import { getConversation, hidingOf, readConversation } from "./conversations.ts";
import type { Assize } from "./open.ts";
import { listPatterns, showPattern } from "./patterns.ts";

/** A tool for a person's own assistant, which reads the store. */
export interface StoreTool extends Pick<Tool, "name" | "description" | "input"> {
  /** A mistaken request gets an answer that says how to mend it. */
  read(input: unknown): Promise<string>;
}

function storeTool<Input>(
  name: string,
  description: string,
  input: z.ZodType<Input>,
  answer: (input: Input) => Promise<string>,
): StoreTool {
  async function read(given: unknown): Promise<string> {
    const parsed = input.safeParse(given);
    if (!parsed.success) return `Bad arguments for ${name}: ${issuesText(parsed.error)}`;
    return answer(parsed.data).catch((error) => (error instanceof AssizeError ? error.message : Promise.reject(error)));
  }
  return { name, description, input, read };
}

/** An assistant has no use for each day's count. */
const listText = ({ patterns, ...among }: PatternList): string =>
  JSON.stringify({ ...among, patterns: patterns.map(({ days: _days, ...pattern }) => pattern) });

/** The tools that list the patterns and give their evidence. */
export function patternTools(assize: Assize): StoreTool[] {
  const dayOf = (text: string | undefined) => text && dayNamed(text, assize.clock.now());
  const among = {
    from: z.string().refine(dayOf, "must be a date or an age").optional().describe("A day, or an age such as 7d."),
    where: z
      .array(z.string().regex(/^[^=]+=/))
      .max(20)
      .optional()
      .describe("Attributes, each as NAME=VALUE."),
    judged_by: JudgedBy.optional(),
    limit: z.int().min(1).max(50).optional(),
  };
  const queryOf = ({ from, where = [], judged_by }: z.infer<z.ZodObject<typeof among>>) => {
    const attributes = Attributes.safeParse(Object.fromEntries(where.map((pair) => pair.split(/=(.*)/s, 2))));
    if (!attributes.success) throw new AssizeError("bad_input", `where: ${issuesText(attributes.error)}`);
    return { from: dayOf(from), where: attributes.data, judgedBy: judged_by };
  };
  return [
    storeTool(
      "patterns",
      "The recurring causes of failure, misconduct and waste in the judged conversations, the worst first, each with its cost and a suggested change.",
      z.object(among),
      async (input) =>
        listText(await listPatterns(assize, { ...queryOf(input), limit: input.limit ?? 10, examples: 0 })),
    ),
    storeTool(
      "pattern",
      "One pattern with its evidence: the findings of its latest conversations, each with the step that it cites and a checked quotation.",
      z.object({ id: z.string(), ...among }),
      async (input) => listText(await showPattern(assize, input.id, { ...queryOf(input), examples: input.limit })),
    ),
  ];
}

/** The tools that read a conversation, each of which is told which one. */
export function anyConversationTools(assize: Assize): StoreTool[] {
  return conversationTools(new Conversation("", [])).map(({ name, description, input }) => {
    const named = z.object({
      ...(input as z.ZodObject).shape,
      conversation: z.string().describe("Its id, as an example gives it."),
    });
    return storeTool(name, description, named, async ({ conversation, ...rest }) => {
      const record = await getConversation(assize, conversation);
      const read = await readConversation(assize, record.id, extentOf(record), hidingOf(assize));
      return answerQuery(conversationTools(read), name, rest);
    });
  });
}
