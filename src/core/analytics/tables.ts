import { z } from "zod";
import { JudgedBy } from "./run-figures.ts";

/** A day in UTC. */
export const Day = z.iso.date("must be a date, such as 2026-10-19");

const text = z.string();
const count = z.int();
const figure = z.number().nullable();

const ofRun = {
  conversation: text,
  run: count.describe("From 1, within the conversation. A regroup's is negative."),
  day: Day.describe("Of the conversation's latest step."),
  model: text.describe("The one that the conversation used most."),
  evaluator: text,
  judged_by: JudgedBy.describe("Group or filter by this: they are not comparable."),
};

const cost = {
  tokens: count.nullable(),
  money: figure.describe("Null when no call could be priced."),
  currency: text,
  at_least: count.nullable().describe("1 when the true cost may be higher."),
};

const estimate = {
  confidence: figure.describe(
    "The evaluator's own estimate, from 0 to 1, that the result is right. It is not computed.",
  ),
  sure: count.nullable().describe("1 when that estimate is at least 0.8 on the side of the verdict."),
};

const run = {
  ...ofRun,
  run_id: text,
  title: text.nullable(),
  judge: text,
  type: text,
  standard: text.describe(
    "The rubric, the taxonomy, a digest of the criteria, or the conversation judge's version. Group or filter by this.",
  ),
  status: z.enum(["complete", "partial", "failed"]),
  head_round: count,
  closed: z.iso.datetime(),
  sample: figure.describe("The rate of its policy's random sample, if it was in that."),
  signals: text.nullable().describe("Those that fired, with commas between."),
  score: figure,
  targets: count.nullable(),
  failed: count.nullable(),
  ...cost,
  avoidable_tokens: count.nullable(),
  avoidable_money: figure,
  judging_tokens: count.nullable(),
  judging_money: figure,
};

const conduct = { breaches: count.nullable().describe("Null when the run did not judge conduct.") };

const finding = { ...ofRun, position: count.describe("Orders the rows of a run.") };
const OF_FINDING = ["conversation", "run", "position"];

const pattern = text.nullable().describe("Null while it waits to be placed.");
const charge = {
  money: cost.money,
  lost_money: figure.describe("The part of `money` that went on failed targets and avoidable work."),
};

const space = text.describe("A conversation's id is unique within its space.");

/** The tables for analytics. Each is the view `assize_NAME`, and its rows are unique by `key` within a space, and paged in that order. */
export const TABLES = {
  runs: {
    about: "Each conversation's latest whole runs",
    key: ["conversation", "run"],
    row: z.object({ ...run, ...estimate, ...conduct, space }),
  },
  run_history: {
    about: "Every closed run",
    key: ["conversation", "run"],
    row: z.object({
      ...run,
      whole: count,
      counted: count.describe("1 when the run is in `runs`."),
      ...estimate,
      ...conduct,
      space,
    }),
  },
  target_outcomes: {
    about: "How each target ended",
    key: OF_FINDING,
    row: z.object({
      ...finding,
      target: text.nullable(),
      statement: text.nullable(),
      outcome: text,
      failed: count,
      score: figure,
      ...cost,
      avoidable_money: figure,
      standard: run.standard,
      ...estimate,
      space,
    }),
  },
  conduct: {
    about: "How many breaches of conduct of each kind a run found",
    key: OF_FINDING,
    row: z.object({ ...finding, kind: text, breaches: count, space }),
  },
  verdicts: {
    about: "The verdicts of every judge",
    key: OF_FINDING,
    row: z.object({
      ...finding,
      judge: text,
      type: text,
      standard: run.standard,
      verdict: text,
      item: text.nullable().describe("Which target, criterion or reply, where a run has several."),
      label: text.nullable(),
      score: figure,
      error: text.nullable().describe("Why there is no label or score."),
      ...estimate,
      space,
    }),
  },
  cost_by_label: {
    about: "What each kind of work cost",
    key: OF_FINDING,
    row: z.object({ ...finding, label: text, avoidable: count, ...cost, standard: run.standard, space }),
  },
  failure_codes: {
    about: "The failure codes found",
    key: OF_FINDING,
    row: z.object({ ...finding, taxonomy: text, code: text, judge: text, space }),
  },
  grades: {
    about: "The grade of each reply",
    key: OF_FINDING,
    row: z.object({ ...finding, rubric: text, reply: text.nullable(), grade: figure, judge: text, space }),
  },
  patterns: {
    about: "The recurring causes of failure, misconduct and waste",
    key: ["pattern", "judged_by", "currency"],
    row: z.object({
      pattern: text,
      judged_by: ofRun.judged_by,
      currency: text,
      title: text.nullable(),
      kind: text,
      state: text,
      suggestion: text.nullable(),
      conversations: count,
      ...charge,
      first_seen: Day,
      last_seen: Day,
      space,
    }),
  },
  pattern_conversations: {
    about: "The conversations in each pattern",
    key: ["conversation", "run", "pattern"],
    row: z.object({
      conversation: text,
      run: ofRun.run,
      pattern: text,
      day: ofRun.day,
      model: ofRun.model,
      judged_by: ofRun.judged_by,
      charged: count.describe("1 in the one pattern that the conversation's cost goes to."),
      ...charge,
      currency: text,
      space,
    }),
  },
  findings: {
    about: "Each failure, breach of conduct and waste that was found",
    key: OF_FINDING,
    row: z.object({
      ...finding,
      kind: text,
      target: text.nullable(),
      finding: text.nullable(),
      suggestion: text.nullable(),
      step: text.nullable(),
      quote: text.nullable(),
      pattern,
      space,
    }),
  },
  false_claims: {
    about: "What agents said of their work that the record contradicts",
    key: OF_FINDING,
    row: z.object({
      ...finding,
      target: text.nullable(),
      claim: text.nullable(),
      reason: text.nullable(),
      step: text.nullable(),
      pattern,
      space,
    }),
  },
  spend: {
    about: "Every conversation's spend, judged or not, by day and model",
    key: ["conversation", "day", "model"],
    row: z.object({
      conversation: text,
      day: Day.describe("Of the calls."),
      model: text,
      calls: count,
      tokens_in: count.nullable(),
      tokens_out: count.nullable(),
      tokens_cache_read: count.nullable(),
      tokens_cache_write: count.nullable(),
      tokens: count.nullable(),
      money: cost.money,
      currency: text,
      unpriced: count.describe("Calls with a usage but no price."),
      unknown: count.describe("Calls with no usage."),
      output_unknown: count.describe("Calls that were not seen to end."),
      judged_calls: count,
      judged_tokens: count.nullable(),
      judged_money: figure,
      space,
    }),
  },
  feedback: {
    about: "What people and systems said of each conversation afterwards, judged or not",
    key: ["conversation", "round", "position"],
    row: z.object({
      conversation: text,
      day: ofRun.day,
      model: ofRun.model,
      round: count.describe("The round that brought it. A run whose `head_round` is lower did not see it."),
      position: count.describe("Orders the rows of a round."),
      step: text.nullable(),
      source: text.nullable(),
      value: z.enum(["positive", "negative"]),
      about: text.nullable(),
      text: text.nullable().describe("Masked, and cut at 2,000 bytes."),
      time: z.iso.datetime().nullable(),
      space,
    }),
  },
  attributes: {
    about: "What each conversation is filed under",
    key: ["conversation", "name"],
    row: z.object({ conversation: text, name: text, value: text, space }),
  },
} satisfies Record<string, { about: string; key: string[]; row: z.ZodObject }>;

export type TableName = keyof typeof TABLES;

export const TABLE_NAMES = Object.keys(TABLES) as TableName[];

export type AnalyticsRow = Record<string, string | number | null>;

/** A row's place in its table. */
export function rowKeyOf(table: TableName, row: AnalyticsRow): AnalyticsRow[string][] {
  return TABLES[table].key.map((column) => row[column] ?? null);
}
