import { hostname } from "node:os";
import { resolve } from "node:path";
import type { Attributes } from "../core/conversation/round.ts";
import { roundMessage } from "../core/messages.ts";
import type { Store } from "../core/ports/store.ts";
import { SCRATCH_PREFIX } from "../evaluators/cli/program.ts";
import { outgoingRounds } from "../producers/fit.ts";
import { Identities } from "../producers/identity.ts";
import type { Found, Problem } from "../producers/reader.ts";
import { excluder } from "../producers/watch/places.ts";
import { Watcher } from "../producers/watch/watcher.ts";
import type { Assize } from "./open.ts";
import { readSettingsOf } from "./spaces.ts";

/** Claude Code names a project's folder after the path that it worked in. */
const OWN_EVALUATORS = `*${SCRATCH_PREFIX}??????`;

/** What to follow, beside what the configuration says. */
export interface WatchOptions {
  paths: readonly string[];
  exclude?: readonly string[] | undefined;
  attributes?: Attributes | undefined;
  beforePublish?(found: Found, history: boolean): Promise<void>;
  onProblem(problem: Problem): void;
}

/** A watcher that publishes on Assize's bus, and keeps its cursors in Assize's store. */
export function watcherFor(assize: Assize, env: NodeJS.ProcessEnv, options: WatchOptions): Watcher {
  const { config, store, bus } = assize;
  const { paths, exclude = [], attributes, beforePublish, onProblem } = options;
  const identities = new Identities(store);
  return new Watcher(store, {
    // A laptop's name changes with its network, and only a shared store needs it.
    name: config.store ? hostname() : "local",
    roots: paths.map((path) => resolve(path)),
    settings: readSettingsOf(assize),
    excludes: excluder([OWN_EVALUATORS, ...config.watch.exclude, ...exclude], env),
    async publish(read, history) {
      const found = await identities.settle(read);
      await beforePublish?.(found, history);
      await bus.publish(outgoingRounds(found, { attributes, history }).map(roundMessage));
    },
    onProblem,
  });
}

/** Tells of the runs that close on some conversations, whichever process made them. */
export class ClosedRuns {
  /** The number of each conversation's last run that is no news. */
  readonly #told = new Map<string, number>();

  readonly #runs: Store["runs"];

  constructor({ store }: Assize) {
    this.#runs = store.runs;
  }

  /** From now on, this conversation's new runs are news. */
  async expect(conversation: string): Promise<void> {
    if (this.#told.has(conversation)) return;
    this.#told.set(conversation, (await this.#runs.lastNumbers([conversation])).get(conversation) ?? 0);
  }

  /** The runs that have closed since the last time, each conversation's in order. */
  async news(): Promise<{ conversation: string; run: number; status: string }[]> {
    const news = [];
    for (const [conversation, last] of await this.#runs.lastNumbers([...this.#told.keys()])) {
      const after = this.#told.get(conversation) ?? 0;
      for (const { number, closing } of last > after ? await this.#runs.of(conversation, { after }) : []) {
        if (!closing) break;
        this.#told.set(conversation, number);
        news.push({ conversation, run: number, status: closing.status });
      }
    }
    return news;
  }
}
