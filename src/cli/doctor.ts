import type { Command } from "commander";
import { type CheckResult, checkSetup } from "../app/doctor.ts";
import { SUGGESTED_MODELS } from "../core/suggested-models.ts";
import { plain, type Terminal } from "../report/terminal.ts";
import { examples } from "./examples.ts";
import { EXIT, exitWith } from "./exit.ts";
import { repeated } from "./options.ts";
import { outputOf } from "./output.ts";

const MARKS = { ok: ["green", "ok  "], warning: ["yellow", "warn"], failed: ["red", "FAIL"] } as const;

export default function defineDoctor(command: Command): void {
  command
    .description(
      "Checks the configuration, the store, the broker, the OTLP endpoint and each evaluator in use, and says how to fix what fails. Each evaluator is asked one small question, which holds no conversation.",
    )
    .option("--evaluator <name>", "ask this evaluator, in place of those in use (repeats)", repeated)
    .action(async ({ evaluator }: { evaluator?: string[] }) => {
      const stop = new AbortController();
      for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
      const checks = await checkSetup(command.optsWithGlobals(), process.env, { only: evaluator, signal: stop.signal });
      if (stop.signal.aborted) return exitWith(EXIT.interrupted);
      const ok = checks.every(({ status }) => status !== "failed");
      outputOf(command).print({ ok, checks }, (terminal) => checks.flatMap((found) => linesOf(found, terminal)));
      if (!ok) exitWith(EXIT.bad);
    });
  examples(command, "assize doctor", `assize doctor --evaluator anthropic:${SUGGESTED_MODELS.anthropic}`);
}

function linesOf({ check, status, detail, fix }: CheckResult, terminal: Terminal): string[] {
  const [colour, mark] = MARKS[status];
  return [
    ...terminal.wrap(plain(`${check}: ${detail}`), `${terminal.paint(colour, mark)}  `),
    ...(fix ? terminal.wrap(fix, "      Fix: ") : []),
  ];
}
