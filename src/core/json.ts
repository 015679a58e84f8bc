import { z } from "zod";
import { parseJson } from "./bounded.ts";
import { Id } from "./conversation/round.ts";
import { sha256 } from "./digest.ts";
import { LIMITS } from "./limits.ts";

/**
 * Other programs' records are read field by field, and a field of the wrong type is a field left out. Their formats
 * drift, and one odd field must not cost a record; nor is there time for a schema pass over gigabytes.
 */
export type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = Object.freeze({});
/** Past these, JSON inside a text stays text. They leave room for the round that it is put in. */
const QUOTED = { nesting: LIMITS.nesting / 2, values: LIMITS.messageValues };
const Time = z.iso.datetime({ offset: true });
const PLAIN_ID = /^[ -~]{1,200}$/;
const PLAIN_TIME = /^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?Z$/;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** An object's fields. Anything else has none. */
export function fieldsOf(value: unknown): Fields {
  return isObject(value) ? value : NO_FIELDS;
}

/** A list's items. Anything else has none. */
export function itemsOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** A text that is not empty. */
export function stringOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** A whole number, such as of tokens. */
export function countOf(value: unknown): number | undefined {
  const count = typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value;
  return typeof count === "number" && Number.isInteger(count) && Math.abs(count) < 1e12 ? count : undefined;
}

/** A text or number as an id that leaves room for a prefix or suffix. One that would not do is digested. */
export function idOf(value: unknown): string | undefined {
  const text = typeof value === "number" ? String(value) : stringOf(value);
  if (text === undefined || PLAIN_ID.test(text)) return text;
  return text.length <= 200 && Id.safeParse(text).success ? text : sha256(text).slice(0, 32);
}

/** An RFC 3339 time, from one or from seconds or milliseconds since 1970. A time with no zone is taken as UTC. */
export function timeOf(value: unknown): string | undefined {
  if (typeof value === "number")
    return value > 0 && value < 1e14 ? new Date(value < 1e11 ? value * 1000 : value).toISOString() : undefined;
  if (typeof value !== "string") return undefined;
  if (PLAIN_TIME.test(value)) return value;
  if (/^1\d{9}(\d{3}|\.\d+)?$/.test(value)) return timeOf(Number(value));
  if (value.length > 64) return undefined;
  const text = value
    .trim()
    .toUpperCase()
    .replace(" ", "T")
    .replace(/(?<=:.*[+-]\d\d)(?=\d\d$)/, ":");
  return [text, `${text}Z`].find((time) => Time.safeParse(time).success);
}

/** The object or list that a text holds as JSON, as a tool's arguments usually do. Anything else stays as it is. */
export function unquoted(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return parseJson(value, QUOTED);
  } catch {
    return value;
  }
}

/** A value as text: a string as it is, nothing for null, and anything else as Python's `json.dumps` spaces it. */
export function valueText(value: unknown): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : spaced(value);
}

function spaced(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spaced).join(", ")}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? "null";
  return `{${Object.entries(value)
    .map(([key, inner]) => `${JSON.stringify(key)}: ${spaced(inner)}`)
    .join(", ")}}`;
}

/** The first of some values that has any text. */
export function firstText(...values: unknown[]): string {
  return valueText(values.find((value) => valueText(value) !== ""));
}
