import { timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import type { Context, MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Assize } from "../app/open.ts";
import { enterSpace } from "../app/spaces.ts";
import { isStoredToken, tokenHolders } from "../app/tokens.ts";
import { administrator, homeOf, isAdministrator, may, type Principal, type Right, rolesIn } from "../core/access.ts";
import { sha256 } from "../core/digest.ts";
import { DEFAULT_SPACE, SPACE_HEADER, spaceNamed } from "../core/spaces.ts";
import type { Token } from "./token.ts";

/** What a route needs: a right in the caller's space, an administrator of all spaces, or nothing. */
export type Need = Right | "administrator" | "nothing";

const LOCAL_SENDER: Principal = { name: "a local sender", grants: [{ space: DEFAULT_SPACE, role: "ingest" }] };

const DOING: Record<Right, string> = {
  send: "send",
  read: "read",
  write: "start runs or mark verdicts",
  audit: "read the audit record",
};

/** Says who a caller is, and lets them into a space. HTTP, gRPC and the pages all go through this. */
export class Access {
  readonly #holderOf: ReturnType<typeof tokenHolders>;

  constructor(
    private readonly assize: Assize,
    readonly token: Token,
  ) {
    this.#holderOf = tokenHolders(assize);
  }

  /** Whose a token is, if it is anybody's. */
  async holderOf(secret: string): Promise<Principal | undefined> {
    const isServers = timingSafeEqual(Buffer.from(sha256(secret)), Buffer.from(sha256(this.token.value)));
    return isServers ? administrator("the server's token") : this.#holderOf(secret);
  }

  /** Who bears an `Authorization` header. */
  bearerOf(authorization: string | undefined): Promise<Principal | undefined> {
    return this.holderOf(secretIn(authorization));
  }

  /** The same for one who only sends, which needs no token where the server made its own. */
  async senderOf(authorization: string | undefined): Promise<Principal | undefined> {
    // What comes with a revoked token must not land in the default space.
    const isOpen = this.token.generated && !isStoredToken(secretIn(authorization));
    return (await this.bearerOf(authorization)) ?? (isOpen ? LOCAL_SENDER : undefined);
  }

  /** Assize in the space that somebody names, or else in their own. Throws 404 if it is not theirs, and 403 if they lack the right. */
  enter(principal: Principal, named: string | undefined, need: Need): Assize {
    const space = named === undefined ? homeOf(principal) : spaceNamed(named);
    const roles = rolesIn(principal, space);
    if (roles.length === 0) throw new HTTPException(404, { message: `there is no space "${space}"` });
    if (need === "administrator") {
      if (!isAdministrator(principal))
        throw new HTTPException(403, { message: "this covers every space, and so needs the server's own token" });
    } else if (need !== "nothing" && !may(principal, space, need))
      throw new HTTPException(403, { message: `the role ${roles.join(" or ")} may not ${DOING[need]}` });
    return enterSpace(this.assize, space, principal);
  }
}

/** The space that a request names, if any. */
export function spaceNamedIn({ req }: Context): string | undefined {
  return req.query("space") ?? req.header(SPACE_HEADER);
}

/** What to tell the bearer of a stored token that was refused, who knows well how to send one. */
export function refusalOf(authorization: string | undefined): string | undefined {
  return isStoredToken(secretIn(authorization))
    ? "the token has been revoked, or is another installation's"
    : undefined;
}

function secretIn(authorization = ""): string {
  return /^Bearer +(.+)$/i.exec(authorization)?.[1] ?? "";
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** Whether a host name or address can only mean this machine. */
export function isLoopback(host: string): boolean {
  const bare = host.replace(/^\[(.*)\]$/, "$1").toLowerCase();
  const family = isIP(bare);
  return family === 0 ? bare === "localhost" : LOOPBACK.check(bare, family === 6 ? "ipv6" : "ipv4");
}

/** Refuses what a page of another site makes the user's browser send. Programs send no `Origin`. */
export const sameOrigin: MiddlewareHandler = ({ req }, next) => {
  const origin = req.header("origin");
  if (origin !== undefined && URL.parse(origin)?.host !== new URL(req.url).host)
    throw new HTTPException(403, { message: "requests from other sites are refused" });
  return next();
};

/** Where sending needs no token, a site that points its own name at 127.0.0.1 would else pass for this one. */
export const loopbackHost: MiddlewareHandler = ({ req }, next) => {
  if (!isLoopback(new URL(req.url).hostname))
    throw new HTTPException(403, {
      message: "unless a token is configured, the Host must be localhost or a loopback address",
    });
  return next();
};
