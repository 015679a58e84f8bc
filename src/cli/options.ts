import { InvalidArgumentError, Option } from "commander";
import { readGuidance } from "../config/guidance.ts";
import { judgeFiles } from "../config/judges.ts";

/** Reads an option that counts from 1. */
export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1.");
  return Number(text);
}

export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** Reads a repeating `key=value` option. */
export function pair(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^\s*([^=\s][^=]*?)\s*=(.+)$/s.exec(text) ?? [];
  if (!key || !value) throw new InvalidArgumentError("It must be written key=value.");
  return { ...earlier, [key]: value.trim() };
}

/** Reads a `key=value,key=value` option. */
export function pairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  return text.split(",").reduce((read, one) => pair(one, read), earlier);
}

/** The option by which a run asked for by hand builds on earlier ones. */
export function reuseOption(): Option {
  return new Option("--reuse", "use earlier runs' answers where they still hold, and pay only for the rest");
}

/** Gives the judge a team's own words, for these runs only. */
export function guidanceOption(): Option {
  return new Option("--guidance <text>", "your own words on how to judge, or a .md or .txt file of them").argParser(
    (given) => readGuidance(given, judgeFiles()) ?? "",
  );
}
