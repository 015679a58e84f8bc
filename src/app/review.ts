import { countNextChanges } from "../consumers/analytics/analytics.ts";
import type { Labellable } from "../core/agreement/labels.ts";
import type { Basis } from "../core/compare/basis.ts";
import type { Label, Queue } from "../core/ports/labels.ts";
import { variantIn } from "../core/run/guidance.ts";
import type { Run } from "../core/run/run.ts";
import { labellables, labelledVerdicts, labelVerdict, type Opinion } from "./labels.ts";
import type { Assize } from "./open.ts";
import { comparable } from "./results.ts";

/** A verdict that waits for a reader. */
export interface Pending {
  run: Run;
  asked: Labellable;
}

const PAGE = 50;
/** What comes while somebody reads may push their verdict back by a few places. */
const STILL_NEXT = 10;

/** Whose verdicts can be reviewed: first a model's, then those in production, then those that are most. */
export async function reviewable(assize: Assize): Promise<(Basis & { conversations: number })[]> {
  await countNextChanges(assize);
  const variant = assize.specs.variantInUse(assize.policies);
  const rank = ({ judged_by, judge, standard }: Basis) =>
    2 * Number(judged_by !== "rules") + Number(assize.config.judges.has(judge) && variantIn(standard) === variant);
  return (await assize.store.labels.bases()).sort((a, b) => rank(b) - rank(a) || b.conversations - a.conversations);
}

/** A run's verdict on its whole subject or, for grades, on each reply. */
export function mainVerdicts(run: Run): Labellable[] {
  const [main] = [...comparable(run).verdicts].find(([, { usualFor }]) => usualFor.includes("subjects")) ?? [];
  return labellables(run).filter(({ name, judgment }) => name === main && judgment.state !== "failed");
}

/**
 * The next few verdicts of a queue. The random one passes over only what it has drawn itself: to leave out what readers
 * chose to mark would bias it.
 */
export async function pendingIn(assize: Assize, queue: Queue, basis: Basis, most = 1): Promise<Pending[]> {
  const { store } = assize;
  const labelled = await labelledVerdicts(assize, queue === "random" ? queue : undefined);
  const done = new Set(labelled.map(({ asked }) => asked.question));
  const pending: Pending[] = [];
  for (let after: string | undefined = ""; after !== undefined && pending.length < most; ) {
    const page = await store.labels.queue(queue, basis, { after, limit: PAGE });
    const ids = page.map(({ run }) => run);
    for (const run of (await store.runs.get(ids)).sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id)))
      for (const asked of mainVerdicts(run)) if (!done.has(asked.question)) pending.push({ run, asked });
    after = page[PAGE - 1]?.lot;
  }
  return pending.slice(0, most);
}

/** A verdict that a queue has had answered, to be corrected. */
export async function answeredIn({ store }: Assize, queue: Queue, id: string, verdict: Label["verdict"]) {
  const source = queue === "random" ? queue : undefined;
  const label = (await store.labels.list({ run: id })).find((one) => one.verdict === verdict && one.source === source);
  const [run] = label ? await store.runs.get([id]) : [];
  const asked = run && labellables(run).find(({ key }) => key === verdict);
  return label && run && asked && { run, asked, label };
}

/** How many verdicts of a judge have been drawn at random and answered. */
export async function drawnSoFar(assize: Assize, { judge }: Basis): Promise<number> {
  const drawn = await labelledVerdicts(assize, "random");
  return drawn.filter(({ run, label }) => run.spec.judge === judge && label.answer).length;
}

/** Stores an answer. It counts as drawn at random only if the queue did draw it, whatever the form says. */
export async function answerReview(
  assize: Assize,
  { queue, basis, run, verdict }: { queue: Queue; basis: Basis; run: Run; verdict: Label["verdict"] },
  opinion: Opinion,
): Promise<void> {
  const isThis = (one: Pending) => one.run.id === run.id && one.asked.key === verdict;
  const isDrawn =
    queue === "random" &&
    ((await answeredIn(assize, queue, run.id, verdict)) ||
      (await pendingIn(assize, queue, basis, STILL_NEXT)).some(isThis));
  await labelVerdict(assize, run, verdict, opinion, isDrawn ? "random" : undefined);
}
