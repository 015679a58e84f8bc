import { sql } from "kysely";
import type { Exports, PendingExport } from "../../../core/ports/exports.ts";
import { insert, whereIn } from "../batches.ts";
import type { Db, Schema } from "../schema.ts";

export function exportQueue(db: Db): Exports {
  return {
    add: (pending) => insert(db, "exports", pending.map(toRow)),

    async due(now, limit) {
      const rows = await db
        .selectFrom("exports")
        .selectAll()
        // A literal, since the partial index cannot be matched with a parameter.
        .where("state", "<>", sql.lit("refused"))
        .where("due_at", "<=", now)
        .orderBy("due_at")
        .limit(limit)
        .execute();
      return rows.map(fromRow);
    },

    async of(conversation) {
      return (await db.selectFrom("exports").selectAll().where("conversation", "=", conversation).execute()).map(
        fromRow,
      );
    },

    async update(pending) {
      for (const { run, ...row } of pending.map(toRow))
        await db.updateTable("exports").set(row).where("run", "=", run).execute();
    },

    async hasten(now) {
      await db.updateTable("exports").set({ state: "waiting", due_at: now }).where("state", "<>", "sending").execute();
    },

    async remove(runs) {
      await whereIn(db.deleteFrom("exports"), "run", runs);
    },
  };
}

function toRow({ run, conversation, state, dueAt, ...body }: PendingExport): Schema["exports"] {
  return { run, conversation, state, due_at: Math.ceil(dueAt), body: JSON.stringify(body) };
}

function fromRow({ run, conversation, state, due_at, body }: Schema["exports"]): PendingExport {
  return { run, conversation, state, dueAt: due_at, ...JSON.parse(body) };
}
