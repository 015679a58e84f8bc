import { z } from "zod";
import { EXPORT_SIGNALS } from "../core/ports/exports.ts";
import { Timeout } from "./duration.ts";
import { readText } from "./files.ts";

const GRPC_PORT = "4317";
const ENDPOINT = "must be host:port, or an http or https URL.";

const TlsFiles = z
  .strictObject({ ca: z.string().optional(), cert: z.string().optional(), key: z.string().optional() })
  .refine(({ cert, key }) => !cert === !key, "needs cert and key together.");

const hasScheme = (endpoint: string): boolean => endpoint.includes("://");

const ReceiverConfig = z
  .strictObject({
    endpoint: z
      .string()
      .trim()
      .refine(
        (text) => /^https?:$/.test(URL.parse(hasScheme(text) ? text : `http://${text}`)?.protocol ?? ""),
        ENDPOINT,
      )
      .describe("HOST:PORT, or a URL."),
    protocol: z
      .enum(["grpc", "http", "http/protobuf"])
      .optional()
      .describe("By default port 4317 means `grpc`, and port 4318 or any other URL means `http`."),
    headers: z
      .record(
        z.string().regex(/^[\w.-]+$/),
        z.coerce
          .string()
          .trim()
          .regex(/^[ -~]*$/, "must be printable ASCII."),
      )
      .default({})
      .describe("Sent with every request."),
    tls: z
      .union([z.boolean(), TlsFiles], "must be true, false, or the files ca, cert and key.")
      .optional()
      .describe("`true`, or the PEM files `ca`, `cert` and `key`. It is on for https."),
    timeout: Timeout.prefault("10s").describe("How long the receiver has to answer."),
    signals: z
      .array(z.enum(EXPORT_SIGNALS))
      .min(1, "must not be empty.")
      .default(["traces", "logs", "metrics"])
      .describe("What is sent. `sj` adds asz's stage files, which quote the conversation."),
    include_text: z.boolean().default(false).describe("Also send titles, notes and the reasons for verdicts."),
    metric_attributes: z
      .array(z.string())
      .optional()
      .describe("The conversation's attributes that metrics are split by. By default all."),
  })
  .refine(
    ({ endpoint, tls }) => tls === undefined || !hasScheme(endpoint) || /^https/i.test(endpoint) === Boolean(tls),
    {
      path: ["tls"],
      error: "disagrees with the endpoint's scheme.",
    },
  );

export const ExportConfig = z.strictObject({
  otlp: ReceiverConfig.optional().describe("The OpenTelemetry receiver of closed runs."),
});

/** The receiver of closed runs, with its certificates read in. */
export type OtlpSettings = Omit<z.infer<typeof ReceiverConfig>, "endpoint" | "protocol" | "tls"> & {
  /** Its scheme says whether there is TLS, for gRPC too. */
  url: URL;
  protocol: "grpc" | "http";
  tls: { ca?: Buffer; cert?: Buffer; key?: Buffer };
};

/** Reads the files that `export.otlp` points to. `locate` finds one from where the configuration is. */
export function readOtlp(
  { endpoint, protocol, tls, ...rest }: z.infer<typeof ReceiverConfig>,
  locate: (file: string) => string,
): OtlpSettings {
  const url = new URL(hasScheme(endpoint) ? endpoint : `${tls ? "https" : "http"}://${endpoint}`);
  const grpc = protocol ? protocol === "grpc" : url.port === GRPC_PORT || (!hasScheme(endpoint) && url.port !== "4318");
  const files = Object.entries(typeof tls === "object" ? tls : {});
  return {
    ...rest,
    url,
    protocol: grpc ? "grpc" : "http",
    tls: Object.fromEntries(files.map(([name, file]) => [name, Buffer.from(readText(locate(file)))])),
  };
}
