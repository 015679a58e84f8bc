import type { CommandRuns } from "../../../core/ports/command-runs.ts";
import type { Orders } from "../../../core/ports/store.ts";
import { bodiesOf, upsert, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

export function orders(db: Db): Orders {
  return {
    get: async (ids) => bodiesOf(await whereIn(db.selectFrom("orders").select("body"), "id", ids)),

    async save(placed) {
      const rows = placed.map((order) => ({
        id: order.id,
        conversation: order.conversation,
        deferred_by: order.deferral?.budget ?? null,
        deferred_at: order.deferral?.since ?? null,
        body: JSON.stringify(order),
      }));
      await upsert(db, "orders", rows, { key: ["id"], update: ["deferred_by", "deferred_at", "body"] });
    },

    async remove(ids) {
      await whereIn(db.deleteFrom("orders"), "id", ids);
    },
  };
}

export function commandRunTable(db: Db): CommandRuns {
  return {
    of: (command) =>
      db.selectFrom("command_runs").select(["key", "conversation", "run"]).where("command", "=", command).execute(),

    async save(command, runs) {
      const rows = runs.map((run) => ({ command, ...run }));
      await upsert(db, "command_runs", rows, { key: ["command", "key"], update: ["run"] });
    },

    async remove(command) {
      await db.deleteFrom("command_runs").where("command", "=", command).execute();
    },
  };
}
