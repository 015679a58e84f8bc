import { type Context, Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { html } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Assize } from "../../app/open.ts";
import { readableSpaces, spaceEntered } from "../../app/spaces.ts";
import { ModelNeededError } from "../../app/specs.ts";
import { may } from "../../core/access.ts";
import { DEFAULT_SPACE } from "../../core/spaces.ts";
import { capitalised } from "../../core/text.ts";
import { type Access, spaceNamedIn } from "../access.ts";
import { faultOf } from "../route.ts";
import { layout, type Page, type PageReader, policyOf } from "./parts/layout.ts";
import { pageRoutes } from "./routes.ts";
import { Sessions } from "./session.ts";
import { SignIn } from "./sign-in.ts";
import { pathIn, SPACE_PREFIX, withLinksIn } from "./spaces.ts";

const FORM_BYTES = 16 * 1024;

/**
 * The pages. They answer in HTML, errors too, and a session that opens them does not open the API. A browser that asks for
 * an unknown address outside the API gets a page as well.
 */
export function createPages(assize: Assize, access: Access, apiPaths: readonly string[]): Hono {
  const { token } = access;
  const app = new Hono();
  const sessions = new Sessions(assize, access);
  const readers = new WeakMap<Context, PageReader>();
  const small = bodyLimit({
    maxSize: FORM_BYTES,
    onError: (context) => send(context, faultPage(413, "the form is too large"), 413),
  });

  async function send(
    context: Context,
    page: Page,
    status: ContentfulStatusCode = page.status ?? 200,
  ): Promise<Response> {
    const reader = readers.get(context);
    const refresh = Boolean(page.refresh) && !context.req.query("still");
    const document = String(await layout({ ...page, refresh }, reader ?? "outsider"));
    return context.html(withLinksIn(reader?.space ?? DEFAULT_SPACE, document), status, {
      "content-security-policy": `${policyOf(page)}; frame-ancestors 'none'`,
      "cache-control": "no-store",
      ...(refresh && { refresh: "2" }),
    });
  }

  const signIn = new SignIn(assize, access, sessions, send);

  const admit: MiddlewareHandler<{ Variables: { assize: Assize } }> = async (context, next) => {
    const url = new URL(context.req.url);
    const linked = url.searchParams.get("token");
    url.searchParams.delete("token");
    const asked = context.req.method === "GET" ? url.pathname + url.search : "/";
    // A configured token signs in by the form alone, since a proxy in front of the server would log the link.
    if (linked !== null && token.generated) return signIn.withToken(context, linked, asked);
    const principal = await sessions.principalOf(context);
    if (!principal) return signIn.ask(context, asked);
    // One who is refused below can still sign out.
    readers.set(context, { mayWrite: false });
    const need = context.req.method === "POST" ? "write" : "read";
    const own = access.enter(principal, context.req.param("space") ?? spaceNamedIn(context), need);
    const space = spaceEntered(own);
    const isShown = space !== DEFAULT_SPACE || (await readableSpaces(own)).length > 1;
    readers.set(context, { space: isShown ? space : undefined, mayWrite: may(principal, space, "write") });
    context.set("assize", own);
    return next();
  };

  for (const { method, path, handle } of pageRoutes()) {
    app.on(method, [path, SPACE_PREFIX + path.replace(/\/$/, "")], admit, small, async (context) => {
      const own = context.get("assize");
      const answer = await handle(context, own);
      if (answer instanceof Response) return answer;
      return typeof answer === "string"
        ? context.redirect(pathIn(spaceEntered(own), answer), 303)
        : send(context, answer);
    });
  }
  app.route("/", signIn.routes(small));
  const apiRoots = new Set(apiPaths.map(rootOf));
  app.use(async (context, next) => {
    const { path } = context.req;
    if (apiRoots.has(rootOf(path)) || !context.req.header("accept")?.includes("text/html")) return next();
    return send(context, faultPage(404, "there is no page at this address"), 404);
  });
  app.onError((error, context) => {
    const { status, message } = faultOf(error, context, assize.log);
    const remedy = "Choose one as the evaluator, or add one under judge.evaluators in the configuration";
    const advice = error instanceof ModelNeededError ? `${error.need}. ${remedy}` : message;
    return send(context, faultPage(status, advice), status);
  });
  return app;
}

function rootOf(path: string): string | undefined {
  return path.split("/")[1];
}

function faultPage(status: number, message: string): Page {
  const title = status === 404 ? "Not found" : status < 500 ? "That cannot be done" : "Something went wrong";
  const sentence = capitalised(message).replace(/\.?$/, ".");
  return {
    title,
    body: html`<div class="panel narrow stack"><h1>${title}</h1><p>${sentence}</p><p><a href="/">Go to the overview</a></p></div>`,
  };
}
