import { expect, it } from "vitest";
import { replacedBy, stillPending } from "../../../src/core/run/export.ts";

const run = (round, more = {}) => ({
  id: `r${round}`,
  number: round,
  head: { round },
  spec: {},
  trigger: { by: "hand" },
  ...more,
});
const COMPLETE = { status: "complete" };
const pendingAfter = (replies) =>
  stillPending({ confirmed: [], failures: 0 }, new Map(Object.entries(replies)), 0, 0.5);

it("has a run replace its asker's latest whole run, unless that one read further", () => {
  const others = [run(4, { spec: { window: {} } }), run(3, { trigger: { by: "policy", policy: "p" } })];
  expect(replacedBy(run(5), COMPLETE, [...others, run(2)])).toEqual(["r2"]);
  expect(replacedBy(run(5), COMPLETE, others)).toEqual([]);
  expect(replacedBy(run(5), COMPLETE, [run(6)])).toBeUndefined();
  expect(replacedBy(run(5), { status: "failed" }, [])).toBeUndefined();
});

it("sends again only the signals that were not confirmed", () => {
  const confirmed = { type: "confirmed", dropped: 0 };
  expect(pendingAfter({ traces: confirmed })).toBeUndefined();
  expect(pendingAfter({ traces: confirmed, logs: { type: "unreachable", why: "down" } })).toMatchObject({
    state: "waiting",
    confirmed: ["traces"],
    failures: 1,
    why: "logs: down",
  });
});

it("keeps a run back only when every failure is final", () => {
  const refused = { type: "refused", why: "400", final: true };
  expect(pendingAfter({ traces: refused }).state).toBe("refused");
  expect(pendingAfter({ traces: refused, logs: { ...refused, final: false } }).state).toBe("waiting");
});
