import { sql } from "kysely";
import type { Outbox } from "../../../core/ports/store.ts";
import { addressed, topicIn } from "../../../core/spaces.ts";
import { firstInScope, insert, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

/** The `outbox` table, which a bus reads for all spaces. `onSent` hears of each topic that is written to. */
export function outbox(db: Db, space: string, onSent: (topic: string) => void): Outbox {
  return {
    async add(outgoing, heldUntil = 0) {
      const messages = outgoing.map((message) => addressed(space, message));
      const rows = messages.map(({ topic, key, value, scope, headers }) => ({
        topic,
        key,
        value,
        scope: scope ?? null,
        headers: headers ? JSON.stringify(headers) : null,
        held_until: heldUntil,
      }));
      await insert(db, "outbox", rows);
      for (const { topic } of messages) onSent(topic);
    },

    async ready(topic, { now, limit, scope, except = [] }) {
      const ofTopic = db.selectFrom("outbox").where("topic", "=", topic);
      const heldKeys = ofTopic.select("key").where("held_until", ">", now);
      const oldest = ofTopic
        .selectAll()
        .where("key", "not in", heldKeys)
        .$if(except.length > 0, (query) => query.where((eb) => eb("scope", "is", null).or("scope", "not in", except)))
        .orderBy("id")
        .limit(limit);
      const rows = await firstInScope(scope, limit, (among) =>
        (among ? oldest.where("scope", "in", among) : oldest).execute(),
      );
      return rows.map(({ id, key, value, headers }) => ({
        id,
        topic,
        key,
        value,
        headers: headers ? JSON.parse(headers) : undefined,
      }));
    },

    async waiting(topic, key) {
      const rows = await db
        .selectFrom("outbox")
        .select("id")
        .where("topic", "=", topicIn(space, topic))
        .where("key", "=", key)
        .execute();
      return rows.map(({ id }) => id);
    },

    async hold(ids, until) {
      await whereIn(db.updateTable("outbox").set({ held_until: until }), "id", ids);
    },

    async remove(ids) {
      await whereIn(db.deleteFrom("outbox"), "id", ids);
    },

    async topics() {
      // `distinct` would read every message. This steps through the index from each topic to the next.
      const { rows } = await sql<{ topic: string }>`
        with recursive found (topic) as (
          select min(topic) from outbox
          union all
          select (select min(topic) from outbox where topic > found.topic) from found where found.topic is not null)
        select topic from found where topic is not null`.execute(db);
      return rows.map(({ topic }) => topic);
    },

    async depths() {
      const rows = await db
        .selectFrom("outbox")
        .select(({ fn }) => ["topic", fn.countAll<number>().as("depth")])
        .groupBy("topic")
        .execute();
      return Object.fromEntries(rows.map(({ topic, depth }) => [topic, depth]));
    },
  };
}
