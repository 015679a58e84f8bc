import type { z } from "zod";
import { checkCount, checkDepth, checkWidth, LIMITS } from "./limits.ts";

/** Limits other than the usual ones. */
interface Bounds {
  values?: number;
  nesting?: number;
}

/** Up to so many values, all the faults of a value are worth finding. */
const FEW_VALUES = 1000;
/** A text up to this long builds nothing large, and its value is walked faster than it is scanned. */
const SHORT_TEXT = 100_000;
const STOP_EARLY: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/** `JSON.parse` within the limits. It throws a `LimitError` before anything large is built, or a `SyntaxError`. */
export function parseJson(text: string, bounds: Bounds = {}): unknown {
  if (text.length > SHORT_TEXT) {
    checkJson(text, bounds);
    return JSON.parse(text);
  }
  const value: unknown = JSON.parse(text);
  if (mayBeOver(text, bounds)) checkValue(value, bounds);
  return value;
}

/** Whether a JSON text is long enough for too many values or keys, or opens enough brackets to be nested too deep. */
function mayBeOver(text: string, { values = LIMITS.values, nesting = LIMITS.nesting }: Bounds): boolean {
  if (text.length > Math.min(values, LIMITS.keys)) return true;
  let opened = 0;
  for (let at = text.indexOf("{"); at !== -1; at = text.indexOf("{", at + 1)) opened++;
  for (let at = text.indexOf("["); at !== -1; at = text.indexOf("[", at + 1)) opened++;
  return opened > nesting;
}

/** Refuses a text that holds too much, without parsing it. It may hold several JSON values, and need not be valid. */
export function checkJson(text: string, { values: most = LIMITS.values, nesting }: Bounds = {}): void {
  const open: { isList: boolean; entries: number }[] = [];
  let values = 0;
  for (let at = 0; at < text.length && values <= most; at++) {
    switch (text[at]) {
      case '"': {
        const end = endOfString(text, at);
        values += quotedValues(text, at + 1, end);
        at = end - 1;
        break;
      }
      case ",": {
        const inner = open.at(-1);
        if (inner) checkWidth(++inner.entries, inner.isList);
        values++;
        break;
      }
      case "[":
      case "{":
        checkDepth(open.push({ isList: text[at] === "[", entries: 1 }), nesting);
        // A list has one item more than commas.
        values++;
        break;
      case "]":
      case "}":
        open.pop();
    }
  }
  checkCount(values, most, "values");
}

const STARTS_AS_JSON = /[ \t\r\n]*[[{]|[ \t\r\n]{64}/;
const ESCAPED_MARK = /u00(?:2c|[57]b)/iy;

/**
 * At most how many values a text holds if it is itself JSON, as attributes and tools' arguments often are. Readers
 * parse such texts later, so they count towards the whole that they came in. Its escapes may be still in it.
 */
export function quotedValues(text: string, from = 0, to = text.length): number {
  if (!"[{ \t\r\n\\".includes(text.charAt(from))) return 0;
  const start = text.slice(from, Math.min(to, from + 400)).replace(/\\[nrt]|\\u00(?:20|0[9ad])/gi, " ");
  if (start.replace(/\\u00[57]b/i, "[").search(STARTS_AS_JSON) !== 0) return 0;
  let values = 0;
  for (let at = from; at < to; at++) {
    const mark = text[at];
    if (mark === "," || mark === "[" || mark === "{") values++;
    else if (mark === "u" && text[at + 1] === "0") {
      ESCAPED_MARK.lastIndex = at;
      if (ESCAPED_MARK.test(text)) values++;
    }
  }
  return values;
}

/** The same limits for a value that is built already, as one that a program hands to the library is. */
export function checkValue(value: unknown, { values: most = LIMITS.values, nesting }: Bounds = {}): void {
  checkCount(countValues(value, most, 1, nesting), most, "values");
}

/** It stops soon after `most`. An instance of a class, such as a `Buffer` or an SDK's span, counts as one. */
function countValues(value: unknown, most: number, depth = 1, nesting?: number): number {
  if (typeof value !== "object" || value === null) return 1;
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return 1;
  checkDepth(depth, nesting);
  const items = Array.isArray(value) ? value : Object.values(value);
  checkWidth(items.length, items === value);
  let count = 1;
  for (let at = 0; at < items.length && count <= most; at++)
    count += typeof items[at] === "object" ? countValues(items[at], most - count, depth + 1, nesting) : 1;
  return count;
}

/**
 * A schema's reading of a value that is within the limits. Each fault that zod finds costs about a kilobyte, so in a
 * large value it stops at the first. For that, a check on the items of a list must have `abort: true`.
 */
export function readAs<T>(schema: z.ZodType<T>, value: unknown): z.ZodSafeParseResult<T> {
  const parsed = schema.safeParse(value, STOP_EARLY);
  return parsed.success || countValues(value, FEW_VALUES) > FEW_VALUES ? parsed : schema.safeParse(value);
}

/** The place after the string whose opening quote is at `start`, or else the end of the text. */
export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
    let escapes = 0;
    while (text[quote - 1 - escapes] === "\\") escapes++;
    if (escapes % 2 === 0) return quote + 1;
  }
  return text.length;
}
