import { distinct, groupBy } from "../../core/collections.ts";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { derivedId } from "../../core/digest.ts";
import { fieldsOf, unquoted } from "../../core/json.ts";
import { wordsOf } from "../claude-code/words.ts";
import type { AgentEvent } from "./agent-events.ts";
import type { Span } from "./span.ts";
import { observedAt } from "./stream.ts";

/** How the id of every step that is made from a coding agent's events starts. */
export const EVENT_STEP = "event/";

type Logged = Pick<Span, "id" | "start" | "end"> & AgentEvent;
type Tool = Extract<Logged, { kind: "tool" }>;
type Placed = [at: number, step: RecordedStep];

const idOf = ({ id }: Pick<Span, "id">): string => EVENT_STEP + id;
const streamOf = ({ agent }: Logged) => agent && `agent-${derivedId(agent.id).slice(0, 12)}`;

/** The steps that a coding agent's events show. Its spans, if it sent them too, add only what its tools returned. */
export function sessionSteps(spans: readonly Span[]): RecordedStep[] {
  const once = new Map(spans.flatMap(({ id, start, end, event }) => (event ? [[id, { event, start, end }]] : [])));
  const events = Array.from(once, ([id, { event, start, end }]) => ({ ...event, id, start, end })).sort(
    (a, b) => a.end - b.end || (a.sequence ?? 0) - (b.sequence ?? 0) || (a.id < b.id ? -1 : 1),
  );
  const outputs = new Map(spans.flatMap(({ output }) => output.map(({ id, text }) => [id, text])));
  const logged = withRefusalsJoined(events);
  const placed = [
    ...subAgentStarts(logged),
    ...[...groupBy(logged, streamOf)].flatMap(([stream, own]) =>
      streamSteps(own, outputs).map(([at, step]): Placed => [at, { ...step, stream }]),
    ),
  ];
  return placed.sort(([a], [b]) => a - b).map(([, step]) => step);
}

/** A call that was refused may be logged twice: as the decision, and as a result. */
function withRefusalsJoined(events: readonly Logged[]): Logged[] {
  const byUse = groupBy(events, (event) => (event.kind === "tool" && event.use ? `use/${event.use}` : event.id));
  return [...byUse.values()].flatMap((own): Logged[] => {
    const [first, second] = own;
    const isPair = own.length === 2 && first?.kind === "tool" && second?.kind === "tool" && first.isDecision;
    return isPair ? [{ ...second, id: first.id, refused: first.refused }] : own;
  });
}

function streamSteps(events: readonly Logged[], outputs: ReadonlyMap<string | undefined, string>): Placed[] {
  const turns = turnsOf(events.filter(({ errand }) => !errand));
  const errands = events.flatMap((event) => (event.errand && event.kind === "call" ? [callStep(event)] : []));
  return [...turns.flatMap((turn) => turnSteps(turn, outputs)), ...errands];
}

function turnsOf(events: readonly Logged[]): Logged[][] {
  let turn = 0;
  return [...groupBy(events, ({ kind }) => (kind === "prompt" ? ++turn : turn)).values()];
}

function turnSteps(events: readonly Logged[], outputs: ReadonlyMap<string | undefined, string>): Placed[] {
  const calls = events.filter(({ kind }) => kind === "call");
  // Durations are rounded, so they may reach back past the prompt.
  const opened = events[0]?.kind === "prompt" ? events[0].end : 0;
  let ended = 0;
  return events
    .flatMap((event): Placed[] => {
      const [before, after] = [calls[ended - 1], calls[ended]];
      const own = { id: idOf(event), ...observedAt(event.end) };
      switch (event.kind) {
        case "prompt":
          return promptSteps(event.text, own, calls.length > 0).map((step) => [event.end, step]);
        case "call":
          ended += 1;
          return [callStep(event)];
        case "reply": {
          // Claude Code logs a reply just after its call ends, and Codex just before.
          const call = after && (!before || after.end - event.end < event.end - before.end) ? after : before;
          const step = { ...own, kind: "reply", text: event.text, call: call && idOf(call) } as const;
          return [[call ? call.start + JUST_AFTER : event.end, step]];
        }
        case "tool":
          // A tool may run, and even end, while the model's answer is still streaming.
          return toolSteps(event, after && after.start < event.start ? after : before, outputs.get(event.use));
        default:
          return [[event.end, { ...own, kind: "error", text: event.text }]];
      }
    })
    .map(([at, step]) => [Math.max(at, opened), step]);
}

/** Less than the millisecond to which events are timed. */
const JUST_AFTER = 0.1;

/** A slash command is a request only if the agent then works on it. */
function promptSteps(text: string, own: { id: string }, isWorkedOn: boolean): RecordedStep[] {
  return wordsOf(text).map((words, index) => {
    const step = { ...own, id: `${own.id}/${index}`, text: words.text };
    if (words.kind === "context") return { ...step, kind: "context", name: words.name };
    if (words.kind === "interrupt") return { ...step, kind: "interrupt" };
    const isCommand = words.kind === "command" || /^\/[\w:-]+(\s|$)/.test(words.text);
    return isCommand && !isWorkedOn ? { ...step, kind: "context", name: "command" } : { ...step, kind: "input" };
  });
}

function callStep(event: Extract<Logged, { kind: "call" }>): Placed {
  const { start, model, read } = event;
  return [start, { id: idOf(event), kind: "model_call", model, ...read, ...observedAt(start) }];
}

function toolSteps(event: Tool, call: Logged | undefined, output: string | undefined): Placed[] {
  const { start, end, name, failed, refused, text = (event.use && output) || undefined } = event;
  const [id, input] = [idOf(event), unquoted(event.input) || undefined];
  const at = Math.max(start, call ? call.start + 2 * JUST_AFTER : 0);
  return [
    [at, { id, kind: "tool_call", name, input, call: call && idOf(call), ...observedAt(start) }],
    [Math.max(at, end), { id: `${id}/result`, kind: "tool_result", of: id, text, failed, refused, ...observedAt(end) }],
  ];
}

/** No event names the call that started a sub-agent, so it is known only where one such call alone was running. */
function subAgentStarts(events: readonly Logged[]): Placed[] {
  const tools = events.filter(
    (event): event is Tool => event.kind === "tool" && /^(Agent|Task)$/.test(event.name ?? ""),
  );
  return [...groupBy(events, streamOf)].flatMap(([child, own]): Placed[] => {
    const [first] = own;
    if (!child || !first) return [];
    const at = own.reduce((earliest, { start }) => Math.min(earliest, start), first.start);
    const running = tools.filter((tool) => tool.start <= at && at <= tool.end && streamOf(tool) !== child);
    const tool = running.length === 1 ? running[0] : undefined;
    const { prompt } = fieldsOf(unquoted(tool?.input));
    const name = own.find(({ agent }) => agent?.name)?.agent?.name;
    const id = EVENT_STEP + child;
    const start: RecordedStep = {
      id,
      kind: "stream_start",
      child,
      name,
      of: tool && idOf(tool),
      stream: tool && streamOf(tool),
    };
    const told: RecordedStep[] =
      typeof prompt === "string" ? [{ id: `${id}/input`, kind: "input", stream: child, text: prompt }] : [];
    return [start, ...told].map((step) => [at, step]);
  });
}

const FEES = "web searches (a coding agent's telemetry does not count them)";

/**
 * A coding agent's steps, with the calls that searched the web made a lower bound. Its telemetry shows that a search tool
 * ran, but not how many searches were billed. Claude Code's tool follows the call that asked for it, and Codex's is logged
 * before its call ends.
 */
export function withSearchFeesNoted(steps: readonly RecordedStep[]): RecordedStep[] {
  const failed = new Set(steps.flatMap((step) => (step.kind === "tool_result" && step.failed ? step.of : [])));
  const searched = new Set<RecordedStep | undefined>();
  const latest = new Map<string | undefined, RecordedStep>();
  const waiting = new Set<string | undefined>();
  for (const step of steps) {
    const { stream } = step;
    if (step.kind === "model_call") {
      latest.set(stream, step);
      if (waiting.delete(stream)) searched.add(step);
    } else if (step.kind === "tool_call" && !failed.has(step.id)) {
      if (step.name === "WebSearch" && latest.has(stream)) searched.add(latest.get(stream));
      else if (step.name === "WebSearch" || step.name === "web_search") waiting.add(stream);
    }
  }
  return steps.map((step) =>
    step.kind === "model_call" && searched.has(step) && !step.web_searches
      ? { ...step, unread: distinct([...(step.unread ?? []), FEES]) }
      : step,
  );
}
