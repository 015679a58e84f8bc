import {
  type Reconfigurable,
  type Running,
  startCoordinator,
  startTrigger,
  startWorker,
  together,
  watchTimers,
} from "../consumers/roles.ts";
import type { TimerHandler } from "../consumers/timers.ts";
import { startStrandedSweep } from "../consumers/worker/stranded-calls.ts";
import { distinct } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import { queueOf } from "../core/run/spec.ts";
import { onSessionsDue } from "../producers/asz/push.ts";
import { onSpansFiled } from "../producers/otlp/filed.ts";
import { onTracesDue } from "../producers/otlp/inbox.ts";
import { startAlerts } from "./alerts.ts";
import { adoptPrices, startAnalytics } from "./analytics.ts";
import { wakeAffordable, wakeDeferred } from "./budgets.ts";
import { startCatalogue } from "./catalogue.ts";
import { Exporters } from "./exporters.ts";
import { startFoldSweep, startRetention } from "./forgetting.ts";
import type { Assize } from "./open.ts";
import { settingsOf } from "./spaces.ts";

export const ROLES = ["trigger", "coordinator", "worker", "exporter", "web"] as const;
export type Role = (typeof ROLES)[number];

/** Under the 30 seconds that orchestrators allow between SIGTERM and SIGKILL. */
const GRACE_MS = 20_000;

/** Starts the consumers of some roles, by default all. If one cannot start, the others are stopped. */
export async function startConsumers(
  assize: Assize,
  named?: readonly Role[],
  queues: readonly string[] = usualQueues(assize),
): Promise<Reconfigurable> {
  const roles = named ?? ROLES;
  let served = queues;
  let { budgets } = assize;
  let worker: Reconfigurable | undefined;
  let exporters: Exporters | undefined;
  const started: Running[] = [];
  try {
    started.push(startFoldSweep(assize));
    if (roles.includes("trigger")) started.push(await startTrigger(assize), startInbox(assize));
    if (roles.includes("coordinator")) {
      started.push(await startCoordinator(assize));
      await wakeAffordable(assize);
      started.push(await startAnalytics(assize));
      started.push(startRetention(assize), startCatalogue(assize), startAlerts(assize));
    }
    if (roles.includes("worker")) {
      worker = await startWorker(assize, queues, GRACE_MS);
      started.push(worker);
    }
    if (roles.includes("coordinator")) started.push(startStrandedSweep(assize));
    else if (roles.includes("worker")) started.push(startStrandedSweep(assize, () => served));
    if (roles.includes("exporter")) {
      exporters = new Exporters(assize);
      started.push(exporters);
      await exporters.reconfigure();
      if (named && exporters.isIdle) assize.log.warn("the exporter has nothing to do, since export.otlp is not set");
    }
  } catch (error) {
    await together(started).stop();
    throw error;
  }
  return {
    ...together(started),
    async reconfigure(wanted) {
      served = distinct([...served, ...wanted]);
      await worker?.reconfigure(wanted);
      await exporters?.reconfigure();
      if (!roles.includes("coordinator")) return;
      await adoptPrices(assize);
      await wakeDeferred(assize, budgets);
      budgets = assize.budgets;
    },
  };
}

/** Starts making rounds of the spans and asz files that any web process has stored. */
function startInbox(assize: Assize): Running {
  const trace: TimerHandler = (tx, ...rest) => onTracesDue(settingsOf({ ...assize, store: tx }).otlp)(tx, ...rest);
  return watchTimers(assize, { trace, filed: onSpansFiled, asz: onSessionsDue }, undefined);
}

/** An evaluator that is asked for by name must be usable now, or the worker would take its calls only to fail them. */
export async function queuesFor(assize: Assize, roles: readonly Role[], names?: readonly string[]): Promise<string[]> {
  const { evaluators } = assize;
  if (!roles.includes("worker")) {
    if (names) throw new AssizeError("bad_usage", "--evaluators needs the worker role.");
    return [];
  }
  for (const name of names ?? []) {
    if (!evaluators.queues.includes(name))
      throw new AssizeError("bad_usage", `"${name}" is not an evaluator. Known: ${evaluators.queues.join(", ")}.`);
    if (evaluators.names.includes(name)) await evaluators.assertUsable(evaluators.settings(name));
  }
  return [...(names ?? usualQueues(assize))];
}

/** On Kafka a queue costs a topic and a group, and no command can name an evaluator that the configuration does not. */
function usualQueues({ evaluators, cluster, config }: Assize): string[] {
  if (!cluster) return evaluators.queues;
  const chosen = [
    ...Object.values(config.judge.plan),
    ...[...config.judges.values(), ...config.policies].flatMap(({ evaluator }) => evaluator ?? []),
    ...config.policies.flatMap(({ plan = {} }) => Object.values(plan)),
  ];
  return distinct([...evaluators.names, ...chosen.map((name) => queueOf({ name }))]);
}
