import { existsSync } from "node:fs";
import type { Command } from "commander";
import { type Alignment, align, alignmentOrders, pupilAmong } from "../app/align.ts";
import { AssizeError } from "../core/errors.ts";
import { spaceOption } from "../core/spaces.ts";
import { counted } from "../core/text.ts";
import { pairingText } from "../report/agreement/comparison.ts";
import { plain } from "../report/terminal.ts";
import { dryRunOption, printEstimate } from "./estimate.ts";
import { examples } from "./examples.ts";
import { warn } from "./fail.ts";
import { type LabelFlags, labelledCases, labelOptions } from "./labels.ts";
import { writeOutput } from "./output.ts";
import { makeRuns } from "./runs.ts";
import { type Session, withSession } from "./session.ts";

interface Flags extends LabelFlags {
  out: string;
  drafter?: string;
  dryRun?: true;
}

export default function defineAlign(command: Command): void {
  command
    .description("Drafts a judge's guidance from half of your labels, and measures it on the rest. It adopts nothing.")
    .argument("[source...]", "only the results for these: a conversation's id or the start of it, or a file");
  labelOptions(command)
    .option("--drafter <evaluator>", "who writes the draft (default: the judge's own evaluator)")
    .option("--out <file>", "where to write it, ending in .md or .txt", "guidance.md")
    .addOption(dryRunOption())
    .action((sources: string[], flags: Flags) => withSession(command, (session) => teach(session, sources, flags)));
  examples(command, "assize align", "assize align --labels labels.csv --judge honesty --out honesty.md");
}

async function teach(session: Session, sources: readonly string[], flags: Flags): Promise<void> {
  const { assize } = session;
  const { out } = flags;
  if (!/\.(md|txt)$/i.test(out)) throw new AssizeError("bad_usage", `${out} must end in .md or .txt to be adopted.`);
  if (existsSync(out))
    throw new AssizeError("bad_usage", `${out} exists, and a judge may be using it. Name another file with --out.`);
  const pupil = pupilAmong(assize, await labelledCases(session, sources, flags));
  if (flags.dryRun) return printEstimate(session, await alignmentOrders(assize, pupil, flags.drafter));
  const alignment = await align(assize, pupil, (drafts) => makeRuns(session, drafts), flags.drafter);
  const summary = summaryOf(alignment);
  const key = !assize.config.judges.has(pupil.judge)
    ? ""
    : pupil.judge === pupil.type
      ? "judge"
      : `judges.${pupil.judge}`;
  const adopt = key
    ? `set ${key}.guidance to ${out}, and run \`assize backfill${spaceOption(session.space)}\``
    : `give --guidance ${out}`;
  session.print({ ...alignment, file: out }, (terminal) =>
    [
      ...alignment.guidance.split("\n"),
      "",
      ...summary,
      `Nothing has changed. Read ${out}. To adopt it, ${adopt}.`,
    ].flatMap((line) => (line ? terminal.wrap(plain(line)) : "")),
  );
  const header = ["A model drafted this. Read it before you adopt it.", ...summary]
    .join("\n")
    .replaceAll("-->", "-- >");
  writeOutput(out, `<!--\n${header}\n-->\n\n${alignment.guidance}\n`);
  warn(`Wrote ${out}.`);
}

function summaryOf({ judge, evaluator, drafted_from: { cases, disagreements }, held_out }: Alignment): string[] {
  return [
    `Drafted for ${judge}, by ${evaluator}, from ${counted(cases, "label")} with ${counted(disagreements, "disagreement")}.`,
    `Measured on the others. ${pairingText(held_out, "the judge as it is", "the draft")}`,
  ];
}
