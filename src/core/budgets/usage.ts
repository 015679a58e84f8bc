import {
  type Budget,
  DAY_MS,
  NOTHING,
  type Quantities,
  quantitiesBy,
  startOfDay,
  sumQuantities,
  UNITS,
  type Unit,
  unitOver,
} from "./budget.ts";

/** What an attempt has set aside. If its worker never settles, it counts as spent from `until` on. */
export interface Reservation {
  amounts: Quantities;
  until: number;
}

/** What has been used of one budget today. It is stored as JSON. */
export interface BudgetUsage {
  /** When its day began. */
  day: number;
  spent: Quantities;
  /** By attempt. */
  reservations: Record<string, Reservation>;
  /** What a call last needed when the day had too little left. No run opens until that much is there. */
  lacking?: Quantities | undefined;
  /** How many of its runs are open, and when one last opened or closed. */
  open: { runs: number; at: number };
  /** What its runs have lately cost. */
  typical?: Quantities | undefined;
}

export interface BudgetWithUsage {
  budget: Budget;
  usage: BudgetUsage;
}

/** Why something may not start. `busy` passes when work in hand ends, and `spent` when the day does. */
export interface Shortage {
  kind: "busy" | "spent";
  unit: Unit;
}

/** So many runs may be open before any has shown what one costs. */
const FIRST_RUNS = 4;
/** Runs that stay open this long may have lost their process, and no longer keep others out. */
const STALE_MS = 10 * 60_000;
const WEIGHT_OF_A_RUN = 0.2;
/** Work that waits for tomorrow looks again this often, in case its budget has been raised. */
const RECHECK_MS = 15 * 60_000;

/** When work that found a budget used up should ask again. */
export function recheckAt(now: number): number {
  return Math.min(now + RECHECK_MS, startOfDay(now) + DAY_MS);
}

/** A usage as it stands now. Reservations last into a new day, since their calls are settled there. */
export function usageAt(stored: BudgetUsage | undefined, now: number): BudgetUsage {
  const day = startOfDay(now);
  if (!stored) return { day, spent: NOTHING, reservations: {}, open: { runs: 0, at: now } };
  // A process whose clock is behind must not bring yesterday back.
  if (stored.day >= day) return stored;
  const live = Object.entries(stored.reservations).filter(([, { until }]) => until > now);
  return { ...stored, day, spent: NOTHING, reservations: Object.fromEntries(live), lacking: undefined };
}

/** What is gone, expired reservations included, and what attempts in flight have set aside. */
export function balanceOf(
  { spent, reservations }: BudgetUsage,
  now: number,
): { spent: Quantities; reserved: Quantities } {
  const those = (expired: boolean) =>
    Object.values(reservations).flatMap(({ amounts, until }) => (until <= now === expired ? amounts : []));
  return { spent: sumQuantities([spent, ...those(true)]), reserved: sumQuantities(those(false)) };
}

/** Why so much cannot be reserved now, if it cannot. */
export function shortageFor(budget: Budget, usage: BudgetUsage, wanted: Quantities, now: number): Shortage | undefined {
  const { spent, reserved } = balanceOf(usage, now);
  const gone = unitOver(budget, { ...sumQuantities([spent, wanted]), runs: 0 });
  if (gone) return { kind: "spent", unit: gone };
  const held = unitOver(budget, { ...sumQuantities([spent, reserved, wanted]), runs: 0 });
  return held && { kind: "busy", unit: held };
}

export function reserve(usage: BudgetUsage, attempt: string, reservation: Reservation): BudgetUsage {
  return { ...usage, reservations: { ...usage.reservations, [attempt]: reservation } };
}

/** The usage with what an attempt used in place of what it had reserved. */
export function settle(usage: BudgetUsage, attempt: string, used: Quantities): BudgetUsage {
  const { [attempt]: _settled, ...reservations } = usage.reservations;
  return { ...usage, reservations, spent: sumQuantities([usage.spent, used]) };
}

/** The unit in which a budget has too little left for another run today, if any. */
export function exhaustedIn(budget: Budget, usage: BudgetUsage, now: number): Unit | undefined {
  const { spent } = balanceOf(usage, now);
  const { lacking = NOTHING } = usage;
  // What was lacking under a larger budget may be more than the whole of this one, and must not shut it.
  const needed = unitOver(budget, lacking) ? spent : sumQuantities([spent, lacking]);
  return (
    UNITS.find((unit) => spent[unit] >= (budget.limits[unit] ?? Number.POSITIVE_INFINITY)) ?? unitOver(budget, needed)
  );
}

/**
 * Why no run may open now, if none may. Only as many are open as the rest of the day is likely to pay for: a backlog
 * let in at once would spend the day on first stages, and finish nothing.
 */
export function shortageForRun(budget: Budget, usage: BudgetUsage, now: number): Shortage | undefined {
  const gone = exhaustedIn(budget, usage, now);
  if (gone) return { kind: "spent", unit: gone };
  const [open, { typical }] = [openRuns(usage, now), usage];
  if (open < (typical ? 1 : FIRST_RUNS)) return undefined;
  const { spent } = balanceOf(usage, now);
  const likely = quantitiesBy((unit) => spent[unit] + (open + 1) * (typical?.[unit] ?? Number.POSITIVE_INFINITY));
  const unit = unitOver(budget, { ...likely, runs: 0 });
  return unit && { kind: "busy", unit };
}

export function runOpened(usage: BudgetUsage, now: number): BudgetUsage {
  const spent = { ...usage.spent, runs: usage.spent.runs + 1 };
  return { ...usage, spent, open: { runs: openRuns(usage, now) + 1, at: now } };
}

/** The usage once a run that cost so much has closed. */
export function runClosed(usage: BudgetUsage, cost: Quantities, now: number): BudgetUsage {
  const { typical = cost } = usage;
  return {
    ...usage,
    open: { runs: Math.max(0, openRuns(usage, now) - 1), at: now },
    typical: quantitiesBy((unit) => typical[unit] + WEIGHT_OF_A_RUN * (cost[unit] - typical[unit])),
  };
}

function openRuns({ open }: BudgetUsage, now: number): number {
  return now - open.at < STALE_MS ? open.runs : 0;
}
