import type { RecordedStep } from "../../core/conversation/round.ts";
import { derivedId } from "../../core/digest.ts";
import { countOf, type Fields, fieldsOf, idOf, isObject, itemsOf, stringOf, timeOf } from "../../core/json.ts";
import { readUsage } from "../../core/ledger/read-usage.ts";
import { contentText } from "../content.ts";
import { rewindOf, talkOpenedBy } from "../draft.ts";
import { projectOf } from "../log.ts";
import type { Reader } from "../reader.ts";
import { type AgentSession, conversationsOf } from "./sessions.ts";

/** A message with its parts. */
export interface OpenCodeMessage {
  info: Fields;
  parts: readonly Fields[];
}

function isExport(value: unknown): value is Fields {
  const { info, messages } = fieldsOf(value);
  const isMessage = (message: unknown) => isObject(fieldsOf(message).info) && Array.isArray(fieldsOf(message).parts);
  return idOf(fieldsOf(info).id) !== undefined && Array.isArray(messages) && messages.every(isMessage);
}

function messagesIn(session: unknown): OpenCodeMessage[] {
  return itemsOf(fieldsOf(session).messages)
    .map(fieldsOf)
    .map(({ info, parts }) => ({ info: fieldsOf(info), parts: itemsOf(parts).map(fieldsOf) }));
}

export const openCodeExports: Reader = {
  name: "OpenCode",
  recognises: isExport,
  *read(files) {
    const sessions: AgentSession[] = [];
    for (const file of files) {
      let isFirst = true;
      for (const { value, line } of file.entries()) {
        // An export has one session. It is read again when its turn comes, so that a folder need not fit in memory.
        const kept = isFirst ? undefined : value;
        const load = () => messagesIn(kept ?? file.peek((first) => first));
        isFirst = false;
        if (!isExport(value)) file.report(line, "not an OpenCode session, as others in this file are");
        else if (itemsOf(value.messages).length === 0) file.report(line, "the session has no messages", "warning");
        else sessions.push(openCodeSession(fieldsOf(value.info), load));
      }
    }
    yield* conversationsOf(sessions);
  },
};

/** A session, from what OpenCode says of it and a way to load its messages. */
export function openCodeSession(info: Fields, load: () => readonly OpenCodeMessage[]): AgentSession {
  return {
    id: String(idOf(info.id)),
    parent: idOf(info.parentID),
    attributes: { format: "opencode", ...projectOf(stringOf(info.directory)) },
    read() {
      const messages = load();
      const steps = messages.flatMap((message) => (message.info.role === "user" ? prompted : answered)(message));
      // What `/undo` takes back stays in the session until the next prompt.
      const undone = steps.findIndex(({ id }) => id === fieldsOf(info.revert).messageID);
      const prompts = undone === -1 ? [] : steps.slice(undone).filter(({ kind }) => kind === "input");
      return {
        title: stringOf(info.title)?.startsWith("New session - ") ? undefined : stringOf(info.title),
        steps: [...steps, ...prompts.map(({ id }) => rewindOf(talkOpenedBy(id)))],
      };
    },
  };
}

/** The program marks as `synthetic` what it adds to a prompt, such as a file's content. */
function prompted({ info, parts }: OpenCodeMessage): RecordedStep[] {
  const [id, time] = [String(idOf(info.id)), timeOf(fieldsOf(info.time).created)];
  const textOf = (isAdded: boolean) =>
    contentText(
      parts
        .filter(({ type, synthetic }) => /^(text|file|subtask)$/.test(`${type}`) && Boolean(synthetic) === isAdded)
        .map((part) => part.text ?? part.prompt ?? { ...part, mime_type: part.mime }),
    );
  const [typed, added] = [textOf(false), textOf(true)];
  return [
    ...(typed ? [{ id, time, kind: "input", text: typed } as const] : []),
    ...(added ? [{ id: `${id}/added`, time, kind: "context", name: "attachment", text: added } as const] : []),
  ];
}

/** A message may hold several calls, each ended by a `step-finish`. Its own `tokens` are only those of the last. */
function answered({ info, parts }: OpenCodeMessage): RecordedStep[] {
  const { created, completed } = fieldsOf(info.time);
  const [own, time, model] = [String(idOf(info.id)), timeOf(created), stringOf(info.modelID)];
  const ends = parts.filter(({ type }) => type === "step-finish");
  const isUsed = countOf(fieldsOf(info.tokens).input) || parts.some(({ type }) => type !== "tool");
  const calls = ends.length > 0 ? ends : isUsed ? [info] : [];
  const steps: RecordedStep[] = [];
  let nth = 0;
  const begin = (): void => {
    if (!calls[nth]) return;
    const read = usageOf(fieldsOf(calls[nth]?.tokens), info.providerID);
    // A fork gives its copies new ids, and keeps their times.
    const fingerprint = time && derivedId("opencode", time, model ?? "", nth, JSON.stringify(read.usage ?? null));
    steps.push({ id: `${own}/call${nth}`, time, kind: "model_call", model, ...read, fingerprint });
  };
  begin();
  for (const [index, part] of parts.entries()) {
    const id = idOf(part.id) ?? `${own}/${index}`;
    const call = calls.length > 0 ? `${own}/call${Math.min(nth, calls.length - 1)}` : undefined;
    const said = { id, time: timeOf(fieldsOf(part.time).end) ?? time, text: stringOf(part.text) };
    if (part.type === "tool") steps.push(...toolSteps(part, id, call));
    else if (part.type === "step-finish") {
      nth++;
      begin();
    } else if (!said.text?.trim()) continue;
    else if (part.type === "reasoning") steps.push({ ...said, kind: "reasoning", call });
    else steps.push(info.summary ? { ...said, kind: "context", name: "summary" } : { ...said, kind: "reply", call });
  }
  const { name, data } = fieldsOf(info.error);
  const kind = name === "MessageAbortedError" ? "interrupt" : "error";
  const text = stringOf(fieldsOf(data).message) ?? stringOf(name);
  if (text) steps.push({ id: `${own}/error`, time: timeOf(completed) ?? time, kind, text });
  // An export that was made in mid-answer must not replace a later one.
  return steps.map((step) => ({ ...step, revision: completed ? 1 : 0 }));
}

function toolSteps(part: Fields, of: string, call: string | undefined): RecordedStep[] {
  const { status, input, output, error, metadata, time, title } = fieldsOf(part.state);
  const { start, end } = fieldsOf(time);
  const steps: RecordedStep[] = [
    { id: of, time: timeOf(start), kind: "tool_call", call, name: stringOf(part.tool), input },
  ];
  const { sessionId, exit } = fieldsOf(metadata);
  const child = part.tool === "task" ? idOf(sessionId) : undefined;
  if (child) steps.push({ id: `${of}/start`, kind: "stream_start", of, child, name: stringOf(title) });
  if (status !== "completed" && status !== "error") return steps;
  const text = contentText(output ?? error);
  const failed = status === "error" || (typeof exit === "number" ? exit !== 0 : undefined);
  const refused = status === "error" && text.includes("The user rejected permission");
  return [...steps, { id: `${of}/result`, time: timeOf(end), kind: "tool_result", of, text, failed, refused }];
}

/**
 * `input` leaves the cache out. `output` has left reasoning out in some versions and not in others, which `total` shows.
 * Before there was a total, only Google's did. A call that was cut short has zeros.
 */
function usageOf({ input, output, reasoning, cache, total }: Fields, provider: unknown) {
  const { read, write } = fieldsOf(cache);
  const [fresh = 0, out = 0, thought = 0, cached = 0, written = 0] = [input, output, reasoning, read, write].map(
    countOf,
  );
  const prompt_tokens = fresh + cached + written;
  if (prompt_tokens === 0) return {};
  const isApart = total
    ? Number(total) >= prompt_tokens + out + thought
    : thought > out || /google/.test(`${provider}`);
  return readUsage({
    prompt_tokens,
    completion_tokens: out + (isApart ? thought : 0),
    cached_tokens: cached,
    cache_write_tokens: written,
  });
}
