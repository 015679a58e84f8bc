import { abortingAfter } from "../adapters/within.ts";
import { type Config, loadConfig } from "../config/config.ts";
import type { Locations } from "../config/locations.ts";
import { distinct } from "../core/collections.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import type { Failure } from "../core/run/call.ts";
import type { EvaluatorSettings, RunSpec } from "../core/run/spec.ts";
import { oneLine } from "../core/text.ts";
import { EvaluatorCatalogue, type ProbeResult, probe } from "../evaluators/evaluators.ts";
import { openStoreOf, sqliteFileOf } from "./adapters.ts";
import { resolveBudgets } from "./budgets.ts";
import { checkConfig, resolvePolicies } from "./check-config.ts";
import { Specs } from "./specs.ts";

export interface CheckResult {
  check: string;
  status: "ok" | "warning" | "failed";
  detail: string;
  /** What to do about it, where the detail does not say. */
  fix?: string | undefined;
}

type Found = Omit<CheckResult, "check">;

const PROBE_MS = 120_000;
const LOOKUP_MS = 10_000;

const FIXES: Partial<Record<Failure["code"], string>> = {
  unauthorized: "Check the key or login, and that its account has credit and may use this model.",
  unreachable: "Check the evaluator's endpoint, and that the server is running.",
  rate_limited: "Wait, or set the evaluator's requests_per_minute or tokens_per_minute.",
  rejected: "Check the model's name, and that it is not retired. An openai endpoint usually ends in /v1.",
  timeout: "Check that the server is not overloaded, and that no firewall drops its traffic.",
  truncated: "Raise the evaluator's max_tokens.",
  crashed: "Check the evaluator's command and args, and upgrade the program.",
};

/**
 * Checks all that a configuration depends on, side by side, and gives the findings in a fixed order. Each evaluator is
 * asked one small question. `only` names the evaluators to ask, in place of those in use.
 */
export async function checkSetup(
  locations: Locations,
  env: NodeJS.ProcessEnv,
  { only, signal }: { only?: readonly string[] | undefined; signal: AbortSignal },
): Promise<CheckResult[]> {
  let config: Config;
  let catalogue: EvaluatorCatalogue;
  let inUse: string[];
  try {
    config = loadConfig(locations, env);
    catalogue = new EvaluatorCatalogue(config.judge, env);
    checkConfig(config, catalogue);
    const specs = new Specs(config, catalogue);
    const policies = resolvePolicies(config, specs);
    await resolveBudgets(config, policies, Date.now());
    inUse = evaluatorsInUse(config, [specs.resolve(specs.named()), ...policies.map(({ spec }) => spec)]);
  } catch (error) {
    return [{ check: "configuration", status: "failed", detail: messageOf(error) }];
  }
  const { kafka } = config;
  const exporting = [...config.spaces].filter(([, own]) => own.export !== config.export);
  return Promise.all([
    finding("configuration", async () => ok("valid")),
    finding("store", () => checkStore(config), "Check store.url, or that the data folder may be written to."),
    finding(
      "broker",
      async () =>
        ok(
          kafka ? await (await import("../adapters/kafka/topics.ts")).checkBroker(kafka) : "none; the bus is embedded",
        ),
      "Check kafka.brokers, and that the brokers' advertised addresses can be reached from here.",
    ),
    checkReceiver("otlp", config.export),
    ...exporting.map(([space, own]) => checkReceiver(`otlp of ${space}`, own.export)),
    ...(only ?? inUse).map((name) =>
      finding(`evaluator ${name}`, () => checkEvaluator(config, catalogue, name, signal)),
    ),
  ]);
}

/** A configured API is taken to be in use. An agent CLI is not until something names it, since asz's block lists all three. */
function evaluatorsInUse(config: Config, specs: readonly RunSpec[]): string[] {
  return distinct([
    ...specs.flatMap(({ plan }) => Object.values(plan).map(({ evaluator }) => evaluator.name)),
    ...[...config.judges.values()].flatMap(({ evaluator }) => evaluator ?? []),
    ...Object.entries(config.judge.evaluators).flatMap(([name, { kind }]) => (kind === "api" ? name : [])),
  ]);
}

async function checkStore(config: Config): Promise<Found> {
  const store = await openStoreOf(config);
  try {
    const place = config.store ? "PostgreSQL" : `SQLite at ${sqliteFileOf(config)}`;
    const parked = await store.evaluators.parked(Date.now());
    if (parked.length === 0) return ok(place);
    const causes = parked.map(({ queue, reason }) => `${queue} (${reason})`).join(", ");
    return { status: "warning", detail: `${place}; a worker has parked ${causes}` };
  } finally {
    await store.close();
  }
}

async function checkEvaluator(
  config: Config,
  catalogue: EvaluatorCatalogue,
  name: string,
  stop: AbortSignal,
): Promise<Found> {
  const settings = catalogue.settings(name);
  const evaluator = await catalogue.open(settings);
  if (!evaluator || settings.kind === "rules") return ok("needs no model");
  const patience = Math.min(config.judge.timeout, PROBE_MS);
  const probed = await abortingAfter(patience, stop, (signal) => probe(evaluator, signal));
  // Most servers have no such date, and many no list of models.
  const shutdown = await abortingAfter(LOOKUP_MS, stop, async (signal) => evaluator.shutdownDate?.(signal)).catch(
    () => undefined,
  );
  const found = findingOf(settings, probed, patience);
  if (!shutdown) return found;
  return {
    status: found.status === "failed" ? "failed" : "warning",
    detail: `${found.detail}; its shutdown_date is ${oneLine(shutdown, 40)}`,
    fix: "Move to a model that the provider still offers after that day.",
  };
}

function findingOf(settings: EvaluatorSettings, probed: ProbeResult, patience: number): Found {
  if (!probed.ok) {
    const { code, message } = probed.failure;
    const detail = code === "timeout" ? `no answer came within ${patience / 1000} s` : message;
    return { status: "failed", detail, fix: FIXES[code] };
  }
  const who = settings.model ?? settings.program;
  if (probed.tools === "used") return ok(`${who} answers and uses tools`);
  if (probed.tools === "none") return ok(`${who} answers, with no tool calling`);
  if (probed.tools === "refused")
    return { status: "warning", detail: `${who} answers, but refuses tools`, fix: "If it has none, set tools: false." };
  const fix =
    settings.kind === "api"
      ? "If it has no tool calling, set tools: false, and its prompts will hold more."
      : undefined;
  return { status: "warning", detail: `${who} answers, but did not use the tool that it needed`, fix };
}

function ok(detail: string): Found {
  return { status: "ok", detail };
}

/** An error about the configuration says what to do itself. One about an outage does not. */
async function finding(check: string, look: () => Promise<Found>, fix?: string): Promise<CheckResult> {
  try {
    return { check, ...(await look()) };
  } catch (error) {
    const explained = error instanceof AssizeError && error.code !== "unavailable";
    return { check, status: "failed", detail: messageOf(error), fix: explained ? undefined : fix };
  }
}

function checkReceiver(name: string, { otlp }: Config["export"]): ReturnType<typeof finding> {
  return finding(
    name,
    async () => {
      if (otlp) await (await import("../adapters/otlp/receiver.ts")).checkOtlp(otlp);
      return ok(otlp ? `${otlp.url.host} (${otlp.protocol}) takes what is exported` : "none; nothing is exported");
    },
    "Check export.otlp.endpoint and protocol: grpc is usually on port 4317, and http on 4318.",
  );
}
