import { type Command, Option } from "commander";
import { pricesOf, refreshPrices } from "../app/prices.ts";
import { loadConfig } from "../config/config.ts";
import { SUGGESTED_MODELS } from "../core/suggested-models.ts";
import { counted } from "../core/text.ts";
import { plain } from "../report/terminal.ts";
import { examples } from "./examples.ts";
import { outputOf } from "./output.ts";

export default function definePrices(command: Command): void {
  command
    .description("Shows what models cost, and fetches the latest list prices. No other command fetches them.")
    .argument("[model...]", "a model's name (default: the suggested ones)")
    .option("--refresh", "fetch the latest list prices first, and keep them in the data folder")
    .addOption(new Option("--from <url-or-file>", "refresh from this copy of the list").implies({ refresh: true }))
    .action(async (models: string[], { refresh, from }: { refresh?: boolean; from?: string }) => {
      const config = loadConfig(command.optsWithGlobals(), process.env);
      const refreshed = refresh ? await refreshPrices(config, from, process.env) : undefined;
      const prices = await pricesOf(config, models.length > 0 ? models : Object.values(SUGGESTED_MODELS));
      outputOf(command).print({ ...prices, refreshed }, (terminal) => [
        ...(refreshed
          ? [`Saved the prices of ${counted(refreshed.models, "model")} in ${plain(refreshed.file)}.`, ""]
          : []),
        ...terminal.wrap(plain(`${prices.currency} for a million tokens, by ${prices.source}:`)),
        ...prices.models.flatMap(({ model, per_million }) => {
          const rates = Object.entries(per_million ?? {}).filter(([, rate]) => rate !== undefined);
          const text = rates.map(([kind, rate]) => `${kind} ${rate}`).join(", ") || "no price";
          return terminal.wrap(plain(`${model}: ${text}`), "  ");
        }),
      ]);
    });
  examples(command, `assize prices ${SUGGESTED_MODELS.openai}`, "assize prices --refresh");
}
