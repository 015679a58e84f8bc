import type OpenAI from "openai";
import { z } from "zod";
import { replyUsage } from "../../core/ledger/read-usage.ts";
import type { ApiSettings } from "../provider.ts";
import { parseArguments } from "../reply-limits.ts";
import type { ChatVendor } from "./chat-completions.ts";
import { parseReply } from "./http.ts";
import type { ModelApi, ModelMessage, ModelReply, ModelRequest } from "./model-api.ts";
import { unlessPromptWasCut } from "./model-api.ts";
import { openaiSchema } from "./schemas.ts";

const Item = z.looseObject({
  type: z.string(),
  call_id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.unknown().optional(),
  phase: z.string().nullish(),
  encrypted_content: z.string().nullish(),
  content: z.array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() })).nullish(),
});
const Reply = z.object({
  status: z.string().default("completed"),
  incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
  output: z.array(Item),
  usage: z.unknown().optional(),
});

type Native = z.infer<typeof Item>[];

const STOPS: Record<string, ModelReply<Native>["stop"]> = {
  completed: "done",
  max_output_tokens: "truncated",
  content_filter: "refusal",
};

/** The API refuses a lower limit. */
const FEWEST_OUTPUT_TOKENS = 16;

/**
 * OpenAI's Responses API. Nothing is stored there, so every request carries the whole history, with the model's
 * reasoning encrypted. `post` sends a body, and gives the reply's.
 */
export function responses(
  settings: ApiSettings,
  vendor: ChatVendor,
  post: (body: OpenAI.Responses.ResponseCreateParamsNonStreaming, signal: AbortSignal) => Promise<unknown>,
): ModelApi<Native> {
  return {
    features: ({ temperature, schema, tools, mustAnswer }) => ({
      temperature: temperature !== undefined,
      schema: schema !== undefined,
      reasoning: true,
      tool_choice: mustAnswer && tools.length > 0,
      tools: tools.length > 0,
    }),
    async send(request, signal) {
      const reply = replyOf(parseReply(settings.endpoint ?? "", Reply, await post(bodyOf(settings, request), signal)));
      return vendor === "other" ? unlessPromptWasCut(request, reply) : reply;
    },
  };
}

function bodyOf(
  { model, effort }: ApiSettings,
  request: ModelRequest<Native>,
): OpenAI.Responses.ResponseCreateParamsNonStreaming {
  const { instructions, messages, tools, schema, maxTokens, refused } = request;
  const strict = schema && openaiSchema(schema);
  return {
    model,
    store: false,
    instructions,
    input: messages.flatMap(translate),
    include: refused.has("reasoning") ? undefined : ["reasoning.encrypted_content"],
    ...(tools.length > 0 && {
      // Unless told otherwise, the API would make every parameter required.
      tools: tools.map(({ schema, ...tool }) => ({ type: "function", ...tool, parameters: schema, strict: false })),
      tool_choice: request.mustAnswer && !refused.has("tool_choice") ? "none" : undefined,
    }),
    ...(schema &&
      !refused.has("schema") && {
        text: { format: { type: "json_schema", name: "answer", schema: strict ?? schema, strict: Boolean(strict) } },
      }),
    temperature: refused.has("temperature") ? undefined : request.temperature,
    reasoning: effort && { effort },
    max_output_tokens: maxTokens && Math.max(maxTokens, FEWEST_OUTPUT_TOKENS),
  };
}

function translate(message: ModelMessage<Native>): OpenAI.Responses.ResponseInputItem[] {
  switch (message.role) {
    case "user":
      return [{ role: "user", content: message.text }];
    case "tools":
      return message.results.map(({ id, text }) => ({ type: "function_call_output", call_id: id, output: text }));
    case "assistant": {
      // Reasoning is refused without the item that it led to. Without its content, it names something that was not stored.
      const last = message.said.findLastIndex(({ type }) => type !== "reasoning");
      const items = message.said.slice(0, last + 1);
      const kept = items.filter((item) => item.type !== "reasoning" || item.encrypted_content || item.content?.length);
      // An item with an id is refused without the reasoning that led to it.
      const sent: object[] = kept.length < items.length ? kept.map(({ id: _id, ...item }) => item) : kept;
      return sent as OpenAI.Responses.ResponseInputItem[];
    }
  }
}

function replyOf({ status, incomplete_details, output, usage }: z.infer<typeof Reply>): ModelReply<Native> {
  const messages = output.filter(({ type }) => type === "message");
  // What a model says on the way to its answer is marked as commentary.
  const final = messages.filter(({ phase }) => phase !== "commentary");
  const parts = (final.length > 0 ? final : messages).flatMap(({ content }) => content ?? []);
  const refusal = parts.find(({ refusal }) => refusal !== undefined)?.refusal;
  const reason = incomplete_details?.reason ?? status;
  return {
    text: parts.map(({ text = "" }) => text).join(""),
    uses: output.flatMap(({ type, call_id: id = "", name = "", arguments: written }) =>
      type === "function_call" ? { id, name, input: parseArguments(written) } : [],
    ),
    said: output,
    stop: refusal === undefined ? (STOPS[reason] ?? "invalid_answer") : "refusal",
    stopDetail: refusal ?? reason,
    usage: replyUsage(usage),
  };
}
