import { randomUUID } from "node:crypto";
import type { Attributes, Meter, MetricOptions } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { AggregationTemporality, MeterProvider, MetricReader, type ResourceMetrics } from "@opentelemetry/sdk-metrics";
import { z } from "zod";
import { Amount } from "../../core/ledger/cost.ts";
import { totalTokens, Usage } from "../../core/ledger/usage.ts";
import type { RunToExport } from "../../core/ports/exports.ts";
import type { Run } from "../../core/run/run.ts";
import { groupingOf, known, RESOURCE, SCOPE, SharedSummary } from "./attributes.ts";
import { verdictsOf } from "./events.ts";

/** Each process is its own stream of deltas, since a backend may drop points of one stream that overlap in time. */
const THIS_PROCESS = RESOURCE.merge(resourceFromAttributes({ "service.instance.id": randomUUID() }));

const TOKENS = { unit: "{token}" };
const SCORE = { advice: { explicitBucketBoundaries: [0, 0.25, 0.5, 0.75, 1, 2, 3, 4, 5, 10] } };

/** A summary that says what the conversation cost, and an outcome that says how a target ended. */
const Costed = Amount.extend({ avoidable: Usage, avoidable_money: z.number().optional() });
const Classed = z.object({ class: z.string(), sure: z.boolean().optional() });

/** Collects when it is asked to. Deltas need no memory of earlier batches, so any process can send any run. */
class BatchReader extends MetricReader {
  constructor() {
    super({ aggregationTemporalitySelector: () => AggregationTemporality.DELTA });
  }
  protected override async onShutdown(): Promise<void> {}
  protected override async onForceFlush(): Promise<void> {}
}

/** What some runs add to the metrics. `only` narrows the conversations' attributes, each of which multiplies series. */
export async function runMetricsOf(runs: readonly RunToExport[], only?: readonly string[]): Promise<ResourceMetrics> {
  const reader = new BatchReader();
  const meter = new MeterProvider({ resource: THIS_PROCESS, readers: [reader] }).getMeter(SCOPE.name);
  for (const exported of runs) {
    const { run, replaces } = exported;
    recordRun(meter, exported, groupingOf(run, only));
    if (!replaces) continue;
    recordTotals(meter, run, groupingOf(run, only), 1);
    for (const earlier of replaces) recordTotals(meter, earlier, groupingOf(earlier, only), -1);
  }
  return (await reader.collect()).resourceMetrics;
}

/** What counts once for every run. */
function recordRun(meter: Meter, exported: RunToExport, grouping: Attributes): void {
  const { run, closing, stages } = exported;
  meter.createCounter("assize.runs", { unit: "{run}" }).add(1, { ...grouping, "assize.status": closing.status });
  for (const { name, label, score, error, sure } of verdictsOf(exported)) {
    const named = { ...grouping, "gen_ai.evaluation.name": name };
    meter
      .createCounter("assize.verdicts", { unit: "{verdict}" })
      .add(
        1,
        known({ ...named, "gen_ai.evaluation.score.label": label, "assize.estimate.sure": sure, "error.type": error }),
      );
    if (score !== undefined && !error) meter.createHistogram("assize.score", SCORE).record(score, named);
  }
  for (const { evaluator, usage, cost } of stages) {
    const by = { ...grouping, "assize.evaluator": evaluator };
    if (usage) meter.createCounter("assize.judging.tokens", TOKENS).add(totalTokens(usage), by);
    if (cost?.money !== undefined)
      meter.createCounter("assize.judging.cost").add(cost.money, { ...by, "assize.currency": run.prices.currency });
  }
}

/** What counts once for a conversation, however often it is judged: a run adds its figures, or has them taken back. */
function recordTotals(meter: Meter, { closing, prices }: Run, grouping: Attributes, sign: 1 | -1): void {
  const add = (name: string, value: number | undefined, options: MetricOptions, attributes?: Attributes): void => {
    if (value !== undefined) meter.createUpDownCounter(name, options).add(sign * value, { ...grouping, ...attributes });
  };
  add("assize.conversations", 1, { unit: "{conversation}" });
  for (const outcome of closing?.outcomes.flatMap((frame) => Classed.safeParse(frame).data ?? []) ?? [])
    add(
      "assize.outcomes",
      1,
      { unit: "{target}" },
      known({ "assize.outcome": outcome.class, "assize.estimate.sure": outcome.sure }),
    );
  for (const [kind, count] of Object.entries(SharedSummary.parse(closing?.summary).conduct ?? {}))
    if (count > 0) add("assize.breaches", count, { unit: "{breach}" }, { "assize.conduct.kind": kind });

  const spent = Costed.safeParse(closing?.summary).data;
  // With no call whose usage is known, a cost of zero would be a guess.
  if (!spent || spent.calls === spent.unknown) return;
  const currency = { "assize.currency": prices.currency };
  add("assize.conversation.tokens", totalTokens(spent.usage), TOKENS);
  add("assize.conversation.avoidable_tokens", totalTokens(spent.avoidable), TOKENS);
  add("assize.conversation.cost", spent.money, {}, currency);
  add("assize.conversation.avoidable_cost", spent.avoidable_money, {}, currency);
}
