import { sql } from "kysely";
import { type Billed, NOT_BILLED } from "../../../core/analytics/spend.ts";
import { add } from "../../../core/analytics/sums.ts";
import { type AnalyticsRow, TABLES } from "../../../core/analytics/tables.ts";
import type { Analytics, Dimension } from "../../../core/ports/analytics.ts";
import type { Listings } from "../../../core/ports/listings.ts";
import type { Db } from "../schema.ts";
import { choicesOf } from "./choices.ts";
import { fromStored, type Stored, toStored } from "./money.ts";
import { readOverview } from "./overview.ts";
import { all, attributeOf, inDays, summed } from "./text-queries.ts";

const SUMMED = [...Object.keys(toStored(NOT_BILLED)), "judged_calls", "judged_tokens", "judged_nanos"];

type SpendRow = Stored<Billed> & Record<`judged_${"calls" | "tokens" | "nanos"}`, number> & { currency: string };

function columnOf(dimension: Dimension) {
  if (typeof dimension === "object") return attributeOf("spend", dimension.attribute);
  return dimension === "month" ? sql`substr(day, 1, 7)` : sql.ref(dimension);
}

/** Questions to the totals' tables and views. */
export function analytics(db: Db, find: Listings["find"]): Analytics {
  return {
    overview: (filter) => readOverview(db, find, filter),
    choices: () => choicesOf(db),

    async spend(by, days) {
      const columns = [
        ...by.map((dimension, index) => sql`${columnOf(dimension)} as ${sql.ref(`by${index}`)}`),
        sql`currency`,
        summed(SUMMED),
      ];
      const groups = Array.from({ length: by.length + 1 }, (_, index) => sql.lit(index + 1));
      const { rows } = await sql<SpendRow & Record<`by${number}`, string | null>>`
        select ${sql.join(columns)} from ${sql.table("spend")} where ${inDays(days)} group by ${sql.join(groups)}`.execute(
        db,
      );
      return rows.map((row) => ({
        values: by.map((_, index) => row[`by${index}`] ?? null),
        currency: row.currency,
        all: add(NOT_BILLED, fromStored<Stored<Billed>>(row)),
        judged: fromStored({ calls: row.judged_calls, tokens: row.judged_tokens, nanos: row.judged_nanos }),
      }));
    },

    async rows(table, { after, limit, ...days }) {
      const key = sql.join(TABLES[table].key.map((column) => sql.ref(column)));
      const conditions = [
        "day" in TABLES[table].row.shape ? inDays(days) : sql`1 = 1`,
        ...(after ? [sql`(${key}) > (${sql.join(after)})`] : []),
      ];
      const { rows } = await sql<AnalyticsRow>`
        select * from ${sql.table(`assize_${table}`)} where ${all(conditions)} order by ${key} limit ${limit}`.execute(
        db,
      );
      return rows;
    },
  };
}
