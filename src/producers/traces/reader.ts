import { type Trace, withoutGroundTruth } from "../../core/conversation/flat-trace.ts";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { digestOf } from "../../core/digest.ts";
import { fieldsOf, idOf, isObject, itemsOf } from "../../core/json.ts";
import type { Found, Reader } from "../reader.ts";
import { tracesIn } from "./load.ts";
import { recordTrace } from "./records.ts";

const EVENTS: unknown[] = ["run_start", "prompt_sent", "response_received", "completion_received", "agent_output"];

/** Traces that are only text, as conversations of two steps: the task, and all that followed. */
export const flatTraces: Reader = {
  name: "AdaMAST traces",
  recognises: (value) =>
    EVENTS.includes(fieldsOf(value).event) ||
    [value, ...itemsOf(fieldsOf(value).traces)].filter(isObject).some((record) => recordTrace(record, "", 0)),
  groups: (files) => files.map((file) => [file]),
  *read(files) {
    for (const file of files)
      for (const trace of tracesIn(file).map(withoutGroundTruth))
        yield conversationOf(idOf(trace.problem_id) ?? file.stem, trace);
  },
};

function conversationOf(id: string, { task, raw_trajectory }: Trace): Found {
  const steps: RecordedStep[] = [
    ...(task ? [{ id: "task", kind: "input" as const, text: task }] : []),
    { id: "trajectory", kind: "reply", text: raw_trajectory },
  ];
  // A store may have another attempt at one problem under its digest.
  const also = [`${id}@${digestOf([task, raw_trajectory]).slice(0, 8)}`];
  return { type: "conversation", id, rounds: [{ v: 1, conversation: id, steps }], matching: { steps: "named", also } };
}
