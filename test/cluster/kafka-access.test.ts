import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, inject, it, onTestFinished } from "vitest";
import { kafkajs } from "../../src/adapters/kafka/kafkajs.ts";
import { checkBroker } from "../../src/adapters/kafka/topics.ts";
import { KafkaConfig } from "../../src/config/cluster.ts";
import { createClient } from "../../src/index.ts";
import { listen, numbers } from "../adapters/contracts/bus.ts";
import { aMessage } from "../adapters/contracts/records.ts";
import { chat, eventually } from "../support/serving.ts";
import { workspace } from "../support/workspace.ts";
import { AWS, CLIENT, mskGateway, tokenEndpoint } from "./support/identity.ts";
import { adminOf, contents, installation, keyed, produce, serveProcess } from "./support/installation.ts";
import { startKafka } from "./support/kafka.js";
import { freePorts } from "./support/servers.js";

const OAUTH = "org.apache.kafka.common.security.oauthbearer";
const REGION = "eu-west-1";
const policies = [{ name: "first", when: { at_rounds: [1] } }];
let [broker, provider, gateway] = [null, null, null];

// One broker for all of this file. It enforces ACLs on everyone but those who come by a plain listener.
beforeAll(async () => {
  provider = await tokenEndpoint();
  const [port, brokerPort] = await freePorts(2);
  const users = ["assize", "blue"].map((name) => `user_${name}="${name}-secret"`).join(" ");
  broker = await startKafka("local", (usual) => ({
    listeners: `${usual.listeners},MSK://127.0.0.1:${brokerPort}`,
    "advertised.listeners": `${usual["advertised.listeners"]},MSK://127.0.0.1:${port}`,
    "listener.security.protocol.map": `${usual["listener.security.protocol.map"]},MSK:PLAINTEXT`,
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
    "sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER",
    "connections.max.reauth.ms": 3_600_000,
    "listener.name.sasl.plain.sasl.jaas.config": `org.apache.kafka.common.security.plain.PlainLoginModule required ${users};`,
    "listener.name.sasl.oauthbearer.sasl.jaas.config": `${OAUTH}.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
    "listener.name.sasl.oauthbearer.sasl.server.callback.handler.class": `${OAUTH}.OAuthBearerValidatorCallbackHandler`,
    "sasl.oauthbearer.jwks.endpoint.url": `${provider.url}/keys`,
    // Kafka 4.1.0's default validator checks no signature or audience.
    "sasl.oauthbearer.jwt.validator.class": `${OAUTH}.BrokerJwtValidator`,
    "sasl.oauthbearer.expected.audience": "kafka",
  }));
  const tls = { cert: readFileSync(broker.mutual.cert), key: readFileSync(broker.mutual.key) };
  gateway = await mskGateway({ port, brokerPort, region: REGION, tls });
});

afterAll(async () => {
  await broker?.close();
  gateway?.close();
  provider?.close();
});

/** An installation that signs in so. `open` is the way to its topics that needs no rights, and `allow` grants some. */
async function guarded(sasl, brokers = broker.sasl.brokers) {
  const { kafka: open, store } = await installation({ partitions: 1 }, { ...inject("cluster"), kafka: broker });
  const admin = await adminOf(open);
  async function allow(user, type, name, operations) {
    const entry = {
      resourceType: kafkajs.AclResourceTypes[type],
      resourceName: open.topic_prefix + name.replace("*", ""),
      resourcePatternType: kafkajs.ResourcePatternTypes[name.endsWith("*") ? "PREFIXED" : "LITERAL"],
      principal: `User:${user}`,
      host: "*",
      permissionType: kafkajs.AclPermissionTypes.ALLOW,
    };
    for (const operation of operations.map((right) => kafkajs.AclOperationTypes[right])) {
      await admin.createAcls({ acl: [{ ...entry, operation }] });
      await eventually(async () => (await admin.describeAcls({ ...entry, operation })).resources).toHaveLength(1);
    }
  }
  /** The rights that the manual lists. */
  async function allowAssize() {
    await allow("assize", "TOPIC", "*", ["DESCRIBE", "READ", "WRITE", "CREATE"]);
    await allow("assize", "GROUP", "*", ["DESCRIBE", "READ"]);
  }
  const create = (...names) =>
    admin.createTopics({ topics: names.map((name) => ({ topic: open.topic_prefix + name })), waitForLeaders: false });
  const kafka = { ...open, brokers, tls: { ca: broker.sasl.ca }, sasl };
  return { open, kafka, allow, allowAssize, create, home: workspace({ "assize.yaml": { kafka, store, policies } }) };
}

const closed = (open, topic = "runs-closed") => eventually(() => contents(open, topic));

describe("OAUTHBEARER", () => {
  const oauth = (more) => ({
    mechanism: "OAUTHBEARER",
    token_url: `${provider.url}/token`,
    ...CLIENT,
    audience: "kafka",
    scope: "read write",
    extensions: { logicalCluster: "lkc-1" },
    ...more,
  });

  it("judges with one token for all of a process's connections", async () => {
    const { open, home, allowAssize } = await guarded(oauth());
    await allowAssize();
    provider.granted.length = 0;
    await serveProcess(home);
    await produce(open, "rounds", keyed(chat("c", 1)));
    await closed(open).toMatchObject([{ conversation: "c" }]);
    expect(provider.granted).toMatchObject([{ scope: "read write" }]);
  });

  it("sends and receives past the end of its first token", async () => {
    const { home, allowAssize } = await guarded(oauth());
    await allowAssize();
    Object.assign(provider, { seconds: 15, granted: [] });
    onTestFinished(() => void Object.assign(provider, { seconds: 600 }));
    const { bus } = await home.open();
    const { values } = await listen(bus);
    const left = () => provider.granted[0].exp * 1000 - Date.now();
    let sent = 0;
    for (; left() > -3000; await sleep(500)) {
      await bus.publish([aMessage("k", String(sent++))]);
    }
    await eventually(values).toEqual(numbers(sent));
    expect(provider.granted.length).toBeGreaterThan(1);
  });

  it.each([
    [
      "a wrong secret",
      () => ({ client_secret: "wrong-secret" }),
      /token_url answered 401.*invalid_client: … is wrong$/,
    ],
    ["a wrong path", () => ({ token_url: provider.url }), /token_url answered 404 with no token$/],
    ["TLS to a plain provider", () => ({ token_url: provider.url.replace("http", "https") }), /cannot be reached/],
    ["a token for another audience", () => ({ audience: "mail" }), /refused.*invalid_token.*kafka\.sasl/],
  ])("says why it cannot sign in after %s", async (_, mistake, why) => {
    const { kafka } = await guarded(oauth(mistake()));
    await expect(checkBroker(KafkaConfig.parse(kafka))).rejects.toThrow(why);
  });
});

describe("MSK IAM, through a gateway that checks the signature", () => {
  const msk = () => guarded({ mechanism: "aws-msk-iam", region: REGION }, [`127.0.0.1:${gateway.address().port}`]);

  it("judges with the credentials of the environment", async () => {
    const { open, home } = await msk();
    await serveProcess(home, [], { ...AWS, AWS_SESSION_TOKEN: "dummy/session+token=" });
    await produce(open, "rounds", keyed(chat("c", 1)));
    await closed(open).toMatchObject([{ conversation: "c" }]);
  });

  it.each([
    ["a wrong key", { ...AWS, AWS_SECRET_ACCESS_KEY: "wrong-secret" }, /Access denied.*kafka\.sasl/],
    ["no credentials", {}, /kafka\.sasl needs AWS credentials/],
  ])("says why it cannot sign in with %s", async (_, env, why) => {
    const { code, stderr } = await (await msk()).home.start(["serve", "--port", "0"], env).done;
    expect(stderr).toMatch(why);
    expect(stderr).not.toContain("secret");
    expect(code).toBe(2);
  });
});

describe("ACLs", () => {
  const as = (username) => ({ mechanism: "plain", username, password: `${username}-secret` });
  const hello = { messages: [{ role: "user", content: "Hello" }] };

  it("let a team write its own space's rounds, and no other topic", async () => {
    const { open, kafka, home, allow, allowAssize, create } = await guarded(as("assize"));
    await allowAssize();
    await create("rounds.blue", "rounds.red", "runs-closed.blue");
    await allow("blue", "TOPIC", "rounds.blue", ["WRITE"]);
    await serveProcess(home);
    function append(space) {
      const client = createClient({ kafka: { ...kafka, sasl: as("blue") }, space });
      return client.append("order-7", hello).finally(client.close);
    }
    const security = { "security.protocol": "sasl_ssl", "ssl.ca.location": kafka.tls.ca, "sasl.mechanism": "PLAIN" };
    const login = {
      "sasl.username": "blue",
      "sasl.password": "blue-secret",
      "enable.ssl.certificate.verification": false,
    };
    const flags = Object.entries({ ...security, ...login }).flatMap((pair) => ["-X", pair.join("=")]);

    await append("blue");
    await produce(kafka, "rounds.blue", keyed(chat("order-8", 1)), flags);
    await expect(append("red")).rejects.toThrow(/ACLs.*rounds\.red/);
    for (const topic of ["rounds.red", "rounds", "run-requests", "stage-results"]) {
      await expect(produce(kafka, topic, [["k", "intruder"]], flags)).rejects.toThrow(/authorization failed/i);
    }

    const runs = ["order-7", "order-8"].map((conversation) => expect.objectContaining({ space: "blue", conversation }));
    await closed(open, "runs-closed.blue").toEqual(expect.arrayContaining(runs));
    expect([await contents(open, "rounds.red"), await contents(open, "rounds")]).toEqual([[], []]);
    expect(await home.run(["status"])).toMatchObject({ code: 0 });
  });

  it("are named when they are missing, and work that waited for one goes on when it is granted", async () => {
    const { open, home, allow, create } = await guarded(as("assize"));
    const refusal = async () => (await home.start(["serve", "--port", "0"]).done).stderr;
    expect(await refusal()).toMatch(/ACLs.*neither see nor create \w+\.rounds/);

    await create("rounds", "run-requests", "stage-calls.rules", "stage-results", "runs-closed", "dead-letters");
    await allow("assize", "TOPIC", "*", ["DESCRIBE"]);
    expect(await refusal()).toMatch(/ACLs.*Describe.*group/);

    await allow("assize", "GROUP", "*", ["DESCRIBE", "READ"]);
    for (const topic of ["run-requests", "stage-*"]) await allow("assize", "TOPIC", topic, ["READ", "WRITE"]);
    const { output } = await serveProcess(home, ["--evaluators", "rules"]);
    await produce(open, "rounds", keyed(chat("c", 1)));
    await eventually(() => output.stderr).toMatch(/ACLs.*Read on the topic \w+\.rounds/);
    await allow("assize", "TOPIC", "rounds", ["READ"]);
    await eventually(() => output.stderr).toMatch(/ACLs.*Write on the topic \w+\.runs-closed/);
    await allow("assize", "TOPIC", "runs-closed", ["WRITE"]);

    await closed(open).toMatchObject([{ conversation: "c" }]);
    expect(await contents(open, "dead-letters")).toEqual([]);
  });

  it("that refuse one topic fail no message for another", async () => {
    const { home, allow, create } = await guarded(as("assize"));
    await create("rounds", "runs-closed");
    await allow("assize", "TOPIC", "rounds", ["WRITE"]);
    await allow("assize", "TOPIC", "runs-closed", ["DESCRIBE"]);
    const { bus } = await home.open();
    const send = (topic, count) =>
      bus.publish(numbers(count).map((key) => aMessage(key, "x".repeat(500_000), { topic })));
    await send("rounds", 1);
    const sent = await Promise.allSettled([send("runs-closed", 1), send("rounds", 40)]);
    expect(sent.map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
  });
});
