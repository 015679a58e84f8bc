import { join } from "node:path";
import type { Logger } from "pino";
import type { KafkaBus, KafkaSurroundings } from "../adapters/kafka/bus.ts";
import { sqlite } from "../adapters/sql/sqlite.ts";
import { openStore } from "../adapters/sql/store.ts";
import type { KafkaConfig } from "../config/cluster.ts";
import type { Config } from "../config/config.ts";
import { deadLetter } from "../consumers/dead-letters.ts";
import type { Clock } from "../core/ports/clock.ts";
import type { Receiver } from "../core/ports/exports.ts";
import type { Store } from "../core/ports/store.ts";
import { spaceOf } from "../core/spaces.ts";

/** The machine's own time. */
export const systemClock: Clock = { now: () => Date.now() };

/** Where the store is if no PostgreSQL is configured. */
export function sqliteFileOf({ dataFolder }: Pick<Config, "dataFolder">): string {
  return join(dataFolder, "assize.db");
}

/** Opens the store that a configuration names: PostgreSQL, whose driver loads only then, or SQLite in the data folder. */
export async function openStoreOf({
  store,
  dataFolder,
  judge,
}: Pick<Config, "store" | "dataFolder" | "judge">): Promise<Store> {
  if (!store) return openStore(sqlite(sqliteFileOf({ dataFolder })), judge);
  const { postgres } = await import("../adapters/sql/postgres.ts");
  return openStore(postgres(store), judge);
}

/** A store that leaves nothing behind. */
export function openStoreInMemory({ judge }: Config): Promise<Store> {
  return openStore(sqlite(":memory:"), judge);
}

/** The bus on Kafka, whose client loads only now. It takes over the store: if it cannot be opened, that is closed. */
export async function openKafka(config: KafkaConfig, around: Omit<KafkaSurroundings, "deadLetter">): Promise<KafkaBus> {
  const { store } = around;
  try {
    const { KafkaBus } = await import("../adapters/kafka/bus.ts");
    return new KafkaBus(config, {
      ...around,
      deadLetter: (delivery, why) =>
        store.in(spaceOf(delivery)).transaction((tx) => deadLetter(tx, { ...around, publishes: true }, delivery, why)),
    });
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** The configured receiver, if there is one. The SDK is loaded only then. */
export async function openReceiver({ export: { otlp } }: Pick<Config, "export">): Promise<Receiver | undefined> {
  return otlp && (await import("../adapters/otlp/receiver.ts")).otlpReceiver(otlp);
}

/** The tracer of Assize's own work, if the `OTEL_*` variables say where its spans go. The SDK is loaded only then. */
export async function openTracer({ judge }: Config, log: Logger) {
  const { env } = process;
  const exporter = env.OTEL_TRACES_EXPORTER?.trim();
  const isWanted = exporter || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  if (!isWanted || exporter === "none" || env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true") return undefined;
  return (await import("../adapters/otlp/tracer.ts")).startTracer(log, judge);
}
