import { basename, dirname, join, resolve } from "node:path";
import { groupBy } from "../../core/collections.ts";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { derivedId } from "../../core/digest.ts";
import { countOf, type Fields, fieldsOf, idOf, itemsOf, stringOf, timeOf } from "../../core/json.ts";
import { readUsage } from "../../core/ledger/read-usage.ts";
import { contentText } from "../content.ts";
import { rewindOf, talkOpenedBy } from "../draft.ts";
import { geminiParts } from "../messages/dialects.ts";
import type { InputFile, Reader } from "../reader.ts";
import { jsonFilesUnder } from "../walk.ts";
import { type AgentSession, conversationsOf } from "./sessions.ts";

/** How the `user` messages start that the program writes itself. */
const NOT_THE_PERSON =
  /^\s*(<(session_context|hook_context|state_snapshot)>|This is the Gemini CLI\. We are|System: |Please continue\.$)/;
/** A prompt's `@file` is followed by the file's content. */
const ATTACHED = /\s*--- Content from referenced files ---.*/s;
const TYPES = new Set<unknown>(["user", "gemini", "info", "warning", "error"]);

const isHead = ({ sessionId, projectHash }: Fields) => idOf(sessionId) !== undefined && projectHash !== undefined;
const headOf = (file: InputFile) => file.peek((value) => (isHead(fieldsOf(value)) ? fieldsOf(value) : undefined));
/** An id is a UUID, and with the time it is the same only in a copy. */
const keyOf = ({ id, timestamp }: Fields) => derivedId(idOf(id) ?? "", timeOf(timestamp) ?? "").slice(0, 16);

/** Gemini CLI's sessions: one document, or a log in which a message is written again as it grows. */
export const geminiCli: Reader = {
  name: "Gemini CLI",
  recognises: (value) => isHead(fieldsOf(value)),
  relatives: (files) =>
    files.flatMap((file) => [...jsonFilesUnder(join(dirname(file.path), basename(`${headOf(file)?.sessionId}`)))]),
  keepsBeside: (path) => /[\\/]\.gemini[\\/]/.test(resolve(path)) && basename(dirname(path)) !== "chats",
  read: (files) => conversationsOf(files.flatMap(sessionsIn)),
};

function sessionsIn(file: InputFile): AgentSession[] {
  const kinds = new Map<string, unknown>();
  file.peek((value) => {
    const record = fieldsOf(value);
    if (isHead(record)) kinds.set(String(idOf(record.sessionId)), record.kind);
  });
  // A sub-agent's file is in a folder that is named after its parent.
  const folder = basename(dirname(resolve(file.path)));
  let records: Map<string | undefined, Line[]> | undefined;
  return [...kinds].map(([id, kind]) => ({
    id,
    parent: kind === "subagent" && /^[\da-f-]{36}$/.test(folder) ? folder : undefined,
    attributes: { format: "gemini-cli" },
    read() {
      records ??= linesBySession(file);
      const own = records.get(id) ?? [];
      records.delete(id);
      return readSession(file, own);
    },
  }));
}

interface Line {
  record: Fields;
  line: number;
}

function linesBySession(file: InputFile): Map<string | undefined, Line[]> {
  let session: string | undefined;
  const lines = Array.from(file.entries(), ({ value, line }) => ({ record: fieldsOf(value), line }));
  return groupBy(lines, ({ record }) => (session = isHead(record) ? idOf(record.sessionId) : session));
}

/** The program also drops and masks messages to shorten its history. That changes nothing of what happened. */
function readSession(file: InputFile, lines: readonly Line[]): ReturnType<AgentSession["read"]> {
  const messages = new Map<unknown, Fields>();
  /** For each message, those that were taken back after it. */
  const rewinds = new Map<unknown, Fields[]>();
  const standing: Fields[] = [];
  let title: string | undefined;
  for (const { record, line } of lines) {
    const set = fieldsOf(record.$set);
    title = stringOf(set.summary ?? record.summary) ?? title;
    if ("$rewindTo" in record && messages.has(record.$rewindTo)) {
      const at = standing.findLastIndex(({ id }) => id === record.$rewindTo);
      const last = standing.at(-1)?.id;
      if (at !== -1) rewinds.set(last, [...(rewinds.get(last) ?? []), ...standing.splice(at)]);
    }
    const isOwn = isHead(record) || Object.keys(record).some((key) => key.startsWith("$"));
    const known = (message: Fields) => messages.has(message.id);
    const restated = itemsOf(set.messages).map(fieldsOf);
    const given = isOwn ? itemsOf(record.messages).map(fieldsOf) : [record];
    for (const message of [...given, ...restated.filter((one) => !known(one))]) {
      if (!TYPES.has(message.type)) file.report(line, `a message has the unknown type "${message.type}"`);
      else {
        if (!known(message)) standing.push(message);
        messages.set(message.id ?? messages.size, message);
      }
    }
  }
  const all = [...messages.values()];
  const steps = all.flatMap((message, index) => [
    // To go on after a compression, the program writes a summary and the last turns again, with no model.
    ...stepsOf(
      isMadeUp(message) || (message.type === "user" && isMadeUp(all[index + 1] ?? {}))
        ? { ...message, type: "summary" }
        : message,
    ),
    ...(rewinds.get(message.id) ?? [])
      .flatMap(stepsOf)
      .flatMap(({ id, kind }) => (kind === "input" ? rewindOf(talkOpenedBy(id)) : [])),
  ]);
  if (steps.some(({ kind }) => kind !== "context")) return { title, steps };
  file.report(lines[0]?.line, "the session has no prompt or reply", "warning");
  return { title, steps: [] };
}

function isMadeUp({ type, model, tokens, content, toolCalls }: Fields): boolean {
  return type === "gemini" && !model && !tokens && !toolCalls && Array.isArray(content);
}

function textOf(content: unknown, type = "text"): string {
  const isWanted = (part: Fields) => (type === "text" ? !/^(tool_|thinking)/.test(`${part.type}`) : part.type === type);
  const parts = geminiParts(content).filter(isWanted);
  return contentText(type === "text" ? parts : parts.map((part) => part.content));
}

function stepsOf(message: Fields): RecordedStep[] {
  const [id, time, text] = [keyOf(message), timeOf(message.timestamp), textOf(message.content)];
  if (message.type === "gemini") return callSteps(message, id, time, text);
  // A tool's result is given with its call, and again as a `user` message.
  if (text.trim() === "" || geminiParts(message.content).some(({ type }) => type === "tool_result")) return [];
  if (message.type === "error") return [{ id, time, kind: "error", text }];
  if (message.type === "info" && text === "Request cancelled.") return [{ id, time, kind: "interrupt", text }];
  const typed = textOf(message.displayContent) || text.replace(ATTACHED, "");
  if (message.type !== "user" || NOT_THE_PERSON.test(typed))
    return [{ id, time, kind: "context", name: message.type === "user" ? "system" : String(message.type), text }];
  const expanded: RecordedStep = { id: `${id}/sent`, time, kind: "context", name: "attachment", text };
  return [{ id, time, kind: "input", text: typed }, ...(typed === text ? [] : [expanded])];
}

function callSteps(message: Fields, call: string, time: string | undefined, text: string): RecordedStep[] {
  const thoughts = itemsOf(message.thoughts).map(fieldsOf);
  const thinking = contentText(thoughts.flatMap(({ subject, description }) => [subject, description]));
  const model = stringOf(message.model);
  const fingerprint = String(message.id).length >= 16 ? call : undefined;
  // An older copy of the file may have the call without its tokens.
  const billed = { ...usageOf(message), fingerprint, revision: message.tokens ? 1 : 0 };
  const steps: RecordedStep[] = [{ id: call, time, kind: "model_call", model, ...billed }];
  if (thinking) steps.push({ id: `${call}/thought`, time, kind: "reasoning", call, text: thinking });
  if (text.trim()) steps.push({ id: `${call}/reply`, time, kind: "reply", call, text });
  for (const [index, tool] of itemsOf(message.toolCalls).map(fieldsOf).entries()) {
    const [of, child] = [`${call}/tool${index}`, idOf(tool.agentId)];
    steps.push({ id: of, time, kind: "tool_call", call, name: stringOf(tool.name), input: tool.args });
    if (child) steps.push({ id: `${of}/start`, kind: "stream_start", of, child, name: stringOf(tool.displayName) });
    if (!/^(success|error|cancelled)$/.test(`${tool.status}`) && tool.result == null) continue;
    const result = textOf(tool.result, "tool_result") || textOf(tool.result) || stringOf(tool.resultDisplay);
    const refused = tool.status === "cancelled" && /User (denied|did not allow)/.test(result ?? "");
    const failed = tool.status === "error" || tool.status === "cancelled" || undefined;
    const ended = timeOf(tool.timestamp);
    steps.push({ id: `${of}/result`, time: ended, kind: "tool_result", of, text: result, failed, refused });
  }
  return steps;
}

/** `input` takes in `cached`. What the built-in tools read and what the model thought stand beside the two counts. */
function usageOf(message: Fields) {
  const { input, output, cached, thoughts, tool, total } = fieldsOf(message.tokens);
  const plus = (count: unknown, more: unknown) => (countOf(count) ?? Number.NaN) + (countOf(more) ?? 0);
  const prompt_tokens = plus(input, tool);
  const total_tokens = total || prompt_tokens + plus(output, thoughts);
  return readUsage({ prompt_tokens, completion_tokens: output, cached_tokens: cached, total_tokens });
}
