import { z } from "zod";
import { AssizeError } from "../core/errors.ts";
import type { JudgeFiles } from "../core/ports/judge-input.ts";
import { MOST_GUIDANCE_CHARACTERS } from "../core/run/guidance.ts";

/** A team's own words on how to judge, or the name of a file of them. */
export const Guidance = z.string().optional();

/** One line that ends as a text file's name does, or one word with a slash in it. */
const FILE_NAME = /^(?:.*\.(?:md|markdown|txt)|\S*[/\\]\S*)$/i;
const COMMENT = /<!--.*?(?:-->|$)/gs;

/** Comments and line ends are no part of guidance, so they make no new standard. */
export function withoutComments(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(COMMENT, "").trim();
}

export function readGuidance(given: string | undefined, files: JudgeFiles): string | undefined {
  if (given === undefined) return undefined;
  const file = FILE_NAME.test(given.trim()) ? files.locate(given.trim()) : undefined;
  const text = withoutComments(file ? files.text(file) : given);
  if (text.length <= MOST_GUIDANCE_CHARACTERS) return text || undefined;
  const most = MOST_GUIDANCE_CHARACTERS.toLocaleString("en-US");
  throw new AssizeError("bad_input", `${file ?? "the guidance"} is longer than ${most} characters. Shorten it.`);
}
