import { LRUCache } from "lru-cache";
import { distinct, groupBy, memoized, sumOf } from "../core/collections.ts";
import { completes, extended, outlineOf, type StepOutline } from "../core/conversation/list-matcher.ts";
import { type Overlap, overlapOf } from "../core/conversation/overlap.ts";
import { RecordedStep, type Round } from "../core/conversation/round.ts";
import { EMPTY_FOLD, extendFold } from "../core/conversation/step.ts";
import { versionsOf } from "../core/conversation/versions.ts";
import { derivedId } from "../core/digest.ts";
import type { Tables } from "../core/ports/store.ts";
import { ConversationDraft } from "./draft.ts";
import { fitRound } from "./fit.ts";
import { problemAt } from "./input-file.ts";
import { TranscriptsFirst } from "./otlp/transcribed.ts";
import { readPaths } from "./read.ts";
import type { Found, Matching, Problem } from "./reader.ts";
import { isRenamedCopy, RenamedLists } from "./renamed-lists.ts";

/** A list that has lost its opening is looked for in this many conversations of its name, among the store's newest. */
const NAMESAKES = 5;
const NEWEST = 10_000;
/** What was just published may not have landed yet, so it is remembered for a while. */
const REMEMBERED = {
  maxSize: 64 * 1024 * 1024,
  ttl: 600_000,
  sizeCalculation: (steps: StepOutline[]) => 1 + sumOf(steps, ({ length }) => length + 500),
};

type Joined = Pick<Overlap, "steps" | "moved">;

const nameOf = (id: string): string => id.replace(/@[\da-f]{8}$/, "");

/** Reads files and folders, with each conversation under its own id. */
export function readSettled(paths: readonly string[], store?: Tables): AsyncGenerator<Found | Problem> {
  return settleAll(readPaths(paths), store);
}

/** Puts each conversation that is read under its own id. One with no rounds has that already. */
export async function* settleAll(all: AsyncIterable<Found | Problem>, store?: Tables): AsyncGenerator<Found | Problem> {
  const identities = new Identities(store);
  const read = new Set<string>();
  const stepless: Found[] = [];
  for await (const found of all) {
    if (found.type === "problem" || found.rounds.length === 0) yield found;
    else if (found.rounds.every(isStepless)) stepless.push(found);
    else {
      const settled = await identities.settle(found);
      read.add(settled.id);
      yield settled;
      if (store) yield* doubledStreams(found, store);
    }
  }
  // Such rounds may close or rename a conversation, but make none.
  for (const found of stepless) {
    const isKnown = read.has(found.id) || (await store?.conversations.get([found.id]))?.length === 1;
    yield isKnown
      ? found
      : problemAt(found.id, undefined, `its "steps" are empty, so there is no conversation to read`);
  }
}

/** Whether a round adds and takes out nothing, and does not say that others come before it. */
export function isStepless({ steps, removed = [], round = 1 }: Round): boolean {
  return steps.length + removed.length === 0 && round === 1;
}

/**
 * Rounds that empty the conversations under which some of a conversation's sub-agents are stored a second time. Only
 * calls without a fingerprint need that, since intake counts the others once.
 */
async function* doubledStreams({ id: parent, rounds, joined = [] }: Found, store: Tables): AsyncGenerator<Found> {
  if (joined.length === 0) return;
  const records = await store.conversations.get([parent, ...joined]);
  if (records.some(({ id, forgotten }) => id === parent && forgotten)) return;
  const held = new Set(rounds.flatMap(({ steps }) => steps.map(({ id }) => id)));
  for (const { id, head } of records.filter((record) => record.id !== parent && !record.forgotten)) {
    const stored = (await store.rounds.between(id, 0, head.round)).map(({ round }) => round);
    const steps = Array.from(extendFold(EMPTY_FOLD, stored).steps.values(), ({ step }) => step);
    const removed = steps.flatMap((step) => (held.has(`${id}/${step.id}`) || held.has(step.id) ? step.id : []));
    if (removed.length > 0 && !steps.some((step) => step.kind === "model_call" && step.fingerprint))
      yield { type: "conversation", id, rounds: [{ v: 1, conversation: id, removed, steps: [] }], isEmptied: true };
  }
}

/**
 * Settles which conversation something in a file belongs to, where its id does not: another file may use the same id,
 * and a list's indexes shift. It goes by what is stored, if there is a store, and by what it was given before.
 */
export class Identities {
  readonly #outlines: Pick<Map<string, StepOutline[]>, "get"> & { set(id: string, steps: StepOutline[]): unknown };
  readonly #renamed: RenamedLists;
  readonly #transcripts: TranscriptsFirst | undefined;
  #namesakes: Map<string, string[]> | undefined;

  constructor(private readonly store?: Tables) {
    this.#outlines = store ? new LRUCache(REMEMBERED) : new Map();
    this.#renamed = new RenamedLists(store);
    this.#transcripts = store && new TranscriptsFirst(store);
  }

  /** What was found, under the id of its conversation and with the ids that its steps have there. */
  async settle(found: Found): Promise<Found> {
    const { matching } = found;
    if (!matching) return this.#transcripts?.settle(found) ?? found;
    // A stored step was cut to fit a round, so its copy must be too.
    const rounds = found.rounds.flatMap((round) => fitRound(round));
    const steps = rounds.flatMap((round) => round.steps);
    const opening = steps.find(({ kind }) => kind !== "context");
    const tried = new Set<string>();
    let forgotten: string | undefined;
    const join = async (id: string, mayBeForgotten: boolean): Promise<Found | undefined> => {
      const known = tried.has(id) ? undefined : await this.#known(id);
      tried.add(id);
      if (known?.length === 0) {
        if (mayBeForgotten && !(await this.#contradictsDigests(id, steps))) forgotten = id;
        return undefined;
      }
      const joined = known && (matching.steps === "listed" ? joinList : joinNamed)(known, steps, matching);
      if (!joined) return undefined;
      await this.#remember(id, known, joined);
      return matching.steps === "listed" ? filed(id, relisted(rounds, joined, matching)) : filed(id, rounds);
    };

    for (const id of matching.also ?? []) {
      const joined = await join(id, true);
      if (joined) return joined;
    }
    let id = found.id;
    for (let nth = 0; await this.#known(id); nth++) {
      const joined = await join(id, true);
      if (joined) return joined;
      id = `${nameOf(found.id)}@${derivedId(found.id, opening ? outlineOf(opening).words : "", nth).slice(0, 8)}`;
    }
    for (const namesake of matching.unique ? [] : ((await this.#recent()).get(nameOf(id)) ?? [])) {
      const joined = await join(namesake, false);
      if (joined) return joined;
    }
    // What may be a forgotten conversation must not come back under another id.
    if (forgotten !== undefined) return filed(forgotten, rounds);
    if (matching.isNamedByFile) {
      const title = rounds[0]?.title;
      const outlines = memoized((all: RecordedStep[]) => all.map(outlineOf));
      for (const original of await this.#renamed.candidates(found.id, title)) {
        const isCopy = isRenamedCopy((await this.#known(original)) ?? [], outlines(steps));
        const joined = isCopy && (await join(original, false));
        if (!joined) continue;
        this.#renamed.matched(found.id, original);
        return joined;
      }
      this.#renamed.add(id, title);
    }
    await this.#remember(id, [], { steps });
    return filed(id, rounds);
  }

  /** A conversation's steps, if there is one of this id. */
  async #known(id: string): Promise<StepOutline[] | undefined> {
    const remembered = this.#outlines.get(id);
    if (remembered || !this.store) return remembered;
    const [record] = await this.store.conversations.get([id]);
    if (!record) return undefined;
    // Its start is gone, so only the digests of its steps can tell what is new.
    if (record.erased > 0) return [];
    const stored = await this.store.rounds.between(id, 0, record.head.round);
    const { steps } = extendFold(
      EMPTY_FOLD,
      stored.map(({ round }) => round),
    );
    const outlines = Array.from(steps.values(), ({ step }) => outlineOf(step));
    this.#outlines.set(id, outlines);
    return outlines;
  }

  /** Whether an input is not the one that had its id in a conversation of which the retention left only digests. */
  async #contradictsDigests(conversation: string, steps: readonly RecordedStep[]): Promise<boolean> {
    const inputs = steps.flatMap((step) => (step.kind === "input" ? (RecordedStep.safeParse(step).data ?? []) : []));
    const versions = versionsOf({ v: 1, conversation, steps: inputs }).steps.map(({ version }) => version);
    const stored = groupBy((await this.store?.rounds.versions(versions.map(({ key }) => key))) ?? [], ({ key }) => key);
    return versions.some(({ key, digest }) => stored.get(key)?.every((seen) => seen.digest !== digest));
  }

  async #remember(id: string, known: readonly StepOutline[], { steps, moved }: Joined): Promise<void> {
    const leaving = new Set(moved);
    const all = extended(
      known.filter(({ step }) => !leaving.has(step.id)),
      steps,
    );
    // With no store, all that was read is remembered, and its text would not fit in memory.
    this.#outlines.set(id, this.store ? all : all.map((outline) => ({ ...outline, whole: undefined })));
    noteNamesake(await this.#recent(), id);
  }

  /** By name, the latest ids that are that name with a digest. */
  async #recent(): Promise<Map<string, string[]>> {
    if (this.#namesakes) return this.#namesakes;
    const newest = (await this.store?.conversations.list({ limit: NEWEST })) ?? [];
    this.#namesakes = new Map();
    for (const { id } of newest.toReversed()) noteNamesake(this.#namesakes, id);
    return this.#namesakes;
  }
}

function noteNamesake(namesakes: Map<string, string[]>, id: string): void {
  const name = nameOf(id);
  if (name !== id) namesakes.set(name, distinct([id, ...(namesakes.get(name) ?? [])]).slice(0, NAMESAKES));
}

function filed(id: string, rounds: readonly Round[]): Found {
  return { type: "conversation", id, rounds: rounds.map((round) => ({ ...round, conversation: id })) };
}

/** A list's steps as a part of a known conversation, unless it is another. */
function joinList(known: readonly StepOutline[], list: readonly RecordedStep[], { unique }: Matching) {
  const overlap = overlapOf(known, list);
  const { steps, repeated, branches } = overlap;
  if (unique) return overlap;
  if (branches || repeated.some(([earlier, copy]) => happenedApart(earlier, copy))) return undefined;
  // The same words under other instructions are another trial.
  const spoken = (some: readonly RecordedStep[]) => some.filter(({ kind }) => kind !== "context").length;
  const isAlike = spoken(list) === repeated.length && spoken(known.map(({ step }) => step)) === repeated.length;
  const isInstructed = known.some(({ step }) => step.kind === "context");
  return isAlike && isInstructed && steps.some(({ kind }) => kind === "context") ? undefined : overlap;
}

/** Steps that have names of their own are of a known conversation if it shares some, and contradicts none. */
function joinNamed(known: readonly StepOutline[], steps: RecordedStep[]) {
  const byId = new Map(known.map((outline) => [outline.step.id, outline]));
  const agreements = steps.flatMap((step) => {
    const earlier = byId.get(step.id);
    if (!earlier) return [];
    const isSame = earlier.step.kind === step.kind && earlier.words === outlineOf(step).words;
    // A run's continuation copies its task, at a later time.
    const isApart = step.id !== "task" && happenedApart(earlier.step, step);
    return (isSame || (earlier === known.at(-1) && completes(step, earlier))) && !isApart;
  });
  return agreements.length > 0 && agreements.every(Boolean) ? { steps } : undefined;
}

/** Whether two steps that say the same were said at different times, or by different calls. */
function happenedApart(a: RecordedStep, b: RecordedStep): boolean {
  const [ours = [], theirs = []] = [a, b].map((step) => [
    step.time && Date.parse(step.time),
    ...(step.kind === "model_call" && step.usage ? [step.model, step.usage.out - (step.out_unlisted ?? 0)] : []),
  ]);
  return ours.some((fact, index) => fact != null && theirs[index] != null && fact !== theirs[index]);
}

/** A conversation keeps the title that its first input gave it. */
function relisted([first]: readonly Round[], { steps, moved }: Joined, { title }: Matching): Round[] {
  const draft = new ConversationDraft("", first?.attributes ?? {});
  for (const step of steps) draft.add(step);
  const rounds = draft.take().flatMap((found) => found.rounds);
  const leaving = new Set(moved);
  return rounds.map((round, index) => ({
    ...round,
    title: index === 0 ? (title ?? (moved && round.title)) : undefined,
    removed: moved && round.steps.flatMap(({ id }) => (leaving.has(id) ? id : [])),
  }));
}
