import { groupBy } from "../collections.ts";
import type { Round } from "../conversation/round.ts";
import { derivedId } from "../digest.ts";
import { type Amount, costOf, type RecordedCall } from "../ledger/cost.ts";
import type { PriceList } from "../ledger/prices.ts";
import { NO_USAGE } from "../ledger/usage.ts";
import type { SpendGroup } from "../ports/analytics.ts";
import type { JudgedBy, RunFigures } from "./run-figures.ts";
import { add, costShare, dayOf, indexableName, moneyOf, NO_SUMS, sumsOf } from "./sums.ts";

/** A model call that stands in a conversation. */
export interface DatedCall extends RecordedCall {
  /** Names its step, across all conversations. */
  key: string;
  /** The round that last changed it. */
  round: number;
  day: string;
}

/** The same, with what it added to the spend, so that exactly that can be taken away. */
export interface BilledCall extends DatedCall {
  billed: Billed;
  /** Whose counted runs give a verdict on its work. 0.1.0 did not store this. */
  judgedBy?: JudgedBy[];
}

export const NOT_BILLED = {
  calls: 0,
  tokens_in: 0,
  tokens_out: 0,
  tokens_cache_read: 0,
  tokens_cache_write: 0,
  tokens: 0,
  money: 0,
  /** Calls with a usage but no price. */
  unpriced: 0,
  /** Calls with no usage. */
  unknown: 0,
  /** Calls that were not seen to end. */
  output_unknown: 0,
};

/** What some model calls used and cost. */
export type Billed = typeof NOT_BILLED;

/** What a conversation spent on one day with one model, and the part of it that went on targets with a verdict. */
export interface Spent {
  day: string;
  /** Empty for calls that name none. */
  model: string;
  all: Billed;
  judged: Billed;
}

/** What later rounds do to a conversation's model calls. */
export class CallChanges {
  /** By step id: the call that the step now is, or nothing if it is gone, a copy or of another kind. */
  readonly #steps = new Map<string, Omit<DatedCall, "key"> | undefined>();

  constructor(
    private readonly conversation: string,
    /** The day of the latest step that has a time. */
    public day: string | undefined,
    /** For calls before which no step has a time. */
    private readonly storedOn: string,
  ) {}

  /** Takes in the next round, as the fold does. */
  take(round: number, { removed = [], steps }: Round): void {
    for (const id of removed) this.#steps.set(id, undefined);
    for (const step of steps) {
      // Feedback may come weeks after the work, and does not move its results to another day.
      const own = step.kind === "feedback" ? undefined : step.time && dayOf(step.time);
      if (own && own > (this.day ?? "")) this.day = own;
      if (step.kind !== "model_call" || step.copied) {
        this.#steps.set(step.id, undefined);
        continue;
      }
      const { model, time, usage, unfinished, tier, web_searches, unread } = step;
      const day = own ?? this.day ?? this.storedOn;
      this.#steps.set(step.id, { round, day, model, time, usage, unfinished, tier, web_searches, unread });
    }
  }

  /** Passes over a round that is counted already. What it says of a step stands over an earlier round that came late. */
  pass({ removed = [], steps }: Round): void {
    for (const id of [...removed, ...steps.map(({ id }) => id)]) this.#steps.delete(id);
  }

  /** The keys of the calls that no longer stand as they were, if they ever did. */
  get outdated(): string[] {
    return [...this.#steps.keys()].map((id) => derivedId(this.conversation, id));
  }

  /** The calls that are new or changed. */
  get calls(): DatedCall[] {
    return [...this.#steps].flatMap(([id, call]) => (call ? { ...call, key: derivedId(this.conversation, id) } : []));
  }
}

/** A call at some prices. */
export function bill(call: DatedCall, prices: PriceList): BilledCall {
  const amount = costOf(prices, call);
  const { tokens, money, unpriced } = sumsOf(amount);
  const unknown = tokens === 0 ? unpriced - amount.unpriced : 0;
  const usage = tokens === 0 ? NO_USAGE : amount.usage;
  const billed = {
    calls: 1,
    tokens_in: usage.in,
    tokens_out: usage.out,
    tokens_cache_read: usage.cache_read,
    tokens_cache_write: usage.cache_write,
    tokens,
    money,
    unpriced: amount.unpriced,
    unknown,
    output_unknown: amount.output_unknown,
  };
  return { judgedBy: [], ...call, billed };
}

/** Calls as they stand once a run has taken the place of the last of its kind. A call changed since its head is not judged. */
export function withVerdicts(
  conversation: string,
  calls: readonly BilledCall[],
  { judgedBy: by, judgedCalls = [], head }: RunFigures,
  /** The last round that retention had erased. Calls up to it keep the verdicts that they had. */
  erased = 0,
): BilledCall[] {
  const judged = new Set(judgedCalls.map((id) => derivedId(conversation, id)));
  return calls.map((call) => {
    if (call.round <= erased) return call;
    const others = call.judgedBy?.filter((other) => other !== by) ?? [];
    return { ...call, judgedBy: judged.has(call.key) && call.round <= head ? [...others, by] : others };
  });
}

/** A conversation's spend with some calls added to it or, at -1 `times`, taken from it. */
export function spendWith(spend: readonly Spent[], calls: readonly BilledCall[], times: 1 | -1): Spent[] {
  const rows = new Map(spend.map((row) => [`${row.day} ${row.model}`, row]));
  for (const { day, billed, judgedBy = [], ...call } of calls) {
    const model = indexableName(call.model ?? "");
    const { all, judged } = rows.get(`${day} ${model}`) ?? { all: NOT_BILLED, judged: NOT_BILLED };
    rows.set(`${day} ${model}`, {
      day,
      model,
      all: add(all, billed, times),
      judged: judgedBy.length > 0 ? add(judged, billed, times) : judged,
    });
  }
  return [...rows.values()].filter(({ all }) => all.calls > 0);
}

/** What was billed, in the figures that everything shares. */
export function billedSums({ calls, tokens, money, unpriced, unknown, output_unknown }: Billed) {
  return { calls, tokens, money, unpriced: unpriced + unknown, inexact: unknown + output_unknown };
}

/** What some model calls cost, and how much of that has been judged. */
export interface SpendAmount extends Amount {
  /** From 0 to 1: of the money if every call has a price, else of the tokens. */
  judged_share: number | undefined;
}

/** The spend of one group. `group` has a value for each thing grouped by, or null where there is none. */
export interface SpendLine extends SpendAmount {
  group: Record<string, string | null>;
}

const NOT_JUDGED = { calls: 0, tokens: 0, money: 0 };

/** Groups together. Money in another currency, which only a forgotten conversation can have kept, is unpriced. */
export function spendOf(groups: readonly SpendGroup[], currency: string): SpendAmount {
  let [all, judged] = [NOT_BILLED, NOT_JUDGED];
  for (const group of groups) {
    const foreign = group.currency !== currency;
    all = add(all, foreign ? { ...group.all, money: 0, unpriced: group.all.calls - group.all.unknown } : group.all);
    judged = add(judged, foreign ? { ...group.judged, money: 0 } : group.judged);
  }
  const sums = { ...NO_SUMS, ...billedSums(all) };
  const money = moneyOf(sums);
  return {
    calls: all.calls,
    usage: {
      in: all.tokens_in,
      out: all.tokens_out,
      cache_read: all.tokens_cache_read,
      cache_write: all.tokens_cache_write,
    },
    ...(money !== undefined && { money, currency }),
    unpriced: all.unpriced,
    unknown: all.unknown,
    output_unknown: all.output_unknown,
    judged_share: costShare({ ...NO_SUMS, ...judged }, sums),
  };
}

/** A line for each group. Days and months go in order; of anything else, the costliest comes first. */
export function spendLinesOf(groups: readonly SpendGroup[], by: readonly string[], currency: string): SpendLine[] {
  const nest = (own: readonly SpendGroup[], path: readonly (string | null)[]): SpendLine[] => {
    const name = by[path.length];
    if (name === undefined) {
      const group = Object.fromEntries(by.map((key, index) => [key, path[index] ?? null]));
      return [{ group, ...spendOf(own, currency) }];
    }
    const dated = name === "day" || name === "month";
    return [...groupBy(own, ({ values }) => values[path.length] || null)]
      .map(([value, some]) => ({ value, some, size: some.reduce((sum, { all }) => add(sum, all), NOT_JUDGED) }))
      .sort(
        (a, b) =>
          (!dated && (b.size.money - a.size.money || b.size.tokens - a.size.tokens)) ||
          (a.value ?? "").localeCompare(b.value ?? ""),
      )
      .flatMap(({ value, some }) => nest(some, [...path, value]));
  };
  return groups.length > 0 ? nest(groups, []) : [];
}
