import { type Fields, fieldsOf, idOf, itemsOf } from "../../core/json.ts";
import { type ConversationDraft, rewindOf, talkOpenedBy } from "../draft.ts";
import type { Words } from "./words.ts";

/** What every step of one record shares. */
export interface StepBase {
  id: string;
  time: string | undefined;
  stream: string | undefined;
}

/** The two ways in which words typed ahead are recorded. */
export type QueuedAs = "removal" | "attachment";

/** Follows what the person says on the main stream, and in which talk. */
export class UserInputTracker {
  #talk: string | undefined;
  /** A command that the agent may yet work on. */
  #command: (StepBase & { text: string }) | undefined;
  readonly #queue: string[] = [];
  /** Queued words can be recorded twice, as leaving the queue and as an attachment. These were heard once so far. */
  readonly #heardOnce = new Map<string, QueuedAs>();
  /** The talks that stand, in order. The records of a file are a tree, and a rewind starts a branch of it. */
  readonly #standing: string[] = [];
  /** Each talk with the one that it went on from, and how often it has been taken back or returned to. */
  readonly #talks = new Map<string, { after: string | undefined; depth: number; changes: number }>();
  /** By uuid, the talk that a record comes after. */
  readonly #after = new Map<string, string | undefined>();
  /** The same of the record that is being read, and of the command that waits. */
  #branch: string | undefined;
  #commandBranch: string | undefined;
  #isLinked = false;

  constructor(private readonly draft: ConversationDraft) {}

  /** Takes note of where the main stream's next record hangs. */
  follows({ type, parentUuid, message, isMeta }: Fields): void {
    const parent = idOf(parentUuid) ?? "";
    const { content } = fieldsOf(message);
    const isResult = itemsOf(content).some((block) => fieldsOf(block).type === "tool_result");
    // Results and errors can be written late, under a record of an earlier talk. Only the person starts a branch.
    const mayBranch = type === "attachment" || (type === "user" && !isResult);
    const isRoot = parentUuid === null && type === "user" && isMeta !== true && this.#isLinked;
    this.#isLinked ||= this.#after.has(parent);
    if (isRoot) this.#branch = undefined;
    else this.#branch = mayBranch && this.#after.has(parent) ? this.#after.get(parent) : this.#talk;
  }

  /** The record has been read. */
  wrote(uuid: string): void {
    this.#after.set(uuid, this.#branch);
  }

  /** Leaves standing only the talks that lead to this one. */
  #returnTo(talk: string | undefined, { time }: StepBase): void {
    const returning: string[] = [];
    let shared = talk;
    for (; shared !== undefined; shared = this.#talks.get(shared)?.after) {
      if (this.#standing[this.#talks.get(shared)?.depth ?? 0] === shared) break;
      returning.push(shared);
    }
    const kept = shared === undefined ? 0 : (this.#talks.get(shared)?.depth ?? 0) + 1;
    for (const id of [...this.#standing.splice(kept), ...returning]) {
      const changed = this.#talks.get(id);
      if (changed) this.draft.add({ ...rewindOf(id, changed.changes++), time });
    }
    for (const id of returning.toReversed()) this.#standing.push(id);
  }

  /** A prompt, which opens a talk. */
  prompts(stamp: StepBase, text: string, revision?: number): void {
    const after = this.#branch;
    this.#returnTo(after, stamp);
    this.draft.add({ id: stamp.id, time: stamp.time, stream: stamp.stream, kind: "input", revision, text });
    this.#talk = talkOpenedBy(stamp.id);
    this.#talks.set(this.#talk, { after, depth: this.#standing.push(this.#talk) - 1, changes: 0 });
    this.#branch = this.#talk;
    this.#command = undefined;
    this.#heardOnce.clear();
  }

  /** Words said while the agent works, which join its talk. */
  interjects(stamp: StepBase, text: string): void {
    if (this.#talk === undefined) this.prompts(stamp, text);
    else this.draft.add({ ...stamp, kind: "input", talk: this.#talk, text });
  }

  /** Words that were typed ahead, as the agent is handed them. */
  queued(stamp: StepBase, text: string, as: QueuedAs): void {
    const earlier = this.#heardOnce.get(text);
    this.#heardOnce.delete(text);
    if (earlier !== undefined && earlier !== as) return;
    this.interjects(stamp, text);
    this.#heardOnce.set(text, as);
  }

  /** Follows the queue of what was typed ahead. Returns a text that was handed to the agent in mid-work. */
  queueChanged(operation: unknown, text: string): string | undefined {
    if (operation === "enqueue") this.#queue.push(text);
    else if (operation === "popAll") this.#queue.length = 0;
    else if (operation === "dequeue") this.#queue.shift();
    else if (operation === "remove") return this.#queue.splice(Math.max(0, this.#queue.indexOf(text)), 1)[0];
    return undefined;
  }

  /** A command, which is context until the agent works on it. */
  runs(stamp: StepBase, text: string): void {
    this.draft.add({ ...stamp, kind: "context", name: "command", text });
    this.#command = { ...stamp, text };
    this.#commandBranch = this.#branch;
  }

  /** Context that shows that the agent's next work is not on a command: that has answered itself, or news came. */
  hears(words: Words): void {
    if (words.kind === "context" && /^(command output|notification|summary)$/.test(words.name))
      this.#command = undefined;
  }

  /** The agent works, so a command that waits was a request. */
  isAnswered(): void {
    if (!this.#command) return;
    const { text, ...stamp } = this.#command;
    this.#branch = this.#commandBranch;
    this.prompts(stamp, text, 1);
  }
}
