import { pipeline } from "node:stream/promises";
import { type Command, Option } from "commander";
import { catchUp } from "../app/analytics.ts";
import { type Listed, listInPages } from "../app/list.ts";
import { costText, timeText } from "../core/format.ts";
import { type ConversationFilter, KINDS, MARKS, OUTCOMES, SORTS, type Sort } from "../core/listing/filter.ts";
import { spaceOption } from "../core/spaces.ts";
import { columnsOf, figureColumns, wideColumn } from "../core/view.ts";
import { jsonLine, plain, Terminal } from "../report/terminal.ts";
import { dayOptions, daysOf } from "./days.ts";
import { examples } from "./examples.ts";
import { pair, positiveInteger } from "./options.ts";
import { type Session, withSession } from "./session.ts";

type Flags = ConversationFilter & { attribute?: Record<string, string>; sort: Sort; limit?: number };

export default function defineList(command: Command): void {
  command
    .description("Finds stored conversations, and lists the most recently changed first.")
    .argument("[words...]", "each must start a word of the title, the id, an attribute, a request or a target")
    .option("-q, --q <words>", "the same, as an option")
    .option("--attribute <name=value>", "only those filed so; may be repeated", pair)
    .option("--model <model>", "only those whose agent used this one most")
    .addOption(new Option("--outcome <outcome>", "only those with a target that ended so").choices(OUTCOMES))
    .addOption(new Option("--has <finding>", "only those in which this was found").choices(MARKS))
    .option("--pattern <id>", "only those in this pattern")
    .option("--code <code>", "only those with this failure code")
    .option("--evaluator <name>", "whose results count: models, rules or a name")
    .addOption(new Option("--kind <kind>", "documents are the files that diagnose and grade judged").choices(KINDS));
  dayOptions(command)
    .addOption(new Option("--sort <order>", "the latest, largest or worst first").choices(SORTS).default("updated"))
    .option("--limit <n>", "no more than this many", positiveInteger)
    .action((words: string[], flags: Flags) =>
      withSession(command, (session) => list(session, { ...flags, q: [flags.q ?? [], words].flat().join(" ") })),
    );
  examples(
    command,
    "assize list --limit 20",
    "assize list refund --attribute team=payments --outcome failed --sort cost",
  );
}

async function list({ assize, space, json, signal }: Session, { attribute = {}, ...flags }: Flags): Promise<void> {
  const query = { ...flags, ...daysOf(flags), attributes: Object.entries(attribute) };
  await catchUp(assize, signal);
  const pages = listInPages(assize, query);
  const { sort: _sort, limit: _limit, ...filters } = flags;
  const none = [...Object.values(filters), ...query.attributes].some(Boolean)
    ? "No conversation matches."
    : `No conversations are stored. \`assize import PATH${spaceOption(space)}\` adds some.`;
  await pipeline(json ? asJson(pages) : asTable(pages, none), process.stdout, { end: false, signal });
}

/** One document, whose start is written only once there is no doubt of the filter. */
async function* asJson(pages: AsyncIterable<Listed[]>): AsyncGenerator<string> {
  const start = '{"conversations":[';
  let before = start;
  for await (const page of pages) {
    yield before + page.map(jsonLine).join(",");
    before = ",";
  }
  yield `${before === start ? start : ""}]}\n`;
}

/** Each page is aligned by itself, under its own titles. */
async function* asTable(pages: AsyncIterable<Listed[]>, none: string): AsyncGenerator<string> {
  const terminal = Terminal.for(process.stdout, process.env);
  const columns = columnsOf("Conversation", "Date", "Outcome", figureColumns("Cost", "Waste"), wideColumn("Title"));
  let isEmpty = true;
  for await (const page of pages) {
    const rows = page.map(({ id, date, outcome, cost, result, title = "" }) => [
      plain(id),
      timeText(date),
      outcome === "unjudged" ? "–" : outcome,
      costText(cost),
      costText(result?.waste),
      plain(title),
    ]);
    yield `${terminal.table(columns, rows).join("\n")}\n`;
    isEmpty = false;
  }
  if (isEmpty) yield `${none}\n`;
}
