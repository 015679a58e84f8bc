import { z } from "zod";
import type { ApiEvaluator } from "../../config/evaluators.ts";
import { AssizeError } from "../../core/errors.ts";
import type { BatchReply } from "../../core/run/batches.ts";
import { SUGGESTED_MODELS } from "../../core/suggested-models.ts";
import { apiKey, isEnvironmentsEndpoint } from "../credentials.ts";
import { EvaluatorError } from "../failure.ts";
import type { ApiProvider, ApiSettings } from "../provider.ts";
import { type ChatVendor, chatCompletions } from "./chat-completions.ts";
import { noAnswerFrom, refusedBy, sdkOptions } from "./http.ts";
import type { ModelApi } from "./model-api.ts";
import { openaiBatches } from "./openai-batches.ts";
import { responses } from "./responses.ts";

/** OpenAI, and any endpoint that speaks one of its APIs. */
export const openai: ApiProvider = {
  kind: "api",
  name: "openai",
  keyVariables: ["OPENAI_API_KEY"],
  endpointVariables: ["OPENAI_BASE_URL"],
  endpoint: "https://api.openai.com/v1",
  modelVariables: ["OPENAI_MODEL"],
  defaultModel: SUGGESTED_MODELS.openaiCheapest,
  apis: ["responses", "chat"],
  hasBatches: true,
  connect: (settings, definition, env) => connect(vendorAt(settings.endpoint), settings, definition, env),
};

/** OpenAI's models on Azure, through its v1 API. The model is a deployment's name. */
export const azure: ApiProvider = {
  kind: "api",
  name: "azure",
  keyVariables: ["AZURE_OPENAI_API_KEY"],
  endpointVariables: ["AZURE_OPENAI_ENDPOINT"],
  modelVariables: ["AZURE_OPENAI_DEPLOYMENT"],
  preset: { api_key_env: "AZURE_OPENAI_API_KEY" },
  apis: ["responses", "chat"],
  async connect(settings, definition, env) {
    if (!settings.endpoint)
      throw new AssizeError(
        "bad_config",
        `evaluator "${settings.name}" needs its resource's address in AZURE_OPENAI_ENDPOINT, or as its endpoint.`,
      );
    // The portal shows the resource's address with no path.
    const endpoint = settings.endpoint.replace(/(\/openai(\/.*)?|\/*)$/, "/openai/v1");
    return connect("openai", { ...settings, endpoint }, definition, env);
  },
};

/** Gemini, through its chat-completions endpoint. */
export const google: ApiProvider = {
  kind: "api",
  name: "google",
  keyVariables: ["GEMINI_API_KEY"],
  endpoint: "https://generativelanguage.googleapis.com/v1beta/openai",
  modelVariables: ["GEMINI_MODEL", "GOOGLE_MODEL"],
  preset: { program: "openai", api_key_env: "GEMINI_API_KEY" },
  apis: ["chat"],
  connect: (settings, definition, env) => connect("gemini", settings, definition, env),
};

/** Whose service an `openai` evaluator's endpoint is. */
export function vendorAt(endpoint = ""): ChatVendor {
  const host = URL.parse(endpoint)?.hostname ?? "";
  if (/(^|\.)api\.openai\.com$/.test(host)) return "openai";
  return host === "generativelanguage.googleapis.com" ? "gemini" : "other";
}

/** An error as OpenAI, Azure, Gemini and the gateways write one. */
const Fault = z.object({
  message: z.string().catch(""),
  code: z.unknown().optional(),
  type: z.unknown().optional(),
  status: z.unknown().optional(),
});

/** Reasoning models take tools only on the Responses API. That is no reason to judge without them. */
const NEEDS_RESPONSES = /\/responses\b|responses api/i;

async function connect(
  vendor: ChatVendor,
  settings: ApiSettings,
  definition: ApiEvaluator,
  env: NodeJS.ProcessEnv,
): Promise<ModelApi> {
  const { name, model, endpoint = "", api = vendor === "openai" ? "responses" : "chat" } = settings;
  const key = apiKey(openai, name, definition, env);
  const { OpenAI } = await import("openai");
  class Client extends OpenAI {
    /** No option keeps the SDK from taking these from the environment. */
    dropEnvHeaders(): void {
      this._options.defaultHeaders = undefined;
      this.organization = this.project = null;
    }

    /** The SDK reads an error only from `{error}`. Gemini puts that in a list, and other servers leave it unwrapped. */
    protected override makeStatusError(status: number, body: object, text: string | undefined, headers: Headers) {
      const first = Array.isArray(body) ? body[0] : body;
      return super.makeStatusError(status, { error: first?.error ?? first }, text, headers);
    }
  }
  const client = new Client({ ...(await sdkOptions(env)), baseURL: endpoint, apiKey: key, adminAPIKey: null });
  if (!isEnvironmentsEndpoint(openai, endpoint, env)) client.dropEnvHeaders();

  const refusal = (status: number, fault: z.infer<typeof Fault>, headers?: Headers) => {
    const code = typeof fault.code === "string" ? ` [${fault.code}]` : "";
    const said = { status, said: fault.message + code, codes: [fault.code, fault.type, fault.status] };
    const error = refusedBy(endpoint, said, (name) => headers?.get(name));
    if (api === "chat" && error.code === "rejected" && NEEDS_RESPONSES.test(fault.message))
      return new EvaluatorError(
        "rejected",
        `${model} needs the Responses API: give it an entry under judge.evaluators with api: responses. ${error.message}`,
        { final: true },
      );
    return error;
  };
  const errorOf = (error: unknown): EvaluatorError => {
    if (!(error instanceof OpenAI.APIError && error.status)) return noAnswerFrom(endpoint, error);
    const fault = { ...Fault.safeParse(error.error).data, message: error.message.replace(/^\d+ /, "") };
    return refusal(error.status, fault, error.headers);
  };
  const refusalIn = ({ status, body }: BatchReply): EvaluatorError | undefined => {
    const fault = Fault.safeParse(Object(body).error).data;
    if (status >= 300) return refusal(status, fault ?? { message: "" });
    // A response that failed, or a gateway whose model did, has its error inside a success.
    if (!fault?.message) return undefined;
    const error = refusal(typeof fault.code === "number" ? fault.code : 502, fault);
    return new EvaluatorError(error.code, error.message, { ...error.facts, lost: error.code === "unreachable" });
  };
  const apiOver = (exchange: (body: object, signal: AbortSignal) => Promise<BatchReply> | BatchReply): ModelApi => {
    const post = async (body: object, signal: AbortSignal): Promise<unknown> => {
      const reply = await exchange(body, signal);
      const error = refusalIn(reply);
      if (error) throw error;
      return reply.body;
    };
    return api === "chat" ? chatCompletions(settings, vendor, post) : responses(settings, vendor, post);
  };
  const path = api === "chat" ? "/chat/completions" : "/responses";
  return {
    // The SDK's own methods break on a body that is no reply, before anything can say so.
    ...apiOver(async (body, signal) => ({
      status: 200,
      body: await client.post(path, { body, signal }).catch((error) => Promise.reject(errorOf(error))),
    })),
    batches: { ...openaiBatches(client, { url: `/v1${path}`, errorOf, refusalIn }), through: apiOver },
    async shutdownDate(signal) {
      const listed = await client.models.retrieve(model, { signal });
      return z.object({ shutdown_date: z.string().nullish() }).parse(listed).shutdown_date;
    },
  };
}
