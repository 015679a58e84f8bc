import { sql } from "kysely";
import type { Budgets } from "../../../core/ports/operations.ts";
import type { EvaluatorStates } from "../../../core/ports/store.ts";
import { UNUSED } from "../../../core/run/rates.ts";
import { bodiesOf, upsert, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

/** A probe this late means that no call waits any more, or that the worker which parked it is gone. */
const STALE_MS = 5 * 60_000;

/** The `paces` and `parked` tables. */
export function evaluators(db: Db): EvaluatorStates {
  return {
    async pace(queue) {
      const row = await db.selectFrom("paces").selectAll().where("queue", "=", queue).executeTakeFirst();
      return row ? { requestsAt: row.requests_at, tokensAt: row.tokens_at } : UNUSED;
    },

    async setPace(queue, { requestsAt, tokensAt }) {
      const row = { queue, requests_at: requestsAt, tokens_at: tokensAt };
      await upsert(db, "paces", [row], { key: ["queue"] });
    },

    async parked(now) {
      const probed = db.selectFrom("parked").where("probe_at", ">", now - STALE_MS);
      return bodiesOf(await probed.select("body").orderBy("queue").execute());
    },

    async park(parking) {
      const row = { queue: parking.queue, probe_at: parking.probeAt, body: JSON.stringify(parking) };
      await upsert(db, "parked", [row], { key: ["queue"] });
    },

    async resume(queue) {
      await db.deleteFrom("parked").where("queue", "=", queue).execute();
    },
  };
}

/** The `budgets` table, and the deferred rows of `orders`. */
export function budgets(db: Db): Budgets {
  const deferred = () => db.selectFrom("orders").where("deferred_by", "is not", null);
  return {
    async usage(ids) {
      const rows = await whereIn(db.selectFrom("budgets").selectAll(), "id", ids);
      return new Map(rows.map(({ id, body }) => [id, JSON.parse(body)]));
    },

    async save(usage) {
      const rows = [...usage].map(([id, used]) => ({ id, body: JSON.stringify(used) }));
      await upsert(db, "budgets", rows, { key: ["id"] });
    },

    async deferred(filter) {
      const all = deferred().select("body").orderBy("deferred_at");
      const some =
        "budget" in filter
          ? all.where("deferred_by", "=", filter.budget).limit(filter.limit)
          : all.where("conversation", "=", filter.conversation);
      return bodiesOf(await some.execute());
    },

    async deferredCounts() {
      const rows = await deferred()
        .select(["deferred_by", sql<number>`count(*)`.as("orders")])
        .groupBy("deferred_by")
        .execute();
      return new Map(rows.map(({ deferred_by, orders }) => [deferred_by ?? "", orders]));
    },
  };
}
