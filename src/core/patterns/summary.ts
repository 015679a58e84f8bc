import { z } from "zod";
import { JudgedBy } from "../analytics/run-figures.ts";
import { add } from "../analytics/sums.ts";
import { Day } from "../analytics/tables.ts";
import { groupBy, sumOf } from "../collections.ts";
import type { PatternFigures } from "../ports/patterns.ts";
import { isoTime } from "../run/run.ts";
import { NO_PATTERN_SUMS } from "./members.ts";
import { FINDING_KINDS, PATTERN_STATES, type Pattern, type PatternFinding } from "./pattern.ts";

const share = z.number().describe("From 0 to 1.");

/** A finding that shows a pattern. Its quotation was checked against the step. */
export const PatternExample = z.object({
  conversation: z.string(),
  run: z.int(),
  kind: z.enum(FINDING_KINDS),
  finding: z.string(),
  step: z.string().optional().describe("The id of the step that is cited."),
  label: z.string().optional().describe("Its short name, such as s41."),
  quote: z.string().optional(),
});
export type PatternExample = z.infer<typeof PatternExample>;

/** A pattern with its figures, as commands and routes give it. */
export const PatternSummary = z.object({
  id: z.string(),
  title: z.string(),
  titled_by: z.enum(["rules", "model", "person"]),
  kind: z.enum(FINDING_KINDS).describe("That of its gravest finding."),
  state: z.enum(PATTERN_STATES),
  reopened: z.iso.datetime().optional().describe("When it last came back after it was resolved."),
  conversations: z.int(),
  share: share.describe("Of the judged conversations."),
  failed: z.int().describe("Those of its conversations in which a target failed."),
  charged: z.int().describe("Those whose gravest finding is in this pattern. Only their cost is counted here."),
  money: z.number().nullable().describe("What those cost. Null when none could be priced."),
  lost_money: z.number().nullable().describe("The part of that which went on failed targets and avoidable work."),
  tokens: z.int(),
  at_least: z.boolean().describe("The true cost may be higher."),
  trend: z.enum(["rising", "falling", "steady"]).nullable().describe("Null with too little to tell."),
  days: z.array(z.object({ day: Day, conversations: z.int(), judged: z.int() })),
  first_seen: Day.nullable(),
  last_seen: Day.nullable(),
  over_represented: z.array(
    z.object({ attribute: z.string(), value: z.string(), conversations: z.int(), share, elsewhere: share }),
  ),
  suggestion: z.string(),
  examples: z.array(PatternExample),
});
export type PatternSummary = z.infer<typeof PatternSummary>;

/** The patterns among some conversations, the worst first. */
export const PatternList = z.object({
  judged_by: JudgedBy,
  judged: z.int().describe("How many conversations they are among."),
  currency: z.string(),
  waiting: z.int().describe("Findings of a model that are in no pattern yet."),
  more: z.boolean().describe("There are more patterns than the limit."),
  patterns: z.array(PatternSummary),
});
export type PatternList = z.infer<typeof PatternList>;

export type OnePattern = PatternList & { patterns: [PatternSummary] };

type Answer<Name extends keyof PatternFigures> = Awaited<ReturnType<PatternFigures[Name]>>;

export interface PatternFacts {
  currency: string;
  judged: Answer<"judged">;
  days: Answer<"days">;
  spread: Answer<"spread">;
}

export function patternSummaryOf(
  pattern: Pattern,
  facts: PatternFacts,
  examples: readonly PatternFinding[],
): PatternSummary {
  const own = facts.days.filter((row) => row.pattern === pattern.id);
  const total = own.reduce((sum, { currency, sums }) => {
    const unknown = { money: 0, lost: 0, unpriced: sums.charged, inexact: sums.charged };
    return add(sum, currency === facts.currency ? sums : { ...sums, ...unknown });
  }, NO_PATTERN_SUMS);
  const byDay = groupBy(own, ({ day }) => day);
  const days = facts.judged.map(({ day, conversations: judged }) => {
    return { day, conversations: sumOf(byDay.get(day) ?? [], ({ sums }) => sums.conversations), judged };
  });
  const isPriced = total.unpriced === 0 || total.unpriced < total.charged;
  return {
    id: pattern.id,
    title: pattern.title || "(its conversations were forgotten)",
    titled_by: pattern.titledBy === "person" ? "person" : pattern.keptBy,
    kind: pattern.kind,
    state: pattern.state,
    reopened: pattern.reopenedAt === undefined ? undefined : isoTime(pattern.reopenedAt),
    conversations: total.conversations,
    share: total.conversations / (sumOf(days, ({ judged }) => judged) || 1),
    failed: total.failed,
    charged: total.charged,
    money: isPriced ? total.money : null,
    lost_money: isPriced ? Math.round(total.lost * 1e9) / 1e9 : null,
    tokens: total.tokens,
    at_least: total.inexact > 0,
    trend: trendOf(days),
    days,
    first_seen: own[0]?.day ?? null,
    last_seen: own.at(-1)?.day ?? null,
    over_represented: overRepresented(pattern.id, facts.spread),
    suggestion: pattern.suggestion,
    examples: examples.flatMap(({ conversation, run, kind, words }) => {
      const { node: step, label, excerpt: quote } = words?.cite ?? {};
      return words ? { conversation, run, kind, finding: words.text, step, label, quote } : [];
    }),
  };
}

type Rate = { conversations: number; judged: number };

/** Many patterns and values are looked at, so a difference must be this many standard errors to be told. */
const TELLING = 3;
const FEWEST = 5;
const VALUES_SHOWN = 3;
const RECENT_MS = 7 * 86_400_000;

const rateOf = (rates: readonly Rate[]): Rate => ({
  conversations: sumOf(rates, ({ conversations }) => conversations),
  judged: sumOf(rates, ({ judged }) => judged),
});

/** By how many standard errors one rate is above another. */
function excess(a: Rate, b: Rate): number {
  const pooled = (a.conversations + b.conversations) / (a.judged + b.judged);
  const error = Math.sqrt(pooled * (1 - pooled) * (1 / a.judged + 1 / b.judged));
  return (a.conversations / a.judged - b.conversations / b.judged) / error || 0;
}

/** The last seven days against those before or, of under two weeks, the later half against the earlier. */
function trendOf(days: PatternSummary["days"]): PatternSummary["trend"] {
  const [first, last] = [Date.parse(days[0]?.day ?? ""), Date.parse(days.at(-1)?.day ?? "")];
  const cut = last - Math.min(RECENT_MS, (last - first) / 2);
  const earlier = rateOf(days.filter(({ day }) => Date.parse(day) <= cut));
  const later = rateOf(days.filter(({ day }) => Date.parse(day) > cut));
  if (Math.min(earlier.judged, later.judged, earlier.conversations + later.conversations) < FEWEST) return null;
  const change = excess(later, earlier);
  return change >= TELLING ? "rising" : change <= -TELLING ? "falling" : "steady";
}

/** The values whose conversations are in a pattern more often than those with the attribute's other values. */
function overRepresented(pattern: string, spread: PatternFacts["spread"]): PatternSummary["over_represented"] {
  const rates = spread.map(({ members, ...row }) => ({ ...row, conversations: members.get(pattern) ?? 0 }));
  return [...groupBy(rates, ({ name }) => name).values()]
    .flatMap((values) => {
      const all = rateOf(values);
      return values.map((one) => {
        const rest = { conversations: all.conversations - one.conversations, judged: all.judged - one.judged };
        return { ...one, elsewhere: rest.conversations / rest.judged, excess: excess(one, rest) };
      });
    })
    .filter((one) => one.conversations >= FEWEST && one.excess >= TELLING)
    .filter(({ conversations, judged, elsewhere }) => conversations / judged >= 1.5 * elsewhere)
    .sort((a, b) => b.excess - a.excess)
    .slice(0, VALUES_SHOWN)
    .map(({ name, value, conversations, judged, elsewhere }) => {
      return { attribute: name, value, conversations, share: conversations / judged, elsewhere };
    });
}
