import { html } from "hono/html";
import type { Sums } from "../../../core/analytics/sums.ts";
import { sumOf } from "../../../core/collections.ts";
import { percentText, sumsText } from "../../../core/format.ts";
import type { ListMark } from "../../../core/listing/filter.ts";
import type { Overview } from "../../../core/ports/overview.ts";
import { counted } from "../../../core/text.ts";
import { linked, type Tile } from "../parts/html.ts";
import type { Links } from "./filters.ts";
import { scoreText, shareOrDash } from "./findings.ts";

function feedbackTiles({ positive, negative, disputed }: Overview["total"]["feedback"], links: Links): Tile[] {
  if (positive + negative === 0) return [];
  const note = [
    linked(
      links.all({ has: "feedback" }),
      `${negative.toLocaleString("en-US")} negative, ${positive.toLocaleString("en-US")} positive`,
    ),
    disputed > 0 &&
      html`<div>negative on ${linked(links.results({ has: "disputed" }), counted(disputed, "conversation"))} where no target failed</div>`,
  ];
  const figure = percentText(negative / (positive + negative));
  return [
    {
      label: "Negative feedback",
      figure,
      note,
      tone: negative > 0 && "bad",
      href: negative > 0 && links.all({ has: "negative_feedback" }),
    },
  ];
}

/** By rules, what is certain comes first, and there is a score only if it rests on enough. */
export function headline({ total, currency, evaluator }: Overview, links: Links): Tile[] {
  const { failed, failedShare, verdicts, unverified, conversations, scored, score } = total;
  const { spend, judgedShare, avoidable, avoidableShare, judging } = total;
  const { sure, unsure, failedUnsure } = total;
  const byRules = evaluator === "rules";
  const count = (number: number) => number.toLocaleString("en-US");
  const whole = (cost: Sums) => sumsText(cost, currency, "at least ");
  const failures: Tile = {
    label: "Targets failed",
    figure: failedShare === undefined && failed > 0 ? count(failed) : shareOrDash(failedShare),
    note: [
      verdicts > 0 && `${count(failed)} of ${count(verdicts)} with a verdict`,
      failedUnsure > 0 &&
        html`<div>${linked(links.results({ has: "unsure_failure" }), `${count(failedUnsure)} of the failures unsure`)}</div>`,
      unverified > 0 &&
        html`<div>${linked(links.results({ outcome: "unverified" }), `no verdict on ${count(unverified)}`)}</div>`,
    ],
    tone: failed > 0 && "bad",
    href: failed > 0 && links.results({ outcome: "failed" }),
  };
  const mean: Tile = {
    label: "Mean score",
    figure: scoreText(total) + (score === undefined ? "" : "/100"),
    note:
      score === undefined
        ? "too little has a verdict"
        : [`over ${count(scored)} of `, linked(links.results({}), counted(conversations, "conversation"))],
    href: score !== undefined && links.results({ has: "score", sort: "worst" }),
  };
  const money: Tile[] = [
    {
      label: "Agents' spend",
      figure: whole(spend),
      href: spend.calls > 0 && links.spend({}),
      note: judgedShare !== undefined && conversations > 0 && `${percentText(judgedShare)} of it has a verdict`,
    },
    {
      label: "Avoidable",
      // Rules see only some kinds of waste.
      figure:
        avoidableShare === undefined
          ? "–"
          : avoidableShare > 0
            ? whole({ ...avoidable, inexact: avoidable.inexact + Number(byRules) })
            : "None found",
      note: avoidableShare
        ? `${percentText(avoidableShare)} of the ${sumsText(total.cost, currency)} that the runs covered`
        : false,
      href: !!avoidableShare && links.results({ has: "waste", sort: "waste" }),
    },
  ];
  const found = (label: string, number: number, note: string, has: ListMark): Tile[] =>
    number > 0 ? [{ label, figure: count(number), note, href: links.results({ has }) }] : [];
  const relative =
    judging.money && spend.money ? `${percentText(judging.money / spend.money)} of the agents' spend` : false;
  const paid: Tile[] =
    judging.calls > 0
      ? [
          {
            label: "Judging",
            figure: whole(judging),
            note: relative || counted(judging.calls, "request"),
            href: links.judging({}),
          },
        ]
      : byRules || conversations === 0
        ? []
        : [{ label: "Judging", figure: "–", note: "no run was paid for on these days" }];
  const certainty: Tile[] =
    sure + unsure > 0
      ? [
          {
            label: "Sure verdicts",
            figure: percentText(sure / (sure + unsure)),
            note: `${count(sure)} of ${count(sure + unsure)}, by the evaluator's own estimate`,
            href: links.results({ has: "estimate" }),
          },
        ]
      : [];
  const kinds = Object.entries(total.conduct).flatMap(([kind, number]) => (number ? { kind, number } : []));
  const breaches = sumOf(kinds, ({ number }) => number);
  const conduct: Tile[] =
    breaches > 0
      ? [
          {
            label: "Breaches of conduct",
            figure: count(breaches),
            note: kinds.map(
              ({ kind, number }) =>
                html`<div>${linked(links.results({ breach: kind }), `${kind.replaceAll("_", " ")}: ${count(number)}`)}</div>`,
            ),
            tone: "bad",
            href: links.results({ has: "breach" }),
          },
        ]
      : [];
  const feedback = feedbackTiles(total.feedback, links);
  if (!byRules) return [failures, ...feedback, mean, ...certainty, ...conduct, ...money, ...paid];
  return [
    ...money,
    failures,
    ...feedback,
    ...found("False claims", total.falseClaims, "that a check passed", "false_claim"),
    ...found("Loops", total.loops, "of repeated failure", "loop"),
    ...found("Corrections", total.corrections, "by the person", "correction"),
    ...(score === undefined ? [] : [mean]),
    ...paid,
  ];
}
