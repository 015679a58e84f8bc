import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { generatedPages } from "../../scripts/manual.js";
import { COMMANDS, programFor } from "../../src/cli/program.ts";
import { argumentsOf, commandsIn, PAGES, ROOT } from "./pages.ts";

const family = (command) => [command, ...command.commands.flatMap(family)];

/** Reads a command as the program would, and rejects where it would. Nothing is carried out. */
async function read(command) {
  const { program, args } = await programFor(argumentsOf(command) ?? []);
  for (const one of family(program).slice(1)) one.action(() => {}).configureOutput({ writeErr() {} });
  await program.parseAsync(args, { from: "user" });
}

function examplesOf(command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return commandsIn({ language: "sh", content: help.split(/^Examples?:$/m)[1] ?? "" });
}

it.each(Object.keys(COMMANDS))("has examples that it accepts in the help of %s", async (name) => {
  const { program } = await programFor([name]);
  for (const command of [program, ...family(program.commands.find((one) => one.name() === name))]) {
    const examples = examplesOf(command);
    expect(examples, command.name()).not.toEqual([]);
    for (const example of examples) await read(example);
  }
});

/** A `text` block can show a command after a `$` too, with output that is only an illustration. */
const callsIn = ({ language, content }) =>
  commandsIn({ language: language === "text" ? "console" : language, content }).filter(argumentsOf);

const shown = PAGES.flatMap(({ path, blocks }) => blocks.flatMap(callsIn).map((command) => ({ path, command })));

it.each(shown)("accepts $command in $path", async ({ command }) => {
  await expect(read(command)).resolves.toBeUndefined();
});

it("finds a command in every block that shows one", () => {
  const blocks = PAGES.flatMap((page) => page.blocks).filter(({ content }) => /^(\$ )?assize [a-z-]/m.test(content));
  expect(blocks).not.toEqual([]);
  expect(blocks.filter((block) => callsIn(block).length === 0)).toEqual([]);
});

it("would refuse a command that is out of date", async () => {
  await expect(read("assize spend --since 7d")).rejects.toThrow("unknown option '--since'");
});

it("accepts a long option with one dash, as asz writes them", async () => {
  for (const command of ["assize judge refunds -round 3 -json", "assize dead-letters replay -all"])
    await expect(read(command)).resolves.toBeUndefined();
});

it("names only npm scripts that exist", () => {
  const text = JSON.stringify(PAGES);
  const named = text.match(/(?<=npm run )[\w:]+/g);
  expect(named.filter((name) => !(name in manifest.scripts))).toEqual([]);
});

it.each(generatedPages())("has $path as `npm run manual` writes it", ({ path, text }) => {
  expect(readFileSync(join(ROOT, path), "utf8")).toBe(text);
});
