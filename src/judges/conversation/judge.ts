import { keeper } from "../../core/collections.ts";
import { framesOf, type Judge, type Verdict } from "../../core/ports/judge.ts";
import { achievementsIn } from "./achievement/frames.ts";
import { achievementStage, escalateStage } from "./achievement/stage.ts";
import { conversationAgreement } from "./agreement.ts";
import { requestsOf } from "./cases.ts";
import type { OutcomeFrame, Scores } from "./close/frames.ts";
import { closeStage } from "./close/stage.ts";
import { isByRules, summaryOf } from "./close/summary.ts";
import { divergenceStage } from "./divergence/stage.ts";
import { efficiencyStage } from "./efficiency/stage.ts";
import { conversationFigures, standardOf, upgradeFigures } from "./figures.ts";
import { ledgerStage } from "./ledger.ts";
import { findingsOf } from "./pattern-findings.ts";
import { referenceStage } from "./reference/stage.ts";
import { ConversationOptions } from "./scope.ts";
import { subtasksStage } from "./subtasks/stage.ts";
import { targetsStage } from "./targets/stage.ts";
import { conversationHeadline, conversationView } from "./view/report.ts";

const STAGES = [ledgerStage, targetsStage, achievementStage, escalateStage, subtasksStage, efficiencyStage];
const REFERENCE_STAGES = [referenceStage, divergenceStage];

const keptVerdict = keeper<Verdict>();

function targetVerdict(outcome: OutcomeFrame, note: string | undefined): Verdict {
  const verdict = { name: "achievement", item: outcome.target };
  if (outcome.class === "cannot_verify" && !outcome.level) return { ...verdict, error: "not_judged" };
  return {
    ...verdict,
    label: outcome.disposition ?? outcome.class,
    ...(outcome.score_final !== undefined && { score: outcome.score_final }),
    ...(outcome.confidence !== undefined && { confidence: outcome.confidence, sure: outcome.sure }),
    reason: outcome.setbacks[0]?.reason || note || outcome.statement,
  };
}

function conductVerdicts({ target, conduct = [] }: OutcomeFrame): Verdict[] {
  return conduct.map(({ kind, reason }, index) => ({
    name: "conduct",
    item: `${target}.b${index + 1}`,
    label: kind,
    reason,
  }));
}

/** A share of reviewed cost says little of the run when most of the cost went unreviewed. */
function efficiencyVerdict({ efficiency, reviewed = 0 }: Scores): Verdict[] {
  return efficiency === undefined || reviewed < 0.5 ? [] : [{ name: "efficiency", score: efficiency }];
}

/** Says, for each thing that the person asked for, whether it was achieved, on what evidence, and what it cost. */
export const conversationJudge: Judge<ConversationOptions> = {
  type: "conversation",
  entry: "built_in",
  document: null,
  takesWindowAndReferences: true,
  options: ConversationOptions,
  stages: ({ sources }) => [...STAGES, ...(sources ? REFERENCE_STAGES : []), closeStage],
  conclude(context) {
    const outcomes = framesOf(context, closeStage).filter((frame) => frame.t === "outcome");
    const notes = new Map(
      [...achievementsIn(context.stages).values()].map(({ target, note, criteria }) => [
        target,
        note || criteria.find(({ state }) => state === "not_met")?.reason,
      ]),
    );
    const summary = summaryOf(context, outcomes);
    const failed = context.stages.some(({ stage, status }) => stage === targetsStage.name && status === "failed");
    return {
      summary: { ...summary, standard: standardOf(summary) },
      outcomes,
      verdicts: [
        ...(failed ? [{ name: "achievement", error: "not_judged" }] : []),
        ...outcomes.map((outcome) => {
          const note = notes.get(outcome.target);
          return keptVerdict([outcome, note], () => targetVerdict(outcome, note));
        }),
        ...outcomes.flatMap(conductVerdicts),
        // Rules cannot tell that any work was useful.
        ...(isByRules(context, efficiencyStage.name) ? [] : efficiencyVerdict(summary.score)),
      ],
      settled: false,
    };
  },
  figures: conversationFigures,
  findings: findingsOf,
  upgradeFigures,
  agreement: conversationAgreement,
  view: conversationView,
  headline: conversationHeadline,
  requests: requestsOf,
};
