import { MIMEType } from "node:util";
import { whyUnreadable } from "../../config/files.ts";
import type { ReferencesConfig } from "../../config/judge.ts";
import { sha256 } from "../../core/digest.ts";
import { AssizeError } from "../../core/errors.ts";
import type { Clock } from "../../core/ports/clock.ts";
import { allowedEntryFor, isWebAddress, normalised, originOf, prefixEntryFor } from "../../core/references/prefixes.ts";
import type { Manifest, Reference, References, SavedSource } from "../../core/references/source.ts";
import { isoTime } from "../../core/run/run.ts";
import { clip } from "../../core/text.ts";
import { take } from "../take.ts";
import { abortingAfter } from "../within.ts";
import { type Bounds, type FetchedReference, fetchByCommand, fetchFile, fetchUrl } from "./fetchers.ts";

/** How one reference is fetched. */
interface Way extends Pick<Manifest, "source" | "method"> {
  /** It overrides what the far end says. */
  contentType?: string | undefined;
  fetch(bounds: Bounds): Promise<FetchedReference>;
}

const NOT_ALLOWED = "is not plainly under a prefix in judge.references.fetch";

/** Fetches references within their bounds, side by side, and gives them as a run pins them. */
export class ReferenceSaver implements References {
  constructor(
    private readonly config: ReferencesConfig,
    private readonly clock: Clock,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  get timeoutMs(): number {
    return this.config.timeout;
  }

  /** For a person at this machine, who may name any file or URL. */
  saveByHand(addresses: readonly string[], signal: AbortSignal): Promise<SavedSource[]> {
    const ways = addresses.map((address): Way => {
      const entry = prefixEntryFor(this.config.fetch, address);
      if (entry || isWebAddress(address)) return this.#remote(address, entry, () => true);
      return { source: originOf(address), method: "file", fetch: (bounds) => fetchFile(address, bounds) };
    });
    return Promise.all(ways.map((way, index) => this.#save(way, index, signal)));
  }

  assertAllowed(references: readonly Reference[]): void {
    const stranger = references.find((one) => typeof one === "string" && !allowedEntryFor(this.config.fetch, one));
    if (typeof stranger !== "string") return;
    const shown = clip(originOf(stranger), 200);
    throw new AssizeError("bad_usage", `the reference "${shown}" ${NOT_ALLOWED}. Send its text instead.`);
  }

  saveRequested(references: readonly Reference[], signal: AbortSignal): Promise<SavedSource[]> {
    return Promise.all(references.map((reference, index) => this.#save(this.#requested(reference), index, signal)));
  }

  /** No way that this gives reads a file. It checks again, since another process may have taken the request. */
  #requested(reference: Reference): Way {
    if (typeof reference !== "string") {
      const { text, name = "(sent as text)", content_type: type } = reference;
      // JSON has decoded it already, whatever charset it once had.
      const contentType = type?.replace(/;.*/s, "");
      const fetch = ({ maxBytes }: Bounds) => take([Buffer.from(text)], maxBytes);
      return { source: originOf(name), method: "text", contentType, fetch };
    }
    const entry = allowedEntryFor(this.config.fetch, reference);
    const isOpen = (url: string): boolean => {
      const next = allowedEntryFor(this.config.fetch, url);
      return next !== undefined && !next.command;
    };
    const way = this.#remote(reference, entry, isOpen);
    return entry ? way : { ...way, fetch: () => Promise.reject(new Error(`it ${NOT_ALLOWED}`)) };
  }

  #remote(
    given: string,
    entry: ReferencesConfig["fetch"][number] | undefined,
    mayFollow: (url: string) => boolean,
  ): Way {
    const address = normalised(given);
    const { command, content_type } = entry ?? {};
    return {
      source: originOf(address),
      method: command ? "command" : "http",
      contentType: content_type || undefined,
      fetch: (bounds) =>
        command ? fetchByCommand(command, address, bounds, this.env) : fetchUrl(address, bounds, mayFollow),
    };
  }

  #save({ source, method, contentType, fetch }: Way, index: number, stop: AbortSignal): Promise<SavedSource> {
    const { max_bytes: maxBytes, timeout } = this.config;
    const about = { id: `R${index + 1}`, source, method, captured: isoTime(this.clock.now()) };
    return abortingAfter(timeout, stop, async (signal): Promise<SavedSource> => {
      try {
        const fetched = await fetch({ maxBytes, signal });
        const { bytes, cut } = fetched;
        const content_type = contentType ?? fetched.contentType ?? "text/plain";
        const text = await readableText({ bytes, cut, contentType: content_type });
        const saved = { content_type, bytes: bytes.length, sha256: sha256(bytes), ...(cut && { cut }) };
        const original = bytes.equals(Buffer.from(text)) ? undefined : bytes.toString("base64");
        return { manifest: { ...about, outcome: "saved", ...saved }, text, fetched: original };
      } catch (cause) {
        stop.throwIfAborted();
        const error = signal.aborted
          ? `it took more than ${timeout / 1000} s (judge.references.timeout)`
          : whyUnreadable((cause as Error).cause ?? cause);
        return { manifest: { ...about, outcome: "failed", error, bytes: 0 }, text: "" };
      }
    });
  }
}

/** The text that evaluators read of what was fetched. Throws if it holds none. */
async function readableText({ bytes, cut, contentType = "text/plain" }: FetchedReference): Promise<string> {
  const { essence, params } = new MIMEType(contentType);
  // A cut can fall inside a character, which a streaming decoder holds back.
  const decoded = new TextDecoder(params.get("charset") ?? "utf-8", { fatal: true }).decode(bytes, { stream: cut });
  if (decoded.includes("\0") || decoded.startsWith("%PDF-")) throw new Error("it is not text");
  const text = /\/x?html/.test(essence) ? await textOfPage(decoded) : decoded;
  // An empty answer, as from a page that needs scripts, must not pass for one that contradicts nothing.
  if (!text.trim()) throw new Error("it holds no text");
  return text.replace(/\r\n?/g, "\n");
}

async function textOfPage(html: string): Promise<string> {
  const { convert } = await import("html-to-text");
  const headings = [1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } }));
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      ...headings,
      ...["img", "nav", "svg", "noscript", "template"].map((selector) => ({ selector, format: "skip" })),
      { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ],
  });
}
