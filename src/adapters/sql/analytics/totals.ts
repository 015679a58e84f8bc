import { sql } from "kysely";
import { storableText } from "../../../core/analytics/feedback.ts";
import { type Rollup, rollupChanges } from "../../../core/analytics/rollups.ts";
import type { Counted, Totals } from "../../../core/ports/analytics.ts";
import { addToTotals, insert, insertNew, whereIn } from "../batches.ts";
import type { Db, Schema } from "../schema.ts";
import { everySpace } from "../space-plugin.ts";
import { parseStored, storedJson, toStored } from "./money.ts";
import { findingRows, runRow, TOTALS_ROWS, verdictRows } from "./rows.ts";

const PLACE = [
  "attribute",
  "value",
  "model",
  "kind",
  "judged_by",
  "day",
  "evaluator",
  "standard",
  "label",
  "currency",
] as const;

const parsed = <T>(rows: readonly { body: string }[]): T[] => rows.map(({ body }) => parseStored<T>(body));

export function totalsTables(db: Db): Totals {
  const calls = db.selectFrom("model_calls").select("body");
  return {
    note: (changes) =>
      insert(
        db,
        "changes",
        changes.map(({ conversation, run = null }) => ({ conversation, run })),
      ),

    async claimCalls(claims) {
      // Two transactions that claim the same calls wait for each other in one order.
      const bids = claims.filter(({ step }) => step !== "").sort((a, b) => (a.call < b.call ? -1 : 1));
      await insertNew(db, "paid_calls", bids);
      const rows = await whereIn(
        db.selectFrom("paid_calls").selectAll(),
        "call",
        claims.map(({ call }) => call),
      );
      return new Map(rows.map(({ call, step }) => [call, step]));
    },

    async changes(filter) {
      const all = db.selectFrom("changes").select(["id", "conversation", "run"]);
      const rows = await ("of" in filter
        ? whereIn(all, "conversation", filter.of)
        : all.orderBy("id").limit(filter.limit).execute());
      return rows.map(({ run, ...change }) => ({ ...change, run: run ?? undefined }));
    },

    lastChange: async () =>
      (await db.selectFrom("changes").select("id").orderBy("id", "desc").limit(1).executeTakeFirst())?.id,

    async clear(ids) {
      await whereIn(db.deleteFrom("changes"), "id", ids);
    },

    async pricing() {
      const { edition, body } = await db.selectFrom("pricing").selectAll().executeTakeFirstOrThrow();
      return { edition, list: body === null ? undefined : JSON.parse(body) };
    },

    async reprice(list) {
      await sql`update pricing set edition = edition + 1, body = ${list ? JSON.stringify(list) : null}`.execute(db);
      await sql`insert into changes (conversation, space) select id, space from conversations where forgotten = 0`.execute(
        everySpace(db),
      );
    },

    of: async (ids) => parsed(await whereIn(db.selectFrom("accounts").select("body"), "conversation", ids)),

    calls: async (keys) => parsed(await whereIn(calls, "key", keys)),

    async callsOf(conversation, { judged } = {}) {
      const own = calls.where("conversation", "=", conversation);
      return parsed(await (judged ? own.where("body", "not like", '%"judgedBy":[]%') : own).execute());
    },

    feedback: (conversation) =>
      db
        .selectFrom("feedback")
        .select(["key", "round", "position", "value", "time", "step", "source", "about", "text"])
        .where("conversation", "=", conversation)
        .execute(),

    async saveFeedback(conversation, rows) {
      await db.deleteFrom("feedback").where("conversation", "=", conversation).execute();
      await insert(
        db,
        "feedback",
        rows.map((row) => ({ ...row, conversation, text: row.text && storableText(row.text) })),
      );
    },

    async save(counted) {
      await saveCalls(db, counted);
      await saveRuns(db, counted);
      for (const table of ["accounts", "filings", "spend"] as const) await rewrite(db, table, counted);
      await addToRollups(db, rollupChanges(counted));
    },
  };
}

async function saveCalls(db: Db, counted: readonly Counted[]): Promise<void> {
  const outdated = counted.flatMap((one) => one.outdated);
  await whereIn(db.deleteFrom("model_calls"), "key", outdated);
  const rows = counted.flatMap(({ after: { conversation }, calls }) =>
    calls.map((call) => ({ key: call.key, conversation, round: call.round, body: storedJson(call) })),
  );
  await insert(db, "model_calls", rows);
}

async function saveRuns(db: Db, counted: readonly Counted[]): Promise<void> {
  const findings: (readonly Schema["findings"][])[] = [];
  const verdicts: (readonly Schema["verdicts"][])[] = [];
  for (const { before, after, runs, reread } of counted) {
    const { conversation } = after;
    const beaten = before.counted.filter(({ id }) => !after.counted.some((run) => run.id === id));
    for (const { number } of beaten) {
      const ofRun = sql<boolean>`conversation = ${conversation} and run = ${number}`;
      await db.updateTable("run_figures").set({ counted: 0 }).where(ofRun).execute();
    }
    const gone = beaten.map(({ number }) => number);
    const newFindings = runs.flatMap((run) => findingRows(after, run));
    const newVerdicts = runs.flatMap((run) => verdictRows(after, run));
    findings.push(await takeOver(db, "findings", conversation, gone, newFindings));
    verdicts.push(await takeOver(db, "verdicts", conversation, gone, newVerdicts));
    verdicts.push(reread.flatMap((run) => verdictRows(after, run)));
  }
  await insert(
    db,
    "run_figures",
    counted.flatMap(({ after, runs }) => runs.map((run) => runRow(after, run))),
  );
  await insert(db, "findings", findings.flat());
  await insertNew(db, "verdicts", verdicts.flat());
}

/** With fewer new rows than this, writing them all takes less than finding those that are stored already. */
const FEW_ROWS = 20;

/** Takes out the rows of beaten runs, but hands a new run those that it has too. Gives the rest of the new rows. */
async function takeOver<Row extends { run: number; position: number }>(
  db: Db,
  table: "findings" | "verdicts",
  conversation: string,
  beaten: readonly number[],
  rows: readonly Row[],
): Promise<readonly Row[]> {
  const own = sql<boolean>`conversation = ${conversation}`;
  const [[from], run] = [beaten, rows[0]?.run];
  if (from === undefined || run === undefined || rows.length < FEW_ROWS) {
    await whereIn(db.deleteFrom(table).where(own), "run", beaten);
    return rows;
  }
  await whereIn(db.deleteFrom(table).where(own), "run", beaten.slice(1));
  const columns = Object.keys(rows[0] ?? {}).filter((name) => name !== "conversation" && name !== "run");
  const stored = (await db
    .selectFrom(table)
    .select(columns as never[])
    .where(own)
    .where("run", "=", from)
    .execute()) as Row[];
  const isKept = (was: Row, is = rows[was.position - 1]) =>
    is?.run === run && (columns as (keyof Row)[]).every((name) => was[name] === is[name]);
  const kept = new Set(stored.filter((was) => isKept(was)).map(({ position }) => position));
  const changed = stored.map(({ position }) => position).filter((position) => !kept.has(position));
  await whereIn(db.deleteFrom(table).where(own).where("run", "=", from), "position", changed);
  await db.updateTable(table).set({ run }).where(own).where("run", "=", from).execute();
  return rows.filter((row) => row.run !== run || !kept.has(row.position));
}

/** Replaces the rows of the conversations for which they have changed. */
async function rewrite(db: Db, table: keyof typeof TOTALS_ROWS, counted: readonly Counted[]): Promise<void> {
  const changed = counted
    .map(({ before, after }) => ({
      id: after.conversation,
      was: TOTALS_ROWS[table](before),
      is: TOTALS_ROWS[table](after),
    }))
    .filter(({ was, is }) => JSON.stringify(was) !== JSON.stringify(is));
  await whereIn(
    db.deleteFrom(table),
    "conversation",
    changed.flatMap(({ id, was }) => (was.length > 0 ? id : [])),
  );
  await insert(
    db,
    table,
    changed.flatMap<Schema[typeof table]>(({ is }) => is),
  );
}

async function addToRollups(db: Db, changes: readonly Rollup[]): Promise<void> {
  await addToTotals(db, "rollups", changes.map(toStored), PLACE);
  // A total of nothing would keep a value on offer that no conversation has, even a forgotten one's.
  await db
    .deleteFrom("rollups")
    .where(sql<boolean>`calls = 0 and inexact = 0 and conversations = 0 and targets = 0`)
    .execute();
}
