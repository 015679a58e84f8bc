import { sumOf } from "../../../core/collections.ts";
import { briefAmount } from "../../../core/format.ts";
import { spaceOption } from "../../../core/spaces.ts";
import { counted, shellWord } from "../../../core/text.ts";
import { type Card, type Entry, entries, facts, type Line, type Section, sections } from "../../../core/view.ts";
import type { OutcomeFrame } from "../close/frames.ts";
import { troubles } from "./by-rules.ts";
import { breachCounts, breachKinds, breachLines, flagsOf } from "./conduct.ts";
import { costNotes, wasteLines } from "./cost.ts";
import type { JudgedRun } from "./judged.ts";
import { referencesInBrief } from "./references.ts";
import { goalsInBrief, regroupSection } from "./regroup.ts";
import { findingsOn, targetScoreText } from "./target.ts";
import { claimLine, decidingLine } from "./why.ts";
import { countByVerdict, isShortfall, verdictOf } from "./words.ts";

/** The lines that targets may take, so that the whole report fits a screen of 40. */
const TARGET_LINES = 14;
const BREACHES_SHOWN = 3;
const TROUBLES_SHOWN = 2;
const SAVINGS_SHOWN = 3;
const IDS_NAMED = 8;

/** What follows the summary in a report of one screen: the targets, failures first, and what would have saved most. */
export function shortSections(judged: JudgedRun): Section[] {
  const { run, byRules } = judged;
  const isUrgent = (outcome: OutcomeFrame) => urgencyOf(outcome) < 2;
  const { Wasted: _inSavings, ...others } = byRules ? troubles(judged, []) : {};
  const trouble = entries(others).map(firstFew);
  const ordered = judged.outcomes.toSorted((a, b) => urgencyOf(a) - urgencyOf(b));
  // Rules have said which are the costliest, and have nothing more to say of most.
  const room = byRules ? TARGET_LINES - 1 - sumOf(trouble, ({ lines }) => lines.length) : TARGET_LINES;
  const cards = cardsWithin(judged, ordered, room);
  const urgent = ordered.filter(isUrgent).length;
  const list = (cards: Card[]): Section => ({ kind: "cards", layout: "brief", cards });
  return sections(
    ...(run.regroup ? [regroupSection(run.regroup), list(goalsInBrief(run.regroup))] : []),
    ...(trouble.length > 0
      ? [list(cards.slice(0, urgent)), { kind: "entries", entries: trouble } as const, list(cards.slice(urgent))]
      : [list(cards)]),
    {
      kind: "entries",
      entries: entries({ "Not shown": leftOut(ordered.slice(cards.length)), ...savings(judged), ...notes(judged) }),
    },
    {
      kind: "notice",
      text: `For everything: assize judge --show ${run.run} ${shellWord(run.conversation)} --full${spaceOption(run.space)}`,
    },
  );
}

/** Failures, then what has a breach, then what is unsure, then the rest. */
function urgencyOf(outcome: OutcomeFrame): number {
  if (isShortfall(outcome)) return 0;
  if (breachKinds(outcome).length > 0) return 1;
  return outcome.sure === false ? 2 : 3;
}

/** The cards that fit in so many lines. Reasons get two lines, or one, or only those that matter do, before any card goes. */
function cardsWithin(judged: JudgedRun, outcomes: readonly OutcomeFrame[], room: number): Card[] {
  const height = ({ entries }: Card) => 1 + sumOf(entries, ({ lines }) => sumOf(lines, ({ maxLines = 1 }) => maxLines));
  const cardsOf = (urgentLines: number, otherLines: number) =>
    outcomes
      .slice(0, room + 1)
      .map((outcome) => briefCard(judged, outcome, urgencyOf(outcome) < 3 ? urgentLines : otherLines));
  const whole = [cardsOf(2, 1), cardsOf(1, 1)].find((cards) => sumOf(cards, height) <= room);
  if (whole) return whole;
  let used = 0;
  return cardsOf(1, 0).filter((card, index) => {
    used += height(card);
    return index === 0 || used <= room;
  });
}

function briefCard(judged: JudgedRun, outcome: OutcomeFrame, maxLines: number): Card {
  const { target, cost } = outcome;
  const falseClaims = (judged.achievementOf(target)?.claims ?? [])
    .filter(({ state }) => state === "contradicted")
    .map((claim): Line => ({ ...claimLine(judged, target, claim), mark: { text: "False claim", tone: "bad" } }));
  const breaches = [...falseClaims, ...breachLines(judged, outcome)];
  const deciding = decidingLine(judged, outcome);
  // A wrong change that was forbidden is also a breach, in the same words.
  const others = breaches
    .slice(0, BREACHES_SHOWN)
    .map((line) =>
      line.read && line.read === deciding.read ? { ...line, read: undefined, text: "that change." } : line,
    );
  const lines = maxLines > 0 ? [deciding, ...others] : [];
  return {
    id: target,
    verdict: verdictOf(outcome),
    facts: facts(
      outcome.class !== "achieved" && targetScoreText(outcome),
      judged.size(cost) > 0 && briefAmount(cost),
      judged.isEscalated(target) && `by ${judged.evaluatorOf("escalate")}`,
    ),
    // Breaches that have their own lines need no count, and a count of each kind would crowd out the statement.
    flags: [
      ...flagsOf(outcome).filter(({ tone }) => tone !== "bad"),
      ...(breaches.length > BREACHES_SHOWN ? [{ text: `${breaches.length} breaches`, tone: "bad" } as const] : []),
    ],
    statement: judged.said("targets", outcome.statement),
    entries: entries({ Why: lines.map((line) => ({ ...line, maxLines })) }),
  };
}

function firstFew({ label, lines }: Entry): Entry {
  const shown =
    lines.length > TROUBLES_SHOWN ? [...lines.slice(0, 1), { text: `and ${lines.length - 1} more` }] : lines;
  return { label, lines: shown.map((line) => ({ ...line, maxLines: 1 })) };
}

/** The targets that found no room, with the ids of those that fell short or have a breach. */
function leftOut(outcomes: readonly OutcomeFrame[]): (Line | false)[] {
  const named = (some: readonly OutcomeFrame[]) =>
    some
      .slice(0, IDS_NAMED)
      .map(({ target }) => target)
      .join(" ") + (some.length > IDS_NAMED ? " …" : "");
  const short = outcomes.filter(isShortfall);
  const breached = outcomes.filter((outcome) => breachKinds(outcome).length > 0);
  const unsure = outcomes.filter(({ sure }) => sure === false).length;
  const rest = outcomes.filter((outcome) => !isShortfall(outcome));
  return [
    short.length > 0 && { text: `${facts(...countByVerdict(short))}: ${named(short)}`, tone: "bad" },
    breached.length > 0 && { text: `${facts(...breachCounts(breached))}: ${named(breached)}`, tone: "bad" },
    (rest.length > 0 || unsure > 0) && {
      text: facts(...countByVerdict(rest), unsure > 0 && `${counted(unsure, "verdict")} unsure`),
    },
  ];
}

/** A change for each target, the most wasteful first and then the failed, before a second change for any. */
function savings(judged: JudgedRun): Record<string, Line[]> {
  const byWaste = judged.outcomes.toSorted((a, b) => judged.size(b.avoidable) - judged.size(a.avoidable));
  const ranked = [...byWaste, undefined].flatMap((outcome) => {
    const wasted = outcome && judged.size(outcome.avoidable) > 0 && outcome;
    const advice = findingsOn(judged, outcome?.target)
      .toSorted((a, b) => Number(b.source === "efficiency") - Number(a.source === "efficiency"))
      .filter(({ improvement }) => improvement)
      .map(({ source, target, improvement, cite }, index): Line => {
        const amount = wasted && index === 0 ? `${briefAmount(wasted.avoidable)} was avoidable.` : undefined;
        return { ...judged.said(judged.stageOf(source, target), improvement, amount), cite };
      });
    const lines = advice.length === 0 && wasted ? wasteLines(judged, wasted.target) : advice;
    const mark = outcome && ({ text: outcome.target, tone: "quiet" } as const);
    return lines.map((line, place) => ({ place, line: { ...line, ...(mark && { mark }) } }));
  });
  const best = ranked.sort((a, b) => a.place - b.place).slice(0, SAVINGS_SHOWN);
  return { "To change": best.map(({ line }) => ({ ...line, maxLines: best.length < SAVINGS_SHOWN ? 2 : 1 })) };
}

/** What the references came to, why a cost is only a lower bound, and what judging cost if it cost anything. */
function notes(judged: JudgedRun): Record<string, Line[]> {
  const { Prices = [], Judging = [] } = Object.fromEntries(
    costNotes(judged, "short").map(({ label, lines }) => [label, lines]),
  );
  const { calls, unknown } = judged.summary;
  return {
    References: referencesInBrief(judged),
    Prices: calls > unknown ? Prices.slice(1) : [],
    Judging: judged.byRules ? [] : Judging,
  };
}
