import { sql } from "kysely";
import { sumOf } from "../../../core/collections.ts";
import { chained } from "../../../core/conversation/chain.ts";
import { NO_HEAD } from "../../../core/conversation/round.ts";
import type { RoundKey, Rounds } from "../../../core/ports/store.ts";
import { inBatches, insert, upsert, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

/** A long conversation is read in pages, so that its text is not in memory twice. */
const PAGE = 50;

/** The `rounds` and `versions` tables. */
export function rounds(db: Db): Rounds {
  const of = (conversation: string) => db.selectFrom("rounds").where("conversation", "=", conversation);
  return {
    async between(conversation, after, through) {
      const query = of(conversation).select(["number", "body"]).where("number", "<=", through).orderBy("number");
      const found: Awaited<ReturnType<Rounds["between"]>> = [];
      for (let last: number | undefined = after; last !== undefined; ) {
        const rows: { number: number; body: string }[] = await query
          .where("number", ">", last)
          .limit(sql.lit(PAGE))
          .execute();
        for (const { number, body } of rows)
          found.push({ conversation, number, round: JSON.parse(body), bytes: body.length });
        last = rows[PAGE - 1]?.number;
      }
      return found;
    },

    async headAt(conversation, round) {
      const row = await of(conversation)
        .select(["number", "chain"])
        .where("number", "<=", round)
        .orderBy("number", "desc")
        .limit(1)
        .executeTakeFirst();
      return row?.chain ? { round: row.number, digest: row.chain } : undefined;
    },

    async held({ id, head, held }) {
      if (held === 0) return [];
      const rows = await of(id).select(["number", "digest", "body"]).where("number", ">", head.round).execute();
      return rows.map(({ number, digest, body }) => ({ number, digest, round: JSON.parse(body), chain: undefined }));
    },

    digests: (keys) =>
      inBatches(keys, async (batch) => {
        const wanted = sql.join(
          batch.map(({ conversation, number }) => sql`(${conversation}, cast(${number} as integer))`),
        );
        const found = await sql<RoundKey & { digest: string }>`
          with wanted (conversation, number) as (values ${wanted})
          select conversation, number, digest from wanted join ${sql.table("rounds")} using (conversation, number)`.execute(
          db,
        );
        return found.rows;
      }),

    async bytes(conversations) {
      const sum = db.selectFrom("rounds").select(sql<number>`coalesce(sum(octet_length(body)), 0)`.as("bytes"));
      const rows = await whereIn(sum, "conversation", conversations);
      return sumOf(rows, ({ bytes }) => bytes);
    },

    async save(stored) {
      const rows = stored.map(({ round, json, number, digest, chain }) => ({
        conversation: round.conversation,
        number,
        digest,
        chain: chain ?? null,
        body: json ?? JSON.stringify(round),
      }));
      // A round that was held is there already, and gains only its place in the chain.
      await upsert(db, "rounds", rows, { key: ["conversation", "number"], update: ["chain"] });
    },

    async rechain(conversation, from, through) {
      const earlier = of(conversation).select("chain").where("number", "<", from).orderBy("number", "desc");
      const query = of(conversation).select(["number", "digest"]).where("number", ">=", from).orderBy("number");
      let chain = (await earlier.limit(1).executeTakeFirst())?.chain ?? NO_HEAD.digest;
      const rows = (await query.where("number", "<=", through).execute()).map((row) => {
        chain = chained(chain, row);
        // Every row is there, so no body is written.
        return { ...row, conversation, chain, body: "" };
      });
      await upsert(db, "rounds", rows, { key: ["conversation", "number"], update: ["chain"] });
      return { round: through, digest: chain };
    },

    versions: (keys) =>
      whereIn(db.selectFrom("versions").select(["key", "digest", "revision", "conversation"]), "key", keys),

    async addVersions(versions) {
      await insert(db, "versions", versions);
    },
  };
}
