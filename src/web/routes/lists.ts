import { z } from "zod";
import { tablePage } from "../../app/analytics.ts";
import { Audited, auditRecord } from "../../app/audit.ts";
import { Listed, listConversations } from "../../app/list.ts";
import { Day, rowKeyOf, TABLE_NAMES, TABLES, type TableName } from "../../core/analytics/tables.ts";
import { MOST_COUNTED } from "../../core/ports/listings.ts";
import { ListParameters } from "../list-query.ts";
import { cursorOf, cursorPage, Next, pageQuery } from "../paging.ts";
import { type Route, route } from "../route.ts";

const Found = z.object({
  conversations: z.array(Listed),
  next: Next,
  total: z.int().optional().describe(`How many match. Absent above ${MOST_COUNTED}.`),
  behind: z.boolean().describe("Changes wait to be counted, so some conversations may be missing."),
});

export function conversationRoutes(): Route[] {
  return [
    route({
      method: "get",
      path: "/v1/conversations",
      summary: "Find conversations, the most recently changed first",
      needs: "read",
      query: ListParameters,
      repeats: true,
      responses: { 200: { description: "A page.", schema: Found } },
      async handle(context, { assize, query: { attribute, sort = "updated", cursor, ...query } }) {
        const page = await listConversations(assize, { ...query, attributes: attribute, sort, after: cursor });
        return context.json({ ...page, next: page.next && cursorOf(page.next) });
      },
    }),
  ];
}

/** Who did what. */
export function auditRoutes(): Route[] {
  return [
    route({
      method: "get",
      path: "/v1/audit",
      summary: "List who forgot, replayed, discarded or marked anything, or made or revoked a token, the latest first",
      needs: "audit",
      query: pageQuery(z.int().positive()),
      responses: { 200: { description: "A page.", schema: z.object({ audit: z.array(Audited), next: Next }) } },
      async handle(context, { assize, query: { limit, cursor } }) {
        const found = await auditRecord(assize, { limit: limit + 1, before: cursor });
        const { items, next } = cursorPage(found, limit, ({ id }) => id);
        return context.json({ audit: items, next });
      },
    }),
  ];
}

const Place = z.array(z.union([z.string(), z.int()]));

export function tableRoutes(): Route[] {
  return TABLE_NAMES.map((table) => tableRoute(table));
}

function tableRoute(table: TableName): Route {
  const { about, key, row }: { about: string; key: string[]; row: z.ZodObject } = TABLES[table];
  const place = Place.length(key.length).refine((values) =>
    key.every((column, index) => row.shape[column].safeParse(values[index]).success),
  );
  return route({
    method: "get",
    path: `/v1/tables/${table}`,
    summary: about,
    needs: "read",
    query: pageQuery(place).extend({
      from: Day.optional().describe("Where rows have a `day`: from this one on."),
      to: Day.optional().describe("Up to and including this one."),
    }),
    responses: { 200: { description: "A page.", schema: z.object({ rows: z.array(row), next: Next }) } },
    async handle(context, { assize, query: { cursor, limit, ...days } }) {
      const found = await tablePage(assize, table, { ...days, after: cursor, limit: limit + 1 });
      const { items, next } = cursorPage(found, limit, (last) => rowKeyOf(table, last));
      return context.json({ rows: items, next });
    },
  });
}
