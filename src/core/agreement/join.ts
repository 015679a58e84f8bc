import { distinct, groupBy } from "../collections.ts";
import { counted, oneLine } from "../text.ts";
import type { ComparedCase, Scale } from "./agreement.ts";
import type { ComparableRun, Judgment } from "./judgments.ts";
import { canonical, parseLabel } from "./spelling.ts";

export interface LabelRow {
  /** Its line in the file, or its number in a JSON list. */
  line: number;
  /** Its number among the rows, which is the id of a reply that was given none. */
  number: number;
  /** A conversation, a trace, or a reply of a file. */
  id: string;
  /** A target, criterion or reply within that. */
  item: string;
  /** The reply's own text. */
  text: string;
  label: string;
  reason?: string | undefined;
}

/** A sheet of labels, with the name of the column that they were taken from. */
export interface LabelSheet {
  column: string;
  rows: LabelRow[];
}

/** A label that was not used. */
export interface UnusedLabel {
  line: number;
  name: string;
  /** `unmatched`: it names nothing that was judged. `faulty`: the sheet needs mending. */
  cause: "blank" | "unmatched" | "faulty";
  why: string;
}

/** Judgments beside their reference, and what was left over on either side. */
export interface JoinedCases {
  scale: Scale;
  cases: ComparedCase[];
  unused_labels: UnusedLabel[];
  /** Judgments that the reference says nothing of. */
  unpaired: number;
}

interface Entry {
  judgment: Judgment;
  scale: Scale;
  /** Each way in which a row may name it: an id, and an item. */
  names: [id: string, item: string][];
}

const JSON_FILE = /\.jsonl?$/i;
/** What people leave off an id: all of a UUID but its start, or the digest that a reader put after a name. */
const ID_TAIL = /(?<=^[\da-f]{8})(?:-[\da-f]{4}){3}-[\da-f]{12}$|@[\da-f]{8}$/i;

const stemOf = (path: string): string => path.replace(/.*[\\/]/, "").replace(JSON_FILE, "");

/** Sets each label beside the one judgment that it names. Rows that name the same one must agree, or list its codes. */
export function joinLabels(
  results: readonly ComparableRun[],
  verdict: string,
  { column, rows }: LabelSheet,
  /** Those of another standard, whose labels are used in a comparison of their own. */
  apart: readonly ComparableRun[] = [],
): JoinedCases {
  const entries = entriesOf(results, verdict);
  const find = finder(entries);
  const findApart = finder(entriesOf(apart, verdict));
  const unused: UnusedLabel[] = [];
  const leave = (row: LabelRow, cause: UnusedLabel["cause"], why: string): [] => {
    const name = [row.id || oneLine(row.text, 40), row.item].filter(Boolean).join(" ");
    unused.push({ line: row.line, name, cause, why });
    return [];
  };

  const labelled = rows.flatMap((row) => {
    if (!row.label.trim()) return leave(row, "blank", "no label");
    if (!row.id && !row.text && !row.item) return leave(row, "faulty", "a label with no id");
    const found = find(row);
    const [entry] = found;
    if (!entry && findApart(row).length > 0) return [];
    if (!entry) return leave(row, "unmatched", "nothing of this name was judged");
    if (found.length > 1) return leave(row, "faulty", whyAmbiguous(found));
    const spelt = parseLabel(row.label, column, entry.scale);
    if ("blank" in spelt) return leave(row, "blank", "no label");
    return "why" in spelt ? leave(row, "faulty", spelt.why) : { row, entry, values: spelt.values };
  });

  const byEntry = groupBy(labelled, ({ entry }) => entry);
  const cases = [...byEntry].flatMap(([{ judgment, scale }, own]) => {
    const expected = distinct(own.flatMap(({ values }) => values));
    const isSaidClean = own.some(({ values }) => values.length === 0);
    if (scale.kind === "codes" ? !isSaidClean || expected.length === 0 : expected.length === 1)
      return { ...judgment, expected, expected_reason: own.find(({ row }) => row.reason)?.row.reason };
    const why = `lines ${own.map(({ row }) => row.line).join(", ")} give it different labels`;
    return own.flatMap(({ row }) => leave(row, "faulty", why));
  });
  return {
    scale: widest([...byEntry.keys()]),
    cases,
    unused_labels: unused.sort((a, b) => a.line - b.line),
    unpaired: entries.length - cases.length,
  };
}

/** Sets two evaluators' answers to the same questions side by side. Where either did not answer, the case is apart. */
export function joinEvaluators(
  results: readonly ComparableRun[],
  verdict: string,
  reference: readonly ComparableRun[],
): JoinedCases {
  const keyed = (side: readonly ComparableRun[]) =>
    side.flatMap((result) =>
      entriesOf([result], verdict).map((entry) => [`${result.question} ${entry.judgment.item}`, entry] as const),
    );
  const [ours, theirs] = [keyed(results), new Map(keyed(reference))];
  const cases = ours.flatMap(([key, { judgment }]): ComparedCase[] => {
    const other = theirs.get(key)?.judgment;
    if (!other) return [];
    const state = other.state === "answered" || judgment.state === "failed" ? judgment.state : other.state;
    return [{ ...judgment, state, expected: other.judged, expected_reason: other.reason }];
  });
  const paired = ours.flatMap(([key, entry]) => (theirs.has(key) ? entry : []));
  return { scale: widest(paired), cases, unused_labels: [], unpaired: ours.length + theirs.size - 2 * cases.length };
}

function entriesOf(results: readonly ComparableRun[], verdict: string): Entry[] {
  return results.flatMap(({ verdicts, file = "" }) => {
    const found = verdicts.get(verdict);
    if (!found) return [];
    return found.judgments.map((judgment) => {
      const { subject, conversation, item = "", item_label = item, text } = judgment;
      const wholes = [subject, conversation, conversation.replace(ID_TAIL, ""), stemOf(file)].filter(Boolean);
      const names: Entry["names"] = wholes.flatMap((whole) => [
        [whole, item],
        [whole, item_label],
        [whole, ""],
      ]);
      if (text !== undefined) names.push([item, ""], ["", item]);
      return { judgment, scale: found.scale, names };
    });
  });
}

/** An id as it was written comes before one that is only alike, and a reply's text settles what ids leave open. */
function finder(entries: readonly Entry[]): (row: LabelRow) => Entry[] {
  const indexBy = (keysOf: (entry: Entry) => string[]) => {
    const index = groupBy(
      entries.flatMap((entry) => distinct(keysOf(entry)).map((key) => ({ key, entry }))),
      ({ key }) => key,
    );
    return (key: string) => index.get(key)?.map(({ entry }) => entry);
  };
  const exact = indexBy(({ names }) => names.map((name) => JSON.stringify(name)));
  const alike = indexBy(({ names }) => names.map((name) => JSON.stringify(name.map(canonical))));
  const byText = indexBy(({ judgment: { text } }) => (text ? [canonical(text)] : []));
  const narrowed = (found: Entry[], test: (entry: Entry) => boolean) => (found.some(test) ? found.filter(test) : found);

  return ({ id, item, text, number }) => {
    const worded = byText(canonical(text)) ?? [];
    if (!id && !item) return narrowed(worded, ({ judgment }) => judgment.item === String(number));
    const like = (name: string) => alike(JSON.stringify([name, item].map(canonical)));
    const named =
      exact(JSON.stringify([id, item])) ?? like(id) ?? (JSON_FILE.test(id) ? like(stemOf(id)) : undefined) ?? [];
    // `chats/1` also stands for `chats/1@0a1b2c3d`, but not beside a conversation of just that id.
    const own = narrowed(named, ({ judgment }) => judgment.conversation === id);
    return narrowed(own, (entry) => worded.includes(entry));
  };
}

function whyAmbiguous(found: readonly Entry[]): string {
  const subjects = distinct(found.map(({ judgment }) => judgment.subject));
  if (subjects.length > 1) return `it fits ${subjects.slice(0, 3).join(" and ")}: name one as the source`;
  const items = distinct(found.flatMap(({ judgment }) => judgment.item ?? []));
  if (items.length < 2) return `${counted(found.length, "trace")} have this id`;
  return `it has ${items.length} verdicts, such as ${items.slice(0, 2).join(" and ")}: say which in a column named "item"`;
}

/** A rubric or a taxonomy may have been changed between runs. */
function widest(entries: readonly Entry[]): Scale {
  const kind = entries[0]?.scale.kind ?? "classes";
  const values = distinct(entries.flatMap(({ scale }) => scale.values));
  const right = entries[0]?.scale.right;
  return { kind, right, values: kind === "grades" ? values.sort((a, b) => Number(a) - Number(b)) : values };
}
