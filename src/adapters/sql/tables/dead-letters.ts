import { sql } from "kysely";
import { Id } from "../../../core/conversation/round.ts";
import type { DeadLetters } from "../../../core/ports/store.ts";
import { bodiesOf, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

const NAMED = /"conversation"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/]|\\u[\da-fA-F]{4}){1,512}")/gu;

export function deadLetters(db: Db): DeadLetters {
  return {
    async add({ value, ...letter }) {
      const conversation = conversationOf(letter.key, value);
      const tombstone = db.selectFrom("conversations").select("id").where("forgotten", "=", 1).where("erased", "=", 0);
      if (await tombstone.where("id", "=", conversation ?? "").executeTakeFirst()) return false;
      const added = await db
        .insertInto("dead_letters")
        .values({
          id: letter.id,
          conversation: conversation ?? null,
          created_at: Date.parse(letter.time),
          body: JSON.stringify(letter),
          value: Buffer.from(value),
        })
        .onConflict((conflict) => conflict.doNothing())
        .returning("id")
        .execute();
      return added.length > 0;
    },

    async list({ prefix, limit, newestFirst } = {}) {
      let query = db
        .selectFrom("dead_letters")
        .select("body")
        .orderBy("created_at", newestFirst ? "desc" : "asc")
        .orderBy("id");
      if (prefix) {
        // Ids are hex, so the range holds all that start with the prefix, and lets the primary key find them.
        query = query.where("id", ">=", prefix).where("id", "<", `${prefix}g`);
        query = query.where(sql`substr(id, 1, ${prefix.length})`, "=", prefix);
      }
      return bodiesOf(await (limit ? query.limit(limit) : query).execute());
    },

    async read(id, from, length) {
      const part = sql<Uint8Array | null>`substr(value, ${sql.lit(from + 1)}, ${sql.lit(length)})`.as("part");
      const row = await db.selectFrom("dead_letters").select(part).where("id", "=", id).executeTakeFirst();
      return row && (row.part ?? new Uint8Array());
    },

    async ids() {
      const rows = await db.selectFrom("dead_letters").select("id").orderBy("created_at").orderBy("id").execute();
      return rows.map(({ id }) => id);
    },

    async remove(ids) {
      await whereIn(db.deleteFrom("dead_letters"), "id", ids);
    },
  };
}

/** Whose text a message holds. It may be cut short or have no key, so it is searched and not parsed. */
function conversationOf(key: string | undefined, value: Uint8Array): string | undefined {
  const named = [...Buffer.from(value).toString().matchAll(NAMED)].map(([, id = ""]) => JSON.parse(id));
  return Id.safeParse(named.includes(key) ? key : (named[0] ?? key)).data;
}
