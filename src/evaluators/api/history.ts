import { sumOf } from "../../core/collections.ts";
import { byteLength } from "../../core/text.ts";
import type { ModelMessage, ToolResult } from "./model-api.ts";

const DROPPED = "[Dropped to make room. If you still need it, ask for less of it.]";

/** The messages of one call, kept within a model's context by dropping what tools answered longest ago. */
export class MessageHistory<Native> {
  readonly messages: ModelMessage<Native>[] = [];
  #bytes: number;
  #saidBytes = 0;

  /** `fixedBytes` is what every request holds beside the messages. */
  constructor(fixedBytes: number) {
    this.#bytes = fixedBytes;
  }

  /** About how large the next request is. */
  get bytes(): number {
    return this.#bytes;
  }

  /** The same, without the model's own words. */
  get givenBytes(): number {
    return this.#bytes - this.#saidBytes;
  }

  /** Ends the last message with a word to the model. */
  remind(note: string): void {
    const last = this.messages.at(-1);
    const ending = last?.role === "tools" ? last.results.at(-1) : last;
    if (ending && "text" in ending) ending.text += note;
  }

  add(message: ModelMessage<Native>): void {
    this.messages.push(message);
    if (message.role === "tools") this.#bytes += sumOf(message.results, ({ text }) => byteLength(text));
    else {
      const bytes = byteLength(message.role === "user" ? message.text : JSON.stringify(message.said));
      this.#bytes += bytes;
      if (message.role === "assistant") this.#saidBytes += bytes;
    }
  }

  /** Makes room ahead of a request, sparing the results that the model has not seen. */
  keepWithin(bytes: number): void {
    // Each drop costs the provider's cache from that point on, so it drops enough to last some turns.
    if (this.#bytes > bytes) this.#drop(this.messages.slice(0, -1), bytes * 0.7);
  }

  /** Makes room after the model has refused a request as too long. False if nothing is left to drop. */
  shrink(): boolean {
    return this.#drop(this.messages.slice(0, -1), this.#bytes * 0.6) || this.#drop(this.messages, this.#bytes * 0.6);
  }

  #drop(messages: readonly ModelMessage<Native>[], target: number): boolean {
    const before = this.#bytes;
    const results = messages.flatMap((message): ToolResult[] => (message.role === "tools" ? message.results : []));
    for (const result of results) {
      const saved = byteLength(result.text) - DROPPED.length;
      if (this.#bytes <= target || saved <= 0) continue;
      result.text = DROPPED;
      this.#bytes -= saved;
    }
    if (this.#bytes === before) return false;
    for (const message of this.messages) if (message.role === "assistant") message.afterEdit = true;
    return true;
  }
}
