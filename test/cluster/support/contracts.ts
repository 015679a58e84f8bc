import pg from "pg";
import { inject } from "vitest";
import { newDatabase, query } from "./postgres.js";

for (const type of ["INT8", "NUMERIC"]) pg.types.setTypeParser(pg.types.builtins[type], Number);

/** A new database, as the contracts that SQLite also meets take it. */
export async function onPostgres() {
  const url = await newDatabase(inject("cluster").postgres.url);
  return {
    store: { url },
    listTables: "select tablename as name from pg_tables where schemaname = 'public'",
    query: async (statement) => (await query(url, statement)).rows,
  };
}
