import { sql } from "kysely";
import { distinct } from "../../../core/collections.ts";
import { type PatternTotal, totalChanges } from "../../../core/patterns/members.ts";
import type { Patterns } from "../../../core/ports/patterns.ts";
import { addToTotals, insert, insertNew, upsert, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";
import { findingFrom, findingRow, memberFrom, memberRow, patternFrom, patternRow, sumsRow } from "./rows.ts";

const IS_WAITING = sql<boolean>`pattern is null and text is not null`;
const PLACE = ["attribute", "value", "model", "judged_by", "pattern", "day", "currency"] as const;

export function patternTables(db: Db): Patterns {
  const patterns = db.selectFrom("patterns").selectAll();
  const findings = db.selectFrom("pattern_findings").selectAll();
  const waiting = db.updateTable("pattern_findings").where(IS_WAITING);
  return {
    get: async (ids) => (await whereIn(patterns, "id", ids)).map(patternFrom),

    async list({ keptBy, prefix, changedSince, limit } = {}) {
      let query = patterns.where("merged_into", "is", null).orderBy("last_at", "desc").orderBy("id");
      if (keptBy) query = query.where("kept_by", "=", keptBy);
      if (prefix) query = query.where(sql`substr(id, 1, ${sql.lit(prefix.length)})`, "=", prefix);
      if (changedSince !== undefined) query = query.where(sql`coalesce(reopened_at, created_at)`, ">", changedSince);
      return (await (limit ? query.limit(limit) : query).execute()).map(patternFrom);
    },

    save: (all) => upsert(db, "patterns", all.map(patternRow), { key: ["id"] }),

    addSources: (sources) => insertNew(db, "pattern_sources", sources),

    async takeSourcedFrom(conversations) {
      const rows = await whereIn(db.selectFrom("pattern_sources").select("pattern"), "conversation", conversations);
      const ids = distinct(rows.map(({ pattern }) => pattern));
      await whereIn(db.deleteFrom("pattern_sources"), "pattern", ids);
      return ids;
    },

    async findings(conversations) {
      const ordered = findings.orderBy("conversation").orderBy("run").orderBy("position");
      const rows = await whereIn(ordered, "conversation", conversations);
      return rows.map(findingFrom);
    },

    addFindings: (all) => insert(db, "pattern_findings", all.map(findingRow)),

    async removeFindings(conversation, run) {
      await db.deleteFrom("pattern_findings").where("conversation", "=", conversation).where("run", "=", run).execute();
    },

    async latestFinding(pattern, except) {
      const row = await findings
        .where("pattern", "=", pattern)
        .where("text", "is not", null)
        .where("conversation", "not in", except)
        .orderBy("happened_at", "desc")
        .limit(1)
        .executeTakeFirst();
      return row && findingFrom(row);
    },

    async waiting({ now, limit, evaluator }) {
      const due = findings.where(IS_WAITING).where("due_at", "<=", now);
      const rows = await (evaluator ? due.where("evaluator", "=", evaluator) : due)
        .select(
          sql<number | null>`(select judging_tokens from ${sql.table("run_figures")}
            where conversation = pattern_findings.conversation and run = pattern_findings.run)`.as("judging"),
        )
        .orderBy("stored_at")
        .orderBy("conversation")
        .orderBy("position")
        .limit(limit)
        .execute();
      return rows.map((row) => ({ ...findingFrom(row), tries: row.tries, judgingTokens: row.judging ?? 0 }));
    },

    async countWaiting() {
      const counting = db.selectFrom("pattern_findings").select(({ fn }) => fn.countAll<number>().as("count"));
      return (await counting.where(IS_WAITING).executeTakeFirstOrThrow()).count;
    },

    async putOff(digests, until) {
      await whereIn(waiting.set({ due_at: until, tries: sql`tries + 1` }), "digest", digests);
    },

    async place(digests, pattern) {
      const rows = await whereIn(waiting.set({ pattern }).returningAll(), "digest", digests);
      return rows.map(findingFrom);
    },

    async move(from, into) {
      await db.updateTable("patterns").set({ merged_into: into }).where("merged_into", "=", from).execute();
      const moved = await db
        .updateTable("pattern_findings")
        .set({ pattern: into })
        .where("pattern", "=", from)
        .returning("conversation")
        .execute();
      return distinct(moved.map(({ conversation }) => conversation));
    },

    async saveMembers(conversations, members) {
      const before = await whereIn(db.deleteFrom("pattern_members").returningAll(), "conversation", conversations);
      await insert(db, "pattern_members", members.map(memberRow));
      await changeTotals(db, totalChanges(before.map(memberFrom), members));
    },

    async batch() {
      const row = await db.selectFrom("pattern_batches").select("body").executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    async saveBatch(batch) {
      await db.deleteFrom("pattern_batches").execute();
      if (batch) await insert(db, "pattern_batches", [{ run: batch.run, body: JSON.stringify(batch) }]);
    },
  };
}

async function changeTotals(db: Db, changes: readonly PatternTotal[]): Promise<void> {
  const rows = changes.flatMap(({ judgedBy, sums, ...place }) =>
    Object.values(sumsRow(sums)).some(Boolean) ? { ...place, judged_by: judgedBy, ...sumsRow(sums) } : [],
  );
  if (rows.length === 0) return;
  await addToTotals(db, "pattern_totals", rows, PLACE);
  // A total of nothing would keep an attribute's value that only a forgotten conversation had.
  await db.deleteFrom("pattern_totals").where(sql<boolean>`conversations = 0`).execute();
}
