import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { expect, it } from "vitest";
import { lookAtRules } from "../../src/app/alerts.ts";
import { DOWNLOAD_PATH } from "../../src/web/pages/parts/downloads.ts";
import { pageRoutes } from "../../src/web/pages/routes.ts";
import { runFile } from "../../src/web/pages/run/pages.ts";
import { browser, wordsOn } from "../support/browser.ts";
import { storeJudged } from "../support/cohorts.ts";
import { REFUNDS, site } from "../support/pages.ts";
import { plantedMany } from "../support/planted.ts";
import { chat, eventually } from "../support/serving.ts";

const TOKEN = "s3cret";
const BEARER = { authorization: `Bearer ${TOKEN}` };
const RUNS = "/conversations/refunds/runs";

const tabOn = await browser();

/** What axe finds, in light and dark. Only the colours differ in the dark. */
async function violations(page) {
  const found = [];
  await page.evaluate(axe.source);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    const runOnly = colorScheme === "dark" ? ["color-contrast", "link-in-text-block"] : undefined;
    const options = { runOnly, resultTypes: ["violations"] };
    const { violations } = await page.evaluate((options) => globalThis.axe.run(options), options);
    for (const { id, nodes } of violations) found.push(`${colorScheme}: ${id} at ${nodes[0].html}`);
  }
  return found;
}

/** Presses Tab through the whole page. It must show the focus on every control, or on another link to the same place. */
async function missedByKeyboard(page) {
  const presses = await page.evaluate(() => {
    for (const figures of document.querySelectorAll("details.figures")) figures.open = true;
    const all = document.querySelectorAll("a[href], button, input, select, summary, [tabindex]");
    const controls = [...all].filter(
      (one) => one.checkVisibility() && !one.matches("[type=radio] ~ *, label ~ label > [type=radio]"),
    );
    const reached = new Set();
    const nameOf = (one) => one.getAttribute("href") ?? one;
    function note() {
      const focused = document.activeElement;
      const { width, height, bottom } = focused.getBoundingClientRect();
      if (getComputedStyle(focused).outlineStyle !== "none" && width * height > 0 && bottom > 0)
        reached.add(nameOf(focused));
    }
    note();
    addEventListener("keyup", note);
    globalThis.missed = () =>
      controls.filter((one) => !reached.has(nameOf(one))).map((one) => one.outerHTML.slice(0, 200));
    // A date has three fields and a button, and one press leaves the page before Tab comes round to its start.
    return controls.length + 3 * document.querySelectorAll("[type=date]").length + 2;
  });
  for (let press = 0; press < presses; press++) await page.keyboard.press("Tab");
  return (await page.evaluate(() => globalThis.missed())).map((control) => `Tab misses ${control}`);
}

it("passes axe on every page in light and dark, and lets the keyboard reach every control", async () => {
  const keyless = {
    kind: "api",
    program: "openai",
    model: "m",
    endpoint: "http://127.0.0.1:9",
    api_key_env: "NO_SUCH_KEY",
  };
  const config = {
    alerts: [{ name: "ship", when: { worse_by: "release" } }],
    judge: { evaluators: { keyless: { ...keyless, budget: { runs_per_day: 1 } } } },
  };
  const server = await site({ config, env: { ASSIZE_TOKEN: TOKEN } });
  const { assize, home } = server;
  const page = await tabOn(server, { extraHTTPHeaders: BEARER });
  const [found, visited] = [[], []];
  async function check(path, shows = "", status = 200) {
    expect((await page.goto(path)).status(), path).toBe(status);
    expect(await wordsOn(page), path).toContain(shows);
    visited.push(new URL(page.url()).pathname);
    for (const fault of [...(await violations(page)), ...(await missedByKeyboard(page))])
      found.push(`${path}, ${fault}`);
  }

  await check("/", "assize judge session.jsonl");

  for (const { rounds } of [{ rounds: REFUNDS }, ...plantedMany(15)]) {
    await server.send(rounds, BEARER);
    await server.run({
      conversation: rounds[0].conversation,
      spec: server.specOf("conversation", { evaluator: "rules" }),
    });
  }
  for (const name of ["conversation", "tone", "honesty", "causes"]) await server.judge("refunds", name);
  await storeJudged(assize, "v1", { judged: 30, failed: 1, at: Date.now() - 2000 });
  await storeJudged(assize, "v2", { judged: 30, failed: 25, at: Date.now() - 1000 });
  await lookAtRules(assize);
  const [first, , third] = chat("held", 3);
  await server.send([first, third], BEARER);
  await assize.bus.publish([{ topic: "rounds", key: "refunds", value: "{" }]);
  const judgeNow = async (request_id) =>
    (await server.submit(RUNS, { request_id, judge: "tone", evaluator: "keyless" }, BEARER)).headers.get("location");
  await judgeNow("opens");
  await eventually(async () => (await server.get(`${RUNS}/6`, BEARER)).text).toContain("NO_SUCH_KEY");
  const deferred = await judgeNow("waits");
  await eventually(async () => (await server.get(deferred, BEARER)).text).toContain("It waits");

  await check("/patterns?judged_by=rules");
  await check(await page.getByRole("link", { name: "ECONNREFUSED" }).getAttribute("href"));
  await check("/?evaluator=rules", "Firing");
  await check("/ranking?evaluator=rules");
  await check("/conversations");
  await check("/conversations/refunds");
  for (const run of [1, 2, 3, 4, 5]) await check(`${RUNS}/${run}`);
  await check(`${RUNS}/6?still=1`, "This run is still open");
  await check(deferred, "It waits");
  await check(`${RUNS}/2/work/targets`);
  await check(`${RUNS}/2/transcript?step=s65&mark=0-5`);
  await check("/review", "The right answer");
  await check("/compare?by=release&a=v1&b=v2", "v2 is worse");
  await check("/alerts", "Firing");
  await check("/operations", "Missing round");
  await check("/spaces");
  await check("/?from=2026-05-02&to=2026-05-01", "after", 400);
  await check("/nowhere", "no page", 404);
  writeFileSync(home.path("run.html"), await runFile(assize, "refunds", 2));
  await check(pathToFileURL(home.path("run.html")).href, "Cited steps");

  await page.setViewportSize({ width: 390, height: 844 });
  await check("/", "Needs attention");
  await check(`${RUNS}/1`);
  await page.setExtraHTTPHeaders({ authorization: "" });
  await check("/", "Token", 401);
  await page.getByLabel("Token").fill("wrong");
  await page.keyboard.press("Enter");
  await page.locator(".notice").waitFor();
  found.push(...(await violations(page)));

  expect(found).toEqual([]);
  const isVisited = ({ path }) => visited.some((one) => new RegExp(`^${path.replace(/:\w+/g, "[^/]+")}$`).test(one));
  const unseen = pageRoutes().filter((route) => route.method === "get" && !isVisited(route));
  expect(
    unseen.map(({ path }) => path),
    "a new page belongs in this test",
  ).toEqual([DOWNLOAD_PATH]);
}, 300_000);
