import { describe, expect, it } from "vitest";
import { browser, wordsOn } from "../support/browser.ts";
import { linksOf } from "../support/pages.ts";
import { chat, eventually, POLITE, serving, stoppedClock, toneWorkspace } from "../support/serving.ts";

const tabOn = await browser();

/** Serves a workspace that holds the conversation `c`, and opens a tab on it. */
async function open(home, surroundings) {
  const server = await serving(home, surroundings);
  await server.send(chat("c", 1, { title: "Two questions" }));
  const page = await tabOn(server);
  const visit = (path) => page.goto(`${path}?still=1`);
  return {
    ...server,
    page,
    read: (path) => visit(path).then(() => wordsOn(page)),
    links: (path) => visit(path).then(async () => linksOf(await page.content())),
    async judge() {
      await visit("/conversations/c");
      await page.locator("select[name=judge]").selectOption("tone");
      await page.getByRole("button", { name: "Judge now" }).click();
      await page.waitForURL(/runs\//);
    },
  };
}

/** Changes the settings of the scripted evaluator. */
function configure({ home, model }, settings) {
  home.write("assize.yaml", {
    judge: { evaluators: { scripted: { ...model.evaluator, ...settings } } },
    judges: { tone: { type: "rubric", rubric: "tone.yaml", evaluator: "scripted" } },
  });
}

const RUN = "/conversations/c/runs/1";

describe("an open run's page", () => {
  it.each([
    [401, "its key is refused"],
    [500, "answers with a server error"],
    [429, "its rate limit was reached"],
  ])("says that the evaluator answers %i, and what happens next", async (status, cause) => {
    let reply = { status, headers: { "retry-after-ms": "1", "retry-after": "0" } };
    const { home } = await toneWorkspace({}, () => reply);
    const { read, links, judge } = await open(home);
    await judge();
    await eventually(() => read(RUN)).toContain(cause);
    expect(await read(RUN)).toMatch(/0 of 1 call so far.*scripted failure.*goes on by itself.*no answer by \d{4}/);
    expect(await read(`${RUN}/work/grade`)).toContain(cause);
    expect(await read("/operations")).toContain("Run 1 of Two questions");
    expect(await links("/operations")).toContain(RUN);
    expect(await read("/")).toMatch(new RegExp(`Needs attention Runs wait for the evaluator scripted.*${cause}`));
    reply = POLITE;
    await eventually(() => read(RUN)).toContain("Mean grade");
  });

  it("follows the run to its report, unless one key stops that", async () => {
    let answer = (_reply) => {};
    const answered = new Promise((resolve) => (answer = resolve));
    const { page, judge } = await open((await toneWorkspace({}, () => answered)).home);
    await judge();
    await page.waitForURL(RUN);
    await page.locator("a:focus", { hasText: "Stop reloading" }).waitFor();
    const [stopped] = await Promise.all([page.waitForResponse(/still=1/), page.keyboard.press("Enter")]);
    expect(stopped.headers()).not.toHaveProperty("refresh");

    await page.waitForURL(/still=1/);
    await page.goto(RUN);
    answer(POLITE);
    await page.getByText("Mean grade").waitFor();
    expect(await wordsOn(page)).not.toContain("Stop reloading");
  });

  it("names a key that is missing", async () => {
    const tone = await toneWorkspace();
    configure(tone, { api_key_env: "NO_SUCH_KEY" });
    const { read, judge } = await open(tone.home);
    await judge();
    await eventually(() => read(RUN)).toMatch(/is missing.*NO_SUCH_KEY.*restart the worker/);
  });
});

describe("Operations", () => {
  it("counts the last day's failed runs by cause, as status does", async () => {
    const { home } = await toneWorkspace({}, () => ({ status: 404 }));
    const clock = stoppedClock(Date.now());
    const { read, links, judge, page, link } = await open(home, { clock });
    await judge();
    await eventually(() => read("/operations")).toContain("Failed runs 1 in");
    clock.advance(1);
    await judge();
    await eventually(() => read("/operations")).toMatch(/Failed runs 2 in.*It rejected the request.*404.* scripted 2 /);
    expect(await links("/operations")).toContain("/conversations/c/runs/2");
    expect(await read("/")).toContain("Needs attention 2 runs failed in the last 24 hours");
    const { stdout } = await home.run(["status"]);
    expect(stdout.replace(/\s+/g, " ")).toMatch(
      /Failed runs 2 in the last 24 hours. 2 with scripted, since it rej.*404/,
    );
    clock.advance(25 * 3_600_000);
    // The sign-in has run out by now.
    await page.goto(link);
    expect(await read("/operations")).toContain("Failed runs 0 in");
  });

  it("links to held conversations and to those of dead letters, the newest first", async () => {
    const clock = stoppedClock();
    const { read, links, send, assize } = await open((await toneWorkspace()).home, { clock });
    for (const id of ["early", "late"]) {
      const [first, , third] = chat(id, 3);
      await send([first, third]);
      clock.advance(1000);
    }
    for (const key of ["unknown", "c"]) {
      await assize.bus.publish([{ topic: "rounds", key, value: `{${key}` }]);
      await eventually(() => read("/operations")).toContain(key === "c" ? "Two questions" : key);
      clock.advance(1000);
    }
    const named = (await links("/operations")).filter((link) => link.startsWith("/conversations/"));
    expect(named).toEqual(["/conversations/late", "/conversations/early", "/conversations/c"]);
    expect(await read("/operations")).toMatch(/Two questions.*unknown/);
  });

  it("says why a budget is used up while some of it is left", async () => {
    const tone = await toneWorkspace();
    configure(tone, { max_tokens: 4000, budget: { tokens_per_day: 100_000 } });
    const { read, assize } = await open(tone.home);
    const day = Date.parse(new Date().toISOString().slice(0, 10));
    const tokens = (amount) => ({ money: 0, tokens: amount, runs: 0 });
    const usage = { day, spent: tokens(20_000), lacking: tokens(90_000), reservations: {}, open: { runs: 0, at: day } };
    await assize.store.budgets.save(new Map([["evaluator scripted", usage]]));
    expect(await read("/operations")).toMatch(/Used up.*A call must set aside 90(\.0)?k tokens/i);
  });
});

it("opens deferred runs at once when serve starts with a higher limit", async () => {
  const tone = await toneWorkspace();
  configure(tone, { budget: { runs_per_day: 1 } });
  const before = await open(tone.home);
  await before.judge();
  await eventually(() => before.read(RUN)).toContain("Mean grade");
  await before.judge();
  await eventually(() => before.read("/operations")).toContain("1 run deferred");
  await before.stop();
  configure(tone, { budget: { runs_per_day: 2 } });
  const after = await serving(tone.home);
  await eventually(() => after.runs("c")).toHaveLength(2);
});

it("gives the first page's commands the server's own data folder and configuration", async () => {
  const { home } = await toneWorkspace();
  const server = await serving(home);
  const place = `--config ${home.path("assize.yaml")} --data ${server.assize.config.dataFolder}`;
  const words = await wordsOn(await tabOn(server));
  expect(words).toContain(`assize judge session.jsonl ${place}`);
  expect(words).toContain(`team=payments ${place}`);
});
