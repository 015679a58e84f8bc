import { z } from "zod";
import { Timeout } from "./duration.ts";

const Broker = z.string().regex(/^[^\s:/]+:\d{1,5}$/, "must be HOST:PORT, with no scheme, such as localhost:9092.");

/** A value from the environment is always text, so a list may be written with commas and a number in quotes. */
const Brokers = z.preprocess(
  (written) =>
    [written].flat().flatMap((one) => (typeof one === "string" ? (one.match(/[^\s,]+/g) ?? []) : (one ?? []))),
  z.array(Broker).min(1, "must name a broker, such as localhost:9092."),
);
const Count = z.preprocess(
  (written) => (typeof written === "string" && /^\d+$/.test(written) ? Number(written) : written),
  z.int().positive("must be more than zero."),
);

const Tls = z
  .strictObject({ ca: z.string().optional(), cert: z.string().optional(), key: z.string().optional() })
  .refine(({ cert, key }) => !cert === !key, "needs both cert and key, or neither.");

const Password = z.strictObject({
  mechanism: z.enum(["plain", "scram-sha-256", "scram-sha-512"]),
  username: z.string(),
  password: z.string(),
});

const ClientCredentials = z.strictObject({
  mechanism: z.literal("oauthbearer"),
  token_url: z
    .url({ protocol: /^https?$/, error: "must be an https or http URL." })
    .refine((url) => !/\/\/[^/]*@/.test(url), "must hold no password. Give client_id and client_secret."),
  client_id: z.string().trim().min(1),
  client_secret: z.string().trim().min(1),
  scope: z.string().optional(),
  audience: z.string().optional(),
  // RFC 7628 allows no other characters.
  extensions: z
    .record(z.string().regex(/^(?!auth$)[A-Za-z]+$/), z.string().regex(/^[ -~]+$/, "must be printable ASCII."))
    .default({}),
});
export type ClientCredentials = z.infer<typeof ClientCredentials>;

const MskIam = z.strictObject({
  mechanism: z.literal("aws-msk-iam"),
  region: z.string().regex(/^[a-z]+(-[a-z]+)+-\d+$/, "must be an AWS region, such as eu-west-1."),
});

/** Kafka's own clients write a mechanism as `SCRAM-SHA-512` or `AWS_MSK_IAM`. */
function withPlainMechanism(written: unknown): unknown {
  const { mechanism } = Object(written);
  if (typeof mechanism !== "string") return written;
  return { ...Object(written), mechanism: mechanism.toLowerCase().replaceAll("_", "-") };
}

const Sasl = z.preprocess(
  withPlainMechanism,
  z.discriminatedUnion("mechanism", [Password, ClientCredentials, MskIam], {
    error: ({ code }) =>
      code === "invalid_union"
        ? "must be one of: plain, scram-sha-256, scram-sha-512, oauthbearer, aws-msk-iam."
        : undefined,
  }),
);
export type Sasl = z.infer<typeof Sasl>;

export const KafkaConfig = z
  .strictObject({
    brokers: Brokers.describe("Some brokers, each as HOST:PORT, in a list or with commas between."),
    topic_prefix: z
      .string()
      .regex(/^[\w.-]{0,100}$/, "may hold only letters, digits, dots, dashes and underscores.")
      .default("assize.")
      .describe("Starts the name of each topic and consumer group."),
    partitions: Count.prefault(6).describe("For topics that Assize creates."),
    replication: Count.optional().describe("For the same topics. By default the broker's."),
    session_timeout: Timeout.prefault("30s").describe("How long a dead process keeps its partitions."),
    max_message_bytes: Count.prefault(8 * 1024 * 1024).describe(
      "A larger message, once decompressed, is a dead letter.",
    ),
    tls: z
      .preprocess((written) => (written === true ? {} : written || undefined), Tls.optional())
      .optional()
      .describe("`true`, or the PEM files `ca`, `cert` and `key`."),
    sasl: Sasl.optional().describe(
      "A `mechanism` and its keys. `plain`, `scram-sha-256` and `scram-sha-512` take `username` and `password`. `oauthbearer` takes `token_url`, `client_id`, `client_secret`, and optionally `scope`, `audience` and `extensions`. `aws-msk-iam` takes `region`.",
    ),
  })
  .refine(({ tls, sasl }) => tls || sasl?.mechanism !== "aws-msk-iam", {
    path: ["sasl"],
    error: "needs `tls: true` beside it for aws-msk-iam.",
  });
export type KafkaConfig = z.infer<typeof KafkaConfig>;

/** Some PEM files, as `locate` finds them. */
export function locateTls<Files extends Record<string, string | undefined>>(
  files: Files | undefined,
  locate: (path: string) => string,
): Files | undefined {
  return (
    files && (Object.fromEntries(Object.entries(files).map(([role, path]) => [role, path && locate(path)])) as Files)
  );
}

/** The `store` block. No message repeats the URL, which may hold a password. */
export const StoreConfig = z.strictObject({
  url: z
    .string()
    .trim()
    .regex(/^postgres(ql)?:\/\//, "must start with postgres://. For SQLite, leave the store block out.")
    // Otherwise part of such a password would be read as the host or the database, and shown as that.
    .refine(
      (url) => !/#|\/\/[^/?]*[/?].*@/.test(url),
      "has a #, /, ? or @ out of place. In a user name or password, write them as %23, %2F, %3F and %40.",
    )
    .describe("As postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=verify-full."),
  connections: Count.prefault(10).describe("The most that one process holds."),
});
