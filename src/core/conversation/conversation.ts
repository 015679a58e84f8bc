import { groupBy } from "../collections.ts";
import type { Round } from "./round.ts";
import { EMPTY_FOLD, extendFold, type Fold, labelOf, ofKind, type Step, type StepOf } from "./step.ts";
import { keepingTalks, placeSteps, type Subtask, subtasksOf, type Talk, talksOf } from "./talks.ts";

/** A conversation at one head: its steps, and the talks and sub-tasks that they make. It never changes. */
export class Conversation {
  readonly talks: readonly Talk[];
  readonly subtasks: readonly Subtask[];
  readonly #talks: ReadonlyMap<string, Talk>;
  readonly #subtasks: ReadonlyMap<string, Subtask>;
  readonly #streams: ReadonlyMap<string, Subtask>;
  readonly #started: ReadonlyMap<string | undefined, Subtask[]>;
  #steps: ReadonlyMap<string, Step> | undefined;
  #results: ReadonlyMap<string | undefined, StepOf<"tool_result">[]> | undefined;
  #labelled: ReadonlyMap<string, Step> | undefined;

  static fromFold(id: string, fold: Fold, earlier?: Conversation): Conversation {
    return new Conversation(id, placeSteps(fold.steps.values()), earlier);
  }

  /** The conversation that some rounds make, in the order given. */
  static fromRounds(id: string, rounds: Iterable<Pick<Round, "steps" | "removed">>): Conversation {
    return Conversation.fromFold(id, extendFold(EMPTY_FOLD, rounds));
  }

  constructor(
    readonly id: string,
    /** Every step of every stream, in landing order. */
    readonly steps: readonly Step[],
    /** Another head of it, whose talks it shares where they are the same. */
    earlier?: Conversation,
  ) {
    this.subtasks = subtasksOf(steps, (id) => this.step(id));
    const talks = talksOf(steps, this.subtasks);
    this.talks = earlier ? keepingTalks(talks, steps, earlier) : talks;
    this.#started = groupBy(this.subtasks, (subtask) => subtask.startedBy?.id);
    this.#talks = byIdAndLabel(this.talks);
    this.#subtasks = byIdAndLabel(this.subtasks);
    this.#streams = new Map(this.subtasks.map((subtask) => [subtask.stream, subtask]));
  }

  step(id: string | undefined): Step | undefined {
    this.#steps ??= new Map(this.steps.map((step) => [step.id, step]));
    return id === undefined ? undefined : this.#steps.get(id);
  }

  /** The step that an evaluator or a reader means: by its label, else by its id. */
  cited(name: string): Step | undefined {
    this.#labelled ??= new Map(this.steps.map((step) => [labelOf(step), step]));
    return this.#labelled.get(name.trim().toLowerCase()) ?? this.step(name);
  }

  /** The step that a piece of feedback names: by its id, else by its label. */
  about({ about }: StepOf<"feedback">): Step | undefined {
    return about === undefined ? undefined : (this.step(about) ?? this.cited(about));
  }

  /** The main talk with this id or label. */
  talk(name: string | undefined): Talk | undefined {
    return name === undefined ? undefined : this.#talks.get(name);
  }

  /** The sub-task with this id or label. */
  subtask(name: string): Subtask | undefined {
    return this.#subtasks.get(name);
  }

  /** The sub-task on whose stream a step stands. */
  subtaskOf(step: Step): Subtask | undefined {
    return this.#streams.get(step.stream);
  }

  /** The main talk whose work a step is, directly or through sub-tasks. */
  talkOf(step: Step): Talk | undefined {
    const subtask = this.subtaskOf(step);
    return this.talk(subtask ? subtask.origin?.talk : step.talk);
  }

  /** What a tool call returned. Several results are ambiguous, and count as none. */
  resultOf(call: Step): StepOf<"tool_result"> | undefined {
    this.#results ??= groupBy(this.steps.filter(ofKind("tool_result")), (result) => result.of);
    const [result, rival] = this.#results.get(call.id) ?? [];
    return rival ? undefined : result;
  }

  /** The sub-tasks that a step started. The result of such a step is a sub-agent's report, not an observation. */
  startedBy(step: Step): readonly Subtask[] {
    return this.#started.get(step.id) ?? [];
  }
}

function byIdAndLabel<T extends { id: string; label: string }>(items: readonly T[]): Map<string, T> {
  return new Map([
    ...items.map((item) => [item.label, item] as const),
    ...items.map((item) => [item.id, item] as const),
  ]);
}
