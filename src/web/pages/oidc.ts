import type { Context } from "hono";
import { deleteCookie, getSignedCookie, setSignedCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import * as client from "openid-client";
import type { Logger } from "pino";
import type { OidcConfig } from "../../config/http.ts";
import type { Principal } from "../../core/access.ts";
import { distinct } from "../../core/collections.ts";
import { OIDC_CALLBACK } from "./parts/paths.ts";

const ATTEMPT_SECONDS = 15 * 60;
const TIMEOUT_SECONDS = 10;

/** What the browser keeps while it is at the provider. It is signed, so any process can finish what another began. */
interface Attempt {
  verifier: string;
  nonce: string;
  next: string;
}

type Claims = Record<string, unknown>;

/** Signs people in by OpenID Connect's code flow, with PKCE. */
export class OidcSignIn {
  #discovered: client.Configuration | undefined;

  constructor(
    private readonly settings: OidcConfig,
    private readonly signingKey: string,
    private readonly log: Logger,
  ) {}

  /** Gives the provider's address that the browser is to go to. */
  async begin(context: Context, next: string): Promise<string> {
    const { url, scopes } = this.settings;
    const provider = await this.#provider();
    const state = client.randomState();
    const attempt: Attempt = { verifier: client.randomPKCECodeVerifier(), nonce: client.randomNonce(), next };
    await setSignedCookie(context, cookieFor(state), JSON.stringify(attempt), this.signingKey, {
      path: OIDC_CALLBACK,
      httpOnly: true,
      sameSite: "Lax",
      secure: url.startsWith("https:"),
      maxAge: ATTEMPT_SECONDS,
    });
    return client.buildAuthorizationUrl(provider, {
      redirect_uri: url + OIDC_CALLBACK,
      scope: distinct(["openid", ...scopes]).join(" "),
      state,
      nonce: attempt.nonce,
      code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: "S256",
    }).href;
  }

  /** The attempt that the provider has sent a browser back from, if that browser began it. It can be taken once. */
  async takeAttempt(context: Context): Promise<Attempt | undefined> {
    const cookie = cookieFor(context.req.query("state") ?? "");
    const kept = await getSignedCookie(context, this.signingKey, cookie);
    if (!kept) return undefined;
    deleteCookie(context, cookie, { path: OIDC_CALLBACK });
    return JSON.parse(kept);
  }

  /** Who has come back from the provider. Throws if it does not vouch for them, or none of their groups has a role. */
  async finish(context: Context, attempt: Attempt): Promise<Principal> {
    const { groups: mapping, groups_claim: claim } = this.settings;
    const claims = await this.#claims(await this.#provider(), context, attempt).catch((error) => this.#fail(error));
    const name = nameIn(claims);
    const groups = [claimAt(claims, claim) ?? []].flat().map(String);
    const grants = mapping.filter(({ group }) => groups.includes(group)).map(({ space, role }) => ({ space, role }));
    if (grants.length > 0) {
      this.log.info({ who: name, grants }, "signed in");
      return { name, grants };
    }
    this.log.warn({ who: name, groups, claims: Object.keys(claims) }, "refused a sign-in: no group has a role");
    const why =
      groups.length > 0
        ? "none of their groups has a role in http.oidc.groups"
        : `the provider named no groups in the claim "${claim}". See http.oidc.groups_claim and http.oidc.scopes`;
    throw new HTTPException(403, { message: `there is no access for ${name}: ${why}` });
  }

  async #claims(provider: client.Configuration, { req }: Context, { verifier, nonce }: Attempt): Promise<Claims> {
    // Behind a proxy, the request's own address is not the one that the provider was given.
    const callback = new URL(this.settings.url + OIDC_CALLBACK + new URL(req.url).search);
    const tokens = await client.authorizationCodeGrant(provider, callback, {
      pkceCodeVerifier: verifier,
      expectedNonce: nonce,
      expectedState: req.query("state"),
    });
    // With a nonce expected, an answer with no ID token has been refused.
    const claims = tokens.claims() as client.IDToken;
    // The standard lets a provider keep all but the subject out of the ID token.
    const isWhole = claimAt(claims, this.settings.groups_claim) !== undefined && labelIn(claims) !== undefined;
    if (isWhole || !provider.serverMetadata().userinfo_endpoint) return claims;
    return { ...(await client.fetchUserInfo(provider, tokens.access_token, claims.sub)), ...claims };
  }

  /** Asked for at the first sign-in, so that a provider's outage cannot keep a process from starting. */
  async #provider(): Promise<client.Configuration> {
    const { issuer, client_id: id, client_secret: secret, client_auth: method } = this.settings;
    const withSecret = method === "basic" ? client.ClientSecretBasic : client.ClientSecretPost;
    const server = new URL(issuer);
    this.#discovered ??= await client
      .discovery(server, id, undefined, secret ? withSecret(secret) : client.None(), {
        timeout: TIMEOUT_SECONDS,
        execute: server.protocol === "http:" ? [client.allowInsecureRequests] : [],
      })
      .catch((error) => this.#fail(error));
    return this.#discovered;
  }

  /** The library's errors can hold the provider's whole answer, tokens too, so only their words are logged. */
  #fail(error: unknown): never {
    const reason = reasonOf(error);
    this.log.error({ issuer: this.settings.issuer, reason }, "a sign-in failed");
    if (error instanceof client.AuthorizationResponseError)
      throw new HTTPException(403, { message: `the provider did not sign you in: ${reason}` });
    throw new HTTPException(502, { message: "signing in at the provider failed. The server's log says why" });
  }
}

/** Each attempt has its own cookie, so that two tabs can sign in at once. */
function cookieFor(state: string): string {
  return `assize-attempt-${state}`;
}

/** A claim by its name, which may be a URL, or else by a path such as `realm_access.roles`. */
function claimAt(claims: Claims, name: string): unknown {
  return claims[name] ?? name.split(".").reduce<unknown>((within, key) => Object(within)[key], claims);
}

function labelIn({ email, preferred_username, name }: Claims): unknown {
  return email || preferred_username || name || undefined;
}

/** People can often choose their address or user name, so the provider's lasting id for them stands beside it. */
function nameIn(claims: Claims): string {
  return `${labelIn(claims) ?? "user"} (${claims.sub})`;
}

function reasonOf(error: unknown): string {
  if (error instanceof client.AuthorizationResponseError || error instanceof client.ResponseBodyError)
    return [error.error, error.error_description].filter(Boolean).join(": ");
  if (error instanceof client.WWWAuthenticateChallengeError)
    return error.cause.map(({ parameters }) => parameters.error ?? error.message).join(", ");
  if (error instanceof Response) return `${error.status} from ${error.url}`;
  if (!(error instanceof Error)) return "";
  return [error.message, reasonOf(error.cause)].filter(Boolean).join(": ");
}
