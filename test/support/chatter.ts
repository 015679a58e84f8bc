import { diceOf } from "./dice.ts";

// Long conversations as spans that have been read, for tests of how they are stored.

const START = Date.parse("2026-10-19T14:00:00Z");
const said = (kind, text, more = {}) => ({ kind, text, ...more });
const USAGE = { in: 100, out: 10, cache_read: 0, cache_write: 0 };

function spanOf(trace, id, role, start, more = {}) {
  const at = START + start;
  const nothing = { parent: undefined, conversation: undefined, attributes: {}, input: [], output: [] };
  return { trace, id, role, start: at, end: at + 5, ...nothing, ...more };
}

/** A trace for each turn: a call that resends the turns before it, up to `remembered`, and its agent span. */
export function plainTurns(conversation, count, remembered = count) {
  const history = [];
  return Array.from({ length: count }, (_, turn) => {
    const [trace, start] = [`${conversation}-${(turn * 7919) % 10_007}`, turn * 1000];
    history.push(said("input", `Question ${turn}.`), said("reply", "Done."));
    const call = { input: history.slice(-2 * remembered - 2, -1), output: history.slice(-1), usage: USAGE };
    return [
      spanOf(trace, "call", "model", start + 1, { ...call, parent: "root", conversation }),
      spanOf(trace, "root", "agent", start, { end: START + start + 100, conversation }),
    ];
  });
}

/** Some thirty traces with all that ties one to another: repeated words, trimmed history, tools, evaluations and logs. */
export function wildTurns(conversation, seed) {
  const { between, chance, pick } = diceOf(seed);
  const below = (most) => between(0, most - 1);
  const remembered = pick([0, 3, 8, 1000]);
  const [spans, responses, owed] = [[], [], []];
  let [history, input] = [[], []];

  for (let turn = 0, start = 0; turn < 30; turn++, start += pick([0, 3, 1000, 1000, 1000])) {
    const trace = `${conversation}-${below(1e6)}-${turn}`;
    const own = [];
    const add = (role, more) => {
      const span = spanOf(trace, `s${own.length}`, role, start + own.length * 10, { parent: "root", ...more });
      if (chance(0.9)) span.conversation = conversation;
      own.push(span);
      return span;
    };
    const call = (output, more) => {
      const response = `r${chance(0.02) ? 0 : responses.length}`;
      const asked = [said("system", pick(["Be brief.", "Be brief.", "Plan."])), ...history.slice(-remembered - 1)];
      if (turn === 0 || chance(0.9)) input = asked;
      responses.push(response);
      history = [...history, ...output];
      if (chance(0.95)) return add("model", { input, output, usage: USAGE, response, ...more });
      // Its messages are logged, in a trace of their own.
      const logged = { input, output, response, conversation };
      spans.push(spanOf(`${trace}-log${own.length}`, "0-event-1", "model", start + pick([1, 9000]), logged));
      return add("model", { usage: USAGE, response, ...more });
    };

    if (owed.length > 0 && chance(0.3)) history = [...history, owed.shift()];
    if (chance(0.9)) history = [...history, said("input", pick(["yes", "yes", "Go on.", `Question ${turn}.`]))];
    while (chance(0.4)) {
      const asked = said("tool_call", pick(["{}", `{"n":${turn}}`]), {
        name: "bash",
        id: pick(["c1", `c${below(1e6)}`]),
      });
      const result = said("tool_result", pick(["ok", `out ${below(99)}`]), chance(0.7) ? { id: asked.id } : {});
      call([asked]);
      const tool = chance(0.8) && add("tool", { name: "bash", input: [asked], output: chance(0.7) ? [result] : [] });
      if (tool && chance(0.2))
        add("model", { parent: tool.id, input: [said("input", "Look.")], output: [said("reply", "Seen.")] });
      if (chance(0.8)) history = [...history, result];
      else owed.push(result);
    }
    const failure = chance(0.15) ? { error: "overloaded" } : undefined;
    const last = chance(0.9)
      ? call(failure ? [] : [said("reply", pick(["Done.", `Answer ${turn}.`]))], failure)
      : undefined;
    const root = { end: START + start + 500, conversation, output: chance(0.3) ? [said("reply", "Done.")] : [] };
    spans.push(...own, spanOf(trace, "root", "agent", start, { ...root, ...(chance(0.2) && { error: "failed" }) }));

    const feedback = { feedback: { source: "person", value: "negative" }, conversation };
    if (chance(0.1)) spans.push(spanOf(trace, `f${turn}`, "feedback", start + 600, { ...feedback, parent: last?.id }));
    const response = `r${below(responses.length + 9)}`;
    if (chance(0.04)) spans.push(spanOf(`${trace}-f`, `g${turn}`, "feedback", start + 700, { ...feedback, response }));
  }
  // An evaluator's span turns up above a call, which then leaves the conversation.
  const stray = { conversation, parent: "judge", input: history.slice(0, 9), output: [said("reply", "Poor.")] };
  const start = below(20_000);
  spans.splice(below(spans.length), 0, spanOf(`${conversation}-e`, "call", "model", start, stray));
  return chance(0.5) ? [...spans, spanOf(`${conversation}-e`, "judge", "evaluator", start)] : spans;
}

/** Spans in batches, mostly in their order. Some come late, by a little or by much, and some twice. */
export function arrivalsOf(spans, seed) {
  const dice = diceOf(-seed);
  const late = [0, 0.02, 0.1][seed % 3];
  const placed = spans.flatMap((span, index) => {
    const at = index + dice.random() * (dice.random() < late ? spans.length : 3);
    return dice.random() < 0.05 ? [at, at + 20].map((one) => [one, span]) : [[at, span]];
  });
  const waiting = placed.sort(([a], [b]) => a - b).map(([, span]) => span);
  const batches = [];
  while (waiting.length > 0) batches.push(waiting.splice(0, 1 + Math.floor(dice.random() ** 3 * 16)));
  return batches;
}
