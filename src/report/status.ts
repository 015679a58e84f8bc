import type { BudgetStatus } from "../app/budgets.ts";
import type { ProcessStatus } from "../app/processes.ts";
import type { ConversationStatus, SystemStatus } from "../app/status.ts";
import { compactText, moneyText, timeText } from "../core/format.ts";
import { spaceOption } from "../core/spaces.ts";
import { counted } from "../core/text.ts";
import { columnsOf, figureColumns, wideColumn } from "../core/view.ts";
import { plain, type Terminal } from "./terminal.ts";

const RUNS_SHOWN = 10;
const LABEL_WIDTH = 14;

/** What waits, a line for each kind of thing. */
export function systemReport(status: SystemStatus, terminal: Terminal): string[] {
  const {
    queues,
    calls,
    parked,
    open_runs,
    oldest_open_run,
    held_conversations: held,
    dead_letters,
    policies,
  } = status;
  const listings = status.dead_letters_in.map((space) => `\`assize dead-letters${spaceOption(space)}\``);
  const lagging = Object.entries(queues).flatMap(([topic, lag]) => (lag > 0 ? `${topic} ${lag}` : []));
  const busy = calls.map(
    ({ evaluator, in_flight, waiting }) => `${evaluator}: ${in_flight} in flight, ${waiting} waiting`,
  );
  const lines = {
    ...(status.spaces && { Spaces: `${status.spaces.join(", ")}, counted together; --space shows one` }),
    Queues: lagging.join(", ") || "empty",
    Calls: busy.join("; ") || "none",
    ...(parked.length > 0 && {
      Parked: parked
        .map(({ evaluator, since, reason }) => `${evaluator}, since ${timeText(since)}: ${reason}`)
        .join("; "),
    }),
    ...(status.batches.length > 0 && { Batches: status.batches.map(batchesText).join(". ") }),
    ...(status.budgets.length > 0 && { Budgets: status.budgets.map(budgetText).join(". ") }),
    "Open runs": oldest_open_run ? `${open_runs}, the oldest since ${timeText(oldest_open_run)}` : "none",
    ...(status.failed_runs.total > 0 && { "Failed runs": failuresText(status) }),
    Gaps: held > 0 ? `${counted(held, "conversation")} held up by a missing round` : "none",
    "Dead letters": dead_letters > 0 ? `${dead_letters}; ${listings.join(" or ")} lists them` : "none",
    ...(status.otlp_unread.length > 0 && { "OTLP unread": status.otlp_unread.map(unreadText).join(" ") }),
    Export: terminal.hint(exportText(status.export)),
    Policies: policies.join(", ") || "none, so nothing is judged automatically",
  };
  return [
    ...Object.entries(lines).flatMap(([label, text]) => terminal.wrap(plain(text), label.padEnd(LABEL_WIDTH))),
    ...processesReport(status.processes ?? [], terminal, status.config),
  ];
}

/** A line for each running process. `own` is the digest of the configuration that this command read, if it could. */
export function processesReport(processes: readonly ProcessStatus[], terminal: Terminal, own?: string): string[] {
  return processes.flatMap(({ host, pid, roles, config, loaded, refused, needs_restart }, index) => {
    const whose = config === own ? "the same as here" : `not the one here${own ? ` (${own})` : ""}`;
    const sentences = [
      `${host}:${pid} (${roles.join(", ")}) has configuration ${config} since ${timeText(loaded)}, ${whose}.`,
      needs_restart.length > 0 && `Restart it for the change to ${needs_restart.join(", ")}.`,
      refused && `It refused an edit: ${refused}`,
    ];
    return terminal.wrap(plain(sentences.filter(Boolean).join(" ")), (index ? "" : "Processes").padEnd(LABEL_WIDTH));
  });
}

function failuresText({ failed_runs: { total, causes }, spaces }: SystemStatus): string {
  const each = causes.map(({ runs, evaluator, cause, message, latest }) => {
    const last = `run ${latest.run} of ${latest.conversation}${spaces ? ` in the space ${latest.space}` : ""}`;
    return `${runs}${evaluator ? ` with ${evaluator}` : ""}, since ${cause} (the latest is ${last}${message ? `: ${message}` : ""}).`;
  });
  return [`${total} in the last 24 hours.`, ...each].join(" ");
}

function batchesText({ evaluator, sent, batches, unsent, since, why }: SystemStatus["batches"][number]): string {
  const parts = [
    sent > 0 && `${counted(sent, "request")} in ${counted(batches, "batch", "batches")}`,
    unsent > 0 && `${sent > 0 ? unsent : counted(unsent, "request")} not yet sent`,
    `the oldest since ${timeText(since)}`,
  ];
  return `${evaluator}: ${parts.filter(Boolean).join(", ")}${why ? `; last trouble: ${why}` : ""}`;
}

function unreadText({ requests, since, why }: SystemStatus["otlp_unread"][number]): string {
  return `In ${counted(requests, "request")} since ${timeText(since)}, ${why}.`;
}

function exportText(exported: SystemStatus["export"]): string {
  if (!exported) return "not configured";
  const { unsent, refused } = exported;
  return `${counted(unsent, "run")} unsent${refused > 0 ? `; ${refused} refused, kept for \`assize push\`` : ""}`;
}

/** Why a conversation was or was not judged. */
export function conversationStatusReport(status: ConversationStatus, terminal: Terminal): string[] {
  const { conversation, head, final, updated, attributes, gap, skipped, policies, runs } = status;
  const filed = Object.entries(attributes).map(([key, value]) => `${key}=${value}`);
  const facts = [
    head.round > 0 && `At round ${head.round}${final ? ", which is final" : ""}, stored ${timeText(updated)}.`,
    filed.length > 0 && `Attributes: ${filed.join(", ")}.`,
    gap && gapText(gap),
    skipped && `Skipped, since they never came: rounds ${skipped}. Runs over them are partial.`,
    ...status.deferred.map(({ by, why }) => by !== "policy" && `A ${by} waits, since ${why}.`),
  ];
  return [
    terminal.paint("bold", plain(conversation)),
    ...facts.flatMap((fact) => (fact ? terminal.wrap(plain(fact)) : [])),
    "",
    ...(policies.length === 0 ? ["No policy is configured, so nothing is judged automatically."] : []),
    ...policies.flatMap(({ policy, why }) => terminal.wrap(plain(why), `Policy ${plain(policy)}: `)),
    "",
    ...(runs.length === 0 ? ["It has not been judged."] : runLines(runs, terminal)),
  ];
}

function gapText({
  first_missing: first,
  last_missing: last,
  held,
  skipped_at,
}: NonNullable<ConversationStatus["gap"]>) {
  const missing = first === last ? `Round ${first} is missing` : `Rounds ${first} to ${last} are missing`;
  const until = skipped_at ? ` until ${timeText(skipped_at)} (gap_timeout)` : "";
  return `${missing}, which holds up ${counted(held, "later round")}${until}.`;
}

function runLines(runs: ConversationStatus["runs"], terminal: Terminal): string[] {
  const shown = runs.slice(-RUNS_SHOWN);
  const exportTitle = shown.some((run) => run.export) ? "Export" : "";
  const table = terminal.table(
    columnsOf(figureColumns("Run", "Round"), "Judge", "Status", wideColumn("Asked by"), exportTitle),
    shown.map(({ run, head, judge, status, trigger: { by, policy, reasons }, export: exported }) => [
      `${run}`,
      `${head.round}`,
      plain(judge),
      status,
      plain([by, policy, reasons && `(${reasons.join(", ")})`].filter(Boolean).join(" ")),
      exported?.state ?? "",
    ]),
  );
  const troubles = shown.flatMap(({ run, export: exported }) =>
    exported?.why ? terminal.wrap(plain(exported.why), `Export of run ${run}: `) : [],
  );
  const earlier = runs.length - shown.length;
  return [
    ...table,
    ...troubles,
    ...(earlier > 0 ? [terminal.hint(`\`assize judge --list\` shows the ${earlier} earlier too.`)] : []),
  ];
}

/** What is used of a budget today, and what waits for it, on one line. */
function budgetText(status: BudgetStatus): string {
  const { budget, currency = "", limits, spent, exhausted, resets, deferred } = status;
  const used = [
    limits.money && `${moneyText(spent.money, currency)} of ${moneyText(limits.money, currency)}`,
    limits.tokens && `${compactText(spent.tokens)} of ${compactText(limits.tokens)} tokens`,
    limits.runs && `${spent.runs} of ${counted(limits.runs, "run")}`,
  ];
  const parts = [
    `${used.filter(Boolean).join(", ")} today`,
    exhausted && `used up until ${timeText(resets)}`,
    lackText(status),
    deferred > 0 && `${counted(deferred, "run")} deferred`,
  ];
  return `${budget}: ${parts.filter(Boolean).join("; ")}`;
}

/** Why a budget is used up although some of it is left, if that is so. */
export function lackText({ lacking, currency = "" }: BudgetStatus): string | undefined {
  if (!lacking) return undefined;
  const { unit, amount } = lacking;
  const needed = unit === "money" ? moneyText(amount, currency) : `${compactText(amount)} ${unit}`;
  return `a call must set aside ${needed} for its longest answer, which is more than is left`;
}
