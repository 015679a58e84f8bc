import { createHash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import { LIMITS } from "../core/limits.ts";

const NEWLINE = 0x0a;
/** Most readings only look at the start of a file. */
const FIRST_CHUNK_BYTES = 4000;
const CHUNK_BYTES = 64 * 1024;

/** A place between two lines of a file: so many bytes and lines lie before it. */
export interface FilePosition {
  offset: number;
  line: number;
}

/** The place before a file's first line. */
export const START: FilePosition = { offset: 0, line: 0 };

/** A line of a file, and the place after it. */
export interface FileLine extends FilePosition {
  /** Good only until the next line is asked for. Absent if the line is over the limit. */
  bytes: Buffer | undefined;
  /** Whether a newline ends it. A last line without one may still be growing. */
  ended: boolean;
}

/** A file's lines from a place on. They are bytes, so that offsets are exact and no line is held past the limit. */
export function* readLines(path: string, from: FilePosition = START): Generator<FileLine> {
  const file = openSync(path, "r");
  try {
    let { offset, line } = from;
    let buffer = Buffer.allocUnsafe(FIRST_CHUNK_BYTES);
    let begun: Buffer[] = [];
    let length = 0;
    const finish = (rest: Buffer, ended: boolean): FileLine => {
      length += rest.length;
      offset += length + Number(ended);
      const parts = begun;
      const fits = length <= LIMITS.lineBytes;
      if (parts.length > 0) begun = [];
      length = 0;
      const bytes = !fits ? undefined : parts.length > 0 ? Buffer.concat([...parts, rest]) : rest;
      return { bytes, offset, line: ++line, ended };
    };

    for (;;) {
      const chunk = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, offset + length));
      if (chunk.length === 0) break;
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
        yield finish(chunk.subarray(start, end), true);
        start = end + 1;
      }
      length += chunk.length - start;
      if (length <= LIMITS.lineBytes) begun.push(Buffer.from(chunk.subarray(start)));
      if (chunk.length === FIRST_CHUNK_BYTES) buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    }
    if (length > 0) yield finish(Buffer.alloc(0), false);
  } finally {
    closeSync(file);
  }
}

/** The digest of a file's bytes, or nothing if it cannot be read. */
export function contentDigest(path: string): string | undefined {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    const [hash, buffer] = [createHash("sha256"), Buffer.allocUnsafe(CHUNK_BYTES)];
    for (let size = readSync(file, buffer); size > 0; size = readSync(file, buffer))
      hash.update(buffer.subarray(0, size));
    return hash.digest("hex");
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}
