import { distinct, sumOf } from "../core/collections.ts";
import { amountText } from "../core/format.ts";
import { sumAmounts } from "../core/ledger/cost.ts";
import { incompleteStages, type RunRecord } from "../core/run/record.ts";
import { counted } from "../core/text.ts";
import type { Headline, ReportForm, Section } from "../core/view.ts";
import { JUDGES } from "../judges/index.ts";
import { sectionsText } from "./sections.ts";
import { plain, type Terminal } from "./terminal.ts";

/** What a run's judge has to say of it, between the heading and the notes that all runs share. */
export function runView(run: RunRecord, form: ReportForm): Section[] {
  if (run.status === "open") return [{ kind: "notice", text: "This run is still open." }];
  return JUDGES.get(run.type)?.view(run, form) ?? [];
}

export function headlineOf(run: RunRecord): Headline {
  return (run.status !== "open" && JUDGES.get(run.type)?.headline(run)) || { result: "" };
}

export function runReport(run: RunRecord, terminal: Terminal, form: ReportForm = "full"): string[] {
  const body = sectionsText(runView(run, form), terminal);
  const reuse = reuseText(run);
  return [heading(run, terminal), body, reuse ? terminal.wrap(reuse) : [], shortfalls(run, terminal, form)]
    .filter((part) => part.length > 0)
    .flatMap((part) => [...part, ""]);
}

function heading(run: RunRecord, terminal: Terminal): string[] {
  const facts = [
    run.title && run.conversation,
    `run ${run.run}`,
    run.head.round > 0 && `round ${run.head.round}`,
    `judged by ${Object.keys(run.evaluators).join(", ")}`,
  ];
  return [
    ...terminal.wrap(terminal.paint("bold", plain(run.title ?? run.conversation))),
    ...terminal.wrap(terminal.paint("dim", plain(facts.filter(Boolean).join(" · ")))),
  ];
}

function shortfalls({ note, stages }: RunRecord, terminal: Terminal, form: ReportForm): string[] {
  return [
    ...(note ? terminal.wrap(plain(note), terminal.paint("yellow", "Note: ")) : []),
    ...incompleteStages(stages).flatMap(({ stage, status, note }) => {
      const text = `${terminal.paint(status === "failed" ? "red" : "yellow", `${stage} ${status}`)}: ${plain(note ?? "")}`;
      return form === "short" && status === "partial" ? terminal.fit(text, terminal.width) : terminal.wrap(text);
    }),
  ];
}

const RUNS_NAMED = 4;
const list = new Intl.ListFormat("en-GB");

/** What a run took from earlier ones and what that saved, if it took anything. */
export function reuseText({ stages, prices }: Pick<RunRecord, "stages" | "prices">): string | undefined {
  const reuses = stages.flatMap(({ reuse }) => reuse ?? []);
  if (reuses.length === 0) return undefined;
  const reused = sumOf(stages, ({ calls }) => calls.reused);
  const asked = stages.filter(({ cost, reuse }) => cost || reuse);
  const all = sumOf(asked, ({ calls }) => calls.made + calls.reused);
  const runs = distinct(reuses.flatMap(({ from }) => from.map(({ run }) => run))).sort((a, b) => a - b);
  const saved = sumAmounts(
    reuses.map(({ saved }) => saved),
    prices.currency,
  );
  const saving = saved.calls > saved.unknown ? amountText(saved) : counted(saved.calls, "request");
  return `Reused ${reused} of ${counted(all, "answer")} from ${runsText(runs)}, which saved ${saving}.`;
}

function runsText(runs: readonly number[]): string {
  if (runs.length > RUNS_NAMED) return `${runs.length} runs between ${runs[0]} and ${runs.at(-1)}`;
  return `${runs.length > 1 ? "runs" : "run"} ${list.format(runs.map(String))}`;
}
