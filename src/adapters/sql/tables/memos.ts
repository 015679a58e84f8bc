import type { Memos } from "../../../core/ports/memos.ts";
import { inBatches, upsert } from "../batches.ts";
import type { Db } from "../schema.ts";

/** The `memos` table. */
export function memoTable(db: Db): Memos {
  return {
    async get(keys) {
      const rows = await inBatches(keys, (batch) =>
        db.selectFrom("memos").select(["key", "digest", "body"]).where("key", "in", batch).execute(),
      );
      return new Map(rows.map(({ key, digest, body }) => [key, { key, digest, value: JSON.parse(body) }]));
    },

    async save(saved) {
      const rows = saved.map(({ key, digest, value }) => ({ key, digest, body: JSON.stringify(value) }));
      await upsert(db, "memos", rows, { key: ["key"], update: ["digest", "body"] });
    },
  };
}
