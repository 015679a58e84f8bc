import type { TimerHandler } from "../../consumers/timers.ts";
import { distinct, groupBy } from "../../core/collections.ts";
import type { Round } from "../../core/conversation/round.ts";
import { roundMessage } from "../../core/messages.ts";
import type { InboxItem, InboxKind } from "../../core/ports/inbox.ts";
import type { Transaction } from "../../core/ports/store.ts";
import { type Checkpoint, isOfCodingAgent, readTraces } from "./conversations.ts";
import { Counts } from "./counts.ts";
import { pack, unpack } from "./packing.ts";
import { changesOf, type Published } from "./publish.ts";
import type { Span } from "./span.ts";
import { withoutTranscribed } from "./transcribed.ts";
import { treesOf } from "./tree.ts";

// Only a conversation's latest traces are open, and are read again when spans come. The rest are sealed behind a
// checkpoint. Whatever bears on a sealed trace, as a late span of it does, has the whole conversation read again.

/** So many traces stay open. When there are more than twice as many, the earlier ones are sealed. */
const OPEN = 4;

/** The ids of the `published` items: one for each time that traces were sealed, and one for all other steps. */
const [PART, UNSEALED] = ["span/", "span"];

/** The body of a `filed` item whose trace had spans in the conversation before. */
export const GROWN = "grown";

/** What stands for the sealed traces. */
interface Seal {
  checkpoint: Checkpoint;
  /** The last of their spans, packed by themselves, against which the open ones are packed. */
  context: string[];
  /** How many `published` items list their steps. */
  parts: number;
}

/** The spans that were read, and the items that hold them. */
interface Window {
  seal: Seal | undefined;
  context: Span[];
  items: Map<Span, InboxItem>;
}

/** What the readings of a batch of conversations leave to be stored together. */
interface Writes {
  rounds: Round[];
  items: [InboxKind, InboxItem][];
}

/** Publishes what the spans that have been filed under conversations change. */
export const onSpansFiled: TimerHandler = async (tx, { clock }, conversations) => {
  await tx.lock("published", conversations);
  const itemsOf = async (kind: InboxKind, ids: readonly string[]) =>
    groupBy(await tx.inbox.ofBatches(kind, ids), ({ batch }) => batch);
  const [filed, seals] = [await itemsOf("filed", conversations), await itemsOf("seal", conversations)];
  const unsealed = conversations.filter((id) => !seals.has(id));
  const lists = await itemsOf("published", unsealed);
  // New conversations are read together. Any other may be long, and is read in its turn.
  const fresh = await tx.inbox.ofConversations(
    "span",
    unsealed.filter((id) => !lists.has(id)),
  );
  const spans = groupBy(fresh, ({ conversation }) => conversation);

  const writes: Writes = { rounds: [], items: [] };
  for (const id of conversations) {
    const reading = new FiledSpans(tx, id, clock.now(), writes);
    const seal = seals.get(id);
    if (seal && (await reading.readOpen(seal, filed.get(id) ?? []))) continue;
    await reading.readAll(
      spans.get(id) ?? (await tx.inbox.ofConversation("span", id)),
      (seal ? await tx.inbox.ofBatch("published", id) : lists.get(id)) ?? [],
    );
  }
  await tx.outbox.add(writes.rounds.map(roundMessage));
  for (const [kind, own] of groupBy(writes.items, ([kind]) => kind))
    await tx.inbox.save(
      kind,
      own.map(([, item]) => item),
    );
  await tx.inbox.clear("filed", conversations);
};

/** One reading of one conversation. */
class FiledSpans {
  /** The stored counts that have been asked for. */
  readonly #counts = new Map<string, number>();

  constructor(
    private readonly tx: Transaction,
    private readonly conversation: string,
    private readonly now: number,
    private readonly writes: Writes,
  ) {}

  /** Reads on from the seal. Resolves to false, and has changed nothing, if what was filed bears on a sealed trace. */
  async readOpen(stored: readonly InboxItem[], filed: readonly InboxItem[]): Promise<boolean> {
    const { tx, conversation } = this;
    const { seal, open } = Object.fromEntries(stored.map(({ id, body }) => [id, JSON.parse(body)])) as {
      seal: Seal;
      open: string[];
    };
    if (filed.some(({ id, body }) => body === GROWN && !open.includes(id))) return false;
    const items = await tx.inbox.ofBatches("span", distinct([...open, ...filed.map(({ id }) => id)]));
    const own = items.filter((item) => item.conversation === conversation);
    return this.#publish(windowOf(own, seal), await tx.inbox.ofBatch("published", conversation, [UNSEALED]));
  }

  async readAll(spans: readonly InboxItem[], lists: readonly InboxItem[]): Promise<void> {
    await this.#publish(windowOf(spans), lists);
  }

  async #publish(window: Window, lists: readonly InboxItem[]): Promise<boolean> {
    const { tx, conversation } = this;
    const { seal, items } = window;
    const spans = [...items.keys()];
    const { transcript, follow } = await this.#counting(seal, (before) =>
      readTraces(spans, new Counts(before), seal?.checkpoint),
    );
    if (seal && !follow) return false;

    const parts = lists.filter(({ id }) => id.startsWith(PART)).sort((a, b) => (a.id < b.id ? -1 : 1));
    const before: Published = [...parts, ...lists.filter(({ id }) => id === UNSEALED)].flatMap(({ body }) =>
      JSON.parse(body),
    );
    const steps = await withoutTranscribed(tx, conversation, transcript.steps);
    const { rounds, published } = changesOf(before, { v: 1, conversation, ...transcript, steps });
    for (const round of rounds) this.writes.rounds.push(round);

    const cut = await this.#counting(seal, (counted) => cutOf(spans, counted, seal?.checkpoint));
    const counts = cut?.counts ?? new Map();
    if (parts.length > 0) await this.#unseal(parts, counts);
    if (cut) {
      const next: Seal = {
        checkpoint: cut.checkpoint,
        context: [...pack(cut.context).values()],
        parts: (seal?.parts ?? 0) + 1,
      };
      const part = PART + String(next.parts).padStart(9, "0");
      this.#repack(window, cut.sealed, window.context);
      this.#save("count", counts);
      this.#save("seal", [["seal", next]]);
      this.#save("published", [[part, published.filter(([id]) => cut.steps.has(id))]]);
    }
    const open = cut?.open ?? spans;
    this.#repack(window, open, cut?.context ?? window.context);
    if (cut || seal) this.#save("seal", [["open", distinct(open.map(({ trace }) => trace))]]);
    if (cut || rounds.length > 0 || parts.length > 0)
      this.#save("published", [[UNSEALED, published.filter(([id]) => !cut?.steps.has(id))]]);
    return true;
  }

  /** Removes what stood for the sealed traces. A stored count that is still right stays, and is taken out of `counts`. */
  async #unseal(parts: readonly InboxItem[], counts: Map<string, number>): Promise<void> {
    const { inbox } = this.tx;
    const { conversation } = this;
    const wrong: string[] = [];
    for (const { id, body } of await inbox.ofBatch("count", conversation)) {
      if (counts.get(id) === Number(body)) counts.delete(id);
      else wrong.push(id);
    }
    await inbox.remove("count", conversation, wrong);
    await inbox.clear("seal", [conversation]);
    await inbox.remove(
      "published",
      conversation,
      parts.map(({ id }) => id),
    );
  }

  /** Which counts a reading needs shows only as it goes. So it takes them for 0, and starts again if one is not. */
  async #counting<Result>(seal: Seal | undefined, read: (before: (key: string) => number) => Result): Promise<Result> {
    if (!seal) return read(() => 0);
    for (;;) {
      const guessed: string[] = [];
      const result = read((key) => {
        if (!this.#counts.has(key)) {
          this.#counts.set(key, 0);
          guessed.push(key);
        }
        return this.#counts.get(key) ?? 0;
      });
      const found = await this.tx.inbox.ofBatch("count", this.conversation, guessed);
      if (found.length === 0) return result;
      for (const { id, body } of found) this.#counts.set(id, Number(body));
    }
  }

  #repack({ items }: Window, spans: readonly Span[], context: readonly Span[]): void {
    for (const [span, body] of pack(spans, context)) {
      const item = items.get(span);
      if (item && item.body !== body) this.writes.items.push(["span", { ...item, body }]);
    }
  }

  #save(kind: InboxKind, values: Iterable<readonly [id: string, value: unknown]>): void {
    const { conversation, now, writes } = this;
    for (const [id, value] of values)
      writes.items.push([
        kind,
        { batch: conversation, id, conversation, receivedAt: now, body: JSON.stringify(value) },
      ]);
  }
}

function windowOf(items: readonly InboxItem[], seal?: Seal): Window {
  const spans = unpack([...(seal?.context ?? []), ...items.map(({ body }) => body)]);
  const context = spans.splice(0, seal?.context.length ?? 0);
  return { seal, context, items: new Map(spans.map((span, index) => [span, items[index] as InboxItem])) };
}

/** Parts many traces into those to seal and those to leave open, at a place where the later follow the earlier. */
function cutOf(spans: readonly Span[], before: (key: string) => number, from: Checkpoint | undefined) {
  if (new Set(spans.map(({ trace }) => trace)).size <= 2 * OPEN || spans.some(isOfCodingAgent)) return undefined;
  const traces = treesOf(spans).map((tree) => tree.spans);
  // One request may make a few traces that belong together.
  for (const kept of [OPEN, OPEN + 1, OPEN + 2]) {
    const [sealed, open] = [traces.slice(0, -kept).flat(), traces.slice(-kept).flat()];
    const counts = new Counts(before);
    const earlier = readTraces(sealed, counts, from);
    const checkpoint = earlier.checkpoint();
    if (!earlier.follow || !readTraces(open, new Counts((key) => counts.of(key)), checkpoint).follow) continue;
    const context = traces
      .slice(-kept - OPEN, -kept)
      .flat()
      .flatMap((span) => (span.input.length > 0 ? { ...span, output: [] } : []));
    const steps = new Set(earlier.transcript.steps.map(({ id }) => id));
    return { sealed, open, checkpoint, context, counts: counts.risen, steps };
  }
  return undefined;
}
