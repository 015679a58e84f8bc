import { sql } from "kysely";
import { groupBy } from "../../../core/collections.ts";
import type { Runs } from "../../../core/ports/store.ts";
import type { StageRecord } from "../../../core/run/record.ts";
import type { Closing, Run } from "../../../core/run/run.ts";
import { DEFAULT_SPACE } from "../../../core/spaces.ts";
import { inBatches, insert, whereIn } from "../batches.ts";
import type { Db, Schema } from "../schema.ts";
import { loadPieces, storeInPieces } from "./pieces.ts";

type Ended = Pick<Schema["runs"], "id" | "status" | "closed_at" | "closing">;

export function runTable(db: Db): Runs {
  const all = db.selectFrom("runs").select(["conversation", "body", "closing"]);
  return {
    get: async (ids) => fromRows(db, await whereIn(all, "id", ids)),

    async closed(ids) {
      const closed = db.selectFrom("runs").select("id").where("closed_at", "is not", null);
      return (await whereIn(closed, "id", ids)).map(({ id }) => id);
    },

    async briefs(ids) {
      return (await whereIn(all, "id", ids)).map((row) => {
        const { id, conversation, head, trigger } = opened(row);
        const { closedAt, settled }: Partial<Closing> = JSON.parse(row.closing ?? "{}");
        return { id, conversation, head, trigger, closedAt, settled };
      });
    },

    async of(conversation, { number, open, annexes, after, limit } = {}) {
      let query = all
        .where("conversation", "=", conversation)
        .where("number", annexes ? "<" : ">", 0)
        .orderBy("number");
      if (number !== undefined) query = query.where("number", "=", number);
      if (after !== undefined) query = query.where("number", ">", after);
      if (limit) query = query.limit(limit);
      if (open) query = query.where("closed_at", "is", null);
      return fromRows(db, await query.execute());
    },

    async page(after, limit) {
      const query = all.where("closed_at", "is not", null).where("id", ">", after).orderBy("id").limit(limit);
      return fromRows(db, await query.execute());
    },

    async closedBefore({ conversation, number, spec }, closedAt, limit) {
      const query = db
        .selectFrom("runs")
        .select("body")
        .where("conversation", "=", conversation)
        .where("number", ">", 0)
        .where("judge", "=", spec.judge)
        .where("status", "<>", "failed")
        .where((eb) => eb(eb.refTuple("closed_at", "number"), "<", eb.tuple(closedAt, number)))
        .orderBy("head_round", "desc")
        .orderBy("number", "desc");
      return (await (limit ? query.limit(limit) : query).execute()).map(opened);
    },

    async openIds() {
      return (await db.selectFrom("runs").select("id").where("closed_at", "is", null).execute()).map(({ id }) => id);
    },

    async latestAnswered(judge, queue, limit) {
      const paid = db.selectFrom("calls").select("run").where("queue", "=", queue).where("tokens", ">", 0);
      const ids = db
        .selectFrom("runs")
        .select("id")
        .where("judge", "=", judge)
        .where("closed_at", "is not", null)
        .where("id", "in", paid)
        .orderBy("opened_at", "desc")
        .limit(limit);
      const rows = await db
        .selectFrom("runs")
        .select("body")
        .where("id", "in", ids)
        .orderBy("opened_at", "desc")
        .execute();
      return rows.map(opened);
    },

    async lastNumbers(conversations) {
      const last = db
        .selectFrom("runs")
        .select(({ fn }) => ["conversation", fn.max("number").as("number")])
        .groupBy("conversation");
      const rows = await whereIn(last, "conversation", conversations);
      // A document, or a conversation that resumes, is judged again after its runs were erased. Its figures hold their numbers.
      const judged = new Set(rows.map(({ conversation }) => conversation));
      const unjudged = conversations.filter((id) => !judged.has(id));
      const lastKept = db
        .selectFrom("run_figures")
        .select(({ fn }) => ["conversation", fn.max("run").as("number")])
        .groupBy("conversation");
      const kept = await whereIn(lastKept, "conversation", unjudged);
      return new Map([...rows, ...kept].map(({ conversation, number }) => [conversation, number]));
    },

    async open(runs) {
      const rows = runs.map((run) => ({
        id: run.id,
        conversation: run.conversation,
        number: run.number,
        judge: run.spec.judge,
        status: "open",
        head_round: run.head.round,
        opened_at: run.openedAt,
        body: JSON.stringify(run),
      }));
      await insert(db, "runs", rows);
    },

    async postpone(run) {
      await db
        .updateTable("runs")
        .set({ body: JSON.stringify(run) })
        .where("id", "=", run.id)
        .where("closed_at", "is", null)
        .execute();
    },

    async close(closed) {
      const rows = (await storeInPieces(db, closed, ({ closing }) => closing)).map(
        ({ id, closing, json }) => sql`(${id}, ${closing.status}, cast(${closing.closedAt} as bigint), ${json})`,
      );
      await inBatches(rows, (batch) =>
        db
          .with("ended(id, status, closed_at, closing)", () => sql<Ended>`(values ${sql.join(batch)})`)
          .updateTable("runs")
          .from("ended")
          .set(({ ref }) => ({
            status: ref("ended.status"),
            closed_at: ref("ended.closed_at"),
            closing: ref("ended.closing"),
          }))
          .whereRef("runs.id", "=", "ended.id")
          .where("runs.closed_at", "is", null)
          .execute(),
      );
    },

    stages: async (run, names) => (await stagesOf(db, [run], names)).get(run) ?? [],

    stagesOf: (ids) => stagesOf(db, ids),

    async addStages(stages) {
      const owned = stages.map((stage) => ({ ...stage, conversation: stage.run.conversation }));
      const rows = (await storeInPieces(db, owned, ({ record }) => record)).map(
        ({ run, conversation, order, record, json }) => {
          return { run: run.id, conversation, stage: record.stage, position: order, body: json };
        },
      );
      await insert(db, "stages", rows);
    },
  };
}

async function stagesOf(
  db: Db,
  runs: readonly string[],
  names?: readonly string[],
): Promise<Map<string, StageRecord[]>> {
  if (names?.length === 0) return new Map();
  const all = db.selectFrom("stages").select(["run", "conversation", "body"]).orderBy("position");
  const query = names ? all.where("stage", "in", names) : all;
  const rows = await whereIn(query, "run", runs);
  const whole = await loadPieces(db, rows, ({ body }) => body);
  return new Map(
    Array.from(
      groupBy(rows, ({ run }) => run),
      ([run, own]) => [run, own.map(({ body }) => whole<StageRecord>(body))],
    ),
  );
}

/** A run as it was opened. One from before there were spaces names none. */
function opened({ body }: { body: string }): Run {
  return { space: DEFAULT_SPACE, ...JSON.parse(body) };
}

async function fromRows(
  db: Db,
  rows: readonly Pick<Schema["runs"], "conversation" | "body" | "closing">[],
): Promise<Run[]> {
  const whole = await loadPieces(db, rows, ({ closing }) => closing ?? "");
  return rows.map(({ body, closing }) => ({
    ...opened({ body }),
    closing: closing ? whole<Closing>(closing) : undefined,
  }));
}
