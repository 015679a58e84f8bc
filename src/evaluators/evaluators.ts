import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { Config } from "../config/config.ts";
import { distinct } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import { defineTool, Navigator } from "../core/navigation/navigator.ts";
import type { Evaluator, Evaluators } from "../core/ports/evaluator.ts";
import { readAnswer } from "../core/run/answers.ts";
import type { Failure } from "../core/run/call.ts";
import type { RateLimits } from "../core/run/rates.ts";
import type { EvaluatorSettings } from "../core/run/spec.ts";
import { TokenCeiling } from "../core/run/token-ceiling.ts";
import { API_PROVIDERS, CLI_PROVIDERS, connect, definitionOf, pinnedSettingsOf } from "./providers.ts";

const AGENTS = CLI_PROVIDERS.map(({ name }) => name);
const API_PREFIXES = API_PROVIDERS.map(({ name }) => name);
const RULES: EvaluatorSettings = { name: "rules", kind: "rules", program: "rules", revision: 2 };
const RULES_SLOTS = 64;
/** What a worker must agree on with a run, since its key goes only where its own configuration sends it. */
const AGREED = ["program", "endpoint", "region", "argsDigest"] as const;

/** The evaluators that a configuration and an environment name. */
export class EvaluatorCatalogue implements Evaluators {
  readonly #open = new Map<string, Promise<Evaluator>>();

  constructor(
    private readonly judge: Config["judge"],
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** The names that the operator has chosen, and so those that a request from outside may use. */
  get names(): string[] {
    const planned = AGENTS.filter((agent) => Object.values(this.judge.plan).includes(agent));
    return distinct([...Object.keys(this.judge.evaluators), ...planned, "rules"]);
  }

  /** Every name that a user may give, as an error lists them. */
  get known(): string {
    return distinct([...Object.keys(this.judge.evaluators), ...AGENTS, "rules"]).join(", ");
  }

  /** Every queue that a worker could serve. */
  get queues(): string[] {
    return distinct([...this.names, ...AGENTS, ...API_PREFIXES]);
  }

  /** Whether a name means an evaluator. */
  has(name: string): boolean {
    return name === "rules" || definitionOf(name, this.judge.evaluators) !== undefined;
  }

  /** What a run pins of the evaluator that a user named. */
  settings(name: string): EvaluatorSettings {
    if (name === "rules") return RULES;
    const definition = definitionOf(name, this.judge.evaluators);
    if (definition) return pinnedSettingsOf(name, definition, this.env);
    const models = API_PREFIXES.map((program) => `${program}:MODEL`).join(", ");
    throw new AssizeError("bad_usage", `"${name}" is not an evaluator. Known: ${this.known}, ${models}.`);
  }

  /** Throws, saying what to do, if this process could not make an evaluator's calls. */
  async assertUsable(settings: EvaluatorSettings): Promise<void> {
    await this.open(settings);
  }

  slots(queue: string): number {
    return queue === "rules" ? RULES_SLOTS : (this.judge.evaluators[queue]?.concurrency ?? this.judge.concurrency);
  }

  rates(queue: string): RateLimits | undefined {
    const { requests_per_minute: requests, tokens_per_minute: tokens } = this.judge.evaluators[queue] ?? {};
    return requests || tokens ? { requests, tokens } : undefined;
  }

  async open(pinned: EvaluatorSettings): Promise<Evaluator | undefined> {
    if (pinned.kind === "rules") return rulesEvaluator;
    const id = JSON.stringify(pinned);
    const known = this.#open.get(id);
    if (known) return known;
    const definition = definitionOf(pinned.name, this.judge.evaluators);
    const own = definition && pinnedSettingsOf(pinned.name, definition, this.env);
    if (!definition || AGREED.some((key) => own?.[key] !== pinned[key])) return undefined;
    const evaluator = connect(pinned, definition, this.env);
    this.#open.set(id, evaluator);
    // A program that is missing now may be installed by the next probe.
    evaluator.catch(() => this.#open.delete(id));
    return evaluator;
  }
}

/** The evaluator without a model. Each stage says what the record shows outright, and that faces the same checks. */
const rulesEvaluator: Evaluator = {
  async ask({ byRules }) {
    const failure = { code: "rejected", message: "this stage needs a model, and rules has none" } as const;
    return { result: byRules ? { ok: true, answer: byRules() } : { ok: false, failure }, requests: [], turns: [] };
  },
};

const Answer = z.object({ word: z.string() });
const READ_BYTES = 1024;

/** What came of a probe: why there was no answer, or how the evaluator stands to tools. */
export type ProbeResult = { ok: false; failure: Failure } | { ok: true; tools: "used" | "unused" | "refused" | "none" };

/** Asks an evaluator the smallest question that needs all of the call path: a word that only a tool knows. */
export async function probe(evaluator: Evaluator, signal: AbortSignal): Promise<ProbeResult> {
  const word = randomUUID().slice(0, 8);
  const tool = defineTool({ name: "word", description: "Gives the word.", input: z.object({}), answer: () => word });
  const navigator = new Navigator([tool], READ_BYTES);
  const { result, withoutTools } = await evaluator.ask(
    {
      instructions:
        "This is a test of the connection. Get the word from the tool, if you have one, and answer with it.",
      answer: Answer,
      repair: true,
      model: { maxTurns: 4 },
      material: () => "What is the word?",
      navigator,
      ceiling: new TokenCeiling(navigator, {}),
      read: (text) => readAnswer(Answer, text),
      byRules: undefined,
    },
    signal,
  );
  // A model that answers in the wrong form is there all the same.
  if (!result.ok && result.failure.code !== "invalid_answer") return { ok: false, failure: result.failure };
  if (withoutTools) return { ok: true, tools: withoutTools.refusal ? "refused" : "none" };
  return { ok: true, tools: navigator.queries.length > 0 ? "used" : "unused" };
}
