import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { ReferenceSaver } from "../../../src/adapters/references/saver.ts";
import { ReferencesConfig } from "../../../src/config/judge.ts";
import { redirect, site } from "../../support/sources.ts";
import { workspace } from "../../support/workspace.ts";

const { signal } = new AbortController();
const saver = (config = {}) => new ReferenceSaver(ReferencesConfig.parse(config), { now: () => 0 }, {});
const byHand = async (address, config) => (await saver(config).saveByHand([address], signal))[0];
const requested = async (reference, config) => (await saver(config).saveRequested([reference], signal))[0];
const running = (script, more = {}) => ({
  fetch: [{ prefix: "ticket:", command: [process.execPath, "-e", script] }],
  ...more,
});
const failure = (error) => ({ manifest: { outcome: "failed", error: expect.stringMatching(error) }, text: "" });

describe("a file", () => {
  it("is saved with its size and digest, and reads the same as Windows saves it", async () => {
    const saved = "\ufeffCafé\r\nclosed\r\n";
    const source = await byHand(workspace({ "t.md": saved }).path("t.md"));
    const sha256 = createHash("sha256").update(saved).digest("hex");
    expect(source).toMatchObject({ manifest: { id: "R1", method: "file", bytes: 18, sha256 }, text: "Café\nclosed\n" });
    expect(Buffer.from(source.fetched, "base64").toString()).toBe(saved);
  });

  it("is cut at max_bytes, even inside a character", async () => {
    const source = await byHand(workspace({ "t.md": "abcé and more" }).path("t.md"), { max_bytes: 4 });
    expect(source).toMatchObject({ manifest: { bytes: 4, cut: true }, text: "abc" });
  });

  it("fails, saying why, unless it is a regular file with text in it", async () => {
    const home = workspace({ "empty.md": " \n", "latin.md": Buffer.from([0x43, 0xe9, 0x20]), binary: "a\0b" });
    execFileSync("mkfifo", [home.path("pipe")]);
    const why = {
      pipe: "regular file",
      ".": "regular file",
      gone: "no such file",
      "empty.md": "no text",
      "latin.md": "UTF-8",
      binary: "not text",
    };
    for (const [name, error] of Object.entries(why))
      expect(await byHand(home.path(name))).toMatchObject(failure(error));
  });
});

describe("a URL", () => {
  it("gives a page's text, and keeps neither its query nor its credentials", async () => {
    const html =
      "<script>run()</script><h1>Caf\xe9 &amp; bar</h1><table><tr><td>State<td>Reverted<tr><td>By<td>ops</table>";
    const page = (response) =>
      response.writeHead(200, { "content-type": "text/html; charset=latin1" }).end(html, "latin1");
    const web = await site({ "/t": page });
    const source = await byHand(`${web.url.replace("//", "//me:hunter2@")}/t?token=hunter2#top`);
    expect(source.text).toMatch(/^Café & bar\n+State \| Reverted \|\s*\nBy \| ops/);
    expect(source.manifest.source).toBe(`${web.url}/t`);
    expect(web.asked).toEqual([{ path: "/t?token=hunter2", authorization: `Basic ${btoa("me:hunter2")}` }]);
  });

  it("is followed to another site without its credentials", async () => {
    const other = await site({ "/t": "Moved" });
    const web = await site({ "/t": redirect(`${other.url}/t`) });
    expect((await byHand(`${web.url.replace("//", "//me:pw@")}/t`)).text).toBe("Moved");
    expect(other.asked).toEqual([{ path: "/t", authorization: undefined }]);
  });

  it("fails on an error, a loop of redirects, or a body that never ends", async () => {
    const web = await site({ "/loop": redirect("/loop"), "/slow": (response) => response.write("a") });
    expect(await byHand(`${web.url}/gone`)).toMatchObject(failure("answered 404"));
    expect(await byHand(`${web.url}/loop`)).toMatchObject(failure("more than 5 times"));
    expect(await byHand(`${web.url}/slow`, { timeout: "50ms" })).toMatchObject(failure("judge.references.timeout"));
  });
});

describe("a command", () => {
  it("gets the source as its last argument, through no shell", async () => {
    const source = await byHand("ticket:$(echo 7);x", running("console.log(process.argv.slice(1).join('|'))"));
    expect(source).toMatchObject({ manifest: { method: "command" }, text: "ticket:$(echo 7);x\n" });
  });

  it("is bounded in size and time, and its failure is told", async () => {
    const endless = running("setInterval(() => console.log('x'.repeat(999)), 1)", { max_bytes: 10 });
    expect(await byHand("ticket:7", endless)).toMatchObject({ manifest: { cut: true }, text: "x".repeat(10) });
    expect(await byHand("ticket:7", running("setInterval(() => {}, 1000)", { timeout: "50ms" }))).toMatchObject(
      failure("took more"),
    );
    expect(await byHand("ticket:7", running("console.error('Log in first'); process.exit(4)"))).toMatchObject(
      failure("exited with 4: Log in first"),
    );
    const missing = { fetch: [{ prefix: "ticket:", command: [workspace().path("missing")] }] };
    expect(await byHand("ticket:7", missing)).toMatchObject(failure("could not run .ENOENT"));
  });
});

describe("a request from outside", () => {
  it("can carry a text, or name what is under a prefix", async () => {
    const web = await site({ "/tickets/7": redirect("/tickets/8"), "/tickets/8": "Wrong" });
    const config = { fetch: [{ prefix: `${web.url}/tickets/` }] };
    expect((await requested(`${web.url}/tickets/7`, config)).text).toBe("Wrong");
    expect((await requested({ text: "<p>Wrong</p>", content_type: "text/html" })).text).toBe("Wrong");
  });

  it("reaches no other file, path or site, and passes no option", async () => {
    const [web, other] = [await site({ "/private": "Private" }), await site({ "/tickets/7": "Private" })];
    const home = workspace({ "private.md": "Private", "tickets/7": "Public" });
    const print = [process.execPath, "-p", "'Private'"];
    const config = {
      fetch: [
        { prefix: `${web.url}/tickets/` },
        { prefix: home.path("tickets/"), command: print },
        { prefix: "ticket:", command: print },
      ],
    };
    const escapes = [
      "../private",
      "%2e%2e/private",
      "..%2fprivate",
      "..;/private",
      "..\\private",
      "%252e%252e/private",
    ];
    const addresses = [
      home.path("private.md"),
      `file://${home.path("private.md")}`,
      `${home.path("tickets")}/../private.md`,
      `${other.url}/tickets/7`,
      `${web.url}@${other.url.slice("http://".length)}/tickets/7`,
      `${web.url}/tickets-old/7`,
      ...escapes.map((rest) => `${web.url}/tickets/${rest}`),
      "--version",
      "ticket:--version",
      "ticket:7 --version",
      "ticket:7\n8",
    ];
    for (const address of addresses) {
      expect(() => saver(config).assertAllowed([address]), address).toThrow("judge.references.fetch");
      expect(await requested(address, config), address).toMatchObject(failure("judge.references.fetch"));
    }
    expect([...web.asked, ...other.asked]).toEqual([]);
  });

  it("cannot pass a longer host for a prefix that ends at its host", () => {
    const check = (address) => () => saver({ fetch: [{ prefix: "https://tickets.test" }] }).assertAllowed([address]);
    expect(check("https://TICKETS.test:443/7")).not.toThrow();
    for (const rest of [".other.test/7", "@other.test/7", ":8443/7"])
      expect(check(`https://tickets.test${rest}`)).toThrow();
  });

  it.each(["https://tickets.test/open", "/srv/open", "tracker://open"])(
    "cannot pass a longer name for %s",
    (prefix) => {
      const check = (rest) => () => saver({ fetch: [{ prefix, command: ["fetch"] }] }).assertAllowed([prefix + rest]);
      for (const rest of ["", "/7", "?id=7"]) expect(check(rest), rest).not.toThrow();
      for (const rest of ["ed/7", "_private/7", ".old/7", "@other/7", ":22/7"]) expect(check(rest), rest).toThrow();
    },
  );

  it("is not redirected out of the prefixes", async () => {
    const other = await site({ "/t": "Private" });
    const web = await site({ "/tickets/1": redirect(`${other.url}/t`), "/tickets/2": redirect("/private") });
    for (const number of [1, 2]) {
      const source = await requested(`${web.url}/tickets/${number}`, { fetch: [{ prefix: `${web.url}/tickets/` }] });
      expect(source).toMatchObject(failure("may not be fetched"));
    }
    expect([web.asked.length, other.asked]).toEqual([2, []]);
  });
});
