import { once } from "node:events";
import { connect } from "node:net";
import { type Command, Option } from "commander";
import { findConversation, hidingOf, missingRounds, readConversation } from "../app/conversations.ts";
import { anyConversationTools, patternTools, type StoreTool } from "../app/pattern-tools.ts";
import { extentOf } from "../core/conversation/gaps.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { answerQuery } from "../core/navigation/navigator.ts";
import { conversationTools } from "../core/navigation/tools.ts";
import { examples } from "./examples.ts";
import { warnOfShortfall } from "./fail.ts";
import { positiveInteger } from "./options.ts";
import { type Session, withSession } from "./session.ts";
import { resolveOneSource } from "./sources.ts";

export function defineMcp(command: Command): void {
  command
    .summary("let an assistant explore a conversation, or the patterns")
    .description(
      "Serves the patterns and a conversation's navigation, read-only, as an MCP server on stdin and stdout.",
    )
    .argument("[source]", "a conversation's id or the start of it, or a file (default: each tool is told which)")
    .option("--round <n>", "show the conversation as it was at this round", positiveInteger)
    .addOption(new Option("--socket <path>", "relay to the worker that started an agent CLI").hideHelp())
    .action((source: string | undefined) => {
      const { socket, round } = command.optsWithGlobals<{ socket?: string; round?: number }>();
      if (socket) return relay(socket);
      if (round && !source)
        throw new AssizeError("bad_usage", "--round needs a conversation. `assize list` shows those stored.");
      return withSession(command, (session) => serve(session, source, round));
    });
  examples(
    command,
    "claude mcp add chat -- assize --data ~/work/.assize judge mcp 7acd37a8",
    "claude mcp add patterns -- assize --data ~/work/.assize judge mcp",
  );
}

/** A person's own assistant has no budget to keep, but is shown no more than an evaluator would be. */
async function toolsOf(session: Session, source: string, round: number | undefined): Promise<StoreTool[]> {
  const { assize } = session;
  const record = await findConversation(assize, await resolveOneSource(session, [source]));
  const { id, head } = record;
  if (!round) warnOfShortfall(id, await missingRounds(assize, record));
  if (round && round > head.round)
    throw new AssizeError("not_found", `"${id}" has no round ${round}: its newest is ${head.round}`);
  const tools = conversationTools(await readConversation(assize, id, extentOf(record, round), hidingOf(assize)));
  return tools.map((tool) => ({ ...tool, read: async (input) => answerQuery(tools, tool.name, input) }));
}

async function serve(session: Session, source: string | undefined, round: number | undefined): Promise<void> {
  const { assize } = session;
  const tools = [
    ...(source ? await toolsOf(session, source, round) : anyConversationTools(assize)),
    ...patternTools(assize),
  ];
  const unknown = `There is no such tool. The tools are: ${tools.map(({ name }) => name).join(", ")}.`;
  const { serveNavigation } = await import("../evaluators/mcp.ts");
  const ended = Promise.race([once(process.stdin, "end"), once(session.signal, "abort")]);
  await serveNavigation(
    { tools, read: (tool, input) => tools.find(({ name }) => name === tool)?.read(input) ?? unknown },
    process.stdin,
    process.stdout,
  );
  await ended;
  process.stdin.destroy();
}

async function relay(path: string): Promise<void> {
  const socket = connect(path);
  process.stdin.pipe(socket).pipe(process.stdout);
  try {
    await once(socket, "close");
  } catch (cause) {
    throw new AssizeError("unavailable", `the worker is gone: ${messageOf(cause)}`, { cause });
  } finally {
    process.stdin.destroy();
  }
}
