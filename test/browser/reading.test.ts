import { expect, it } from "vitest";
import { browser, wordsOn } from "../support/browser.ts";
import { conversation } from "../support/conversation.ts";
import { REFUNDS, site, wordsOf } from "../support/pages.ts";

const tabOn = await browser();

/** A tab on the report of a conversation's run by rules. */
async function judgedByRules(rounds) {
  const server = await site();
  await server.send(rounds);
  const [{ conversation }] = rounds;
  await server.run({ conversation, spec: server.specOf("conversation", { evaluator: "rules" }) });
  const page = await tabOn(server);
  await page.goto(`/conversations/${conversation}/runs/1`);
  return { ...server, page };
}

it("shows coloured output without its codes, and marks the quotation in it", async () => {
  const story = conversation("c")
    .input("u1", "Fix the build")
    .tool("edit", "Edit", { file_path: "a.ts" }, "Edited")
    .tool("test", "Bash", { command: "npm test" }, "\u001b[1mTests\u001b[0m \u001b[31m1 failed\u001b[39m", {
      failed: true,
    });
  const { page } = await judgedByRules(story.rounds());
  expect(await wordsOn(page)).not.toMatch(/\[31m|\[0m/);
  await page.getByRole("link", { name: "1 failed" }).first().click();
  expect(await page.locator("mark").textContent()).toContain("1 failed");
  expect(await wordsOn(page)).not.toMatch(/\[31m|\[0m/);
});

it("links a target, in a card or in the table, and a sub-task to the step that asked for it", async () => {
  const story = conversation("c")
    .input("u1", "Explain the cache")
    .reply("a1", "It keeps pages.")
    .input("u2", "Fix the build")
    .subtask("task", "scout", (sub) => sub.reply("found", "It is in a.ts."))
    .tool("edit", "Edit", { file_path: "a.ts" }, "Edited")
    .tool("test", "Bash", { command: "npm test" }, "Tests 1 failed", { failed: true })
    .reply("a2", "Fixed.");
  const { page } = await judgedByRules(story.rounds());
  async function stepBehind(link) {
    await link.first().click();
    const words = await page.locator(".step.opened").textContent();
    await page.getByRole("link", { name: "Back to the report" }).click();
    return words;
  }
  expect(await stepBehind(page.getByRole("cell").getByRole("link", { name: "t1" }))).toContain("Explain the cache");
  expect(await stepBehind(page.getByRole("link", { name: "Asked at" }))).toContain("Fix the build");
  expect(await stepBehind(page.locator("dt:text('Sub-tasks') + dd a"))).toContain("Do scout");
});

it("lists every unverified target, and advises no flag of the command line", async () => {
  const story = conversation("c");
  for (let n = 1; n <= 30; n++)
    story.input(`u${n}`, `Explain module ${n}`).call(`m${n}`, undefined, { model: "m" }).reply(`a${n}`, "It parses.");
  const { page, submit } = await judgedByRules(story.rounds());
  const words = await wordsOn(page);
  expect(new Set(words.match(/\bt\d+\b/g)).size).toBe(30);
  expect(words).toContain("give one under judge.pricing");
  expect(words).not.toMatch(/--[a-z]/);
  const refused = await submit("/conversations/c/runs", { request_id: "r", judge: "tone", evaluator: "rules" });
  expect(wordsOf(await refused.text())).toMatch(/needs a model\. Choose one as the evaluator[^-]*$/);
});

it("tags a model's reasons on the page of each judge", async () => {
  const server = await site({ words: "My own reason." });
  await server.send(REFUNDS);
  const page = await tabOn(server);
  for (const name of ["tone", "honesty", "causes"]) {
    const { run } = await server.judge("refunds", name);
    await page.goto(`/conversations/refunds/runs/${run}`);
    const tags = await page
      .getByText("My own reason.", { exact: true })
      .evaluateAll((all) => all.map((one) => getComputedStyle(one, "::before").content));
    expect(tags, name).toContain('"model"');
    // The rubric's level and the criterion have the same words, and are the user's.
    if (name === "causes") expect(new Set(tags).size).toBe(1);
  }
  await page.goto("/review");
  await page.getByLabel("Verdicts of").selectOption(await page.locator("option", { hasText: "tone by" }).textContent());
  await page.getByRole("button", { name: "Show" }).click();
  await page.waitForURL(/of=tone/);
  expect(await page.locator(".read").textContent()).toBe("My own reason.");
});

it("offers rules apart from the judges that cannot use them", async () => {
  const { page } = await judgedByRules(REFUNDS);
  await page.goto("/conversations/refunds");
  expect(await page.locator("option").allTextContents()).not.toContain("rules");
  await page.getByRole("button", { name: "Judge by rules" }).click();
  await page.getByText("Run 2, at round").waitFor();
  await page.getByText("conversation judge, by rules").waitFor();
});

it("ends the scale of a chart of shares that are all zero at 100%", async () => {
  const story = conversation("c").input("u1", "Explain the cache").call("m1").reply("a1", "It keeps pages.");
  const { page } = await judgedByRules(story.rounds());
  await page.goto("/");
  const scale = page.getByRole("figure", { name: "Avoidable share" }).locator("svg text", { hasText: "%" });
  expect(await scale.allTextContents()).toEqual(["0%", "50%", "100%"]);
});
