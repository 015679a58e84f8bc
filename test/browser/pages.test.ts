import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { runFile } from "../../src/web/pages/run/pages.ts";
import { browser, byKeyboard, isInView } from "../support/browser.ts";
import { conversation } from "../support/conversation.ts";
import { REFUNDS, site } from "../support/pages.ts";
import { plantedMany } from "../support/planted.ts";
import { eventually } from "../support/serving.ts";

const TITLE = "Refund rounding, a CSV export and an upgrade";
const FAILED = "Upgrade date-fns to v4";
const EVIDENCE = "Tests 3 failed | 39 passed (42)";
const RUN = "/conversations/refunds/runs/1";

const tabOn = await browser();

/** The example judged by rules, and a tab. What the policy blocks, such as a style, Chromium reports as a complaint. */
async function reading(options = {}) {
  const server = await site(options);
  await server.send(REFUNDS, { authorization: `Bearer ${options.env?.ASSIZE_TOKEN}` });
  await server.run({ conversation: "refunds", spec: server.specOf("conversation", { evaluator: "rules" }) });
  const page = await tabOn(server, { viewport: { width: 1200, height: 700 } });
  const complaints = [];
  page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));

  async function labels() {
    const [{ closing }] = await server.runs("refunds");
    const all = await server.assize.store.labels.list();
    return all.map(({ verdict, agrees }) => [closing.verdicts[verdict].label, agrees]);
  }
  return { ...server, page, complaints, labels };
}

it.each([
  ["mouse", (locator) => locator.click()],
  ["keyboard", byKeyboard],
])("goes from the overview to a run to a cited step, and leaves a label, by %s", async (_, use) => {
  const { page, complaints, labels } = await reading();
  await page.goto("/");
  await use(page.getByRole("link", { name: TITLE }));
  await page.waitForURL(RUN);

  const target = page.getByRole("article").filter({ hasText: FAILED });
  await use(target.getByRole("link", { name: EVIDENCE }).first());
  await page.waitForURL(/step=s65/);
  expect((await page.locator("#s65 mark").textContent()).replace(/\s+/g, " ")).toBe(EVIDENCE);
  await eventually(() => isInView(page.locator("mark"))).toBe(true);

  await use(page.getByRole("link", { name: "Back to the report" }));
  await page.waitForURL(/runs\/1#citation-\d+$/);
  await eventually(() => isInView(target.getByRole("link", { name: EVIDENCE }).first())).toBe(true);
  await use(target.getByRole("button", { name: "Disagree" }));
  await target.getByRole("button", { name: "Disagree", pressed: true }).waitFor();
  expect(await labels()).toEqual([["not_achieved", false]]);
  expect(complaints).toEqual([]);
});

it("goes from the overview to a pattern, resolves it, and opens a cited step", async () => {
  const { page, complaints, send, run, specOf } = await reading();
  for (const { rounds } of plantedMany(15)) {
    await send(rounds);
    await run({ conversation: rounds[0].conversation, spec: specOf("conversation", { evaluator: "rules" }) });
  }
  await page.goto("/");
  await page.getByRole("link", { name: "ECONNREFUSED" }).click();
  await page.getByRole("button", { name: "Resolve" }).click();
  await page.getByRole("button", { name: "Reopen" }).waitFor();
  await page.getByRole("link", { name: ", s6" }).first().click();
  expect(await page.locator("#s6").textContent()).toContain("ECONNREFUSED");
  expect(complaints).toEqual([]);
});

it("signs in, comes back to the page that was asked for, and judges it now", async () => {
  const { page } = await reading({ env: { ASSIZE_TOKEN: "s3cret" } });
  await page.goto("/conversations/refunds");
  await page.getByLabel("Token").fill("s3cret");
  await page.keyboard.press("Enter");
  await page.locator("select[name=judge]").selectOption("causes");
  await page.getByRole("button", { name: "Judge now" }).click();
  await page.getByRole("heading", { name: "What led to what" }).waitFor();
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Token").waitFor();
  expect((await page.goto(RUN)).status()).toBe(401);
});

it("signs in by the link, keeps the token out of the address and the history, and signs out for good", async () => {
  const { page, url, link } = await reading();
  await page.getByRole("link", { name: TITLE }).waitFor();
  expect(page.url()).toBe(`${url}/`);
  expect(await page.content()).not.toContain(new URL(link).searchParams.get("token"));
  const cookies = await page.context().cookies();

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Token").waitFor();
  await page.context().addCookies(cookies);
  expect((await page.goto(RUN)).status()).toBe(401);
  while (page.url() !== "about:blank") {
    expect(page.url()).not.toContain("token");
    expect(await page.content()).not.toContain(TITLE);
    await page.goBack();
  }
});

it("fits every page to a narrow screen, even around a word with no break in it", async () => {
  const word = "x".repeat(300);
  const { page, send, judge } = await reading({ words: word });
  const story = conversation(word).input("u1", word).call("m1", undefined, { model: word });
  await send(
    story
      .tool("t1", word, word, word)
      .reply("a1", word)
      .rounds({ attributes: { team: word } }),
  );
  const judges = ["conversation", "tone", "honesty", "causes"];
  for (const name of judges) await judge(word, name);
  const own = ["", "/runs/1/transcript?step=s4", "/runs/1/work/targets", ...judges.map((_, at) => `/runs/${at + 1}`)];
  const paths = [
    "/",
    "/conversations",
    "/operations",
    "/compare",
    "/alerts",
    RUN,
    ...own.map((path) => `/conversations/${word}${path}`),
  ];
  await page.setViewportSize({ width: 360, height: 700 });
  for (const path of paths) {
    expect((await page.goto(path)).status()).toBe(200);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
  }
});

it("puts a verdict on a phone's first screen, and breaks no word of the menu and no figure at any width", async () => {
  const { page, judge } = await reading();
  await judge("refunds");
  await page.setViewportSize({ width: 390, height: 844 });
  for (const run of [1, 2]) {
    await page.goto(`/conversations/refunds/runs/${run}`);
    expect((await page.locator(".card .tag").first().boundingBox()).y).toBeLessThan(844);
    const clipped = await page
      .locator(".scroll:visible")
      .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.ariaLabel));
    expect(clipped).toEqual([]);
  }
  await page.goto("/");
  for (const width of [360, 660, 800, 1000]) {
    await page.setViewportSize({ width, height: 844 });
    const lines = await page.locator(".bar nav a, .big").evaluateAll((all) =>
      all.map((one) => {
        one.replaceChildren(one.matches(".big") ? "$1,234.56" : one.textContent);
        const range = document.createRange();
        range.selectNodeContents(one);
        return range.getClientRects().length;
      }),
    );
    expect(new Set(lines), `at ${width}`).toEqual(new Set([1]));
  }
});

it("follows the reader's choice of light or dark", async () => {
  const { page } = await reading();
  await page.goto("/");
  async function brightness(colorScheme) {
    await page.emulateMedia({ colorScheme });
    return Number(await page.evaluate(() => /\d+/.exec(getComputedStyle(document.body).backgroundColor)[0]));
  }
  expect(await brightness("light")).toBeGreaterThan(200);
  expect(await brightness("dark")).toBeLessThan(50);
});

it("lets another site's page neither read a page nor post a label", async () => {
  const { page, url, labels } = await reading();
  const form = `<form method="post" action="${url}${RUN}/verdicts/0"><button name="view" value="agree">Go</button></form>`;
  const other = createServer((_, response) => response.setHeader("content-type", "text/html").end(form));
  await once(other.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => other.close().closeAllConnections());
  await page.goto(`http://127.0.0.1:${other.address().port}`);

  const fetched = (from) => page.evaluate((at) => fetch(at, { mode: "no-cors" }).then(Boolean, () => false), from);
  expect([await fetched("/"), await fetched(url + RUN)]).toEqual([true, false]);
  const [answer] = await Promise.all([page.waitForResponse(/verdicts/), page.getByRole("button").click()]);
  expect(answer.status()).toBe(403);
  expect(await labels()).toEqual([]);
});

it("opens a run's file, and a cited step in it, with no request to anywhere", async () => {
  const { page, assize, home, complaints } = await reading();
  writeFileSync(home.path("run.html"), await runFile(assize, "refunds", 1));
  const { href } = pathToFileURL(home.path("run.html"));
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(href);
  await page.getByRole("link", { name: EVIDENCE }).first().click();
  await eventually(() => isInView(page.locator("#s65 mark"))).toBe(true);
  expect(await page.locator(":target + mark").count(), "it lands on the words").toBe(1);
  expect([requests, complaints]).toEqual([[href], []]);
});
