import { groupBy } from "../../core/collections.ts";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { derivedId, digestOf } from "../../core/digest.ts";
import { oneLine } from "../../core/text.ts";
import type { WireSpan } from "./request.ts";
import { isPlaced } from "./request.ts";
import { byStart, conversationOf, type Span, tagOf } from "./span.ts";
import { observedAt } from "./stream.ts";
import type { Cause } from "./unread.ts";
import { asName, asText } from "./utterances.ts";
import type { Values } from "./values.ts";

/** The event that holds what someone thought of a response. */
export const EVALUATION_EVENT = "gen_ai.evaluation.result";

type Feedback = NonNullable<Span["feedback"]>;

/** An evaluation as it was sent, with the span that it was emitted in. */
type Evaluation = Pick<WireSpan, "traceId" | "spanId" | "attributes" | "resource"> & { time: number };

const GOOD =
  "positive|pass(ed)?|success|(thumbs? ?)?up|liked?|good|correct|relevant|helpful|accepted|approved|merged|👍";
const BAD =
  "negative|fail(ed|ure)?|(thumbs? ?)?down|disliked?|bad|incorrect|wrong|irrelevant|unhelpful|rejected|reverted|👎";
const POSITIVE = new RegExp(`^(${GOOD})$`);
const NEGATIVE = new RegExp(`^(${BAD}|not (${GOOD}))$`);
/** A 1 is good news of `correctness` and bad news of `toxicity`, so a bare number is read only under such a name. */
const MORE_IS_BETTER = /\b(feedback|thumbs?|vote|correct(ness)?|success|passed|helpful)\b/;
/** Under `thumbs_down` or `not_helpful`, a 1 is bad news, and a 0 is none. */
const REVERSED = new RegExp(`\\b(${BAD}|not)\\b`);
const BOTH_WAYS = /\b(up|pass|good)(\/| (or )?)(down|fail|bad)\b/;
const ANSWERS = new Map<string, Feedback["value"]>([
  ...["1", "true", "yes"].map((answer) => [answer, "positive"] as const),
  ...["0", "-1", "false", "no"].map((answer) => [answer, "negative"] as const),
]);

const wordsOf = (value: unknown): string =>
  asText(value)
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .replace(/(?<=.)[\s_.-]+/g, " ")
    .trim();

function valueIn(values: Values): Feedback["value"] | undefined {
  const label = wordsOf(values["gen_ai.evaluation.score.label"]);
  if (POSITIVE.test(label)) return "positive";
  if (NEGATIVE.test(label)) return "negative";
  const name = wordsOf(values["gen_ai.evaluation.name"]);
  if (!MORE_IS_BETTER.test(name)) return undefined;
  const answer = ANSWERS.get(label || asText(values["gen_ai.evaluation.score.value"]));
  if (!REVERSED.test(name.replace(BOTH_WAYS, ""))) return answer;
  return answer === "positive" ? "negative" : undefined;
}

const traceAbout = (response: string): string => derivedId("response", response);

/** The trace that is made up for the evaluations that name this span's response, and no span or conversation. */
export const evaluationsOf = ({ response, feedback }: Span): string | undefined =>
  response && !feedback ? traceAbout(response) : undefined;

/** An evaluation as a span inside the one that it is of, or why it is lost. Assize's own, or one with no result, is neither. */
export function readEvaluation({ traceId, spanId, attributes, resource, time }: Evaluation): Span | Cause | undefined {
  const isOwn = resource["service.name"] === "assize" || "assize.run.id" in attributes;
  const hasResult = ["label", "value"].some((key) => attributes[`gen_ai.evaluation.score.${key}`] !== undefined);
  if (isOwn || !hasResult || attributes["error.type"]) return undefined;
  const value = valueIn(attributes);
  if (!value) return "unclear_evaluation";
  const conversation = conversationOf(attributes, resource);
  const isInSpan = isPlaced({ traceId, spanId });
  const response = asName(attributes["gen_ai.response.id"]);
  if (!isInSpan && !conversation && !response) return "unplaced_evaluation";

  const name = asText(attributes["gen_ai.evaluation.name"]).toWellFormed();
  const source = oneLine(name.replace(/\p{Cc}/gu, " "), 200) || "evaluation";
  const feedback = { source, value, text: asText(attributes["gen_ai.evaluation.explanation"]) || undefined };
  const id = digestOf([traceId, spanId, conversation, response, time, feedback]).slice(0, 16);
  const own = response && !conversation ? traceAbout(response) : derivedId(id);
  const place = isInSpan ? { trace: traceId, parent: spanId } : { trace: own, parent: undefined };
  const nothing = { attributes: {}, input: [], output: [] };
  return { ...place, id, start: time, end: time, role: "feedback", conversation, response, feedback, ...nothing };
}

/** The evaluations that were added to spans as span events, as SDKs without a logs API do. */
export function readSpanEvaluations(wires: readonly WireSpan[]): { spans: Span[]; causes: Cause[] } {
  const read = wires.flatMap((wire) =>
    wire.events.flatMap(({ name, attributes }) =>
      name === EVALUATION_EVENT ? (readEvaluation({ ...wire, attributes, time: wire.endTimeUnixNano }) ?? []) : [],
    ),
  );
  return {
    spans: read.filter((one) => typeof one !== "string"),
    causes: read.filter((one) => typeof one === "string"),
  };
}

/**
 * A conversation's steps with its evaluations among them, each before the first input or model call that came after it.
 * One is about the model call that it names or was emitted in, else about the last step of its trace, which `ends` gives.
 */
export function withFeedback(
  steps: readonly RecordedStep[],
  spans: readonly Span[],
  ends: ReadonlyMap<string, string>,
): RecordedStep[] {
  const evaluations = [...new Map(spans.filter(({ feedback }) => feedback).map((span) => [span.id, span])).values()];
  if (evaluations.length === 0) return [...steps];
  const written = new Set(steps.map(({ id }) => id));
  const calls = spans.filter((span) => written.has(`call/${tagOf(span)}`)).sort(byStart);
  const byResponse = groupBy(calls, ({ response }) => response);
  const waiting = evaluations.sort((a, b) => b.start - a.start || (a.id < b.id ? 1 : -1));

  const stepOf = (span: Span): RecordedStep[] => {
    const [named] = (span.response && byResponse.get(span.response)) || [];
    const call = `call/${tagOf(named ?? { ...span, id: span.parent ?? "" })}`;
    const about = written.has(call) ? call : ends.get(span.trace);
    const { feedback, id, start } = span;
    return feedback ? [{ id: `feedback/${id}`, kind: "feedback", ...feedback, about, ...observedAt(start) }] : [];
  };
  const takeBefore = (time: number): RecordedStep[] =>
    waiting
      .splice(waiting.findLastIndex(({ start }) => start >= time) + 1)
      .reverse()
      .flatMap(stepOf);
  const placed = steps.flatMap((step) =>
    step.time && (step.kind === "input" || step.kind === "model_call")
      ? [...takeBefore(Date.parse(step.time)), step]
      : step,
  );
  return [...placed, ...takeBefore(Number.POSITIVE_INFINITY)];
}
