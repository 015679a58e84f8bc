import { z } from "zod";
import { type ComparableVerdict, decisionOf, verdictsNamed } from "../../core/agreement/judgments.ts";
import { groupBy, mean, memoized } from "../../core/collections.ts";
import { type Reply, repliesOf } from "../../core/conversation/replies.ts";
import { abridge, indented } from "../../core/navigation/lines.ts";
import { type Context, framesOf, type Judge, type Stage } from "../../core/ports/judge.ts";
import type { RunRecord } from "../../core/run/record.ts";
import { counted, oneLine } from "../../core/text.ts";
import type { Bars, Card, ReportForm, Section } from "../../core/view.ts";
import instructions from "./grade.md";
import { Replies, type RepliesDocument, rubricDocument, rubricEntry, rubricRequest } from "./input.ts";
import { countGrades, Grade, type Graded, levelsOf, Rubric, readGrade } from "./rubric.ts";

const Options = z.object({ rubric: Rubric, replies: Replies });
type Options = z.infer<typeof Options>;

/** A reply with its grade, or with why it has none. `node` and `label` name its step, if it has one. */
export type GradeFrame = { t: "grade"; id: string; node?: string; label?: string; reply: string } & Graded;

const PROMPT_BYTES = 4000;

function allReplies({ conversation, document }: Context<Options>): Reply[] {
  return (document as RepliesDocument | undefined)?.replies ?? repliesOf(conversation);
}

const byId = memoized((replies: readonly Reply[]) => groupBy(replies, ({ id }) => id));

/** A text that cannot pose as a part of the prompt. One of several lines keeps its layout. */
function asData(text: string): string {
  return text.includes("\n") ? indented(`\n${text}`) : ` ${JSON.stringify(text)}`;
}

function material(context: Context<Options>, id: string): string {
  const { rubric } = context.options;
  const { prompt, reply = "" } = byId(allReplies(context)).get(id)?.[0] ?? {};
  return [
    `Rubric: ${rubric.name}`,
    ...levelsOf(rubric).map(([grade, meaning]) => `Grade ${grade}: ${meaning}`),
    ...rubric.look_at.map((aspect) => `Weigh: ${aspect}`),
    ...rubric.ignore.map((aspect) => `Ignore: ${aspect}`),
    "",
    ...(prompt ? [`The person said:${asData(abridge(prompt, PROMPT_BYTES))}`] : []),
    `The reply to grade:${asData(reply)}`,
  ].join("\n");
}

const gradeStage: Stage<Options, GradeFrame, string, Grade, Grade> = {
  name: "grade",
  needs: [],
  ask: {
    instructions,
    answer: Grade,
    repair: false,
    model: { temperature: 0 },
    material,
    read: (text, { options }) => readGrade(text, options.rubric),
    check: (_context, _reply, grade) => grade,
  },
  step(context, ended) {
    const all = allReplies(context);
    const replies = context.document === undefined && context.options.replies === "last" ? all.slice(-1) : all;
    if (replies.length === 0) return { frames: [], notes: ["the conversation holds no reply to grade"] };
    if (ended.length === 0) return { calls: replies.map(({ id }) => ({ key: id, task: id })) };
    const frames = replies.flatMap(({ id, label, reply }, index): GradeFrame[] => {
      const call = ended[index];
      if (!call) return [];
      const graded: Graded = call.ok ? { ok: true, ...call.value } : { ok: false, why: call.failure.message };
      return [{ t: "grade", id, ...(label && { node: id, label }), reply, ...graded }];
    });
    return { frames };
  },
};

/** A label may name a reply of a file by its text. */
const gradeVerdict: ComparableVerdict<Options> = {
  name: "grade",
  scale: ({ rubric }) => ({
    kind: "grades",
    values: levelsOf(rubric)
      .map(([grade]) => grade)
      .reverse(),
  }),
  usualFor: ["subjects", "items", "evaluators"],
  decisions(run) {
    const texts = new Map(
      (run.spec.document as RepliesDocument | undefined)?.replies.map(({ id, reply }) => [id, reply]),
    );
    return verdictsNamed(run, "grade").map((verdict) => ({
      ...decisionOf(verdict),
      text: texts.get(verdict.item ?? ""),
    }));
  },
};

/** Grades replies against a rubric. A grade that fails validation is counted as not graded, and left out of the mean. */
export const rubricJudge: Judge<Options> = {
  type: "rubric",
  entry: rubricEntry,
  document: rubricDocument,
  library: {
    names: ["rubric"],
    request: rubricRequest,
    result(run) {
      const { rubric: _rubric, ...counts } = run.summary;
      return { ...counts, grades: gradesOf(run) };
    },
  },
  options: Options,
  stages: () => [gradeStage],
  conclude(context) {
    const { rubric } = context.options;
    const frames = framesOf(context, gradeStage);
    return {
      summary: { rubric, ...countGrades(rubric, frames) },
      outcomes: frames.map(({ reply: _text, ...outcome }) => outcome),
      verdicts: frames.map((frame) => ({
        name: "grade",
        item: frame.id,
        ...(frame.ok
          ? { label: String(frame.grade), score: frame.grade, reason: frame.reason }
          : { error: "not_graded", reason: frame.why }),
      })),
      settled: false,
    };
  },
  figures: ({ verdicts }, _stages, { rubric }) => ({
    standard: rubric.name,
    score: mean(verdicts.flatMap(({ score }) => score ?? [])),
    findings: verdicts.map(({ item, label, score }) => ({ kind: "grade", item, label, score })),
  }),
  agreement: {
    verdicts: [gradeVerdict],
    question: ({ rubric }) => rubric,
    name: ({ rubric }) => rubric.name,
    knownByTitle: true,
  },
  view: (run, form) => rubricView(Rubric.safeParse(run.summary.rubric).data, gradesOf(run), form),
  headline: ({ summary: { mean } }) => ({ result: typeof mean === "number" ? `Mean grade ${mean.toFixed(2)}` : "" }),
};

export function gradesOf(run: RunRecord): GradeFrame[] {
  return run.stages.flatMap(({ frames }) => frames) as GradeFrame[];
}

const REPLY_BYTES = 400;

/** The grades of a run of the rubric judge, and how they are spread over the rubric. */
function rubricView(rubric: Rubric | undefined, grades: readonly GradeFrame[], form: ReportForm): Section[] {
  if (!rubric || grades.length === 0) return [{ kind: "notice", text: "Nothing was graded." }];
  const cardOf = (frame: GradeFrame) => gradeCard(frame, rubric, form);
  if (form !== "page")
    return [{ kind: "cards", layout: "compact", cards: grades.map(cardOf) }, gradeBars(rubric, grades)];
  const rank = (frame: GradeFrame) => (frame.ok ? frame.grade : Number.MIN_SAFE_INTEGER);
  const cards = grades.toSorted((a, b) => rank(a) - rank(b)).map(cardOf);
  const { valid, total, mean } = countGrades(rubric, grades);
  const figures = [
    { label: "Mean grade", figure: mean?.toFixed(2) ?? "None", notes: [`by the rubric ${rubric.name}`] },
    { label: "Graded", figure: `${valid} of ${total}`, notes: ["an invalid grade is left out of the mean"] },
  ];
  return [
    { kind: "figures", figures },
    { ...gradeBars(rubric, grades), title: undefined },
    { kind: "cards", title: cards.length > 1 ? "Replies, the lowest grade first" : "Reply", cards },
  ];
}

/** How many grades are valid, their mean, and a bar for each level of the rubric. */
export function gradeBars(rubric: Rubric, grades: readonly GradeFrame[]): Bars {
  const { valid, total, mean, distribution } = countGrades(rubric, grades);
  const rows = levelsOf(rubric).map(([grade, meaning]) => {
    const count = distribution[grade] ?? 0;
    const figure = counted(count, "reply", "replies");
    return { id: grade, name: { text: meaning }, parts: [{ share: count / valid, text: figure }], figure };
  });
  return {
    kind: "bars",
    title: `${valid} of ${total} valid, ${mean === undefined ? "no mean" : `mean ${mean.toFixed(2)}`}`,
    axis: "Grade",
    rows: valid > 0 ? rows : [],
  };
}

function gradeCard(frame: GradeFrame, { levels }: Rubric, form: ReportForm): Card {
  const { id, label, reply } = frame;
  const cite = [{ node: id, excerpt: oneLine(reply, REPLY_BYTES) }];
  return {
    id: label ?? id,
    verdict: frame.ok ? { text: `Grade ${frame.grade}`, tone: "neutral" } : { text: "Not graded", tone: "mixed" },
    facts: frame.ok && form === "page" ? levels[frame.grade] : undefined,
    statement: frame.ok ? { read: frame.reason } : { text: frame.why },
    entries: [{ label: "Reply", lines: [{ cite, maxLines: 1 }] }],
    shows: { name: "grade", item: id },
  };
}
