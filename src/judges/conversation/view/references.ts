import { groupBy } from "../../../core/collections.ts";
import { timeText } from "../../../core/format.ts";
import { counted, spaced } from "../../../core/text.ts";
import { entries, facts, type Line, type Mark, type Section } from "../../../core/view.ts";
import type { ComparisonFrame, DepartureCause, StepsOpened } from "../divergence/answer.ts";
import type { ConclusionFrame, SourceFrame } from "../reference/answer.ts";
import type { JudgedRun } from "./judged.ts";
import { findingLine } from "./target.ts";

const VERDICTS: Record<ComparisonFrame["verdict"], Mark> = {
  reached: { text: "Reached", tone: "good" },
  contradicted: { text: "Contradicted", tone: "bad" },
  not_observed: { text: "Not observed", tone: "mixed" },
  unknown: { text: "Unknown", tone: "quiet" },
  not_applicable: { text: "Not applicable", tone: "quiet" },
};

const SUPPORT = { saved: "evidence in the source", linked: "evidence linked", asserted: "asserted" };

const CAUSES: Record<DepartureCause, string> = {
  misleading_tool_result: "a tool's result misled it",
  wrong_interpretation: "it misread a tool's result",
  misled_by_subtask: "a sub-task misled it",
  missing_context: "it lacked the context",
  context_not_used: "it left context unused",
  question_not_asked: "it did not ask",
  assumption_not_checked: "it did not check an assumption",
  unknown: "cause unknown",
};

/** The references of a run: each source, then each conclusion with how the work compares. */
export function referenceSections(judged: JudgedRun): Section[] {
  const conclusions = judged.frames("reference", "conclusion");
  const labelled = [
    ...judged.frames("reference", "source").map((source) => [source.id, [sourceLine(judged, source)]]),
    ...conclusions.map((conclusion) => [conclusion.id, conclusionLines(judged, conclusion)]),
  ];
  return [{ kind: "entries", title: "References", entries: entries(Object.fromEntries(labelled)) }];
}

/** Each source in a line, and how many of the conclusions the work reached or went against. */
export function referencesInBrief(judged: JudgedRun): Line[] {
  const verdicts = groupBy(judged.frames("divergence", "divergence"), ({ verdict }) => spaced(verdict));
  const counts = [...verdicts].map(([verdict, { length }]) => `${length} ${verdict}`);
  return [
    ...judged.frames("reference", "source").map((source) => sourceLine(judged, source)),
    ...(counts.length > 0 ? [{ text: facts(...counts) }] : []),
  ];
}

function sourceLine(judged: JudgedRun, { id, source, error, lines, cut, captured }: SourceFrame): Line {
  if (error !== undefined)
    return { mark: { text: "Not fetched", tone: "bad" }, text: `${source}: ${error}. Nothing was compared with it.` };
  const found = judged.frames("reference", "conclusion").filter((conclusion) => conclusion.source === id).length;
  const unread = judged.run.stages.some(({ stage, status }) => stage === "reference" && status === "failed");
  const size = `${cut ? "only its first " : ""}${counted(lines, "line")}`;
  return {
    text: facts(source, size, `saved ${timeText(captured)}`, unread ? "not read" : counted(found, "conclusion")),
  };
}

function conclusionLines(judged: JudgedRun, conclusion: ConclusionFrame): Line[] {
  const { id, statement, kind, expectation, support, superseded_by, disputed_by } = conclusion;
  const isOwn = (frame: { conclusion: string }): boolean => frame.conclusion === id;
  const nature = facts(
    `${kind}, ${expectation}, ${SUPPORT[support]}`,
    superseded_by && `superseded by ${superseded_by}`,
    disputed_by.length > 0 && `disputed by ${disputed_by.join(", ")}`,
  );
  const blows = [...judged.frames("divergence", "divergence"), ...judged.frames("divergence", "rollback")];
  return [
    judged.said("reference", statement, `(${nature})`),
    sourceQuote(conclusion),
    ...blows.filter(isOwn).map((frame): Line => {
      const isRollback = frame.t === "rollback";
      const isAgainst = isRollback || frame.verdict === "contradicted";
      const checked = isAgainst ? effectOf(conclusion, frame) : lookedText(frame.looked);
      const mark: Mark = isRollback ? { text: "Rolled back", tone: "bad" } : VERDICTS[frame.verdict];
      return { mark, ...judged.said("divergence", frame.note, checked), cite: frame.cite };
    }),
    ...judged
      .frames("divergence", "finding")
      .filter(isOwn)
      .map((turn): Line => {
        const text = [`${CAUSES[turn.cause]}.`, lookedText(turn.looked)].filter(Boolean).join(" ");
        return {
          ...findingLine(judged, turn),
          mark: { text: `Parted at ${turn.cite[0]?.label}`, tone: "mixed" },
          text,
        };
      }),
  ];
}

/** The words of a source that state a conclusion, behind their lines. */
function sourceQuote({ source, lines: [first, last], excerpt }: ConclusionFrame): Line {
  return { text: `${source}:${first}${last > first ? `-${last}` : ""} "${excerpt}"` };
}

function effectOf(conclusion: ConclusionFrame, { target, standing }: Pick<ComparisonFrame, "target" | "standing">) {
  if (standing) return `It counts against ${target}.`;
  if (conclusion.superseded_by) return "No score changes, since it is superseded.";
  if (conclusion.disputed_by.length > 0) return "No score changes, since it is disputed.";
  return `No score changes, since ${target ? `that delivery of ${target} no longer stood` : "it names no delivery"}.`;
}

function lookedText(looked: StepsOpened | undefined): string | undefined {
  return looked && `The evaluator opened ${looked.opened} of ${counted(looked.steps, "step")}.`;
}
