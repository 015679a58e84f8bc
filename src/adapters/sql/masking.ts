import { sql } from "kysely";
import { paged } from "../../core/collections.ts";
import type { ConversationRecord } from "../../core/conversation/chain.ts";
import { sha256 } from "../../core/digest.ts";
import {
  concealAttributes,
  concealTitle,
  concealValue,
  givenAttributes,
  type Hiding,
} from "../../core/navigation/hiding.ts";
import type { Tables } from "../../core/ports/store.ts";
import type { Run } from "../../core/run/run.ts";
import { maskSecrets } from "../../core/secrets/secrets.ts";
import { insert, insertNew, whereIn } from "./batches.ts";
import type { Database } from "./dialect.ts";
import type { Db, Schema } from "./schema.ts";
import { confinedTo, everySpace } from "./space-plugin.ts";
import { spaceTable } from "./tables/spaces.ts";

/**
 * Tables from which no title, attribute or dead letter's reason comes unmasked. Every command, route, page and export
 * reads through these, and so does the analytics consumer, which fills the views. A title is also stored masked, since the views
 * read its column. Its round keeps it as it came.
 */
export function withMasking(tables: Tables, hiding: Hiding): Tables {
  const { conversations, runs, deadLetters } = tables;
  function shown<Subject extends Pick<Run, "title" | "attributes">>(subjects: readonly Subject[]): Subject[] {
    // Many have the same attributes.
    const known = new Map<string, Subject["attributes"]>();
    return subjects.map((subject) => {
      const key = JSON.stringify(subject.attributes);
      const attributes = known.get(key) ?? concealAttributes(subject.attributes, hiding);
      known.set(key, attributes);
      return { ...subject, title: concealTitle(subject.title, hiding), attributes };
    });
  }
  const stored = (record: ConversationRecord): ConversationRecord => ({
    ...record,
    title: concealTitle(record.title, hiding),
    attributes: givenAttributes(record.attributes),
  });
  return {
    ...tables,
    conversations: {
      ...conversations,
      get: async (...query) => shown(await conversations.get(...query)),
      list: async (...query) => shown(await conversations.list(...query)),
      save: (records) => conversations.save(records.map(stored)),
    },
    runs: {
      ...runs,
      get: async (...query) => shown(await runs.get(...query)),
      of: async (...query) => shown(await runs.of(...query)),
      page: async (...query) => shown(await runs.page(...query)),
      latestAnswered: async (...query) => shown(await runs.latestAnswered(...query)),
      closedBefore: async (...query) => shown(await runs.closedBefore(...query)),
    },
    totals: {
      ...tables.totals,
      saveFeedback: (conversation, rows) =>
        tables.totals.saveFeedback(
          conversation,
          rows.map((row) => ({
            ...row,
            source: concealValue(row.source, hiding),
            text: concealValue(row.text, hiding),
          })),
        ),
    },
    labels: {
      ...tables.labels,
      list: async (...query) =>
        (await tables.labels.list(...query)).map((label) => ({ ...label, reason: concealValue(label.reason, hiding) })),
    },
    deadLetters: {
      ...deadLetters,
      list: async (...query) =>
        (await deadLetters.list(...query)).map((letter) => ({
          ...letter,
          reason: concealValue(letter.reason, hiding),
        })),
    },
  };
}

/** Raise it when more kinds of secret are found, and every store is gone through again. */
const BUILT_IN_RULES = "built-in/1";
/** The name under which `cursors` has a row for each rule that the whole store is known to be masked by. */
const APPLIED = "#masking";
const PAGE = 200;

/**
 * Masks what was stored before a rule applied: by an earlier version, or by a process without one of these patterns.
 * This is for what is read without `withMasking`: the views, and the words that runs quote.
 */
export async function maskStored(connection: Db, database: Database, hiding: Hiding): Promise<void> {
  const rules = [BUILT_IN_RULES, ...(hiding.redact ?? []).map((pattern) => sha256(pattern))];
  const appliedIn = async (db: Db) =>
    (await db.selectFrom("cursors").select("key").where("watcher", "=", APPLIED).execute()).map(({ key }) => key);
  const before = await appliedIn(connection);
  if (rules.every((rule) => before.includes(rule)) && before.every((rule) => rules.includes(rule))) return;

  await connection.transaction().execute(async (db) => {
    await database.lock(db, ["migrations"]);
    const applied = await appliedIn(db);
    for (const space of await spaceTable(db).list()) {
      const own = confinedTo(space, everySpace(db));
      if (!applied.includes(BUILT_IN_RULES)) await maskRuns(own);
      if (rules.some((rule) => !applied.includes(rule))) await maskConversations(own, database, hiding);
    }
    // This process will store what another's patterns would have masked, so those must be applied again.
    await db.deleteFrom("cursors").where("watcher", "=", APPLIED).where("key", "not in", rules).execute();
    await insertNew(
      db,
      "cursors",
      rules.map((key) => ({ watcher: APPLIED, key, body: "{}" })),
    );
  });
}

async function maskConversations(db: Db, database: Database, hiding: Hiding): Promise<void> {
  await rewrite(db, "conversations", ["id"], "title", (title) => concealTitle(title, hiding) ?? title);
  for (const column of ["source", "text"] as const)
    await rewrite(db, "feedback", ["conversation", "key"], column, (text) => concealValue(text, hiding));
  await unindexWords(db, database);
  const refiled = new Map<string, Record<string, string>>();
  for await (const { key, text } of textsIn(db, "conversations", ["id"], "attributes")) {
    const given = JSON.parse(text);
    const shown = concealAttributes(given, hiding);
    if (shown !== given) refiled.set(String(key[0]), shown);
  }
  if (refiled.size === 0) return;
  // The view is put right at once, and the totals by analytics, which itself files a conversation that it has not counted.
  const removed = await whereIn(db.deleteFrom("filings").returning("conversation"), "conversation", [
    ...refiled.keys(),
  ]);
  const counted = new Set(removed.map(({ conversation }) => conversation));
  const filings = [...counted].flatMap((conversation) =>
    Object.entries(refiled.get(conversation) ?? {}).map(([name, value]) => ({ conversation, name, value })),
  );
  await insert(db, "filings", filings);
  await insert(
    db,
    "changes",
    Array.from(counted, (conversation) => ({ conversation, run: null })),
  );
}

/** A pattern cannot be matched against loose words, so all are taken out, and analytics reads the rounds again. */
async function unindexWords(db: Db, database: Database): Promise<void> {
  await database.lock(db, ["tally/all"]);
  await db.updateTable("listings").set({ through: 0, words: "", requests: "", targets: "null" }).execute();
  await db.deleteFrom("listed_requests").execute();
  await db
    .insertInto("changes")
    .columns(["conversation"])
    .expression(db.selectFrom("listings").select("conversation"))
    .execute();
}

/** Only the built-in rules: a pattern such as `\d+` would spoil the ids and times among a run's words. */
async function maskRuns(db: Db): Promise<void> {
  const inJson = (json: string): string =>
    JSON.stringify(JSON.parse(json), (key, value) => (typeof value === "string" ? maskSecrets(value, key) : value));
  await rewrite(db, "runs", ["id"], "closing", inJson);
  await rewrite(db, "stages", ["run", "stage"], "body", inJson);
  await rewrite(db, "pieces", ["conversation", "digest"], "body", inJson);
  await rewrite(db, "work", ["run", "call", "attempt"], "body", inJson);
  await rewrite(db, "findings", ["conversation", "run", "position"], "statement", maskSecrets);
}

type Column<Table extends keyof Schema> = keyof Schema[Table] & string;

const tupleOf = (columns: readonly string[]) => sql`(${sql.join(columns.map((column) => sql.ref(column)))})`;

/** Changes a column of every row. A row that another process changes meanwhile stays as that one wrote it. */
async function rewrite<Table extends keyof Schema>(
  db: Db,
  table: Table,
  keys: readonly Column<Table>[],
  column: Column<Table>,
  change: (text: string) => string,
): Promise<void> {
  for await (const { key, text } of textsIn(db, table, keys, column)) {
    const changed = change(text);
    if (changed === text) continue;
    await db
      .updateTable(table as keyof Schema)
      .set({ [column]: changed })
      .where(sql<boolean>`${tupleOf(keys)} = (${sql.join(key)}) and ${sql.ref(column)} = ${text}`)
      .execute();
  }
}

/** A column of every row that has it, with the row's key, read a page at a time. */
function textsIn<Table extends keyof Schema>(
  db: Db,
  table: Table,
  keys: readonly Column<Table>[],
  column: Column<Table>,
): AsyncGenerator<{ key: unknown[]; text: string }> {
  const order = sql.join(keys.map((key) => sql.ref(key)));
  return paged<{ key: unknown[]; text: string }>(PAGE, async (last) => {
    const { rows } = await sql<Record<string, unknown>>`
      select ${order}, ${sql.ref(column)} from ${sql.table(table)} where ${sql.ref(column)} is not null
      ${last ? sql`and ${tupleOf(keys)} > (${sql.join(last.key)})` : sql``} order by ${order} limit ${PAGE}`.execute(
      db,
    );
    return rows.map((row) => ({ key: keys.map((key) => row[key]), text: String(row[column]) }));
  });
}
