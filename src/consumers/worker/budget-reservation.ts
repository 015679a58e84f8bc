import { setTimeout as sleep } from "node:timers/promises";
import {
  type Budget,
  budgetsOf,
  limitsSpend,
  NOTHING,
  type Quantities,
  sumQuantities,
} from "../../core/budgets/budget.ts";
import { type BudgetRefusal, refusedAttempt, reserveRequest, unaffordable } from "../../core/budgets/requests.ts";
import { type Tariff, tariffOf } from "../../core/budgets/tariff.ts";
import { type BudgetWithUsage, settle } from "../../core/budgets/usage.ts";
import { isOutage } from "../../core/errors.ts";
import type { Usage } from "../../core/ledger/usage.ts";
import { LONGEST_WAIT_IN_SLOT_MS, type Pacer } from "../../core/ports/evaluator.ts";
import { jsonSchemaOf } from "../../core/run/answers.ts";
import { type Attempt, type Call, NO_SPEND, type Spend } from "../../core/run/call.ts";
import type { PreparedCall } from "../../core/run/question.ts";
import { isoTime } from "../../core/run/run.ts";
import { byteLength } from "../../core/text.ts";
import { MAX_TOKENS } from "../../evaluators/api/model-api.ts";
import { lockUsage, saveUsage } from "../coordinator/admission.ts";
import type { Services } from "../services.ts";

const POLL_MS = 250;

/**
 * Keeps one attempt within its budgets. Nobody knows how many requests a tool loop will make, so each reserves the most
 * that it can cost, in the transaction that settles the one before.
 */
export class BudgetReservation implements Pacer {
  readonly #id: string;
  readonly #tariff: Tariff;
  readonly #earlier: Quantities;
  #used = NOTHING;
  /** The part of `#used` that the store does not have yet. */
  #owed = NOTHING;
  #bound = NOTHING;
  #holds = false;
  #refusal: BudgetRefusal | undefined;

  /** A reservation for an attempt, if any budget limits it. `next` keeps its requests within the rate limits. */
  static for(
    services: Services,
    prepared: PreparedCall,
    call: Call,
    next: Pacer | undefined,
  ): BudgetReservation | undefined {
    const budgets = budgetsOf(services.budgets, prepared.run, call.queue).filter(limitsSpend);
    return budgets.length > 0 && prepared.evaluator.kind !== "rules"
      ? new BudgetReservation(services, budgets, prepared, call, next)
      : undefined;
  }

  private constructor(
    private readonly services: Services,
    private readonly budgets: readonly Budget[],
    private readonly prepared: PreparedCall,
    call: Call,
    private readonly next: Pacer | undefined,
  ) {
    this.#id = `${call.id}/${call.attempt}`;
    this.#tariff = tariffOf(budgets, prepared.evaluator);
    this.#earlier = sumQuantities(
      call.spend.requests.flatMap((usage) => (usage ? this.#tariff.charge(usage, this.#time) : [])),
    );
  }

  /** Throws if the request may not go, and `refused` then says what becomes of the call. */
  async wait(bytes: number, signal: AbortSignal, maxTokens?: number): Promise<void> {
    const { ask, evaluator } = this.prepared;
    // A request may carry the answer's schema beside its prompt.
    const schemaBytes = byteLength(JSON.stringify(jsonSchemaOf(ask.answer)));
    this.#bound = this.#tariff.bound(
      bytes + schemaBytes,
      maxTokens ?? evaluator.maxTokens ?? ask.model?.maxTokens ?? MAX_TOKENS,
    );
    const needed = sumQuantities([this.#used, this.#bound]);
    let refusal = unaffordable(this.budgets, evaluator, needed, this.services.clock.now()) ?? (await this.#reserve());
    // An attempt that has paid for some turns keeps its slot, rather than pay for them again.
    for (
      let waited = 0;
      refusal?.kind === "busy" && (this.#used.tokens > 0 || waited < LONGEST_WAIT_IN_SLOT_MS);
      waited += POLL_MS
    ) {
      await sleep(POLL_MS, undefined, { signal });
      refusal = await this.#reserve();
    }
    this.#refusal = refusal;
    if (refusal) throw new Error(refusal.why);
    await this.next?.wait(bytes, signal);
  }

  /** A request whose usage is unknown is charged all that it reserved. */
  async settle(requests: readonly (Usage | null)[]): Promise<void> {
    const cost = sumQuantities(requests.map((usage) => (usage ? this.#tariff.charge(usage, this.#time) : this.#bound)));
    this.#used = sumQuantities([this.#used, cost]);
    this.#owed = sumQuantities([this.#owed, cost]);
    await this.next?.settle(requests);
  }

  /** Settles the last request. If the store is down, its reservation stays, and in time counts as spent. */
  async close(): Promise<void> {
    if (!this.#holds) return;
    const { store, clock, log } = this.services;
    await store
      .transaction(async (tx) => saveUsage(tx, this.#settled(await lockUsage(tx, this.budgets, clock.now()))))
      .catch((err) => log.error({ run: this.prepared.run.id, err }, "could not settle a reservation"));
  }

  /** What the attempt comes to, if a budget stopped it. */
  refused(consumed: Spend | undefined): Attempt | undefined {
    const spend = consumed?.requests.length ? consumed : NO_SPEND;
    return this.#refusal && refusedAttempt(this.#refusal, this.prepared.run, spend, this.services.clock.now());
  }

  get #time(): string {
    return isoTime(this.services.clock.now());
  }

  async #reserve(): Promise<BudgetRefusal | undefined> {
    const { store, clock } = this.services;
    try {
      const refusal = await store.transaction(async (tx) => {
        const now = clock.now();
        const until = now + this.prepared.run.spec.callTimeoutMs;
        const request = { id: this.#id, bound: this.#bound, used: this.#used, earlier: this.#earlier, until };
        const { budgets, refusal } = reserveRequest(
          this.#settled(await lockUsage(tx, this.budgets, now)),
          request,
          now,
        );
        await saveUsage(tx, budgets);
        return refusal;
      });
      this.#owed = NOTHING;
      this.#holds = !refusal;
      return refusal;
    } catch (error) {
      if (isOutage(error)) return { kind: "busy", why: "the store is down" };
      throw error;
    }
  }

  #settled(budgets: readonly BudgetWithUsage[]): BudgetWithUsage[] {
    return budgets.map(({ budget, usage }) => ({ budget, usage: settle(usage, this.#id, this.#owed) }));
  }
}
