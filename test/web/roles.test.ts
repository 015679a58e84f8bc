import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { expect, it, onTestFinished } from "vitest";
import { GRPC_METHODS } from "../../src/adapters/otlp/wire.ts";
import { createClient } from "../../src/producers/client/client.ts";
import { linksOf, REFUNDS, site } from "../support/pages.ts";
import { chat, eventually, serving } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";

const bearing = ({ token }) => ({ authorization: `Bearer ${token}` });
const cookieOf = (response) => ({ authorization: "", cookie: response.headers.get("set-cookie").split(";")[0] });

async function create(home, space, role, ...more) {
  return (await home.run(["token", "create", "--space", space, "--role", role, "--json", ...more])).json()[0];
}

it("prints a token once, stores only its digest, and records who made and revoked it", async () => {
  const home = workspace();
  const { token, ...listed } = await create(home, "blue", "read", "--name", "dashboards");
  const bare = await home.run(["token", "create", "--role", "ingest"]);
  expect(bare.stdout).toMatch(/^assize_[0-9a-f]{48}\n$/);
  expect(listed).toMatchObject({ space: "blue", role: "read", name: "dashboards" });
  expect((await home.run(["token", "list", "--json"])).json()).toEqual([
    { tokens: [listed, expect.objectContaining({ space: "default" })] },
  ]);
  expect(readFileSync(home.path(".assize/assize.db"), "latin1")).not.toContain(token.slice(7));

  expect((await home.run(["token", "revoke", listed.id, "--space", "green"])).stderr).toContain(
    "no such token in green",
  );
  for (const given of [token, listed.id]) expect((await home.run(["token", "revoke", given])).code).toBe(0);
  const who = expect.stringContaining("@");
  expect((await home.run(["audit", "--space", "blue", "--json"])).json()).toMatchObject([
    { audit: ["token-revoke", "token-create"].map((action) => ({ action, who, subject: listed.id })) },
  ]);
});

it("ends a revoked token and its sign-ins in every process, and lets nothing of it into the default space", async () => {
  const { home, submit, ...first } = await site();
  const servers = [first, await serving(home)];
  const made = await create(home, "blue", "write");
  const session = cookieOf(await submit("/sign-in", { token: made.token, next: "/" }, {}));
  const statuses = async () => {
    const asked = servers.flatMap(({ get, post }) => [
      get("/v1/conversations", bearing(made)),
      post("/v1/rounds", chat("c", 1), bearing(made)),
      get("/conversations", session),
    ]);
    return (await Promise.all(asked)).map((response) => response.status);
  };
  expect(await statuses()).toEqual([200, 202, 200, 200, 202, 200]);
  await home.run(["token", "revoke", made.id]);
  await expect.poll(statuses, { timeout: 10_000 }).toEqual(Array(6).fill(401));
  expect(await first.assize.store.conversations.list()).toEqual([]);
});

it("lets a sender with no token into the default space alone", async () => {
  const { post } = await serving(workspace());
  const anybody = { authorization: "" };
  expect((await post("/v1/rounds", chat("c", 1), anybody)).status).toBe(202);
  expect((await post("/v1/rounds?space=blue", chat("c", 1), anybody)).status).toBe(404);
  expect((await post("/v1/rounds?space=Blue!", chat("c", 1))).status).toBe(400);
});

it("leads the administrator of all to each space's pages and runs, and keeps links there", async () => {
  const { post, get, submit, assize } = await site();
  await post("/v1/rounds?space=blue", REFUNDS);
  const asked = await post("/v1/conversations/refunds/runs?space=blue", {});
  await eventually(async () => (await get(asked.headers.get("location"))).json.status).toBe("complete");
  expect(linksOf((await get("/")).text)).toContain("/spaces");
  expect(linksOf((await get("/spaces")).text)).toEqual(expect.arrayContaining(["/spaces/default", "/spaces/blue"]));
  expect((await get("/spaces/blue/conversations/refunds")).text).toContain(
    'action="/spaces/blue/conversations/refunds/runs"',
  );
  const again = await submit("/spaces/blue/conversations/refunds/runs", { request_id: "r" });
  expect(again.headers.get("location")).toMatch(/^\/spaces\/blue\/runs\/\w+$/);
  expect(await assize.store.runs.of("refunds")).toEqual([]);
});

it("holds senders over gRPC to their roles and spaces", async () => {
  const home = workspace({ "assize.yaml": { otlp: { grpc_port: 0 } } });
  const { grpc } = await serving(home, { env: { ASSIZE_TOKEN: "s3cret" } });
  const client = new Client(grpc, credentials.createInsecure());
  onTestFinished(() => client.close());
  const asIs = (bytes) => bytes;
  const send = (headers) =>
    promisify(client.makeUnaryRequest.bind(client))(
      GRPC_METHODS.traces,
      asIs,
      asIs,
      Buffer.alloc(0),
      Metadata.fromHttp2Headers(headers),
    ).then(
      () => status.OK,
      ({ code }) => code,
    );
  const [ingest, read] = [bearing(await create(home, "blue", "ingest")), bearing(await create(home, "blue", "read"))];
  expect(await Promise.all([ingest, read, { ...ingest, "assize-space": "default" }, {}].map(send))).toEqual([
    status.OK,
    status.PERMISSION_DENIED,
    status.NOT_FOUND,
    status.UNAUTHENTICATED,
  ]);
});

it("has a client send to the space that it names, if that is its token's", async () => {
  const home = workspace();
  const { url, assize } = await serving(home, { env: { ASSIZE_TOKEN: "s3cret" } });
  const append = (token) => createClient({ url, token, space: "blue" }).append("c", { steps: chat("c", 1)[0].steps });
  await expect(append((await create(home, "green", "ingest")).token)).rejects.toThrow('404: there is no space "blue"');
  await append("s3cret");
  await eventually(() => assize.store.spaces.list()).toEqual(["default", "blue"]);
});

it("tells only the administrator of all about other spaces' topics, and what a provider said", async () => {
  const home = workspace();
  const { assize, get, post } = await serving(home, { duties: { roles: ["web"] } });
  const now = assize.clock.now();
  await assize.store.evaluators.park({
    queue: "haiku",
    code: "rejected",
    reason: "marzipan",
    since: now,
    probeAt: now,
  });
  for (const space of ["blue", "green"]) await post(`/v1/rounds?space=${space}`, chat("c", 1));
  const found = async (headers) => (await get("/operations", headers)).text.match(/rounds\.(blue|green)|marzipan/g);
  expect(await found()).toEqual(["rounds.blue", "rounds.green", "marzipan"]);
  expect(await found(bearing(await create(home, "blue", "admin")))).toEqual(["rounds.blue"]);
});

it("suggests commands that stay in the space that they are about", async () => {
  const { home, send, read } = await site();
  const [round] = chat("c", 1);
  await send([round, { ...round, title: "Other content" }], { "assize-space": "blue" });
  await eventually(async () => (await home.run(["status"])).stdout).toContain(
    "`assize dead-letters --space blue` lists",
  );
  expect((await home.run(["list", "--space", "green"])).stdout).toContain("`assize import PATH --space green`");
  expect((await home.run(["status", "c", "--space", "green"])).stderr).toContain("`assize list --space green`");
  for (const [args, hint] of [
    [["spend"], "`assize import PATH --space green`"],
    [["patterns"], "`assize judge --space green`"],
    [["patterns", "p-0"], "`assize patterns --space green`"],
    [["token", "list"], "`assize token create --space green`"],
    [["token", "revoke", "0"], "`assize token list --space green`"],
  ]) {
    const { stdout, stderr } = await home.run([...args, "--space", "green"]);
    expect(stdout + stderr).toContain(hint);
  }
  expect((await home.run(["patterns", "p-0"])).stderr).toContain("`assize patterns` lists");
  expect(await read("/spaces/blue/operations")).toContain("assize dead-letters --space blue");
  expect(await read("/spaces/green")).toContain("assize token create --space green --role ingest");
  expect(await read("/spaces/green/conversations")).toContain("assize watch --space green");
});
