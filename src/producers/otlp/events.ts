import { groupBy, lastOfEach } from "../../core/collections.ts";
import { derivedId, digestOf } from "../../core/digest.ts";
import { fieldsOf } from "../../core/json.ts";
import { checkCount, LIMITS } from "../../core/limits.ts";
import { readAgentEvent } from "./agent-events.ts";
import { EVALUATION_EVENT, readEvaluation } from "./feedback.ts";
import type { WireRecord, WireSpan } from "./request.ts";
import { isPlaced } from "./request.ts";
import { conversationOf, DETAILS_EVENT, readSpan, readSpans, type Span } from "./span.ts";
import type { Cause } from "./unread.ts";
import { asText, fromEvents, HIDDEN } from "./utterances.ts";

const MESSAGE_EVENT = /^gen_ai\.(\w+\.message|choice|content\.(prompt|completion))$/;
const EXCHANGE = "event";

const nameOf = ({ eventName, attributes }: WireRecord): string => eventName || asText(attributes["event.name"]);

/** What log records say of an agent's work, as spans, and why any that should have said something did not. */
export function readEvents(
  records: readonly WireRecord[],
  kept: readonly string[],
): { spans: Span[]; causes: Cause[] } {
  const spans: Span[] = [];
  const causes: Cause[] = [];
  const exchanges: WireSpan[] = [];
  const messages: WireRecord[] = [];
  for (const record of records) {
    if (record.resource["service.name"] === "assize") continue;
    const name = nameOf(record);
    const values = { ...fieldsOf(record.body), ...record.attributes };
    const isEvaluation = name === EVALUATION_EVENT;
    const logged = isEvaluation
      ? readEvaluation({ ...record, attributes: values, time: record.timeUnixNano })
      : readAgentEvent(record, kept);
    if (typeof logged === "string") causes.push(logged);
    else if (logged) spans.push(logged);
    else if (isEvaluation) continue;
    else if (name === DETAILS_EVENT || values["gen_ai.input.messages"] || values["gen_ai.output.messages"])
      exchanges.push(exchangeOf({ ...record, attributes: values }));
    else if (MESSAGE_EVENT.test(name)) messages.push(record);
    else if (/^gen_ai\.(?!evaluation\.|client\.operation\.exception$)/.test(name)) causes.push("unknown_event");
  }
  for (const { event } of spans) if (event?.kind === "prompt" && event.text === HIDDEN) causes.push("hidden_prompt");
  for (const span of readSpans(exchanges, kept)) {
    const speaks = span.input.length + span.output.length > 0;
    if (span.role === "other") causes.push("empty_event");
    else spans.push(span);
    if (span.role === "model" && !speaks && !span.error) causes.push(span.usage ? "no_messages" : "empty_event");
  }

  let count = 0;
  for (const own of callsAmong(messages)) {
    const said = fromEvents(
      own.map((record) => ({ name: nameOf(record), attributes: { ...record.attributes, ...fieldsOf(record.body) } })),
    );
    count += said.input.length + said.output.length;
    checkCount(count, LIMITS.otlpMessages, "messages in one request");
    const [first] = own;
    if (!first || said.input.length + said.output.length === 0) {
      for (const _ of own) causes.push("empty_event");
      continue;
    }
    const id = digestOf([first.timeUnixNano, said]).slice(0, 16);
    const conversation = conversationOf(first.attributes, first.resource);
    const span = readSpan(within(first, id, conversation ?? id), kept, "messages");
    if (span.role !== "evaluator") spans.push({ ...span, ...said });
  }
  return { spans, causes };
}

/** A record as a span inside its own. One that has none stands at the top of the trace that `trace` names. */
function within(record: WireRecord, suffix: string, trace: string): WireSpan {
  const { traceId, spanId, timeUnixNano: time, attributes, resource } = record;
  const place = isPlaced(record)
    ? { traceId, spanId: `${spanId}-${suffix}`, parentSpanId: spanId }
    : { traceId: derivedId(trace), spanId: `0-${suffix}`, parentSpanId: "" };
  return { ...place, startTimeUnixNano: time, endTimeUnixNano: time, name: "", attributes, resource, events: [] };
}

function exchangeOf(record: WireRecord): WireSpan {
  const id = digestOf([record.timeUnixNano, record.attributes]).slice(0, 16);
  return within(record, `${EXCHANGE}-${id}`, id);
}

/** Records of single messages, by the call that they are of. A call's last is its answer. */
function callsAmong(records: readonly WireRecord[]): WireRecord[][] {
  const sourceOf = (record: WireRecord) =>
    isPlaced(record)
      ? record.traceId + record.spanId
      : (conversationOf(record.attributes, record.resource) ?? record.resource);
  return [...groupBy(records, sourceOf).values()].flatMap((own) =>
    cutAfter(own, (record) => /choice|completion/.test(nameOf(record))),
  );
}

/** Cuts a list after each stretch of answers. */
function cutAfter<Item>(items: readonly Item[], isAnswer: (item: Item) => boolean): Item[][] {
  let [call, answered] = [0, false];
  const callOf = (item: Item): number => {
    if (answered && !isAnswer(item)) call += 1;
    answered = isAnswer(item);
    return call;
  };
  return [...groupBy(items, callOf).values()];
}

const byTime = (a: Span, b: Span): number =>
  a.start - b.start || b.input.length - a.input.length || (a.id < b.id ? -1 : 1);
const placeOf = ({ trace, parent }: Span): string => `${trace}/${parent}`;
const distinctOf = (spans: readonly Span[]) => lastOfEach(spans, ({ trace, id }) => trace + id);

/**
 * Spans that have been given what was logged for them, perhaps in several requests. Messages that were logged for no model
 * span make a call of their own.
 */
export function withLoggedMessages(spans: readonly Span[]): Span[] {
  const logged = groupBy(distinctOf(spans.filter(({ role }) => role === "messages")).sort(byTime), placeOf);
  const said = (parts: readonly Span[], side: "input" | "output") => parts.flatMap((part) => part[side]);
  const joined = spans.flatMap((span) => {
    if (span.role === "messages") return [];
    const place = `${span.trace}/${span.id}`;
    const parts = logged.get(place);
    if (!parts || span.role !== "model") return span;
    logged.delete(place);
    const side = (name: "input" | "output") => (span[name].length > 0 ? span[name] : said(parts, name));
    return { ...span, input: side("input"), output: side("output") };
  });
  const alone = [...logged.values()]
    .flatMap((own) => cutAfter(own.flatMap(sidesOf), ({ output }) => output.length > 0))
    .flatMap((parts): Span[] => {
      const [first] = parts;
      const end = parts.at(-1)?.end ?? 0;
      return first
        ? [{ ...first, role: "model", end, input: said(parts, "input"), output: said(parts, "output") }]
        : [];
    });
  return [...withExchangesPlaced(joined), ...alone];
}

function sidesOf(part: Span): Span[] {
  return [
    { ...part, output: [] },
    { ...part, input: [] },
  ].filter(({ input, output }) => input.length + output.length > 0);
}

/** Whether it is a whole call that was logged. */
export const isExchange = ({ id }: Span): boolean => id.includes(`-${EXCHANGE}-`);

/** A whole call that was logged goes inside the span with its response's id, wherever it was logged. */
function withExchangesPlaced(spans: readonly Span[]): Span[] {
  const others = spans.filter((span) => !isExchange(span));
  const byResponse = groupBy(others, ({ role, response }) => (role === "model" ? response : undefined));
  const exchanges = distinctOf(spans.filter(isExchange)).map((span) => {
    const [own, rival] = (span.response && byResponse.get(span.response)) || [];
    return own && !rival ? { ...span, trace: own.trace, parent: own.id } : span;
  });
  // A span's first has a name that the span alone decides, as the steps that are stored expect.
  const named = [...groupBy(exchanges.sort(byTime), placeOf).values()].flatMap((own) =>
    own.map((span, index) => (index === 0 && span.parent ? { ...span, id: `${span.parent}-${EXCHANGE}` } : span)),
  );
  return [...others, ...named];
}
