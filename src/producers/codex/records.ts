import type { RecordedStep } from "../../core/conversation/round.ts";
import { countOf, type Fields, fieldsOf, stringOf, unquoted } from "../../core/json.ts";
import { isBilledSearch } from "../../core/ledger/read-usage.ts";
import { contentText, lineCount, linesChanged } from "../content.ts";

/** The types of record that show a file to be one of Codex's rollouts. */
export const CODEX_RECORDS = new Set<unknown>(["session_meta", "turn_context", "response_item", "event_msg"]);

/** What a `response_item` record holds. */
export type CodexItem =
  | { kind: "message"; role: string | undefined; content: unknown }
  | { kind: "reasoning"; content: unknown }
  | { kind: "tool_call"; call: unknown; name: string; input: unknown; isSearch: boolean }
  | { kind: "tool_output"; call: unknown; output: unknown };

/** Each kind of tool has its own pair of types, such as `function_call` and `function_call_output`. */
export function codexItemOf(item: Fields): CodexItem | undefined {
  const type = stringOf(item.type) ?? "";
  if (type === "message") return { kind: type, role: stringOf(item.role)?.toLowerCase(), content: item.content };
  if (type === "reasoning") return { kind: type, content: [item.summary, item.content] };
  if (type.endsWith("_output")) return { kind: "tool_output", call: item.call_id, output: item.output ?? item.tools };
  if (!type.endsWith("_call")) return undefined;
  const name = stringOf(item.name) ?? type.slice(0, -"_call".length);
  const input = item.arguments ?? item.input ?? item.action;
  return { kind: "tool_call", call: item.call_id, name, input, isSearch: isBilledSearch(item) };
}

/** How each text starts that Codex sends in the user's name, with its name as context. */
const INJECTED: readonly (readonly [start: RegExp, name: string])[] = [
  [/^(# AGENTS\.md instructions|<(user_instructions|INSTRUCTIONS)>)/, "instructions"],
  [/^<skill>/, "skill"],
  [/^<subagent_notification>/, "notification"],
  [/^<(user_shell_command|user_action)>/, "command output"],
  [/^<turn_aborted>/, "notice"],
  [/^<(\w+_context|hook_prompt|recommended_plugins)[ >]/, "environment"],
  [/^Warning: (apply_patch was requested|The maximum number of unified exec)/, "notice"],
  [/^Another language model started to solve this problem/, "summary"],
];

const REQUEST = "## My request for Codex:";

/** A message in the user's role, taken apart into what the person said and what was added to it. */
export function splitUserMessage(content: unknown): { said: string; context: { name: string; text: string }[] } {
  const said: string[] = [];
  const context: { name: string; text: string }[] = [];
  for (const part of Array.isArray(content) ? content : [content]) {
    const text = contentText(part).trim();
    const name = INJECTED.find(([start]) => start.test(text))?.[1];
    const request = text.startsWith("#") ? text.indexOf(REQUEST) : -1;
    if (name) context.push({ name, text });
    else if (request !== -1) {
      context.push({ name: "editor", text: text.slice(0, request).trim() });
      said.push(text.slice(request + REQUEST.length).trim());
    } else if (!/^<\/?image( name=[^>]*)?>$/.test(text)) said.push(text);
  }
  return { said: said.filter(Boolean).join("\n"), context };
}

/** What a tool's output says, and how it went. Each version of Codex has put the exit code somewhere else. */
export function toolOutputOf(output: unknown): {
  text: string;
  failed: boolean | undefined;
  refused: true | undefined;
} {
  const wrapped = fieldsOf(unquoted(output));
  const text = contentText("metadata" in wrapped && "output" in wrapped ? wrapped.output : output);
  const header = text.slice(0, 2000).split(/^Output:$/m)[0] ?? "";
  const code =
    countOf(fieldsOf(wrapped.metadata).exit_code) ??
    /^(?:Process exited with code|Exit code:) (-?\d+)$/m.exec(header)?.[1];
  const refused = /^.{0,100}\brejected by user\b/.test(header) || undefined;
  const broke = /^(apply_patch verification failed|failed to parse|\w+ failed:|execution error|unsupported call)/.test(
    header,
  );
  return { text, failed: code === undefined ? broke || refused : Number(code) !== 0, refused };
}

const OPERATIONS = new Map<unknown, string>([
  ["add", "create"],
  ["delete", "delete"],
]);

/** The changes that an applied patch made, by path. */
export function changesOfPatch(changes: unknown): Omit<Extract<RecordedStep, { kind: "file_change" }>, "id">[] {
  return Object.entries(fieldsOf(changes)).map(([path, change]) => {
    const { type, unified_diff, content } = fieldsOf(change);
    const text = stringOf(unified_diff);
    const whole = lineCount(stringOf(content) ?? "");
    const lines = text
      ? linesChanged(text.split("\n"))
      : { added: type === "add" ? whole : 0, removed: type === "delete" ? whole : 0 };
    return { kind: "file_change", path, operation: OPERATIONS.get(type) ?? "edit", ...lines, text };
  });
}
