import type { DeleteQueryBuilder, SelectQueryBuilder, StringReference, UpdateQueryBuilder } from "kysely";
import { type Insertable, sql } from "kysely";
import type { Db, Schema } from "./schema.ts";

type Rows<Table extends keyof Schema> = readonly Insertable<Schema[Table]>[];
type Columns<Table extends keyof Schema> = readonly (keyof Insertable<Schema[Table]> & string)[];

/** Few enough rows that the widest table stays under both databases' limits on parameters. */
const ROWS = 1000;

/** Runs a statement over some items, a batch at a time, and not at all if there are none. */
export async function inBatches<Item, Row>(
  items: readonly Item[],
  run: (batch: Item[]) => Promise<Row[]>,
): Promise<Row[]> {
  const rows: Row[][] = [];
  for (let start = 0; start < items.length; start += ROWS) rows.push(await run(items.slice(start, start + ROWS)));
  return rows.flat();
}

/** Runs a statement on the rows whose column has one of some values, however many there are. */
export function whereIn<DB, Table extends keyof DB, Row>(
  statement:
    | SelectQueryBuilder<DB, Table, Row>
    | DeleteQueryBuilder<DB, Table, Row>
    | UpdateQueryBuilder<DB, Table, Table, Row>,
  column: StringReference<DB, Table>,
  values: readonly unknown[],
): Promise<Row[]> {
  return inBatches(
    values,
    (batch) =>
      (statement as SelectQueryBuilder<DB, Table, Row>).where(column, "in", batch as never).execute() as Promise<Row[]>,
  );
}

export const bodiesOf = <T>(rows: readonly { body: string }[]): T[] => rows.map(({ body }) => JSON.parse(body));

/**
 * The first rows of a query, of those whose scope is among some. A command's scope names all its runs, which makes a long
 * statement, so that is used only where the work of others is in the way.
 */
export async function firstInScope<Row extends { scope: string | null }>(
  scope: readonly string[] | undefined,
  limit: number,
  read: (among?: string[]) => Promise<Row[]>,
): Promise<Row[]> {
  const first = await read();
  if (!scope || first.length === 0) return first;
  const wanted = new Set<string | null>(scope);
  const own = first.filter((row) => wanted.has(row.scope));
  return own.length === first.length || first.length < limit ? own : (await inBatches(scope, read)).slice(0, limit);
}

/** Inserts rows. One whose key is taken is an error. */
export async function insert<Table extends keyof Schema>(db: Db, table: Table, rows: Rows<Table>): Promise<void> {
  await inBatches(rows, (batch) => inserting(db, table, batch).execute());
}

/** Inserts those of some rows whose keys are not taken. */
export async function insertNew<Table extends keyof Schema>(db: Db, table: Table, rows: Rows<Table>): Promise<void> {
  await inBatches(rows, (batch) =>
    inserting(db, table, batch)
      .onConflict((conflict) => conflict.doNothing())
      .execute(),
  );
}

/** Inserts rows. Where a row's `key` is taken, the stored row gets its values of the columns in `update`, or of all. */
export async function upsert<Table extends keyof Schema>(
  db: Db,
  table: Table,
  rows: Rows<Table>,
  { key, update }: { key: Columns<Table>; update?: Columns<Table> },
): Promise<void> {
  // In one statement SQLite lets a later row replace an earlier of the same key, and PostgreSQL refuses both.
  const latest = new Map(rows.map((row) => [JSON.stringify(key.map((column) => row[column])), row]));
  await merge(db, table, [...latest.values()], key, update, (column) => sql.ref(`excluded.${column}`));
}

/** Inserts rows of totals. Where a row's `key` is taken, its other columns are added to those of the stored row. */
export function addToTotals<Table extends keyof Schema>(
  db: Db,
  table: Table,
  rows: Rows<Table>,
  key: Columns<Table>,
): Promise<void> {
  return merge(db, table, rows, key, undefined, (column) => sql.raw(`${table}.${column} + excluded.${column}`));
}

async function merge(
  db: Db,
  table: keyof Schema,
  rows: readonly object[],
  key: readonly string[],
  update: readonly string[] | undefined,
  newValue: (column: string) => unknown,
): Promise<void> {
  const columns = update ?? Object.keys(rows[0] ?? {}).filter((column) => !key.includes(column));
  const changes = Object.fromEntries(columns.map((column) => [column, newValue(column)]));
  await inBatches(rows, (batch) =>
    inserting(db, table, batch)
      .onConflict((conflict) => conflict.columns(key as never).doUpdateSet(changes))
      .execute(),
  );
}

/** Kysely cannot check rows against a table that is a type parameter. The callers' own signatures do. */
function inserting(db: Db, table: keyof Schema, rows: readonly object[]) {
  return db.insertInto(table).values(rows as never);
}
