import { PASS_FAIL } from "../../core/agreement/agreement.ts";
import { memoized } from "../../core/collections.ts";
import { Conversation } from "../../core/conversation/conversation.ts";
import { digestOf } from "../../core/digest.ts";
import { JudgeResponseError } from "../../core/errors.ts";
import { END_OF_RECORD, LAYOUT_GUIDE } from "../../core/navigation/layout.ts";
import {
  type Context,
  framesOf,
  type Judge,
  type ParsedAnswer,
  type Stage,
  type Verdict,
} from "../../core/ports/judge.ts";
import { readAnswer } from "../../core/run/answers.ts";
import type { RunRecord } from "../../core/run/record.ts";
import { capitalised, counted, foldWhitespace } from "../../core/text.ts";
import { type AuthoredText, type Card, entries, type Mark, type ReportForm, type Section } from "../../core/view.ts";
import answerForm from "./answer.md";
import {
  Answer,
  CriteriaOptions,
  checkCriteria,
  isFor,
  type JudgedCriterion,
  type Outcome,
  outcomeOf,
} from "./criteria.ts";
import guidance from "./guidance.md";
import { criteriaDocument, criteriaEntry, criteriaRequest, type StepsDocument } from "./input.ts";
import { discoveryTools, viewOf } from "./material.ts";

export interface CriteriaResult {
  verdict: Outcome;
  reasoning: string;
  criteria: JudgedCriterion[];
}

type CheckFrame = { t: "check" } & CriteriaResult;

const folded = memoized((document: StepsDocument) => Conversation.fromRounds("document", [document]));

function conversationOf({ conversation, document }: Context<CriteriaOptions>): Conversation {
  return document === undefined ? conversation : folded(document as StepsDocument);
}

const mayContinue = ({ options, final }: Context<CriteriaOptions>): boolean => options.live && !final;

const shown = memoized((context: Context<CriteriaOptions>) =>
  viewOf(conversationOf(context), context.options.token_threshold),
);

function material(context: Context<CriteriaOptions>): string {
  const { criteria } = context.options;
  const background = (context.document as StepsDocument | undefined)?.background;
  const { text, whole } = shown(context);
  return [
    ["The criteria:", ...criteria.map(({ id, text }) => `${id}: ${foldWhitespace(text)}`)].join("\n"),
    ...(background ? [`Background, as a JSON string: ${JSON.stringify(background)}`] : []),
    whole
      ? `The conversation. ${LAYOUT_GUIDE}`
      : `The conversation is too long to show whole: read what you need with expand_trace and grep_trace. ${LAYOUT_GUIDE}`,
    `${text}\n${END_OF_RECORD}`,
    mayContinue(context) ? "The conversation is still going on." : "The conversation is over. Decide on what it holds.",
  ].join("\n\n");
}

/** When a verdict is due, an answer that only asks for more is no answer. */
function read(text: string, context: Context<CriteriaOptions>): ParsedAnswer<Answer> {
  const reading = readAnswer(Answer, text);
  if (!reading.ok || isWaiting(reading.answer, context)) return reading;
  const { criteria } = context.options;
  if (reading.answer.criteria.some(({ id }) => criteria.some((criterion) => isFor(criterion, id)))) return reading;
  return { ok: false, why: `it gives no verdict for any criterion (${criteria.map(({ id }) => id).join(", ")})` };
}

function isWaiting(answer: Answer, context: Context<CriteriaOptions>): boolean {
  return mayContinue(context) && answer.continue === true && answer.criteria.length === 0;
}

function checkStage(options: CriteriaOptions): Stage<CriteriaOptions, CheckFrame, null, Answer, CriteriaResult> {
  return {
    name: "check",
    needs: [],
    ask: {
      instructions: `${options.system_prompt ?? guidance}\n${answerForm}`,
      answer: Answer,
      repair: true,
      // One turn more than the discovery steps, in which the model must answer with what it has found.
      model: { temperature: options.temperature, maxTokens: options.max_tokens, maxTurns: options.discovery_steps + 1 },
      material,
      tools: (context) => (shown(context).whole ? [] : discoveryTools(conversationOf(context))),
      read,
      check(context, _task, answer, { doubt, queries }) {
        if (shown(context).isCut && queries.length === 0)
          doubt("the model opened nothing of the outline; raise token_threshold to show it more");
        const criteria = checkCriteria(
          conversationOf(context),
          options.criteria,
          answer.criteria,
          isWaiting(answer, context) ? () => {} : doubt,
        );
        const verdict = outcomeOf(criteria, mayContinue(context), answer.continue === true);
        return { verdict, reasoning: answer.reasoning, criteria };
      },
    },
    step(_context, [call]) {
      if (!call) return { calls: [{ key: "check", task: null }] };
      return { frames: call.ok ? [{ t: "check", ...call.value }] : [] };
    },
  };
}

const SCORES: Record<string, { score: number } | undefined> = {
  success: { score: 1 },
  passed: { score: 1 },
  failure: { score: 0 },
  failed: { score: 0 },
};

/** While the judge waits, what it thinks of each criterion is provisional, and is not counted anywhere. */
function verdictsOf({ verdict, reasoning, criteria }: CriteriaResult): Verdict[] {
  return [
    { name: "check", label: verdict, ...SCORES[verdict], reason: reasoning },
    ...(verdict === "continue" ? [] : criteria).map(({ id, status, reason }) => ({
      name: "criterion",
      item: id,
      label: status,
      ...SCORES[status],
      reason,
    })),
  ];
}

/** Says of each criterion whether a conversation meets it, and on what evidence. */
export const criteriaJudge: Judge<CriteriaOptions> = {
  type: "criteria",
  entry: criteriaEntry,
  document: criteriaDocument,
  library: {
    names: ["criteria"],
    request: criteriaRequest,
    result(run) {
      const warnings = run.stages.flatMap(({ note }) => note ?? []);
      const result = criteriaResultOf(run);
      if (!result) throw new JudgeResponseError(warnings.join("; "));
      return { ...result, warnings };
    },
  },
  options: CriteriaOptions,
  stages: (options) => [checkStage(options)],
  ownPrompt: ({ system_prompt }) => system_prompt,
  mayWait: ({ live }) => live,
  conclude(context) {
    const { criteria } = context.options;
    const [result] = framesOf(context, checkStage(context.options));
    if (!result) {
      const unjudged = [{ name: "check" }, ...criteria.map(({ id }) => ({ name: "criterion", item: id }))];
      const verdicts = unjudged.map((verdict) => ({ ...verdict, error: "not_judged" }));
      return { summary: { criteria }, outcomes: [], verdicts, settled: false };
    }
    const { verdict, reasoning } = result;
    const statuses = result.criteria.map(({ id, text, status }) => ({ id, text, status }));
    return {
      summary: {
        verdict,
        ...(verdict !== "continue" && { success: verdict === "success" }),
        reasoning,
        criteria: statuses,
      },
      outcomes: result.criteria.map((criterion) => ({ t: "criterion", ...criterion })),
      verdicts: verdictsOf(result),
      settled: verdict !== "continue",
    };
  },
  figures: ({ verdicts }, _stages, { criteria }) => ({
    standard: digestOf(criteria).slice(0, 12),
    score: verdicts.find(({ name }) => name === "check")?.score,
    findings: [],
  }),
  agreement: {
    verdicts: [
      { name: "criterion", scale: () => PASS_FAIL, usualFor: ["items", "evaluators"] },
      {
        name: "check",
        scale: () => ({ kind: "classes", values: ["success", "failure"] }),
        usualFor: ["subjects", "evaluators"],
      },
    ],
    question: ({ criteria }) => criteria,
  },
  view: (run, form) => criteriaView(criteriaResultOf(run), form),
  headline: ({ summary }) => ({ result: capitalised(`${summary.verdict ?? ""}`) }),
};

/** What a run of the criteria judge found, if it found anything. */
export function criteriaResultOf(run: RunRecord): CriteriaResult | undefined {
  const frame = run.stages[0]?.frames[0] as CheckFrame | undefined;
  return frame && { verdict: frame.verdict, reasoning: frame.reasoning, criteria: frame.criteria };
}

const TONES = { passed: "good", failed: "bad", inconclusive: "mixed" } as const;

const VERDICTS: Record<CriteriaResult["verdict"], Mark> = {
  success: { text: "Success", tone: "good" },
  failure: { text: "Failure", tone: "bad" },
  inconclusive: { text: "Inconclusive", tone: "mixed" },
  continue: { text: "Continue, no verdict yet", tone: "neutral" },
};

/** The verdict of a run of the criteria judge, and each criterion's with its evidence. */
function criteriaView(result: CriteriaResult | undefined, form: ReportForm): Section[] {
  if (!result) return [{ kind: "notice", text: "Not checked." }];
  const { verdict, reasoning, criteria } = result;
  const passed = criteria.filter(({ status }) => status === "passed").length;
  const whole: Card = {
    verdict: VERDICTS[verdict],
    statement: { text: `${passed} of ${counted(criteria.length, "criterion", "criteria")} passed` },
    entries: entries({ Why: [reasoning !== "" && { read: reasoning }] }),
    shows: { name: "check" },
  };
  const cards = criteria.map(
    ({ id, text, status, reason, evidence }): Card => ({
      id,
      verdict: { text: status, tone: TONES[status] },
      statement: { text },
      entries: entries({ Why: [(reason !== "" || evidence.length > 0) && { ...wordsOf(reason), cite: evidence }] }),
      shows: { name: "criterion", item: id },
    }),
  );
  return [
    { kind: "cards", layout: "compact", cards: [whole] },
    { kind: "cards", layout: "compact", title: form === "page" ? "Criteria" : undefined, cards },
  ];
}

/** Where the checks left no verdict, the reason is theirs, and says what the judge failed to do. */
function wordsOf(reason: string): AuthoredText {
  return /^the judge (?:gave|said) /.test(reason) ? { text: reason } : { read: reason };
}
