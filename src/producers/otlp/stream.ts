import { MAIN, type RecordedStep } from "../../core/conversation/round.ts";
import { derivedId } from "../../core/digest.ts";
import { unquoted } from "../../core/json.ts";
import { CACHE_UNTOLD } from "../../core/ledger/usage.ts";
import { Counts } from "./counts.ts";
import { History, type SavedHistory } from "./history.ts";
import { type Span, tagOf } from "./span.ts";
import { isOutput, type Utterance, utteranceKey } from "./utterances.ts";
import type { SpanWork } from "./work.ts";

/** A tool call, which a model's output, a tool span and the next input may each tell a part of. */
interface ToolUse {
  step: string;
  asked: { id: string | undefined; name: string | undefined; key: string };
  ran: boolean;
  echoed: boolean;
  result?: Extract<RecordedStep, { kind: "tool_result" }>;
  /** In place of a result that was written before a checkpoint, the digest of its text, or "" if it had none. */
  written?: string | undefined;
}

/** All but the counts that a stream needs to go on with other traces. */
export interface SavedStream {
  history: SavedHistory;
  uses: ToolUse[];
  lastInput: string;
}

/** How many of a stream's latest tool calls a span or a result is matched against. */
const RECENT_USES = 256;

const digestOfText = (text: string | undefined): string => (text === undefined ? "" : derivedId(text).slice(0, 16));

/** A step seen only as resent history has no revision, so it never replaces the one seen as it happened. */
export const observedAt = (time: number) => ({ revision: 1, ...(time > 0 && { time: new Date(time).toISOString() }) });

/** Writes one agent's work as steps. Their ids follow from what was said, so another trace that resends it adds nothing. */
export class Stream {
  /** It has learned more of a step that was written before its checkpoint, and so is not among `steps`. */
  reachesBack = false;
  readonly #history: History;
  readonly #uses: ToolUse[];
  #lastInput: string;

  constructor(
    readonly name: string,
    private readonly steps: RecordedStep[],
    private readonly counts = new Counts(),
    saved?: SavedStream,
  ) {
    this.#history = new History(counts, saved?.history);
    this.#uses = saved?.uses.map((use) => ({ ...use })) ?? [];
    this.#lastInput = saved?.lastInput ?? "";
  }

  save(): SavedStream {
    const uses = this.#uses
      .slice(-RECENT_USES)
      .map(({ result, ...use }) => (result ? { ...use, written: digestOfText(result.text) } : use));
    return { history: this.#history.save(), uses, lastInput: this.#lastInput };
  }

  /** Writes what is new in a model's or an agent's input. */
  hear({ span, templated }: SpanWork): void {
    if (span.input.length === 0) return;
    const { utterances: fresh, scripted } = this.#history.takeInput(span.input, span.trace);
    const prompted = templated || (scripted && span.role === "model" && this.#lastInput !== "");
    const lastAnswer = fresh.findLastIndex(isOutput);
    fresh.forEach((utterance, index) => {
      const when = index > lastAnswer ? observedAt(span.start) : {};
      if (prompted && utterance.kind === "input") {
        this.#write({
          id: this.#idOf("prompt", utteranceKey(utterance)),
          kind: "context",
          name: "prompt",
          text: utterance.text,
          ...when,
        });
      } else this.#say(utterance, when);
    });
  }

  /** Writes a model call and its answer. */
  call(span: Span): void {
    const { model, usage, name: agent } = span;
    const call = `call/${tagOf(span)}`;
    // An answer is never free, so its count was left out and the cost is a lower bound.
    const unfinished = (usage?.out === 0 && span.output.length > 0) || undefined;
    const { inner = [], ...charges } = span.charges ?? {};
    const untold = span.isCacheUntold && { unread: [...(span.charges?.unread ?? []), CACHE_UNTOLD] };
    const shared = { agent, ...observedAt(span.start) };
    for (const [index, own] of inner.entries())
      this.#write({ id: `${call}/inner${index}`, kind: "model_call", ...own, ...shared });
    this.#write({ id: call, kind: "model_call", model, usage, unfinished, ...charges, ...untold, ...shared });
    if (span.role === "model") this.#answer(span, span.output, call);
  }

  /** Writes an agent's answer, unless its model calls gave it. */
  conclude(span: Span): void {
    const replies = span.output.filter((said) => said.kind === "reply" && !this.#history.justSaid(said, span.trace));
    this.#answer({ ...span, error: this.steps.at(-1)?.kind === "error" ? undefined : span.error }, replies);
  }

  /** Writes a tool span's result, and its call if no model was seen to make it. Returns the call's step. */
  run(span: Span): string {
    const asked = span.input[0] ?? { kind: "tool_call", text: "" };
    const waiting = this.#uses.slice(-RECENT_USES).filter((use) => !use.ran && !use.echoed);
    const key = utteranceKey(asked);
    const use =
      waiting.find((use) => asked.id !== undefined && use.asked.id === asked.id) ??
      waiting.find((use) => use.asked.key === key) ??
      waiting.find((use) => use.asked.name === asked.name) ??
      this.#ask(asked, observedAt(span.start));
    use.ran = true;
    const text = span.output[0]?.text ?? span.error;
    use.result = { id: `${use.step}/result`, kind: "tool_result", of: use.step, text, ...observedAt(span.end) };
    if (span.error) use.result.failed = true;
    return use.step;
  }

  /** Writes the result of a tool call that has ended. */
  finish(step: string): void {
    const result = this.#uses.findLast((use) => use.step === step)?.result;
    if (result) this.#write(result);
  }

  #answer(span: Span, output: readonly Utterance[], call?: string): void {
    this.#history.takeOutput(output, span.trace);
    for (const utterance of output) this.#say(utterance, { call, agent: span.name, ...observedAt(span.end) });
    if (span.error) {
      this.#write({
        id: this.#idOf("error", span.trace, span.id),
        kind: "error",
        text: span.error,
        ...observedAt(span.end),
      });
    }
  }

  #say(utterance: Utterance, extra: object): void {
    const { kind, text } = utterance;
    if (kind === "tool_call") this.#ask(utterance, extra);
    else if (kind === "tool_result") this.#echo(utterance, extra);
    else if (kind === "system") {
      const id = this.#idOf(kind, utteranceKey(utterance));
      this.#write({ id, kind: "context", name: "system prompt", flags: ["system_prompt"], text });
    } else {
      const id = this.#idOf(kind, utteranceKey(utterance), kind === "input" ? "" : this.#lastInput);
      if (kind === "input") this.#lastInput = id;
      this.#write({ id, kind, text, ...extra });
    }
  }

  #ask(asked: Utterance, extra: object): ToolUse {
    const { id, name } = asked;
    const key = utteranceKey(asked);
    // Without an input to tell talks apart, the same call in two of them differs only by its id.
    const step = this.#idOf("tool", key, this.#lastInput || (id ?? ""));
    const use = { step, asked: { id, name, key }, ran: false, echoed: false };
    this.#uses.push(use);
    this.#write({
      id: step,
      kind: "tool_call",
      name,
      input: unquoted(asked.text) || undefined,
      ...extra,
    });
    return use;
  }

  /** A result as a model was shown it, which only adds to a tool span's. */
  #echo({ id, text }: Utterance, extra: object): void {
    const recent = this.#uses.slice(-RECENT_USES);
    const waiting = recent.filter((use) => !use.echoed);
    const use =
      (id && (waiting.find(({ asked }) => asked.id === id) ?? recent.findLast(({ asked }) => asked.id === id))) ||
      this.#returning(waiting, text) ||
      waiting[0];
    if (!use) {
      this.#write({ id: this.#idOf("result", text), kind: "tool_result", text, ...extra });
      return;
    }
    use.echoed = true;
    if (use.result) use.result.text ??= text;
    else if (use.written !== undefined) this.reachesBack ||= use.written === "";
    else {
      use.result = { id: `${use.step}/result`, kind: "tool_result", of: use.step, text, ...extra };
      this.#write(use.result);
    }
  }

  #returning(uses: readonly ToolUse[], text: string): ToolUse | undefined {
    const digest = uses.some(({ written }) => written) && digestOfText(text);
    return uses.find(({ result, written }) => result?.text === text || written === digest);
  }

  #idOf(kind: string, ...said: string[]): string {
    const id = `${kind}/${derivedId(this.name, ...said).slice(0, 12)}`;
    const nth = this.counts.add(id);
    return nth === 1 ? id : `${id}-${nth}`;
  }

  #write(step: RecordedStep): void {
    if (this.name !== MAIN) step.stream = this.name;
    this.steps.push(step);
  }
}
