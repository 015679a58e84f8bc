import { z } from "zod";
import { isWebAddress } from "../core/references/prefixes.ts";
import { Timeout } from "./duration.ts";

const Fetcher = z
  .strictObject({
    prefix: z.string().regex(/^[^-\s]/, "must not be empty, or start with a dash or a space."),
    command: z.array(z.string()).min(1, "must name a program.").optional(),
    content_type: z.string().optional(),
  })
  .refine(
    ({ prefix, command }) => command || isWebAddress(prefix),
    "needs a command, or an http(s) URL as its prefix.",
  );

export const ReferencesConfig = z.strictObject({
  max_bytes: z.int().positive().default(1_048_576).describe("A longer source is cut."),
  timeout: Timeout.prefault("1m").describe("The longest that fetching one source may take."),
  fetch: z
    .array(Fetcher)
    .default([])
    .describe("Where sources may come from. Each has a `prefix`, and optionally a `command` and its `content_type`."),
});
export type ReferencesConfig = z.infer<typeof ReferencesConfig>;
