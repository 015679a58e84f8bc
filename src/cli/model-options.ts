import { type Command, Option } from "commander";
import type { Config } from "../config/config.ts";
import type { JudgeChoice } from "../config/judges.ts";
import type { RunSpec } from "../core/run/spec.ts";
import { chooseEvaluator, type ModelChoice, PROVIDERS } from "../evaluators/choice.ts";
import { dryRunOption } from "./estimate.ts";
import { guidanceOption, reuseOption } from "./options.ts";
import { type Session, withSession } from "./session.ts";

/** Adds the options that say who judges, and whether their earlier answers will do. */
export function modelOptions(command: Command): Command {
  return command
    .option("--evaluator <name>", "who judges: a configured name, or PROGRAM:MODEL")
    .addOption(new Option("--provider <name>", "with --model, another way to say who judges").choices(PROVIDERS))
    .option("--model <name>", "the provider's model")
    .option("--aws-region <region>", "for bedrock")
    .option("--aws-profile <name>", "for bedrock")
    .addOption(guidanceOption())
    .addOption(reuseOption())
    .addOption(dryRunOption());
}

/** What those options read as, beside who judges. */
export interface ModelFlags {
  guidance?: string;
  reuse?: true;
  dryRun?: true;
}

export interface ModelSession extends Session {
  /** The evaluator that they name, if they name one. */
  evaluator: string | undefined;
  /** What a run of a judge pins under them. */
  specOf(judge: JudgeChoice): RunSpec;
}

/** Opens a session with the evaluator that the command's options name. */
export function withEvaluator(
  command: Command,
  work: (session: ModelSession) => Promise<void>,
  adjust = (config: Config) => config,
): Promise<void> {
  let evaluator: string | undefined;
  const { guidance, reuse } = command.opts<ModelFlags>();
  return withSession(
    command,
    (session) =>
      work({
        ...session,
        evaluator,
        specOf: (judge) => session.assize.specs.resolve(judge, { evaluator, guidance, reuse }),
      }),
    undefined,
    (config) => {
      const chosen = chooseEvaluator(adjust(config), command.opts<ModelChoice>(), process.env);
      evaluator = chosen.evaluator;
      return chosen.config;
    },
  );
}
