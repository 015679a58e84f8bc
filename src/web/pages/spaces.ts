import { html } from "hono/html";
import { DEFAULT_SPACE, spaceOption } from "../../core/spaces.ts";
import { table } from "./parts/html.ts";
import { masthead, type Page } from "./parts/layout.ts";

/** What comes before the path of every page of a space but the default one. An address thus says whose page it is. */
export const SPACE_PREFIX = "/spaces/:space";

/** The addresses that belong to no one space. */
const SHARED = /^\/(spaces|sign-in|sign-out)\b/;

/** A page's path in a space. */
export function pathIn(space: string, path: string): string {
  return space === DEFAULT_SPACE || SHARED.test(path) ? path : `/spaces/${space}${path.replace(/^\/(?=$|[?#])/, "")}`;
}

/** A document with its links, forms and suggested commands kept in a space. Any quotation mark of a conversation's text is escaped in it. */
export function withLinksIn(space: string, document: string): string {
  return document
    .replace(/(?<=\s(?:href|action)=")\/[^"]*/g, (path) => pathIn(space, path))
    .replace(/<code data-command>[^<]+/g, `$&${spaceOption(space)}`);
}

/** The spaces that a reader may go to. */
export function spacesPage(spaces: readonly string[]): Page {
  const rows = spaces.map((space) => [html`<a href="/spaces/${space}">${space}</a>`]);
  return { title: "Spaces", body: [masthead("Spaces"), table("Spaces", [{ title: "Space" }], rows)] };
}
