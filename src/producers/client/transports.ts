import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import type { KafkaProducer } from "../../adapters/kafka/sender.ts";
import { take } from "../../adapters/take.ts";
import type { KafkaConfig } from "../../config/cluster.ts";
import { backoffMs } from "../../core/backoff.ts";
import type { Round } from "../../core/conversation/round.ts";
import { AssizeError, isOutage, messageOf } from "../../core/errors.ts";
import { fieldsOf, stringOf, unquoted } from "../../core/json.ts";
import { roundMessage } from "../../core/messages.ts";
import { addressed, SPACE_HEADER } from "../../core/spaces.ts";
import { oneLine } from "../../core/text.ts";

/** A way to Assize's `rounds` topic. */
export interface Transport {
  send(round: Round): Promise<void>;
  close(): Promise<void>;
}

const RETRIES = 3;
const BACKOFF = { firstMs: 1000 };
const TIMEOUT_MS = 30_000;
/** Only a refusal's reason is read from an answer. */
const ANSWER_BYTES = 64 * 1024;

/** Sends straight to Kafka. Its client is loaded only by those who use it. */
export function kafkaTransport(settings: z.input<typeof KafkaConfig>, space: string): Transport {
  let producer: Promise<KafkaProducer> | undefined;
  return {
    async send(round) {
      producer ??= import("../../adapters/kafka/sender.ts").then(({ kafkaProducer }) => kafkaProducer(settings));
      await (await producer).publish([addressed(space, roundMessage(round))]);
    },
    // A producer that could not be made has said so to whoever sent.
    close: async () => (await producer?.catch(() => undefined))?.close(),
  };
}

/** Sends to `POST /v1/rounds`, and tries again for a few seconds while the server is unavailable. */
export function httpTransport({
  url,
  token,
  space,
}: {
  url: string;
  token?: string | undefined;
  space?: string | undefined;
}): Transport {
  const endpoint = /^https?:\/\//i.test(url) && URL.parse(`${url.replace(/\/+$/, "")}/v1/rounds`);
  if (!endpoint) throw new AssizeError("bad_usage", "url must be such as http://127.0.0.1:7420.");
  const headers = {
    "content-type": "application/json",
    ...(token && { authorization: `Bearer ${token}` }),
    ...(space && { [SPACE_HEADER]: space }),
  };

  return {
    async send(round) {
      const body = JSON.stringify(round);
      for (let failures = 0; failures < RETRIES; failures++) {
        try {
          return await post(endpoint, headers, body);
        } catch (error) {
          if (!isOutage(error)) throw error;
          await sleep(backoffMs(BACKOFF, failures, Math.random()));
        }
      }
      await post(endpoint, headers, body);
    },
    close: async () => {},
  };
}

async function post(endpoint: URL, headers: Record<string, string>, body: string): Promise<void> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const { status, text } = await fetch(endpoint, { method: "POST", headers, body, redirect: "manual", signal })
    .then(async ({ status, body }) => ({ status, text: (await take(body ?? [], ANSWER_BYTES)).bytes.toString() }))
    .catch((cause) => {
      throw new AssizeError("unavailable", `cannot reach ${endpoint.origin}: ${messageOf(cause.cause ?? cause)}`, {
        cause,
      });
    });
  if (status === 202) return;
  const why = stringOf(fieldsOf(unquoted(text)).error) ?? oneLine(text, 200);
  const code =
    status === 429 || status >= 500 ? "unavailable" : status === 400 || status === 413 ? "bad_input" : "bad_usage";
  throw new AssizeError(code, `${endpoint.origin} answered ${status}: ${why}`);
}
