import { distinct, keeper, memoized } from "../../collections.ts";
import type { Conversation } from "../conversation.ts";
import { ofKind } from "../step.ts";
import { readCheckOutput } from "./check-output.ts";
import type { Command } from "./shell.ts";
import {
  argumentOf,
  commandsRun,
  exitCodeOf,
  isEditingCommand,
  type ToolCallStep,
  type ToolResultStep,
} from "./tools.ts";

/** What a check looks at. Type checkers count as lint. */
export type CheckKind = "test" | "build" | "lint";

const programs = (...patterns: string[]) => new RegExp(`^(?:${patterns.join("|")})(?: |$)`);

const PROGRAMS: readonly [CheckKind, RegExp][] = [
  [
    "test",
    programs(
      "pytest|py\\.test|unittest|tox|nox|nose2|jest|vitest|mocha|ava|karma|rspec|phpunit|pest|ctest|bats|prove|busted",
      "gotestsum|cargo nextest|cypress run|(?:node|tsx) (?:\\S+ )*--test|(?:playwright|forge|php artisan) test",
      "(?:python[\\d.]* )?(?:\\S*manage\\.py test|\\S*run_?tests?\\.(?:py|sh))|test\\.sh|R CMD check",
    ),
  ],
  [
    "lint",
    programs(
      "eslint|oxlint|stylelint|biome (?:check|lint|ci)|(?:ruff|ty|svelte) check|svelte-check|flake8|pylint|mypy|pyright",
      "golangci-lint|staticcheck|rubocop|phpstan|psalm|phpcs|shellcheck|hadolint|actionlint|yamllint|markdownlint",
      "swiftlint|ktlint|detekt|clang-tidy|cppcheck|hlint|pre-commit run|terraform validate|(?:vue-)?tsc .*--noEmit",
      "(?:prettier|black|ruff format|cargo fmt) (?:.* )?--check",
    ),
  ],
  ["build", programs("(?:vue-)?tsc|javac|kotlinc|rustc|gcc|g\\+\\+|clang(?:\\+\\+)?|msbuild|webpack|cmake --build")],
];

/** Programs that are told what to do by a word: `cargo test`, `npm run lint`, `make check`. */
const RUNNER = programs(
  "npm|pnpm|yarn|bun|deno|turbo|nx|ng|next|vite|g?make|ninja|just|task|mise|rake|rails|composer|go|cargo|zig|swift",
  "dotnet|mvnw?|gradlew?|sbt|ant|lein|mix|rebar3|stack|cabal|dune|bazel(?:isk)?|meson|dart|flutter|xcodebuild|hatch",
);
const TASKS: readonly [CheckKind, RegExp][] = [
  ["test", /^(?:\S*:)?(?:tests?|spec|e2e|verify|runtest|eunit)(?:[:_-]\S+|[A-Z]\w*)?$/],
  ["lint", /^(?:\S*:)?(?:lint|check|type-?check|vet|clippy|credo|analyze)(?:[:_-]\S+)?$/],
  ["build", /^(?:\S*:)?(?:build|compile|assemble|package)(?:[:_-]\S+|[A-Z]\w*)?$/],
];
const OTHER_TASK = /^(?:install|i|add|remove|uninstall|get|new|init|help|info|view|ls|list|why|doc|mod|generate|g)$/;
const NO_RUN =
  /^(?:--(?:help|version|collect-only|co|markers|fixtures|list\S*|dry-run|watch|init|no-run)|-h|-list|version)$/;

/** What a command checks, if it is a test, a build or a linter. */
export function checkKindOf({ words }: Command): CheckKind | undefined {
  if (words.some((word) => NO_RUN.test(word))) return undefined;
  const line = words.join(" ");
  const known = PROGRAMS.find(([, pattern]) => pattern.test(line));
  if (known || !RUNNER.test(line)) return known?.[0];

  const tasks = words.slice(1).filter((word) => !word.startsWith("-"));
  const [task] = tasks;
  if (task === undefined) return /^(?:g?make|ninja)$/.test(words[0] ?? "") ? "build" : undefined;
  if (OTHER_TASK.test(task) || /^(?:go|cargo|dotnet|swift) run /.test(line)) return undefined;
  const kinds = tasks.flatMap((word) => TASKS.find(([, pattern]) => pattern.test(word))?.[0] ?? []);
  return kinds.includes("test") ? "test" : (kinds[0] ?? PROGRAMS.find(([, pattern]) => pattern.test(task))?.[0]);
}

/** A test, a build or a linter that the agent ran. */
export interface Check {
  call: ToolCallStep;
  /** Where it ended: for one left running, the result of a later call that waited for it. */
  result: ToolResultStep;
  /** The commands that the outcome speaks for, without what surrounds them on the line. */
  command: string;
  kinds: CheckKind[];
  outcome: "passed" | "failed" | "unknown";
  /** The line of the result that says so, where one does. */
  line: string | undefined;
}

const LEFT_RUNNING = /^Process running with session ID (\d+)|running in background with ID: (\w+)/m;
const PREPARES = /^(?:cd|source|\.|export|set|pushd)$/;

const checkingIn = memoized((call: ToolCallStep) => commandsRun(call).filter((command) => checkKindOf(command)));

/** Every check that returned, by the id of its call. */
export const checksOf = memoized((conversation: Conversation): ReadonlyMap<string, Check> => {
  const calls = conversation.steps.filter(ofKind("tool_call"));
  return new Map(
    calls.flatMap((call) => {
      const checking = checkingIn(call);
      const result = checking.length > 0 ? endOf(conversation, calls, call) : undefined;
      if (!result || result.refused) return [];
      return [[call.id, keptCheck([call, result], () => checkOf(call, result))]];
    }),
  );
});

const keptCheck = keeper<Check>();

function checkOf(call: ToolCallStep, result: ToolResultStep): Check {
  const { about, ...outcome } = outcomeOf(commandsRun(call), checkingIn(call), result);
  const command = about.map(({ words }) => words.join(" ")).join("; ");
  return { call, result, command, kinds: distinct(about.flatMap((one) => checkKindOf(one) ?? [])), ...outcome };
}

/** Whether a line goes on to edit after its last check, which then says nothing of the files as they stand. */
export function editsAfterChecking(call: ToolCallStep): boolean {
  const line = commandsRun(call);
  return line.findLastIndex(isEditingCommand) > line.findLastIndex((command) => checkKindOf(command));
}

function endOf(
  conversation: Conversation,
  calls: readonly ToolCallStep[],
  call: ToolCallStep,
): ToolResultStep | undefined {
  const first = conversation.resultOf(call);
  const [, session, shell] = LEFT_RUNNING.exec(first?.text ?? "") ?? [];
  const handle = session ?? shell;
  if (handle === undefined) return first;
  const waits = calls.filter(
    (later) =>
      later.position > call.position &&
      later.talk === call.talk &&
      ["session_id", "bash_id", "task_id"].some((key) => String(argumentOf(later, key)) === handle),
  );
  return (
    waits.flatMap((wait) => conversation.resultOf(wait) ?? []).find((result) => exitCodeOf(result) !== undefined) ??
    first
  );
}

/**
 * A line's exit code is its last command's, so `npm test | tail` succeeds whatever the tests did. The code is believed
 * only where it must be the check's own. Otherwise the output has to say how the check went.
 */
function outcomeOf(
  line: readonly Command[],
  checking: readonly Command[],
  result: ToolResultStep,
): Pick<Check, "outcome" | "line"> & { about: readonly Command[] } {
  const says = readCheckOutput(result.text ?? "");
  const code = exitCodeOf(result) ?? (result.failed === undefined ? undefined : Number(result.failed));
  const chain = line.slice(line.findIndex((command) => checking.includes(command)));
  const unhidden = chain.every(({ joint }, index) => (index < chain.length - 1 ? joint === "&&" : joint !== "&"));
  const alone =
    unhidden && line.every((command) => checking.includes(command) || PREPARES.test(command.words[0] ?? ""));

  const tests = checking.filter((command) => checkKindOf(command) === "test");
  const others = checking.filter((command) => !tests.includes(command));
  const passing = (command: Command) => says.passed(checkKindOf(command) ?? "test");

  if (says.didNotRun) return { about: checking, outcome: "unknown", line: says.didNotRun };
  const success = (about: readonly Command[]) =>
    tests.length > 0 && says.nonePassed
      ? { about: checking, outcome: "unknown" as const, line: says.nonePassed }
      : { about, outcome: "passed" as const, line: about.map(passing).findLast(Boolean) };
  if (code === 0 && unhidden && (!says.testsFailed || says.endsWell)) return success(checking);
  if (says.testsFailed && tests.length > 0) return { about: tests, outcome: "failed", line: says.testsFailed };
  if (says.failed || (code && alone))
    return { about: says.failed && others.length > 0 ? others : checking, outcome: "failed", line: says.failed };
  // Go reports a package at a time, so the start of its output can be all good news.
  const isCutShort = (command: Command) =>
    passing(command)?.startsWith("ok") && pipelineOf(line, command).some(({ words }) => words[0] === "head");
  const shown = checking.filter((command) => passing(command) && !isCutShort(command));
  if (shown.length > 0 && !code) return success(shown);
  return { about: checking, outcome: "unknown", line: undefined };
}

/** A command, and those that its output is piped through. */
function pipelineOf(line: readonly Command[], command: Command): Command[] {
  const rest = line.slice(line.indexOf(command));
  return rest.slice(0, rest.findIndex(({ joint }) => joint !== "|") + 1);
}
