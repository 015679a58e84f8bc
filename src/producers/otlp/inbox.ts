import type { OtlpConfig } from "../../config/otlp.ts";
import { forget } from "../../consumers/forget.ts";
import type { Services } from "../../consumers/services.ts";
import type { TimerHandler } from "../../consumers/timers.ts";
import { cutByWeight, distinct, groupBy } from "../../core/collections.ts";
import { isForgottenForGood } from "../../core/conversation/chain.ts";
import type { InboxItem } from "../../core/ports/inbox.ts";
import type { Timer, Transaction } from "../../core/ports/store.ts";
import { evaluationsOf } from "./feedback.ts";
import { GROWN } from "./filed.ts";
import { pack, unpack } from "./packing.ts";
import { byStart, placeOf, type Span } from "./span.ts";
import { Tree } from "./tree.ts";
import { type Cause, countUnreadIn } from "./unread.ts";

/** How long a span that belongs to no conversation is kept, in case it turns out to be the ancestor of one that does. */
const UNOWNED_MS = 60 * 60 * 1000;

/** Each takes a lock, and by default PostgreSQL has room for 6,400 in all. */
const TRACES_AT_ONCE = 500;

/** Stores spans, and has their traces looked at. A span that is already there is left as it is. */
export async function keepSpans({ store, clock }: Services, spans: readonly Span[]): Promise<void> {
  const now = clock.now();
  // The earliest first, since the first of them may be read before the last are stored.
  const traces = groupBy(spans.toSorted(byStart), ({ trace }) => trace);
  for (const some of cutByWeight(traces, TRACES_AT_ONCE, () => 1)) {
    const ids = some.map(([trace]) => trace);
    const items = some
      .flatMap(([, own]) => own)
      .map((span) => ({
        batch: span.trace,
        id: span.id,
        conversation: undefined,
        receivedAt: now,
        body: JSON.stringify(span),
      }));
    await store.transaction(async (tx) => {
      await tx.lock("trace", ids);
      await tx.inbox.add("span", items);
      // Just ahead of the timers that filing them sets, so a request's traces are all filed before any is read.
      await tx.timers.set(ids.map((key) => ({ kind: "trace", key, dueAt: now - 1 })));
    });
  }
}

/** A stored span, and the conversation that it is to be filed under instead. */
interface Move {
  kept: InboxItem;
  span: Span;
  to: string | undefined;
  /** Whether other spans of its trace are there already. */
  joins: boolean;
}

/** Files the spans of traces that are ready under their conversations, and has those read. */
export function onTracesDue(config: OtlpConfig): TimerHandler {
  return async (tx, services, traces) => {
    await tx.lock("trace", traces);
    const now = services.clock.now();
    const moves: Move[] = [];
    const timers: Timer[] = [];
    const erased = groupBy(await tx.inbox.ofBatches("erased", traces), ({ batch }) => batch);
    for (const [trace, own] of erased)
      await tx.inbox.remove(
        "span",
        trace,
        own.map(({ id }) => id),
      );
    const calls = (await tx.inbox.ofBatches("response", traces)).sort((a, b) => b.receivedAt - a.receivedAt);
    const evaluated = new Map(calls.map(({ batch, conversation }) => [batch, conversation]));
    const lost: Cause[] = [];
    for (const [trace, rows] of groupBy(await tx.inbox.ofBatches("span", traces), ({ batch }) => batch)) {
      const { moved, readyAt } = review(rows, config, erased.get(trace)?.[0]?.conversation, evaluated.get(trace));
      if (readyAt > now) {
        timers.push({ kind: "trace", key: trace, dueAt: readyAt });
        continue;
      }
      for (const move of moved) moves.push(move);
      const owners = new Map(moved.map(({ kept, to }) => [kept, to]));
      const unowned = rows.filter((kept) => (owners.has(kept) ? owners.get(kept) : kept.conversation) === undefined);
      const expired = unowned.filter((kept) => !owners.has(kept) && kept.receivedAt + UNOWNED_MS <= now);
      await tx.inbox.remove(
        "span",
        trace,
        expired.map(({ id }) => id),
      );
      for (const { feedback } of unpack(expired.map(({ body }) => body)))
        if (feedback) lost.push("unmatched_evaluation");
      if (unowned.length > expired.length) timers.push({ kind: "trace", key: trace, dueAt: now + UNOWNED_MS });
    }
    await tx.timers.set(timers);
    if (lost.length > 0) await countUnreadIn(tx, lost, now);
    const emptied = await refile(tx, moves, now);
    if (emptied.length > 0) await forget(tx, services, emptied, "erased");
  };
}

/**
 * Which spans of a trace are not yet where they belong, and when to put them there. A span ends, and so arrives, before
 * its parent, which may name its conversation or show it to be an evaluator's. So it waits for its ancestors a while.
 * If the spans that named the trace's conversation were erased, `known` still says which it is. If the trace is only of
 * evaluations that name a response, `evaluated` is the conversation of that.
 */
function review(
  rows: readonly InboxItem[],
  { wait, wait_for_id }: OtlpConfig,
  known: string | undefined,
  evaluated: string | undefined,
): { moved: Move[]; readyAt: number } {
  const spans = unpack(rows.map(({ body }) => body));
  const tree = new Tree(spans);
  const owners = tree.owners();
  const places = new Set(rows.map(({ conversation }) => conversation));
  const moved: Move[] = [];
  let since = Number.POSITIVE_INFINITY;
  let patience = 0;
  rows.forEach((kept, index) => {
    const span = spans[index];
    const owner = span && (owners.get(span) ?? evaluated);
    const to = owner === kept.batch ? (known ?? owner) : owner;
    if (!span || to === kept.conversation) return;
    moved.push({ kept, span, to, joins: places.has(to) });
    since = Math.min(since, kept.receivedAt);
    if (to === undefined || tree.isRooted(span)) return;
    const ended = [span, ...tree.above(span)].findLast(({ role }) => role !== "other")?.role === "agent";
    patience = Math.max(patience, to === span.trace && !ended ? wait_for_id : wait);
  });
  return { moved, readyAt: patience > 0 ? since + patience : 0 };
}

/** Resolves to the trace ids under which spans had been filed that turn out to be a forgotten conversation's. */
async function refile(tx: Transaction, moves: readonly Move[], now: number): Promise<string[]> {
  const touched = distinct(moves.flatMap(({ kept, to }) => [kept.conversation, to].filter((id) => id !== undefined)));
  await tx.lock("published", touched);
  const forgotten = new Set<string | undefined>(
    (await tx.conversations.get(touched)).filter(isForgottenForGood).map(({ id }) => id),
  );
  const changed: InboxItem[] = [];
  for (const [from, own] of groupBy(moves, ({ kept }) => kept.conversation)) {
    const items =
      from === undefined ? own.map(({ kept, to }) => ({ ...kept, conversation: to })) : await leave(tx, from, own);
    for (const item of items) {
      if (forgotten.has(item.conversation)) await tx.inbox.remove("span", item.batch, [item.id]);
      else changed.push(item);
    }
  }
  await tx.inbox.save("span", changed);
  await noteResponses(
    tx,
    moves.filter(({ to }) => !forgotten.has(to)),
    now,
  );

  const news = moves.flatMap(({ kept, to, joins }) =>
    [kept.conversation, to].flatMap((conversation) =>
      conversation === undefined || forgotten.has(conversation)
        ? []
        : { batch: conversation, id: kept.batch, conversation, receivedAt: kept.receivedAt, body: joins ? GROWN : "" },
    ),
  );
  await tx.inbox.add("filed", news);
  await tx.timers.set(
    news.map(({ batch: key, receivedAt }) => ({ kind: "filed", key, scope: key, dueAt: Math.min(receivedAt, now) })),
  );
  return distinct(
    moves.flatMap(({ kept, to }) => (forgotten.has(to) && kept.conversation === kept.batch ? kept.batch : [])),
  );
}

/**
 * Notes where the calls with a response id are, and has the evaluations that name one looked at again. One that is stored
 * at the same moment may be missed here, and is then filed when its wait is over.
 */
async function noteResponses(tx: Transaction, moves: readonly Move[], now: number): Promise<void> {
  const items = moves.flatMap(({ kept: { receivedAt }, span, to }) => {
    const batch = evaluationsOf(span);
    return batch ? { batch, id: placeOf(span), conversation: to, receivedAt, body: "" } : [];
  });
  await tx.inbox.save("response", items);
  const evaluations = await tx.inbox.ofBatches("span", distinct(items.map(({ batch }) => batch)));
  const traces = distinct(evaluations.map(({ batch }) => batch));
  await tx.timers.set(traces.map((key) => ({ kind: "trace", key, dueAt: now })));
}

/** The items that change when spans leave a conversation. One that leaves may hold the only copy of what another resent. */
async function leave(tx: Transaction, conversation: string, moves: readonly Move[]): Promise<InboxItem[]> {
  await tx.inbox.clear("seal", [conversation]);
  const destinations = new Map(moves.map(({ kept, to }) => [placeOf({ trace: kept.batch, id: kept.id }), to]));
  const rows = await tx.inbox.ofConversation("span", conversation);
  const spans = unpack(rows.map(({ body }) => body));
  const staying = pack(spans.filter((span) => !destinations.has(placeOf(span))));
  return rows.flatMap((kept, index) => {
    const span = spans[index] as Span;
    const body = staying.get(span);
    if (body === undefined)
      return { ...kept, conversation: destinations.get(placeOf(span)), body: JSON.stringify(span) };
    return body === kept.body ? [] : { ...kept, body };
  });
}
