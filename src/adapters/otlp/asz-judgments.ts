import { millisToHrTime } from "@opentelemetry/core";
import { resourceFromAttributes } from "@opentelemetry/resources";
import type { ReadableLogRecord } from "@opentelemetry/sdk-logs";
import { cutByWeight } from "../../core/collections.ts";
import { sha256 } from "../../core/digest.ts";
import { countOf, fieldsOf } from "../../core/json.ts";
import type { ReceiverReply } from "../../core/ports/exports.ts";
import type { RunRecord } from "../../core/run/record.ts";
import { byteLength } from "../../core/text.ts";
import { type StageFile, stageFiles } from "../../judges/conversation/sj.ts";
import { JudgedRun } from "../../judges/conversation/view/judged.ts";
import { known } from "./attributes.ts";

/** Of bodies. It leaves a request under the 4 MiB that a gRPC receiver takes by default. */
const REQUEST_BYTES = 3 * 1024 * 1024;
const INFO = 9;
/** The counts of a close's summary that its record repeats. */
const COUNTS = ["targets", "achieved", "partly", "not_achieved", "cannot_verify"];

/** SkyWalking routes log records by `service.layer`, and knows asz's by this scope. */
const RESOURCE = resourceFromAttributes({ "service.name": "assize", "service.layer": "AI_AGENT" });
const SCOPE = { name: "github.com/apache/skywalking-ai-sessionizer" };

/**
 * Sends the `sj/1` files of the conversation judge's runs as asz does, a log record a file. A close tells the receiver
 * that its run is whole, so the closes go only when it has taken every other file.
 */
export async function sendJudgments(
  runs: readonly RunRecord[],
  post: (records: ReadableLogRecord[]) => Promise<ReceiverReply>,
): Promise<ReceiverReply> {
  const files = runs.filter((run) => JudgedRun.of(run)).flatMap(stageFiles);
  const closes = files.filter(({ header }) => header.stage === "close");
  const stages = files.filter(({ header }) => header.stage !== "close");
  const requests = [stages, closes].flatMap((some) => cutByWeight(some, REQUEST_BYTES, ({ text }) => byteLength(text)));
  for (const request of requests) {
    const reply = await post(request.map(recordOf));
    if (reply.type !== "confirmed") return reply;
    if (reply.dropped > 0)
      return { type: "refused", final: true, why: reply.why ?? "the receiver dropped a stage file" };
  }
  return { type: "confirmed", dropped: 0 };
}

function recordOf({ name, header, text }: StageFile): ReadableLogRecord {
  const { session, conversation, run, stage, status, head, evaluator, summary, finished } = header;
  const time = millisToHrTime(Date.parse(finished));
  const facts = {
    format: "sj",
    "format.version": header.schema,
    file: `${session}/judgments/j${String(run).padStart(6, "0")}/${name}`,
    "file.kind": "judgment",
    "file.digest": sha256(text),
    lines: text.split("\n").length - 1,
    session,
    conversation,
    "judgment.run": run,
    "judgment.stage": stage,
    "judgment.status": status,
    "judgment.head.round": head.round,
    "judgment.head.digest": head.digest,
    "judgment.evaluator": evaluator.name,
    "judgment.evaluator.kind": evaluator.kind,
    "judgment.evaluator.program": evaluator.program,
    "judgment.evaluator.model": evaluator.model,
    ...Object.fromEntries(COUNTS.map((name) => [`judgment.${name}`, countOf(fieldsOf(summary)[name])])),
  };
  return {
    hrTime: time,
    hrTimeObserved: time,
    severityNumber: INFO,
    severityText: "INFO",
    body: text,
    attributes: known(Object.fromEntries(Object.entries(facts).map(([key, value]) => [`asz.${key}`, value]))),
    resource: RESOURCE,
    instrumentationScope: SCOPE,
    droppedAttributesCount: 0,
  };
}
