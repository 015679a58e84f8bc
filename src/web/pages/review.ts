import { html } from "hono/html";
import { z } from "zod";
import { materialOf } from "../../app/conversations.ts";
import type { Assize } from "../../app/open.ts";
import { answeredIn, answerReview, drawnSoFar, type Pending, pendingIn, reviewable } from "../../app/review.ts";
import { findStoredRun, loadRunRecord } from "../../app/runs.ts";
import type { Basis } from "../../core/compare/basis.ts";
import { Id } from "../../core/conversation/round.ts";
import { AssizeError } from "../../core/errors.ts";
import { type Label, QUEUES, type Queue } from "../../core/ports/labels.ts";
import { counted, spaced } from "../../core/text.ts";
import { parse } from "../route.ts";
import { type Content, choice, empty, factList, modelsWords, section, worded } from "./parts/html.ts";
import { masthead, type Page } from "./parts/layout.ts";
import { runPath, withQuery } from "./parts/paths.ts";
import { linksInto } from "./run/pages.ts";
import { reportHtml, titleOf } from "./run/report.ts";
import { stepView } from "./transcript/step.ts";
import { transcript } from "./transcript/transcript.ts";

const QUEUE_NAMES: Record<Queue, string> = {
  random: "A random sample",
  unsure: "Unsure verdicts",
  disputed: "Disputed by feedback",
};

const VerdictKey = z
  .string()
  .max(100)
  .transform((key) => (/^\d+$/.test(key) ? Number(key) : key));
const Chosen = z.object({ queue: z.enum(QUEUES).default("random"), of: z.string().optional() });
/** `last` and `verdict` name what was answered before this, and `again` asks to correct it. */
const Asked = Chosen.extend({ last: Id.optional(), verdict: VerdictKey.optional(), again: z.string().optional() });
const Answered = Chosen.extend({
  conversation: Id,
  run: z.coerce.number().pipe(z.int32().positive()),
  verdict: VerdictKey,
  answer: z.union([z.string(), z.array(z.string())]).default([]),
  reason: z.string().optional(),
  skip: z.string().optional(),
});

const nameOf = ({ judge, evaluator, standard }: Basis): string =>
  `${judge} by ${evaluator}${standard && `, ${standard}`}`;

function basisNamed<T extends Basis>(all: readonly T[], name: string | undefined): T | undefined {
  const basis = all.find((one) => nameOf(one) === (name ?? nameOf(one)));
  if (name !== undefined && !basis) throw new AssizeError("not_found", `nothing has been judged as "${name}"`);
  return basis;
}

/** One verdict at a time, with its evidence, and a form that needs no mouse. */
export async function reviewPage(assize: Assize, query: unknown): Promise<Page> {
  const { queue, of, last, verdict, again } = parse(Asked, query);
  const bases = await reviewable(assize);
  const basis = basisNamed(bases, of);
  const page = (under: Content, body: Content): Page => ({
    title: "Review",
    place: "Review",
    body: [masthead("Review", under), body],
  });
  if (!basis) return page(false, empty("Nothing has been judged yet."));

  const here = { queue, of: nameOf(basis) };
  const earlier = last && verdict !== undefined ? await answeredIn(assize, queue, last, verdict) : undefined;
  const [next] = again && earlier ? [earlier] : await pendingIn(assize, queue, basis);
  const back = withQuery("/review", { ...here, last, verdict: `${verdict}`, again: 1 });
  const controls = html`<form class="controls" action="/review">
    ${choice("Queue", "queue", Object.entries(QUEUE_NAMES), queue)}
    ${choice(
      "Verdicts of",
      "of",
      bases.map((one) => [nameOf(one)]),
      here.of,
    )}<button>Show</button></form>
    ${factList(
      `${counted(await drawnSoFar(assize, basis), "label")} drawn at random`,
      earlier && !again && html`<a href="${back}">Correct the last answer</a>`,
    )}`;
  if (!next) return page(controls, empty("Nothing in this queue waits for a label."));
  return page(controls, [form(next, here, again ? earlier?.label : undefined), await evidence(assize, next)]);
}

/** No answer is chosen beforehand, or holding Enter would agree with the judge. */
function form(
  { run, asked: { key, name, scale, judgment } }: Pending,
  here: object,
  given: Label | undefined,
): Content {
  const isSet = scale.kind === "codes";
  const names = new Map(Object.entries(scale.aliases ?? {}).map(([alias, value]) => [value, `${value} ${alias}`]));
  const option = (value: string, index: number) =>
    html`<label><input type="${isSet ? "checkbox" : "radio"}" name="answer" value="${value}" ${!isSet && "required"}
      ${index === 0 && "autofocus"} ${given?.answer?.includes(value) && "checked"}>${names.get(value) ?? spaced(value)}</label>`;
  const fields = { ...here, conversation: run.conversation, run: run.number, verdict: key };
  const said = judgment.state === "answered" ? judgment.judged.map(spaced).join(", ") || "none" : "cannot tell";
  return html`<form class="panel review" method="post" action="/review">
    <h2><a href="${runPath(run.conversation, run.number)}">${titleOf(run)}</a></h2>
    <p>${[worded(name), judgment.item_label ?? judgment.item].filter(Boolean).join(" ")}, as judged: <b>${said}</b></p>
    ${Object.entries(fields).map(([field, value]) => html`<input type="hidden" name="${field}" value="${value}">`)}
    <fieldset><legend>The right answer</legend>${scale.values.map(option)}</fieldset>
    <label>Why, if the judge was wrong<input name="reason" maxlength="1000" value="${given?.reason}"></label>
    <div><button class="primary">Save and go on</button> <button name="skip" value="1" formnovalidate>Cannot tell</button></div>
    <p class="note">${isSet ? "Tab goes from code to code, Space ticks one" : "Space or an arrow key chooses, Tab goes to the reason"}, and Enter saves.</p></form>`;
}

/** One reply is shown with what it answers, since its run may have graded hundreds. */
async function evidence(assize: Assize, { run, asked: { judgment } }: Pending): Promise<Content> {
  const material = await materialOf(assize, run);
  const path = `${runPath(run.conversation, run.number)}/transcript`;
  const reply = judgment.item === undefined ? undefined : material.step(judgment.item);
  if (reply) {
    const input = material.steps.findLast(({ kind, position }) => kind === "input" && position < reply.position);
    const steps = [input ?? [], reply].flat().map((step) => stepView(material, step, {}));
    return section(
      "What was judged",
      html`<div class="panel transcript">${steps}</div>`,
      judgment.reason && modelsWords(judgment.reason),
    );
  }
  const report = reportHtml(await loadRunRecord(assize, run), {
    linkTo: linksInto(material, path),
    opinion: () => false,
  });
  return [report, section("What was judged", transcript(material, path, {}))];
}

/** Stores the form's answer, and gives the address of the next verdict. */
export async function answerPage(assize: Assize, body: unknown): Promise<string> {
  const { queue, of, conversation, run: number, verdict, answer, reason, skip } = parse(Answered, body);
  const run = await findStoredRun(assize, conversation, number);
  const basis = basisNamed(await reviewable(assize), of);
  if (!basis) throw new AssizeError("not_found", "nothing has been judged yet");
  await answerReview(assize, { queue, basis, run, verdict }, { answer: skip ? undefined : [answer].flat(), reason });
  return withQuery("/review", { queue, of, last: run.id, verdict: `${verdict}` });
}
