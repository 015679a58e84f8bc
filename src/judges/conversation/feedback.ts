import { groupBy } from "../../core/collections.ts";
import { mayChange } from "../../core/conversation/detect/repeats.ts";
import { MAIN } from "../../core/conversation/round.ts";
import { ofKind, type Step, type StepOf } from "../../core/conversation/step.ts";
import { workOf } from "../../core/conversation/talks.ts";
import { type Judging, memoizedAfter } from "./scope.ts";
import { foundIn, setsToWork, type Target, targetsAt } from "./targets/found.ts";

export interface TargetFeedback {
  step: StepOf<"feedback">;
  /** The work that it speaks of. */
  delivery: Step;
  /** That work was not done again, and the same source has said nothing later of it. */
  standing: boolean;
}

/** The feedback on a target, in landing order. */
export function feedbackOn(context: Judging, target: string): readonly TargetFeedback[] {
  return feedbackByTarget(context).get(target) ?? [];
}

/** All of the record that bears on a target. Work on the target can be kept while each of these is the same object. */
export function recordOf(context: Judging, { frame, talks, inputs }: Target): unknown[] {
  const found = foundIn(context).inputs;
  const read: unknown[] = [frame];
  for (const talk of talks) {
    read.push(talk);
    for (const { id } of talk.inputs) read.push(found.get(id));
  }
  for (const { step } of inputs) read.push(step, found.get(step.id));
  for (const { step, delivery, standing } of feedbackOn(context, frame.id)) read.push(step, delivery, standing);
  return read;
}

const feedbackByTarget = memoizedAfter("targets", (context): ReadonlyMap<string, TargetFeedback[]> => {
  const placed = deliveriesOf(context).flatMap((one) =>
    targetsAt(context, one.delivery).map((target) => ({ ...one, target })),
  );
  const byTarget = groupBy(placed, ({ target }) => target);
  return new Map(
    [...foundIn(context).targets].flatMap(([id, target]) => {
      const own = byTarget.get(id);
      if (!own) return [];
      const topicOf = ({ step, delivery }: (typeof own)[number]) => `${delivery.position} ${step.source}`;
      const lastWords = new Map(own.map((one) => [topicOf(one), one.step]));
      const redoneAt = lastAttemptAt(context, target);
      const settled = own.map((one): TargetFeedback => {
        const { step, delivery } = one;
        const corrections = target.inputs.filter(({ actions }) => actions.includes("correct"));
        // Work makes a delivery good only if something had spoken against that delivery first.
        const isRedone = [step, ...corrections.map((input) => input.step)].some(
          ({ position }) => position > delivery.position && position < redoneAt,
        );
        return { step, delivery, standing: !isRedone && lastWords.get(topicOf(one)) === step };
      });
      return [[id, settled] as const];
    }),
  );
});

/** The work that each piece of feedback is about. If it names none that served a target, it is the last that did. */
function deliveriesOf(context: Judging): Omit<TargetFeedback, "standing">[] {
  const { conversation } = context;
  const feedback = conversation.steps.filter(ofKind("feedback"));
  if (feedback.length === 0) return [];
  const serves = (step: Step): boolean => targetsAt(context, step).length > 0;
  const lastBefore = new Map<Step, Step | undefined>();
  let last: Step | undefined;
  for (const step of conversation.steps) {
    lastBefore.set(step, last);
    const isDeed = step.kind === "reply" || step.kind === "tool_call" || step.kind === "file_change";
    if (isDeed && step.stream === MAIN && serves(step)) last = step;
  }
  return feedback.flatMap((step) => {
    const named = conversation.about(step);
    // Feedback can land before the whole conversation does, and is then about how that ends.
    const delivery = named && serves(named) ? named : (lastBefore.get(named ?? step) ?? (named ? undefined : last));
    return delivery ? { step, delivery } : [];
  });
}

/** The position of the last thing that could have changed a target's result. Without tools, the reply is the work. */
function lastAttemptAt(context: Judging, { frame, talks, inputs }: Target): number {
  const { conversation } = context;
  const asking = inputs.filter(({ actions }) => actions.some(setsToWork)).map(({ step }) => conversation.talkOf(step));
  const work = talks
    .filter((talk) => asking.includes(talk))
    .flatMap(workOf)
    .filter((step) => targetsAt(context, step).includes(frame.id));
  const changes = work.filter(
    (step) => step.kind === "file_change" || (step.kind === "tool_call" && mayChange(conversation, step)),
  );
  const attempts = changes.length > 0 ? changes : work.filter(ofKind("reply"));
  return attempts.reduce((latest, { position }) => Math.max(latest, position), 0);
}
