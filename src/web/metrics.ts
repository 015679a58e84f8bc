import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import type { BudgetStatus } from "../app/budgets.ts";
import type { Assize } from "../app/open.ts";
import { readBacklogs } from "../app/status.ts";
import type { RunFigures } from "../core/analytics/run-figures.ts";
import { UNITS } from "../core/budgets/budget.ts";
import { distinct } from "../core/collections.ts";
import { callsTopic } from "../core/messages.ts";
import type { ExportSignal, ReceiverReply } from "../core/ports/exports.ts";
import type { Backlog, Parking } from "../core/ports/store.ts";
import type { Meter } from "../core/ports/tracer.ts";
import type { StageHeader, Status } from "../core/run/record.ts";
import { type Route, route } from "./route.ts";

const TOKEN_KINDS = ["in", "out", "cache_read", "cache_write"] as const;

/** Every label of a result comes from a fixed set. None is an attribute, a space or a model. */
const OF_A_RESULT = ["judged_by", "by_signal"];

type Observe = (name: keyof typeof GAUGES, value: number, labels?: Record<string, string>) => void;

/** Read from the store and the bus at each scrape, so every process gives the same for the whole system. */
const GAUGES = {
  up: ["Whether the store or the bus answered this scrape.", "part"],
  lag_messages: ["Messages that wait on a topic.", "topic"],
  calls_in_flight: ["Calls that workers are making.", "evaluator"],
  calls_waiting: ["Calls that wait for a worker or for their next attempt.", "evaluator"],
  evaluator_parked: ["Whether an evaluator's calls wait because it is down or refuses its key.", "evaluator"],
  budget_limit: ["What a budget allows in a day.", "budget", "unit"],
  budget_spent: ["What has been used of a budget today.", "budget", "unit"],
  budget_exhausted: ["Whether a budget has too little left for another run today.", "budget"],
  deferred_runs: ["Runs that wait for a budget before they open.", "budget"],
  open_runs: ["Runs that have not closed."],
  oldest_open_run_age_seconds: ["How long the oldest open run has been open; 0 if none is."],
  held_conversations: ["Conversations that wait for a missing round."],
  dead_letters: ["Dead letters that have been neither replayed nor discarded."],
  alerts_firing: ["Alerts that have fired and not resolved.", "rule"],
  unexported_runs: ["Closed runs that the OTLP receiver does not have.", "state"],
} as const;

export class Metrics implements Meter {
  readonly #registry = new Registry();
  readonly #rounds = this.#counter("rounds", "Rounds that moved a head.");
  readonly #runs = this.#counter("runs_closed", "Runs that closed.", "judge", "status");
  readonly #judged = this.#counter(
    "judgments",
    "Whole runs, by whether they found a failure.",
    ...OF_A_RESULT,
    "result",
  );
  readonly #outcomes = this.#counter("target_outcomes", "Their targets, by how each ended.", ...OF_A_RESULT, "outcome");
  readonly #breaches = this.#counter("breaches", "The breaches of conduct that they found.", ...OF_A_RESULT, "kind");
  readonly #spend = this.#counter("spend", "Money spent on judging, as stages end.", "evaluator", "currency");
  readonly #tokens = this.#counter("spend_tokens", "Tokens spent on judging, as stages end.", "evaluator", "kind");
  readonly #unpriced = this.#counter("spend_unknown_requests", "Requests with no price or no usage.", "evaluator");
  readonly #exports = this.#counter("exports", "Runs sent over OTLP, by the reply.", "signal", "reply");
  readonly #dropped = this.#counter("export_dropped_items", "Items that the receiver confirmed but dropped.", "signal");

  constructor(private readonly assize: Assize) {}

  roundsLanded(count: number): void {
    this.#rounds.inc(count);
  }

  stageEnded({ evaluator, cost }: StageHeader): void {
    if (!cost) return;
    for (const kind of TOKEN_KINDS) this.#tokens.inc({ evaluator, kind }, cost.usage[kind]);
    if (cost.money !== undefined) this.#spend.inc({ evaluator, currency: cost.currency }, cost.money);
    this.#unpriced.inc({ evaluator }, cost.unpriced + cost.unknown);
  }

  runClosed(judge: string, status: Status): void {
    this.#runs.inc({ judge, status });
  }

  judged({ judgedBy, sample, signals, result, counts, findings }: RunFigures): void {
    const labels = { judged_by: judgedBy, by_signal: String(sample === undefined && Boolean(signals?.length)) };
    const found = result?.failed ? "failed" : counts?.verdicts ? "not_failed" : "no_verdict";
    // Prometheus sees no rise in a series that is new, so the first failure would not show.
    for (const one of ["failed", "not_failed", "no_verdict"])
      this.#judged.inc({ ...labels, result: one }, Number(one === found));
    for (const { kind, label, count = 0 } of findings) {
      if (kind === "target") this.#outcomes.inc({ ...labels, outcome: label ?? "" });
      if (kind === "conduct") this.#breaches.inc({ ...labels, kind: label ?? "" }, count);
    }
  }

  exported(signal: ExportSignal, reply: ReceiverReply, runs: number): void {
    this.#exports.inc({ signal, reply: reply.type }, runs);
    if (reply.type === "confirmed") this.#dropped.inc({ signal }, reply.dropped);
  }

  get route(): Route {
    return route({
      method: "get",
      path: "/metrics",
      summary: "Metrics for Prometheus",
      needs: "administrator",
      responses: { 200: { description: "The text exposition format." } },
      handle: async (context) => {
        const all = Registry.merge([this.#registry, await this.#gauges(), processMetrics()]);
        return context.body(await all.metrics(), 200, { "content-type": all.contentType });
      },
    });
  }

  #counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `assize_${name}_total`, help, labelNames, registers: [this.#registry] });
  }

  /** New for each scrape: what cannot be read is then absent, not stale or zero. */
  async #gauges(): Promise<Registry> {
    const registry = new Registry();
    const gauges = new Map<string, Gauge>();
    const observe: Observe = (name, value, labels = {}) => {
      const [help, ...labelNames] = GAUGES[name];
      const gauge = gauges.get(name) ?? new Gauge({ name: `assize_${name}`, help, labelNames, registers: [registry] });
      gauges.set(name, gauge);
      gauge.set(labels, value);
    };
    const { lag, stored } = await readBacklogs(this.assize);
    observe("up", Number(lag !== undefined), { part: "bus" });
    observe("up", Number(stored !== undefined), { part: "store" });
    if (lag) this.#observeLag(observe, lag);
    if (stored) {
      const [backlog, parked, budgets, alerts] = stored;
      for (const { rule, firing } of alerts) observe("alerts_firing", firing, { rule });
      this.#observeBacklog(observe, backlog, parked);
      for (const budget of budgets) observeBudget(observe, budget);
    }
    return registry;
  }

  #observeLag(observe: Observe, lag: Record<string, number>): void {
    const consumed = ["rounds", "run-requests", "stage-results", ...this.assize.evaluators.queues.map(callsTopic)];
    for (const topic of distinct([...consumed, ...Object.keys(lag)]))
      observe("lag_messages", lag[topic] ?? 0, { topic });
  }

  #observeBacklog(observe: Observe, backlog: Backlog, parked: readonly Parking[]): void {
    const { clock, config, evaluators } = this.assize;
    const now = clock.now();
    for (const evaluator of distinct([...evaluators.queues, ...backlog.calls.map(({ queue }) => queue)])) {
      const { inFlight = 0, waiting = 0 } = backlog.calls.find(({ queue }) => queue === evaluator) ?? {};
      observe("calls_in_flight", inFlight, { evaluator });
      observe("calls_waiting", waiting, { evaluator });
      observe("evaluator_parked", Number(parked.some(({ queue }) => queue === evaluator)), { evaluator });
    }
    observe("open_runs", backlog.openRuns);
    observe("oldest_open_run_age_seconds", Math.max(0, now - (backlog.oldestOpenedAt ?? now)) / 1000);
    observe("held_conversations", backlog.gaps);
    observe("dead_letters", backlog.deadLetters);
    if (![config, ...config.spaces.values()].some((settings) => settings.export.otlp)) return;
    observe("unexported_runs", backlog.unsent, { state: "waiting" });
    observe("unexported_runs", backlog.refused, { state: "refused" });
  }
}

function observeBudget(observe: Observe, { budget, limits, spent, exhausted, deferred }: BudgetStatus): void {
  for (const unit of UNITS) {
    const limit = limits[unit];
    if (limit === undefined) continue;
    observe("budget_limit", limit, { budget, unit });
    observe("budget_spent", spent[unit], { budget, unit });
  }
  observe("budget_exhausted", Number(exhausted), { budget });
  observe("deferred_runs", deferred, { budget });
}

let ofProcess: Registry | undefined;

/** Memory, processor time and event-loop delay. Their monitors never stop, so a process has only one set. */
function processMetrics(): Registry {
  if (!ofProcess) {
    ofProcess = new Registry();
    collectDefaultMetrics({ register: ofProcess });
  }
  return ofProcess;
}
