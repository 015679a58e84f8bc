import { type Joined, joinStored } from "../core/agreement/comparison.ts";
import {
  feedbackAfter,
  impliedAnswers,
  isSameAnswer,
  type Labellable,
  type LabelSource,
  labellablesOf,
  type RightAnswer,
  rightAnswerOf,
} from "../core/agreement/labels.ts";
import { unitOf } from "../core/agreement/pairing.ts";
import { storableText } from "../core/analytics/feedback.ts";
import { distinct, groupBy } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import { concealValue } from "../core/navigation/hiding.ts";
import type { Label } from "../core/ports/labels.ts";
import type { Run } from "../core/run/run.ts";
import { catchUp } from "./analytics.ts";
import { recordAction } from "./audit.ts";
import { readConversation } from "./conversations.ts";
import type { Assize } from "./open.ts";
import { comparable, isInScope, isWholeRun, type ResultFilter } from "./results.ts";

/** What a reader says of a verdict. With neither `agrees` nor `answer`, they cannot tell. */
export type Opinion = Partial<Pick<Label, "agrees" | "answer" | "reason">>;

/** The verdicts of a run that can be given the right answer. */
export const labellables = (run: Run): Labellable[] => labellablesOf(run, comparable(run));

export async function marksOfRun({ store }: Assize, run: Run): Promise<Label[]> {
  return (await store.labels.list({ run: run.id })).filter(({ source }) => !source);
}

/** Stores a reader's opinion of one of a run's verdicts or, given none, takes their mark back. */
export async function labelVerdict(
  assize: Assize,
  run: Run,
  verdict: Label["verdict"],
  opinion: Opinion | undefined,
  source?: "random",
): Promise<void> {
  const asked = labellables(run).find(({ key }) => key === verdict);
  const plain = typeof verdict === "number" ? run.closing?.verdicts[verdict] : undefined;
  if (asked ? asked.judgment.state === "failed" : !plain || plain.error)
    throw new AssizeError("not_found", `run ${run.number} has no verdict ${verdict}`);
  const label = opinion && { ...labelOf(assize, run, verdict, opinion, asked), source };
  await assize.store.transaction(async (tx) => {
    // Forgetting takes this lock too, so no reason outlives its conversation.
    await tx.lock("run", [run.id]);
    if ((await tx.runs.closed([run.id])).length === 0) throw new AssizeError("not_found", "the run has been forgotten");
    if (!label) await tx.labels.remove({ run: run.id, verdict });
    else
      await tx.labels.save({
        ...label,
        draw: source && label.answer && drawOf(label, await tx.labels.list({ source })),
      });
    const view = !label
      ? "taken back"
      : label.agrees === undefined
        ? "cannot tell"
        : label.agrees
          ? "agree"
          : "disagree";
    await recordAction(tx, assize, "mark", [run.conversation], `run ${run.number}, verdict ${verdict}: ${view}`);
  });
}

/** A label that is corrected keeps its draw. */
function drawOf({ run, verdict }: Label, drawn: readonly Label[]): number {
  const earlier = drawn.find((one) => one.run === run && one.verdict === verdict)?.draw;
  return earlier ?? drawn.reduce((next, { draw = -1 }) => Math.max(next, draw + 1), 0);
}

function labelOf(
  { clock, config }: Assize,
  { id, conversation }: Run,
  verdict: Label["verdict"],
  { agrees, answer, reason }: Opinion,
  asked: Labellable | undefined,
): Label {
  const { kind, values = [] } = asked?.scale ?? {};
  if (answer && (answer.some((value) => !values.includes(value)) || (kind !== "codes" && answer.length !== 1)))
    throw new AssizeError("bad_input", `the right answer must be one of: ${values.join(", ") || "none can be given"}`);
  return {
    conversation,
    run: id,
    verdict,
    agrees:
      answer && asked ? asked.judgment.state === "answered" && isSameAnswer(answer, asked.judgment.judged) : agrees,
    answer: answer && distinct(answer),
    reason: storableText(concealValue(reason?.trim() ?? "", config.judge)) || undefined,
    labelledAt: clock.now(),
  };
}

/** Stores the labels of a sheet, each on the run that it was compared with. Gives how many things they label. */
export async function saveSheet(assize: Assize, sides: readonly Joined[]): Promise<number> {
  const labels = new Map<string, Label>();
  for (const { verdict, cases } of sides)
    for (const own of groupBy(cases, ({ conversation, run }) => `${run} ${conversation}`).values()) {
      const [run] = own[0] ? await assize.store.runs.of(own[0].conversation, { number: own[0].run }) : [];
      if (!run) continue;
      const byItem = groupBy(
        labellables(run).filter(({ name }) => name === verdict),
        ({ judgment }) => judgment.item,
      );
      for (const { item, expected: answer, expected_reason: reason } of own)
        for (const asked of byItem.get(item) ?? [])
          labels.set(asked.question, {
            ...labelOf(assize, run, asked.key, { answer, reason }, asked),
            source: "sheet",
          });
    }
  await assize.store.transaction(async (tx) => {
    for (const label of labels.values()) await tx.labels.save(label);
    await recordAction(tx, assize, "mark", distinct([...labels.values()].map((one) => one.conversation)), "by a sheet");
  });
  return labels.size;
}

/** Stored labels, each with the run that it was given on and what it is about there. */
export async function labelledVerdicts({ store }: Assize, source?: Label["source"]) {
  const labels = groupBy(await store.labels.list({ source }), ({ run }) => run);
  return (await store.runs.get([...labels.keys()])).flatMap((run) => {
    const byKey = new Map(labellables(run).map((asked) => [asked.key, asked]));
    return (labels.get(run.id) ?? []).flatMap((label) => {
      const asked = byKey.get(label.verdict);
      return asked ? { label, run, asked } : [];
    });
  });
}

/** Each judge's and evaluator's verdicts beside the stored labels that apply to them. */
export async function storedCases(
  assize: Assize,
  scope: ResultFilter,
  from: readonly LabelSource[],
): Promise<Joined[]> {
  const { store } = assize;
  const wanted = new Set<LabelSource>(from.includes("marks") ? [...from, "random"] : from);
  const answers = (await labelledVerdicts(assize))
    .flatMap(({ label, asked }) => rightAnswerOf(label, asked) ?? [])
    .filter(({ source }) => wanted.has(source));
  if (wanted.has("feedback")) await catchUp(assize);
  const withFeedback = new Set(wanted.has("feedback") ? await store.labels.withFeedback() : []);
  const results = [];
  const given = groupBy(answers, ({ conversation }) => conversation);
  for (const conversation of distinct([...given.keys(), ...withFeedback])) {
    const runs = (await store.runs.of(conversation)).filter(isWholeRun);
    for (const result of runs.map(comparable)) {
      if (isInScope(result, scope)) results.push(result);
      answers.push(...impliedAnswers(result, given.get(conversation) ?? []));
    }
    if (withFeedback.has(conversation)) answers.push(...(await feedbackAnswers(assize, conversation, runs)));
  }
  return joinStored(results, answers, from.join(", "), scope.verdict);
}

/** Sets apart the labels that a judge's guidance may have been drafted from, since they would flatter it. */
export function withoutDrafting({ store }: Assize, sides: readonly Joined[]): Promise<Joined[]> {
  return Promise.all(
    sides.map(async (side) => {
      if (!side.guidance || !side.variant) return side;
      const drafted = await store.labels.draftedBefore(side.variant);
      const halves = groupBy(side.cases, (one) => drafted.has(unitOf(side.type, one)));
      return { ...side, cases: halves.get(false) ?? [], drafting: halves.get(true) ?? [] };
    }),
  );
}

/** They are dated before every other label, since a reader who has looked knows better than a thumb. */
async function feedbackAnswers(assize: Assize, conversation: string, runs: readonly Run[]): Promise<RightAnswer[]> {
  const [record] = await assize.store.conversations.get([conversation]);
  if (!record) return [];
  const stepsAt = async (extent: Parameters<typeof readConversation>[2]) =>
    (await readConversation(assize, conversation, extent, assize.config.judge)).steps;
  const answers: RightAnswer[] = [];
  for (const run of runs) {
    const result = comparable(run);
    for (const { name, question } of labellablesOf(run, result)) {
      const meaning = result.verdicts.get(name)?.byFeedback;
      const said = meaning && feedbackAfter(await stepsAt(run), await stepsAt({ ...run, head: record.head }));
      if (!said) continue;
      const labelledAt = run.head.round - Number.MAX_SAFE_INTEGER;
      answers.push({
        conversation,
        question,
        answer: [meaning[said.value]],
        source: "feedback",
        reason: said.reason,
        labelledAt,
      });
    }
  }
  return answers;
}
