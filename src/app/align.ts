import { withoutComments } from "../config/guidance.ts";
import type { ComparedCase } from "../core/agreement/agreement.ts";
import { type Joined, judgeText } from "../core/agreement/comparison.ts";
import { caseKeyOf, isRight } from "../core/agreement/labels.ts";
import { DRAFTING_JUDGE, type Lessons } from "../core/agreement/lessons.ts";
import { halvesOf, type Pairing, pairingOf, unitOf } from "../core/agreement/pairing.ts";
import { distinct } from "../core/collections.ts";
import type { Conversation } from "../core/conversation/conversation.ts";
import { AssizeError } from "../core/errors.ts";
import { concealValue } from "../core/navigation/hiding.ts";
import { showSteps } from "../core/navigation/layout.ts";
import { isReadable } from "../core/navigation/lines.ts";
import type { RunRecord } from "../core/run/record.ts";
import type { Run } from "../core/run/run.ts";
import { clip, counted } from "../core/text.ts";
import { judgeOfType } from "../judges/index.ts";
import { materialOf } from "./conversations.ts";
import { documentOrder } from "./documents.ts";
import { labelledVerdicts } from "./labels.ts";
import type { Assize } from "./open.ts";
import { comparable, hasFixedItems } from "./results.ts";
import type { OrderDraft } from "./run-by-hand.ts";
import { findStoredRun } from "./runs.ts";

/** Drafted guidance, and what it did to the labelled cases that it was not drafted from. */
export interface Alignment extends Pick<Joined, "judge" | "standard" | "evaluator" | "verdict"> {
  guidance: string;
  drafted_from: { cases: number; disagreements: number };
  /** `a` is the judge as it was, and `b` the judge with the draft. */
  held_out: Pairing;
}

type MakeRuns = (drafts: readonly OrderDraft[]) => AsyncIterable<RunRecord>;

const FEWEST_LABELS = 10;
/** The most that the drafter is asked to add. */
const DRAFT_WORDS = 400;
const SHOWN = { disagreements: 24, agreements: 16, recordBytes: 80_000, reasonBytes: 600, taskBytes: 8000 };

/** The one judge to teach: of those that a model answered for, the variant that is configured, by its most labelled verdict. */
export function pupilAmong({ config }: Assize, sides: readonly Joined[]): Joined {
  const able = sides.filter((side) => side.evaluator !== "rules" && hasFixedItems(side));
  const names = distinct(able.map(({ judge, evaluator }) => `${judge} by ${evaluator}`));
  if (names.length > 1)
    throw new AssizeError("bad_usage", `the labels fit ${names.join(" and ")}. Choose with --judge or --evaluator.`);
  const isInUse = ({ judge, guidance }: Joined) => Number(guidance === config.judges.get(judge)?.guidance);
  const [pupil] = able.sort((a, b) => isInUse(b) - isInUse(a) || b.cases.length - a.cases.length);
  if (pupil && pupil.cases.length >= FEWEST_LABELS) return pupil;
  const has = pupil ? `${judgeText(pupil.judge, pupil.standard)} has ${pupil.cases.length}` : "there are none";
  const how = sides.some((side) => "labels" in side.reference && !hasFixedItems(side))
    ? "A file of labels on targets counts once `agreement --save` has stored it: then leave out --labels."
    : "Label some at /review under `serve`, or give --labels FILE.";
  throw new AssizeError("not_found", `it takes ${FEWEST_LABELS} labels on a model's verdicts, and ${has}. ${how}`);
}

/** The halves of a judge's labelled cases, and the runs that they lead to. Making it asks no model and stores nothing. */
async function planFor(assize: Assize, pupil: Joined, drafter: string | undefined) {
  const { labels } = assize.store;
  // A file of labels does not say which of its conversations the queue has drawn.
  const drawn = (await labelledVerdicts(assize, "random")).filter(({ run }) => run.spec.type === pupil.type);
  const draws = new Map(drawn.map(({ label, asked }) => [caseKeyOf(asked.judgment), label.draw]));
  const cases = pupil.cases
    .filter(({ state }) => state !== "failed")
    .map((one) => ({ ...one, draw: draws.get(caseKeyOf(one)) }));
  const { drafting, heldOut } = halvesOf(pupil.type, cases, await labels.draftedBefore());
  const wrong = drafting.filter((one) => !isRight(one));
  if (wrong.length === 0 || heldOut.length === 0) {
    const why =
      wrong.length === 0
        ? `the judge agrees with all ${counted(drafting.length, "label")} that guidance is drafted from`
        : "no label would be left to measure the draft on";
    throw new AssizeError("not_found", `there is nothing to teach: ${why}. Label more conversations.`);
  }
  const shown = [...wrong.slice(0, SHOWN.disagreements), ...drafting.filter(isRight).slice(0, SHOWN.agreements)];
  const judged: Run[] = [];
  for (const one of new Map(heldOut.map((one) => [one.conversation, one])).values())
    judged.push(await findStoredRun(assize, one.conversation, one.run));
  const trials = (guidance: string) => judged.map((run) => trialOrder(assize, run, guidance));
  return { drafting, heldOut, wrong, draft: await draftOrder(assize, pupil, shown, drafter), trials };
}

/** The runs that `align` would make, with filler for the words that are yet to be drafted. */
export async function alignmentOrders(assize: Assize, pupil: Joined, drafter?: string): Promise<OrderDraft[]> {
  const { draft, trials } = await planFor(assize, pupil, drafter);
  return [draft, ...trials((pupil.guidance ?? "") + " words".repeat(DRAFT_WORDS))];
}

/** Drafts guidance from half of a judge's labelled cases, and judges the rest again with it. All its runs are annexes, which count nowhere. */
export async function align(assize: Assize, pupil: Joined, makeRuns: MakeRuns, drafter?: string): Promise<Alignment> {
  const { judge, type, standard, evaluator, verdict } = pupil;
  const { drafting, heldOut, wrong, draft, trials } = await planFor(assize, pupil, drafter);
  let guidance = "";
  for await (const { summary } of makeRuns([draft]))
    guidance = withoutComments(`${summary.guidance ?? ""}`.replace(/[^\P{C}\n\t]/gu, ""));
  if (!guidance) throw new AssizeError("unavailable", "the model drafted no guidance.");
  // The whole half, shown or not: without only the errors that were shown, what is left would flatter too.
  const units = drafting.map((one) => ({ conversation: one.conversation, unit: unitOf(type, one) }));
  await assize.store.labels.saveDrafting(units, assize.clock.now());

  const labels = new Map(heldOut.map((one) => [caseKeyOf(one), one.expected]));
  const after: ComparedCase[] = [];
  for await (const { run_id } of makeRuns(trials(guidance)))
    for (const run of await assize.store.runs.get([run_id]))
      for (const judgment of comparable(run).verdicts.get(verdict)?.judgments ?? []) {
        const expected = labels.get(caseKeyOf(judgment));
        if (expected) after.push({ ...judgment, expected });
      }
  const drafted_from = { cases: drafting.length, disagreements: wrong.length };
  return { judge, standard, evaluator, verdict, guidance, drafted_from, held_out: pairingOf(heldOut, after) };
}

/** A run again, of the same round and by the same evaluators, with other guidance. */
function trialOrder({ specs }: Assize, { id, conversation, head, spec }: Run, guidance: string): OrderDraft {
  const plan = Object.fromEntries(Object.entries(spec.plan).map(([stage, { evaluator }]) => [stage, evaluator.name]));
  const { judge: name, type, options, document, title } = spec;
  const again = specs.resolve(
    { name, type, options },
    { plan, guidance, document, mode: spec.limits.mode, reuse: true },
  );
  return { conversation, round: head.round || undefined, spec: { ...again, title, annexTo: id } };
}

async function draftOrder(
  assize: Assize,
  pupil: Joined,
  cases: readonly ComparedCase[],
  drafter?: string,
): Promise<OrderDraft> {
  const { verdict, scale, type } = pupil;
  const said = (reason: string | undefined) =>
    reason && clip(concealValue(reason, assize.config.judge), SHOWN.reasonBytes);
  const examples: Lessons["examples"] = [];
  let last: Run | undefined;
  for (const { conversation, run, item, item_label, state, judged, reason, expected, expected_reason } of cases) {
    last = await findStoredRun(assize, conversation, run);
    examples.push({
      conversation,
      record: recordOf(await materialOf(assize, last), item, SHOWN.recordBytes / cases.length),
      item: item_label ?? item,
      judged: state === "answered" ? answerText(judged) : "cannot tell",
      judge_reason: said(reason),
      label: answerText(expected),
      label_reason: said(expected_reason),
    });
  }
  if (!last) throw new Error("there is a disagreement to draft from");
  const asked = judgeOfType(type).agreement.question(last.spec.options);
  const task = [
    `give each case a verdict named "${verdict}", ${scale.kind === "codes" ? "any" : "one"} of ${JSON.stringify(scale.values)}`,
    asked
      ? `by this: ${clip(JSON.stringify(asked), SHOWN.taskBytes)}`
      : "on whether the agent did what the person asked for",
  ].join(", ");
  const evaluator =
    drafter ?? Object.values(last.spec.plan).find((one) => one.evaluator.kind !== "rules")?.evaluator.name;
  const spec = assize.specs.resolve(
    { name: DRAFTING_JUDGE, type: DRAFTING_JUDGE, options: {} },
    { evaluator, reuse: true },
  );
  const lessons: Lessons = { task, guidance: last.spec.guidance, examples };
  return documentOrder({ ...spec, annexTo: last.id }, lessons, "the draft of guidance");
}

const answerText = (answer: readonly string[]): string => answer.toSorted().join(", ") || "none";

/** A reply is shown with what it answers, and anything else with its whole conversation. */
function recordOf(conversation: Conversation, item: string | undefined, bytes: number): string {
  const steps = conversation.steps.filter(isReadable);
  const reply = steps.find(({ id, kind }) => id === item && kind === "reply");
  const input = reply && steps.findLast(({ kind, position }) => kind === "input" && position < reply.position);
  return showSteps(conversation, reply ? [input ?? [], reply].flat() : steps, Math.floor(bytes));
}
