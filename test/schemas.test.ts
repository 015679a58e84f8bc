import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";

const folder = join(import.meta.dirname, "../schemas");
const schema = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));

it("ships a JSON Schema for every message, and for the configuration", () => {
  expect(readdirSync(folder).toSorted()).toEqual([
    "alert.json",
    "call-notice.json",
    "closed-run.json",
    "config.json",
    "dead-letter.json",
    "round.json",
    "run-request.json",
    "run.json",
  ]);
});

it("asks of a round only what a producer must send, and allows keys that a later version may add", () => {
  const round = schema("round.json");
  expect(round.required).toEqual(["v", "conversation", "steps"]);
  for (const step of round.properties.steps.items.oneOf)
    expect(step.required).toEqual([
      "id",
      "kind",
      ...(step.properties.kind.const === "feedback" ? ["source", "value"] : []),
    ]);
  // Only a request's window is closed, since a misspelt bound would have the whole conversation judged.
  const closed = readdirSync(folder)
    .filter((name) => name !== "config.json")
    .flatMap((name) => Array.from(JSON.stringify(schema(name)).matchAll(/"additionalProperties":false/g), () => name));
  expect(closed).toEqual(["run-request.json"]);
  expect(schema("run-request.json").properties.window.additionalProperties).toBe(false);
});
