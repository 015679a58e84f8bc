import type { Command } from "commander";

// Apart from the shared options, because `assize --help` must not load what those import.

export function examples(command: Command, ...lines: readonly string[]): void {
  command.addHelpText(
    "after",
    `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`,
  );
}
