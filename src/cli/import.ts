import type { Command } from "commander";
import { missingRounds } from "../app/conversations.ts";
import { importPaths } from "../app/import-paths.ts";
import type { Assize } from "../app/open.ts";
import { sumOf } from "../core/collections.ts";
import type { ConversationRecord } from "../core/conversation/chain.ts";
import type { Attributes } from "../core/conversation/round.ts";
import { givenAttributes } from "../core/navigation/hiding.ts";
import { counted } from "../core/text.ts";
import { plain } from "../report/terminal.ts";
import { examples } from "./examples.ts";
import { reportProblem, warn, warnOfShortfall } from "./fail.ts";
import { pair } from "./options.ts";
import { withSession } from "./session.ts";

const IDS_SHOWN = 10;

export default function defineImport(command: Command): void {
  command
    .description("Stores the conversations in files and folders. Importing a file again adds only what is new.")
    .argument("<path...>", "a file or folder in any supported format")
    .option("--attribute <key=value>", "file the conversations under this; repeats", pair)
    .option("--trigger", "let policies judge what is new")
    .action((paths: string[], { attribute, trigger }: { attribute?: Attributes; trigger?: true }) =>
      withSession(command, async (session) => {
        const { assize, signal } = session;
        const options = { attributes: attribute, history: !trigger, signal, onProblem: reportProblem };
        const conversations: { id: string; new_rounds: number; [lacking: string]: unknown }[] = [];
        for (const { record, newRounds } of await importPaths(assize, paths, options)) {
          const { missing, held } = await missingRounds(assize, record);
          // They may be in a file that is yet to be imported.
          warnOfShortfall(record.id, { missing, held });
          if (attribute && newRounds === 0) warnIfUnfiled(record, attribute);
          conversations.push({ id: record.id, new_rounds: newRounds, missing_rounds: missing, held_rounds: held });
        }
        const rounds = sumOf(conversations, ({ new_rounds }) => new_rounds);
        session.print({ conversations }, () => [
          ...(conversations.length <= IDS_SHOWN ? conversations.map(({ id }) => plain(id)) : []),
          `Read ${counted(conversations.length, "conversation")}: ${counted(rounds, "new round")}.`,
          ...(trigger && rounds > 0 ? [whoJudges(session.assize)] : []),
        ]);
      }),
    );
  examples(command, "assize import ~/.claude/projects --attribute team=payments");
}

/** A numbered round is stored once, so it cannot bring an attribute the second time. */
function warnIfUnfiled({ id, numbered, attributes }: ConversationRecord, wanted: Attributes): void {
  if (numbered && Object.entries(wanted).some(([name, value]) => givenAttributes(attributes)[name] !== value))
    warn(`${id}: --attribute was not applied. Its rounds are numbered, so only a new one can change its attributes.`);
}

function whoJudges({ policies }: Assize): string {
  return policies.length > 0
    ? "`assize serve` makes the runs that fall due."
    : "No policy is configured, so nothing falls due.";
}
