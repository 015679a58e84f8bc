import { memoized } from "../../core/collections.ts";
import { digestOf } from "../../core/digest.ts";
import { fieldsOf, isObject, itemsOf, unquoted } from "../../core/json.ts";
import { contentText, sizeText } from "../content.ts";
import type { Values } from "./values.ts";

/** One part of one message. */
export interface Utterance {
  kind: "system" | "input" | "reply" | "reasoning" | "tool_call" | "tool_result";
  text: string;
  /** The tool call that it makes or answers. For a `tool_call`, `text` holds the arguments. */
  id?: string | undefined;
  name?: string | undefined;
}

/** What makes two utterances the same. Ids do not: some instrumentations resend a tool call under another one. */
export const utteranceKey = memoized(({ kind, name, text }: Utterance): string => {
  const said = kind === "tool_call" ? [name, unquoted(text)] : text.trim();
  return digestOf([kind, said]).slice(0, 16);
});

/** Whether the model said it. */
export function isOutput({ kind }: Utterance): boolean {
  return kind === "reply" || kind === "reasoning" || kind === "tool_call";
}

/** Stands for words that were not sent. */
export const HIDDEN = "[hidden by the instrumentation]";

export function asText(value: unknown): string {
  if (value === "__REDACTED__") return HIDDEN;
  return typeof value === "string" ? value : value == null ? "" : JSON.stringify(value);
}

/** A name or an id, if there is one. */
export function asName(value: unknown): string | undefined {
  return (typeof value === "string" && value !== "__REDACTED__") || typeof value === "number"
    ? String(value) || undefined
    : undefined;
}

const SPEAKERS = new Map<string, Utterance["kind"]>([
  ["system", "system"],
  ["developer", "system"],
  ["user", "input"],
  ["human", "input"],
  ["assistant", "reply"],
  ["model", "reply"],
  ["ai", "reply"],
  ["tool", "tool_result"],
  ["function", "tool_result"],
]);

/** The messages of a `gen_ai.*.messages` attribute. One that was cut short is no longer JSON, and is kept as text. */
export function fromMessages(attribute: unknown, speaker: "input" | "reply"): Utterance[] {
  const messages = unquoted(attribute);
  if (typeof messages === "string") return fromMessage({ content: messages }, speaker);
  return [messages].flat().flatMap((message) => (isObject(message) ? fromMessage(message, speaker) : []));
}

/** A call's messages as the conventions had them before version 1.37: an event for each, or one for each side. */
export function fromEvents(
  events: readonly { name: unknown; attributes: Values }[],
): Record<"input" | "output", Utterance[]> {
  const read = events.map(({ name, attributes }) => {
    const fields = { ...attributes, ...fieldsOf(unquoted(attributes["gen_ai.event.content"])) };
    const role = /^gen_ai\.(\w+)\.message$/.exec(asText(name))?.[1];
    if (role)
      return { input: fromMessage({ ...fields, role, tool_call_id: fields.tool_call_id ?? fields.id }, "input") };
    if (name === "gen_ai.content.prompt") return { input: fromMessages(fields["gen_ai.prompt"], "input") };
    if (name === "gen_ai.content.completion") return { output: fromMessages(fields["gen_ai.completion"], "reply") };
    // Of several choices, the application is taken to have used the first.
    if (name !== "gen_ai.choice" || Number(fields.index) > 0) return {};
    const message = unquoted(fields.message);
    return { output: fromMessage(isObject(message) ? message : { content: fields.message }, "reply") };
  });
  return { input: read.flatMap(({ input = [] }) => input), output: read.flatMap(({ output = [] }) => output) };
}

/** The text of `gen_ai.system_instructions`. */
export function fromInstructions(attribute: unknown): Utterance[] {
  return fromMessage({ parts: unquoted(attribute) }, "system");
}

/** Messages that are spread over attributes such as `llm.input_messages.0.message.role` or `gen_ai.prompt.0.role`. */
export function fromFlattened(attributes: Values, prefix: string, speaker: "input" | "reply"): Utterance[] {
  return indexed(attributes, prefix, "message").flatMap((message) => {
    const contents = indexed(message, "contents", "message_content");
    // Some instrumentations write the attributes of a call, all empty, for every part of a message.
    const made = indexed(message, "tool_calls", "tool_call").filter((call) => Object.values(call).some(Boolean));
    const calls = made.map((call) => ({
      type: "tool_call",
      id: call.id,
      name: call["function.name"] ?? call.name,
      arguments: call["function.arguments"] ?? call.arguments,
    }));
    return fromMessage(
      { ...message, parts: [...(contents.length ? contents : partsIn(message.content)), ...calls] },
      speaker,
    );
  });
}

/** The items of a flattened list in order, each with the keys below its index and below `wrapper`. */
function indexed(attributes: Values, prefix: string, wrapper: string): Values[] {
  const items = new Map<number, Values>();
  for (const [key, value] of Object.entries(attributes)) {
    const [, index, rest] = (key.startsWith(`${prefix}.`) && /^(\d+)\.(.+)/.exec(key.slice(prefix.length + 1))) || [];
    if (rest === undefined) continue;
    const item: Values = items.get(Number(index)) ?? Object.create(null);
    item[rest.startsWith(`${wrapper}.`) ? rest.slice(wrapper.length + 1) : rest] = value;
    items.set(Number(index), item);
  }
  return [...items].sort(([a], [b]) => a - b).map(([, item]) => item);
}

/** A message's content, which some instrumentations write as a provider's own list of parts, in JSON. */
function partsIn(content: unknown): unknown[] {
  const parts = unquoted(content);
  const typed = Array.isArray(parts) && parts.length > 0 && parts.every((part) => isObject(part) && isPart(part));
  return typed ? parts : [content];
}

const isPart = ({ type }: Values): boolean =>
  /^(text|thinking|reasoning|tool_use|tool-call|tool[_-]result|image|image_url|file)$/.test(asText(type));

function fromMessage(message: Values, fallback: Utterance["kind"]): Utterance[] {
  const speaker = SPEAKERS.get(asText(message.role).toLowerCase()) ?? fallback;
  const utterances: Utterance[] = [];
  const calls = itemsOf(unquoted(message.tool_calls))
    .map(fieldsOf)
    .map((call) => ({ ...call, ...fieldsOf(call.function), type: "tool_call" }));
  for (const part of message.parts == null ? [...partsIn(message.content), ...calls] : [message.parts].flat()) {
    const next = fromPart(isObject(part) ? part : { type: "text", text: part }, speaker);
    const last = utterances.at(-1);
    if (next.kind === speaker && speaker === "tool_result") next.id ??= asName(message.tool_call_id);
    if (next.kind === "tool_call" || next.kind === "tool_result") utterances.push(next);
    else if (next.text.trim() === "") continue;
    else if (last?.kind === next.kind) last.text += `\n${next.text}`;
    else utterances.push(next);
  }
  return utterances;
}

function fromPart(part: Values, speaker: Utterance["kind"]): Utterance {
  const type = asName(part.type) ?? "text";
  switch (type) {
    case "text":
    case "input_text":
    case "output_text":
      return { kind: speaker, text: asText(part.content ?? part.text) };
    case "reasoning":
    case "thinking":
      return { kind: "reasoning", text: asText(part.content ?? part.text ?? part.thinking) };
    case "tool_call":
    case "tool_use":
    case "server_tool_call":
      return {
        kind: "tool_call",
        id: asName(part.id),
        name: asName(part.name),
        text: asText(part.arguments ?? part.input ?? part.server_tool_call),
      };
    case "tool-call":
      return {
        kind: "tool_call",
        id: asName(part.toolCallId),
        name: asName(part.toolName),
        text: asText(part.input ?? part.args),
      };
    case "tool-result":
      return {
        kind: "tool_result",
        id: asName(part.toolCallId),
        text: asText(fieldsOf(part.output).value ?? part.output ?? part.result),
      };
    case "tool_call_response":
    case "tool_result":
    case "server_tool_call_response":
      return {
        kind: "tool_result",
        id: asName(part.id ?? part.tool_use_id),
        text: asText(part.response ?? part.result ?? part.content ?? part.server_tool_call_response),
      };
    default:
      return { kind: speaker, text: noteOf(type, part) };
  }
}

/** Media are noted by type and size. A part of a type that is not known stays as its JSON. */
function noteOf(type: string, part: Values): string {
  if (!/^(blob|file|uri)$/.test(type)) return contentText({ ...part, url: part["image.image.url"] });
  const size = type === "blob" ? sizeText(Buffer.byteLength(asText(part.content), "base64")) : undefined;
  const facts = [
    asName(part.mime_type ?? part.mediaType),
    size ?? asName(part.file_id ?? part.uri ?? part.filename)?.slice(0, 200),
  ];
  return `[${asName(part.modality) ?? type}: ${facts.filter(Boolean).join(", ")}]`;
}
