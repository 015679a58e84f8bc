import type { ConversationTotals } from "../../core/analytics/conversation-totals.ts";
import type { RunFigures } from "../../core/analytics/run-figures.ts";
import { distinct, groupBy } from "../../core/collections.ts";
import type { ConversationRecord } from "../../core/conversation/chain.ts";
import type { Conversation } from "../../core/conversation/conversation.ts";
import { derivedId } from "../../core/digest.ts";
import { membersOf } from "../../core/patterns/members.ts";
import {
  FINDING_KINDS,
  newPattern,
  type Pattern,
  type PatternFinding,
  patternIdOf,
  TEXT_BYTES,
  withFinding,
  wordedFrom,
} from "../../core/patterns/pattern.ts";
import type { Counted } from "../../core/ports/analytics.ts";
import type { Tables, Transaction } from "../../core/ports/store.ts";
import type { StageRecord } from "../../core/run/record.ts";
import type { Run } from "../../core/run/run.ts";
import { evaluatorsOf } from "../../core/run/spec.ts";
import { oneLine } from "../../core/text.ts";
import type { Services } from "../services.ts";

export type Counting = Pick<Services, "judges" | "folds" | "justClosed" | "clock">;

/** A closed run, as it is stored and in figures. */
export interface CountedRun {
  run: Run;
  stages: readonly StageRecord[];
  figures: RunFigures;
}

/**
 * Brings the patterns up to date with what was just counted, in the same transaction. A run's findings replace those of
 * the run that it beats. Those that were made before keep their pattern, so they are not paid for, or news, twice.
 */
export async function countPatterns(
  tx: Transaction,
  services: Counting,
  counted: readonly Counted[],
  closed: ReadonlyMap<string, readonly CountedRun[]>,
  records: ReadonlyMap<string, ConversationRecord>,
): Promise<void> {
  const judged = counted.map(({ after }) => after).filter((totals) => totals.counted.some(({ result }) => result));
  const stored = await findingsBy(tx, judged);
  const [again, fresh]: [PatternFinding[], PatternFinding[]] = [[], []];
  const affected: ConversationTotals[] = [];
  for (const totals of judged) {
    const { conversation } = totals;
    const before = stored.get(conversation) ?? [];
    const counts = (number: number) => totals.counted.some((run) => run.number === number && !run.trial);
    for (const run of distinct(before.map(({ run }) => run)).filter((number) => !counts(number)))
      await tx.patterns.removeFindings(conversation, run);
    const unread = (closed.get(conversation) ?? []).filter(
      ({ run }) => counts(run.number) && !before.some((finding) => finding.run === run.number),
    );
    const earlier = new Map(before.map((finding) => [finding.digest, finding]));
    const found: PatternFinding[] = [];
    for (const one of unread) found.push(...(await findingsIn(tx, services, one, records.get(conversation))));
    for (const finding of found) {
      const { pattern, happenedAt, storedAt } = earlier.get(finding.digest) ?? finding;
      (earlier.has(finding.digest) ? again : fresh).push({ ...finding, pattern, happenedAt, storedAt });
    }
    if (before.length + found.length > 0) affected.push(totals);
  }
  await tx.patterns.addFindings([...again, ...(await enterFindings(tx, fresh, services.clock.now()))]);
  await recountMembers(tx, affected);
}

async function findingsBy(tx: Tables, totals: readonly ConversationTotals[]): Promise<Map<string, PatternFinding[]>> {
  const findings = await tx.patterns.findings(totals.map(({ conversation }) => conversation));
  return groupBy(findings, ({ conversation }) => conversation);
}

async function findingsIn(
  tx: Tables,
  { judges, folds }: Counting,
  { run, stages, figures }: CountedRun,
  record: ConversationRecord | undefined,
): Promise<PatternFinding[]> {
  const { conversation, spec, closing } = run;
  const read = () => folds.at(tx, conversation, run, spec.hiding);
  const found = (closing && (await judges.get(spec.type)?.findings?.(closing, stages, read))) ?? [];
  if (found.length === 0) return [];
  const times = timesIn(await read());
  const storedAt = Math.min(record?.updatedAt ?? run.openedAt, run.openedAt);
  const evaluator = evaluatorsOf(spec).find(({ kind }) => kind !== "rules")?.name ?? "rules";
  return found
    .toSorted((a, b) => FINDING_KINDS.indexOf(a.kind) - FINDING_KINDS.indexOf(b.kind))
    .map(({ kind, cause, target, cite, text, suggestion }, index) => ({
      conversation,
      run: run.number,
      position: index + 1,
      judgedBy: figures.judgedBy,
      evaluator,
      kind,
      digest: derivedId(conversation, kind, cite?.node ?? "", cause?.key ?? text),
      pattern: cause && patternIdOf(cause.key),
      happenedAt: Math.min(times.get(cite?.node) ?? storedAt, storedAt),
      storedAt,
      words: {
        target,
        cite,
        title: cause?.title,
        text: oneLine(text, TEXT_BYTES) || kind,
        suggestion: oneLine(suggestion, TEXT_BYTES),
      },
    }));
}

/** When each step happened: at its own time, or at the last before it. Under no id is the last time of all. */
function timesIn({ steps }: Conversation): Map<string | undefined, number | undefined> {
  const times = new Map<string | undefined, number | undefined>();
  for (const { id, time } of steps) {
    const at = time ? Date.parse(time) : times.get(undefined);
    times.set(id, at).set(undefined, at);
  }
  return times;
}

/** Starts, words or reopens the patterns that new findings name. Gives the findings, in the patterns that those stand for. */
export async function enterFindings(
  tx: Transaction,
  findings: readonly PatternFinding[],
  now: number,
): Promise<PatternFinding[]> {
  const standing = await standingFor(tx, distinct(findings.flatMap(({ pattern }) => pattern ?? [])));
  const changed = new Map<string, Pattern>();
  const sources: { pattern: string; conversation: string }[] = [];
  const entered = findings.map((finding) => {
    if (!finding.pattern) return finding;
    const known = standing.get(finding.pattern) ?? newPattern(finding.pattern, "rules", finding.kind, now);
    const pattern = withFinding(changed.get(known.id) ?? known, finding, now);
    changed.set(pattern.id, pattern.title ? pattern : wordedFrom(pattern, finding.words));
    if (!pattern.title) sources.push({ pattern: pattern.id, conversation: finding.conversation });
    return { ...finding, pattern: pattern.id };
  });
  await tx.patterns.save([...changed.values()]);
  await tx.patterns.addSources(sources);
  return entered;
}

/** The pattern that each id stands for: its own, or the one that it was merged into. */
export async function standingFor({ patterns }: Tables, ids: readonly string[]): Promise<Map<string, Pattern>> {
  const named = await patterns.get(ids);
  const heirs = await patterns.get(distinct(named.flatMap(({ mergedInto }) => mergedInto ?? [])));
  return new Map(named.map((one) => [one.id, heirs.find(({ id }) => id === one.mergedInto) ?? one]));
}

/** Makes the patterns that some conversations count in follow from their findings. The caller holds the totals' lock. */
export async function recountMembers(tx: Transaction, totals: readonly ConversationTotals[]): Promise<void> {
  const findings = await findingsBy(tx, totals);
  await tx.patterns.saveMembers(
    totals.map(({ conversation }) => conversation),
    totals.flatMap((own) => membersOf(own, findings.get(own.conversation) ?? [])),
  );
}

/** Takes the words of conversations that are being forgotten out of the patterns that were written from them. Gives whether there were any. */
export async function rewordPatterns(tx: Transaction, forgotten: readonly string[]): Promise<boolean> {
  const patterns = await tx.patterns.get(await tx.patterns.takeSourcedFrom(forgotten));
  for (const pattern of patterns) {
    const other = await tx.patterns.latestFinding(pattern.id, forgotten);
    await tx.patterns.save([wordedFrom(pattern, other?.words)]);
    if (other) await tx.patterns.addSources([{ pattern: pattern.id, conversation: other.conversation }]);
  }
  return patterns.length > 0;
}
