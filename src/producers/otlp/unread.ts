import { z } from "zod";
import type { Services } from "../../consumers/services.ts";
import { DAY_MS } from "../../core/budgets/budget.ts";
import { groupBy } from "../../core/collections.ts";
import type { Tables, Transaction } from "../../core/ports/store.ts";
import { isoTime } from "../../core/run/run.ts";
import type { WireSpan } from "./request.ts";
import { isCodexCall, type Span } from "./span.ts";
import { asText } from "./utterances.ts";

/** Why a span or a log record gave nothing (`isLost`), or no words to judge. */
export const CAUSES = {
  malformed: { isLost: true, why: "a span or log record cannot be read; the server's log says why" },
  unknown_span: {
    isLost: true,
    why: "a span names a model, but has no messages or usage under the GenAI, OpenInference or AI SDK conventions",
  },
  codex_span: { isLost: true, why: "Codex's spans name no session; send its log events, with otel.exporter" },
  unknown_event: { isLost: true, why: "a gen_ai event has a name that is not known, and no messages" },
  empty_event: { isLost: true, why: "a gen_ai event has no messages or usage; turn on the capture of content" },
  no_session: {
    isLost: true,
    why: "a coding agent's event names no session; do not set OTEL_METRICS_INCLUDE_SESSION_ID to false",
  },
  unclear_evaluation: {
    isLost: true,
    why: "an evaluation does not say whether it is good or bad; set gen_ai.evaluation.score.label to pass or fail",
  },
  unplaced_evaluation: {
    isLost: true,
    why: "an evaluation names no conversation; emit it in the span that it is of, or set gen_ai.conversation.id or gen_ai.response.id",
  },
  unmatched_evaluation: {
    isLost: true,
    why: "an evaluation is of a span or a response that is not known; set gen_ai.conversation.id on it",
  },
  no_messages: {
    isLost: false,
    why: "a model call has usage but no messages; unless they are sent apart as log events, turn on the capture of content",
  },
  hidden_prompt: {
    isLost: false,
    why: "a coding agent hid the prompt; set OTEL_LOG_USER_PROMPTS=1 for Claude Code, or otel.log_user_prompt for Codex",
  },
} as const;
export type Cause = keyof typeof CAUSES;

const MODEL_KEY = /^(gen_ai\.(request|response)\.model|llm\.(request\.)?model(_name)?|ai\.model\.id|.*\.model\.name)$/;
const NO_CHAT = /embed|rerank|create_agent/i;

/** The cause for each span of a request that stands for a model call, where its trace has nothing that can be judged. */
export function causesIn(wires: readonly WireSpan[], spans: readonly Span[]): Cause[] {
  const read = wires.flatMap((wire, index) => (spans[index] ? [{ wire, span: spans[index] }] : []));
  return [...groupBy(read, ({ span }) => span.trace).values()].flatMap((own) => {
    // One call is often reported by several spans, of which one has the messages or the usage.
    const speaks = ({ role, input, output }: Span) => role !== "tool" && input.length + output.length > 0;
    if (own.some(({ span }) => span.role === "evaluator" || speaks(span))) return [];
    const isCounted = own.some(({ span }) => span.usage);
    return own.flatMap(({ wire: { attributes }, span }): Cause[] => {
      if (isCodexCall(attributes)) return ["codex_span"];
      const kinds = ["gen_ai.operation.name", "openinference.span.kind", "ai.operationId"].map(
        (key) => attributes[key],
      );
      if (span.error || span.isAlsoLogged || NO_CHAT.test(asText(kinds))) return [];
      if (span.usage) return span.role === "model" ? ["no_messages"] : [];
      const namesModel = span.role === "other" && Object.keys(attributes).some((key) => MODEL_KEY.test(key));
      return !isCounted && (span.role === "model" || namesModel) ? ["unknown_span"] : [];
    });
  });
}

const BATCH = "otlp";
const Count = z.object({ requests: z.int(), items: z.int(), since: z.number(), last: z.number() });

/** The counts of the causes that were last seen within a day. */
async function countsOf({ inbox }: Tables, now: number) {
  const rows = await inbox.ofBatch("unread", BATCH);
  const counts = rows.map(({ id, body }) => [id, Count.parse(JSON.parse(body))] as const);
  return new Map(counts.filter(([, { last }]) => now - last < DAY_MS));
}

/** Counts one request under each of its causes. */
export async function countUnread({ store, clock }: Services, causes: readonly Cause[]): Promise<void> {
  if (causes.length > 0) await store.transaction((tx) => countUnreadIn(tx, causes, clock.now()));
}

/** The same, within a transaction. */
export async function countUnreadIn(tx: Transaction, causes: readonly Cause[], now: number): Promise<void> {
  await tx.lock("trace", [BATCH]);
  const counts = await countsOf(tx, now);
  const rows = [...groupBy(causes, (cause) => cause)].map(([id, own]) => {
    const { requests = 0, items = 0, since = now } = counts.get(id) ?? {};
    const body = JSON.stringify({ requests: requests + 1, items: items + own.length, since, last: now });
    return { batch: BATCH, id, conversation: undefined, receivedAt: now, body };
  });
  await tx.inbox.save("unread", rows);
}

/** How many requests were answered with a partial success, by cause. A cause is dropped a day after it was last seen. */
export async function unreadRequests({ store, clock }: Services) {
  const counts = await countsOf(store, clock.now());
  return Object.entries(CAUSES).flatMap(([cause, { why }]) => {
    const count = counts.get(cause);
    return count ? [{ cause, why, ...count, since: isoTime(count.since), last: isoTime(count.last) }] : [];
  });
}
