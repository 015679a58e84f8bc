import { type Cited, findQuotation } from "../../../core/conversation/citations.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { type Check, checksOf } from "../../../core/conversation/detect/checks.ts";
import { type Intent, intentOf, ownWords, pastedRun } from "../../../core/conversation/detect/intent.ts";
import { mayChange } from "../../../core/conversation/detect/repeats.ts";
import { isSentBack } from "../../../core/conversation/detect/tools.ts";
import { MAIN } from "../../../core/conversation/round.ts";
import { labelOf, type Step, textOf } from "../../../core/conversation/step.ts";
import { leadingBytes } from "../../../core/text.ts";
import type {
  AchievementAnswer,
  AchievementTask,
  CriterionState,
  TargetAnswer,
  VerdictBasis,
} from "../achievement/answer.ts";
import { isApproval, isStop } from "../evidence.ts";
import { feedbackOn } from "../feedback.ts";
import type { Judging } from "../scope.ts";
import { foundIn, setsToWork, type Target, targetsOf } from "../targets/found.ts";
import { criteriaOf } from "../targets/frames.ts";
import { claimsOf } from "./claims.ts";
import { changedFiles, citeCheck, commandsText, decidingChecks, standingChecks, withSubtasks } from "./work.ts";

const QUOTE_BYTES = 160;

interface Verdict {
  state: CriterionState;
  basis: VerdictBasis;
  reason: string;
  cite: Cited[];
}

/**
 * How each target went. Only the person's plain word achieves one. A check that fails after the last edit fails it, but
 * one that passes may not cover the request, so that is only reported.
 */
export function achievementByRules(context: Judging, task: AchievementTask): AchievementAnswer {
  return { targets: targetsOf(context, task).map((target) => judgeTarget(context, target)) };
}

function judgeTarget(context: Judging, target: Target): TargetAnswer {
  const { conversation } = context;
  const work = withSubtasks(conversation, ownSteps(context, target));
  const recorded = byPerson(conversation, target, work) ?? byChecks(conversation, target, work);
  const { basis, ...verdict } = (recorded.state === "unknown" && byApproval(context, target)) || recorded;
  const criteria = criteriaOf(target.frame);
  // Where a model set the criteria, nothing shows which of them a check or a complaint is about.
  const { state, ...shown } =
    criteria.length > 1 && verdict.state === "not_met" ? { ...verdict, ...UNPLACED } : verdict;
  const claims = claimsOf(conversation, work, MAIN);
  return {
    target: target.frame.id,
    criteria: criteria.map(({ id }) => ({ id, state, ...shown })),
    claims,
    basis: state !== "unknown" ? basis : claims.length > 0 ? "agent_claim_only" : "no_evidence",
    note: "",
  };
}

const UNPLACED = { state: "unknown", reason: "Rules cannot tell which criterion the record bears on." } as const;

/** The steps of a target's talks, less those that follow an input which set the agent to another. */
function ownSteps(context: Judging, { frame, talks }: Target): Step[] {
  return talks.flatMap(({ steps }) => {
    let own = true;
    return steps.filter(({ id }) => {
      const working =
        foundIn(context)
          .inputs.get(id)
          ?.actions.filter(({ action }) => setsToWork(action)) ?? [];
      if (working.length > 0) own = working.some(({ target }) => target === frame.id);
      return own;
    });
  });
}

/** The person's last plain verdict, unless the agent has since done something that could make it untrue. */
function byPerson(conversation: Conversation, target: Target, work: readonly Step[]): Verdict | undefined {
  const said = target.inputs
    .filter(({ actions }) => actions.includes("accept") || actions.includes("correct"))
    .map(({ step }) => ({ step, ...verdictIn(textOf(step)) }))
    .findLast(({ step, intent }) => step.position > target.lastSetAt && ["confirmation", "complaint"].includes(intent));
  if (!said) return undefined;
  const since = work.filter(({ position }) => position > said.step.position);
  const cite = [quoting(said.step, said.words)];

  if (said.intent === "confirmation") {
    if (since.some((step) => changedFiles(conversation, step) || corrects(target, step))) return undefined;
    if (said.ran) return { ...unknown("Checks passed when the person ran them."), cite };
    const wasWorkedOn = work.some(
      ({ kind, position }) => (kind === "reply" || kind === "tool_call") && position < said.step.position,
    );
    return wasWorkedOn
      ? { state: "met", basis: "person_accepted", reason: "The person confirmed it.", cite }
      : undefined;
  }
  // Without tools the reply is the work, so a new reply is a new attempt.
  const triedAgain = work.some(({ kind }) => kind === "tool_call")
    ? since.some((step) => step.kind === "tool_call" && mayChange(conversation, step))
    : since.some(({ kind }) => kind === "reply");
  if (!triedAgain) {
    const reason = `${said.ran ? "It failed when the person ran it" : "The person said that it was wrong"}, and nothing was changed after that.`;
    return { state: "not_met", basis: "no_evidence", reason, cite };
  }
  const checked = byChecks(conversation, target, since);
  return checked.cite.length === 0 ? unknown("Redone, unchecked.") : checked;
}

/** The person's positive feedback is their plain word. A system's is like a check that passes: it may not cover the request. */
function byApproval(context: Judging, { frame, lastSetAt }: Target): Verdict | undefined {
  const approval = feedbackOn(context, frame.id).findLast(
    ({ step, delivery, standing }) => standing && isApproval(step) && delivery.position >= lastSetAt,
  );
  if (!approval) return undefined;
  const cite = [{ step: labelOf(approval.step) }];
  return { state: "met", basis: "person_accepted", reason: "The person gave positive feedback.", cite };
}

/** What an input says of the work, and in which words: its own, or those of a run that it pastes. */
function verdictIn(text: string): { intent: Intent; words: string; ran: boolean } {
  const [intent, pasted] = [intentOf(text), pastedRun(text)];
  if (!pasted || intent === "complaint" || (intent === "confirmation" && pasted.outcome === "passed"))
    return { intent, words: ownWords(text), ran: false };
  return { intent: pasted.outcome === "passed" ? "confirmation" : "complaint", words: pasted.line, ran: true };
}

function corrects({ inputs }: Target, step: Step): boolean {
  return inputs.some((input) => input.step === step && input.actions.includes("correct"));
}

/** A request with one of these words may be the very one to make a failing check pass. */
const ASKS_FOR_REPAIR = /\b(?:fix|bug|repair|broke|crash|fail|error|wrong|green|pass|test|build|lint|compil|ci\b)/i;

/** Whether a check's failure says nothing of a target: it was there before the target's first edit, and nobody asked to end it. */
function isInherited(
  conversation: Conversation,
  { inputs }: Target,
  work: readonly Step[],
  { command }: Check,
): boolean {
  if (inputs.some(({ step, actions }) => actions.includes("correct") || ASKS_FOR_REPAIR.test(textOf(step))))
    return false;
  const began = work.find((step) => changedFiles(conversation, step))?.position ?? 0;
  const before = [...checksOf(conversation).values()].findLast(
    (check) => check.command === command && check.result.position < began && check.outcome !== "unknown",
  );
  return before?.outcome === "failed";
}

function byChecks(conversation: Conversation, target: Target, work: readonly Step[]): Verdict {
  if (!work.some((step) => changedFiles(conversation, step))) return unknown(whyUncheckable(conversation, work));
  const standing = standingChecks(conversation, work);
  const decided = decidingChecks(standing);
  if (decided) {
    const [commands, cite] = [commandsText(decided.by), decided.by.map(citeCheck)];
    if (!decided.passed && decided.by.every((check) => isInherited(conversation, target, work, check)))
      return { ...unknown(`${commands} failed, as before the first edit.`), cite };
    return decided.passed
      ? { ...unknown(`Checks passed after the last edit: ${commands}.`), cite }
      : { state: "not_met", basis: "observed_result", reason: `${commands} failed after the last edit.`, cite };
  }
  if (standing.length > 0) return unknown("Checks disagree.");
  const last = work.findLast((step) => checksOf(conversation).has(step.id) || changedFiles(conversation, step));
  if (last && !changedFiles(conversation, last)) return unknown("Check gave no result.");
  const checked = work.some(({ id }) => checksOf(conversation).has(id));
  return unknown(checked ? "Edited since checked." : "Edited, unchecked.");
}

function whyUncheckable(conversation: Conversation, work: readonly Step[]): string {
  const last = work.findLast(({ kind, stream }) => stream === MAIN && kind !== "context" && kind !== "model_call");
  if (last && isStop(last) && !isSentBack(conversation, last)) return "Stopped.";
  if (!work.some(({ kind }) => kind === "reply")) return "No reply.";
  if (work.some(({ id }) => checksOf(conversation).has(id))) return "Checked, no edit seen.";
  const acted = work.some((step) => step.kind === "tool_call" && mayChange(conversation, step));
  return acted ? "Used tools, unchecked." : "Replied, unconfirmed.";
}

function unknown(reason: string): Verdict {
  return { state: "unknown", basis: "no_evidence", reason, cite: [] };
}

function quoting(input: Step, said: string): Cited {
  const words = leadingBytes(said, QUOTE_BYTES);
  return { step: labelOf(input), quote: findQuotation(textOf(input), words) };
}
