import { groupBy } from "../../../core/collections.ts";
import type { TimerKind, Timers } from "../../../core/ports/store.ts";
import { firstInScope, upsert, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

const BATCH = 200;

export function timers(db: Db): Timers {
  return {
    async set(set) {
      const rows = set.map(({ kind, key, dueAt, scope }) => ({
        kind,
        key,
        due_at: Math.ceil(dueAt),
        scope: scope ?? null,
      }));
      await upsert(db, "timers", rows, { key: ["kind", "key"], update: ["due_at"] });
    },

    async clear(kind, keys) {
      await whereIn(db.deleteFrom("timers").where("kind", "=", kind), "key", keys);
    },

    async due(kinds, now, scope) {
      const due = db
        .selectFrom("timers")
        .selectAll()
        .where("kind", "in", kinds)
        .where("due_at", "<=", now)
        .orderBy("due_at")
        .limit(BATCH);
      const rows = await firstInScope(scope, BATCH, (among) =>
        (among ? due.where("scope", "in", among) : due).execute(),
      );
      return rows.map((row) => ({
        kind: row.kind as TimerKind,
        key: row.key,
        dueAt: row.due_at,
        scope: row.scope ?? undefined,
      }));
    },

    async fired(fired) {
      for (const [kind, ofKind] of groupBy(fired, (timer) => timer.kind))
        for (const [dueAt, own] of groupBy(ofKind, (timer) => timer.dueAt)) {
          const due = db.deleteFrom("timers").where("kind", "=", kind).where("due_at", "=", dueAt);
          await whereIn(
            due,
            "key",
            own.map(({ key }) => key),
          );
        }
    },
  };
}
