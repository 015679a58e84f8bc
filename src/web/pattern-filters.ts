import type { Context } from "hono";
import { z } from "zod";
import { dayNamed } from "../app/compare.ts";
import type { PatternQuery } from "../app/patterns.ts";
import { JudgedBy } from "../core/analytics/run-figures.ts";
import { Attributes, Id } from "../core/conversation/round.ts";
import { AssizeError } from "../core/errors.ts";
import { PATTERN_STATES } from "../core/patterns/pattern.ts";
import { parse } from "./route.ts";

/** A form sends a field that was left alone as an empty string. */
const field = <T>(schema: z.ZodType<T>) => z.preprocess((value) => value || undefined, schema.optional()).optional();
const day = field(
  z.string().refine((text) => dayNamed(text, Date.now()), "must be a date, such as 2026-10-19, or an age, such as 7d"),
);
const Where = z.string().regex(/^[^=]+=/, "must be NAME=VALUE");

/** Which patterns are wanted, as an address holds it. */
export const PatternFilters = z.object({
  from: day.describe("A day in UTC, or an age such as 7d."),
  to: day.describe("Up to and including this day."),
  where: field(Where).describe("An attribute, as NAME=VALUE. It may be repeated."),
  model: field(Id).describe("The model that the agent used most."),
  judged_by: field(JudgedBy).describe("By default `model`, if one has judged anything."),
  state: field(z.enum([...PATTERN_STATES, "all"])).describe("By default `open`."),
  sort: field(z.enum(["conversations", "money"])),
  limit: field(z.coerce.number().pipe(z.int().min(1).max(500))).describe("By default 20."),
});
export type PatternFilters = z.infer<typeof PatternFilters>;

/** What those filters ask for. Only the request has every value of one that is repeated. */
export function queryOf({ judged_by: judgedBy, state, ...filters }: PatternFilters, { req }: Context): PatternQuery {
  const [from, to] = [filters.from, filters.to].map((text) => text && dayNamed(text, Date.now()));
  if (from && to && from > to) throw new AssizeError("bad_input", "from must not be after to");
  const pairs = parse(z.array(Where).max(20), req.queries("where")?.filter(Boolean) ?? []);
  const where = parse(Attributes, Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s, 2))));
  return { ...filters, from, to, where, judgedBy, states: state === "all" ? PATTERN_STATES : state && [state] };
}
