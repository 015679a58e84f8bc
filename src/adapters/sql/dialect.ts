import type { Dialect } from "kysely";
import type { FullText } from "./listing/full-text.ts";
import type { Db } from "./schema.ts";

/** A part of a migration: SQL, or work that must first look at the database. */
export type Statement = string | ((db: Db) => Promise<void>);

/** What a migration needs that each database spells in its own way. */
export interface ColumnTypes {
  bytes: string;
  /** A primary key that counts up and never repeats. */
  serialKey: string;
  /** The statements that make or redefine a view, and keep the grants on it and the views that users built on it. */
  replaceView(name: string, query: string): string[];
  /** Gives a table the column `space`, at the end of each of its keys. Its rows are in the default space. */
  addSpace(table: string): Statement;
  fullTextIndex: FullText["create"];
}

/** All that differs between the databases. Everything else is written once. */
export interface Database {
  /** As an error names it, with no password. */
  name: string;
  dialect: Dialect;
  types: ColumnTypes;
  fullText: Pick<FullText, "ids">;
  /** Holds these names until the transaction ends. They come sorted, so that no two transactions wait on each other. */
  lock(db: Db, names: readonly string[]): Promise<void>;
  /** Throws, saying why, if the database could not hold every conversation. */
  assertFit?(db: Db): Promise<void>;
  afterMigration?(db: Db): Promise<void>;
  /** Drops the bytes of deleted rows from its files, if a client can have that done. False if a reader is in the way. */
  scrub?(db: Db): Promise<boolean>;
  /** Drops only those in its log of writes, and waits for nobody. */
  emptyLog?(db: Db): Promise<void>;
  /** Whether an error says that the database cannot serve now, rather than that the statement was wrong. */
  isOutage(error: unknown): boolean;
}
