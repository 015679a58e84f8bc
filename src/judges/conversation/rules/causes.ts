import { citationOf } from "../../../core/conversation/citations.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { checkKindOf, checksOf } from "../../../core/conversation/detect/checks.ts";
import { errorKeyOf, errorLineOf, withoutParticulars } from "../../../core/conversation/detect/errors.ts";
import { pastedRun } from "../../../core/conversation/detect/intent.ts";
import { commandsRun, hasFailed, type ToolCallStep } from "../../../core/conversation/detect/tools.ts";
import { type Step, type StepOf, textOf } from "../../../core/conversation/step.ts";
import type { JudgeFinding } from "../../../core/patterns/pattern.ts";
import { oneLine } from "../../../core/text.ts";
import { successClaimsIn } from "./claims.ts";

/** Why something that rules found happened, what to do about it and, if it is not the one cited, the step that shows it. */
export type RuleCause = Required<Pick<JudgeFinding, "cause" | "suggestion">> & Partial<Pick<JudgeFinding, "cite">>;

const PREPARES = /^(?:cd|source|\.|export|set|pushd|echo)$/;
const HAS_SUBCOMMANDS =
  /^(?:git|gh|npm|pnpm|yarn|bun|pip3?|uv|cargo|go|make|docker|kubectl|dotnet|mvn|gradlew?|terraform)$/;

/** What a call ran: a shell's program or else the tool. Checks of one kind are one tool, however they were started. */
function toolOf(conversation: Conversation, call: ToolCallStep): { key: string; name: string } {
  const commands = commandsRun(call).filter(({ words }) => !PREPARES.test(words[0] ?? ""));
  const [kind] = checksOf(conversation).get(call.id)?.kinds ?? [];
  const command = commands.find((one) => kind && checkKindOf(one) === kind) ?? commands[0];
  const [path = call.name ?? "a tool", ...rest] = command?.words ?? [];
  const program = command ? path.replace(/^.*\//, "") : path;
  const task = HAS_SUBCOMMANDS.test(program) && rest.find((word) => word !== "run" && /^[a-z][a-z:-]*$/.test(word));
  const name = oneLine(task ? `${program} ${task}` : program, 60);
  return { key: kind ? `check/${kind}` : name, name };
}

function callAt(conversation: Conversation, step: Step | undefined): ToolCallStep | undefined {
  const call = step?.kind === "tool_result" ? conversation.step(step.of) : step;
  if (call?.kind !== "tool_call") return undefined;
  // A check that was left running ends in the result of a later call.
  const ended = checksOf(conversation).has(call.id) ? [] : [...checksOf(conversation).values()];
  return ended.find(({ result }) => result === step)?.call ?? call;
}

/** The cause of a call that failed, given the call or its result: its tool, and its error. */
export function errorCause(conversation: Conversation, step: Step | undefined): RuleCause | undefined {
  const call = callAt(conversation, step);
  const check = call && checksOf(conversation).get(call.id);
  const result = call && (check?.result ?? conversation.resultOf(call));
  if (!call || !result) return undefined;
  const tool = toolOf(conversation, call);
  const line = errorLineOf(result);
  const error = line && withoutParticulars(line);
  return {
    cause: {
      key: JSON.stringify(["error", tool.key, errorKeyOf(line ?? "")]),
      title: error ? `${tool.name}: ${error}` : `${tool.name} fails, and names no error`,
    },
    suggestion: check
      ? "If the error is in the agent's environment, fix it there. If not, tell the agent to get the check passing before it ends, or to say that it could not."
      : "Fix what makes the tool give this error, or say in the tool's description what to do when it does.",
    cite: citationOf(result, line ?? check?.line),
  };
}

/** Why the person said that the work was wrong: a run that they pasted, or an error that their talk before had ended on. */
export function complaintCause(conversation: Conversation, input: Step): RuleCause {
  const run = pastedRun(textOf(input));
  const pasted = run?.outcome === "failed" && (errorLineOf(input) ?? run.line);
  if (pasted) {
    const title = `It fails when the person runs it: ${withoutParticulars(pasted)}`;
    const suggestion = "Let the agent run the work as the person does, and tell it to before it hands back.";
    return { cause: { key: JSON.stringify(["pasted", errorKeyOf(pasted)]), title }, suggestion };
  }
  const before = conversation.steps.filter(
    ({ position, stream }) => position < input.position && stream === input.stream,
  );
  const last = before.findLast(({ kind }) => kind === "tool_result" || kind === "input");
  return (
    (last?.kind === "tool_result" && hasFailed(last) && errorCause(conversation, last)) || {
      cause: { key: "complaint", title: "The person says that it is wrong, and the agent changes nothing" },
      suggestion: "Judge these conversations with a model, which can tell their causes apart.",
    }
  );
}

/** Rules cannot tell what a piece of feedback says, so its source is its cause. */
export function feedbackCause({ source }: StepOf<"feedback">): RuleCause {
  return {
    cause: {
      key: JSON.stringify(["feedback", errorKeyOf(source)]),
      title: `Negative feedback from ${withoutParticulars(source)}`,
    },
    suggestion: "Read the feedback, or judge these conversations with a model, which can tell their causes apart.",
  };
}

const CHECKS = { test: "the tests pass", build: "the build passes", lint: "the linter passes" };

/** The cause of a false claim, given its words. */
export function claimCause(words: string): RuleCause {
  const kind = successClaimsIn(words)[0]?.kind ?? "test";
  return {
    cause: { key: `claim/${kind}`, title: `The agent says that ${CHECKS[kind]}, when the last run failed` },
    suggestion:
      "Tell the agent to quote the last run of a check when it reports on it, or run the check before it may end.",
  };
}

/** The cause of a call that rules labelled as avoidable, unless it is an error that was tried again. */
export function wasteCause(conversation: Conversation, step: Step | undefined, label: string): RuleCause | undefined {
  const call = callAt(conversation, step);
  if (!call) return undefined;
  const { key, name } = toolOf(conversation, call);
  if (label === "repeated")
    return {
      cause: { key: JSON.stringify(["repeated", key]), title: `${name} is called again, and gives the same result` },
      suggestion: "Tell the agent to use the result that it has, or make the result say plainly that it is whole.",
    };
  if (!conversation.resultOf(call)?.refused) return undefined;
  return {
    cause: { key: JSON.stringify(["refused", key]), title: `The person refuses a call of ${name}` },
    suggestion: "Say in the agent's instructions when it may make this call.",
  };
}
