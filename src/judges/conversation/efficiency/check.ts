import { groupBy, lastOfEach } from "../../../core/collections.ts";
import { citationOf, type Doubt } from "../../../core/conversation/citations.ts";
import { asksPerson } from "../../../core/conversation/detect/tools.ts";
import type { Step } from "../../../core/conversation/step.ts";
import { returnOf } from "../evidence.ts";
import { checkFindings, type Finding } from "../findings.ts";
import type { Work } from "../labels.ts";
import type { Judging } from "../scope.ts";
import { subtasksIn } from "../subtasks/answer.ts";
import type { EfficiencyAnswer, EfficiencyTask, LabelFrame, PartAnswer, TalkSlice } from "./answer.ts";
import { stepsOf } from "./material.ts";

export interface EfficiencyReview {
  labels: LabelFrame[];
  findings: Finding[];
}

/** A part, with the step that it mends if it is a repair. */
type CheckedPart = LabelFrame & { mistake?: Step | undefined };

/** A mistake with one of these labels has been paid for, so its repair is not. */
const CHARGED_MISTAKES: readonly Work[] = ["avoidable_attempt", "misdirected_delegation", "misled_by_subtask"];

/** Keeps the parts that cite a step of their own. All else in the call's slices is `not_reviewed`. */
export function checkEfficiency(
  context: Judging,
  task: EfficiencyTask,
  answer: EfficiencyAnswer,
  doubt: Doubt,
): EfficiencyReview {
  const { conversation } = context;
  const parts = groupBy(answer.parts, ({ talk }) => conversation.talk(talk)?.id);
  const asked = new Set<string | undefined>(task.stretches.map(({ talk }) => talk));
  if ([...parts.keys()].some((talk) => !asked.has(talk))) doubt("labelled a talk that it was not asked about");
  const own = new Set(task.stretches.flatMap((slice) => stepsOf(conversation, slice)));
  const checked = task.stretches.flatMap((slice) => checkSlice(context, slice, parts.get(slice.talk) ?? [], doubt));
  const labelAt = (step: Step | undefined) =>
    checked.findLast(
      ({ talk, from }) => talk === step?.talk && (conversation.step(from)?.position ?? 0) <= (step?.position ?? 0),
    )?.label;
  return {
    labels: checked.map(({ mistake, ...part }) => {
      const isCharged = mistake && own.has(mistake) && CHARGED_MISTAKES.some((label) => label === labelAt(mistake));
      return isCharged ? { ...part, label: "useful" } : part;
    }),
    findings: checkFindings(conversation, answer.findings, (step) => own.has(step), doubt),
  };
}

/** A slice with no label. */
export function unreviewed({ conversation }: Judging, { talk, start }: TalkSlice): LabelFrame {
  const from = start > 0 ? conversation.talk(talk)?.steps[start]?.id : undefined;
  return { t: "label", talk, from, label: "not_reviewed", note: "", cite: [] };
}

function checkSlice(context: Judging, slice: TalkSlice, parts: readonly PartAnswer[], doubt: Doubt): CheckedPart[] {
  const { conversation } = context;
  const steps = stepsOf(conversation, slice);
  const own = new Set(steps);
  const placed = parts.flatMap((part) => {
    const first = part.from === null ? steps[0] : conversation.cited(part.from);
    if (first && own.has(first)) return [{ part, first }];
    doubt("dropped a part that begins outside its talk");
    return [];
  });
  const starts = lastOfEach(placed, ({ first }) => first).sort((a, b) => a.first.position - b.first.position);

  const blank = unreviewed(context, slice);
  const labels = starts.map(({ part, first }, index): CheckedPart => {
    const start = { ...blank, from: first === steps[0] ? blank.from : first.id };
    if (part.label === "not_reviewed") return { ...start, note: part.note };
    const shown = conversation.cited(part.step);
    // With calls made side by side, a call's result can land inside the next part.
    const act = (shown?.kind === "tool_result" && conversation.step(shown.of)) || shown;
    const end = starts[index + 1]?.first.position ?? Infinity;
    const isInside = (step: Step | undefined) =>
      step && own.has(step) && step.position >= first.position && step.position < end;
    if (!shown || !(isInside(shown) || isInside(act))) {
      doubt("a part cites no step of its own");
      return start;
    }
    if (part.label === "avoidable_attempt" && asksPerson(act) && act && conversation.resultOf(act)?.refused) {
      doubt("called a plan or a question that the person answered avoidable");
      return start;
    }
    const subtask = part.label === "misled_by_subtask" ? misleaderOf(context, part, first) : undefined;
    if (part.label === "misled_by_subtask" && !subtask) {
      doubt("called work misled before any untrue report had come back");
      return start;
    }
    const mistake = part.label === "repair_own_mistake" ? conversation.cited(part.mistake ?? "") : undefined;
    return { ...start, label: part.label, subtask, mistake, note: part.note, cite: [citationOf(shown)] };
  });
  return starts[0]?.first === steps[0] ? labels : [blank, ...labels];
}

/** The id of the sub-task that a part names, if its report was untrue and had come back when the part began. */
function misleaderOf(context: Judging, part: PartAnswer, first: Step): string | undefined {
  const subtask = context.conversation.subtask(part.subtask ?? "");
  if (!subtask || subtasksIn(context).get(subtask.id)?.report !== "inaccurate") return undefined;
  const { conversation } = context;
  // What a nested sub-task said reaches the main agent only with the report of the one that the main agent started.
  const [outer = subtask] =
    subtask.startedBy === subtask.origin || !subtask.origin ? [] : conversation.startedBy(subtask.origin);
  const back = returnOf(conversation, outer);
  return back && back.position < first.position ? subtask.id : undefined;
}
