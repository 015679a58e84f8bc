import { sql } from "kysely";
import { digestOf } from "../../../core/digest.ts";
import type { BatchBacklog, Batches, DueRequests } from "../../../core/ports/batches.ts";
import type { BatchRequest } from "../../../core/run/batches.ts";
import { inBatches, insertNew, upsert, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

const fromRow = ({ body }: { body: string }): BatchRequest => JSON.parse(body);

/** The columns that change. */
function stateOf(request: BatchRequest) {
  const { state, batch = null, dueAt, why } = request;
  return {
    state,
    batch,
    due_at: Math.ceil(dueAt),
    why: why ? JSON.stringify(why) : null,
    body: JSON.stringify(request),
  };
}

/** The `batch_requests` and `batches` tables. */
export function batchTable(db: Db): Batches {
  const all = db.selectFrom("batch_requests");
  const due = async <Row>({ now, runs }: DueRequests, read: (some: typeof all) => Promise<Row[]>): Promise<Row[]> => {
    const waiting = all.where(sql<boolean>`state = 'waiting'`).where("due_at", "<=", now);
    // Most commands have no such request, and their runs would make a long statement.
    if (runs && !(await waiting.select("id").limit(1).executeTakeFirst())) return [];
    return runs ? inBatches(runs, (some) => read(waiting.where("run", "in", some))) : read(waiting);
  };
  const requests: Batches["requests"] = async (ids) => (await whereIn(all.select("body"), "id", ids)).map(fromRow);

  return {
    requests,

    async addRequests(added) {
      const rows = added.map(({ request, body }) => {
        const { id, call, run, conversation, queue, evaluator } = request;
        return {
          id,
          call,
          run,
          conversation,
          queue,
          evaluator: digestOf(evaluator),
          ...stateOf(request),
          payload: body,
        };
      });
      await insertNew(db, "batch_requests", rows);
    },

    async ofCall(call) {
      const reply = sql<string | null>`case when state = 'ended' then payload end`.as("reply");
      const rows = await all.select(["body", reply]).where("call", "=", call).execute();
      return rows.map((row) => ({ request: fromRow(row), reply: row.reply ?? undefined }));
    },

    inBatch: async (batch) => (await all.select("id").where("batch", "=", batch).execute()).map(({ id }) => id),

    async ready(queues, filter) {
      const groups = await due(filter, (some) =>
        some
          .where("queue", "in", queues)
          .groupBy("evaluator")
          .select([
            sql<string>`min(body)`.as("body"),
            sql<number>`count(*)`.as("count"),
            sql<number>`min(due_at)`.as("firstDueAt"),
            sql<number>`max(due_at)`.as("lastDueAt"),
          ])
          .execute(),
      );
      return groups.map(({ body, ...group }) => ({ ...group, evaluator: fromRow({ body }).evaluator }));
    },

    async waiting(evaluator, filter, limit) {
      const rows = await due(filter, (some) =>
        some.select("body").where("evaluator", "=", digestOf(evaluator)).orderBy("due_at").limit(limit).execute(),
      );
      return rows.slice(0, limit).map(fromRow);
    },

    bodies: (ids) => whereIn(all.select(["id", "payload as body"]), "id", ids),

    async updateRequests(updated) {
      for (const { request, reply } of updated) {
        const changes = { ...stateOf(request), payload: reply };
        await db.updateTable("batch_requests").set(changes).where("id", "=", request.id).execute();
      }
    },

    async noteTrouble(batch, why) {
      await db
        .updateTable("batch_requests")
        .set({ why: JSON.stringify(why) })
        .where("batch", "=", batch)
        .execute();
    },

    async removeRequestsOf(runs) {
      await whereIn(db.deleteFrom("batch_requests"), "run", runs);
    },

    async get(id) {
      const row = await db.selectFrom("batches").select("body").where("id", "=", id).executeTakeFirst();
      return row && JSON.parse(row.body);
    },

    remoteIds: async () =>
      (await db.selectFrom("batches").select("remote").execute()).flatMap(({ remote }) => remote ?? []),

    async save(batch) {
      const row = { id: batch.id, remote: batch.remote ?? null, body: JSON.stringify(batch) };
      await upsert(db, "batches", [row], { key: ["id"], update: ["remote", "body"] });
    },

    async remove(id) {
      await db.deleteFrom("batches").where("id", "=", id).execute();
    },

    async backlog() {
      const { rows } = await sql<BatchBacklog>`
        select queue,
          count(*) filter (where state = 'waiting') as "unsent",
          count(*) filter (where state = 'sent') as "sent",
          count(distinct batch) as "batches",
          min(due_at) as "since",
          max(why) as "why"
        from ${sql.table("batch_requests")} where state <> 'ended' group by queue order by queue`.execute(db);
      return rows.map((row) => ({ ...row, why: row.why ? JSON.parse(row.why) : undefined }));
    },
  };
}
