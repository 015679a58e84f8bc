import { stripVTControlCharacters } from "node:util";

/** The size of a text in UTF-8, which is what every budget and limit counts. */
export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

/** A text on one line, with each run of whitespace as one space. */
export function foldWhitespace(text: string): string {
  // Most runs are one space already, and matching those would take most of the time.
  return text.replace(/\s{2,}|[^\S ]/g, " ").trim();
}

export function withoutColours(text: string): string {
  return text.includes("\u001b") ? stripVTControlCharacters(text) : text;
}

/** The longest start of a text that fits in so many bytes, cut between characters. */
export function leadingBytes(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text;
  const start = text.slice(0, Math.max(0, bytes));
  if (byteLength(start) === start.length) return start;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes))).read);
}

/** A text cut to so many bytes, with an ellipsis where something is missing. */
export function clip(text: string, bytes: number): string {
  return leadingBytes(text, bytes) === text ? text : `${leadingBytes(text, bytes - 3)}…`;
}

/** A text on one line of at most so many bytes. */
export function oneLine(text: string, bytes: number): string {
  return clip(foldWhitespace(text), bytes);
}

/** A count with its noun: `1 call`, `2 calls`. */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? one : many}`;
}

/** A pattern that matches exactly these characters. `RegExp.escape` needs Node 24. */
export function literally(text: string, flags: string): RegExp {
  return new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
}

/** A name from a fixed set, such as `repair_own_mistake`, as words. */
export function spaced(name: string): string {
  return name.replaceAll("_", " ");
}

/** A text with its first letter in upper case. */
export function capitalised(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase());
}

/** A text that both databases can store: PostgreSQL's text takes no NUL, and neither takes a lone surrogate. */
export const wellFormed = (text: string): string => text.toWellFormed().replaceAll("\0", "\ufffd");

/** Quoted for a POSIX shell, and with nothing that a terminal would obey. */
export function shellWord(given: string): string {
  const text = given.replace(/[\p{Cc}\p{Bidi_Control}]/gu, "?");
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
