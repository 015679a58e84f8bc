import { type Command, InvalidArgumentError } from "commander";
import { catchUp } from "../app/analytics.ts";
import { type CohortQuestion, compareCohorts } from "../app/compare.ts";
import type { Assize } from "../app/open.ts";
import { findRun, listRuns } from "../app/runs.ts";
import { METRICS, type MetricName } from "../core/compare/comparison.ts";
import { comparisonSections, metricText } from "../core/compare/view.ts";
import { AssizeError } from "../core/errors.ts";
import { compareRuns, comparisonView } from "../judges/conversation/view/compare.ts";
import { JudgedRun } from "../judges/conversation/view/judged.ts";
import { sectionsText } from "../report/sections.ts";
import { dayOptions } from "./days.ts";
import { examples } from "./examples.ts";
import { EXIT, exitWith } from "./exit.ts";
import { junitOption, type RecordTests, withJunit } from "./junit.ts";
import { pair } from "./options.ts";
import { type Session, withSession } from "./session.ts";
import { resolveOneSource } from "./sources.ts";

type Options = Partial<CohortQuestion> & { failIfWorse?: true };

const TEST_STATUS = { worse: "failure", better: "passed", undecided: "skipped" } as const;

export default function defineCompare(command: Command): void {
  command
    .description(
      "With --by, says whether the conversations of B are worse than those of A. Without it, sets two runs of one conversation side by side.",
    )
    .usage("--by <name> [options] <A> <B>\n       assize compare <conversation> [run] [run]")
    .argument(
      "<what...>",
      "two values; or a conversation's id, the start of it or its file, and two run numbers (default: the last two)",
    )
    .option("--by <name>", "an attribute, model, or period (a day, a month, or FROM..TO)")
    .option("--where <key=value>", "only conversations with this attribute; may repeat", pair);
  dayOptions(command)
    .option("--evaluator <name>", "whose runs to use (default: a model's if both sides have 30, else the commonest)")
    .option("--metrics <names>", `only some of ${METRICS.join(", ")}, with commas between`, metricNames)
    .option("--fail-if-worse", "exit with 1 if any metric is worse")
    .addOption(junitOption())
    .action((what: string[], options: Options) =>
      withJunit(command, (record) =>
        withSession(command, (session) =>
          Object.keys(options).length > 0
            ? compareSides(session, what, options, record)
            : compareTwoRuns(session, what),
        ),
      ),
    );
  examples(
    command,
    "assize compare --by release 1.4 1.5 --fail-if-worse",
    "assize compare --by period 13d..7d 6d..",
    "assize compare 7acd37a8 1 3",
  );
}

function metricNames(text: string): MetricName[] {
  return text.split(",").map((given) => {
    const name = METRICS.find((known) => known === given.trim());
    if (!name) throw new InvalidArgumentError(`It must be some of ${METRICS.join(", ")}.`);
    return name;
  });
}

async function compareSides(
  { assize, print, signal }: Session,
  what: string[],
  options: Options,
  record: RecordTests,
): Promise<void> {
  const [a, b, ...more] = what.map((value) => value.trim());
  const { by, failIfWorse } = options;
  if (!by || !a || !b || more.length > 0)
    throw new AssizeError(
      "bad_usage",
      "these options take --by and two values, as in `assize compare --by release 1.4 1.5`.",
    );
  await catchUp(assize, signal);
  const comparison = await compareCohorts(assize, { ...options, by, a, b });
  print(comparison, (terminal) => sectionsText(comparisonSections(comparison), terminal));
  record(
    comparison.metrics.map((metric) => ({
      group: `${by}: ${b} against ${a}`,
      name: `${metric.name} is no worse`,
      status: TEST_STATUS[metric.verdict],
      message: metricText(metric),
    })),
  );
  if (failIfWorse && comparison.metrics.some(({ verdict }) => verdict === "worse")) exitWith(EXIT.gate);
}

async function compareTwoRuns(session: Session, [source = "", ...numbers]: string[]): Promise<void> {
  if (numbers.length > 2 || !numbers.every((text) => /^[1-9]\d{0,8}$/.test(text))) {
    const message = "a conversation is followed by up to two run numbers, from 1. To compare two releases, give --by.";
    throw new AssizeError("bad_usage", message);
  }
  const { assize } = session;
  const [first, second] = numbers.map(Number);
  const conversation = await resolveOneSource(session, [source]);
  const closed = (await listRuns(assize, conversation))
    .filter(({ spec, closing }) => spec.type === "conversation" && closing)
    .map(({ number }) => number);
  const b = second ?? closed.findLast((number) => number !== first);
  const a = first ?? closed.at(-2);
  if (a === undefined || b === undefined)
    throw new AssizeError("not_found", `"${conversation}" has no two runs to compare. \`assize judge\` makes one.`);
  const runs = [await judgedRun(assize, conversation, a), await judgedRun(assize, conversation, b)] as const;
  session.print(compareRuns(...runs), (terminal) => sectionsText(comparisonView(...runs), terminal));
}

async function judgedRun(assize: Assize, conversation: string, number: number): Promise<JudgedRun> {
  const judged = JudgedRun.of(await findRun(assize, conversation, number));
  if (judged) return judged;
  throw new AssizeError(
    "bad_usage",
    `run ${number} of "${conversation}" is not a closed run of the conversation judge.`,
  );
}
