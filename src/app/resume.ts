import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { restartDeadlines } from "../consumers/coordinator/admission.ts";
import { storedShortfall } from "../consumers/coordinator/open-run.ts";
import { placeOrders } from "../consumers/orders.ts";
import { cutByWeight, distinct, memoized } from "../core/collections.ts";
import type { ConversationRecord } from "../core/conversation/chain.ts";
import { extentOf } from "../core/conversation/gaps.ts";
import { derivedId } from "../core/digest.ts";
import { givenAttributes } from "../core/navigation/hiding.ts";
import type { CommandRun } from "../core/ports/command-runs.ts";
import type { Tables } from "../core/ports/store.ts";
import type { Failure } from "../core/run/call.ts";
import { type Order, type Run, runIdOf } from "../core/run/run.ts";
import type { RunSpec } from "../core/run/spec.ts";
import { catchUp } from "./analytics.ts";
import type { Assize } from "./open.ts";
import type { OrderDraft } from "./run-by-hand.ts";
import { type OrderOrRun, ordersOrRuns } from "./runs.ts";

/** Failures that say nothing about the question. A call that met one is unfinished, though its run has closed. */
const UNANSWERED: readonly Failure["code"][] = [
  "unreachable",
  "rate_limited",
  "unauthorized",
  "crashed",
  "timeout",
  "deadline",
  "budget",
  "unserved",
];

const DRAFTS_AT_ONCE = 200;

/** A draft, with the name that it has whenever its command is given. */
export interface KeyedDraft {
  key: string;
  draft: OrderDraft;
}

/** Names the drafts of a command. A file may hold the same trace twice, and each has a run of its own. */
export function withKeys(drafts: readonly OrderDraft[]): KeyedDraft[] {
  const times = new Map<string, number>();
  return drafts.map((draft) => {
    const asked = derivedId(draft.conversation, draft.round ?? 0, askedOf(draft.spec));
    times.set(asked, (times.get(asked) ?? 0) + 1);
    return { key: `${asked}/${times.get(asked)}`, draft };
  });
}

/**
 * The runs of a command. They are noted with their orders, in one transaction, and the notes stay until it comes to its
 * end. So after any stop the same command finds all of its runs, closed ones too, while a command that finished is judged afresh.
 */
export class CommandOrders {
  /** The run of each key. */
  #noted: Map<string, string> | undefined;

  constructor(
    private readonly assize: Assize,
    private readonly command: string | undefined,
  ) {}

  /** Gives each draft a run, and orders only those that are missing. */
  async orderOrResume(drafts: readonly KeyedDraft[]): Promise<string[]> {
    const { assize, command } = this;
    const { store, clock } = assize;
    this.#noted ??= new Map((command ? await store.commandRuns.of(command) : []).map(({ key, run }) => [key, run]));
    const noted = this.#noted;
    const orders: Order[] = [];
    const runs: CommandRun[] = [];
    const resumed: string[] = [];
    for (const lot of cutByWeight(drafts, DRAFTS_AT_ONCE, () => 1)) {
      const earlier = await ordersOrRuns(
        assize,
        lot.flatMap(({ key }) => noted.get(key) ?? []),
      );
      const conversations = distinct(lot.map(({ draft }) => draft.conversation));
      const records = new Map((await store.conversations.get(conversations)).map((record) => [record.id, record]));
      const lastRuns = await store.runs.lastNumbers(conversations);
      for (const { key, draft } of lot) {
        const [record, left] = [records.get(draft.conversation), earlier.get(noted.get(key) ?? "")];
        const { id, reuseFrom } = await leftBehind(store, draft, record, left);
        const mayBeOpen = lastRuns.get(draft.conversation) || draft.spec.annexTo;
        const taken = draft.trigger
          ? undefined
          : (id ?? (mayBeOpen ? await openRunFor(store, draft, record) : undefined));
        const trigger = draft.trigger ?? { by: "hand", request_id: randomUUID() };
        if (!taken) orders.push({ ...draft, trigger, spec: reuseFrom ? { ...draft.spec, reuseFrom } : draft.spec });
        const run = taken ?? runIdOf(trigger.request_id, store.space);
        if (draft.trigger || (taken && !(id && left?.run?.closing))) resumed.push(run);
        runs.push({ key, conversation: draft.conversation, run });
      }
    }
    const unnoted = runs.filter(({ key, run }) => noted.get(key) !== run);
    await store.transaction(async (tx) => {
      // Nothing worked on these runs since the stop. Without this, one that is taken up days later would close unanswered.
      await restartDeadlines(tx, resumed, clock.now(), "its command was stopped");
      await placeOrders(tx, orders);
      if (command) await tx.commandRuns.save(command, unnoted);
    });
    for (const { key, run } of unnoted) noted.set(key, run);
    return runs.map(({ run }) => run);
  }
}

/** How many conversations a command had judged when it was stopped. */
export async function judgedBeforeStop({ store }: Assize, command: string): Promise<number> {
  const runs = await store.runs.get((await store.commandRuns.of(command)).map(({ run }) => run));
  return runs.filter(({ closing }) => closing && closing.status !== "failed").length;
}

/** Gives what a command calls when it has come to its end, after which asking again is asking afresh. */
export function beginCommand(assize: Assize, command: string): (signal: AbortSignal) => Promise<void> {
  const { store, cluster } = assize;
  let stored = false;
  store.onSent(() => {
    stored = true;
  });
  return async (signal) => {
    // A server ends only by being stopped, and must be able to while the store is down.
    if (signal.aborted) return;
    // On a laptop nothing else may be running to bring the views up to date with what this command stored.
    if (stored && !cluster) await catchUp(assize, signal);
    // Most commands have nothing to write.
    if ((await store.commandRuns.of(command)).length > 0) await store.commandRuns.remove(command);
  };
}

/** What a stopped command's run is good for: it is the draft's run, or a new run takes the answers that it paid for. */
async function leftBehind(
  store: Tables,
  draft: OrderDraft,
  record: ConversationRecord | undefined,
  { order, run }: OrderOrRun = {},
): Promise<{ id?: string; reuseFrom?: number }> {
  if (!run) return { id: order?.refusal === undefined ? order?.id : undefined, reuseFrom: order?.spec.reuseFrom };
  const isWhole = (await isCurrent(store, run, draft, record)) && !(await lacksAnswers(store, run));
  return isWhole ? { id: run.id } : { reuseFrom: run.spec.reuseFrom ?? run.number };
}

async function lacksAnswers(store: Tables, { id, closing }: Run): Promise<boolean> {
  if (!closing || closing.status === "complete") return false;
  const calls = await store.calls.of(id);
  return calls.some(({ outcome }) => outcome && !outcome.ok && UNANSWERED.includes(outcome.failure.code));
}

/** An open run that already answers a draft, whoever asked for it by hand. */
async function openRunFor(store: Tables, draft: OrderDraft, record?: ConversationRecord): Promise<string | undefined> {
  const { conversation, spec } = draft;
  const alike = (await store.runs.of(conversation, { open: true, annexes: spec.annexTo !== undefined })).filter(
    (run) => run.trigger.by === "hand" && askedOf(run.spec) === askedOf(spec),
  );
  for (const run of alike) if (await isCurrent(store, run, draft, record)) return run.id;
  return undefined;
}

/** Whether a run is of the head that a draft would get now, with the same attributes and missing rounds. */
async function isCurrent(
  store: Tables,
  run: Run,
  { round }: OrderDraft,
  record?: ConversationRecord,
): Promise<boolean> {
  if (record && !isDeepStrictEqual({ ...givenAttributes(run.attributes) }, { ...givenAttributes(record.attributes) }))
    return false;
  const lacking = record && (round ? extentOf(record, round) : await storedShortfall(store, record));
  return run.head.round === (round ?? record?.head.round ?? 0) && run.missing === lacking?.missing;
}

/** A reference that is saved again, unchanged, is the same reference. */
const askedOf = memoized(({ reuseFrom: _reuseFrom, ...spec }: RunSpec): string =>
  JSON.stringify(spec, (key, value) => (key === "captured" ? undefined : value)),
);
