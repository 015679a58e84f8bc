import { PASS_FAIL } from "../../core/agreement/agreement.ts";
import {
  type ComparableVerdict,
  type JudgeAgreement,
  type JudgeDecision,
  UNDECIDED,
  verdictsNamed,
} from "../../core/agreement/judgments.ts";
import type { Verdict } from "../../core/ports/judge.ts";
import { FIRST_STANDARD } from "../../core/ports/overview.ts";
import { fellShort } from "./achievement/certainty.ts";
import { CLASSES, type Class, type Summary } from "./close/frames.ts";
import { standardOf } from "./figures.ts";

/** The labels of a target whose result is as it should be. */
const RIGHT = ["achieved", "declined", "handed_off"];

/** One target that fell short fails the conversation. It passes if all that were wanted were achieved or rightly not done. */
function successOf(targets: readonly Pick<Verdict, "label" | "error" | "reason">[]): JudgeDecision {
  const short = targets.find(({ label }) => fellShort(label as Class));
  if (short) return { state: "answered", judged: ["failed"], reason: short.reason };
  if (targets.some(({ error }) => error)) return { state: "failed", judged: [] };
  const achieved = targets.find(({ label = "" }) => RIGHT.includes(label));
  const isOpen = targets.some(({ label }) => label === "cannot_verify");
  if (achieved && !isOpen) return { state: "answered", judged: ["passed"], reason: achieved.reason };
  return { state: "abstained", judged: [], reason: targets[0]?.reason };
}

const success: ComparableVerdict = {
  name: "success",
  scale: () => PASS_FAIL,
  usualFor: ["subjects", "evaluators"],
  byFeedback: { positive: "passed", negative: "failed" },
  byParts: {
    name: "achievement",
    // A target with no label may be anything, whatever the judge said of it.
    answer: (labels) => successOf(labels.map((label = "cannot_verify") => ({ label, reason: "" }))).judged[0],
  },
  decisions(run) {
    const { confidence, sure } = (run.closing?.summary ?? {}) as Partial<Summary>;
    return [{ ...successOf(verdictsNamed(run, "achievement")), confidence, sure }];
  },
};

const achievement: ComparableVerdict = {
  name: "achievement",
  scale: () => ({ kind: "classes", values: CLASSES.filter((name) => !UNDECIDED.includes(name)), right: RIGHT }),
  usualFor: ["items"],
  notBetweenEvaluators: "each evaluator finds its own targets, so compare --verdict success.",
};

/** Whether a whole conversation went well, and how each target ended. */
export const conversationAgreement: JudgeAgreement = {
  verdicts: [success, achievement],
  question: () => undefined,
  standard: ({ closing }) => standardOf(closing?.summary ?? {}) || FIRST_STANDARD,
};
