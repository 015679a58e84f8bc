import { expect, it } from "vitest";
import { receiveOtlp } from "../../../src/app/receive-otlp.ts";
import { enterSpace } from "../../../src/app/spaces.ts";
import { readEvaluation } from "../../../src/producers/otlp/feedback.ts";
import { unreadRequests } from "../../../src/producers/otlp/unread.ts";
import { receiving } from "../../support/receiving.ts";
import { eventually } from "../../support/serving.ts";
import { assistant, chat, IN_CHAT, keyValues, span, stored, traces, twoTurns, user } from "../../support/spans.ts";
import { workspace } from "../../support/workspace.ts";

const EVENT = "gen_ai.evaluation.result";
const said = (name, label, value, more = {}) =>
  keyValues({
    "gen_ai.evaluation.name": name,
    "gen_ai.evaluation.score.label": label,
    "gen_ai.evaluation.score.value": value,
    ...more,
  });
const record = (attributes, { traceId, spanId } = {}) => ({
  timeUnixNano: `${Date.parse("2026-10-19T14:30:00Z")}000000`,
  ...{ eventName: EVENT, traceId, spanId, attributes },
});
const logs = (logRecords, resource = {}) => ({
  resourceLogs: [{ resource: { attributes: keyValues(resource) }, scopeLogs: [{ logRecords }] }],
});
const feedbackIn = async (server) =>
  (await stored(server.assize, "chat")).steps.filter(({ kind }) => kind === "feedback");

it("makes feedback of an evaluation, once, about the call that it was emitted in, and moves no step", async () => {
  const server = await receiving();
  const spans = twoTurns();
  await server.exportJson("traces", traces(spans));
  const before = (await stored(server.assize, "chat")).steps;
  const event = record(said("tests", "fail", 0, { "gen_ai.evaluation.explanation": "2 are skipped" }), spans[4]);

  for (const _ of [1, 2]) expect((await server.exportJson("logs", logs([event]))).json).toEqual({});

  const { steps } = await stored(server.assize, "chat");
  const about = before.filter(({ kind }) => kind === "model_call")[1].id;
  expect(steps.slice(0, -1)).toEqual(before);
  expect(steps.at(-1)).toMatchObject({
    kind: "feedback",
    source: "tests",
    value: "negative",
    text: "2 are skipped",
    about,
  });
  expect((await server.judged("chat")).outcomes.map((one) => one.class)).toEqual(["contradicted"]);
});

it("keeps an evaluation that comes before its trace, and makes no conversation of it", async () => {
  const server = await receiving();
  const spans = twoTurns();
  await server.exportJson("logs", logs([record(said("user_feedback", undefined, 1), spans[0])]));
  expect(await server.assize.store.conversations.get([spans[0].traceId])).toEqual([]);

  await server.exportJson("traces", traces(spans));

  expect(await feedbackIn(server)).toMatchObject([{ source: "user_feedback", value: "positive" }]);
});

it("reads one that names its conversation, and one that is a span's event", async () => {
  const server = await receiving();
  const events = [{ name: EVENT, attributes: said("Relevance", "not_relevant") }];
  await server.exportJson("traces", traces([span({ id: 1, events }, chat([user("Hi")], assistant("Bye"), IN_CHAT))]));
  await server.exportJson("logs", logs([record(said("person", "Thumbs-Up", undefined, IN_CHAT))]));
  expect((await feedbackIn(server)).map(({ value }) => value)).toEqual(["negative", "positive"]);
});

it("leaves out Assize's own, and says why it cannot use others", async () => {
  const server = await receiving();
  const spans = twoTurns();
  await server.exportJson("traces", traces(spans));
  const sent = async (...request) =>
    (await server.exportJson("logs", logs(...request))).json.partialSuccess?.errorMessage;

  expect(await sent([record(said("achievement", "fail"), spans[4])], { "service.name": "assize" })).toBeUndefined();
  expect(await sent([record(said("check", "fail", 0, { "assize.run.id": "r" }), spans[4])])).toBeUndefined();
  expect(await sent([record(said("toxicity", undefined, 0), spans[4])])).toContain("whether it is good or bad");
  expect(await sent([record(said("tests", "fail"))])).toContain("names no conversation");
  expect(await feedbackIn(server)).toEqual([]);
});

it.each([
  ["UserFeedback", 0, "negative"],
  ["thumbs_up_down", 1, "positive"],
  ["thumbs_down", 1, "negative"],
  ["not_helpful", 1, "negative"],
  ["thumbs_down", 0, undefined],
  // Each may be on a scale from 1 to 5.
  ["Helpfulness", 1, undefined],
  ["Relevance", 4, undefined],
])("reads a bare score of %s, %i, as %s", (name, score, value) => {
  const attributes = { ...IN_CHAT, "gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": score };
  const read = readEvaluation({ traceId: "", spanId: "", attributes, resource: {}, time: 1 });
  expect(read.feedback?.value ?? read).toBe(value ?? "unclear_evaluation");
});

it("reads them from a file too", async () => {
  const spans = twoTurns();
  const requests = [traces(spans), logs([record(said("tests", "fail"), spans[4])])];
  const home = workspace({ "t.jsonl": requests.map((request) => JSON.stringify(request)).join("\n") });
  const { outcomes } = JSON.parse((await home.run(["judge", "t.jsonl", "--json"])).stdout);
  expect(outcomes).toMatchObject([{ class: "contradicted", feedback: [{ source: "tests" }] }]);
});

const RESPONSE = { "gen_ai.response.id": "resp-1" };
const answered = () =>
  traces([
    span({ id: 1 }, chat([user("Cancel order 7.")], assistant("It is cancelled."), { ...IN_CHAT, ...RESPONSE })),
  ]);
const ofResponse = () => logs([record(said("tests", "fail", 0, RESPONSE))]);

it.each([
  ["traces", "logs"],
  ["logs", "traces"],
])("reads one that names only a response, when %s come before %s", async (...signals) => {
  const server = await receiving();
  for (const signal of [...signals, "logs"])
    expect((await server.exportJson(signal, signal === "logs" ? ofResponse() : answered())).json).toEqual({});

  const { steps } = await stored(server.assize, "chat");
  const about = steps.find(({ kind }) => kind === "model_call").id;
  expect(await feedbackIn(server)).toMatchObject([{ value: "negative", about }]);
});

it("reads one that names only a response from files, and warns if they lack the call", async () => {
  const home = workspace({ "a.json": JSON.stringify(ofResponse()), "b.json": JSON.stringify(answered()) });
  expect((await home.run(["import", "a.json"])).stderr).toContain("a response that is not known");
  const { outcomes } = JSON.parse((await home.run(["judge", "a.json", "b.json", "--json"])).stdout);
  expect(outcomes).toMatchObject([{ feedback: [{ source: "tests" }] }]);
});

it("drops and counts one whose response never comes in its own space", async () => {
  const server = await receiving();
  const other = enterSpace(server.assize, "other");
  await server.exportJson("traces", answered());
  await receiveOtlp(other, "logs", { json: Buffer.from(JSON.stringify(ofResponse())) });
  server.clock.advance(3_600_000);

  await eventually(() => unreadRequests(other)).toMatchObject([{ cause: "unmatched_evaluation", items: 1 }]);
  expect(await feedbackIn(server)).toEqual([]);
});
