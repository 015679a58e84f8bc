import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, it } from "vitest";

it("loads no package but commander before it knows the command", () => {
  const loaded = new Set(["./cli.js"]);
  for (const name of loaded) {
    if (!name.startsWith("./")) continue;
    const code = readFileSync(resolve(import.meta.dirname, "../../dist", name), "utf8");
    for (const [, imported] of code.matchAll(/^import (?:[^";]+ from )?"(.+)";$/gm)) loaded.add(imported);
  }
  expect([...loaded].filter((name) => !/^(\.\/|node:)/.test(name))).toEqual(["commander"]);
});
