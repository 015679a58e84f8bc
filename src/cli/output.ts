import type { Command } from "commander";
import { writePrivateFile } from "../adapters/private-files.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { jsonLine, Terminal } from "../report/terminal.ts";

/** Where a command's result goes: stdout, as JSON or as text. */
export interface Output {
  json: boolean;
  /** Prints `document` on one line under `--json`, else the lines that `text` gives. */
  print(document: unknown, text: (terminal: Terminal) => readonly string[]): void;
}

/** The output that a command's global options ask for. */
export function outputOf(command: Command): Output {
  const { json = false, space } = command.optsWithGlobals<{ json?: boolean; space?: string }>();
  return {
    json,
    print(document, text) {
      const lines = json ? [jsonLine(document)] : text(Terminal.for(process.stdout, process.env, space));
      process.stdout.write(lines.map((line) => `${line}\n`).join(""));
    },
  };
}

/** Writes a file that a command was asked for, which may quote a conversation. */
export function writeOutput(file: string, content: string): void {
  try {
    writePrivateFile(file, content);
  } catch (cause) {
    throw new AssizeError("bad_usage", `cannot write ${file}: ${messageOf(cause)}`, { cause });
  }
}
