import { type Command, InvalidArgumentError } from "commander";
import { dayNamed } from "../app/compare.ts";
import { AssizeError } from "../core/errors.ts";
import type { Days } from "../core/ports/analytics.ts";

function day(text: string): string {
  const named = dayNamed(text, Date.now());
  if (!named) throw new InvalidArgumentError("It must be a date, such as 2026-10-19, or an age, such as 7d.");
  return named;
}

export function dayOptions(command: Command): Command {
  return command
    .option("--from <date>", "from this day on, in UTC: a date, or an age such as 7d", day)
    .option("--to <date>", "up to and including this day", day);
}

export function daysOf({ from, to }: Days): Days {
  if (from && to && from > to) throw new AssizeError("bad_usage", `--from ${from} is after --to ${to}.`);
  return { from, to };
}
