import { distinct } from "../collections.ts";
import type { Window } from "../conversation/window.ts";
import type { PriceList } from "../ledger/prices.ts";
import type { Hiding } from "../navigation/hiding.ts";

/** How a stage is cut into calls, and how much each may read. */
export interface Limits {
  mode: "auto" | "single" | "stream";
  /** What one call may read through navigation. */
  readBytes: number;
  /** In `auto`, a stage whose rows are larger than this is cut. */
  singleBytes: number;
  /** The rows of one call of a stage that is cut. */
  chunkBytes: number;
  /** What a scan carries from one call to the next. */
  stateBytes: number;
}

/** How hard a model may be asked to think. Each model takes some of these. */
export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** All that decides how an evaluator answers. Credentials and commands are no part of it: a worker adds its own. */
export interface EvaluatorSettings {
  /** As the user names it: `rules`, `haiku`, `openai:MODEL`. */
  name: string;
  kind: "rules" | "api" | "cli";
  program: string;
  model?: string;
  /** Of `rules`, which no prompt describes. It goes up when they would answer otherwise, so that `backfill` asks again. */
  revision?: number;
  endpoint?: string;
  region?: string;
  /** Of an agent CLI's own arguments, which may hold a key. */
  argsDigest?: string;
  /** Of OpenAI's two. Absent: the one that the endpoint takes by default. */
  api?: "responses" | "chat";
  effort?: (typeof EFFORTS)[number];
  maxTurns?: number;
  maxTokens?: number;
  contextTokens?: number;
  /** False for a model that is not to be offered tools. */
  tools?: boolean;
  /** Its requests go in batches, at half the price. */
  batch?: true;
}

/** Who answers a stage, and the version of what they are asked. */
export interface Assignment {
  evaluator: EvaluatorSettings;
  kit: string;
  /** The run can do without this stage, so it never waits for this evaluator's budget. */
  optional?: true | undefined;
}

/** Everything that a run is pinned to but its head. It is stored as JSON. */
export interface RunSpec {
  /** The name that the judge was asked for by. */
  judge: string;
  /** Which of the judges it is. */
  type: string;
  options: unknown;
  /** A team's own words on how to judge, which every stage's model is given. */
  guidance?: string | undefined;
  /** The digest of what sets it apart from the judge as it comes. Variants never count together. */
  variant?: string | undefined;
  /** The subject, for a judge that reads no conversation. */
  document?: unknown;
  /** What reports call the document. */
  title?: string | undefined;
  /** Absent: the whole conversation. */
  window?: Window | undefined;
  /** The id of the closed run that this one adds to, as a regroup does. An annex is not listed, published or exported. */
  annexTo?: string | undefined;
  /** By stage. A computed stage has no entry. */
  plan: Record<string, Assignment>;
  hiding: Hiding;
  limits: Limits;
  /** Absent: the list prices, as they are when the run opens. */
  prices?: PriceList;
  /** Answers that earlier runs of the conversation paid for are used again, where they still hold. */
  reuse?: boolean | undefined;
  /** Without `reuse`, only the answers of runs from this number on are used again: those of a command that was stopped. */
  reuseFrom?: number | undefined;
  callTimeoutMs: number;
  runTimeoutMs: number;
  /** The most calls that a run may put to models. */
  maxCalls?: number;
  /** How many times its material each call may send. Absent: the default. */
  tokenCeiling?: number | undefined;
}

/** Where an evaluator's calls wait: under its name or, for `PROGRAM:MODEL`, under its program. */
export function queueOf({ name }: Pick<EvaluatorSettings, "name">): string {
  return name.replace(/:.*/s, "");
}

export function evaluatorsOf({ plan }: Pick<RunSpec, "plan">): EvaluatorSettings[] {
  return Object.values(plan).map(({ evaluator }) => evaluator);
}

/** Who answers a run: one name, or several in alphabetical order joined by `+`. */
export function evaluatorNameOf(spec: RunSpec): string {
  return distinct(evaluatorsOf(spec).map(({ name }) => name))
    .sort()
    .join("+");
}
