import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { AssizeError } from "../../core/errors.ts";
import { replyUsage } from "../../core/ledger/read-usage.ts";
import { NO_USAGE, type Usage } from "../../core/ledger/usage.ts";
import { clip, oneLine } from "../../core/text.ts";
import { EvaluatorError, failureCodeOf } from "../failure.ts";
import { LOGGED_BYTES } from "../prompt.ts";
import type { CliProvider } from "../provider.ts";
import {
  type CliInstallation,
  type CliOutput,
  type CliSession,
  eventsIn,
  MCP_SERVER,
  RETRIES,
  SCRATCH_PREFIX,
  spreadUsage,
} from "./program.ts";

const Catalogue = z.object({ models: z.array(z.looseObject({})) });

const Item = z.object({
  type: z.literal("item.completed"),
  item: z.object({
    type: z.enum(["agent_message", "mcp_tool_call"]),
    text: z.string().optional(),
    tool: z.string().optional(),
  }),
});
const Completed = z.object({
  type: z.literal("turn.completed"),
  usage: z.unknown().optional(),
});
const Failed = z.object({ type: z.literal("turn.failed"), error: z.object({ message: z.string() }) });

/** No one switch removes its built-in tools. */
const DISABLED = [
  ...["shell_tool", "view_image", "apps", "plugins", "hooks", "goals", "sleep_tool", "image_generation"],
  ...["shell_snapshot", "unbounded_connection_retries", "model_catalog_lookup"],
];
const SETTINGS = [
  'web_search="disabled"',
  'approval_policy="never"',
  "agents.enabled=false",
  "analytics.enabled=false",
  'otel.exporter="none"',
  "project_doc_max_bytes=0",
  "include_environment_context=false",
  "skills={include_instructions=false,bundled={enabled=false}}",
  "tools.experimental_request_user_input.enabled=false",
];
/** A model's entry in the catalogue gives it tools that no setting takes away: a JavaScript runner and a file editor. */
const WITHOUT_TOOLS = {
  tool_mode: "direct",
  apply_patch_tool_type: null,
  supports_search_tool: false,
  experimental_supported_tools: [],
};

export const codex: CliProvider = {
  kind: "cli",
  name: "codex",
  keyVariables: ["CODEX_API_KEY", "OPENAI_API_KEY"],
  endpointVariables: ["OPENAI_BASE_URL"],
  command: "codex",
  install: "npm install -g @openai/codex",
  variables: /^(CODEX_(HOME|API_KEY|CA_CERTIFICATE)|OPENAI_API_KEY)$/,
  countsTurns: false,

  async prepare(installation) {
    const catalogue = await catalogueOf(installation);
    const { model, effort, endpoint, env } = installation;
    const login = resolve(env.CODEX_HOME || join(env.HOME ?? env.USERPROFILE ?? "", ".codex"), "auth.json");
    return async (session) => {
      // It reads AGENTS.md from its home whatever it is told, so it gets an empty home with only the login in it.
      const home = join(session.folder, "home");
      await mkdir(home);
      const loggedIn = existsSync(login);
      const key = installation.key ?? (env.CODEX_API_KEY || (loggedIn ? undefined : env.OPENAI_API_KEY));
      if (!key && !loggedIn)
        throw new EvaluatorError("unauthorized", "codex has no key or login. Run `codex login`, or set CODEX_API_KEY");
      // A link, so that a token which it refreshes stays the user's.
      if (!key) await symlink(login, join(home, "auth.json"));
      return {
        args: [
          ...["exec", "-", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules", "--skip-git-repo-check"],
          ...["-s", "read-only", ...(model ? ["-m", model] : [])],
          ...(effort ? ["-c", `model_reasoning_effort="${effort}"`] : []),
          ...DISABLED.flatMap((feature) => ["--disable", feature]),
          ...[...SETTINGS, ...settingsFor(session, endpoint, Boolean(key))].flatMap((setting) => ["-c", setting]),
        ],
        env: { CODEX_HOME: home, ...(key && { CODEX_API_KEY: key }) },
        files: { "instructions.md": session.instructions, "models.json": catalogue },
      };
    };
  },

  read(stdout): CliOutput {
    const items = eventsIn(stdout, Item).map(({ item }) => item);
    const [completed] = eventsIn(stdout, Completed).slice(-1);
    const [failed] = eventsIn(stdout, Failed).slice(-1);
    const usage = replyUsage(completed?.usage, { inclusive: true });
    // It reports only a total. A request follows each use of a tool, unless the model asked for several at once.
    const made = items.filter(({ tool }) => tool).length + 1;
    return {
      turns: items.map(({ text = "", tool }) => ({ text: clip(text, LOGGED_BYTES), called: tool ? [tool] : [] })),
      requests: usage ? spreadUsage(usage, Array<Usage>(made).fill(NO_USAGE)) : [],
      answer: completed && (items.findLast(({ type }) => type === "agent_message")?.text ?? ""),
      error: failed && errorOf(failed.error.message),
    };
  },
};

/** TOML reads JSON's strings and lists. The provider is its own only so that its retries can be set. */
function settingsFor({ folder, mcp }: CliSession, endpoint: string | undefined, hasKey: boolean): string[] {
  const table = (entries: object) =>
    `{${Object.entries(entries).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${JSON.stringify(value)}`))}}`;
  const auth = hasKey ? { env_key: "CODEX_API_KEY" } : { requires_openai_auth: true };
  const provider = { name: "assize", base_url: endpoint, ...auth, request_max_retries: RETRIES, stream_max_retries: 0 };
  const server = mcp && { ...mcp, required: true, default_tools_approval_mode: "approve", startup_timeout_sec: 60 };
  return [
    `model_instructions_file=${JSON.stringify(join(folder, "instructions.md"))}`,
    `model_catalog_json=${JSON.stringify(join(folder, "models.json"))}`,
    'model_provider="assize"',
    `model_providers.assize=${table(provider)}`,
    ...(server ? [`mcp_servers.${MCP_SERVER}=${table(server)}`] : []),
  ];
}

async function catalogueOf({ command, env }: CliInstallation): Promise<string> {
  const { runTree } = await import("./process.ts");
  const cwd = await mkdtemp(join(tmpdir(), SCRATCH_PREFIX));
  const options = { cwd, env: { ...env, CODEX_HOME: cwd }, input: "", signal: AbortSignal.timeout(60_000) };
  const { stdout, stderr } = await runTree(command, ["debug", "models", "--bundled"], options).finally(() =>
    rm(cwd, { recursive: true, force: true }),
  );
  try {
    const { models } = Catalogue.parse(JSON.parse(stdout));
    return JSON.stringify({ models: models.map((model) => ({ ...model, ...WITHOUT_TOOLS })) });
  } catch {
    throw new AssizeError(
      "bad_config",
      `${command} did not list its models, so its own tools cannot be switched off. Upgrade it. It said: ${oneLine(stderr, 200)}`,
    );
  }
}

function errorOf(said: string): EvaluatorError {
  if (/max_output_tokens/.test(said)) return new EvaluatorError("truncated", `codex: ${said}`);
  const status = /usage limit|rate limit/i.test(said) ? 429 : /invalid_request_error/.test(said) ? 400 : 500;
  return new EvaluatorError(
    failureCodeOf(Number(/status:? ([45]\d\d)\b/.exec(said)?.[1] ?? status), said),
    `codex: ${said}`,
  );
}
