import { type RawBuilder, sql } from "kysely";
import type { Days } from "../../../core/ports/analytics.ts";

type Condition = RawBuilder<unknown>;

/** Holds where each of some conditions does. */
export const all = (conditions: readonly Condition[]): Condition => sql.join(conditions, sql` and `);

/** Holds for the rows whose `day` is among some days. */
export const inDays = ({ from = "0000", to = "9999" }: Days): Condition => sql`day between ${from} and ${to}`;

/** The value of an attribute of a row's conversation. */
export const attributeOf = (table: string, name: string) =>
  sql`(select value from ${sql.table("filings")} where conversation = ${sql.ref(`${table}.conversation`)} and name = ${name})`;

/** A query's columns for the sums of some figures, each under its own name. */
export const summed = (names: readonly string[]) => sql.raw(names.map((name) => `sum(${name}) as ${name}`).join(", "));
