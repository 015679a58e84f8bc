import { withoutColours } from "../../text.ts";

import type { CheckKind } from "./checks.ts";

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"));

const TESTS_FAILED = anyOf(
  /\b[1-9]\d* (?:tests? |specs? )?(?:failed|failing|failures?)\b/,
  /\b(?:Failures|Errors|Failed): +[1-9]/,
  /^[#ℹ] fail [1-9]|^ *[1-9]\d* fail$|^=+ .*\b[1-9]\d* errors?\b/,
  /^test result: FAILED|^FAILED \(|\*\* TEST FAILED|^Some tests failed/,
);
const A_TEST_FAILED = /^\s*(?:--- )?FAIL(?:ED)?[\s:]+\S|^not ok \d/;
const FAILED = anyOf(
  /^FAIL$|BUILD FAIL(?:ED|URE)|^Build FAILED|^Failed to compile|ERROR task failed|^g?make.*\*\*\* /,
  /\bFound [1-9]\d* (?:errors?|diagnostics?)\b(?!.* 0 remaining)|\([1-9]\d* errors?,|^[1-9]\d* issues:/,
  /\berror TS\d+|^error(?:\[[\w-]+\])?: |:\d+: (?:fatal )?error\b|^\S+\.go:\d+:\d+: /,
);
const GO_PACKAGE_PASSED = /^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)/;
const PASSED: Record<CheckKind, RegExp> = {
  test: anyOf(
    /\b[1-9]\d* (?:tests? )?(?:passed|passing)\b|\b[1-9]\d* (?:examples?|tests?|assertions), 0 failures|All tests passed/,
    GO_PACKAGE_PASSED,
    /^OK(?: \(.*\))?$|^[#ℹ] fail 0|^ *0 fail$|^Passed!|BUILD SUCCE/,
  ),
  build: /BUILD SUCCE|^Build succeeded|Compiled successfully|\bbuilt in \d|^\s*Finished .*target\(s\)/,
  lint: /All checks passed|\b0 issues\b|no issues found|no offenses detected|^0 errors\b|^\s*Finished .*target\(s\)/,
};
const DID_NOT_RUN = anyOf(
  /command not found|: not found$|is not recognized as|Missing script|No rule to make target|cd:.*[Nn]o such file/,
  /no tests (?:ran|collected)|No tests? (?:files )?found|\/ 0 selected|^Ran 0 tests|unrecognized arguments/,
  /No module named '?(?:pytest|mypy|ruff)|Command timed out|^aborted by user|[Oo]peration not permitted|Sandbox\(Denied/,
  /running in (?:the )?background|^Process running with session/,
);
/** Most runners exit with 0 when they select no test, or skip them all. These lines say so of a run, or of a part of one. */
const NONE_PASSED = anyOf(
  /\b0 (?:tests? )?(?:passed|passing)\b|^[#ℹ] pass 0|^ *0 pass$|\bPassed: +0\b|^0 (?:examples|tests|specs)\b|\b0 assertions, /,
  /^[\s=]*(?:Tests:? +)?\d+ (?:skipped|todo|deselected)\b(?!.*\bpassed)|^\s*--- SKIP|^1\.\.0\b/,
  /no tests to run|\[no test files\]|No tests (?:to run|executed|were found)|No test (?:is available|matches)|Executed 0 tests/,
  /Tests are skipped|^> Task \S*:test (?:NO-SOURCE|SKIPPED)|Tests run: 0,|\bAssertions: 0\b/,
  /\b(?<all>\d+) (?:examples?|tests?), 0 failures, \k<all> (?:pending|skipped|excluded)|Tests run: (?<run>\d+),.* Skipped: \k<run>\b/,
);
/** Lines that show a test to have run, where `NONE_PASSED` does not match them. A count of files or suites is none. */
const SOME_PASSED = anyOf(
  /(?<!Test (?:Files|Suites:).*)\b[1-9]\d* (?:tests? )?(?:passed|passing)\b|^[#ℹ] pass [1-9]|^ *[1-9]\d* pass$|^\s*--- PASS/,
  /\b[1-9]\d* (?:examples?|tests?|specs?|assertions), 0 failures|\b(?:Passed:|Tests run:|Executed) +[1-9]|^> Task \S*:test$/,
);

/** A result's lines can be as long as a file, and a summary never is. */
const LONGEST_SUMMARY = 400;
const PADDING = /^[\s=]+|[\s=]+$/g;

/** The lines in which a check's output says how it went. Each is the last of its kind, as it was recorded. */
interface CheckOutput extends Record<"testsFailed" | "failed" | "didNotRun" | "nonePassed", string | undefined> {
  passed(kind: CheckKind): string | undefined;
  /** The last word is of success, so that a failure before it may be one that a test logged. */
  endsWell: boolean;
}

export function readCheckOutput(output: string): CheckOutput {
  // Some agents record a shell's output inside JSON, where a line break is two characters.
  const lines = withoutColours(output)
    .split(output.startsWith("{") ? /\\n|\n|"output": ?"/ : /[\r\n]+/)
    .filter((line) => line.length <= LONGEST_SUMMARY);
  const clean = lines.map((line) => line.replaceAll("\\t", "\t"));
  const last = (pattern: RegExp) => clean.findLastIndex((line) => pattern.test(line));
  const [counted, named] = [last(TESTS_FAILED), last(A_TEST_FAILED)];
  const at = (index: number) => lines[index]?.replace(PADDING, "");
  const nonePassed = at(whereNonePassed(clean));
  return {
    testsFailed: at(counted) ?? at(named),
    failed: at(last(FAILED)),
    passed: (kind) => (kind === "test" && nonePassed ? undefined : at(last(PASSED[kind]))),
    nonePassed,
    didNotRun: at(last(DID_NOT_RUN)),
    endsWell: last(PASSED.test) > Math.max(counted, named),
  };
}

/** The index of the line which says that no test passed, unless another part of the run had one that did. */
function whereNonePassed(lines: readonly string[]): number {
  // Python's unittest gives its two counts on separate lines.
  const ran = lines.findLast((line) => /^Ran \d+ tests? in /.test(line))?.split(" ")[1];
  const saysNone = (line: string) => NONE_PASSED.test(line) || line === `OK (skipped=${ran})`;
  // Go says `ok` of a package whose tests were all skipped.
  const skips = lines.some((line) => line.includes("--- SKIP"));
  const saysSome = (line: string) => SOME_PASSED.test(line) || (!skips && GO_PACKAGE_PASSED.test(line));
  const index = lines.findLastIndex(saysNone);
  return index < 0 || lines.some((line) => saysSome(line) && !saysNone(line)) ? -1 : index;
}
