import { readFileSync } from "node:fs";
import { expect, inject, it } from "vitest";
import { checkBroker } from "../../src/adapters/kafka/topics.ts";
import { listen } from "../adapters/contracts/bus.ts";
import { aMessage } from "../adapters/contracts/records.ts";
import { eventually } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";
import { installation } from "./support/installation.ts";

const { brokers: plain, sasl, mutual } = inject("cluster").kafka;
const { username, password } = sasl;
const withPassword = (mechanism, more = {}) => ({
  brokers: sasl.brokers,
  tls: { ca: "tls/ca.pem" },
  sasl: { mechanism, username, password, ...more },
});

async function homeWith(kafka) {
  return workspace({
    "assize.yaml": await installation(kafka),
    "tls/ca.pem": readFileSync(sasl.ca),
    "tls/key.pem": readFileSync(mutual.key),
  });
}

it.each([
  ["PLAIN", withPassword("plain")],
  ["SCRAM-SHA-256", withPassword("scram-sha-256")],
  ["SCRAM-SHA-512", withPassword("SCRAM-SHA-512")],
  [
    "a client certificate",
    { brokers: mutual.brokers, tls: { ca: "tls/ca.pem", cert: "tls/ca.pem", key: "tls/key.pem" } },
  ],
])("creates topics, sends and receives over TLS with %s", async (_, kafka) => {
  const { bus } = await (await homeWith(kafka)).open();
  const { values } = await listen(bus);
  await bus.publish([aMessage("k", "hello")]);
  await eventually(values).toEqual(["hello"]);
});

it.each([
  ["a wrong password", withPassword("scram-sha-512", { password: "wrong-secret" }), /invalid credentials.*kafka\.sasl/],
  [
    "a broker that no trusted authority vouches for",
    { ...withPassword("plain"), tls: true },
    /self.signed.*kafka\.tls/,
  ],
  ["no TLS where it is wanted", { brokers: sasl.brokers }, /kafka\.tls/],
  ["TLS where there is none", { brokers: plain, tls: true }, /kafka\.tls/],
  ["no password where one is wanted", { ...withPassword("plain"), sasl: undefined }, /kafka\.sasl/],
  ["no client certificate where one is wanted", { brokers: mutual.brokers, tls: { ca: "tls/ca.pem" } }, /kafka\.tls/],
])("says what to check after %s, and shows no password", async (_, kafka, advice) => {
  const home = await homeWith(kafka);
  await expect(checkBroker((await home.open()).config.kafka)).rejects.toThrow(advice);
  const { code, stderr } = await home.run(["serve", "--port", "0"], { ASSIZE_LOG: "debug" });
  expect(code).toBe(2);
  expect(stderr).toMatch(advice);
  expect(stderr).not.toContain("secret");
});
