import { groupBy, keeper } from "../../../core/collections.ts";
import type { Step } from "../../../core/conversation/step.ts";
import type { Talk } from "../../../core/conversation/talks.ts";
import { type Interval, unionMs, workIntervals } from "../../../core/ledger/time.ts";
import { isStop } from "../evidence.ts";
import { isAvoidable } from "../labels.ts";
import { type Judging, judgedTalks, memoizedAfter } from "../scope.ts";
import { sharesIn, targetsAt } from "../targets/found.ts";
import { labelsIn, workAt } from "./work.ts";

/** How long some work took. Both are absent when its steps have no times. */
export interface Times {
  span_ms?: number;
  avoidable_span_ms?: number;
}

interface Timed extends Interval {
  targets: readonly string[];
  avoidable: boolean;
}

const isAgents = (step: Step): boolean => step.kind !== "input" && step.kind !== "context" && !isStop(step);

function workingSpans(context: Judging, talk: Talk): Timed[] {
  return workIntervals(talk).map(({ first, ...span }) => ({
    ...span,
    targets: targetsAt(context, first),
    avoidable: false,
  }));
}

/** The time that led up to each avoidable step of the main stream. What led up to the person's own was theirs. */
function avoidableSpans(context: Judging, { steps }: Talk): Timed[] {
  const spans: Timed[] = [];
  let from: number | undefined;
  for (const step of steps) {
    if (step.time === undefined) {
      if (step.kind === "input") from = undefined;
      continue;
    }
    const to = Date.parse(step.time);
    const avoidable =
      isAgents(step) && workAt(context, { step, subtask: undefined }).every(({ work }) => isAvoidable(work));
    if (avoidable && from !== undefined) spans.push({ from, to, targets: targetsAt(context, step), avoidable });
    from = Math.max(from ?? to, to);
  }
  return spans;
}

export function timesOf(spans: readonly Timed[]): Times {
  if (spans.length === 0) return {};
  return { span_ms: unionMs(spans), avoidable_span_ms: unionMs(spans.filter(({ avoidable }) => avoidable)) };
}

const keptSpans = keeper<Timed[]>();

/** How long the whole run's work took, and the spans of each target's. */
export const timesIn = memoizedAfter("efficiency", (context) => {
  const spans = judgedTalks(context).flatMap((talk) =>
    keptSpans([talk, sharesIn(context).get(talk.id), labelsIn(context).get(talk.id)], () => [
      ...workingSpans(context, talk),
      ...avoidableSpans(context, talk),
    ]),
  );
  const byTarget = groupBy(
    spans.flatMap((span) => span.targets.map((target) => ({ span, target }))),
    ({ target }) => target,
  );
  return { whole: timesOf(spans), spansOf: (target: string) => byTarget.get(target)?.map(({ span }) => span) ?? [] };
});
