import { z } from "zod";
import { checkJson, readAs } from "../../core/bounded.ts";
import { sha256 } from "../../core/digest.ts";
import { AssizeError, issuesText } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import { checkCount, LIMITS } from "../../core/limits.ts";

/** The lines of one of asz's files, whose seal has been checked against its bytes. */
export interface Sealed {
  header: unknown;
  body: unknown[];
  seal: unknown;
  /** Of all lines before the seal. */
  digest: string;
}

const Seal = z.object({ t: z.enum(["end", "commit"]), digest: z.string() });

export function refuse(why: string): never {
  throw new AssizeError("bad_input", why);
}

/** Reads a header, a body and a seal. */
export function unseal(bytes: Buffer): Sealed {
  const text = bytes.toString();
  checkJson(text);
  const lines = text.split("\n", LIMITS.records + 2);
  if (lines.at(-1) === "") lines.pop();
  checkCount(lines.length, LIMITS.records, "lines");
  if (lines[0]?.startsWith("\uFEFF") || lines[0]?.endsWith("\r")) {
    refuse("it was saved again with a byte-order mark or CRLF line ends, which breaks its digests; use asz's own copy");
  }
  const [header, ...body] = lines.map((line, index) => withoutNullFields(jsonOf(line, index + 1)));
  const seal: unknown = body.pop();
  const stated = Seal.safeParse(seal).data?.digest ?? refuse("its last line is not a seal, so it is incomplete");
  const digest = sha256(bytes.subarray(0, bytes.lastIndexOf("\n", -2) + 1));
  if (stated !== digest) refuse("its content does not match the digest in its seal");
  return { header, body, seal, digest };
}

function jsonOf(line: string, number: number): unknown {
  try {
    return JSON.parse(line);
  } catch {
    refuse(`line ${number} is ${line.trim() ? "not JSON" : "blank"}`);
  }
}

/** To asz, null means absent. A part's `data` is another program's, and stays as it is. */
export function withoutNullFields(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNullFields);
  if (!isObject(value)) return value;
  const present = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(present.map(([key, item]) => [key, key === "data" ? item : withoutNullFields(item)]));
}

/** A line of a file as a schema reads it. */
export function parsed<Shape>(schema: z.ZodType<Shape>, value: unknown, line: number): Shape {
  const result = readAs(schema, value);
  return result.success ? result.data : refuse(`line ${line}: ${issuesText(result.error)}`);
}
