import { type RawBuilder, sql } from "kysely";
import { distinct } from "../../../core/collections.ts";
import type { QueuedCall, Spaces } from "../../../core/ports/spaces.ts";
import { DEFAULT_SPACE } from "../../../core/spaces.ts";
import type { Db } from "../schema.ts";
import { everySpace } from "../space-plugin.ts";
import { backlog } from "./attention.ts";

/** A longer queue is looked at again once its oldest rows are dealt with. */
const OLDEST = sql.lit(250);

/** Where there is anything, and where there is work. */
export function spaceTable(confined: Db): Spaces {
  const db = everySpace(confined);

  async function among(rows: RawBuilder<unknown>): Promise<string[]> {
    const found = await sql<{ space: string }>`select distinct space from (${rows}) as found order by space`.execute(
      db,
    );
    return found.rows.map(({ space }) => space);
  }

  /** Steps through a partial index from each space to the next, where `distinct` would read every row. */
  function indexed(table: string, where: string): Promise<string[]> {
    const first = sql.raw(`select min(space) from ${table} where ${where}`);
    return among(sql`
      with recursive steps (space) as (
        ${first} union all select (${first} and space > steps.space) from steps where space is not null)
      select space from steps where space is not null`);
  }

  return {
    async list() {
      const named: string[] = [];
      for (const table of ["conversations", "runs", "inbox", "dead_letters"])
        named.push(...(await indexed(table, "space <> 'default'")));
      return [DEFAULT_SPACE, ...distinct(named).sort()];
    },
    withTimers: (kinds, now) =>
      among(
        sql`select space from timers where kind in (${sql.join(kinds)}) and due_at <= ${now} order by due_at limit ${OLDEST}`,
      ),
    withChanges: () => among(sql`select space from changes order by id limit ${OLDEST}`),
    withFindings: async () =>
      distinct([
        ...(await indexed("pattern_findings", "pattern is null and text is not null")),
        ...(await among(sql`select space from pattern_batches`)),
      ]),
    withExports: () => indexed("exports", "state <> 'refused'"),
    withOpenRuns: () => among(sql`select space from runs where closed_at is null`),
    withBatchRequests: () => among(sql`select space from batch_requests where state = 'waiting'`),
    withDeferred: (budget, limit) =>
      among(sql`select space from orders where deferred_by = ${budget} order by deferred_at limit ${limit}`),
    async flows(queue) {
      const first = sql`select flow from calls where state = 'queued' and queue = ${queue}`;
      const { rows } = await sql<{ flow: string }>`
        with recursive steps (flow) as (
          select (${first} order by flow limit 1)
          union all select (${first} and flow > steps.flow order by flow limit 1) from steps where flow is not null)
        select flow from steps where flow is not null`.execute(db);
      return rows.map(({ flow }) => flow);
    },
    async oldestQueued(queue, flow, { limit, except }) {
      const { rows } = await sql<QueuedCall>`
        select space, run, id from calls where state = 'queued' and queue = ${queue} and flow = ${flow}
        ${except.length > 0 ? sql`and run not in (${sql.join(except)})` : sql``}
        order by asked_at, position limit ${limit}`.execute(db);
      return rows;
    },
    backlog: () => backlog(db),
  };
}
