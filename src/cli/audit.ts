import type { Command } from "commander";
import { auditRecord } from "../app/audit.ts";
import { timeText } from "../core/format.ts";
import { columnsOf, wideColumn } from "../core/view.ts";
import { plain } from "../report/terminal.ts";
import { examples } from "./examples.ts";
import { positiveInteger } from "./options.ts";
import { type Session, withSession } from "./session.ts";

export default function defineAudit(command: Command): void {
  command
    .description(
      "Says who forgot, replayed, discarded or marked anything, or made or revoked a token, the latest first.",
    )
    .option("--limit <n>", "no more than this many", positiveInteger, 50)
    .action(({ limit }: { limit: number }) => withSession(command, (session) => list(session, limit)));
  examples(command, "assize audit --space payments");
}

async function list({ assize, print }: Session, limit: number): Promise<void> {
  const entries = await auditRecord(assize, { limit });
  print({ audit: entries }, (terminal) =>
    entries.length === 0
      ? ["Nothing has been recorded."]
      : terminal.table(
          columnsOf("Time", "Who", "Action", "Subject", wideColumn("Detail")),
          entries.map(({ time, who, action, subject, detail = "" }) => [
            timeText(time),
            plain(who),
            action,
            plain(subject),
            plain(detail),
          ]),
        ),
  );
}
