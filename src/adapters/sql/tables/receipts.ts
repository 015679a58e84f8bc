import type { Receipts } from "../../../core/ports/store.ts";
import { insertNew, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

const KEPT_MS = 24 * 60 * 60 * 1000;

export function receipts(db: Db): Receipts {
  return {
    async add(added, now) {
      const rows = added.map(({ id, landed, refusal }) => ({
        id,
        landed,
        refusal: refusal ? JSON.stringify(refusal) : null,
        created_at: now,
      }));
      await insertNew(db, "receipts", rows);
    },

    async collect(ids, now) {
      const rows = await whereIn(db.deleteFrom("receipts").returningAll(), "id", ids);
      if (rows.length > 0)
        await db
          .deleteFrom("receipts")
          .where("created_at", "<", now - KEPT_MS)
          .execute();
      return rows.map(({ id, landed, refusal }) => ({
        id,
        landed,
        refusal: refusal ? JSON.parse(refusal) : undefined,
      }));
    },
  };
}
