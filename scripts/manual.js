// Writes the parts of the manual that the built program already knows. Each replaces all that follows MARK in its page.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const MARK = "<!-- `npm run manual` writes the rest of this page. -->\n";
const fromRoot = (path) => join(import.meta.dirname, "..", path);

/** Each generated page as it should be, by its path. */
export function generatedPages() {
  const help = execFileSync(process.execPath, [fromRoot("dist/cli.js"), "--help"], { encoding: "utf8", env: {} });
  const config = JSON.parse(readFileSync(fromRoot("schemas/config.json"), "utf8"));
  const parts = {
    "docs/commands.md": `\`\`\`text\n${help.trim()}\n\`\`\``,
    "docs/configuration.md": sections(config, []).join("\n\n"),
  };
  return Object.entries(parts).map(([path, part]) => {
    const [byHand] = readFileSync(fromRoot(path), "utf8").split(MARK);
    return { path, text: `${byHand}${MARK}\n${part}\n` };
  });
}

/** The mappings that a value may be, or may hold in a list or by name. */
function mappingsOf(schema) {
  if (schema.properties) return [schema];
  const inner = [schema.anyOf ?? schema.oneOf ?? [], schema.items ?? [], schema.additionalProperties || []].flat();
  return inner.flatMap(mappingsOf);
}

/** A mapping's described keys. One that only some kinds of the mapping have names those kinds, such as `api`. */
function keysOf(schema) {
  const mappings = mappingsOf(schema);
  const kindOf = ({ properties }) => Object.values(properties).find((one) => one.const)?.const;
  const all = mappings.flatMap((mapping) =>
    Object.entries(mapping.properties)
      .filter(([, value]) => value.description)
      .map(([name, value]) => ({ name, value, kind: kindOf(mapping), required: mapping.required?.includes(name) })),
  );
  return all.flatMap((key) => {
    const alike = all.filter(({ name, value }) => name === key.name && value.description === key.value.description);
    if (alike.length < mappings.length) return key;
    const choices = key.value.const && alike.map(({ kind }) => kind);
    return key === alike[0] ? { ...key, kind: undefined, choices } : [];
  });
}

function line({ name, value, required, choices = value.enum }) {
  const fallback = typeof value.default === "object" && !value.default.length ? undefined : value.default;
  const note = required ? " (required)" : fallback === undefined ? "" : ` (\`${[fallback].flat().join(", ")}\`)`;
  const unsaid = choices?.some((one) => one !== fallback && !value.description.includes(`\`${one}\``));
  const oneOf = unsaid ? ` One of ${choices.map((one) => `\`${one}\``).join(", ")}.` : "";
  return `- \`${name}\`${note}: ${value.description}${oneOf}`;
}

/** The text on a mapping, and then on those inside it. The keys of `spaces` repeat others, so its line is enough. */
function sections(schema, path) {
  const keys = keysOf(schema);
  const hasSection = ({ name, value }) => name !== "spaces" && keysOf(value).length > 0;
  const lines = keys.filter((key) => !hasSection(key));
  const lists = [...new Set([undefined, ...lines.map(({ kind }) => kind)])].flatMap((kind) => [
    ...(kind ? [`For \`${kind}\`:`] : []),
    lines
      .filter((key) => key.kind === kind)
      .map(line)
      .join("\n"),
  ]);
  const heading = path.length > 0 ? [`## \`${path.join(".")}\``, schema.description] : ["## At the top"];
  return [
    ...(lines.length > 0 ? [...heading, ...lists] : []),
    ...keys.filter(hasSection).flatMap(({ name, value }) => sections(value, [...path, name])),
  ];
}

if (process.argv[1] === import.meta.filename)
  for (const { path, text } of generatedPages()) writeFileSync(fromRoot(path), text);
