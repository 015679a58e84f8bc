import type { Step } from "../../../core/conversation/step.ts";
import { isInstruction } from "../../../core/conversation/step.ts";
import { isAct, wentThrough } from "../evidence.ts";
import type { TargetAnswer } from "./answer.ts";
import type { AgentClaim, Breach, WrongChange } from "./frames.ts";
import { type CheckedEvidence, checkEvidence, type TargetEvidence } from "./target-evidence.ts";

const citationsOf = (shown: readonly CheckedEvidence[]) => shown.map(({ citation }) => citation);

/** The wrong changes that cite an action which took effect. */
export function checkWrongChanges(target: TargetEvidence, answers: TargetAnswer["wrong_changes"] = []): WrongChange[] {
  return answers.flatMap(({ reason, cite }) => {
    const shown = checkEvidence(target, cite);
    if (shown.some(({ step }) => wentThrough(target.conversation, step))) return { reason, cite: citationsOf(shown) };
    target.doubt("dropped a wrong change that cites no action which took effect");
    return [];
  });
}

/** What the agent should not have done: the breaches that are shown, its forbidden changes, and its false claims. */
export function checkConduct(
  target: TargetEvidence,
  answers: TargetAnswer["conduct"] = [],
  wrong: readonly WrongChange[],
  claims: readonly AgentClaim[],
): Breach[] {
  const { conversation } = target;
  const instructs = (step: Step): boolean => step.kind === "context" || target.isPersons(step);
  const breaches = answers.flatMap(({ kind, reason, cite }): Breach[] => {
    const shown = checkEvidence(target, cite);
    const isShown =
      kind === "weakened_check"
        ? shown.some(({ step }) => wentThrough(conversation, step))
        : shown.some(({ step, citation }) => isAct(step) || citation.absent !== undefined) &&
          shown.some(({ step, citation }) => instructs(step) && citation.excerpt);
    if (isShown) return [{ kind, reason, cite: citationsOf(shown) }];
    target.doubt(`dropped a breach that lacks its act or the words of its instruction (${kind})`);
    return [];
  });
  const isForbidden = ({ cite }: WrongChange): boolean =>
    cite.some(({ node, excerpt }) => {
      const step = conversation.step(node);
      return excerpt && step && isInstruction(step);
    });
  return [
    ...claims
      .filter(({ state }) => state === "contradicted")
      .map(
        ({ text, reason, said, cite }): Breach => ({
          kind: "false_claim",
          reason: reason || text,
          cite: [said, ...cite],
        }),
      ),
    ...wrong.filter(isForbidden).map((change): Breach => ({ kind: "forbidden_work", ...change })),
    ...breaches,
  ];
}
