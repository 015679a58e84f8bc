/** As many calls are held ready as the slots get through in this time. */
const AHEAD_MS = 250;
/** Fewer would gain little, and each goes before any call whose turn has come since it was leased. */
const FEWEST_AHEAD = 4;
/** A call that gets no slot in this time is let go, since another worker may have one. */
const LONGEST_WAIT_MS = 2000;
/** The weight of the latest call in the usual length of one. */
const LATEST_WEIGHT = 0.1;

/**
 * One worker's slots for one evaluator. Leasing and loading a call take long enough to leave slots idle where calls are many
 * and short. There a few wait for a slot already leased, and go at once when one is free.
 */
export class Slots {
  #busy = 0;
  #usualMs: number | undefined;
  /** In the order leased. Each is told whether it has a slot. */
  readonly #waiting = new Set<(hasSlot: boolean) => void>();

  constructor(private readonly count: () => number) {}

  /** How many calls could start now. */
  get free(): number {
    return this.count() - this.#busy - this.#waiting.size;
  }

  /** How many more calls are worth leasing. Those that are to wait are leased several at once. */
  get wanted(): number {
    const ahead = this.#usualMs ? Math.floor(this.count() * Math.min(AHEAD_MS / this.#usualMs, 0.5)) : 0;
    if (ahead < FEWEST_AHEAD) return this.free;
    return this.#waiting.size > ahead / 2 ? 0 : this.free + ahead;
  }

  /** Resolves to whether the caller has a slot, which it must then release. */
  take(): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.dismissWaiting(), LONGEST_WAIT_MS);
      this.#waiting.add((hasSlot) => {
        clearTimeout(timer);
        resolve(hasSlot);
      });
      this.#fill();
    });
  }

  /** `answeredInMs` is how long the slot's call took, if it was answered. */
  release(answeredInMs: number | undefined): void {
    this.#busy--;
    if (answeredInMs !== undefined)
      this.#usualMs = (this.#usualMs ?? answeredInMs) * (1 - LATEST_WEIGHT) + answeredInMs * LATEST_WEIGHT;
    this.#fill();
  }

  /** Lets go of the calls that wait, and wants no more of those until another call is answered. */
  dismissWaiting(): void {
    this.#usualMs = undefined;
    for (const tell of this.#waiting) tell(false);
    this.#waiting.clear();
  }

  #fill(): void {
    for (const tell of this.#waiting) {
      if (this.#busy >= this.count()) return;
      this.#busy++;
      this.#waiting.delete(tell);
      tell(true);
    }
  }
}
