import { sumOf } from "../collections.ts";
import { addMoney } from "../ledger/money.ts";
import type { PriceList } from "../ledger/prices.ts";
import type { Order } from "../run/run.ts";
import { evaluatorsOf, queueOf } from "../run/spec.ts";

/** What a budget can limit. */
export const UNITS = ["money", "tokens", "runs"] as const;
export type Unit = (typeof UNITS)[number];

export type Quantities = Record<Unit, number>;

export const NOTHING: Quantities = { money: 0, tokens: 0, runs: 0 };

/** The most that a policy or an evaluator may use in a day, in all processes together. */
export interface Budget {
  of: "policy" | "evaluator";
  name: string;
  /** The only space that draws on it. Absent: all do, together. */
  space?: string | undefined;
  limits: Partial<Record<Unit, number | undefined>>;
  /** What money is counted by, whatever prices a run pins. Only a budget in money has them. */
  prices?: PriceList | undefined;
  /** The model that an agent CLI is charged as, if it names none. */
  standIn?: string | undefined;
}

export const DAY_MS = 24 * 60 * 60 * 1000;

/** When the day that holds a time began. Days are UTC's, so that all processes agree. */
export function startOfDay(time: number): number {
  return time - (time % DAY_MS);
}

/** What a budget is kept under and called: `policy growth`, or `evaluator haiku in payments`. */
export function budgetIdOf({ of, name, space }: Pick<Budget, "of" | "name" | "space">): string {
  return space ? `${of} ${name} in ${space}` : `${of} ${name}`;
}

/** The budgets that a run draws on or, given a queue, those that its calls there do. */
export function budgetsOf(
  budgets: readonly Budget[],
  { spec, trigger }: Pick<Order, "spec" | "trigger">,
  queue?: string,
): Budget[] {
  const queues = queue ? [queue] : evaluatorsOf(spec).map(queueOf);
  return budgets.filter(({ of, name }) => (of === "policy" ? name === trigger.policy : queues.includes(name)));
}

/** Whether a budget is that of an evaluator which answers only stages that the run can do without. */
export function isOptionalFor({ plan }: Order["spec"], { of, name }: Budget): boolean {
  return (
    of !== "policy" && Object.values(plan).every(({ evaluator, optional }) => optional || queueOf(evaluator) !== name)
  );
}

/** Whether a budget limits what calls consume, and not only how many runs open. */
export function limitsSpend({ limits }: Budget): boolean {
  return limits.money !== undefined || limits.tokens !== undefined;
}

/** The first unit in which some amounts are more than a budget allows. */
export function unitOver({ limits }: Budget, amounts: Quantities): Unit | undefined {
  return UNITS.find((unit) => amounts[unit] > (limits[unit] ?? Number.POSITIVE_INFINITY));
}

/** Quantities worked out a unit at a time. */
export function quantitiesBy(amountOf: (unit: Unit) => number): Quantities {
  return { money: amountOf("money"), tokens: amountOf("tokens"), runs: amountOf("runs") };
}

export function sumQuantities(all: readonly Quantities[]): Quantities {
  const money = all.reduce((sum, one) => addMoney(sum, one.money), 0);
  return { money, tokens: sumOf(all, (one) => one.tokens), runs: sumOf(all, (one) => one.runs) };
}

/** An amount with its unit, as a message gives it. */
export function quantityText({ prices }: Budget, unit: Unit, amount: number): string {
  const figure = amount.toLocaleString("en", { maximumFractionDigits: 4 });
  return `${figure} ${unit === "money" ? prices?.currency : amount === 1 ? unit.slice(0, -1) : unit}`;
}

/** A budget with one of its limits, as a message names it. */
export function budgetLimitText(budget: Budget, unit: Unit): string {
  return `the budget of ${budgetIdOf(budget)} (${quantityText(budget, unit, budget.limits[unit] ?? 0)} a day)`;
}
