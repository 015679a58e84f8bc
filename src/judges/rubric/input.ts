import { z } from "zod";
import { checkValue } from "../../core/bounded.ts";
import { wordingOf } from "../../core/conversation/copies.ts";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { AssizeError } from "../../core/errors.ts";
import type { DocumentRequest, InputReaders, JudgeDocument, JudgeEntry } from "../../core/ports/judge-input.ts";
import { Rubric } from "./rubric.ts";

/** Which of a conversation's replies are graded. */
export const Replies = z.enum(["last", "each"]).default("last");

const Entry = z.object({
  rubric: z.string().describe("A rubric file."),
  replies: Replies.describe("Which replies are graded."),
});

export const rubricEntry: JudgeEntry = {
  schema: Entry,
  read: ({ rubric, replies }: z.infer<typeof Entry>, files) => ({
    rubric: files.yaml(files.locate(rubric), Rubric),
    replies,
  }),
};

const RepliesDocument = z.object({
  replies: z.array(z.object({ id: z.string(), reply: z.string(), prompt: z.string().optional() })),
});

/** What a run grades in place of a conversation. */
export type RepliesDocument = z.infer<typeof RepliesDocument>;

/** Replies, each with what it answers. They hold no system prompt and no tools. */
export const rubricDocument: JudgeDocument<RepliesDocument> = {
  schema: RepliesDocument,
  withoutHidden: (document) => document,
  wordings: ({ replies }) =>
    replies.map(({ prompt = "", reply }) => wordingOf({ person: [prompt], agent: [reply], other: [] })),
  steps: ({ replies }) =>
    replies.flatMap(({ id, prompt, reply }): RecordedStep[] => [
      ...(prompt ? [{ id: `prompt/${id}`, kind: "input" as const, text: prompt }] : []),
      { id, kind: "reply", text: reply },
    ]),
};

/** What a program gives the rubric judge. */
export interface RubricInput {
  /** The path of a rubric file, or what such a file holds. */
  rubric:
    | string
    | {
        name: string;
        levels: Record<number, string>;
        look_at?: string | readonly string[];
        ignore?: string | readonly string[];
      };
  replies: readonly (string | { id?: string; reply: string; prompt?: string })[];
}

/** A program's input, checked. */
export function rubricRequest(
  _name: string,
  { rubric, replies: given }: RubricInput,
  _settings: object,
  readers: InputReaders,
): DocumentRequest {
  checkValue(given);
  const replies = Array.isArray(given) ? given.map(readers.reply) : [];
  const ids = new Set(replies.flatMap((reply) => reply?.id ?? []));
  if (replies.length === 0 || ids.size < replies.length) {
    throw new AssizeError(
      "bad_input",
      'the rubric judge needs a list of replies: text, or objects with a "reply" and distinct ids.',
    );
  }
  return {
    options: { rubric: typeof rubric === "string" ? readers.files.yaml(rubric, Rubric) : rubric },
    document: { replies },
  };
}
