import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect } from "vitest";
import { conversationPath, runPath } from "../../src/web/pages/parts/paths.ts";
import { conversation } from "./conversation.ts";
import { eventually, serving } from "./serving.ts";

/** Holds a folder for each release, with what that version wrote. */
export const RELEASES = resolve(import.meta.dirname, "../fixtures/releases");

/** The versions that have been released. */
export const VERSIONS = readdirSync(RELEASES);

/** Judges each round that is marked final. */
export const POLICIES = [{ name: "ended", when: { final: true } }];

/** A compressed file of a release. */
export const unpacked = (version, name) => gunzipSync(readFileSync(join(RELEASES, version, `${name}.gz`)));

/** Given a workspace on a release's store: commands print all that they printed then, and its waiting work gets done. */
export async function expectWhole(home, printed) {
  for (const { args, documents } of printed) {
    const { stderr, json } = await home.run([...args, "--json"]);
    expect({ args, stderr, documents: json() }).toMatchObject({ args, stderr: "", documents });
  }

  const server = await serving(home);
  const spaces = printed.map(({ args }) => (args[0] === "--space" ? args[1] : "default"));
  expect(await server.assize.store.spaces.list()).toEqual([...new Set(spaces)]);
  const figures = (await server.get("/v1/tables/run_history")).json.rows;
  expect(new Set(figures.map(({ space }) => space))).toEqual(new Set(["default"]));
  expect((await server.get("/v1/conversations?q=date-fns")).json.conversations).toMatchObject([{ id: "refunds" }]);
  const runs = await server.runs("refunds");
  for (const path of [
    conversationPath("refunds"),
    ...runs.flatMap(({ number }) => (number > 0 ? runPath("refunds", number) : [])),
  ])
    expect({ path, status: (await server.get(path)).status }).toEqual({ path, status: 200 });
  expect(await server.assize.store.labels.list()).toMatchObject([{ run: runs[0].id, verdict: 0, agrees: true }]);

  const closings = (id) => eventually(async () => (await server.runs(id)).map(({ closing }) => closing !== undefined));
  await closings("open").toEqual([true]);
  await closings("queued").toEqual([true]);

  const again = (id) => conversation(id).input("u1", "Hello").reply("a1", "Good day.").input("u2", "More").rounds();
  await server.send([...again("forgotten"), ...again("queued")]);
  const heads = (await server.get("/v1/conversations")).json.conversations;
  expect(heads.map(({ id }) => id).sort()).toEqual(["open", "queued", "refunds"]);
  expect(await server.assize.store.rounds.between("queued", 1, 2)).toMatchObject([
    { round: { steps: [{ id: "u2" }] } },
  ]);
}
