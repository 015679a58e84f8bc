import { createHmac, randomBytes } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { AccessRole, Principal } from "../core/access.ts";
import { sha256 } from "../core/digest.ts";
import { AssizeError } from "../core/errors.ts";
import type { StoredToken } from "../core/ports/access.ts";
import { isoTime } from "../core/run/run.ts";
import { recordAction } from "./audit.ts";
import type { Assize } from "./open.ts";

/** Lets a secret scanner, and Assize's own masking, know a token. */
const PREFIX = "assize_";
/** A process goes by what it has read of a token for this long, so that is how late a revocation can be. */
const REMEMBERED = { max: 10_000, ttl: 1000 };

export type ListedToken = ReturnType<typeof listed>;

function listed({ id, space, role, name, createdAt, revokedAt }: StoredToken) {
  return {
    id,
    space,
    role,
    name,
    created: isoTime(createdAt),
    revoked: revokedAt === undefined ? undefined : isoTime(revokedAt),
  };
}

/** Makes a token for this space. Only its digest is stored: it is 192 random bits, so a slow hash would add nothing. */
export async function createToken(
  assize: Assize,
  role: AccessRole,
  name?: string,
): Promise<{ token: string } & ListedToken> {
  const { store, clock } = assize;
  const token = PREFIX + randomBytes(24).toString("hex");
  const id = randomBytes(6).toString("hex");
  const stored = { id, space: store.space, role, name, createdAt: clock.now(), revokedAt: undefined };
  await store.transaction(async (tx) => {
    await tx.tokens.add(stored, sha256(token));
    await recordAction(tx, assize, "token-create", [id], role);
  });
  return { token, ...listed(stored) };
}

/** The tokens of one space or of all, the revoked ones too. */
export async function listTokens({ store }: Assize, space?: string): Promise<ListedToken[]> {
  return (await store.tokens.list()).filter((token) => token.space === (space ?? token.space)).map(listed);
}

/** Revokes a token that is given by its id or as itself. With a space, one of another is not found. */
export async function revokeToken(assize: Assize, given: string, space?: string): Promise<ListedToken> {
  const { store, clock } = assize;
  const token = await store.tokens.find(isStoredToken(given) ? { digest: sha256(given) } : { id: given });
  if (!token || token.space !== (space ?? token.space))
    throw new AssizeError(
      "not_found",
      `there is no such token${space ? ` in ${space}` : ""}. \`assize token list\` gives their ids.`,
    );
  const now = clock.now();
  await store.in(token.space).transaction(async (tx) => {
    if (await tx.tokens.revoke(token.id, now)) await recordAction(tx, assize, "token-revoke", [token.id], token.role);
  });
  return listed({ ...token, revokedAt: token.revokedAt ?? now });
}

/** Whether a secret has the form of those that `createToken` makes. */
export function isStoredToken(secret: string): boolean {
  return secret.startsWith(PREFIX);
}

/** Gives the function that says whose a secret is. It is nobody's once it is revoked. */
export function tokenHolders({ store }: Assize): (secret: string) => Promise<Principal | undefined> {
  const holders = new LRUCache<string, Principal>(REMEMBERED);
  return async (secret) => {
    if (!isStoredToken(secret)) return undefined;
    const digest = sha256(secret);
    const known = holders.get(digest);
    if (known) return known;
    const token = await store.tokens.find({ digest });
    if (!token || token.revokedAt !== undefined) return undefined;
    const { id, space, role, name } = token;
    const holder = { name: name ? `token ${id} (${name})` : `token ${id}`, grants: [{ space, role }], token: id };
    holders.set(digest, holder);
    return holder;
  };
}

/**
 * A sign-in is a random secret, and the store has its digest, keyed with the token: every process can check it or end
 * it, it does not give the token away, and a new token ends them all. So does a change to what groups are granted.
 */
export function signInsOf({ store, clock, config }: Assize, token: string) {
  const { oidc } = config.http;
  const key = oidc ? JSON.stringify([token, oidc.issuer, oidc.groups_claim, oidc.groups]) : token;
  const digestOf = (secret = "") => createHmac("sha256", key).update(secret).digest("hex");
  return {
    /** Tells this installation from others on the same host. */
    installation: sha256(store.id).slice(0, 8),
    /** Who has signed in with a secret, unless that has ended or the token that they gave has been revoked. */
    async find(secret: string | undefined): Promise<Principal | undefined> {
      const principal = await store.signIns.find(digestOf(secret), clock.now());
      const given = principal?.token && (await store.tokens.find({ id: principal.token }));
      return given && given.revokedAt !== undefined ? undefined : principal;
    },
    end: (secret: string | undefined) => store.signIns.end(digestOf(secret), clock.now()),
    /** Gives the new sign-in's secret. */
    async start(principal: Principal, lastsMs: number): Promise<string> {
      const secret = randomBytes(24).toString("hex");
      await store.signIns.add(digestOf(secret), clock.now() + lastsMs, principal);
      return secret;
    },
  };
}
