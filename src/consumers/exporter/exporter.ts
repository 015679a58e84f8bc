import { repeat } from "../../adapters/loop.ts";
import { messageOf } from "../../core/errors.ts";
import type { ExportSignal, PendingExport, Receiver, ReceiverReply, RunToExport } from "../../core/ports/exports.ts";
import type { Tables } from "../../core/ports/store.ts";
import { replacedBy, stillPending } from "../../core/run/export.ts";
import type { Closing, Run } from "../../core/run/run.ts";
import type { Running } from "../roles.ts";
import { inEachSpace, type Services } from "../services.ts";

const BATCH = 32;
const LATEST_RUNS = 8;
const POLL_MS = 500;
/** In timeouts of the receiver: a batch, then its runs alone, each of which the SDK may try again once in that time. */
const LEASE_TIMEOUTS = 4;

/** A run in an exporter's hands, with what the receiver has said of it so far. */
interface RunInFlight {
  pending: PendingExport;
  exported: RunToExport;
  replies: Map<ExportSignal, ReceiverReply>;
}

/** What came of a batch. Of the runs that are not sent, those `waiting` will be tried again. */
export interface Exported {
  sent: number;
  unsent: PendingExport[];
}

/** Starts the exporter to one receiver, of the spaces that it `takes`. Its queue is the store, so an outage holds up no topic, however long it lasts. */
export function startExporter(services: Services, receiver: Receiver, takes = (_space: string) => true): Running {
  const turn = async () => {
    const spaces = (await services.store.spaces.withExports()).filter(takes);
    const batches = await inEachSpace(services, spaces, (own) => exportBatch(own, receiver));
    return batches.some(
      ({ sent, unsent }) => sent + unsent.length > 0 && unsent.every(({ state }) => state === "refused"),
    );
  };
  return repeat(turn, POLL_MS, services.log, "the exporter could not go on");
}

/** Sends some runs that are due. A run leaves the queue only when the receiver has confirmed every signal of it. */
export async function exportBatch(services: Services, receiver: Receiver): Promise<Exported> {
  const { store, clock, log } = services;
  const claimed = await claim(services, receiver);
  if (claimed.length === 0) return { sent: 0, unsent: [] };
  const inFlight = await loadRuns(store, claimed);
  await Promise.all(
    receiver.signals.map((signal) =>
      send(
        services,
        receiver,
        signal,
        inFlight.filter(({ pending }) => !pending.confirmed.includes(signal)),
      ),
    ),
  );

  const unsent = inFlight.flatMap(
    ({ pending, replies }) => stillPending(pending, replies, clock.now(), Math.random()) ?? [],
  );
  const done = claimed.filter(({ run }) => !unsent.some((left) => left.run === run));
  await store.transaction(async (tx) => {
    await tx.lock("exports", ["queue"]);
    await tx.exports.update(unsent);
    await tx.exports.remove(done.map(({ run }) => run));
  });
  for (const { conversation, run } of done) log.info({ conversation, run }, "run exported");
  for (const { conversation, run, why } of unsent.filter(({ state }) => state === "refused"))
    log.error({ conversation, run, why }, "the receiver refused a run, which is kept for `assize push`");
  const delayed = unsent.filter(({ state }) => state === "waiting");
  if (delayed.length > 0)
    log.warn(
      { runs: delayed.length, why: delayed[0]?.why },
      "the receiver did not take some runs, which will be sent again",
    );
  return { sent: done.length, unsent };
}

async function claim({ store, clock }: Services, { timeoutMs }: Receiver): Promise<PendingExport[]> {
  // Look before taking the write lock, so that an idle process holds up no other.
  if ((await store.exports.due(clock.now(), 1)).length === 0) return [];
  return store.transaction(async (tx) => {
    await tx.lock("exports", ["queue"]);
    const due = await tx.exports.due(clock.now(), BATCH);
    const dueAt = clock.now() + LEASE_TIMEOUTS * timeoutMs;
    await tx.exports.update(due.map((pending) => ({ ...pending, state: "sending", dueAt })));
    return due;
  });
}

/** A run that has been forgotten since it closed is left out. */
async function loadRuns(store: Tables, claimed: readonly PendingExport[]): Promise<RunInFlight[]> {
  const runs = new Map((await store.runs.get(claimed.map(({ run }) => run))).map((run) => [run.id, run]));
  const inFlight: RunInFlight[] = [];
  for (const pending of claimed) {
    const run = runs.get(pending.run);
    if (!run?.closing) continue;
    const [stages, calls] = [await store.runs.stages(run.id), await store.calls.of(run.id)];
    const replaced = await replacedRuns(store, run, run.closing);
    const replaces = replaced && (await store.runs.get(replaced));
    inFlight.push({ pending, exported: { run, closing: run.closing, stages, calls, replaces }, replies: new Map() });
  }
  return inFlight;
}

/** The run that this one replaces is nearly always among the last few. */
async function replacedRuns({ runs }: Tables, run: Run, closing: Closing): Promise<string[] | undefined> {
  const latest = await runs.closedBefore(run, closing.closedAt, LATEST_RUNS);
  const replaced = replacedBy(run, closing, latest);
  if (replaced?.length !== 0 || latest.length < LATEST_RUNS) return replaced;
  return replacedBy(run, closing, await runs.closedBefore(run, closing.closedAt));
}

/** A batch that is refused goes a run at a time, so that only a run that is at fault is kept back. */
async function send(
  services: Services,
  receiver: Receiver,
  signal: ExportSignal,
  inFlight: readonly RunInFlight[],
): Promise<void> {
  if (inFlight.length === 0) return;
  const runs = inFlight.map(({ exported }) => exported);
  const spans = runs.map(({ run }) => services.tracer?.start("export", run.ownTrace, { run: run.id, signal }));
  // A run that cannot even be encoded would else come back with its whole batch for ever.
  const reply = await receiver
    .send(signal, runs)
    .catch((error): ReceiverReply => ({ type: "refused", why: messageOf(error), final: true }));
  for (const span of spans) span?.end({ failure: reply.type === "confirmed" ? undefined : reply.type });
  if (reply.type === "refused" && inFlight.length > 1) {
    await Promise.all(inFlight.map((one) => send(services, receiver, signal, [one])));
    return;
  }
  for (const { replies } of inFlight) replies.set(signal, reply);
  services.meter?.exported(signal, reply, inFlight.length);
  if (reply.type === "confirmed" && (reply.dropped > 0 || reply.why)) {
    const ids = runs.map(({ run }) => run.id);
    services.log.warn(
      { signal, runs: ids, dropped: reply.dropped, why: reply.why },
      "the receiver confirmed with a warning",
    );
  }
}
