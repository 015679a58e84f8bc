import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { Assize } from "../../app/open.ts";
import { signInsOf } from "../../app/tokens.ts";
import type { Principal } from "../../core/access.ts";
import type { Access } from "../access.ts";

const SESSION_SECONDS = 12 * 3600;

/** A browser's way in: a cookie that holds a sign-in's secret. */
export class Sessions {
  /** Ports share cookies, so each installation on a host has a name of its own. */
  readonly #cookie: string;
  readonly #signIns: ReturnType<typeof signInsOf>;

  constructor(
    assize: Assize,
    private readonly access: Access,
  ) {
    this.#signIns = signInsOf(assize, access.token.value);
    this.#cookie = `assize-${this.#signIns.installation}`;
  }

  /** Who a request comes from: the bearer of a token, or whoever has signed in with that browser. */
  async principalOf(context: Context): Promise<Principal | undefined> {
    return (
      (await this.access.bearerOf(context.req.header("authorization"))) ??
      this.#signIns.find(getCookie(context, this.#cookie))
    );
  }

  /** Starts a session for somebody who has proved who they are. It keeps the grants that they have now. `origin` is where they are. */
  async start(context: Context, principal: Principal, origin = ""): Promise<void> {
    // The browser is about to lose its earlier cookie, and could then never sign that out.
    await this.#signIns.end(getCookie(context, this.#cookie));
    const secret = await this.#signIns.start(principal, SESSION_SECONDS * 1000);
    setCookie(context, this.#cookie, secret, {
      httpOnly: true,
      // A link from a ticket must open its page. What changes anything is a POST, which Lax withholds the cookie from.
      sameSite: "Lax",
      secure: origin.startsWith("https:"),
      maxAge: SESSION_SECONDS,
    });
  }

  /** Ends a request's session, for whoever holds a copy of its cookie too. */
  async end(context: Context): Promise<void> {
    if (getCookie(context, this.#cookie)) await this.#signIns.end(getCookie(context, this.#cookie));
    deleteCookie(context, this.#cookie);
  }
}
