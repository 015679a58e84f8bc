import type { Inbox, InboxItem, InboxKind } from "../../../core/ports/inbox.ts";
import { insertNew, upsert, whereIn } from "../batches.ts";
import type { Db, Schema } from "../schema.ts";

/** The `inbox` table. */
export function inbox(db: Db): Inbox {
  const on = (shelf: InboxKind) => db.selectFrom("inbox").selectAll().where("shelf", "=", shelf);
  const off = (shelf: InboxKind) => db.deleteFrom("inbox").where("shelf", "=", shelf);
  return {
    add: (shelf, items) => insertNew(db, "inbox", rowsOf(shelf, items)),

    save: (shelf, items) =>
      upsert(db, "inbox", rowsOf(shelf, items), { key: ["shelf", "batch", "id"], update: ["conversation", "body"] }),

    async ofBatch(shelf, batch, ids) {
      const all = on(shelf).where("batch", "=", batch);
      return (await (ids ? whereIn(all, "id", ids) : all.execute())).map(keptOf);
    },

    ofBatches: async (shelf, batches) => (await whereIn(on(shelf), "batch", batches)).map(keptOf),

    async ofConversation(shelf, conversation) {
      return (await on(shelf).where("conversation", "=", conversation).execute()).map(keptOf);
    },

    ofConversations: async (shelf, ids) => (await whereIn(on(shelf), "conversation", ids)).map(keptOf),

    async remove(shelf, batch, ids) {
      await whereIn(off(shelf).where("batch", "=", batch), "id", ids);
    },

    async clear(shelf, batches) {
      await whereIn(off(shelf), "batch", batches);
    },
  };
}

function rowsOf(shelf: InboxKind, items: readonly InboxItem[]): Schema["inbox"][] {
  return items.map(({ batch, id, conversation = null, receivedAt, body }) => {
    return { shelf, batch, id, conversation, received_at: receivedAt, body };
  });
}

function keptOf({ batch, id, conversation, received_at, body }: Schema["inbox"]): InboxItem {
  return { batch, id, conversation: conversation ?? undefined, receivedAt: received_at, body };
}
