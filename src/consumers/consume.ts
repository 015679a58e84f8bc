import { z } from "zod";
import { parseJson, readAs } from "../core/bounded.ts";
import { cutByWeight, groupBy, memoized } from "../core/collections.ts";
import { issuesText, messageOf } from "../core/errors.ts";
import { LIMITS, LimitError } from "../core/limits.ts";
import { withoutSchemaId } from "../core/messages.ts";
import type { Delivery } from "../core/ports/bus.ts";
import type { Transaction } from "../core/ports/store.ts";
import { spaceOf } from "../core/spaces.ts";
import { deadLetter, startOf } from "./dead-letters.ts";
import { isolatingFaults } from "./isolate.ts";
import { inSpace, type Services } from "./services.ts";

/** A message that fits its topic's schema, with how it came. */
export interface Received<Message> {
  message: Message;
  delivery: Delivery;
}

/** Loads, asks the core, and saves. It must be harmless to call again with the same messages. */
export type Handler<Message, Result = void> = (
  tx: Transaction,
  services: Services,
  batch: readonly Received<Message>[],
) => Promise<Result>;

/** Parsed, a message can take twenty times its bytes. */
const PARSED_AT_ONCE_BYTES = 8 * 1024 * 1024;

const ONLY_JSON = ". It starts as Schema Registry's do: use its JSON Schema serialiser, not Avro or Protobuf";

const compiled = memoized((schema: z.ZodType) => z.compile(schema));

const utf8 = new TextDecoder("utf-8", { fatal: true });

function decode<Message>(
  schema: z.ZodType<Message>,
  delivery: Delivery,
): Received<Message> | { delivery: Delivery; why: string } {
  const body = withoutSchemaId(delivery.value);
  let json: unknown;
  try {
    json = parseJson(utf8.decode(body), { values: LIMITS.messageValues });
  } catch (error) {
    if (error instanceof LimitError) return { delivery: startOf(delivery), why: error.message };
    return { delivery, why: `the message is not JSON in UTF-8${body === delivery.value ? "" : ONLY_JSON}` };
  }
  const parsed = readAs(schema, json);
  return parsed.success ? { delivery, message: parsed.data } : { delivery, why: issuesText(parsed.error) };
}

/**
 * Handles a batch in one transaction for each space, and makes dead letters of the messages that cannot be handled. At an outage it
 * rejects, and the batch comes again. `committed` hears each result.
 */
export function consume<Message, Result>(
  installation: Services,
  schema: z.ZodType<Message>,
  handler: Handler<Message, Result>,
  committed: (result: Result) => void = () => {},
): (batch: readonly Delivery[]) => Promise<void> {
  const handle = async (services: Services, deliveries: readonly Delivery[]) => {
    const { store } = services;
    const setAside = (delivery: Delivery, why: string) =>
      store.transaction((tx) => deadLetter(tx, services, delivery, why));
    const good: Received<Message>[] = [];
    for (const decoded of deliveries.map((delivery) => decode(compiled(schema) as typeof schema, delivery))) {
      if ("message" in decoded) good.push(decoded);
      else await setAside(decoded.delivery, decoded.why);
    }
    await isolatingFaults(
      good,
      async (batch) => committed(await store.transaction((tx) => handler(tx, services, batch))),
      ({ delivery }, error) => setAside(delivery, messageOf(error)),
    );
  };
  return async (deliveries) => {
    for (const [space, own] of groupBy(deliveries, spaceOf))
      for (const some of cutByWeight(own, PARSED_AT_ONCE_BYTES, ({ value }) => value.length))
        await handle(inSpace(installation, space), some);
  };
}
