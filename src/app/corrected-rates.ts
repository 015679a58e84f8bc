import { isForDrafting, unitOf } from "../core/agreement/pairing.ts";
import { distinct, groupBy } from "../core/collections.ts";
import { unbiased } from "../core/compare/comparison.ts";
import { type CorrectedRate, correctedRate, FEWEST_RANDOM_LABELS, type Prediction } from "../core/compare/corrected.ts";
import type { JudgedConversation } from "../core/ports/cohorts.ts";
import { ALL_MODELS, FIRST_STANDARD, type Overview, type OverviewFilter } from "../core/ports/overview.ts";
import { variantIn } from "../core/run/guidance.ts";
import { labelledVerdicts } from "./labels.ts";
import type { Assize } from "./open.ts";
import { mainVerdicts } from "./review.ts";

/** What the random queue has been told of whole conversations, and the order in which it draws them. */
export async function randomSample(assize: Assize) {
  const drawn = (await labelledVerdicts(assize, "random"))
    .filter(({ asked }) => asked.name === "success")
    .sort((a, b) => a.label.labelledAt - b.label.labelledAt);
  if (drawn.filter(({ label }) => label.answer).length < FEWEST_RANDOM_LABELS) return undefined;
  const latest = new Map(drawn.map((one) => [one.label.conversation, one]));
  return { latest, order: await assize.store.labels.drawOrder() };
}
type Sample = NonNullable<Awaited<ReturnType<typeof randomSample>>>;
type Drawn = Awaited<ReturnType<typeof labelledVerdicts>>[number];

/** The share of some judged conversations that failed, corrected by those labels that are a random sample of them. */
export async function correctedFailures(
  assize: Assize,
  sample: Sample | undefined,
  judged: readonly JudgedConversation[],
): Promise<CorrectedRate | undefined> {
  return sample && correctedRate(await predictionsOf(assize, sample, judged));
}

async function predictionsOf(
  assize: Assize,
  sample: Sample,
  all: readonly JudgedConversation[],
): Promise<Prediction[]> {
  const judged = new Map(unbiased(all).flatMap((one) => (one.failed === null ? [] : [[one.conversation, one]])));
  const drawn = await drawnAmong(assize, sample, judged);
  const variants = distinct([...judged.values()].flatMap(({ standard }) => variantIn(standard) ?? []));
  const flattering = await draftedFrom(assize, drawn, variants);
  const labels = new Map<string, number>();
  for (const one of drawn) {
    const { answer, conversation } = one.label;
    const now = judged.get(conversation)?.head_round ?? 0;
    if (answer && !flattering.has(one) && (await isOnlyFeedback(assize, conversation, one.run.head.round, now)))
      labels.set(conversation, Number(answer.includes("failed")));
  }
  return [...judged.values()].map(({ conversation, failed, sample }) => ({
    judged: Number(failed !== 0),
    label: labels.get(conversation),
    weight: 1 / sample,
  }));
}

/**
 * The labels that a draw among just these conversations would have asked for. A queue of only some of them passes over the
 * rest, and no label after such a gap counts until it is filled. A conversation that ended after a policy or a backfill
 * judged the labelled one is no gap: it is new. But nothing says that runs by hand are like later ones.
 */
async function drawnAmong(
  { store }: Assize,
  { latest, order }: Sample,
  judged: ReadonlyMap<string, JudgedConversation>,
): Promise<Drawn[]> {
  const drawn: Drawn[] = [];
  let earliestGap = Number.POSITIVE_INFINITY;
  for (const { conversation, updatedAt } of order) {
    const [own, found] = [judged.get(conversation), latest.get(conversation)];
    if (!own) continue;
    if (found) {
      const isChosen = ["hand", "request"].includes(found.run.trigger.by);
      if (earliestGap > (isChosen ? Number.MAX_VALUE : found.run.openedAt)) drawn.push(found);
    } else if (updatedAt < earliestGap) {
      const runs = await store.runs.of(conversation, { number: own.run });
      if (runs.flatMap(mainVerdicts).length > 0) earliestGap = updatedAt;
    }
  }
  return drawn;
}

/**
 * The labels that guidance may have been drafted from, on which the judge would seem to err less than it does. With them go
 * the earlier ones of their half, since a file of labels for `align` may have held only the errors among those.
 */
async function draftedFrom(
  { store }: Assize,
  drawn: readonly Drawn[],
  variants: readonly string[],
): Promise<Set<Drawn>> {
  const units = await Promise.all(variants.map((variant) => store.labels.draftedBefore(variant)));
  const used = drawn.filter(({ run, asked }) => units.some((some) => some.has(unitOf(run.spec.type, asked.judgment))));
  const last = Math.max(...used.map(({ label: { draw = -1 } }) => (isForDrafting(draw) ? draw : -1)));
  return new Set([...used, ...drawn.filter(({ label: { draw = -1 } }) => isForDrafting(draw) && draw <= last)]);
}

/** Whether no work came between two heads, so that a label on one holds for the other. */
async function isOnlyFeedback({ store }: Assize, conversation: string, one: number, other: number): Promise<boolean> {
  if (one === other) return true;
  const rounds = await store.rounds.between(conversation, Math.min(one, other), Math.max(one, other));
  return rounds.every(
    ({ round: { steps, removed = [] } }) => removed.length === 0 && steps.every(({ kind }) => kind === "feedback"),
  );
}

/**
 * The same for the conversations that an overview shows or, if too few of the labels stand for those, how many do. It reads
 * none of them until there are enough labels.
 */
export async function correctedOverview(
  assize: Assize,
  { evaluator, standard }: Overview,
  { from, to, model, attribute }: OverviewFilter,
): Promise<CorrectedRate | { labels: number } | undefined> {
  const sample = await randomSample(assize);
  if (!sample) return undefined;
  const all = await assize.store.cohorts.judged({
    from,
    to,
    model,
    where: attribute ? { [attribute.name]: [attribute.value] } : {},
  });
  const shown = unbiased(all)
    .filter((one) => (one.standard || FIRST_STANDARD) === standard)
    .filter((one) => (evaluator === ALL_MODELS ? one.judged_by === "model" : one.evaluator === evaluator))
    .sort((a, b) => b.head_round - a.head_round || b.run - a.run);
  const onceEach = [...groupBy(shown, ({ conversation }) => conversation).values()].flatMap((own) => own.slice(0, 1));
  const predictions = await predictionsOf(assize, sample, onceEach);
  if (predictions.length === 0) return undefined;
  return correctedRate(predictions) ?? { labels: predictions.filter(({ label }) => label !== undefined).length };
}
