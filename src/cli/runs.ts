import { isIPv6 } from "node:net";
import { type Drafts, type RunProgress, runByHand } from "../app/run-by-hand.ts";
import { spaceEntered } from "../app/spaces.ts";
import { AssizeError } from "../core/errors.ts";
import { compactText, durationText } from "../core/format.ts";
import type { RunRecord } from "../core/run/record.ts";
import { isDocumentId } from "../core/run/run.ts";
import type { ReportForm } from "../core/view.ts";
import { runReport } from "../report/run.ts";
import { runPath } from "../web/pages/parts/paths.ts";
import { pathIn } from "../web/pages/spaces.ts";
import { fail, failJudging, warnOfShortfall } from "./fail.ts";
import type { Session } from "./session.ts";

/** Makes runs with live progress, and gives each as it closes. A failed stage is told on stderr and in the exit code. */
export async function* makeRuns(
  { assize, signal, commandId }: Session,
  drafts: Drafts,
  onError: (error: AssizeError) => void = fail,
): AsyncGenerator<RunRecord> {
  const line = new ProgressLine(assize.config.judge.progress);
  try {
    for await (const run of runByHand(assize, drafts, {
      signal,
      commandId,
      onProgress: (progress) => line.show(progress),
    })) {
      line.clear();
      if (run instanceof AssizeError) {
        onError(run);
        continue;
      }
      if (run.status === "failed") reportFailure(run);
      warnOfShortfall(run.conversation, { missing: run.missing_rounds, held: run.held_rounds });
      yield run;
    }
  } finally {
    line.clear();
  }
}

/** Prints a run as its report, or as one line of JSON. */
export function printRun(session: Session, run: RunRecord, form?: ReportForm): void {
  session.print(run, (terminal) => [
    ...runReport(run, terminal, form),
    terminal.paint("dim", `With \`assize serve\`: ${addressOf(session, run)}`),
    "",
  ]);
}

/** Where a server with this configuration shows a run. */
function addressOf({ assize }: Session, { conversation, run }: RunRecord): string {
  const { host, port } = assize.config.http;
  const path = pathIn(spaceEntered(assize), runPath(conversation, run));
  const name = ["0.0.0.0", "::"].includes(host) ? "localhost" : isIPv6(host) ? `[${host}]` : host;
  return port === 0 ? path : `http://${name}:${port}${path}`;
}

/** What a run is of, as its owner knows it. A document's id means nothing to them. */
export function subjectOf({ conversation, title }: RunRecord): string {
  return (isDocumentId(conversation) && title) || conversation;
}

/** Later stages fail because the first did, so the first is the cause. */
function reportFailure(run: RunRecord): void {
  const { stages, note } = run;
  const first = stages.find(({ status }) => status === "failed");
  failJudging(`${subjectOf(run)}: ${first ? `the ${first.stage} stage failed: ${first.note}` : note}`);
}

/** Progress on stderr: one line redrawn on a TTY, and a new line now and then elsewhere. */
class ProgressLine {
  readonly #started = Date.now();
  #written = this.#started;

  constructor(private readonly everyMs: number) {}

  /** Shows how far the runs have come. */
  async show(progress: () => Promise<RunProgress>): Promise<void> {
    const now = Date.now();
    if (!process.stderr.isTTY && !(this.everyMs > 0 && now - this.#written >= this.everyMs)) return;
    const { runs, closed, asked, ended, batched, tokens } = await progress();
    const parts = [
      runs > 1 && `${closed}/${runs} runs`,
      `${ended}/${asked} calls`,
      batched > 0 && `${batched} waiting for a batch`,
      `${compactText(tokens)} tokens`,
      durationText(now - this.#started),
    ];
    const line = `Judging: ${parts.filter(Boolean).join(" · ")}`;
    if (process.stderr.isTTY) process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
    else process.stderr.write(`${line}\n`);
    this.#written = now;
  }

  /** Makes way for a result. */
  clear(): void {
    if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  }
}
