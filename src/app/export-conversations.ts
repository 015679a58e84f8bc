import { type Case, caseOf, type JudgedRequest, openingRequest } from "../core/cases.ts";
import type { ConversationRecord } from "../core/conversation/chain.ts";
import { extentOf } from "../core/conversation/gaps.ts";
import type { RecordedStep, Round } from "../core/conversation/round.ts";
import type { ConversationFilter } from "../core/listing/filter.ts";
import { concealValue } from "../core/navigation/hiding.ts";
import { judgeOfType } from "../judges/index.ts";
import { fitRound } from "../producers/fit.ts";
import { catchUp } from "./analytics.ts";
import { hidingOf, readConversation } from "./conversations.ts";
import { type Listed, listInPages } from "./list.ts";
import type { Assize } from "./open.ts";
import { findPattern } from "./patterns.ts";
import { loadRunRecord } from "./runs.ts";

/** The forms in which conversations are given back. */
export const CONVERSATION_FORMATS = ["rounds", "cases"] as const;

/** Which conversations to give back, and how. The filters are those of the list, and every one must hold. */
export interface ConversationExport {
  format: (typeof CONVERSATION_FORMATS)[number];
  /** Only these. */
  records?: readonly ConversationRecord[] | undefined;
  where?: Record<string, string> | undefined;
  outcome?: "failed" | undefined;
  /** Its id, or the start of it. */
  pattern?: string | undefined;
}

/**
 * Stored conversations as rounds or as cases, hidden and masked as a judge would see them. One is held at a time. A
 * pattern that is not there is refused before the first is given.
 */
export async function exportConversations(
  assize: Assize,
  asked: ConversationExport,
  signal?: AbortSignal,
): Promise<AsyncGenerator<Round | Case>> {
  await catchUp(assize, signal);
  const pattern = asked.pattern === undefined ? undefined : (await findPattern(assize.store, asked.pattern)).id;
  const { format, outcome, records, where = {} } = asked;
  const filter = { attributes: Object.entries(where), outcome, pattern };

  async function* items(): AsyncGenerator<Round | Case> {
    for await (const { id, result } of chosen(assize, filter, records)) {
      signal?.throwIfAborted();
      const [record] = await assize.store.conversations.get([id]);
      if (!record || record.forgotten) continue;
      if (format === "rounds") {
        yield* await roundsOf(assize, record);
        continue;
      }
      const judged = await requestsIn(assize, id, result?.run, pattern);
      const requests = judged?.requests.filter(({ failed }) => failed || !outcome);
      if (requests || !(outcome || pattern)) yield* await casesOf(assize, record, judged?.run, requests);
    }
  }
  return items();
}

/** What the list has under a filter: all of it, or those that were named. */
async function* chosen(
  assize: Assize,
  filter: ConversationFilter,
  named: readonly ConversationRecord[] | undefined,
): AsyncGenerator<Listed> {
  for (const prefix of named?.map(({ id }) => id) ?? [undefined])
    for await (const page of listInPages(assize, { ...filter, prefix, sort: "updated" }))
      yield* page.filter(({ id }) => id === (prefix ?? id));
}

/** Only the steps that stand, so nothing that was replaced or removed leaves. With no numbers, a later export adds what is new. */
async function roundsOf(assize: Assize, record: ConversationRecord): Promise<Round[]> {
  const { id, title, attributes, final } = record;
  const conversation = await readConversation(assize, id, extentOf(record), hidingOf(assize));
  const sent = await assize.folds.stepsAt(assize.store, id, extentOf(record));
  const steps = conversation.steps.map((step): RecordedStep => {
    const { position: _position, ...shown } = step;
    const { stream, talk } = sent.steps.get(step.id)?.step ?? {};
    // A label goes by position, which is another where the steps land next.
    const about = step.kind === "feedback" && conversation.about(step)?.id;
    return { ...shown, stream, talk, ...(about && { about }) };
  });
  return steps.length > 0
    ? fitRound({ v: 1, conversation: id, title, attributes, final: final || undefined, steps })
    : [];
}

async function casesOf(
  assize: Assize,
  record: ConversationRecord,
  run: number | undefined,
  requests: readonly JudgedRequest[] | undefined,
): Promise<Case[]> {
  const hiding = hidingOf(assize);
  const conversation = await readConversation(assize, record.id, extentOf(record), hiding);
  return (requests ?? openingRequest(conversation)).map(({ statement, criteria, reason, ...request }) => {
    // The run may be older than an entry under `redact`.
    const words = concealValue({ statement, criteria, ...(reason !== undefined && { reason }) }, hiding);
    return caseOf(conversation, run, { ...request, ...words });
  });
}

/**
 * What was asked for, by the run that the list shows. With a pattern, only the targets in which it was found count, and
 * the run is one that found it.
 */
async function requestsIn(
  assize: Assize,
  conversation: string,
  shown: number | undefined,
  pattern: string | undefined,
) {
  const { runs, patterns } = assize.store;
  const found = pattern
    ? (await patterns.findings([conversation])).filter((one) => one.pattern === pattern)
    : undefined;
  const number = found ? (found.find(({ run }) => run === shown) ?? found.at(-1))?.run : shown;
  const [run] = number === undefined ? [] : await runs.of(conversation, { number });
  if (!run) return undefined;
  const all = judgeOfType(run.spec.type).requests?.(await loadRunRecord(assize, run)) ?? [];
  const isFound = ({ target }: JudgedRequest) =>
    found?.some((one) => one.run === number && (one.words?.target ?? target) === target) ?? true;
  return { run: number, requests: all.filter(isFound) };
}
