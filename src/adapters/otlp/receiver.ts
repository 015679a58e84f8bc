import {
  LogsExporterMetricsHelper,
  MetricsExporterMetricsHelper,
  ProtobufLogsSerializer,
  ProtobufMetricsSerializer,
  ProtobufTraceSerializer,
  TraceExporterMetricsHelper,
} from "@opentelemetry/otlp-transformer";
import type { OtlpSettings } from "../../config/export.ts";
import { cutByWeight } from "../../core/collections.ts";
import { AssizeError } from "../../core/errors.ts";
import type { Receiver, ReceiverReply } from "../../core/ports/exports.ts";
import { runRecord } from "../../core/run/run.ts";
import { sendJudgments } from "./asz-judgments.ts";
import { eventsOf } from "./events.ts";
import { runMetricsOf } from "./metrics.ts";
import { spansOf } from "./spans.ts";
import { post, type Wire } from "./transport.ts";

const TRACES = { signal: "traces", serializer: ProtobufTraceSerializer, helper: TraceExporterMetricsHelper } as const;
const LOGS = { signal: "logs", serializer: ProtobufLogsSerializer, helper: LogsExporterMetricsHelper } as const;
const METRICS = {
  signal: "metrics",
  serializer: ProtobufMetricsSerializer,
  helper: MetricsExporterMetricsHelper,
} as const;

/** Of attributes as JSON. It leaves a request well under the 4 MiB that a gRPC receiver takes by default. */
const REQUEST_WEIGHT = 1024 * 1024;

export function otlpReceiver(settings: OtlpSettings): Receiver {
  const { signals, timeout, include_text, metric_attributes } = settings;
  return {
    signals,
    timeoutMs: timeout,
    async send(signal, runs) {
      switch (signal) {
        case "traces":
          return postAll(
            settings,
            TRACES,
            runs.flatMap((run) => spansOf(run, include_text)),
          );
        case "logs":
          return postAll(
            settings,
            LOGS,
            runs.flatMap((run) => eventsOf(run, include_text)),
          );
        case "sj":
          return sendJudgments(
            runs.map(({ run, stages }) => runRecord(run, stages)),
            (records) => post(settings, LOGS, records),
          );
        case "metrics":
          return post(settings, METRICS, await runMetricsOf(runs, metric_attributes));
      }
    },
  };
}

/** Sends an empty request for each signal. Throws, in one line, if the endpoint does not confirm one. */
export async function checkOtlp(settings: OtlpSettings): Promise<void> {
  const empty = {
    traces: () => post(settings, TRACES, []),
    logs: () => post(settings, LOGS, []),
    sj: () => post(settings, LOGS, []),
    metrics: async () => post(settings, METRICS, await runMetricsOf([])),
  };
  for (const signal of settings.signals) {
    const { type, why } = await empty[signal]();
    const endpoint = `${settings.url.host} (${settings.protocol})`;
    if (type === "unreachable") throw new AssizeError("unavailable", `cannot reach ${endpoint}: ${why}`);
    if (type === "refused") throw new AssizeError("bad_config", `${endpoint} refuses ${signal}: ${why}`);
  }
}

/** Stops at the first request that is not confirmed. Those before it are then sent again, under the same ids. */
async function postAll<Item extends { attributes: object }>(
  settings: OtlpSettings,
  wire: Wire<Item[]>,
  items: readonly Item[],
): Promise<ReceiverReply> {
  const all: ReceiverReply = { type: "confirmed", dropped: 0 };
  for (const some of cutByWeight(items, REQUEST_WEIGHT, ({ attributes }) => JSON.stringify(attributes).length)) {
    const reply = await post(settings, wire, some);
    if (reply.type !== "confirmed") return reply;
    all.dropped += reply.dropped;
    all.why ??= reply.why;
  }
  return all;
}
