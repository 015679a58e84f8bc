import { memoized } from "../../core/collections.ts";
import { digestOf } from "../../core/digest.ts";
import { byStart, placeOf, type Span } from "./span.ts";
import type { Utterance } from "./utterances.ts";

/** A span as it is stored. An utterance that another span of its conversation holds is there only as its digest. */
type Packed = Omit<Span, "input"> & {
  /** Its input starts with so many utterances of an earlier span's, which `input` then leaves out. */
  resends?: [span: string, count: number] | undefined;
  input: (Utterance | string)[];
};

const nameOf = memoized(({ kind, text, id, name }: Utterance) => digestOf([kind, text, id, name]).slice(0, 16));

/**
 * One conversation's spans as JSON, with resent history kept once. Else the store would grow by its square. What the spans
 * of `stored` hold is left out too, so they must be there to unpack these.
 */
export function pack(spans: readonly Span[], stored: readonly Span[] = []): Map<Span, string> {
  const held = new Set<string>();
  const endingIn = new Map<string, Span>();
  for (const span of stored.toSorted(byStart)) {
    for (const utterance of span.input) held.add(nameOf(utterance));
    const last = span.input.at(-1);
    if (last) endingIn.set(nameOf(last), span);
  }
  const bodies = new Map<Span, string>();
  for (const span of spans.toSorted(byStart)) {
    const known = span.input.findLast((utterance) => endingIn.has(nameOf(utterance)));
    const earlier = known && endingIn.get(nameOf(known));
    const count = earlier && byStart(earlier, span) < 0 ? sharedStart(span.input, earlier.input) : 0;
    const input = span.input.slice(count).map((utterance) => {
      const name = nameOf(utterance);
      if (held.has(name)) return name;
      held.add(name);
      return utterance;
    });
    const packed: Packed = { ...span, input, resends: earlier && count > 0 ? [placeOf(earlier), count] : undefined };
    bodies.set(span, JSON.stringify(packed));
    const last = span.input.at(-1);
    if (last) endingIn.set(nameOf(last), span);
  }
  return bodies;
}

function sharedStart(one: readonly Utterance[], other: readonly Utterance[]): number {
  const differs = one.findIndex((utterance, index) => {
    const rival = other[index];
    return utterance !== rival && (!rival || nameOf(utterance) !== nameOf(rival));
  });
  return differs === -1 ? one.length : differs;
}

/** Stored spans, in the order given, with the utterances that they hold between them. */
export function unpack(bodies: readonly string[]): Span[] {
  const packed = bodies.map((body): Packed => JSON.parse(body));
  const whole = packed.flatMap(({ input }) => input.filter((item) => typeof item !== "string"));
  const held = new Map(whole.map((utterance) => [nameOf(utterance), utterance]));
  const inputs = new Map<string, Utterance[]>();
  for (const span of packed.toSorted(byStart)) {
    const [earlier = "", count = 0] = span.resends ?? [];
    const own = span.input.flatMap((item) => (typeof item === "string" ? (held.get(item) ?? []) : item));
    inputs.set(placeOf(span), (inputs.get(earlier) ?? []).slice(0, count).concat(own));
  }
  return packed.map(({ resends: _resends, ...span }) => ({ ...span, input: inputs.get(placeOf(span)) ?? [] }));
}
