import { isAscii, isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { endOfString, parseJson } from "../core/bounded.ts";
import { messageOf } from "../core/errors.ts";
import { LIMITS, LimitError, limitText } from "../core/limits.ts";
import { type FileLine, readLines } from "./lines.ts";
import type { InputFile, JsonEntry } from "./reader.ts";

type Report = InputFile["report"];
type Parsed = { value: unknown } | { fault: string; position: number; overLimit?: true; endsEarly?: boolean };

const NOT_UTF8 = "not UTF-8 text; save it as UTF-8";

/** The JSON values in a file, whether it is JSONL, one array, or documents that span lines. */
export function* jsonEntriesOf(path: string, report: Report): Generator<JsonEntry> {
  if (isDocument(path)) yield* documentEntries(path, report);
  else for (const line of readLines(path)) for (const entry of lineEntries(line, report)) yield entry;
}

/** The values on a line: one, as a rule, but a writer that died before its newline leaves two together. */
export function lineEntries({ bytes, line, ended }: FileLine, report: Report): JsonEntry[] {
  if (!bytes) {
    report(line, `the line is longer than the limit of ${limitText(LIMITS.lineBytes)}`);
    return [];
  }
  // Most lines are ASCII, which is copied faster than it is decoded. Trimming also takes off a byte-order mark.
  const ascii = isAscii(bytes);
  const text = bytes.toString(ascii ? "latin1" : "utf8").trim();
  if (text === "") return [];
  const whole = parse(text);
  if (ascii && "value" in whole) return [{ value: whole.value, line }];
  if ("overLimit" in whole) {
    report(line, whole.fault);
    return [];
  }
  const pieces = "value" in whole ? [whole] : piecesOf(text);
  const values = pieces.flatMap((piece) => ("value" in piece ? [piece.value] : []));
  const broken = values.length < pieces.length || values.length === 0;
  const last = pieces.at(-1) ?? whole;
  if (broken && !ended && text.startsWith("{") && "endsEarly" in last && last.endsEarly)
    report(line, "the last line is cut short, so it was left out", "warning");
  else if (!ascii && !isUtf8(bytes)) {
    report(line, NOT_UTF8);
    return [];
  } else if (broken && "fault" in whole) report(line, whole.fault);
  return values.map((value) => ({ value, line }));
}

/** A line that is more pieces than this is not one that writers ran together, and is broken as a whole. */
const MOST_PIECES = 1000;

function piecesOf(text: string): Parsed[] {
  const pieces: Parsed[] = [];
  for (const piece of splitValues(text)) if (pieces.push(parse(piece.text)) > MOST_PIECES) return [];
  return pieces;
}

/** Whether a file is to be read whole: it is one array, or its first value goes on past its line. */
function isDocument(path: string): boolean {
  let first: string | undefined;
  for (const { bytes } of readLines(path)) {
    if (!bytes) return false;
    const text = bytes.toString().replace(/^\ufeff/, "");
    if (text.trim() === "") continue;
    if (first !== undefined) {
      const bothLists = first.endsWith("]") && text.startsWith("[");
      return first.startsWith("[") ? !bothLists : !text.startsWith("{");
    }
    first = text.trim();
    if (!/^[[{]/.test(first) || (first.startsWith("{") && first.endsWith("}"))) return false;
  }
  return first?.startsWith("[") ?? false;
}

function* documentEntries(path: string, report: Report): Generator<JsonEntry> {
  if (statSync(path).size > LIMITS.documentBytes)
    return report(
      undefined,
      `larger than the ${limitText(LIMITS.documentBytes)} of one JSON document; save it as JSONL`,
    );
  const bytes = readFileSync(path);
  if (!isUtf8(bytes)) return report(undefined, NOT_UTF8);
  const whole = bytes.toString();
  let records = 0;
  for (const _piece of splitValues(whole, { openList: true })) {
    if (++records > LIMITS.records) {
      const most = LIMITS.records.toLocaleString("en-US");
      return report(undefined, `over the limit of ${most} records in one JSON document; save it as JSONL`);
    }
  }
  for (const { text, line } of splitValues(whole, { openList: true })) {
    const parsed = parse(text);
    if ("value" in parsed) yield { value: parsed.value, line };
    else report(line + newlinesBefore(text, parsed.position), parsed.fault);
  }
}

function newlinesBefore(text: string, position: number): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1 && at < position; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function parse(text: string): Parsed {
  try {
    return { value: parseJson(text) };
  } catch (error) {
    if (error instanceof LimitError) return { fault: error.message, position: 0, overLimit: true };
    const [, cause, position] =
      /^(.*?)(?:(?: in JSON)? at position (\d+).*|, (?:\.\.\.)?".*)?$/s.exec(messageOf(error)) ?? [];
    const endsEarly = Number(position) >= text.length || cause === "Unexpected end of JSON input";
    return { fault: `not valid JSON: ${cause}`, position: Number(position ?? 0), endsEarly };
  }
}

/** The text of what should be one JSON value, and the line it starts on. */
export interface Piece {
  text: string;
  line: number;
}

/**
 * Cuts a text where its outermost objects and lists end, without parsing, so that one broken value costs no other.
 * With `openList`, a list that starts the text is cut into its elements.
 */
function* splitValues(text: string, { openList = false } = {}): Generator<Piece> {
  const opened = openList && /^\s*\[/.test(text);
  const between = opened ? /[^\s,\]]/g : /[^\s,]/g;
  between.lastIndex = opened ? text.indexOf("[") + 1 : 0;
  let line = 1;
  let newline = text.indexOf("\n");
  for (let start = between.exec(text)?.index; start !== undefined; start = between.exec(text)?.index) {
    for (; newline !== -1 && newline < start; newline = text.indexOf("\n", newline + 1)) line++;
    between.lastIndex = opened ? endOfElement(text, start) : endOfValue(text, start);
    yield { text: text.slice(start, between.lastIndex), line };
  }
}

function endOfElement(text: string, start: number): number {
  if (text[start] === '"') return endOfString(text, start);
  if (text[start] === "{" || text[start] === "[") return endOfValue(text, start);
  const end = /[,\]]/g;
  end.lastIndex = start;
  return end.exec(text)?.index ?? text.length;
}

/** Where the brackets that open at or after `start` have all closed, or else the end of the text. */
function endOfValue(text: string, start: number): number {
  const marks = /["[\]{}]/g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    if (mark[0] === '"') marks.lastIndex = endOfString(text, mark.index);
    else if (mark[0] === "{" || mark[0] === "[") depth++;
    else if (--depth <= 0) return depth === 0 ? mark.index + 1 : Math.max(mark.index, start + 1);
  }
  return text.length;
}
