import { groupBy, memoized } from "../../core/collections.ts";
import type { Span } from "./span.ts";

/** How far up a trace anything is looked for. It also ends a cycle of parents. */
const MAX_DEPTH = 256;

/** The spans of one trace that have arrived so far. */
export class Tree {
  /** By start, and a span before those inside it. A span that was sent twice is here once. */
  readonly spans: readonly Span[];
  readonly #byId: ReadonlyMap<string | undefined, Span>;

  constructor(spans: Iterable<Span>) {
    this.#byId = new Map(Array.from(spans, (span) => [span.id, span]));
    const unique = [...this.#byId.values()];
    const progressOf = progressIn(unique);
    // Spans that only hold others come first, the outermost before the rest.
    const stageOf = memoized((span: Span) => progressOf(span) ?? this.above(span).length - MAX_DEPTH - 1);
    this.spans = unique.sort(
      (a, b) => a.start - b.start || stageOf(a) - stageOf(b) || a.end - b.end || (a.id < b.id ? -1 : 1),
    );
  }

  /** A span's ancestors, the nearest first. */
  above(span: Span): Span[] {
    const ancestors: Span[] = [];
    for (let at = this.#byId.get(span.parent); at && at !== span && ancestors.length < MAX_DEPTH; ) {
      ancestors.push(at);
      at = this.#byId.get(at.parent);
    }
    return ancestors;
  }

  /** Whether the span's ancestors have all arrived, so that nothing can still change what it belongs to. */
  isRooted(span: Span): boolean {
    return (this.above(span).at(-1) ?? span).parent === undefined;
  }

  /**
   * The conversation of each span that shows an agent's work, and of the spans above it: the one that it or its nearest
   * ancestor names, else the first that the trace names, else the trace itself. An evaluator's work belongs to none.
   */
  owners(): Map<Span, string> {
    const lines = this.spans
      .filter(({ role }) => role !== "feedback")
      .map((span) => [span, ...this.above(span)] as const)
      .filter((line) => !line.some(({ role }) => role === "evaluator"));
    const named = lines.find(([span]) => span.conversation)?.[0].conversation;
    const owners = new Map<Span, string>();
    // Messages that were logged beside a trace's model spans, and not for one, only repeat them.
    const hasCalls = this.spans.some(({ role }) => role === "model");
    const showsWork = ([span, parent]: (typeof lines)[number]): boolean =>
      span.role === "messages" ? !parent || parent.role === "model" || !hasCalls : span.role !== "other";
    for (const line of lines.filter(showsWork)) {
      const owner = line.find((span) => span.conversation)?.conversation ?? named ?? line[0].trace;
      for (const span of line) if (!owners.has(span)) owners.set(span, owner);
    }
    // An evaluation joins the work that it is of. It makes no conversation out of a trace that shows none.
    const [first] = owners.values();
    for (const span of this.spans.filter(({ role }) => role === "feedback")) {
      const owner = [span, ...this.above(span)].map((at) => owners.get(at) ?? at.conversation).find(Boolean) ?? first;
      if (owner !== undefined) owners.set(span, owner);
    }
    return owners;
  }
}

/**
 * How far into the exchange a model or tool span is, which orders those that start together: some SDKs time a start
 * only to the millisecond. A call with more history is later, and a tool runs just after the call that asked for it.
 */
function progressIn(spans: readonly Span[]): (span: Span) => number | undefined {
  const requests = spans.flatMap((span) =>
    span.output.filter(({ kind }) => kind === "tool_call").map((asked) => ({ span, asked })),
  );
  const byId = groupBy(requests, ({ asked }) => asked.id ?? "");
  const byName = groupBy(requests, ({ asked }) => asked.name);
  return ({ role, input, name, start }) => {
    if (role !== "tool") return role === "model" ? input.length : undefined;
    const id = input[0]?.id;
    const askers = (id && byId.get(id)) || (byName.get(name) ?? []);
    return askers.reduce((most, { span }) => (span.start <= start ? Math.max(most, span.input.length + 0.5) : most), 0);
  };
}

/** What a trace is ordered by: when it began, then how much history its first call had, then its id. */
export type Rank = [start: number, history: number, trace: string];

export const rankOf = memoized(({ spans }: Tree): Rank => {
  const history = spans.find(({ role }) => role === "model")?.input.length ?? 0;
  return [spans[0]?.start ?? 0, history, spans[0]?.trace ?? ""];
});

export const byRank = (a: Rank, b: Rank): number => a[0] - b[0] || a[1] - b[1] || (a[2] < b[2] ? -1 : 1);

/** Spans as traces, in the order that they began. */
export function treesOf(spans: Iterable<Span>): Tree[] {
  const trees = Array.from(groupBy(spans, (span) => span.trace).values(), (own) => new Tree(own));
  return trees.sort((a, b) => byRank(rankOf(a), rankOf(b)));
}
