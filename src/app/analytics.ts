import { giveWay, repeat } from "../adapters/loop.ts";
import { CHANGE_BATCH, countNextChanges, lockTotals } from "../consumers/analytics/analytics.ts";
import type { Running } from "../consumers/roles.ts";
import { inEachSpace } from "../consumers/services.ts";
import { spendLinesOf, spendOf } from "../core/analytics/spend.ts";
import { type AnalyticsRow, rowKeyOf, type TableName } from "../core/analytics/tables.ts";
import { distinct, paged } from "../core/collections.ts";
import { digestOf } from "../core/digest.ts";
import { choosePrices } from "../core/ledger/choose-prices.ts";
import type { Days, Dimension } from "../core/ports/analytics.ts";
import type { Overview, OverviewFilter } from "../core/ports/overview.ts";
import type { Assize } from "./open.ts";

/** A conversation that grows fast is counted once in this time, not once a round. */
const COUNT_PAUSE_MS = 2000;
const SMALL_BATCH = 50;
const ROWS_AT_ONCE = 1000;

/**
 * Makes the configured price file the store's, if it is not already. Having none changes nothing unless `forced`, so
 * that a command run without the installation's configuration cannot reprice it.
 */
export async function adoptPrices({ store, config: { prices } }: Assize, forced = false): Promise<void> {
  if (!forced && (!prices || digestOf(prices) === digestOf((await store.totals.pricing()).list ?? null))) return;
  await store.transaction(async (tx) => {
    await lockTotals(tx);
    await tx.totals.reprice(prices);
  });
}

/** Counts all that had been stored when it was called. */
export async function catchUp(assize: Assize, signal?: AbortSignal): Promise<void> {
  await adoptPrices(assize);
  const last = (await assize.store.totals.lastChange()) ?? 0;
  for (let more = last > 0; more; ) {
    signal?.throwIfAborted();
    const counted = await countNextChanges(assize);
    more = counted.length === CHANGE_BATCH && counted.every((id) => id < last);
  }
}

/** Keeps the figures up to date. */
export async function startAnalytics(assize: Assize): Promise<Running> {
  await adoptPrices(assize);
  // SQLite holds the process for a whole batch, and with it the worker's calls.
  const limit = assize.config.store ? CHANGE_BATCH : SMALL_BATCH;
  async function turn(): Promise<boolean> {
    await giveWay();
    const spaces = await assize.store.spaces.withChanges();
    const counted = await inEachSpace(assize, spaces, (own) => countNextChanges(own, { limit }));
    return counted.flat().length >= limit;
  }
  return repeat(turn, COUNT_PAUSE_MS, assize.log, "the figures could not be brought up to date");
}

/** The overview, with the latest changes in it unless there is a backlog of them. */
export async function overviewOf(assize: Assize, filter: OverviewFilter = {}): Promise<Overview> {
  await countNextChanges(assize);
  return assize.store.analytics.overview({ ...filter, variant: assize.specs.variantInUse(assize.policies) });
}

/** What the filters of the overview and the list can be set to. */
export const overviewChoices = ({ store }: Assize): Promise<Overview["choices"]> => store.analytics.choices();

/** Some rows of a table. The first page has the latest changes in it, unless there is a backlog of them. */
export async function tablePage(
  assize: Assize,
  table: TableName,
  page: Days & { after: AnalyticsRow[string][] | undefined; limit: number },
): Promise<AnalyticsRow[]> {
  if (!page.after) await countNextChanges(assize);
  return assize.store.analytics.rows(table, page);
}

/** All of a table, read a page at a time. */
export function streamTable(
  { store }: Assize,
  table: TableName,
  days: Days = {},
  signal?: AbortSignal,
): AsyncGenerator<AnalyticsRow> {
  return paged<AnalyticsRow>(ROWS_AT_ONCE, (last) => {
    signal?.throwIfAborted();
    return store.analytics.rows(table, { ...days, after: last && rowKeyOf(table, last), limit: ROWS_AT_ONCE });
  });
}

/** What spend can be grouped by, beside attributes. */
export const SPEND_DIMENSIONS = ["model", "day", "month", "conversation"] as const;

/** What the agents cost, in groups, and how many conversations have rounds that a gap keeps from being counted. */
export async function spendReport(assize: Assize, by: string[], { from, to }: Days) {
  const groups = await assize.store.analytics.spend(by.map(dimensionOf), { from, to });
  const { list } = await assize.store.totals.pricing();
  const { source, currency } = await choosePrices(list, () => []);
  const lines = spendLinesOf(groups, by, currency);
  const records = await assize.store.conversations.get(
    distinct(lines.flatMap(({ group }) => group.conversation ?? [])),
  );
  const titles = new Map(records.map(({ id, title }) => [id, title]));
  const rows = lines.map((line) => ({ ...line, title: titles.get(line.group.conversation ?? "") }));
  const report = { by, from, to, prices: source, rows, total: spendOf(groups, currency) };
  const { gaps } = await assize.store.backlog();
  return { report, gaps };
}

function dimensionOf(name: string): Dimension {
  return SPEND_DIMENSIONS.find((builtIn) => builtIn === name) ?? { attribute: name.replace(/^attribute:/, "") };
}
