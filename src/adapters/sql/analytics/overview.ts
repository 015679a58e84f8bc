import { type RawBuilder, sql } from "kysely";
import { mainModel } from "../../../core/analytics/conversation-totals.ts";
import { ANY, type RollupKey, type RollupKind } from "../../../core/analytics/rollups.ts";
import {
  agentsFrom,
  byCost,
  figuresFrom,
  inCurrency,
  NO_SUMS,
  type RollupTotal,
  resultsOf,
  sumsByLabel,
} from "../../../core/analytics/sums.ts";
import { groupBy } from "../../../core/collections.ts";
import { shownRun } from "../../../core/listing/facets.ts";
import { judgedByOf } from "../../../core/listing/filter.ts";
import type { Listings } from "../../../core/ports/listings.ts";
import { ALL_MODELS, FIRST_STANDARD, type Overview, type OverviewFilter } from "../../../core/ports/overview.ts";
import { variantIn } from "../../../core/run/guidance.ts";
import { inBatches, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";
import { choicesOf, valuesOf } from "./choices.ts";
import { fromStored, type Stored, toStored } from "./money.ts";
import { all, inDays, summed } from "./text-queries.ts";
import { totalsTables } from "./totals.ts";
import { agentsWithin } from "./within.ts";

const SHOWN = 10;
/** An attribute with more values is read only on request, since the time goes with their number. */
const MOST_GROUPS = 300;

type Condition = RawBuilder<unknown>;

function judgedBy(evaluator: string): Condition {
  const kind = sql`judged_by = ${judgedByOf(evaluator)}`;
  return evaluator === ALL_MODELS || evaluator === "rules" ? kind : sql`${kind} and evaluator = ${evaluator}`;
}

const filed = ({ attribute }: OverviewFilter): Condition =>
  sql`attribute = ${attribute?.name ?? ANY} and value = ${attribute?.value ?? ANY}`;

/** Reads the overview from the rollups, whose number goes with days and filters and not with conversations. */
export async function readOverview(db: Db, find: Listings["find"], filter: OverviewFilter): Promise<Overview> {
  const choices = await choicesOf(db);
  const currency = (await totalsTables(db).pricing()).list?.currency ?? "USD";

  async function totals<By extends keyof RollupKey>(by: By, kinds: readonly RollupKind[], where: readonly Condition[]) {
    const groups = sql.raw(`${by}, kind, label, currency`);
    const { rows } = await sql<Stored<RollupTotal> & Pick<RollupKey, By | "currency">>`
      select ${groups}, ${summed(Object.keys(toStored(NO_SUMS)))} from ${sql.table("rollups")}
      where kind in (${sql.join(kinds)}) and ${all([inDays(filter), ...where])} group by ${groups}`.execute(db);
    return rows.map((row) => inCurrency({ ...row, ...fromStored<Stored<RollupTotal>>(row) }, row.currency, currency));
  }

  const ofModel = sql`model = ${filter.model ?? ANY}`;
  const here = [filed(filter), ofModel];
  let evaluator = filter.evaluator;
  for (const name of choices.evaluators.filter((name) => name === ALL_MODELS || judgedByOf(name) === "mixed"))
    if (!evaluator && (await totals("standard", ["result"], [...here, judgedBy(name)])).length > 0) evaluator = name;
  evaluator ??= "rules";
  const standards = (await totals("standard", ["result"], [...here, judgedBy(evaluator)])).map((row) => ({
    ...row,
    label: row.standard || FIRST_STANDARD,
  }));
  const judged = sumsByLabel(standards, "result")
    .map(([standard, { conversations }]) => ({ standard, conversations }))
    .sort((a, b) => b.standard.localeCompare(a.standard, "en", { numeric: true }));
  const inUse = [filter.variant, undefined].flatMap((variant) =>
    judged.filter((one) => variantIn(one.standard) === variant),
  );
  const standard = filter.standard ?? (inUse[0] ?? judged[0])?.standard ?? FIRST_STANDARD;
  const alike = sql`${judgedBy(evaluator)} and standard = ${standard === FIRST_STANDARD ? "" : standard}`;
  const paidFor = filter.evaluator && filter.evaluator !== ALL_MODELS ? [judgedBy(filter.evaluator)] : [];
  const daily = [
    ...(await totals("day", ["spend", "judged", "feedback"], [...here, sql`judged_by = ''`])),
    ...(await totals("day", ["judging"], [...here, ...paidFor])),
    ...(await totals("day", ["result", "waste", "count", "outcome", "conduct"], [...here, alike])),
  ];
  const work = await totals("standard", ["work"], [...here, alike]);
  const codes = await totals("standard", ["code"], [...here, judgedBy(filter.evaluator ?? ALL_MODELS)]);

  async function agents(by: "model" | "value", values: readonly string[], where: readonly Condition[]) {
    const rows = await inBatches(values, async (batch) => {
      const among = [...where, sql`${sql.ref(by)} in (${sql.join(batch)})`];
      return [
        ...(await totals(by, ["result", "waste", "count"], [...among, alike])),
        ...(await totals(by, ["spend"], [...among, sql`judged_by = ''`])),
      ];
    });
    return agentsFrom(rows, (row) => row[by]);
  }

  async function byAttribute(names: readonly string[]): Promise<Omit<Overview["agents"], "models">> {
    const found: Omit<Overview["agents"], "models"> = { attributes: [], unread: [] };
    const most = filter.by ? Number.MAX_SAFE_INTEGER : MOST_GROUPS;
    for (const name of names) {
      const known = await valuesOf(db, "value", sql`attribute = ${name}`, most);
      if (known.length > most) found.unread.push(name);
      const values = known.length > most ? [] : await agents("value", known, [sql`attribute = ${name}`, ofModel]);
      if (values.length > 0) found.attributes.push({ name, values });
    }
    return found;
  }

  const { attribute, model } = filter;
  const names = filter.by ? [filter.by] : (await valuesOf(db, "attribute", sql`1 = 1`)).filter(Boolean);
  const attributes = attribute
    ? await agentsWithin(db, names, { ...filter, attribute, evaluator, standard }, currency)
    : await byAttribute(names);

  const total = figuresFrom(daily);
  return {
    currency,
    evaluator,
    standard,
    otherStandards: judged.filter((other) => other.standard !== standard),
    total,
    days: [...groupBy(daily, ({ day }) => day)]
      .map(([day, own]) => ({ day, ...figuresFrom(own) }))
      .sort((a, b) => a.day.localeCompare(b.day)),
    avoidable: sumsByLabel(work, "work")
      .map(([label, sums]) => ({ label, ...sums }))
      .sort(byCost),
    failureCodes: [...groupBy(codes, ({ standard }) => standard)]
      .flatMap(([taxonomy, own]) =>
        sumsByLabel(own, "code").map(([code, { conversations }]) => ({ taxonomy, code, conversations })),
      )
      .sort((a, b) => b.conversations - a.conversations || a.code.localeCompare(b.code))
      .slice(0, SHOWN),
    ...(await worstOf(db, find, { ...filter, evaluator, standard }, currency)),
    agents: { models: await agents("model", model ? [model] : choices.models, [filed(filter)]), ...attributes },
    choices,
  };
}

async function worstOf(
  db: Db,
  find: Listings["find"],
  { attribute, ...filter }: OverviewFilter & { evaluator: string },
  currency: string,
): Promise<Pick<Overview, "worst" | "troubled">> {
  const attributes = attribute && [[attribute.name, attribute.value] as const];
  const { found, total } = await find({ ...filter, attributes, has: "trouble" }, { sort: "worst", limit: SHOWN });
  const titles = await whereIn(
    db.selectFrom("conversations").select(["id", "title"]),
    "id",
    found.map(({ id }) => id),
  );
  const worst = found.flatMap(({ id, totals }) => {
    const run = shownRun(totals, judgedByOf(filter.evaluator), filter.standard);
    if (!run) return [];
    const ours = (sums = NO_SUMS) => inCurrency(sums, run.currency, currency);
    return {
      conversation: id,
      title: titles.find((row) => row.id === id)?.title ?? undefined,
      run: run.number,
      day: totals.day,
      model: mainModel(totals) || undefined,
      ...resultsOf(ours(run.result), ours(run.waste), run.counts ?? {}),
    };
  });
  return { worst, troubled: total };
}
