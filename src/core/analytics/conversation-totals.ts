import { groupBy, sumOf } from "../collections.ts";
import type { Attributes } from "../conversation/round.ts";
import { variantIn } from "../run/guidance.ts";
import type { FeedbackCounts } from "./feedback.ts";
import type { JudgedBy, RunFigures } from "./run-figures.ts";
import type { Spent } from "./spend.ts";
import { add, dayOf, type Sums } from "./sums.ts";

/** What the runs of one evaluator cost on one day. */
export interface JudgingCost {
  day: string;
  evaluator: string;
  judgedBy: JudgedBy;
  currency: string;
  cost: Sums;
}

/** All that one conversation, or one document, adds to the totals. It holds none of its text. */
export interface ConversationTotals {
  conversation: string;
  /** The last round that is counted. */
  through: number;
  /** How many of the rounds that came late are counted. */
  late?: number | undefined;
  /** The last round that retention has erased, with the runs up to it. */
  erased?: number | undefined;
  /** The day of its latest step that has a time. */
  lastStepOn: string | undefined;
  /** What its results are dated by: `lastStepOn`, or else the day on which it last grew or was judged. */
  day: string;
  attributes: Attributes;
  /** Its text is gone, so there is nothing to point a reader to. */
  forgotten?: boolean | undefined;
  /** The edition of the prices that its spend is at, and their currency. */
  edition: number;
  currency: string;
  spend: Spent[];
  feedback?: FeedbackCounts | undefined;
  /** Its latest whole run for each judge and standard, by `rules` and by models apart. */
  counted: RunFigures[];
  judging: JudgingCost[];
}

/** The totals of a conversation of which nothing is counted yet. */
export function newTotals(conversation: string): ConversationTotals {
  const empty = { attributes: {}, spend: [], counted: [], judging: [] };
  return { conversation, through: 0, lastStepOn: undefined, day: "", edition: 0, currency: "", ...empty };
}

/** Totals with one more closed run. A run of an earlier head never replaces that of a later one. */
export function withRun(totals: ConversationTotals, run: RunFigures): ConversationTotals {
  const judging = judgingWith(totals.judging, run);
  const rival = totals.counted.find((other) => isRival(run, other));
  if (!run.whole || (rival && (rival.head - run.head || rival.number - run.number) > 0)) return { ...totals, judging };
  // All are read and written again with each change. Totals ask what a finding cost only if it is bad, or of 0.1.0.
  const findings = run.findings.map(({ statement: _statement, item: _item, cost, waste, ...figures }) =>
    figures.bad || !run.counts ? { ...figures, cost, waste } : figures,
  );
  const { judgedCalls: _calls, verdicts: _verdicts, ...kept } = { ...run, findings };
  return {
    ...totals,
    judging,
    counted: withOneLead(
      totals.counted.filter((one) => one !== rival),
      kept,
    ),
  };
}

/** Of the variants that have judged a conversation's targets, one leads. A run by hand never takes that from another. */
function withOneLead(others: readonly RunFigures[], run: RunFigures): RunFigures[] {
  const lead = others.find(
    ({ result, judgedBy, trial }) => result && run.result && judgedBy === run.judgedBy && !trial,
  );
  if (lead && run.trial) return [...others, run];
  return [...others.map((one) => (one === lead ? { ...one, trial: true } : one)), { ...run, trial: undefined }];
}

/** A conversation's targets count once when a release changes the standard, but apart for each variant that a user makes. */
function isRival(run: RunFigures, other: RunFigures): boolean {
  if (run.type !== other.type || run.judge !== other.judge || run.judgedBy !== other.judgedBy) return false;
  return run.result && other.result
    ? variantIn(run.standard) === variantIn(other.standard)
    : run.standard === other.standard;
}

function judgingWith(
  judging: JudgingCost[],
  { closedAt, evaluator, judgedBy, currency, ...run }: RunFigures,
): JudgingCost[] {
  if (run.judging.calls === 0) return judging;
  const day = dayOf(closedAt);
  const same = judging.find((one) => one.day === day && one.evaluator === evaluator && one.currency === currency);
  const cost = add(run.judging, same?.cost ?? {});
  return [...judging.filter((one) => one !== same), { day, evaluator, judgedBy, currency, cost }];
}

/** The model that a conversation used the most tokens of. Empty if its calls name none. */
export function mainModel({ spend }: ConversationTotals): string {
  const uses = [...groupBy(spend, ({ model }) => model)].map(([model, own]) => ({
    model,
    size: model ? sumOf(own, ({ all }) => all.tokens + all.calls) : 0,
  }));
  return uses.sort((a, b) => b.size - a.size || (a.model < b.model ? -1 : 1))[0]?.model ?? "";
}
