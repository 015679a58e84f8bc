import type { RecordedStep } from "../../core/conversation/round.ts";
import { derivedId } from "../../core/digest.ts";
import { countOf, type Fields, fieldsOf, idOf, stringOf, timeOf, unquoted } from "../../core/json.ts";
import { readUsage, tierOf } from "../../core/ledger/read-usage.ts";
import { totalTokens } from "../../core/ledger/usage.ts";
import { contentText } from "../content.ts";
import { type ConversationDraft, rewindOf, systemPrompt, talkOpenedBy } from "../draft.ts";
import { type CodexItem, changesOfPatch, codexItemOf, splitUserMessage, toolOutputOf } from "./records.ts";

/** A step without what its record's place gives it. */
type Content = RecordedStep extends infer Step ? (Step extends RecordedStep ? Omit<Step, "id"> : never) : never;

/** Ids of threads and turns start with the time, so that they sort by it. */
const TIMED_ID = /^[0-9a-f]{8}-[0-9a-f]{4}-7/;

/** Whose rollout a file is. */
export interface RolloutMeta {
  id: string;
  /** The thread that started this one as a sub-agent. */
  parent: string | undefined;
  forkedFrom: string | undefined;
  /** Of an approval reviewer, which Codex itself prompts: the conversation that it works for. */
  servesSession: string | undefined;
  cwd: string | undefined;
}

/** Turns the records of one thread into steps. Records have no ids, so steps are named by their place in the file. */
export class Rollout {
  readonly #stream: string | undefined;
  readonly #tools = new Map<unknown, { step: string; spawns: boolean; label: string | undefined }>();
  readonly #children = new Set<string>();
  #records = 0;
  #steps = 0;
  #time: string | undefined;
  #model: string | undefined;
  /** A fork starts with a copy of its parent's history, usage included, under new times. */
  #replaying = false;
  /** Whether the copy starts with its parent's `session_meta`. If not, its steps may have been stored as the fork's. */
  #isAnnounced = false;
  #turnId: string | undefined;
  /** Whether turns start with an event. If not, only their contexts name them. */
  #marksTurns = false;
  /** The last reply or tool call. */
  #wrote: unknown;
  #tier: string | undefined;
  /** Searches since the last count of tokens. */
  #searches = 0;
  /** The talks that the person has not taken back. */
  readonly #talks: string[] = [];
  readonly #thread: string;
  /** The running total at the last count of tokens. Counts are repeated. */
  #total: string | undefined;
  /** The model call whose usage is yet to come. */
  #call: { id: string; time: string | undefined } | undefined;
  /** The talk of the turn that is running, which further words of the person join. */
  #turn: { talk: string | undefined } | undefined;

  constructor(
    private readonly draft: ConversationDraft,
    private readonly meta: RolloutMeta,
  ) {
    this.#thread = meta.id;
    this.#stream = draft.id === meta.id ? undefined : meta.id;
  }

  /** Takes the file's next record. */
  read(record: Fields): void {
    const payload = fieldsOf(record.payload);
    this.#records++;
    this.#steps = 0;
    this.#time = timeOf(record.timestamp);
    if (record.type === "session_meta") this.#meta(payload);
    else if (record.type === "turn_context") this.#context(payload);
    else if (payload.type === "thread_settings_applied") this.#settings(fieldsOf(payload.thread_settings));
    else if (payload.type === "token_count") this.#tokens(fieldsOf(payload.info));
    else if (payload.type === "task_started" || payload.type === "turn_started") {
      this.#marksTurns = true;
      this.#begin(idOf(payload.turn_id));
    } else if (this.#replaying && this.#isAnnounced) return;
    else if (record.type === "response_item") this.#item(codexItemOf(payload));
    else if (record.type === "event_msg") this.#event(payload);
    else if (record.type === "compacted")
      this.#add({ kind: "context", name: "summary", text: stringOf(payload.message) ?? "The history was compacted." });
  }

  #add(content: Content): string {
    const id = `${this.#stream ? `${this.#stream}/` : ""}r${this.#records}${this.#steps++ ? `/${this.#steps}` : ""}`;
    if (content.kind === "reply") this.#wrote = content.text;
    else if (content.kind === "tool_call") this.#wrote = content.input;
    this.#write({ id, time: this.#time, stream: this.#stream, ...content });
    return id;
  }

  #write(step: RecordedStep): void {
    if (this.#replaying) this.draft.disown(step.id);
    else this.draft.add(step);
  }

  /** A turn that is older than its thread is a copy. */
  #begin(turn: string | undefined): void {
    const isOlder = (turn ?? this.#thread).slice(0, 13) < this.#thread.slice(0, 13);
    const mayCopy = this.meta.forkedFrom ?? this.meta.parent;
    const isTimed = TIMED_ID.test(turn ?? "") && TIMED_ID.test(this.#thread);
    const replaying = isOlder && (this.#replaying || (isTimed && mayCopy !== undefined));
    if (replaying !== this.#replaying) {
      this.#call = undefined;
      this.#searches = 0;
      this.#tools.clear();
    }
    this.#replaying = replaying;
    this.#turnId = turn;
    this.#turn = { talk: undefined };
  }

  #context(context: Fields): void {
    const turn = idOf(context.turn_id);
    if (!this.#marksTurns && turn !== undefined && turn !== this.#turnId) this.#begin(turn);
    this.#settings(context);
  }

  /** A tier holds until the settings name another. */
  #settings(settings: Fields): void {
    this.#model = stringOf(settings.model) ?? this.#model;
    if ("service_tier" in settings) this.#tier = tierOf(settings);
  }

  #meta(meta: Fields): void {
    if (this.#records > 1) {
      this.#isAnnounced ||= this.#records === 2 && meta.id !== this.#thread && TIMED_ID.test(this.#thread);
      this.#replaying ||= this.#records === 2 && this.#isAnnounced;
      return;
    }
    const text = contentText(meta.base_instructions ?? meta.instructions);
    if (text) this.#add(systemPrompt(text));
  }

  /** The model call that is writing. Its usage follows what it wrote, before or after the results of its tools. */
  #writer(): string {
    if (!this.#call) {
      const id = this.#add({ kind: "model_call", model: this.#model });
      this.#call = { id, time: this.#time };
    }
    return this.#call.id;
  }

  #tokens(info: Fields): void {
    const total = JSON.stringify(info.total_token_usage);
    if (total === undefined || total === this.#total) return;
    this.#total = total;
    const read = readUsage(info.last_token_usage, { inclusive: true });
    if ((this.#replaying && this.#isAnnounced) || !read.usage || totalTokens(read.usage) === 0) return;
    const counted = {
      kind: "model_call",
      revision: 1,
      model: this.#model,
      ...read,
      tier: read.tier ?? this.#tier,
      web_searches: read.web_searches ?? (this.#searches || undefined),
      fingerprint: this.#fingerprint(total),
    } as const;
    if (this.#call) this.#write({ id: this.#call.id, time: this.#call.time, stream: this.#stream, ...counted });
    else this.#add(counted);
    this.#call = undefined;
    this.#searches = 0;
  }

  /** Where ids do not tell a copied turn by its age, its calls are known by the running total, and the turn or their words. */
  #fingerprint(total: string): string {
    const turn = this.#turnId ?? "";
    if (TIMED_ID.test(turn) && TIMED_ID.test(this.#thread)) return derivedId(this.#thread, this.#records);
    const isRandom = turn.length >= 32;
    return isRandom
      ? derivedId(turn, total)
      : derivedId(this.meta.forkedFrom ?? this.#thread, turn, total, JSON.stringify([this.#wrote]));
  }

  #item(item: CodexItem | undefined): void {
    if (item?.kind === "message") this.#message(item.role, item.content);
    else if (item?.kind === "reasoning") {
      const call = this.#writer();
      const text = contentText(item.content);
      if (text) this.#add({ kind: "reasoning", call, text });
    } else if (item?.kind === "tool_call") {
      if (item.isSearch) this.#searches++;
      const input = unquoted(item.input);
      const step = this.#add({ kind: "tool_call", call: this.#writer(), name: item.name, input });
      const label = stringOf(fieldsOf(input).task_name ?? fieldsOf(input).message)
        ?.split("\n")[0]
        ?.slice(0, 100);
      this.#tools.set(item.call, { step, spawns: item.name === "spawn_agent", label });
    } else if (item?.kind === "tool_output") {
      const tool = this.#tools.get(item.call);
      if (tool?.spawns) this.#started(fieldsOf(unquoted(item.output)).agent_id, item.call);
      this.#add({ kind: "tool_result", of: tool?.step, ...toolOutputOf(item.output) });
    }
  }

  #message(speaker: string | undefined, content: unknown): void {
    if (speaker === "assistant") this.#add({ kind: "reply", call: this.#writer(), text: contentText(content) });
    else if (speaker !== "user") this.#add(systemPrompt(contentText(content)));
    else {
      const { said, context } = splitUserMessage(content);
      if (said) {
        const talk = this.#turn?.talk;
        const id = this.#add({ kind: "input", talk, text: said });
        if (!talk && !this.#stream && !this.#replaying) this.#talks.push(talkOpenedBy(id));
        if (this.#turn && !this.#stream) this.#turn.talk ??= talkOpenedBy(id);
      }
      for (const part of context) this.#add({ kind: "context", ...part });
    }
  }

  /** Most events repeat an item. These are the ones that tell something more. */
  #event(event: Fields): void {
    switch (event.type) {
      case "task_complete":
      case "turn_complete":
        this.#turn = undefined;
        break;
      case "turn_aborted":
        this.#turn = undefined;
        if (event.reason === "interrupted") this.#add({ kind: "interrupt", text: "The person interrupted the turn." });
        break;
      case "error":
      case "stream_error":
        this.#add({ kind: "error", text: contentText(event.message) });
        break;
      case "patch_apply_end":
        for (const change of event.success === true ? changesOfPatch(event.changes) : [])
          this.#add({ ...change, of: this.#tools.get(event.call_id)?.step });
        break;
      case "collab_agent_spawn_end":
        this.#started(event.new_thread_id, event.call_id);
        break;
      case "thread_rolled_back": {
        const kept = Math.max(0, this.#talks.length - (countOf(event.num_turns) ?? 0));
        for (const talk of this.#talks.splice(kept)) this.draft.add({ ...rewindOf(talk), time: this.#time });
        this.#turn = undefined;
        break;
      }
      case "thread_name_updated":
        if (!this.#stream) this.draft.title = stringOf(event.thread_name) ?? this.draft.title;
    }
  }

  #started(thread: unknown, call: unknown): void {
    const [child, tool] = [idOf(thread), this.#tools.get(call)];
    if (!child || !tool || this.#replaying || this.#children.has(child)) return;
    this.#children.add(child);
    this.draft.add({
      id: `start/${child}`,
      kind: "stream_start",
      time: this.#time,
      stream: this.#stream,
      child,
      of: tool.step,
      name: tool.label,
    });
  }
}
