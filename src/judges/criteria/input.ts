import { z } from "zod";
import { checkValue } from "../../core/bounded.ts";
import { wordingOfSteps } from "../../core/conversation/copies.ts";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { AssizeError } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import type {
  DocumentRequest,
  InputReaders,
  JudgeDocument,
  JudgeEntry,
  JudgeFiles,
} from "../../core/ports/judge-input.ts";
import { Criteria, type Criterion, Tuning } from "./criteria.ts";
import { type CollectedSpan, spanSteps } from "./spans.ts";

/** Reads a criteria file: a YAML or JSON list, which may stand under `criteria`, or text with one a line. */
export function readCriteria(files: JudgeFiles, file: string): Criterion[] {
  if (/\.(ya?ml|json)$/i.test(file)) {
    const isList = Array.isArray(files.yaml(file, z.unknown()));
    return isList ? files.yaml(file, Criteria) : files.yaml(file, z.strictObject({ criteria: Criteria })).criteria;
  }
  const lines = files
    .text(file)
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    // "#42 is never named" is no comment.
    .filter((line) => line !== "" && !/^#(?!\d)/.test(line))
    .map((line) => line.replace(/^([-*•]|\d+[.)])\s+/, ""));
  if (lines.length === 0) throw new AssizeError("bad_input", `${file}: holds no criteria. Write one a line.`);
  return Criteria.parse(lines);
}

const Entry = z.object({
  criteria: z
    .union([z.string(), Criteria], { error: "must be a file, or a list of criteria with distinct ids." })
    .describe("A file, or the list itself: texts, or each an `id` and a `text`."),
  live: z.boolean().default(true).describe('It may answer "continue" until the final round.'),
  ...Tuning.shape,
});

export const criteriaEntry: JudgeEntry = {
  schema: Entry,
  read: ({ criteria, ...entry }: z.infer<typeof Entry>, files) => ({
    ...entry,
    criteria: typeof criteria === "string" ? readCriteria(files, files.locate(criteria)) : criteria,
  }),
};

const StepsDocument = z.object({
  // Readers made them. They are never sent as a round, so a round's limits on ids and times do not apply.
  steps: z.array(z.custom<RecordedStep>(isObject)),
  /** What the judge should know beside the steps, such as the situation being tested. */
  background: z.string().nullish(),
});

/** What a run checks in place of a stored conversation. */
export type StepsDocument = z.infer<typeof StepsDocument>;

/** The steps of a conversation that is not stored. */
export const criteriaDocument: JudgeDocument<StepsDocument> = {
  schema: StepsDocument,
  withoutHidden: (document, hide) => ({
    ...document,
    steps: document.steps.filter(({ flags }) => !hide.some((flag) => flags?.includes(flag))),
  }),
  wordings: ({ steps }) => [wordingOfSteps(steps)],
  steps: ({ steps }) => steps,
};

/** What a program gives the criteria judge. */
export interface CriteriaInput {
  /** A criterion's text, alone or with an id. The ids are otherwise `c1`, `c2` and so on. */
  criteria: readonly (string | { id: string; text: string })[];
  /** OpenAI's, Anthropic's or the AI SDK's. */
  messages: readonly unknown[];
  spans?: readonly CollectedSpan[] | undefined;
  /** What the judge should know beside the conversation. */
  background?: string | undefined;
  /** The conversation may still grow, so the verdict may be `continue`. */
  live?: boolean | undefined;
}

/** How the criteria judge reads and answers. */
export interface CriteriaSettings {
  /** What the runs are filed under. */
  name?: string | undefined;
  temperature?: number | undefined;
  maxTokens?: number | undefined;
  /** Replaces the guidance on how to judge. The criteria and the form of the answer are still given. */
  systemPrompt?: string | undefined;
  /** A larger conversation is cut to this size, with tools to open the rest. By default 30,000. */
  tokenThreshold?: number | undefined;
  /** How many turns the model may spend on those tools. By default 10. */
  maxDiscoverySteps?: number | undefined;
}

/** The options that a program's settings, or a command's flags, stand for. */
export function tuningOf(settings: CriteriaSettings) {
  return {
    system_prompt: settings.systemPrompt,
    temperature: settings.temperature,
    max_tokens: settings.maxTokens,
    token_threshold: settings.tokenThreshold,
    discovery_steps: settings.maxDiscoverySteps,
  };
}

/** A program's input, checked. */
export function criteriaRequest(
  _name: string,
  { criteria, messages, spans = [], background, live }: CriteriaInput,
  settings: CriteriaSettings,
  readers: InputReaders,
): DocumentRequest {
  checkValue({ criteria, messages });
  if (!Array.isArray(messages)) throw new AssizeError("bad_input", "the criteria judge needs a list of messages.");
  return {
    name: settings.name,
    options: { criteria, live, ...tuningOf(settings) },
    document: { steps: [...readers.messages(messages), ...spanSteps(spans)], background },
  };
}
