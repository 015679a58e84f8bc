import { html } from "hono/html";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { isSentBack } from "../../../core/conversation/detect/tools.ts";
import { MAIN } from "../../../core/conversation/round.ts";
import { labelOf, type Step, textOf } from "../../../core/conversation/step.ts";
import { leadingBytes, literally, oneLine, withoutColours } from "../../../core/text.ts";
import { type Content, type Html, moment, worded } from "../parts/html.ts";

const SHOWN_BYTES = 4000;
const PREVIEW_BYTES = 200;
/** How much a file keeps on each side of a quotation. */
const AROUND = 200;

/** The id of the place in an opened step where its quotation starts, which may be far down. */
export const QUOTATION = "quotation";

export interface StepDisplay {
  /** Where it is shown whole. A file has no such place. */
  path?: string;
  /** It is what the reader came for, so it is unfolded and these stretches of it are marked. */
  marks?: readonly TextRange[] | undefined;
}

/** A step's text as pages show it. The offsets of a mark count in this. */
export function shownText(step: Step): string {
  return withoutColours(textOf(step));
}

/** The id of the place in a file where a step, or a quotation from it, starts. */
export function anchorIn(step: Step, mark?: TextRange): string {
  return mark ? `${labelOf(step)}-at-${mark[0]}` : labelOf(step);
}

/** A step. What people and agents say is in view, and the work between is folded to a line. */
export function stepView(conversation: Conversation, step: Step, { path, marks }: StepDisplay): Html {
  const text = shownText(step);
  const label = labelOf(step);
  const spoken = step.kind === "input" || step.kind === "reply" || step.kind === "feedback";
  const kinds = [
    spoken && "speech",
    step.kind === "input" && step.stream === MAIN && "person",
    path && marks && "opened",
  ];
  const role = html`<b class="${isTrouble(conversation, step) && "bad"}">${roleOf(conversation, step)}</b>`;
  const [shown, rest] = marks ? [quoted(step, text, marks, path !== undefined)] : opening(text, path);
  // A file has no preview, since the start of a step may be far from what is cited in it.
  const preview = oneLine(
    text.slice(0, PREVIEW_BYTES * 2).replace(step.kind === "tool_call" ? /^.*\n/ : "", ""),
    PREVIEW_BYTES,
  );
  const body = spoken
    ? html`<div>${role}${step.kind !== "reply" && step.time && moment(step.time)}<p class="said">${shown}</p>${rest}</div>`
    : html`<details ${marks && "open"}><summary>${role}<span>${path && preview}</span></summary>
        <pre><samp>${shown || "(no text)"}</samp></pre>${rest}</details>`;
  const name = path ? html`<a class="label" href="${path}">${label}</a>` : html`<span class="label">${label}</span>`;
  return html`<article id="${label}" class="step ${kinds.filter(Boolean).join(" ")}">${name}${body}</article>`;
}

function opening(text: string, path: string | undefined): [shown: string, rest: Content] {
  const start = leadingBytes(text, SHOWN_BYTES);
  const more = `Show all ${text.length.toLocaleString("en-US")} characters`;
  return [start, start !== text && html`<a class="note" href="${path}">${more}</a>`];
}

/** The text with its quotations marked: all of it, or only what is next to each. */
function quoted(step: Step, text: string, spans: readonly TextRange[], whole: boolean): Content {
  const part = (from: number, to: number) =>
    marked(
      text.slice(from, to),
      spans.flatMap(([start, end]): TextRange[] => (start >= from && start < to ? [[start - from, end - from]] : [])),
      ([start, end]) => !whole && html`<span class="cited" id="${anchorIn(step, [start + from, end + from])}"></span>`,
    );
  if (whole) {
    const first = spans.length > 0 ? Math.min(...spans.map(([start]) => start)) : 0;
    return text && [text.slice(0, first), html`<span id="${QUOTATION}"></span>`, part(first, text.length)];
  }
  const passages = passagesAround(spans);
  const last = passages.at(-1)?.[1] ?? 0;
  return text && [passages.map(([from, to]) => [from > 0 && " … ", part(from, to)]), last < text.length && " …"];
}

/** Quotations with their context, joined where they touch. A step that is cited with none gives its start. */
function passagesAround(spans: readonly TextRange[]): TextRange[] {
  const passages: [number, number][] = [];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    const last = passages.at(-1);
    if (last && start - AROUND <= last[1]) last[1] = Math.max(last[1], end + AROUND);
    else passages.push([Math.max(0, start - AROUND), end + AROUND]);
  }
  return passages.length > 0 ? passages : [[0, 2 * AROUND]];
}

function isTrouble(conversation: Conversation, step: Step): boolean {
  if (step.kind === "tool_result") return Boolean(step.failed || step.refused) && !isSentBack(conversation, step);
  if (step.kind === "feedback") return step.value === "negative";
  return step.kind === "error" || step.kind === "interrupt";
}

function roleOf(conversation: Conversation, step: Step): string {
  switch (step.kind) {
    case "input":
      return step.stream === MAIN ? "Person" : "Task";
    case "reply":
      return step.agent ?? (step.stream === MAIN ? "Agent" : "Sub-agent");
    case "tool_call":
      return oneLine(step.name ?? "Tool", 60);
    case "tool_result": {
      const call = conversation.step(step.of);
      if (isSentBack(conversation, step)) return "Person's answer";
      if (step.refused || step.failed) return step.refused ? "Refused" : "Failed";
      return call && conversation.startedBy(call).length > 0 ? "Sub-agent's report" : "Result";
    }
    case "context":
      return step.flags?.includes("system_prompt") ? "Operator" : worded(oneLine(step.name ?? "context", 60));
    case "feedback": {
      const about = conversation.about(step);
      return about ? `Feedback on ${labelOf(about)}` : "Feedback";
    }
    default:
      return worded(step.kind);
  }
}

export type TextRange = readonly [start: number, end: number];

/** Where a quotation stands in a text. It was kept with its whitespace folded, and may have been cut short. */
export function spanOf(text: string, excerpt: string): TextRange | undefined {
  for (const words of [excerpt, excerpt.replace(/…$/, "")]) {
    const pattern = words
      .trim()
      .split(/\s+/)
      .map((word) => literally(word, "").source);
    const found = new RegExp(pattern.join("\\s+")).exec(text);
    if (found) return [found.index, found.index + found[0].length];
  }
  return undefined;
}

/** A text with some stretches marked. Those that overlap run together. */
function marked(text: string, spans: readonly TextRange[], anchorOf: (span: TextRange) => Content): Content {
  let reached = 0;
  const parts = spans
    .toSorted((a, b) => a[0] - b[0])
    .map(([start, end], at, sorted): Content => {
      const anchor = sorted[at - 1]?.[0] !== start && anchorOf([start, end]);
      if (end <= reached) return anchor;
      const from = Math.max(start, reached);
      const before = text.slice(reached, from);
      reached = end;
      return [before, anchor, html`<mark>${text.slice(from, end)}</mark>`];
    });
  return [parts, text.slice(reached)];
}
