import { z } from "zod";
import { type Citation, Cited, checkCitations, type Doubt } from "../../core/conversation/citations.ts";
import type { Conversation } from "../../core/conversation/conversation.ts";
import { clip } from "../../core/text.ts";

const Text = z.string().trim().min(1);
const Id = z.union([Text, z.number()]).transform(String);

const Given = z.union([Text, z.strictObject({ id: Id.optional(), text: Text })], {
  error: "must be text, or an id with a text. Put text that holds a colon in quotes.",
});

/** What must hold of a conversation, each with an id: the one given, or `c` and its number. */
export const Criteria = z
  .array(Given)
  .min(1, "needs at least one criterion.")
  .transform((list) =>
    list.map((given, index) => {
      const { id = `c${index + 1}`, text } = typeof given === "string" ? { text: given } : given;
      return { id, text };
    }),
  )
  .refine(
    (list) => new Set(list.map(({ id }) => id.toLowerCase())).size === list.length,
    "has two criteria with one id.",
  );

/** One thing that must hold of a conversation. */
export type Criterion = z.infer<typeof Criteria>[number];

/** How the criteria judge asks its model. */
export const Tuning = z.object({
  system_prompt: Text.optional().describe("Replaces the instructions on how to judge, but not the form of the answer."),
  temperature: z.number().min(0).max(1).optional().describe("From 0 to 1."),
  max_tokens: z.int().positive().optional().describe("The longest reply, unless the evaluator sets one."),
  token_threshold: z
    .int()
    .positive()
    .default(30_000)
    .describe("A larger conversation is cut to this size, at 4 bytes a token."),
  discovery_steps: z.int().positive().default(10).describe("Turns that the model may spend opening what was cut."),
});

/** What a run of the criteria judge is told. */
export const CriteriaOptions = Tuning.extend({
  criteria: Criteria,
  /** The conversation may still grow, so until its final round the judge may answer "continue". */
  live: z.boolean().default(false),
});
export type CriteriaOptions = z.infer<typeof CriteriaOptions>;

const Status = z.enum(["passed", "failed", "inconclusive"]);

/** What an evaluator says of a conversation. It has no overall verdict, which is for code to derive. */
export const Answer = z.object({
  criteria: z.array(
    z
      .object({
        id: z.string(),
        evidence: z.array(Cited).default([]),
        reason: z.string().default(""),
        status: Status,
      })
      // A model is told to give them all. An entry that lacks some is still read, and then not believed.
      .meta({ required: ["id", "evidence", "reason", "status"] }),
  ),
  reasoning: z.string().default(""),
  continue: z.boolean().nullish(),
});
export type Answer = z.infer<typeof Answer>;

/** A criterion with its verdict, and the checked citations that it rests on. */
export interface JudgedCriterion extends Criterion {
  status: z.infer<typeof Status>;
  reason: string;
  evidence: Citation[];
}

/** What some criteria come to. `continue` is no verdict yet. */
export type Outcome = "success" | "failure" | "inconclusive" | "continue";

/** Answers are matched by id, never by place. A verdict with no citation left standing is inconclusive. */
export function checkCriteria(
  conversation: Conversation,
  criteria: readonly Criterion[],
  answers: Answer["criteria"],
  doubt: Doubt,
): JudgedCriterion[] {
  for (const { id } of answers) {
    if (!criteria.some((criterion) => isFor(criterion, id)))
      doubt(`answered for "${clip(id, 40)}", which is not a criterion`);
  }
  return criteria.map((criterion) => {
    const undecided = (why: string): JudgedCriterion => {
      doubt(`${criterion.id}: ${why}`);
      return { ...criterion, status: "inconclusive", reason: why, evidence: [] };
    };
    const [answer, ...rivals] = answers.filter(({ id }) => isFor(criterion, id));
    if (!answer) return undecided("the judge gave no verdict");
    if (rivals.some(({ status }) => status !== answer.status))
      return undecided("the judge gave two different verdicts");
    const evidence = checkCitations(conversation, answer.evidence, (note) => doubt(`${criterion.id}: ${note}`)).map(
      ({ citation }) => citation,
    );
    if (answer.status !== "inconclusive" && evidence.length === 0) {
      return undecided(`the judge said ${answer.status}, but gave no evidence that holds`);
    }
    return { ...criterion, status: answer.status, reason: answer.reason, evidence };
  });
}

/** Whether an answer with this id is about a criterion. */
export function isFor(criterion: Criterion, id: string): boolean {
  return criterion.id.toLowerCase() === id.trim().toLowerCase();
}

/** One failure fails, and success needs every criterion. While more may come, what is undecided waits for it. */
export function outcomeOf(criteria: readonly JudgedCriterion[], mayContinue: boolean, wantsMore: boolean): Outcome {
  if (criteria.some(({ status }) => status === "failed")) return "failure";
  const allPassed = criteria.every(({ status }) => status === "passed");
  if (mayContinue && (wantsMore || !allPassed)) return "continue";
  return allPassed ? "success" : "inconclusive";
}
