import { type Command, Option } from "commander";
import xmlbuilder from "xmlbuilder";
import { messageOf } from "../core/errors.ts";
import { keepingFailures, masked } from "./fail.ts";
import { writeOutput } from "./output.ts";

/** Takes what a gate found of some things. */
export type RecordTests = (results: readonly TestResult[]) => void;

/** The option by which a gate writes a report for CI. */
export function junitOption(): Option {
  return new Option("--junit <file>", "write the results there as JUnit XML, for CI").conflicts("dryRun");
}

/**
 * Runs a gate, and writes its results where `--junit` says. Whatever kept the gate from judging something is in them as an
 * error, so that the report is never green where the command was not.
 */
export async function withJunit(command: Command, gate: (record: RecordTests) => Promise<void>): Promise<void> {
  const { junit: file } = command.opts<{ junit?: string }>();
  if (file === undefined) return gate(() => {});
  const suite = `assize ${command.name()}`;
  const errorOf = (message: string): TestResult => ({ group: suite, name: message, status: "error", message });
  const write = (results: readonly TestResult[]) => writeOutput(file, junitXml(suite, results));
  // A bad path shows before anything is paid for, and a command that is killed leaves no earlier report standing.
  write([errorOf("The command did not finish.")]);
  const results: TestResult[] = [];
  const failures: string[] = [];
  try {
    await keepingFailures(failures, () =>
      gate((more) => {
        for (const result of more) results.push(result);
      }),
    );
  } catch (error) {
    failures.push(masked(messageOf(error)));
    throw error;
  } finally {
    write([...results, ...failures.map(errorOf)]);
  }
}

/** What a gate found of one thing. A `failure` was judged and fell short, and an `error` could not be judged. */
export interface TestResult {
  /** What it belongs to, such as a conversation. */
  group: string;
  name: string;
  status: "passed" | "failure" | "error" | "skipped";
  message?: string | undefined;
  /** The evidence, a line each. */
  details?: readonly string[] | undefined;
}

/** Results as one suite of JUnit XML. What XML cannot hold, such as a control character, becomes U+FFFD. */
function junitXml(name: string, results: readonly TestResult[]): string {
  const count = (status: TestResult["status"]) => results.filter((result) => result.status === status).length;
  const totals = { name, tests: results.length, failures: count("failure"), errors: count("error") };
  const suite = xmlbuilder
    .create("testsuites", { encoding: "UTF-8", invalidCharReplacement: "\uFFFD" })
    .att(totals)
    .ele("testsuite", { ...totals, skipped: count("skipped") });
  for (const { group, name, status, message = "", details = [] } of results) {
    const test = suite.ele("testcase", { classname: group, name });
    const text = [message, ...details].filter(Boolean).join("\n");
    if (status !== "passed") test.ele(status, { message }, text);
    else if (text) test.ele("system-out", text);
  }
  return `${suite.end({ pretty: true })}\n`;
}
