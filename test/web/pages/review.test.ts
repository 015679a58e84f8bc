import { expect, it } from "vitest";
import { compareCohorts } from "../../../src/app/compare.ts";
import { correctedFailures, randomSample } from "../../../src/app/corrected-rates.ts";
import { pendingIn, reviewable } from "../../../src/app/review.ts";
import { runByHand } from "../../../src/app/run-by-hand.ts";
import { site } from "../../support/pages.ts";

/** So many conversations of two releases, judged by rules, which cannot tell how they went. */
async function judged(count) {
  const server = await site();
  const ids = Array.from({ length: count }, (_, n) => `c${n}`);
  const steps = [
    { id: "u", kind: "input", text: "Fix the <b>build</b>" },
    { id: "a", kind: "reply", text: "It is fixed." },
  ];
  await server.send(ids.map((conversation, n) => ({ v: 1, conversation, attributes: { release: `${n % 2}` }, steps })));
  const spec = server.specOf("conversation", { evaluator: "rules" });
  const drafts = ids.map((conversation) => ({ conversation, spec }));
  for await (const run of runByHand(server.assize, drafts)) expect(run).toMatchObject({ run: 1 });
  const next = async (queue = "random") =>
    /name="conversation" value="(\w+)"/.exec((await server.get(`/review?queue=${queue}`)).text)?.[1];
  const answer = (conversation, fields) =>
    server.submit("/review", { conversation, run: 1, verdict: "success", ...fields });
  return { ...server, ids, next, answer };
}

it("keeps the unsure and the disputed apart from the random sample", async () => {
  const { assize, get, send, next, answer } = await judged(2);
  expect(await next("disputed")).toBeUndefined();
  await send([{ v: 1, conversation: "c1", steps: [{ id: "f", kind: "feedback", source: "ci", value: "negative" }] }]);
  expect(await next("disputed")).toBe("c1");
  expect((await get("/review")).text).not.toContain("<b>build");

  await answer("c1", { queue: "disputed", answer: "failed" });
  expect([await next("disputed"), await next("unsure")]).toEqual([undefined, "c0"]);
  expect(await assize.store.labels.list({ source: "random" })).toEqual([]);

  await answer(await next(), { skip: 1 });
  const second = await next();
  expect((await answer(second, {})).status).toBe(400);
  await answer(second, { answer: "failed" });
  const corrected = await answer(second, { answer: "passed" });
  expect((await get(`${corrected.headers.get("location")}&again=1`)).text).toMatch(/value="passed"[^>]*checked/);
  expect(await next()).toBeUndefined();
  const drawn = await assize.store.labels.list({ source: "random" });
  expect(drawn.filter(({ answer }) => answer)).toMatchObject([{ conversation: second, answer: ["passed"], draw: 0 }]);
});

it("corrects both sides of a comparison by the labels that were drawn at random, and by no others", async () => {
  const { assize, home, ids, next, answer } = await judged(40);
  const compare = () => compareCohorts(assize, { by: "release", a: "0", b: "1" });
  for (const id of ids) await answer(id, { queue: "unsure", answer: "failed" });
  expect((await compare()).corrected).toBeUndefined();

  for (let id = await next(); id; id = await next())
    await answer(id, { answer: ids.indexOf(id) % 4 === 1 ? "failed" : "passed" });

  expect(await compare()).toMatchObject({
    a: { corrected: { rate: 0, labels: 20 } },
    b: { corrected: { rate: 0.5, judged_rate: 0, labels: 20 } },
    corrected: { difference: 0.5, verdict: "worse" },
  });
  expect((await home.run(["compare", "--by", "release", "0", "1"])).stdout).toMatch(
    /Failed, corrected +0.0% +50.0% +\+50.0%/,
  );
});

it("gives a conversation no second chance of being drawn when feedback has it judged again", async () => {
  const { assize, send, specOf, ids } = await judged(12);
  const order = async () =>
    (await pendingIn(assize, "random", (await reviewable(assize))[0], 12)).map(({ run }) => run);
  const before = await order();

  const steps = [{ id: "f", kind: "feedback", source: "ci", value: "negative" }];
  await send(ids.map((conversation) => ({ v: 1, conversation, steps })));
  const spec = specOf("conversation", { evaluator: "rules" });
  const drafts = ids.map((conversation) => ({ conversation, spec }));
  for await (const run of runByHand(assize, drafts)) expect(run).toMatchObject({ run: 2 });

  expect(await order()).toMatchObject(before.map(({ conversation }) => ({ conversation, number: 2 })));
});

/** Answers "failed" to so many of a standard's random sample. */
async function draw({ get, submit }, standard, count) {
  const of = `conversation by rules, ${standard}`;
  for (let done = 0; done < count; done++) {
    const { text } = await get(`/review?of=${encodeURIComponent(of)}`);
    const [, conversation, run] = /name="conversation" value="(\w+)".*?name="run" value="(\d+)"/s.exec(text);
    await submit("/review", { of, conversation, run, verdict: "success", answer: "failed" });
  }
}

async function rateOf({ assize }, standard) {
  const all = await assize.store.cohorts.judged({ where: {} });
  const own = all.filter((one) => one.standard === standard);
  return correctedFailures(assize, await randomSample(assize), own);
}

async function tried({ assize, specOf }, ids, trigger) {
  const spec = { ...specOf("conversation", { evaluator: "rules" }), variant: "1a2b3c4d" };
  const drafts = ids.map((conversation) => ({ conversation, spec, trigger: trigger?.(conversation) }));
  for await (const run of runByHand(assize, drafts)) expect(run).toMatchObject({ conversation: expect.any(String) });
}

it("keeps labels on a trial out of the rate of all, however much it covers, until what it passed over is labelled", async () => {
  const server = await judged(24);
  const passedOver = await server.next();
  await tried(
    server,
    server.ids.filter((id) => id !== passedOver),
  );
  await draw(server, "v2+1a2b3c4d", 20);

  expect(await rateOf(server, "v2+1a2b3c4d")).toMatchObject({ rate: 1, labels: 20 });
  expect(await rateOf(server, "v2")).toBeUndefined();
  expect((await server.get("/")).text).toContain("among these conversations, and there are 0.");

  await draw(server, "v2", 1);
  expect(await rateOf(server, "v2")).toMatchObject({ labels: 21 });
});

it("keeps labels on chosen conversations out once the same judge has judged the others", async () => {
  const server = await judged(24);
  const passedOver = await server.next();
  const backfill = (request_id) => ({ by: "backfill", request_id });
  await tried(
    server,
    server.ids.filter((id) => id !== passedOver),
    backfill,
  );
  await draw(server, "v2+1a2b3c4d", 20);

  const steps = [{ id: "u", kind: "input", text: "Fix it" }];
  const newcomers = Array.from({ length: 12 }, (_, n) => `new${n}`);
  await server.send(newcomers.map((conversation) => ({ v: 1, conversation, steps })));
  await tried(server, newcomers, backfill);
  await reviewable(server.assize);
  expect(await rateOf(server, "v2+1a2b3c4d")).toMatchObject({ labels: 20 });

  await tried(server, [passedOver], backfill);
  await reviewable(server.assize);
  expect(await rateOf(server, "v2+1a2b3c4d")).toBeUndefined();
});
