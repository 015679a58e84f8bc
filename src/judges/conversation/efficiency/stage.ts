import { cutByWeight, distinct, keeper, sumOf } from "../../../core/collections.ts";
import type { Talk } from "../../../core/conversation/talks.ts";
import type { Stage } from "../../../core/ports/judge.ts";
import { chunkBytes, modeOf, withReadingGuide } from "../prompts.ts";
import { efficiencyByRules } from "../rules/efficiency.ts";
import { efficiencyRead } from "../rules/kept.ts";
import { type ConversationOptions, type Judging, judgedTalks } from "../scope.ts";
import { subtasksStage } from "../subtasks/stage.ts";
import { foundIn, NO_TARGETS, targetsAt } from "../targets/found.ts";
import { judgingTools } from "../tools.ts";
import {
  EfficiencyAnswer,
  type EfficiencyFrame,
  type EfficiencyTask,
  type LabelFrame,
  type TalkSlice,
} from "./answer.ts";
import { checkEfficiency, type EfficiencyReview, unreviewed } from "./check.ts";
import instructions from "./efficiency.md";
import { efficiencyMaterial, weightOf } from "./material.ts";

const hasWork = ({ steps }: Talk): boolean => steps.some(({ kind }) => kind === "reply" || kind === "tool_call");

const keptLabel = keeper<LabelFrame>();
const keptWeights = keeper<number[]>();

/** Whole talks packed into calls. A talk that is too long for one is cut into slices, each a call or the start of one. */
function tasksOf(context: Judging): EfficiencyTask[] {
  const { conversation, limits } = context;
  const talks = judgedTalks(context)
    .filter(hasWork)
    .map((talk) => ({
      id: talk.id,
      weights: keptWeights([talk], () => talk.steps.map((step) => weightOf(conversation, step))),
    }));
  const total = (weights: readonly number[]): number => sumOf(weights, (weight) => weight);
  const isSingle = modeOf(limits, total(talks.map(({ weights }) => total(weights)))) === "single";
  const limit = isSingle ? Infinity : chunkBytes(limits);
  const stretches = talks.flatMap(({ id, weights }) => {
    let end = 0;
    return cutByWeight(weights, limit, (weight) => weight).map((own) => {
      const slice: TalkSlice = { talk: id, start: end, end: end + own.length };
      end = slice.end;
      return { slice, bytes: total(own) };
    });
  });
  return cutByWeight(stretches, limit, ({ bytes }) => bytes).map((chunk) => ({
    stretches: chunk.map(({ slice }) => slice),
  }));
}

/** Labels the main agent's work, a talk or a part of one at a time. */
export const efficiencyStage: Stage<
  ConversationOptions,
  EfficiencyFrame,
  EfficiencyTask,
  EfficiencyAnswer,
  EfficiencyReview
> = {
  name: "efficiency",
  needs: [subtasksStage],
  ask: {
    instructions: withReadingGuide(instructions),
    answer: EfficiencyAnswer,
    repair: true,
    byRules: efficiencyByRules,
    rulesRead: efficiencyRead,
    material: efficiencyMaterial,
    tools: (context, { stretches }) =>
      judgingTools(
        context,
        stretches.flatMap(({ talk }) => context.conversation.talk(talk) ?? []),
      ),
    check: (context, task, answer, { doubt }) => checkEfficiency(context, task, answer, doubt),
  },
  step(context, ended) {
    if (foundIn(context).failed) return NO_TARGETS;
    const { conversation, limits } = context;
    const tasks = ended.length === 0 ? tasksOf(context) : [];
    if (tasks.length > 0) {
      const keyOf = ({ stretches: [first] }: EfficiencyTask): string => `${first?.talk}@${first?.start}`;
      return { calls: tasks.map((task) => ({ key: keyOf(task), task })) };
    }
    const targetAt = (id: string | undefined) => targetsAt(context, conversation.step(id))[0];
    const labels = ended
      .flatMap((call) => (call.ok ? call.value.labels : call.task.stretches.map((one) => unreviewed(context, one))))
      .map((label) => {
        const target = targetAt(label.from ?? conversation.talk(label.talk)?.steps[0]?.id);
        return keptLabel([label, target], () => ({ ...label, target }));
      });
    const findings = ended
      .flatMap((call) => (call.ok ? call.value.findings : []))
      .map((finding) => ({ t: "finding" as const, source: "efficiency", target: targetAt(finding.at), ...finding }));
    const talks = distinct(labels.map(({ talk }) => talk)).length;
    const unlabelled = distinct(labels.filter(({ label }) => label === "not_reviewed").map(({ talk }) => talk)).length;
    return {
      frames: [...labels, ...findings],
      mode: limits.mode === "stream" || ended.length > 1 ? "stream" : "single",
      coverage: { talks, talks_labeled: talks - unlabelled },
    };
  },
};
