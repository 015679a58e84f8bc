import { type RawBuilder, sql } from "kysely";
import { ANY } from "../../../core/analytics/rollups.ts";
import type { JudgedBy } from "../../../core/analytics/run-figures.ts";
import { groupBy } from "../../../core/collections.ts";
import { NO_PATTERN_SUMS } from "../../../core/patterns/members.ts";
import type { PatternFigures, PatternFilter } from "../../../core/ports/patterns.ts";
import { attributeChoices } from "../analytics/choices.ts";
import { all, inDays, summed } from "../analytics/text-queries.ts";
import type { Db } from "../schema.ts";
import { findingFrom, type SumsRow, sumsFrom, sumsRow } from "./rows.ts";

const SUMMED = summed(Object.keys(sumsRow(NO_PATTERN_SUMS)));

const dated = (filter: PatternFilter) => sql`judged_by = ${filter.judgedBy} and ${inDays(filter)}`;

/** Totals are kept for one attribute at a time. For more, the conversations are counted one by one. */
const isTotalled = ({ where = {} }: PatternFilter): boolean => Object.keys(where).length <= 1;

function inTotals(filter: PatternFilter) {
  const [[attribute, value] = [ANY, ANY]] = Object.entries(filter.where ?? {});
  return sql`attribute = ${attribute} and value = ${value} and model = ${filter.model ?? ANY} and ${dated(filter)}`;
}

/** The same for a table with a row for each conversation. */
function oneByOne(filter: PatternFilter, table: string) {
  const filed = Object.entries(filter.where ?? {}).map(
    ([name, value]) => sql`exists (select 1 from ${sql.table("filings")}
      where conversation = ${sql.ref(`${table}.conversation`)} and name = ${name} and value = ${value})`,
  );
  const ofModel = filter.model ? [sql`model = ${filter.model}`] : [];
  return all([dated(filter), ...ofModel, ...filed]);
}

const counted = (filter: PatternFilter) =>
  isTotalled(filter)
    ? sql`${sql.table("pattern_totals")} where ${inTotals(filter)}`
    : sql`${sql.table("pattern_members")} where ${oneByOne(filter, "pattern_members")}`;

export function patternFigures(db: Db): PatternFigures {
  const rowsOf = async <Row>(query: RawBuilder<unknown>) => (await query.execute(db)).rows as Row[];
  return {
    async judges() {
      const rows = await rowsOf<{ judged_by: JudgedBy }>(sql`select distinct judged_by from ${sql.table("rollups")}
        where attribute = '' and value = '' and model = '' and kind = 'result'`);
      return rows.map(({ judged_by }) => judged_by);
    },

    judged: (filter) =>
      rowsOf(
        isTotalled(filter)
          ? sql`select day, sum(conversations) as conversations from ${sql.table("rollups")}
              where ${inTotals(filter)} and kind = 'result' group by day order by day`
          : sql`select day, count(*) as conversations from ${sql.table("assize_runs")}
              where ${oneByOne(filter, "assize_runs")} and targets is not null group by day order by day`,
      ),

    async ranked(filter, { states, by, limit }) {
      const order = by === "money" ? sql`nanos desc, tokens desc, members desc` : sql`members desc, nanos desc`;
      const rows = await rowsOf<{ id: string }>(sql`
        select id from (
          select pattern, sum(conversations) as members, sum(nanos) as nanos, sum(tokens) as tokens
          from ${counted(filter)} group by pattern) as sizes
        join ${sql.table("patterns")} on id = pattern
        where state in (${sql.join(states)}) order by ${order}, id limit ${limit}`);
      return rows.map(({ id }) => id);
    },

    async days(filter, patterns) {
      if (patterns.length === 0) return [];
      const rows = await rowsOf<SumsRow & Record<"pattern" | "day" | "currency", string>>(sql`
        select pattern, day, currency, ${SUMMED} from ${counted(filter)} and pattern in (${sql.join(patterns)})
        group by pattern, day, currency order by day`);
      return rows.map((row) => ({ pattern: row.pattern, day: row.day, currency: row.currency, sums: sumsFrom(row) }));
    },

    async spread(filter, patterns) {
      if (patterns.length === 0) return [];
      const spread: Awaited<ReturnType<PatternFigures["spread"]>> = [];
      for (const { name, values } of await attributeChoices(db)) {
        const here = sql`attribute = ${name} and value in (${sql.join(values)}) and model = '' and ${dated(filter)}`;
        const judged = await rowsOf<{ value: string; judged: number }>(sql`
          select value, sum(conversations) as judged from ${sql.table("rollups")}
          where ${here} and kind = 'result' group by value`);
        const members = await rowsOf<{ value: string; pattern: string; members: number }>(sql`
          select value, pattern, sum(conversations) as members from ${sql.table("pattern_totals")}
          where ${here} and pattern in (${sql.join(patterns)}) group by value, pattern`);
        const byValue = groupBy(members, ({ value }) => value);
        for (const row of judged)
          spread.push({
            name,
            ...row,
            members: new Map(byValue.get(row.value)?.map((one) => [one.pattern, one.members])),
          });
      }
      return spread;
    },

    async examples(filter, pattern, limit) {
      const latest = await rowsOf<{ conversation: string; run: number }>(sql`
        select conversation, run from ${sql.table("pattern_members")}
        where pattern = ${pattern} and readable = 1 and ${oneByOne(filter, "pattern_members")}
        order by day desc, conversation desc limit ${limit}`);
      if (latest.length === 0) return [];
      const ids = latest.map(({ conversation }) => conversation);
      // The pattern is no condition here, or its index could be chosen over that of the conversations.
      const own = db.selectFrom("pattern_findings").selectAll().where("conversation", "in", ids);
      const rows = await own.orderBy("position").execute();
      return latest.flatMap(({ conversation, run }) => {
        const row = rows.find((one) => one.conversation === conversation && one.run === run && one.pattern === pattern);
        return row ? findingFrom(row) : [];
      });
    },
  };
}
