import type { z } from "zod";
import { sumOf } from "../../core/collections.ts";
import { NO_USAGE, type Usage } from "../../core/ledger/usage.ts";
import type { LoggedTurn } from "../../core/run/call.ts";
import type { EvaluatorError } from "../failure.ts";

/** Starts the name of the folder that an agent CLI judges in, so that its transcripts are never taken for a person's. */
export const SCRATCH_PREFIX = "assize-evaluator-";

/** The name that a CLI knows the navigation's MCP server by. */
export const MCP_SERVER = "judge";

/** How often a CLI repeats a failed request itself. It is that evaluator's one retry layer, and loses no earlier turn. */
export const RETRIES = 2;

/** An agent CLI as this machine has it, with what the user chose for it. */
export interface CliInstallation {
  command: string;
  model: string | undefined;
  effort: string | undefined;
  endpoint: string | undefined;
  /** The key that `api_key_env` names. Without one, the CLI uses its usual variable or its login. */
  key: string | undefined;
  /** The part of this process's environment that the CLI is given. */
  env: Readonly<Record<string, string>>;
}

/** One question to put to a CLI. */
export interface CliSession {
  /** A scratch folder, which goes when the session ends. The CLI runs in it. */
  folder: string;
  instructions: string;
  maxTurns: number;
  /** How to start the navigation's MCP server, if the stage has tools. */
  mcp: { command: string; args: string[] } | undefined;
}

/** How to start a CLI for a session. The prompt goes to its stdin. */
export interface CliLaunch {
  args: string[];
  env: Record<string, string>;
  /** By path within the session's folder. */
  files: Record<string, string>;
  /** What must come before the material, for a CLI that takes no system prompt. */
  preface?: string;
}

/** What a CLI's output says. It has `answer` only if the CLI got to the end, whatever its exit code. */
export interface CliOutput {
  answer?: string | undefined;
  error?: EvaluatorError | undefined;
  /** What each request to the model used, since a price depends on one request's size. Empty if the CLI did not say. */
  requests: Usage[];
  turns: LoggedTurn[];
}

/** All that differs between agent CLIs. */
export interface AgentCli {
  /** Its usual name on the PATH. */
  command: string;
  install: string;
  /** The variables that it needs beside the common ones: its keys, login and provider. */
  variables: RegExp;
  /** Whether it keeps to `maxTurns` itself. If not, uses of tools are counted for it. */
  countsTurns: boolean;
  /** Does once whatever every session needs, and gives the way to start one. */
  prepare(installation: CliInstallation): Promise<(session: CliSession) => Promise<CliLaunch>>;
  read(stdout: string, exitCode: number | undefined): CliOutput;
}

/**
 * A session's usage as its requests': those that were reported, with what the total holds beyond them shared evenly.
 * The parts add up to the total.
 */
export function spreadUsage(total: Usage, reported: readonly Usage[]): Usage[] {
  const requests = reported.map(() => ({ ...NO_USAGE }) as Usage);
  for (const kind of Object.keys(total) as (keyof Usage)[]) {
    const all = total[kind] ?? 0;
    const known = sumOf(reported, (usage) => usage[kind] ?? 0);
    const rest = known <= all ? all - known : all;
    for (const [index, request] of requests.entries())
      request[kind] =
        (known <= all ? (reported[index]?.[kind] ?? 0) : 0) + Math.floor((rest + index) / requests.length);
  }
  return requests.length > 0 ? requests : [total];
}

/** The lines of a CLI's output that are events of this shape. New kinds of event come with every release. */
export function eventsIn<Event>(stdout: string, schema: z.ZodType<Event>): Event[] {
  return stdout.split("\n").flatMap((line) => {
    // Failing to parse a line is slow, and a program may print millions.
    if (!line.includes('"type"')) return [];
    try {
      return [schema.parse(JSON.parse(line))];
    } catch {
      return [];
    }
  });
}
