import { distinct } from "../collections.ts";
import { countOf, type Fields, fieldsOf, isObject, itemsOf, stringOf } from "../json.ts";
import { type Charges, totalTokens, type Usage } from "./usage.ts";

/** What a provider's usage says of one call, under the keys of a `model_call` step. */
export interface CallUsage extends Charges {
  usage?: Usage | undefined;
  out_unlisted?: number | undefined;
}

/** What is known of a format beside its keys. */
export interface UsageFormat {
  /** The input count takes in cached tokens, whatever they are called. */
  inclusive?: boolean;
  /** A count may be left out. Without the output's it is taken as 0, and without the input's the usage is unknown. */
  partial?: boolean;
}

/**
 * What each key means, by its path in snake case. The first match holds. Providers, SDKs and instrumentations each have
 * their own spelling, so these go by the words in a name.
 */
const MEANINGS = [
  ["input", /^(input|prompt)(_tokens(_total)?|_token_count)?$/],
  ["output", /^(output|completion|candidates)(_tokens(_total)?|_token_count)?$/],
  ["total", /^total(_tokens|_token_count)?$/],
  ["unbilled", /(^|_)(cost|price|usd|time|ms|duration|latency|ratio|rate|max|limit|per)(_|$)/],
  ["unbilled", /cache_miss|no_cache|uncached|non_cached|prediction|web_fetch|tool_search/],
  // Pydantic AI repeats the totals among its details.
  ["unbilled", /^(details_(input|output|total)_tokens|requests|tool_calls)$/],
  ["unread", /audio|(output|completion|candidates).*(image|video)/],
  ["unbilled", /(^|_)(text|image|video)(_|$)/],
  ["oneHour", /(cache|ephemeral).*(1_?h|one_hour)/],
  ["fiveMinutes", /(cache|ephemeral).*5_?m/],
  ["write", /cache_?(write|creation)|write_cache/],
  ["read", /cache_?(read|hit)|cached|read_cache/],
  ["searches", /web_search|search_queries/],
  ["reasoning", /reasoning|thinking|thoughts/],
  ["unread", /token|request|search|quer|call|session|second|unit|credit|sources_used/],
] as const;
type Meaning = (typeof MEANINGS)[number][0];

/** Anthropic's and Bedrock's names, which stand beside an input count that leaves the cached tokens out. */
const BESIDE_INPUT = /^cache_(read_input_tokens|write_input_tokens|creation)/;
const STANDARD_TIERS = /^(|standard|default|auto|on_demand|normal)$/;
const ITERATIONS = new Set<unknown>(["message", "fallback_message", "advisor_message", "compaction"]);
const DEPTH = 3;
const UNREAD_NAMED = 5;

/**
 * Reads a call's usage as any provider reports it: in a transcript, a message, a span or an API's reply. The counts come
 * out disjoint. A count that looks billable and is not understood is named in `unread`.
 */
export function readUsage(value: unknown, format: UsageFormat = {}): CallUsage {
  const fields = fieldsOf(value);
  const { counts, unread, cacheBesideInput } = countsIn(fields);
  const { input, output, total, read = 0, fiveMinutes = 0, reasoning = 0, searches } = counts;
  if (format.partial ? (input ?? output) === undefined : input === undefined || output === undefined) return {};

  const oneHour = counts.oneHour ?? bedrockOneHour(fields);
  const write = Math.max(counts.write ?? 0, oneHour && oneHour + fiveMinutes) || (counts.write ?? fiveMinutes);
  const cached = read + write;
  const beyond = input && total ? total - input - (output ?? 0) : 0;
  const isApart = (cached > 0 && beyond === cached) || (cacheBesideInput && !format.inclusive);
  // Some servers count thinking, which is billed as output, only in the total.
  const surplus = Math.max(0, beyond - (isApart ? cached : 0));
  const isOutput = surplus === reasoning || "prompt_tokens" in fields || output === undefined;
  const unlisted = isOutput ? surplus : 0;
  if (surplus > unlisted) unread.push("total_tokens");
  if (itemsOf(fields.iterations).some((one) => !isUnderstood(one))) unread.push("iterations");
  const usage = {
    in: input === undefined ? -1 : input - (isApart ? 0 : cached),
    out: (output ?? 0) + unlisted,
    cache_read: read,
    cache_write: write,
    ...(oneHour > 0 && { cache_write_1h: oneHour }),
  };
  return {
    usage,
    tier: tierOf(fields),
    web_searches: Math.max(0, searches ?? 0) || undefined,
    unread: unread.length > 0 ? distinct(unread).slice(0, UNREAD_NAMED) : undefined,
    out_unlisted: unlisted || undefined,
  };
}

/**
 * The inferences that Anthropic ran within a call and bills beside its counts, each at its own model: an advisor's, a
 * compaction, and the attempts of a model that declined. An attempt that declined before any output is not billed.
 */
export function innerCalls(value: unknown, model: string | undefined): (CallUsage & { model: string | undefined })[] {
  const fields = fieldsOf(value);
  if (fields.iterations === undefined) return [];
  const iterations = itemsOf(fields.iterations).map(fieldsOf);
  const fallback = iterations.findLast(({ type }) => type === "fallback_message");
  return iterations.flatMap((iteration) => {
    const { type = "message" } = iteration;
    const own = stringOf(iteration.model);
    const declined = type === "message" && fallback !== undefined && own !== undefined && own !== fallback.model;
    if (type !== "advisor_message" && type !== "compaction" && !declined) return [];
    const speed = type === "compaction" ? fields.speed : undefined;
    const read = readUsage({
      service_tier: fields.service_tier,
      inference_geo: fields.inference_geo,
      speed,
      ...iteration,
    });
    if (!read.usage || totalTokens(read.usage) === 0 || (declined && read.usage.out === 0)) return [];
    return { model: own ?? (type === "compaction" ? model : undefined), ...read };
  });
}

/** How a call was served, if that changes its rates: `fast`, `priority`, `flex`, `batch`, `us`, or several, as in `fast+us`. */
export function tierOf({ speed, service_tier, serviceTier, inference_geo }: Fields): string | undefined {
  if ((speed ?? service_tier ?? serviceTier ?? inference_geo) === undefined) return undefined;
  const named = [speed, service_tier ?? serviceTier].map((name) => stringOf(name)?.toLowerCase().slice(0, 40) ?? "");
  const tiers = [...named.filter((name) => !STANDARD_TIERS.test(name)), ...(inference_geo === "us" ? ["us"] : [])];
  return distinct(tiers).join("+") || undefined;
}

/** An iteration of another type may be in the call's counts or beside them. */
function isUnderstood(iteration: unknown): boolean {
  const { type = "message", input_tokens, output_tokens } = fieldsOf(iteration);
  return ITERATIONS.has(type) && countOf(input_tokens) !== undefined && countOf(output_tokens) !== undefined;
}

function bedrockOneHour({ cacheDetails }: Fields): number {
  const detail = itemsOf(cacheDetails).find((one) => fieldsOf(one).ttl === "1h");
  return countOf(fieldsOf(detail).inputTokens) ?? 0;
}

/** One count often stands under several names. For the totals the first holds, and for a part the first that is not 0. */
function countsIn(usage: Fields) {
  const counts: Partial<Record<Meaning, number>> = {};
  const unread: string[] = [];
  let cacheBesideInput = !("prompt_tokens" in usage);
  const walk = (fields: Fields, prefix: string, depth: number): void => {
    for (const key in fields) {
      const value = fields[key];
      if (isObject(value) && depth < DEPTH) walk(value, `${prefix}${key}.`, depth + 1);
      // Gemini lists its tokens by modality, and bills audio and generated images at rates of their own.
      if (Array.isArray(value) && depth < DEPTH)
        for (const { modality, tokenCount, token_count } of value.map(fieldsOf))
          if (/^(audio|image|video)$/i.test(`${modality}`))
            walk({ [`${modality}`]: tokenCount ?? token_count }, `${prefix}${key}.`, DEPTH);
      const count = countOf(value);
      if (count === undefined) continue;
      const { meaning, name } = keyOf(prefix + key);
      if (meaning === "unread" && count > 0) unread.push(name);
      if (meaning === "input" || meaning === "output" || meaning === "total") counts[meaning] ??= count;
      else counts[meaning] ||= count;
      const isCache = meaning === "read" || meaning === "write";
      if (isCache && !BESIDE_INPUT.test(name)) cacheBesideInput = false;
    }
  };
  walk(usage, "", 1);
  return { counts, unread, cacheBesideInput };
}

/** A transcript repeats a few keys millions of times. Producers choose them, so not all are kept. */
const known = new Map<string, { meaning: Meaning; name: string }>();
const KEYS_KEPT = 1000;

function keyOf(path: string): { meaning: Meaning; name: string } {
  const short = path.slice(0, 80);
  let key = known.get(short);
  if (key) return key;
  const name = short.replace(/(?<=[a-z])(?=[A-Z])|\W/g, "_").toLowerCase();
  key = { meaning: MEANINGS.find(([, pattern]) => pattern.test(name))?.[0] ?? "unbilled", name };
  if (known.size >= KEYS_KEPT) known.clear();
  known.set(short, key);
  return key;
}

/** Whether an item of OpenAI's Responses API is a search, which is billed and is in no usage. Opening a page is not. */
export function isBilledSearch({ type, action, status }: Fields): boolean {
  return type === "web_search_call" && status !== "failed" && (fieldsOf(action).type ?? "search") === "search";
}

/** The tokens of an evaluator's reply. Some servers and CLIs report zeros where they have no count. */
export function replyUsage(value: unknown, format?: UsageFormat): Usage | null {
  const { usage } = readUsage(value, format);
  return usage && totalTokens(usage) > usage.out ? usage : null;
}
