import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Provider } from "@pydantic/genai-prices";
import { z } from "zod";
import { AssizeError } from "../core/errors.ts";
import { LIST_PRICES_DATE, useRefreshedPrices } from "../core/ledger/choose-prices.ts";
import type { PriceList } from "../core/ledger/prices.ts";
import { readYaml } from "./files.ts";

const rate = z.number().nonnegative("must not be negative.").optional();
const Rates = z.strictObject({ in: rate, out: rate, cache_read: rate, cache_write: rate, cache_write_1h: rate });

const PriceFile = z.strictObject({
  currency: z.string().trim().toUpperCase().min(1).default("USD"),
  list_prices: z.boolean().optional(),
  models: z.array(
    z.strictObject({
      model: z.string().trim().min(1),
      aliases: z.array(z.string().trim()).optional(),
      from: z
        .union(
          [z.iso.datetime({ offset: true }), z.iso.date()],
          "must be a date or an RFC 3339 time, such as 2026-11-01.",
        )
        .transform((time) => new Date(time).toISOString())
        .optional(),
      per_million: Rates,
      tiers: z.record(z.string().trim().toLowerCase(), Rates).optional(),
      per_thousand: z.strictObject({ web_searches: rate }).optional(),
    }),
  ),
});

/** Reads a price file. Two prices for one name at one time are refused, since either would be a guess. */
export function readPrices(file: string): PriceList {
  const { value, fault } = readYaml(file, PriceFile);
  if (value.list_prices && value.currency !== "USD")
    throw fault(["list_prices"], `needs the currency USD, which list prices are in, and not ${value.currency}.`);
  const priced = new Set<string>();
  for (const [index, { model, aliases = [], from }] of value.models.entries()) {
    for (const name of new Set([model, ...aliases])) {
      const key = JSON.stringify([name, from]);
      if (priced.has(key))
        throw fault(["models", index], `prices "${name}" a second time. Give one of the entries a "from" date.`);
      priced.add(key);
    }
  }
  return { source: `${basename(file)}${value.list_prices ? " and list prices" : ""}`, ...value };
}

const Model = z.looseObject({
  id: z.string(),
  match: z.looseObject({}),
  prices: z.union([z.looseObject({}), z.array(z.looseObject({}))]),
});

/** As much of the list that `@pydantic/genai-prices` publishes as tells it from any other JSON. */
export const PublishedPrices = z.array(z.looseObject({ id: z.string(), models: z.array(Model) })).min(1);

/** What `assize prices --refresh` saves. `replaces` is the date of the prices that came with the version that saved it. */
const SavedPrices = z.object({ fetched: z.string(), replaces: z.string(), providers: PublishedPrices });
export type SavedPrices = z.infer<typeof SavedPrices>;

/** Where a data folder keeps its refreshed list. */
export function refreshedPricesFile(dataFolder: string): string {
  return join(dataFolder, "list-prices.json");
}

/** A data folder's refreshed list, unless this version came with later prices than the one that saved it. */
export function readRefreshedPrices(dataFolder: string): SavedPrices | undefined {
  const file = refreshedPricesFile(dataFolder);
  if (!existsSync(file)) return undefined;
  try {
    const saved = SavedPrices.parse(JSON.parse(readFileSync(file, "utf8")));
    return saved.replaces >= LIST_PRICES_DATE ? saved : undefined;
  } catch {
    throw new AssizeError("bad_config", `${file} is not a price list. Delete it, or run \`assize prices --refresh\`.`);
  }
}

/** Makes a data folder's refreshed list this process's list prices. It is large, so it is read when a price is first needed. */
export function adoptRefreshedPrices(dataFolder: string): void {
  useRefreshedPrices(() => {
    const saved = readRefreshedPrices(dataFolder);
    return saved && { fetched: saved.fetched, providers: saved.providers as unknown as Provider[] };
  });
}
