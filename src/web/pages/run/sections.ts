import { html } from "hono/html";
import { lastOfEach } from "../../../core/collections.ts";
import { capitalised, withoutColours } from "../../../core/text.ts";
import {
  type AuthoredText,
  absenceText,
  type Bars,
  type Card,
  type CitedStep,
  columnsOf,
  type Entry,
  facts,
  figureColumns,
  type Line,
  type Section,
  type VerdictKey,
} from "../../../core/view.ts";
import { asTable, bar, barList, causalGraph, legend } from "../parts/charts.ts";
import {
  type Content,
  type Html,
  linked,
  modelsWords,
  notice,
  panel,
  prose,
  section,
  table,
  tag,
  tiles,
  worded,
} from "../parts/html.ts";

/** What differs between a report that is served and one in a file. */
export interface ReportControls {
  /** Where a citation's step is shown, if anywhere. */
  linkTo(citation: CitedStep): string | undefined;
  /** The id by which the way back finds a link. */
  idOf?(link: string): string | undefined;
  /** The means to agree or disagree with one of the run's verdicts. */
  opinion(verdict: VerdictKey): Content;
}

/** The id of the element that shows the thing with this name. */
function anchorOf(id: string): string {
  return `about-${id.toWellFormed().replace(/[^\w.-]/gu, (other) => `_${other.codePointAt(0)}`)}`;
}

/** A card's heading is of the second level until some section has had a title. */
type Heading = "h2" | "h3";

export function sectionsHtml(sections: readonly Section[], controls: ReportControls): Content {
  let heading: Heading = "h2";
  return sections.map((part) => {
    if (part.kind === "bars" || !("title" in part && part.title)) return bodyOf(part, controls, heading);
    heading = "h3";
    return section(part.title, bodyOf(part, controls, heading), "note" in part && part.note);
  });
}

function bodyOf(part: Section, controls: ReportControls, heading: Heading): Content {
  switch (part.kind) {
    case "notice":
      return notice(part.text);
    case "figures":
      return tiles(
        part.figures.map(({ notes, ...tile }) => ({ ...tile, note: notes.map((note) => html`<div>${note}</div>`) })),
      );
    case "entries":
      return panel(entryList(part.entries, controls));
    case "cards":
      return [
        part.group && cardHtml(part.group, controls, heading, "goal"),
        part.cards.map((card) => cardHtml(card, controls, heading)),
      ];
    case "table": {
      const views = part.rows.map(({ shows }) => shows && controls.opinion(shows));
      const columns = views.some(Boolean) ? columnsOf(part.columns, figureColumns("Your view")) : part.columns;
      const rows = part.rows.map(({ id, link, request, cells }, at) => {
        const [first, ...others] = cells.map((cell) => (typeof cell === "string" ? cell : wordsHtml(cell)));
        const name = request ? stepLink(request, "", first, controls) : linked(link, first);
        return [id ? html`<span id="${anchorOf(id)}">${name}</span>` : name, ...others, views[at]].slice(
          0,
          columns.length,
        );
      });
      // Two columns of prose do not fit side by side on a phone.
      const stacks = columns.filter(({ shrink }) => shrink).length > 1 || undefined;
      return table(part.title ?? "Results", columns, rows, stacks);
    }
    case "bars":
      return barsHtml(part);
    case "graph":
      return causalGraph(part, (id) => `#${anchorOf(id)}`);
  }
}

function cardHtml(card: Card, controls: ReportControls, heading: Heading, kind = ""): Html {
  const { id, verdict, statement, entries, shows, request } = card;
  const marks = verdict ? [verdict, ...(card.flags ?? [])] : [];
  const about = facts(id, card.facts);
  const opinion = shows && controls.opinion(shows);
  const asked = request && stepLink(request, "note", `Asked at ${request.label}`, controls);
  const header = html`<header>${marks.map(({ text, tone }) => tag(capitalised(text), tone))}<span class="note">${about}</span>${asked}${opinion}</header>`;
  // The words of a finding with no verdict are a name from a fixed set.
  const text = verdict ? statement.text : capitalised(statement.text ?? "");
  return html`<article class="panel card ${kind}" ${id && html`id="${anchorOf(id)}"`}>
    ${(verdict || about || opinion) && header}<${heading}>${wordsHtml({ ...statement, text })}</${heading}>${entryList(entries, controls)}</article>`;
}

function entryList(entries: readonly Entry[], controls: ReportControls): Content {
  const entry = ({ label, lines }: Entry) =>
    html`<dt>${label}</dt><dd>${lines.map((line) => lineHtml(line, controls))}</dd>`;
  return entries.length > 0 && html`<dl class="entries">${entries.map(entry)}</dl>`;
}

function stepLink(citation: CitedStep, kind: string, words: Content, controls: ReportControls): Html {
  const link = controls.linkTo(citation);
  const id = link && controls.idOf?.(link);
  return link
    ? html`<a class="${kind}" href="${link}" ${id && html`id="${id}"`}>${words}</a> `
    : html`<span class="${kind}">${words}</span> `;
}

/** A statement with the steps that it names, and then each quotation on a line of its own. */
function lineHtml(line: Line, controls: ReportControls): Html {
  const { mark, text = "", read, about, cite = [] } = line;
  const step = (citation: CitedStep, kind: string, words: Content) => stepLink(citation, kind, words, controls);
  const bare = cite.filter(({ excerpt, absent }) => !excerpt && absent === undefined);
  const named = lastOfEach(bare, ({ label }) => label).map((one) => step(one, "cite", one.label));
  const shown = cite.map((one) => [
    one.excerpt &&
      step(
        one,
        "quote",
        html`${one.label && html`<span class="cite">${one.label}</span> `}<q>${withoutColours(one.excerpt)}</q>`,
      ),
    one.absent !== undefined &&
      step(one, "quote", html`${capitalised(absenceText(one.absent))} <span class="cite">${one.label}</span>`),
  ]);
  const words = [about && step(about, "cite", about.label), prose(text.slice(about?.label?.length))];
  return html`<div class="${!text && !read && "bare"}">${mark && tag(mark.text, mark.tone)} ${words} ${modelsWords(read)}
    ${named}${shown}</div>`;
}

function wordsHtml({ text, read }: AuthoredText): Content {
  return [text, text && read && " ", modelsWords(read)];
}

/** Bars that are cut into parts are of things that have cards, and their figures are also given as a table. */
function barsHtml({ title, axis, series, rows }: Bars): Content {
  const painted = series?.map((name) => ({ name: worded(name), paint: `paint-${name}` }));
  const bars = rows.map(({ id, name, parts, figure }) => ({
    name: html`${series ? html`<a class="label" href="#${anchorOf(id)}">${id}</a>` : html`<b>${id}</b>`} ${wordsHtml(name)}`,
    bar: bar(parts.map(({ share, text }, at) => ({ name: text, paint: "paint-spend", ...painted?.[at], share }))),
    figure,
  }));
  const cells = rows.map(({ id, parts }) => [id, ...parts.map(({ text }) => text)]);
  const key = painted && [
    legend(painted),
    asTable(table(title ?? axis, columnsOf(axis, figureColumns(...painted.map(({ name }) => name))), cells)),
  ];
  return (
    rows.length > 0 &&
    html`<figure class="panel chart">${title && html`<figcaption>${title}</figcaption>`}${barList(bars)}${key}</figure>`
  );
}
