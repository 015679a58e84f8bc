import { existsSync, statSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { documentOrder } from "../app/documents.ts";
import type { HeadStart, OrderDraft } from "../app/run-by-hand.ts";
import { readYaml } from "../config/files.ts";
import { AssizeError } from "../core/errors.ts";
import type { RunSpec } from "../core/run/spec.ts";
import { SUGGESTED_EVALUATOR } from "../core/suggested-models.ts";
import { counted } from "../core/text.ts";
import { type GradeFrame, gradeBars, gradesOf } from "../judges/rubric/judge.ts";
import { Rubric } from "../judges/rubric/rubric.ts";
import { readReplies } from "../producers/traces/replies.ts";
import { sectionsText } from "../report/sections.ts";
import { printEstimate } from "./estimate.ts";
import { examples } from "./examples.ts";
import { EXIT, exitWith } from "./exit.ts";
import { fail, reportProblem, warn } from "./fail.ts";
import type { TestResult } from "./junit.ts";
import { junitOption, type RecordTests, withJunit } from "./junit.ts";
import { type ModelFlags, type ModelSession, modelOptions, withEvaluator } from "./model-options.ts";
import { makeRuns, printRun, subjectOf } from "./runs.ts";
import type { Session } from "./session.ts";
import { resolveSources } from "./sources.ts";

interface Flags extends ModelFlags {
  rubric: string;
  each?: true;
  failUnder?: number;
}

export default function defineGrade(command: Command): void {
  command
    .description("Grades a conversation's last reply, each of its replies, or a file of replies against a rubric.")
    .argument(
      "<source...>",
      "a conversation's id or the start of it, a file or folder of conversations, or a file of replies",
    )
    .requiredOption("--rubric <file>", "the rubric: name, levels, look_at, ignore")
    .option("--each", "grade every reply of a conversation, not only its last")
    .option("--fail-under <grade>", "exit 1 if any reply gets a lower grade, or none", wholeGrade)
    .addOption(junitOption());
  modelOptions(command).action((sources: string[], flags: Flags) =>
    withJunit(command, (record) => withEvaluator(command, (session) => grade(session, sources, flags, record))),
  );
  examples(
    command,
    `assize grade chat.json --rubric tone.yaml --evaluator ${SUGGESTED_EVALUATOR}`,
    `assize grade replies.csv --rubric tone.yaml --evaluator ${SUGGESTED_EVALUATOR}`,
  );
}

function wholeGrade(text: string): number {
  if (!/^-?\d{1,9}$/.test(text.trim())) throw new InvalidArgumentError("It must be one of the rubric's grades.");
  return Number(text);
}

function resultOf(group: string, frame: GradeFrame, least = -Infinity): TestResult {
  const test = { group, name: `reply ${frame.label ?? frame.id}` };
  if (!frame.ok) return { ...test, status: "error", message: `Not graded: ${frame.why}` };
  return {
    ...test,
    status: frame.grade < least ? "failure" : "passed",
    message: `Grade ${frame.grade}: ${frame.reason}`,
  };
}

async function grade(
  session: ModelSession,
  sources: readonly string[],
  flags: Flags,
  record: RecordTests,
): Promise<void> {
  const rubric = readYaml(flags.rubric, Rubric).value;
  const { failUnder } = flags;
  if (failUnder !== undefined && !(failUnder in rubric.levels)) {
    const known = Object.keys(rubric.levels).join(", ");
    throw new AssizeError("bad_usage", `--fail-under ${failUnder} is not a grade of this rubric. Known: ${known}.`);
  }
  const options = { rubric, replies: flags.each ? "each" : "last" };
  const spec = session.specOf({ name: "rubric", type: "rubric", options });
  const drafts = (headStart?: HeadStart) => ordersFor(session, spec, sources, headStart);
  if (flags.dryRun) return printEstimate(session, await drafts());
  const grades: GradeFrame[][] = [];
  for await (const run of makeRuns(session, drafts)) {
    grades.push(gradesOf(run));
    printRun(session, run);
    const results = gradesOf(run).map((frame) => resultOf(subjectOf(run), frame, failUnder));
    record(results);
    const short = results.filter(({ status }) => status !== "passed").length;
    if (failUnder === undefined || short === 0) continue;
    warn(
      `${subjectOf(run)}: ${short} of ${counted(results.length, "reply", "replies")} did not reach grade ${failUnder}.`,
    );
    exitWith(EXIT.gate);
  }
  if (session.json || grades.length < 2) return;
  session.print(undefined, (terminal) => [
    terminal.paint("bold", `All ${counted(grades.length, "run")}`),
    ...sectionsText([gradeBars(rubric, grades.flat())], terminal),
  ]);
}

async function ordersFor(
  session: Session,
  spec: RunSpec,
  sources: readonly string[],
  headStart?: HeadStart,
): Promise<OrderDraft[]> {
  const drafts: OrderDraft[] = [];
  const conversations: string[] = [];
  for (const source of sources) {
    try {
      const read = existsSync(source) && statSync(source).isFile() ? readReplies(source) : undefined;
      if (!read) conversations.push(source);
      read?.problems.forEach(reportProblem);
      if (read?.items.length) drafts.push(documentOrder(spec, { replies: read.items }, source));
    } catch (error) {
      fail(error);
    }
  }
  const draftOf = (conversation: string) => ({ conversation, spec });
  const ids = await resolveSources(session, conversations, headStart?.(draftOf));
  return [...drafts, ...ids.map(draftOf)];
}
