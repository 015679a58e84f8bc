import { groupBy, keeper } from "../../../core/collections.ts";
import type { Citation } from "../../../core/conversation/citations.ts";
import type { Action } from "./answer.ts";
import type { ScanResult, TargetChange } from "./check.ts";
import { setsToWork } from "./found.ts";
import type { GoalFrame, InputFrame, TargetFrame } from "./frames.ts";

const cite = ({ node, label, excerpt }: InputFrame): Citation => ({ node, label, excerpt });

const keptTarget = keeper<TargetFrame[]>();
const keptGoal = keeper<GoalFrame>();

/** What all the calls of the scan found, together. */
export function gather(
  scans: readonly ScanResult[],
  isRewound: (talk: string) => boolean,
): {
  inputs: InputFrame[];
  targets: TargetFrame[];
  goals: GoalFrame[];
} {
  const inputs = scans.flatMap((scan) => scan.inputs);
  const changes = groupBy(
    scans.flatMap((scan) => scan.targets),
    ({ known }) => known.id,
  );
  const acts = groupBy(
    inputs.flatMap((input) => input.actions.map(({ action, target }) => ({ action, target, input }))),
    ({ target }) => target,
  );
  const targets = [...changes].flatMap(([id, own]) =>
    // A scan's result is kept only while its talks, and so their rewinds, are the same.
    keptTarget(own, () => {
      const done = (acts.get(id) ?? []).map((act) => ({ ...act, stands: !isRewound(act.input.talk) }));
      const setting = done.filter(({ action }) => action === "create" || action === "refine");
      const cited = setting.map(({ input }) => cite(input));
      return targetOf(own, cited).map((target) => afterRewinds(target, done));
    }),
  );
  const mains = scans.flatMap((scan) => scan.mains);
  return { inputs, targets, goals: goalsOf(inputs, targets, mains) };
}

/** The record decides this, whatever an evaluator said: a request that was rewound is cancelled, and so is a cancelling. */
function afterRewinds(target: TargetFrame, acts: readonly { action: Action; stands: boolean }[]): TargetFrame {
  const isUndone = (test: (action: Action) => boolean): boolean => {
    const own = acts.filter(({ action }) => test(action));
    return own.length > 0 && own.every(({ stands }) => !stands);
  };
  if (isUndone(setsToWork)) return { ...target, status: "cancelled", replaced_by: undefined };
  const isRestored = target.status === "cancelled" && isUndone((action) => action === "cancel");
  return isRestored ? { ...target, status: "open" } : target;
}

function targetOf(changes: readonly TargetChange[], cite: Citation[]): TargetFrame[] {
  const last = changes.at(-1);
  if (!last) return [];
  const { id, statement, status, goal } = last.known;
  const criteria = new Map(changes.flatMap(({ known }) => known.criteria).map((one) => [one.id, one]));
  const replaced_by = status === "replaced" ? changes.findLast((one) => one.replaced_by)?.replaced_by : undefined;
  const talks = changes.flatMap((change) => change.talks);
  return [{ t: "target", id, statement, criteria: [...criteria.values()], status, replaced_by, goal, talks, cite }];
}

/** A goal's main target is its only member, or the one that the person's words last pointed to. */
function goalsOf(
  inputs: readonly InputFrame[],
  targets: readonly TargetFrame[],
  mains: ScanResult["mains"],
): GoalFrame[] {
  const membersOf = groupBy(targets, ({ goal }) => goal);
  const goalOf = new Map(targets.map(({ id, goal }) => [id, goal]));
  const pointed = new Map(mains.map((main) => [goalOf.get(main.target), main]));
  const worded = inputs.flatMap((input) =>
    input.relations.flatMap(({ goal, statement }) =>
      goal && statement !== undefined ? { goal, statement, input } : [],
    ),
  );
  return [...groupBy(worded, ({ goal }) => goal)].map(([id, stages]) => {
    const members = (membersOf.get(id) ?? []).map((target) => target.id);
    const main = pointed.get(id);
    return keptGoal([...stages.map(({ input }) => input), id, main, ...members], () => ({
      t: "goal",
      id,
      statement: stages.at(-1)?.statement ?? "",
      members,
      main: members.length === 1 ? members[0] : main?.target,
      evolution: stages.map(({ input, statement }) => ({ input: input.node, label: input.label, statement })),
      cite: [...stages.slice(0, 1).map(({ input }) => cite(input)), ...(main ? [main.cite] : [])],
    }));
  });
}
