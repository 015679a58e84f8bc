import { AssizeError } from "../core/errors.ts";
import type { Judge } from "../core/ports/judge.ts";
import { catalogueJudge } from "./catalogue/judge.ts";
import { conversationJudge } from "./conversation/judge.ts";
import { regroupJudge } from "./conversation/regroup/judge.ts";
import { criteriaJudge } from "./criteria/judge.ts";
import { guidanceJudge } from "./guidance/judge.ts";
import { rubricJudge } from "./rubric/judge.ts";
import { taxonomyJudge } from "./taxonomy/judge.ts";

/** A line a judge. No other file outside a judge's folder has to change when one is added. */
const REGISTERED: readonly Judge[] = [
  conversationJudge, // judge
  regroupJudge, // judge --labels
  taxonomyJudge, // diagnose
  criteriaJudge, // check
  rubricJudge, // grade
  catalogueJudge, // patterns
  guidanceJudge, // align
];

export const JUDGES: ReadonlyMap<string, Judge> = new Map(REGISTERED.map((judge) => [judge.type, judge]));

/** The judge of a policy or a request that names none. */
export const DEFAULT_JUDGE = conversationJudge.type;

/** The judge of a type. It throws if there is none, as for a run that a later release stored. */
export function judgeOfType(type: string): Judge {
  const judge = JUDGES.get(type);
  if (!judge) throw new AssizeError("bad_usage", `there is no judge of type "${type}".`);
  return judge;
}
