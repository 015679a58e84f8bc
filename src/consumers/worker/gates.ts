import type { Parking } from "../../core/ports/store.ts";
import { type Attempt, type Call, failedAttempt } from "../../core/run/call.ts";
import { type EvaluatorHealth, type OutageStreak, streakAfter, weighAttempt } from "../../core/run/outages.ts";
import type { Services } from "../services.ts";

/** Stands between a worker and one evaluator, and decides what that evaluator's troubles mean for its calls. */
export interface Gate {
  /** Whether calls go as they come. */
  readonly isOpen: boolean;
  /** How many calls may start now, of the slots that are free. */
  room(free: number): number;
  /** Makes an attempt, or spares the evaluator it. */
  pass(call: Call, attempt: () => Promise<Attempt>): Promise<Attempt>;
  /** Says that the evaluator's settings may have been mended. */
  probeNow?(): void;
}

/** For a person who is waiting: once the evaluator is down, its other calls fail at once with the same cause. */
export class FailFastGate implements Gate {
  readonly isOpen = true;
  #streak: OutageStreak = { inARow: 0 };

  room(free: number): number {
    return free;
  }

  async pass(_call: Call, attempt: () => Promise<Attempt>): Promise<Attempt> {
    if (this.#streak.down) return failedAttempt(this.#streak.down);
    const made = await attempt();
    this.#streak = streakAfter(this.#streak, made);
    return made;
  }
}

/**
 * For a service: while the evaluator is down its calls wait in their queue, and one at a time goes as a probe. Each
 * worker finds out for itself, since the cause may be its own key, and so a working evaluator costs the store nothing.
 */
export class ParkingGate implements Gate {
  #health: EvaluatorHealth;
  #probing = false;

  constructor(
    private readonly services: Pick<Services, "store" | "clock" | "log">,
    private readonly queue: string,
    private readonly wakeAt: (time: number) => void,
    /** What an earlier worker left. It is probed at once, since a restart is how a key gets mended. */
    parking: Parking | undefined,
  ) {
    this.#health = { parking: parking && { ...parking, probeAt: 0 }, probes: 0, silencesInARow: 0, workedAt: 0 };
  }

  get isOpen(): boolean {
    return !this.#health.parking;
  }

  room(free: number): number {
    const { parking } = this.#health;
    if (!parking) return free;
    return this.#probing || this.services.clock.now() < parking.probeAt ? 0 : Math.min(free, 1);
  }

  probeNow(): void {
    const { parking } = this.#health;
    if (parking) this.#health = { ...this.#health, parking: { ...parking, probeAt: 0 } };
  }

  async pass(call: Call, makeAttempt: () => Promise<Attempt>): Promise<Attempt> {
    const { clock } = this.services;
    const isProbe = this.#health.parking !== undefined && !this.#probing;
    if (isProbe) this.#probing = true;
    try {
      const ended = { call, isProbe, began: clock.now(), attempt: await makeAttempt() };
      const before = this.#health;
      const { health, attempt } = weighAttempt(before, ended, clock.now(), Math.random());
      this.#health = health;
      if (health.parking !== before.parking) await (health.parking ? this.#parked(health.parking) : this.#resumed());
      return attempt;
    } finally {
      if (isProbe) this.#probing = false;
    }
  }

  async #parked(parking: Parking): Promise<void> {
    const { store, log } = this.services;
    // A provider's own words follow its status, and may quote a conversation, which no log holds.
    const cause = parking.reason.replace(/(?<=\(\d{3}\)): .*/s, "");
    if (this.#health.probes === 1)
      log.warn({ evaluator: this.queue, code: parking.code, cause }, "parked an evaluator's calls");
    this.wakeAt(parking.probeAt);
    await store.evaluators.park(parking).catch((error) => this.#unrecorded(error));
  }

  async #resumed(): Promise<void> {
    this.services.log.info({ evaluator: this.queue }, "an evaluator answers again");
    await this.services.store.evaluators.resume(this.queue).catch((error) => this.#unrecorded(error));
  }

  /** The row only tells people, so the call must not be lost for it. */
  #unrecorded(error: unknown): void {
    this.services.log.error({ evaluator: this.queue, err: error }, "could not record an evaluator's state");
  }
}
