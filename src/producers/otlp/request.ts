import { z } from "zod";
import { readAs } from "../../core/bounded.ts";
import { AssizeError, issuesText } from "../../core/errors.ts";
import { fieldsOf, itemsOf, timeOf } from "../../core/json.ts";
import { checkPartCounts } from "../../core/limits.ts";
import { OWN_WORK } from "../../core/ports/tracer.ts";
import { hexId, KeyValues, plainValue, type Values } from "./values.ts";

const list = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? "");
const id = text.transform(hexId).pipe(z.string().max(64));

/** Nanoseconds as milliseconds. Some exports write them as JSON numbers, so both spellings are rounded alike. */
const time = z
  .union([z.string(), z.number()])
  .nullish()
  .transform((nanos) => Number(nanos ?? 0) / 1e6)
  .pipe(
    z
      .number()
      .min(0)
      .max(2 ** 64 / 1e6),
  );

const resource = z.object({ attributes: KeyValues }).nullish();

const WireSpan = z.object({
  traceId: id.pipe(z.string().min(1, "is missing")),
  spanId: id.pipe(z.string().min(1, "is missing")),
  parentSpanId: id,
  name: text,
  startTimeUnixNano: time,
  endTimeUnixNano: time,
  attributes: KeyValues,
  events: list(z.object({ name: text, attributes: KeyValues })),
  status: z.object({ code: z.union([z.number(), z.string()]).nullish(), message: text }).nullish(),
});

/** A span as it was sent, with its resource's attributes. */
export type WireSpan = z.infer<typeof WireSpan> & { resource: Values };

const scopes = list(z.object({ spans: list(z.unknown()) }));
const resources = list(z.object({ resource, scopeSpans: scopes, instrumentationLibrarySpans: scopes }));
/** `batches` and `instrumentationLibrarySpans` are the names in Grafana Tempo's exports. */
const TracesRequest = z.object({ resourceSpans: resources, batches: resources });

const WireRecord = z
  .object({
    traceId: id,
    spanId: id,
    timeUnixNano: time,
    observedTimeUnixNano: time,
    eventName: text,
    attributes: KeyValues,
    body: z
      .unknown()
      .optional()
      .transform((body) => plainValue(body)),
  })
  .transform(({ observedTimeUnixNano: observed, ...record }) => {
    const stated = Math.max(0, Date.parse(timeOf(record.attributes["event.timestamp"]) ?? ""));
    return { ...record, timeUnixNano: record.timeUnixNano || stated || observed };
  });

/** A log record as it was sent, with its resource's attributes. */
export type WireRecord = z.infer<typeof WireRecord> & { resource: Values };

const LogsRequest = z.object({
  resourceLogs: list(z.object({ resource, scopeLogs: list(z.object({ logRecords: list(z.unknown()) })) })),
});

/** Whether a record names the span that it was emitted in. */
export function isPlaced({ traceId, spanId }: Pick<WireRecord, "traceId" | "spanId">): boolean {
  return /[^0]/.test(traceId) && /[^0]/.test(spanId);
}

/** What a request holds, and why each item that is left out could not be read. */
export interface Unpacked<Item> {
  items: Item[];
  faults: string[];
}

/** The spans of a traces request in the shape of OTLP/JSON, but for those of Assize's own work. */
export function spansIn(request: unknown): Unpacked<WireSpan> {
  const { resourceSpans, batches } = envelope(TracesRequest, request);
  const groups = [...resourceSpans, ...batches].map((group) => ({
    resource: group.resource?.attributes ?? {},
    items: [...group.scopeSpans, ...group.instrumentationLibrarySpans].flatMap(({ spans }) => spans),
  }));
  return unpack(
    "span",
    WireSpan,
    groups.filter(({ resource }) => !resource[OWN_WORK]),
  );
}

/** The records of a logs request in the shape of OTLP/JSON. */
export function recordsIn(request: unknown): Unpacked<WireRecord> {
  const groups = envelope(LogsRequest, request).resourceLogs.map((group) => ({
    resource: group.resource?.attributes ?? {},
    items: group.scopeLogs.flatMap(({ logRecords }) => logRecords),
  }));
  return unpack("log record", WireRecord, groups);
}

/** The keys of the lists that lead down from a request: to resources, scopes, spans or records, and events. */
const LEVELS = [
  ["resourceSpans", "batches", "resourceLogs"],
  ["scopeSpans", "instrumentationLibrarySpans", "scopeLogs"],
  ["spans", "logRecords"],
  ["events"],
];

/** Refuses a request with too many parts, each of which costs far more to read than a plain value. */
function checkParts(request: unknown): void {
  let parts = 0;
  let spans = 0;
  const visit = (part: unknown, level: number): void => {
    for (const key of LEVELS[level] ?? []) {
      const items = itemsOf(fieldsOf(part)[key]);
      parts += items.length;
      if (key === "spans" || key === "logRecords") spans += items.length;
      checkPartCounts(parts, spans);
      for (const item of items) visit(item, level + 1);
    }
  };
  visit(request, 0);
}

function envelope<Shape>(schema: z.ZodType<Shape>, request: unknown): Shape {
  checkParts(request);
  const parsed = readAs(schema, request);
  if (parsed.success) return parsed.data;
  throw new AssizeError("bad_input", `not an OTLP request: ${issuesText(parsed.error)}`);
}

/** More than are ever shown. Finding the words for a fault takes far longer than finding that there is one. */
const FAULTS_WORDED = 20;

function unpack<Item>(
  noun: string,
  schema: z.ZodType<Item>,
  groups: readonly { resource: Values; items: unknown[] }[],
): Unpacked<Item & { resource: Values }> {
  const unpacked: Unpacked<Item & { resource: Values }> = { items: [], faults: [] };
  let number = 0;
  for (const { resource, items } of groups) {
    for (const item of items) {
      number += 1;
      const worded = unpacked.faults.length < FAULTS_WORDED;
      const parsed = worded || z.validate(schema, item) ? readAs(schema, item) : undefined;
      if (parsed?.success) unpacked.items.push({ ...parsed.data, resource });
      else unpacked.faults.push(`${noun} ${number}: ${parsed ? issuesText(parsed.error) : "cannot be read"}`);
    }
  }
  return unpacked;
}
