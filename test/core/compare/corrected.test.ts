import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { Z_95 } from "../../../src/core/agreement/statistics.ts";
import { correctedRate, predictionPoweredMean } from "../../../src/core/compare/corrected.ts";

const PPI = JSON.parse(readFileSync("test/fixtures/ppi.json", "utf8"));
const near = (values) => values.map((value) => expect.closeTo(value, 10));
const casesOf = ({ labelled, others = [] }) => [
  ...labelled.flatMap(([label, judged, weight, times]) => Array(times).fill({ label, judged, weight })),
  ...others.flatMap(([judged, weight, times]) => Array(times).fill({ judged, weight })),
];

it.each(PPI)("has the estimate and the variance of ppi-python for $name", (known) => {
  const { estimate, variance } = predictionPoweredMean(casesOf(known));
  const margin = Z_95 * Math.sqrt(variance);
  expect([estimate, estimate - margin, estimate + margin]).toEqual(near([known.estimate, ...known.interval]));
});

it.each(PPI.filter(({ name }) => name !== "few labels"))("gives its interval for $name", (known) => {
  expect(correctedRate(casesOf(known))).toMatchObject({ interval: near(known.interval) });
});

it("gives no rate on 14 labels, and no certainty on 20 that all pass", () => {
  const passing = (labels) => correctedRate(casesOf({ labelled: [[0, 0, 1, labels]], others: [[0, 1, 500]] }));
  expect(passing(14)).toBeUndefined();
  expect(passing(20)).toMatchObject({ rate: 0, interval: [expect.closeTo(0), expect.closeTo(0.16, 1)] });
});
