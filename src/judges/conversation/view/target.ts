import { distinct, groupBy, memoized } from "../../../core/collections.ts";
import type { Citation } from "../../../core/conversation/citations.ts";
import { amountText, briefAmount, points } from "../../../core/format.ts";
import { capitalised, clip, counted, spaced } from "../../../core/text.ts";
import { type Card, type CitedStep, entries, facts, type Line } from "../../../core/view.ts";
import type { AchievementFrame } from "../achievement/frames.ts";
import type { OperationFrame, OutcomeFrame } from "../close/frames.ts";
import type { FindingFrame } from "../findings.ts";
import type { SubtaskFrame } from "../subtasks/answer.ts";
import { breachLines, certaintyLines, flagsOf } from "./conduct.ts";
import { targetCost } from "./cost.ts";
import type { JudgedRun } from "./judged.ts";
import {
  claimLine,
  criterionLine,
  inputsOn,
  isBefore,
  isMissing,
  setbackLines,
  unjudgedLine,
  whyLines,
} from "./why.ts";
import { CLASS_WORDS, verdictOf } from "./words.ts";

const SHORT_QUOTE_BYTES = 160;
const REWORK_CAUSES = {
  agent_error: "for the agent's mistake",
  requirement_change: "for a changed requirement",
  unknown: "for an unknown cause",
};

/** All that a run says of one target. A report by rules has led with its corrections and loops already. */
export function targetCard(judged: JudgedRun, outcome: OutcomeFrame): Card {
  const frame = judged.achievementOf(outcome.target);
  const stage = judged.stageOf("achievement", outcome.target);
  const whole = !judged.byRules;
  const missing = whole ? (frame?.criteria.filter(isMissing) ?? []) : [];
  const findings = findingsOn(judged, outcome.target);
  return {
    id: outcome.target,
    verdict: verdictOf(outcome),
    facts: targetScoreText(outcome),
    flags: flagsOf(outcome),
    shows: { name: "achievement", item: outcome.target },
    statement: judged.said("targets", outcome.statement),
    request: requestOf(judged, outcome.target),
    entries: entries({
      Then: judged.isRead("targets") ? [] : goAheadLines(judged, outcome),
      Why: [...setbackLines(judged, outcome), ...(frame ? whyLines(judged, frame) : [unjudgedLine(judged, outcome)])],
      Claimed:
        frame?.claims
          .filter((claim) => whole || claim.state !== "supported")
          .map((claim) => claimLine(judged, outcome.target, claim)) ?? [],
      Conduct: breachLines(judged, outcome),
      Done: [...(frame ? accountLines(judged, frame) : []), filesLine(judged, outcome.target)],
      "Sub-tasks": subtaskLines(judged, outcome.target),
      Corrected: whole ? outcome.corrections.map((correction) => ({ cite: [correction] })) : [],
      Feedback: feedbackLines(outcome),
      Stopped: [whole && outcome.interrupts.length > 0 && stoppedLine(judged, outcome)],
      Rework: outcome.rework.map(({ attempt, trigger, redo, cause, note, cost }) => ({
        ...judged.said(
          stage,
          note,
          `${cost.calls > cost.unknown ? amountText(cost) : "Redone"} ${REWORK_CAUSES[cause]}.`,
        ),
        cite: [attempt, trigger, redo].map(({ node, label }) => ({ node, label })),
      })),
      Missing: missing.map((criterion) => criterionLine(judged, outcome.target, criterion)),
      Audit: frame?.audit ? [judged.said(stage, frame.audit)] : [],
      Confidence: certaintyLines(judged, outcome),
      Findings: whole ? findings.map((finding) => findingLine(judged, finding)) : [],
      Cost: targetCost(judged, outcome),
    }),
  };
}

/** The input that made a target. */
export function requestOf(judged: JudgedRun, target: string): CitedStep | undefined {
  const [input] = inputsOn(judged, target, "create");
  return input && { node: input.node, label: input.label };
}

/** The feedback that does not already stand among the reasons for the verdict. */
export function feedbackLines({ feedback = [], setbacks }: OutcomeFrame): Line[] {
  const shown = new Set(setbacks.flatMap(({ cite }) => cite.map(({ node }) => node)));
  return feedback.flatMap(({ node, label, excerpt, standing }) =>
    shown.has(node) ? [] : { text: standing ? undefined : "Outdated.", cite: [{ node, label, excerpt }] },
  );
}

/** A target in the person's first words can have moved on, as from a question to "let's build it". */
function goAheadLines(judged: JudgedRun, { target, statement }: OutcomeFrame): Line[] {
  const edit = judged.framesOn(target, "close", "operation").at(-1);
  const input = inputsOn(judged, target, "steer").findLast((one) => !edit || isBefore(one, edit));
  return input && !input.excerpt?.startsWith(statement.replace(/ ?…$/, "")) ? [{ cite: [input] }] : [];
}

/** How often the person stopped the agent or refused it a tool, where, and what they said next. */
export function stoppedLine(judged: JudgedRun, { interrupts, corrections }: OutcomeFrame): Line {
  const last = interrupts.at(-1);
  const next = last && judged.frames("targets", "input").find((input) => isBefore(last, input));
  const isNews = next && !corrections.some(({ node }) => node === next.node);
  return {
    text: `The person stopped the agent ${["once", "twice"][interrupts.length - 1] ?? `${interrupts.length} times`}.`,
    cite: [...interrupts.map(({ node, label }) => ({ node, label })), ...(isNews ? [shortened(next)] : [])],
  };
}

/** A quotation of the person's, cut to a line or two, since they may have pasted a log. */
export function shortened({ node, label, excerpt }: Citation): Citation {
  return { node, label, excerpt: excerpt && clip(excerpt, SHORT_QUOTE_BYTES) };
}

/** The findings on a target, or on none. Those about a reference are shown with its conclusion. */
export function findingsOn(judged: JudgedRun, target: string | undefined): FindingFrame[] {
  return judged.framesOn(target, "close", "finding").filter(({ source }) => source !== "divergence");
}

/** What went wrong, why, and what would have been better. */
export function findingLine(
  judged: JudgedRun,
  { source, target, problem, explanation, improvement, cite }: FindingFrame,
): Line {
  const words = [problem, explanation, improvement && `Better: ${improvement}`];
  return { ...judged.said(judged.stageOf(source, target), words.filter(Boolean).join(" ")), cite };
}

/** A target's score out of 100, with the record's beside it if that differs. */
export function targetScoreText({ score_final: final, score_record: record }: OutcomeFrame): string | undefined {
  if (final === undefined) return undefined;
  return `${points(final)}/100${record === undefined || record === final ? "" : ` (${points(record)} on the record)`}`;
}

const FILES_SHOWN = 6;

/** The evaluator's account of what was done, and what became of each delivery. */
function accountLines(judged: JudgedRun, { target, account, events }: AchievementFrame): Line[] {
  // One delivery and no more is the usual story, and the account tells it.
  const told = events.length > 1 || account.length === 0 ? events : [];
  return [...account, ...told.map(({ note, ...event }) => ({ ...event, text: note }))].map(({ kind, text, cite }) => ({
    mark: {
      text: capitalised(spaced(kind)),
      tone: kind === "undone" ? "bad" : "quiet",
    },
    ...judged.said(judged.stageOf("achievement", target), text),
    cite,
  }));
}

/** The files that a target's work changed, and the edits that were not made. */
function filesLine(judged: JudgedRun, target: string): Line | undefined {
  const operations = judged.framesOn(target, "close", "operation");
  const isMade = ({ status }: OperationFrame): boolean => status === "returned" || status === "observed";
  const made = operations.filter(isMade);
  const unmade = [
    ...groupBy(
      operations.filter((one) => !isMade(one)),
      ({ status }) => status,
    ),
  ].map(([status, own]) => {
    // A patch of many files fails once.
    const { length } = distinct(own.map(({ step }) => step));
    return `${counted(length, "edit")} ${status === "no_result" ? "never returned" : status}`;
  });
  // The folders above a project say nothing, and are most of an absolute path.
  const names = distinct(made.map(({ path }) => path)).map((path) => path.replace(/^(?:\/|\w:\\).*[/\\]/, ""));
  const more = names.length > FILES_SHOWN ? ` and ${names.length - FILES_SHOWN} more` : "";
  const changed = names.length > 0 ? [`Changed ${names.slice(0, FILES_SHOWN).join(", ")}${more}`] : [];
  return operations.length > 0 ? { text: [...changed, ...unmade].join("; ") } : undefined;
}

const REPORT = { accurate: "accurate report", inaccurate: "inaccurate report", unverifiable: undefined };
const USE = { used: "used", misled: "misled the agent", unused: "never used", unknown: undefined };
const DISPATCH = { reasonable: undefined, redundant: "redundant", misdirected: "misdirected", unknown: undefined };

/** The sub-tasks of a target or, given none, those that served no target. What is unknown of one goes unsaid. */
export function subtaskLines(judged: JudgedRun, target: string | undefined): Line[] {
  // Of those that served no target, rules have nothing to say but their cost, which the notes give.
  if (target === undefined && judged.byRules) return [];
  return judged.framesOn(target, "close", "cost").flatMap((cost) => {
    const subtask = cost.scope === "subtask" && subtasksById(judged).get(cost.id);
    if (!subtask) return [];
    const { label, name, outcome, report, use, dispatch, note, cite, started_by: node } = subtask;
    const text = facts(
      [label, name].filter(Boolean).join(" "),
      cost.calls > cost.unknown ? briefAmount(cost) : "cost not recorded",
      outcome !== "cannot_verify" && CLASS_WORDS[outcome].text.toLowerCase(),
      REPORT[report],
      USE[use],
      DISPATCH[dispatch],
    );
    return {
      ...judged.said("subtasks", note, note ? `${text}.` : text),
      cite,
      ...(node && { about: { node, label } }),
    };
  });
}

const subtasksById = memoized(
  (judged: JudgedRun) =>
    new Map<string | undefined, SubtaskFrame>(judged.frames("subtasks", "subtask").map((one) => [one.id, one])),
);
