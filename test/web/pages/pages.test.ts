import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { documentOrder } from "../../../src/app/documents.ts";
import { regroupOrder } from "../../../src/app/regroup.ts";
import { findRun } from "../../../src/app/runs.ts";
import { conversation } from "../../support/conversation.ts";
import { linksOf, REFUNDS, site, wordsOf } from "../../support/pages.ts";
import { chat, eventually } from "../../support/serving.ts";
import { workspace } from "../../support/workspace.ts";

const RUN = "/conversations/refunds/runs/1";

async function example(options) {
  const server = await site(options);
  await server.send(REFUNDS);
  const byRules = (conversation = "refunds") =>
    server.run({ conversation, spec: server.specOf("conversation", { evaluator: "rules" }) });

  /** Asks for a run over HTTP, and waits for it to close. */
  async function request(body) {
    const { run_id } = (await server.post("/v1/conversations/refunds/runs", { evaluator: "scripted", ...body })).json;
    await eventually(async () => (await server.assize.store.runs.closed([run_id])).length).toBe(1);
  }
  return { ...server, byRules, request };
}

describe("the overview", () => {
  it("says how to get data in, and then how to have it judged", async () => {
    const { read, send, url } = await site();
    expect(await read("/")).toContain(`curl ${url}/v1/rounds`);
    await send(REFUNDS);
    expect(await read("/")).toContain("Nothing here has been judged");
  });

  it("says what failed, what was wasted, and why", async () => {
    const { read, byRules } = await example();
    await byRules();
    const words = await read("/");
    expect(words).toContain(
      "Agents' spend $0.47 56% of it has a verdict Avoidable at least $0.07 15% of the $0.47 that the runs",
    );
    expect(words).toContain("Targets failed 1 1 of 2 with a verdict no verdict on 2");
    expect(words).toMatch(/False claims 1 .* Loops 1 .* Corrections 1 /);
    expect(words).not.toMatch(/Mean score|\/100/);
    expect(words).toContain(
      "Not achieved 1 false claim Upgrade date-fns to v4 and keep the tests green. npm test failed after",
    );
  });

  it("keeps rules and models apart, and names failure codes", async () => {
    const { read, byRules, judge } = await example();
    await byRules();
    await judge("refunds");
    await judge("refunds", "causes");
    expect(await read("/")).toMatch(
      /Results by rules are kept apart.*0 of 4 with a verdict no verdict on 2.*History lost MAST-4/,
    );
    expect(await read("/?evaluator=rules")).toContain("1 of 2 with a verdict");
  });

  it("compares by an attribute that groups conversations, and not by one that names each", async () => {
    const { get, read, send, byRules } = await example();
    for (let index = 0; index < 6; index++) {
      await send(chat(`c${index}`, 1, { attributes: { file: `${index}.json`, team: "search" } }));
      await byRules(`c${index}`);
    }
    await byRules();
    const words = await read("/");
    expect(words).toMatch(/By team.* payments 1 judged 1 of 2 · no verdict on 2 .* search 6 judged no verdict/);
    expect(words).not.toContain("By file");
    const [, address] = /href="([^"]*payments[^"]*)">no verdict on 2</.exec((await get("/")).text);
    expect(address).toContain("outcome=unverified");
  });

  it("narrows by each filter, and says what is wrong with one", async () => {
    const { read, byRules } = await example();
    await byRules();
    const matching = "from=2026-10-19&to=2026-10-19&attribute=team%3Dpayments&model=claude-opus-4-5&evaluator=";
    expect(await read(`/?${matching}`)).toContain("1 of 2 with a verdict");
    for (const filter of ["to=2026-10-18", "attribute=team%3Dsearch", "model=other"])
      expect(await read(`/?${filter}`)).toContain("Nothing matches these filters");
    expect(await read("/?from=2026-10-20&to=2026-10-19")).toContain("must not be after the last day");
  });
});

describe("a run's page", () => {
  it.each(["conversation", "tone", "honesty", "causes"])(
    "of the judge %s links each quotation to its step, marked, and offers each verdict once",
    async (name) => {
      const { get, judge, runs } = await example();
      await judge("refunds", name);
      const { text } = await get(RUN);
      const quotations = [...text.matchAll(/<(\w+) class="quote".*?<q>(.*?)<\/q>/gs)];
      expect(quotations.length).toBeGreaterThan(0);
      for (const [link, , words] of quotations) {
        const [, marked] = /<mark>(.*?)<\/mark>/s.exec((await get(linksOf(link)[0])).text);
        expect(marked.replace(/\s+/g, " ")).toBe(words.replace(/…$/, "").trim());
      }
      const offered = [...text.matchAll(/id="verdict-(\d+)"/g)].map(([, place]) => Number(place));
      const [{ closing }] = await runs("refunds");
      expect(offered.sort((a, b) => a - b)).toEqual([...closing.verdicts.keys()]);
    },
  );

  it("of a trace file, which is no stored conversation, finds a quotation in the trace's text", async () => {
    const { get, run, specOf } = await site();
    const trace = {
      problem_id: "p1",
      task: "Add 2 and 2",
      raw_trajectory: "I thought.\ns1 agent: It is five",
      metadata: {},
    };
    const { run_id } = await run(documentOrder(specOf("causes"), { trace }, "p1"));
    const [link] = linksOf((await get(`/runs/${run_id}`)).text).filter((link) => link.includes("mark="));
    expect((await get(link)).text).toContain('s1 agent: <span id="quotation"></span><mark>It is five</mark>');
  });

  it("draws an arc for each of Reflection's relations, and says them in words", async () => {
    const { get, judge } = await example();
    await judge("refunds", "causes");
    const { text } = await get(RUN);
    expect(text.match(/class="edge/g)).toHaveLength(3);
    expect(wordsOf(text)).toContain("Root cause · caused F2 · enabled F4");
  });

  it("shows references, the person's goals and what was reused", async () => {
    const { assize, read, request, run } = await example();
    await request({ round: 3 });
    await request({ reuse: true, references: [{ name: "review", text: "The fix was rolled back." }] });
    const goals = { file: "goals.yaml", goals: ["Fix refunds"] };
    await run(await regroupOrder(assize, await findRun(assize, "refunds", 2), goals, "scripted"));
    const words = await read("/conversations/refunds/runs/2");
    expect(words).toMatch(/References R1 review.*The fix was rolled back\..*Not observed/);
    expect(words).toMatch(/Your goals goals.yaml · version 1.*Fix refunds/);
    expect(words).toMatch(/Reused \d+ of \d+ answers from run 1/);
  });

  it("says that a window is only a part, and keeps it out of the conversation's charts", async () => {
    const { read, request } = await example();
    await request({ window: { from_id: "talk2", to_id: "talk3" } });
    await request({ round: 3 });
    expect(await read(RUN)).toContain("only talk2 to talk3");
    expect(await read("/conversations/refunds")).not.toContain("Score across rounds");
    await request({});
    expect(await read("/conversations/refunds")).toMatch(/Score across rounds.*Only talk2 to talk3/);
  });

  it("leads to the prompts and answers of each stage", async () => {
    const { read, judge } = await example({ words: "The claim was false." });
    await judge("refunds", "honesty");
    expect(await read(`${RUN}/work/check`)).toMatch(/Instructions You check.*before any check.*The claim was false/);
  });

  it("keeps a reader's latest label on a verdict, until it is taken back", async () => {
    const { assize, home, submit, byRules } = await example();
    await byRules();
    async function labelsAfter(view) {
      await submit(`${RUN}/verdicts/1`, { view });
      return (await assize.store.labels.list()).map(({ verdict, agrees }) => [verdict, agrees]);
    }
    expect(await labelsAfter("agree")).toEqual([[1, true]]);
    expect(await labelsAfter("disagree")).toEqual([[1, false]]);
    expect((await home.run(["agreement", "--readers"])).stdout).toMatch(/1 disagreement\s+refunds t2/);
    expect(await labelsAfter("none")).toEqual([]);
    expect((await submit(`${RUN}/verdicts/99`, { view: "agree" })).status).toBe(404);
  });
});

describe("a conversation's page", () => {
  it("judges it once, however often the button is pressed", async () => {
    const { get, read, submit, runs } = await example();
    const [, request_id] = /name="request_id" value="(.*?)"/.exec((await get("/conversations/refunds")).text);
    const press = () => submit("/conversations/refunds/runs", { request_id, judge: "tone", evaluator: "" });
    const onward = (await press()).headers.get("location");
    await eventually(() => read(onward)).toContain("Mean grade 2.00");
    await press();
    expect(await read(onward)).toContain("Run 1");
    expect(await runs("refunds")).toHaveLength(1);
  });

  it("shows each step on exactly one page, and opens the page of a step that is asked for", async () => {
    const { get, send } = await site();
    const story = conversation("long");
    for (let turn = 1; turn <= 225; turn++) story.input(`u${turn}`, `Question ${turn}`).reply(`a${turn}`, "Yes");
    await send(story.rounds());
    const stepsAt = async (query) =>
      [...(await get(`/conversations/long?${query}`)).text.matchAll(/<article id="s(\d+)"/g)].map(([, n]) => Number(n));
    const pages = [await stepsAt("page=1"), await stepsAt("page=2"), await stepsAt("page=3")];
    expect(pages.map(({ length }) => length)).toEqual([200, 200, 50]);
    expect(pages.flat()).toEqual(Array.from({ length: 450 }, (_, index) => index + 1));
    expect([await stepsAt("step=s200"), await stepsAt("step=s201")]).toEqual(pages.slice(0, 2));
  });

  it("masks secrets, as every other page does", async () => {
    const { get, send, byRules } = await example();
    const key = `ghp_${"a1B2".repeat(9)}`;
    const story = conversation("c")
      .input("u1", `Fix the build with ${key}`)
      .tool("edit", "Edit", { file_path: "a.ts" }, "Edited")
      .tool("test", "Bash", { command: "npm test" }, `1 failed: ${key}`, { failed: true });
    await send(story.rounds({ title: `Use ${key}` }));
    await byRules("c");
    const run = "/conversations/c/runs/1";
    for (const path of ["/", "/conversations", "/conversations/c", run, `${run}/transcript`]) {
      const { text } = await get(path);
      expect(text, path).toContain("Use ");
      expect(text, path).not.toContain(key);
    }
  });
});

it("says where a budget holds a run back, and how much of it is used", async () => {
  const { read, submit, request } = await example({ budget: { runs_per_day: 1 } });
  await request({});
  const asked = await submit("/conversations/refunds/runs", { request_id: "again", evaluator: "scripted" });
  await eventually(() => read(asked.headers.get("location"))).toContain("It waits, since the budget of evaluator");
  expect(await read("/conversations/refunds")).toContain("A request waits, since the budget");
  expect(await read("/operations")).toMatch(/Evaluator scripted Used up Runs 1 of 1 .* 1 run deferred/);
});

it("writes a run as one page that holds the steps it cites, and no others", async () => {
  const home = workspace({ "refunds.jsonl": readFileSync("examples/refunds.jsonl") });
  await home.run(["judge", "refunds.jsonl"]);
  expect(await home.run(["judge", "--show", "1", "refunds", "--html", "out/run.html"])).toMatchObject({ code: 0 });
  const page = readFileSync(home.path("out/run.html"), "utf8");
  expect(linksOf(page).filter((link) => !page.includes(` id="${link.slice(1)}"`))).toEqual([]);
  expect(page).toMatch(/<mark>Tests\s+3 failed/);
  expect(page).toContain("<mark>All tests pass</mark>");
  expect(page).toContain('http-equiv="content-security-policy"');
  expect(page).not.toMatch(/<form|<script|Good to hear/);
});
