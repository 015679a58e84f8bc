import { type Document, isAlias, isMap, isScalar, isSeq, type Node, type Pair, Scalar, visit } from "yaml";
import type { z } from "zod";

/* Where valid YAML means something other than what the person who typed it meant. */

/** What is wrong, and where in the text. */
export interface Mistake {
  offset: number;
  message: string;
}

const QUOTE_IT = "Put the whole text in quotes";
const NUMBER_FORM = "Write a number with a decimal point and no separators, such as 0.8 or 1000.";

/** The first place where the parser cut up, dropped or changed what was typed, if there is one. */
export function findMistake(document: Document.Parsed, text: string): Mistake | undefined {
  const tag = document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (tag) return { offset: tag.pos[0], message: `"${text.slice(...tag.pos)}" would be read as a tag. ${QUOTE_IT}.` };
  let mistake: Mistake | undefined;
  const note = (node: Node, message: string | undefined) => {
    if (!message) return undefined;
    mistake = { offset: node.range?.[0] ?? 0, message };
    return visit.BREAK;
  };
  visit(document, {
    Pair(index, { key, value }, ancestors) {
      const map = ancestors.at(-1);
      // Only a key with no colon has no node for its value.
      if (value !== null || !isMap(map) || !isScalar(key)) return undefined;
      return note(key, strayKey(key, map.items[Number(index) - 1]?.value, text));
    },
    Map(_key, { items }) {
      const repeated = repeatedKey(items);
      return repeated && note(repeated, `"${repeated.source}" is there twice. Keys must be unique.`);
    },
    Seq: (_key, list) => (list.flow ? note(list, splitItem(list.items, text)) : undefined),
    Scalar: (_key, node) =>
      note(node, isPlain(node) ? (cutAtHash(node, text) ?? joinedItems(node, text)) : escaped(node, text)),
  });
  return mistake;
}

const isPlain = (node: unknown): node is Scalar => isScalar(node) && node.type === Scalar.PLAIN;

/** The text from the start of one node to the end of another. */
function typed(text: string, first: Scalar, last = first): string {
  return text.slice(first.range?.[0], last.range?.[1]);
}

/** Keys become text, so `1` is `"1"`, and `1.10` is not `1.1`. */
function repeatedKey(pairs: readonly Pair[]): Scalar | undefined {
  const seen = new Set<unknown>();
  for (const { key } of pairs) {
    if (!isScalar(key) || key.source === "<<") continue;
    const spellings = Number.isInteger(key.value) ? [key.source, key.value] : [key.source];
    if (spellings.some((spelling) => seen.has(spelling))) return key;
    for (const spelling of spellings) seen.add(spelling);
  }
  return undefined;
}

/** Whether a key has nothing, or `null`, after it. A rubric's grade is never taken for a key left out. */
export function hasNoValue({ key, value }: Pair): boolean {
  return isScalar(value) && value.value === null && !(isScalar(key) && typeof key.value === "number");
}

/**
 * The path of a key whose value was forgotten, given what the schema said of the document with its empty values in.
 * To leave out a condition or a number would match everything, or lift a limit. A section or a text may be empty.
 */
export function blankValue(document: Document, issues: readonly z.core.$ZodIssue[]): PropertyKey[] | undefined {
  for (const issue of issues) {
    if (issue.input !== null) continue;
    if (issue.code === "invalid_type" && ["object", "record", "array", "string"].includes(issue.expected)) continue;
    const { key, value } = locateInYaml(document, issue.path);
    if (!isScalar(key) || !isScalar(value) || typeof key.value === "number") continue;
    // A schema that takes one value or several has put this one in a list.
    if (typeof issue.path.at(-1) === "number") return issue.path.slice(0, -1);
    if (value.source === "") return issue.path;
  }
  return undefined;
}

function strayKey(key: Scalar, before: unknown, text: string): string {
  const word = typed(text, key);
  if (/^\w+:\S/.test(word)) return `"${word}" needs a space after its colon.`;
  if (!isPlain(before)) return `"${word}" has no value. Inside { }, each entry is "key: value".`;
  const whole = typed(text, before, key);
  if (/^\W?[\d.]+,\d[\d.]*$/.test(whole)) return `the comma in "${whole}" ends the number. ${NUMBER_FORM}`;
  return `the comma in "${whole}" ends the value, since it is inside { }. ${QUOTE_IT}, or a list in [ ].`;
}

/** `[5,100]` is two numbers, but `[1,000]` and `[500, 1,500]` are not what they seem, and nor is `[Is kind, and brief]`. */
function splitItem(items: readonly unknown[], text: string): string | undefined {
  const neighbours = items.flatMap((item, index) => {
    const before = items[index - 1];
    return isPlain(before) && isPlain(item) ? typed(text, before, item) : [];
  });
  const spaced = neighbours.some((both) => /,\s/.test(both));
  const number = neighbours.find((both) => /^\d+,0\d+$/.test(both) || (spaced && /^\d{1,3},\d{3}$/.test(both)));
  if (number) return `the comma in "${number}" makes two numbers. Leave it out, or put a space after it.`;
  const sentence = neighbours.find(
    (both) => /,\s*(and|or|but|nor|so|then|which|unless) /.test(both) || /^\p{Lu}\p{Ll}* .*,\s*\p{Ll}+ /u.test(both),
  );
  return sentence && `the comma in "${sentence}" makes two entries, since it is inside [ ]. Put each entry in quotes.`;
}

/** `# why` is a comment, as is `#why` after a setting or a finished sentence. In `order #42` the sentence goes on. */
function cutAtHash(node: Scalar, text: string): string | undefined {
  const words = typed(text, node);
  const end = node.range?.[1] ?? 0;
  const [, gap, rest] = /^([ \t]*)#(.*)/.exec(text.slice(end)) ?? [];
  if (rest === undefined || (node.value !== null && typeof node.value !== "string")) return undefined;
  const isProse = /^\p{Lu}\p{Ll}|\p{L}\S*\s+\S/u.test(words) && !/[.!?]$/.test(words);
  const isCut =
    words === ""
      ? /^\d+ \p{L}+ /u.test(rest)
      : /^[\d\\]/.test(rest)
        ? isProse || /^\p{L}+$/u.test(words)
        : isProse &&
          gap === " " &&
          (/^([^\s#]|\s*$| (of|and|or|in|to|from) )/.test(rest) || /\s(a|an|the|any|their|with|uses?)$/.test(words));
  if (!isCut) return undefined;
  const whole = `${words}${gap}#${rest}`.trim();
  return `"${whole}" would end at the "#", which starts a comment. ${QUOTE_IT}, or just the part before a real comment.`;
}

function joinedItems(node: Scalar, text: string): string | undefined {
  const [, item] = /\n\s*(- .*)/.exec(typed(text, node)) ?? [];
  return item && `"${item}" is indented further than this entry, and would become part of it. Line the dashes up.`;
}

/** A regular expression's `\b` would become a backspace, and match nothing. */
function escaped(node: Scalar, text: string): string | undefined {
  if (node.type !== Scalar.QUOTE_DOUBLE) return undefined;
  const control = typed(text, node)
    .match(/\\./g)
    ?.find((pair) => /[abefv0]/.test(pair));
  return control && `in double quotes, ${control} is a control character. Use single quotes, or double the backslash.`;
}

/** Takes off the quotation marks that a word processor puts for straight ones. */
export function withoutCurlyQuotes(node: Scalar): unknown {
  return isPlain(node) && typeof node.value === "string"
    ? node.value.replace(/^[“‘„]([^“”‘’]*)[”’“]$/, "$1")
    : node.value;
}

/**
 * The key and value that a path leads to, through aliases and merges, or the last that it reaches. `typed` is the path
 * without the index of a list that a schema has put a lone value in.
 */
export function locateInYaml(
  document: Document,
  path: readonly PropertyKey[],
): { key?: unknown; value?: unknown; typed: PropertyKey[] } {
  const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);
  const child = (node: unknown, name: PropertyKey): { key?: unknown; value: unknown } | undefined => {
    if (isSeq(node)) return typeof name === "number" ? { value: node.items[name] } : undefined;
    if (!isMap(node)) return undefined;
    const own = node.items.find(({ key }) => isScalar(key) && String(key.value) === String(name));
    const merged = node.items.flatMap(({ key, value }) =>
      isScalar(key) && key.source === "<<" ? (isSeq(value) ? value.items : [value]) : [],
    );
    return own ?? merged.map((map) => child(resolved(map), name)).find(Boolean);
  };
  let place: { key?: unknown; value?: unknown } = { value: document.contents };
  const typed: PropertyKey[] = [];
  for (const [index, name] of path.entries()) {
    if (name === 0 && !isSeq(place.value)) continue;
    const next = child(place.value, name);
    if (!next) return { ...place, typed: [...typed, ...path.slice(index)] };
    typed.push(name);
    place = { key: next.key, value: resolved(next.value) };
  }
  return { ...place, typed };
}

/** Numbers such as `1.10` and `007`. Each is kept as the text that was typed, until the schema asks for a number there. */
export class SpelledNumbers {
  readonly #numbers = new Map<unknown, number>();
  /** Whether some number shows that this file's dots are decimal points. */
  #hasDecimals = false;

  constructor(private readonly document: Document) {
    visit(document, {
      Scalar: (_key, node) => {
        const { value, source = "" } = node;
        if (typeof value !== "number" || node.tag) return;
        this.#hasDecimals ||= source.includes(".") && !GROUPED.test(source);
        if (String(value) === source) return;
        this.#numbers.set(node, value);
        node.value = source;
      },
    });
  }

  /** Makes numbers of those that a schema refused as text, and gives them. */
  settle(issues: readonly z.core.$ZodIssue[]): Scalar[] {
    return issues.flatMap(({ code, path }) => {
      const { key, value } = locateInYaml(this.document, path);
      const refused = code === "invalid_key" ? [key] : code === "invalid_union" ? scalarsIn(value) : [value];
      return refused.filter(isScalar).filter((node) => {
        node.value = this.#numbers.get(node) ?? node.value;
        return this.#numbers.delete(node);
      });
    });
  }

  /** Why a number could be either of two, as `500.000` could. */
  ambiguity({ source = "", value }: Scalar): string | undefined {
    if (this.#hasDecimals || !GROUPED.test(source)) return undefined;
    return `"${source}" could be ${value} or ${source.replace(".", "")}. Write the one that you mean.`;
  }
}

const GROUPED = /^[1-9]\d{0,2}\.\d{3}$/;

function scalarsIn(node: unknown): unknown[] {
  if (isMap(node)) return node.items.flatMap(({ value }) => scalarsIn(value));
  return isSeq(node) ? node.items.flatMap(scalarsIn) : [node];
}

/** What to add to a schema's complaint about a value that is a number to a person, and text to YAML. */
export function numberHint(node: unknown): string {
  return isPlain(node) && /^\p{Sc}?\d[\d.]*[,_' \u00a0\u202f]\d[\d.,_' ]*$/u.test(node.source ?? "")
    ? ` "${node.source}" is text. ${NUMBER_FORM}`
    : "";
}
