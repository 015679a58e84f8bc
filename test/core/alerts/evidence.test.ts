import { expect, it } from "vitest";
import { isWorse, likelihoodRatio, weightedSumsOf } from "../../../src/core/alerts/evidence.ts";
import reference from "../../fixtures/statistics/reference.json" with { type: "json" };
import { diceOf } from "../../support/dice.ts";

const tally = ([found, judged], sample = 1) => weightedSumsOf([{ found, judged, sample }]);

it.each(reference.likelihood_ratios)("gives statsmodels' deviance for $a against $b", ({ a, b, statistic }) => {
  expect(likelihoodRatio(tally(a), tally(b))).toBeCloseTo(statistic, 6);
});

it("takes a sample for as many conversations as were judged, not as many as it stands for", () => {
  expect(isWorse(tally([10, 100], 0.01), tally([20, 100], 0.01))).toBe(false);
  expect(isWorse(tally([100, 1000], 0.01), tally([200, 1000]))).toBe(true);
  expect(isWorse(tally([200, 1000]), tally([100, 1000]))).toBe(false);
});

it("stays valid when it is looked at after every conversation", () => {
  const dice = diceOf(1);
  function alarms() {
    const [a, b] = [
      [0, 0],
      [0, 0],
    ];
    for (let index = 0; index < 4000; index++) {
      const side = dice.chance(0.5) ? a : b;
      side[0] += Number(dice.chance(0.1));
      side[1]++;
      if (isWorse(tally(a), tally(b))) return true;
    }
    return false;
  }
  expect(Array.from({ length: 200 }, alarms).filter(Boolean).length).toBeLessThanOrEqual(10);
});
