import { html } from "hono/html";
import { runProgress } from "../../../app/attention.ts";
import type { Assize } from "../../../app/open.ts";
import { FAILURE_CAUSES } from "../../../core/run/call.ts";
import type { Run } from "../../../core/run/run.ts";
import { counted, spaced } from "../../../core/text.ts";
import { type Content, moment, notice } from "../parts/html.ts";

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
        ${message && html`The last error: <samp>${message}</samp>.`} This began at ${moment(since)}.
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
