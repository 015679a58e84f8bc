import { groupBy } from "../../core/collections.ts";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { type Fields, fieldsOf, idOf, isObject, itemsOf, stringOf, unquoted } from "../../core/json.ts";
import { contentText } from "../content.ts";
import { ConversationDraft, systemPrompt, toolSchemas } from "../draft.ts";
import type { Found, InputFile, Matching, Reader } from "../reader.ts";
import { asMessage, replyIn } from "./dialects.ts";
import { DerivedIds, joined } from "./lists.ts";
import { isMessage, messageSteps, roleOf } from "./steps.ts";

const LIST_KEYS = [
  "messages",
  "conversation",
  "trajectory",
  "input",
  "conversations",
  "history",
  "contents",
  "chat_history",
];
/** Keys under which an export holds all its records. */
const EXPORT_KEYS = ["conversations", "sessions", "threads", "data"];
/** On a single message, the other ids are its own or its turn's. */
const CONVERSATION_KEYS = ["conversation_id", "conversation", "session_id", "thread_id", "chat_id"].flatMap((key) => [
  key,
  key.replace("_id", "Id"),
]);
const ID_KEYS = [...CONVERSATION_KEYS, "trace_id", "problem_id", "id"];

/** Messages of any dialect: a file of them, or a file of lists, bare or as in a request's body. */
export const messageLists: Reader = {
  name: "messages (OpenAI, Anthropic, Gemini, LangChain, ShareGPT)",
  recognises: (value) =>
    recordsIn(value).some((record) => isMessage(asMessage(record)) || listIn(record) !== undefined),
  groups: (files) => files.map((file) => [file]),
  *read(files) {
    for (const file of files) {
      const ids = new DerivedIds(file);
      for (const list of listsOf(file)) {
        const name = nameOf(file, list.body);
        const { id, byPath } = name === undefined ? ids.of(list.messages) : { id: name, byPath: undefined };
        const matching: Matching = {
          steps: "listed",
          unique: isUnique(list.body),
          isNamedByFile: name === undefined || name !== givenId(list.body).id,
          also: byPath ? [byPath] : [],
          title: stringOf(list.body.title),
        };
        for (const found of conversationOf(file, id, list)) yield { ...found, matching };
      }
    }
  },
};

/** Messages, with the record that holds them and its line. */
interface List {
  body: Fields;
  messages: readonly unknown[];
  line?: number;
}

/** A list for each conversation. One that has several records is held only until its last. */
function* listsOf(file: InputFile): Generator<List> {
  const toCome = countNames(file);
  const begun = new Map<string, List>();
  const loose: Fields[] = [];
  for (const { value, line } of file.entries()) {
    for (const record of recordsIn(value)) {
      const messages = listIn(record);
      if (!messages) {
        const message = asMessage(record);
        if (isMessage(message)) loose.push(message);
        else file.report(line, "neither a message with a role and content, nor a list of them");
        continue;
      }
      const stray = messages.findIndex((message) => !isObject(message));
      if (stray !== -1) file.report(line, `message ${stray + 1} is not an object, so it was left out`);
      const foreign = messages.findIndex(hasUnreadWords);
      if (foreign !== -1)
        file.report(line, `message ${foreign + 1} has no role and content, so its words were left out`);
      const name = nameOf(file, fieldsOf(record)) ?? "";
      const earlier = begun.get(name);
      const body = fieldsOf(record);
      const whole = earlier && !namesRowOrTask(body) ? joined(earlier.messages, messages) : undefined;
      if (earlier && !whole) yield earlier;
      const list = { body: { ...(whole && earlier?.body), ...body }, messages: whole ?? messages, line };
      const left = (toCome.get(name) ?? 1) - 1;
      toCome.set(name, left);
      if (left > 0) begun.set(name, list);
      else {
        begun.delete(name);
        yield list;
      }
    }
  }
  // The file may have changed since it was counted.
  yield* begun.values();
  for (const [conversation_id, messages] of byConversation(loose)) yield { body: { conversation_id }, messages };
}

function hasUnreadWords(message: unknown): boolean {
  const { content, text, value, parts, message: inner } = fieldsOf(message);
  return !isMessage(message) && content === undefined && Boolean(text ?? value ?? parts ?? inner);
}

function countNames(file: InputFile): Map<string, number> {
  const counts = new Map<string, number>();
  file.peek((value) => {
    for (const name of recordsIn(value)
      .filter(listIn)
      .flatMap((record) => nameOf(file, fieldsOf(record)) ?? []))
      counts.set(name, (counts.get(name) ?? 0) + 1);
  });
  return counts;
}

function givenId(body: Fields): { key?: string | undefined; id?: string | undefined } {
  const key = ID_KEYS.find((candidate) => idOf(body[candidate]) !== undefined);
  return { key, id: key && idOf(body[key]) };
}

function nameOf({ stem }: InputFile, body: Fields): string | undefined {
  const { key, id } = givenId(body);
  // A bare number counts rows, and other files have the same rows.
  return key === "id" && namesRowOrTask(body) ? idOf(`${stem}/${id}`) : id;
}

/** Whether a second record of this id, even in one file, is more likely another conversation than the next turn. */
function namesRowOrTask(body: Fields): boolean {
  const { key, id = "" } = givenId(body);
  return key === "problem_id" || (key === "id" && /^\d+$/.test(id));
}

/** Whether no other file would give this id to another conversation: it is random, or a conversation's and no count. */
function isUnique(body: Fields): boolean {
  const { key = "", id = "" } = givenId(body);
  if (CONVERSATION_KEYS.includes(key))
    return !/^(\d{1,5}|(conv|conversation|chat|row|session|thread)[ _-]?\d{1,4})$/i.test(id);
  return key !== "problem_id" && /[\da-f]{16}|^[\da-f]{8}-[\da-f]{4}-/i.test(id);
}

function recordsIn(value: unknown): readonly unknown[] {
  const exported = EXPORT_KEYS.map((key) => itemsOf(fieldsOf(value)[key])).find((records) => records.some(listIn));
  return exported && !listIn(value) ? exported : [value];
}

/** A table of messages holds many conversations. A message that names none goes with the one before, or else the first. */
function byConversation(messages: readonly Fields[]): Map<string | undefined, Fields[]> {
  const named = (message: Fields) => CONVERSATION_KEYS.map((key) => idOf(message[key])).find(Boolean);
  let current = messages.map(named).find(Boolean);
  return groupBy(messages, (message) => (current = named(message) ?? current));
}

function listIn(value: unknown): readonly unknown[] | undefined {
  const record = fieldsOf(value);
  // A LangGraph thread keeps its messages under `values`, and a log its request's under `request`.
  const holders = [record, ...[record.values, record.request, record.kwargs].filter(isObject)];
  const list = [value, ...holders.flatMap((holder) => LIST_KEYS.map((key) => holder[key]))]
    .map(itemsOf)
    .find((items) => items.some((item) => isMessage(asMessage(item))))
    ?.map(asMessage);
  const isAnswered = !list || roleOf(fieldsOf(list.at(-1))) === "assistant";
  return isAnswered ? list : [...list, ...loggedReply(record)];
}

/** The reply that a log keeps beside a request, with the response's usage. */
function loggedReply({ response, usage: beside }: Fields): Fields[] {
  const { id, model, usage = beside, usageMetadata, modelVersion, service_tier } = fieldsOf(response);
  const reply = replyIn(response);
  return reply ? [{ ...reply, id, model: model ?? modelVersion, service_tier, usage: usage ?? usageMetadata }] : [];
}

function conversationOf(file: InputFile, id: string, { body, messages, line }: List): Found[] {
  const draft = new ConversationDraft(id, { format: "messages" });
  draft.title = stringOf(body.title);
  const steps = [...preamble(body, messages), ...messageSteps(messages, { model: stringOf(body.model) })];
  const stranger = messages.map(fieldsOf).find((message) => stringOf(message.role) && !roleOf(message));
  if (stranger && !steps.some(({ kind }) => kind === "input"))
    file.report(line, `no message has the role "user", and "${stranger.role}" is taken for an agent's name`, "warning");
  if (steps.every((step) => step.kind === "context" || (step.kind === "model_call" && !step.usage))) {
    file.report(line, `${id} has no prompt or reply that can be read`);
    return [];
  }
  for (const step of steps) draft.add(step);
  return draft.take();
}

/** What a request's body holds beside its messages. */
function preamble(body: Fields, messages: readonly unknown[]): RecordedStep[] {
  const system = contentText(body.system ?? body.instructions);
  const steps: RecordedStep[] = [];
  if (system) steps.push({ id: "system", ...systemPrompt(system) });
  const tools = itemsOf(unquoted(body.tools));
  if (tools.length > 0) steps.push(toolSchemas(tools));
  const task = stringOf(body.task ?? body.prompt);
  if (task && !messages.some((message) => roleOf(fieldsOf(message)) === "user"))
    steps.push({ id: "task", kind: "input", text: task });
  return steps;
}
