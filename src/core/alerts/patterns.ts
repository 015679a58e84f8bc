import { dayOf } from "../analytics/sums.ts";
import { DAY_MS } from "../budgets/budget.ts";
import { groupBy, sumOf } from "../collections.ts";
import type { Pattern } from "../patterns/pattern.ts";
import { isoTime } from "../run/run.ts";
import type { Alert, AlertDecision, PatternChange } from "./alert.ts";

/** A pattern is news for so long after it was made or came back, and its alert ends when it is not seen for so long. */
export const NEWS_MS = 7 * DAY_MS;
/** Anything may go wrong once or twice. */
const FEWEST_IN_A_NEW_PATTERN = 3;

/** How many conversations of one day are in a pattern, as one kind of evaluator judged them. */
export interface PatternDay {
  pattern: string;
  judgedBy: string;
  day: string;
  conversations: number;
}

/** Announces each pattern once when it is new, and once each time that it comes back. */
export function decidePatterns(
  changes: readonly PatternChange[],
  patterns: readonly Pattern[],
  days: readonly PatternDay[],
  earlier: readonly Alert[],
  now: number,
): AlertDecision[] {
  const daysOf = groupBy(days, ({ pattern }) => pattern);
  const alertsOf = groupBy(earlier, ({ cause }) => cause.kind === "pattern" && cause.pattern);
  return patterns.flatMap(({ id, state, mergedInto, createdAt, reopenedAt, lastAt }) => {
    const began = reopenedAt ?? createdAt;
    const isOpen = state === "open" && !mergedInto;
    const isQuiet = now - lastAt > NEWS_MS;
    const isOfThisTime = ({ cause }: Alert) => cause.kind === "pattern" && cause.since === isoTime(began);
    const alerts = alertsOf.get(id) ?? [];
    const ended = alerts.flatMap((alert): AlertDecision | [] => {
      if (alert.resolved) return [];
      if (!isOpen || !isOfThisTime(alert)) return { resolve: alert, why: "closed" };
      return isQuiet ? { resolve: alert, why: "withdrawn" } : [];
    });

    const change = reopenedAt === undefined ? "new" : "reopened";
    if (!isOpen || isQuiet || now - began > NEWS_MS || !changes.includes(change) || alerts.some(isOfThisTime))
      return ended;
    const all = daysOf.get(id) ?? [];
    const recent = all.filter(({ day }) => day >= dayOf(began - DAY_MS));
    // A pattern that an import or an upgrade has made from older conversations was there all along.
    if (change === "new" && recent.length < all.length) return ended;
    const byJudge = [...groupBy(recent, ({ judgedBy }) => judgedBy).values()];
    const conversations = Math.max(0, ...byJudge.map((own) => sumOf(own, (one) => one.conversations)));
    if (conversations < (change === "new" ? FEWEST_IN_A_NEW_PATTERN : 1)) return ended;
    return [...ended, { fire: { kind: "pattern", pattern: id, change, since: isoTime(began), conversations } }];
  });
}
