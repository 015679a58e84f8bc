import type { TimerHandler } from "../../consumers/timers.ts";
import { distinct, groupBy } from "../../core/collections.ts";
import type { InboxItem, InboxKind } from "../../core/ports/inbox.ts";
import type { Transaction } from "../../core/ports/store.ts";
import { type Checkpoint, isOfCodingAgent, readTraces } from "./conversations.ts";
import { Counts } from "./counts.ts";
import { pack, unpack } from "./packing.ts";
import { type Published, publishChanges } from "./publish.ts";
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

/** Publishes what the spans that have been filed under conversations change. */
export const onSpansFiled: TimerHandler = async (tx, { clock }, conversations) => {
  await tx.lock("published", conversations);
  const itemsOf = async (kind: InboxKind) =>
    groupBy(await tx.inbox.ofBatches(kind, conversations), ({ batch }) => batch);
  const [filed, seals] = [await itemsOf("filed"), await itemsOf("seal")];
  for (const id of conversations)
    await new FiledSpans(tx, id, clock.now()).read(filed.get(id) ?? [], seals.get(id) ?? []);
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
  ) {}

  async read(filed: readonly InboxItem[], stored: readonly InboxItem[]): Promise<void> {
    const { seal, open = [] }: { seal?: Seal; open?: string[] } = Object.fromEntries(
      stored.map(({ id, body }) => [id, JSON.parse(body)]),
    );
    const wasOpen = new Set(open);
    if (seal && filed.every(({ id, body }) => body !== GROWN || wasOpen.has(id))) {
      const items = await this.tx.inbox.ofBatches("span", distinct([...open, ...filed.map(({ id }) => id)]));
      const own = items.filter(({ conversation }) => conversation === this.conversation);
      if (await this.#publish(windowOf(own, seal))) return;
    }
    await this.#publish(windowOf(await this.tx.inbox.ofConversation("span", this.conversation)));
  }

  /** Resolves to false, and has changed nothing, if the spans do not follow the seal. */
  async #publish(window: Window): Promise<boolean> {
    const { tx, conversation } = this;
    const { seal, items } = window;
    const spans = [...items.keys()];
    const { transcript, follow } = await this.#counting(seal, (before) =>
      readTraces(spans, new Counts(before), seal?.checkpoint),
    );
    if (seal && !follow) return false;

    const lists = await tx.inbox.ofBatch("published", conversation, seal && [UNSEALED]);
    const parts = lists.filter(({ id }) => id.startsWith(PART)).sort((a, b) => (a.id < b.id ? -1 : 1));
    const before: Published = [...parts, ...lists.filter(({ id }) => id === UNSEALED)].flatMap(({ body }) =>
      JSON.parse(body),
    );
    const steps = await withoutTranscribed(tx, conversation, transcript.steps);
    const published = await publishChanges(tx, before, { v: 1, conversation, ...transcript, steps });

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
      await this.#repack(window, cut.sealed, window.context);
      await this.#save("count", counts);
      await this.#save("seal", [["seal", next]]);
      await this.#save("published", [[part, published.filter(([id]) => cut.steps.has(id))]]);
    }
    const open = cut?.open ?? spans;
    await this.#repack(window, open, cut?.context ?? window.context);
    if (cut || seal) await this.#save("seal", [["open", distinct(open.map(({ trace }) => trace))]]);
    if (cut || published !== before || parts.length > 0)
      await this.#save("published", [[UNSEALED, published.filter(([id]) => !cut?.steps.has(id))]]);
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

  #repack({ items }: Window, spans: readonly Span[], context: readonly Span[]): Promise<void> {
    const changed = [...pack(spans, context)].flatMap(([span, body]) => {
      const item = items.get(span);
      return item && item.body !== body ? { ...item, body } : [];
    });
    return this.tx.inbox.save("span", changed);
  }

  #save(kind: InboxKind, values: Iterable<readonly [id: string, value: unknown]>): Promise<void> {
    const { conversation, now } = this;
    const shared = { batch: conversation, conversation, receivedAt: now };
    const items = Array.from(values, ([id, value]) => ({ ...shared, id, body: JSON.stringify(value) }));
    return this.tx.inbox.save(kind, items);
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
