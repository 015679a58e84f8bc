import type { ApiEvaluator, EvaluatorDefinition } from "../config/evaluators.ts";
import { AssizeError } from "../core/errors.ts";
import type { Evaluator } from "../core/ports/evaluator.ts";
import { MASK } from "../core/secrets/secrets.ts";
import { clip, oneLine } from "../core/text.ts";
import type { ApiProvider } from "./provider.ts";

/** The key in the variable that an evaluator's `api_key_env` names, if it names one. */
export function namedKey(
  name: string,
  { api_key_env }: EvaluatorDefinition,
  env: NodeJS.ProcessEnv,
): string | undefined {
  return api_key_env === undefined ? undefined : requiredKey(name, [api_key_env], env);
}

/** A configured endpoint with no `api_key_env` is a server that wants no key, and is sent none of the user's. */
export function apiKey(provider: ApiProvider, name: string, api: ApiEvaluator, env: NodeJS.ProcessEnv): string {
  const foreign = api.endpoint && !isSameOrigin(api.endpoint, provider.endpoint);
  return namedKey(name, api, env) ?? (foreign ? "none" : requiredKey(name, provider.keyVariables, env));
}

/**
 * Whether an endpoint is the one that the SDK's own variables are set for. Any other is sent none of the headers that
 * they add, which often hold a gateway's key.
 */
export function isEnvironmentsEndpoint(provider: ApiProvider, endpoint: string, env: NodeJS.ProcessEnv): boolean {
  const named = provider.endpointVariables?.map((variable) => env[variable]).find(Boolean);
  return isSameOrigin(endpoint, named ?? provider.endpoint);
}

function isSameOrigin(endpoint: string, other = ""): boolean {
  return new URL(endpoint).origin === URL.parse(other)?.origin;
}

/** Every value in an environment that an evaluator could be given as a credential. */
export function keysIn(
  env: NodeJS.ProcessEnv,
  { api_key_env }: EvaluatorDefinition,
  usual: readonly string[],
): string[] {
  const holdsKey = new RegExp(`^(${usual.map((variable) => variable.split("_")[0]).join("|")})_.*(KEY|TOKEN)(_|$)`);
  return Object.entries(env)
    .flatMap(([variable, value]) =>
      value && (variable === api_key_env || holdsKey.test(variable)) ? value.trim() : [],
    )
    .filter((key) => key.length >= SHORTEST_KEY);
}

/** Anything shorter is a placeholder, such as `none`, and masking it would spoil ordinary words. */
const SHORTEST_KEY = 8;

function requiredKey(name: string, variables: readonly string[], env: NodeJS.ProcessEnv): string {
  const key = variables.map((variable) => env[variable]?.trim()).find(Boolean);
  if (!key)
    throw new AssizeError("bad_config", `evaluator "${name}" needs a key in ${variables[0]}, which is not set.`);
  if (/[^ -~]/.test(key))
    throw new AssizeError(
      "bad_config",
      `the key in ${variables[0]} holds a line break or a character that no key has.`,
    );
  return key;
}

const MESSAGE_BYTES = 400;
const OUTPUT_BYTES = 256 * 1024;

export function maskKeys(text: string, keys: readonly string[]): string {
  return keys.reduce((masked, key) => masked.replaceAll(key, MASK), text);
}

/** An evaluator whose words hold none of these keys, though providers and programs echo them. Cuts come after masks. */
export function withKeysMasked(evaluator: Evaluator, keys: readonly string[]): Evaluator {
  const mask = (text: string): string => maskKeys(text, keys);
  return {
    ...evaluator,
    async ask(question, signal) {
      const response = await evaluator.ask({ ...question, read: (text) => question.read(mask(text)) }, signal);
      const { result, turns, raw, output, withoutTools } = response;
      return {
        ...response,
        withoutTools: withoutTools?.refusal
          ? { ...withoutTools, refusal: oneLine(mask(withoutTools.refusal), MESSAGE_BYTES) }
          : withoutTools,
        result: result.ok
          ? result
          : {
              ...result,
              failure: { ...result.failure, message: oneLine(mask(result.failure.message), MESSAGE_BYTES) },
            },
        turns: turns.map((turn) => ({ ...turn, text: mask(turn.text) })),
        raw: raw && mask(raw),
        output: output && clip(mask(output), OUTPUT_BYTES),
      };
    },
  };
}
