import { status } from "@grpc/grpc-js";
import { describe, expect, it } from "vitest";
import { checkOtlp } from "../../src/adapters/otlp/receiver.ts";
import { push } from "../../src/app/exporters.ts";
import { exportBatch } from "../../src/consumers/exporter/exporter.ts";
import { conversation } from "../support/conversation.ts";
import { otlpReceiver } from "../support/otlp-receiver.ts";
import { chat, eventually, POLITE, serving, stoppedClock, toneWorkspace } from "../support/serving.ts";

const POLICIES = [{ name: "first", judge: "tone", when: { at_rounds: [1] } }];
const NO_EXPORTER = { roles: ["web", "trigger", "coordinator", "worker"] };
const TRACE = { traceId: "4bf92f3577b34da6a3ce929d0e0e4736", spanId: "00f067aa0ba902b7" };

/** A server that judges each conversation's first round, and the receiver that it exports to. */
async function exporting(protocol, { otlp, script, ...options } = {}) {
  const receiver = await otlpReceiver(protocol);
  const { home } = await toneWorkspace({ policies: POLICIES, export: { otlp: { ...receiver.otlp, ...otlp } } }, script);
  const server = await serving(home, options);
  const { store } = server.assize;
  return {
    ...server,
    home,
    receiver,
    pending: async (id = "c") => (await store.exports.of(id))[0],
    async judge(rounds = chat("c", 1), headers = {}) {
      await server.send(rounds, headers);
      for (const { conversation } of rounds)
        await eventually(async () => (await server.runs(conversation))[0]?.closing).toBeDefined();
    },
    drained: () => eventually(() => store.backlog()).toMatchObject({ unsent: 0 }),
  };
}

const millis = (nanos) => Number(BigInt(nanos) / 1_000_000n);
const valuesOf = ({ metrics }, name) =>
  metrics.filter((metric) => metric.name === name).flatMap(({ sum }) => sum.dataPoints.map(({ asDouble }) => asDouble));

describe.each([
  [
    "grpc",
    { busy: status.UNAVAILABLE, final: status.INVALID_ARGUMENT, passing: [status.INTERNAL, status.UNAUTHENTICATED] },
  ],
  ["http", { busy: 503, final: 400, passing: [500, 401, 404] }],
])("over %s", (protocol, statuses) => {
  it("sends a run as a trace at its real times, an event for its verdict, and metrics", async () => {
    const clock = stoppedClock();
    const opened = clock.now();
    const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 60 } };
    const script = () => clock.advance(2500) && { ...POLITE, usage };
    const otlp = { headers: { "X-Team-Key": "k1" } };
    const { judge, drained, receiver, runs } = await exporting(protocol, { clock, script, otlp });

    await judge(chat("c", 1, { attributes: { team: "payments" } }), {
      traceparent: `00-${TRACE.traceId}-${TRACE.spanId}-01`,
    });
    await drained();

    const [{ id }] = await runs("c");
    const [run, stage, call] = receiver.traces;
    const shared = { "gen_ai.conversation.id": "c", "assize.attribute.team": "payments", "assize.policy": "first" };
    expect(receiver.traces.map(({ name }) => name)).toEqual(["run tone", "stage grade", "chat scripted"]);
    for (const span of receiver.traces) {
      expect(span).toMatchObject({ traceId: id, attributes: { ...shared, "openinference.span.kind": "EVALUATOR" } });
      expect([span.startTimeUnixNano, span.endTimeUnixNano].map(millis)).toEqual([opened, opened + 2500]);
    }
    expect([run.links, stage.parentSpanId, call.parentSpanId]).toEqual([[TRACE], run.spanId, stage.spanId]);
    expect(call.attributes).toMatchObject({
      "gen_ai.usage.input_tokens": 100,
      "gen_ai.usage.cache_read.input_tokens": 60,
    });
    expect(receiver.logs).toMatchObject([
      {
        eventName: "gen_ai.evaluation.result",
        traceId: id,
        spanId: run.spanId,
        attributes: { ...shared, "gen_ai.evaluation.name": "grade", "gen_ai.evaluation.score.value": 2 },
      },
    ]);
    expect([valuesOf(receiver, "assize.runs"), valuesOf(receiver, "assize.judging.tokens")]).toEqual([[1], [110]]);
    expect(receiver.requests.map(({ headers }) => headers["x-team-key"])).toEqual(["k1", "k1", "k1"]);
  });

  it("loses nothing to an outage that outlasts the process", async () => {
    const clock = stoppedClock();
    const { judge, pending, receiver, home, stop } = await exporting(protocol, { clock, otlp: { timeout: "700ms" } });
    receiver.stop();
    await judge();
    await eventually(pending).toMatchObject({ state: "waiting", failures: 1, confirmed: [] });
    await stop();

    await receiver.restart();
    await serving(home, { clock });

    await eventually(() => clock.advance(1000) && pending()).toBeUndefined();
    expect(new Set(receiver.traces.map(({ spanId }) => spanId)).size).toBe(3);
  });

  it("sends again only the signal that was not confirmed, under the same ids", async () => {
    const { judge, receiver, assize } = await exporting(protocol, { duties: NO_EXPORTER });
    const tries = () => receiver.requests.filter(({ signal }) => signal === "traces");
    receiver.answer = ({ signal }) => signal === "traces" && tries().length === 1 && { status: statuses.busy };
    await judge();

    await push(assize);
    expect((await push(assize)).unsent).toBe(0);

    expect(receiver.requests).toHaveLength(4);
    expect(tries()[1].bytes).toEqual(tries()[0].bytes);
  });

  it.each(statuses.passing)("sends a run again by itself after status %d, and holds up no other", async (passing) => {
    const clock = stoppedClock();
    const { judge, pending, receiver, drained } = await exporting(protocol, { clock });
    const isUnlucky = ({ attributes }) => attributes?.["gen_ai.conversation.id"] === "unlucky";
    receiver.answer = ({ items }) => items.some(isUnlucky) && { status: passing };
    await judge([...chat("unlucky", 1), ...chat("c", 1)]);
    await eventually(pending).toBeUndefined();

    for (const [failures, waitMs] of [1000, 2000, 4000].entries()) {
      await eventually(() => pending("unlucky")).toMatchObject({ state: "waiting", failures: failures + 1 });
      expect((await pending("unlucky")).dueAt - clock.now()).toBeGreaterThanOrEqual(waitMs / 2);
      if (waitMs === 4000) receiver.answer = () => undefined;
      clock.advance(waitMs);
    }

    await drained();
    expect(receiver.traces.filter(isUnlucky)).toHaveLength(3);
  });

  it("keeps a refused run back alone, until it is pushed", async () => {
    const { judge, pending, receiver, assize } = await exporting(protocol, { duties: NO_EXPORTER });
    const isBad = ({ attributes }) => attributes?.["gen_ai.conversation.id"] === "bad";
    receiver.answer = ({ items }) => items.some(isBad) && { status: statuses.final };
    await judge([...chat("good", 1), ...chat("bad", 1)]);

    expect(await push(assize)).toMatchObject({ sent: 1, unsent: 1 });
    expect(await pending("bad")).toMatchObject({ state: "refused", confirmed: ["metrics"] });
    expect(await assize.store.exports.due(Number.MAX_SAFE_INTEGER, 9)).toEqual([]);

    receiver.answer = () => undefined;
    expect(await push(assize)).toEqual({ sent: 1, unsent: 0, causes: [] });
    expect([receiver.traces.length, receiver.logs.length, valuesOf(receiver, "assize.runs")]).toEqual([6, 2, [2]]);
  });

  it("counts what a partial success dropped, and does not send it again", async () => {
    const { judge, drained, receiver, get } = await exporting(protocol);
    receiver.answer = ({ signal }) =>
      signal === "traces" && { partialSuccess: { rejected: 2, errorMessage: "too old" } };
    await judge();
    await drained();
    expect(receiver.requests).toHaveLength(3);
    expect((await get("/metrics")).text).toContain('assize_export_dropped_items_total{signal="traces"} 2');
  });

  it("checks an endpoint without sending it a run", async () => {
    const { receiver, assize } = await exporting(protocol);
    const { otlp } = assize.config.export;
    await checkOtlp(otlp);
    expect(receiver.requests.map(({ items }) => items)).toEqual([[], [], []]);
    receiver.answer = ({ signal }) => signal === "logs" && { status: statuses.final };
    await expect(checkOtlp(otlp)).rejects.toThrow("refuses logs");
    receiver.stop();
    await expect(checkOtlp({ ...otlp, timeout: 500 })).rejects.toThrow("cannot reach");
  });
});

it.each([false, true])("sends words from the conversation only if told to: %s", async (include_text) => {
  const script = () => ({ answer: { grade: 2, reason: "Says marzipan." } });
  const { judge, drained, receiver } = await exporting("http", { script, otlp: { include_text } });
  await judge(conversation().input("u1", "marzipan?").reply("a1", "marzipan!").rounds({ title: "On marzipan" }));
  await drained();
  const worded = receiver.requests.filter(({ bytes }) => bytes.includes("marzipan")).map(({ signal }) => signal);
  expect(worded.toSorted()).toEqual(include_text ? ["logs", "traces"] : []);
});

it("sends a failure as an error, never as a score", async () => {
  const { judge, drained, receiver } = await exporting("http", { script: () => ({ text: "no idea" }) });
  await judge();
  await drained();
  expect(receiver.traces.map(({ status }) => status.code)).toEqual([2, 2, 2]);
  expect(receiver.logs[0].attributes).toHaveProperty(["error.type"]);
  expect(receiver.logs[0].attributes).not.toHaveProperty(["gen_ai.evaluation.score.value"]);
});

it("sends each run once when two exporters share the queue", async () => {
  const { judge, drained, receiver, home } = await exporting("grpc", { otlp: { signals: ["logs"] } });
  await serving(home, { duties: { roles: ["exporter"] } });
  const ids = Array.from({ length: 40 }, (_, index) => `c${index}`);
  await judge(ids.flatMap((id) => chat(id, 1)));
  await drained();
  expect(receiver.logs.map(({ attributes }) => attributes["gen_ai.conversation.id"]).toSorted()).toEqual(
    ids.toSorted(),
  );
  expect(receiver.traces).toEqual([]);
});

it("takes up what an exporter held when it died", async () => {
  const clock = stoppedClock();
  const { judge, pending, assize, receiver } = await exporting("http", { clock, duties: NO_EXPORTER });
  await judge();
  await assize.store.exports.update([{ ...(await pending()), state: "sending", dueAt: clock.now() + 1000 }]);
  expect(await push(assize)).toMatchObject({ sent: 0, unsent: 1 });
  clock.advance(1000);
  expect(await push(assize)).toMatchObject({ sent: 1, unsent: 0 });
  expect(receiver.logs).toHaveLength(1);
});

it("keeps back a run that cannot be encoded, and sends the rest of its batch", async () => {
  const { judge, assize } = await exporting("http", { duties: NO_EXPORTER });
  await judge([...chat("good", 1), ...chat("bad", 1)]);
  async function send(_signal, runs) {
    if (runs.some(({ run }) => run.conversation === "bad")) throw new RangeError("Invalid time value");
    return { type: "confirmed", dropped: 0 };
  }
  expect(await exportBatch(assize, { signals: ["traces"], timeoutMs: 1000, send })).toMatchObject({
    sent: 1,
    unsent: [{ conversation: "bad", state: "refused", why: "traces: Invalid time value" }],
  });
});
