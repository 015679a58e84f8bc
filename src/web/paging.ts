import { z } from "zod";

/** The query of a list. A cursor holds the place after which its page starts, in a form that callers do not read. */
export function pageQuery<Place>(place: z.ZodType<Place>) {
  return z.object({
    limit: z.coerce.number().int().min(1).max(1000).default(100),
    cursor: z
      .string()
      .transform((cursor, context) => {
        try {
          return place.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
        } catch {
          context.addIssue("must be the `next` of an earlier page");
          return z.NEVER;
        }
      })
      .optional()
      .describe("The `next` of the page before."),
  });
}

/** The key of a list's response that leads on. */
export const Next = z.string().optional().describe("The cursor of the next page. The last page has none.");

export const cursorOf = (place: unknown): string => Buffer.from(JSON.stringify(place)).toString("base64url");

/** A page, from a query that asked for one item more than `limit` to learn whether there is another. */
export function cursorPage<T>(found: readonly T[], limit: number, placeOf: (item: T) => unknown) {
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    items: found.slice(0, limit),
    next: last && cursorOf(placeOf(last)),
  };
}
