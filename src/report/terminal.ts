import { stripVTControlCharacters, styleText } from "node:util";
import { wrapAnsi } from "fast-wrap-ansi";
import { LRUCache } from "lru-cache";
import stringWidth from "string-width";
import { sumOf } from "../core/collections.ts";
import { suggestingIn } from "../core/spaces.ts";
import type { Column } from "../core/view.ts";

type Style = Parameters<typeof styleText>[0];

const NARROWEST = 40;
const WIDEST = 120;

/** Someone else's text on one line, with nothing in it that a terminal would obey or that reorders what follows. */
export function plain(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\u202a-\u202e\u2066-\u2069]/g, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

/** A document on one line. JSON escapes the ASCII control characters, but not the 8-bit ones that terminals obey. */
export function jsonLine(document: unknown): string {
  return JSON.stringify(document).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
}

/** Reports repeat a few signs, and the words of their rubrics. */
const measured = new LRUCache<string, number>({
  maxSize: 16 * 1024,
  sizeCalculation: (_width, word) => word.length,
  memoMethod: (word) => stringWidth(word),
});
const widthOfWord = (word: string): number => (/^[ -~]*$/.test(word) ? word.length : measured.memo(word));

/** Word by word, since one character outside ASCII makes all of a text a hundred times slower to measure. */
const widthOf = (text: string): number => sumOf(text.split(" "), (word) => widthOfWord(word) + 1) - 1;

/** Lays text out for one terminal. Whatever comes from a conversation or an evaluator must be `plain` first. */
export class Terminal {
  /** Sized to a stream, and coloured only if that is a TTY that wants colour. */
  static for(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv, space?: string): Terminal {
    const columns = stream.columns || Number(env.COLUMNS) || 100;
    return new Terminal(
      Math.min(Math.max(columns, NARROWEST), WIDEST),
      stream.isTTY === true && stream.hasColors(16, env),
      space,
    );
  }

  constructor(
    readonly width: number,
    private readonly colour: boolean,
    private readonly space?: string,
  ) {}

  /** A hint of Assize's own, with the commands in it kept in the space that this one was given. */
  readonly hint = (text: string): string => suggestingIn(this.space, text);

  /** Text in a colour or weight, where there is colour. */
  paint(style: Style, text: string): string {
    return this.colour ? styleText(style, text, { validateStream: false }) : text;
  }

  /** A paragraph after a lead-in, such as an indent or a label, with its later lines hanging under its first. */
  wrap(text: string, lead = ""): string[] {
    const indent = widthOf(lead);
    const lines = wrapAnsi(text, Math.max(this.width - indent, 10), { hard: true }).split("\n");
    return lines.map((line, index) => (index === 0 ? lead : " ".repeat(indent)) + line);
  }

  /** Plain text cut to so many columns. */
  fit(text: string, width: number): string {
    if (widthOf(text) <= width) return text;
    return `${wrapAnsi(text.slice(0, width * 4), width - 1, { hard: true, wordWrap: false }).split("\n")[0]}…`;
  }

  /** Rows under their titles, in aligned columns. */
  table(columns: readonly Column[], rows: readonly (readonly string[])[], indent = ""): string[] {
    const all = [columns.map(({ title }) => this.paint("dim", title)), ...rows];
    const natural = columns.map((_, index) => all.reduce((most, row) => Math.max(most, widthOf(row[index] ?? "")), 0));
    let over = natural.reduce((sum, width) => sum + width + 2, indent.length - 2) - this.width;
    const widths = natural.map((width, index) => {
      const cut = columns[index]?.shrink ? Math.max(0, Math.min(over, width - 12)) : 0;
      over -= cut;
      return width - cut;
    });
    const cell = (text: string, index: number): string => {
      const width = widths[index] ?? 0;
      const fitted = this.fit(text, width);
      const padding = " ".repeat(Math.max(0, width - widthOf(fitted)));
      return columns[index]?.align === "right" ? padding + fitted : fitted + padding;
    };
    return all.map((row) => (indent + row.map(cell).join("  ")).trimEnd());
  }
}
