import { distinct, groupBy } from "../collections.ts";
import { type ConversationTotals, mainModel } from "./conversation-totals.ts";
import type { JudgedBy, RunFigures } from "./run-figures.ts";
import { billedSums } from "./spend.ts";
import { add, indexableName, NO_SUMS, SUMS, type Sums } from "./sums.ts";

/** In place of an attribute, a value or a model: whichever it is. */
export const ANY = "";

/** What a total is of. `work` is avoidable work by label, `waste` is all of that together, and a `count`, `conduct` or `feedback` is in `targets`. */
export type RollupKind =
  "spend" | "judged" | "judging" | "result" | "waste" | "outcome" | "work" | "conduct" | "code" | "count" | "feedback";

/** Where a total is filed. What does not apply to its kind is empty. */
export interface RollupKey {
  attribute: string;
  value: string;
  model: string;
  kind: RollupKind;
  judged_by: JudgedBy | "";
  day: string;
  evaluator: string;
  /** That of its runs. Of a failure code, it is the taxonomy. */
  standard: string;
  label: string;
  currency: string;
}

/** A total over all the conversations of one place, or a change to it. */
export type Rollup = RollupKey & Sums;

type Entry = Omit<RollupKey, "attribute" | "value"> & { sums: Partial<Sums> };

/** The attributes that a conversation is totalled under, beside none. A value that is too long to be a name is not. */
export function attributeKeysOf({ attributes }: ConversationTotals): (readonly [attribute: string, value: string])[] {
  return [[ANY, ANY], ...Object.entries(attributes).filter(([, value]) => indexableName(value) === value)];
}

/** What must be added to the rollups when conversations' totals change. Every filter has its own, so reading one adds nothing up twice. */
export function rollupChanges(changes: readonly { before: ConversationTotals; after: ConversationTotals }[]): Rollup[] {
  const totals = new Map<string, { place: RollupKey; sums: Sums }>();
  const enter = (conversation: ConversationTotals, times: number): void => {
    const attributes = attributeKeysOf(conversation);
    for (const { sums, model: own, ...entry } of entriesOf(conversation)) {
      const what = JSON.stringify([
        entry.kind,
        entry.judged_by,
        entry.day,
        entry.evaluator,
        entry.standard,
        entry.label,
        entry.currency,
      ]);
      for (const model of distinct([ANY, own])) {
        for (const [attribute, value] of attributes) {
          // Attributes hold no control characters, and `what` holds none unescaped.
          const key = `${attribute}\n${value}\n${what}\n${model}`;
          const total = totals.get(key) ?? { place: { ...entry, attribute, value, model }, sums: NO_SUMS };
          total.sums = add(total.sums, sums, times);
          totals.set(key, total);
        }
      }
    }
  };
  for (const { before, after } of changes) {
    enter(before, -1);
    enter(after, 1);
  }
  return [...totals.values()].flatMap(({ place, sums }) =>
    SUMS.some((name) => sums[name] !== 0) ? { ...place, ...sums } : [],
  );
}

const BLANK = { judged_by: "", evaluator: "", standard: "", label: "" } as const;

/** What one conversation adds to the totals, whichever attributes it has. */
export function entriesOf(conversation: ConversationTotals): Entry[] {
  const { currency, spend, judging, counted } = conversation;
  const model = mainModel(conversation);
  return [
    ...spend.flatMap(({ day, model, all, judged }): Entry[] => [
      { ...BLANK, kind: "spend", day, model, currency, sums: billedSums(all) },
      { ...BLANK, kind: "judged", day, model, currency, sums: billedSums(judged) },
    ]),
    ...judging.map(({ day, evaluator, judgedBy, currency, cost }): Entry => {
      return { ...BLANK, kind: "judging", judged_by: judgedBy, evaluator, day, model, currency, sums: cost };
    }),
    ...Object.entries(conversation.feedback ?? {}).map(([label, targets]): Entry => {
      return { ...BLANK, kind: "feedback", label, day: conversation.day, model, currency, sums: { targets } };
    }),
    ...oncePerStandard(counted).flatMap((run) => runEntries(run, conversation, model)),
  ];
}

/** Rollups are not filed by a judge's name. Of judges with one standard, a configured one goes before one run by hand. */
export function oncePerStandard(counted: readonly RunFigures[]): RunFigures[] {
  const byHand = ({ judge, type }: RunFigures) => Number(judge === type);
  return [...groupBy(counted, ({ type, standard, judgedBy }) => `${type} ${judgedBy} ${standard}`).values()].flatMap(
    (own) => own.toSorted((a, b) => byHand(a) - byHand(b)).slice(0, 1),
  );
}

function runEntries(run: RunFigures, { day, feedback }: ConversationTotals, model: string): Entry[] {
  const { judgedBy, evaluator, standard, currency, result, waste = {}, counts = {}, findings } = run;
  const entry = (kind: RollupKind, sums: Partial<Sums>, label = ""): Entry => {
    return { kind, judged_by: judgedBy, evaluator, standard, label, day, model, currency, sums };
  };
  const targets = findings.filter(({ kind }) => kind === "target");
  const endings = groupBy(targets, ({ label }) => label);
  return [
    ...(result ? [entry("result", result), entry("waste", waste)] : []),
    ...(feedback?.negative && result?.failed === 0 ? [entry("count", { targets: 1 }, "disputed")] : []),
    ...Object.entries(counts).map(([label, count]) => entry("count", { targets: count }, label)),
    ...Array.from(endings, ([label, { length }]) => entry("outcome", { targets: length }, label)),
    ...findings.flatMap(({ kind, label, bad, count = 0, cost = {} }) => {
      if (kind === "conduct") return entry("conduct", { targets: count }, label);
      if (kind === "code") return entry("code", { conversations: 1 }, label);
      return kind === "work" && bad ? entry("work", cost, label) : [];
    }),
  ];
}
