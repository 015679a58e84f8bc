import { z } from "zod";
import { PATTERN_CHANGES } from "../core/alerts/alert.ts";
import { RATES } from "../core/ports/cohorts.ts";
import { Space } from "../core/spaces.ts";
import { oneOrMore, RuleName, WhereConfig } from "./policies.ts";

const SHARE = "must be a share between 0 and 1, such as 0.15.";
const SECRET = "must be whsec_ and at least 24 random bytes in base64. `openssl rand -base64 32` makes those.";

const url = z
  .string()
  .trim()
  .refine((text) => /^https?:$/.test(URL.parse(text)?.protocol ?? ""), "must be an http or https URL.")
  .refine((text) => !URL.parse(text)?.username && !URL.parse(text)?.password, "must not hold a user or a password.");

const When = z
  .strictObject({
    worse_by: z.string().trim().min(1, "must name an attribute.").optional(),
    over: z.number(SHARE).gt(0, SHARE).lt(1, SHARE).optional(),
    pattern: oneOrMore(z.enum(PATTERN_CHANGES, "must be new, reopened, or a list of both.")).optional(),
  })
  .refine((when) => Object.keys(when).length === 1, "must have just one of worse_by, over and pattern.");

const AlertConfig = z.strictObject({
  name: RuleName.describe("What its alerts are kept under."),
  space: Space.optional().describe("The only space that it holds in."),
  when: When.describe("One of `worse_by`, `over` and `pattern`."),
  metric: z
    .enum(RATES, `must be one of ${RATES.join(", ")}.`)
    .default("failed")
    .describe("The rate that is watched."),
  where: WhereConfig.describe("As in a policy."),
  evaluator: z.string().optional().describe("Whose runs make the rate."),
  webhook: z
    .strictObject({
      url,
      secret: z
        .string(SECRET)
        .trim()
        .regex(/^(whsec_)?[A-Za-z0-9+/]{32,}={0,2}$/, SECRET),
    })
    .optional()
    .describe("A `url` for signed events, and its `secret`."),
  slack: z.strictObject({ url }).optional().describe("The `url` of an incoming webhook."),
  include_text: z
    .boolean()
    .default(false)
    .describe("Also send a pattern's title, which is written from conversations."),
});

/** The `alerts` block. A rule's name is what its alerts are kept under. */
export const AlertsConfig = z.array(AlertConfig).superRefine((rules, context) => {
  for (const [index, { name, when, evaluator }] of rules.entries()) {
    if (when.pattern && evaluator)
      context.addIssue({ code: "custom", path: [index, "evaluator"], message: "does not apply to patterns." });
    if (rules.findIndex((rule) => rule.name === name) < index)
      context.addIssue({ code: "custom", path: [index, "name"], message: `repeats "${name}".` });
  }
});
