import { resolve } from "node:path";
import { z } from "zod";
import { EFFORTS } from "../core/run/spec.ts";
import { BudgetConfig } from "./budget.ts";

/** Where an API is. Runs and messages name it, so it may hold no credentials. */
export const Endpoint = z
  .url({ protocol: /^https?$/, error: "must be an http or https URL.", abort: true })
  .refine((url) => !/^[^/]*\/\/[^/]*@|\?/.test(url), "must hold no password or query. Name a key with api_key_env.");

const count = z.int().positive().optional();
const text = z.string().optional();

const shared = {
  endpoint: Endpoint.optional().describe("The base URL. For `openai` and `codex` it usually ends in /v1."),
  // The message must not repeat the value, which is a key if someone wrote `${KEY}` here.
  api_key_env: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, not the key itself.")
    .optional()
    .describe("The variable that holds the key, if not the usual one."),
  effort: z.enum(EFFORTS).optional().describe("How hard the model thinks."),
  max_turns: count.describe("Model requests in one call. By default 40, or 60 for a CLI."),
  concurrency: count.describe("In place of `judge.concurrency`."),
  requests_per_minute: z.number().positive().optional().describe("For all workers together."),
  tokens_per_minute: count.describe("For all workers together."),
  budget: BudgetConfig.optional().describe(
    "`per_day` in money, `tokens_per_day` or `runs_per_day`, perhaps for one `space`; or a list of such.",
  ),
};

/** A model behind an API. */
export const ApiEvaluator = z.strictObject({
  kind: z.literal("api").describe("A model's API, or an agent's program."),
  program: z.string().describe("`anthropic`, `openai`, `azure`, `google` or `bedrock`."),
  model: z.string().describe("The model's name."),
  ...shared,
  api: z
    .enum(["responses", "chat"])
    .optional()
    .describe("Which API of `openai` or `azure`. By default the endpoint decides."),
  region: text.describe("Bedrock's, in place of AWS_REGION."),
  profile: text.describe("Bedrock's, in place of AWS_PROFILE."),
  max_tokens: count.describe("The longest reply. By default 8000, and no limit on OpenAI's APIs."),
  context_tokens: count.describe("The model's context. By default 128000."),
  tools: z.boolean().optional().describe("`false` for a model that cannot call tools."),
  batch: z.boolean().optional().describe("Send calls to `anthropic` or `openai` in batches, at half the price."),
});
export type ApiEvaluator = z.infer<typeof ApiEvaluator>;

/** An agent's command-line program. */
export const CliEvaluator = z.strictObject({
  kind: z.literal("cli").describe("A model's API, or an agent's program."),
  program: z.string().describe("`claude`, `codex` or `kiro`."),
  command: text.describe("The program's path, if it is not on the PATH."),
  model: text.describe("By default the program's own."),
  args: z
    .array(z.union([z.string(), z.number()]).transform(String))
    .optional()
    .describe("More arguments, put last."),
  ...shared,
});
export type CliEvaluator = z.infer<typeof CliEvaluator>;

export type EvaluatorDefinition = ApiEvaluator | CliEvaluator;

/** A mapping without what asz writes for a key that is not set: an empty text, zero or an empty list. */
export function withoutBlanks(written: unknown): unknown {
  if (typeof written !== "object" || written === null || Array.isArray(written)) return written;
  const isBlank = (value: unknown) => value === "" || value === 0 || (Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(written).filter(([, value]) => !isBlank(value)));
}

const EvaluatorDefinition = z.preprocess(
  withoutBlanks,
  z.discriminatedUnion("kind", [ApiEvaluator, CliEvaluator], {
    error: ({ code }) => (code === "invalid_union" ? "must be api or cli." : undefined),
  }),
);

/** The `judge.evaluators` block. A name becomes part of a topic's. */
export const EvaluatorsConfig = z.record(z.string().regex(/^(?!rules$)[\w.-]+$/), EvaluatorDefinition, {
  error: (issue) =>
    issue.code === "invalid_key"
      ? "must be named with letters, digits, dots, dashes and underscores, and not be rules."
      : undefined,
});

/** The block with each command that is a path found from where the configuration is. A bare name is left for the PATH. */
export function locateCommands(
  evaluators: Record<string, EvaluatorDefinition>,
  locate: (file: string) => string,
): Record<string, EvaluatorDefinition> {
  const located = (own: EvaluatorDefinition): EvaluatorDefinition =>
    own.kind === "cli" && own.command?.includes("/") ? { ...own, command: resolve(locate(own.command)) } : own;
  return Object.fromEntries(Object.entries(evaluators).map(([name, own]) => [name, located(own)]));
}
