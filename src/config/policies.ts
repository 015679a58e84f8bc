import { z } from "zod";
import { SIGNALS } from "../core/policies/signals.ts";
import { Space } from "../core/spaces.ts";
import { DEFAULT_JUDGE } from "../judges/index.ts";
import { BudgetConfig } from "./budget.ts";
import { Timeout } from "./duration.ts";

const count = z.int().positive("must be more than zero.");

export function oneOrMore<T>(item: z.ZodType<T>) {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item).min(1, "must not be empty."));
}

const Signal = z.enum(SIGNALS, `is not a signal. Known: ${SIGNALS.join(", ")}.`);

const When = z
  .strictObject({
    at_rounds: oneOrMore(count).optional(),
    every_rounds: count.optional(),
    every_tokens: count.optional(),
    idle: Timeout.optional(),
    final: z.boolean().optional(),
    signals: z
      .preprocess((value) => (value === "all" || value === true ? [...SIGNALS] : value), oneOrMore(Signal))
      .optional(),
  })
  .refine((when) => Object.values(when).some(Boolean), "names no condition, so the policy would never judge.");

const SHARE = "must be a share from 0 to 1, such as 0.25.";

/** The name of a policy, or of an alert's rule. */
export const RuleName = z.string().regex(/^[^\p{Cc}]{1,128}$/u, "must be one short line.");

/** A filter. As in a round's attributes, numbers and booleans are compared as text. */
export const WhereConfig = z
  .record(z.string(), oneOrMore(z.union([z.string(), z.number(), z.boolean()]).transform(String)))
  .default({});

const PolicyConfig = z.strictObject({
  name: RuleName.describe("What its state and its runs are kept under."),
  space: Space.optional().describe("The only space that it holds in."),
  judge: z.string().default(DEFAULT_JUDGE).describe("Or a name under `judges`."),
  evaluator: z.string().optional().describe("Who answers every stage."),
  plan: z.record(z.string(), z.string()).optional().describe("Who answers each stage."),
  budget: BudgetConfig.optional().describe(
    "`per_day` in money, `tokens_per_day` or `runs_per_day`, perhaps for one `space`; or a list of such.",
  ),
  fresh: z.boolean().default(false).describe("Reuse no earlier answer."),
  when: When.describe("Any of `at_rounds`, `every_rounds`, `every_tokens`, `idle`, `final` and `signals`."),
  where: WhereConfig.describe("Attributes, each with a value or a list of values."),
  sample: z
    .number(SHARE)
    .min(0, SHARE)
    .max(1, SHARE)
    .default(1)
    .describe("The share of conversations that it takes. Signals ignore it."),
});

/** The `policies` block. A policy's name is what its state and its runs are kept under. */
export const PoliciesConfig = z.array(PolicyConfig).superRefine((policies, context) => {
  for (const [index, { name, when, sample }] of policies.entries()) {
    if (policies.findIndex((policy) => policy.name === name) < index)
      context.addIssue({ code: "custom", path: [index, "name"], message: `repeats "${name}".` });
    const { signals, ...others } = when;
    if (signals && sample < 1 && !Object.values(others).some(Boolean)) {
      const message = "does not limit signals. Say when the sample is judged, such as when.final or when.idle.";
      context.addIssue({ code: "custom", path: [index, "sample"], message });
    }
  }
});
