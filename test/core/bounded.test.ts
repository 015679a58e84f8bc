import { expect, it } from "vitest";
import { parseJson } from "../../src/core/bounded.ts";

it.each([
  ["lists", (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`],
  ["objects", (depth) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`],
  ["both", (depth) => `${"[".repeat(depth - 100)}${'{"a":'.repeat(100)}1${"}".repeat(100)}${"]".repeat(depth - 100)}`],
])("takes a short text of %s up to the limit of nesting, and no deeper", (_name, nested) => {
  expect(parseJson(nested(200))).toEqual(JSON.parse(nested(200)));
  expect(() => parseJson(nested(201))).toThrow("nested deeper than the limit of 200 levels");
});

it("holds a short text to limits that are lower than the usual ones, and counts no bracket inside a string", () => {
  expect(() => parseJson("[1,2,3]", { values: 3 })).toThrow("over the limit of 3 values");
  expect(() => parseJson("[[[]]]", { nesting: 2 })).toThrow("nested deeper than the limit of 2 levels");
  expect(parseJson('["[[[["]', { nesting: 2 })).toEqual(["[[[["]);
});
