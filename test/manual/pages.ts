import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");

const FENCED = /^```(\w*) *(.*)\n([\s\S]*?)^```$/gm;

/** A page, with its fenced blocks apart from its prose. A fence names the file that it shows, as in "```yaml tone.yaml". */
export function pageAt(path) {
  const text = readFileSync(join(ROOT, path), "utf8");
  const blocks = [...text.matchAll(FENCED)].map(([, language, file, content]) => ({ language, file, content }));
  return { path, prose: text.replace(FENCED, ""), blocks };
}

const markdownIn = (folder) =>
  readdirSync(join(ROOT, folder)).flatMap((name) => (name.endsWith(".md") ? join(folder, name) : []));

export const PAGES = [...markdownIn("."), ...markdownIn("docs"), ...markdownIn("docs/guides")].map(pageAt);

export const isGuide = ({ path }) => path.startsWith("docs/guides/");

/** The files that the pages show, by name. */
export const FILES = Object.fromEntries(
  PAGES.flatMap(({ blocks }) => blocks.flatMap(({ file, content }) => (file ? [[file, content]] : []))),
);

/** The commands of some shell text, without their comments. In a `console` block they follow a `$`. */
export function commandsIn({ language, content }) {
  if (language === "console") return content.match(/(?<=^\$ ).*/gm) ?? [];
  if (language !== "sh") return [];
  const lines = content.replaceAll("\\\n", "").match(/(?:'[^']*'|"[^"]*"|#.*|[^\n])+/g) ?? [];
  return lines.map((line) => line.replace(/(^|\s)#.*/, "").trim()).filter(Boolean);
}

/** What a command gives to `assize`, if it runs that itself or hands it to another program after `--`. */
export function argumentsOf(command) {
  const given = /^(?:(?:\w+=\S+ )*|.* -- )assize\b([^>|]*)/.exec(command)?.[1];
  return given?.match(/'[^']*'|"[^"]*"|\S+/g)?.map((word) => word.replace(/^(['"])(.*)\1$/, "$2")) ?? undefined;
}
