import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, restrictToOwner, unlessExists } from "../adapters/private-files.ts";
import type { HttpConfig } from "../config/http.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { isLoopback } from "./access.ts";

/** What callers must bear. */
export interface Token {
  value: string;
  /** Assize made it, for a server on loopback. Sending then needs no token, and a link signs in. */
  generated: boolean;
}

/** The token in the environment or else, on loopback only, the one in the data folder. */
export function tokenFor(
  { host, token_env: variable }: Pick<HttpConfig, "host" | "token_env">,
  dataFolder: string,
  env: NodeJS.ProcessEnv,
): Token {
  const value = env[variable]?.trim();
  if (value) return { value, generated: false };
  if (!isLoopback(host)) {
    throw new AssizeError(
      "bad_config",
      `${host} can be reached from other machines, so the server needs a token. Set ${variable}, or use 127.0.0.1.`,
    );
  }
  const file = join(dataFolder, "token");
  try {
    makePrivateFolder(dataFolder);
    if (!existsSync(file)) generateToken(file);
    return { value: readToken(file), generated: true };
  } catch (cause) {
    const message = `cannot keep the server's token in ${file}: ${messageOf(cause)}. Or set ${variable}.`;
    throw new AssizeError("bad_config", message, { cause });
  }
}

/** A link appears whole and replaces nothing, so processes that start at once all read the first one's token. */
function generateToken(file: string): void {
  const draft = `${file}.${randomUUID()}`;
  try {
    writeFileSync(draft, `${randomBytes(24).toString("hex")}\n`, { flag: "wx", mode: 0o600, flush: true });
    unlessExists(() => linkSync(draft, file));
  } finally {
    rmSync(draft, { force: true });
  }
}

function readToken(file: string): string {
  // Whoever made the file knows what is in it. Root may own it, as it does all that some mounts hold.
  const { uid } = statSync(file);
  if (uid !== 0 && uid !== process.geteuid?.()) throw new Error("it belongs to another account. Delete it");
  restrictToOwner(file);
  const value = readFileSync(file, "utf8").trim();
  if (!value) throw new Error("it is empty. Delete it");
  return value;
}
