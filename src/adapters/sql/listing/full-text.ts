import { type RawBuilder, sql } from "kysely";
import type { Term, TermQuery } from "./terms.ts";

/** A database's own full-text index of the `facets` and `words` of `listings`, which are terms with spaces between them. */
export interface FullText {
  /** The statements that make it, and keep it up with the table. */
  create: string[];
  /** A query for the `id` of each row that matches. */
  ids(query: TermQuery): RawBuilder<unknown>;
}

const written = (query: TermQuery, term: (term: Term) => string, or: string, and: string): string =>
  query.map((group) => `(${group.map(term).join(or)})`).join(and);

const INDEX = "insert into listing_terms (rowid, facets, words) values (new.id, new.facets, new.words);";
const UNINDEX = `insert into listing_terms (listing_terms, rowid, facets, words)
  values ('delete', old.id, old.facets, old.words);`;

export const FTS5: FullText = {
  create: [
    `create virtual table listing_terms using fts5(
      facets, words, content = listings, content_rowid = id, detail = none, columnsize = 0,
      tokenize = "ascii tokenchars '#'")`,
    // Otherwise a forgotten conversation's words would stay in the index, marked as deleted.
    "insert into listing_terms (listing_terms, rank) values ('secure-delete', 1)",
    `create trigger listing_added after insert on listings begin ${INDEX} end`,
    `create trigger listing_deleted after delete on listings begin ${UNINDEX} end`,
    `create trigger listing_changed after update on listings when old.facets <> new.facets or old.words <> new.words
      begin ${UNINDEX} ${INDEX} end`,
  ],
  ids(query) {
    const match = written(query, ({ text, isPrefix }) => `"${text}"${isPrefix ? "*" : ""}`, " OR ", " AND ");
    return sql`select rowid from listing_terms where listing_terms match ${match}`;
  },
};

/** PostgreSQL's `tsvector`, under a GIN index. Its parser and dictionaries are not used. */
export const TSVECTOR: FullText = {
  create: [
    `alter table listings add terms tsvector
      generated always as (array_to_tsvector(array_remove(string_to_array(facets || words, ' '), ''))) stored`,
    "create index listing_terms on listings using gin (terms) with (gin_pending_list_limit = 256)",
  ],
  ids(query) {
    const match = written(query, ({ text, isPrefix }) => `'${text}'${isPrefix ? ":*" : ""}`, " | ", " & ");
    return sql`select id from ${sql.table("listings")} where terms @@ ${match}::tsquery`;
  },
};
