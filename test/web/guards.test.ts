import { once } from "node:events";
import { get as httpGet } from "node:http";
import { expect, it } from "vitest";
import { isLoopback } from "../../src/web/access.ts";
import { tokenFor } from "../../src/web/token.ts";
import { conversation } from "../support/conversation.ts";
import { serving } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";

const [round] = conversation().input("u1", "Hello").rounds();

it("knows loopback from the names that only look like it", () => {
  expect(["localhost", "127.0.0.1", "127.8.0.1", "::1", "[::1]"].filter((host) => !isLoopback(host))).toEqual([]);
  expect(["0.0.0.0", "::", "127.0.0.1.example", "localhost.example", "192.0.2.1"].filter(isLoopback)).toEqual([]);
});

it("refuses to start off loopback without a token", async () => {
  await expect(serving(workspace(), { duties: { host: "0.0.0.0" } })).rejects.toThrow("Set ASSIZE_TOKEN");
  expect(() => tokenFor({ host: "0.0.0.0", token_env: "MINE" }, "unused", { MINE: " " })).toThrow("Set MINE");
  expect(tokenFor({ host: "0.0.0.0", token_env: "MINE" }, "unused", { MINE: "s3cret\n" }).value).toBe("s3cret");
});

it("wants the token for everything but the probes", async () => {
  const { get, post } = await serving(workspace(), { env: { ASSIZE_TOKEN: "s3cret" } });
  expect((await post("/v1/rounds", round)).status).toBe(401);
  expect((await post("/v1/rounds", round, { authorization: "Bearer wrong" })).status).toBe(401);
  expect((await post("/v1/rounds", round, { authorization: "Bearer s3cret" })).status).toBe(202);
  expect((await get("/v1/conversations")).headers.get("www-authenticate")).toContain("Bearer");
  expect([(await get("/healthz")).status, (await get("/readyz")).status]).toEqual([200, 200]);
});

it("refuses what another site's page sends, and takes its own pages' requests", async () => {
  const { post, url } = await serving(workspace());
  for (const origin of ["https://other.example", "http://127.0.0.1:1", "null"])
    expect((await post("/v1/rounds", round, { origin })).status).toBe(403);
  expect((await post("/v1/rounds", round, { origin: url })).status).toBe(202);
});

it("refuses a request for another host's name unless a token is configured", async () => {
  const { url, bearer } = await serving(workspace());
  const statusFor = async (host) => {
    const [response] = await once(httpGet(`${url}/v1/conversations`, { headers: { host, ...bearer } }), "response");
    return response.resume().statusCode;
  };
  expect([await statusFor("other.example:7420"), await statusFor("localhost:7420")]).toEqual([403, 200]);
});
