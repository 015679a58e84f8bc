import { html } from "hono/html";
import { runProgress } from "../../../app/attention.ts";
import type { Assize } from "../../../app/open.ts";
import { amountText, durationText } from "../../../core/format.ts";
import { FAILURE_CAUSES } from "../../../core/run/call.ts";
import { incompleteStages, type RunHeader, type RunRecord, type StageHeader } from "../../../core/run/record.ts";
import type { Run } from "../../../core/run/run.ts";
import { counted, spaced } from "../../../core/text.ts";
import { columnsOf, figureColumns, type Tone, wideColumn } from "../../../core/view.ts";
import { reuseText, runView } from "../../../report/run.ts";
import { type Content, factList, type Html, moment, notice, table, tag, worded } from "../parts/html.ts";
import { type ReportControls, sectionsHtml } from "./sections.ts";

const TONES: Record<RunHeader["status"], Tone> = { open: "quiet", complete: "quiet", partial: "mixed", failed: "bad" };

/** How a run or a stage went. That it ran to its end is no verdict, so it gets no colour. */
export function statusTag(status: RunHeader["status"], of = ""): Html {
  return tag(worded(status) + of, TONES[status]);
}

export function titleOf({ title, conversation }: Run): string {
  return title ?? conversation;
}

/** Which run this is, and who made it. */
export function runFacts(run: RunRecord): Html {
  return factList(
    statusTag(run.status, run.status === "complete" ? "" : " run"),
    `Run ${run.run}${run.head.round > 0 ? `, at round ${run.head.round}` : ""}`,
    `${run.judge} judge, by ${Object.keys(run.evaluators).join(", ")}`,
    moment(run.closed ?? run.opened),
    Object.entries(run.attributes).map(([name, value]) => `${name}=${value}`),
  );
}

/** What a run found, after whatever it fell short of. */
export function reportHtml(run: RunRecord, controls: ReportControls): Content {
  const reuse = reuseText(run);
  const short = incompleteStages(run.stages);
  return [
    run.note && notice(run.note, "mixed"),
    short.map(({ stage, status, note }) => notice(html`<b>${worded(stage)} ${status}:</b> ${note}`, TONES[status])),
    sectionsHtml(runView(run, "page"), controls),
    reuse && notice(reuse),
  ];
}

/** How each stage went, and what judging it cost. */
export function stageTable(stages: readonly StageHeader[], nameOf: (stage: StageHeader) => Content): Html {
  return table(
    "Stages",
    columnsOf(wideColumn("Stage"), "Status", "Evaluator", figureColumns("Calls", "Reused", "Cost", "Time")),
    stages.map((stage) => [
      nameOf(stage),
      statusTag(stage.status),
      stage.evaluator,
      stage.calls.made,
      stage.calls.reused,
      stage.cost ? amountText(stage.cost) : "–",
      durationText(Date.parse(stage.finished) - Date.parse(stage.started)),
    ]),
    true,
  );
}

/** How far an open run has come, what holds it up, and what happens next. */
export async function progressHtml(assize: Assize, run: Run): Promise<Content> {
  const { asked, ended, batched, inFlight, unserved, stages, nextTry, parked, deadline } = await runProgress(
    assize,
    run,
  );
  const done =
    asked === 0
      ? "No call has been made yet."
      : `${ended} of ${counted(asked, "call")} so far ${ended === 1 ? "has" : "have"} ended, and ${inFlight} ${inFlight === 1 ? "is" : "are"} being made.`;
  const waits = [
    ...parked.map(({ evaluator, code, message, since }) => {
      const mend = code === "unauthorized" && " If the key or the program has to change, restart the worker with it.";
      return html`<b>It has waited for the evaluator ${evaluator}, since ${FAILURE_CAUSES[code]}.</b>
        ${message && html`The last error: <samp>${message.replace(/\.$/, "")}</samp>.`} This began at ${moment(since)}.
        Assize keeps trying, and the run goes on by itself once the evaluator answers.${mend}`;
    }),
    ...(batched > 0 ? [`The provider has yet to answer a batch with ${counted(batched, "call")} of this run.`] : []),
    ...(unserved > 0 ? [`The last worker to try could not make ${counted(unserved, "call")}. Its log says why.`] : []),
  ];
  const isPaused = waits.length === 0 && nextTry !== undefined && nextTry > assize.clock.now();
  return [
    notice(`This run is still open${stages.length > 0 ? `, at ${stages.map(spaced).join(", ")}` : ""}. ${done}`),
    waits.map((why) => notice(why, parked.length > 0 ? "bad" : "mixed")),
    isPaused &&
      notice(html`A call waits until ${moment(nextTry)}, for a rate limit, a budget or a second try.`, "mixed"),
    html`<p class="note">Calls with no answer by ${moment(deadline)} fail, and the run closes.
      <a href="/operations">Operations</a> shows all that waits.</p>`,
  ];
}
