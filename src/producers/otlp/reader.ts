import { DEFAULT_ATTRIBUTES } from "../../config/otlp.ts";
import { AssizeError } from "../../core/errors.ts";
import { fieldsOf } from "../../core/json.ts";
import { ConversationDraft } from "../draft.ts";
import type { InputFile, Reader } from "../reader.ts";
import { spansByConversation, transcriptOf } from "./conversations.ts";
import { readEvents } from "./events.ts";
import { readSpanEvaluations } from "./feedback.ts";
import { recordsIn, spansIn } from "./request.ts";
import { readSpans, type Span } from "./span.ts";
import { CAUSES, type Cause, causesIn } from "./unread.ts";

/** Traces in OTLP/JSON, as the Collector's file exporter and Grafana Tempo write them. A trace may span files. */
export const otlpTraces: Reader = {
  name: "OTLP traces",
  recognises(value) {
    const { resourceSpans, batches, resourceLogs } = requestIn(value);
    return [resourceSpans, batches, resourceLogs].some(Array.isArray);
  },
  *read(files, { otlpAttributes } = { otlpAttributes: DEFAULT_ATTRIBUTES }) {
    const causes = new Set<Cause>();
    const all = files.flatMap((file) => [...spansOf(file, otlpAttributes, causes)]);
    const conversations = spansByConversation(all);
    // What one request lacks, another may hold.
    if (all.some(({ role, input }) => role !== "tool" && input.length > 0)) causes.delete("no_messages");
    const placed = new Set([...conversations.values()].flatMap((spans) => spans.map(({ id }) => id)));
    if (all.some(({ feedback, id }) => feedback && !placed.has(id))) causes.add("unmatched_evaluation");
    for (const cause of causes) files[0]?.report(undefined, CAUSES[cause].why, "warning");
    if (conversations.size === 0) {
      files[0]?.report(
        undefined,
        "no span shows an agent's work under the GenAI or OpenInference conventions",
        "warning",
      );
    }
    for (const [id, spans] of conversations) {
      const { steps, attributes, title } = transcriptOf(spans);
      const draft = new ConversationDraft(id, attributes);
      draft.title = title;
      for (const step of steps) draft.add(step);
      yield* draft.take();
    }
  },
};

/** Tempo's query API puts the request under `trace`. */
function requestIn(value: unknown) {
  return fieldsOf(fieldsOf(value).trace ?? value);
}

function* spansOf(file: InputFile, kept: readonly string[], causes: Set<Cause>): Generator<Span> {
  for (const { value, line } of file.entries()) {
    try {
      const spans = spansIn(requestIn(value));
      const records = recordsIn(requestIn(value));
      for (const fault of [...spans.faults, ...records.faults]) file.report(line, fault);
      const read = readSpans(spans.items, kept);
      const events = readEvents(records.items, kept);
      const evaluations = readSpanEvaluations(spans.items);
      for (const cause of [...causesIn(spans.items, read), ...events.causes, ...evaluations.causes]) causes.add(cause);
      yield* evaluations.spans;
      yield* read;
      yield* events.spans;
    } catch (error) {
      if (!(error instanceof AssizeError)) throw error;
      file.report(line, error.message);
    }
  }
}
