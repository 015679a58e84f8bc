import type { Alerts } from "../../../core/ports/alerts.ts";
import { bodiesOf, upsert } from "../batches.ts";
import type { Db } from "../schema.ts";
import { everySpace } from "../space-plugin.ts";

export function alertTable(db: Db): Alerts {
  const all = db.selectFrom("alerts").select("body");
  return {
    of: async (rule) => bodiesOf(await all.where("rule", "=", rule).orderBy("fired_at").execute()),

    list: async (limit) =>
      bodiesOf(await all.orderBy("firing", "desc").orderBy("fired_at", "desc").orderBy("id").limit(limit).execute()),

    async save(saved) {
      const rows = saved.map((alert) => ({
        id: alert.id,
        rule: alert.rule,
        fired_at: Date.parse(alert.fired),
        firing: alert.resolved ? (0 as const) : (1 as const),
        body: JSON.stringify(alert),
      }));
      await upsert(db, "alerts", rows, { key: ["id"] });
    },

    async firingEverywhere() {
      const rows = await everySpace(db)
        .selectFrom("alerts")
        .select(({ fn }) => ["rule", fn.countAll<number>().as("count")])
        .where("firing", "=", 1)
        .groupBy("rule")
        .execute();
      return new Map(rows.map(({ rule, count }) => [rule, count]));
    },
  };
}
