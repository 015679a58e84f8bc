import { type Attempt, failedAttempt, type Spend } from "../run/call.ts";
import { isoTime, type Run } from "../run/run.ts";
import type { EvaluatorSettings } from "../run/spec.ts";
import {
  type Budget,
  budgetLimitText,
  DAY_MS,
  isOptionalFor,
  type Quantities,
  quantitiesBy,
  quantityText,
  unitOver,
} from "./budget.ts";
import { isPriced } from "./tariff.ts";
import { type BudgetWithUsage, recheckAt, reserve, type Shortage, shortageFor } from "./usage.ts";

/** After this a run waits for no budget, so that every run still closes. */
const LONGEST_WAIT_MS = 7 * DAY_MS;

/** Why a request may not go. `never`: waiting would not help. */
export interface BudgetRefusal {
  kind: Shortage["kind"] | "never";
  why: string;
  /** The one that is short. */
  budget?: Budget;
}

export interface RequestToReserve {
  /** What its reservation is kept under. */
  id: string;
  /** The most that it can take. */
  bound: Quantities;
  /** What its attempt has used, and what earlier attempts of its call did. */
  used: Quantities;
  earlier: Quantities;
  /** When its reservation counts as spent, if nobody has settled it. */
  until: number;
}

/** Why no day could pay for a call that needs so much, if none could. */
export function unaffordable(
  budgets: readonly Budget[],
  { name, model }: Pick<EvaluatorSettings, "name" | "model">,
  needed: Quantities,
  now: number,
): BudgetRefusal | undefined {
  for (const budget of budgets) {
    if (budget.prices && !isPriced(budget.prices, model ?? budget.standIn, isoTime(now)))
      return { kind: "never", why: `${name} has no price, so ${budgetLimitText(budget, "money")} cannot count it` };
    const unit = unitOver(budget, needed);
    if (!unit) continue;
    const why = `one call may need ${quantityText(budget, unit, needed[unit])}, which is more than ${budgetLimitText(budget, unit)}`;
    return { kind: "never", why: `${why}; raise the budget, or lower the evaluator's max_tokens` };
  }
  return undefined;
}

/** Reserves in all budgets or in none: a request that is refused holds nothing, so no two wait for each other. */
export function reserveRequest(
  budgets: readonly BudgetWithUsage[],
  request: RequestToReserve,
  now: number,
): { budgets: BudgetWithUsage[]; refusal: BudgetRefusal | undefined } {
  const shortages = budgets.flatMap(({ budget, usage }) => {
    const shortage = shortageFor(budget, usage, wantedOf(budget, request), now);
    return shortage ? { ...shortage, budget, until: isoTime(usage.day + DAY_MS) } : [];
  });
  const worst = shortages.find(({ kind }) => kind === "spent") ?? shortages[0];
  return {
    budgets: budgets.map(({ budget, usage }) => {
      const amounts = wantedOf(budget, request);
      if (!worst) return { budget, usage: reserve(usage, request.id, { amounts, until: request.until }) };
      return {
        budget,
        usage: worst.kind === "spent" && worst.budget === budget ? { ...usage, lacking: amounts } : usage,
      };
    }),
    refusal: worst && {
      kind: worst.kind,
      budget: worst.budget,
      why: `${budgetLimitText(worst.budget, worst.unit)} is used up until ${worst.until}`,
    },
  };
}

/** What an attempt comes to when a budget has stopped it. A person who is waiting is told at once, and an optional stage holds up no run. */
export function refusedAttempt(
  { kind, why, budget }: BudgetRefusal,
  { spec, trigger, openedAt }: Pick<Run, "spec" | "trigger" | "openedAt">,
  spend: Spend,
  now: number,
): Attempt {
  if (kind === "busy") return { type: "handed-back", until: now, spend };
  const isOptional = budget !== undefined && isOptionalFor(spec, budget);
  if (kind === "never" || isOptional || trigger.by === "hand" || now > openedAt + LONGEST_WAIT_MS)
    return { ...failedAttempt({ code: "budget", message: why }), spend };
  return { type: "handed-back", until: recheckAt(now), spend, overBudget: why };
}

/** What earlier attempts used is reserved too, so that a call that was cut off does not start again in vain. */
function wantedOf({ limits }: Budget, { bound, used, earlier }: RequestToReserve): Quantities {
  return quantitiesBy((unit) => {
    const needed = Math.min(earlier[unit] + bound[unit], limits[unit] ?? Number.POSITIVE_INFINITY);
    return Math.max(bound[unit], needed - used[unit]);
  });
}
