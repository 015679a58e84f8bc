import { z } from "zod";
import { type Citation, checkCitations } from "../../../core/conversation/citations.ts";
import type { Step } from "../../../core/conversation/step.ts";
import type { CheckInput } from "../../../core/ports/judge.ts";
import { isAct, isObservation, reportedIn } from "../evidence.ts";
import { checkFindings } from "../findings.ts";
import { holds } from "../reference/check.ts";
import type { Judging } from "../scope.ts";
import { subtasksIn } from "../subtasks/answer.ts";
import { targetsAt } from "../targets/found.ts";
import { criteriaOf } from "../targets/frames.ts";
import type {
  ComparisonAnswer,
  ComparisonFrame,
  DepartureAnswer,
  DepartureCause,
  DepartureFrame,
  DivergenceAnswer,
  DivergenceFrame,
  RefutedDelivery,
  RollbackAnswer,
  RollbackFrame,
  StepsOpened,
} from "./answer.ts";
import { deliveriesOf, readableWork, type ScopedConclusion } from "./material.ts";

/** One conclusion before the checks. */
interface ConclusionReview extends ScopedConclusion, CheckInput {
  context: Judging;
  work: ReadonlySet<Step>;
}

/** The causes that say something was not done. */
const OMISSIONS: readonly DepartureCause[] = ["context_not_used", "question_not_asked", "assumption_not_checked"];
const Opening = z.object({ step: z.string() });

/** A conclusion of which nothing is claimed. */
export function uncompared(conclusion: string): ComparisonFrame {
  return { t: "divergence", conclusion, verdict: "unknown", note: "", cite: [] };
}

/** What the record bears out of all that an answer says about one conclusion. */
export function checkConclusion(
  context: Judging,
  scoped: ScopedConclusion,
  answer: DivergenceAnswer,
  review: CheckInput,
): DivergenceFrame[] {
  const { id } = scoped.conclusion;
  const doubt = (note: string) => review.doubt(`${id}: ${note}`);
  const checking = { ...scoped, ...review, doubt, context, work: new Set(readableWork(scoped.talks)) };
  const isOwn = ({ conclusion }: { conclusion: string }): boolean => conclusion === id;
  const said = answer.comparisons.find(isOwn);
  if (!said) doubt("was not answered");
  return [
    said ? checkComparison(checking, said) : uncompared(id),
    ...answer.rollbacks.filter(isOwn).flatMap((rollback) => checkRollback(checking, rollback)),
    ...answer.findings.filter(isOwn).flatMap((departure) => checkDeparture(checking, departure)),
  ];
}

/** That the work reached a conclusion, or went against it, takes a step of the agent's in that work. */
function checkComparison(checking: ConclusionReview, answer: ComparisonAnswer): ComparisonFrame {
  const { context, work, doubt } = checking;
  const { conclusion, verdict, note, delivery } = answer;
  const cite = checkCitations(context.conversation, answer.cite, doubt)
    .filter(({ step }) => work.has(step) && isAct(step))
    .map(({ citation }) => citation);
  const frame = { ...uncompared(conclusion), verdict, note, cite };
  if (verdict === "not_observed") return { ...frame, looked: stepsOpened(checking, [...work]) };
  if (verdict === "unknown" || verdict === "not_applicable") return frame;
  const refuted =
    verdict === "contradicted" && delivery ? refutedDelivery(checking, delivery, answer.criteria) : undefined;
  if (refuted) return { ...frame, ...refuted, cite: cite.length > 0 ? cite : refuted.cite };
  if (cite.length > 0) return frame;
  doubt(`no step of the agent's work shows that it was ${verdict}`);
  return uncompared(conclusion);
}

function checkRollback(
  checking: ConclusionReview,
  { conclusion, delivery, criteria, note }: RollbackAnswer,
): RollbackFrame[] {
  const refuted = refutedDelivery(checking, delivery, criteria);
  return refuted ? [{ t: "rollback", conclusion, note, ...refuted }] : [];
}

/** A conclusion tells only against a delivery of a target that it concerns. A mistaken criterion never means the whole. */
function refutedDelivery(
  checking: ConclusionReview,
  name: string,
  names: readonly string[],
): (RefutedDelivery & { cite: Citation[] }) | undefined {
  const { context, conclusion, targets, doubt } = checking;
  for (const target of targets) {
    const event = deliveriesOf(context, target).find(({ id }) => id === name);
    const { id } = target.frame;
    const named = criteriaOf(target.frame)
      .map((one) => one.id)
      .filter((one) => names.includes(one));
    if (!event || (names.length > 0 && named.length === 0)) continue;
    return {
      target: id,
      event: event.id,
      criteria: named.length > 0 ? named : event.criteria,
      standing: event.standing && holds(conclusion),
      cite: event.cite,
    };
  }
  doubt("names no delivery, or no criterion, of a target that it concerns");
  return undefined;
}

function checkDeparture(
  checking: ConclusionReview,
  { conclusion, cause: claimed, cite, ...finding }: DepartureAnswer,
): DepartureFrame[] {
  const { context, work, targets, doubt } = checking;
  const { conversation } = context;
  const [kept] = checkFindings(conversation, [finding], (step) => work.has(step), doubt);
  const at = conversation.step(kept?.at);
  if (!kept || !at) return [];
  const cited = checkCitations(conversation, cite, doubt);
  const known = cited.map(({ step }) => step).filter(({ position }) => position <= at.position);
  const cause = showsCause(context, claimed, at, known) ? claimed : "unknown";
  if (cause !== claimed) doubt(`no citation shows the cause ${claimed}`);
  const before = [...work].filter(({ position }) => position <= at.position);
  return [
    {
      t: "finding",
      source: "divergence",
      target: targetsAt(context, at).find((id) => targets.some(({ frame }) => frame.id === id)),
      conclusion,
      cause,
      ...kept,
      cite: [...kept.cite, ...cited.map(({ citation }) => citation)],
      ...(OMISSIONS.includes(cause) && { looked: stepsOpened(checking, before) }),
    },
  ];
}

/** A cause that lies in the record must be cited, from no later than the step that it explains. */
function showsCause(context: Judging, cause: DepartureCause, at: Step, known: readonly Step[]): boolean {
  const { conversation } = context;
  switch (cause) {
    case "misleading_tool_result":
    case "wrong_interpretation":
      return known.some((step) => isObservation(conversation, step));
    case "misled_by_subtask":
      return known
        .flatMap((step) => reportedIn(conversation, step))
        .some(({ id }) => subtasksIn(context).get(id)?.report === "inaccurate");
    case "context_not_used":
      return known.some((step) => step !== at);
    default:
      return true;
  }
}

function stepsOpened({ context, queries }: ConclusionReview, steps: readonly Step[]): StepsOpened {
  const opened = new Set(
    queries
      .filter(({ tool, refused }) => (tool === "step" || tool === "diff") && !refused)
      .map(({ input }) => context.conversation.cited(Opening.safeParse(input).data?.step ?? "")),
  );
  return { steps: steps.length, opened: steps.filter((step) => opened.has(step)).length };
}
