import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { decodeMessage, encodeMessage } from "../../../src/adapters/otlp/wire.ts";
import { AssizeError } from "../../../src/core/errors.ts";
import { spansIn } from "../../../src/producers/otlp/request.ts";
import { receiving } from "../../support/receiving.ts";
import { assistant, chat, IN_CHAT, lines, span, TWO_TURNS, traces, twoTurns, user } from "../../support/spans.ts";
import { workspace } from "../../support/workspace.ts";
import { damaged, readAll } from "./damage.ts";

const said = ({ rounds }) => rounds.flatMap(({ steps }) => lines(steps));
const base64 = (key, value) => (/Id$/.test(key) ? Buffer.from(value, "hex").toString("base64") : value);
const tempo = { batches: [{ instrumentationLibrarySpans: [{ spans: twoTurns() }] }] };

it.each([
  ["one request", { "a.json": traces(twoTurns()) }],
  [
    "a request a line",
    {
      "a.jsonl": twoTurns()
        .map((one) => JSON.stringify(traces([one])))
        .join("\r\n"),
    },
  ],
  ["a file a span", Object.fromEntries(twoTurns().map((one, index) => [`${9 - index}.json`, traces([one])]))],
  ["an array with base64 ids", { "a.json": JSON.stringify([traces(twoTurns())], base64, 2) }],
  ["Tempo's export", { "a.json": tempo }],
  ["Tempo's answer to a query", { "a.json": { trace: traces(twoTurns()) } }],
])("reads %s, a round a talk", async (_, files) => {
  const { conversations, problems } = await readAll(workspace(files).folder);
  expect(problems).toEqual([]);
  expect(conversations.map((found) => [found.id, found.rounds.length, said(found)])).toEqual([["chat", 2, TWO_TURNS]]);
});

it("reports a bad span by its line, and reads the rest", async () => {
  const home = workspace({
    "a.jsonl": [traces(twoTurns()), traces([{}])].map((one) => `${JSON.stringify(one)}\n`).join(""),
  });
  const { conversations, problems } = await readAll(home.path("a.jsonl"));
  expect(problems).toEqual([expect.stringMatching(/a\.jsonl:2: span 1: traceId: is missing/)]);
  expect(said(conversations[0])).toEqual(TWO_TURNS);
});

it("says when traces hold no agent's work", async () => {
  const { problems } = await readAll(workspace({ "a.json": traces([span({ id: 1 })]) }).folder);
  expect(problems[0]).toContain("no span shows an agent's work");
});

it("adds nothing to what the receiver has made of the same spans, whole or a turn at a time", async () => {
  const server = await receiving();
  await server.exportJson("traces", traces(twoTurns()));
  for (const spans of [twoTurns(), twoTurns().slice(5)]) {
    server.home.write("a.json", traces(spans));
    await server.send((await readAll(server.home.path("a.json"))).conversations[0].rounds);
  }
  expect(await server.assize.store.conversations.get(["chat"])).toMatchObject([{ head: { round: 1 } }]);
});

describe("damaged input", () => {
  it("gives sound rounds or a message", async () => {
    const home = workspace();
    await fc.assert(
      fc.asyncProperty(damaged(traces(twoTurns())), async (request) => {
        home.write("a.json", request);
        const { conversations, problems } = await readAll(home.path("a.json"));
        expect(conversations.length + problems.length).toBeGreaterThan(0);
      }),
      { numRuns: 200 },
    );
  });

  it("is refused as bad input if it is protobuf that cannot be decoded", () => {
    const sound = encodeMessage("TracesRequest", JSON.parse(JSON.stringify(traces(twoTurns()), base64)));
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { minLength: 1 }), (edits) => {
        const bytes = Uint8Array.from(sound);
        for (const [index, byte] of edits) bytes[index] = byte;
        try {
          spansIn(decodeMessage("TracesRequest", bytes));
        } catch (error) {
          expect(error).toBeInstanceOf(AssizeError);
        }
      }),
      { numRuns: 400 },
    );
  });
});

it("keeps the configured attributes of a file, also one that was imported before they were", async () => {
  const spans = [span({ id: 1 }, chat([user("Hi")], assistant("Bye"), { ...IN_CHAT, tenant: "acme" }))];
  const home = workspace({ "t.json": traces(spans), "tenants.yaml": "otlp: { attributes: [tenant] }" });
  async function imported(...flags) {
    await home.run([...flags, "import", "t.json"]);
    return JSON.parse((await home.run(["list", "--json"])).stdout);
  }
  expect(JSON.stringify(await imported())).not.toContain("acme");
  expect(JSON.stringify(await imported("--config", "tenants.yaml"))).toContain('"tenant":"acme"');
});
