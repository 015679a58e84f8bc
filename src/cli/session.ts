import type { Command } from "commander";
import type { Level } from "pino";
import { createLog, linesTo } from "../adapters/log.ts";
import { type Assize, openAssize } from "../app/open.ts";
import { beginCommand } from "../app/resume.ts";
import { enterSpace } from "../app/spaces.ts";
import { type Config, loadConfig } from "../config/config.ts";
import type { Locations } from "../config/locations.ts";
import { digestOf } from "../core/digest.ts";
import { AssizeError } from "../core/errors.ts";
import { concealValue, SECRETS_ONLY } from "../core/navigation/hiding.ts";
import { DEFAULT_SPACE, spaceNamed, suggestingIn } from "../core/spaces.ts";
import { maskWarningsBy } from "./fail.ts";
import { type Output, outputOf } from "./output.ts";

export interface Session extends Output {
  /** In the space that `--space` names. */
  assize: Assize;
  /** For the few commands that serve or count all spaces. */
  installation: Assize;
  /** What `--space` named, if it was given. */
  space: string | undefined;
  /** Aborts at the first SIGINT or SIGTERM. A second one ends the process at once. */
  signal: AbortSignal;
  /** The same whenever the command is given with the same arguments, whatever the global options. */
  commandId: string;
  /** The arguments, with the global options that say where the configuration and the data are. */
  args: string[];
}

/** Opens Assize as a command's global options say, and closes it after the work. `ASSIZE_LOG` overrides the log level. */
export async function withSession(
  command: Command,
  work: (session: Session) => Promise<void>,
  level: Level = "error",
  adjust = (config: Config) => config,
): Promise<void> {
  const config = adjust(loadConfig(command.optsWithGlobals(), process.env));
  const log = createLog(process.env.ASSIZE_LOG || level, linesTo(2), config.judge);
  const { config: file, data, space } = command.optsWithGlobals<Locations & { space?: string }>();
  const name = spaceNamed(space ?? DEFAULT_SPACE);
  const installation = await openAssize(config, { log });
  const assize = enterSpace(installation, name);
  const commandId = digestOf(command.parent?.args ?? []);
  const args = [
    ...(file ? ["--config", file] : []),
    ...(data ? ["--data", data] : []),
    ...(space ? ["--space", space] : []),
    ...(command.parent?.args ?? []),
  ];
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  const finish = beginCommand(assize, commandId);
  maskWarningsBy(config.judge);
  try {
    await work({ ...outputOf(command), assize, installation, space, signal: stop.signal, commandId, args });
    await finish(stop.signal);
  } catch (error) {
    if (error instanceof AssizeError) error.message = suggestingIn(name, concealValue(error.message, config.judge));
    throw error;
  } finally {
    maskWarningsBy(SECRETS_ONLY);
    await assize.close();
  }
}
