import { describe, expect, it } from "vitest";
import { NO_SPEND } from "../../../src/core/run/call.ts";
import { UNUSED } from "../../../src/core/run/rates.ts";
import { AWKWARD, aCall, aClosing, aLetter, aRun, idsOf, NOW } from "./records.ts";

const anExport = (run, more = {}) => ({
  run,
  conversation: "c",
  state: "waiting",
  dueAt: NOW,
  confirmed: [],
  failures: 0,
  ...more,
});

/** The part of the store's contract that is about runs. */
export function runTables(open) {
  it("keeps the latest label of each verdict until it is removed", async () => {
    const { labels } = await open();
    const label = (run, verdict, agrees) => ({ conversation: "c", run, verdict, agrees, labelledAt: NOW });
    for (const one of [label("b", 0, true), label("a", 1, true), label("a", 0, true), label("a", 1, false)])
      await labels.save(one);
    await labels.remove({ run: "a", verdict: 0 });
    expect(await labels.list()).toEqual([label("a", 1, false), label("b", 0, true)]);
    expect(await labels.list({ run: "b" })).toEqual([label("b", 0, true)]);
  });

  it("keeps each case that guidance was drafted from once, and has no order of drawing before a label", async () => {
    const { labels } = await open();
    for (const unit of ["a", "b", "a"]) await labels.saveDrafting([{ conversation: "c", unit }], NOW);
    expect(await labels.draftedBefore("1a2b3c4d")).toEqual(new Set(["a", "b"]));
    const basis = { judge: "j", evaluator: "e", standard: "" };
    expect([await labels.drawOrder(), await labels.queue("random", basis, { after: "", limit: 1 })]).toEqual([[], []]);
  });

  it("keeps a sign-in until it is ended or its time is up", async () => {
    const { signIns } = await open();
    const openAt = (now) => Promise.all(["a", "b", "c"].map((digest) => signIns.find(digest, now)));
    for (const [digest, endsAt] of Object.entries({ a: NOW, b: NOW + 1, c: NOW + 1 }))
      await signIns.add(digest, endsAt, { name: digest, grants: [] });
    expect(await openAt(NOW)).toMatchObject([undefined, { name: "b" }, { name: "c" }]);
    await signIns.end("b", NOW);
    expect(await openAt(NOW - 1)).toMatchObject([undefined, undefined, { name: "c" }]);
  });

  it("keeps an order until it is removed", async () => {
    const { orders } = await open();
    const refused = { id: "a", conversation: "c", refusal: AWKWARD };
    await orders.save(["a", "b"].map((id) => ({ id, conversation: "c" })));
    await orders.save([{ ...refused, refusal: "earlier" }, refused]);
    await orders.remove(["b"]);
    expect(await orders.get(["a", "b"])).toEqual([refused]);
  });

  describe("runs", () => {
    it("close once", async () => {
      const { runs } = await open();
      await runs.open([aRun("r")]);
      expect(await runs.closed(["r"])).toEqual([]);
      await runs.close([{ id: "r", conversation: "c", closing: aClosing({ note: AWKWARD }) }]);
      await runs.close([{ id: "r", conversation: "c", closing: aClosing({ status: "failed" }) }]);
      expect(await runs.get(["r"])).toEqual([aRun("r", { closing: aClosing({ note: AWKWARD }) })]);
      expect(await runs.closed(["r", "absent"])).toEqual(["r"]);
      const { closedAt, settled } = aClosing();
      expect(await runs.briefs(["r", "absent"])).toMatchObject([{ id: "r", conversation: "c", closedAt, settled }]);
    });

    it("are found by number, and no two of a conversation have the same", async () => {
      const { runs } = await open();
      for (const number of [10, 2, 1]) await runs.open([aRun(`r${number}`, { number })]);
      await runs.close([{ id: "r2", conversation: "c", closing: aClosing() }]);
      const found = async (filter) => idsOf(await runs.of("c", filter));
      expect(await found()).toEqual(["r1", "r2", "r10"]);
      expect(await found({ open: true })).toEqual(["r1", "r10"]);
      expect(await found({ after: 1, limit: 1 })).toEqual(["r2"]);
      expect([await found({ number: 2 }), await found({ number: 2 ** 40 })]).toEqual([["r2"], []]);
      await runs.close([{ id: "r1", conversation: "c", closing: aClosing() }]);
      const pages = [await runs.page("", 1), await runs.page("r1", 5), await runs.page("r2", 5)];
      expect(pages.map(idsOf)).toEqual([["r1"], ["r2"], []]);
      expect(await runs.lastNumbers(["c", "absent"])).toEqual(new Map([["c", 10]]));
      await expect(runs.open([aRun("rival", { number: 2 })])).rejects.toThrow(/unique/i);
    });

    it("are found while open, and once closed by who answered them", async () => {
      const { runs, calls } = await open();
      const ids = ["old", "new", "unpaid", "open"];
      await runs.open(ids.map((id, index) => aRun(id, { number: index + 1, openedAt: NOW + index })));
      const spend = { ...NO_SPEND, requests: [{ in: 1, out: 1, cache_read: 0, cache_write: 0 }] };
      await calls.save(ids.map((run) => aCall(run, { run, queue: "haiku", ...(run !== "unpaid" && { spend }) })));
      await runs.close(ids.slice(0, -1).map((id) => ({ id, conversation: "c", closing: aClosing() })));
      const answered = async (...query) => (await runs.latestAnswered(...query)).map(({ id }) => id);
      expect(await runs.openIds()).toEqual(["open"]);
      expect([await answered("tone", "haiku", 9), await answered("tone", "haiku", 1)]).toEqual([
        ["new", "old"],
        ["new"],
      ]);
      expect([await answered("tone", "opus", 9), await answered("other", "haiku", 9)]).toEqual([[], []]);
    });

    it("read as they were given, however long their lists and wherever those stand", async () => {
      const { runs } = await open();
      const many = (length, item) => Array.from({ length }, (_, index) => item(index));
      const lookalike = { pieces: ["0".repeat(24)] };
      const frames = [
        ...many(3000, (index) => ({ t: "note", index, text: AWKWARD })),
        { t: "nested", lists: many(3, (list) => many(900, (index) => `${list} $& ${index}`)), lookalike },
        { t: "alike", same: many(5000, () => "same"), long: ["x".repeat(9000)], empty: [[], {}, null] },
        { t: "lookalike", lookalike, text: JSON.stringify(lookalike) },
      ];
      const closing = aClosing({ summary: { lookalike, goals: frames }, outcomes: frames.slice(5) });
      await runs.open([aRun("r")]);
      await runs.addStages([{ run: aRun("r"), order: 0, record: { stage: "a", frames } }]);
      await runs.close([{ id: "r", conversation: "c", closing }]);
      expect(JSON.stringify(await runs.stages("r"))).toBe(JSON.stringify([{ stage: "a", frames }]));
      expect(JSON.stringify((await runs.get(["r"]))[0].closing)).toBe(JSON.stringify(closing));
    });

    it("have their stages in the judge's order", async () => {
      const { runs } = await open();
      const [first, second] = ["z", "a"].map((stage) => ({ stage, frames: [{ t: "note", text: AWKWARD }] }));
      await runs.addStages([{ run: aRun("r"), order: 1, record: second }]);
      await runs.addStages([{ run: aRun("r"), order: 0, record: first }]);
      expect(await runs.stages("r")).toEqual([first, second]);
      expect([await runs.stages("r", ["a"]), await runs.stages("r", [])]).toEqual([[second], []]);
      await runs.addStages([{ run: aRun("other"), order: 0, record: second }]);
      const byRun = Object.fromEntries(await runs.stagesOf(["r", "other", "absent"]));
      expect(byRun).toEqual({ r: [first, second], other: [second] });
    });

    it("give long lists back whole, though they share most of them", async () => {
      const { runs } = await open();
      const first = Array.from({ length: 400 }, (_, index) => ({ t: "note", index: index % 150, text: AWKWARD }));
      const lists = { r1: first, r2: first.toSpliced(70, 1, { t: "other" }, { t: "new" }) };
      for (const [id, frames] of Object.entries(lists)) {
        const run = aRun(id, { number: Number(id.slice(1)) });
        await runs.open([run]);
        await runs.addStages([{ run, order: 0, record: { stage: "close", frames } }]);
        await runs.close([{ ...run, closing: aClosing({ outcomes: frames, verdicts: frames.slice(1) }) }]);
      }
      for (const { id, closing } of await runs.of("c")) {
        expect(await runs.stages(id)).toEqual([{ stage: "close", frames: lists[id] }]);
        expect(closing).toEqual(aClosing({ outcomes: lists[id], verdicts: lists[id].slice(1) }));
      }
    });
  });

  it("gives the answer of the latest run to each question, within one conversation", async () => {
    const { answers } = await open();
    const kept = (key, run) => ({ key, run, text: AWKWARD, queries: [], spend: NO_SPEND });
    await answers.add([kept("a", 10), kept("a", 2), kept("a", 2)].map((kept) => ({ conversation: "c", kept })));
    await answers.add([{ conversation: "other", kept: kept("b", 1) }]);
    expect(await answers.latest("c", ["a", "b"])).toEqual(new Map([["a", kept("a", 10)]]));
  });

  describe("calls", () => {
    it("that were reused are not tallied, and go when their stage ends", async () => {
      const { calls } = await open();
      const reused = { state: "ended", reused: { run: 1, saved: NO_SPEND } };
      await calls.save([
        aCall("a", reused),
        aCall("b", { order: 1 }),
        aCall("c", { ...reused, order: 2, stage: "next" }),
      ]);
      await calls.dropReused("r", ["grade"]);
      expect(idsOf(await calls.of("r"))).toEqual(["b", "c"]);
      expect(await calls.progress(["r"])).toMatchObject({ asked: 1, ended: 0 });
    });

    it("are given in the order asked, and tallied", async () => {
      const { calls, runs } = await open();
      const spend = { ...NO_SPEND, requests: [{ in: 2 ** 32, out: 1, cache_read: 0, cache_write: 0 }, null] };
      const ended = aCall("z", { stage: "targets", state: "ended", spend, outcome: { ok: true, value: AWKWARD } });
      await calls.save([aCall("a", { order: 1 }), aCall("z", { stage: "targets" }), aCall("x", { run: "other" })]);
      await calls.save([ended]);
      expect(await calls.get(["z"])).toEqual([ended]);
      expect(idsOf(await calls.of("r"))).toEqual(["z", "a"]);
      expect(idsOf(await calls.ofOpenStages(["r"]))).toEqual(["z", "a"]);
      await runs.addStages([{ run: aRun("r"), order: 0, record: { stage: "targets", frames: [] } }]);
      expect(idsOf(await calls.ofOpenStages(["r", "other"]))).toEqual(["x", "a"]);
      expect(await calls.busyStages(["r"])).toEqual([{ run: "r", stage: "grade" }]);
      expect(await calls.progress(["r"])).toEqual({ asked: 2, ended: 1, batched: 0, tokens: 2 ** 32 + 1 });
      expect(await calls.progress(["absent"])).toEqual({ asked: 0, ended: 0, batched: 0, tokens: 0 });
    });

    it("keep the first work log of each attempt", async () => {
      const { calls } = await open();
      const log = (attempt, text) => ({ call: aCall("a", { attempt }), work: { queries: [], turns: [{ text }] } });
      await calls.addWork([log(10, AWKWARD), log(2, "first")]);
      await calls.addWork([log(2, "again")]);
      const kept = (await calls.work("r")).map(({ attempt, work }) => [attempt, work.turns[0].text]);
      expect(kept).toEqual([
        [2, "first"],
        [10, AWKWARD],
      ]);
    });
  });

  it("keeps an evaluator's pace, and its parking until it resumes or nobody probes it", async () => {
    const { evaluators } = await open();
    const parking = (queue, probeAt) => ({ queue, code: "unreachable", reason: AWKWARD, since: NOW, probeAt });
    const pace = { requestsAt: NOW + 1, tokensAt: NOW + 2 };
    await evaluators.setPace("haiku", { requestsAt: NOW, tokensAt: NOW });
    await evaluators.setPace("haiku", pace);
    expect([await evaluators.pace("haiku"), await evaluators.pace("absent")]).toEqual([pace, UNUSED]);

    for (const queue of ["a", "B", "resumed", "abandoned"]) await evaluators.park(parking(queue, NOW));
    await evaluators.park(parking("abandoned", NOW - 3_600_000));
    await evaluators.resume("resumed");

    expect(await evaluators.parked(NOW)).toEqual([parking("B", NOW), parking("a", NOW)]);
  });

  it("gives exports when they are due, and refused ones only once they are hastened", async () => {
    const { exports } = await open();
    const due = async () => (await exports.due(NOW, 10)).map(({ run }) => run);
    const refused = anExport("refused", { state: "refused", why: AWKWARD, confirmed: ["logs"] });
    await exports.add([anExport("late", { dueAt: NOW - 0.5 })]);
    await exports.add([anExport("early", { dueAt: NOW - 9 })]);
    await exports.add([anExport("held", { state: "sending", dueAt: NOW + 1 })]);
    await exports.add([anExport("refused")]);
    await exports.update([refused, anExport("removed")]);
    expect(await due()).toEqual(["early", "late"]);
    expect(await exports.of("c")).toContainEqual(refused);

    await exports.remove(["early", "late"]);
    await exports.hasten(NOW);

    expect(await due()).toEqual(["refused"]);
  });

  it("counts what is unfinished", async () => {
    const store = await open();
    const nothing = { gaps: 0, openRuns: 0, calls: [], deadLetters: 0, unsent: 0, refused: 0 };
    expect(await store.backlog()).toEqual(nothing);
    await store.runs.open([aRun("r")]);
    await store.calls.save([aCall("a"), aCall("b"), aCall("c", { queue: "Z" }), aCall("d", { state: "ended" })]);
    await store.timers.set([{ kind: "gap", key: "c", dueAt: NOW }]);
    await store.deadLetters.add(aLetter("l"));
    await store.exports.add([anExport("r")]);
    expect(await store.backlog()).toEqual({
      gaps: 1,
      openRuns: 1,
      oldestOpenedAt: NOW,
      calls: [
        { queue: "Z", inFlight: 0, waiting: 1 },
        { queue: "rules", inFlight: 0, waiting: 2 },
      ],
      deadLetters: 1,
      unsent: 1,
      refused: 0,
    });
  });
}
