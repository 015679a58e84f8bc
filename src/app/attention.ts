import { isAdministrator } from "../core/access.ts";
import { DAY_MS } from "../core/budgets/budget.ts";
import { groupBy } from "../core/collections.ts";
import { concealValue } from "../core/navigation/hiding.ts";
import type { Call } from "../core/run/call.ts";
import { FAILURE_CAUSES } from "../core/run/call.ts";
import { deadlineOf, isoTime, type Run } from "../core/run/run.ts";
import { clip } from "../core/text.ts";
import type { Assize } from "./open.ts";

/** The causes of so many failed runs are read. Any others are only counted. */
const FAILURES_READ = 500;
const MESSAGE_BYTES = 400;

/** The runs of a space that failed in the last 24 hours, by evaluator and cause, the commonest first. */
export async function recentFailures(assize: Assize) {
  const { store, clock } = assize;
  const { total, latest } = await store.attention.failedRuns(clock.now() - DAY_MS, FAILURES_READ);
  const groups = groupBy(latest, ({ call }) => `${call?.queue} ${call?.failure.code}`);
  const causes = [...groups.values()].flatMap((runs) =>
    runs.slice(0, 1).map(({ call, conversation, number, closedAt }) => ({
      runs: runs.length,
      evaluator: call?.queue,
      code: call?.failure.code,
      cause: call ? FAILURE_CAUSES[call.failure.code] : "a stage failed, though no call did",
      message: call && providersWords(assize, call.failure.message),
      latest: { space: store.space, conversation, run: number, closed: isoTime(closedAt) },
    })),
  );
  return { total, causes: causes.sort((a, b) => b.runs - a.runs) };
}

/** Whether judging itself is in trouble: how many runs failed in the last 24 hours, and the evaluators that are parked. */
export async function judgingTrouble({ store, clock }: Assize) {
  const { total } = await store.attention.failedRuns(clock.now() - DAY_MS, 0);
  return { failed: total, parked: await store.evaluators.parked(clock.now()) };
}

/** How far an open run has come, and what its calls wait for. */
export async function runProgress(assize: Assize, run: Run) {
  const { store, clock } = assize;
  const { asked, ended, batched } = await store.calls.progress([run.id]);
  const calls = (await store.calls.ofOpenStages([run.id])).filter(({ state }) => state !== "ended");
  const parked = (await store.evaluators.parked(clock.now())).filter((one) =>
    calls.some(({ queue }) => queue === one.queue),
  );
  const dueTimes = calls.flatMap(({ state, dueAt }) => (state === "waiting" && dueAt ? dueAt : []));
  const count = (is: (call: Call) => unknown) => calls.filter(is).length;
  return {
    asked,
    ended,
    batched,
    inFlight: count(({ state }) => state === "leased"),
    unserved: count(({ unserved, state }) => unserved && state !== "leased"),
    /** The stages that have calls outstanding. */
    stages: [...groupBy(calls, ({ stage }) => stage).keys()],
    nextTry: dueTimes.length > 0 ? dueTimes.reduce((a, b) => Math.min(a, b)) : undefined,
    parked: parked.map(({ queue, code, reason, since }) => ({
      evaluator: queue,
      code,
      message: providersWords(assize, reason),
      since,
    })),
    deadline: deadlineOf(run),
  };
}

/** The newest open runs, held conversations and dead letters, with the stored conversations that they name. */
export async function whatWaits({ store }: Assize, limit: number) {
  const runs = await store.attention.openRuns(limit);
  const held = await store.attention.held(limit);
  const letters = await store.deadLetters.list({ limit, newestFirst: true });
  const ids = [...runs, ...held].map(({ conversation }) => conversation);
  const records = await store.conversations.get([...ids, ...letters.flatMap(({ key }) => key ?? [])]);
  const stored = new Map(records.flatMap((record) => (record.forgotten ? [] : [[record.id, record] as const])));
  return { runs, held, letters, stored };
}

/** They may quote a conversation of any space, so only an administrator of all reads them. */
function providersWords({ principal, config }: Assize, words: string): string | undefined {
  return isAdministrator(principal) ? clip(concealValue(words, config.judge), MESSAGE_BYTES) : undefined;
}
