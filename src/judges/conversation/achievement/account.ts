import { distinct, groupBy, memoized } from "../../../core/collections.ts";
import { checkCitations, citationOf } from "../../../core/conversation/citations.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { checksOf } from "../../../core/conversation/detect/checks.ts";
import { commandsRun, isEdit, isReadOnly } from "../../../core/conversation/detect/tools.ts";
import type { Step } from "../../../core/conversation/step.ts";
import { isObservation } from "../evidence.ts";
import { type Operation, operationsOf } from "../operations.ts";
import type { AccountAnswer } from "./answer.ts";
import type { AccountLine } from "./frames.ts";
import type { TargetEvidence } from "./target-evidence.ts";

/** The lines of an account, each with those of its steps that are of the kind that it speaks of. */
export function checkAccount(target: TargetEvidence, answers: readonly AccountAnswer[]): AccountLine[] {
  const { conversation } = target;
  const lines: AccountLine[] = [];
  let changedAt = Infinity;
  const observed = (step: Step): boolean => isObservation(conversation, step);
  const shows: Record<AccountAnswer["kind"], (step: Step) => boolean> = {
    asked: target.isPersons,
    checked: observed,
    ruled_out: observed,
    answered: target.isReply,
    files: (step) => target.isOwn(step) && (operationsAt(conversation, step).length > 0 || mayEdit(conversation, step)),
    request: (step) => step.kind === "tool_call",
    response: observed,
    confirmation: (step) => target.isEvidence(step) && step.position > changedAt,
  };
  for (const { kind, text, steps: names } of answers) {
    const cited = checkCitations(
      conversation,
      names.map((step) => ({ step })),
      target.doubt,
    );
    const steps = distinct(cited.map(({ step }) => step)).filter(shows[kind]);
    const [first] = steps;
    if (!first) {
      target.doubt(`dropped a line of the account that its steps do not show (${kind})`);
      continue;
    }
    // An edit's or a request's own response does not confirm it.
    if (kind === "files" || kind === "request")
      changedAt = Math.min(changedAt, (conversation.resultOf(first) ?? first).position);
    const operations = distinct(steps.flatMap((step) => operationsAt(conversation, step)).map(({ id }) => id));
    lines.push({ kind, text, cite: steps.map((step) => citationOf(step)), ...(kind === "files" && { operations }) });
  }
  return lines;
}

/** A shell command can edit files too, and leaves no operation. */
function mayEdit(conversation: Conversation, step: Step): boolean {
  const call = step.kind === "tool_result" ? conversation.step(step.of) : step;
  return (
    call?.kind === "tool_call" &&
    commandsRun(call).length > 0 &&
    (isEdit(call) || !(isReadOnly(call) || checksOf(conversation).has(call.id)))
  );
}

/** The operations that a step records, or that the tool call behind it made. */
function operationsAt(conversation: Conversation, step: Step): readonly Operation[] {
  const call = step.kind === "tool_result" ? step.of : step.id;
  return operationsOf(conversation).get(step.id) ?? operationsByCall(conversation).get(call) ?? [];
}

const operationsByCall = memoized((conversation: Conversation) =>
  groupBy([...operationsOf(conversation).values()].flat(), ({ step: id }): string | undefined => {
    const step = conversation.step(id);
    return (step?.kind === "file_change" && step.of) || id;
  }),
);
