import { groupBy, lastOfEach } from "../collections.ts";
import { derivedId, digestOf } from "../digest.ts";
import type { RecordedStep } from "./round.ts";

/** A step without its text, which is enough to know it again. */
export interface StepOutline {
  step: RecordedStep;
  words: string;
  length: number;
  /** The step itself, where it is at hand. */
  whole?: RecordedStep | undefined;
}

export function outlineOf(whole: RecordedStep): StepOutline {
  const { text = "", input, ...step }: RecordedStep & { text?: string | undefined; input?: unknown } = whole;
  const words = step.kind === "tool_call" ? digestOf([step.name, input]) : digestOf(text);
  return { step, words: words.slice(0, 16), length: text.length, whole };
}

/** Whether a reply is a known one that was saved while it was still being written. */
export function completes(step: RecordedStep, known: StepOutline): boolean {
  if (step.kind !== "reply" || known.step.kind !== "reply" || step.id !== known.step.id) return false;
  // "42" does not complete "4".
  const isLong = known.length >= 20 || /\s/.test(step.text?.[known.length] ?? "");
  return isLong && outlineOf({ ...step, text: step.text?.slice(0, known.length) }).words === known.words;
}

/** A conversation's outlines once some steps have landed. */
export function extended(conversation: readonly StepOutline[], steps: readonly RecordedStep[]): StepOutline[] {
  return lastOfEach([...conversation, ...steps.map(outlineOf)], ({ step }) => step.id);
}

/** Ends the id of a step that does not follow the one that landed before it, and says which it does follow. */
export function branchMark(parent: RecordedStep | undefined): string {
  return `~${derivedId(parent?.id ?? "").slice(0, 8)}`;
}

/** Finds the known steps that a list starts with. */
export class ListMatcher {
  readonly #list: StepOutline[];
  readonly #byId: Map<string, number>;
  readonly #byMark: Map<string | undefined, number[]>;

  constructor(
    private readonly known: readonly StepOutline[],
    private readonly steps: readonly RecordedStep[],
  ) {
    this.#list = steps.map(outlineOf);
    this.#byId = new Map(known.map(({ step }, place) => [step.id, place]));
    this.#byMark = groupBy(known.keys(), (place) => /~[\da-f]{8}$/.exec(known[place]?.step.id ?? "")?.[0]);
  }

  /** Where each of the list's first steps is among the known. A history may keep its opening and drop what follows. */
  places(): number[] {
    const opening = this.#longestRun(0, 0);
    const last = opening.at(-1);
    return last === undefined ? [] : [...opening, ...this.#longestRun(opening.length, last + 1)];
  }

  #longestRun(index: number, from: number): number[] {
    let best: number[] = [];
    const most = this.#list.length - index;
    for (let place = from; best.length < Math.min(most, this.known.length - place); place++) {
      const run = this.#run(index, place);
      if (run.length > best.length && this.#isRepeat(index, run)) best = run;
    }
    return best;
  }

  #run(first: number, start: number): number[] {
    const run: number[] = [];
    for (let place = this.#same(first, start) ? start : undefined; place !== undefined; ) {
      const last: number = place;
      const index = first + run.push(last);
      place = this.#same(index, last + 1)
        ? last + 1
        : [
            ...(this.#byMark.get(branchMark(this.known[last]?.step)) ?? []),
            this.#byId.get(this.steps[index]?.id ?? "") ?? -1,
          ].find((next) => next > last && this.#same(index, next));
    }
    return run;
  }

  /** One "yes" that was also said earlier is no sign of a repeat. */
  #isRepeat(index: number, run: readonly number[]): boolean {
    const [start = 0] = run;
    const isWhole = index + run.length === this.#list.length;
    const reachesEnd = run.at(-1) === this.known.length - 1;
    const said = run.filter((place) => this.known[place]?.step.kind !== "model_call").length;
    if (index > 0) return said > 1 && (isWhole || reachesEnd);
    if (said > 1 || reachesEnd) return true;
    const id = this.known[start]?.step.id ?? "";
    if (isWhole) return start === 0 || id.startsWith(this.steps[0]?.id ?? "") || id.endsWith(branchMark(undefined));
    return start === 0 && this.known.filter(({ step }) => step.kind === "input").length === 1;
  }

  #same(index: number, place: number): boolean {
    const [copy, known, step] = [this.#list[index], this.known[place], this.steps[index]];
    if (!copy || !known || !step || step.kind !== known.step.kind) return false;
    if (step.kind === "model_call") {
      if (arePaidApart(step, known.step)) return false;
      // A call has no words, and is known by what it wrote.
      const wrote = [writtenBy(this.#list, index), writtenBy(this.known, place)];
      return wrote.every(Boolean)
        ? this.#same(index + 1, place + 1)
        : step.id === known.step.id || !wrote.some(Boolean);
    }
    const [ours, theirs] = [providerId(step), providerId(known.step)];
    if (ours && theirs && ours !== theirs) return false;
    return copy.words === known.words || (place === this.known.length - 1 && completes(step, known));
  }
}

/** A reply that is made anew may say the very same, and is paid for again. */
function arePaidApart(a: RecordedStep, b: RecordedStep): boolean {
  if (a.kind !== "model_call" || b.kind !== "model_call" || !a.fingerprint || !b.fingerprint) return false;
  return a.fingerprint !== b.fingerprint && a.time !== b.time;
}

function writtenBy(outlines: readonly StepOutline[], at: number): boolean {
  const next = outlines[at + 1]?.step;
  return next !== undefined && "call" in next && next.call === outlines[at]?.step.id;
}

/** What the model's API called a tool call, which tells a second call like it from a copy. */
function providerId(step: RecordedStep): string | undefined {
  return /^tool\/([^~]+)/.exec(step.kind === "tool_result" ? (step.of ?? "") : step.id)?.[1];
}
