import { refreshedPricesFile } from "../config/prices.ts";
import { derivedId } from "../core/digest.ts";
import { contentDigest } from "../producers/lines.ts";
import type { Assize } from "./open.ts";

declare const SOURCE_DIGEST: string | undefined;

/** Differs whenever this program's code does. What one build has worked out is not taken for what another would. */
export const BUILD = typeof SOURCE_DIGEST === "string" ? SOURCE_DIGEST : "unbuilt";

/** The digest of all that a result computed by code depends on, beside its spec and its conversation. */
export function buildAndPrices({ config }: Assize): string {
  return derivedId(BUILD, contentDigest(refreshedPricesFile(config.dataFolder)) ?? "");
}
