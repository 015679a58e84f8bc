import { keeper, memoized } from "../../core/collections.ts";
import { workOf } from "../../core/conversation/talks.ts";
import { digestOf } from "../../core/digest.ts";
import type { Amount } from "../../core/ledger/cost.ts";
import { amountIn, byPlace, costOfAll, type LedgerEntry, ledgerEntriesOf } from "../../core/ledger/entries.ts";
import { type PriceEntry, type PriceList, priceEntryFor, type Rates, ratesFor } from "../../core/ledger/prices.ts";
import { intervalOf } from "../../core/ledger/time.ts";
import { isKnown } from "../../core/ledger/usage.ts";
import type { Stage } from "../../core/ports/judge.ts";
import type { Work } from "./labels.ts";
import { type ConversationOptions, type Judging, judgedTalks } from "./scope.ts";

/** The price entry `key`, which priced some calls of a recorded model. */
export interface PriceFrame {
  t: "price";
  model: string;
  key: string;
  from?: string | undefined;
  currency: string;
  per_million: Rates;
}

/**
 * What some calls cost. In the ledger, `talk`, `loose` and `unattributed` sum to `conversation`. In the close, so do
 * `target`, `shared` times its share, `unassigned` and `unattributed`; `work` and `subtask` cut the same cost other ways.
 */
export interface CostFrame extends Amount {
  t: "cost";
  scope: "conversation" | "talk" | "loose" | "unattributed" | "target" | "shared" | "unassigned" | "work" | "subtask";
  /** The talk or sub-task. */
  id?: string | undefined;
  label?: string | undefined;
  /** Absent from `work` or a `subtask` that served no target. Of a `subtask` that served several, the first. */
  target?: string | undefined;
  work?: Work | undefined;
  /** Whose doing avoidable work was: `main`, a sub-task's id, or `unknown`. */
  cause?: string | undefined;
  share?: number | undefined;
  /** How many of a talk's calls its sub-tasks made. */
  children?: number | undefined;
  /** Unix milliseconds. */
  from?: number | undefined;
  to?: number | undefined;
}

export type LedgerFrame = PriceFrame | CostFrame;

const keptCost = keeper<CostFrame>();
const keptEntries = keeper<LedgerEntry[]>();
const keptTalkEntries = keeper<LedgerEntry[]>();
/** Each run has its own copy of the prices. */
const editionOf = memoized((prices: PriceList) => digestOf(prices));

/** Every model call that a run prices. A window has only those of its talks. */
export const pricedEntries = memoized((context: Judging): readonly LedgerEntry[] => {
  const { conversation, prices } = context;
  const entries = keptEntries([conversation, prices], () =>
    ledgerEntriesOf(conversation, prices, (talk, compute) => keptTalkEntries([talk, editionOf(prices)], compute)),
  );
  if (!context.window) return entries;
  const talks = new Set<unknown>(judgedTalks(context));
  return entries.filter(({ talk }) => talks.has(talk));
});

/** Some of what a run prices, as it is stored. */
export function storedAmount(context: Judging, cost: Amount): Amount {
  return amountIn(pricedEntries(context), cost, context.prices.currency);
}

/** All that `storedAmount` reads of a run. */
export const unitOf = memoized((context: Judging) => [context.prices.currency, pricedEntries(context).length > 0]);

/** Each price that was applied, once for each recorded name that it was applied to. */
function pricesApplied(context: Judging): PriceFrame[] {
  const { prices } = context;
  const applied = new Map<string, Map<Rates, PriceEntry>>();
  for (const { step } of pricedEntries(context)) {
    if (step?.kind !== "model_call" || step.copied || step.model === undefined || !isKnown(step.usage)) continue;
    const price = priceEntryFor(prices, { ...step, usage: step.usage });
    if (!price) continue;
    const own = applied.get(step.model) ?? new Map<Rates, PriceEntry>();
    applied.set(step.model, own.set(ratesFor(price, step.tier) ?? price.per_million, price));
  }
  return [...applied].flatMap(([model, own]) =>
    [...own].map(([per_million, { model: key, from }]): PriceFrame => {
      return { t: "price", model, key, from, currency: prices.currency, per_million };
    }),
  );
}

/** Counts each model call once: under its talk, as loose work, or as unattributed. */
export const ledgerStage: Stage<ConversationOptions, LedgerFrame> = {
  name: "ledger",
  needs: [],
  step(context) {
    const entries = pricedEntries(context);
    const frame = (scope: CostFrame["scope"], own?: readonly LedgerEntry[]): CostFrame => ({
      t: "cost",
      scope,
      ...storedAmount(context, costOfAll(own)),
    });
    const placed = byPlace(entries);
    const talks = judgedTalks(context).map((talk) =>
      keptCost([talk, ...unitOf(context), ...(placed.get(talk) ?? [])], () => ({
        ...frame("talk", placed.get(talk)),
        id: talk.id,
        label: talk.label,
        children: placed.get(talk)?.filter(({ subtask, step }) => subtask && step).length ?? 0,
        ...intervalOf(workOf(talk)),
      })),
    );
    const whole = frame("conversation", entries);
    const rest = (["loose", "unattributed"] as const).map((scope) => frame(scope, placed.get(scope)));
    return {
      frames: [...pricesApplied(context), whole, ...talks, ...rest],
      coverage: {
        talks: talks.length,
        calls: whole.calls,
        calls_without_usage: whole.unknown,
      },
    };
  },
};
