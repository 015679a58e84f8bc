import { type Command, InvalidArgumentError } from "commander";
import { adoptPrices, catchUp, SPEND_DIMENSIONS, spendReport } from "../app/analytics.ts";
import { distinct } from "../core/collections.ts";
import type { Days } from "../core/ports/analytics.ts";
import { counted } from "../core/text.ts";
import { spendText } from "../report/spend.ts";
import { dayOptions, daysOf } from "./days.ts";
import { examples } from "./examples.ts";
import { warn } from "./fail.ts";
import { type Session, withSession } from "./session.ts";

interface Options extends Days {
  by?: string[];
  reprice?: true;
}

export default function defineSpend(command: Command): void {
  command
    .description("Adds up the model calls of every stored conversation, judged or not, each on the day it was made.")
    .option(
      "--by <names>",
      `${SPEND_DIMENSIONS.join(", ")} or attributes, with commas between (default: model)`,
      names,
    );
  dayOptions(command)
    .option("--reprice", "price every call again: by judge.pricing or, without it, at this version's list prices")
    .action((options: Options) => withSession(command, (session) => spend(session, options)));
  examples(
    command,
    "assize spend --from 7d --by conversation",
    "assize spend --by team,model,day --from 2026-10-01 --to 2026-10-31",
  );
}

function names(text: string, earlier: readonly string[] = []): string[] {
  const given = text.split(",").flatMap((name) => name.trim() || []);
  if (given.length === 0) throw new InvalidArgumentError("It must name something, such as team,model,day.");
  return distinct([...earlier, ...given]);
}

async function spend({ assize, print, signal }: Session, options: Options): Promise<void> {
  const { by = ["model"], reprice } = options;
  const { from, to } = daysOf(options);
  if (reprice) await adoptPrices(assize, true);
  await catchUp(assize, signal);
  const { report, gaps } = await spendReport(assize, by, { from, to });
  if (gaps > 0) warn(`Not yet counted: the rounds of ${counted(gaps, "conversation")} that wait behind a missing one.`);
  print(report, (terminal) => spendText(terminal, report));
}
