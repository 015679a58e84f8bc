import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { PAGES, pageAt, ROOT } from "./pages.ts";

/** A page's links within the repository, each as a path from its root and an anchor. */
function linksOf({ path, prose }) {
  return [...prose.matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
    path: target ? join(dirname(path), target) : path,
    anchor,
  }));
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf({ prose }) {
  return [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

it.each(PAGES)("$path links to files and headings that exist", (page) => {
  const broken = linksOf(page).filter(
    ({ path, anchor }) => !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(pageAt(path)).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

it("names only source files and folders that exist", () => {
  const named = PAGES.flatMap(
    ({ prose }) => prose.match(/(?<=`)(src|test|bench|scripts|deploy|examples)\/[\w./-]*(?=`)/g) ?? [],
  );
  expect(named).toContain("src/judges/index.ts");
  expect(named.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

const linkedFrom = (path) => linksOf(pageAt(path)).map((link) => link.path);
const pagesIn = (folder) => PAGES.map(({ path }) => path).filter((path) => path.startsWith(folder));

it("lists every page in the index, and every guide in the README", () => {
  expect(["docs/README.md", ...linkedFrom("docs/README.md")].toSorted()).toEqual(
    ["CONTRIBUTING.md", ...pagesIn("docs/")].toSorted(),
  );
  expect(linkedFrom("README.md")).toEqual(expect.arrayContaining(pagesIn("docs/guides/")));
});
