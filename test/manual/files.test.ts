import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { openAssize } from "../../src/app/open.ts";
import { ConfigFile, loadConfig } from "../../src/config/config.ts";
import { readGoals } from "../../src/config/judges.ts";
import { readPrices } from "../../src/config/prices.ts";
import { RunRequest } from "../../src/core/messages.ts";
import { RunRecord } from "../../src/core/run/record.ts";
import { certificate } from "../support/certificate.ts";
import { readCriteria, readRubric, readTaxonomy } from "../support/judge-files.ts";
import { workspace } from "../support/workspace.ts";
import { FILES, PAGES, pageAt, ROOT } from "./pages.ts";

const READERS = {
  "goals.yaml": readGoals,
  "ours.json": readTaxonomy,
  "pricing.yaml": readPrices,
  "support.yaml": readCriteria,
  "tone.yaml": readRubric,
  "collector.yaml": undefined, // The OpenTelemetry Collector's own.
};

const HAIKU = { kind: "api", program: "anthropic", model: "claude-haiku-5-5" };
const TONE = { type: "rubric", rubric: "tone.yaml", evaluator: "haiku" };
const ENV = {
  DATABASE_URL: "postgres://assize@db.internal/assize",
  KAFKA_BROKERS: "kafka-1:9092",
  KAFKA_PASSWORD: "dummy",
  OIDC_CLIENT_SECRET: "dummy",
  OTEL_TOKEN: "dummy",
  SLACK_URL: "https://slack.example.com/dummy",
  WEBHOOK_SECRET: `whsec_${btoa("a dummy secret of 24 bytes")}`,
};

const configurations = PAGES.flatMap(({ path, blocks }) =>
  blocks.flatMap(({ language, file, content }) => (language === "yaml" && !file ? { path, content } : [])),
);

it("reads each YAML file and taxonomy that the manual shows", () => {
  const { path } = workspace(FILES);
  expect(Object.keys(READERS)).toEqual(expect.arrayContaining(Object.keys(FILES).filter((name) => /yaml$/.test(name))));
  for (const [name, read] of Object.entries(READERS)) read?.(path(name));
});

it.each(configurations)("starts with a configuration in $path (%#)", async ({ content }) => {
  // A page may use the evaluator `haiku` and the judge `tone`, which other pages define.
  const shown = parse(content);
  const judge = { ...shown.judge, evaluators: { haiku: HAIKU, ...shown.judge?.evaluators } };
  const { path } = workspace({
    ...FILES,
    "house-rules.md": "As drafted.",
    "assize.yaml": { ...shown, judge, judges: { tone: TONE, ...shown.judges } },
  });
  if (content.includes(".pem")) {
    const [cert, key] = certificate({ path });
    for (const name of content.match(/[\w-]+\.pem/g)) copyFileSync(name.includes("key") ? key : cert, path(name));
  }
  const config = loadConfig({ config: path("assize.yaml"), data: path("data") }, ENV);

  // The broker and the database are checked as written, and then left out, so that nothing is reached.
  const opening = openAssize({ ...config, kafka: undefined, store: undefined }, { env: ENV });
  await expect(opening.then((assize) => assize.close())).resolves.toBeUndefined();
});

it("gives editors a schema that takes each configuration, and refuses a misspelt key", () => {
  const schema = z.fromJSONSchema(JSON.parse(readFileSync(join(ROOT, "schemas/config.json"), "utf8")));
  for (const { content } of configurations) expect(schema.safeParse(parse(content)).error, content).toBeUndefined();
  expect(schema.safeParse({ judge: { concurency: 8 } }).success).toBe(false);
});

it("shows a request that is valid, and explains each key of a request and a run, there or in its schema", () => {
  expect(RunRequest.safeParse(JSON.parse(FILES["request.json"])).error).toBeUndefined();
  const { prose } = pageAt("docs/http.md");
  const keys = [RunRequest, RunRecord].flatMap(({ shape }) => Object.entries(shape));
  expect(keys.filter(([key, { description }]) => !description && !prose.includes(`\`${key}\``))).toEqual([]);
});

it("lists every key of the configuration", () => {
  const keys = new Set();
  JSON.stringify(z.toJSONSchema(ConfigFile, { io: "input", unrepresentable: "any" }), (name, value) => {
    if (name === "properties") for (const key of Object.keys(value)) keys.add(key);
    return value;
  });
  const listed = pageAt("docs/configuration.md")
    .prose.match(/`[\w.]+`/g)
    .flatMap((code) => code.slice(1, -1).split("."));

  expect([...keys]).toEqual(expect.arrayContaining(["brokers", "context_tokens", "every_rounds", "per_day"]));
  expect([...keys].filter((key) => !listed.includes(key))).toEqual([]);
});
