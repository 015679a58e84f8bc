import { geminiCli } from "./agents/gemini-cli.ts";
import { openCodeExports } from "./agents/opencode.ts";
import { openCodeData } from "./agents/opencode-data.ts";
import { aszRoot } from "./asz/reader.ts";
import { claudeCode } from "./claude-code/reader.ts";
import { codexRollouts } from "./codex/reader.ts";
import { langfuseTraces } from "./logged/langfuse.ts";
import { liteLlmLogs } from "./logged/litellm.ts";
import { messageLists } from "./messages/reader.ts";
import { nativeRounds } from "./native.ts";
import { otlpTraces } from "./otlp/reader.ts";
import type { FolderReader, Reader } from "./reader.ts";
import { flatTraces } from "./traces/reader.ts";
import { atif } from "./trajectories/atif.ts";
import { miniSweAgent } from "./trajectories/mini-swe-agent.ts";
import { tauBench } from "./trajectories/tau-bench.ts";
import { whoAndWhen } from "./trajectories/who-and-when.ts";

/** Every format of file. The first that recognises one reads it, so the more particular come first. */
export const READERS: readonly Reader[] = [
  nativeRounds,
  claudeCode,
  codexRollouts,
  geminiCli,
  openCodeExports,
  tauBench,
  miniSweAgent,
  atif,
  whoAndWhen,
  otlpTraces,
  liteLlmLogs,
  langfuseTraces,
  messageLists,
  refusingEmpty(flatTraces),
];

export const FOLDER_READERS: readonly FolderReader[] = [aszRoot, openCodeData];

/** A flat trace may be any list of messages, and so also one whose words are under keys that nothing reads. */
function refusingEmpty(reader: Reader): Reader {
  return {
    ...reader,
    async *read(files) {
      for (const file of files)
        for await (const found of reader.read([file])) {
          if (found.rounds.some(({ steps }) => steps.some((step) => step.kind === "reply" && step.text))) yield found;
          else file.report(undefined, `${found.id} has no prompt or reply that can be read`);
        }
    },
  };
}
