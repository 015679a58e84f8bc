import type { Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Logger } from "pino";
import { z } from "zod";
import type { Assize } from "../app/open.ts";
import { RoundsWaitingError } from "../app/request-run.ts";
import { parseJson, readAs } from "../core/bounded.ts";
import { AssizeError, type ErrorCode, issuesText, messageOf } from "../core/errors.ts";
import { LimitError } from "../core/limits.ts";
import type { Need } from "./access.ts";

/** What a route takes, parsed. `params` are the parts of its path that start with a colon. */
export interface RouteInput<Params, Query, Body> {
  /** In the caller's space. */
  assize: Assize;
  params: Params;
  query: Query;
  body: Body;
}

/** One method on one path. Its schemas both check requests and make the OpenAPI document. */
export interface Route<Params = unknown, Query = unknown, Body = unknown> {
  method: "get" | "post";
  path: string;
  summary: string;
  needs: Need;
  params?: z.ZodType<Params>;
  query?: z.ZodType<Query>;
  /** The query is read by `parametersOf`, so a parameter may be repeated. */
  repeats?: true;
  /** A JSON body. A route that takes any other leaves this out and reads the request itself. */
  body?: z.ZodType<Body>;
  /** By status. Those that every route shares, such as 400 and 401, are added. */
  responses: Record<number, { description: string; schema?: z.ZodType }>;
  /** An `AssizeError` or an `HTTPException` that this throws becomes a `Fault` with the fitting status. */
  handle(context: Context, input: RouteInput<Params, Query, Body>): Response | Promise<Response>;
}

/** The body of every response that refuses or fails. */
export const Fault = z.object({ error: z.string().describe("What went wrong, in one line.") });

/** A route, with its handler's input typed by its schemas. */
export function route<Params, Query, Body>(declared: Route<Params, Query, Body>): Route {
  return declared;
}

/** Serves some routes from an app. `enter` throws if the caller may not. */
export function mount(app: Hono, routes: readonly Route[], enter: (context: Context, need: Need) => Assize): void {
  for (const { method, path, needs, params, query, repeats, body, handle } of routes) {
    app.on(method, path, async (context) =>
      handle(context, {
        assize: enter(context, needs),
        params: params && parse(params, context.req.param()),
        query: query && parse(query, repeats ? parametersOf(context) : context.req.query()),
        body: body && parse(body, await jsonOf(context)),
      }),
    );
  }
}

/** A request's parameters but its space, with a list for one that is repeated. An empty one, as a form sends, is left out. */
export function parametersOf({ req }: Context): Record<string, string | string[]> {
  const given = Object.entries(req.queries()).map(([name, all]) => [name, all.filter(Boolean)] as const);
  return Object.fromEntries(
    given.flatMap(([name, all]) => (all[0] && name !== "space" ? [[name, all.length > 1 ? all : all[0]]] : [])),
  );
}

/** A part of a request as its schema reads it. What does not fit is the caller's mistake. */
export function parse<T>(schema: z.ZodType<T>, value: unknown): T {
  const parsed = readAs(schema, value);
  if (!parsed.success) throw new AssizeError("bad_input", issuesText(parsed.error));
  return parsed.data;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Whatever the content type says, since `curl -d` calls JSON a form. No body is an object with no keys. */
async function jsonOf({ req }: Context): Promise<unknown> {
  if ((req.header("content-encoding") ?? "identity") !== "identity")
    throw new HTTPException(415, { message: "this route takes no compressed body" });
  const bytes = await req.arrayBuffer();
  try {
    return parseJson(utf8.decode(bytes) || "{}");
  } catch (cause) {
    if (cause instanceof LimitError) throw cause;
    throw new AssizeError("bad_input", `the body is not one JSON document in UTF-8: ${messageOf(cause)}`, { cause });
  }
}

const STATUS = {
  bad_usage: 400,
  bad_input: 400,
  not_found: 404,
  bad_config: 500,
  unavailable: 503,
} as const satisfies Record<ErrorCode, number>;

/** What a caller is told of an error. One that is the server's own is logged. */
export function faultOf(
  error: Error,
  context: Context,
  log: Logger,
): { status: ContentfulStatusCode; message: string } {
  if (error instanceof HTTPException) return { status: error.status, message: error.message };
  if (error instanceof RoundsWaitingError) return { status: 503, message: error.message };
  if (error instanceof LimitError) return { status: 413, message: error.message };
  const status = error instanceof AssizeError ? STATUS[error.code] : 500;
  if (status < 500) return { status, message: error.message };
  // The cause may name the store's or the broker's address, which is the operator's business and not the caller's.
  log.error({ method: context.req.method, path: context.req.path, err: error }, "a request failed");
  if (status !== 503) return { status, message: "the request failed; the server's log says why" };
  context.header("retry-after", "1");
  return { status, message: "the store or the bus is unavailable; try again" };
}
