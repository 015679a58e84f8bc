import { withoutColours } from "../text.ts";
import type { RecordedStep, Round } from "./round.ts";

/** A step in its place in a conversation. */
export type Step = RecordedStep & {
  stream: string;
  /** Its talk. A main step from before the first talk has none, and is loose work. Feedback has none either. */
  talk: string | undefined;
  position: number;
};

export type StepOf<Kind extends Step["kind"]> = Extract<Step, { kind: Kind }>;

/** A test for steps of one kind, for `filter` and `find`. */
export function ofKind<Kind extends Step["kind"]>(kind: Kind): (step: Step) => step is StepOf<Kind> {
  return (step): step is StepOf<Kind> => step.kind === kind;
}

/** The short name that evaluators and reports call a step by, such as `s41`. */
export function labelOf(step: Step): string {
  return `s${step.position}`;
}

/** All that a step says, without a terminal's colour codes: what is shown, searched and quoted. */
export function textOf(step: Step): string {
  return withoutColours(recordedText(step));
}

function recordedText(step: Step): string {
  switch (step.kind) {
    case "model_call":
      return "";
    case "stream_start":
      return step.name ?? "";
    case "tool_call":
      return [step.name, inputText(step.input)].filter(Boolean).join("\n");
    case "file_change":
      return [[step.operation, step.path].filter(Boolean).join(" "), step.text].filter(Boolean).join("\n");
    case "feedback":
      return [`${step.value}, from ${step.source}`, step.text].filter(Boolean).join(": ");
    default:
      return step.text ?? "";
  }
}

/** A tool's arguments a line each, with strings as they are, so that a command can be read and quoted unescaped. */
function inputText(input: unknown): string {
  const plain = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
  if (typeof input !== "object" || input === null || Array.isArray(input)) return plain(input);
  return Object.entries(input)
    .map(([key, value]) => `${key}: ${plain(value)}`)
    .join("\n");
}

/** A step where it first landed. Positions start at 1 and are never given twice, so growth renumbers nothing. */
export interface FoldedStep {
  step: RecordedStep;
  position: number;
  /** What `placeSteps` last made of it. In a WeakMap, each would outlive the quick collections of garbage. */
  placed: Step | undefined;
}

/** The steps that some rounds leave standing, by id, in landing order. */
export interface Fold {
  steps: ReadonlyMap<string, FoldedStep>;
  lastPosition: number;
}

export const EMPTY_FOLD: Fold = { steps: new Map(), lastPosition: 0 };

/** The fold after more rounds. A step with a known id replaces the earlier one in its place. */
export function extendFold(fold: Fold, rounds: Iterable<Pick<Round, "steps" | "removed">>): Fold {
  const steps = new Map(fold.steps);
  let { lastPosition } = fold;
  for (const round of rounds) {
    for (const id of round.removed ?? []) steps.delete(id);
    for (const step of round.steps) {
      steps.set(step.id, { step, position: steps.get(step.id)?.position ?? ++lastPosition, placed: undefined });
    }
  }
  return { steps, lastPosition };
}

/** Whether a step holds the operator's instructions to the agent. */
export function isInstruction(step: Step): boolean {
  return step.kind === "context" && step.flags?.includes("system_prompt") === true;
}
