import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { BASE } from "../style/base.ts";
import { CHARTS, READING } from "../style/reports.ts";
import type { Content, Html } from "./html.ts";

const STYLE = BASE + CHARTS + READING;

const hashOf = (source: string) => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

const POLICY = [
  "default-src 'none'",
  `style-src ${hashOf(STYLE)}`,
  "img-src data:",
  "form-action 'self'",
  "base-uri 'none'",
].join("; ");

/** No request to anywhere, no style but the one sheet, and no script but the page's own. */
export function policyOf({ script }: Page): string {
  return script ? `${POLICY}; script-src ${hashOf(script)}` : POLICY;
}

const SCALES = "M12 4v16M7 20h10M4 7h16M5 7l-3 7a3 2.5 0 0 0 6 0zM19 7l-3 7a3 2.5 0 0 0 6 0z";
const ICON = `data:image/svg+xml,${encodeURIComponent(
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><path d="${SCALES}" fill="none" stroke="#4a78c8" stroke-width="2"/></svg>`,
)}`;

const PLACES = {
  Overview: "/",
  Patterns: "/patterns",
  Conversations: "/conversations",
  Review: "/review",
  Compare: "/compare",
  Alerts: "/alerts",
  Operations: "/operations",
};

/** Each load takes the focus away, so the way to stop them has it at once. */
const STOP = html`<p class="note reloading">This page follows the run. <a href="?still=1" autofocus>Stop reloading</a></p>`;

/** What a page holds, without what all pages share. */
export interface Page {
  title: string;
  /** Which of the bar's places it belongs to. */
  place?: keyof typeof PLACES;
  body: Content;
  /** It shows work in progress, and loads itself again unless its address says `still`. */
  refresh?: boolean;
  /** Fixed text. No page that shows a conversation has one. */
  script?: string;
  /** It shows a form again, with what is wrong in it. */
  status?: 400 | undefined;
}

/** Who a page is for: a reader who has signed in to the server, or someone who cannot reach its pages. */
export type Audience = PageReader | "outsider";

/** Somebody who has signed in. */
export interface PageReader {
  /** Absent for one who knows only the default space, and so never meets the word. */
  space?: string | undefined;
  mayWrite: boolean;
}

/** A whole document. It carries its own policy and style, so it is as safe and as legible in a file. */
export function layout(page: Page, reader: Audience): Html {
  const { title, place, body, refresh, script } = page;
  const link = ([name, path]: [string, string]) =>
    html`<a href="${path}" aria-current="${name === place ? "page" : "false"}">${name}</a>`;
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="content-security-policy" content="${policyOf(page)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Assize</title>
<link rel="icon" href="${ICON}">
<style>${raw(STYLE)}</style>
</head>
<body>
<a class="skip" href="#main">Skip to the content</a>
<header class="bar"><div>
  <b><svg viewBox="0 0 24 24" aria-hidden="true"><path d="${SCALES}"/></svg><span>Assize</span></b>
  ${reader !== "outsider" && html`<nav aria-label="Assize">${Object.entries(PLACES).map(link)}</nav>`}
  ${reader !== "outsider" && reader.space && html`<a href="/spaces">Space: ${reader.space}</a>`}
  ${reader !== "outsider" && html`<form method="post" action="/sign-out"><button>Sign out</button></form>`}
</div></header>
<main id="main"${reader !== "outsider" && !reader.mayWrite && html` class="read-only"`}>${refresh && STOP}${body}</main>${script && html`<script>${raw(script)}</script>`}
</body>
</html>`;
}

/** The top of a page: the way back, its name, and facts or controls under that. */
export function masthead(title: string, under?: Content, trail: readonly (readonly [string, string])[] = []): Html {
  const steps = trail.map(([name, path]) => html`<a href="${path}">${name}</a>`);
  return html`<header class="masthead">
    ${steps.length > 0 && html`<nav class="trail" aria-label="Breadcrumb">${steps}</nav>`}
    <h1>${title}</h1>${under}</header>`;
}
