import type { Command } from "commander";
import { findConversation } from "../app/conversations.ts";
import { processesDespiteMistake } from "../app/processes.ts";
import { conversationStatus, systemStatus } from "../app/status.ts";
import { AssizeError } from "../core/errors.ts";
import { conversationStatusReport, processesReport, systemReport } from "../report/status.ts";
import { examples } from "./examples.ts";
import { outputOf } from "./output.ts";
import { type Session, withSession } from "./session.ts";

export default function defineStatus(command: Command): void {
  command
    .description("Shows what waits in the queues or, given a conversation, why it was or was not judged.")
    .argument("[id]", "a conversation's id or the start of it")
    .action((id: string | undefined) =>
      id === undefined
        ? withSession(command, showSystem).catch((error) => showProcessesAndFail(command, error))
        : withSession(command, (session) => showConversation(session, id)),
    );
  examples(command, "assize status", "assize status 7acd37a8");
}

async function showSystem({ assize, installation, space, print }: Session): Promise<void> {
  const status = await systemStatus(space ? assize : installation);
  print(status, (terminal) => systemReport(status, terminal));
}

async function showProcessesAndFail(command: Command, error: unknown): Promise<never> {
  if (error instanceof AssizeError && error.code === "bad_config") {
    const processes = await processesDespiteMistake(command.optsWithGlobals(), process.env).catch(() => []);
    if (processes.length > 0)
      outputOf(command).print({ processes }, (terminal) => processesReport(processes, terminal));
  }
  throw error;
}

async function showConversation({ assize, print }: Session, id: string): Promise<void> {
  const status = await conversationStatus(assize, await findConversation(assize, id));
  print(status, (terminal) => conversationStatusReport(status, terminal));
}
