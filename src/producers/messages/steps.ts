import type { RecordedStep } from "../../core/conversation/round.ts";
import { derivedId, digestOf } from "../../core/digest.ts";
import { type Fields, fieldsOf, idOf, isObject, itemsOf, stringOf, timeOf, unquoted } from "../../core/json.ts";
import { innerCalls, isBilledSearch, readUsage, tierOf } from "../../core/ledger/read-usage.ts";
import { contentText } from "../content.ts";
import { systemPrompt, talkOpenedBy } from "../draft.ts";

type Role = "system" | "user" | "assistant" | "tool";

const ROLES = new Map<string, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "user"],
  ["human", "user"],
  ["customer", "user"],
  ["assistant", "assistant"],
  ["ai", "assistant"],
  ["model", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
  ["environment", "tool"],
]);

/** Items of OpenAI's Responses API, which have a type in place of a role. */
const ITEM = /^(reasoning|(function|custom_tool)_call(_output)?)$/;

/** The id that a provider gives a response, which a chat that is branched or exported twice repeats. */
const RESPONSE_ID = /^(msg_|resp_|chatcmpl-|gen-)[\w-]{16,}$/;

/** Starts the id of a call that a provider made within another. It is no message, so it is named by what it used. */
export const INNER_CALL = "inner/";

/** How the steps of a message list are named and filled in. */
export interface MessageOptions {
  /** The id of a message's first step, with which its other steps' ids start. By default `m` and its index from 0. */
  name?: (index: number) => string;
  /** The model of the messages that name none. */
  model?: string | undefined;
}

/** Whether a value is a message of OpenAI's or Anthropic's. */
export function isMessage(value: unknown): value is Fields {
  if (!isObject(value)) return false;
  if (typeof value.role !== "string") return typeof value.type === "string" && ITEM.test(value.type);
  return "content" in value || "tool_calls" in value || "function_call" in value;
}

/** A message's part in the conversation. A role that no API has is the name of one of several agents. */
export function roleOf(message: Fields): Role | undefined {
  return ROLES.get(stringOf(message.role)?.trim().toLowerCase() ?? "");
}

/**
 * The steps of OpenAI or Anthropic messages. A step's id and content depend only on the messages up to its own, so a
 * longer list gives the same steps and more.
 */
export function messageSteps(messages: readonly unknown[], options: MessageOptions = {}): RecordedStep[] {
  const list = new MessageList(options.model);
  for (const [index, message] of messages.entries())
    if (isObject(message)) list.add(message, options.name?.(index) ?? `m${index}`);
  return list.steps;
}

function resultsAmong(parts: readonly unknown[]): Fields[] {
  return parts.map(fieldsOf).filter((part) => part.type === "tool_result");
}

/** The id and time of one step of a message. */
type Stamp = () => { id: string; time: string | undefined };

class MessageList {
  readonly steps: RecordedStep[] = [];
  /** The latest step of each provider's id, which some models use again. */
  readonly #calls = new Map<string, string>();
  readonly #unanswered = new Set<string>();
  #talk: string | undefined;
  /** The model call that Responses items in a row share. */
  #call: string | undefined;
  /** Searches that wait for a message with usage. */
  #searches = 0;
  readonly #innerCalls = new Map<string, number>();

  constructor(private readonly model: string | undefined) {}

  add(message: Fields, id: string): void {
    const time = timeOf(message.timestamp ?? message.time ?? message.created_at ?? message.created);
    let count = 0;
    const stamp: Stamp = () => ({ id: count++ === 0 ? id : `${id}/${count}`, time });
    const role = roleOf(message);
    const answers = role === "tool" || stringOf(message.type)?.endsWith("_call_output");
    if (answers || role === "user" || role === "system") this.#call = undefined;
    if (answers) this.#results(message, stamp);
    else if (role === "user") this.#user(message, stamp);
    else if (role === "system") this.steps.push({ ...stamp(), ...systemPrompt(contentText(message.content)) });
    else this.#assistant(message, stamp, { id: `${id}/call`, time });
  }

  /** A tool's message is one result, unless its parts are. */
  #results(message: Fields, stamp: Stamp): void {
    const results = resultsAmong(partsOf(message));
    for (const result of results.length > 0 ? results : [message]) this.#result({ ...message, ...result }, stamp);
  }

  #user(message: Fields, stamp: Stamp): void {
    const parts = partsOf(message);
    const results = resultsAmong(parts);
    for (const result of results) this.#result(result, stamp);
    const text = contentText(parts.filter((part) => fieldsOf(part).type !== "tool_result"));
    if (text.trim() === "") return;
    const own = stamp();
    // Words beside a tool's result are said in mid-work.
    const talk = results.length > 0 ? this.#talk : undefined;
    this.steps.push({ ...own, kind: "input", talk, text });
    this.#talk = talk ?? talkOpenedBy(own.id);
  }

  #assistant(message: Fields, stamp: Stamp, own: ReturnType<Stamp>): void {
    const parts = partsOf(message);
    this.#searches += [message, ...parts].map(fieldsOf).filter(isBilledSearch).length;
    const isItem = typeof message.type === "string" && message.usage === undefined;
    const call = (isItem ? this.#call : undefined) ?? own.id;
    if (call === own.id) {
      this.#modelCall(message, own);
      this.#unanswered.clear();
    }
    this.#call = isItem ? call : undefined;
    const agent =
      stringOf(message.role === undefined ? undefined : message.name) ??
      (roleOf(message) ? undefined : stringOf(message.role));
    const say = (kind: "reasoning" | "reply", content: unknown): void => {
      const text = contentText(content);
      if (text.trim() !== "") this.steps.push({ ...stamp(), kind, agent, call, text });
    };

    if (message.type === "reasoning") say("reasoning", message.summary);
    else if (message.role === undefined && "call_id" in message) this.#toolCall(message, stamp, call);
    say("reasoning", message.reasoning_content ?? stringOf(message.reasoning));
    for (const part of parts) {
      const block = fieldsOf(part);
      if (block.type === "thinking" || block.type === "redacted_thinking") say("reasoning", block.thinking);
      else if (stringOf(block.type)?.endsWith("tool_use")) this.#toolCall(block, stamp, call);
      else if ("tool_use_id" in block) this.#result(block, stamp);
      else if (block.type !== "web_search_call") say("reply", part);
    }
    say("reply", message.refusal);
    for (const request of [...itemsOf(message.tool_calls), message.function_call].filter(isObject))
      this.#toolCall({ ...request, ...fieldsOf(request.function ?? request.custom) }, stamp, call);
  }

  #modelCall(message: Fields, own: ReturnType<Stamp>): void {
    const model = stringOf(message.model) ?? this.model;
    const read = readUsage(message.usage);
    if (!read.usage) {
      this.steps.push({ ...own, kind: "model_call", model });
      return;
    }
    const said = () => digestOf([message.id, message.content, message.tool_calls]).slice(0, 32);
    const fingerprint = RESPONSE_ID.test(stringOf(message.id) ?? "") ? said() : undefined;
    const tier = read.tier ?? tierOf(message);
    const web_searches = read.web_searches ?? (this.#searches || undefined);
    this.#searches = 0;
    for (const [index, inner] of innerCalls(message.usage, model).entries()) {
      const name = derivedId(said(), JSON.stringify(inner.usage)).slice(0, 12);
      const nth = (this.#innerCalls.get(name) ?? 0) + 1;
      this.#innerCalls.set(name, nth);
      const step = { id: `${INNER_CALL}${name}/${nth}`, time: own.time, kind: "model_call", ...inner } as const;
      this.steps.push({ ...step, fingerprint: fingerprint && `${fingerprint}/${index}` });
    }
    this.steps.push({ ...own, kind: "model_call", model, ...read, tier, web_searches, fingerprint });
  }

  #toolCall(request: Fields, stamp: Stamp, call: string): void {
    const given = idOf(request.call_id ?? request.id);
    const own = stamp();
    // Named by the provider's id, a call can be answered by a message that is sent without it.
    const id = given === undefined || this.#calls.has(given) ? own.id : `tool/${given}`;
    if (given !== undefined) this.#calls.set(given, id);
    this.#unanswered.add(id);
    const input = unquoted(request.arguments ?? request.input ?? request.args);
    this.steps.push({ ...own, id, kind: "tool_call", call, name: stringOf(request.name), input });
  }

  #result(result: Fields, stamp: Stamp): void {
    const given = idOf(result.tool_call_id ?? result.tool_use_id ?? result.call_id);
    const [oldest] = this.#unanswered;
    const of = given === undefined ? oldest : (this.#calls.get(given) ?? `tool/${given}`);
    if (of !== undefined) this.#unanswered.delete(of);
    const failed =
      typeof result.is_error === "boolean"
        ? result.is_error
        : /^\s*error\b/i.test(stringOf(result.status) ?? "") || undefined;
    this.steps.push({
      ...stamp(),
      kind: "tool_result",
      of,
      text: contentText(result.content ?? result.output),
      failed,
    });
  }
}

/**
 * The parts of a message's content. Bedrock's Converse API and the AI SDK write messages that pass for Anthropic's, so
 * their parts are put in its terms: else a tool's result would be taken for the person's words.
 */
function partsOf({ content }: Fields): unknown[] {
  return [content].flat().map((part) => (isObject(part) ? (fromConverse(part) ?? fromAiSdk(part) ?? part) : part));
}

function fromConverse({ toolUse, toolResult, reasoningContent }: Fields): Fields | undefined {
  if (isObject(toolUse)) return { ...toolUse, type: "tool_use", id: toolUse.toolUseId };
  if (isObject(reasoningContent)) return { type: "thinking", thinking: fieldsOf(reasoningContent.reasoningText).text };
  if (!isObject(toolResult)) return undefined;
  const content = itemsOf(toolResult.content).map((part) => JSON.stringify(fieldsOf(part).json) ?? part);
  return { ...toolResult, type: "tool_result", tool_use_id: toolResult.toolUseId, content };
}

function fromAiSdk(part: Fields): Fields | undefined {
  if (part.type === "tool-call") return { ...part, type: "tool_use", id: part.toolCallId, name: part.toolName };
  if (part.type === "reasoning" && "text" in part) return { type: "thinking", thinking: part.text };
  if ("mediaType" in part || typeof part.image === "string") return mediaOf(part);
  if (part.type !== "tool-result") return undefined;
  const { type, value = part.output ?? part.result } = fieldsOf(part.output);
  return {
    type: "tool_result",
    tool_use_id: part.toolCallId,
    content:
      type === "content" ? partsOf({ content: value }) : typeof value === "string" ? value : JSON.stringify(value),
    is_error: part.isError === true || stringOf(type)?.startsWith("error") || undefined,
  };
}

/** The AI SDK has one field for an address and for bare base64, which has no colon. */
function mediaOf({ type, mediaType, filename, image, data, url }: Fields): Fields {
  const held = stringOf(image ?? data ?? url);
  return {
    type: /^(image|audio|video)\b/.exec(`${mediaType ?? type}`)?.[1] ?? "file",
    media_type: mediaType,
    filename,
    [held?.includes(":") ? "url" : "data"]: held,
  };
}
