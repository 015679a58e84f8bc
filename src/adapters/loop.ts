import { setImmediate } from "node:timers/promises";
import type { Logger } from "pino";

/** So many turns in a row that find nothing make a loop idle. */
const EMPTY_TURNS = 20;
/** A turn that fails is not repeated sooner, however often the loop is woken. */
const RETRY_MS = 1000;

/** A turn of the event loop that is shorter than this did no work. */
const QUIET_MS = 0.5;
const MOST_TURNS_GIVEN = 10;

/**
 * Lets what is ready to run in this process go first. From a model's reply to the next request is several turns of the event
 * loop, and work on a backlog would otherwise put a whole batch into each of them.
 */
export async function giveWay(): Promise<void> {
  for (let [turns, quiet] = [0, 0]; turns < MOST_TURNS_GIVEN && quiet < 2; turns++) {
    const began = performance.now();
    await setImmediate();
    quiet = performance.now() - began < QUIET_MS ? quiet + 1 : 0;
  }
}

interface Options {
  /** Whether its turns can wait a moment for other work. */
  givesWay?: boolean;
  pauseMs: number;
  /** A longer pause for a loop that polls, while it is idle. */
  idlePauseMs?: number;
  /** The least time from the start of a turn that found work to the next turn, in which a steady trickle becomes a batch. */
  gatherMs?(): number;
  onError(error: unknown): void;
}

/** Work done over and over: again at once while there is more, else after a pause that `wake` cuts short. */
export class Loop {
  #stopped = false;
  #woken = false;
  #resting = false;
  #endPause: (() => void) | undefined;
  readonly #done: Promise<void>;

  constructor(
    /** Resolves to whether it found anything to do. */
    private readonly turn: () => Promise<boolean>,
    private readonly options: Options,
  ) {
    this.#done = this.#run();
  }

  /** Says that there may be work. */
  wake(): void {
    this.#woken = true;
    if (!this.#resting || this.#stopped) this.#endPause?.();
  }

  /** Says that there is work, and that no more will come to be gathered with it. */
  hurry(): void {
    this.#woken = true;
    this.#endPause?.();
  }

  /** Resolves when the turn in hand is done. */
  stop(): Promise<void> {
    this.#stopped = true;
    this.wake();
    return this.#done;
  }

  async #run(): Promise<void> {
    const { pauseMs, idlePauseMs = pauseMs, gatherMs, onError } = this.options;
    let empty = 0;
    for (;;) {
      // SQLite answers without leaving the microtask queue, so a busy loop would otherwise starve sockets and signals.
      await (this.options.givesWay ? giveWay() : setImmediate());
      if (this.#stopped) return;
      this.#woken = false;
      const began = performance.now();
      try {
        if (await this.turn()) {
          empty = 0;
          if (gatherMs) await this.#rest(began + gatherMs() - performance.now());
        } else if (!this.#woken) await this.#pause(++empty > EMPTY_TURNS ? idlePauseMs : pauseMs);
      } catch (error) {
        onError(error);
        await this.#rest(RETRY_MS);
        if (!this.#woken && pauseMs > RETRY_MS) await this.#pause(pauseMs - RETRY_MS);
      }
    }
  }

  /** A pause that waking does not cut short. */
  async #rest(milliseconds: number): Promise<void> {
    if (this.#stopped || milliseconds <= 0) return;
    this.#resting = true;
    await this.#pause(milliseconds);
    this.#resting = false;
  }

  #pause(milliseconds: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, milliseconds);
      this.#endPause = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

/** A loop that logs a turn which fails, with the words of `failure`. */
export function repeat(turn: () => Promise<boolean>, pauseMs: number, log: Logger, failure: string): Loop {
  return new Loop(turn, { pauseMs, onError: (err) => log.error({ err }, failure) });
}
