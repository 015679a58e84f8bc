import { exportRun } from "../app/export-run.ts";
import { listRuns } from "../app/runs.ts";
import { windowText } from "../core/conversation/window.ts";
import { timeText } from "../core/format.ts";
import type { RunRecord } from "../core/run/record.ts";
import { runHeader, runRecord } from "../core/run/run.ts";
import { counted } from "../core/text.ts";
import { columnsOf, figureColumns, wideColumn } from "../core/view.ts";
import { headlineOf } from "../report/run.ts";
import { plain } from "../report/terminal.ts";
import { warn } from "./fail.ts";
import { writeOutput } from "./output.ts";
import type { Session } from "./session.ts";

/** Prints every run of a conversation, a row each. */
export async function printRuns(session: Session, conversation: string): Promise<void> {
  const runs = await listRuns(session.assize, conversation);
  session.print({ runs: runs.map(runHeader) }, (terminal) => {
    if (runs.length === 0) return ["This conversation has not been judged."];
    return terminal.table(
      columnsOf(
        figureColumns("Run"),
        "Opened",
        "Judge",
        figureColumns("Round"),
        "Status",
        figureColumns("Score"),
        wideColumn("Evaluators"),
      ),
      runs
        .map((run) => runRecord(run, []))
        .map((run) => [
          `${run.run}`,
          timeText(run.opened),
          plain(run.window ? `${run.judge} (${windowText(run.window)})` : run.judge),
          `${run.head.round}`,
          run.status,
          `${headlineOf(run).score ?? "-"}`,
          plain(Object.keys(run.evaluators).join(", ")),
        ]),
    );
  });
}

/** Writes a run's files, and says so on stderr, since stdout has the run itself. */
export async function exportTo(session: Session, run: RunRecord, folder: string): Promise<void> {
  const names = await exportRun(session.assize, run, folder);
  warn(`Wrote ${counted(names.length, "file")} to ${folder}.`);
}

/** Writes a run as a page that needs no server. */
export async function writePage({ assize }: Session, run: RunRecord, file: string): Promise<void> {
  const { runFile } = await import("../web/pages/run/pages.ts");
  writeOutput(file, await runFile(assize, run.conversation, run.run));
  warn(`Wrote ${file}.`);
}
