import { type Selectable, sql } from "kysely";
import type { ConversationRecord } from "../../../core/conversation/chain.ts";
import type { Conversations, PolicyStates } from "../../../core/ports/store.ts";
import { upsert, whereIn } from "../batches.ts";
import type { Db, Schema } from "../schema.ts";

type Row = Selectable<Schema["conversations"]>;

export function conversationTable(db: Db): Conversations {
  const all = db.selectFrom("conversations").selectAll();
  return {
    get: async (ids) => (await whereIn(all, "id", ids)).map(fromRow),

    async list({ prefix, limit, after } = {}) {
      let query = all.where("forgotten", "=", 0).orderBy("updated_at", "desc").orderBy("id");
      if (prefix) query = query.where(sql`substr(id, 1, ${[...prefix].length})`, "=", prefix);
      if (after) {
        const { updatedAt, id } = after;
        query = query.where(sql<boolean>`(updated_at < ${updatedAt} or (updated_at = ${updatedAt} and id > ${id}))`);
      }
      return (await (limit ? query.limit(limit) : query).execute()).map(fromRow);
    },

    async save(records) {
      await upsert(db, "conversations", records.map(toRow), {
        key: ["id"],
        update: [
          "head_round",
          "head_digest",
          "title",
          "attributes",
          "final",
          "held",
          "gaps",
          "late",
          "erased",
          "updated_at",
          "forgotten",
        ],
      });
    },
  };
}

function toRow(record: ConversationRecord): Row {
  return {
    id: record.id,
    numbered: record.numbered ? 1 : 0,
    head_round: record.head.round,
    head_digest: record.head.digest,
    // Neither database can keep half a character, and each would mend it in its own way.
    title: record.title?.toWellFormed() ?? null,
    attributes: JSON.stringify(record.attributes),
    final: record.final ? 1 : 0,
    held: record.held,
    gaps: JSON.stringify(record.gaps),
    late: JSON.stringify(record.late),
    erased: record.erased,
    created_at: record.createdAt,
    updated_at: record.updatedAt,
    forgotten: record.forgotten ? 1 : 0,
  };
}

function fromRow(row: Row): ConversationRecord {
  return {
    id: row.id,
    numbered: row.numbered === 1,
    head: { round: row.head_round, digest: row.head_digest },
    title: row.title ?? undefined,
    attributes: JSON.parse(row.attributes),
    final: row.final === 1,
    held: row.held,
    gaps: JSON.parse(row.gaps),
    late: JSON.parse(row.late),
    erased: row.erased,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
    forgotten: row.forgotten === 1,
  };
}

/** The `standings` table. */
export function policyStates(db: Db): PolicyStates {
  return {
    async get(conversations) {
      const rows = await whereIn(db.selectFrom("standings").selectAll(), "conversation", conversations);
      return new Map(rows.map(({ conversation, body }) => [conversation, JSON.parse(body)]));
    },

    async save(saved) {
      const rows = [...saved].map(([conversation, policyStates]) => ({
        conversation,
        body: JSON.stringify(policyStates),
      }));
      await upsert(db, "standings", rows, { key: ["conversation"], update: ["body"] });
    },
  };
}
