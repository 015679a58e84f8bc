import { Kysely } from "kysely";
import { LRUCache } from "lru-cache";
import { distinct } from "../../core/collections.ts";
import { AssizeError, isOutage, messageOf } from "../../core/errors.ts";
import { type Hiding, SECRETS_ONLY } from "../../core/navigation/hiding.ts";
import type { Store, Tables, Transaction } from "../../core/ports/store.ts";
import { DEFAULT_SPACE } from "../../core/spaces.ts";
import { cohortQueries } from "./analytics/cohorts.ts";
import { analytics } from "./analytics/queries.ts";
import { totalsTables } from "./analytics/totals.ts";
import type { Database } from "./dialect.ts";
import { findListings } from "./listing/find.ts";
import { listingRows } from "./listing/rows.ts";
import { maskStored, withMasking } from "./masking.ts";
import { migrate } from "./migrate.ts";
import { patternFigures } from "./patterns/figures.ts";
import { patternTables } from "./patterns/tables.ts";
import type { Db, Schema } from "./schema.ts";
import { confinedTo } from "./space-plugin.ts";
import { audit, signInTable, tokens } from "./tables/access.ts";
import { alertTable } from "./tables/alerts.ts";
import { attention, backlog } from "./tables/attention.ts";
import { answers, calls } from "./tables/calls.ts";
import { conversationTable, policyStates } from "./tables/conversations.ts";
import { deadLetters } from "./tables/dead-letters.ts";
import { eraser } from "./tables/eraser.ts";
import { budgets, evaluators } from "./tables/evaluators.ts";
import { exportQueue } from "./tables/exports.ts";
import { inbox } from "./tables/inbox.ts";
import { labelTable } from "./tables/labels.ts";
import { memoTable } from "./tables/memos.ts";
import { batchTable } from "./tables/model-batches.ts";
import { commandRunTable, orders } from "./tables/orders.ts";
import { outbox } from "./tables/outbox.ts";
import { cursors, processTable } from "./tables/processes.ts";
import { receipts } from "./tables/receipts.ts";
import { rounds } from "./tables/rounds.ts";
import { runTable } from "./tables/runs.ts";
import { spaceTable } from "./tables/spaces.ts";
import { timers } from "./tables/timers.ts";

/** A process makes the tables of a space once, unless it meets more spaces than this. */
const SPACES_KEPT = 1000;

function tablesOf(
  connection: Db,
  space: string,
  database: Database,
  hiding: Hiding,
  onSent: (topic: string) => void,
): Tables {
  const db = confinedTo(space, connection);
  const find = findListings(db, space, database);
  const tables: Tables = {
    space,
    spaces: spaceTable(db),
    conversations: conversationTable(db),
    rounds: rounds(db),
    receipts: receipts(db),
    orders: orders(db),
    commandRuns: commandRunTable(db),
    runs: runTable(db),
    calls: calls(db),
    batches: batchTable(db),
    answers: answers(db),
    labels: labelTable(db),
    signIns: signInTable(db),
    tokens: tokens(db),
    audit: audit(db),
    evaluators: evaluators(db),
    cursors: cursors(db),
    memos: memoTable(db),
    processes: processTable(db),
    budgets: budgets(db),
    timers: timers(db),
    inbox: inbox(db),
    outbox: outbox(db, space, onSent),
    deadLetters: deadLetters(db),
    policyStates: policyStates(db),
    exports: exportQueue(db),
    totals: totalsTables(db),
    listings: { ...listingRows(db, space, hiding), find },
    analytics: analytics(db, find),
    cohorts: cohortQueries(db),
    patterns: patternTables(db),
    patternFigures: patternFigures(db),
    alerts: alertTable(db),
    eraser: eraser(db, space, database),
    attention: attention(db),
    backlog: () => backlog(db),
  };
  return withMasking(tables, hiding);
}

/** Opens the store in a database, brings it up to date, and gives its default space. Titles and attributes come from it masked by `hiding`. */
export async function openStore(database: Database, hiding = SECRETS_ONLY): Promise<Store> {
  const db = new Kysely<Schema>({ dialect: database.dialect });
  let id: string;
  try {
    await migrate(db, database);
    await maskStored(confinedTo(DEFAULT_SPACE, db), database, hiding);
    ({ id } = await db.selectFrom("store_identity").select("id").executeTakeFirstOrThrow());
  } catch (cause) {
    await db.destroy().catch(() => {});
    if (cause instanceof AssizeError) throw cause;
    throw new AssizeError("unavailable", `cannot open the store at ${database.name}: ${whyOf(cause)}`, { cause });
  }

  const listeners = new Set<(topics: ReadonlySet<string>) => void>();
  const announce = (topics: ReadonlySet<string>): void => {
    if (topics.size > 0) for (const listener of listeners) listener(topics);
  };

  const outages = new Outages(database);

  const storeOf = (space: string): Store => ({
    id,
    in: (other) => stores.memo(other),
    ...outages.guard(tablesOf(db, space, database, hiding, (topic) => announce(new Set([topic])))),
    async transaction(work) {
      const sent = new Set<string>();
      const committed: (() => void)[] = [];
      const result = await db
        .transaction()
        .execute((trx) => work(transactionOf(trx, space, database, hiding, sent, committed)))
        .catch(outages.rethrow);
      announce(sent);
      for (const tell of committed) tell();
      return result;
    },
    onSent(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    onOutage: (listener) => outages.listen(listener),
    close: () => db.destroy(),
  });
  const stores = new LRUCache<string, Store>({ max: SPACES_KEPT, memoMethod: storeOf });
  return stores.memo(DEFAULT_SPACE);
}

function transactionOf(
  db: Db,
  space: string,
  database: Database,
  hiding: Hiding,
  sent: Set<string>,
  committed: (() => void)[],
): Transaction {
  return {
    ...tablesOf(db, space, database, hiding, (topic) => sent.add(topic)),
    in: (other) => transactionOf(db, other, database, hiding, sent, committed),
    lock: (kind, ids) => database.lock(db, distinct(ids.map((id) => `${kind}/${id}`)).sort()),
    afterCommit: (tell) => committed.push(tell),
  };
}

/** Turns a database's word that it cannot serve into an `unavailable` error, and tells those who listen. */
class Outages {
  readonly #listeners = new Set<(error: Error) => void>();

  constructor(private readonly database: Database) {}

  listen(listener: (error: Error) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Throws what the store's caller should get for this error. */
  readonly rethrow = (cause: unknown): never => {
    const error = this.database.isOutage(cause)
      ? new AssizeError("unavailable", `the store at ${this.database.name} is unavailable: ${whyOf(cause)}`, { cause })
      : cause;
    if (isOutage(error)) for (const listener of this.#listeners) listener(error as Error);
    throw error;
  };

  /** The tables, with the errors of all their methods passed through `rethrow`. */
  guard(tables: Tables): Tables {
    const guarded = (part: object): unknown =>
      part instanceof Function
        ? (...args: unknown[]) => part(...args).catch(this.rethrow)
        : Object.fromEntries(Object.entries(part).map(([name, inner]) => [name, guarded(inner)]));
    const { space, ...parts } = tables;
    return { ...(guarded(parts) as Tables), space };
  }
}

/** SQLite calls a disk full only if the system does. A quota or a limit on the size of files is an I/O error to it. */
function whyOf(error: unknown): string {
  return messageOf(error).replace("disk I/O error", "$& (is the disk full, or a quota used up?)");
}
