import { admissionOf, costTo, unfundedOf } from "../../core/budgets/admission.ts";
import { type Budget, budgetIdOf, budgetsOf, limitsSpend } from "../../core/budgets/budget.ts";
import { type BudgetWithUsage, runClosed, runOpened, usageAt } from "../../core/budgets/usage.ts";
import { type Due, isSuperseded } from "../../core/policies/state.ts";
import type { PlacedOrder, Transaction } from "../../core/ports/store.ts";
import type { StageRecord } from "../../core/run/record.ts";
import { deadlineOf, type Run } from "../../core/run/run.ts";
import { announceOrders } from "../orders.ts";
import type { Services } from "../services.ts";
import { applyPolicies, awaitRuns } from "../trigger/policies.ts";

/** More than one, so that the number of open runs can grow again. */
const WOKEN_BY_A_CLOSE = 3;

/**
 * Whether an order's run may open now. If not, the order is deferred, dropped for a newer one or, since a person is
 * waiting, refused. The caller holds the locks of its conversation and its run.
 */
export async function admit(tx: Transaction, services: Services, order: PlacedOrder): Promise<boolean> {
  if (order.deferral && (await givesWay(tx, services, order))) return false;
  const budgets = budgetsOf(services.budgets, order);
  if (budgets.length === 0) return true;
  const now = services.clock.now();
  const admission = admissionOf(order, await lockUsage(tx, budgets, now), now);
  if (admission.type === "refused") await tx.orders.save([{ ...order, refusal: admission.refusal, overBudget: true }]);
  if (admission.type === "deferred") {
    const [{ id, conversation }, { deferral, dueAt }] = [order, admission];
    await tx.orders.save([{ ...order, deferral }]);
    await tx.timers.set([{ kind: "deferral", key: id, scope: id, dueAt }]);
    await awaitRuns(tx, [order], dueAt);
    if (!order.deferral)
      tx.afterCommit(() => services.log.info({ conversation, run: id, budget: deferral.budget }, "run deferred"));
  }
  return admission.type === "admitted";
}

/** Counts a run that opens against its budgets, and gives it with the evaluators that it must do without. */
export async function countOpened(tx: Transaction, { budgets, clock }: Services, run: Run): Promise<Run> {
  const own = budgetsOf(budgets, run);
  if (own.length === 0) return run;
  const locked = await lockUsage(tx, own, clock.now());
  const unfunded = unfundedOf(run, locked);
  await saveUsage(
    tx,
    locked
      .filter(({ budget }) => budget.of === "policy" || !unfunded?.[budget.name])
      .map(({ budget, usage }) => ({ budget, usage: runOpened(usage, clock.now()) })),
  );
  return unfunded ? { ...run, unfunded } : run;
}

/** Notes what a run cost, and gives its place to the orders that have waited longest. */
export async function countClosed(
  tx: Transaction,
  { budgets, clock }: Services,
  run: Run,
  stages: readonly StageRecord[],
): Promise<void> {
  const own = budgetsOf(budgets, run).filter(limitsSpend);
  if (own.length === 0) return;
  const locked = await lockUsage(tx, own, clock.now());
  await saveUsage(
    tx,
    locked.map(({ budget, usage }) => ({ budget, usage: runClosed(usage, costTo(budget, stages), clock.now()) })),
  );
  for (const budget of own.map(budgetIdOf)) {
    for (const space of await tx.spaces.withDeferred(budget, WOKEN_BY_A_CLOSE)) {
      const theirs = tx.in(space);
      await announceOrders(theirs, await theirs.budgets.deferred({ budget, limit: WOKEN_BY_A_CLOSE }));
    }
  }
}

/** Stops the clock of a run whose calls wait for a budget, so that it does not close without them. The caller holds its lock. */
export async function postponeRun(
  tx: Transaction,
  id: string,
  postponed: NonNullable<Run["postponed"]>,
): Promise<void> {
  for (const before of await tx.runs.get([id])) {
    const run = { ...before, postponed };
    await tx.runs.postpone(run);
    await tx.timers.set([{ kind: "deadline", key: id, scope: id, dueAt: deadlineOf(run) }]);
    await awaitRuns(tx, [run], postponed.until);
  }
}

/** Has the time of some open runs count from now, unless a budget has postponed them further. */
export async function restartDeadlines(
  tx: Transaction,
  ids: readonly string[],
  now: number,
  why: string,
): Promise<void> {
  const waiting = (await tx.runs.get(ids)).flatMap(({ id, closing, postponed }) =>
    closing || (postponed && postponed.until > now) ? [] : id,
  );
  await tx.lock("run", waiting);
  for (const id of waiting) await postponeRun(tx, id, { until: now, why });
}

/** Asks again for the runs of deferred orders whose time has come. */
export async function onDeferralsDue(tx: Transaction, _services: Services, ids: readonly string[]): Promise<void> {
  await announceOrders(
    tx,
    (await tx.orders.get(ids)).filter(({ deferral }) => deferral),
  );
}

/** Drops a policy's deferred order if a newer head has fallen due meanwhile, and has the policy ask for that one. */
async function givesWay(tx: Transaction, services: Services, order: PlacedOrder): Promise<boolean> {
  const { id, conversation, round = 0, trigger } = order;
  const { by, policy = "", reasons = [], signals } = trigger;
  if (by !== "policy" || !services.policies.some(({ name }) => name === policy)) return false;
  const due = { round, reasons, signals } as Due;
  const state = (await tx.policyStates.get([conversation])).get(conversation)?.find((one) => one.policy === policy);
  const [record] = await tx.conversations.get([conversation]);
  if (!record || !state || !isSuperseded(state, due)) return false;
  // It stays as a refusal, so that a second copy of its request is not taken for one from outside.
  await tx.orders.save([{ ...order, deferral: undefined, refusal: "a newer round took its place" }]);
  await tx.timers.clear("policy-run", [id]);
  await applyPolicies(tx, services, [{ record, events: [{ type: "superseded", policy, due }] }]);
  return true;
}

/**
 * Reads some budgets' usage, and keeps them from other transactions. All budgets share one lock, taken after every
 * other: a batch of runs meets its budgets in no fixed order, and so could deadlock on a lock for each.
 */
export async function lockUsage(tx: Transaction, budgets: readonly Budget[], now: number): Promise<BudgetWithUsage[]> {
  await tx.lock("budgets", ["all"]);
  const stored = await tx.budgets.usage(budgets.map(budgetIdOf));
  return budgets.map((budget) => ({ budget, usage: usageAt(stored.get(budgetIdOf(budget)), now) }));
}

export async function saveUsage(tx: Transaction, budgets: readonly BudgetWithUsage[]): Promise<void> {
  await tx.budgets.save(new Map(budgets.map(({ budget, usage }) => [budgetIdOf(budget), usage])));
}
