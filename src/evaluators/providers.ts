import { Endpoint, type EvaluatorDefinition } from "../config/evaluators.ts";
import { digestOf } from "../core/digest.ts";
import { AssizeError } from "../core/errors.ts";
import type { Evaluator } from "../core/ports/evaluator.ts";
import type { EvaluatorSettings } from "../core/run/spec.ts";
import { anthropic } from "./api/anthropic.ts";
import { batchEvaluator } from "./api/batch-evaluator.ts";
import { bedrock } from "./api/bedrock.ts";
import { azure, google, openai } from "./api/openai.ts";
import { apiEvaluator } from "./api/tool-loop.ts";
import { claude } from "./cli/claude.ts";
import { codex } from "./cli/codex.ts";
import { kiro } from "./cli/kiro.ts";
import { keysIn, maskKeys, withKeysMasked } from "./credentials.ts";
import type { ApiProvider, CliProvider, Provider } from "./provider.ts";
import { withAnswerLimits } from "./reply-limits.ts";

export const API_PROVIDERS: readonly ApiProvider[] = [anthropic, openai, bedrock, google, azure];

/** The agent CLIs, which are evaluators under their own names with no configuration. */
export const CLI_PROVIDERS: readonly CliProvider[] = [claude, codex, kiro];

/** The provider of a definition's `program`. An agent CLI is also known by its command. */
export function providerOf({ kind, program }: Pick<EvaluatorDefinition, "kind" | "program">): Provider | undefined {
  return kind === "api"
    ? API_PROVIDERS.find(({ name }) => name === program)
    : CLI_PROVIDERS.find(({ name, command }) => [name, command].includes(program));
}

/** What a name means: a configured evaluator, an agent CLI, or `PROGRAM:MODEL`. */
export function definitionOf(
  name: string,
  configured: Readonly<Record<string, EvaluatorDefinition>>,
): EvaluatorDefinition | undefined {
  const written = Object.hasOwn(configured, name) ? configured[name] : shorthand(name, configured);
  const provider = written && providerOf(written);
  if (!provider) return undefined;
  if (written.kind === "cli" || provider.kind === "cli") return { ...written, program: provider.name };
  return { ...provider.preset, ...written, program: provider.name };
}

function shorthand(
  name: string,
  configured: Readonly<Record<string, EvaluatorDefinition>>,
): EvaluatorDefinition | undefined {
  const [, program = "", model] = /^([^:]+)(?::(.+))?$/.exec(name) ?? [];
  if (!CLI_PROVIDERS.some(({ name }) => name === program)) return model ? { kind: "api", program, model } : undefined;
  // `claude:opus` is the user's own `claude`, wherever that is installed, with another model.
  const own = configured[program];
  return { ...(own?.kind === "cli" ? own : { kind: "cli", program }), model };
}

/** All of a definition that decides how it answers. Arguments may hold a key, so only their digest is kept. */
export function pinnedSettingsOf(
  name: string,
  definition: EvaluatorDefinition,
  env: NodeJS.ProcessEnv,
): EvaluatorSettings {
  const { kind, model, effort, max_turns: maxTurns } = definition;
  const provider = providerOf(definition);
  const program = (provider?.kind === "api" && provider.preset?.program) || definition.program;
  const endpoint = definition.endpoint ?? endpointOf(provider, env);
  const shared = { name, kind, program, model, endpoint, maxTurns, ...(effort && { effort }) };
  if (definition.kind === "cli")
    return { ...shared, argsDigest: definition.args?.length ? digestOf(definition.args) : undefined };
  const regions = provider?.regionVariables?.map((variable) => env[variable]);
  return {
    ...shared,
    region: regions && [definition.region, ...regions].find(Boolean),
    maxTokens: definition.max_tokens,
    contextTokens: definition.context_tokens,
    tools: definition.tools,
    ...(definition.batch && { batch: true }),
    ...(definition.api && { api: definition.api }),
  };
}

function endpointOf(provider: Provider | undefined, env: NodeJS.ProcessEnv): string | undefined {
  const variable = provider?.endpointVariables?.find((candidate) => env[candidate]);
  if (!variable) return provider?.endpoint;
  const parsed = Endpoint.safeParse(env[variable]);
  if (!parsed.success) throw new AssizeError("bad_config", `${variable} ${parsed.error.issues[0]?.message}`);
  return parsed.data;
}

/** An evaluator with this process's own credentials and command. Throws, saying what to do, if either is missing. */
export async function connect(
  settings: EvaluatorSettings,
  own: EvaluatorDefinition,
  env: NodeJS.ProcessEnv,
): Promise<Evaluator> {
  const keyVariables = [...API_PROVIDERS, ...CLI_PROVIDERS].flatMap((provider) => provider.keyVariables);
  const keys = keysIn(env, own, keyVariables);
  return withKeysMasked(withAnswerLimits(await load(settings, own, env, keys)), keys);
}

async function load(
  settings: EvaluatorSettings,
  own: EvaluatorDefinition,
  env: NodeJS.ProcessEnv,
  keys: readonly string[],
): Promise<Evaluator> {
  const provider = providerOf(own);
  if (provider?.kind === "api" && own.kind === "api") {
    const api = await provider.connect({ ...settings, model: settings.model ?? own.model }, own, env);
    if (settings.batch && api.batches)
      return batchEvaluator(api, api.batches, settings, (text) => maskKeys(text, keys));
    return apiEvaluator(api, settings);
  }
  if (provider?.kind === "cli" && own.kind === "cli")
    return (await import("./cli/agent.ts")).agentEvaluator(provider, settings, own, env);
  throw new AssizeError("bad_config", `evaluator "${settings.name}" has an unknown program, ${own.program}.`);
}
