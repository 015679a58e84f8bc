import pg from "pg";
import { inject } from "vitest";
import { alertsContract } from "../app/contracts/alerts.ts";
import { batchesContract } from "../app/contracts/batches.ts";
import { catalogueContract } from "../app/contracts/catalogue.ts";
import { compareContract } from "../app/contracts/compare.ts";
import { figuresContract } from "../app/contracts/figures.ts";
import { findContract } from "../app/contracts/find.ts";
import { forgettingContract } from "../app/contracts/forgetting.ts";
import { lateRoundsContract } from "../app/contracts/gaps.ts";
import { patternsContract } from "../app/contracts/patterns.ts";
import { resultsContract } from "../app/contracts/results.ts";
import { sharingContract } from "../app/contracts/sharing.ts";
import { spacesContract } from "../app/contracts/spaces.ts";
import { spansContract } from "../app/contracts/spans.ts";
import { spendContract } from "../app/contracts/spend.ts";
import { newDatabase, query } from "./support/postgres.js";

for (const type of ["INT8", "NUMERIC"]) pg.types.setTypeParser(pg.types.builtins[type], Number);

async function onPostgres() {
  const url = await newDatabase(inject("cluster").postgres.url);
  return {
    store: { url },
    listTables: "select tablename as name from pg_tables where schemaname = 'public'",
    query: async (statement) => (await query(url, statement)).rows,
  };
}

spacesContract(onPostgres);
spendContract(onPostgres);
resultsContract(onPostgres);
compareContract(onPostgres);
findContract(onPostgres);
figuresContract(onPostgres);
patternsContract(onPostgres);
catalogueContract(onPostgres);
alertsContract(onPostgres);
forgettingContract(onPostgres);
lateRoundsContract(onPostgres);
spansContract(async () => (await onPostgres()).store);
batchesContract(onPostgres, ["anthropic"]);
sharingContract(onPostgres);
