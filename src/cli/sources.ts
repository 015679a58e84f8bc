import { existsSync } from "node:fs";
import { findConversation } from "../app/conversations.ts";
import { type ImportOptions, importPaths } from "../app/import-paths.ts";
import { distinct } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import { isDocumentId } from "../core/run/run.ts";
import { counted } from "../core/text.ts";
import { fail, reportProblem } from "./fail.ts";
import type { Session } from "./session.ts";

/**
 * The conversations that some sources name. Files and folders are imported, and `onStored` is told of their conversations
 * meanwhile. A bad source loses no other.
 */
export async function resolveSources(
  { assize, signal }: Session,
  sources: readonly string[],
  onStored?: ImportOptions["onStored"],
): Promise<string[]> {
  const paths = sources.filter((source) => existsSync(source));
  const ids = (await importPaths(assize, paths, { signal, onStored, onProblem: reportProblem })).map(
    ({ record }) => record.id,
  );
  for (const name of sources.filter((source) => !paths.includes(source))) {
    await findConversation(assize, name).then(({ id }) => ids.push(id), fail);
  }
  return distinct(ids);
}

/** The one conversation that a command's sources name. */
export async function resolveOneSource(session: Session, sources: readonly string[]): Promise<string> {
  const [source = ""] = sources;
  if (sources.length === 1 && isDocumentId(source)) return source;
  if (sources.length === 1 && !existsSync(source)) return (await findConversation(session.assize, source)).id;
  const ids = await resolveSources(session, sources);
  const [only] = ids;
  if (only !== undefined && ids.length === 1) return only;
  const named = `${sources.join(" ")} names ${counted(ids.length, "conversation")}`;
  throw new AssizeError("bad_usage", `${named}, and one is needed. \`assize list\` shows their ids.`);
}
