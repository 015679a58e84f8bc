import { groupBy } from "../../../core/collections.ts";
import { windowText } from "../../../core/conversation/window.ts";
import { timeText } from "../../../core/format.ts";
import type { RunRecord } from "../../../core/run/record.ts";
import { counted, spaced } from "../../../core/text.ts";
import { facts, type Line, type Mark, type Tone } from "../../../core/view.ts";
import type { ClaimState, CriterionState, VerdictBasis } from "../achievement/answer.ts";
import { endingOf, fellShort } from "../achievement/certainty.ts";
import type { Class, OutcomeFrame } from "../close/frames.ts";

const mark = (text: string, tone: Tone): Mark => ({ text, tone });

export const CLASS_WORDS: Record<Class, Mark> = {
  contradicted: mark("Contradicted", "bad"),
  reverted: mark("Reverted", "bad"),
  not_achieved: mark("Not achieved", "bad"),
  partly: mark("Partly achieved", "mixed"),
  achieved: mark("Achieved", "good"),
  declined: mark("Rightly declined", "good"),
  cannot_verify: mark("Cannot verify", "quiet"),
  cancelled: mark("Cancelled", "quiet"),
  replaced: mark("Replaced", "quiet"),
};

export const STATE_WORDS: Record<CriterionState | ClaimState, Mark> = {
  met: mark("Met", "good"),
  not_met: mark("Not met", "bad"),
  forbidden: mark("Forbidden", "quiet"),
  not_possible: mark("Not possible", "quiet"),
  unknown: mark("Unknown", "quiet"),
  not_captured: mark("Not recorded", "quiet"),
  supported: mark("True", "good"),
  contradicted: mark("False", "bad"),
  no_evidence: mark("Unproven", "mixed"),
};

/** What a verdict rests on, to end a sentence with. */
export const BASIS_WORDS: Record<VerdictBasis, string | undefined> = {
  person_accepted: "the person accepted the result",
  observed_result: "a result was observed",
  own_check: "only the agent's own check or the change itself shows it",
  delivered_answer: "an answer was delivered",
  agent_claim_only: "only the agent says that it was done",
  no_evidence: undefined,
};

/** How a target ended. One that was rightly not done, or never judged, is not called by its class. */
export function verdictOf(outcome: Pick<OutcomeFrame, "class" | "level" | "disposition">): Mark {
  if (outcome.disposition) return mark(`Rightly ${spaced(outcome.disposition)}`, "good");
  if (outcome.class === "cannot_verify" && !outcome.level) return mark("Not judged", "quiet");
  return CLASS_WORDS[outcome.class];
}

/** Which part of its conversation a run judged, unless it judged all. */
export function windowLines({ window }: RunRecord): Line[] {
  if (!window) return [];
  const { from, to, talks, before } = window;
  return [
    {
      text: facts(
        `only ${windowText(window)}`,
        talks.length > 1 && counted(talks.length, "talk"),
        from && `from ${timeText(from)}`,
        to && `before ${timeText(to)}`,
        before > 0 && `${counted(before, "earlier talk")} as context`,
      ),
    },
  ];
}

/** Whether a target's result was shown to be wrong, wholly or in part. */
export function isShortfall(outcome: OutcomeFrame): boolean {
  return fellShort(endingOf(outcome));
}

/** How many of some targets ended each way. */
export function countByVerdict(outcomes: readonly OutcomeFrame[]): string[] {
  const verdicts = groupBy(outcomes, (outcome) => verdictOf(outcome).text.toLowerCase());
  return [...verdicts].map(([verdict, { length }]) => counted(length, verdict, verdict));
}
