import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { encodeMessage, type OtlpSignal } from "../../adapters/otlp/wire.ts";
import { publishRounds } from "../../app/land-rounds.ts";
import { receiveOtlp } from "../../app/receive-otlp.ts";
import { Round } from "../../core/conversation/round.ts";
import { AssizeError, issuesText, messageOf } from "../../core/errors.ts";
import { traceparentIn } from "../../core/run/trace.ts";
import { Fault, type Route, route } from "../route.ts";

/** A union's own fault is only "invalid input", so this gives that of the form that was meant. */
const Rounds = z.union([Round, z.array(Round)], {
  error: ({ input, errors }) => issuesText(new z.ZodError(errors[Array.isArray(input) ? 1 : 0] ?? [])),
});

/** Where producers put rounds. */
export function roundRoutes(): Route[] {
  return [
    route({
      method: "post",
      path: "/v1/rounds",
      summary: "Publish a round, or a list of rounds",
      needs: "send",
      body: Rounds,
      responses: {
        202: {
          description: "The rounds are durable, and will be stored. Sending them again does no harm.",
          schema: z.object({ accepted: z.int() }),
        },
        413: { description: "The body or one of its rounds is too large. None was accepted.", schema: Fault },
      },
      async handle(context, { assize, body }) {
        const rounds = [body].flat();
        await publishRounds(assize, rounds, traceparentIn(context.req.header()));
        return context.json({ accepted: rounds.length }, 202);
      },
    }),
  ];
}

const PROTOBUF = "application/x-protobuf";

const SIGNALS: readonly { signal: OtlpSignal; summary: string; rejected: string }[] = [
  { signal: "traces", summary: "Receive OTLP traces", rejected: "rejectedSpans" },
  {
    signal: "logs",
    summary: "Receive GenAI events, coding agents' events and asz's files as OTLP logs",
    rejected: "rejectedLogRecords",
  },
  { signal: "metrics", summary: "Accept OTLP metrics, and drop them", rejected: "rejectedDataPoints" },
];

/** OTLP over HTTP: protobuf or JSON, plain or gzipped. */
export function otlpRoutes(): Route[] {
  return SIGNALS.map(({ signal, summary, rejected }) =>
    route({
      method: "post",
      path: `/v1/${signal}`,
      summary,
      needs: "send",
      responses: {
        200: { description: "What was taken is durable. `partialSuccess` tells of anything that was not." },
        413: { description: "The body is too large, as sent or once decompressed, or holds too much.", schema: Fault },
        415: {
          description: "The body is neither protobuf nor JSON, or is compressed with other than gzip.",
          schema: Fault,
        },
      },
      async handle(context, { assize }) {
        const type = context.req.header("content-type")?.split(";")[0]?.trim().toLowerCase();
        if (type !== PROTOBUF && type !== "application/json") {
          throw new HTTPException(415, { message: `the content type must be ${PROTOBUF} or application/json` });
        }
        const bytes = await bytesOf(context, assize.config.otlp.max_request_bytes);
        if (type === PROTOBUF) {
          const partialSuccess = await receiveOtlp(assize, signal, { protobuf: bytes });
          return context.body(new Uint8Array(encodeMessage("Response", { partialSuccess })), 200, {
            "content-type": type,
          });
        }
        const rejection = await receiveOtlp(assize, signal, { json: bytes });
        return context.json({
          partialSuccess: rejection && { [rejected]: String(rejection.rejected), errorMessage: rejection.errorMessage },
        });
      },
    }),
  );
}

async function bytesOf({ req }: Context, most: number): Promise<Uint8Array> {
  const encoding = req.header("content-encoding")?.toLowerCase() ?? "identity";
  if (encoding !== "identity" && encoding !== "gzip") {
    throw new HTTPException(415, { message: "the only compression that is taken is gzip" });
  }
  const tooLarge = new HTTPException(413, { message: `the request is over ${most} bytes (otlp.max_request_bytes)` });
  const sent = new Uint8Array(await req.arrayBuffer());
  if (sent.length > most) throw tooLarge;
  if (encoding === "identity") return sent;
  return promisify(gunzip)(sent, { maxOutputLength: most }).catch((cause) => {
    throw cause instanceof RangeError
      ? tooLarge
      : new AssizeError("bad_input", `the body is not gzip: ${messageOf(cause)}`);
  });
}
