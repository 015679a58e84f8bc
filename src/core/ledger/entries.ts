import { groupBy } from "../collections.ts";
import type { Conversation } from "../conversation/conversation.ts";
import { MAIN } from "../conversation/round.ts";
import { ofKind, type Step } from "../conversation/step.ts";
import type { Subtask, Talk } from "../conversation/talks.ts";
import { isCopied } from "./copied-calls.ts";
import { type Amount, costOf, NO_AMOUNT, sumAmounts } from "./cost.ts";
import type { PriceList } from "./prices.ts";

/** One model call, or one sub-task whose calls were never recorded, and where it is counted. */
export interface LedgerEntry {
  cost: Amount;
  step: Step | undefined;
  subtask: Subtask | undefined;
  /** The main step that it goes with: itself, or its sub-task's origin. Without one it is unattributed. */
  main: Step | undefined;
  /** Without one, a main step is loose work. */
  talk: Talk | undefined;
}

const UNRECORDED: Amount = { ...NO_AMOUNT, unrecorded: 1 };

/** Every model call of a conversation, each once. All of its costs are sums of these. `kept` may know a talk's already. */
export function ledgerEntriesOf(
  conversation: Conversation,
  prices: PriceList,
  kept = (_talk: Talk, compute: () => LedgerEntry[]) => compute(),
): LedgerEntry[] {
  const entry = (cost: Amount, step: Step | undefined, subtask?: Subtask): LedgerEntry => {
    const main = subtask ? subtask.origin : step;
    return { cost, step, subtask, main, talk: conversation.talk(main?.talk) };
  };
  const calls = (steps: readonly Step[], subtask?: Subtask): LedgerEntry[] =>
    steps.filter(ofKind("model_call")).map((step) => entry(costOf(prices, step), step, subtask));
  // A fork copies the call that started a sub-agent, and not the sub-agent's file.
  const unrecorded = (subtask: Subtask): LedgerEntry[] => {
    const { startedBy: start } = subtask;
    const isInherited = start?.kind === "tool_call" && isCopied(conversation.step(start.call));
    return isInherited ? [] : [entry(UNRECORDED, undefined, subtask)];
  };
  return [
    ...calls(conversation.steps.filter(({ stream, talk }) => stream === MAIN && !talk)),
    ...conversation.talks.flatMap((talk) => kept(talk, () => calls(talk.steps))),
    ...conversation.subtasks.flatMap((subtask) =>
      subtask.steps.length > 0 ? calls(subtask.steps, subtask) : unrecorded(subtask),
    ),
  ];
}

/** Entries by where they count: under a talk, as loose work, or as unattributed. */
export function byPlace(entries: readonly LedgerEntry[]): ReadonlyMap<Talk | "loose" | "unattributed", LedgerEntry[]> {
  return groupBy(entries, ({ talk, main }) => talk ?? (main ? "loose" : "unattributed"));
}

export function costOfAll(entries: readonly LedgerEntry[] = []): Amount {
  return sumAmounts(entries.map(({ cost }) => cost));
}

/** Some cost in a conversation, as it is stored. Where it has no entries, what anything cost is unknown, and not nothing. */
export function amountIn(entries: readonly LedgerEntry[], cost: Amount, currency: string): Amount {
  const amount = sumAmounts([cost], currency);
  const { money: _money, currency: _currency, ...counts } = amount;
  return entries.length > 0 ? amount : counts;
}
