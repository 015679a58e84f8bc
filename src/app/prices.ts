import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import type { Config } from "../config/config.ts";
import { adoptRefreshedPrices, PublishedPrices, refreshedPricesFile, type SavedPrices } from "../config/prices.ts";
import { sumOf } from "../core/collections.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { choosePrices, LIST_PRICES_DATE } from "../core/ledger/choose-prices.ts";
import { priceEntryFor } from "../core/ledger/prices.ts";
import { NO_USAGE } from "../core/ledger/usage.ts";
import { modelFetch } from "../evaluators/api/http.ts";

const FETCH_MS = 60_000;

/** What some models cost now, for a short prompt. A model with no price has `per_million: null`. */
export async function pricesOf(config: Config, models: readonly string[]) {
  const prices = await choosePrices(config.prices, () => models.map((model) => ({ model })));
  const time = new Date().toISOString();
  return {
    source: prices.source,
    currency: prices.currency,
    models: models.map((model) => ({
      model,
      per_million: priceEntryFor(prices, { model, time, usage: NO_USAGE })?.per_million ?? null,
    })),
  };
}

/** Saves the latest list prices in the data folder, from a URL or a file. If that fails, the earlier ones stay. */
export async function refreshPrices({ dataFolder }: Config, from: string | undefined, env: NodeJS.ProcessEnv) {
  const source = from ?? (await import("@pydantic/genai-prices")).REMOTE_DATA_JSON_URL;
  const text = await textAt(source, env).catch((error) => {
    throw new AssizeError("bad_input", `cannot get prices from ${source}: ${messageOf(error.cause ?? error)}`);
  });
  let providers: SavedPrices["providers"];
  try {
    providers = PublishedPrices.parse(JSON.parse(text));
  } catch {
    throw new AssizeError("bad_input", `${source} is not a price list in the format of @pydantic/genai-prices.`);
  }
  const file = refreshedPricesFile(dataFolder);
  const saved: SavedPrices = { fetched: new Date().toISOString().slice(0, 10), replaces: LIST_PRICES_DATE, providers };
  const draft = `${file}.${process.pid}`;
  await mkdir(dataFolder, { recursive: true, mode: 0o700 });
  await writeFile(draft, JSON.stringify(saved), { flush: true });
  await rename(draft, file);
  adoptRefreshedPrices(dataFolder);
  return { file, from: source, models: sumOf(providers, ({ models }) => models.length) };
}

async function textAt(source: string, env: NodeJS.ProcessEnv): Promise<string> {
  if (!/^https?:\/\//.test(source)) return new TextDecoder().decode(await readFile(source));
  const response = await (await modelFetch(env))(source, { signal: AbortSignal.timeout(FETCH_MS) });
  if (!response.ok) throw new Error(`it answered ${response.status}`);
  return response.text();
}
