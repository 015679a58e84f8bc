import { isDeepStrictEqual } from "node:util";
import type { Config } from "../config/config.ts";
import { announceOrders } from "../consumers/orders.ts";
import { inEachSpace } from "../consumers/services.ts";
import { type Budget, budgetIdOf, DAY_MS } from "../core/budgets/budget.ts";
import { costliestModel, isPriced } from "../core/budgets/tariff.ts";
import { balanceOf, exhaustedIn, usageAt } from "../core/budgets/usage.ts";
import { choosePrices } from "../core/ledger/choose-prices.ts";
import type { Policy } from "../core/policies/policy.ts";
import { isoTime } from "../core/run/run.ts";
import type { EvaluatorSettings } from "../core/run/spec.ts";
import type { Assize } from "./open.ts";

/** Any others ask again by their own timers. */
const WOKEN_BY_A_CHANGE = 1000;

/** Where one budget stands today. */
export type BudgetStatus = Awaited<ReturnType<typeof budgetStatuses>>[number];

/** A budget as it is written, with who spends it. */
interface Written extends Budget {
  path: (string | number)[];
  spenders: Pick<EvaluatorSettings, "name" | "model">[];
}

/** The configured budgets. Money that could not be counted would be no limit, so a model with no price is a mistake. */
export async function resolveBudgets(config: Config, policies: readonly Policy[], now: number): Promise<Budget[]> {
  const written = writtenIn(config, policies);
  const inMoney = written.filter(({ limits }) => limits.money !== undefined);
  if (inMoney.length === 0) return written;
  const prices = await choosePrices(config.prices, () => inMoney.flatMap(({ spenders }) => spenders));
  const standIn = config.prices && costliestModel(config.prices);

  for (const { path, spenders } of inMoney) {
    const unpriced = spenders.find(({ model = standIn }) => !isPriced(prices, model, isoTime(now)));
    if (!unpriced) continue;
    const cause = unpriced.model
      ? `the model "${unpriced.model}" has no price in ${prices.source}. Give it one under judge.pricing`
      : `the evaluator "${unpriced.name}" names no model, and so has no price. Name its model`;
    throw config.fault([...path, "budget", "per_day"], `is in money, but ${cause}, or use tokens_per_day.`);
  }
  return written.map((budget) => (inMoney.includes(budget) ? { ...budget, prices, standIn } : budget));
}

function writtenIn(config: Config, policies: readonly Policy[]): Written[] {
  const ofPolicies = policies.flatMap(({ name, budget = [], spec }, index): Written[] => {
    const spenders = Object.values(spec.plan).flatMap(({ evaluator }) => (evaluator.kind === "rules" ? [] : evaluator));
    return budget.map((one) => ({ of: "policy", name, ...one, path: ["policies", index], spenders }));
  });
  const ofEvaluators = Object.entries(config.judge.evaluators).flatMap(([name, { budget = [], model }]): Written[] =>
    budget.map((one) => ({
      of: "evaluator",
      name,
      ...one,
      path: ["judge", "evaluators", name],
      spenders: [{ name, model }],
    })),
  );
  return [...ofPolicies, ...ofEvaluators];
}

/** Has the orders that wait for a budget ask again, if that has changed or gone since `before`. */
export async function wakeDeferred(assize: Assize, before: readonly Budget[]): Promise<void> {
  const limitsNow = new Map(assize.budgets.map((budget) => [budgetIdOf(budget), budget.limits]));
  const changed = before.filter((budget) => !isDeepStrictEqual(budget.limits, limitsNow.get(budgetIdOf(budget))));
  await wakeOrdersOf(assize, changed.map(budgetIdOf));
}

/** At a start, has the orders ask again that wait for a budget with room: it may have been raised while nothing ran. */
export async function wakeAffordable(assize: Assize): Promise<void> {
  const withRoom = (await budgetStatuses(assize)).flatMap(({ budget, exhausted }) => (exhausted ? [] : budget));
  await wakeOrdersOf(assize, withRoom);
}

async function wakeOrdersOf(assize: Assize, budgets: readonly string[]): Promise<void> {
  for (const budget of budgets) {
    await inEachSpace(assize, await assize.store.spaces.withDeferred(budget, WOKEN_BY_A_CHANGE), ({ store }) =>
      store.transaction(async (tx) =>
        announceOrders(tx, await tx.budgets.deferred({ budget, limit: WOKEN_BY_A_CHANGE })),
      ),
    );
  }
}

/** What is used of each budget, and what waits for it. */
export async function budgetStatuses({ store, budgets, clock }: Assize) {
  if (budgets.length === 0) return [];
  const [stored, deferred] = [await store.budgets.usage(budgets.map(budgetIdOf)), await store.budgets.deferredCounts()];
  const now = clock.now();
  return budgets.map((budget) => {
    const usage = usageAt(stored.get(budgetIdOf(budget)), now);
    const balance = balanceOf(usage, now);
    const unit = exhaustedIn(budget, usage, now);
    const isSomeLeft = unit && balance.spent[unit] < (budget.limits[unit] ?? 0);
    return {
      budget: budgetIdOf(budget),
      currency: budget.prices?.currency,
      limits: budget.limits,
      ...balance,
      exhausted: unit !== undefined,
      lacking: isSomeLeft && usage.lacking ? { unit, amount: usage.lacking[unit] } : undefined,
      resets: isoTime(usage.day + DAY_MS),
      deferred: deferred.get(budgetIdOf(budget)) ?? 0,
    };
  });
}
