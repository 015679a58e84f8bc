import { distinct, groupBy } from "../core/collections.ts";
import { type Attributes, MAIN, type RecordedStep, type Round } from "../core/conversation/round.ts";
import { openingOf } from "../core/navigation/hiding.ts";
import type { Found } from "./reader.ts";

const TITLE_BYTES = 120;

/** A conversation as a reader gathers it, to be cut into rounds. It may be taken from again as its files grow. */
export class ConversationDraft {
  /** Without one, the first input stands in. */
  title: string | undefined;
  /** Streams that are recorded in files of their own. */
  readonly apart = new Set<string>();
  /** Those of them whose files are conversations of their own when they are read alone. */
  readonly joined = new Set<string>();
  #steps = new Map<string, RecordedStep>();
  #removed = new Set<string>();
  #titleTaken: string | undefined;
  #begun = false;

  constructor(
    readonly id: string,
    public attributes: Attributes,
  ) {}

  /** Adds steps. One with a known id takes the place of the earlier. */
  add(...steps: readonly RecordedStep[]): this {
    for (const step of steps) this.#steps.set(step.id, step);
    return this;
  }

  /** Says that steps are no part of it, though an earlier reading of its files may have stored them. */
  disown(id: string): void {
    this.#removed.add(id);
  }

  /** What was added since the last time, as about one round a main talk. Nothing if there is nothing new. */
  take(): Found[] {
    const talks = cutAtTalks(this.#arranged());
    this.#steps = new Map();
    this.#begun ||= talks.length > 0;
    const opening = talks[0]?.find(opensTalk)?.text;
    const title = this.title ?? this.#titleTaken ?? (opening && openingOf(opening, TITLE_BYTES));
    const renamed = this.#begun && title !== undefined && title !== this.#titleTaken;
    if (renamed) this.#titleTaken = title;
    const removed = [...this.#removed];
    this.#removed = new Set();
    if ((renamed || removed.length > 0) && talks.length === 0) talks.push([]);
    const { id, attributes } = this;
    const rounds = talks.map(
      (steps, index): Round => ({
        v: 1,
        conversation: id,
        ...(renamed && index === 0 && { title }),
        attributes,
        ...(removed.length > 0 && index === 0 && { removed }),
        steps,
      }),
    );
    return rounds.length > 0
      ? [{ type: "conversation", id, rounds, ...(this.joined.size > 0 && { joined: [...this.joined] }) }]
      : [];
  }

  /**
   * The steps as a watcher would have seen them come: each file's in its own order, and the files' merged by time. A
   * sub-agent's start, which its parent may record only at its end, comes no later than its first step.
   */
  #arranged(): RecordedStep[] {
    const all = [...this.#steps.values()];
    if (this.apart.size === 0) return all;
    const starts = new Map(all.filter((step) => step.kind === "stream_start").map((start) => [start.child, start]));
    const files = groupBy(all, ({ stream }) => (stream !== undefined && this.apart.has(stream) ? stream : MAIN));
    const timed = [...files].flatMap(([stream, steps]) => {
      let clock = instantOf(this.#steps.get(starts.get(stream)?.of ?? "")) || 0;
      return steps.map((step, index) => {
        clock = Math.max(clock, instantOf(step) || instantOf(steps[index + 1]) || 0);
        return { step, clock };
      });
    });
    return distinct(
      timed
        .sort((a, b) => a.clock - b.clock)
        .flatMap(({ step }) => {
          const start = step.stream === undefined ? undefined : starts.get(step.stream);
          return start && !start.time ? [start, step] : step;
        }),
    );
  }
}

function instantOf(step: RecordedStep | undefined): number {
  return Date.parse(step?.time ?? "");
}

function opensTalk(step: RecordedStep): step is RecordedStep & { kind: "input" } {
  return step.kind === "input" && (step.stream ?? MAIN) === MAIN && step.talk === undefined;
}

/** What comes before the first talk goes with it. */
function cutAtTalks(steps: readonly RecordedStep[]): RecordedStep[][] {
  let talks = 0;
  return [...groupBy(steps, (step) => Math.max(1, opensTalk(step) ? ++talks : talks)).values()];
}

/** The id of the talk that an input opens, for later inputs that join it. */
export function talkOpenedBy(input: string): string {
  return `talk/${MAIN}/${input}`;
}

/** The operator's instructions, as a step has them. */
export function systemPrompt(text: string) {
  return { kind: "context" as const, name: "system", flags: ["system_prompt"], text };
}

/** The step that holds the definitions of the agent's tools. */
export function toolSchemas(tools: unknown): RecordedStep {
  return { id: "tools", kind: "context", name: "tools", flags: ["tool_schemas"], text: JSON.stringify(tools) };
}

/** The step that says that the person took a talk back or, at an odd `revision`, returned to it. */
export function rewindOf(talk: string, revision = 0): RecordedStep {
  const step = { id: `rewind/${talk}`, kind: "context", name: "rewind", revision } as const;
  return revision % 2 === 0
    ? { ...step, text: "The person went back to before an earlier request, which no longer stands.", rewinds: talk }
    : { ...step, text: "The person returned to a request that they had taken back." };
}
