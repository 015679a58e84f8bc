import { existsSync, statSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { buildAndPrices } from "../app/build.ts";
import { hasTargets, regrouperOf, regroupOrder } from "../app/regroup.ts";
import type { HeadStart, OrderDraft } from "../app/run-by-hand.ts";
import { findRun, findStoredRun } from "../app/runs.ts";
import type { RunChoices } from "../app/specs.ts";
import { readGoals } from "../config/judges.ts";
import { readPrices } from "../config/prices.ts";
import { distinct } from "../core/collections.ts";
import { roundsText } from "../core/conversation/gaps.ts";
import type { Window } from "../core/conversation/window.ts";
import { AssizeError } from "../core/errors.ts";
import { MOST_REFERENCES, withSources } from "../core/references/source.ts";
import type { RunRecord } from "../core/run/record.ts";
import type { RunSpec } from "../core/run/spec.ts";
import { evaluatorsOf } from "../core/run/spec.ts";
import { SUGGESTED_EVALUATOR } from "../core/suggested-models.ts";
import { counted } from "../core/text.ts";
import { fellShort } from "../judges/conversation/achievement/certainty.ts";
import { whyItEnded } from "../judges/conversation/cases.ts";
import type { GoalLabels } from "../judges/conversation/regroup/answer.ts";
import { JudgedRun } from "../judges/conversation/view/judged.ts";
import { type RankingRow, rankingRowOf, rankingView } from "../judges/conversation/view/ranking.ts";
import { floorText, runScore } from "../judges/conversation/view/scores.ts";
import { sectionsText } from "../report/sections.ts";
import { dryRunOption, printEstimate, printModelCommand } from "./estimate.ts";
import { examples } from "./examples.ts";
import { EXIT, exitWith } from "./exit.ts";
import { warn } from "./fail.ts";
import { junitOption, type RecordTests, withJunit } from "./junit.ts";
import { defineMcp } from "./mcp.ts";
import { guidanceOption, pairs, positiveInteger, repeated, reuseOption } from "./options.ts";
import { makeRuns, printRun } from "./runs.ts";
import { type Session, withSession } from "./session.ts";
import { resolveOneSource, resolveSources } from "./sources.ts";
import { exportTo, printRuns, writePage } from "./stored-runs.ts";

interface Options extends Pick<RunChoices, "evaluator" | "plan" | "mode" | "guidance" | "reuse">, WindowOptions {
  reference?: string[];
  labels?: string;
  regroup?: number;
  round?: number;
  pricing?: string;
  failUnder?: number;
  full?: true;
  list?: true;
  dryRun?: true;
  show?: number;
  export?: string;
  html?: string;
  record: RecordTests;
}

/** The options that shape a new run, and would be ignored by one that is stored. */
const OF_A_NEW_RUN = [
  "round",
  "evaluator",
  "plan",
  "mode",
  "pricing",
  "reference",
  "from",
  "to",
  "fromId",
  "toId",
  "guidance",
  "reuse",
];

export default function defineJudge(command: Command): void {
  command
    .description("Says what the person asked for, whether it was achieved and on what evidence, and what it cost.")
    .argument("<source...>", "a conversation's id or the start of it, or a file or folder")
    .option("--round <n>", "judge the conversation as it was at this round", positiveInteger)
    .option("--evaluator <name>", "who answers every stage: rules, a configured name, or PROGRAM:MODEL")
    .option("--plan <stage=name,…>", "who answers each stage", pairs)
    .addOption(new Option("--mode <mode>", "how stages are cut into calls").choices(["auto", "single", "stream"]))
    .option("--pricing <file>", "a price file, in place of list prices");
  windowOptions(command)
    .option("--reference <source>", "a file, URL or configured source to judge the work against; repeats", repeated)
    .option("--labels <file>", "your own goals, to group the targets by")
    .addOption(guidanceOption())
    .addOption(reuseOption())
    .addOption(dryRunOption().conflicts(["list", "show"]))
    .option("--full", "print all that each run found, in place of one screen or the table of several")
    .option("--fail-under <score>", "exit 1 if a run scores under this, out of 100, or has no score", scoreOption)
    .addOption(junitOption().conflicts("list"))
    .addOption(
      new Option("--list", "list the conversation's runs").conflicts([
        ...OF_A_NEW_RUN,
        "show",
        "labels",
        "failUnder",
        "full",
      ]),
    )
    .addOption(
      new Option("--show <n>", "print one of its runs")
        .argParser(positiveInteger)
        .conflicts([...OF_A_NEW_RUN, "labels"]),
    )
    .addOption(
      new Option("--regroup <n>", "with --labels: group one of its runs by your goals")
        .argParser(positiveInteger)
        .conflicts([...OF_A_NEW_RUN.filter((name) => name !== "evaluator"), "list", "show"]),
    )
    .option("--export <dir>", "with --show: write the run's stage files and work log there")
    .option("--html <file>", "with --show: write the run there as one self-contained page")
    .action((sources: string[], flags: Omit<Options, "record">) => {
      const stray = (["export", "html"] as const).find((name) => flags[name] !== undefined);
      if (stray && !flags.show) throw new AssizeError("bad_usage", `--${stray} needs --show, to say which run.`);
      return withJunit(command, (record) =>
        withSession(command, async (session) => {
          const options = { ...flags, record };
          if (options.list) return printRuns(session, await resolveOneSource(session, sources));
          if (options.regroup) return regroupStored(session, sources, options.regroup, options);
          return options.show ? show(session, sources, options.show, options) : judge(session, sources, options);
        }),
      );
    });
  defineMcp(command.helpCommand(false).command("mcp"));
  examples(
    command,
    "assize judge session.jsonl",
    `assize judge 7acd37a8 --evaluator ${SUGGESTED_EVALUATOR} --fail-under 80`,
    "assize judge 7acd37a8 --from 2026-10-19 --reference ticket.md --evaluator claude",
    "assize judge --show 1 7acd37a8 --full",
    "assize judge --regroup 1 --labels goals.yaml 7acd37a8",
    "assize judge --show 1 7acd37a8 --export run-1",
    "assize judge --show 1 7acd37a8 --html run-1.html",
  );
}

async function judge(session: Session, sources: readonly string[], options: Options): Promise<void> {
  const { round, pricing, evaluator, plan, mode, guidance, reuse } = options;
  const { specs } = session.assize;
  const asked = specs.resolve(specs.named(), {
    window: windowOf(options),
    referenced: options.reference !== undefined,
    evaluator,
    plan,
    mode,
    guidance,
    reuse,
    prices: pricing ? readPrices(pricing) : undefined,
  });
  const labels = options.labels === undefined ? undefined : labelsOf(asked, options.labels);
  const references = options.dryRun ? options.reference?.filter(isLocalFile) : options.reference;
  const spec = references ? await saveReferences(session, asked, references) : asked;
  const draftOf = (conversation: string) => ({ conversation, round, spec });
  let drafts: OrderDraft[] = [];
  async function findDrafts(headStart?: HeadStart): Promise<OrderDraft[]> {
    drafts = (await resolveSources(session, sources, headStart?.(draftOf))).map(draftOf);
    return drafts;
  }
  if (options.dryRun) {
    if (labels) warn("Not counted: --labels, which adds one short call to each run.");
    return printEstimate(session, await findDrafts());
  }
  const ranked: RankingRow[] = [];
  // The table has no place for the person's own goals.
  const isTable = () => drafts.length > 1 && !options.full && !labels;
  // Rules would only say the same again, so to judge a folder is to resume one command that never ends.
  const keepsRuns = isByRules(spec) && !labels && sources.some(isFolder);
  const commandId = keepsRuns ? buildAndPrices(session.assize) : session.commandId;
  for await (const run of makeRuns({ ...session, commandId }, findDrafts)) {
    const judged = session.json ? undefined : JudgedRun.of(run);
    if (judged && isTable()) applyFailUnder(run, options);
    else report(session, labels && hasTargets(run) ? await regroup(session, run, labels) : run, options);
    if (judged) ranked.push(rankingRowOf(judged));
  }
  if (ranked.length > (isTable() ? 0 : 1))
    session.print(undefined, (terminal) => sectionsText(rankingView(ranked), terminal));
  if (ranked.length > 0) await offerModel(session, drafts);
}

const isByRules = (spec: RunSpec): boolean => evaluatorsOf(spec).every(({ kind }) => kind === "rules");
const isFolder = (source: string): boolean => existsSync(source) && statSync(source).isDirectory();

async function regroupStored(session: Session, sources: readonly string[], number: number, options: Options) {
  if (options.labels === undefined) throw new AssizeError("bad_usage", "--regroup needs --labels, with your goals.");
  const labels = readGoals(options.labels);
  const run = await findRun(session.assize, await resolveOneSource(session, sources), number);
  if (options.dryRun)
    return printEstimate(session, [await regroupOrder(session.assize, run, labels, options.evaluator)]);
  report(session, await regroup(session, run, labels, options.evaluator), options);
}

async function show(session: Session, sources: readonly string[], number: number, options: Options): Promise<void> {
  const run = await findRun(session.assize, await resolveOneSource(session, sources), number);
  report(session, run, options);
  if (options.export !== undefined) await exportTo(session, run, options.export);
  if (options.html !== undefined) await writePage(session, run, options.html);
  if (session.json || !JudgedRun.of(run)) return;
  const { conversation, spec } = await findStoredRun(session.assize, run.conversation, number);
  await offerModel(session, [{ conversation, spec: { ...spec, window: undefined } }]);
}

/** After runs that no model had a part in, says how to have one make them. */
async function offerModel(session: Session, drafts: readonly OrderDraft[]): Promise<void> {
  if (!drafts.every(({ spec }) => isByRules(spec))) return;
  const { specs } = session.assize;
  function draftsBy(evaluator: string): OrderDraft[] {
    const { plan } = specs.resolve(specs.named(), { evaluator });
    return drafts.map((draft) => ({ ...draft, spec: { ...draft.spec, plan } }));
  }
  await printModelCommand(session, draftsBy, drafts.length);
}

/** A dry run fetches nothing. */
function isLocalFile(reference: string): boolean {
  if (existsSync(reference)) return true;
  warn(`Not counted: ${reference}, which is no file here and so was not fetched.`);
  return false;
}

function report(session: Session, run: RunRecord, options: Options): void {
  printRun(session, run, options.full ? "full" : "short");
  applyFailUnder(run, options);
}

/** Without `--fail-under` the command passes, and a report for CI fails the conversations in which a target fell short. */
function applyFailUnder(run: RunRecord, { failUnder, record }: Options): void {
  const judged = JudgedRun.of(run);
  const why = failUnder === undefined ? undefined : whyUnder(failUnder, run);
  if (why) {
    warn(`${run.conversation}: ${why}`);
    exitWith(EXIT.gate);
  }
  const failed = judged?.outcomes.filter((outcome) => fellShort(outcome.class)) ?? [];
  const details = judged ? failed.map((one) => `${one.target} ${one.statement}: ${whyItEnded(judged, one)}`) : [];
  const test = { group: run.conversation, details };
  if (failUnder !== undefined)
    record([{ ...test, name: `scores at least ${failUnder}`, status: why ? "failure" : "passed", message: why }]);
  else if (failed.length > 0)
    record([
      { ...test, name: "no target fails", status: "failure", message: `${counted(failed.length, "target")} failed.` },
    ]);
  else record([{ ...test, name: "no target fails", status: judged?.coverage.scored ? "passed" : "skipped" }]);
}

/** Reads a score as reports show it, out of 100, or as JSON gives it, a fraction. It gives points out of 100. */
export function scoreOption(text: string): number {
  const [, digits = "", percent] = /^(\d+(?:\.\d+)?|\.\d+)(%|\/100)?$/.exec(text.trim()) ?? [];
  const value = Number(digits);
  if (digits === "" || value > 100) throw new InvalidArgumentError("It must be a score from 0 to 100, such as 80.");
  if (percent || value > 1) return value;
  if (digits === "1") throw new InvalidArgumentError("It could mean a full score or one point: write 100 or 1%.");
  return Number(`${digits}e2`);
}

/** Why a run does not reach `least`, if it does not. Unknown is not good enough: nor does one that may not, or has no score. */
function whyUnder(least: number, run: RunRecord): string | undefined {
  if (run.missing_rounds)
    return `fails --fail-under ${least}, since it was judged without ${roundsText(run.missing_rounds)}.`;
  const judged = JudgedRun.of(run);
  const score = judged ? runScore(judged) : { points: undefined, why: "the run has no result" };
  if (score.points === undefined) return `no score to hold to --fail-under ${least}: ${score.why}.`;
  if (score.floor >= least) return undefined;
  return `the score is ${score.points < least ? score.points : floorText(score)}, under ${least}.`;
}

/** Saves each reference once, here, and pins it in a spec. One that fails is told at once, while little is spent. */
async function saveReferences(session: Session, spec: RunSpec, given: readonly string[]): Promise<RunSpec> {
  const addresses = distinct(given);
  if (addresses.length > MOST_REFERENCES)
    throw new AssizeError("bad_usage", `a run takes at most ${MOST_REFERENCES} references.`);
  const sources = await session.assize.references.saveByHand(addresses, session.signal);
  for (const { id, source, error } of sources.map(({ manifest }) => manifest))
    if (error !== undefined) warn(`${id} (${source}) could not be fetched: ${error}`);
  return withSources(spec, sources);
}

/** Reads the goals for a new run. Throws now, before the run is paid for, if it could not then be regrouped. */
function labelsOf(spec: RunSpec, file: string): GoalLabels {
  regrouperOf(spec, undefined);
  return readGoals(file);
}

/** Regroups a closed run, and gives it with its latest regroup. */
async function regroup(session: Session, run: RunRecord, labels: GoalLabels, evaluator?: string): Promise<RunRecord> {
  const draft = await regroupOrder(session.assize, run, labels, evaluator);
  for await (const _annex of makeRuns(session, [draft])) break;
  return findRun(session.assize, run.conversation, run.run);
}

interface WindowOptions {
  from?: string;
  to?: string;
  fromId?: string;
  toId?: string;
}

const Written = z.iso.datetime({ offset: true, local: true });

/** Reads an RFC 3339 time, or a date with an optional time in the local zone. */
export function timeOption(text: string): string {
  const spelt = text.trim().toUpperCase().replace(" ", "T");
  const whole = (spelt.includes("T") ? spelt : `${spelt}T00:00`).replace(/(T\d\d:\d\d)(?!:)/, "$1:00");
  if (!Written.safeParse(whole).success)
    throw new InvalidArgumentError('It must be written as 2026-10-19, "2026-10-19 14:00" or 2026-10-19T14:00:00Z.');
  return new Date(whole).toISOString();
}

function talkOption(text: string): string {
  if (!text.trim()) throw new InvalidArgumentError("It must name a talk, such as talk3.");
  return text.trim();
}

function windowOptions(command: Command): Command {
  return command
    .option("--from <time>", "judge only talks that start at or after this date or time", timeOption)
    .option("--to <time>", "judge only talks that start before this date or time", timeOption)
    .option("--from-id <talk>", "the first talk to judge: its id, or a label such as talk3", talkOption)
    .option("--to-id <talk>", "the last talk to judge", talkOption);
}

function windowOf({ from, to, fromId, toId }: WindowOptions): Window {
  return { from, to, from_id: fromId, to_id: toId };
}
