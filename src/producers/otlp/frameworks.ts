import { countOf, type Fields, fieldsOf, itemsOf, unquoted } from "../../core/json.ts";
import { asText } from "./utterances.ts";
import type { Values } from "./values.ts";

const OPERATIONS = [
  [/^ai\.(generate|stream)(Text|Object)\.do/, "chat"],
  [/^ai\.(generate|stream)(Text|Object)$/, "invoke_agent"],
  [/^ai\.toolCall$/, "execute_tool"],
] as const;

/** Where an application's own values stand: up to version 6, and since. */
const METADATA = /^ai\.(?:telemetry\.metadata|settings\.context)\.(.+)/;
const CONVERSATION_KEYS = ["conversation", "session", "thread", "chat"].flatMap((name) => [`${name}Id`, `${name}_id`]);

/** What an application gave the Vercel AI SDK to put on its spans. */
export function metadataIn(values: Values): Values {
  const own = Object.keys(values).flatMap((key) => {
    const name = METADATA.exec(key)?.[1];
    return name ? [[name, values[key]]] : [];
  });
  return Object.fromEntries(own);
}

/** What the AI SDK's own attributes say, under the names of the GenAI conventions. */
export function fromAiSdk(values: Values): Values {
  const metadata = metadataIn(values);
  const id = asText(values["ai.operationId"]);
  const operation = OPERATIONS.find(([pattern]) => pattern.test(id))?.[1];
  const named: Values = {
    "session.id": values["session.id"] ?? CONVERSATION_KEYS.map((key) => metadata[key]).find(Boolean),
    ...(operation && {
      "gen_ai.operation.name": operation,
      "gen_ai.agent.name": values["ai.telemetry.functionId"],
      "gen_ai.request.model": values["ai.model.id"],
      "gen_ai.input.messages": values["ai.prompt.messages"],
      "gen_ai.tool.name": values["ai.toolCall.name"],
      "gen_ai.tool.call.id": values["ai.toolCall.id"],
      "gen_ai.tool.call.arguments": values["ai.toolCall.args"],
      "gen_ai.tool.call.result": values["ai.toolCall.result"],
    }),
    ...(operation === "chat" && { "gen_ai.output.messages": answerOf(values) }),
    // The outer span has the counts of all its steps, but the provider's word on the last alone.
    ...((operation ?? values["gen_ai.operation.name"]) === "chat" &&
      providerUsage(values, fieldsOf(unquoted(values["ai.response.providerMetadata"])))),
  };
  return Object.fromEntries(Object.entries(named).filter(([, value]) => value !== undefined));
}

/** OpenInference's processor copies a tool's error to later spans of its trace, even to those that ended well. */
export function hasBorrowedError(values: Values): boolean {
  const finish = asText(values["ai.response.finishReason"] ?? values["gen_ai.response.finish_reasons"]);
  return "openinference.span.kind" in values && ("ai.toolCall.result" in values || /stop|tool/.test(finish));
}

function answerOf(values: Values): Values[] | undefined {
  const parts = [
    { type: "reasoning", text: values["ai.response.reasoning"] },
    { type: "text", text: values["ai.response.text"] ?? values["ai.response.object"] },
  ].filter(({ text }) => text);
  const calls = itemsOf(unquoted(values["ai.response.toolCalls"])).map((call) => ({
    ...fieldsOf(call),
    type: "tool-call",
  }));
  return parts.length + calls.length > 0 ? [{ role: "assistant", parts: [...parts, ...calls] }] : undefined;
}

/** Before version 6, the input count leaves out Anthropic's cached tokens. No version has attributes for tiers or searches. */
function providerUsage(values: Values, { anthropic, openai }: Fields): Values {
  const { usage, cacheReadInputTokens, cacheCreationInputTokens } = fieldsOf(anthropic);
  const raw = fieldsOf(usage);
  const isVersion4 = cacheReadInputTokens !== undefined;
  const fresh = countOf(isVersion4 ? values["ai.usage.promptTokens"] : raw.input_tokens);
  if (fresh === undefined) {
    const { serviceTier, cachedPromptTokens } = fieldsOf(openai);
    return { "openai.response.service_tier": serviceTier, "ai.usage.cachedPromptTokens": cachedPromptTokens };
  }
  const read = countOf(raw.cache_read_input_tokens ?? cacheReadInputTokens) ?? 0;
  const write = countOf(raw.cache_creation_input_tokens ?? cacheCreationInputTokens) ?? 0;
  // The SDK's counts take in the iterations, which are calls of their own here.
  const output = countOf(itemsOf(raw.iterations).length > 0 ? raw.output_tokens : values["gen_ai.usage.output_tokens"]);
  const { speed, service_tier, inference_geo, cache_creation, server_tool_use, iterations } = raw;
  const beside = Object.entries({ speed, service_tier, inference_geo, cache_creation, server_tool_use, iterations });
  return {
    ...Object.fromEntries(beside.map(([key, value]) => [`gen_ai.usage.${key}`, value])),
    "gen_ai.usage.input_tokens": fresh + read + write,
    "gen_ai.usage.output_tokens": output,
    "gen_ai.usage.total_tokens": fresh + read + write + (output ?? 0),
    "gen_ai.usage.cache_read.input_tokens": read,
    "gen_ai.usage.cache_write.input_tokens": write,
  };
}

/*
 * On chat completions, OpenInference's span of the OpenAI Agents SDK counts only input and output. If the answer was
 * streamed, the span has no output messages either, but its raw output is a whole response, which has all of these.
 */

/** Whether a span is such a call. */
export function isAgentsGeneration(name: string, values: Values): boolean {
  return name === "generation" && values["openinference.span.kind"] === "LLM";
}

/** What a streamed call's response says, as attributes of the GenAI conventions. */
export function fromStreamedGeneration(values: Values): Values {
  const response = fieldsOf(itemsOf(unquoted(values["output.value"]))[0]);
  if (response.object !== "response") return {};
  const parts = itemsOf(response.output).map(fieldsOf).flatMap(partsOf);
  const details = Object.entries(fieldsOf(fieldsOf(response.usage).input_tokens_details));
  return {
    "gen_ai.output.messages": [{ role: "assistant", parts }],
    ...Object.fromEntries(details.map(([key, count]) => [`gen_ai.usage.input_tokens_details.${key}`, count])),
  };
}

function partsOf(item: Fields): unknown[] {
  if (item.type === "function_call") return [{ ...item, type: "tool_call", id: item.call_id }];
  if (item.type !== "reasoning") return [...itemsOf(item.content)];
  return itemsOf(item.summary).map((part) => ({ ...fieldsOf(part), type: "reasoning" }));
}
