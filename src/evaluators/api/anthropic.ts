import type Anthropic from "@anthropic-ai/sdk";
import { z } from "zod";
import type { ApiEvaluator } from "../../config/evaluators.ts";
import { replyUsage } from "../../core/ledger/read-usage.ts";
import type { BatchReply } from "../../core/run/batches.ts";
import { apiKey, isEnvironmentsEndpoint } from "../credentials.ts";
import type { EvaluatorError } from "../failure.ts";
import type { ApiProvider, ApiSettings } from "../provider.ts";
import { anthropicBatches } from "./anthropic-batches.ts";
import { noAnswerFrom, parseReply, refusedBy, sdkOptions } from "./http.ts";
import {
  MAX_TOKENS,
  type ModelApi,
  type ModelMessage,
  type ModelReply,
  type ModelRequest,
  unlessPromptWasCut,
} from "./model-api.ts";
import { anthropicSchema } from "./schemas.ts";

type Native = Anthropic.ContentBlock[];

const CACHED = { cache_control: { type: "ephemeral" } } as const;
const STOPS: Partial<Record<Anthropic.StopReason, ModelReply<Native>["stop"]>> = {
  end_turn: "done",
  tool_use: "done",
  stop_sequence: "done",
  max_tokens: "truncated",
  refusal: "refusal",
  model_context_window_exceeded: "overflow",
};

/** As much of a reply as must hold for the SDK's types to be trusted. */
const Reply = z.object({
  content: z.array(
    z.union([
      z.object({ type: z.literal("text"), text: z.string() }),
      z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string() }),
      z.object({ type: z.string().regex(/^(?!(text|tool_use)$)/) }),
    ]),
  ),
});

/** Anthropic's Messages API. It is sent no temperature, which this version of the API refuses for every model. */
export const anthropic: ApiProvider = {
  kind: "api",
  name: "anthropic",
  keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
  endpointVariables: ["ANTHROPIC_BASE_URL"],
  endpoint: "https://api.anthropic.com",
  modelVariables: ["ANTHROPIC_MODEL"],
  hasBatches: true,
  connect,
};

async function connect(
  settings: ApiSettings,
  definition: ApiEvaluator,
  env: NodeJS.ProcessEnv,
): Promise<ModelApi<Native>> {
  const { name, model, endpoint = "" } = settings;
  const key = apiKey(anthropic, name, definition, env);
  const { Anthropic } = await import("@anthropic-ai/sdk");
  const options = await sdkOptions(env);
  const client = new Anthropic({ ...options, apiKey: key, authToken: null, baseURL: endpoint, openTelemetry: false });
  // No option keeps the SDK from taking them, and it holds them privately.
  if (!isEnvironmentsEndpoint(anthropic, endpoint, env)) Reflect.get(client, "_options").defaultHeaders = undefined;
  const errorOf = (error: unknown): EvaluatorError => {
    if (!(error instanceof Anthropic.APIError && error.status)) return noAnswerFrom(endpoint, error);
    const { status, apiMessage, message, errorCode, type, headers } = error;
    const said = (apiMessage ?? message) + (errorCode ? ` [${errorCode}]` : "");
    return refusedBy(endpoint, { status, said, codes: [errorCode, type] }, (name) => headers?.get(name));
  };
  const refusalIn = ({ status, body }: BatchReply) =>
    errorOf(Anthropic.APIError.generate(status, Object(body), undefined, new Headers()));
  return {
    ...messagesApi(settings, (body, signal) =>
      client.messages.create(body, { signal }).catch((error) => Promise.reject(errorOf(error))),
    ),
    shutdownDate: async (signal) => (await client.models.retrieve(model, null, { signal })).retires_at?.slice(0, 10),
    batches: {
      ...anthropicBatches(client, errorOf, refusalIn),
      through: (exchange) =>
        messagesApi(settings, async (body) => {
          const reply = exchange(body);
          if (reply.status >= 300) throw refusalIn(reply);
          return reply.body as Anthropic.Message;
        }),
    },
  };
}

/** `post` sends a body, and gives the reply's. */
function messagesApi(
  settings: ApiSettings,
  post: (body: Anthropic.MessageCreateParamsNonStreaming, signal: AbortSignal) => Promise<Anthropic.Message>,
): ModelApi<Native> {
  return {
    features: ({ schema, tools, mustAnswer, messages }) => ({
      caching: true,
      reasoning: messages.some((message) => "said" in message && message.said.some(isThinking)),
      schema: Boolean(schema && anthropicSchema(schema)),
      tool_choice: mustAnswer && tools.length > 0,
      tools: tools.length > 0,
    }),
    limitsReplies: true,
    async send(request, signal) {
      const reply = await post(bodyOf(settings, request), signal);
      parseReply(settings.endpoint ?? "", Reply, reply);
      const { content, stop_reason, stop_details: details, usage } = reply;
      const read: ModelReply<Native> = {
        text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
        uses: content.flatMap((block) =>
          block.type === "tool_use" ? { id: block.id, name: block.name, input: block.input } : [],
        ),
        said: content,
        stop: STOPS[stop_reason ?? "end_turn"] ?? "invalid_answer",
        stopDetail: [details?.category ?? stop_reason, details?.explanation].filter(Boolean).join(": "),
        usage: replyUsage(usage),
      };
      return settings.endpoint === anthropic.endpoint ? read : unlessPromptWasCut(request, read);
    },
  };
}

function bodyOf(
  { model, effort, batch }: ApiSettings,
  request: ModelRequest<Native>,
): Anthropic.MessageCreateParamsNonStreaming {
  const { instructions, messages, tools, schema, refused } = request;
  const cached = refused.has("caching") ? {} : CACHED;
  const strict = schema && !refused.has("schema") ? anthropicSchema(schema) : undefined;
  const format = strict && { type: "json_schema" as const, schema: strict };
  return {
    model,
    max_tokens: request.maxTokens ?? MAX_TOKENS,
    system: [{ type: "text", text: instructions, ...cached }],
    messages: messages.flatMap((message) => translate(message, !refused.has("reasoning"))),
    // Writing to the cache costs extra, so the history is cached only once it has shown that it goes on. In
    // batches, the next turn comes too late to read it.
    ...(messages.length > 1 && !batch && cached),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, schema }) => ({
        name,
        description,
        input_schema: { ...schema, type: "object" as const },
      })),
      tool_choice: request.mustAnswer && !refused.has("tool_choice") ? { type: "none" } : undefined,
    }),
    ...((format || effort) && { output_config: { format, effort: effort as Anthropic.OutputConfig["effort"] } }),
  };
}

function isThinking({ type }: Anthropic.ContentBlock): boolean {
  return type === "thinking" || type === "redacted_thinking";
}

function translate(message: ModelMessage<Native>, withThinking: boolean): Anthropic.MessageParam[] {
  switch (message.role) {
    case "user":
      return [{ role: "user", content: message.text }];
    case "tools": {
      const results = message.results.map(({ id, text }) => ({ tool_use_id: id, content: text }));
      return [{ role: "user", content: results.map((result) => ({ type: "tool_result", ...result })) }];
    }
    case "assistant": {
      // The API gives replies that are empty or only thinking, and refuses to be given them.
      const content = message.said.filter((block) => block.type !== "text" || block.text.trim());
      const spoken = content.filter((block) => !isThinking(block));
      return spoken.length > 0
        ? [{ role: "assistant", content: withThinking && !message.afterEdit ? content : spoken }]
        : [];
    }
  }
}
