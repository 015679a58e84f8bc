import type { z } from "zod";
import type { Wording } from "../conversation/copies.ts";
import type { Trace } from "../conversation/flat-trace.ts";
import type { Reply } from "../conversation/replies.ts";
import type { Flag, RecordedStep } from "../conversation/round.ts";
import type { RunRecord } from "../run/record.ts";

/** Reads the files that a person names. A fault is thrown with the file and, where it has one, the line. */
export interface JudgeFiles {
  /** A file's path, from where its name was written. The other methods take such a path. */
  locate(name: string): string;
  absolute(path: string): string;
  text(path: string): string;
  json(path: string): unknown;
  /** YAML or JSON, checked against a schema. */
  yaml<T>(path: string, schema: z.ZodType<T>): T;
}

export interface JudgeEntry {
  /** Its keys, but for `type`, `guidance` and `evaluator`, which every entry has. */
  schema: z.ZodObject;
  /** The options that an entry stands for, with the files that it names read in. */
  read(entry: Record<string, unknown>, files: JudgeFiles): unknown;
}

/** What a judge may be given in place of a stored conversation. */
export interface JudgeDocument<Document = unknown> {
  schema: z.ZodType<Document>;
  /** A run masks the secrets in any document, but only its judge knows where it holds what `judge.hide` names. */
  withoutHidden(document: Document, hide: readonly Flag[]): Document;
  /** The wording of each exchange in it, by which `forget` finds the copies of a conversation. */
  wordings(document: Document): Wording[];
  /** The document laid out as a conversation, for the pages. */
  steps(document: Document): RecordedStep[];
}

/** Turns what a program passes to the library into what judges read. */
export interface InputReaders {
  files: JudgeFiles;
  /** Text, a list of messages, or a record of a trace file. What it gives holds no ground truth. */
  trace: z.ZodType<Trace>;
  messages(messages: readonly unknown[]): RecordedStep[];
  reply(value: unknown, index: number): Reply | undefined;
}

/** A document to judge, with the options of its run. */
export interface DocumentRequest {
  /** What the run is filed under, if not the judge's type. */
  name?: string | undefined;
  options: unknown;
  document: unknown;
  /** What reports call the document. */
  title?: string | undefined;
}

/** How the library's `runJudge` and `renderPrompt` reach a judge. */
export interface LibraryEntry {
  /** What a caller may ask for it by. */
  names: readonly string[];
  /** Checks a caller's input and settings. */
  request(name: string, input: object, settings: object, readers: InputReaders): DocumentRequest;
  /** What the caller gets of a closed run. It throws a `JudgeResponseError` if the model gave nothing usable. */
  result(run: RunRecord): unknown;
  /** By name, what it answers with no model and no run. */
  computed?: ReadonlyMap<string, (input: object) => unknown>;
}
