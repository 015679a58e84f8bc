import { memoized } from "../../core/collections.ts";
import { Attributes, Id } from "../../core/conversation/round.ts";
import type { StepOf } from "../../core/conversation/step.ts";
import { derivedId } from "../../core/digest.ts";
import { fieldsOf, unquoted } from "../../core/json.ts";
import { type CallUsage, innerCalls, readUsage } from "../../core/ledger/read-usage.ts";
import type { Usage } from "../../core/ledger/usage.ts";
import { checkCount, LIMITS } from "../../core/limits.ts";
import type { AgentEvent } from "./agent-events.ts";
import { fromAiSdk, fromStreamedGeneration, hasBorrowedError, isAgentsGeneration, metadataIn } from "./frameworks.ts";
import type { WireSpan } from "./request.ts";
import { toolOf } from "./tool-span.ts";
import {
  asName,
  asText,
  fromEvents,
  fromFlattened,
  fromInstructions,
  fromMessages,
  type Utterance,
} from "./utterances.ts";
import type { Values } from "./values.ts";

/** All that Assize keeps of a span, in one form for every convention. */
export interface Span {
  trace: string;
  id: string;
  parent: string | undefined;
  start: number;
  end: number;
  /**
   * An `agent` span wraps the work on a request, and `messages` stands for log records that belong to its parent. An
   * `event` is a coding agent's log record, and `feedback` an evaluation of its parent. Of `other` spans, only the place in the tree matters.
   */
  role: "model" | "tool" | "agent" | "messages" | "event" | "feedback" | "evaluator" | "other";
  /** The conversation that this span itself names. */
  conversation: string | undefined;
  attributes: Attributes;
  /** The tool's or the agent's. */
  name?: string | undefined;
  model?: string | undefined;
  /** The id that the provider gave its answer. */
  response?: string | undefined;
  usage?: Usage | undefined;
  /** What else decides the cost of its usage, and the calls that the provider made within it. */
  charges?: (Omit<CallUsage, "usage"> & { inner: ReturnType<typeof innerCalls> }) | undefined;
  /** Its instrumentation is known to leave out how much of the input was cached. */
  isCacheUntold?: true | undefined;
  error?: string | undefined;
  event?: AgentEvent;
  feedback?: Pick<StepOf<"feedback">, "source" | "value" | "text">;
  /** It is a span of Claude Code, whose events tell the same and more. */
  isAlsoLogged?: true | undefined;
  /** A tool span has its call here, and its result in `output`. */
  input: Utterance[];
  output: Utterance[];
}

const ROLES = new Map<string, Span["role"]>([
  ...["chat", "text_completion", "generate_content", "llm"].map((name) => [name, "model"] as const),
  ...["execute_tool", "retrieval", "tool", "retriever"].map((name) => [name, "tool"] as const),
  ...["invoke_agent", "invoke_workflow", "agent", "chain", "workflow"].map((name) => [name, "agent"] as const),
]);

const CACHE_COUNT = /^(llm\.token_count|gen_ai\.usage)\..*cache/;

/** The event that holds a whole model call. */
export const DETAILS_EVENT = "gen_ai.client.inference.operation.details";

/** What a span says under the conventions of GenAI, OpenInference or the AI SDK. `kept` names the attributes to keep. */
export function readSpan(wire: WireSpan, kept: readonly string[], known?: Span["role"]): Span {
  const details = wire.events.find(({ name }) => name === DETAILS_EVENT);
  const given = { ...details?.attributes, ...wire.attributes };
  const isGeneration = isAgentsGeneration(wire.name, given);
  const values = { ...(isGeneration && fromStreamedGeneration(given)), ...given, ...fromAiSdk(given) };
  const found = roleOf(values, wire.resource);
  const role = found === "evaluator" ? found : (known ?? found);
  const isClaudeCode = wire.name.startsWith("claude_code.");
  const span: Span = {
    trace: wire.traceId,
    id: wire.spanId,
    parent: /^0*$/.test(wire.parentSpanId) ? undefined : wire.parentSpanId,
    start: wire.startTimeUnixNano,
    end: Math.max(wire.startTimeUnixNano, wire.endTimeUnixNano),
    role,
    // Claude Code gives each sub-agent a conversation id of its own.
    conversation: (isClaudeCode && conversationNamed(values["session.id"])) || conversationOf(values, wire.resource),
    attributes: {},
    input: [],
    output: [],
  };
  if (role === "other" || role === "evaluator") return span;
  const said: Partial<Span> = role === "tool" ? toolOf(values, wire) : exchangeOf(values, role, wire.events);
  return {
    ...span,
    ...said,
    attributes: attributesOf(kept, wire.resource, { ...metadataIn(values), ...values }),
    error: errorOf(wire) ?? said.error,
    isAlsoLogged: isClaudeCode || undefined,
    isCacheUntold:
      (isGeneration && said.usage && !Object.keys(values).some((key) => CACHE_COUNT.test(key))) || undefined,
  };
}

/** The conversation that a span or a log record names. */
export function conversationOf(values: Values, resource: Values): string | undefined {
  const named = values["gen_ai.conversation.id"] ?? values["session.id"];
  return named === undefined ? sessionOf(resource) : conversationNamed(named);
}

/** A producer's name for a conversation, as an id. */
export function conversationNamed(value: unknown): string | undefined {
  const name = asName(value);
  return name && (Id.safeParse(name).data ?? derivedId(name));
}

/** Codex's span of a model call names no session or model, and would count a second time what its events do. */
export function isCodexCall(values: Values): boolean {
  return "codex.usage.total_tokens" in values;
}

/** A resource may be large, and all the spans of a request may share it. */
const sessionOf = memoized((resource: Values) => conversationNamed(resource["session.id"]));

/** Reads the spans of one request, and stops if they hold too many messages between them. Each may become a step. */
export function readSpans(wires: readonly WireSpan[], kept: readonly string[]): Span[] {
  let messages = 0;
  return wires.map((wire) => {
    const span = readSpan(wire, kept);
    messages += span.input.length + span.output.length;
    checkCount(messages, LIMITS.otlpMessages, "messages in one request");
    return span;
  });
}

function roleOf(values: Values, resource: Values): Span["role"] {
  const kinds = ["openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind"].map((key) =>
    asText(values[key]).toLowerCase(),
  );
  if (kinds.includes("evaluator") || resource["service.name"] === "assize") return "evaluator";
  if (isCodexCall(values)) return "other";
  const named = kinds.map((kind) => ROLES.get(kind)).find(Boolean);
  const speaks = ["gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.prompt.0.role"].some((key) => values[key]);
  return named ?? (speaks || usageIn(values).usage ? "model" : "other");
}

function exchangeOf(values: Values, role: Span["role"], events: WireSpan["events"]): Partial<Span> {
  const inEvents = fromEvents(events);
  const said = (speaker: "input" | "reply", side: "input" | "output", older: string): Utterance[] => {
    // A model's raw payload is its provider's request, but an agent's plain text is what was asked or answered.
    const plain =
      role === "agent" &&
      !/json/.test(asText(values[`${side}.mime_type`])) &&
      asName(
        values[`${side}.value`] ?? (side === "input" && values.user_prompt !== "<REDACTED>" && values.user_prompt),
      );
    const spellings = [
      fromMessages(values[`gen_ai.${side}.messages`], speaker),
      fromFlattened(values, `llm.${side}_messages`, speaker),
      fromFlattened(values, older, speaker),
      inEvents[side],
      plain && !/^\s*[[{]/.test(plain) ? [{ kind: speaker, text: plain }] : [],
    ];
    return spellings.find((utterances) => utterances.length > 0) ?? [];
  };
  const model = asName(values["gen_ai.response.model"] ?? values["llm.model_name"] ?? values["gen_ai.request.model"]);
  return {
    name: asName(values["gen_ai.agent.name"] ?? values["agent.name"] ?? values["graph.node.id"]),
    model,
    response: asName(values["gen_ai.response.id"]),
    ...usageIn(values, model),
    input: [...fromInstructions(values["gen_ai.system_instructions"]), ...said("input", "input", "gen_ai.prompt")],
    output: said("reply", "output", "gen_ai.completion"),
  };
}

/** Where each convention keeps its counts, the current one first. */
const USAGE_PREFIXES = ["gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage."];
const TIER = /^(gen_ai\.)?((openai|anthropic)\.)?(response|usage)\.(service_tier|speed|inference_geo)$/;
const RESPONSE_SAYS_MORE = /"(service_tier|speed|ephemeral_1h_input_tokens|server_tool_use|iterations)"/;

/** Cached tokens are inside the input count. A producer that keeps them apart may leave `in` negative, so unknown. */
function usageIn(values: Values, model?: string): Pick<Span, "usage" | "charges"> {
  const keys = Object.keys(values);
  const counts = new Map<string, unknown>();
  for (const prefix of USAGE_PREFIXES)
    for (const key of keys.filter((name) => name.startsWith(prefix)))
      if (!counts.has(key.slice(prefix.length))) counts.set(key.slice(prefix.length), values[key]);
  if (counts.size === 0) return {};
  for (const key of keys.filter((name) => TIER.test(name)))
    counts.set(key.slice(key.lastIndexOf(".") + 1), values[key]);
  // OpenInference has no attribute for these, but keeps the provider's response.
  const raw = values["output.value"];
  const response = fieldsOf(typeof raw === "string" && RESPONSE_SAYS_MORE.test(raw) && unquoted(raw));
  const { service_tier = response.service_tier, ...given } = fieldsOf(response.usage);
  const { speed, inference_geo, cache_creation, server_tool_use, iterations } = given;
  const beside = { service_tier, speed, inference_geo, cache_creation, server_tool_use, iterations };
  const all = { ...beside, ...Object.fromEntries(counts) };
  const { usage, ...charges } = readUsage(all, { inclusive: true, partial: true });
  const inner = innerCalls(all, model);
  const isPlain = inner.length === 0 && Object.values(charges).every((value) => value === undefined);
  return { usage, charges: isPlain ? undefined : { ...charges, inner } };
}

function errorOf({ status, attributes, events }: WireSpan): string | undefined {
  const type = asName(attributes["error.type"]);
  if (!type && !/^2$|ERROR$/i.test(asText(status?.code))) return undefined;
  const thrown = events.find(({ name }) => name === "exception")?.attributes["exception.message"];
  if (!type && thrown === undefined && hasBorrowedError(attributes)) return undefined;
  return status?.message || asName(thrown) || type || "failed";
}

const OLDER_NAMES = new Map([["deployment.environment.name", "deployment.environment"]]);

/** What `kept` names of a resource's values, or else of a span's own, and that a conversation can be filed under. */
export function attributesOf(kept: readonly string[], resource: Values, own: Values = {}): Attributes {
  const find = (key: string): unknown => resource[key] ?? own[key];
  const given = kept
    .map((key) => [key, find(key) ?? find(OLDER_NAMES.get(key) ?? key)] as const)
    .filter(([, value]) => value !== undefined);
  return Object.assign({}, ...given.map(([key, value]) => Attributes.safeParse({ [key]: value }).data));
}

/** Names a span among those of all traces. Trace ids can share their start, which is zeros where they are 64 bits long. */
export function tagOf({ trace, id }: Span): string {
  return derivedId(trace).slice(0, 8) + id;
}

type Placed = Pick<Span, "trace" | "id" | "start">;

/** Names a span among those of all traces. */
export const placeOf = ({ trace, id }: Omit<Placed, "start">): string => `${trace}/${id}`;

export const byStart = (a: Placed, b: Placed): number => a.start - b.start || (placeOf(a) < placeOf(b) ? -1 : 1);
