import { type Alert, type AlertDecision, type AlertRule, eventOf } from "../../core/alerts/alert.ts";
import { decidePatterns, NEWS_MS, type PatternDay } from "../../core/alerts/patterns.ts";
import { decideRate, decideRelease } from "../../core/alerts/rates.ts";
import { dayOf } from "../../core/analytics/sums.ts";
import { distinct } from "../../core/collections.ts";
import { derivedId } from "../../core/digest.ts";
import type { Outgoing } from "../../core/messages.ts";
import type { Where } from "../../core/policies/policy.ts";
import type { RateCount } from "../../core/ports/cohorts.ts";
import type { Tables } from "../../core/ports/store.ts";
import { isoTime } from "../../core/run/run.ts";
import type { Services } from "../services.ts";
import { postsOf } from "./posts.ts";

/** A rate is of the conversations that were active within this time. */
const RATE_WINDOW_MS = 30 * 24 * 3_600_000;
/** A changed configuration has reached every process within this time. */
const ROLLOUT_MS = 10 * 60_000;

/** Looks at a rule in one space. An alert's new state is stored together with its messages, so each is made once. */
export async function lookAt(rule: AlertRule, { store, clock, log, publishes }: Services): Promise<void> {
  // Look before taking the lock, so that a rule with nothing to say holds up nobody.
  if ((await decide(rule, store, await store.alerts.of(rule.name), clock.now())).length === 0) return;
  await store.transaction(async (tx) => {
    await tx.lock("alerts", [rule.name]);
    const earlier = await tx.alerts.of(rule.name);
    // A rule's alerts keep their order, though the clocks of two processes differ.
    const now = Math.max(clock.now(), Date.parse(earlier.at(-1)?.fired ?? isoTime(0)) + 1);
    const alerts = (await decide(rule, tx, earlier, now)).map((decision, index): Alert => {
      if ("resolve" in decision) return { ...decision.resolve, resolved: isoTime(now), resolution: decision.why };
      const id = derivedId("alert", store.id, tx.space, rule.name, now, index);
      return { id, rule: rule.name, space: tx.space, cause: decision.fire, fired: isoTime(now) };
    });
    await record(tx, alerts, rule, publishes);
    tx.afterCommit(() => {
      for (const { id, resolved } of alerts)
        log.warn({ rule: rule.name, alert: id }, resolved ? "an alert resolved" : "an alert fired");
    });
  });
}

/**
 * Resolves the alerts under a name that no rule will look at again. `rule` is what has that name now, if anything.
 * A recent alert may be of a rule that only this process has yet to be given, so it is left for a while.
 */
export async function resolveAbandoned(name: string, rule: AlertRule | undefined, services: Services): Promise<void> {
  const { store, clock, publishes } = services;
  const now = clock.now();
  const abandonedIn = async ({ alerts }: Tables) =>
    (await alerts.of(name)).filter(
      ({ cause, fired, resolved }) =>
        !resolved && cause.kind !== (rule && kindOf(rule)) && now - Date.parse(fired) > ROLLOUT_MS,
    );
  if ((await abandonedIn(store)).length === 0) return;
  await store.transaction(async (tx) => {
    await tx.lock("alerts", [name]);
    const alerts = (await abandonedIn(tx)).map(
      (alert): Alert => ({ ...alert, resolved: isoTime(now), resolution: "removed" }),
    );
    await record(tx, alerts, rule, publishes);
  });
}

const kindOf = ({ when }: AlertRule): Alert["cause"]["kind"] =>
  when.worse_by !== undefined ? "release" : when.over !== undefined ? "rate" : "pattern";

async function record(
  tx: Tables,
  alerts: readonly Alert[],
  rule: AlertRule | undefined,
  publishes: boolean,
): Promise<void> {
  await tx.alerts.save(alerts);
  await tx.outbox.add(
    alerts.flatMap((alert) => [...(rule ? postsOf(rule, alert) : []), ...(publishes ? [messageOf(alert)] : [])]),
  );
}

async function decide(
  rule: AlertRule,
  tables: Tables,
  earlier: readonly Alert[],
  now: number,
): Promise<AlertDecision[]> {
  const { when, metric, where, evaluator } = rule;
  const chosen = (counts: RateCount[]) => counts.filter((count) => count.evaluator === (evaluator ?? count.evaluator));
  if (when.worse_by !== undefined) {
    const watched = { attribute: when.worse_by, metric };
    return decideRelease(watched, chosen(await tables.cohorts.counts({ where }, metric, watched)), earlier);
  }
  if (when.over === undefined) {
    const changed = await tables.patterns.list({ changedSince: now - NEWS_MS });
    const firing = earlier.flatMap(({ cause, resolved }) =>
      cause.kind === "pattern" && !resolved ? cause.pattern : [],
    );
    const ids = distinct([...changed.map(({ id }) => id), ...firing]);
    const days = await patternDays(tables, where, ids);
    return decidePatterns(when.pattern ?? [], await tables.patterns.get(ids), days, earlier, now);
  }
  const counts = await tables.cohorts.counts({ where, from: dayOf(now - RATE_WINDOW_MS) }, metric, "hour");
  return decideRate({ limit: when.over, metric }, chosen(counts), earlier);
}

/** The totals of patterns take one value of each attribute, so a filter with lists is asked in each combination. */
async function patternDays(
  { patternFigures }: Tables,
  where: Where,
  patterns: readonly string[],
): Promise<PatternDay[]> {
  if (patterns.length === 0) return [];
  let filters: Record<string, string>[] = [{}];
  for (const [name, values] of Object.entries(where))
    filters = filters.flatMap((filter) => distinct(values).map((value) => ({ ...filter, [name]: value })));
  const days: PatternDay[] = [];
  for (const judgedBy of await patternFigures.judges()) {
    for (const filter of filters) {
      for (const { pattern, day, sums } of await patternFigures.days({ judgedBy, where: filter }, patterns))
        days.push({ pattern, judgedBy, day, conversations: sums.conversations });
    }
  }
  return days;
}

function messageOf(alert: Alert): Outgoing {
  return { topic: "alerts", key: alert.rule, value: JSON.stringify(eventOf(alert)) };
}
