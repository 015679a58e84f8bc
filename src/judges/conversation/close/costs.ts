import { distinct, groupBy, keeper } from "../../../core/collections.ts";
import { type Amount, sumAmounts } from "../../../core/ledger/cost.ts";
import type { LedgerEntry } from "../../../core/ledger/entries.ts";
import { shareOfMoney } from "../../../core/ledger/money.ts";
import { type CostFrame, pricedEntries, storedAmount, unitOf } from "../ledger.ts";
import { type Judging, judgedSubtasks, memoizedAfter } from "../scope.ts";
import { foundIn, targetsAt } from "../targets/found.ts";
import { type LabelledWork, labelOfSubtask, workAt } from "./work.ts";

/** A call, or the share of it that one target and one of its tool calls take. */
export interface Charge extends LabelledWork {
  entry: LedgerEntry;
  cost: Amount;
  /** Absent for work that served no target. */
  target: string | undefined;
  /** How many targets share the call. */
  among: number;
}

/** One of so many equal shares of a cost. The first shares take the remainders, so tokens and money sum exactly. */
function costShareOf(cost: Amount, index: number, among: number): Amount {
  if (among === 1) return cost;
  const part = (count: number): number => Math.floor(count / among) + Number(index < count % among);
  const { usage, money } = cost;
  const oneHour = part(usage.cache_write_1h ?? 0);
  return {
    ...cost,
    usage: {
      in: part(usage.in),
      out: part(usage.out),
      cache_read: part(usage.cache_read),
      cache_write: part(usage.cache_write),
      ...(oneHour > 0 && { cache_write_1h: oneHour }),
    },
    ...(money !== undefined && { money: shareOfMoney(money, index, among) }),
  };
}

const keptCharges = keeper<Charge[]>();

/** Every call of the run, charged to the targets that it worked for. */
export const chargesOf = memoizedAfter("efficiency", (context): readonly Charge[] =>
  pricedEntries(context).flatMap((entry) => {
    const [targets, works] = [targetsAt(context, entry.main), workAt(context, entry)];
    const among = Math.max(1, targets.length);
    return keptCharges([entry, targets, works], () =>
      (targets.length > 0 ? targets : [undefined]).flatMap((target, index) => {
        const own = costShareOf(entry.cost, index, among);
        return works.map(({ work, cause }, at) => {
          return { work, cause, entry, cost: costShareOf(own, at, works.length), target, among };
        });
      }),
    );
  }),
);

/** The same by target. */
export const chargesByTarget = memoizedAfter("efficiency", (context) =>
  groupBy(chargesOf(context), ({ target }) => target),
);

/** What some charges come to. A call counts once, however many of its shares are among them. */
export function totalOf(charges: readonly Charge[]): Amount {
  const sum = sumAmounts(charges.map(({ cost }) => cost));
  const { usage, money } = sum;
  if (charges.every(({ cost, entry }) => cost === entry.cost)) return { ...sum, money };
  const calls = new Set(charges.map(({ entry }) => entry));
  return { ...sumAmounts([...calls].map(({ cost }) => cost)), usage, money };
}

const keptTargetCosts = keeper<CostFrame[]>();
const keptWorkCosts = keeper<[first: Charge, frame: CostFrame][]>();

/** The run's cost by target, then by kind of work, then by sub-task. */
export function costFrames(context: Judging): CostFrame[] {
  const charges = chargesOf(context);
  const frame = (scope: CostFrame["scope"], cost: Amount, about: Partial<CostFrame> = {}): CostFrame => ({
    t: "cost",
    scope,
    ...about,
    ...storedAmount(context, cost),
  });
  const whole = (own: readonly Charge[] = []): Amount =>
    sumAmounts(distinct(own.map(({ entry }) => entry)).map(({ cost }) => cost));
  const alike = (own: readonly Charge[], keyOf: (charge: Charge) => unknown[]) =>
    [...groupBy(own, (charge) => JSON.stringify(keyOf(charge))).values()] as [Charge, ...Charge[]][];

  const costsOf = (target: string, own: readonly Charge[]): CostFrame[] => [
    frame("target", whole(own.filter(({ among }) => among === 1)), { target }),
    ...alike(
      own.filter(({ among }) => among > 1),
      ({ entry, among }) => [entry.talk?.id, among],
    ).map((group) => {
      const [{ entry, among }] = group;
      return frame("shared", whole(group), { target, id: entry.talk?.id, share: 1 / among });
    }),
  ];
  const worksOf = (own: readonly Charge[]) =>
    alike(own, ({ work, cause }) => [work, cause]).map((group): [Charge, CostFrame] => {
      const [{ target, work, cause }] = group;
      return [group[0], frame("work", totalOf(group), { target, work, cause })];
    });

  const byTarget = chargesByTarget(context);
  const targets = [...foundIn(context).targets].flatMap(([id, target]) => {
    const own = byTarget.get(id) ?? [];
    return keptTargetCosts([target.frame, ...unitOf(context), ...own], () => costsOf(id, own));
  });
  const rest = groupBy(byTarget.get(undefined) ?? [], ({ entry }) => (entry.main ? "unassigned" : "unattributed"));
  const firsts = new Map(
    [...byTarget.values()].flatMap((own) => keptWorkCosts([...own, ...unitOf(context)], () => worksOf(own))),
  );
  const works = charges.flatMap((charge) => firsts.get(charge) ?? []);
  const bySubtask = groupBy(charges, ({ entry }) => entry.subtask);
  const subtasks = judgedSubtasks(context).map((subtask) => {
    const { id, label, origin } = subtask;
    const [target] = targetsAt(context, origin);
    const about = { id, label, target, ...labelOfSubtask(context, subtask) };
    return frame("subtask", totalOf(bySubtask.get(subtask) ?? []), about);
  });
  return [
    ...targets,
    frame("unassigned", whole(rest.get("unassigned"))),
    frame("unattributed", whole(rest.get("unattributed"))),
    ...works,
    ...subtasks,
  ];
}
