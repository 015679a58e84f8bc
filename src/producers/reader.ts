import type { Round } from "../core/conversation/round.ts";

/** One conversation's rounds, as some files hold them. They may be of any size: `fitRound` fits them to the bus. */
export interface Found {
  type: "conversation";
  id: string;
  rounds: Round[];
  /** Present if the ids alone do not say what this adds to which conversation. `Identities` then settles it. */
  matching?: Matching;
  /** Its streams that may also be stored as conversations, under their own names and with step ids that lack them. */
  joined?: readonly string[];
  /** Its rounds only take out steps that have joined another conversation. */
  isEmptied?: boolean;
}

/** How something that was found is matched with the conversations that are known. */
export interface Matching {
  /** `listed` steps are named by their place in a list, which may have lost its start. */
  steps: "listed" | "named";
  /** The id is this conversation's in every file, unlike a row's number or a task's name. */
  unique?: boolean;
  /** The id starts with the file's name, so a copy of the file under another name gives another. */
  isNamedByFile?: boolean;
  /** Other ids under which it may be stored. */
  also?: readonly string[];
  /** The title that the file gives it. */
  title?: string | undefined;
}

/** Something that could not be read, as one line that starts with the file and line. It loses nothing beside it. */
export interface Problem {
  type: "problem";
  message: string;
  /** A `warning`, such as a last line still being written, leaves the exit code alone. */
  severity: "warning" | "error";
}

/** A JSON value in a file: a line of JSONL, an element of the array that is the file, or the whole document. */
export interface JsonEntry {
  value: unknown;
  /** Where it starts, from 1. */
  line: number;
}

/** A file whose format is known. */
export interface InputFile {
  path: string;
  /** Its name less the extension. */
  stem: string;
  size: number;
  /** Its entries, read as they are asked for. What is not JSON is reported and passed over. */
  entries(): Iterable<JsonEntry>;
  /** The first answer that `pick` gives for an entry's value. Nothing is reported. */
  peek<T>(pick: (value: unknown) => T | undefined): T | undefined;
  /** Says what is wrong, after the file's name and the line. It is an error unless said otherwise. */
  report(line: number | undefined, message: string, severity?: Problem["severity"]): void;
}

/** What is configured about reading. */
export interface ReadSettings {
  /** The attributes of spans that become their conversation's. */
  otlpAttributes: readonly string[];
}

/** Reads one format of JSON or JSONL files. */
export interface Reader {
  /** As messages name the format. */
  name: string;
  /** Whether this value, one of a file's first entries, shows the file to be in this format. */
  recognises(value: unknown): boolean;
  /** Given every file of its format in path order, so that a conversation may span files. */
  read(files: readonly InputFile[], settings?: ReadSettings): Iterable<Found> | AsyncIterable<Found>;
  /** Its files in groups that `read` can be given one after another, to the same effect. By default all are one. */
  groups?(files: readonly InputFile[]): InputFile[][];
  /** The paths that `read` may open beside a file that it is given. An import that is not told misses a change in them. */
  sideFiles?(path: string): string[];
  /** Other files that may hold part of the conversations that were asked for by these. */
  relatives?(files: readonly InputFile[]): string[];
  /** Whether a path is of a file that is kept beside this format's and is no conversation, and so needs no warning. */
  keepsBeside?(path: string): boolean;
}

/** Reads a format that is a whole folder or a database. No other reader sees the files in it. */
export interface FolderReader {
  name: string;
  claims(folder: string): boolean;
  read(folder: string): Iterable<Found | Problem> | AsyncIterable<Found | Problem>;
}
