import { z } from "zod";
import { Basis } from "../compare/basis.ts";
import { exactShareText } from "../compare/view.ts";
import type { Where } from "../policies/policy.ts";
import { RATES, type Rate } from "../ports/cohorts.ts";
import { counted } from "../text.ts";

/** What can be news about a pattern. */
export const PATTERN_CHANGES = ["new", "reopened"] as const;
export type PatternChange = (typeof PATTERN_CHANGES)[number];

/** What is watched, and who is told. */
export interface AlertRule {
  name: string;
  /** Absent: every space, each by itself. */
  space?: string | undefined;
  /** Just one of these is set. */
  when: { worse_by?: string | undefined; over?: number | undefined; pattern?: readonly PatternChange[] | undefined };
  metric: Rate;
  where: Where;
  evaluator?: string | undefined;
  webhook?: { url: string; secret: string } | undefined;
  slack?: { url: string } | undefined;
  /** Those two are given a pattern's title, which is written from conversations. */
  include_text: boolean;
}

const Measured = z.object({ rate: z.number(), conversations: z.int() });
const ofRate = { metric: z.enum(RATES), basis: Basis, ...Measured.shape };

/** What was seen when an alert fired. */
const Cause = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("release"),
    attribute: z.string(),
    release: z.string(),
    ...ofRate,
    baseline: Measured.extend({ release: z.string() }),
  }),
  z.object({ kind: z.literal("rate"), limit: z.number(), ...ofRate }),
  z.object({
    kind: z.literal("pattern"),
    pattern: z.string(),
    change: z.enum(PATTERN_CHANGES),
    since: z.iso.datetime(),
    conversations: z.int(),
  }),
]);
type Cause = z.infer<typeof Cause>;

const RESOLUTIONS = {
  recovered: "The rate has come back down.",
  replaced: "A later release has taken its place.",
  withdrawn: "It has no new conversations.",
  closed: "It was resolved, muted or merged.",
  removed: "Its rule was removed, or now watches something else.",
} as const;
type Resolution = keyof typeof RESOLUTIONS;

/** One time that a rule held. It has no text of any conversation. */
export const Alert = z.object({
  id: z.string(),
  rule: z.string(),
  space: z.string(),
  cause: Cause,
  fired: z.iso.datetime(),
  resolved: z.iso.datetime().optional(),
  resolution: z.enum(Object.keys(RESOLUTIONS) as Resolution[]).optional(),
});
export type Alert = z.infer<typeof Alert>;

/** What a look at a rule comes to. */
export type AlertDecision = { fire: Cause } | { resolve: Alert; why: Resolution };

/** Says that an alert has fired or resolved. It is the body of a webhook, and the message on the `alerts` topic. */
export const AlertEvent = z.object({
  v: z.literal(1),
  id: z.string().describe("The same however often this event is delivered."),
  type: z.enum(["alert.fired", "alert.resolved"]),
  timestamp: z.iso.datetime(),
  data: Alert.extend({ summary: z.string() }),
});
export type AlertEvent = z.infer<typeof AlertEvent>;

/** The event that brought an alert to its present state. */
export function eventOf(alert: Alert, title?: string): AlertEvent {
  const what = alert.resolved ? "resolved" : "fired";
  return {
    v: 1,
    id: `${alert.id}-${what}`,
    type: `alert.${what}`,
    timestamp: alert.resolved ?? alert.fired,
    data: { ...alert, summary: alertText(alert, title) },
  };
}

const FOUND: Record<Rate, string> = {
  failed: "failed",
  false_claims: "had a false claim",
  conduct: "had a breach of conduct",
};

/** An alert in a sentence or two, perhaps with its pattern's title. Whatever others wrote goes through `quote`. */
export function alertText({ cause, resolution }: Alert, title?: string, quote = (text: string) => text): string {
  return [causeText(cause, title, quote), ...(resolution ? [RESOLUTIONS[resolution]] : [])].join(" ");
}

function causeText(cause: Cause, title: string | undefined, quote: (text: string) => string): string {
  const conversations = counted(cause.conversations, "conversation");
  if (cause.kind === "pattern") {
    // Conversations are counted by the day, so those of a pattern that has come back include some from before it went.
    const news = cause.change === "new" ? `is new, in ${conversations}` : "has come back";
    return `Pattern ${cause.pattern} ${news}${title ? `: ${quote(title)}` : ""}.`;
  }
  const seen = `${exactShareText(cause.rate)} of ${conversations} ${FOUND[cause.metric]}`;
  if (cause.kind === "rate") return `${seen}, over the limit of ${exactShareText(cause.limit)}.`;
  const { attribute, release, baseline } = cause;
  return `In ${quote(`${attribute} ${release}`)}, ${seen}, against ${exactShareText(baseline.rate)} in ${quote(baseline.release)}.`;
}

/**
 * An alert as a message for Slack and the services that take its format. What others wrote is a code span, in which
 * nothing is a link or a mention.
 */
export function slackMessageOf(alert: Alert, title?: string): object {
  const quote = (text: string) => {
    const inert = text
      .replace(/[\p{C}\s]+/gu, " ")
      .replaceAll("`", "'")
      .replace(/@|:(?=\/\/)/g, "$&\u200b");
    return `\`${inert.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}\``;
  };
  const where = alert.space === "default" ? "" : ` in ${quote(alert.space)}`;
  const text = `${alert.resolved ? "Resolved" : "Firing"}: ${quote(alert.rule)}${where}\n${alertText(alert, title, quote)}`;
  return { text, unfurl_links: false, unfurl_media: false };
}
