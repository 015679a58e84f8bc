import type { Cursors, Processes } from "../../../core/ports/operations.ts";
import { bodiesOf, upsert } from "../batches.ts";
import type { Db } from "../schema.ts";

export function processTable(db: Db): Processes {
  return {
    async save(record, endsAt) {
      const row = { id: record.id, ends_at: endsAt, body: JSON.stringify(record) };
      await upsert(db, "processes", [row], { key: ["id"] });
    },

    async running(now) {
      return bodiesOf(
        await db.selectFrom("processes").select("body").where("ends_at", ">", now).orderBy("id").execute(),
      );
    },

    async remove(id, now) {
      await db
        .deleteFrom("processes")
        .where((eb) => eb("id", "=", id).or("ends_at", "<=", now))
        .execute();
    },
  };
}

export function cursors(db: Db): Cursors {
  return {
    of: async (watcher) =>
      bodiesOf(await db.selectFrom("cursors").select("body").where("watcher", "=", watcher).execute()),

    async save(watcher, saved) {
      const rows = saved.map((cursor) => ({ watcher, key: cursor.key, body: JSON.stringify(cursor) }));
      await upsert(db, "cursors", rows, { key: ["watcher", "key"] });
    },
  };
}
