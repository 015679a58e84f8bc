import { z } from "zod";
import { Duration } from "./duration.ts";
import { Port } from "./http.ts";

/** The resource attributes that become a conversation's, unless `otlp.attributes` names others. */
export const DEFAULT_ATTRIBUTES = [
  "service.name",
  "service.namespace",
  "service.version",
  "deployment.environment.name",
  "team",
];

/** The `otlp` block: how traces are received. */
export const OtlpConfig = z.strictObject({
  grpc_port: Port.optional().describe("Also receive over gRPC, on this port."),
  grpc_tls: z
    .strictObject({ cert: z.string(), key: z.string(), client_ca: z.string().min(1).optional() })
    .optional()
    .describe("The PEM files `cert` and `key`. `client_ca` asks senders for certificates."),
  attributes: z
    .array(z.string().min(1))
    .default(DEFAULT_ATTRIBUTES)
    .describe("Resource or span attributes that become the conversation's."),
  wait: Duration.prefault("10s").describe("How long spans wait for their ancestors."),
  wait_for_id: Duration.prefault("5m").describe("The same, while no span names a conversation."),
  max_request_bytes: z
    .int()
    .positive()
    .default(64 * 1024 * 1024)
    .describe("The largest request, once decompressed."),
});
export type OtlpConfig = z.infer<typeof OtlpConfig>;
