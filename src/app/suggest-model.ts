import type { EvaluatorDefinition } from "../config/evaluators.ts";
import { dayOf } from "../core/analytics/sums.ts";
import type { Estimate } from "../core/budgets/estimate.ts";
import { digestOf } from "../core/digest.ts";
import { queueOf } from "../core/run/spec.ts";
import { SUGGESTED_EVALUATOR, SUGGESTED_MODELS } from "../core/suggested-models.ts";
import { findCommand } from "../evaluators/cli/process.ts";
import { API_PROVIDERS, definitionOf, providerOf } from "../evaluators/providers.ts";
import { buildAndPrices } from "./build.ts";
import { estimateRuns } from "./estimate.ts";
import type { Assize } from "./open.ts";
import type { OrderDraft } from "./run-by-hand.ts";

/** Nobody asked for this estimate, so it must add little to the command's time. */
const SAMPLE_SIZE = 40;
const MEMO = "suggestion";

/** Each names its model, without which it would have no price. */
const AGENTS = [`claude:${SUGGESTED_MODELS.anthropic}`, `codex:${SUGGESTED_MODELS.openai}`, "kiro"];
const MODELS: Readonly<Record<string, string>> = SUGGESTED_MODELS;

/** The evaluator to try first, and what it would take. */
export interface Suggestion {
  evaluator: string;
  /** The variable to set first, if no key and no agent CLI is present. */
  lacks: string | undefined;
  estimate: Estimate;
}

/** Chooses a model that this process could ask, and prices some runs by it. Nothing if there is none worth naming. */
export async function suggestModel(
  assize: Assize,
  env: NodeJS.ProcessEnv,
  draftsBy: (evaluator: string) => OrderDraft[],
  signal: AbortSignal,
): Promise<Suggestion | undefined> {
  // With Kafka, only a configured evaluator can be named, and its key is the workers'.
  const present = assize.cluster
    ? assize.evaluators.names.find((name) => name !== "rules")
    : await firstPresent(assize, env);
  if (assize.cluster && !present) return undefined;
  const evaluator = present ?? SUGGESTED_EVALUATOR;
  const estimate = await estimateOnce(assize, evaluator, draftsBy(evaluator), signal);
  const lacks = present
    ? undefined
    : API_PROVIDERS.find(({ name }) => evaluator.startsWith(`${name}:`))?.keyVariables[0];
  return estimate.requests > 0 ? { evaluator, lacks, estimate } : undefined;
}

/** Estimating would be most of the work of judging a folder that has not changed, so the last estimate of several runs is kept. */
async function estimateOnce(
  assize: Assize,
  evaluator: string,
  drafts: readonly OrderDraft[],
  signal: AbortSignal,
): Promise<Estimate> {
  const { store, clock } = assize;
  const estimate = () => estimateRuns(assize, drafts, { signal, sampleSize: SAMPLE_SIZE });
  const [first, second] = drafts;
  if (!first || !second) return estimate();
  const records = await store.conversations.get(drafts.map(({ conversation }) => conversation));
  const [latest] = await store.runs.latestAnswered(first.spec.judge, queueOf({ name: evaluator }), 1);
  const digest = digestOf([buildAndPrices(assize), dayOf(clock.now()), first, records, latest?.id]);
  const kept = (await store.memos.get<Estimate>([MEMO])).get(MEMO);
  if (kept?.digest === digest) return kept.value;
  const value = await estimate();
  await store.memos.save([{ key: MEMO, digest, value }]);
  return value;
}

/** The user's own evaluators first, then a provider whose key is set, then an agent CLI. None is started or asked. */
async function firstPresent({ evaluators, config }: Assize, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const models = API_PROVIDERS.flatMap(({ name, modelVariables }) => {
    // Keys to AWS are no sign that their owner uses Bedrock.
    const suggested = name === "bedrock" && !env.AWS_BEARER_TOKEN_BEDROCK ? undefined : MODELS[name];
    const model = modelVariables.map((variable) => env[variable]).find(Boolean) ?? suggested;
    return model ? `${name}:${model}` : [];
  });
  for (const name of [...evaluators.names, ...models, ...AGENTS]) {
    const definition = definitionOf(name, config.judge.evaluators);
    if (definition && (await isPresent(definition, env))) return name;
  }
  return undefined;
}

async function isPresent(definition: EvaluatorDefinition, env: NodeJS.ProcessEnv): Promise<boolean> {
  const provider = providerOf(definition);
  if (definition.kind === "cli" && provider?.kind === "cli")
    return (await findCommand(definition.command ?? provider.command, env)) !== undefined;
  if (definition.api_key_env) return Boolean(env[definition.api_key_env]);
  // An endpoint of the user's own, or an AWS profile, needs no key in the environment.
  const needsNoKey = definition.endpoint || (definition.kind === "api" && definition.profile);
  return Boolean(needsNoKey || provider?.keyVariables.some((variable) => env[variable]));
}
