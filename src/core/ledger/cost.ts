import { z } from "zod";
import { distinct } from "../collections.ts";
import { counted } from "../text.ts";
import { addMoney } from "./money.ts";
import { leftOutOf, type PriceList, priceOf } from "./prices.ts";
import { addUsage, type Charges, isKnown, NO_USAGE, Usage } from "./usage.ts";

/**
 * What some model calls cost, with a count of each kind of call that makes it a lower bound: `unpriced` ones have tokens
 * but no price for all that they used, `unknown` ones no usable usage, and `output_unknown` ones never finished. `money` is absent when no call
 * could be priced, or its conversation records none.
 */
export const Amount = z.object({
  calls: z.int(),
  usage: Usage,
  money: z.number().optional(),
  currency: z.string().optional(),
  unpriced: z.int(),
  unknown: z.int(),
  output_unknown: z.int(),
  unrecorded: z.int().optional().describe("Sub-agents that ran, but whose calls were never recorded."),
  unpriced_usage: z
    .array(z.string())
    .optional()
    .describe("What the unpriced calls used that has no price or was not understood, though their model has a price."),
  copied: z
    .int()
    .optional()
    .describe("Calls of a copied history, which count where they were first seen and not here."),
});
export type Amount = z.infer<typeof Amount>;

export interface RecordedCall extends Charges {
  model?: string | undefined;
  time?: string | undefined;
  usage?: Usage | null | undefined;
  unfinished?: boolean | undefined;
  copied?: boolean | undefined;
}

const USAGE_NAMED = 10;

export const NO_AMOUNT: Amount = { calls: 0, usage: NO_USAGE, unpriced: 0, unknown: 0, output_unknown: 0 };

export function costOf(prices: PriceList, call: RecordedCall): Amount {
  const { model, time, usage, unfinished, tier, web_searches, unread } = call;
  if (call.copied) return { ...NO_AMOUNT, money: 0, currency: prices.currency, copied: 1 };
  if (!isKnown(usage)) return { ...NO_AMOUNT, calls: 1, unknown: 1 };
  const priced = { model, time, usage, tier, web_searches, unread };
  const [money, leftOut] = [priceOf(prices, priced), leftOutOf(prices, priced)];
  return {
    calls: 1,
    usage,
    ...(money !== undefined && { money, currency: prices.currency }),
    unpriced: Number(money === undefined || leftOut.length > 0),
    unknown: 0,
    output_unknown: Number(unfinished === true),
    ...(leftOut.length > 0 && { unpriced_usage: leftOut }),
  };
}

/** Amounts in one currency together. `currency` is needed only where none of them may name it. */
export function sumAmounts(
  amounts: readonly Amount[],
  currency = amounts.find((one) => one.currency)?.currency,
): Amount {
  let [calls, unpriced, unknown, outputUnknown, unrecorded, copied, money] = [0, 0, 0, 0, 0, 0, 0];
  let usage = NO_USAGE;
  let leftOut: string[] = [];
  for (const one of amounts) {
    calls += one.calls;
    unpriced += one.unpriced;
    unknown += one.unknown;
    outputUnknown += one.output_unknown;
    unrecorded += one.unrecorded ?? 0;
    copied += one.copied ?? 0;
    money = addMoney(money, one.money ?? 0);
    usage = addUsage(usage, one.usage);
    if (one.unpriced_usage) leftOut = distinct([...leftOut, ...one.unpriced_usage]).slice(0, USAGE_NAMED);
  }
  const priced = money > 0 || calls > unpriced + unknown || unpriced + unknown + unrecorded === 0;
  return {
    calls,
    usage,
    ...(priced && { money, currency }),
    unpriced,
    unknown,
    output_unknown: outputUnknown,
    ...(unrecorded > 0 && { unrecorded }),
    ...(leftOut.length > 0 && { unpriced_usage: leftOut }),
    ...(copied > 0 && { copied }),
  };
}

/** Whether the true cost may be higher, so that a report must say "at least". */
export function isLowerBound(amount: Amount): boolean {
  return amount.unpriced + amount.unknown + amount.output_unknown + (amount.unrecorded ?? 0) > 0;
}

/** Why the cost of calls to models that have a price is a lower bound, if it is. */
export function unpricedUsageNote({ unpriced_usage: names = [] }: Amount): string | false {
  return names.length > 0 && `Not in the cost, for want of a price or of a known meaning: ${names.join(", ")}.`;
}

/** Why some of a conversation's calls cost it nothing, if they do. */
export function copiedNote({ copied = 0 }: Amount): string | false {
  return copied > 0 && `Not counted again: ${counted(copied, "call")} of a history that was copied.`;
}
