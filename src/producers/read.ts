import { statSync } from "node:fs";
import { resolve } from "node:path";
import { whyUnreadable } from "../config/files.ts";
import { groupBy } from "../core/collections.ts";
import { inputFile, problemAt } from "./input-file.ts";
import type { FolderReader, Found, InputFile, Problem, Reader, ReadSettings } from "./reader.ts";
import { FOLDER_READERS } from "./readers.ts";
import { passedOver, readerOf } from "./recognise.ts";
import { jsonFilesUnder } from "./walk.ts";

/** Decides how a reader's files are read. `read` gives what some of them hold, with all that is wrong with them. */
export type ReadFiles = (
  reader: Reader,
  files: readonly InputFile[],
  read: (some: readonly InputFile[]) => AsyncGenerator<Found | Problem>,
) => AsyncGenerator<Found | Problem>;

/** Reads files and folders in any supported format, a conversation at a time. */
export async function* readPaths(
  paths: readonly string[],
  settings?: ReadSettings,
  readFiles: ReadFiles = (_reader, files, read) => read(files),
): AsyncGenerator<Found | Problem> {
  const survey = new InputFiles();
  for (const path of paths) survey.add(path);
  survey.addRelatives();
  const { problems } = survey;
  let heard = problems.some(({ severity }) => severity === "error");
  yield* problems.splice(0);

  for (const [folder, reader] of survey.folders) {
    heard = true;
    yield* reader.read(folder);
  }
  for (const [reader, own] of groupBy(survey.files, ({ reader }) => reader)) {
    async function* read(some: readonly InputFile[]): AsyncGenerator<Found | Problem> {
      for await (const found of reader.read(some, settings)) {
        yield* problems.splice(0);
        yield found;
      }
      yield* problems.splice(0);
    }
    const files = own.map(({ file }) => file).sort((a, b) => (a.path < b.path ? -1 : 1));
    for await (const found of readFiles(reader, files, read)) {
      heard ||= found.type !== "problem" || found.severity === "error";
      yield found;
    }
  }
  if (!heard && paths.length > 0) yield problemAt(paths.join(", "), undefined, "no conversation was found");
}

/** Finds out who is to read what. A file that was named must be readable; one met in a folder is only warned of. */
class InputFiles {
  readonly folders = new Map<string, FolderReader>();
  readonly files: { reader: Reader; file: InputFile; named: boolean }[] = [];
  readonly problems: Problem[] = [];
  readonly #seen = new Set<string>();

  add(path: string): void {
    try {
      if (statSync(path).isDirectory()) this.#addFolder(path);
      else if (!this.#claim(path)) this.#fail(this.#addFile(path, true));
    } catch (error) {
      this.#fail(problemAt(path, undefined, whyUnreadable(error)));
    }
  }

  addRelatives(): void {
    const named = this.files.filter(({ named }) => named);
    for (const [reader, own] of groupBy(named, ({ reader }) => reader))
      for (const path of reader.relatives?.(own.map(({ file }) => file)) ?? []) this.#addFile(path);
  }

  #addFolder(root: string): void {
    const paths = jsonFilesUnder(root, {
      enter: (folder) => !this.#claim(folder),
      onUnreadable: (folder, error) => this.#fail(problemAt(folder, undefined, whyUnreadable(error))),
    });
    const skipped = [...paths].flatMap((path) => {
      const problem = this.#addFile(path);
      return problem ? [[path, problem] as const] : [];
    });
    this.problems.push(...passedOver(root, skipped));
  }

  #claim(path: string): boolean {
    const reader = FOLDER_READERS.find((candidate) => candidate.claims(path));
    if (reader) this.folders.set(path, reader);
    return reader !== undefined;
  }

  #addFile(path: string, named = false): Problem | undefined {
    if (this.#seen.has(resolve(path))) return undefined;
    try {
      // A file is read more than once, which a pipe does not allow.
      if (!statSync(path).isFile()) return problemAt(path, undefined, "not a regular file; save it to one first");
      const reader = readerOf(path);
      if ("severity" in reader) return reader;
      const file = inputFile(path, (problem) => this.problems.push(problem));
      this.#seen.add(resolve(path));
      this.files.push({ reader, file, named });
      return undefined;
    } catch (error) {
      return problemAt(path, undefined, whyUnreadable(error));
    }
  }

  #fail(problem: Problem | undefined): void {
    if (problem) this.problems.push({ ...problem, severity: "error" });
  }
}
