import { setTimeout as sleep } from "node:timers/promises";
import { askedPauseMs, backoffMs } from "../../core/backoff.ts";
import { memoized } from "../../core/collections.ts";
import { digestOf } from "../../core/digest.ts";
import { isKnown } from "../../core/ledger/usage.ts";
import { LONGEST_WAIT_IN_SLOT_MS, type Pacer, type Question } from "../../core/ports/evaluator.ts";
import { spanning } from "../../core/ports/tracer.ts";
import { type CallLog, EvaluatorError } from "../failure.ts";
import type { Feature, ModelApi, ModelReply, ModelRequest } from "./model-api.ts";

/** How providers say that a model refuses a feature. The narrower come first. */
const COMPLAINTS: readonly (readonly [Feature, RegExp])[] = [
  ["temperature", /temperature/i],
  ["max_tokens", /max_completion_tokens|maximum tokens you requested/],
  ["caching", /cache_?(control|point)|prompt caching/i],
  [
    "schema",
    /response[_ ](format|mime)|output_config\.format|text\.format|json[_ ]schema|structured output|grammar|schemas? (is|contains?) too/i,
  ],
  ["reasoning", /reasoning[_ ]content|encrypted[_ ]content|property 'reasoning|signature. in .thinking/i],
  ["system", /system (message|prompt|role)|'system'/i],
  ["tool_choice", /tool[_ ]?choice/i],
  [
    "tools",
    /(not|n't) support\w* (tool|function)|\b(tools?|functions?)\b.{0,40}(not (supported|enabled|available|allowed)|unsupported|requires? --)|(unsupported|unrecognized|unknown) .{0,30}\btools\b|no endpoints .* tool use/i,
  ],
];

/** Features that cost nothing to do without, and so are left out in turn when a refusal names none. */
const DISPENSABLE: readonly Feature[] = ["schema", "caching", "tool_choice"];

const schemaDigest = memoized((schema: object) => digestOf(schema));

/** A model, with what this process has learnt that it refuses. No list of models is kept, since none stays true. */
export class Model<Native> {
  /** A reply was cut off at the default limit, and the model took a higher one. */
  needsLongReplies = false;
  /** What the provider said when it refused tools, if it has. */
  toolsRefusal: { refusal: string } | undefined;
  readonly #refused = new Set<Feature>();
  /** By digest. One schema that is too much for a provider says nothing of the others. */
  readonly #refusedSchemas = new Set<string>();

  constructor(
    private readonly api: ModelApi<Native>,
    private readonly mayUseTools: boolean,
  ) {}

  /** Whether it may be offered tools. */
  get usesTools(): boolean {
    return this.mayUseTools && !this.toolsRefusal;
  }

  /** Whether a request that sets no limit on its reply is sent with the default. */
  get limitsReplies(): boolean {
    return Boolean(this.api.limitsReplies) && !this.#refused.has("max_tokens");
  }

  /** Its reply, asked for again without whatever it refuses. Nothing if that is the tools, which need another prompt. */
  async reply(
    call: CallContext,
    wanted: Omit<ModelRequest<Native>, "refused">,
    bytes: number,
  ): Promise<ModelReply<Native> | undefined> {
    const request = { ...wanted, refused: new Set(this.#refused) };
    const schema = wanted.schema ? schemaDigest(wanted.schema) : "";
    if (this.#refusedSchemas.has(schema)) request.refused.add("schema");
    for (;;) {
      try {
        const size = { bytes, maxTokens: request.maxTokens };
        const reply = await sendWithRetries(call, size, () => this.#send(request, call.signal));
        // Only a success shows that the features were to blame.
        if (request.refused.delete("schema")) this.#refusedSchemas.add(schema);
        for (const feature of request.refused) this.#refused.add(feature);
        return reply;
      } catch (error) {
        if (!(error instanceof EvaluatorError) || error.code !== "rejected" || error.facts.final) throw error;
        const suspect = this.#named(request, error) ?? DISPENSABLE.find((feature) => this.#sends(request, feature));
        if (!suspect) throw error;
        if (suspect === "tools") {
          this.toolsRefusal ??= { refusal: error.message };
          return undefined;
        }
        request.refused.add(suspect);
      }
    }
  }

  /** Some refusals of a feature come as a 403 or a 500, and must not be taken for a bad key or an outage. */
  async #send(request: ModelRequest<Native>, signal: AbortSignal): Promise<ModelReply<Native>> {
    try {
      return await this.api.send(request, signal);
    } catch (error) {
      const misfiled = error instanceof EvaluatorError && ["unauthorized", "unreachable"].includes(error.code);
      throw misfiled && this.#named(request, error) ? new EvaluatorError("rejected", error.message) : error;
    }
  }

  #named(request: ModelRequest<Native>, { message }: EvaluatorError): Feature | undefined {
    return COMPLAINTS.find(([feature, words]) => this.#sends(request, feature) && words.test(message))?.[0];
  }

  #sends(request: ModelRequest<Native>, feature: Feature): boolean {
    return Boolean(this.api.features(request)[feature]) && !request.refused.has(feature);
  }
}

const TRIES: Partial<Record<EvaluatorError["code"], number>> = { unreachable: 4, rate_limited: 6 };
const BACKOFF = { firstMs: 500 };
/** A call that has paid for earlier turns keeps its slot this long, rather than pay for them again. */
const LONGEST_WAIT_MID_CALL_MS = 120_000;

export interface CallContext {
  signal: AbortSignal;
  pacer: Pacer | undefined;
  traceRequest?: Question["traceRequest"];
  log: CallLog;
}

/** Makes a request of so many bytes: within the rate limits, counted, and again if it fails in a way that passes. */
async function sendWithRetries<Native>(
  { signal, pacer, traceRequest, log }: CallContext,
  { bytes, maxTokens }: { bytes: number; maxTokens: number | undefined },
  send: () => Promise<ModelReply<Native>>,
): Promise<ModelReply<Native>> {
  for (let tries = 1; ; tries++) {
    await pacer?.wait(bytes, signal, maxTokens);
    signal.throwIfAborted();
    try {
      const reply = await spanning(traceRequest?.(), send, ({ usage }) => ({
        attributes: { tokens_in: usage?.in, tokens_out: usage?.out },
      }));
      const usage = isKnown(reply.usage) && Number.isInteger(reply.usage.in + reply.usage.out) ? reply.usage : null;
      log.requests.push(usage);
      await pacer?.settle([usage]);
      return reply;
    } catch (error) {
      if (signal.aborted || (error instanceof EvaluatorError && error.facts.lost)) {
        log.requests.push(null);
        await pacer?.settle([null]);
      }
      if (signal.aborted || !(error instanceof EvaluatorError) || tries >= (TRIES[error.code] ?? 0)) throw error;
      const { retryAfterMs = 0 } = error.facts;
      if (retryAfterMs > (log.turns.length > 0 ? LONGEST_WAIT_MID_CALL_MS : LONGEST_WAIT_IN_SLOT_MS)) throw error;
      const spread = Math.random();
      const pause =
        error.facts.retryAfterMs === undefined
          ? backoffMs(BACKOFF, tries - 1, spread)
          : askedPauseMs(retryAfterMs, spread);
      await sleep(pause, undefined, { signal });
    }
  }
}
