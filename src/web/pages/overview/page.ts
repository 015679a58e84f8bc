import { html } from "hono/html";
import { correctedOverview } from "../../../app/corrected-rates.ts";
import type { Assize } from "../../../app/open.ts";
import { correctedText } from "../../../core/compare/view.ts";
import { percentText } from "../../../core/format.ts";
import { ALL_MODELS, FIRST_STANDARD, type Overview } from "../../../core/ports/overview.ts";
import { counted } from "../../../core/text.ts";
import { type Content, empty, notice, tiles } from "../parts/html.ts";
import { masthead, type Page } from "../parts/layout.ts";
import { withQuery } from "../parts/paths.ts";
import { agentsSection, rankingTitle } from "./agents.ts";
import { attentionSection } from "./attention.ts";
import { type Filters, filterForm, filterOf, type Links, linksOf } from "./filters.ts";
import { codesSection, wasteSection, worstSection } from "./findings.ts";
import { headline } from "./tiles.ts";
import { trends } from "./trends.ts";

/** Which agents fail their users, where money is wasted, and why. */
export async function overviewPage(assize: Assize, overview: Overview, filters: Filters): Promise<Page> {
  const judged = overview.total.conversations > 0;
  const links = linksOf(overview, filters);
  const corrected = await correctedOverview(assize, overview, filterOf(filters));
  const found = [
    await attentionSection(assize, overview, filters),
    provenance(overview, filters, links),
    standards(overview, filters),
    tiles(headline(overview, links)),
    corrected && notice(correctedText(corrected)),
    trends(overview, links),
    agentsSection(overview, filters),
    html`<div class="pair">${judged && wasteSection(overview, links)}${codesSection(overview, filters, links, assize.config)}</div>`,
    judged && (await worstSection(assize, overview, links)),
  ];
  const nothing = overview.days.length === 0 && !judged && Object.values(filters).some(Boolean);
  return {
    title: "Overview",
    place: "Overview",
    body: [
      masthead("Overview", filterForm(overview.choices, filters)),
      nothing ? empty("Nothing matches these filters.") : found,
    ],
  };
}

/** The form of the overview or of a ranking again, as it was filled in, with what is wrong in it. */
export function wrongFiltersPage(
  choices: Overview["choices"],
  given: Record<string, string>,
  fault: string,
  path: "/" | "/ranking",
): Page {
  const { from, to, attribute, model, evaluator, by } = given;
  const title = path === "/" ? "Overview" : rankingTitle(by);
  const form = filterForm(choices, { from, to, attribute, model, evaluator, by }, path);
  return { title, place: "Overview", status: 400, body: [masthead(title, form), notice(fault, "bad")] };
}

/** Whose results these are, where that limits what they say. */
function provenance({ total, evaluator, choices }: Overview, filters: Filters, links: Links): Content {
  if (total.conversations === 0 && total.judgedShare) {
    const elsewhere = [
      filters.evaluator && "by another evaluator",
      filters.standard && "by another standard",
      (filters.from || filters.to) && "on the day on which a conversation ends",
      filters.model && "under the model that a conversation used most",
    ]
      .filter(Boolean)
      .join(", or ");
    return notice(
      html`These filters match no results. ${percentText(total.judgedShare)} of the spend is in <a href="${links.spend({})}">conversations</a> whose verdicts count elsewhere${elsewhere && `: ${elsewhere}`}.`,
    );
  }
  if (total.conversations === 0) {
    return notice(
      html`Nothing here has been judged${filters.evaluator && ` by ${evaluator}`}. Open a <a href="${links.all({})}">conversation</a> and press Judge now, or add a policy to <code>assize.yaml</code>.`,
    );
  }
  if (evaluator === "rules") {
    return notice(
      "These results are by rules: no model read the conversations, so failures and waste are only those that the record shows outright, and a target is achieved only if the person said that it works.",
    );
  }
  const byRules = withQuery("/", { ...filters, evaluator: "rules" });
  return (
    evaluator === ALL_MODELS &&
    choices.evaluators.includes("rules") &&
    notice(
      html`These results are of the <a href="${links.results({})}">${counted(total.conversations, "conversation")}</a> that models judged. <a href="${byRules}">Results by rules</a> are kept apart.`,
    )
  );
}

/** Where the conversations are that were judged by another standard, whose scores mean something else. */
function standards({ standard, otherStandards }: Overview, filters: Filters): Content {
  const earlier =
    standard === FIRST_STANDARD &&
    "These results are by the earlier standard, where a false claim lowered the score and conduct was not judged apart. ";
  return otherStandards.map((other) => {
    const link = html`<a href="${withQuery("/", { ...filters, standard: other.standard })}">${counted(other.conversations, "conversation")}</a>`;
    return notice(
      other.standard === FIRST_STANDARD
        ? html`Kept apart: ${link} last judged by the earlier standard, whose scores cannot be compared with these. <code data-command>assize backfill</code> judges them again.`
        : html`${earlier}Kept apart: ${link} judged by standard ${other.standard}.`,
    );
  });
}
