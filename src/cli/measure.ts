import { existsSync } from "node:fs";
import type { Command } from "commander";
import type { Config } from "../config/config.ts";
import { configFileOf, dataFolderOf, type Locations } from "../config/locations.ts";
import { adoptRefreshedPrices, readPrices } from "../config/prices.ts";
import { Conversation } from "../core/conversation/conversation.ts";
import { shortfallOf } from "../core/conversation/gaps.ts";
import { NO_HEAD, type Round } from "../core/conversation/round.ts";
import { ofKind } from "../core/conversation/step.ts";
import { choosePrices } from "../core/ledger/choose-prices.ts";
import { CopyMarker } from "../core/ledger/copied-calls.ts";
import { sumAmounts } from "../core/ledger/cost.ts";
import { type Measure, measure } from "../core/ledger/measure.ts";
import { readWhole } from "../producers/read-whole.ts";
import { measureLines } from "../report/measure.ts";
import { examples } from "./examples.ts";
import { fail, reportProblem, warnOfShortfall } from "./fail.ts";
import { outputOf } from "./output.ts";

interface Recorded {
  id: string;
  rounds: readonly Round[];
}

export default function defineMeasure(command: Command): void {
  command
    .description("Counts tokens, money and time by talk, sub-agents included. It calls no model and stores nothing.")
    .argument("<source...>", "a file or folder in any supported format, or a stored conversation's id")
    .option("--pricing <file>", "a price file, in place of list prices")
    .option("--talks", "show every talk of several conversations")
    .action(async (sources: string[], options: { pricing?: string; talks?: true }) => {
      const paths = sources.filter((source) => existsSync(source));
      const names = sources.filter((source) => !paths.includes(source));
      const config = await configIfNeeded(command.optsWithGlobals(), names);
      const given = options.pricing ? readPrices(options.pricing) : config?.prices;
      const { source, currency } = await choosePrices(given, () => []);
      const measured = new Map<string, Measure>();
      const lacking = new Map<string, string | undefined>();
      const copies = new CopyMarker();
      for await (const { id, rounds } of recorded(paths, names, config)) {
        const numbers = rounds.flatMap(({ round }) => round ?? []);
        lacking.set(id, shortfallOf({ head: NO_HEAD, gaps: [] }, numbers).missing);
        const conversation = Conversation.fromRounds(id, copies.mark(rounds));
        const prices = await choosePrices(given, () => conversation.steps.filter(ofKind("model_call")));
        const title = rounds.findLast((round) => round.title)?.title;
        // A copy, since a slice of a text keeps the whole text in memory.
        measured.set(id, structuredClone(measure(conversation, title, prices, config?.judge)));
      }
      for (const [id, missing] of lacking) warnOfShortfall(id, { missing });
      const conversations = Array.from(measured, ([id, one]) => ({ ...one, missing_rounds: lacking.get(id) }));
      const total = {
        ...sumAmounts(conversations, currency),
        incomplete: conversations.filter(({ missing_rounds }) => missing_rounds).length || undefined,
      };
      outputOf(command).print({ conversations, total, prices: source }, (terminal) =>
        measureLines(terminal, conversations, { total, prices: source, talks: options.talks === true }),
      );
    });
  examples(command, "assize measure ~/.claude/projects", "assize measure 6113e919 --pricing pricing.yaml");
}

/** The configuration's code brings every judge's with it. Files are measured without it, unless there is one to read. */
async function configIfNeeded(locations: Locations, stored: readonly string[]): Promise<Config | undefined> {
  if (stored.length > 0 || configFileOf(locations.config))
    return (await import("../config/config.ts")).loadConfig(locations, process.env);
  adoptRefreshedPrices(dataFolderOf(locations.data, process.env));
  return undefined;
}

async function* recorded(
  paths: readonly string[],
  names: readonly string[],
  config?: Config,
): AsyncGenerator<Recorded> {
  for await (const found of readWhole(paths)) {
    if (found.type === "problem") reportProblem(found);
    else yield found;
  }
  if (!config || names.length === 0) return;
  // Loaded only now, so that measuring files pays for no database.
  const { storedRounds } = await import("../app/conversations.ts");
  yield* storedRounds(config, names, fail);
}
