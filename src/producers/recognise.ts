import { whyUnreadable } from "../config/files.ts";
import { fieldsOf } from "../core/json.ts";
import { counted } from "../core/text.ts";
import { jsonEntriesOf } from "./entries.ts";
import { problemAt } from "./input-file.ts";
import type { InputFile, Problem, Reader } from "./reader.ts";
import { READERS } from "./readers.ts";

/** Formats that people bring and that have no reader, by the keys that show each. Some would pass for another's. */
const UNREAD: readonly [keys: string[], what: string][] = [
  [
    ["sessionId", "messageId", "type", "message", "timestamp"],
    "Gemini CLI's list of prompts has no replies; name the chats folder",
  ],
  [["sessionID", "type", "part"], "the events of `opencode run` have no prompt; use `opencode export`"],
  [["sessionID", "role", "time"], "one message of OpenCode's has no text; name its whole storage folder"],
  [["mapping", "current_node"], "ChatGPT's export is not read; convert it to lists of messages"],
  [["chat_messages", "uuid"], "Claude.ai's export is not read; convert it to lists of messages"],
  [["run_type", "inputs"], "LangSmith's runs are not read; dump their messages, or send them as OTLP"],
];

/** What to tell someone whose file has this value, if its format is known and not read. */
function whyUnread(value: unknown): string | undefined {
  const record = fieldsOf(value);
  if ("sessionId" in record && "parts" in fieldsOf(record.message)) return "Qwen Code's sessions are not read";
  // A transcript of Claude Code's may have any of these keys.
  if ("uuid" in record && "sessionId" in record) return undefined;
  return UNREAD.find(([keys]) => keys.every((key) => key in record))?.[1];
}

const ENTRIES_SAMPLED = 50;
const SKIPS_SHOWN = 5;

/** The reader that a file's content calls for, or why there is none: a warning, if it may only be too soon to tell. */
export function readerOf(path: string): Reader | Problem {
  if (/\.(gz|zip|zst|bz2|xz)$/i.test(path))
    return problemAt(path, undefined, "the file is compressed; unpack it first");
  let fault: Problem | undefined;
  let first: number | undefined;
  let sampled = 0;
  const onFault: InputFile["report"] = (line, message, severity) => {
    fault ??= problemAt(path, line, message, severity);
    if (++sampled > ENTRIES_SAMPLED) throw new Error("no JSON at its start");
  };
  try {
    for (const { value, line } of jsonEntriesOf(path, onFault)) {
      const why = whyUnread(value);
      if (why) return problemAt(path, line, why);
      const reader = READERS.find((candidate) => candidate.recognises(value));
      if (reader) return reader;
      first ??= line;
      if (++sampled > ENTRIES_SAMPLED) break;
    }
  } catch (error) {
    fault ??= problemAt(path, undefined, whyUnreadable(error));
  }
  if (fault) return fault;
  if (first === undefined) return problemAt(path, undefined, "the file is empty", "warning");
  return problemAt(path, first, `unknown format. Known: ${READERS.map(({ name }) => name).join(", ")}.`);
}

/** The warnings for the files under a folder that have no reader: a few, and none for what agents keep beside their logs. */
export function passedOver(root: string, files: readonly (readonly [path: string, why: Problem])[]): Problem[] {
  const strangers = files.filter(([path]) => !READERS.some((reader) => reader.keepsBeside?.(path)));
  const more = strangers.length - SKIPS_SHOWN;
  return [
    ...strangers.slice(0, SKIPS_SHOWN).map(([, why]): Problem => ({ ...why, severity: "warning" })),
    ...(more > 0 ? [problemAt(root, undefined, `passed over ${counted(more, "more file")}`, "warning")] : []),
  ];
}
