import { sql } from "kysely";
import type { ConversationTotals } from "../../../core/analytics/conversation-totals.ts";
import { attributeKeysOf, entriesOf } from "../../../core/analytics/rollups.ts";
import { add, agentsFrom, inCurrency, NO_SUMS, type RollupTotal } from "../../../core/analytics/sums.ts";
import { groupBy, paged } from "../../../core/collections.ts";
import { judgedByOf } from "../../../core/listing/filter.ts";
import { ALL_MODELS, FIRST_STANDARD, type Overview, type OverviewFilter } from "../../../core/ports/overview.ts";
import type { Db } from "../schema.ts";
import { parseStored } from "./money.ts";

/** Unless one attribute is asked for, no more conversations than this are read. */
const AT_ONCE = 500;

type Within = OverviewFilter & { attribute: { name: string; value: string }; evaluator: string; standard: string };

/** The totals of a conversation that count under a filter, as the rollups have them. */
function totalsUnder(filter: Within, conversation: ConversationTotals, currency: string): RollupTotal[] {
  const { from = "0000", to = "9999", model, evaluator, standard } = filter;
  return entriesOf(conversation).flatMap(({ kind, label, sums, ...entry }) => {
    const isResult =
      ["result", "waste", "count"].includes(kind) &&
      entry.judged_by === judgedByOf(evaluator) &&
      [ALL_MODELS, "rules", entry.evaluator].includes(evaluator) &&
      (entry.standard || FIRST_STANDARD) === standard;
    const isHere = entry.day >= from && entry.day <= to && (!model || entry.model === model);
    return isHere && (isResult || kind === "spend")
      ? { kind, label, ...inCurrency(add(NO_SUMS, sums), entry.currency, currency) }
      : [];
  });
}

/** Results by other attributes, among the conversations that have one. Rollups hold no pairs, so each is read. */
export async function agentsWithin(
  db: Db,
  names: readonly string[],
  filter: Within,
  currency: string,
): Promise<Omit<Overview["agents"], "models">> {
  const { name, value } = filter.attribute;
  const filed = (after: string) => sql`
    select conversation from ${sql.table("filings")}
    where name = ${name} and substr(value, 1, 200) = substr(${value}, 1, 200) and value = ${value}
    and conversation > ${after} order by conversation`;
  const others = names.filter((other) => other !== name || filter.by);
  if (!filter.by && (await sql`${filed("")} limit 1 offset ${AT_ONCE}`.execute(db)).rows.length > 0)
    return { attributes: [], unread: others };

  const sums = new Map<string, RollupTotal & { name: string; value: string }>();
  type Row = { conversation: string; body: string };
  const rows = paged<Row>(AT_ONCE, async (last) => {
    const page = sql<Row>`select conversation, body from ${sql.table("accounts")}
      where conversation in (${filed(last?.conversation ?? "")} limit ${AT_ONCE}) order by conversation`;
    return (await page.execute(db)).rows;
  });
  for await (const { body } of rows) {
    const conversation = parseStored<ConversationTotals>(body);
    const keys = attributeKeysOf(conversation).filter(([other]) => others.includes(other));
    for (const { kind, label, ...more } of totalsUnder(filter, conversation, currency)) {
      for (const [name, value] of keys) {
        const key = JSON.stringify([name, value, kind, label]);
        sums.set(key, { ...add(more, sums.get(key) ?? {}), name, value, kind, label });
      }
    }
  }
  const attributes = [...groupBy(sums.values(), (total) => total.name)]
    .map(([name, own]) => ({ name, values: agentsFrom(own, (total) => total.value) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return { attributes, unread: [] };
}
