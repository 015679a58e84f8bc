import { groupBy, lastOfEach } from "../../core/collections.ts";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { derivedId, digestOf } from "../../core/digest.ts";
import { type Fields, fieldsOf, isObject, stringOf } from "../../core/json.ts";
import { contentText } from "../content.ts";
import { ConversationDraft } from "../draft.ts";
import { asMessage } from "../messages/dialects.ts";
import { isMessage, messageSteps, roleOf } from "../messages/steps.ts";
import type { Found, InputFile } from "../reader.ts";

/* A gateway or tracer logs each call with the whole history that was sent. These make one list of a conversation's calls. */

/** One logged request to a model. */
export interface LoggedCall {
  /** The same only for the same call, in whatever file. */
  key: string;
  file: InputFile;
  /** Calls with one id are one conversation. */
  conversation: string;
  /** The id may be only this call's, so the call joins one of this user's whose history it goes on from. */
  mayJoin?: { user: unknown } | undefined;
  /** The calls that answer one prompt, and the prompt as the person typed it. */
  turn?: { id: string; asked?: string | undefined };
  start: string | undefined;
  end: string | undefined;
  request: readonly Said[];
  reply: readonly Fields[];
  /** Its `model`, `usage` and `service_tier`. Absent if no model answered, as in a failure or a run of a tool. */
  bill?: Fields | undefined;
  error?: string | undefined;
}

/** A message, with a digest of each thing that it says. These are the same in a reply and in a later history. */
export interface Said {
  message: Fields;
  words: string[];
  /** That of its first step, which is `model_call` for a reply and `context` for a system message. */
  kind: RecordedStep["kind"] | undefined;
}

function saidIn(message: Fields): Said {
  const steps = messageSteps([message]);
  const words = steps.flatMap((step) => {
    if (step.kind === "tool_call") return digestOf([step.id, step.name]);
    if (step.kind === "tool_result") return digestOf([step.of, step.text]);
    return step.kind !== "reasoning" && "text" in step ? digestOf([step.kind, step.text?.trim()]) : [];
  });
  return { message, words, kind: steps[0]?.kind };
}

/** Keeps each message of the logged requests once, since every request repeats those before it. */
export class Requests {
  readonly #known = new Map<string, Said>();

  /** The messages of a request, given as its body, its list or its prompt. A history's usage is not this call's. */
  of(request: unknown): Said[] {
    const { messages, contents, input, prompt, system, instructions } = fieldsOf(request);
    const given = messages ?? contents ?? input ?? prompt ?? request;
    const list = typeof given === "string" ? [{ role: "user", content: given }] : [given].flat(2).map(asMessage);
    const preamble = (system ?? instructions) ? [{ role: "system", content: system ?? instructions }] : [];
    // Langfuse's LangChain handler lists the tools' schemas as messages.
    const isSchema = ({ role, content, tool_call_id }: Fields) =>
      role === "tool" && !tool_call_id && isObject(content) && ("function" in content || "input_schema" in content);
    return [...preamble, ...list.filter(isMessage).filter((message) => !isSchema(message))].map((message) => {
      const said = saidIn({ ...message, usage: undefined });
      const key = said.words.join();
      if (key !== "" && !this.#known.has(key)) this.#known.set(key, said);
      return this.#known.get(key) ?? said;
    });
  }
}

/** The last words that a request gives as the user's. */
export function promptOf(request: readonly Said[]): string | undefined {
  return stringOf(contentText(request.findLast(({ kind }) => kind === "input")?.message.content).trim());
}

/** For each message, a digest of all that was spoken up to it. System messages may be worded anew for each request. */
function chainOf(messages: readonly Said[]): string[] {
  let digest = "";
  return messages.map(({ kind, words }) => {
    if (kind !== "context") for (const said of words) digest = derivedId(digest, said);
    return digest;
  });
}

/** The conversations of some calls, which may come in any order and more than once. */
export function* conversationsOfCalls(logged: readonly LoggedCall[], format: string): Generator<Found> {
  const calls = lastOfEach(logged, ({ key }) => key);
  calls.sort((a, b) => Date.parse(a.start ?? "") - Date.parse(b.start ?? "") || 0);
  const threads = threadsOf(calls);
  for (const [id, own] of threads) {
    const thread = new Thread();
    for (const call of own) thread.add(call);
    const steps = thread.steps();
    if (!steps.some(({ kind }) => kind === "input" || kind === "reply" || kind === "tool_call"))
      own[0]?.file.report(undefined, `${id} was logged without its messages, so only its cost is read`, "warning");
    const stranger = own[0]?.request.find(({ message }) => message.role && !roleOf(message))?.message.role;
    if (stranger && !steps.some(({ kind }) => kind === "input"))
      own[0]?.file.report(undefined, `no message of ${id} has the role "user", and one has "${stranger}"`, "warning");
    const draft = new ConversationDraft(id, { format });
    for (const step of steps) draft.add(step);
    const unique = !/^\D{0,12}\d{1,5}$/.test(id);
    for (const found of draft.take()) yield { ...found, matching: { steps: "listed", unique } };
  }
}

/** So many conversations with the very same words are told apart at once. */
const NAMESAKES = 100;

/** Calls by conversation. One that names none goes on from the end of another, or asks again what another has asked. */
function threadsOf(calls: readonly LoggedCall[]): Map<string, LoggedCall[]> {
  const named = groupBy(calls, ({ conversation }) => conversation);
  const ends = new Map<string | undefined, string[]>();
  const asked = new Map<string | undefined, string>();
  return groupBy(calls, ({ conversation, mayJoin, request, reply }) => {
    if (!mayJoin || named.get(conversation)?.length !== 1 || !promptOf(request)) return conversation;
    const chain = chainOf([...request, ...reply.map(saidIn)]).map((history) => `${mayJoin.user} ${history}`);
    const sent = chain.slice(0, request.length);
    const continued = ends.get(sent.findLast((history) => ends.get(history)?.length))?.pop();
    const thread = continued ?? asked.get(sent.at(-1)) ?? conversation;
    ends.set(chain.at(-1), [...(ends.get(chain.at(-1)) ?? []).slice(-NAMESAKES), thread]);
    if (continued) asked.set(sent.at(-1), thread);
    return thread;
  });
}

/** One conversation's calls as one list of messages, in which every call's reply stands once. */
class Thread {
  readonly #messages: Fields[] = [];
  /** The calls, by the id of the step that their message gives. */
  readonly #calls = new Map<string, LoggedCall>();
  readonly #histories = new Set<string>();
  /** For the words of each reply, the turn that it was in. */
  readonly #replies = new Map<string, string | undefined>();
  readonly #turns = new Set<string | undefined>();
  #system: string | undefined;
  #previous: LoggedCall | undefined;

  add(call: LoggedCall): void {
    const reply = call.reply.map(saidIn);
    this.#addRequest(call);
    for (const history of chainOf([...call.request, ...reply])) this.#histories.add(history);
    for (const said of reply.flatMap(({ words }) => words)) this.#replies.set(said, call.turn?.id);
    this.#previous = call;

    const [first = call.bill && { role: "assistant", content: "" }, ...rest] = call.reply;
    if (first) this.#calls.set(`m${this.#messages.length}/call`, call);
    for (const message of first ? [{ ...first, ...call.bill }, ...rest] : [])
      this.#messages.push({ ...message, id: undefined, timestamp: call.end });
    if (call.error) {
      this.#calls.set(`m${this.#messages.length}`, call);
      this.#messages.push({ role: "system", content: call.error, timestamp: call.end });
    }
  }

  steps(): RecordedStep[] {
    const unbilled = new Set<unknown>();
    return messageSteps(this.#messages).flatMap((step): RecordedStep | [] => {
      const call = this.#calls.get(step.id);
      if (!call) return "call" in step && unbilled.has(step.call) ? { ...step, call: undefined } : step;
      if (step.kind !== "model_call") return { id: step.id, time: step.time, kind: "error", text: call.error };
      if (!call.bill) unbilled.add(step.id);
      return call.bill ? { ...step, fingerprint: call.key } : [];
    });
  }

  /** Adds what a request says that is new. Within a turn, the prompts that the application writes are not the person's. */
  #addRequest({ request, turn, start }: LoggedCall): void {
    const chain = chainOf(request);
    const answered = request.findLastIndex(
      ({ words, kind }) => kind === "model_call" && this.#replies.has(words.at(-1) ?? ""),
    );
    // With no history, the same words are said again, unless the call is a retry or a part of one turn.
    const isOpen = turn !== undefined && this.#turns.has(turn.id);
    const mayRepeat =
      isOpen || this.#previous?.error !== undefined || request.some(({ kind }) => kind === "model_call");
    const sent = mayRepeat ? chain.findLastIndex((history) => history !== "" && this.#histories.has(history)) : -1;
    const fresh = request.slice(Math.max(answered, sent) + 1).filter(({ words }) => words.join() !== this.#system);
    const goesOn = answered !== -1 && this.#replies.get(request[answered]?.words.at(-1) ?? "") === turn?.id;
    const prompt = fresh.findLast(({ kind }) => kind === "input");
    if (fresh[0]?.kind === "context") this.#system = fresh[0].words.join();
    this.#turns.add(turn?.id);

    const asked = isOpen ? undefined : turn?.asked;
    const ask = () => this.#messages.push({ role: "user", content: asked, timestamp: start });
    if (asked && !prompt) ask();
    for (const said of fresh) {
      const isPrompt = said.kind === "input";
      const isReworded = said === prompt && asked !== undefined && asked !== promptOf([said]);
      if (isReworded) ask();
      const isApplications = isPrompt && (isReworded || (isOpen && !goesOn));
      const timestamp = said.kind === "model_call" || (isPrompt && said !== prompt) ? undefined : start;
      this.#messages.push({ ...said.message, ...(isApplications && { role: "system" }), timestamp });
    }
  }
}
