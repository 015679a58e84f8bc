import { sql } from "kysely";
import type { Attention, FailedRun } from "../../../core/ports/operations.ts";
import type { Backlog } from "../../../core/ports/store.ts";
import type { Call } from "../../../core/run/call.ts";
import { whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

/** Names what is open, held or failed. Its conditions are those of the partial indexes. */
export function attention(db: Db): Attention {
  return {
    openRuns: (limit) =>
      db
        .selectFrom("runs")
        .select(["conversation", "number", "judge", "opened_at as openedAt"])
        .where("closed_at", "is", null)
        .orderBy("opened_at", "desc")
        .limit(limit)
        .execute(),

    held: (limit) =>
      db
        .selectFrom("timers")
        .select(["key as conversation", "due_at as until"])
        .where("kind", "=", "gap")
        .orderBy("due_at", "desc")
        .limit(limit)
        .execute(),

    async failedRuns(since, limit) {
      const failed = db.selectFrom("runs").where("status", "=", sql.lit("failed")).where("closed_at", ">=", since);
      const { total } = await failed.select(sql<number>`count(*)`.as("total")).executeTakeFirstOrThrow();
      const rows = await failed
        .select(["id", "conversation", "number", "closed_at"])
        .orderBy("closed_at", "desc")
        .limit(limit)
        .execute();
      const calls = await firstFailures(
        db,
        rows.map(({ id }) => id),
      );
      const latest = rows.map(({ id, conversation, number, closed_at }) => ({
        conversation,
        number,
        closedAt: closed_at ?? since,
        call: calls.get(id),
      }));
      return { total, latest };
    },
  };
}

async function firstFailures(db: Db, runs: readonly string[]): Promise<Map<string, FailedRun["call"]>> {
  // The pattern only spares reading the answers. What a call's outcome is, its JSON says.
  const calls = db.selectFrom("calls").select("body").where("body", "like", '%"ok":false%');
  const rows = await whereIn(calls.orderBy("asked_at").orderBy("position"), "run", runs);
  const first = new Map<string, FailedRun["call"]>();
  for (const { run, queue, outcome } of rows.map(({ body }): Call => JSON.parse(body)))
    if (outcome && !outcome.ok && !first.has(run)) first.set(run, { queue, failure: outcome.failure });
  return first;
}

/** Counts what waits. Its conditions are those of the partial indexes, so closed runs and ended calls are not read. */
export async function backlog(db: Db): Promise<Backlog> {
  const { rows } = await sql<Omit<Backlog, "calls" | "oldestOpenedAt"> & { oldest: number | null }>`select
    (select count(*) from ${sql.table("timers")} where kind = 'gap') as "gaps",
    (select count(*) from ${sql.table("runs")} where closed_at is null) as "openRuns",
    (select min(opened_at) from ${sql.table("runs")} where closed_at is null) as "oldest",
    (select count(*) from ${sql.table("dead_letters")}) as "deadLetters",
    (select count(*) from ${sql.table("exports")} where state <> 'refused') as "unsent",
    (select count(*) from ${sql.table("exports")} where state = 'refused') as "refused"`.execute(db);
  const calls = await sql<Backlog["calls"][number]>`
    select queue,
      count(*) filter (where state = 'leased') as "inFlight",
      count(*) filter (where state <> 'leased') as "waiting"
    from ${sql.table("calls")} where state <> 'ended' group by queue order by queue`.execute(db);
  const [counts] = rows;
  if (!counts) throw new Error("a select without a table gives one row");
  const { oldest, ...others } = counts;
  return { ...others, oldestOpenedAt: oldest ?? undefined, calls: calls.rows };
}
