import { existsSync } from "node:fs";
import { getConversation, hidingOf, missingRounds, readConversation } from "../app/conversations.ts";
import { documentOrder, INPUT_READERS } from "../app/documents.ts";
import type { ImportOptions } from "../app/import-paths.ts";
import type { HeadStart, OrderDraft } from "../app/run-by-hand.ts";
import { groupBy } from "../core/collections.ts";
import type { Trace } from "../core/conversation/flat-trace.ts";
import { extentOf } from "../core/conversation/gaps.ts";
import { AssizeError } from "../core/errors.ts";
import { type Fields, isObject } from "../core/json.ts";
import { concealValue, type Hiding } from "../core/navigation/hiding.ts";
import type { RunSpec } from "../core/run/spec.ts";
import { checkInput } from "../judges/taxonomy/input.ts";
import { JudgedTrace } from "../judges/taxonomy/judged-trace.ts";
import type { TaxonomyOptions } from "../judges/taxonomy/mode.ts";
import { READERS } from "../producers/readers.ts";
import { readerOf } from "../producers/recognise.ts";
import { readTraceFiles, type TraceFile } from "../producers/traces/load.ts";
import { readItems, recordsOf } from "../producers/traces/records-of.ts";
import { fail, reportProblem, warnOfShortfall } from "./fail.ts";
import type { Session } from "./session.ts";
import { resolveSources } from "./sources.ts";

/** An object of an `--input` file. */
export interface InputObject {
  fields: Fields;
  /** What reports call it. */
  title?: string;
}

/** The objects of an `--input` file. One that is faulty is reported, and loses no other. */
export function readInputs(path: string): InputObject[] {
  const { items, problems } = readItems(path, "input", (file) =>
    recordsOf(file, "failure_points").flatMap(({ value, refuse }, index, { length }) => {
      if (isObject(value)) return { fields: value, title: length > 1 ? `${path} #${index + 1}` : path };
      refuse("must be a JSON object");
      return [];
    }),
  );
  if (items.length === 0) throw new AssizeError("bad_input", problems.map(({ message }) => message).join("; "));
  problems.forEach(reportProblem);
  return items;
}

/** The runs that `diagnose` is asked for: one for each trace or for each input, and for Quality one in all. */
export async function diagnoseOrders(
  session: Session,
  spec: RunSpec,
  sources: readonly string[],
  file: string | undefined,
  headStart?: HeadStart,
): Promise<OrderDraft[]> {
  const options = spec.options as TaxonomyOptions;
  const { mode } = options;
  const refuse = (message: string) => new AssizeError("bad_usage", `this mode ${message}`);
  if (mode === "mapping" && sources.length > 0) throw refuse("reads no trace: give a failure point with --input.");
  if (!file && (mode === "mapping" || mode === "calibration")) {
    throw refuse(`needs --input, with ${mode === "mapping" ? "a failure point" : "an annotation and its evidence"}.`);
  }
  if (!file && sources.length === 0 && mode !== "quality") throw refuse("needs --traces.");
  const inputs: InputObject[] = file ? readInputs(file) : [{ fields: {} }];
  if (inputs.length > 1 && sources.length > 0)
    throw refuse('takes one input beside --traces. Give each its own "trace" instead.');

  const draft = ({ title, fields }: InputObject, more: Fields, stored?: string, onError = fail): OrderDraft[] => {
    // A file may hold a failure point as it is, or under that name beside a trace.
    const isBare =
      title && (mode === "mapping" || mode === "coverage") && !("failure_point" in fields || "trace" in fields);
    try {
      const input = checkInput(
        options,
        { ...(isBare ? { failure_point: fields } : fields), ...more },
        INPUT_READERS,
        stored !== undefined,
      );
      if (stored === undefined)
        return [documentOrder(spec, input, input.trace?.problem_id ?? title ?? options.taxonomy.source)];
      return [
        {
          conversation: stored,
          spec: title ? { ...spec, options: { ...options, input: concealValue(input, spec.hiding) } } : spec,
        },
      ];
    } catch (error) {
      if (!(error instanceof AssizeError)) throw error;
      onError(new AssizeError("bad_input", [title, error.message].filter(Boolean).join(": ")));
      return [];
    }
  };
  if (sources.length === 0) return inputs.flatMap((input) => draft(input, {}));
  // A fault in the input is told below, once for each trace.
  const early = (stored: string) => inputs.flatMap((input) => draft(input, {}, stored, () => {}))[0];
  const traces = await resolveTraces(session, sources, mode === "quality" ? undefined : headStart?.(early));
  if (mode === "quality") {
    const support_traces = await Promise.all(traces.map((trace) => flattened(session, spec.hiding, trace)));
    return inputs.flatMap((input) => draft(input, { support_traces }));
  }
  return inputs.flatMap((input) =>
    traces.flatMap((trace) => (typeof trace === "string" ? draft(input, {}, trace) : draft(input, { trace }))),
  );
}

async function flattened({ assize }: Session, hiding: Hiding, trace: Trace | string): Promise<Trace> {
  if (typeof trace !== "string") return trace;
  const record = await getConversation(assize, trace);
  warnOfShortfall(trace, await missingRounds(assize, record));
  return JudgedTrace.ofConversation(await readConversation(assize, trace, extentOf(record), hiding)).trace;
}

/** What a source holds: a path's files, or the stored conversation of that id, masked as a judge would read it. */
export async function readSource(session: Session, source: string): Promise<TraceFile[]> {
  if (existsSync(source)) return readTraceFiles(source);
  const [id] = await resolveSources(session, [source]);
  if (id === undefined) return [];
  const trace = await flattened(session, hidingOf(session.assize), id);
  return [{ file: id, traces: [{ ...trace, metadata: { source_format: "assize" } }], problems: [] }];
}

/** Says what a file's reader could not read, and gives its traces. */
export function tracesOf({ traces, problems }: TraceFile): Trace[] {
  problems.forEach(reportProblem);
  return traces;
}

/**
 * The traces that some sources name, in the order given. A string among them is the id of a stored conversation:
 * one that was named, or a file in a format that only Assize's own readers know, which is imported first.
 */
async function resolveTraces(
  session: Session,
  sources: readonly string[],
  onStored: ImportOptions["onStored"],
): Promise<(Trace | string)[]> {
  const found: (Trace | string)[][] = [];
  for (const source of sources) {
    const files = existsSync(source) ? readTraceFiles(source).filter((read) => !isCompanion(read, source)) : [];
    const parts = groupBy(files, ({ file, traces }) => traces.length === 0 && !("severity" in readerOf(file)));
    const conversations = parts.get(true) ?? [];
    // A source with conversations and no traces goes to the readers whole, since they know what lies beside those.
    const whole = files.every(({ traces }) => traces.length === 0) && (conversations.length > 0 || files.length === 0);
    if (!whole) found.push((parts.get(false) ?? []).flatMap(tracesOf));
    found.push(await resolveSources(session, whole ? [source] : conversations.map(({ file }) => file), onStored));
  }
  return found.flat();
}

/** Whether a file was only met in a folder, where some format keeps it beside its own, as with a benchmark's reports. */
function isCompanion({ file, traces }: TraceFile, source: string): boolean {
  return file !== source && traces.length === 0 && READERS.some((reader) => reader.keepsBeside?.(file));
}

export function survey(files: readonly TraceFile[]) {
  const traces = files.flatMap(tracesOf);
  const formats = groupBy(traces, ({ metadata }) => String(metadata.source_format));
  return {
    trace_count: traces.length,
    files: files.filter((read) => read.traces.length > 0).map(({ file }) => file),
    formats: Object.fromEntries([...formats].map(([format, { length }]) => [format, length])),
    empty_trajectories: traces.filter(({ raw_trajectory }) => raw_trajectory.trim() === "").length,
  };
}

/** Traces as JSON Lines with their keys sorted, so that two files can be compared. */
export function normalized(traces: readonly Trace[]): string {
  const sorted = (_key: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return traces.map((trace) => `${JSON.stringify(trace, sorted)}\n`).join("");
}
