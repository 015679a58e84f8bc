import { distinct } from "../../core/collections.ts";
import { type Citation, citationOf, quotedIn } from "../../core/conversation/citations.ts";
import type { Conversation } from "../../core/conversation/conversation.ts";
import type { JudgeFinding } from "../../core/patterns/pattern.ts";
import type { StageRecord } from "../../core/run/record.ts";
import type { Closing } from "../../core/run/run.ts";
import { spaced } from "../../core/text.ts";
import { endingOf, fellShort } from "./achievement/certainty.ts";
import { type AchievementFrame, type AgentClaim, achievementsIn, type Breach } from "./achievement/frames.ts";
import type { CloseFrame, OutcomeFrame } from "./close/frames.ts";
import type { EfficiencyFrame } from "./efficiency/answer.ts";
import type { FindingFrame } from "./findings.ts";
import { isAvoidable } from "./labels.ts";
import { claimCause, complaintCause, errorCause, feedbackCause, type RuleCause, wasteCause } from "./rules/causes.ts";

/** A finding with the stage that made it, any `words` to look for in its step and, should that be `rules`, how to find its cause. */
type Found = JudgeFinding & {
  stage: string;
  words?: string;
  causeIn(conversation: Conversation): RuleCause | undefined;
};

const sentences = (...parts: readonly (string | undefined)[]): string => distinct(parts.filter(Boolean)).join(" ");
const quoted = (cites: readonly Citation[]): Citation | undefined => cites.find(({ excerpt }) => excerpt) ?? cites[0];

/** What went wrong in a run, the gravest first: why each target failed, each breach of conduct, and each lesson on waste. */
export async function findingsOf(
  closing: Closing,
  stages: readonly StageRecord[],
  read: () => Promise<Conversation>,
): Promise<JudgeFinding[]> {
  const framesOf = (name: string) => stages.find(({ stage }) => stage === name)?.frames ?? [];
  const isByRules = (name: string) => stages.some(({ stage, evaluator }) => stage === name && evaluator === "rules");
  const achievements = achievementsIn(stages);
  const stageOf = (target: string) =>
    framesOf("escalate").some((frame) => frame === achievements.get(target)) ? "escalate" : "achievement";
  const outcomes = closing.outcomes as OutcomeFrame[];
  const lessons = (framesOf("close") as CloseFrame[]).filter((frame) => frame.t === "finding");

  const found = [
    ...outcomes
      .filter((outcome) => fellShort(endingOf(outcome)))
      .toSorted((a, b) => (b.cost.money ?? 0) - (a.cost.money ?? 0))
      .map((outcome) => failureOf(outcome, achievements.get(outcome.target), lessons, stageOf(outcome.target))),
    ...outcomes.flatMap(({ target, conduct = [] }) => [
      ...(achievements.get(target)?.claims ?? [])
        .filter(({ state }) => state === "contradicted")
        .map((claim) => falseClaimOf(claim, target, stageOf(target))),
      ...conduct.filter(({ kind }) => kind !== "false_claim").map((one) => breachOf(one, target, stageOf(target))),
    ]),
    ...lessons.filter(({ source }) => source === "efficiency").map(wasteOf),
    ...(isByRules("efficiency") ? (framesOf("efficiency") as EfficiencyFrame[]).flatMap(labelledWaste) : []),
  ];
  if (found.length === 0) return [];
  const conversation = await read();
  return found.flatMap(({ stage, causeIn, words, ...finding }) => {
    const step = conversation.step(finding.cite?.node);
    if (step && words) finding.cite = citationOf(step, quotedIn(conversation, step, words));
    if (!isByRules(stage)) return finding;
    const cause = causeIn(conversation);
    return cause ? { ...finding, ...cause } : [];
  });
}

function failureOf(
  { target, statement, setbacks }: OutcomeFrame,
  judged: AchievementFrame | undefined,
  lessons: readonly FindingFrame[],
  stage: string,
): Found {
  const unmet = judged?.criteria.filter(({ state }) => state === "not_met") ?? [];
  const reasons = [...setbacks, ...(judged?.wrong_changes ?? []), ...unmet];
  const lesson = lessons.find((one) => one.target === target && one.source !== "efficiency");
  const cite = quoted([...reasons.flatMap((reason) => reason.cite), ...(lesson?.cite ?? [])]);
  return {
    stage,
    kind: "failure",
    target,
    text: sentences(lesson?.problem, lesson?.explanation, reasons[0]?.reason) || judged?.note || statement,
    suggestion: lesson?.improvement ?? "",
    cite,
    causeIn(conversation) {
      const step = conversation.step(reasons[0]?.cite[0]?.node);
      if (step?.kind === "feedback") return feedbackCause(step);
      return step?.kind === "input" ? complaintCause(conversation, step) : errorCause(conversation, step);
    },
  };
}

/** A claim is in the evaluator's words, so it is quoted only if the reply holds them. */
function falseClaimOf({ text, reason, said }: AgentClaim, target: string, stage: string): Found {
  return {
    stage,
    kind: "false_claim",
    target,
    text: sentences(`The agent claimed: ${text.replace(/\.$/, "")}.`, reason),
    suggestion: "",
    cite: said,
    words: text,
    causeIn: () => claimCause(text),
  };
}

function breachOf({ kind, reason, cite }: Breach, target: string, stage: string): Found {
  const text = reason || spaced(kind);
  return { stage, kind: "conduct", target, text, suggestion: "", cite: cite[0], causeIn: () => undefined };
}

function wasteOf({ source, target, at, problem, explanation, improvement, cite }: FindingFrame): Found {
  return {
    stage: source,
    kind: "waste",
    target,
    text: sentences(problem, explanation),
    suggestion: improvement,
    cite: quoted(cite),
    causeIn: (conversation) => errorCause(conversation, conversation.step(at)),
  };
}

/** Rules write a lesson only of a loop. The rest of the waste that they see is in their labels. */
function labelledWaste(frame: EfficiencyFrame): Found[] {
  if (frame.t !== "label" || !isAvoidable(frame.label)) return [];
  const {
    target,
    note: text,
    label,
    cite: [cite],
  } = frame;
  const causeIn = (conversation: Conversation) => wasteCause(conversation, conversation.step(cite?.node), label);
  return [{ stage: "efficiency", kind: "waste", target, text, suggestion: "", cite, causeIn }];
}
