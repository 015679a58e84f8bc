import { z } from "zod";

const tokens = z.int({ abort: true });

/** Tokens as four disjoint counts. `cache_write_1h` is the part of `cache_write` billed at the one-hour rate. */
export const Usage = z.object({
  in: tokens,
  out: tokens,
  cache_read: tokens,
  cache_write: tokens,
  cache_write_1h: tokens.optional(),
});
export type Usage = z.infer<typeof Usage>;

/** A usage as a producer writes it. A count left out is zero, but with all left out or misnamed it is unknown. */
export const RecordedUsage = Usage.partial().transform((given): Usage | null => {
  const { in: fresh = 0, out = 0, cache_read = 0, cache_write = 0 } = given;
  return Object.keys(given).length === 0 ? null : { ...given, in: fresh, out, cache_read, cache_write };
});

/** What decides a call's cost beside its model and its tokens. */
export const Charges = z.object({
  tier: z
    .string()
    .max(200, { abort: true })
    .optional()
    .describe("How it was served, if that changes the rates: fast, priority, flex, batch, us, or several, as fast+us."),
  web_searches: tokens.nonnegative().optional().describe("Searches that the provider ran, and bills by the piece."),
  unread: z
    .array(z.string().max(200, { abort: true }))
    .optional()
    .describe("Names of usage that looks billable and is in no count. The cost is then a lower bound."),
});
export type Charges = z.infer<typeof Charges>;

/** In `unread`, this says that any of `in` may have been cached. All of it is then priced as if it was. */
export const CACHE_UNTOLD = "what fresh input costs above cached (the span does not say how much was cached)";

export const NO_USAGE: Usage = { in: 0, out: 0, cache_read: 0, cache_write: 0 };

/** Whether a usage can be counted. A missing or negative one is unknown, never zero. */
export function isKnown(usage: Usage | null | undefined): usage is Usage {
  if (usage == null) return false;
  const { in: fresh = 0, out = 0, cache_read = 0, cache_write = 0, cache_write_1h = 0 } = usage;
  return Math.min(fresh, out, cache_read, cache_write, cache_write_1h) >= 0;
}

export function addUsage(a: Usage, b: Usage): Usage {
  const oneHour = (a.cache_write_1h ?? 0) + (b.cache_write_1h ?? 0);
  return {
    in: a.in + b.in,
    out: a.out + b.out,
    cache_read: a.cache_read + b.cache_read,
    cache_write: a.cache_write + b.cache_write,
    ...(oneHour > 0 && { cache_write_1h: oneHour }),
  };
}

export function totalTokens(usage: Usage): number {
  return usage.in + usage.out + usage.cache_read + usage.cache_write;
}
