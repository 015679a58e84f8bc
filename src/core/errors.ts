import type { z } from "zod";
import { maskSecrets } from "./secrets/secrets.ts";

/** Every kind of fault that Assize reports on purpose. Anything else that is thrown is a bug. */
export type ErrorCode = "bad_usage" | "bad_config" | "bad_input" | "not_found" | "unavailable";

/** A fault whose message says what, where, and what to do, in one line. Only `unavailable` is worth retrying. */
export class AssizeError extends Error {
  override readonly name = "AssizeError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    // It may quote the input that it is about.
    super(maskSecrets(message), options);
  }
}

/** Whether something that Assize depends on is down, so that the same work may succeed later. */
export function isOutage(error: unknown): boolean {
  return error instanceof AssizeError && error.code === "unavailable";
}

/** What was thrown, as text that may be shown. */
export function messageOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  // `JSON.parse` quotes a few characters of its input, which are too few to tell a secret by.
  return maskSecrets(message.replace(/, (?:\.\.\.)?".{0,80}"(?:\.\.\.)? is not valid JSON$/s, ""));
}

/** The first cause of an error that a library has wrapped in layers which say nothing. */
export function rootCause(error: unknown): unknown {
  const { cause, errors } = Object(error) as { cause?: unknown; errors?: unknown[] };
  const inner = cause ?? errors?.[0];
  return inner && inner !== error ? rootCause(inner) : error;
}

/** A place in a document, as people write it: `steps[2].id`. */
export function pathText(path: readonly PropertyKey[]): string {
  return path
    .map((key, index) => (typeof key === "number" ? `[${key}]` : `${index ? "." : ""}${String(key)}`))
    .join("");
}

/** The first few faults that a schema found, on one line. */
export function issuesText(error: z.ZodError, most = 3): string {
  const shown = error.issues
    .slice(0, most)
    .map(({ path, message }) => (path.length ? `${pathText(path)}: ${message}` : message));
  const more = error.issues.length - shown.length;
  return shown.join("; ") + (more ? `; and ${more} more` : "");
}

/** A model gave no answer that could be used. Nothing is known about what it was asked. */
export class JudgeResponseError extends Error {
  override readonly name = "JudgeResponseError";
}
