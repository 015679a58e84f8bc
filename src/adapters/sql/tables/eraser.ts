import { sql } from "kysely";
import { sumOf } from "../../../core/collections.ts";
import { callsTopic, RECEIPT_HEADER } from "../../../core/messages.ts";
import type { Eraser } from "../../../core/ports/analytics.ts";
import { isDocumentId } from "../../../core/run/run.ts";
import { topicIn } from "../../../core/spaces.ts";
import { whereIn } from "../batches.ts";
import type { Database } from "../dialect.ts";
import { NO_WORDS } from "../patterns/rows.ts";
import type { Db, Schema } from "../schema.ts";
import { receipts } from "./receipts.ts";

type OfConversation = {
  [Table in keyof Schema]: "conversation" extends keyof Schema[Table] ? Table : never;
}[keyof Schema];

/**
 * What becomes of a conversation's rows in every table that has them. A new table does not compile until it is here.
 * Those that are `digests` outlast retention, without any text, so that the conversation can resume.
 */
const FATE: Record<OfConversation, "erased" | "digests" | "figures"> = {
  rounds: "digests",
  versions: "digests",
  orders: "erased",
  command_runs: "erased",
  runs: "erased",
  stages: "erased",
  calls: "erased",
  work: "erased",
  batch_requests: "erased",
  inbox: "digests",
  standings: "erased",
  exports: "erased",
  dead_letters: "erased",
  answers: "erased",
  pieces: "erased",
  labels: "erased",
  drafting_cases: "erased",
  changes: "erased",
  model_calls: "digests",
  accounts: "figures",
  filings: "figures",
  spend: "figures",
  run_figures: "figures",
  findings: "figures",
  verdicts: "figures",
  feedback: "figures",
  listings: "erased",
  listed_requests: "erased",
  pattern_sources: "erased",
  pattern_findings: "figures",
  pattern_members: "figures",
};

const tablesOf = (wanted: string) => (Object.keys(FATE) as OfConversation[]).filter((table) => FATE[table] === wanted);
const NAMED = /"conversation"\s*:\s*("(?:[^"\\]|\\.){1,512}")/g;

/** Takes conversations out of every table. */
export function eraser(db: Db, space: string, database: Database): Eraser {
  return {
    async expired(before, limit) {
      const quiet = db
        .selectFrom("conversations")
        .select("id")
        .where("forgotten", "=", 0)
        .where("held", "=", 0)
        .where("updated_at", "<", before);
      const documents = db
        .selectFrom("runs")
        .select("conversation as id")
        .where("conversation", ">", "document/")
        .where("conversation", "<", "document0")
        .where("head_round", "=", 0)
        .groupBy("conversation")
        .having(({ fn }) => fn.max("opened_at"), "<", before);
      return [
        ...(await quiet.limit(limit).execute()).map(({ id }) => id),
        ...(await documents.limit(limit).execute()).map(({ id }) => id).filter(isDocumentId),
      ];
    },

    async eraseStrays(before) {
      const stray = (table: string) =>
        sql<boolean>`not exists (select 1 from ${sql.table("conversations")} where forgotten = 0 and conversations.id = ${sql.ref(`${table}.conversation`)})`;
      const letters = db.deleteFrom("dead_letters").where("created_at", "<", before).where(stray("dead_letters"));
      const received = db
        .deleteFrom("inbox")
        .where("received_at", "<", before)
        .where("shelf", "<>", "erased")
        .where(stray("inbox"));
      return sumOf([...(await letters.execute()), ...(await received.execute())], (one) => Number(one.numDeletedRows));
    },

    async holds(id) {
      const anywhere = [...tablesOf("erased"), ...tablesOf("digests")].map(
        (table) => sql`exists (select 1 from ${sql.table(table)} where conversation = ${id})`,
      );
      return (await sql`select 1 where ${sql.join(anywhere, sql` or `)}`.execute(db)).rows.length > 0;
    },

    async runsOf(conversation) {
      return (await db.selectFrom("runs").select("id").where("conversation", "=", conversation).execute()).map(
        ({ id }) => id,
      );
    },

    tracesOf: (conversation) => tracesOf(db, conversation),

    async documents(after, limit) {
      const pageOf = (table: "orders" | "runs") =>
        db
          .selectFrom(table)
          .select(["id", "conversation", "body"])
          .where(sql`substr(conversation, 1, 9)`, "=", "document/")
          .where("id", ">", after);
      const rows = await pageOf("orders").unionAll(pageOf("runs")).orderBy("id").limit(limit).execute();
      return rows.map(({ id, conversation, body }) => {
        const { type, document } = JSON.parse(body).spec;
        return { run: id, id: conversation, type, document };
      });
    },

    async eraseLetters(conversations) {
      const wanted = new Set(conversations.map((id) => JSON.stringify(id)));
      for (const { id } of await db.selectFrom("dead_letters").select("id").execute()) {
        const letter = await db.selectFrom("dead_letters").select("value").where("id", "=", id).executeTakeFirst();
        const named = Buffer.from(letter?.value ?? [])
          .toString()
          .matchAll(NAMED);
        if (![...named].some(([, name = ""]) => wanted.has(name))) continue;
        await db
          .deleteFrom("outbox")
          .where("topic", "=", topicIn(space, "dead-letters"))
          .where("key", "=", id)
          .execute();
        await db.deleteFrom("dead_letters").where("id", "=", id).execute();
      }
    },

    async erase(conversation, runs, now) {
      await eraseRounds(db, space, conversation, now);
      // Spans that wait to be filed under it, and those around the agent's own, which never are.
      const unfiled = db
        .updateTable("inbox")
        .set({ conversation })
        .where("shelf", "=", "span")
        .where("conversation", "is", null);
      await whereIn(unfiled, "batch", await tracesOf(db, conversation));
      await eraseText(db, space, conversation, runs);
      for (const table of tablesOf("digests").filter((name) => name !== "inbox"))
        await db.deleteFrom(table).where("conversation", "=", conversation).execute();
    },

    async expire(conversation, runs) {
      await eraseText(db, space, conversation, runs);
      const body = JSON.stringify({ v: 1, conversation, steps: [] });
      await db.updateTable("rounds").set({ body }).where("conversation", "=", conversation).execute();
      // A producer that has lost the old steps counts their revisions from 0 again.
      await db.updateTable("versions").set({ revision: 0 }).where("conversation", "=", conversation).execute();
    },

    emptyLog: async () => database.emptyLog?.(db),

    scrub: async () => (await database.scrub?.(db)) ?? true,
  };
}

async function tracesOf(db: Db, conversation: string): Promise<string[]> {
  const named = `"conversation":${JSON.stringify(conversation)}`;
  const { rows } = await sql<{ batch: string }>`
    select batch from ${sql.table("inbox")} where conversation = ${conversation} and shelf in ('span', 'erased')
    union select batch from ${sql.table("inbox")} where conversation is null and shelf = 'span' and replace(body, ${named}, '') <> body
  `.execute(db);
  return rows.map(({ batch }) => batch);
}

/** Deletes all of a conversation that holds text, but its rounds. Each span leaves its id. */
async function eraseText(db: Db, space: string, conversation: string, runs: readonly string[]): Promise<void> {
  const letters = db.selectFrom("dead_letters").select("id").where("conversation", "=", conversation);
  await db
    .deleteFrom("outbox")
    .where("topic", "=", topicIn(space, "dead-letters"))
    .where("key", "in", letters)
    .execute();
  const keyedByIt = ["run-requests", "runs-closed"].map((topic) => topicIn(space, topic));
  await db.deleteFrom("outbox").where("topic", "in", keyedByIt).where("key", "=", conversation).execute();
  await db.deleteFrom("timers").where("scope", "=", conversation).execute();
  await whereIn(db.deleteFrom("timers"), "scope", runs);
  // The message of a call that went ahead of its turn serves for another's, which would be left with none.
  const gone = db
    .selectFrom("calls")
    .select("id")
    .where("conversation", "=", conversation)
    .where("state", "<>", "queued");
  const messages = db
    .deleteFrom("outbox")
    .where((eb) => eb("topic", "not like", callsTopic("%")).or("key", "not in", gone));
  await whereIn(messages, "scope", runs);
  const spans = db.selectFrom("inbox").where("conversation", "=", conversation).where("shelf", "=", "span");
  const kept = ["batch", "id", "conversation", "received_at"] as const;
  await db
    .insertInto("inbox")
    .columns([...kept, "shelf", "body"])
    .expression(spans.select([...kept, sql.lit("erased").as("shelf"), sql.lit("").as("body")]))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await db.deleteFrom("inbox").where("conversation", "=", conversation).where("shelf", "<>", "erased").execute();
  for (const table of tablesOf("erased")) await db.deleteFrom(table).where("conversation", "=", conversation).execute();
  await db
    .updateTable("feedback")
    .set({ step: null, source: null, about: null, text: null })
    .where("conversation", "=", conversation)
    .execute();
  await db.updateTable("pattern_findings").set(NO_WORDS).where("conversation", "=", conversation).execute();
  await db.updateTable("verdicts").set({ item: null }).where("conversation", "=", conversation).execute();
  await db
    .updateTable("findings")
    .set({ item: null, statement: null })
    .where("conversation", "=", conversation)
    .execute();
}

/** Deletes a conversation's rounds from the outbox. A producer that waits to hear of one is told. */
async function eraseRounds(db: Db, space: string, conversation: string, now: number): Promise<void> {
  const waiting = db.deleteFrom("outbox").where("topic", "=", topicIn(space, "rounds")).where("key", "=", conversation);
  const erased = await waiting.returning("headers").execute();
  const awaited: string[] = erased.flatMap(({ headers }) => JSON.parse(headers ?? "{}")[RECEIPT_HEADER] ?? []);
  await receipts(db).add(
    awaited.map((id) => ({ id, landed: 0, refusal: "the conversation was forgotten" })),
    now,
  );
}
