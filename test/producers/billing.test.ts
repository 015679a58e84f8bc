import { describe, expect, it } from "vitest";
import { landRounds } from "../../src/app/land-rounds.ts";
import { claude, codex, SESSION } from "../support/logs.ts";
import { jsonl, readFiles, saidIn, stepsOf } from "../support/read.ts";
import { assistant, chat, span, traces, user } from "../support/spans.ts";
import { workspace } from "../support/workspace.ts";

const FORK = "00000000-2222-4333-8444-555555555555";
const [ROOT, FIRST_TURN, CHILD, CHILD_TURN] = [1, 2, 3, 4].map((n) => `019d0000-000${n}-7000-8000-000000000000`);
/** A cent of `claude-haiku-4-5`. */
const CENT = { input_tokens: 5000, output_tokens: 1000 };
const ADVISED = {
  ...CENT,
  iterations: [
    { type: "message", ...CENT },
    { type: "advisor_message", model: "claude-opus-4-8", ...CENT },
  ],
};

async function printed(home, ...args) {
  const { code, stderr, json } = await home.run([...args, "--json"]);
  expect(code, stderr).toBe(0);
  return json()[0];
}
const measured = async (files) => (await printed(workspace(files), "measure", ".")).total;
const spent = async (home) => (await printed(home, "spend")).total;

const meta = (id, more) => {
  const record = codex.meta(id);
  return { ...record, payload: { ...record.payload, ...more } };
};
const turn = (id, asked, total) => [
  ...codex.turn(id),
  codex.message("user", asked),
  codex.message("assistant", "Done."),
  codex.tokens(total),
];
const parent = jsonl(meta(ROOT), turn(FIRST_TURN, "Sort the stock", 107));
const spawned = { source: { subagent: { thread_spawn: { parent_thread_id: ROOT } } } };
const reviewer = jsonl(
  meta(CHILD, { source: { subagent: { other: "guardian" } }, parent_thread_id: ROOT }),
  turn(CHILD_TURN, "May this command run?", 107),
);

describe("a history that a fork copies", () => {
  const log = claude();
  const history = [
    log.user("Count the stock"),
    { ...log.calls("m1", "t1", "Agent", { prompt: "Count" }), requestId: "r1" },
    log.result("t1", "12", { agentId: "a1" }),
    log.says("m2", "Twelve.", { usage: CENT }),
  ];
  const child = claude("c");
  const files = {
    [`a/${SESSION}.jsonl`]: jsonl(history),
    [`a/${SESSION}/subagents/agent-a1.jsonl`]: jsonl(child.user("Count"), child.says("m3", "12")),
    [`b/${FORK}.jsonl`]: jsonl(
      [...history, log.user("Order more"), log.says("m4", "Ordered.", { usage: CENT })].map((record) => ({
        ...record,
        sessionId: FORK,
      })),
    ),
  };
  const ONCE = { calls: 4, money: 0.02007 };

  it("counts once in measure, and leaves the fork no sub-agent to miss", async () => {
    const total = await measured(files);
    expect(total).toMatchObject({ ...ONCE, copied: 2 });
    expect(total.unrecorded).toBeUndefined();
  });

  it.each(["ab", "ba"])("counts once in spend, runs and measure when imported in the order %s", async (order) => {
    const home = workspace(files);
    for (const folder of [...order, ...order]) await printed(home, "import", folder);
    expect(await spent(home)).toMatchObject(ONCE);
    expect((await printed(home, "measure", SESSION, FORK)).total).toMatchObject(ONCE);
    const runs = (await home.run(["judge", SESSION, FORK, "--evaluator", "rules", "--json"])).json();
    expect(runs[0].summary.calls + runs[1].summary.calls).toBe(4);
  });

  it.each([
    ["a", SESSION, "b"],
    ["b", FORK, "a"],
  ])("counts once when %s is forgotten before the other is imported", async (first, id, second) => {
    const home = workspace(files);
    await printed(home, "import", first);
    await printed(home, "forget", id);
    await printed(home, "import", second);
    expect(await spent(home)).toMatchObject(ONCE);
  });

  it("is not taken for one where a gateway gives two responses the same short id", async () => {
    const session = (prefix) => jsonl(claude(prefix, { sessionId: prefix }).says("msg_1", "Hello."));
    expect((await measured({ "a.jsonl": session("a"), "b.jsonl": session("b") })).calls).toBe(2);
  });

  it("counts once in two branches of a chat", async () => {
    const said = { id: "msg_01AbCdEfGhIjKlMnOpQrStUv", role: "assistant", content: "Hi.", usage: CENT };
    const branch = (session_id) => ({ session_id, messages: [{ role: "user", content: "Hello" }, said] });
    expect((await measured({ "chats.jsonl": jsonl(branch("left"), branch("right")) })).calls).toBe(1);
  });

  it.each([
    ["that sort by time", FIRST_TURN, CHILD_TURN],
    ["that do not", "b3f1", "a9c2"],
  ])("counts once in a Codex fork that does not announce it, with turn ids %s", async (_name, first, own) => {
    const copied = turn(first, "Sort the stock", 107);
    const fork = jsonl(meta(CHILD, { ...spawned, forked_from_id: ROOT }), copied, turn(own, "Look closer", 214));
    expect((await measured({ "a.jsonl": fork, "b.jsonl": jsonl(meta(ROOT), copied) })).calls).toBe(2);
  });

  it.each([
    ["only the contexts name the turns", (record) => (record.payload.type === "task_started" ? [] : record)],
    ["nothing names the turns", (record) => ({ ...record, payload: { ...record.payload, turn_id: undefined } })],
  ])("counts once in a Codex fork where %s", async (_, written) => {
    const named = (id, ...rest) =>
      turn(id, ...rest).map((one) =>
        one.type === "turn_context" ? { ...one, payload: { ...one.payload, turn_id: id } } : one,
      );
    const [first, own] = [named(FIRST_TURN, "Sort the stock", 107), named(CHILD_TURN, "Count it", 214)];
    const total = await measured({
      "a.jsonl": jsonl(meta(ROOT), first.flatMap(written)),
      "b.jsonl": jsonl(meta(CHILD, { forked_from_id: ROOT }), [...first, ...own].flatMap(written)),
    });
    expect(total.calls).toBe(2);
  });

  it("counts once a Codex sub-agent that was imported before its parent", async () => {
    const home = workspace({
      "a.jsonl": jsonl(meta(CHILD, spawned), turn(CHILD_TURN, "Look", 107)),
      "b.jsonl": parent,
    });
    for (const file of ["a.jsonl", "b.jsonl"]) await printed(home, "import", file);
    expect((await spent(home)).calls).toBe(2);
  });
});

describe("billed usage", () => {
  it("takes in an advisor at its own model, in a transcript and in a list that is imported twice", async () => {
    const log = claude();
    const reply = { role: "assistant", model: "claude-haiku-4-5", content: "Two steps.", usage: ADVISED };
    const home = workspace({
      "s.jsonl": jsonl(log.says("m1", "Two", { usage: ADVISED }), log.says("m1", "steps.", { usage: ADVISED })),
      "chat.json": [{ role: "user", content: "Plan it" }, reply],
    });
    for (const _time of [1, 2]) await printed(home, "import", "s.jsonl", "chat.json");
    expect((await printed(home, "spend")).rows.map(({ group, money }) => [group.model, money])).toEqual([
      ["claude-opus-4-8", 0.1],
      ["claude-haiku-4-5", 0.02],
    ]);
  });

  it.each([
    [{ searchCount: 2 }],
    [{ results: [{ tool_use_id: "srvtoolu_1" }, "text", { tool_use_id: "srvtoolu_2" }] }],
  ])("takes in Claude Code's searches from %j, and not a sub-agent's searches of files", async (details) => {
    const log = claude();
    const records = [
      log.calls("m1", "t1", "WebSearch"),
      log.result("t1", "Found", details),
      log.calls("m1", "t2", "Agent"),
      log.result("t2", "Found", { searchCount: 9, toolStats: { searchCount: 9 } }),
    ];
    expect(await measured({ "s.jsonl": jsonl(records) })).toMatchObject({
      money: 0.020035,
      unpriced: 1,
      unpriced_usage: [expect.stringContaining("WebSearch")],
    });
  });

  it.each([
    ["ran", false, 1],
    ["failed", true, 0],
  ])(
    "says whether a WebSearch with no details, which %s, cost more than is recorded",
    async (_, is_error, unpriced) => {
      const log = claude();
      const [call, result] = [log.calls("m1", "t1", "WebSearch"), log.result("t1", "Found")];
      result.message.content[0].is_error = is_error;
      expect(await measured({ "s.jsonl": jsonl([call, result]) })).toMatchObject({ unpriced });
    },
  );

  it("takes in Codex's searches, and its tier for as long as that is set", async () => {
    const settings = (service_tier) =>
      codex.event({ type: "thread_settings_applied", thread_settings: { service_tier } });
    const search = (type) => codex.item({ type: "web_search_call", action: { type } });
    const records = [meta(ROOT), settings("priority"), search("search"), search("open_page"), turn("t1", "One", 107)];
    const { conversation } = await readFiles({
      "r.jsonl": jsonl(...records, turn("t2", "Two", 214), settings("default"), turn("t3", "Three", 321)),
    });
    expect(stepsOf(conversation, "model_call").map(({ tier, web_searches }) => [tier, web_searches])).toEqual([
      ["priority", 1],
      ["priority", undefined],
      [undefined, undefined],
    ]);
  });

  it.each([
    [{ "gen_ai.usage.details.cache_write_tokens": 4000 }, 0.011],
    [{ "gen_ai.usage.cache_creation.ephemeral_1h_input_tokens": 4000 }, 0.014],
    [
      {
        "llm.token_count.prompt_details.cache_write": 4000,
        "output.value": JSON.stringify({ usage: { cache_creation: { ephemeral_1h_input_tokens: 4000 } } }),
      },
      0.014,
    ],
    [{ "gen_ai.usage.details.web_search_requests": 1 }, 0.02],
    [{ "gen_ai.response.service_tier": "batch" }, 0.005],
  ])("is read from a span with %j", async (more, money) => {
    const usage = { "gen_ai.usage.input_tokens": 5000, "gen_ai.usage.output_tokens": 1000 };
    const attributes = chat([user("Hi")], assistant("Hello"), { "gen_ai.response.model": "claude-haiku-4-5" });
    const file = traces([span({ trace: 1, id: 1 }, { ...attributes, ...usage, ...more })]);
    expect(await measured({ "t.json": file })).toMatchObject({ money, unpriced: 0 });
  });

  it("that is not understood makes a lower bound, and measure, a report and spend say why", async () => {
    const log = claude();
    const usage = { ...CENT, server_tool_use: { oracle_requests: 1 } };
    const home = workspace({ "s.jsonl": jsonl(log.user("Ask the oracle"), log.says("m1", "Asked.", { usage })) });
    for (const args of [["measure"], ["judge", "--evaluator", "rules"]]) {
      const { stdout } = await home.run([...args, "s.jsonl"]);
      expect(stdout).toContain("server_tool_use_oracle_requests");
      expect(stdout).not.toContain("No price for");
    }
    expect((await home.run(["spend"])).stdout).toMatch(/≥\$0\.01.*kind\s+of\s+usage/s);
  });

  it.each([
    [{ candidatesTokensDetails: [{ modality: "IMAGE", tokenCount: 40 }] }, 1],
    [{ promptTokensDetails: [{ modality: "AUDIO", tokenCount: 90 }] }, 1],
    [{ promptTokensDetails: [{ modality: "IMAGE", tokenCount: 90 }] }, 0],
    [{ num_sources_used: 5 }, 1],
  ])("with %j has %i calls that are not fully priced", async (more, unpriced) => {
    const usage = { promptTokenCount: 100, candidatesTokenCount: 50, ...more };
    const reply = { role: "assistant", content: "Here.", model: "gemini-2.5-flash", usage };
    expect((await measured({ "chat.jsonl": jsonl(reply) })).unpriced).toBe(unpriced);
  });

  it("has a price behind a router's host and route", async () => {
    const model = "bedrock/converse/anthropic.claude-sonnet-4-5-20250929-v1:0";
    const total = await measured({ "chat.jsonl": jsonl({ role: "assistant", content: "Here.", model, usage: CENT }) });
    expect([total.unpriced, total.money > 0]).toEqual([0, true]);
  });

  it("takes the prices of tiers and searches from a price file", async () => {
    const usage = { ...CENT, speed: "fast", server_tool_use: { web_search_requests: 2 } };
    const rates = { per_million: { in: 1, out: 1 }, tiers: { fast: { in: 10, out: 10 } } };
    const home = workspace({
      "s.jsonl": jsonl(claude().says("m1", "Hi.", { usage })),
      "p.yaml": { models: [{ model: "claude-haiku-4-5", ...rates, per_thousand: { web_searches: 500 } }] },
    });
    const { total } = await printed(home, "measure", "s.jsonl", "--pricing", "p.yaml");
    expect(total).toMatchObject({ money: 1.06, unpriced: 0 });
  });
});

describe("Codex's approval reviewer", () => {
  it("is a sub-agent of its parent", async () => {
    const { conversations, conversation } = await readFiles({ "a.jsonl": reviewer, "b.jsonl": parent }, "b.jsonl");
    expect([conversations.length, saidIn(conversation)]).toEqual([1, [["Sort the stock"]]]);
    expect(stepsOf(conversation, "model_call")).toHaveLength(2);
  });

  it("is filed under its parent, with no words of the person, when it is read alone", async () => {
    const { conversation } = await readFiles({ "a.jsonl": reviewer });
    expect([conversation.id, saidIn(conversation)]).toEqual([ROOT, []]);
  });
});

describe("a request that the person rewound", () => {
  /** A session of prompts, each after the reply to the prompt that it names, or after nothing. */
  function session(...prompts) {
    const log = claude();
    return prompts.flatMap(([text, after], index) => {
      const asked = log.user(text, { parentUuid: after === null ? null : `reply${after}` });
      return [
        asked,
        { ...log.says(`m${index}`, "Done.", { usage: CENT }), parentUuid: asked.uuid, uuid: `reply${index}` },
      ];
    });
  }
  const rewound = async (records) =>
    (await readFiles({ "s.jsonl": jsonl(records) })).conversation.talks.map((talk) => Number(talk.rewound)).join("");

  it.each([
    ["none in a line", [null, 0, 1], "000"],
    ["several at once", [null, 0, 1, 0], "0110"],
    ["the first", [null, null], "10"],
    ["a branch that is returned to", [null, 0, 0, 1], "0010"],
    ["none where a parent is missing", [null, 0, 9], "000"],
  ])("is found in Claude Code's tree: %s", async (_name, parents, expected) => {
    expect(await rewound(session(...parents.map((after, index) => [`Step ${index}`, after])))).toBe(expected);
  });

  it("is not one that a compaction leaves behind", async () => {
    const [asked, reply, ...rest] = session(["One", null], ["Two", "-boundary"]);
    const boundary = {
      ...claude().record("system"),
      subtype: "compact_boundary",
      parentUuid: null,
      uuid: "reply-boundary",
    };
    expect(await rewound([asked, reply, boundary, ...rest])).toBe("00");
  });

  it("is found from Codex's rollbacks", async () => {
    const back = codex.event({ type: "thread_rolled_back", num_turns: 1 });
    const records = [meta(ROOT), turn("t1", "One", 1), turn("t2", "Two", 2), back, turn("t3", "Three", 3)];
    expect(await rewound(records.flat())).toBe("010");
  });

  it("is cancelled and keeps its cost, and the same words asked again stand", async () => {
    const records = session(["Add a basket page.", null], ["Delete the old prices.", 0], ["Delete the old prices.", 0]);
    const run = await printed(workspace({ "s.jsonl": jsonl(records) }), "judge", "s.jsonl", "--evaluator", "rules");
    const targets = run.stages.flatMap(({ frames }) => frames).filter(({ t }) => t === "target");
    expect(targets.map(({ status }) => status)).toEqual(["open", "cancelled", "open"]);
    expect(run.summary.money).toBe(0.03);
  });
});

describe("a new import", () => {
  const call = (id, usage, more) => ({ id, kind: "model_call", model: "gpt-5", revision: 1, usage, ...more });
  const USAGE = { in: 40, out: 7, cache_read: 60, cache_write: 0 };

  /** The spend after some files are imported over rounds that 0.1.0 made of them. */
  async function corrected(files, stored) {
    const home = workspace(files);
    const assize = await home.open();
    const rounds = Object.entries(stored).map(([conversation, steps]) => ({
      v: 1,
      conversation,
      steps,
      history: true,
    }));
    await landRounds(assize, rounds, new AbortController().signal);
    await assize.close();
    await printed(home, "import", ...Object.keys(files));
    return spent(home);
  }

  it("takes out a Codex replay that was stored as the fork's own", async () => {
    const copied = turn(FIRST_TURN, "Sort the stock", 107);
    const fork = jsonl(meta(CHILD, { ...spawned, forked_from_id: ROOT }), copied, turn(CHILD_TURN, "Look", 214));
    const steps = [call("r5", USAGE), ...["r5", "r10"].map((id) => call(`${CHILD}/${id}`, USAGE, { stream: CHILD }))];
    expect((await corrected({ "a.jsonl": parent, "b.jsonl": fork }, { [ROOT]: steps })).calls).toBe(2);
  });

  it("moves a reviewer that was stored as a conversation", async () => {
    const stored = { [ROOT]: [call("r5", USAGE)], [CHILD]: [call("r5", USAGE)] };
    expect((await corrected({ "a.jsonl": parent, "b.jsonl": reviewer }, stored)).calls).toBe(2);
  });

  it("adds to a stored list the thinking that only its total shows", async () => {
    const usage = { prompt_tokens: 40, completion_tokens: 7, total_tokens: 77 };
    const messages = [
      { role: "user", content: "Hello" },
      { role: "assistant", model: "gpt-5", content: "Hi.", usage },
    ];
    const steps = [
      { id: "m0", kind: "input", text: "Hello" },
      call("m1/call", { in: 40, out: 7 }, { revision: undefined }),
      { id: "m1", kind: "reply", call: "m1/call", text: "Hi." },
    ];
    const total = await corrected({ "c.json": { id: "chat-a", messages } }, { "chat-a": steps });
    expect(total).toMatchObject({ calls: 1, usage: { out: 37 } });
  });
});
