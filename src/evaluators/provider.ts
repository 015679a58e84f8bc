import type { ApiEvaluator } from "../config/evaluators.ts";
import type { EvaluatorSettings } from "../core/run/spec.ts";
import type { ModelApi } from "./api/model-api.ts";
import type { AgentCli } from "./cli/program.ts";

/** What every provider says of itself. All are loaded at start, so each imports its SDK only when it connects. */
interface Described {
  /** The `program` of a configured evaluator, and what stands before `:MODEL`. */
  name: string;
  /** The variables that may hold its key. Keys under the same first word, such as `AWS_`, are masked too. */
  keyVariables: readonly string[];
  /** The variables that may name another endpoint. */
  endpointVariables?: readonly string[];
  /** Its own endpoint. */
  endpoint?: string;
  /** The variables that may name its region. */
  regionVariables?: readonly string[];
}

export interface ApiProvider extends Described {
  kind: "api";
  /** The variables that name its model when `--provider` comes without `--model`. */
  modelVariables: readonly string[];
  /** The model if they name none. */
  defaultModel?: string;
  /** What an evaluator's `api` may choose among, if it has more than one way in. */
  apis?: readonly NonNullable<ApiEvaluator["api"]>[];
  /** Whether an evaluator may have `batch: true`. */
  hasBatches?: true;
  /** What an evaluator's definition starts from. A `program` here is the one that runs record. */
  preset?: Partial<ApiEvaluator>;
  /** Throws, saying what to do, if this process lacks the credentials. */
  connect(settings: ApiSettings, definition: ApiEvaluator, env: NodeJS.ProcessEnv): Promise<ModelApi>;
}

export type ApiSettings = EvaluatorSettings & { model: string };

export interface CliProvider extends Described, AgentCli {
  kind: "cli";
}

export type Provider = ApiProvider | CliProvider;
