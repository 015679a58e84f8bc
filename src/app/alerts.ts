import { z } from "zod";
import { repeat } from "../adapters/loop.ts";
import { lookAt, resolveAbandoned } from "../consumers/alerts/look.ts";
import { postAlerts } from "../consumers/alerts/posts.ts";
import { type Running, together } from "../consumers/roles.ts";
import { inEachSpace } from "../consumers/services.ts";
import { Alert, alertText } from "../core/alerts/alert.ts";
import { exactShareText } from "../core/compare/view.ts";
import { isOutage } from "../core/errors.ts";
import { concealTitle } from "../core/navigation/hiding.ts";
import { holdsIn } from "../core/spaces.ts";
import { facts } from "../core/view.ts";
import type { Assize } from "./open.ts";

const POLL_MS = 1000;
const SHORTEST_REST_MS = 5000;
/** A look reads every judged conversation of its rules. It rests so many times as long as it took. */
const REST_RATIO = 20;
const ALERTS_LISTED = 200;

/** Looks at every rule, in each space in which it holds. A rule that fails holds up no other. */
export async function lookAtRules(assize: Assize): Promise<void> {
  for (const rule of assize.config.alerts) {
    const spaces = rule.space ? [rule.space] : await assize.store.spaces.list();
    await inEachSpace(assize, spaces, (own) => lookAt(rule, own)).catch((err) => {
      if (isOutage(err)) throw err;
      assize.log.error({ rule: rule.name, err }, "an alert's rule could not be looked at");
    });
  }
  for (const name of (await assize.store.alerts.firingEverywhere()).keys()) {
    await inEachSpace(assize, await assize.store.spaces.list(), (own) => {
      const rule = assize.config.alerts.find((one) => one.name === name && holdsIn(own.store.space, one));
      return resolveAbandoned(name, rule, own);
    });
  }
}

/** Makes the next post to each receiver. Resolves to whether there were any. */
export async function postNext(assize: Assize): Promise<boolean> {
  const { alerts: rules } = assize.config;
  return (
    rules.length > 0 &&
    postAlerts(assize, { rules, send: assize.postWebhook, titleOf: (alert) => titleOf(assize, alert) })
  );
}

async function titleOf({ store, config }: Assize, { cause, space }: Alert): Promise<string | undefined> {
  const [pattern] = cause.kind === "pattern" ? await store.in(space).patterns.get([cause.pattern]) : [];
  return concealTitle(pattern?.title, config.judge);
}

/** Keeps looking at the rules, and posts what they find. */
export function startAlerts(assize: Assize): Running {
  const { clock, log } = assize;
  let nextLook = 0;
  let lastTook = 0;
  async function look(): Promise<boolean> {
    const began = clock.now();
    if (began < nextLook) return false;
    await lookAtRules(assize);
    // One slow look may be the store's hitch, or a laptop's sleep.
    const took = clock.now() - began;
    nextLook = clock.now() + Math.max(SHORTEST_REST_MS, REST_RATIO * Math.min(took, lastTook));
    lastTook = took;
    return false;
  }
  return together([look, () => postNext(assize)].map((turn) => repeat(turn, POLL_MS, log, "alerts could not go on")));
}

export const AlertList = z.object({
  rules: z.array(
    z.object({ name: z.string(), watches: z.string(), tells: z.array(z.enum(["webhook", "slack", "topic"])) }),
  ),
  alerts: z
    .array(Alert.extend({ summary: z.string() }))
    .describe(`Those that are firing, then the latest: ${ALERTS_LISTED} at most.`),
});
export type AlertList = z.infer<typeof AlertList>;

/** The rules that hold in a space, without their addresses and secrets, and its alerts. */
export async function listAlerts(assize: Assize): Promise<AlertList> {
  const { config, store, publishes } = assize;
  const rules = config.alerts
    .filter((rule) => holdsIn(store.space, rule))
    .map(({ name, when, metric, where, evaluator, webhook, slack }) => ({
      name,
      watches: facts(
        when.worse_by !== undefined && `${metric}, against the last ${when.worse_by}`,
        when.over !== undefined && `${metric} over ${exactShareText(when.over)}`,
        when.pattern && `${when.pattern.join(" and ")} patterns`,
        ...Object.entries(where).map(([key, values]) => `${key}=${values.join("|")}`),
        evaluator && `by ${evaluator}`,
      ),
      tells: ([webhook && "webhook", slack && "slack", publishes && "topic"] as const).flatMap((to) => to || []),
    }));
  const alerts: AlertList["alerts"] = [];
  for (const alert of await store.alerts.list(ALERTS_LISTED))
    alerts.push({ ...alert, summary: alertText(alert, await titleOf(assize, alert)) });
  return { rules, alerts };
}

/** How many alerts each configured rule has firing, in all spaces. */
export async function alertsFiring({ config, store }: Assize): Promise<{ rule: string; firing: number }[]> {
  const firing = config.alerts.length > 0 ? await store.alerts.firingEverywhere() : undefined;
  return config.alerts.map(({ name }) => ({ rule: name, firing: firing?.get(name) ?? 0 }));
}
