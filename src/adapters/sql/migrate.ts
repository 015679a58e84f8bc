import { sql } from "kysely";
import { AssizeError } from "../../core/errors.ts";
import type { ColumnTypes, Database, Statement } from "./dialect.ts";
import { conversations } from "./migrations/0001-conversations.ts";
import { runs } from "./migrations/0002-runs.ts";
import { queues } from "./migrations/0003-queues.ts";
import { tally } from "./migrations/0004-tally.ts";
import { views } from "./migrations/0005-views.ts";
import { signIns } from "./migrations/0006-sign-ins.ts";
import { recount } from "./migrations/0007-recount.ts";
import { resumption } from "./migrations/0008-resumption.ts";
import { commandRuns } from "./migrations/0009-command-runs.ts";
import { verdicts } from "./migrations/0010-verdicts.ts";
import { verdictViews } from "./migrations/0011-verdict-views.ts";
import { paidCalls } from "./migrations/0012-paid-calls.ts";
import { batches } from "./migrations/0013-batches.ts";
import { spaces } from "./migrations/0014-spaces.ts";
import { access } from "./migrations/0015-access.ts";
import { processes } from "./migrations/0016-processes.ts";
import { flows } from "./migrations/0017-flows.ts";
import { feedback, feedbackView } from "./migrations/0018-feedback.ts";
import { cohorts } from "./migrations/0019-cohorts.ts";
import { patterns } from "./migrations/0020-patterns.ts";
import { patternViews } from "./migrations/0021-pattern-views.ts";
import { alerts } from "./migrations/0022-alerts.ts";
import { listings, listingTerms } from "./migrations/0023-listings.ts";
import { failedRuns } from "./migrations/0024-failed-runs.ts";
import { earlierLabels, labels } from "./migrations/0025-labels.ts";
import { memos } from "./migrations/0026-memos.ts";
import { inboxKey } from "./migrations/0027-inbox-key.ts";
import type { Db } from "./schema.ts";

/**
 * Numbered, and only forward. One that has been released never changes. Each gives its statements, in which `text`,
 * `integer` and `real` mean what they do in SQLite. They come to mean that when it ends, and a column's type cannot
 * change under a view, so a view is made by a later migration than its columns.
 */
const MIGRATIONS: Record<string, (types: ColumnTypes) => Statement[]> = {
  "0001-conversations": conversations,
  "0002-runs": runs,
  "0003-queues": queues,
  "0004-tally": tally,
  "0005-views": views,
  "0006-sign-ins": signIns,
  "0007-recount": recount,
  "0008-resumption": resumption,
  "0009-command-runs": commandRuns,
  "0010-verdicts": verdicts,
  "0011-verdict-views": verdictViews,
  "0012-paid-calls": paidCalls,
  "0013-batches": batches,
  "0014-spaces": spaces,
  "0015-access": access,
  "0016-processes": processes,
  "0017-flows": flows,
  "0018-feedback": feedback,
  "0018-feedback-view": feedbackView,
  "0019-cohorts": cohorts,
  "0020-patterns": patterns,
  "0021-pattern-views": patternViews,
  "0022-alerts": alerts,
  "0023-listings": listings,
  "0023-listing-terms": listingTerms,
  "0024-failed-runs": failedRuns,
  "0025-labels": labels,
  "0025-labels-earlier": earlierLabels,
  "0026-memos": memos,
  "0027-inbox-key": inboxKey,
};

/**
 * Brings a store up to date. It is one locked transaction, so any number of processes may start at once. Kysely's own
 * migrator takes neither a lock nor a transaction on SQLite.
 */
export async function migrate(connection: Db, database: Database): Promise<void> {
  await connection.transaction().execute(async (db) => {
    await database.assertFit?.(db);
    await database.lock(db, ["migrations"]);
    await db.schema
      .createTable("migrations")
      .ifNotExists()
      .addColumn("name", "text", (column) => column.primaryKey())
      .execute();
    const applied = (await db.selectFrom("migrations").select("name").execute()).map(({ name }) => name);
    const unknown = applied.find((name) => !(name in MIGRATIONS));
    if (unknown) {
      throw new AssizeError(
        "bad_config",
        `${database.name} was written by a later version of Assize (migration ${unknown}). Upgrade to open it.`,
      );
    }
    for (const [name, statementsOf] of Object.entries(MIGRATIONS)) {
      if (applied.includes(name)) continue;
      for (const statement of statementsOf(database.types))
        await (typeof statement === "string" ? sql.raw(statement).execute(db) : statement(db));
      await database.afterMigration?.(db);
      await db.insertInto("migrations").values({ name }).execute();
    }
  });
}
