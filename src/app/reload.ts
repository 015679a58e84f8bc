import { isDeepStrictEqual } from "node:util";
import type { Loop } from "../adapters/loop.ts";
import { repeat } from "../adapters/loop.ts";
import { type Config, ConfigFile, loadConfig } from "../config/config.ts";
import { readText } from "../config/files.ts";
import { readRefreshedPrices } from "../config/prices.ts";
import { Sources } from "../config/sources.ts";
import { reloadedSettings } from "../config/spaces.ts";
import type { Reconfigurable } from "../consumers/roles.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { concealValue } from "../core/navigation/hiding.ts";
import { type Assize, configure } from "./open.ts";
import { type ConfigState, startHeartbeat } from "./processes.ts";
import { queuesFor, type Role } from "./roles.ts";

const POLL_MS = 500;

const KEYS = Object.keys(ConfigFile.shape) as (keyof Config)[];
/** New runs and the pages take up `hide` and `redact`, but the store and the log mask by those that they opened with. */
const JUDGE_READ_AT_START = ["lease", "hide", "redact"] as const;

/** What a process does, and so what a new configuration must allow. */
export interface Duties {
  roles: readonly Role[];
  evaluators?: readonly string[] | undefined;
  consumers: Reconfigurable;
  env: NodeJS.ProcessEnv;
  /** Hears of each reading, for a command whose log nobody sees. */
  onRead?(state: ConfigState): void;
}

/**
 * Keeps a running process on its configuration's files. It replaces the configured parts of `assize` all at once and
 * stops nothing: a batch or a request works on the copy that `inSpace` gave it, and the next gets the new parts.
 */
export class Reloader {
  readonly #atStart: Config;
  /** Of the last reading, good or bad, so that a bad file is refused once and mending any part of it is noticed. */
  #sources: Sources;
  #state: ConfigState;
  #lastChange: string | undefined;
  #isAsked = false;
  /** Set until the consumers have taken up a new configuration, which an outage can put off. */
  #queues: readonly string[] | undefined;
  readonly #heartbeat;
  readonly #loop: Loop;

  constructor(
    private readonly assize: Assize,
    private readonly duties: Duties,
  ) {
    this.#atStart = assize.config;
    this.#sources = assize.config.sources;
    this.#state = { loadedAt: assize.clock.now(), refused: undefined, needsRestart: [] };
    this.#heartbeat = startHeartbeat(assize, duties.roles, () => this.#state);
    this.#loop = repeat(() => this.#turn(), POLL_MS, assize.log, "the roles have yet to take up the new configuration");
  }

  /** Reads the files now, changed or not. */
  reload(): void {
    this.#isAsked = true;
    this.#loop.wake();
  }

  async stop(): Promise<void> {
    await Promise.all([this.#loop.stop(), this.#heartbeat.stop()]);
  }

  async #turn(): Promise<boolean> {
    const change = this.#sources.change();
    // A file that is still being written may be valid and lack its last policies, so it must first stand still.
    const isSettled = change !== undefined && change === this.#lastChange;
    this.#lastChange = change;
    if (isSettled || this.#isAsked) {
      this.#isAsked = false;
      this.#state = await this.#read();
      this.#heartbeat.wake();
      this.duties.onRead?.(this.#state);
    }
    if (this.#queues) await this.duties.consumers.reconfigure(this.#queues);
    this.#queues = undefined;
    return false;
  }

  async #read(): Promise<ConfigState> {
    const { assize } = this;
    const { roles, evaluators, env } = this.duties;
    const { log, clock, config: old } = assize;
    this.#sources = new Sources();
    try {
      const written = loadConfig({ config: old.file, data: old.dataFolder }, env, this.#sources);
      assertWhole(written, old);
      const { file, sources, fault, prices, judges, policies, alerts } = written;
      const judge = { ...written.judge, lease: old.judge.lease };
      const settings = reloadedSettings(this.#atStart, written);
      const config = { ...old, ...settings, file, sources, fault, prices, judge, judges, policies, alerts };
      const next = await configure(config, env, clock);
      this.#queues = await queuesFor({ ...assize, ...next }, roles, evaluators);
      Object.assign(assize, next);

      const needsRestart = keysNotTakenUp(this.#atStart, config, written);
      log.info({ config: sources.digest, policies: policies.map(({ name }) => name) }, "reloaded the configuration");
      if (needsRestart.length > 0) log.warn({ keys: needsRestart }, "some changes need a restart");
      return { loadedAt: clock.now(), refused: undefined, needsRestart };
    } catch (error) {
      const refused = concealValue(messageOf(error), old.judge);
      log.error({ config: old.sources.digest, reason: refused }, "refused the configuration, and kept the old one");
      return { ...this.#state, refused };
    }
  }
}

/** Throws at what a start would let pass. A shell empties a file before the program that is to fill it has run. */
function assertWhole({ file, dataFolder, sources }: Config, old: Config): void {
  readRefreshedPrices(dataFolder);
  if (file && sources.digest !== old.sources.digest && readText(file).trim() === "")
    throw new AssizeError("bad_config", `${file} is empty. To have no configuration, write {} in it.`);
}

function keysNotTakenUp(atStart: Config, running: Config, written: Config): string[] {
  const retentionIn = (config: Config, space: string) => (config.spaces.get(space) ?? config).retention;
  return [
    ...KEYS.filter((key) => key !== "judge" && key !== "spaces" && !isDeepStrictEqual(running[key], written[key])),
    ...[...running.spaces.keys()]
      .filter((space) => retentionIn(running, space) !== retentionIn(written, space))
      .map((space) => `spaces.${space}.retention`),
    ...JUDGE_READ_AT_START.filter((key) => !isDeepStrictEqual(atStart.judge[key], written.judge[key])).map(
      (key) => `judge.${key}`,
    ),
  ];
}
