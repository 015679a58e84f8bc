import type { Sums } from "./analytics/sums.ts";
import { isAtLeast, moneyOf } from "./analytics/sums.ts";
import { type Amount, isLowerBound } from "./ledger/cost.ts";
import { totalTokens } from "./ledger/usage.ts";

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

/** A count at a glance: `1.23M`. */
export function compactText(count: number): string {
  return compact.format(count);
}

/** Money to the cent, or to two figures when it is less than a cent. */
export function moneyText(money: number, currency: string): string {
  const digits =
    money > 0 && money < 0.01
      ? { maximumSignificantDigits: 2 }
      : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return /^[A-Z]{3}$/.test(currency)
    ? money.toLocaleString("en-US", { style: "currency", currency, ...digits })
    : `${money.toLocaleString("en-US", digits)} ${currency.replace(/\p{C}/gu, "")}`;
}

/** An amount in money where it has any, else in tokens. It says "at least" when some of it is not known. */
export function amountText(amount: Amount): string {
  const tokens = totalTokens(amount.usage);
  if (amount.money !== undefined && amount.currency)
    return `${isLowerBound(amount) ? "at least " : ""}${moneyText(amount.money, amount.currency)}`;
  if (tokens === 0 && (amount.unknown > 0 || amount.unrecorded || amount.calls === 0)) return "unknown";
  return `${isLowerBound({ ...amount, unpriced: 0 }) ? "at least " : ""}${compactText(tokens)} tokens`;
}

/** A share from 0 to 1. One that is neither none nor all is never rounded to look so. */
export function percentText(share: number): string {
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** A length of time in its two largest units. */
export function durationText(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
}

/** A moment to the minute, in the local zone. */
export function timeText(time: number | string): string {
  return new Date(time).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });
}

/** A score from 0 to 1 as the whole number out of 100 that reports show. Only all or nothing shows as 100 or 0. */
export function points(score: number): number {
  return score > 0 && score < 1 ? Math.min(Math.max(Math.round(score * 100), 1), 99) : score * 100;
}

/** An amount where there is little room, with `≥` for "at least". */
export function briefAmount(amount: Amount): string {
  return amountText(amount).replace("at least ", "≥");
}

/** A cost in money where it has any, else in tokens. `bound` goes before one that may be higher. */
export function costText(
  cost: { money?: number | undefined; currency: string; tokens: number; at_least: boolean } | undefined,
  bound = "≥",
): string {
  if (!cost) return "–";
  if (cost.money === undefined) return cost.tokens === 0 ? "Unknown" : `${compactText(cost.tokens)} tokens`;
  return (cost.at_least ? bound : "") + moneyText(cost.money, cost.currency);
}

/** The same of figures that were added up. */
export function sumsText(sums: Sums, currency: string, bound?: string): string {
  return costText({ money: moneyOf(sums), currency, tokens: sums.tokens, at_least: isAtLeast(sums) }, bound);
}
