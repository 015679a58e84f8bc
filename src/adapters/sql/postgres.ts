import { PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from "kysely";
import pg from "pg";
import { AssizeError, messageOf } from "../../core/errors.ts";
import type { Database } from "./dialect.ts";
import { TSVECTOR } from "./listing/full-text.ts";
import type { Db } from "./schema.ts";

const CONNECT_TIMEOUT_MS = 10_000;
/** A process that freezes or loses its network while it holds locks is cut off after this long. */
const SILENT_HOLDER = "60s";

/**
 * The SQLSTATEs that are no statement's fault: a lost connection, a read-only standby, a lost race, missing rights,
 * no disk or memory, a lock not to be had, a shutdown or timeout, and a failure of the system underneath.
 */
const OUTAGE = /^(08|25006|25P0[34]|40|42501|53|55P03|57|58)/;

/** Where the database is, and how many connections a process may hold to it. */
interface PostgresSettings {
  url: string;
  connections?: number | undefined;
}

/** A database on a PostgreSQL server, which any number of processes may share. */
export function postgres({ url, connections }: PostgresSettings): Database {
  const config: pg.PoolConfig = {
    connectionString: withFullVerification(url),
    max: connections,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
    fallback_application_name: "assize",
    types: readers(),
  };
  const name = nameOf(config);
  return {
    name,
    dialect: new PostgresDialect({ pool: poolOf(config, name) }),
    types: {
      bytes: "bytea",
      serialKey: "bigserial primary key",
      replaceView: (name, query) => [`create or replace view ${name} as ${query}`],
      addSpace: (table) => (db) => addSpace(db, table),
      fullTextIndex: TSVECTOR.create,
    },
    fullText: TSVECTOR,
    async lock(db, names) {
      if (names.length === 0) return;
      await sql`
        select set_config('idle_in_transaction_session_timeout', ${SILENT_HOLDER}, true),
          count(pg_advisory_xact_lock(hashtextextended(name, 0)))
        from unnest(${names}::text[]) as name`.execute(db);
    },
    assertFit: (db) => assertUtf8(db, name),
    afterMigration: matchSqliteTypes,
    // Only the connection can tell a dead socket from a bug, so it reports outages itself.
    isOutage: () => false,
  };
}

/** `pg` reads these modes as `verify-full` too, but warns on stderr that its next version will check less. */
function withFullVerification(url: string): string {
  if (/[?&]uselibpqcompat=true/.test(url)) return url;
  return url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/g, "verify-full");
}

/** Unlike `psql`, every `sslmode` that turns TLS on checks the server's certificate and name. */
function tlsHint(why: string): string {
  if (/self.signed certificate|unable to (verify the first|get (local )?issuer) certificate/.test(why))
    return ". If a private authority signed the server's certificate, add sslrootcert=/path/to/ca.pem to store.url.";
  if (/altnames|cert's CN/.test(why)) return ". In store.url, name the host as its certificate does.";
  if (/no encryption|SSL off|SSL required/.test(why)) return ". If it wants TLS, add sslmode=verify-full to store.url.";
  if (/does not support SSL/.test(why)) return ". Turn on its TLS, or take sslmode and sslrootcert out of store.url.";
  if (/valid client certificate/.test(why)) return ". Add sslcert and sslkey to store.url.";
  return "";
}

function nameOf(config: pg.ClientConfig): string {
  try {
    const { user, host, port, database } = new pg.Client(config);
    return `postgres://${user ? `${user}@` : ""}${host}:${port}/${database ?? ""}`;
  } catch (error) {
    // The error is not kept as the cause, since it may hold the URL.
    throw new AssizeError("bad_config", `store.url cannot be used: ${messageOf(error)}`);
  }
}

function poolOf(config: pg.PoolConfig, name: string): PostgresPool {
  // A connection that breaks between statements fails its next one, or leaves the pool. Unheard, it would end the process.
  const pool = new pg.Pool(config).on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const unavailable = (cause: unknown): never => {
    const why = messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    throw new AssizeError("unavailable", `the store at ${name} is unavailable: ${why}${tlsHint(why ?? "")}`, { cause });
  };
  return {
    async connect() {
      const client = await pool.connect().catch(unavailable);
      const query = (statement: string, parameters: readonly unknown[]) =>
        client.query(statement, parameters.map(escapeNul)).catch((error) => {
          if (error instanceof pg.DatabaseError && !OUTAGE.test(error.code ?? "")) throw error;
          unavailable(error);
        });
      return { query, release: (broken?: boolean) => client.release(broken) } as unknown as PostgresPoolClient;
    },
    end: () => pool.end(),
  };
}

/** PostgreSQL's text cannot hold NUL. U+0001 escapes it in a way that keeps order, and JSON holds neither of them raw. */
function escapeNul(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(escapeNul);
  if (typeof value !== "string" || !(value.includes("\x01") || value.includes("\0"))) return value;
  return value.replaceAll("\x01", "\x01\x02").replaceAll("\0", "\x01\x01");
}

function unescapeNul(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that are escaped
  return text.includes("\x01") ? text.replace(/\x01[\x01\x02]/g, (pair) => (pair[1] === "\x01" ? "\0" : "\x01")) : text;
}

/** Times, counts and sums all fit in a number, which is how SQLite gives them. */
function readers(): pg.CustomTypesConfig {
  const { INT8, NUMERIC, TEXT } = pg.types.builtins;
  const types = new pg.TypeOverrides();
  types.setTypeParser(INT8, Number);
  types.setTypeParser(NUMERIC, Number);
  types.setTypeParser(TEXT, unescapeNul);
  return types;
}

/** No row is written again, but each key's index is built anew. */
async function addSpace(db: Db, table: string): Promise<void> {
  const { rows } = await sql<{ change: string }>`
    select format('drop constraint %I, add %s', conname, replace(pg_get_constraintdef(oid), ')', ', space)')) as change
    from pg_constraint where conrelid = ${table}::regclass and contype in ('p', 'u')
    and pg_get_serial_sequence(${table}, (
      select attname from pg_attribute where attrelid = conrelid and attnum = conkey[1])) is null`.execute(db);
  const changes = [`add space text collate "C" not null default 'default'`, ...rows.map(({ change }) => change)];
  await sql.raw(`alter table ${table} ${changes.join(", ")}`).execute(db);
}

async function assertUtf8(db: Db, name: string): Promise<void> {
  const { rows } = await sql<{ server_encoding: string }>`show server_encoding`.execute(db);
  const encoding = rows[0]?.server_encoding;
  if (encoding !== "UTF8")
    throw new AssizeError("bad_config", `${name} is encoded in ${encoding}. Create it with ENCODING 'UTF8'.`);
}

/**
 * Gives the columns that this transaction made the meaning that their types have in SQLite: numbers of 64 bits, and
 * text that sorts by its bytes whatever the server's language. So a migration is written once.
 */
async function matchSqliteTypes(db: Db): Promise<void> {
  const { rows } = await sql<{ statement: string }>`
    select format('alter table %s %s', attrelid::regclass,
      string_agg(format('alter column %I type %s', attname, wanted), ', ')) as statement
    from pg_attribute
    join pg_class on pg_class.oid = attrelid and relkind = 'r'
    join (values ('text', 'text collate "C"'), ('integer', 'bigint'), ('real', 'double precision'))
      as types (written, wanted) on atttypid = written::regtype
    where pg_attribute.xmin = pg_current_xact_id()::xid and attcollation <> '"C"'::regcollation
    group by attrelid`.execute(db);
  for (const { statement } of rows) await sql.raw(statement).execute(db);
}
