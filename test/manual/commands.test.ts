import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { PARCEL } from "../support/judging.ts";
import { scriptedJudge, stageOf } from "../support/scripted-judge.ts";
import { commandsIn, FILES, isGuide, PAGES, pageAt, ROOT } from "./pages.ts";
import { addressOf, CLI, shell, stands } from "./shell.ts";

/** The commands that are only parsed, each with the reason. */
const NOT_RUN = {
  "--host 0.0.0.0": "It would listen beyond loopback.",
  "judge mcp": "It is started by the reader's own assistant.",
  "score corpus/": "It needs the public corpus.",
  "agreement --readers": "It needs verdicts that were marked in a browser.",
  "assize align": "It needs labels. The guide to teaching runs it.",
  "compare --by": "It needs two releases. The guide to fixing runs it.",
};

/** The reader's own files, which the pages name and do not show. */
const OWN_FILES = {
  "chat.json": PARCEL.messages,
  "runs/parcel.json": PARCEL,
  "ticket.md": "The upgrade was rolled back.\n",
};

const judgeConversation = scriptedJudge();

/** A model that gives every judge a valid answer. It finds no failure and decides no criterion. */
function script(request) {
  const { instructions, material } = request;
  if (stageOf(instructions)) return judgeConversation(request);
  if (instructions.includes("You grade")) return { answer: { grade: 3, reason: "Scripted." } };
  if (instructions.includes("You diagnose")) return { answer: { failure_modes: [], none_apply: true } };
  if (instructions.includes("You investigate"))
    return { answer: { trace_summary: { overall_judgment: "success" }, failure_points: [] } };
  if (instructions.includes("You check"))
    return { answer: { criteria: [{ id: "c1", status: "inconclusive", reason: "Scripted.", evidence: [] }] } };
  if (JSON.stringify(request.body.tools ?? []).includes('"word"'))
    return request.toolResults.length > 0 ? { answer: { word: "w" } } : { use: [["word", {}]] };
  throw new Error(`no answer is scripted for: ${instructions}\n${material}`);
}

/** The store in which the example has been judged, and the report that was printed. Each page starts from a copy. */
const judged = mkdtempSync(join(tmpdir(), "assize-"));
afterAll(() => rmSync(judged, { recursive: true }));
const report = execFileSync(process.execPath, [CLI, "judge", join(ROOT, "examples/refunds.jsonl")], {
  cwd: judged,
  env: { TZ: "UTC" },
  encoding: "utf8",
  stdio: "pipe",
});

/** A shell in a clone whose example has been judged, and in which every evaluator is the scripted model. */
async function judgedShell() {
  const opened = await shell({ ...FILES, ...OWN_FILES }, script);
  const scripted = { kind: "api", program: "openai", model: "gpt-6.1-terra", endpoint: opened.env.OPENAI_BASE_URL };
  opened.home.write("assize.yaml", {
    judge: { evaluators: { haiku: scripted, claude: scripted } },
    policies: [{ name: "growth", evaluator: "haiku", when: { every_rounds: 5 } }],
  });
  cpSync(judged, opened.home.folder, { recursive: true });
  Object.assign(opened.env, { OPENAI_API_KEY: "dummy", ANTHROPIC_API_KEY: "dummy" });
  return opened;
}

const isRun = (command) =>
  /^((\w+=\S+ )*assize |curl .*localhost:7420)/.test(command) &&
  !Object.keys(NOT_RUN).some((words) => command.includes(words));

const stories = PAGES.filter((page) => !isGuide(page)).map(({ path, blocks }) => ({
  path,
  blocks,
  commands: blocks.flatMap(commandsIn).filter(isRun),
}));

it.each(stories.filter(({ commands }) => commands.length > 0))(
  "runs the commands in $path",
  async ({ blocks, commands }) => {
    const { run, standing } = await judgedShell();
    const server = commands.some((command) => command.startsWith("curl")) && (await standing("assize serve"));
    const address = server && addressOf(server);

    for (const command of commands) {
      const running = stands(command) ? await standing(command) : run(command.replace("localhost:7420", address));
      if (stands(command)) running.stop();

      const allowed = /^assize check|--fail-under/.test(command) ? [0, 1] : [0];
      const code = await running.code;
      expect(code, `${command}\n${running.stderr}`).toBeOneOf(allowed);
      const shown = blocks.find(({ content }) => content.startsWith(`$ ${command}\n`));
      if (shown) expect(running.stdout).toContain(shown.content.replace(/.*\n/, ""));
    }
  },
);

// A model gave the README's report, so only what code computes and checks can be held to the example.
it("shows in the README the example's own cost and words", () => {
  const { content } = pageAt("README.md").blocks.find(({ language }) => language === "text");
  expect(report).toContain(/^Cost .*/m.exec(content)[0]);

  const example = readFileSync(join(ROOT, "examples/refunds.jsonl"), "utf8");
  const quotations = content.replace(/\s+/g, " ").match(/(?<=s\d+ ")[^"]+/g);
  expect(quotations.filter((words) => !example.includes(words))).toEqual([]);
});

it("excuses no command that the manual has dropped", () => {
  const all = stories.flatMap(({ blocks }) => blocks.flatMap(commandsIn)).join("\n");
  expect(Object.keys(NOT_RUN).filter((words) => !all.includes(words))).toEqual([]);
});
