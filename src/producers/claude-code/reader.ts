import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { groupBy } from "../../core/collections.ts";
import { type Fields, fieldsOf, idOf, isObject, stringOf } from "../../core/json.ts";
import { ConversationDraft } from "../draft.ts";
import { peekAt } from "../input-file.ts";
import { type Log, type LogHead, logReader, projectOf } from "../log.ts";
import type { Found, InputFile } from "../reader.ts";
import { jsonFilesUnder } from "../walk.ts";
import { type SourceFile, Transcript } from "./transcript.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
/** Records that name no session, of which some files hold nothing else. */
const BOOKKEEPING = { summary: "leafUuid", "file-history-snapshot": "snapshot" };

/** Claude Code's transcripts, each with those of its sub-agents. */
export const claudeCode = logReader({
  name: "Claude Code",
  recognises(value) {
    const record = fieldsOf(value);
    if (typeof record.type !== "string" || isForeign(record)) return false;
    return (
      "sessionId" in record || Object.entries(BOOKKEEPING).some(([type, key]) => record.type === type && key in record)
    );
  },
  headOf,
  start: () => new SessionLog(),
  relatives: (files) =>
    [...groupBy(files, ({ path }) => dirname(path))].flatMap(([folder, own]) => agentFilesOf(folder, own)),
  sideFiles: (path) => (agentOf(path) ? [sidecarOf(path)] : []),
  keepsBeside: (path) =>
    /(\.meta\.json|sessions-index\.json|[\\/](workflows|tool-results)[\\/].*)$/.test(path) ||
    (path.endsWith(".jsonl") &&
      UUID.test(path.slice(-42, -6)) &&
      statSync(path, { throwIfNoEntry: false })?.size === 0),
});

/** Other programs' records have a `type` and a `sessionId` too, and keep their words elsewhere than under `message`. */
function isForeign(record: Fields): boolean {
  const speaks = record.type === "user" || record.type === "assistant" || "role" in record || "messages" in record;
  return speaks && !("uuid" in record) && !isObject(record.message);
}

/** The sub-agents' files of some sessions in one folder. They lie beside those, or in a folder named after each. */
function agentFilesOf(folder: string, files: readonly InputFile[]): string[] {
  const parents = files.flatMap((file) => {
    const head = headOf(file);
    return head && !head.child ? { stem: file.stem, session: head.session } : [];
  });
  const sessions = new Set<string | undefined>(parents.map(({ session }) => session));
  const siblings = [...jsonFilesUnder(folder, { enter: (path) => path === folder })].filter(
    (path) => agentOf(path) !== undefined && sessions.has(peekAt(path, (value) => idOf(fieldsOf(value).sessionId))),
  );
  const names = new Set(parents.flatMap(({ stem, session }) => (UUID.test(session) ? [stem, session] : stem)));
  return [...siblings, ...[...names].flatMap((name) => [...jsonFilesUnder(join(folder, name, "subagents"))])];
}

function headOf(file: InputFile): LogHead | undefined {
  let first: string | undefined;
  const head = file.peek((value) => {
    const { sessionId, cwd, uuid, forkedFrom } = fieldsOf(value);
    first ??= idOf(sessionId);
    return first !== undefined && uuid !== undefined ? { cwd: stringOf(cwd), forkedFrom } : undefined;
  });
  if (first === undefined) return undefined;
  const child = agentOf(file.path) !== undefined;
  // A session that goes on from another starts with records of that one, and is named by its file.
  const continues = !child && UUID.test(file.stem) && file.stem !== first;
  // A fork is read after its parent, at which the calls that they share then count.
  const parent = child ? undefined : idOf(fieldsOf(head?.forkedFrom).sessionId);
  return { session: continues ? file.stem : first, joins: continues ? first : parent, child, cwd: head?.cwd };
}

/** The sub-agent whose file this is. The file decides: a child's records name their parent's session. */
function agentOf(path: string): string | undefined {
  return idOf(/^agent-(.+?)(?<!\.meta)\.jsonl?$/i.exec(basename(path))?.[1]);
}

const sidecarOf = (path: string): string => path.replace(/\.\w+$/, ".meta.json");

/** Hands each record to the transcript of the session that it names. */
class SessionLog implements Log {
  readonly #transcripts = new Map<string, Transcript>();

  open({ path, report }: InputFile): (record: Fields, line: number) => void {
    const agent = agentOf(path);
    const source: SourceFile = {
      agent,
      workflow: /[\\/]workflows[\\/]([^\\/]+)[\\/][^\\/]+$/.exec(path)?.[1],
      sidecar: () => (agent && peekAt(sidecarOf(path), fieldsOf)) || {},
    };
    let current: Transcript | undefined;
    return (record, line) => {
      if (isForeign(record)) return report(line, "not a Claude Code record, as others in this file are");
      const session = record.sessionId === current?.draft.id ? undefined : idOf(record.sessionId);
      if (session !== undefined && session !== current?.draft.id) {
        current =
          this.#transcripts.get(session) ?? new Transcript(new ConversationDraft(session, { format: "claude-code" }));
        this.#transcripts.set(session, current);
      }
      if (current && !current.draft.attributes.project)
        current.draft.attributes = { ...current.draft.attributes, ...projectOf(stringOf(record.cwd)) };
      current?.read(record, source);
    };
  }

  take(): Found[] {
    return [...this.#transcripts.values()].flatMap(({ draft }) => draft.take());
  }
}
