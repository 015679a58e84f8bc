import { type Command, InvalidArgumentError } from "commander";
import { documentOrder, INPUT_READERS } from "../app/documents.ts";
import type { HeadStart, OrderDraft } from "../app/run-by-hand.ts";
import { judgeFiles } from "../config/judges.ts";
import { distinct, groupBy } from "../core/collections.ts";
import { roundsText } from "../core/conversation/gaps.ts";
import { AssizeError } from "../core/errors.ts";
import type { RunRecord } from "../core/run/record.ts";
import { SUGGESTED_EVALUATOR } from "../core/suggested-models.ts";
import { counted } from "../core/text.ts";
import { type CriteriaSettings, readCriteria, tuningOf } from "../judges/criteria/input.ts";
import { criteriaResultOf } from "../judges/criteria/judge.ts";
import { type GivenCase, readCases } from "../producers/cases.ts";
import { printEstimate } from "./estimate.ts";
import { examples } from "./examples.ts";
import { EXIT, exitWith } from "./exit.ts";
import { fail, reportProblem } from "./fail.ts";
import type { TestResult } from "./junit.ts";
import { junitOption, type RecordTests, withJunit } from "./junit.ts";
import { type ModelFlags, type ModelSession, modelOptions, withEvaluator } from "./model-options.ts";
import { positiveInteger, repeated } from "./options.ts";
import { makeRuns, printRun, subjectOf } from "./runs.ts";
import { resolveSources } from "./sources.ts";

interface Flags extends ModelFlags, CriteriaSettings {
  criterion?: string[];
  criteria?: string;
  name: string;
  live?: true;
  round?: number;
  discoverySteps?: number;
}

export default function defineCheck(command: Command): void {
  command
    .description(
      "Says of each criterion whether a conversation meets it, and on what evidence. Exits 1 unless all are met.",
    )
    .argument(
      "<source...>",
      "a conversation's id or the start of it, a file or folder of conversations, or a file of cases",
    )
    .option("--criterion <text>", "what must hold; repeats", repeated)
    .option("--criteria <file>", "criteria as a YAML or JSON list, as text with one a line, or as cases")
    .option("--live", 'the conversation may still grow, so the judge may answer "continue"')
    .option("--round <n>", "check the conversation as it was at this round", positiveInteger)
    .option("--name <name>", "what the runs are filed under", "criteria")
    .addOption(junitOption());
  modelOptions(command)
    .option("--temperature <0-1>", "the model's temperature", temperature)
    .option("--max-tokens <n>", "the most that the model may write in one reply", positiveInteger)
    .option("--system-prompt <text>", "your own guidance on how to judge")
    .option("--token-threshold <n>", "cut a larger conversation to this size (default: 30000)", positiveInteger)
    .option(
      "--discovery-steps <n>",
      "turns that the model may spend opening what was cut (default: 10)",
      positiveInteger,
    )
    .action((sources: string[], flags: Flags) =>
      withJunit(command, (record) => withEvaluator(command, (session) => check(session, sources, flags, record))),
    );
  examples(
    command,
    `assize check chat.json --criterion "Confirms the order before refunding" --evaluator ${SUGGESTED_EVALUATOR}`,
  );
}

function temperature(text: string): number {
  if (!/^(0?\.\d+|0|1(\.0*)?)$/.test(text)) throw new InvalidArgumentError("It must be a number from 0 to 1.");
  return Number(text);
}

async function check(
  session: ModelSession,
  sources: readonly string[],
  flags: Flags,
  record: RecordTests,
): Promise<void> {
  const drafts = (headStart?: HeadStart) => ordersFor(session, sources, flags, headStart);
  if (flags.dryRun) return printEstimate(session, await drafts());
  const runs: RunRecord[] = [];
  for await (const run of makeRuns(session, drafts)) {
    runs.push(run);
    printRun(session, run);
    const results = resultsOf(run);
    record(results);
    if (results.some(({ status }) => status === "failure")) exitWith(EXIT.gate);
  }
  if (!session.json && runs.length > 1) session.print(undefined, () => [checksTotal(runs)]);
}

/** A file of cases is checked as it stands, and is not imported. Under `--criteria`, it lends its criteria to conversations. */
async function ordersFor(
  session: ModelSession,
  sources: readonly string[],
  flags: Flags,
  headStart?: HeadStart,
): Promise<OrderDraft[]> {
  const lent = flags.criteria ? casesIn(flags.criteria) : undefined;
  const listed = flags.criteria && !lent ? readCriteria(judgeFiles(), flags.criteria) : [];
  const given = [...listed, ...(flags.criterion ?? [])];
  const tuning = { live: flags.live, ...tuningOf({ ...flags, maxDiscoverySteps: flags.discoverySteps }) };
  const specOf = (own: readonly string[]) =>
    session.specOf({
      name: flags.name,
      type: "criteria",
      options: { criteria: [...given, ...distinct(own)], ...tuning },
    });

  const files = sources.map((source) => ({ source, cases: casesIn(source) }));
  const names = files.flatMap(({ source, cases }) => (cases ? [] : source));
  if (names.length > 0 && given.length === 0 && !lent)
    throw new AssizeError(
      "bad_usage",
      `${names[0]} holds no test cases, so there is nothing to check: give --criterion TEXT or --criteria FILE.`,
    );
  const shared = given.length > 0 ? specOf([]) : undefined;

  const drafts = files.flatMap(({ source, cases = [] }) =>
    cases.flatMap(({ id, description, criteria, messages = [] }, index) => {
      const title = id ?? `${source}, case ${index + 1}`;
      const steps = INPUT_READERS.messages(messages);
      if (steps.length > 0) return documentOrder(specOf(criteria), { steps, background: description }, title);
      fail(new AssizeError("bad_input", `${title}: has no messages to check.`));
      return [];
    }),
  );
  const bySource = groupBy(lent ?? [], ({ source }) => source?.conversation);
  function draftOf(conversation: string): OrderDraft | undefined {
    const own = bySource.get(conversation) ?? (lent?.length === 1 ? lent : undefined);
    const spec = lent ? own && specOf(own.flatMap(({ criteria }) => criteria)) : shared;
    return spec && { conversation, round: flags.round, spec };
  }
  for (const conversation of await resolveSources(session, names, headStart?.(draftOf))) {
    const draft = draftOf(conversation);
    if (draft) drafts.push(draft);
    else fail(new AssizeError("bad_input", `${conversation}: no case of ${flags.criteria} has it as its source.`));
  }
  return drafts;
}

function casesIn(path: string): GivenCase[] | undefined {
  const read = readCases(path);
  read?.problems.forEach(reportProblem);
  return read?.items;
}

/** A result a criterion. One that is undecided fails, unless the conversation may still decide it. */
function resultsOf(run: RunRecord): TestResult[] {
  const group = subjectOf(run);
  const { verdict, criteria = [] } = criteriaResultOf(run) ?? {};
  const results = criteria.map(({ id, text, status, reason, evidence }): TestResult => {
    const details = evidence.map(({ label, excerpt }) => (excerpt ? `${label} "${excerpt}"` : label));
    const ending = verdict === "continue" ? "skipped" : status === "passed" ? "passed" : "failure";
    return { group, name: `${id} ${text}`, status: ending, message: `${status}: ${reason}`, details };
  });
  if (!run.missing_rounds) return results;
  const message = `It was checked without ${roundsText(run.missing_rounds)}.`;
  return [...results, { group, name: "has all its rounds", status: "failure", message }];
}

/** How many of several runs came to each verdict. */
function checksTotal(runs: readonly RunRecord[]): string {
  const verdicts = groupBy(runs, (run) => criteriaResultOf(run)?.verdict ?? "not checked");
  return `${counted(runs.length, "conversation")}: ${[...verdicts].map(([verdict, { length }]) => `${length} ${verdict}`).join(", ")}.`;
}
