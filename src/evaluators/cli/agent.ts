import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { CliEvaluator } from "../../config/evaluators.ts";
import { AssizeError } from "../../core/errors.ts";
import { limitText } from "../../core/limits.ts";
import type { Evaluator, Question } from "../../core/ports/evaluator.ts";
import type { EvaluatorSettings } from "../../core/run/spec.ts";
import { byteLength, counted } from "../../core/text.ts";
import { namedKey } from "../credentials.ts";
import { type CallLog, EvaluatorError, overCeiling, responseOf } from "../failure.ts";
import { type McpBridge, openMcpBridge } from "../mcp.ts";
import { instructionsOf, repairRequest } from "../prompt.ts";
import { isTooDeep, REPLY_LIMITS, TOO_DEEP } from "../reply-limits.ts";
import { findCommand, type ProcessResult, runTree } from "./process.ts";
import type { AgentCli, CliInstallation, CliLaunch, CliOutput, CliSession } from "./program.ts";
import { SCRATCH_PREFIX } from "./program.ts";

const MAX_TURNS = 60;
/** How many more tools a CLI may ask for, after being told to answer, before it is stopped. */
const TURNS_OF_GRACE = 5;
/** A CLI does not say which uses of tools share a request. Those that read something new often do. */
const NEW_READS_A_REQUEST = 4;
/** A tool is answered only while the ceiling has room for the request that follows, and for the answer. */
const REQUESTS_TO_FINISH = 2;

/** What any program needs to run, find its login and reach the network. Nothing else of the environment is passed on. */
const COMMON_VARIABLES =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|TE?MP|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS|SYSTEMROOT|USERPROFILE|(LOCAL)?APPDATA|PATHEXT|COMSPEC)$/i;

/** An agent CLI, whose only tools are the navigation. Throws, saying what to do, if it is not installed. */
export async function agentEvaluator(
  program: AgentCli,
  settings: EvaluatorSettings,
  own: CliEvaluator,
  env: NodeJS.ProcessEnv,
): Promise<Evaluator> {
  const wanted = own.command ?? program.command;
  const command = await findCommand(wanted, env);
  if (!command)
    throw new AssizeError(
      "bad_config",
      `evaluator "${settings.name}" needs the program ${wanted}, which was not found. Install it (${program.install}), or give its path as the evaluator's command.`,
    );
  const passed = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && (COMMON_VARIABLES.test(name) || program.variables.test(name))
      ? [[name, value] as const]
      : [],
  );
  const installation: CliInstallation = {
    command,
    model: settings.model,
    effort: settings.effort,
    endpoint: settings.endpoint,
    key: namedKey(settings.name, own, env),
    env: Object.fromEntries(passed),
  };
  return new Agent(program, installation, await program.prepare(installation), own.args ?? [], settings.maxTurns);
}

class Agent implements Evaluator {
  constructor(
    private readonly program: AgentCli,
    private readonly installation: CliInstallation,
    private readonly launch: (session: CliSession) => Promise<CliLaunch>,
    private readonly args: readonly string[],
    private readonly maxTurns: number | undefined,
  ) {}

  ask(question: Question, signal: AbortSignal) {
    return responseOf(signal, async (log) => {
      // A prompt that started with a slash would be taken for one of the CLI's own commands.
      const material = `The material to judge follows.\n\n${question.material()}`;
      log.raw = await this.#session(question, material, log, signal);
      let reading = question.read(log.raw);
      if (!reading.ok && question.repair) {
        const again = `${material}\n\nYou answered:\n${log.raw}\n\n${repairRequest(reading.why)}`;
        log.raw = await this.#session(question, again, log, signal);
        reading = question.read(log.raw);
      }
      if (!reading.ok) throw new EvaluatorError("invalid_answer", reading.why);
      return reading.answer;
    });
  }

  /** Runs the CLI once, in a folder of its own, and gives its last words. */
  async #session(question: Question, prompt: string, log: CallLog, signal: AbortSignal): Promise<string> {
    const { navigator, pacer, ceiling } = question;
    const instructions = instructionsOf(question);
    const promptBytes = byteLength(instructions) + byteLength(prompt);
    ceiling.setPrompt(promptBytes);
    if (!ceiling.affords(1, promptBytes)) throw overCeiling(question);
    await pacer?.wait(promptBytes, signal);
    const maxTurns = this.maxTurns ?? question.model?.maxTurns ?? MAX_TURNS;
    const queriesBefore = navigator.queries.length;
    const tooLong = new AbortController();
    const read = limitedReading(question, log, {
      promptBytes,
      maxUses: this.program.countsTurns ? Number.POSITIVE_INFINITY : maxTurns,
      stop: (why) => tooLong.abort(why),
    });

    const folder = await mkdtemp(join(tmpdir(), SCRATCH_PREFIX));
    let bridge: McpBridge | undefined;
    try {
      if (navigator.tools.length > 0) bridge = await openMcpBridge({ tools: navigator.tools, read }, folder);
      const session = { folder, instructions, maxTurns, mcp: bridge?.mcp };
      const ended = await this.#run(session, prompt, AbortSignal.any([signal, tooLong.signal]));
      const output = this.program.read(ended.stdout, ended.exitCode);
      log.output = [log.output, ended.stdout, ended.stderr].filter(Boolean).join("\n");
      log.turns.push(...output.turns);
      const { requests, turns } = output;
      if (requests.length > 0) log.requests.push(...requests);
      else if (output.error?.code !== "unauthorized") log.requests.push(null);
      // A CLI that tells of no turns made a request for each use of a tool, at most, and one to answer.
      const made = turns.length > 1 ? turns.length : navigator.queries.length - queriesBefore + 1;
      await pacer?.settle(requests.length > 0 ? requests : Array<null>(made).fill(null));
      if (output.turns.length > 0) ceiling.charge(promptBytes);
      tooLong.signal.throwIfAborted();
      return this.#answerOf(output, ended, bridge?.wasConnected ?? true);
    } finally {
      bridge?.close();
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  async #run(session: CliSession, prompt: string, signal: AbortSignal): Promise<ProcessResult> {
    const { args, env, files, preface = "" } = await this.launch(session);
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(session.folder, name)), { recursive: true });
      await writeFile(join(session.folder, name), content);
    }
    return runTree(this.installation.command, [...args, ...this.args], {
      cwd: session.folder,
      env: { ...this.installation.env, ...env },
      input: preface + prompt,
      signal,
    });
  }

  /** Exit 0 proves nothing: these programs give it after an API error, and after running without their tools. */
  #answerOf(
    { answer, error }: CliOutput,
    { stderr, exitCode, printedTooMuch }: ProcessResult,
    hadTools: boolean,
  ): string {
    const { command } = this.program;
    if (printedTooMuch)
      throw new EvaluatorError(
        "truncated",
        `${command} printed more than the limit of ${limitText(REPLY_LIMITS.printedBytes)}`,
      );
    if (error) throw error;
    if (answer === undefined) {
      const said = stderr.trim().split("\n").slice(-3).join(" ") || "it printed no answer";
      const loggedOut = /not logged in|log ?in (required|first)|unauthori[sz]ed/i.test(stderr);
      const how = exitCode === undefined ? "was killed" : `ended with exit code ${exitCode}`;
      throw new EvaluatorError(loggedOut ? "unauthorized" : "crashed", `${command} ${how}: ${said}`);
    }
    if (!hadTools)
      throw new EvaluatorError("crashed", `${command} answered without starting the navigation's MCP server`);
    return answer;
  }
}

/** Answers a CLI's uses of tools until its turns or its ceiling run out. It is then told to answer, and soon stopped. */
function limitedReading(
  question: Question,
  log: CallLog,
  { promptBytes, maxUses, stop }: { promptBytes: number; maxUses: number; stop(why: EvaluatorError): void },
): (tool: string, input: unknown) => string {
  const { navigator, ceiling } = question;
  const seen = new Set<string>();
  let [uses, refusals, requestBytes] = [0, 0, promptBytes];
  return (tool, input) => {
    const hasTurns = ++uses < maxUses;
    // The session's first request is charged only when it ends.
    if (hasTurns && !ceiling.affords(REQUESTS_TO_FINISH + 1, requestBytes)) log.metCeiling = true;
    if (!hasTurns || log.metCeiling) {
      ceiling.charge(requestBytes);
      if (++refusals > TURNS_OF_GRACE) {
        const noTurns = `no answer came within ${counted(maxUses, "turn")} (max_turns)`;
        stop(log.metCeiling ? overCeiling(question) : new EvaluatorError("invalid_answer", noTurns));
      }
      return "Refused: you have used all your turns. Give your answer now.";
    }
    const before = navigator.queries.length;
    const text = isTooDeep(input) ? `The arguments are ${TOO_DEEP}.` : navigator.read(tool, input);
    const query = navigator.queries[before];
    const isNew = query && !query.refused && !seen.has(query.digest);
    if (isNew) seen.add(query.digest);
    requestBytes += byteLength(text);
    ceiling.charge(isNew ? requestBytes / NEW_READS_A_REQUEST : requestBytes);
    return text;
  };
}
