import type { Amount } from "./ledger/cost.ts";

/*
 * A report as plain data: already chosen, ordered and worded, so that a terminal and a page say the same. Every string
 * may hold words from the conversation, and whoever renders it must escape it.
 */

/** How much of a report is wanted: one screen, all of it as text, or all of it with the charts that a page can draw. */
export type ReportForm = "short" | "full" | "page";

/** Whether something is good news. `quiet` is for what is not known, and `neutral` for what is neither good nor bad. */
export type Tone = "good" | "bad" | "mixed" | "quiet" | "neutral";

/** A word or two before a statement, such as `Not met`. */
export interface Mark {
  text: string;
  tone: Tone;
}

/** Some words, by who wrote them. */
export interface AuthoredText {
  /** What code computed or checked, or a person wrote. */
  text?: string | undefined;
  /** What a model wrote. A terminal shows it after `read:`, and a page after the tag `model`. */
  read?: string | undefined;
}

/** A checked citation of any judge. One from a trace file has words but no step. */
export interface CitedStep {
  node?: string | undefined;
  label?: string | undefined;
  excerpt?: string | undefined;
  /** After that step, no tool call that holds this text succeeded. If it is empty, none at all did. */
  absent?: string | undefined;
}

export interface Line extends AuthoredText {
  mark?: Mark;
  cite?: readonly CitedStep[];
  /** The step that the label at the start of `text` leads to, and any words to look for there. */
  about?: CitedStep;
  /** For a line with no mark that is good or bad news as a whole. */
  tone?: Tone;
  /** A terminal cuts it to so many lines, and keeps the labels of its first citations. */
  maxLines?: number;
}

/** Statements under a short label. It has at least one. */
export interface Entry {
  label: string;
  lines: Line[];
}

/** One of the run's verdicts, by its `name` and `item`. A page puts the buttons to agree or disagree there. */
export interface VerdictKey {
  name: string;
  item?: string | undefined;
  /** Tells apart several verdicts on one item. */
  label?: string;
}

/** Something that was judged or found, with all that is said of it: a target, a criterion, a reply, a failure. */
export interface Card {
  id?: string | undefined;
  verdict?: Mark;
  /** A few words beside the verdict, such as a score. */
  facts?: string | undefined;
  /** What must be seen with the verdict, such as that it is unsure. */
  flags?: Mark[];
  statement: Line;
  entries: Entry[];
  shows?: VerdictKey;
  /** The step that asked for it, which a page links to. */
  request?: CitedStep | undefined;
}

/** A column of a table. The one that may `shrink` is cut or wrapped to fit. */
export interface Column {
  title: string;
  align?: "right" | undefined;
  shrink?: true | undefined;
}

/** A table's columns. A title alone is a column of words. */
export function columnsOf(...all: readonly (string | Column | Column[] | false)[]): Column[] {
  return all.flatMap((column) => (typeof column === "string" ? { title: column } : column || []));
}

export const figureColumns = (...titles: string[]): Column[] => titles.map((title) => ({ title, align: "right" }));

/** A column that gives way where there is too little room. */
export const wideColumn = (title: string): Column => ({ title, shrink: true });

/** Bars to one scale, each cut into the same parts. */
export interface Bars {
  kind: "bars";
  title?: string | undefined;
  /** What the rows' ids are of. */
  axis: string;
  /** The parts, as names from a fixed set. Absent where a bar is of one piece. */
  series?: string[];
  rows: { id: string; name: AuthoredText; parts: { share: number; text: string }[]; figure: string }[];
}

/** Points in the order that they happened, and how each bears on later ones. */
export interface CausalGraph {
  kind: "graph";
  title: string;
  points: { id: string; name: AuthoredText; facts: string; isRoot: boolean }[];
  links: { from: string; to: string; text: string; effect: "causes" | "mends" | "other" }[];
}

export type Section =
  | { kind: "notice"; text: string }
  | { kind: "figures"; figures: { label: string; figure: string; notes: string[]; tone?: Tone | undefined }[] }
  | { kind: "entries"; title?: string; note?: string; entries: Entry[] }
  /** In a terminal, a `compact` card starts with its statement, and a `brief` one has a single line for both. */
  | { kind: "cards"; title?: string | undefined; group?: Card; cards: Card[]; layout?: "compact" | "brief" }
  | { kind: "table"; title?: string; columns: Column[]; rows: TableRow[] }
  | Bars
  | CausalGraph;

/** A row of a table. `id` is that of the thing which it shows, if no card does. */
export interface TableRow {
  id?: string;
  /** The page that its first cell opens. */
  link?: string;
  /** Or else the step that asked for what it shows. */
  request?: CitedStep | undefined;
  cells: (string | AuthoredText)[];
  shows?: VerdictKey;
}

/** A run in a few words, for a list of runs. */
export interface Headline {
  result: string;
  /** Out of 100. */
  score?: number | undefined;
  /** Scores with different values here were reckoned differently, and are not drawn together. */
  standard?: string;
  /** What the judged work cost, and the part of that which was avoidable. */
  cost?: { whole: Amount; avoidable: Amount; unit: "money" | "tokens" };
  /** What went worst, and the verdict whose reason says why. */
  trouble?: (Line & Pick<Card, "shows" | "flags">) | undefined;
}

/** The entries that have something to say, in the order given. */
export function entries(labelled: Record<string, readonly (Line | false | undefined)[]>): Entry[] {
  return Object.entries(labelled)
    .map(([label, lines]) => ({ label, lines: lines.filter((line) => typeof line === "object") }))
    .filter(({ lines }) => lines.length > 0);
}

/** The facts that are there, on one line. */
export function facts(...parts: readonly (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** The sections that have something to show. */
export function sections(...all: readonly (Section | false | undefined)[]): Section[] {
  return all.filter((section): section is Section => {
    if (!section) return false;
    if (section.kind === "entries") return section.entries.length > 0;
    if (section.kind === "cards") return section.cards.length > 0;
    return section.kind !== "table" || section.rows.length > 0;
  });
}

/** What a citation says did not happen, to stand before its step's label. */
export function absenceText(absent: string): string {
  return absent ? `no call with "${absent}" succeeded after` : "no tool call succeeded after";
}
