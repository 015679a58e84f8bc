import { groupBy } from "../../core/collections.ts";
import { type Attributes, MAIN, type RecordedStep } from "../../core/conversation/round.ts";
import { derivedId } from "../../core/digest.ts";
import { openingOf } from "../../core/navigation/hiding.ts";
import { sessionSteps, withSearchFeesNoted } from "./agent-session.ts";
import { Counts } from "./counts.ts";
import { isExchange, withLoggedMessages } from "./events.ts";
import { evaluationsOf, withFeedback } from "./feedback.ts";
import { type Span, tagOf } from "./span.ts";
import { type SavedStream, Stream } from "./stream.ts";
import { byRank, type Rank, rankOf, type Tree, treesOf } from "./tree.ts";
import { workIn } from "./work.ts";

const TITLE_BYTES = 120;

export function spansByConversation(spans: Iterable<Span>): Map<string, Span[]> {
  const trees = treesOf(spans);
  const owned = trees.flatMap((tree) => [...tree.owners()]);
  const callsOf = groupBy(owned, ([span]) => evaluationsOf(span));
  for (const span of trees.flatMap((tree) => tree.spans)) {
    const owner = callsOf.get(span.trace)?.[0]?.[1];
    if (owner !== undefined) owned.push([span, owner]);
  }
  return new Map([...groupBy(owned, ([, owner]) => owner)].map(([id, own]) => [id, own.map(([span]) => span)]));
}

/** What some spans of a conversation say. */
export interface SpanTranscript {
  steps: RecordedStep[];
  attributes: Attributes;
  title: string | undefined;
}

/** With the counts, all that later traces need of earlier ones. It does not grow with their number. */
export interface Checkpoint extends Omit<SpanTranscript, "steps"> {
  main: SavedStream;
  last: Rank | undefined;
  endsInError: boolean;
}

/** Whether a span is a coding agent's, whose session is always read whole. */
export const isOfCodingAgent = ({ event, isAlsoLogged }: Span): boolean => Boolean(event ?? isAlsoLogged);

/** What one conversation's spans say. The order in which they are given makes no difference. */
export function transcriptOf(spans: readonly Span[]): SpanTranscript {
  return readTraces(spans, new Counts()).transcript;
}

/**
 * Reads whole traces, perhaps from the checkpoint of others. If they `follow` those, then the steps of both readings are
 * the steps of one reading of them all, but for where feedback stands.
 */
export function readTraces(spans: readonly Span[], counts: Counts, from?: Checkpoint) {
  const before: RecordedStep[] = from?.endsInError ? [{ id: "", kind: "error" }] : [];
  const written = [...before, ...sessionSteps(spans)];
  const isLogged = written.some(({ kind }) => kind === "model_call");
  const main = new Stream(MAIN, written, counts, from?.main);
  const attributes = { ...from?.attributes };
  const work = spans.filter(({ role, isAlsoLogged }) => role !== "feedback" && !(isLogged && isAlsoLogged));
  const ends = new Map<string, string>();
  const trees = treesOf(withLoggedMessages(work));
  for (const tree of trees) {
    const first = written.length;
    writeTrace(tree, main, written);
    const [[root], last] = [tree.spans, written[Math.max(first, written.length - 1)]];
    if (root && last) ends.set(root.trace, last.id);
    // The outermost service comes first, and it is the one that the person spoke to.
    for (const span of tree.spans.toReversed()) Object.assign(attributes, span.attributes);
  }
  const own = written.slice(before.length);
  const opening = own.find((step) => step.kind === "input" && step.stream === undefined);
  const title = from?.title ?? (opening?.kind === "input" ? openingOf(opening.text ?? "", TITLE_BYTES) : undefined);
  const isCodingAgent = spans.some(isOfCodingAgent);
  const steps = withFeedback(isCodingAgent ? withSearchFeesNoted(own) : own, spans, ends);

  const ranks = trees.map(rankOf);
  const isInOrder = !from?.last || !ranks[0] || byRank(from.last, ranks[0]) < 0;
  const isTied = countResponses(spans, counts);
  return {
    transcript: { steps, attributes, title },
    follow: isInOrder && !isTied && !isCodingAgent && !main.reachesBack,
    checkpoint: (): Checkpoint => ({
      attributes,
      title,
      main: main.save(),
      last: ranks.at(-1) ?? from?.last,
      endsInError: written.at(-1)?.kind === "error",
    }),
  };
}

/** An evaluation or a logged call may name a response in any trace. Says whether that ties these spans to earlier ones. */
function countResponses(spans: readonly Span[], counts: Counts): boolean {
  const responses = spans.flatMap((span) =>
    span.response ? { id: derivedId(span.response).slice(0, 16), names: span.feedback || isExchange(span) } : [],
  );
  const isTied = responses.some(({ id, names }) => counts.of(`named/${id}`) || (names && counts.of(`given/${id}`)));
  for (const { id, names } of responses) counts.add(`${names ? "named" : "given"}/${id}`);
  return isTied;
}

function writeTrace(tree: Tree, main: Stream, steps: RecordedStep[]): void {
  const work = workIn(tree);
  const hosted = groupBy(work, ({ host }) => host);

  const writeStream = (stream: Stream, host: Span | undefined): void => {
    const own = hosted.get(host) ?? [];
    hosted.delete(host);
    const agents: Span[] = [];
    const concludeBefore = (time: number): void => {
      for (let last = agents.at(-1); last && last.end < time; last = agents.at(-1))
        stream.conclude(agents.pop() ?? last);
    };
    for (const piece of own) {
      const { span } = piece;
      concludeBefore(span.start);
      if (span.role === "tool") writeTool(stream, span);
      else stream.hear(piece);
      if (piece.isCall) stream.call(span);
      if (span.role === "agent") agents.push(span);
    }
    concludeBefore(Number.POSITIVE_INFINITY);
  };

  const writeTool = (stream: Stream, span: Span): void => {
    const of = stream.run(span);
    const inner = hosted.get(span);
    if (inner) {
      const child = tagOf(span);
      const name = inner.find((piece) => piece.span.role === "agent" && piece.span.name)?.span.name ?? span.name;
      steps.push({ id: `start/${child}`, kind: "stream_start", stream: stream.name, child, of, name });
      writeStream(new Stream(child, steps), span);
    }
    stream.finish(of);
  };

  writeStream(main, undefined);
  // A sub-agent whose tool span was not written, as in a cycle of parents, still cost what it cost.
  for (const host of hosted.keys()) if (host) writeStream(new Stream(tagOf(host), steps), host);
}
