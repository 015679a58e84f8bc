import { type Alert, type AlertRule, eventOf, slackMessageOf } from "../../core/alerts/alert.ts";
import { askedPauseMs } from "../../core/backoff.ts";
import { firstOfEach } from "../../core/collections.ts";
import type { Outgoing } from "../../core/messages.ts";
import { ALERT_POSTS, type PostFailure, type PostWebhook } from "../../core/ports/alerts.ts";
import type { Queued } from "../../core/ports/store.ts";
import { holdsIn } from "../../core/spaces.ts";
import type { Services } from "../services.ts";

const RECEIVERS = ["webhook", "slack"] as const;
const BATCH = 100;
/** Longer than a post may take. */
const LEASE_MS = 30_000;
const SHORTEST_PAUSE_MS = 5000;
const LONGEST_PAUSE_MS = 3_600_000;
const GIVE_UP_MS = 3 * 24 * 3_600_000;

/** What waits in the outbox. Addresses and secrets stay in the configuration, so mending one there mends the post. */
interface WaitingPost {
  to: (typeof RECEIVERS)[number];
  alert: Alert;
}

export interface Posting {
  rules: readonly AlertRule[];
  send: PostWebhook;
  /** Read as each post is made, so that no text waits in the outbox, where forgetting would not find it. */
  titleOf(alert: Alert): Promise<string | undefined>;
}

/** A post for each of a rule's receivers. Those to one receiver share a key, so it hears that an alert fired before that it resolved. */
export function postsOf(rule: AlertRule, alert: Alert): Outgoing[] {
  return RECEIVERS.filter((to) => rule[to]).map((to) => ({
    topic: ALERT_POSTS,
    key: `${to}/${alert.space}/${rule.name}`,
    value: JSON.stringify({ to, alert } satisfies WaitingPost),
  }));
}

/** Makes the next post to each receiver of every space. Resolves to whether there were any. */
export async function postAlerts(services: Services, posting: Posting): Promise<boolean> {
  const { store, clock } = services;
  if ((await store.outbox.ready(ALERT_POSTS, { now: clock.now(), limit: 1 })).length === 0) return false;
  const claimed = await store.transaction(async (tx) => {
    await tx.lock("topic", [ALERT_POSTS]);
    const ready = await tx.outbox.ready(ALERT_POSTS, { now: clock.now(), limit: BATCH });
    const next = firstOfEach(ready, ({ key }) => key);
    await tx.outbox.hold(
      next.map(({ id }) => id),
      clock.now() + LEASE_MS,
    );
    return next;
  });
  const results = await Promise.allSettled(claimed.map((queued) => post(services, posting, queued)));
  for (const result of results) if (result.status === "rejected") throw result.reason;
  return claimed.length > 0;
}

async function post({ store, clock, log }: Services, { rules, send, titleOf }: Posting, queued: Queued): Promise<void> {
  const { to, alert }: WaitingPost = JSON.parse(queued.value);
  const rule = rules.find((one) => one.name === alert.rule && holdsIn(alert.space, one));
  const receiver = rule?.[to];
  const title = rule?.include_text ? await titleOf(alert) : undefined;
  const event = eventOf(alert, title);
  const body = JSON.stringify(to === "slack" ? slackMessageOf(alert, title) : event);
  // Another process may have a later configuration than this one.
  const failure: PostFailure | undefined = receiver
    ? await send({ ...receiver, id: event.id, body })
    : { why: "it is not configured" };

  const age = clock.now() - Date.parse(event.timestamp);
  const about = { space: alert.space, rule: alert.rule, to, event: event.id, why: failure?.why };
  if (failure && !failure.gone && age < GIVE_UP_MS) {
    log.warn(about, "an alert could not be posted, and will be again");
    const pause = Math.min(Math.max(age / 2, SHORTEST_PAUSE_MS, failure.retryAfterMs ?? 0), LONGEST_PAUSE_MS);
    return store.outbox.hold([queued.id], clock.now() + askedPauseMs(pause, Math.random()));
  }
  if (failure) log.error(about, "an alert could not be posted, and was given up");
  await store.outbox.remove([queued.id]);
}
