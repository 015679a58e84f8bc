import { cutByWeight, groupBy } from "../../../core/collections.ts";
import { readingTools } from "../../../core/navigation/tools.ts";
import type { Ask, Stage, WantedCall } from "../../../core/ports/judge.ts";
import { withReadingGuide } from "../prompts.ts";
import { achievementByRules } from "../rules/achievement.ts";
import { achievementRead } from "../rules/kept.ts";
import type { ConversationOptions, Judging } from "../scope.ts";
import { foundIn, NO_TARGETS, type Target, targetsOf } from "../targets/found.ts";
import { targetsStage } from "../targets/stage.ts";
import { judgingTools } from "../tools.ts";
import instructions from "./achievement.md";
import { AchievementAnswer, type AchievementTask } from "./answer.ts";
import { wantsSecondOpinion } from "./certainty.ts";
import { checkTarget } from "./check.ts";
import { type AchievementFrame, achievementsIn } from "./frames.ts";
import { achievementMaterial, fitsWhole, talksServing } from "./material.ts";
import { targetEvidenceOf } from "./target-evidence.ts";

type AchievementStage = Stage<
  ConversationOptions,
  AchievementFrame,
  AchievementTask,
  AchievementAnswer,
  AchievementFrame[]
>;

/** More verdicts than this might not fit in a model's reply. */
const TARGETS_IN_A_CALL = 12;

/** What the person no longer wants is not judged. */
function wantedIn(context: Judging): Target[] {
  return [...foundIn(context).targets.values()].filter(
    ({ frame: { status, criteria } }) =>
      status !== "cancelled" && status !== "replaced" && criteria.some(({ dropped }) => !dropped),
  );
}

/** Targets that would be shown the same record share a call. In `stream` each has its own, and in `single` all share one. */
function callsFor(context: Judging, targets: readonly Target[]): WantedCall<AchievementTask>[] {
  const { mode } = context.limits;
  const shown = ({ frame }: Target): string => (mode === "single" || fitsWhole(context) ? "" : frame.talks.join("\n"));
  const most = { single: Infinity, auto: TARGETS_IN_A_CALL, stream: 1 }[mode];
  return [...groupBy(targets, shown).values()]
    .flatMap((alike) => cutByWeight(alike, most, () => 1))
    .map((group) => group.map(({ frame }) => frame.id))
    .map((ids) => ({ key: mode === "single" ? "all" : ids.join("+"), task: { targets: ids } }));
}

const ask: Ask<ConversationOptions, AchievementTask, AchievementAnswer, AchievementFrame[]> = {
  instructions: withReadingGuide(instructions),
  answer: AchievementAnswer,
  repair: true,
  material: (context, task) => achievementMaterial(context, targetsOf(context, task)),
  tools(context, task) {
    const { talks } = context.conversation;
    const own = fitsWhole(context) ? talks : talksServing(targetsOf(context, task));
    const tools = judgingTools(context, own);
    return own.length === talks.length ? readingTools(tools) : tools;
  },
  check(context, task, answer, { doubt }) {
    const answers = new Map(answer.targets.map((one) => [one.target, one]));
    return targetsOf(context, task).flatMap((target) => {
      const own = answers.get(target.frame.id);
      if (!own) doubt(`${target.frame.id} was not answered`);
      return own ? checkTarget(targetEvidenceOf(context, target, doubt), own) : [];
    });
  },
};

function judgeEach(
  context: Judging,
  targets: readonly Target[],
  ended: Parameters<AchievementStage["step"]>[1],
): ReturnType<AchievementStage["step"]> {
  if (ended.length === 0 && targets.length > 0) return { calls: callsFor(context, targets) };
  const frames = ended.flatMap((call) => (call.ok ? call.value : []));
  const mode = context.limits.mode === "stream" || ended.length > 1 ? "stream" : "single";
  return { frames, mode, coverage: { targets: targets.length, targets_judged: frames.length } };
}

/** Says of each target whether its result is right, and how the agent behaved. */
export const achievementStage: AchievementStage = {
  name: "achievement",
  needs: [targetsStage],
  // Rules make a target of each request, where a model joins those that ask for the same.
  ask: { ...ask, byRules: achievementByRules, rulesRead: achievementRead, callsAfterModel: 0.8 },
  step: (context, ended) => (foundIn(context).failed ? NO_TARGETS : judgeEach(context, wantedIn(context), ended)),
};

/** Asks a stronger evaluator the same about the targets that the first was unsure of. It is not shown the first verdict. */
export const escalateStage: AchievementStage = {
  name: "escalate",
  needs: [achievementStage],
  ask: { ...ask, optional: true },
  step(context, ended) {
    const first = achievementsIn(context.stages);
    const unsure = wantedIn(context).filter(({ frame }) => wantsSecondOpinion(first.get(frame.id)));
    // Where it fails, or its budget is used up, the first verdicts stand.
    return { ...judgeEach(context, unsure, ended), failed: false };
  },
};
