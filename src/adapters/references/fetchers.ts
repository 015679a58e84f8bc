import { constants } from "node:fs";
import { open } from "node:fs/promises";
import { isWebAddress, originOf } from "../../core/references/prefixes.ts";
import { oneLine } from "../../core/text.ts";
import { take } from "../take.ts";

export interface Bounds {
  maxBytes: number;
  signal: AbortSignal;
}

/** The start of what was fetched. */
export interface FetchedReference {
  bytes: Buffer;
  /** There was more. */
  cut: boolean;
  contentType?: string | undefined;
}

const MOST_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

/** Reads a regular file. It is opened without blocking, or a named pipe would hang before it could be refused. */
export async function fetchFile(path: string, { maxBytes, signal }: Bounds): Promise<FetchedReference> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    if (!(await file.stat()).isFile()) throw new Error("it is not a regular file");
    const fetched = await take(file.createReadStream({ signal, autoClose: false }), maxBytes);
    return { ...fetched, contentType: /\.x?html?$/i.test(path) ? "text/html" : undefined };
  } finally {
    await file.close();
  }
}

/** Gets a URL. Each redirect is put to `mayFollow` before anything is sent there. */
export async function fetchUrl(
  address: string,
  bounds: Bounds,
  mayFollow: (url: string) => boolean,
): Promise<FetchedReference> {
  const url = new URL(address);
  const login = url.username && Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64");
  const { origin } = url;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    url.username = url.password = "";
    const headers: Record<string, string> = login && url.origin === origin ? { authorization: `Basic ${login}` } : {};
    const response = await fetch(url, { headers, redirect: "manual", signal: bounds.signal });
    if (response.ok) {
      const contentType = response.headers.get("content-type") ?? undefined;
      return { ...(await take(response.body ?? [], bounds.maxBytes)), contentType };
    }
    await response.body?.cancel();
    const location = REDIRECTS.includes(response.status) && response.headers.get("location");
    if (!location) throw new Error(`the server answered ${response.status}`);
    const next = new URL(location, url).href;
    if (!isWebAddress(next) || !mayFollow(next))
      throw new Error(`it redirects to ${originOf(next)}, which may not be fetched`);
    url.href = next;
  }
  throw new Error(`it redirects more than ${MOST_REDIRECTS} times`);
}

/** Runs a command, with no shell and no input, and takes what it prints. The address is its last argument. */
export async function fetchByCommand(
  [program = "", ...args]: readonly string[],
  address: string,
  { maxBytes, signal }: Bounds,
  env: NodeJS.ProcessEnv,
): Promise<FetchedReference> {
  const { execa } = await import("execa");
  const child = execa(program, [...args, address], {
    env,
    extendEnv: false,
    stdin: "ignore",
    encoding: "buffer",
    maxBuffer: { stdout: maxBytes + 1, stderr: 1_048_576 },
    stripFinalNewline: false,
    cancelSignal: signal,
    killSignal: "SIGKILL",
    reject: false,
  });
  // A child of the command may outlive it and hold the pipes open.
  const hangUp = () => [child.stdout, child.stderr].map((pipe) => pipe.destroy());
  signal.addEventListener("abort", hangUp);
  const { stdout, stderr, failed, exitCode, code } = await child;
  signal.removeEventListener("abort", hangUp);
  const fetched = await take(stdout ? [stdout] : [], maxBytes);
  if (fetched.cut || !failed) return fetched;
  const said = Buffer.from(stderr ?? [])
    .toString()
    .replaceAll(address, originOf(address));
  const how = exitCode === undefined ? `could not run (${code ?? "killed"})` : `exited with ${exitCode}`;
  throw new Error([`${program} ${how}`, oneLine(said, 200)].filter(Boolean).join(": "));
}
