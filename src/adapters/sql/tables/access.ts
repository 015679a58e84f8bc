import type { Audit, SignIns, StoredToken, Tokens } from "../../../core/ports/access.ts";
import { insert } from "../batches.ts";
import type { Db, Schema } from "../schema.ts";

export function signInTable(db: Db): SignIns {
  return {
    async add(digest, endsAt, principal) {
      await db
        .insertInto("sign_ins")
        .values({ digest, ends_at: endsAt, principal: JSON.stringify(principal) })
        .execute();
    },

    async find(digest, now) {
      const open = db
        .selectFrom("sign_ins")
        .select("principal")
        .where("digest", "=", digest)
        .where("ends_at", ">", now);
      const row = await open.executeTakeFirst();
      return row && JSON.parse(row.principal);
    },

    async end(digest, now) {
      await db
        .deleteFrom("sign_ins")
        .where((row) => row("digest", "=", digest).or("ends_at", "<=", now))
        .execute();
    },
  };
}

export function tokens(db: Db): Tokens {
  const all = db.selectFrom("tokens").selectAll();
  return {
    async add({ id, space, role, name = null, createdAt }, digest) {
      await db.insertInto("tokens").values({ id, digest, space, role, name, created_at: createdAt }).execute();
    },

    async find(by) {
      const row = await ("id" in by
        ? all.where("id", "=", by.id)
        : all.where("digest", "=", by.digest)
      ).executeTakeFirst();
      return row && tokenOf(row);
    },

    list: async () => (await all.orderBy("created_at").orderBy("id").execute()).map(tokenOf),

    async revoke(id, now) {
      const live = db.updateTable("tokens").where("id", "=", id).where("revoked_at", "is", null);
      return (await live.set({ revoked_at: now }).returning("id").execute()).length > 0;
    },
  };
}

function tokenOf({ id, space, role, name, created_at, revoked_at }: Schema["tokens"]): StoredToken {
  return { id, space, role, name: name ?? undefined, createdAt: created_at, revokedAt: revoked_at ?? undefined };
}

export function audit(db: Db): Audit {
  return {
    add: (entries) =>
      insert(
        db,
        "audit",
        entries.map(({ detail = null, ...entry }) => ({ ...entry, detail })),
      ),

    async list({ before, limit }) {
      const all = db.selectFrom("audit").select(["id", "at", "who", "action", "subject", "detail"]);
      const rows = await (before ? all.where("id", "<", before) : all).orderBy("id", "desc").limit(limit).execute();
      return rows.map(({ detail, ...entry }) => ({ ...entry, detail: detail ?? undefined }));
    },
  };
}
