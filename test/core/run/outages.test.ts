import { expect, it } from "vitest";
import { failedAttempt } from "../../../src/core/run/call.ts";
import { streakAfter, weighAttempt } from "../../../src/core/run/outages.ts";

const NOW = 1_000_000;
const WORKING = { parking: undefined, probes: 0, silencesInARow: 0, workedAt: 0 };
const failed = (code, more = {}) => ({ ...failedAttempt({ code, message: code }), ...more });
const answered = { ...failed("internal"), outcome: { ok: true } };
const silent = failed("timeout", { spend: { requests: [null] } });
const weigh = (health, attempt, { isProbe = false, call = {} } = {}) =>
  weighAttempt(health, { call: { queue: "q", startedAt: 5, ...call }, attempt, began: 10, isProbe }, NOW, 0.5);

it("parks an evaluator that is down, and has the call wait for the probe", () => {
  const { health, attempt } = weigh(WORKING, failed("unreachable"));
  expect(health.parking).toMatchObject({ queue: "q", code: "unreachable", since: NOW });
  expect(attempt).toMatchObject({ type: "handed-back", until: health.parking.probeAt });
});

it("probes ever more slowly, up to a minute apart, and never sooner than the provider asked", () => {
  const pause = (probes, more) => weigh({ ...WORKING, probes }, failed("rate_limited", more)).attempt.until - NOW;
  expect(pause(0)).toBeLessThanOrEqual(2000);
  expect(pause(40)).toBeGreaterThanOrEqual(30_000);
  expect(pause(40)).toBeLessThanOrEqual(60_000);
  expect(pause(0, { retryAfterMs: 90_000 })).toBeGreaterThanOrEqual(90_000);
});

it("resumes on a probe's answer, but not on that of a call from before the outage", () => {
  const parked = weigh(WORKING, failed("unreachable")).health;
  expect(weigh(parked, answered).health.parking).toBe(parked.parking);
  expect(weigh(parked, answered, { isProbe: true }).health).toMatchObject({ parking: undefined, probes: 0 });
});

it("takes three silences in a row for an outage", () => {
  expect(weigh({ ...WORKING, silencesInARow: 1 }, silent).attempt).toBe(silent);
  expect(weigh({ ...WORKING, silencesInARow: 2 }, silent).health.parking.code).toBe("timeout");
});

it("fails a call that keeps finding a working evaluator down", () => {
  const [health, crashed] = [weigh(WORKING, answered).health, failed("crashed")];
  expect(weigh(health, crashed).attempt).toMatchObject({ type: "handed-back", tripped: true });
  expect(weigh(health, crashed, { call: { trips: 2 } })).toEqual({ health, attempt: crashed });
});

it("gives up for a person who waits only after three outages with no answer between", () => {
  const down = failed("unauthorized");
  expect([down, down, answered, down].reduce(streakAfter, { inARow: 0 }).down).toBeUndefined();
  expect([down, down, down].reduce(streakAfter, { inARow: 0 }).down.code).toBe("unauthorized");
});
