import { basename, resolve } from "node:path";
import { type ComparableRun, comparableRunOf } from "../core/agreement/judgments.ts";
import type { ReviewedVerdict } from "../core/agreement/readers.ts";
import { distinct } from "../core/collections.ts";
import type { Run } from "../core/run/run.ts";
import { JUDGES, judgeOfType } from "../judges/index.ts";
import type { Assize } from "./open.ts";

export const COMPARABLE_VERDICTS = distinct(
  [...JUDGES.values()].flatMap(({ agreement }) => agreement.verdicts.map(({ name }) => name)),
);

export const comparable = (run: Run): ComparableRun => comparableRunOf(judgeOfType(run.spec.type), run);

/** Whether a run has closed, and is neither of a window nor an annex. */
export const isWholeRun = ({ closing, window, spec }: Run): boolean => Boolean(closing) && !window && !spec.annexTo;

/** Whether the items of a verdict are the same from run to run, as targets are not. */
export function hasFixedItems({ type, verdict }: { type: string; verdict: string }): boolean {
  return !judgeOfType(type).agreement.verdicts.find(({ name }) => name === verdict)?.notBetweenEvaluators;
}

const PAGE = 200;

export interface ResultFilter {
  /** Conversations' ids or the starts of them, traces' ids, or files. Empty: all. */
  sources: readonly string[];
  /** A judge's name or type. */
  judge?: string | undefined;
  verdict?: string | undefined;
  /** Empty: all. */
  evaluators: readonly string[];
}

/** Whether a result is among those wanted. */
export function isInScope(result: ComparableRun, { sources, judge, verdict, evaluators }: ResultFilter): boolean {
  const { subject, file } = result;
  const isNamedBy = (source: string) =>
    subject.startsWith(source) ||
    (file !== undefined && (file === basename(source) || resolve(file) === resolve(source)));
  return (
    (sources.length === 0 || sources.some(isNamedBy)) &&
    (judge === undefined || judge === result.judge || judge === result.type) &&
    (verdict === undefined || result.verdicts.has(verdict)) &&
    (evaluators.length === 0 || evaluators.includes(result.evaluator))
  );
}

/** The latest that each evaluator has said of each subject, under each judge and variant. A run of a window is of only a part. */
export async function latestResults({ store }: Assize): Promise<ComparableRun[]> {
  const latest = new Map<string, ComparableRun>();
  for (let page = await store.runs.page("", PAGE); page.length > 0; ) {
    for (const result of page.filter(isWholeRun).map(comparable)) {
      const key = JSON.stringify([result.judge, result.variant, result.evaluator, result.subject]);
      if (result.openedAt >= (latest.get(key)?.openedAt ?? 0)) latest.set(key, result);
    }
    page = await store.runs.page(page.at(-1)?.id ?? "", PAGE);
  }
  return [...latest].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true })).map(([, result]) => result);
}

/** The verdicts that readers of the pages have labelled, in whichever run they read them. */
export async function reviewedVerdicts(
  { store }: Assize,
  { verdict: name, ...scope }: ResultFilter,
): Promise<ReviewedVerdict[]> {
  const labels = (await store.labels.list()).filter(({ source }) => source !== "sheet");
  const runs = await store.runs.get(distinct(labels.map(({ run }) => run)));
  const read = runs.map((run) => ({ run, result: comparable(run) }));
  const wanted = new Map(read.filter(({ result }) => isInScope(result, scope)).map((one) => [one.run.id, one]));
  return labels.flatMap(({ run: id, verdict: index, agrees }) => {
    const found = wanted.get(id);
    const [whole] = found?.result.verdicts.get(`${index}`)?.judgments ?? [];
    const verdict =
      typeof index === "number"
        ? found?.run.closing?.verdicts[index]
        : { name: index, label: whole?.judged.join(", ") || "none", reason: whole?.reason ?? "" };
    return found && verdict && agrees !== undefined && (name ?? verdict.name) === verdict.name
      ? { ...found, verdict, agrees }
      : [];
  });
}
