import { expect, it } from "vitest";
import { correctedRate } from "../../../src/core/compare/corrected.ts";
import { diceOf } from "../../support/dice.ts";

const TRIALS = Number(process.env.ASSIZE_TRIALS ?? 1000);
/** Three standard errors of the simulation itself. */
const NOISE = 3 * Math.sqrt((0.95 * 0.05) / TRIALS);

const GRID = [80, 1000].flatMap((others) =>
  [0.05, 0.1, 0.2, 0.3, 0.5].flatMap((truth) =>
    [0.5, 0.75, 0.95].flatMap((caught) =>
      [0.02, 0.1, 0.25].map((falseAlarms) => ({ others, truth, caught, falseAlarms })),
    ),
  ),
);

function coverageOf(labels, { others, truth, caught, falseAlarms }, { chance }) {
  const flagged = truth * caught + (1 - truth) * falseAlarms;
  let covered = 0;
  for (let trial = 0; trial < TRIALS; trial++) {
    const counts = [0, 0, 0, 0, 0, 0];
    for (let n = 0; n < labels; n++) counts[chance(truth) ? 2 + Number(chance(caught)) : Number(chance(falseAlarms))]++;
    for (let n = 0; n < others; n++) counts[4 + Number(chance(flagged))]++;
    const all = counts.map((count, kind) => ({ judged: kind % 2, label: [0, 1][kind >> 1], weight: 1, count }));
    const [low, high] = correctedRate(all.filter(({ count }) => count > 0)).interval;
    if (low <= truth && truth <= high) covered++;
  }
  return covered / TRIALS;
}

it.each([20, 40, 100])(
  "covers the truth about 19 times in 20 over a grid of rates and judges, by %i labels",
  (labels) => {
    const dice = diceOf(1);
    const found = GRID.map((setting) => ({ ...setting, coverage: coverageOf(labels, setting, dice) }));
    const mean = found.reduce((sum, { coverage }) => sum + coverage, 0) / found.length;

    expect(mean).toBeGreaterThanOrEqual(0.93);
    expect(mean).toBeLessThanOrEqual(0.97);
    expect(found.filter(({ coverage }) => coverage < 0.93 - NOISE)).toEqual([]);
    // With hardly a failure or an error to see, one of few samples is nearly certain, and coverage moves in large steps.
    const seen = found.filter(({ truth, caught, falseAlarms }) => {
      const errs = truth * (1 - caught) + (1 - truth) * falseAlarms;
      return labels * Math.min(truth, errs) >= 5;
    });
    expect(seen.filter(({ coverage }) => coverage > 0.97 + NOISE)).toEqual([]);
  },
);
