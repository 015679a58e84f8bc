import { AssizeError } from "../core/errors.ts";
import type { PlacedOrder, Tables } from "../core/ports/store.ts";
import type { Regroup, RunRecord } from "../core/run/record.ts";
import { type Run, runRecord } from "../core/run/run.ts";
import type { Assize } from "./open.ts";

/** A conversation's runs, the oldest first. */
export function listRuns(
  { store }: Assize,
  conversation: string,
  filter?: Parameters<Tables["runs"]["of"]>[1],
): Promise<Run[]> {
  return store.runs.of(conversation, filter);
}

export async function latestRuns({ store }: Assize, conversation: string, count: number): Promise<Run[]> {
  return store.runs.of(conversation, { after: (await lastNumber(store, conversation)) - count });
}

export async function findStoredRun({ store }: Assize, conversation: string, number: number): Promise<Run> {
  const [run] = await store.runs.of(conversation, { number });
  if (run) return run;
  const last = await lastNumber(store, conversation);
  throw new AssizeError(
    "not_found",
    `"${conversation}" has no run ${number}: ${last ? `its last is ${last}` : "it has not been judged"}.`,
  );
}

/** A run by its number, with all that it found. */
export async function findRun(assize: Assize, conversation: string, number: number): Promise<RunRecord> {
  return loadRunRecord(assize, await findStoredRun(assize, conversation, number));
}

/** A stored run with its stages, and its latest regroup. */
export async function loadRunRecord({ store }: Assize, run: Run): Promise<RunRecord> {
  return { ...runRecord(run, await store.runs.stages(run.id)), regroup: await latestRegroup(store, run) };
}

/** What has become of a run's id: the run, else the order that waits or was refused, else nothing. */
export interface OrderOrRun {
  run?: Run;
  order?: PlacedOrder;
}

/** What has become of each of some ids, but for those of which nothing is left. */
export async function ordersOrRuns({ store }: Assize, ids: readonly string[]): Promise<Map<string, OrderOrRun>> {
  // The orders first, since an order becomes a run and never the other way.
  const found = new Map<string, OrderOrRun>((await store.orders.get(ids)).map((order) => [order.id, { order }]));
  for (const run of await store.runs.get(ids)) found.set(run.id, { run });
  return found;
}

/** A run that was asked for, or its order while it has not opened. Throws if it was refused. */
export async function findRequested(assize: Assize, id: string) {
  const { run, order } = (await ordersOrRuns(assize, [id])).get(id) ?? {};
  if (run) return { run };
  if (!order || order.refusal) throw new AssizeError("not_found", order?.refusal ?? `there is no run "${id}"`);
  return { order };
}

/** What was asked, read and answered in each attempt of a run's calls, in the order of the calls. */
export async function attemptsOf({ store }: Assize, run: string) {
  const calls = new Map((await store.calls.of(run)).map((call) => [call.id, call]));
  return (await store.calls.work(run))
    .flatMap(({ call: id, ...logged }) => {
      const call = calls.get(id);
      return call ? { call, ...logged } : [];
    })
    .sort((a, b) => a.call.order - b.call.order || a.attempt - b.attempt);
}

/** The stages of a run that have asked for a call, answered or not. */
export async function stagesAsked({ store }: Assize, run: string): Promise<string[]> {
  return (await store.calls.of(run)).flatMap(({ stage, reused }) => (reused ? [] : stage));
}

async function lastNumber(store: Tables, conversation: string): Promise<number> {
  return (await store.runs.lastNumbers([conversation])).get(conversation) ?? 0;
}

/** One that failed, or is still open, has its version but does not displace the one before. */
async function latestRegroup(store: Tables, { id, conversation }: Run): Promise<Regroup | undefined> {
  const regroups = (await store.runs.of(conversation, { annexes: true })).filter(
    ({ spec }) => spec.annexTo === id && spec.type === "regroup",
  );
  const latest = regroups.find(({ closing }) => closing && closing.status !== "failed");
  const [stage] = latest ? await store.runs.stages(latest.id) : [];
  if (!latest || !stage) return undefined;
  const { status, note, evaluator, cost, frames: goals } = stage;
  const version = regroups.length - regroups.indexOf(latest);
  return { version, file: String(latest.closing?.summary.file), status, note, evaluator, cost, goals };
}
