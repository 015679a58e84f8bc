import type { Cited } from "../../../core/conversation/citations.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { type Check, checksOf, editsAfterChecking } from "../../../core/conversation/detect/checks.ts";
import { changeTookEffect } from "../../../core/conversation/detect/repeats.ts";
import { isEdit } from "../../../core/conversation/detect/tools.ts";
import { labelOf, type Step } from "../../../core/conversation/step.ts";
import { oneLine } from "../../../core/text.ts";

/** Steps in the order that they were done: a sub-agent's follow the step that started it, wherever they landed. */
export function withSubtasks(conversation: Conversation, steps: readonly Step[]): Step[] {
  return steps.flatMap((step) => [
    step,
    ...conversation
      .startedBy(step)
      .flatMap((subtask) => (subtask.origin ? withSubtasks(conversation, subtask.steps) : [])),
  ]);
}

/** Whether a step changed a file, or may have. */
export function changedFiles(conversation: Conversation, step: Step): boolean {
  if (step.kind === "file_change") return true;
  return step.kind === "tool_call" && isEdit(step) && changeTookEffect(conversation, step);
}

/** The checks that ran on the files as some work left them, and whose outcome is known. */
export function standingChecks(conversation: Conversation, work: readonly Step[]): Check[] {
  const lastEdit = work.findLastIndex((step) => changedFiles(conversation, step));
  return work
    .slice(Math.max(lastEdit, 0))
    .flatMap((step) => checksOf(conversation).get(step.id) ?? [])
    .filter(({ call, outcome }) => outcome !== "unknown" && !editsAfterChecking(call));
}

/**
 * What some checks of the same files come to: the last of each kind decides. A failure followed by a different command
 * that passes decides nothing, since the second may have run only a part, or the first may have been mistyped.
 */
export function decidingChecks(checks: readonly Check[]): { passed: boolean; by: Check[] } | undefined {
  const byCommand = new Map(checks.map((check) => [check.command, check]));
  const latest = checks.filter((check) => byCommand.get(check.command) === check);
  const byKind = new Map(latest.flatMap((check) => check.kinds.map((kind) => [kind, check] as const)));
  const last = latest.filter((check) => check.kinds.some((kind) => byKind.get(kind) === check));
  const failed = last.filter(({ outcome }) => outcome === "failed");
  if (failed.length > 0) return { passed: false, by: failed };
  const inDoubt = latest.some(({ outcome, line }) => outcome === "failed" && line !== undefined);
  return last.length === 0 || inDoubt ? undefined : { passed: true, by: last };
}

/** A check's result, quoting the line that says how it went. */
export function citeCheck({ result, line }: Check): Cited {
  return { step: labelOf(result), quote: line };
}

export function commandsText(checks: readonly Check[]): string {
  return checks.map(({ command }) => commandText(command)).join(" and ");
}

/** A command for a sentence: short, and without the folders of its absolute paths. */
export function commandText(command: string): string {
  return `\`${oneLine(command.replace(/(?<= )\/\S*\/(?=\S)/g, "…/"), 70)}\``;
}
