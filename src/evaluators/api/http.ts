import type { z } from "zod";
import { AssizeError, messageOf, rootCause } from "../../core/errors.ts";
import { EvaluatorError, failureCodeOf } from "../failure.ts";
import { readBody } from "../reply-limits.ts";

/** An endpoint's answer that is not a reply. */
export function refusedBy(
  endpoint: string,
  { status, said, codes }: { status: number; said: string; codes: readonly unknown[] },
  header: (name: string) => string | null | undefined = () => undefined,
): EvaluatorError {
  const named = codes.filter((code) => typeof code === "string");
  const code = failureCodeOf(status, said, named);
  const what = status === 401 ? "rejected the key" : "answered";
  // Gemini gives the wait only in its words.
  const retryAfterMs = retryAfter(
    header("retry-after-ms"),
    header("retry-after") ?? /retry in ([\d.]+)s/.exec(said)?.[1],
  );
  const passes = code === "rate_limited" || code === "unreachable";
  return new EvaluatorError(code, `${endpoint} ${what} (${status}): ${said}`, passes ? { retryAfterMs } : {});
}

/** A request that got no whole answer. The SDKs wrap what happened in layers that say nothing. */
export function noAnswerFrom(endpoint: string, error: unknown): EvaluatorError {
  const cause = rootCause(error);
  if (cause instanceof EvaluatorError) return cause;
  if (cause instanceof SyntaxError) return notAReply(endpoint);
  const { code = "" } = Object(cause) as NodeJS.ErrnoException;
  const lost = ["ECONNRESET", "EPIPE", "UND_ERR_SOCKET", "UND_ERR_RES_CONTENT_LENGTH_MISMATCH"].includes(code);
  const what = lost ? "lost the connection to" : "cannot reach";
  return new EvaluatorError("unreachable", `${what} ${endpoint}: ${messageOf(cause) || code}`, { lost });
}

export function isNotFound(error: unknown): boolean {
  return Object(error).status === 404;
}

/** The error of a request to create something, as `lost` unless the provider clearly refused. */
export function mayHaveCreated({ code, message, facts }: EvaluatorError): EvaluatorError {
  return new EvaluatorError(code, message, { lost: facts.lost || code === "unreachable" });
}

/** The body of a success, if it has the form of a reply. */
export function parseReply<Reply>(endpoint: string, form: z.ZodType<Reply>, body: unknown): Reply {
  const parsed = form.safeParse(body);
  if (!parsed.success) throw notAReply(endpoint);
  return parsed.data;
}

/** A success that holds no reply, as when the endpoint is a web page or a gateway hides an error in it. */
export function notAReply(endpoint: string): EvaluatorError {
  return new EvaluatorError("unreachable", `${endpoint} did not answer with a model's reply; check the endpoint`, {
    lost: true,
  });
}

function retryAfter(exact: string | null | undefined, standard: string | undefined): number | undefined {
  const milliseconds = exact
    ? Number(exact)
    : /^[\d.]+$/.test(standard ?? "")
      ? Number(standard) * 1000
      : Date.parse(standard ?? "") - Date.now();
  return Number.isFinite(milliseconds) ? Math.max(0, milliseconds) : undefined;
}

/**
 * Leaves all waiting and retrying to the call path. Node's `fetch` gives up on a reply after 300 s, which a slow model
 * exceeds, and the SDKs have limits of their own.
 */
export async function sdkOptions(env: NodeJS.ProcessEnv) {
  // An SDK's debug log holds whole prompts, and goes to stdout.
  return { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off", fetch: await modelFetch(env) } as const;
}

/** Fetches with no deadline, through the environment's proxy. The SDKs read a body whole, so it is read within its limits first. */
export async function modelFetch(env: NodeJS.ProcessEnv): Promise<typeof fetch> {
  const { EnvHttpProxyAgent, Pool } = await import("undici");
  const proxies = new EnvHttpProxyAgent({
    httpProxy: proxyIn(env, "HTTP_PROXY"),
    httpsProxy: proxyIn(env, "HTTPS_PROXY"),
    noProxy: (env.no_proxy ?? env.NO_PROXY ?? "").replace(/^(?!\*$)/, "localhost,"),
    // Proxies commonly allow a tunnel only to port 443.
    proxyTunnel: false,
    factory: (origin, options) => new Pool(origin, { ...options, headersTimeout: 0, bodyTimeout: 0 }),
  });
  // Node's types name the undici that it bundles, which has the same interface.
  const routed: object = { dispatcher: proxies };
  return async (url, request) => {
    const response = await fetch(url, { ...request, ...routed });
    // A batch's results are many replies, and are read a line at a time.
    if (response.ok && /\/(batches\/[^/]+\/results|files\/[^/]+\/content)$/.test(String(url))) return response;
    return response.body ? new Response(await readBody(response.status, response.body), response) : response;
  };
}

/** A proxy's address, which is often written with no scheme. It may hold a password, so no message repeats it. */
function proxyIn(env: NodeJS.ProcessEnv, variable: string): string {
  const written = (env[variable.toLowerCase()] || env[variable] || "").trim();
  const address = written && !written.includes("://") ? `http://${written}` : written;
  if (address && !/^(https?|socks5?):$/.test(URL.parse(address)?.protocol ?? ""))
    throw new AssizeError("bad_config", `${variable} must be a proxy's address, such as http://proxy:3128.`);
  return address;
}
