import { html } from "hono/html";
import { materialOf } from "../../../app/conversations.ts";
import { marksOfRun } from "../../../app/labels.ts";
import type { Assize } from "../../../app/open.ts";
import { attemptsOf, findStoredRun, loadRunRecord, stagesAsked } from "../../../app/runs.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import type { Step } from "../../../core/conversation/step.ts";
import { AssizeError } from "../../../core/errors.ts";
import type { WorkLog } from "../../../core/run/call.ts";
import type { Run } from "../../../core/run/run.ts";
import { counted, withoutColours } from "../../../core/text.ts";
import type { CitedStep } from "../../../core/view.ts";
import { type Content, empty, factList, type Html, notice, pager, section, worded } from "../parts/html.ts";
import { layout, masthead, type Page } from "../parts/layout.ts";
import { conversationPath, listPath, runPath, withQuery } from "../parts/paths.ts";
import { anchorIn, shownText, spanOf, stepView, type TextRange } from "../transcript/step.ts";
import { type Place, stepPath, transcript } from "../transcript/transcript.ts";
import { Opinions } from "./opinions.ts";
import { progressHtml, reportHtml, runFacts, stageTable, titleOf } from "./report.ts";

/** A run's report, with every citation a link and every verdict open to a label. */
export async function runPage(assize: Assize, run: Run): Promise<Page> {
  const { clock } = assize;
  const path = runPath(run.conversation, run.number);
  const record = await loadRunRecord(assize, run);
  const material = await materialOf(assize, run);
  const opinions = new Opinions(run, await marksOfRun(assize, run), material);
  const origins = new Map<string, string>();
  const report = reportHtml(record, {
    linkTo(citation) {
      const place = placeCited(material, citation);
      if (!place) return undefined;
      const from = origins.size + 1;
      const link = stepPath(`${path}/transcript`, place.step, place.span, from);
      origins.set(link, originOf(from));
      return link;
    },
    idOf: (link) => origins.get(link),
    opinion: (verdict) => opinions.on(verdict),
  });
  const stages = stageTable(record.stages, ({ stage, calls, evaluator }) =>
    calls.made > 0 && record.evaluators[evaluator]?.kind !== "rules"
      ? html`<a href="${path}/work/${encodeURIComponent(stage)}">${worded(stage)}</a>`
      : worded(stage),
  );
  const postponed = !run.closing && run.postponed && run.postponed.until > clock.now() && run.postponed.why;
  const about = html`A stage that asked a model opens its prompts and answers. You can also <a href="${path}/transcript">read what was judged</a>.`;
  return {
    title: `Run ${run.number} of ${titleOf(run)}`,
    place: "Conversations",
    refresh: !run.closing && !postponed,
    body: [
      masthead(titleOf(run), runFacts(record), trailTo(run)),
      postponed && notice(`This run waits, since ${postponed}.`, "mixed"),
      run.closing ? report : !postponed && (await progressHtml(assize, run)),
      opinions.others,
      record.stages.length > 0 && section("Work log", stages, about),
    ],
  };
}

/** What a run judged, opened at a cited step. */
export async function materialPage(assize: Assize, run: Run, place: Place): Promise<Page> {
  const path = runPath(run.conversation, run.number);
  const steps = transcript(await materialOf(assize, run), `${path}/transcript`, place);
  const about = `As run ${run.number} saw it${run.head.round > 0 ? ` at round ${run.head.round}` : ""}, without what it hid or masked`;
  const back = html`<p class="back"><a href="${path}${place.from && `#${originOf(place.from)}`}">Back to the report</a></p>`;
  return partOf(run, titleOf(run), [factList(about), [steps, back]]);
}

export async function workPage(assize: Assize, run: Run, stage: string, page?: number): Promise<Page> {
  if (!Object.hasOwn(run.spec.plan, stage))
    throw new AssizeError("not_found", `no stage "${stage}" of this run makes calls`);
  const path = `${runPath(run.conversation, run.number)}/work/${encodeURIComponent(stage)}`;
  return partOf(run, `Work log: ${stage}`, [factList(titleOf(run)), await workLog(assize, run, stage, path, page)]);
}

/** What stands in for a run that has been asked for and has not opened. `deferred` says why a budget holds it back. */
export function waitingPage(conversation: string, deferred: string | undefined): Page {
  const operations = html`<a href="/operations">Operations</a>`;
  const why = deferred
    ? html`It waits, since ${deferred}. It will open by itself, and ${operations} shows the budget.`
    : html`This page opens the run when a coordinator takes it up. If that takes long, see ${operations}.`;
  const head = masthead("The run has been asked for", false, [[conversation, conversationPath(conversation)]]);
  return {
    title: "Waiting",
    place: "Conversations",
    refresh: !deferred,
    body: [head, notice(why, deferred ? "mixed" : "quiet")],
  };
}

/** The id of a report's citation, by its place among them. */
function originOf(citation: number): string {
  return `citation-${citation}`;
}

function partOf(run: Run, title: string, [under, body]: [Page["body"], Page["body"]]): Page {
  const trail = [...trailTo(run), [`Run ${run.number}`, runPath(run.conversation, run.number)] as const];
  return { title, place: "Conversations", body: [masthead(title, under, trail), body] };
}

function trailTo({ conversation, spec }: Run): (readonly [string, string])[] {
  if (spec.document !== undefined) return [["Judged files", listPath({ kind: "documents" })]];
  return [
    ["Conversations", "/conversations"],
    [conversation, conversationPath(conversation)],
  ];
}

/** A prompt can be some hundred kilobytes. */
const PAGE_ATTEMPTS = 10;

/** One page of a stage's work log: each attempt of each call, with what was asked, read and answered. */
async function workLog(assize: Assize, run: Run, stage: string, path: string, wanted = 1): Promise<Content> {
  const attempts = (await attemptsOf(assize, run.id)).filter(({ call }) => call.stage === stage);
  if (attempts.length === 0) {
    const isAsked = (await stagesAsked(assize, run.id)).includes(stage);
    if (!isAsked) return empty("No evaluator was asked anything in this stage of this run.");
    if (run.closing) return empty("This stage's calls ended without an answer. The run's page says why.");
    return [await progressHtml(assize, run), empty("An attempt is logged here once it has ended.")];
  }
  const pages = Math.ceil(attempts.length / PAGE_ATTEMPTS);
  const page = Math.min(wanted, pages);
  const shown = attempts.slice((page - 1) * PAGE_ATTEMPTS, page * PAGE_ATTEMPTS);
  return [
    shown.map(({ call, attempt, work }) => attemptView(`Call ${call.order + 1}, attempt ${attempt}`, work)),
    pager(page, pages, (other) => withQuery(path, { page: other })),
  ];
}

function attemptView(title: string, { prompt, queries, turns, output, answer, failure }: WorkLog): Html {
  const read = queries.map(
    ({ tool, input, bytes, refused }) =>
      `${tool} ${JSON.stringify(input)}: ${refused ? "refused" : counted(bytes, "byte")}`,
  );
  const said = turns.map(({ text, called }) => [text, ...called.map((tool) => `[calls ${tool}]`)].join("\n").trim());
  const parts = {
    Instructions: prompt?.instructions,
    Material: prompt?.material,
    [`What it looked up (${queries.length})`]: read.join("\n"),
    [`Its turns (${turns.length})`]: said.every((text) => text === answer) ? "" : said.join("\n\n"),
    "What it printed": output,
    "Its answer, before any check": answer,
  };
  const shown = Object.entries(parts).flatMap(([name, text]) =>
    text ? html`<details ${text === answer && "open"}><summary>${name}</summary><pre>${text}</pre></details>` : [],
  );
  return html`<article class="panel card log"><h2>${title}</h2>
    ${failure && notice(`${failure.code}: ${failure.message}`, "bad")}
    ${shown.length > 0 ? shown : !failure && html`<p class="note">No model was asked, so there is no prompt.</p>`}</article>`;
}

/** A run as one page that needs no server. Of the conversation it holds only the passages that the report cites. */
export async function runFile(assize: Assize, conversation: string, number: number): Promise<string> {
  const run = await findStoredRun(assize, conversation, number);
  const record = await loadRunRecord(assize, run);
  const material = await materialOf(assize, run);
  const cited = new Map<Step, TextRange[]>();
  const report = reportHtml(record, {
    linkTo(citation) {
      const { step, span } = placeCited(material, citation) ?? {};
      if (step) cited.set(step, [...(cited.get(step) ?? []), ...(span ? [span] : [])]);
      return step && `#${anchorIn(step, span)}`;
    },
    opinion: () => false,
  });
  const steps = [...cited]
    .sort(([a], [b]) => a.position - b.position)
    .map(([step, marks]) => stepView(material, step, { marks }));
  const body = [
    masthead(titleOf(run), runFacts(record)),
    report,
    steps.length > 0 && section("Cited steps", html`<div class="panel transcript">${steps}</div>`),
    section(
      "Stages",
      stageTable(record.stages, ({ stage }) => worded(stage)),
      `Conversation ${conversation}`,
    ),
  ];
  return `${await layout({ title: titleOf(run), body }, "outsider")}\n`;
}

/** Where each citation leads in the transcript at a path. */
export function linksInto(material: Conversation, path: string): (citation: CitedStep) => string | undefined {
  return (citation) => {
    const place = placeCited(material, citation);
    return place && stepPath(path, place.step, place.span);
  };
}

/** The step that a citation means, and where its quotation stands there. */
function placeCited(
  material: Conversation,
  { node, excerpt }: CitedStep,
): { step: Step; span?: TextRange | undefined } | undefined {
  const spanIn = (step: Step) => (excerpt ? spanOf(shownText(step), withoutColours(excerpt)) : undefined);
  const step = node === undefined ? material.steps.find(spanIn) : material.step(node);
  return step && { step, span: spanIn(step) };
}
