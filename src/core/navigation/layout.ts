import { firstAndLast, sumOf } from "../collections.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { MAIN } from "../conversation/round.ts";
import { labelOf, type Step } from "../conversation/step.ts";
import { byteLength } from "../text.ts";
import { importanceOf } from "./importance.ts";
import { type CutHint, fitsIn, MARKER_BYTES, type StepMarker, sizeOf, stepBlock, stepPlaceOf } from "./lines.ts";

/** How many bytes of each step's text to show. A step that has no entry is left out. */
export type Widths = ReadonlyMap<Step, number>;

/** About what a step takes beside its text, and what the marker of some steps left out takes. */
const HEADING_BYTES = 24;
const GAP_BYTES = 60;
/** Fewer bytes of a step would say nothing. */
const LEAST_WIDTH = 60;

const costOf = (step: Step, width: number): number =>
  HEADING_BYTES + (fitsIn(step, width) ? sizeOf(step) : width + MARKER_BYTES);

/** About how many bytes some steps take with nothing cut. */
export function wholeBytes(steps: readonly Step[]): number {
  return sumOf(steps, (step) => costOf(step, Infinity));
}

/** The widths at which some steps fit a budget: whole if they can, else each in proportion to its importance, or at its `least`. */
export function widthsWithin(
  conversation: Conversation,
  steps: readonly Step[],
  budget: number,
  least: Widths = new Map(),
): Widths {
  if (wholeBytes(steps) <= budget) return new Map(steps.map((step) => [step, Infinity]));
  const weights = importanceOf(conversation, steps);
  const floors = steps.map((step) => least.get(step) ?? 0);
  const widthsAt = (scale: number): number[] =>
    weights.map((weight, index) =>
      Math.max(floors[index] ?? 0, weight * scale < LEAST_WIDTH ? 0 : Math.floor(weight * scale)),
    );
  const cost = (widths: readonly number[]): number =>
    sumOf(steps.entries(), ([index, step]) => {
      const width = widths[index] ?? 0;
      return width > 0 ? costOf(step, width) : widths[index - 1] === 0 ? 0 : GAP_BYTES;
    });

  // Whatever the budget, something is shown: the steps that have a least width, else the most important.
  let low = (LEAST_WIDTH + (least.size > 0 ? -0.5 : 0.5)) / weights.reduce((a, b) => Math.max(a, b));
  let high = budget * 4;
  while (high / low > 1.0005) {
    const middle = Math.sqrt(low * high);
    if (cost(widthsAt(middle)) <= budget) low = middle;
    else high = middle;
  }
  const widths = widthsAt(low);
  return new Map(steps.flatMap((step, index) => (widths[index] ? [[step, widths[index]] as const] : [])));
}

/** How a judge with tools of its own tells its model to fetch what is left out. */
export interface FetchHints {
  cut: CutHint;
  /** The whole marker for steps that are not shown. */
  gap(steps: readonly Step[]): string;
}

/** Tells a model how to read steps as they are laid out here. */
export const LAYOUT_GUIDE =
  "Each step starts at the margin with its label, then its kind, and its speaker in parentheses if there are several. Its further lines are indented. A marker in [brackets] at the margin says how to fetch what is left out; where there is none, nothing is missing.";

/** The end of a conversation, so that a model does not take it to be cut short. */
export const END_OF_RECORD = "[The record ends here.]";

/** How much of a budget the person's words may claim before any other step. */
const REQUEST_SHARE = 0.6;

/**
 * The widths at which a whole record, markers and all, keeps to a budget. The person's words come first, from the
 * first request on, and only then does importance decide.
 */
export function recordWidths(
  conversation: Conversation,
  steps: readonly Step[],
  budget: number,
  hints: FetchHints,
): Widths {
  const least = new Map<Step, number>();
  let left = Math.floor(budget * REQUEST_SHARE);
  for (const step of steps.filter(({ kind, stream }) => kind === "input" && stream === MAIN)) {
    if (least.size > 0 && costOf(step, Infinity) > left) continue;
    least.set(step, Math.min(sizeOf(step), left));
    left -= costOf(step, Infinity);
  }
  // Headings and markers are only estimated, so the layout is measured and tightened.
  for (let room = Math.min(budget, wholeBytes(steps) - 1), tries = 1; ; tries++) {
    const widths = widthsWithin(conversation, steps, Math.max(1, room), least);
    const size = byteLength(layOut(conversation, steps, widths, undefined, hints));
    if (size <= budget || tries === 5) return widths;
    room = Math.floor((room * budget * 0.97) / size);
  }
}

/** Steps at their widths, under the talk or sub-task that they belong to. Where some are left out, it says what to read. */
export function layOut(
  conversation: Conversation,
  steps: readonly Step[],
  widths: Widths,
  mark?: StepMarker,
  hints?: FetchHints,
): string {
  const text: string[] = [];
  let place: string | undefined;
  let gap: Step[] = [];
  const show = (step: Step): void => {
    const here = stepPlaceOf(conversation, step);
    if (here !== place) text.push(`## ${here}`);
    place = here;
    text.push(stepBlock(conversation, step, widths.get(step), mark, hints?.cut));
  };
  const closeGap = (): void => {
    if (wholeBytes(gap) <= GAP_BYTES) gap.forEach(show);
    else text.push(hints?.gap(gap) ?? gapMarker(conversation, gap));
    gap = [];
  };
  for (const step of steps) {
    if (!widths.has(step)) gap.push(step);
    else {
      closeGap();
      show(step);
    }
  }
  closeGap();
  return text.join("\n");
}

/** The labels of the first and the last of some steps, as a range. */
export function rangeOf(steps: readonly Step[]): string {
  return firstAndLast(steps).map(labelOf).join("-");
}

function gapMarker(conversation: Conversation, gap: readonly Step[]): string {
  if (gap.length === 1) return `[Not shown: step ${gap.map(labelOf)}]`;
  const ends = firstAndLast(gap);
  return `[Not shown: ${ends.map((step) => `${labelOf(step)} in ${stepPlaceOf(conversation, step)}`).join(" to ")}: use talk]`;
}

/** Steps in about so many bytes. */
export function showSteps(
  conversation: Conversation,
  steps: readonly Step[],
  budget: number,
  mark?: StepMarker,
): string {
  return layOut(conversation, steps, widthsWithin(conversation, steps, budget), mark);
}
