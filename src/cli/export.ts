import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { Argument, type Command, Option } from "commander";
import { stringify } from "csv-stringify";
import { catchUp, streamTable } from "../app/analytics.ts";
import { findConversation } from "../app/conversations.ts";
import { CONVERSATION_FORMATS, type ConversationExport, exportConversations } from "../app/export-conversations.ts";
import { type AnalyticsRow, TABLE_NAMES, TABLES, type TableName } from "../core/analytics/tables.ts";
import { AssizeError } from "../core/errors.ts";
import type { Days } from "../core/ports/analytics.ts";
import { jsonLine } from "../report/terminal.ts";
import { dayOptions, daysOf } from "./days.ts";
import { examples } from "./examples.ts";
import { warn } from "./fail.ts";
import { pair } from "./options.ts";
import { type Session, withSession } from "./session.ts";

interface Options extends Days, Pick<ConversationExport, "where" | "outcome" | "pattern"> {
  format?: string;
}

export default function defineExport(command: Command): void {
  const tables = TABLE_NAMES.map((name) => `  ${name.padEnd(23)}${TABLES[name].about}`);
  const formats = "a table as csv (the default) or jsonl; conversations as rounds (the default) or cases";
  command
    .description(
      "Writes to stdout a table for analytics, or masked conversations that import elsewhere or serve as tests.",
    )
    .addArgument(new Argument("<what>", "conversations, or a table").choices(["conversations", ...TABLE_NAMES]))
    .argument("[id...]", "only these conversations: an id or the start of it")
    .addOption(new Option("--format <format>", formats).choices([...FORMATS, ...CONVERSATION_FORMATS]))
    .option("--where <key=value>", "only conversations with this attribute; repeats", pair)
    .addOption(new Option("--outcome <outcome>", "only conversations in which a target failed").choices(["failed"]))
    .option("--pattern <id>", "only conversations in this pattern")
    .addHelpText("after", `\nTables:\n${tables.join("\n")}`);
  dayOptions(command).action((what: TableName | "conversations", ids: string[], options: Options) =>
    withSession(command, (session) =>
      what === "conversations" ? writeConversations(session, ids, options) : exportTable(session, what, ids, options),
    ),
  );
  examples(
    command,
    "assize export target_outcomes --from 2026-10-01 > outcomes.csv",
    "assize export spend --format jsonl",
    "assize export conversations --where team=payments > payments.jsonl",
    "assize export conversations --outcome failed --format cases > cases.jsonl",
  );
}

function formatAmong<Name extends string>(known: readonly Name[], given: string, what: string): Name {
  const format = known.find((name) => name === given);
  if (!format) throw new AssizeError("bad_usage", `--format for ${what} is ${known.join(" or ")}, not ${given}.`);
  return format;
}

async function exportTable({ assize, json, signal }: Session, table: TableName, ids: string[], options: Options) {
  const { from, to, format: given = json ? "jsonl" : "csv", ...filters } = options;
  if (ids.length + Object.keys(filters).length > 0)
    throw new AssizeError(
      "bad_usage",
      "a table is narrowed only by --from and --to. The rest is for `export conversations`.",
    );
  const [days, format] = [daysOf({ from, to }), formatAmong(FORMATS, given, "a table")];
  await catchUp(assize, signal);
  await writeTable(table, streamTable(assize, table, days, signal), format, process.stdout);
}

async function writeConversations({ assize, signal }: Session, ids: string[], options: Options): Promise<void> {
  const { from, to, format: given = "rounds", ...filters } = options;
  if (from || to) throw new AssizeError("bad_usage", "--from and --to narrow a table, not `export conversations`.");
  const format = formatAmong(CONVERSATION_FORMATS, given, "conversations");
  const records = ids.length > 0 ? await Promise.all(ids.map((id) => findConversation(assize, id))) : undefined;
  const found = await exportConversations(assize, { ...filters, format, records }, signal);
  let isEmpty = true;
  async function* items() {
    for await (const item of found) {
      isEmpty = false;
      yield item;
    }
  }
  await pipeline(jsonLines(items()), process.stdout, { end: false });
  if (isEmpty) warn("No conversation matches, so nothing was written.");
}

/** The forms in which a table is written. */
const FORMATS = ["csv", "jsonl"] as const;
export type Format = (typeof FORMATS)[number];

/** Writes rows as fast as the destination takes them, and leaves it open. */
function writeTable(table: TableName, rows: AsyncIterable<AnalyticsRow>, format: Format, to: Writable): Promise<void> {
  if (format === "jsonl") return pipeline(jsonLines(rows), to, { end: false });
  const csv = stringify({
    header: true,
    columns: Object.keys(TABLES[table].row.shape),
    escape_formulas: true,
    // A spreadsheet that splits at semicolons or tabs would find a new cell, and so a formula, inside bare text.
    quoted_match: /[;\t\r\n]/,
    cast: { string: (text) => text.replace(/[^\P{Cc}\t\n]/gu, " ").trimStart() },
  });
  return pipeline(rows, csv, to, { end: false });
}

async function* jsonLines(rows: AsyncIterable<object>): AsyncGenerator<string> {
  for await (const row of rows) yield `${jsonLine(row)}\n`;
}
