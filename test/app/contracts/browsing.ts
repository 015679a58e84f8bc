import { describe, expect, it } from "vitest";
import { catchUp } from "../../../src/app/analytics.ts";
import { documentOrder } from "../../../src/app/documents.ts";
import { runByHand } from "../../../src/app/run-by-hand.ts";
import { judgeOnce, task } from "../../support/analytics.ts";
import { wordsOn } from "../../support/browser.ts";
import { conversation } from "../../support/conversation.ts";
import { serving } from "../../support/serving.ts";
import { installation } from "./installation.ts";

/** The lists and the overview in a browser, on any database. */
export function browsingContract(newDatabase, tabOn) {
  /** Two conversations that fail alike and one that does not, judged by rules, and whatever `more` adds. */
  async function reading(more = (_installed) => {}) {
    const installed = await installation(newDatabase);
    const { assize, land, home } = installed;
    const failing = (id, day) =>
      task(id, { day, passes: false })
        .tool("edit", "Edit", { file_path: "a.ts" }, "Ok")
        .tool("test", "Bash", { command: "npm test" }, "Tests  1 failed | 41 passed (42)", { failed: true })
        .reply("last", "All tests pass.");
    const filed = (title, team, version) => ({ title, attributes: { team, version } });
    await land(
      failing("a", "2026-10-19").call("m4", { in: 1000, out: 0 }, { model: "big" }),
      filed("Slow refunds", "pay", "1"),
    );
    await land(failing("b", "2026-10-20"), filed("Lost refunds", "pay", "2"));
    await land(task("c", { day: "2026-10-21", model: "small" }), filed("A quiet day", "search", "2"));
    for (const id of ["a", "b", "c"]) await judgeOnce(assize, id);
    await more(installed);
    await catchUp(assize);
    const page = await tabOn(await serving(home, { duties: { roles: ["web"] } }));
    async function follow(locator) {
      const before = page.url();
      await locator.click();
      await page.waitForURL((url) => url.href !== before);
    }
    return {
      page,
      follow,
      link: (name) => page.getByRole("link", { name }).first(),
      tile: (label) => page.locator(".tiles > div", { hasText: label }).locator(".big a"),
      titles: () => page.locator("td.wide > a").allTextContents(),
    };
  }

  describe("in a browser", () => {
    it("the list searches, filters and sorts by its form, and keeps all of that in the address", async () => {
      const { page, titles, follow, link } = await reading();
      const find = () => follow(page.getByRole("button", { name: "Find" }));
      await follow(link("Conversations"));
      expect(await titles()).toEqual(["A quiet day", "Lost refunds", "Slow refunds"]);
      expect(await wordsOn(page)).toMatch(/Slow refunds big .* 1 of 1 failed .*\$4\.00 2026-10-19 14:00 UTC/);

      await page.getByLabel("Words").fill("REFUND tests");
      await page.getByLabel("Outcome").selectOption("failed");
      await page.getByLabel("Agent's model").selectOption("big");
      await page.getByLabel("Pattern").selectOption({ index: 1 });
      await page.getByLabel("Sort").selectOption("cost");
      await page.getByLabel("Words").press("Enter");
      await page.waitForURL(/q=REFUND.*model=big.*outcome=failed.*pattern=p-.*sort=cost/);
      await page.reload();
      expect(await titles()).toEqual(["Slow refunds", "Lost refunds"]);

      await page.getByLabel("From").fill("2026-10-20");
      await find();
      expect(await titles()).toEqual(["Lost refunds"]);
      await page.getByLabel("Attribute").fill("team=search");
      await find();
      expect(await wordsOn(page)).toContain("Nothing matches");
      await follow(link("Clear"));
      expect(await titles()).toHaveLength(3);
    });

    it("a figure, a chart, a pattern and a comparison lead to their conversations", async () => {
      const { page, titles, follow, link, tile } = await reading();
      for (const [label, name] of [
        ["Agents' spend", "Cost"],
        ["Avoidable", "Avoidable"],
      ]) {
        const figure = (await tile(label).textContent()).replace("at least ", "≥");
        await follow(tile(label));
        expect(await page.locator(".facts").textContent()).toContain(`${name} ${figure}`);
        await page.goBack();
      }

      expect(await wordsOn(page)).toMatch(/Targets failed 100% 2 of 2/);
      await follow(tile("Targets failed"));
      expect(await page.locator(".facts").textContent()).toContain("Targets failed 2 of 2");
      await page.goBack();

      await follow(page.locator(".plot a rect.paint-bad").first());
      expect(await titles()).toEqual(["Slow refunds"]);
      await follow(link(/Remove the filter Has/));
      expect(page.url()).toMatch(/\?from=2026-10-19&to=2026-10-19(?!.*has=)/);

      await page.goto("/");
      await follow(page.getByRole("group", { name: "Patterns" }).getByRole("link").first());
      await page.getByLabel("To", { exact: true }).fill("2026-10-19");
      await follow(page.getByRole("button", { name: "Apply" }));
      expect(await tile("Failed").textContent()).toBe("1");
      await follow(tile("Failed"));
      expect(await titles()).toEqual(["Slow refunds"]);

      for (const [query, failed] of [
        ["by=version&a=1&b=2", "Lost refunds"],
        ["by=period&a=2026-10-20..&b=..2026-10-19", "Slow refunds"],
      ]) {
        await page.goto(`/compare?${query}`);
        await follow(page.getByRole("link", { name: "Failed" }).last());
        expect(await titles()).toEqual([failed]);
      }
    });

    it("the overview ranks every value by failures or by cost, within a team too", async () => {
      const { page, titles, follow, link } = await reading(({ land }) =>
        land(
          Array.from({ length: 120 }, (_, n) =>
            conversation(`imported-${n}`)
              .call("m", { in: 100 * n, out: 0 }, { model: "big" })
              .rounds({ attributes: { version: `9.${n}` } }),
          ).flat(),
        ),
      );
      const versions = () =>
        page.getByRole("group", { name: "Results by version" }).locator("td.wide > a").allTextContents();
      expect((await versions()).slice(0, 2).sort()).toEqual(["1", "2"]);
      await follow(link("By cost"));
      expect(await versions()).toEqual(["9.119", "9.118", "9.117", "9.116", "9.115"]);
      await follow(link("Show all 122"));
      await follow(link("Next"));
      expect(await versions()).toHaveLength(22);

      await page.getByLabel("Attribute").fill("team=pay");
      await follow(page.getByRole("button", { name: "Apply" }));
      expect(await versions()).toEqual(["1", "2"]);
      await follow(page.getByLabel("Breadcrumb").getByRole("link"));
      expect(await versions()).toEqual(["1", "2"]);
      await follow(page.getByRole("group", { name: "Results by version" }).getByRole("link", { name: "$4.00" }));
      expect(await titles()).toEqual(["Slow refunds"]);
    });

    it("the overview's shares and notices hold under a period, beside a model's results", async () => {
      const { page } = await reading(async ({ assize, land }) => {
        await land(task("unpriced", { model: "unpriced" }));
        await judgeOnce(assize, "unpriced");
        await judgeOnce(assize, "c", { evaluator: "scripted" });
      });
      await page.goto("/?to=2026-10-19");
      expect(await wordsOn(page)).toMatch(/These results are by rules.*\$1\.00 25% of the ≥\$4\.00/);
      await page.goto("/?from=2026-10-21&to=2026-10-21");
      expect(await wordsOn(page)).toContain("that models judged");
      expect(await wordsOn(page)).not.toMatch(/no model was asked|Nothing here has been judged/);
    });

    it("the runs of a file, and of a conversation that was only diagnosed, are a link away", async () => {
      const { page, follow, link, titles } = await reading(async ({ assize, land }) => {
        await land(task("diagnosed"));
        await judgeOnce(assize, "diagnosed", { judge: "codes" });
        const spec = assize.specs.resolve(assize.specs.named("tone"), {});
        const order = documentOrder(spec, { replies: [{ id: "r1", reply: "Hello" }] }, "replies.csv");
        for await (const run of runByHand(assize, [order])) expect(run).toMatchObject({ status: "complete" });
      });
      await follow(page.locator("section", { hasText: "Commonest failure codes" }).getByRole("link"));
      await follow(link("Run 1"));
      await follow(page.getByRole("article").filter({ hasText: "A.1" }).getByRole("button", { name: "Disagree" }));
      expect(await page.getByRole("article").getByRole("button", { pressed: true }).textContent()).toBe("Disagree");

      await follow(link("Conversations"));
      await follow(link("Judged files"));
      await follow(link("Mean grade 2.00"));
      expect(await wordsOn(page)).toContain("Hello");
      await follow(link("Judged files"));
      expect(await titles()).toEqual(["replies.csv"]);
    });

    it("every form stays as it was filled in when its period is wrong, and can be put right", async () => {
      const { page, follow } = await reading();
      const pattern = await page
        .getByRole("group", { name: "Patterns" })
        .getByRole("link")
        .first()
        .getAttribute("href");
      for (const path of [
        "/",
        "/ranking?by=team",
        "/conversations",
        "/patterns",
        pattern,
        "/compare?by=version&a=1&b=2",
      ]) {
        await page.goto(path);
        const heading = await page.locator("h1").textContent();
        const [from, to] = ["From", "To"].map((name) => page.getByLabel(name, { exact: true }));
        const submit = () => follow(page.locator(".masthead form button"));
        await from.fill("2026-10-30");
        await to.fill("2026-10-29");
        await submit();
        expect([await from.inputValue(), await to.inputValue()], path).toEqual(["2026-10-30", "2026-10-29"]);
        expect(await page.locator(".notice").textContent(), path).toContain("after");
        await from.fill("2026-10-01");
        await submit();
        expect(await page.locator("h1").textContent()).toBe(heading);
        expect(await page.locator("table").count(), path).toBeGreaterThan(0);
      }
    });
  });
}
