import { statSync } from "node:fs";
import { join, parse } from "node:path";
import { derivedId } from "../../core/digest.ts";
import { inputFile } from "../input-file.ts";
import { isLogReader, type LogHead } from "../log.ts";
import type { InputFile, Problem, Reader } from "../reader.ts";
import { passedOver, readerOf } from "../recognise.ts";
import { jsonFilesUnder } from "../walk.ts";

export interface ScannedFile {
  path: string;
  /** Of its cursor. */
  key: string;
  size: number;
  /** Changes when the file does. */
  stamp: string;
  /** Whether the scan before saw it just so. */
  settled: boolean;
}

/** A file in a known format. One with a head is followed by offset; any other is read whole when it changes. */
export interface RecognisedFile extends ScannedFile {
  reader: Reader;
  file: InputFile;
  head: LogHead | undefined;
}

export function cursorKey(path: string): string {
  return derivedId(path);
}

/** The files under the watched paths. It opens a file only while its format or head is unknown. */
export class FileScanner {
  #seen = new Map<string, ScannedFile>();
  #before = new Map<string, ScannedFile>();
  readonly #known = new Map<string, { stamp: string; reader?: Reader; head?: LogHead | undefined; why?: Problem }>();
  readonly #told = new Set<string>();

  constructor(private readonly onProblem: (problem: Problem) => void) {}

  /** The files under each root now. */
  scan(roots: readonly string[]): Map<string, ScannedFile[]> {
    this.#before = this.#seen;
    this.#seen = new Map();
    return new Map(roots.map((root) => [root, filesOf(root).flatMap((path) => this.#stat(path))]));
  }

  /** A file with its reader, once there is enough of it to tell. */
  recognise(scanned: ScannedFile): RecognisedFile[] {
    const { path, stamp } = scanned;
    let known = this.#known.get(path);
    const file = inputFile(path, this.onProblem, scanned.size);
    if (!known || (known.stamp !== stamp && known.head?.cwd === undefined)) {
      const reader = readerOf(path);
      known =
        "severity" in reader ? { stamp, why: reader } : { stamp, reader, head: followed(reader, path)?.headOf(file) };
      this.#known.set(path, known);
    }
    const { reader, head } = known;
    return reader && (head || !followed(reader, path)) ? [{ ...scanned, reader, file, head }] : [];
  }

  /** Warns, once for each, of the files under a root that have come to rest in no known format. */
  warnOfUnknownFiles(root: string, files: readonly ScannedFile[]): void {
    const unknown = files.flatMap(({ path, settled }) => {
      const why = this.#known.get(path)?.why;
      return settled && why?.severity === "error" && !this.#told.has(path) ? [[path, why] as const] : [];
    });
    for (const [path] of unknown) this.#told.add(path);
    for (const warning of passedOver(root, unknown)) this.onProblem(warning);
  }

  /** Forgets what a file was, since it has been written anew. */
  forget(path: string): void {
    this.#known.delete(path);
  }

  #stat(path: string): ScannedFile[] {
    const stats = this.#seen.has(path) ? undefined : statOf(path);
    if (!stats?.isFile()) return [];
    const before = this.#before.get(path);
    const stamp = `${stats.size}:${stats.mtimeMs}`;
    const scanned = {
      path,
      key: before?.key ?? cursorKey(path),
      size: stats.size,
      stamp,
      settled: before?.stamp === stamp,
    };
    this.#seen.set(path, scanned);
    return [scanned];
  }
}

/** A Claude Code session's file comes with the folder of its sub-agents. */
function filesOf(root: string): string[] {
  if (!statOf(root)?.isFile()) return [...jsonFilesUnder(root)];
  const { dir, name } = parse(root);
  return [root, ...jsonFilesUnder(join(dir, name, "subagents"))];
}

function followed(reader: Reader, path: string) {
  return isLogReader(reader) && !/\.json$/i.test(path) ? reader : undefined;
}

/** A file may go at any moment, and a link may lead nowhere. */
function statOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
