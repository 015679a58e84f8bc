import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import { writePrivateFile } from "../adapters/private-files.ts";
import type { HeadStart, OrderDraft } from "../app/run-by-hand.ts";
import { whyUnreadable } from "../config/files.ts";
import { judgeFiles } from "../config/judges.ts";
import { AssizeError } from "../core/errors.ts";
import type { RunRecord } from "../core/run/record.ts";
import { SUGGESTED_EVALUATOR } from "../core/suggested-models.ts";
import { counted } from "../core/text.ts";
import { diagnosisOf } from "../judges/taxonomy/diagnosis.ts";
import { readTaxonomy, type TaxonomySettings, taxonomyOptionsOf } from "../judges/taxonomy/input.ts";
import { MODE_NAMES, type ModeName, ReflectionMode } from "../judges/taxonomy/mode.ts";
import { bucketsView, diagnosesTotal } from "../judges/taxonomy/report.ts";
import { pointsFrom, selectionSummary } from "../judges/taxonomy/selection-summary.ts";
import { readTraceFiles, type TraceFile } from "../producers/traces/load.ts";
import { sectionsText } from "../report/sections.ts";
import { diagnoseOrders, normalized, readInputs, readSource, survey, tracesOf } from "./diagnose-orders.ts";
import { printEstimate } from "./estimate.ts";
import { examples } from "./examples.ts";
import { warn } from "./fail.ts";
import { type ModelFlags, type ModelSession, modelOptions, withEvaluator } from "./model-options.ts";
import { positiveInteger } from "./options.ts";
import { type Output, outputOf } from "./output.ts";
import { makeRuns, printRun } from "./runs.ts";
import { withSession } from "./session.ts";

interface Flags extends ModelFlags, TaxonomySettings {
  taxonomy?: string;
  traces?: string[];
  trace?: string[];
  input?: string;
  mode: string;
  output?: string;
  validate?: true;
  normalize?: true;
}

export default function defineDiagnose(command: Command): void {
  command
    .description("Names the failures in traces, by the codes of a taxonomy, with the words that show each.")
    .option("--taxonomy <file>", "a taxonomy file, or mast for the built-in one")
    .option("--traces <source...>", "a file, a folder, or a stored conversation's id")
    .addOption(new Option("--trace <source...>").hideHelp())
    .addOption(
      new Option("--mode <mode>", "which judge; default is selection")
        .choices(["default", ...MODE_NAMES, "selection-summary"])
        .default("default"),
    )
    .option("--input <file>", "failure points, annotations or Reflection inputs, as JSON or JSON Lines")
    .addOption(
      new Option(
        "--reflection-mode <mode>",
        "two_call, the default, hides the taxonomy until the failures are found",
      ).choices(ReflectionMode.options),
    )
    .option("--output <file>", "write the JSON here too")
    .option(
      "--max-trace-chars <n>",
      "how much of a trace the prompt holds; tools reach the rest (default: 120000; 6000 of a flat trace)",
      positiveInteger,
    )
    .option("--max-output-tokens <n>", "the most that the model may write in one reply", positiveInteger)
    .option("--allow-review-required", "use a taxonomy that still awaits review");
  modelOptions(command)
    .option("--validate", "judge nothing: count the traces and their formats")
    .addOption(
      new Option("--normalize", "judge nothing: give the traces as JSON Lines in one format").conflicts("validate"),
    )
    .action(async (flags: Flags) => {
      const sources = [...(flags.traces ?? []), ...(flags.trace ?? [])];
      if (flags.dryRun && (flags.validate || flags.normalize || flags.mode === "selection-summary"))
        throw new AssizeError("bad_usage", "--dry-run has nothing to estimate here, since no model would be asked.");
      if (flags.validate || flags.normalize) await inspect(command, sources, flags);
      else if (flags.mode === "selection-summary") summarise(outputOf(command), flags);
      else await withEvaluator(command, (session) => diagnose(session, sources, flags));
    });
  examples(
    command,
    `assize diagnose --taxonomy mast --traces runs/ --evaluator ${SUGGESTED_EVALUATOR}`,
    "assize diagnose --taxonomy ours.json --traces 7acd37a8 --mode reflection --evaluator haiku",
    "assize diagnose --taxonomy ours.json --mode mapping --input point.json --evaluator haiku",
  );
}

async function diagnose(session: ModelSession, sources: readonly string[], flags: Flags): Promise<void> {
  if (!flags.taxonomy)
    throw new AssizeError("bad_usage", "--taxonomy is missing: give a file, or mast for the built-in one.");
  const taxonomy = readTaxonomy(judgeFiles(), flags.taxonomy, flags.allowReviewRequired);
  const options = taxonomyOptionsOf(flags.mode === "default" ? "selection" : (flags.mode as ModeName), taxonomy, flags);
  const spec = session.specOf({ name: "taxonomy", type: "taxonomy", options });
  let drafts: OrderDraft[] = [];
  if (flags.dryRun) {
    drafts = await diagnoseOrders(session, spec, sources, flags.input);
    return drafts.length > 0 ? printEstimate(session, drafts) : undefined;
  }
  // A file that cannot be written is found out before anything is paid for.
  const tryOutput = () => flags.output && write(flags.output, "", "a");
  async function findDrafts(headStart: HeadStart): Promise<OrderDraft[]> {
    drafts = await diagnoseOrders(session, spec, sources, flags.input, (draftOf) => (records) => {
      tryOutput();
      return headStart(draftOf)(records);
    });
    if (drafts.length > 0) tryOutput();
    return drafts;
  }

  const runs: RunRecord[] = [];
  for await (const run of makeRuns(session, findDrafts)) {
    runs.push(run);
    if (!session.json) printRun(session, run);
  }
  if (drafts.length === 0) return;
  const judge = Object.values(spec.plan)[0]?.evaluator;
  const envelope = {
    schema_version: 2,
    mode: flags.mode === "selection" ? "default" : flags.mode,
    taxonomy: taxonomy.source,
    judge: {
      provider: session.evaluator?.startsWith("google:") ? "google" : judge?.program,
      model: judge?.model ?? null,
    },
    trace_count: runs.length,
    diagnoses: runs.map(diagnosisOf),
  };
  session.print(envelope, (terminal) => sectionsText(diagnosesTotal(runs, taxonomy), terminal));
  save(flags, envelope);
}

function summarise({ print }: Output, flags: Flags): void {
  if (!flags.input) throw new AssizeError("bad_usage", "this mode needs --input, with failure points.");
  const summary = selectionSummary(pointsFrom(readInputs(flags.input).map(({ fields }) => fields)));
  const envelope = {
    schema_version: 2,
    mode: flags.mode,
    taxonomy: null,
    judge: null,
    trace_count: 0,
    diagnoses: [summary],
  };
  print(envelope, (terminal) => sectionsText(bucketsView(summary), terminal));
  save(flags, envelope);
}

async function inspect(command: Command, sources: readonly string[], flags: Flags): Promise<void> {
  if (sources.length === 0)
    throw new AssizeError("bad_usage", "--traces is missing: give a file, a folder or a conversation's id.");
  let files: TraceFile[] = [];
  // Files alone need no store.
  if (sources.every((source) => existsSync(source))) files = sources.flatMap(readTraceFiles);
  else {
    await withSession(command, async (session) => {
      for (const source of sources) files = files.concat(await readSource(session, source));
    });
  }
  if (flags.normalize) {
    const traces = files.flatMap(tracesOf);
    if (!flags.output) process.stdout.write(normalized(traces));
    else if (traces.length > 0) write(flags.output, normalized(traces));
    return;
  }
  const found = survey(files);
  outputOf(command).print(found, () => [
    `${counted(found.trace_count, "trace")} in ${counted(found.files.length, "file")}, ${found.empty_trajectories} of them empty.`,
    ...Object.entries(found.formats).map(([format, count]) => `  ${count} ${format}`),
  ]);
  save(flags, found);
}

function save({ output }: Flags, document: unknown): void {
  if (!output) return;
  write(output, `${JSON.stringify(document, null, 2)}\n`);
  warn(`Wrote ${output}.`);
}

function write(file: string, text: string, flag: "w" | "a" = "w"): void {
  try {
    writePrivateFile(file, text, flag);
  } catch (cause) {
    throw new AssizeError("bad_usage", `${file}: ${whyUnreadable(cause)}`, { cause });
  }
}
