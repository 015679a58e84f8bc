import { type RawBuilder, sql } from "kysely";
import { DAY_MS } from "../../../core/budgets/budget.ts";
import { facetsAskedBy } from "../../../core/listing/facets.ts";
import { type ConversationFilter, judgedByOf, type Sort } from "../../../core/listing/filter.ts";
import { searchWordsOf } from "../../../core/listing/words.ts";
import { type Listings, MOST_COUNTED } from "../../../core/ports/listings.ts";
import { all } from "../analytics/text-queries.ts";
import { totalsTables } from "../analytics/totals.ts";
import type { Database } from "../dialect.ts";
import type { Db } from "../schema.ts";
import type { Ranks } from "./rows.ts";
import { periodTerms, type Term, termOf } from "./terms.ts";

type Sql = RawBuilder<unknown>;

/** A part of a filter that has an index of its own. */
interface Source {
  /** A query with a row for each conversation that it lets through. */
  rows: Sql;
  /** A condition that leads the database from that index to the rows. */
  lookup: Sql;
  /** The same condition, as a check of one row that is at hand. */
  check: Sql;
}

const LISTINGS = sql.table("listings");

function rankOf(sort: Sort, evaluator: string | undefined): keyof Ranks {
  if (sort !== "waste" && sort !== "worst") return `by_${sort}`;
  return `by_${sort}_${evaluator ? judgedByOf(evaluator) : "model"}`;
}

/** A term holds only letters, digits and `#`, so none needs escaping. */
const holdsOne = (column: "facets" | "words", terms: readonly Term[]): Sql =>
  sql`(${sql.join(
    terms.map(({ text, isPrefix }) => sql`${sql.ref(column)} like ${`% ${text}${isPrefix ? "" : " "}%`}`),
    sql` or `,
  )})`;

function termSource({ fullText }: Database, space: string, filter: ConversationFilter, sort: Sort): Source {
  const { plain, dated } = facetsAskedBy(filter);
  const facets = plain.map((facet) => [{ text: termOf(space, facet), isPrefix: false }]);
  const period = dated ? [periodTerms(space, dated, filter)] : [];
  const words = searchWordsOf(filter.q ?? "", true).map((text) => [{ text, isPrefix: true }]);
  const rows = fullText.ids([...facets, ...period, ...words]);

  const { from = "0000-01-01", to = "9999-12-31", basis = "conversation" } = filter;
  // An expression in place of a column keeps the database from the index that the column leads to.
  const date = sort === "date" ? sql`by_date` : sql`by_date + 0`;
  const isInPeriod = (terms: Term[]) =>
    basis === "conversation"
      ? sql`${date} between ${1 - Date.parse(to) - DAY_MS} and ${-Date.parse(from)}`
      : holdsOne("facets", terms);
  const checks = [
    ...period.map(isInPeriod),
    ...facets.toReversed().map((terms) => holdsOne("facets", terms)),
    ...words.map((terms) => holdsOne("words", terms)),
  ];
  return { rows, lookup: sql`id in (${rows})`, check: all(checks) };
}

function patternSource(pattern: string, evaluator: string | undefined): Source {
  const by = evaluator ? sql`and judged_by = ${judgedByOf(evaluator)}` : sql``;
  const rows = sql`select conversation from ${sql.table("pattern_members")} where pattern = ${pattern} ${by}`;
  // The `offset` keeps PostgreSQL from making a join of it.
  const check = sql`exists (${rows} and conversation = listings.conversation limit 1 offset 0)`;
  return { rows, lookup: sql`conversation in (${rows})`, check };
}

function prefixSource(prefix: string): Source {
  const lookup = sql`conversation between ${prefix} and ${`${prefix}\u{10ffff}`}`;
  const check = sql`substr(conversation, 1, ${[...prefix].length}) = ${prefix}`;
  return { rows: sql`select 1 from ${LISTINGS} where ${lookup}`, lookup, check };
}

/**
 * Where some part of the filter matches few conversations, those are looked up and sorted. Where every part matches many,
 * the order's own index is walked, and a page is soon full.
 */
export function findListings(db: Db, space: string, database: Database): Listings["find"] {
  async function countOf(rows: Sql): Promise<number> {
    const counted = await sql<{ found: number }>`
      select count(*) as found from (${rows} limit ${MOST_COUNTED + 1}) as counted`.execute(db);
    return counted.rows[0]?.found ?? 0;
  }

  return async (filter, { sort, after, limit }) => {
    const { q, pattern, prefix, evaluator } = filter;
    if (q?.trim() && searchWordsOf(q).length === 0) return { found: [], total: 0 };
    const sources = [
      termSource(database, space, filter, sort),
      ...(pattern ? [patternSource(pattern, evaluator)] : []),
      ...(prefix ? [prefixSource(prefix)] : []),
    ];
    const sizes: number[] = [];
    for (const { rows } of sources) sizes.push(await countOf(rows));
    const fewest = Math.min(...sizes);
    const leading = fewest <= MOST_COUNTED ? sources[sizes.indexOf(fewest)] : undefined;
    const where = all(sources.map((source) => (source === leading ? source.lookup : source.check)));
    const total = sources.length === 1 ? fewest : await countOf(sql`select 1 from ${LISTINGS} where ${where}`);

    const column = sql.ref(rankOf(sort, evaluator));
    const order = sql`${column}${leading ? sql` + 0` : sql``}, conversation`;
    const { rows } = await sql<{ conversation: string; place: number; by_date: number; document: number }>`
      select conversation, ${column} as place, by_date, document from ${LISTINGS}
      where ${where} ${after ? sql`and (${order}) > (${after.rank}, ${after.id})` : sql``}
      order by ${order} limit ${limit}`.execute(db);
    const stored = await totalsTables(db).of(rows.map(({ conversation }) => conversation));
    const totalsOf = new Map(stored.map((totals) => [totals.conversation, totals]));
    return {
      found: rows.flatMap(({ conversation: id, place, by_date, document }) => {
        const totals = totalsOf.get(id);
        return totals ? { id, rank: place, date: -by_date, isDocument: document === 1, totals } : [];
      }),
      total: total <= MOST_COUNTED ? total : undefined,
    };
  };
}
