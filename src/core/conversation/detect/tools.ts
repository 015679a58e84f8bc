import { memoized } from "../../collections.ts";
import type { Conversation } from "../conversation.ts";
import { type Step, type StepOf, textOf } from "../step.ts";
import { type Command, commandsOf, commandsOfArguments } from "./shell.ts";

export type ToolCallStep = StepOf<"tool_call">;
export type ToolResultStep = StepOf<"tool_result">;

const EDITING_TOOL =
  /^(?:write|create|patch|insert)$|(?:^| )(?:edit|editor|multiedit|str replace|search replace)(?: (?:file|notebook|tool))?$|apply (?:patch|diff)|(?:write|create|delete|replace|move|rename)(?: \w+)? files?$|(?:fs|file) write/;
const EDITING_COMMAND =
  /^(?:(?:sed|perl) (?:.* )?(?:-[a-zA-Z]*i|--in-place)|apply_?patch|patch |git (?:apply|restore|revert|checkout --|reset --hard)|(?:mv|cp) )/;
/** A script given on the command line that writes a file. */
const WRITING_SCRIPT = /\bopen\([^)]{0,200}, *(?:mode=)?\\?['"][wa]b?\\?['"]|\.write_text\(|writeFileSync\(/;
const READING_TOOL =
  /(?:^| )(?:read|get|list|ls|search|grep|glob|find|view|fetch|lookup|think|calculate|todo|plan)(?: |$)/;
const READING_COMMAND =
  /^(?:cd|ls|pwd|cat|nl|head|tail|grep|rg|find|wc|echo|printf|sort|uniq|cut|awk|sed|jq|diff|tree|which|stat|file|source|\.|export|git (?:status|diff|log|show|blame|grep))(?: |$)/;
const WAITING = /(?:^| )(?:wait|sleep|poll|watch|status|output|stdin|screenshot|snapshot)(?: |$)/;
const ASKING_TOOL = /ask.*question|ask ?user|user ?input|exit plan mode|(?:present|propose|submit|approve) plan/;
const SCRATCH = /^(?:\/dev\/|(?:\/private)?\/tmp\/[^/]+$|\$)|\.(?:log|out)$/;
/** An agent keeps its plan in a file, which is no part of the work. */
const PLAN = /[/\\]\.claude[/\\]plans[/\\]/;
const EXIT_CODE =
  /^(?:Exit code:?|Process exited with code|\[?(?:The )?[Cc]ommand (?:finished|completed) with exit code) (-?\d+)|<(?:returncode|exit_code)>(-?\d+)<|"(?:exit_code|returncode)": ?(-?\d+)/m;

export function argumentOf({ input }: ToolCallStep, name: string): unknown {
  return typeof input === "object" && input !== null ? Reflect.get(input, name) : undefined;
}

/** A tool's name as lower-case words, however it was spelled: `MultiEdit` and `multi_edit` are the same. */
function nameOf(call: ToolCallStep): string {
  return (call.name ?? "")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\W_]+/g, " ")
    .toLowerCase();
}

/** The commands that a call ran. A shell is known by its arguments, since every agent names it differently. */
export const commandsRun = memoized((call: ToolCallStep): Command[] => {
  if (EDITING_TOOL.test(nameOf(call))) return [];
  const line =
    ["command", "cmd", "commandLine", "CommandLine", "keystrokes"].map((key) => argumentOf(call, key)).find(Boolean) ??
    (/sh\b|shell|terminal|exec|command/.test(nameOf(call)) ? call.input : undefined);
  if (Array.isArray(line)) return commandsOfArguments(line.map(String));
  return typeof line === "string" ? commandsOf(line) : [];
});

/** Whether one command of a line writes to a file that is not scratch. */
export function isEditingCommand({ words, writes }: Command): boolean {
  const written = words[0] === "tee" ? words.slice(1).filter((word) => !word.startsWith("-")) : writes;
  return EDITING_COMMAND.test(words.join(" ")) || written.some((path) => !SCRATCH.test(path));
}

/** Whether a call asks to change a file, through an editing tool or a shell. */
export const isEdit = memoized((call: ToolCallStep): boolean => {
  if (EDITING_TOOL.test(nameOf(call)))
    return argumentOf(call, "command") !== "view" && !PLAN.test(String(argumentOf(call, "file_path")));
  const commands = commandsRun(call);
  const scripted = commands.some(({ words }) => /^(?:python|node)/.test(words[0] ?? ""));
  return commands.some(isEditingCommand) || (scripted && WRITING_SCRIPT.test(textOf(call)));
});

/** Whether one command of a line is known only to look. */
function isReadingCommand(command: Command): boolean {
  return READING_COMMAND.test(command.words.join(" ")) && !isEditingCommand(command);
}

/** Whether a call is known only to look. A tool that is not known may change anything. */
export const isReadOnly = memoized((call: ToolCallStep): boolean => {
  const commands = commandsRun(call);
  if (commands.length > 0) return commands.every(isReadingCommand);
  return EDITING_TOOL.test(nameOf(call)) ? !isEdit(call) : READING_TOOL.test(nameOf(call));
});

/** Whether a call waits for something else to move, so that making it again is the point. */
export const isWaiting = memoized((call: ToolCallStep): boolean => {
  return WAITING.test(nameOf(call)) || commandsRun(call).some(({ words }) => WAITING.test(words[0] ?? ""));
});

/** Whether a step puts a question or a plan to the person. Whatever they say to it is an answer, and refuses no work. */
export function asksPerson(step: Step | undefined): boolean {
  return step?.kind === "tool_call" && ASKING_TOOL.test(nameOf(step));
}

/** The exit code that an agent's shell tool wrote at the start or the end of a result. */
export function exitCodeOf({ text = "" }: ToolResultStep): number | undefined {
  const match = EXIT_CODE.exec(text.length > 1200 ? `${text.slice(0, 1000)}\n${text.slice(-200)}` : text);
  return match ? Number(match[1] ?? match[2] ?? match[3]) : undefined;
}

/** Whether a tool ran and failed. Where the record has no flag, the result must say so itself. */
export function hasFailed(result: ToolResultStep): boolean {
  if (result.refused) return false;
  return result.failed ?? ((exitCodeOf(result) ?? 0) !== 0 || /^error\b/i.test(result.text ?? ""));
}

/** Whether a step is the person answering a plan or a question in their own words, which is recorded as a refusal. */
export function isSentBack(conversation: Conversation, step: Step): boolean {
  return step.kind === "tool_result" && step.refused === true && asksPerson(conversation.step(step.of));
}
