import { distinct, groupBy } from "../collections.ts";
import { MAIN } from "./round.ts";
import { type FoldedStep, ofKind, type Step, type StepOf } from "./step.ts";

/** A stretch of the main stream, from a prompt to the agent's last reply. */
export interface Talk {
  id: string;
  /** The short name that evaluators and reports use, such as `talk3`. */
  label: string;
  steps: readonly Step[];
  /** What the person said in it. */
  inputs: readonly StepOf<"input">[];
  /** Every sub-task that its work started, at any depth. */
  subtasks: readonly Subtask[];
  /** The person went back to before it, so they no longer ask what they asked in it. Its cost stands. */
  rewound: boolean;
}

/** A sub-agent's stream. */
export interface Subtask {
  /** `stream/<name>`. */
  id: string;
  stream: string;
  /** The short name that evaluators and reports use, such as `sub2`. */
  label: string;
  name: string | undefined;
  /** Empty when the sub-agent is known to have run but was not recorded, so that its cost is unknown. */
  steps: readonly Step[];
  /** The one step that started it, on whichever stream. */
  startedBy: Step | undefined;
  /** The main-stream step that it goes back to, through any sub-tasks between. Without one it is unattributed. */
  origin: Step | undefined;
}

/** Gives each step its stream and talk. One that has not moved is the same object at every head, so work on it is kept. */
export function placeSteps(landed: Iterable<FoldedStep>): Step[] {
  let current: string | undefined;
  return Array.from(landed, (one) => {
    const { step, position } = one;
    // Feedback is no part of the work. In no talk, it leaves each talk's times, labels and prompts as they were.
    const isWork = step.kind !== "feedback";
    const stream = (isWork && step.stream) || MAIN;
    if (isWork && stream === MAIN) current = step.talk ?? (step.kind === "input" ? `talk/${MAIN}/${step.id}` : current);
    const talk = !isWork ? undefined : stream === MAIN ? current : (step.talk ?? `talk/${stream}`);
    if (one.placed && one.placed.talk === talk) return one.placed;
    // V8 takes twice as long to spread steps, which have many shapes.
    one.placed = Object.assign({ position }, step, { stream, talk });
    return one.placed;
  });
}

/** The sub-tasks among some steps, in the order that each was first heard of. */
export function subtasksOf(steps: readonly Step[], stepOf: (id: string) => Step | undefined): Subtask[] {
  const delegated = steps.filter((step) => step.stream !== MAIN || step.kind === "stream_start");
  const streams = groupBy(delegated, (step) => step.stream);
  const starts = groupBy(delegated.filter(ofKind("stream_start")), (start) => start.child);

  const starterOf = (stream: string): Step | undefined => {
    const [id, rival] = distinct((starts.get(stream) ?? []).flatMap((start) => start.of ?? []));
    return id === undefined || rival !== undefined ? undefined : stepOf(id);
  };
  const originOf = (stream: string): Step | undefined => {
    const climbed = new Set([stream]);
    let step = starterOf(stream);
    while (step && step.stream !== MAIN) {
      if (climbed.has(step.stream)) return undefined;
      climbed.add(step.stream);
      step = starterOf(step.stream);
    }
    return step;
  };

  const named = delegated.flatMap((step) =>
    step.kind === "stream_start" && step.child ? [step.stream, step.child] : step.stream,
  );
  return distinct(named)
    .filter((stream) => stream !== MAIN)
    .map((stream, index) => ({
      id: `stream/${stream}`,
      stream,
      label: `sub${index + 1}`,
      name: starts.get(stream)?.findLast((start) => start.name)?.name,
      steps: streams.get(stream) ?? [],
      startedBy: starterOf(stream),
      origin: originOf(stream),
    }));
}

/** The main talks among some steps, in the order that they opened. */
export function talksOf(steps: readonly Step[], subtasks: readonly Subtask[]): Talk[] {
  const started = groupBy(subtasks, (subtask) => subtask.origin?.talk);
  const rewound = new Set(steps.filter(ofKind("context")).map(({ rewinds }) => rewinds));
  const talks: Talk[] = [];
  for (const [id, own] of groupBy(steps, (step) => (step.stream === MAIN ? step.talk : undefined))) {
    if (id === undefined) continue;
    const label = `talk${talks.length + 1}`;
    const inputs = own.filter(ofKind("input"));
    talks.push({ id, label, steps: own, inputs, subtasks: started.get(id) ?? [], rewound: rewound.has(id) });
  }
  return talks;
}

/** How many steps, from the first, are in both heads and have no link with any step that differs. */
function settledIn(steps: readonly Step[], earlier: readonly Step[]): number {
  let same = 0;
  while (same < steps.length && steps[same] === earlier[same]) same++;
  const changed = [...earlier.slice(same), ...steps.slice(same)];
  const touched = new Set(changed.flatMap((step) => ("of" in step && step.of ? [step.id, step.of] : step.id)));
  const isTouched = (id: string | undefined) => id !== undefined && touched.has(id);
  const linked = steps.findIndex(
    (step) => isTouched(step.id) || ("of" in step && isTouched(step.of)) || ("call" in step && isTouched(step.call)),
  );
  return linked < 0 ? same : linked;
}

/**
 * Talks, with the objects of an earlier head for those that are as they were, so that work on them is kept. Such a talk
 * has no sub-task, and nothing has changed in its steps, in any before them, or in what answers or records those.
 */
export function keepingTalks(
  talks: readonly Talk[],
  steps: readonly Step[],
  earlier: { talks: readonly Talk[]; steps: readonly Step[] },
): Talk[] {
  const lastSettled = steps[settledIn(steps, earlier.steps) - 1]?.position ?? 0;
  return talks.map((talk, at) => {
    const was = earlier.talks[at];
    const isSame =
      was?.steps.length === talk.steps.length &&
      (talk.steps.at(-1)?.position ?? 0) <= lastSettled &&
      was.rewound === talk.rewound &&
      was.subtasks.length + talk.subtasks.length === 0;
    return isSame ? was : talk;
  });
}

/** A talk's own steps, and then those of each of its sub-tasks. */
export function workOf(talk: Talk): Step[] {
  return [talk, ...talk.subtasks].flatMap(({ steps }) => steps);
}
