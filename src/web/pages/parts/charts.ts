import { html } from "hono/html";
import { sumOf } from "../../../core/collections.ts";
import { capitalised } from "../../../core/text.ts";
import { type CausalGraph, columnsOf, figureColumns } from "../../../core/view.ts";
import { type Content, type Html, linked, modelsWords, table } from "./html.ts";

/*
 * Charts have no viewBox: positions are percentages, so they fill any width while their text keeps its size.
 */

/** One colour of a chart. `paint` is a class of the style sheet. */
export interface Series {
  name: string;
  paint: string;
}

/** Stacked columns. A value that is not known is absent, and is neither drawn nor called zero. */
export interface Columns {
  title: string;
  /** What a column is of, such as `Day`. */
  axis: string;
  series: readonly Series[];
  columns: readonly { name: string; values: readonly (number | undefined)[]; links?: readonly string[] }[];
  format(value: number): string;
  /** The top of the scale, where it is fixed. */
  top?: number;
  /** Its values are counts, so its scale has no fractions. */
  whole?: true;
}

const PLOT = { top: 8, height: 132, below: 22 };
/** Few columns stay as narrow as if there were this many. */
const FEWEST_SLOTS = 7;
/** How many characters fit under the narrowest chart. With more, only the first and last columns are named. */
const ROOM_FOR_NAMES = 32;

const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;
const totalOf = (values: readonly (number | undefined)[]): number => sumOf(values, (value) => value ?? 0);

/** A chart of columns, with its figures in a table under it. */
export function columnChart(chart: Columns): Html {
  const { title, axis, series, columns, format } = chart;
  const top = chart.top ?? roundUp(Math.max(...columns.map(({ values }) => totalOf(values))), chart.whole);
  const y = (value: number) => PLOT.top + PLOT.height * (1 - value / top);
  const width = 0.72 / Math.max(columns.length, FEWEST_SLOTS);
  const stacks = columns.map(({ name, values, links }, slot) =>
    values.map((value, at) => {
      if (value === undefined || (value === 0 && series.length > 1)) return false;
      const height = Math.max(1, (PLOT.height * value) / top);
      const base = y(totalOf(values.slice(0, at)));
      const rect = html`<rect class="${series[at]?.paint}" x="${percent((slot + 0.5) / columns.length - width / 2)}"
        width="${percent(width)}" y="${(base - height).toFixed(1)}" height="${height.toFixed(1)}"
        ><title>${name}, ${series[at]?.name}: ${format(value)}</title></rect>`;
      // The table has the same links, for the keyboard.
      return links && value > 0 ? html`<a href="${links[at]}" tabindex="-1" aria-hidden="true">${rect}</a>` : rect;
    }),
  );
  const rules = [0, top / 2, top].map(
    (value) => html`<line x1="0" x2="100%" y1="${y(value)}" y2="${y(value)}"/>
      <text x="-6" y="${y(value) + 4}" text-anchor="end">${format(value)}</text>`,
  );
  const [first, last] = [columns[0]?.name, columns.at(-1)?.name];
  const name = (x: string, anchor: string, text?: string) =>
    html`<text x="${x}" y="${y(0) + 17}" text-anchor="${anchor}">${text}</text>`;
  const names =
    sumOf(columns, (column) => column.name.length) <= ROOM_FOR_NAMES
      ? columns.map((column, slot) => name(percent((slot + 0.5) / columns.length), "middle", column.name))
      : [name("0", "start", first), name("100%", "end", last)];
  const rows = columns
    .filter(({ values }) => values.some((value) => value !== undefined))
    .map(({ name, values, links }) => [
      name,
      ...values.map((value, at) => (value === undefined ? "–" : linked(value > 0 && links?.[at], format(value)))),
    ]);
  return html`<figure class="panel chart"><figcaption>${title}</figcaption>
    <div class="plot"><svg width="100%" height="${y(0) + PLOT.below}" role="group"
      aria-label="${title}, from ${first} to ${last}. The figures follow in a table.">${rules}${stacks}${names}</svg></div>
    ${legend(series)}${asTable(table(title, columnsOf(axis, figureColumns(...series.map(({ name }) => name))), rows))}
  </figure>`;
}

/** The least round number that holds a value, and whose half is round too. */
function roundUp(value: number, whole = false): number {
  if (whole && !(value > 2)) return 2;
  if (!(value > 0)) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

export function legend(series: readonly Series[]): Html {
  return html`<ul class="legend">${series.map(({ name, paint }) => html`<li><i class="${paint}"></i>${name}</li>`)}</ul>`;
}

/** A chart's figures, folded under it. */
export function asTable(figuresTable: Content): Html {
  return html`<details class="figures"><summary>Show as a table</summary>${figuresTable}</details>`;
}

/** A bar of parts, each a share of the whole width. Text beside it must say the same. */
export function bar(parts: readonly (Series & { share: number })[]): Html {
  const drawn = parts.map(
    ({ name, paint, share }, at) =>
      html`<rect class="${paint}" x="${percent(sumOf(parts.slice(0, at), (part) => part.share))}"
        width="${percent(share)}" height="100%"><title>${name}</title></rect>`,
  );
  return html`<svg class="meter" aria-hidden="true">${drawn}</svg>`;
}

/** Named bars, one under another, each with its figure. */
export function barList(rows: readonly { name: Content; bar: Html; figure: Content }[]): Html {
  const row = ({ name, bar, figure }: (typeof rows)[number]) =>
    html`<li><span>${name}</span>${bar}<b>${figure}</b></li>`;
  return html`<ul class="bars">${rows.map(row)}</ul>`;
}

/** The height of a row of the list, which the style sheet fixes so that each point stands beside its words. */
const ROW = 58;
const WIDTH = 104;
const X = WIDTH - 10;

/** Points in the order they happened, with an arc from each to those that it bears on. The list says the same. */
export function causalGraph({ points, links }: CausalGraph, linkTo: (id: string) => string): Html {
  const y = (id: string) => (points.findIndex((point) => point.id === id) + 0.5) * ROW;
  const arcs = links.map(({ from: source, to: target, text, effect }) => {
    const [from, to] = [y(source) + 3, y(target) - 3];
    // A longer arc swings wider, but never out of the picture.
    const reach = (X - 20 - WIDTH * (1 - ROW / (to - from + ROW / 2))).toFixed(1);
    return html`<g class="${effect === "mends" ? "good" : "quiet"}">
      <title>${source} ${text} ${target}</title>
      <path class="edge ${effect !== "causes" && "weak"}" d="M${X - 8} ${from}C${reach} ${from} ${reach} ${to} ${X - 14} ${to}"/>
      <path class="head" d="M${X - 8} ${to}l-8 -4v8z"/></g>`;
  });
  const dots = points.map(
    ({ id, isRoot }) => html`<g class="${isRoot ? "bad" : "quiet"}"><circle cx="${X}" cy="${y(id)}" r="6"/></g>`,
  );
  const rows = points.map(
    ({
      id,
      name,
      facts,
    }) => html`<li><a href="${linkTo(id)}"><span class="label">${id}</span> ${name.text}${modelsWords(name.read)}</a>
      <small>${capitalised(facts)}</small></li>`,
  );
  return html`<figure class="panel"><div class="causes">
    <svg width="${WIDTH}" height="${points.length * ROW}" aria-hidden="true">${arcs}${dots}</svg><ol>${rows}</ol></div>
    <p class="note">Time runs down. A filled point is a root cause, a solid arc is a cause, and a dashed arc is any other bearing.</p>
  </figure>`;
}
