import { figuresOf } from "../../core/analytics/run-figures.ts";
import { closedMessage } from "../../core/messages.ts";
import type { Transaction } from "../../core/ports/store.ts";
import { closedRun } from "../../core/run/run.ts";
import { evaluatorsOf } from "../../core/run/spec.ts";
import type { Finished } from "../just-closed.ts";
import type { Services } from "../services.ts";
import { tellPolicies } from "../trigger/policies.ts";
import { countClosed } from "./admission.ts";

/** Stores how runs ended, and in the same transaction tells all who wait for that. The caller holds the runs' locks. */
export async function closeRuns(tx: Transaction, services: Services, finished: readonly Finished[]): Promise<void> {
  const runs = finished.map(({ run }) => run);
  for (const { run, stages } of finished) await countClosed(tx, services, run, stages);
  await tx.runs.close(runs);
  await tx.batches.removeRequestsOf(
    runs.flatMap(({ id, spec }) => (evaluatorsOf(spec).some(({ batch }) => batch) ? id : [])),
  );
  await tx.totals.note(runs.map(({ conversation, id }) => ({ conversation, run: id })));
  tx.afterCommit(() => {
    for (const one of finished) if (one.run.number > 1) services.justClosed.set(one.run.id, one);
  });
  await tx.timers.clear(
    "deadline",
    runs.map(({ id }) => id),
  );
  await announce(
    tx,
    services,
    finished.filter(({ run }) => !run.spec.annexTo),
  );
}

async function announce(tx: Transaction, services: Services, finished: readonly Finished[]): Promise<void> {
  const { publishes, clock, log, meter, judges } = services;
  const runs = finished.map(({ run }) => run);
  await tellPolicies(tx, runs, clock.now());
  await tx.exports.add(
    runs.map(({ id, conversation, closing }) => ({
      run: id,
      conversation,
      state: "waiting",
      dueAt: closing.closedAt,
      confirmed: [],
      failures: 0,
    })),
  );
  if (publishes) await tx.outbox.add(finished.map(({ run, stages }) => closedMessage(closedRun(run, stages))));
  tx.afterCommit(() => {
    for (const { id, conversation, spec, closing } of runs) {
      meter?.runClosed(spec.judge, closing.status);
      log.info({ conversation, run: id, status: closing.status }, "run closed");
    }
    if (!meter) return;
    for (const { run, stages } of finished) {
      const figures = figuresOf(judges.get(run.spec.type), run, run.closing, stages);
      if (figures.whole && figures.result) meter.judged(figures);
    }
  });
}
