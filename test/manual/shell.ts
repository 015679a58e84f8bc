import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { apiServer } from "../support/api-servers.ts";
import { workspace } from "../support/workspace.ts";
import { ROOT } from "./pages.ts";

export const CLI = join(ROOT, "dist/cli.js");

const RECORDS = {
  ".claude/projects/shop/s.jsonl": [
    { type: "user", sessionId: "s", uuid: "u", cwd: "/home/shop", message: { role: "user", content: "Hi" } },
    {
      type: "assistant",
      sessionId: "s",
      uuid: "a",
      parentUuid: "u",
      message: {
        id: "m",
        role: "assistant",
        model: "claude-haiku-4-5",
        content: [{ type: "text", text: "Hello." }],
        usage: { input_tokens: 900, output_tokens: 3 },
        stop_reason: "end_turn",
      },
    },
  ],
  ".codex/sessions/rollout-t.jsonl": [
    { type: "session_meta", payload: { id: "t" } },
    {
      type: "response_item",
      payload: { type: "message", role: "user", content: [{ type: "input_text", text: "Hi" }] },
    },
  ],
};

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** A reader's shell, with `assize` on the path, the examples, and a transcript of each coding agent. Every model is `script`. */
export async function shell(files, script) {
  const [openai, anthropic] = [await apiServer("openai", script), await apiServer("anthropic", script)];
  const home = workspace({
    ...Object.fromEntries(Object.entries(RECORDS).map(([name, records]) => [name, jsonLines(records)])),
    ...files,
    "bin/assize": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
    // A reader types more slowly than a run opens.
    ".curlrc": "fail\nretry = 5\nretry-all-errors\n",
  });
  chmodSync(home.path("bin/assize"), 0o755);
  cpSync(join(ROOT, "examples"), home.path("examples"), { recursive: true });
  const env = {
    PATH: `${home.path("bin")}:${process.env.PATH}`,
    HOME: home.folder,
    TZ: "UTC",
    AWS_EC2_METADATA_DISABLED: "true",
    OPENAI_BASE_URL: openai.endpoint,
    ANTHROPIC_BASE_URL: anthropic.endpoint,
  };

  function run(command) {
    const child = spawn("sh", ["-c", `exec ${command}`], { cwd: home.folder, env, stdio: ["ignore", "pipe", "pipe"] });
    const code = once(child, "close").then(([status]) => status);
    const running = { stdout: "", stderr: "", code, stop: () => child.kill() };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (running[name] += text));
    onTestFinished(() => child.kill("SIGKILL") && running.code);
    return running;
  }

  /** Starts a command that runs until it is stopped, on free ports, and waits until it is ready. */
  async function standing(command) {
    const running = run(command.replace(/port \d+/g, "port 0").replace(/ serve\b/, "$& --port 0"));
    await vi.waitFor(() => expect(running.stderr, command).toMatch(/"serving"|^Watching/m), { timeout: 60_000 });
    return running;
  }

  return { home, env, run, standing };
}

/** Whether a command runs until it is stopped. */
export const stands = (command) => /^assize (serve|watch)\b/.test(command);

/** The host and port on which a standing `serve` listens. */
export const addressOf = (server) => new URL(/"url":"(.*?)"/.exec(server.stderr)[1]).host;
