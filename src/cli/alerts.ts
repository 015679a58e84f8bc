import type { Command } from "commander";
import { listAlerts } from "../app/alerts.ts";
import { timeText } from "../core/format.ts";
import { columnsOf, sections, wideColumn } from "../core/view.ts";
import { sectionsText } from "../report/sections.ts";
import { examples } from "./examples.ts";
import { withSession } from "./session.ts";

export default function defineAlerts(command: Command): void {
  command
    .description("Lists the alerts that have fired, and the rules under alerts, which `serve` watches.")
    .action(() =>
      withSession(command, async ({ assize, print }) => {
        const { rules, alerts } = await listAlerts(assize);
        const report = sections(
          alerts.length === 0 && { kind: "notice", text: "No alert has fired." },
          {
            kind: "table",
            columns: columnsOf("State", "Rule", "Fired", wideColumn("What was seen")),
            rows: alerts.map(({ resolved, rule, fired, summary }) => ({
              cells: [resolved ? "resolved" : "firing", rule, timeText(fired), summary],
            })),
          },
          rules.length === 0 && { kind: "notice", text: "The configuration has no rule under alerts." },
          {
            kind: "table",
            columns: columnsOf("Rule", wideColumn("Watches"), "Tells"),
            rows: rules.map(({ name, watches, tells }) => ({ cells: [name, watches, tells.join(", ") || "nobody"] })),
          },
        );
        print({ rules, alerts }, (terminal) => sectionsText(report, terminal));
      }),
    );
  examples(command, "assize alerts");
}
