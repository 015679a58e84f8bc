import { compactText, moneyText, percentText } from "../core/format.ts";
import type { PatternList, PatternSummary } from "../core/patterns/summary.ts";
import { capitalised, counted, spaced } from "../core/text.ts";
import { type AuthoredText, type Card, entries, facts, type Mark, type Section, sections } from "../core/view.ts";

export const JUDGED_BY = { rules: "rules", model: "a model", mixed: "rules and a model" };

/** What a pattern's conversations cost, in money where it is known. */
export function patternCostText({ money, tokens, at_least, charged }: PatternSummary, currency: string): string {
  if (charged === 0) return "in other patterns";
  if (money === null && tokens === 0) return "unknown";
  return money === null
    ? `${compactText(tokens)} tokens`
    : `${at_least ? "at least " : ""}${moneyText(money, currency)}`;
}

/** What must be seen with a pattern: that it has come back, is set aside, or is moving. */
export function marksOf({ state, reopened, trend }: PatternSummary): Mark[] {
  const marks: (Mark | false)[] = [
    state !== "open" && { text: state, tone: state === "resolved" ? "good" : "quiet" },
    state === "open" && reopened !== undefined && { text: "reopened", tone: "bad" },
    trend === "rising" && { text: trend, tone: "bad" },
    trend === "falling" && { text: trend, tone: "good" },
  ];
  return marks.filter((mark) => mark !== false);
}

/** Each attribute's value in which a pattern is over-represented, as a phrase. */
export function mostlyIn({ over_represented }: PatternSummary): string[] {
  return over_represented.map(
    ({ attribute, value, share, elsewhere }) =>
      `${attribute}=${value}: ${percentText(share)}, against ${percentText(elsewhere)} elsewhere`,
  );
}

/** The first and the last day on which a pattern was seen. */
export function seenText({ first_seen, last_seen }: PatternSummary): string {
  return first_seen === last_seen ? (first_seen ?? "not among these conversations") : `${first_seen} to ${last_seen}`;
}

/** Some patterns for a terminal. A list gives each one example, and `whole` gives all. */
export function patternSections(list: PatternList, whole: boolean, hint: (text: string) => string): Section[] {
  const { judged, judged_by, patterns, waiting, more } = list;
  const among = `among ${counted(judged, "conversation")} judged by ${JUDGED_BY[judged_by]}`;
  const none =
    judged === 0 ? hint("No judged conversation matches. `assize judge` judges some.") : `No pattern ${among}.`;
  const heading = `${more ? "The first " : ""}${counted(patterns.length, "pattern")} ${among}`;
  const next = facts(
    hint("`assize patterns ID` shows one with more examples"),
    more && "--limit shows more",
    judged_by !== "rules" && "--judged-by rules shows what rules found",
  );
  return sections(
    patterns.length === 0 && { kind: "notice", text: none },
    {
      kind: "cards",
      title: whole ? capitalised(among) : heading,
      cards: patterns.map((one) => cardOf(one, list, whole)),
    },
    waiting > 0 && { kind: "notice", text: `Not counted yet: ${counted(waiting, "finding")} that no pattern has.` },
    !whole && patterns.length > 0 && { kind: "notice", text: next },
  );
}

function cardOf(pattern: PatternSummary, { currency, judged_by }: PatternList, whole: boolean): Card {
  const { id, kind, title, conversations, share, charged, lost_money, suggestion, examples } = pattern;
  const by = (isModels: boolean, words: string): AuthoredText => (isModels ? { read: words } : { text: words });
  const cost = facts(
    patternCostText(pattern, currency),
    charged > 0 && charged < conversations && `for the ${charged} in which it is the gravest finding`,
    lost_money ? `${moneyText(lost_money, currency)} of it on failed targets and avoidable work` : undefined,
  );
  return {
    id,
    verdict: { text: capitalised(spaced(kind)), tone: kind === "waste" ? "mixed" : "bad" },
    facts: `${counted(conversations, "conversation")} (${percentText(share)})`,
    flags: marksOf(pattern),
    statement: by(pattern.titled_by === "model", title),
    entries: entries({
      Cost: [conversations > 0 && { text: cost }],
      Seen: [{ text: seenText(pattern) }],
      "Mostly in": mostlyIn(pattern).map((text) => ({ text })),
      Change: [suggestion !== "" && by(judged_by !== "rules", suggestion)],
      [whole ? "Examples" : "Example"]: examples.slice(0, whole ? undefined : 1).map((example) => {
        const { conversation, run, finding, label, quote } = example;
        const where = `${conversation}, run ${run}`;
        const words = !whole
          ? { text: where }
          : judged_by === "rules"
            ? { text: `${where}: ${finding}` }
            : { text: where, read: finding };
        return { ...words, cite: label ? [{ label, excerpt: quote }] : [] };
      }),
    }),
  };
}
