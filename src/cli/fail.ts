import { inspect } from "node:util";
import { type Shortfall, shortfallText } from "../core/conversation/gaps.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { concealValue, type Hiding, SECRETS_ONLY } from "../core/navigation/hiding.ts";
import type { Problem } from "../producers/reader.ts";
import { plain } from "../report/terminal.ts";
import { EXIT, exitWith } from "./exit.ts";

let hiding = SECRETS_ONLY;
let kept: string[] | undefined;

/** Has what is said on stderr from now on masked by these rules. */
export function maskWarningsBy(rules: Hiding): void {
  hiding = rules;
}

export function masked(message: string): string {
  return concealValue(message, hiding);
}

/** Does some work, and adds to `failures` the cause of each error that it goes on after. */
export async function keepingFailures(failures: string[], work: () => Promise<void>): Promise<void> {
  kept = failures;
  try {
    await work();
  } finally {
    kept = undefined;
  }
}

/** Says one line on stderr, masked, since it may quote the input that it is about. */
export function warn(message: string): void {
  process.stderr.write(`${process.stderr.isTTY ? "\r\x1b[K" : ""}${plain(masked(message))}\n`);
}

/** Gives the cause of an error in one line, and sets the exit code. The command may go on with its other input. */
export function fail(error: unknown): void {
  kept?.push(masked(messageOf(error)));
  if (error instanceof AssizeError) {
    warn(error.message);
    exitWith(EXIT.bad);
  } else if (error instanceof Error && error.name === "AbortError") {
    warn("Stopped. The same command takes the work up where it was.");
    exitWith(EXIT.interrupted);
  } else {
    warn(`Unexpected error: ${messageOf(error)} (ASSIZE_LOG=debug shows where)`);
    if (process.env.ASSIZE_LOG === "debug") console.error(concealValue(inspect(error), hiding));
    exitWith(EXIT.bug);
  }
}

/** Says why a run failed, and sets the exit code. */
export function failJudging(message: string): void {
  kept?.push(masked(message));
  warn(message);
  exitWith(EXIT.failedStage);
}

/** Names the rounds that a conversation lacks, and those that wait behind them, if any. */
export function warnOfShortfall(conversation: string, shortfall: Shortfall): void {
  if (shortfall.missing) warn(`${conversation} is incomplete: ${shortfallText(shortfall)}.`);
}

/** Says what could not be read, and goes on. */
export function reportProblem({ severity, message }: Problem): void {
  if (severity === "error") fail(new AssizeError("bad_input", message));
  else warn(message);
}
