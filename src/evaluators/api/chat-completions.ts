import type OpenAI from "openai";
import { z } from "zod";
import { replyUsage } from "../../core/ledger/read-usage.ts";
import type { ApiSettings } from "../provider.ts";
import { parseArguments } from "../reply-limits.ts";
import { parseReply } from "./http.ts";
import type { ModelApi, ModelMessage, ModelReply, ModelRequest } from "./model-api.ts";
import { unlessPromptWasCut } from "./model-api.ts";
import { geminiSchema, type JsonSchema, openaiSchema } from "./schemas.ts";

type Native = OpenAI.ChatCompletionAssistantMessageParam;

/** Whose rules for schemas an endpoint has. Other servers take a schema as it is, and most enforce it. */
export type ChatVendor = "openai" | "gemini" | "other";

const Choice = z.object({
  finish_reason: z.string().nullish(),
  message: z.looseObject({
    content: z.union([z.string(), z.array(z.looseObject({ text: z.string().optional() }))]).nullish(),
    refusal: z.string().nullish(),
    // Gemini wants back the signature that it puts beside a call.
    tool_calls: z
      .array(
        z.looseObject({
          id: z.string().default(""),
          function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
        }),
      )
      .nullish(),
  }),
});
const Completion = z.object({
  choices: z.tuple([Choice], z.unknown()),
  usage: z.unknown().optional(),
  system_fingerprint: z.unknown().optional(),
});

/** Where compatible servers put reasoning that they want back. */
const REASONING = ["reasoning_content", "reasoning", "reasoning_details"];

/** Compatible servers pass on their models' own words for OpenAI's reasons. */
const STOPS: readonly (readonly [ModelReply<Native>["stop"], RegExp])[] = [
  ["done", /^(|stop|stop_sequence|eos|eos_token|end_turn|tool_calls?|tool_use|function_call)$/i],
  ["truncated", /^(length|max_tokens|model_length)$/i],
  ["refusal", /^(content_filter|refusal|safety)/i],
];

/** OpenAI's chat completions, which most other servers speak too. `post` sends a body, and gives the reply's. */
export function chatCompletions(
  settings: ApiSettings,
  vendor: ChatVendor,
  post: (body: OpenAI.ChatCompletionCreateParamsNonStreaming, signal: AbortSignal) => Promise<unknown>,
): ModelApi<Native> {
  return {
    features: ({ temperature, maxTokens, schema, tools, mustAnswer, messages }) => ({
      temperature: temperature !== undefined,
      max_tokens: maxTokens !== undefined && vendor !== "openai",
      schema: schema !== undefined,
      system: true,
      reasoning: messages.some((message) => "said" in message && REASONING.some((key) => key in message.said)),
      tool_choice: mustAnswer && tools.length > 0,
      tools: tools.length > 0,
    }),
    async send(request, signal) {
      const body = await post(bodyOf(settings, vendor, request), signal);
      const { choices, system_fingerprint, ...completion } = parseReply(settings.endpoint ?? "", Completion, body);
      const reply = { ...replyOf(choices[0]), usage: replyUsage(completion.usage) };
      return vendor === "other" ? unlessPromptWasCut(request, reply, system_fingerprint === "fp_ollama") : reply;
    },
  };
}

function bodyOf(
  { model, effort }: ApiSettings,
  vendor: ChatVendor,
  request: ModelRequest<Native>,
): OpenAI.ChatCompletionCreateParamsNonStreaming {
  const { instructions, messages, tools, schema, refused } = request;
  // Gemini refuses an object with no properties.
  const parametersOf = (schema: JsonSchema) =>
    vendor === "gemini" && Object.keys(schema.properties ?? {}).length === 0 ? undefined : schema;
  return {
    model,
    messages: [
      { role: refused.has("system") ? "user" : "system", content: instructions },
      ...messages.flatMap((message) => translate(message, !refused.has("reasoning"))),
    ],
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, schema }) => ({
        type: "function",
        function: { name, description, parameters: parametersOf(schema) },
      })),
      tool_choice: request.mustAnswer && !refused.has("tool_choice") ? "none" : undefined,
    }),
    ...(schema &&
      !refused.has("schema") && {
        response_format: { type: "json_schema", json_schema: { name: "answer", ...formatOf(vendor, schema) } },
      }),
    temperature: refused.has("temperature") ? undefined : request.temperature,
    reasoning_effort: effort,
    // Compatible servers know only the older name, and OpenAI's reasoning models only the newer.
    [vendor === "openai" || refused.has("max_tokens") ? "max_completion_tokens" : "max_tokens"]: request.maxTokens,
  };
}

function formatOf(vendor: ChatVendor, schema: JsonSchema): { schema: JsonSchema; strict?: true } {
  const strict = vendor === "openai" && openaiSchema(schema);
  return strict ? { schema: strict, strict: true } : { schema: vendor === "gemini" ? geminiSchema(schema) : schema };
}

function translate(message: ModelMessage<Native>, withReasoning: boolean): OpenAI.ChatCompletionMessageParam[] {
  switch (message.role) {
    case "user":
      return [{ role: "user", content: message.text }];
    case "tools":
      return message.results.map(({ id, text }) => ({ role: "tool", tool_call_id: id, content: text }));
    case "assistant": {
      const { role, content, tool_calls } = message.said;
      return [withReasoning ? message.said : { role, content, tool_calls }];
    }
  }
}

function replyOf({ message, finish_reason }: z.infer<typeof Choice>): Omit<ModelReply<Native>, "usage"> {
  const calls = message.tool_calls ?? [];
  const uses = calls.map(({ id, function: used }) => ({ id, name: used.name, input: parseArguments(used.arguments) }));
  // A server that renders the history fails on arguments that are not JSON, though it sent them itself.
  const tool_calls = calls.map((call, index) => ({
    ...call,
    type: "function" as const,
    function: { name: call.function.name, arguments: JSON.stringify(uses[index]?.input ?? {}) },
  }));
  const content = message.content ?? "";
  const stop = STOPS.find(([, reasons]) => reasons.test(finish_reason ?? ""))?.[0] ?? "invalid_answer";
  return {
    text: typeof content === "string" ? content : content.map((part) => part.text ?? "").join(""),
    uses,
    said: {
      role: "assistant",
      content: content as Native["content"],
      ...(calls.length > 0 && { tool_calls }),
      ...Object.fromEntries(Object.entries(message).filter(([key, value]) => value && REASONING.includes(key))),
    },
    stop: message.refusal ? "refusal" : stop,
    stopDetail: message.refusal || finish_reason || undefined,
  };
}
