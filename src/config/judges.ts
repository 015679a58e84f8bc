import { basename, resolve } from "node:path";
import { z } from "zod";
import { parseJson } from "../core/bounded.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { LimitError } from "../core/limits.ts";
import type { JudgeEntry, JudgeFiles } from "../core/ports/judge-input.ts";
import { foldWhitespace } from "../core/text.ts";
import { JUDGES } from "../judges/index.ts";
import { readText, readYaml } from "./files.ts";
import { Guidance, readGuidance } from "./guidance.ts";

/** A judge with its options read in, ready to be asked for. */
export interface JudgeChoice {
  name: string;
  type: string;
  options: unknown;
  guidance?: string | undefined;
  /** Who answers its stages, unless a request names another. */
  evaluator?: string | undefined;
}

const NO_KEYS: JudgeEntry = { schema: z.object({}), read: () => ({}) };

const ENTRIES = new Map(
  [...JUDGES.values()].flatMap(({ type, entry }) =>
    entry === "none" ? [] : [[type, entry === "built_in" ? NO_KEYS : entry]],
  ),
);

const SCHEMAS = [...ENTRIES].map(([type, { schema }]) =>
  z.strictObject({
    type: z.literal(type).describe("The kind of judge."),
    ...schema.shape,
    guidance: Guidance.describe("As `judge.guidance`."),
    evaluator: z.string().describe("Who answers it."),
  }),
);
type Schema = z.ZodObject<{ type: z.ZodLiteral<string>; guidance: typeof Guidance; evaluator: z.ZodString }>;

export const JudgesConfig = z.record(z.string(), z.discriminatedUnion("type", SCHEMAS as unknown as [Schema]));

/** By name: the built-in judges with their guidance, and those of the `judges` block with the files that they name read in. */
export function readJudges(
  block: z.infer<typeof JudgesConfig>,
  files: JudgeFiles,
  ofBuiltIn?: string,
): Map<string, JudgeChoice> {
  const builtIn = [...JUDGES.values()].flatMap(({ type, entry }) =>
    entry === "built_in" ? { name: type, type, options: {}, guidance: readGuidance(ofBuiltIn, files) } : [],
  );
  const named = Object.entries(block).map(([name, { type, evaluator, guidance, ...entry }]) => {
    return {
      name,
      type,
      evaluator,
      options: ENTRIES.get(type)?.read(entry, files),
      guidance: readGuidance(guidance, files),
    };
  });
  return new Map([...builtIn, ...named].map((judge) => [judge.name, judge]));
}

/** The files on this machine. `locate` finds one from where its name was written: by default, the working folder. */
export function judgeFiles(locate = (name: string) => name): JudgeFiles {
  return {
    locate,
    absolute: (path) => resolve(path),
    text: (path) => readText(path),
    json: readJson,
    yaml: (path, schema) => readYaml(path, schema).value,
  };
}

function readJson(file: string): unknown {
  const text = readText(file);
  try {
    return parseJson(text);
  } catch (cause) {
    if (cause instanceof LimitError) throw new LimitError(`${file}: ${cause.message}`);
    throw new AssizeError("bad_input", `${file}: not JSON (${messageOf(cause)})`, { cause });
  }
}

const Goal = z
  .string({
    error: ({ input }) => (input === null ? "is empty." : "must be text. Put it in quotes, as YAML needs for a colon."),
  })
  .transform(foldWhitespace)
  .pipe(z.string().min(1, "is empty.").max(1000, "must be under 1,000 characters."));

const GoalsFile = z.strictObject({ goals: z.array(Goal).min(1, "must list at least one goal.") });

/** Reads the person's goals. One that stands twice is refused, since a target could go to either. */
export function readGoals(file: string): { file: string; goals: string[] } {
  const { value, fault } = readYaml(file, GoalsFile);
  const keys = value.goals.map((goal) => goal.normalize().toLowerCase());
  const again = keys.findIndex((key, index) => keys.indexOf(key) < index);
  if (again >= 0) throw fault(["goals", again], "repeats an earlier goal.");
  return { file: basename(file), goals: value.goals };
}
