import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import type { Assize } from "../app/open.ts";
import type { Principal } from "../core/access.ts";
import { Access, loopbackHost, refusalOf, sameOrigin, spaceNamedIn } from "./access.ts";
import { openApiRoute } from "./openapi.ts";
import { createPages } from "./pages/app.ts";
import { faultOf, mount, type Route } from "./route.ts";
import { compareRoutes } from "./routes/compare.ts";
import { exportRoutes } from "./routes/export.ts";
import { auditRoutes, conversationRoutes, tableRoutes } from "./routes/lists.ts";
import { otlpRoutes, roundRoutes } from "./routes/otlp.ts";
import { patternRoutes } from "./routes/patterns.ts";
import { probeRoutes } from "./routes/probes.ts";
import { runRoutes } from "./routes/runs.ts";
import type { Token } from "./token.ts";

/**
 * The `web` role's API. Whatever is added here needs a token and is in the OpenAPI document. With a generated token any
 * account may call those that need `send`, so no answer of theirs may hold stored content.
 */
const API = [
  roundRoutes,
  otlpRoutes,
  conversationRoutes,
  runRoutes,
  tableRoutes,
  patternRoutes,
  compareRoutes,
  exportRoutes,
  auditRoutes,
];

/** What one process serves over HTTP. */
export interface HttpOptions {
  /** Without the `web` role, a process answers only for itself. */
  web: boolean;
  token: Token;
  /** Whether its roles have started and are not draining. */
  working(): boolean;
  metrics: Route;
}

export function createApp(assize: Assize, { web, token, working, metrics }: HttpOptions): Hono {
  const probes = probeRoutes(assize, working);
  const guarded = [metrics, ...(web ? API.flatMap((routes) => routes()) : [])];
  const sending = guarded.filter(({ needs }) => needs === "send");
  const access = new Access(assize, token);
  const tokenless = token.generated ? sending : [];
  const api = [...guarded, openApiRoute(probes, guarded, tokenless)];
  const apiPaths = api.map(({ path }) => path);
  const maxSize = assize.config.http.max_body_bytes;
  const app = new Hono();

  // With no referrer at all, a browser would send the pages' own forms with `Origin: null`.
  app.use(secureHeaders({ strictTransportSecurity: false, referrerPolicy: "same-origin" }));
  // An orchestrator's probes bear no token, and learn nothing but yes or no.
  mount(app, probes, () => assize);
  app.use(sameOrigin);
  if (token.generated) app.use(loopbackHost);
  // The pages guard themselves, since a browser cannot bear a token.
  if (web) app.route("/", createPages(assize, access, apiPaths));
  app.use(bearer(access, sending));
  app.use(
    bodyLimit({
      maxSize,
      onError: (context) => context.json({ error: `the body is over ${maxSize} bytes (http.max_body_bytes)` }, 413),
    }),
  );
  mount(app, api, (context, need) => access.enter(context.get("principal"), spaceNamedIn(context), need));

  const hint = web ? "" : ": this process does not have the web role";
  app.notFound((context) => context.json({ error: `there is no such route${hint}` }, 404));
  app.onError((error, context) => {
    const { status, message } = faultOf(error, context, assize.log);
    return context.json({ error: message }, status);
  });
  return app;
}

/** Refuses a request that bears nobody's token, before any of its body is read. */
function bearer(access: Access, sending: readonly Route[]): MiddlewareHandler<{ Variables: { principal: Principal } }> {
  const where = access.token.generated ? ". It is in the file `token` in the server's data folder." : "";
  return async (context, next) => {
    const { req } = context;
    const authorization = req.header("authorization");
    const isSending = sending.some(({ method, path }) => method === req.method.toLowerCase() && path === req.path);
    const principal = await (isSending ? access.senderOf(authorization) : access.bearerOf(authorization));
    if (principal) {
      context.set("principal", principal);
      return next();
    }
    context.header("www-authenticate", 'Bearer realm="assize"');
    throw new HTTPException(401, {
      message: refusalOf(authorization) ?? `send the token as \`Authorization: Bearer TOKEN\`${where}`,
    });
  };
}
