import { z } from "zod";
import { AlertList, listAlerts } from "../../app/alerts.ts";
import { compareCohorts } from "../../app/compare.ts";
import { Day } from "../../core/analytics/tables.ts";
import { CohortComparison } from "../../core/compare/comparison.ts";
import { type Route, route } from "../route.ts";

const name = z
  .string()
  .trim()
  .regex(/^\P{Cc}+$/u, "must be one line of text");

/** A comparison as an address holds it. */
export const ComparisonQuery = z.object({
  by: name.describe("An attribute, `model` or `period`."),
  a: name.describe("The value to compare with. A period is a day, a month or `FROM..TO`."),
  b: name.describe("The value in question."),
  from: Day.optional(),
  to: Day.optional(),
  where: name
    .regex(/^[^=,]+=[^,]+(,[^=,]+=[^,]+)*$/, "must be NAME=VALUE, with commas between several")
    .transform((text) => Object.fromEntries(text.split(",").map((pair) => pair.trim().split(/\s*=\s*(.*)/, 2))))
    .optional()
    .describe("`NAME=VALUE`, with commas between several."),
  evaluator: name.optional().describe("Whose runs to use."),
});

/** Whether one release, model or period is worse than another, and the alerts that watch for that. */
export function compareRoutes(): Route[] {
  return [
    route({
      method: "get",
      path: "/v1/compare",
      summary: "Say whether one release, model or period is worse than another",
      needs: "read",
      query: ComparisonQuery,
      responses: {
        200: { description: "The comparison.", schema: CohortComparison },
        404: { description: "A side has no conversations, or no evaluator has judged both." },
      },
      handle: async (context, { assize, query }) => context.json(await compareCohorts(assize, query)),
    }),
    route({
      method: "get",
      path: "/v1/alerts",
      summary: "List the rules under `alerts`, and the alerts that have fired",
      needs: "read",
      responses: { 200: { description: "The rules and the alerts.", schema: AlertList } },
      handle: async (context, { assize }) => context.json(await listAlerts(assize)),
    }),
  ];
}
