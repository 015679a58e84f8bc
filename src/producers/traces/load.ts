import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { whyUnreadable } from "../../config/files.ts";
import type { Trace } from "../../core/conversation/flat-trace.ts";
import { isObject } from "../../core/json.ts";
import { problemAt } from "../input-file.ts";
import type { InputFile, Problem } from "../reader.ts";
import { jsonFilesUnder } from "../walk.ts";
import { logTrace } from "./logs.ts";
import { recordTrace, TRAJECTORY_FIELDS } from "./records.ts";
import { readItems, recordsOf } from "./records-of.ts";

export interface TraceFile {
  file: string;
  traces: Trace[];
  problems: Problem[];
}

/** Reads a file, or every JSON and JSONL file under a folder in path order. A bad record loses no other. */
export function readTraceFiles(path: string): TraceFile[] {
  const unread: TraceFile[] = [];
  const give = (file: string, why: string) =>
    unread.push({ file, traces: [], problems: [problemAt(file, undefined, why)] });
  const onUnreadable = (file: string, error: unknown) => give(file, whyUnreadable(error));
  let files: string[] = [];
  try {
    files = statSync(path).isDirectory() ? [...jsonFilesUnder(path, { onUnreadable })] : [path];
  } catch (error) {
    onUnreadable(path, error);
  }
  if (files.length + unread.length === 0) give(path, "holds no .json or .jsonl file");
  return [...unread, ...files.map(readTraceFile)];
}

function readTraceFile(file: string): TraceFile {
  const { items, problems } = readItems(file, "traces", tracesIn);
  return { file, traces: items, problems };
}

/** The traces in one file. Its name and its folder's name the traces that have no id. */
export function tracesIn(file: InputFile): Trace[] {
  const records = recordsOf(file, "traces");
  const origin = { stem: file.stem, folder: basename(dirname(resolve(file.path))) };
  const log = logTrace(records.map(({ value }) => value).filter(isObject), origin);
  if (log?.raw_trajectory) return [log];
  if (log) file.report(undefined, `this ${log.metadata.source_format} holds no message`);
  return (log ? [] : records).flatMap(({ value, refuse }, index) => {
    const trace = isObject(value) ? recordTrace(value, file.stem, index) : undefined;
    if (!trace) refuse(`not a trace, which is a JSON object with one of ${TRAJECTORY_FIELDS}`);
    return trace ?? [];
  });
}
