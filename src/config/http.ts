import { z } from "zod";
import { ALL_SPACES } from "../core/access.ts";
import { Space } from "../core/spaces.ts";

/** A port. Coerced, since `${PORT}` gives text. */
export const Port = z.coerce.number().int().min(0).max(65_535);

const WebUrl = z.url({ protocol: /^https?$/, error: "must be an https or http URL.", abort: true });
const Text = z.string().trim().min(1);

/** What a provider says is believed because it came over TLS, so only this machine may go without. */
function isTrusted(issuer: string): boolean {
  const { protocol, hostname } = new URL(issuer);
  return protocol === "https:" || /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

const GroupGrant = z.strictObject({
  group: Text,
  space: z
    .string()
    .refine(
      (space) => space === ALL_SPACES || Space.safeParse(space).success,
      `must be a space's name, such as payments or default, or "${ALL_SPACES}" for all.`,
    ),
  role: z.enum(["read", "write", "admin"]),
});

/** The `http.oidc` block. */
export const OidcConfig = z.strictObject({
  issuer: WebUrl.refine(isTrusted, "must be https, unless it is on this machine.").describe("The provider's URL."),
  client_id: Text.describe("Assize's id there."),
  client_secret: Text.optional().describe("Leave it out for a public client."),
  client_auth: z
    .enum(["post", "basic"])
    .default("post")
    .describe("`basic` sends the secret in a header instead of the body."),
  url: WebUrl.refine(
    (url) => new URL(url).href === `${new URL(url).origin}/`,
    "must be where people open the pages, with no path, such as https://assize.example.com.",
  )
    .transform((url) => new URL(url).origin)
    .describe("Where people open the pages, with no path."),
  scopes: z.array(Text).default(["profile", "email"]).describe("Asked for beside `openid`."),
  groups_claim: Text.default("groups").describe(
    "A claim of the ID token or the user info, or a path such as `realm_access.roles`.",
  ),
  groups: z
    .array(GroupGrant)
    .min(1, "must give some group a role, or nobody could sign in.")
    .describe('Each has a `group`, a `space` (`"*"` for all) and a `role`: `read`, `write` or `admin`.'),
});
export type OidcConfig = z.infer<typeof OidcConfig>;

export const HttpConfig = z.strictObject({
  host: z
    .string()
    .min(1)
    .default("127.0.0.1")
    .describe("The address to listen on. Off loopback, the token's variable must be set."),
  port: Port.default(7420).describe("For a process with the `web` role."),
  probe_port: Port.optional().describe("For a process without it. By default 7421, or any free port."),
  token_env: z.string().min(1).default("ASSIZE_TOKEN").describe("The variable that holds the server's token."),
  oidc: OidcConfig.optional().describe("Signing in by OpenID Connect."),
  max_body_bytes: z
    .int()
    .positive()
    .default(16 * 1024 * 1024)
    .describe("The largest request body."),
});
export type HttpConfig = z.infer<typeof HttpConfig>;
