import { html } from "hono/html";
import type { AlertList } from "../../app/alerts.ts";
import { columnsOf, wideColumn } from "../../core/view.ts";
import { byAttribute } from "./compare.ts";
import { type Content, empty, moment, prose, section, table, tag } from "./parts/html.ts";
import { masthead, type Page } from "./parts/layout.ts";

/** What is firing, what has, and what is watched. */
export function alertsPage({ rules, alerts }: AlertList): Page {
  const fired = alerts.map((alert) => [
    alert.resolved ? tag("Resolved", "good") : tag("Firing", "bad"),
    [alert.rule, !rules.some(({ name }) => name === alert.rule) && html`<small>No longer configured</small>`],
    html`${alert.summary}<small>${linkOf(alert)}</small>`,
    moment(alert.fired),
    alert.resolved && moment(alert.resolved),
  ]);
  const watched = rules.map(({ name, watches, tells }) => [name, watches, tells.join(", ") || "this page only"]);
  return {
    title: "Alerts",
    place: "Alerts",
    body: [
      masthead("Alerts"),
      fired.length > 0
        ? table("Alerts", columnsOf("State", "Rule", wideColumn("What was seen"), "Fired", "Resolved"), fired)
        : empty("No alert has fired."),
      section(
        "Rules",
        watched.length > 0
          ? table("Rules", columnsOf("Name", wideColumn("Watches"), "Tells"), watched)
          : empty(prose("There is no rule under `alerts` in the configuration, so nothing is watched.")),
      ),
    ],
  };
}

function linkOf({ cause }: AlertList["alerts"][number]): Content {
  if (cause.kind === "pattern") return html`<a href="/patterns/${cause.pattern}">Open the pattern</a>`;
  if (cause.kind !== "release") return false;
  const { attribute, baseline, release, basis } = cause;
  const by = byAttribute(attribute);
  const query = new URLSearchParams({ by, a: baseline.release, b: release, evaluator: basis.evaluator });
  return html`<a href="/compare?${query}">Compare them</a>`;
}
