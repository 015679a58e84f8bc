import { hostname, userInfo } from "node:os";
import { type Logger, pino } from "pino";
import { EmbeddedBus } from "../adapters/embedded-bus.ts";
import type { KafkaBus } from "../adapters/kafka/bus.ts";
import { ReferenceSaver } from "../adapters/references/saver.ts";
import { webhookPoster } from "../adapters/webhooks.ts";
import type { Config } from "../config/config.ts";
import { loadConfig } from "../config/config.ts";
import type { Locations } from "../config/locations.ts";
import { Folds } from "../consumers/folds.ts";
import { newJustClosed } from "../consumers/just-closed.ts";
import type { Services } from "../consumers/services.ts";
import { administrator, type Principal } from "../core/access.ts";
import type { RunRequest } from "../core/messages.ts";
import type { PostWebhook } from "../core/ports/alerts.ts";
import type { Clock } from "../core/ports/clock.ts";
import type { Store } from "../core/ports/store.ts";
import { queueOf } from "../core/run/spec.ts";
import type { ModelChoice } from "../evaluators/choice.ts";
import { chooseEvaluator } from "../evaluators/choice.ts";
import { EvaluatorCatalogue } from "../evaluators/evaluators.ts";
import { JUDGES } from "../judges/index.ts";
import { openKafka, openStoreInMemory, openStoreOf, systemClock } from "./adapters.ts";
import { resolveBudgets } from "./budgets.ts";
import { checkConfig, resolvePolicies } from "./check-config.ts";
import { Specs } from "./specs.ts";

/** Assize put together from a configuration. Nothing is consumed until a role is started. */
export interface Assize extends Services {
  config: Config;
  /** Who is asking. Outside a request it is whoever started the process, who holds the store and so may do everything. */
  principal: Principal;
  evaluators: EvaluatorCatalogue;
  references: ReferenceSaver;
  specs: Specs;
  postWebhook: PostWebhook;
  /** With Kafka, the roles run in `serve` alone, and a command waits for them. */
  cluster: Pick<KafkaBus, "assertServed"> | undefined;
  close(): Promise<void>;
}

/** What a caller may put in place of the process's own. */
export interface OpenOptions {
  env?: NodeJS.ProcessEnv;
  clock?: Clock;
  log?: Logger;
  /** Opens a store other than the configured one. */
  store?: (() => Promise<Store>) | undefined;
}

/** The parts that follow from the policies, judges, budgets and evaluators. Throws at a mistake among those. */
export async function configure(config: Config, env: NodeJS.ProcessEnv, clock: Clock) {
  const evaluators = new EvaluatorCatalogue(config.judge, env);
  checkConfig(config, evaluators);
  const specs = new Specs(config, evaluators);
  const policies = resolvePolicies(config, specs);
  return {
    config,
    evaluators,
    specs,
    policies,
    budgets: await resolveBudgets(config, policies, clock.now()),
    references: new ReferenceSaver(config.judge.references, clock, env),
    specFor: (request: RunRequest) => specs.forRequest(request),
  };
}

/** Opens the store and the bus that a configuration names. */
export async function openAssize(config: Config, options: OpenOptions = {}): Promise<Assize> {
  const { env = process.env, clock = systemClock, log = pino({ level: "silent" }) } = options;
  const configured = await configure(config, env, clock);
  const store = await (options.store?.() ?? openStoreOf(config));
  const cluster = config.kafka && (await openKafka(config.kafka, { store, clock, log }));
  const bus = cluster ?? new EmbeddedBus(store, clock, log);
  return {
    ...configured,
    principal: administrator(localUser()),
    store,
    bus,
    cluster,
    publishes: cluster !== undefined,
    clock,
    log,
    postWebhook: webhookPoster(clock, async () => (await import("../evaluators/api/http.ts")).modelFetch(env)),
    folds: new Folds(),
    justClosed: newJustClosed(),
    judges: JUDGES,
    gapTimeoutMs: config.gap_timeout,
    leaseMs: config.judge.lease,
    async close() {
      await bus.close();
      await store.close();
    },
  };
}

/** Opens Assize for one call of the library. A library leaves no files behind unless it is told where, or must keep to a budget. */
export async function openForLibrary(
  options: Locations & ModelChoice & Pick<OpenOptions, "env">,
): Promise<{ assize: Assize; evaluator: string | undefined }> {
  const { env = process.env } = options;
  const { config, evaluator } = chooseEvaluator(loadConfig(options, env), options, env);
  // A store in memory would start every call with the whole day's budget.
  const isBudgeted = Object.entries(config.judge.evaluators).some(
    ([name, { budget }]) => budget && (!evaluator || queueOf({ name: evaluator }) === name),
  );
  const isKept = options.data || env.ASSIZE_DATA || config.store || isBudgeted;
  const store = isKept ? undefined : () => openStoreInMemory(config);
  return { assize: await openAssize(config, { env, store }), evaluator };
}

/** A container's user often has no entry in the password file, and then no name. */
function localUser(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    return `${process.getuid?.()}@${hostname()}`;
  }
}
