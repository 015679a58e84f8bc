import { sql } from "kysely";
import type { Cohort, Cohorts, FailedJudging, JudgedConversation, RateCount } from "../../../core/ports/cohorts.ts";
import type { Db } from "../schema.ts";
import { all, attributeOf, inDays } from "./text-queries.ts";

const BASIS = sql`judge, evaluator, standard, judged_by`;
const BY_SIGNAL = sql`case when sample is null and signals is not null then 1 else 0 end`;

function conversationsOf({ where, model, ...days }: Cohort) {
  const conditions = [
    inDays(days),
    ...(model === undefined ? [] : [sql`model = ${model}`]),
    ...Object.entries(where).map(([name, values]) => sql`${attributeOf("accounts", name)} in (${sql.join(values)})`),
  ];
  return sql`select conversation, day from ${sql.table("accounts")} where ${all(conditions)}`;
}

function judgedIn(cohort: Cohort) {
  return sql`
    select * from (
      select run_figures.conversation, run, head_round, day, closed, ${BASIS}, failed, false_claims, breaches as conduct, with_verdict,
        case when failed = 0 and (with_verdict = 0 or with_verdict < targets) then 1 else 0 end as unverified,
        tokens, money, currency, avoidable_tokens, avoidable_money, ${BY_SIGNAL} as by_signal,
        coalesce(max(sample) over own, 1) as sample, row_number() over own as place
      from (${conversationsOf(cohort)}) as cohort
      join ${sql.table("run_figures")} on run_figures.conversation = cohort.conversation
      where whole = 1 and targets is not null
      window own as (
        partition by run_figures.conversation, ${BASIS} order by ${BY_SIGNAL}, head_round desc, run desc
        rows between unbounded preceding and unbounded following)
    ) as ranked where place = 1`;
}

/** Questions about the judged conversations of a cohort. */
export function cohortQueries(db: Db): Cohorts {
  return {
    async size(cohort) {
      const query = sql<{ size: number }>`select count(*) as size from (${conversationsOf(cohort)}) as cohort`;
      return (await query.execute(db)).rows[0]?.size ?? 0;
    },

    judged: async (cohort) => (await sql<JudgedConversation>`${judgedIn(cohort)}`.execute(db)).rows,

    async failedJudging(cohort) {
      const { rows } = await sql<FailedJudging>`
        select cohort.conversation, judge, evaluator, coalesce(max(sample), 1) as sample
        from (${conversationsOf(cohort)}) as cohort
        join ${sql.table("run_figures")} on run_figures.conversation = cohort.conversation
        where ${BY_SIGNAL} = 0 and (whole = 1 or status = 'failed')
        group by cohort.conversation, judge, evaluator having max(whole) = 0`.execute(db);
      return rows;
    },

    async members(cohort, judgedBy) {
      const { rows } = await sql<{ conversation: string; pattern: string }>`
        select cohort.conversation, pattern from (${conversationsOf(cohort)}) as cohort
        join ${sql.table("pattern_members")} on pattern_members.conversation = cohort.conversation
        where judged_by = ${judgedBy}`.execute(db);
      return rows;
    },

    async counts(cohort, rate, by) {
      const key = by === "hour" ? sql`substr(closed, 1, 13)` : attributeOf("judged", by.attribute);
      const { rows } = await sql<RateCount | { key: null }>`
        select ${key} as key, ${BASIS}, sample, count(*) as judged,
          count(case when ${sql.ref(rate)} > 0 then 1 end) as found,
          count(case when ${sql.ref(rate)} = 0 and unverified = 1 then 1 end) as unverified,
          min(day) as first_day, min(closed) as first_closed, max(closed) as last_closed
        from (${judgedIn(cohort)}) as judged where by_signal = 0 and ${sql.ref(rate)} is not null
        group by 1, ${BASIS}, sample`.execute(db);
      return rows.filter((row) => row.key !== null);
    },
  };
}
