import { z } from "zod";
import { groupBy } from "../../core/collections.ts";
import { replyUsage } from "../../core/ledger/read-usage.ts";
import { NO_USAGE } from "../../core/ledger/usage.ts";
import { clip } from "../../core/text.ts";
import { EvaluatorError, failureCodeOf } from "../failure.ts";
import { LOGGED_BYTES } from "../prompt.ts";
import type { CliProvider } from "../provider.ts";
import { type CliOutput, eventsIn, MCP_SERVER, RETRIES, spreadUsage } from "./program.ts";

const AssistantEvent = z.object({
  type: z.literal("assistant"),
  error: z.string().nullish(),
  message: z.object({
    id: z.string().optional(),
    usage: z.unknown().optional(),
    stop_details: z.object({ category: z.string().nullish(), explanation: z.string().nullish() }).nullish().catch(null),
    content: z.array(z.object({ text: z.string().optional(), name: z.string().optional() })),
  }),
});

const Result = z.object({
  type: z.literal("result"),
  subtype: z.string().optional(),
  is_error: z.boolean().optional(),
  api_error_status: z.number().nullish(),
  stop_reason: z.string().nullish(),
  result: z.string().optional(),
  usage: z.unknown().optional(),
});

/** `--bare` would switch all of these off at once, but it also ignores a subscription's login. */
const SWITCHES = {
  CLAUDE_CODE_MAX_RETRIES: `${RETRIES}`,
  // Without this, `@path` in a transcript sends that file to the model.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  ENABLE_TOOL_SEARCH: "false",
  // Managed settings may send its telemetry to Assize, which drops what comes under this name and so never judges itself.
  OTEL_SERVICE_NAME: "assize",
};

export const claude: CliProvider = {
  kind: "cli",
  name: "claude",
  keyVariables: ["ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"],
  endpointVariables: ["ANTHROPIC_BASE_URL"],
  command: "claude",
  install: "npm install -g @anthropic-ai/claude-code",
  variables:
    /^(ANTHROPIC_\w+|AWS_\w+|CLAUDE_CONFIG_DIR|CLAUDE_CODE_(OAUTH_TOKEN|USE_\w+|SKIP_\w+_AUTH|MAX_OUTPUT_TOKENS)|CLOUD_ML_REGION|GOOGLE_APPLICATION_CREDENTIALS)$/,
  countsTurns: true,

  prepare:
    async ({ model, effort, endpoint, key }) =>
    async ({ instructions, maxTurns, mcp }) => ({
      args: [
        ...["-p", "--output-format", "stream-json", "--verbose", "--system-prompt-file", "instructions.md"],
        ...["--tools", "", "--strict-mcp-config", "--mcp-config", "mcp.json", "--allowedTools", `mcp__${MCP_SERVER}`],
        ...["--permission-mode", "dontAsk", "--setting-sources", "", "--disable-slash-commands"],
        ...["--no-session-persistence", "--max-turns", `${maxTurns}`, ...(model ? ["--model", model] : [])],
        ...(effort ? ["--effort", effort] : []),
      ],
      env: { ...SWITCHES, ...(endpoint && { ANTHROPIC_BASE_URL: endpoint }), ...(key && { ANTHROPIC_API_KEY: key }) },
      files: { "instructions.md": instructions, "mcp.json": JSON.stringify({ mcpServers: { [MCP_SERVER]: mcp } }) },
    }),

  read(stdout): CliOutput {
    const said = eventsIn(stdout, AssistantEvent);
    // Each block of a reply is an event of its own.
    const replies = [...groupBy(said, ({ message }) => message.id).values()];
    const turns = replies.map((events) => {
      const blocks = events.flatMap(({ message }) => message.content);
      return {
        text: clip(blocks.map(({ text }) => text ?? "").join(""), LOGGED_BYTES),
        called: blocks.flatMap(({ name }) => name?.replace(`mcp__${MCP_SERVER}__`, "") ?? []),
      };
    });
    const result = eventsIn(stdout, Result).at(-1);
    const usage = replyUsage(result?.usage);
    // A reply's events are printed before its output is counted, so that comes from the total. Its own errors have none.
    const reported = replies
      .filter(([first]) => !first?.error)
      .map((events) => replyUsage(events.at(-1)?.message.usage) ?? NO_USAGE);
    return {
      turns,
      requests: usage ? spreadUsage(usage, reported) : [],
      answer: result?.result,
      error: result && errorOf(result, said),
    };
  },
};

function errorOf(result: z.infer<typeof Result>, events: z.infer<typeof AssistantEvent>[]): EvaluatorError | undefined {
  const kind = events.at(-1)?.error;
  const said = result.result ?? result.subtype ?? "an error";
  if (result.subtype === "error_max_turns")
    return new EvaluatorError("invalid_answer", "no answer came within max_turns");
  if (result.stop_reason === "refusal") {
    const details = events.findLast(({ message }) => message.stop_details)?.message.stop_details;
    const why = [details?.category, details?.explanation].filter(Boolean).join(": ") || result.result;
    return new EvaluatorError("refusal", `the model refused to answer${why ? ` (${why})` : ""}`);
  }
  if (result.stop_reason === "max_tokens" || kind === "max_output_tokens")
    return new EvaluatorError("truncated", "the reply was cut off; raise CLAUDE_CODE_MAX_OUTPUT_TOKENS");
  if (!result.is_error) return undefined;
  if (kind === "authentication_failed")
    return new EvaluatorError(
      "unauthorized",
      `claude has no working key or login (${said}). Run \`claude\` and log in`,
    );
  return new EvaluatorError(
    failureCodeOf(result.api_error_status ?? (kind === "rate_limit" ? 429 : 500), said, kind ? [kind] : []),
    `claude: ${said}`,
  );
}
