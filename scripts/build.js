import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { build } from "esbuild";
import { z } from "zod";

const sources = readdirSync("src", { recursive: true }).flatMap((name) => (/\.\w+$/.test(name) ? `src/${name}` : []));
const digest = hash("sha256", Buffer.concat(["package.json", ...sources.sort()].map((path) => readFileSync(path))));

// Prompts are inlined as text, so the core reads no file. Splitting keeps each command and SDK unloaded until it is used.
await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    cli: "src/cli/main.ts",
    index: "src/index.ts",
    schemas: "src/core/schemas.ts",
    "config-schema": "src/config/json-schema.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.20",
  packages: "external",
  loader: { ".md": "text" },
  define: { SOURCE_DIGEST: JSON.stringify(digest) },
  sourcemap: true,
});

// As input, a schema leaves unknown keys open, so that a reader's copy still fits when a later version adds one.
const { SCHEMAS } = await import("../dist/schemas.js");
await mkdir("schemas", { recursive: true });
for (const [name, schema] of Object.entries(SCHEMAS)) {
  await writeFile(`schemas/${name}.json`, `${JSON.stringify(z.toJSONSchema(schema, { io: "input" }), null, 2)}\n`);
}
const { CONFIG_SCHEMA } = await import("../dist/config-schema.js");
await writeFile("schemas/config.json", `${JSON.stringify(CONFIG_SCHEMA, null, 2)}\n`);
