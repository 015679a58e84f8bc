import { digestOf } from "../../core/digest.ts";
import type { Counts } from "./counts.ts";
import { isOutput, type Utterance, utteranceKey } from "./utterances.ts";

/** The new part of an input. */
export interface NewInput {
  utterances: Utterance[];
  /** Its `user` messages are the application's own, as a planner's prompt or a tool's output in that role is. */
  scripted: boolean;
}

/** All but the counts that a history needs to go on with other traces. */
export interface SavedHistory {
  /** The digest of the latest input. */
  input: string;
  output: string[];
}

/** What has been said on one stream, which tells the new part of a model's input from what is only sent again. */
export class History {
  readonly #input: Input;
  /** The trace in which each answer was last given. */
  readonly #answeredIn = new Map<string, string>();
  #last = { trace: "", system: "", output: new Set<string>(), usedTool: false };

  constructor(
    private readonly counts: Counts,
    saved?: SavedHistory,
  ) {
    this.#input = new Input(saved?.input);
    this.#last.output = new Set(saved?.output);
  }

  save(): SavedHistory {
    return { input: this.#input.digest(), output: [...this.#last.output] };
  }

  /** The utterances of an input that have not been heard, which then have. */
  takeInput(input: readonly Utterance[], trace: string): NewInput {
    const changed = this.#input.become(input);
    const { items } = this.#input;
    const heard = ({ key, nth }: Item): boolean => nth <= this.counts.of(key);
    // All before the last known answer is history, even where the application has since trimmed or reworded it.
    const anchor = items.findLastIndex((item) => isOutput(item.utterance) && heard(item));
    const last = this.#last;
    // What follows the latest answer is new even if it was said before, as a second "yes" is.
    const follows =
      anchor >= 0
        ? last.output.has(items[anchor]?.key ?? "") && changed
        : trace !== last.trace && last.output.size > 0 && !input.some(isOutput);

    const fresh = items.filter((item, index) =>
      item.utterance.kind === "system" ? !heard(item) : index > anchor && (follows || !heard(item)),
    );
    for (const { key } of fresh) this.counts.add(key);
    const utterances = fresh.map(({ utterance }) => utterance);
    const system = input
      .filter(({ kind }) => kind === "system")
      .map(utteranceKey)
      .join();
    // A trace is one request. The person speaks again in it only to the same agent, and not in place of a tool.
    const scripted =
      trace === last.trace &&
      ((system !== last.system && !follows) ||
        (last.usedTool && !utterances.some(({ kind }) => kind === "tool_result")));
    this.#last = { trace, system, output: new Set(), usedTool: false };
    return { utterances, scripted };
  }

  /** Notes what answered the latest input. */
  takeOutput(output: readonly Utterance[], trace: string): void {
    this.#last.usedTool ||= output.some(({ kind }) => kind === "tool_call");
    for (const key of output.map(utteranceKey)) {
      this.counts.add(key);
      this.#last.output.add(key);
      this.#answeredIn.set(key, trace);
    }
  }

  /** Whether this was part of the latest answer, or of any in this trace. */
  justSaid(utterance: Utterance, trace: string): boolean {
    const key = utteranceKey(utterance);
    return this.#last.output.has(key) || this.#answeredIn.get(key) === trace;
  }
}

/** An utterance in an input, and which of those with its key it is, from 1. */
interface Item {
  utterance: Utterance;
  key: string;
  nth: number;
}

/** The latest input. The next one usually only adds to it, and then only what it adds is looked at. */
class Input {
  readonly items: Item[] = [];
  readonly #seen = new Map<string, number>();

  /** `saved` is the digest of the input that was the latest at a checkpoint. */
  constructor(private readonly saved?: string) {}

  digest(): string {
    return (this.items.length === 0 && this.saved) || digestOf(this.items.map(({ key }) => key));
  }

  /** Takes the next input, which is not empty, and says whether it differs. */
  become(input: readonly Utterance[]): boolean {
    const saved = this.items.length === 0 && this.saved;
    const differs = this.items.findIndex(({ utterance }, index) => utterance !== input[index]);
    const dropped = differs === -1 ? [] : this.items.splice(differs);
    for (const { key, nth } of dropped.toReversed()) this.#seen.set(key, nth - 1);
    const added = input.slice(this.items.length).map((utterance) => {
      const key = utteranceKey(utterance);
      const nth = (this.#seen.get(key) ?? 0) + 1;
      this.#seen.set(key, nth);
      return { utterance, key, nth };
    });
    for (const item of added) this.items.push(item);
    if (saved) return saved !== this.digest();
    return added.length !== dropped.length || added.some(({ key }, index) => key !== dropped[index]?.key);
  }
}
