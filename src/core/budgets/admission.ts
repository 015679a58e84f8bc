import { totalTokens } from "../ledger/usage.ts";
import type { Deferral } from "../ports/operations.ts";
import type { PlacedOrder } from "../ports/store.ts";
import type { StageRecord } from "../run/record.ts";
import { isoTime, type Run } from "../run/run.ts";
import { queueOf } from "../run/spec.ts";
import {
  type Budget,
  budgetIdOf,
  budgetLimitText,
  DAY_MS,
  isOptionalFor,
  NOTHING,
  type Quantities,
  sumQuantities,
  unitOver,
} from "./budget.ts";
import { type BudgetWithUsage, recheckAt, shortageForRun } from "./usage.ts";

/** An order that waits for open runs is woken when one closes. This is for when none does. */
const BUSY_RECHECK_MS = 60_000;

/** What becomes of an order under its budgets. */
export type Admission =
  { type: "admitted" } | { type: "refused"; refusal: string } | { type: "deferred"; deferral: Deferral; dueAt: number };

/** Whether an order's run may open now. A person who is waiting is refused instead of deferred, and only by a spent budget. */
export function admissionOf(order: PlacedOrder, budgets: readonly BudgetWithUsage[], now: number): Admission {
  const shortages = budgets.flatMap(({ budget, usage }) => {
    const shortage = !isOptionalFor(order.spec, budget) && shortageForRun(budget, usage, now);
    return shortage ? { ...shortage, budget, until: shortage.kind === "spent" ? usage.day + DAY_MS : undefined } : [];
  });
  const isByHand = order.trigger.by === "hand";
  const shortage = shortages.find(({ kind }) => kind === "spent") ?? (isByHand ? undefined : shortages[0]);
  if (!shortage) return { type: "admitted" };

  const { unit, budget, until } = shortage;
  const why = `${budgetLimitText(budget, unit)} ${until ? `is used up until ${isoTime(until)}` : "may all be needed by the runs that are open"}`;
  if (isByHand) return { type: "refused", refusal: `"${order.conversation}" was not judged: ${why}` };
  return {
    type: "deferred",
    deferral: { budget: budgetIdOf(budget), since: order.deferral?.since ?? now, until, why },
    dueAt: until ? recheckAt(now) : now + BUSY_RECHECK_MS,
  };
}

/** By evaluator, why a run that opens now must do without its optional stages. */
export function unfundedOf({ spec }: Pick<Run, "spec">, budgets: readonly BudgetWithUsage[]): Run["unfunded"] {
  const spent = budgets.flatMap(({ budget, usage }) => {
    // Money and tokens are checked at each request, so that an answer which can be reused still is.
    if (!isOptionalFor(spec, budget) || !unitOver(budget, { ...NOTHING, runs: usage.spent.runs + 1 })) return [];
    return [[budget.name, `${budgetLimitText(budget, "runs")} is used up until ${isoTime(usage.day + DAY_MS)}`]];
  });
  return spent.length > 0 ? Object.fromEntries(spent) : undefined;
}

/** What a run's stages took from one budget. */
export function costTo({ of, name }: Budget, stages: readonly StageRecord[]): Quantities {
  const own = stages.filter(({ evaluator }) => of === "policy" || queueOf({ name: evaluator }) === name);
  return sumQuantities(
    own.flatMap(({ cost }) => (cost ? { money: cost.money ?? 0, tokens: totalTokens(cost.usage), runs: 0 } : [])),
  );
}
