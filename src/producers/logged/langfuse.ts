import { distinct, groupBy, sumOf } from "../../core/collections.ts";
import { derivedId } from "../../core/digest.ts";
import {
  countOf,
  type Fields,
  fieldsOf,
  idOf,
  isObject,
  itemsOf,
  stringOf,
  timeOf,
  unquoted,
} from "../../core/json.ts";
import { readUsage } from "../../core/ledger/read-usage.ts";
import { replyIn } from "../messages/dialects.ts";
import { messageSteps } from "../messages/steps.ts";
import type { InputFile, Reader } from "../reader.ts";
import { conversationsOfCalls, type LoggedCall, promptOf, Requests, type Said } from "./calls.ts";

const OBSERVATION = /^(GENERATION|SPAN|EVENT|AGENT|TOOL|CHAIN|RETRIEVER|EVALUATOR|EMBEDDING|GUARDRAIL)$/;

interface Row {
  fields: Fields;
  file: InputFile;
  request: Said[];
}

const isObservation = (row: Fields) => "type" in row && "traceId" in row && "startTime" in row;
const isTrace = (row: Fields) =>
  "timestamp" in row && !("messages" in row) && ["htmlPath", "observations", "bookmarked"].some((key) => key in row);

/** The traces and observations in a download, a page of the API or a row of an export. */
function rowsIn(value: unknown): Fields[] {
  const { id, projectId, trace, traces, data, observations } = fieldsOf(value);
  const ofSession = itemsOf(projectId && traces).map((one) => ({ sessionId: id, observations: [], ...fieldsOf(one) }));
  const downloaded = isObject(trace) && observations ? [{ observations, ...trace }] : [];
  const holders = [value, ...ofSession, ...downloaded, ...itemsOf(data)];
  return distinct(holders.flatMap((row) => [row, ...itemsOf(fieldsOf(row).observations)]))
    .map(fieldsOf)
    .filter((row) => "id" in row)
    .map(inCamelCase)
    .filter((row) => isObservation(row) || isTrace(row));
}

/** Exports to a bucket, and the Python SDK's dumps, have their keys in snake case. */
function inCamelCase(row: Fields): Fields {
  const camel = (key: string) => key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [camel(key), value]));
}

/** Langfuse's traces. A session is a conversation, and so is a trace that has none. */
export const langfuseTraces: Reader = {
  name: "Langfuse traces",
  recognises: (value) => rowsIn(value).length > 0,
  read(files) {
    const requests = new Requests();
    const rows = new Map<string, Row>();
    for (const file of files)
      for (const { value, line } of file.entries()) {
        const found = rowsIn(value);
        if (found.length === 0) file.report(line, "not a Langfuse trace or observation, as others in this file are");
        for (const { observations: _, metadata: __, input, ...fields } of found) {
          if (isObservation(fields) && !OBSERVATION.test(`${fields.type}`))
            file.report(line, `an observation has the unknown type "${fields.type}", so it was left out`);
          const isTool = fields.type === "TOOL";
          const request = isTool ? [] : requests.of(requestIn(decoded(input)));
          rows.set(`${fields.traceId} ${fields.id} ${fields.startTime ?? fields.timestamp}`, {
            fields: { ...fields, input: isTool ? decoded(input) : undefined, output: decoded(fields.output) },
            file,
            request,
          });
        }
      }
    const traces = groupBy(rows.values(), ({ fields }) => String(idOf(fields.traceId ?? fields.id)));
    return conversationsOfCalls(
      [...traces].flatMap(([id, own]) => callsOf(id, own)),
      "langfuse",
    );
  },
};

/** An input or output may be JSON in a text, and that again. */
function decoded(value: unknown): unknown {
  const inner = typeof value === "string" && /^".*"$/s.test(value) ? unquoted(`[${value}]`) : undefined;
  return unquoted(Array.isArray(inner) && inner.length === 1 ? inner[0] : value);
}

/** A traced function's arguments are a request if they are one, as in `{"args": ["Hi"], "kwargs": {}}` or `{"question": "Hi"}`. */
function requestIn(input: unknown): unknown {
  const { args, kwargs } = fieldsOf(input);
  const named = fieldsOf(kwargs ?? input);
  const values = [...itemsOf(args), ...Object.values(named)];
  if (named.question ?? named.query) return named.question ?? named.query;
  return values.length === 1 && args !== undefined ? values[0] : isObject(input) ? named : input;
}

function callsOf(trace: string, rows: readonly Row[]): LoggedCall[] {
  const startOf = ({ fields }: Row) => timeOf(fields.startTime ?? fields.timestamp);
  const ordered = rows.toSorted((a, b) => Date.parse(startOf(a) ?? "") - Date.parse(startOf(b) ?? "") || 0);
  const generations = ordered.filter(({ fields }) => fields.type === "GENERATION" || fields.type === "EMBEDDING");
  const roots = ordered.filter(({ fields }) => !fields.parentObservationId && !/GEN|EMB|TOOL/.test(`${fields.type}`));
  const root = roots.find(({ fields, request }) => !fields.type && request.length > 0) ?? roots.at(-1);
  // A trace that holds a whole chat has only one of its prompts for its input.
  const opening = promptOf(generations[0]?.request ?? []);
  const isChat = generations.some(
    ({ request }) => promptOf(request) !== opening && request.some((said) => opening && promptOf([said]) === opening),
  );
  const turn = { id: trace, asked: isChat ? undefined : promptOf(root?.request ?? []) };
  const conversation = rows.map(({ fields }) => idOf(fields.sessionId)).find(Boolean) ?? trace;
  const callOf = (row: Row, more: Partial<LoggedCall>): LoggedCall => ({
    key: derivedId("langfuse", trace, `${row.fields.id}`, Date.parse(startOf(row) ?? "") || 0),
    file: row.file,
    conversation,
    turn,
    start: startOf(row),
    end: timeOf(row.fields.endTime) ?? startOf(row),
    request: row.request,
    reply: [],
    ...more,
  });

  if (generations.length === 0) {
    const reply = repliesOf(root?.fields.output);
    if (root && (root.request.length > 0 || reply.length > 0)) return [callOf(root, { reply, bill: {} })];
    rows[0]?.file.report(undefined, `trace ${trace} has no generation, input or output; export its observations`);
    return [];
  }
  const calls = generations.map((row) => {
    const { type, model, providedModelName, level, statusMessage, output } = row.fields;
    const usage = usageOf(row.fields);
    const error = level === "ERROR" ? (stringOf(statusMessage) ?? "The call failed.") : undefined;
    const bill = error && !usage ? undefined : { model: stringOf(model) ?? providedModelName, usage };
    return callOf(row, type === "EMBEDDING" ? { bill, request: [] } : { bill, error, reply: repliesOf(output) });
  });
  // As a rule a tool's result is in the next request, and its observation would say it twice.
  if (calls.some(({ request }) => request.some(({ kind }) => kind === "tool_result"))) return calls;
  const asked = messageSteps(calls.flatMap(({ reply }) => reply)).filter((step) => step.kind === "tool_call");
  const tools = ordered.filter(({ fields }) => fields.type === "TOOL");
  return [...calls, ...tools.map((row) => callOf(row, { reply: toolMessages(row.fields, asked) }))];
}

function toolMessages({ id, name, input, output, level, statusMessage }: Fields, asked: readonly Fields[]): Fields[] {
  const result = { role: "tool", content: output ?? statusMessage, is_error: level === "ERROR" || undefined };
  if (asked.some((call) => call.name === name)) return [result];
  return [
    { role: "assistant", tool_calls: [{ id, name, input }] },
    { ...result, tool_call_id: id },
  ];
}

/** A graph's output is its whole state, and an output that is no message is the model's answer in JSON. */
function repliesOf(output: unknown): Fields[] {
  const reply = replyIn(itemsOf(fieldsOf(output).messages).at(-1) ?? output);
  return reply
    ? [reply]
    : output == null || output === ""
      ? []
      : [{ role: "assistant", content: JSON.stringify(output) }];
}

/** Langfuse takes each detail out of `input` or `output`, so that they add up to `total`. Older records leave them in. */
function usageOf(row: Fields): Fields | undefined {
  const { input, output, unit = "TOKENS" } = fieldsOf(row.usage);
  const legacy =
    unit === "TOKENS" || !unit ? { input: input ?? row.promptTokens, output: output ?? row.completionTokens } : {};
  const given = [row.usageDetails, row.providedUsageDetails, legacy]
    .map((counts) => fieldsOf(unquoted(counts)))
    .find((counts) => Object.values(counts).some(countOf));
  if (!given || !("input" in given)) return given;
  const { input: plain, output: written, total, ...details } = given;
  // An embedding has no output.
  const [ins, outs] = [plain, written ?? 0].map(countOf);
  if (ins === undefined || outs === undefined) return undefined;
  const { cache_read = 0, cache_write = 0 } = readUsage({ ...details, input: 0, output: 0 }).usage ?? {};
  const isWithin = countOf(total) === ins + outs && cache_read + cache_write <= ins;
  const beside = (names: RegExp) =>
    isWithin ? 0 : sumOf(Object.entries(details), ([name, count]) => (names.test(name) && countOf(count)) || 0);
  return {
    prompt_tokens: ins + (isWithin ? 0 : cache_read + cache_write) + beside(/^input_(audio|image|video|text)/),
    completion_tokens: outs + beside(/^output_(?!.*(tokens_total|modality))|^(reasoning|thoughts)/),
    ...details,
  };
}
