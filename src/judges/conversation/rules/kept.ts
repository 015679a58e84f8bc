import { memoized } from "../../../core/collections.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import type { AchievementTask } from "../achievement/answer.ts";
import type { EfficiencyTask } from "../efficiency/answer.ts";
import { recordOf } from "../feedback.ts";
import type { Judging } from "../scope.ts";
import type { TargetsTask } from "../targets/answer.ts";
import { targetsOf } from "../targets/found.ts";

/*
 * What each stage's rules, and the check of their answer, read beside their task. Their last outcome stands for as long
 * as all of it is the same. A talk that is the same object vouches for its own steps and for all before them.
 */

const talksBefore = memoized(({ talks }: Conversation) => new Map(talks.map(({ id }, at) => [id, talks[at - 1]])));

/** An input is read beside the talk before its own. */
export function targetsRead({ conversation }: Judging, { talks }: TargetsTask): unknown[] {
  return [...talks.map((id) => conversation.talk(id)), talksBefore(conversation).get(talks[0] ?? "")];
}

export function achievementRead(context: Judging, task: AchievementTask): unknown[] {
  return targetsOf(context, task).flatMap((target) => recordOf(context, target));
}

/** An answer names a talk by its label, which a later talk may have for its id. */
export function efficiencyRead({ conversation }: Judging, { stretches }: EfficiencyTask): unknown[] {
  return stretches.map(({ talk }) => conversation.talk(talk)).flatMap((talk) => [talk, conversation.talk(talk?.label)]);
}
