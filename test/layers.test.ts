import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, it } from "vitest";
import { workspace } from "./support/workspace.ts";

const manual = readFileSync("docs/architecture.md", "utf8");
const LAYERS = Array.from(manual.matchAll(/^\| `(\w+)\/` /gm), ([, folder]) => folder);

it("has the linter refuse every import of a layer that the architecture lists further down", () => {
  const upward = LAYERS.flatMap((from, at) => LAYERS.slice(at + 1).map((to) => [`src/${from}/uses-${to}.ts`, to]));
  const copy = workspace({
    ...Object.fromEntries(["biome.json", "scripts/no-store.grit"].map((name) => [name, readFileSync(name, "utf8")])),
    ...Object.fromEntries(upward.map(([file, to]) => [file, `import "../${to}/any.ts";\n`])),
  });

  const args = ["lint", "--vcs-enabled=false", "--colors=off", "--max-diagnostics=none", "src"];
  const { stderr } = spawnSync(resolve("node_modules/.bin/biome"), args, { cwd: copy.folder, encoding: "utf8" });

  expect(LAYERS).toHaveLength(12);
  const refused = Array.from(stderr.matchAll(/^(\S+):1:8 lint\/style\/noRestrictedImports/gm), ([, file]) => file);
  expect(refused.sort()).toEqual(upward.map(([file]) => file).sort());
});

it("keeps chance and the clock out of the core and the judges", () => {
  const files = readdirSync("src", { recursive: true }).filter((file) => /^(core|judges)\/.*\.ts$/.test(file));
  const isImpure = (file) =>
    /Math\.random|random(UUID|Bytes)|Date\.now|new Date\(\)/.test(readFileSync(`src/${file}`, "utf8"));

  expect(files).toContain("core/backoff.ts");
  expect(files.filter(isImpure)).toEqual([]);
});
