import { derivedId } from "../digest.ts";

/** A span's place in a trace. */
export interface SpanIds {
  traceId: string;
  spanId: string;
}

/** The header that carries W3C trace context, on HTTP requests and on messages alike. */
export const TRACE_HEADER = "traceparent";

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}$/;

/**
 * The span of a run, or of a stage or a call in it. A run's id is its trace's, and the rest is derived, so a message
 * can name a span long before it is exported, and exporting twice gives the same spans.
 */
export function runSpanOf(run: string, ...part: [] | ["stage" | "call", string]): SpanIds {
  return { traceId: run, spanId: derivedId("span", run, ...part).slice(0, 16) };
}

export function traceHeaders({ traceId, spanId }: SpanIds): Record<string, string> {
  return { [TRACE_HEADER]: `00-${traceId}-${spanId}-01` };
}

/** The span that a `traceparent` names, if it is well formed. */
export function parseTraceparent(traceparent: string | undefined): SpanIds | undefined {
  const [, traceId, spanId] = TRACEPARENT.exec(traceparent ?? "") ?? [];
  return traceId && spanId ? { traceId, spanId } : undefined;
}

/** The trace context among some headers. One that is not well formed is dropped, as the standard asks. */
export function traceparentIn(headers: Readonly<Record<string, string>>): string | undefined {
  return parseTraceparent(headers[TRACE_HEADER]) && headers[TRACE_HEADER];
}
