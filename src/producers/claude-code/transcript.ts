import { derivedId } from "../../core/digest.ts";
import { countOf, type Fields, fieldsOf, idOf, isObject, itemsOf, stringOf, timeOf } from "../../core/json.ts";
import { type CallUsage, innerCalls, readUsage } from "../../core/ledger/read-usage.ts";
import { contentText } from "../content.ts";
import type { ConversationDraft } from "../draft.ts";
import { type QueuedAs, type StepBase, UserInputTracker } from "./person.ts";
import { changeOf, ToolCallTracker } from "./tools.ts";
import { attachmentContext, isRefusal, markedAs, saidInResult, type Words, wordsOf } from "./words.ts";

const SEARCH_REQUESTS = "WebSearch's own requests (a transcript records at most how many searches they ran)";

/** What a record's file says of it. */
export interface SourceFile {
  /** The sub-agent whose file it is. */
  agent: string | undefined;
  workflow: string | undefined;
  sidecar(): Fields;
}

/** A model call, as far as its fragments have told. */
interface Call {
  time: string | undefined;
  stream: string | undefined;
  model: string | undefined;
  fingerprint: string;
  /** The provider's usage, from the fragment that tells most. */
  usage: unknown;
  read: CallUsage;
  /** Searches that its `WebSearch` tools ran, which its usage leaves out. */
  searches: number;
  /** One of those tools ran. A sub-agent's file may not say with how many searches. */
  hasSearched?: true;
  finished: boolean;
  revision: number;
}

/** An id this long is random. A gateway that counts its responses gives one id to many. */
const UNIQUE_ID_LENGTH = 20;

/** Turns the records of one session into steps. */
export class Transcript {
  readonly #person: UserInputTracker;
  readonly #tools: ToolCallTracker;
  /** The stream of every record read, by its uuid. A compaction writes records again, and the first copy counts. */
  readonly #streams = new Map<string, string | undefined>();
  readonly #calls = new Map<string, Call>();
  readonly #children = new Set<string>();
  readonly #unnamed = new Map<string | undefined, number>();
  #lastInline: string | undefined;
  #named = false;

  constructor(readonly draft: ConversationDraft) {
    this.#person = new UserInputTracker(draft);
    this.#tools = new ToolCallTracker(draft);
  }

  /** Takes the next record of one of the session's files. */
  read(record: Fields, source: SourceFile): void {
    const uuid = idOf(record.uuid);
    if (uuid !== undefined && this.#streams.has(uuid)) return;
    const id = uuid ?? this.#nextId(source.agent);
    const stream = source.agent ?? (record.isSidechain === true ? this.#inlineStream(record, id) : undefined);
    if (uuid !== undefined) this.#streams.set(uuid, stream);
    const stamp = { id, time: timeOf(record.timestamp), stream };
    const message = fieldsOf(record.message);
    if (stream !== undefined && !this.#children.has(stream)) {
      this.#children.add(stream);
      if (source.agent) this.draft.apart.add(stream);
      const prompt = contentText(message.content);
      this.#tools.opened(stream, { prompt, workflow: source.workflow, sidecar: source.sidecar() });
    }

    if (stream === undefined) this.#person.follows(record);
    if (record.type === "assistant") this.#assistant(record, stamp);
    else if (record.type === "user") this.#user(record, stamp);
    else if (record.type === "attachment") this.#attachment(fieldsOf(record.attachment), stamp);
    else if (record.type === "system") this.#system(record, stamp);
    else if (record.type === "queue-operation") {
      const handed = this.#person.queueChanged(record.operation, contentText(record.content));
      if (handed) this.#queued(handed, stamp);
    } else this.#title(record);
    if (stream === undefined && uuid !== undefined) this.#person.wrote(uuid);
  }

  #nextId(agent: string | undefined): string {
    const count = (this.#unnamed.get(agent) ?? 0) + 1;
    this.#unnamed.set(agent, count);
    return `${agent ?? "record"}/${count}`;
  }

  /** Early versions write sub-agents into the main file, each a chain of records with no parent at its start. */
  #inlineStream(record: Fields, id: string): string {
    const parent = idOf(record.parentUuid);
    this.#lastInline = idOf(record.agentId) ?? (parent && (this.#streams.get(parent) ?? this.#lastInline)) ?? id;
    return this.#lastInline;
  }

  #assistant(record: Fields, stamp: StepBase): void {
    const message = fieldsOf(record.message);
    if (message.model === "<synthetic>") {
      const text = contentText(message.content);
      if (text !== "No response requested.") this.draft.add({ ...stamp, kind: "error", text });
      return;
    }
    if (stamp.stream === undefined) this.#person.isAnswered();
    const call = idOf(message.id) ?? `${stamp.id}/call`;
    this.#modelCall(call, record, stamp);
    for (const [block, own] of blocksOf(message, stamp)) {
      // Spelt out here and for results, since spreading a stamp into most steps costs a tenth of the reading time.
      const { id, time, stream } = own;
      if (block.type === "tool_use" || block.type === "server_tool_use") {
        this.#tools.called(block, id, stream, call);
        this.draft.add({ id, time, stream, kind: "tool_call", call, name: stringOf(block.name), input: block.input });
      } else if ("tool_use_id" in block) this.#result(block, {}, own);
      else {
        const thinks = block.type === "thinking" || block.type === "redacted_thinking";
        const text = contentText(thinks ? block.thinking : block);
        if (text.trim()) this.draft.add({ id, time, stream, kind: thinks ? "reasoning" : "reply", call, text });
      }
    }
  }

  /** Each fragment of a call repeats its usage or tells more of it. */
  #modelCall(id: string, record: Fields, stamp: StepBase): void {
    const { model, usage, stop_reason } = fieldsOf(record.message);
    const { time, stream } = stamp;
    const call = this.#calls.get(id) ?? {
      time,
      stream,
      model: stringOf(model),
      fingerprint: id.length >= UNIQUE_ID_LENGTH ? id : derivedId(id, idOf(record.requestId) ?? stamp.id, time ?? ""),
      usage: undefined,
      read: {},
      searches: 0,
      finished: false,
      revision: 0,
    };
    this.#calls.set(id, call);
    const read = readUsage(usage);
    if (read.usage && read.usage.out >= (call.read.usage?.out ?? 0)) {
      call.read = read;
      call.usage = usage;
    }
    call.model = stringOf(model) ?? call.model;
    call.finished ||= Boolean(stop_reason);
    this.#writeCall(id, call);
  }

  #writeCall(id: string, call: Call): void {
    const { time, stream, model, fingerprint, read } = call;
    const revision = call.revision++;
    this.draft.add({
      id,
      kind: "model_call",
      time,
      revision,
      stream,
      model,
      unfinished: call.finished ? undefined : true,
      ...read,
      web_searches: Math.max(call.searches, read.web_searches ?? 0) || undefined,
      unread: call.hasSearched ? [...(read.unread ?? []), SEARCH_REQUESTS] : read.unread,
      fingerprint,
    });
    for (const [index, inner] of innerCalls(call.usage, model).entries()) {
      const own = { id: `${id}/inner${index}`, fingerprint: `${fingerprint}/${index}` };
      this.draft.add({ ...own, kind: "model_call", time, revision, stream, ...inner });
    }
  }

  /** `WebSearch` makes a request of its own, of which only the searches are recorded. Early versions list them uncounted. */
  #searched(id: string, { searchCount, results }: Fields): void {
    const listed = itemsOf(results).filter((one) => stringOf(fieldsOf(one).tool_use_id)?.startsWith("srvtoolu_"));
    const [call, searches] = [this.#calls.get(id), countOf(searchCount) ?? listed.length];
    if (!call) return;
    call.hasSearched = true;
    call.searches += Math.max(0, searches);
    this.#writeCall(id, call);
  }

  #user(record: Fields, stamp: StepBase): void {
    const blocks = blocksOf(fieldsOf(record.message), stamp);
    const results = blocks.filter(([block]) => block.type === "tool_result");
    for (const [block, own] of results)
      this.#result(block, results.length === 1 ? fieldsOf(record.toolUseResult) : {}, own);

    if (results.length === blocks.length) return;
    const words = blocks.flatMap(([block]) => (block.type === "tool_result" ? [] : wordsOf(contentText(block))));
    const marked = markedAs(record);
    const unmasked = words.map((part): Words => {
      if (marked === undefined || part.kind === "context" || part.kind === "interrupt") return part;
      return { kind: "context", name: marked, text: part.text };
    });
    if (results.length === 0) this.#words(unmasked, stamp, "prompts");
    else this.#words(unmasked, { ...stamp, id: `${stamp.id}/words` });
  }

  /** The person's words come first, so that the context in front of them falls in the talk that they open. */
  #words(words: readonly Words[], stamp: StepBase, how: "prompts" | "interjects" | QueuedAs = "interjects"): void {
    const said = words.flatMap((part) => (part.kind === "person" ? part.text : [])).join("\n");
    const main = stamp.stream === undefined;
    if (said && !main) this.draft.add({ ...stamp, kind: "input", text: said });
    else if (said && (how === "prompts" || how === "interjects")) this.#person[how](stamp, said);
    else if (said && (how === "removal" || how === "attachment")) this.#person.queued(stamp, said, how);
    for (const [index, part] of words.entries()) {
      const own = said || index > 0 ? { ...stamp, id: `${stamp.id}/${index}` } : stamp;
      if (main) this.#person.hears(part);
      if (part.kind === "interrupt") this.draft.add({ ...own, kind: "interrupt", text: part.text });
      else if (part.kind === "command" && main && !said) this.#person.runs(own, part.text);
      else if (part.kind === "command") this.draft.add({ ...own, kind: "context", name: "command", text: part.text });
      else if (part.kind === "context" && part.text) {
        if (part.name === "notification") this.#tools.notified(part.text);
        this.draft.add({ ...own, ...part });
      }
    }
  }

  #queued(text: string, stamp: StepBase): void {
    const said = wordsOf(text).filter(({ kind }) => kind === "person");
    this.#words(said, stamp, "removal");
  }

  #result(block: Fields, details: Fields, stamp: StepBase): void {
    const use = this.#tools.use(block.tool_use_id);
    const text = contentText(block.content);
    const refused = isRefusal(text) || undefined;
    const failed = typeof block.is_error === "boolean" ? block.is_error : undefined;
    if (use) this.#tools.answered(use, text, details);
    if (use?.name === "WebSearch" && !failed && !refused) this.#searched(use.call, details);
    const { id, time, stream } = stamp;
    this.draft.add({ id, time, stream, kind: "tool_result", of: use?.step, text, failed, refused });
    const change = changeOf(details);
    if (change) this.draft.add({ id: `${id}/change`, time, stream, of: use?.step, ...change });
    // The person may be asked by a sub-agent, but speaks on the main stream only.
    const said = stream === undefined && saidInResult(text, details);
    if (said) this.#person.interjects({ id: `${id}/said`, time, stream }, said);
  }

  #attachment(attachment: Fields, stamp: StepBase): void {
    if (attachment.type !== "queued_command") {
      const context = attachmentContext(attachment);
      if (context) this.draft.add({ ...stamp, kind: "context", ...context });
      return;
    }
    const text = contentText(attachment.prompt);
    if (attachment.commandMode === "prompt" && markedAs(attachment) === undefined)
      this.#words(wordsOf(text), stamp, "attachment");
    else this.#words([{ kind: "context", name: "notification", text }], stamp);
  }

  #system(record: Fields, stamp: StepBase): void {
    const text = contentText(record.content);
    if (record.subtype === "api_error")
      this.draft.add({ ...stamp, kind: "error", text: text || contentText(record.error) });
    else if (record.subtype === "local_command")
      this.#words([{ kind: "context", name: "command output", text }], stamp);
    else if (text && (record.subtype !== undefined || record.level !== "info"))
      this.draft.add({ ...stamp, kind: "context", name: stringOf(record.subtype) ?? "notice", text });
  }

  /** A name that the person gave outranks a generated one. A summary can be of another session. */
  #title(record: Fields): void {
    const given = stringOf(record.customTitle);
    const summary = this.#streams.has(idOf(record.leafUuid) ?? "") ? stringOf(record.summary) : undefined;
    const generated = this.#named ? undefined : (stringOf(record.aiTitle) ?? summary);
    this.#named ||= given !== undefined;
    this.draft.title = given ?? generated ?? this.draft.title;
  }
}

/** A message's blocks, each with the stamp of its step. */
function blocksOf({ content }: Fields, stamp: StepBase): (readonly [Fields, StepBase])[] {
  return (Array.isArray(content) ? content : [content]).map((block, index) => [
    isObject(block) ? block : { type: "text", text: contentText(block) },
    index === 0 ? stamp : { ...stamp, id: `${stamp.id}:${index}` },
  ]);
}
