import { sql } from "kysely";
import { UNDECIDED } from "../../../core/agreement/judgments.ts";
import type { Basis } from "../../../core/compare/basis.ts";
import type { Labels, Queue } from "../../../core/ports/labels.ts";
import { isoTime } from "../../../core/run/run.ts";
import { insertNew, upsert } from "../batches.ts";
import type { Db } from "../schema.ts";

const MARK = "mark";

const feedbackOf = (value: string) =>
  sql`exists (select 1 from ${sql.table("feedback")} where feedback.conversation = ranked.conversation and value = ${value})`;

const IN_QUEUE: Record<Queue, ReturnType<typeof sql>> = {
  random: sql`1 = 1`,
  unsure: sql`sure = 0 or exists (select 1 from ${sql.table("verdicts")}
    where verdicts.conversation = ranked.conversation and verdicts.run = ranked.run and label in (${sql.join(UNDECIDED)}))`,
  disputed: sql`(failed = 0 and ${feedbackOf("negative")})
    or (failed > 0 and ${feedbackOf("positive")} and not ${feedbackOf("negative")})`,
};

export function labelTable(db: Db): Labels {
  return {
    async list({ run, source } = {}) {
      let query = db.selectFrom("labels").selectAll().orderBy("run").orderBy("verdict").orderBy("source");
      if (run !== undefined) query = query.where("run", "=", run);
      if (source) query = query.where("source", "=", source);
      return (await query.execute()).map((row) => ({
        conversation: row.conversation,
        run: row.run,
        verdict: /^\d+$/.test(row.verdict) ? Number(row.verdict) : row.verdict,
        source: row.source === MARK ? undefined : row.source,
        agrees: row.agrees === null ? undefined : row.agrees === 1,
        answer: row.answer === null ? undefined : JSON.parse(row.answer),
        reason: row.reason ?? undefined,
        draw: row.draw ?? undefined,
        labelledAt: row.labelled_at,
      }));
    },

    async save({ conversation, run, verdict, source, agrees, answer, reason, draw, labelledAt }) {
      const row = {
        conversation,
        run,
        verdict: `${verdict}`,
        source: source ?? MARK,
        agrees: agrees === undefined ? null : agrees ? 1 : 0,
        answer: answer ? JSON.stringify(answer) : null,
        reason: reason ?? null,
        draw: draw ?? null,
        labelled_at: labelledAt,
      } as const;
      await upsert(db, "labels", [row], {
        key: ["run", "verdict", "source"],
        update: ["agrees", "answer", "reason", "draw", "labelled_at"],
      });
    },

    async remove({ run, verdict, source }) {
      const own = db.deleteFrom("labels").where("run", "=", run).where("verdict", "=", `${verdict}`);
      await own.where("source", "=", source ?? MARK).execute();
    },

    async withFeedback() {
      const query = db.selectFrom("feedback").select("conversation").distinct().where("step", "is not", null);
      return (await query.execute()).map(({ conversation }) => conversation);
    },

    async bases() {
      const { rows } = await sql<Basis & { conversations: number }>`
        select judge, evaluator, standard, judged_by, count(distinct conversation) as conversations
        from ${sql.table("run_figures")} where whole = 1 group by judge, evaluator, standard, judged_by`.execute(db);
      return rows;
    },

    async queue(queue, { judge, evaluator, standard }, { after, limit }) {
      // A signal picks trouble, so what it alone chose stands for nothing else.
      const chosen = queue === "random" ? sql`(sample is not null or signals is null)` : sql`1 = 1`;
      const first = sql`select id from ${sql.table("runs")} where runs.conversation = run_figures.conversation and number = 1`;
      const { rows } = await sql<{ run_id: string; lot: string }>`
        select run_id, lot from (
          select run_id, conversation, run, sure, failed, coalesce((${first}), run_id) as lot,
            row_number() over (partition by conversation order by head_round desc, run desc) as place
          from ${sql.table("run_figures")}
          where whole = 1 and judge = ${judge} and evaluator = ${evaluator} and standard = ${standard} and ${chosen}
        ) as ranked
        where place = 1 and lot > ${after} and (${IN_QUEUE[queue]}) order by lot limit ${limit}`.execute(db);
      return rows.map(({ run_id, lot }) => ({ run: run_id, lot }));
    },

    async drawOrder() {
      const { rows } = await sql<{ conversation: string; updated_at: number }>`
        select conversation, updated_at from ${sql.table("runs")}
        join ${sql.table("conversations")} on conversations.id = runs.conversation
        where number = 1 and runs.id <= (
          select max(id) from ${sql.table("runs")}
          where number = 1 and conversation in (select conversation from ${sql.table("labels")} where source = 'random'))
        order by runs.id`.execute(db);
      return rows.map(({ conversation, updated_at }) => ({ conversation, updatedAt: updated_at }));
    },

    saveDrafting: (cases, at) =>
      insertNew(
        db,
        "drafting_cases",
        cases.map(({ conversation, unit }) => ({ conversation, unit, drafted: isoTime(at) })),
      ),

    async draftedBefore(variant) {
      const firstUse = sql<string>`(select coalesce(min(closed), '9999') from ${sql.table("run_figures")}
        where whole = 1 and standard like ${`%+${variant}`})`;
      const all = db.selectFrom("drafting_cases").select("unit");
      return new Set((await (variant ? all.where("drafted", "<=", firstUse) : all).execute()).map(({ unit }) => unit));
    },
  };
}
