import { expect, it } from "vitest";
import { decideRate, decideRelease } from "../../src/core/alerts/rates.ts";
import { diceOf } from "../support/dice.ts";

/** `ASSIZE_TRIALS=300` plays more, and prints the figures of docs/quality.md. */
const TRIALS = Number(process.env.ASSIZE_TRIALS ?? 100);
const HOURS = 30 * 24;
const START = Date.parse("2026-10-01T00:00:00Z");
const BASIS = { judge: "conversation", evaluator: "haiku", standard: "v2", judged_by: "model" };
const SLOWLY = { timeout: TRIALS * 3000 };

/** Adds so many conversations to a count, as the store would. */
function judge(dice, count, hour, conversations, risk) {
  const time = new Date(START + hour * 3_600_000).toISOString();
  const first = {
    ...BASIS,
    key: time.slice(0, 13),
    sample: 1,
    judged: 0,
    found: 0,
    unverified: 0,
    first_day: time.slice(0, 10),
    first_closed: time,
  };
  const next = { ...first, ...count, last_closed: time };
  for (let index = 0; index < conversations; index++) next.found += Number(dice.chance(risk));
  return { ...next, judged: next.judged + conversations };
}

/** How many of a release's conversations there were when its alert fired, in 30 days of hourly looks. */
function releaseAlarm(seed, { baseline, hourly, before, after, beside = false }) {
  const dice = diceOf(seed);
  let [old, fresh] = [judge(dice, { key: "1.4" }, -1, baseline, before), { key: "1.5" }];
  for (let hour = 0; hour < HOURS; hour++) {
    if (beside) old = judge(dice, old, hour, hourly, before);
    fresh = judge(dice, fresh, hour, hourly, after);
    if (decideRelease({ attribute: "release", metric: "failed" }, [old, fresh], []).length > 0) return fresh.judged;
  }
  return Infinity;
}

/** How many conversations there had been since the rate changed, when its alert fired. */
function rateAlarm(seed, { limit, after, changesAt, every }) {
  const dice = diceOf(seed);
  const counts = [];
  for (let hour = 0; hour < HOURS; hour++) {
    counts.push(judge(dice, {}, hour, 40, hour < changesAt ? 0.1 : after));
    if (hour >= changesAt && hour % every === 0 && decideRate({ limit, metric: "failed" }, counts, []).length > 0)
      return (hour + 1 - changesAt) * 40;
  }
  return Infinity;
}

function outcomes(alarm, scenario) {
  const delays = Array.from({ length: TRIALS }, (_, seed) => alarm(seed + 1, scenario)).sort((a, b) =>
    a < b ? -1 : 1,
  );
  const found = { alarms: delays.filter(Number.isFinite).length / TRIALS, median: delays[Math.floor(TRIALS / 2)] };
  if (process.env.ASSIZE_TRIALS) console.log(JSON.stringify({ ...scenario, ...found }));
  return found;
}

const ROLLOUTS = [
  { baseline: 7000, hourly: 40 },
  { baseline: 500, hourly: 40 },
  { baseline: 100, hourly: 20, beside: true },
];

it.each(ROLLOUTS)("raises an alarm for at most 5% of unchanged releases: %j", SLOWLY, (rollout) => {
  for (const risk of [0.01, 0.1])
    expect(outcomes(releaseAlarm, { ...rollout, before: risk, after: risk }).alarms).toBeLessThanOrEqual(0.05);
});

it.each(ROLLOUTS)("catches a rise from 10% to 20% within a median of 1,000 conversations: %j", SLOWLY, (rollout) => {
  expect(outcomes(releaseAlarm, { ...rollout, before: 0.1, after: 0.2 }).median).toBeLessThanOrEqual(1000);
});

it("raises an alarm in at most 5% of months in which a rate stays right at its limit", SLOWLY, () => {
  const every = process.env.ASSIZE_TRIALS ? 1 : 12;
  expect(outcomes(rateAlarm, { limit: 0.1, after: 0.1, changesAt: 0, every }).alarms).toBeLessThanOrEqual(0.05);
});

it.each([0.1, 0.12])("catches a rise from 10% to 20% over a limit of %d, after ten quiet days", SLOWLY, (limit) => {
  expect(outcomes(rateAlarm, { limit, after: 0.2, changesAt: 240, every: 1 }).median).toBeLessThanOrEqual(1000);
});
