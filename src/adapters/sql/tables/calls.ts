import { sql } from "kysely";
import { sumOf } from "../../../core/collections.ts";
import { totalTokens } from "../../../core/ledger/usage.ts";
import type { Answers } from "../../../core/ports/answers.ts";
import type { CallProgress, Calls } from "../../../core/ports/store.ts";
import type { Call } from "../../../core/run/call.ts";
import { DEFAULT_SPACE } from "../../../core/spaces.ts";
import { insertNew, upsert, whereIn } from "../batches.ts";
import type { Db, Schema } from "../schema.ts";

export function calls(db: Db): Calls {
  const all = db.selectFrom("calls").select("body");
  return {
    get: async (ids) => (await whereIn(all, "id", ids)).map(fromRow),

    of: async (run) => (await all.where("run", "=", run).orderBy("position").execute()).map(fromRow),

    async ofOpenStages(runs) {
      const open = all
        .where(
          sql<boolean>`not exists (select 1 from ${sql.table("stages")} where stages.run = calls.run and stages.stage = calls.stage)`,
        )
        .orderBy("position");
      return (await whereIn(open, "run", runs)).map(fromRow);
    },

    busyStages(runs) {
      const outstanding = db.selectFrom("calls").where("state", "in", ["queued", "waiting", "leased"]);
      return whereIn(outstanding.select(["run", "stage"]).distinct(), "run", runs);
    },

    async progress(runs) {
      const counts = db
        .selectFrom("calls")
        .where("reused", "=", 0)
        .select([
          sql<number>`count(*)`.as("asked"),
          sql<number>`count(*) filter (where state = 'ended')`.as("ended"),
          sql<number>`count(*) filter (where state = 'waiting' and exists (select 1 from ${sql.table("batch_requests")} where "call" = calls.id and state <> 'ended'))`.as(
            "batched",
          ),
          sql<number>`cast(coalesce(sum(tokens), 0) as bigint)`.as("tokens"),
        ]);
      const rows = await whereIn(counts, "run", runs);
      const total = (key: keyof CallProgress): number => sumOf(rows, (row) => row[key]);
      return { asked: total("asked"), ended: total("ended"), batched: total("batched"), tokens: total("tokens") };
    },

    async save(saved) {
      await upsert(db, "calls", saved.map(toRow), { key: ["id"], update: ["state", "tokens", "body"] });
    },

    async dropReused(run, stages) {
      const reused = db.deleteFrom("calls").where("run", "=", run).where("reused", "=", 1);
      await whereIn(reused, "stage", stages);
    },

    async addWork(logs) {
      const rows = logs.map(({ call: { id, attempt, run, conversation }, work }) => ({
        call: id,
        attempt,
        run,
        conversation,
        body: JSON.stringify(work),
      }));
      await insertNew(db, "work", rows);
    },

    async work(run) {
      const rows = await db
        .selectFrom("work")
        .select(["call", "attempt", "body"])
        .where("run", "=", run)
        .orderBy("call")
        .orderBy("attempt")
        .execute();
      return rows.map(({ call, attempt, body }) => ({ call, attempt, work: JSON.parse(body) }));
    },
  };
}

function toRow(call: Call): Schema["calls"] {
  const { id, run, conversation, stage, order, queue, flow, askedAt, state, spend } = call;
  const tokens = sumOf(spend.requests, (usage) => (usage ? totalTokens(usage) : 0));
  const reused = call.reused ? 1 : 0;
  return {
    id,
    run,
    conversation,
    stage,
    position: order,
    queue,
    flow,
    asked_at: askedAt,
    state,
    tokens,
    reused,
    body: JSON.stringify(call),
  };
}

/** A call from before there were spaces names none, and has the flow that its column was given. */
function fromRow({ body }: { body: string }): Call {
  return { space: DEFAULT_SPACE, flow: `${DEFAULT_SPACE}/`, ...JSON.parse(body) };
}

export function answers(db: Db): Answers {
  return {
    async latest(conversation, keys) {
      const own = db.selectFrom("answers").select(["key", "body"]).where("conversation", "=", conversation);
      const rows = await whereIn(own.orderBy("run_number"), "key", keys);
      const newest = new Map(rows.map(({ key, body }) => [key, body]));
      return new Map([...newest].map(([key, body]) => [key, JSON.parse(body)]));
    },

    async add(added) {
      const rows = added.map(({ conversation, kept }) => ({
        conversation,
        key: kept.key,
        run_number: kept.run,
        body: JSON.stringify(kept),
      }));
      await insertNew(db, "answers", rows);
    },
  };
}
