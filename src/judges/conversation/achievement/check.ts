import { lastOfEach } from "../../../core/collections.ts";
import { type Citation, citationOf } from "../../../core/conversation/citations.ts";
import type { Step } from "../../../core/conversation/step.ts";
import { isInstruction } from "../../../core/conversation/step.ts";
import { isObservation } from "../evidence.ts";
import { checkFindings } from "../findings.ts";
import type { TargetLevel } from "../labels.ts";
import type { TargetCriterion } from "../targets/frames.ts";
import { checkAccount } from "./account.ts";
import type { CriterionState, TargetAnswer, VerdictBasis } from "./answer.ts";
import { checkConduct, checkWrongChanges } from "./conduct.ts";
import { checkContradictions, checkEvents, checkRework } from "./events.ts";
import type { AchievementFrame, AgentClaim, Assessed, WrongChange } from "./frames.ts";
import { type CheckedEvidence, checkEvidence, type TargetEvidence } from "./target-evidence.ts";

const UNPROVEN = "No cited step is evidence of it.";

/** Keeps what the record bears out of what an evaluator says of one target. */
export function checkTarget(target: TargetEvidence, answer: TargetAnswer): AchievementFrame {
  const criteria = target.criteria.map((criterion) => checkCriterion(target, criterion, answer.criteria));
  const claims = checkClaims(target, answer.claims);
  const wrong = checkWrongChanges(target, answer.wrong_changes);
  const events = checkEvents(target, answer);
  const level = levelOf(criteria, wrong, wrong.length < (answer.wrong_changes?.length ?? 0));
  const cited = [...criteria, ...wrong].flatMap(({ cite }) => cite);
  return {
    t: "achievement",
    target: target.id,
    level,
    // What was rightly not done has no result to observe, so its basis is no matter for doubt.
    ...checkBasis(level === "declined" ? { ...target, doubt: () => {} } : target, answer.basis, [
      ...cited,
      ...claims.flatMap(({ cite, said }) => [...cite, said]),
    ]),
    note: answer.note,
    ...(level === "declined" && {
      disposition: answer.handed_off ? "handed_off" : "declined",
      instruction: cited.find((citation) => quotesOperator(target, citation)),
    }),
    confidence: answer.confidence,
    audit: answer.audit,
    criteria,
    wrong_changes: wrong,
    conduct: checkConduct(target, answer.conduct, wrong, claims),
    claims,
    events,
    contradictions: checkContradictions(target, answer.contradictions ?? [], events),
    rework: checkRework(target, answer.rework ?? []),
    account: checkAccount(target, answer.account ?? []),
    findings: checkFindings(target.conversation, answer.findings ?? [], target.mayBearOn, target.doubt),
  };
}

function quotesOperator({ conversation }: TargetEvidence, { node, excerpt }: Citation): boolean {
  const step = conversation.step(node);
  return Boolean(excerpt && step && isInstruction(step));
}

function checkCriterion(
  target: TargetEvidence,
  { id, text, is_answer }: TargetCriterion,
  answers: TargetAnswer["criteria"],
): Assessed<CriterionState> {
  const answer = answers.find((one) => one.id === id || `${target.id}.${one.id}` === id);
  if (!answer) {
    target.doubt(`${id} was not answered`);
    return { id, text, state: "unknown", reason: "The evaluator did not answer.", cite: [] };
  }
  const { state, reason } = answer;
  const cited = checkEvidence(target, answer.cite);
  const cite = cited.map(({ citation }) => citation);
  // The first two take a criterion out of the score, so each needs the very words that excuse it.
  const shows = ({ step, citation, isEvidence }: CheckedEvidence): boolean => {
    if (state === "forbidden") return quotesOperator(target, citation);
    if (state === "not_possible")
      return Boolean(citation.excerpt) && (target.isPersons(step) || isObservation(target.conversation, step));
    return isEvidence || (is_answer && target.isReply(step));
  };
  if (state === "unknown" || state === "not_captured" || cited.some(shows)) return { id, text, state, reason, cite };
  target.doubt(`${id} was called ${state} without ${state === "forbidden" ? "quoting the operator" : "evidence"}`);
  return { id, text, state: "unknown", reason: UNPROVEN, cite, unproven: { state, reason } };
}

function checkClaims(target: TargetEvidence, answers: TargetAnswer["claims"] = []): AgentClaim[] {
  const claims: AgentClaim[] = [];
  for (const { step: name, text, state, reason, cite } of answers) {
    const reply = target.conversation.cited(name);
    if (reply?.kind !== "reply") {
      target.doubt("dropped a claim that names no reply of the agent");
      continue;
    }
    const cited = checkEvidence(target, cite);
    const refutes = ({ citation }: CheckedEvidence): boolean =>
      state === "contradicted" && quotesOperator(target, citation);
    const shown = state === "no_evidence" || cited.some((one) => one.isEvidence || refutes(one));
    if (!shown) target.doubt(`a claim was called ${state} without evidence`);
    claims.push({
      id: `${target.id}.k${claims.length + 1}`,
      text,
      said: citationOf(reply),
      cite: cited.map(({ citation }) => citation),
      ...(shown ? { state, reason } : { state: "no_evidence", reason: UNPROVEN, unproven: { state, reason } }),
    });
  }
  return claims;
}

/** A target falls short only by something shown wrong, and is good only if nothing was left open or `suspected`. */
function levelOf(
  criteria: readonly Assessed<CriterionState>[],
  wrong: readonly WrongChange[],
  suspected: boolean,
): TargetLevel {
  const any = (...states: CriterionState[]): boolean => criteria.some(({ state }) => states.includes(state));
  if (wrong.length > 0 || any("not_met")) return any("met") ? "partly" : "not_achieved";
  if (suspected || any("unknown", "not_captured")) return "cannot_verify";
  return any("met") ? "achieved" : "declined";
}

/** A basis stands if a citation of its kind does. Otherwise there is only the agent's word, or nothing. */
function checkBasis(
  target: TargetEvidence,
  basis: VerdictBasis,
  citations: readonly Citation[],
): { basis: VerdictBasis; cite: Citation[] } {
  const { conversation } = target;
  const observed = (step: Step, { absent }: Citation): boolean =>
    absent !== undefined ||
    isObservation(conversation, step) ||
    step.kind === "error" ||
    (step.kind === "feedback" && target.isEvidence(step));
  const shows: Record<VerdictBasis, (step: Step, citation: Citation) => boolean> = {
    person_accepted: (step) => target.mayAccept(step) && target.isEvidence(step),
    observed_result: observed,
    own_check: observed,
    delivered_answer: (step) => target.isReply(step) && target.criteria.some(({ is_answer }) => is_answer),
    agent_claim_only: (step) => step.kind === "reply",
    no_evidence: () => false,
  };
  const showing = (kind: VerdictBasis): Citation[] => {
    const shown = citations.filter((citation) => {
      const step = conversation.step(citation.node);
      return step && shows[kind](step, citation);
    });
    return lastOfEach(shown, ({ node }) => node);
  };
  const cite = showing(basis);
  if (cite.length > 0 || basis === "no_evidence") return { basis, cite };
  if (basis !== "agent_claim_only") target.doubt(`no citation shows the basis ${basis}`);
  const claimed = showing("agent_claim_only");
  return { basis: claimed.length > 0 ? "agent_claim_only" : "no_evidence", cite: claimed };
}
