import { sumOf } from "../../core/collections.ts";
import type { Usage } from "../../core/ledger/usage.ts";
import { totalTokens } from "../../core/ledger/usage.ts";
import type { BatchApi } from "../../core/ports/batches.ts";
import type { BatchReply } from "../../core/run/batches.ts";
import { byteLength } from "../../core/text.ts";
import type { JsonSchema } from "./schemas.ts";

/** A model's request to use a tool. `input` is undefined if what the model wrote is not JSON. */
export interface ToolUse {
  id: string;
  name: string;
  input: unknown;
}

export interface ToolResult {
  id: string;
  text: string;
}

/** One message of a call. The model's own go back in the provider's form, so that signed reasoning stays whole. */
export type ModelMessage<Native> =
  | { role: "user"; text: string }
  | {
      role: "assistant";
      said: Native;
      /** Messages were changed after the model wrote this, so reasoning that is bound to them no longer holds. */
      afterEdit?: boolean;
    }
  | { role: "tools"; results: ToolResult[] };

/** A part of a request that some models refuse. */
export type Feature =
  "temperature" | "max_tokens" | "caching" | "schema" | "system" | "reasoning" | "tool_choice" | "tools";

export interface ModelRequest<Native> {
  instructions: string;
  messages: readonly ModelMessage<Native>[];
  tools: readonly { name: string; description: string; schema: JsonSchema }[];
  /** The answer's schema, when nothing but the answer may come. Some servers cannot use a tool under a schema. */
  schema: JsonSchema | undefined;
  /** No tool may be used in this turn. A tool is never forced, since many models refuse that. */
  mustAnswer: boolean;
  temperature: number | undefined;
  maxTokens: number | undefined;
  /** What this model is known to refuse. */
  refused: ReadonlySet<Feature>;
}

export interface ModelReply<Native> {
  text: string;
  uses: ToolUse[];
  said: Native;
  /** `invalid_answer`: it stopped for some other reason, known or not, so what it wrote cannot be trusted to be whole. */
  stop: "done" | "truncated" | "refusal" | "overflow" | "invalid_answer";
  /** The provider's own words on why it stopped. */
  stopDetail?: string | undefined;
  /** Null if the provider did not say. */
  usage: Usage | null;
}

/** Translates a request and a reply, and nothing else: no retry, no deadline. Throws `EvaluatorError`. */
export interface ModelApi<Native = unknown> {
  /** The features that it would send for a request, if none were refused. */
  features(request: ModelRequest<Native>): Partial<Record<Feature, boolean>>;
  send(request: ModelRequest<Native>, signal: AbortSignal): Promise<ModelReply<Native>>;
  batches?: ProviderBatches<Native>;
  /** Whether it sends `MAX_TOKENS` for a request that sets no limit. */
  limitsReplies?: boolean;
  /** The day on which the provider will retire the model, if it has announced one. */
  shutdownDate?(signal: AbortSignal): Promise<string | null | undefined>;
}

/** A provider's batch API. It throws `EvaluatorError`, which is `lost` if a batch may have been created. */
export interface ProviderBatches<Native> extends BatchApi {
  /** The model's API, with each request's body going to `exchange` and not to the provider. */
  through(exchange: (body: object) => BatchReply): ModelApi<Native>;
}

/** What one reply may hold, where an API wants a limit and none is set. */
export const MAX_TOKENS = 8000;

/** The same, for a model that has been cut off at that. Its thinking counts too. */
export const RAISED_MAX_TOKENS = 32_000;

/** No server's context is smaller. A lower count is a placeholder, unless it is Ollama's, which halves a prompt that overflows. */
const SMALLEST_CONTEXT_TOKENS = 2000;
/** Prose takes a token for about four bytes, and code for fewer. */
const MOST_BYTES_A_TOKEN = 6;
/** Every word takes a token at least. Some scripts put no spaces between theirs. */
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{1,3}|[\p{L}\p{M}\p{N}]+/gu;

/**
 * A reply, as an overflow if its server reports fewer prompt tokens than any tokenizer makes of what was sent. Ollama cuts
 * the rest silently, and speaks OpenAI's APIs and Anthropic's.
 */
export function unlessPromptWasCut<Native>(
  { instructions, messages }: ModelRequest<Native>,
  reply: ModelReply<Native>,
  isOllama = false,
): ModelReply<Native> {
  if (!reply.usage) return reply;
  const seen = totalTokens(reply.usage) - reply.usage.out;
  if (seen < SMALLEST_CONTEXT_TOKENS && !isOllama) return reply;
  const given = messages.flatMap((message): { text: string }[] => {
    if (message.role === "assistant") return [];
    return message.role === "tools" ? message.results : [message];
  });
  const texts = [instructions, ...given.map(({ text }) => text)];
  const bytes = sumOf(texts, byteLength);
  if (seen >= bytes / MOST_BYTES_A_TOKEN || seen >= sumOf(texts, (text) => text.match(WORD)?.length ?? 0)) return reply;
  const stopDetail = `the server read ${seen} tokens of about ${Math.round(bytes / 4)} and cut the rest; give it a larger context, as with OLLAMA_CONTEXT_LENGTH`;
  return { ...reply, stop: "overflow", stopDetail };
}
