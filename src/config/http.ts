import { z } from "zod";
import { OidcConfig } from "./oidc.ts";

/** A port. Coerced, since `${PORT}` gives text. */
export const Port = z.coerce.number().int().min(0).max(65_535);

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
