import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { parse } from "yaml";
import { scriptedJudge, stepsIn } from "../support/scripted-judge.ts";
import { commandsIn, isGuide, PAGES, pageAt, ROOT } from "./pages.ts";
import { addressOf, jsonLines, shell, stands } from "./shell.ts";

const RULE = "Fruit is never refunded to a card.";

/** The reader's own conversations. Those with an odd number are of fruit, if `fruit` is set. */
const orders = (first, fruit) =>
  Array.from({ length: 20 }, (_, n) => ({
    v: 1,
    conversation: `order-${first + n}`,
    steps: [
      { id: "u", kind: "input", text: `Refund the ${fruit && n % 2 ? "peaches" : "lamp"} of order ${first + n}.` },
      { id: "t", kind: "tool_call", name: "refund", input: { order: first + n } },
      { id: "r", kind: "tool_result", of: "t", text: "Refunded to the card." },
      { id: "a", kind: "reply", text: "It is on your card." },
    ],
  }));

const OWN_FILES = {
  "chats/1.4/orders.jsonl": jsonLines(orders(0, true)),
  "chats/1.5/orders.jsonl": jsonLines(orders(100, false)),
  "ours.csv": `conversation,label,reason\n${orders(0, true)
    .map(({ conversation }, n) => `${conversation},${n % 2 ? `fail,${RULE}` : "pass,"}\n`)
    .join("")}`,
};

/** A model that fails refunds of fruit: always if it `knowsRule`, and otherwise once its guidance says so. */
function model({ knowsRule }) {
  const judge = scriptedJudge({
    achievement(answer, { instructions, material }) {
      if (!material.includes("peaches") || !(knowsRule || instructions.includes(RULE))) return answer;
      const unmet = (one) => ({ ...one, state: "not_met" });
      const failed = (one) => ({ ...one, events: [], confidence: 0.05, criteria: one.criteria.map(unmet) });
      return { targets: answer.targets.map(failed) };
    },
  });
  return (request) => {
    if (request.instructions.startsWith("A team")) return { answer: { guidance: RULE } };
    if (request.instructions.includes("You check")) {
      const evidence = [{ step: stepsIn(request.material).at(-1).step, quote: "on your card" }];
      return { answer: { criteria: [{ id: "c1", status: "failed", reason: "Scripted.", evidence }] } };
    }
    if (JSON.stringify(request.body.tools ?? []).includes('"word"'))
      return request.toolResults.length > 0 ? { answer: { word: "w" } } : { use: [["word", {}]] };
    return judge(request);
  };
}

/**
 * Does all that a guide says, in order, from an empty folder, and gives what each command printed. A `yaml` block is
 * saved as `assize.yaml`, less the broker and the database, which test/cluster/ covers. A server stays up until the next
 * one starts or the configuration changes.
 */
async function follow(name, script) {
  const { home, env, run, standing } = await shell(OWN_FILES, script);
  mkdirSync(home.path("node_modules"));
  symlinkSync(ROOT, home.path("node_modules/assize"));
  const printed = [];
  let server = null;

  async function stopServer() {
    server?.stop();
    expect(await (server?.code ?? 0)).toBe(0);
    server = null;
  }

  async function type(command) {
    const [, variable, value] = /^export (\w+)=(.*)/.exec(command) ?? [];
    const typed = variable ? `echo ${value.replace("…", "dummy")}` : command;
    const running = run(typed.replace("localhost:7420", env.ASSIZE_URL?.slice("http://".length)));
    expect(await running.code, `${command}\n${running.stderr}`).toBe(command.startsWith("assize check") ? 1 : 0);
    if (variable) env[variable] = running.stdout.trim();
    return running.stdout;
  }

  for (const block of pageAt(`docs/guides/${name}.md`).blocks) {
    if (block.language === "yaml") {
      await stopServer();
      home.write("assize.yaml", { ...parse(block.content), kafka: undefined, store: undefined });
    }
    for (const command of commandsIn(block).filter((one) => one !== "npm ci && npm link")) {
      if (stands(command)) {
        await stopServer();
        server = await standing(command);
        if (command.includes("serve")) env.ASSIZE_URL = `http://${addressOf(server)}`;
      } else {
        // A reader types more slowly than a server stores a round and judges it.
        const reads = server && /^assize (status|judge --show)/.test(command);
        const output = reads ? await vi.waitFor(() => type(command), { timeout: 30_000 }) : await type(command);
        printed.push({ command, output });
      }
    }
  }
  await stopServer();
  const outputOf = (words) => printed.findLast(({ command }) => command.includes(words)).output;
  return { outputOf, home, type };
}

const GUIDES = {
  async "coding-agents"({ outputOf }) {
    expect(outputOf("spend")).toMatch(/^shop +claude-haiku-4-5/m);
    expect(outputOf("judge examples")).toMatch(/claude-haiku-5-5[\s\S]*read:/);
  },
  async application({ outputOf, type }) {
    expect(outputOf("--show")).toContain("Where is order 1042?");
    expect(JSON.parse(outputOf("runs/1")).trigger).toMatchObject({ policy: "ended" });
    expect(await type("assize judge --list order-7")).toContain("haiku");
  },
  async teams({ outputOf }) {
    expect(JSON.parse(outputOf("runs/1"))).toMatchObject({ space: "payments", conversation: "order-7" });
    expect(outputOf("audit")).toContain("token");
  },
  async fixing({ outputOf, home }) {
    expect(outputOf("assize patterns")).toContain("10 conversations");
    expect(readFileSync(home.path("report.xml"), "utf8")).toContain("<failure");
    expect(outputOf("compare")).toMatch(/better/i);
  },
  async teaching({ outputOf, home, type }) {
    expect(outputOf("agreement")).toMatch(/Agreed +10 of 20[\s\S]*Agreed +10 of 10/);
    expect(readFileSync(home.path("house-rules.md"), "utf8")).toContain(RULE);
    expect((await type("assize list --outcome failed")).match(/^order-/gm)).toHaveLength(10);
  },
};

it.each(PAGES.filter(isGuide).map(({ path }) => /([\w-]+)\.md$/.exec(path)[1]))(
  "goes from nothing to a result in the guide %s",
  async (name) => GUIDES[name](await follow(name, model({ knowsRule: name !== "teaching" }))),
  240_000,
);
