import { giveWay } from "../adapters/loop.ts";
import { distinct, sumOf } from "../core/collections.ts";
import type { ConversationRecord } from "../core/conversation/chain.ts";
import type { Round } from "../core/conversation/round.ts";
import { type Outgoing, roundMessage } from "../core/messages.ts";
import type { Receipt, Tables } from "../core/ports/store.ts";
import { outgoingRounds, type RoundOptions } from "../producers/fit.ts";
import { settleAll } from "../producers/identity.ts";
import { readPaths } from "../producers/read.ts";
import type { Found, Problem } from "../producers/reader.ts";
import { LOT_LENGTH, landMessages } from "./land-rounds.ts";
import type { Assize } from "./open.ts";
import { readSettingsOf } from "./spaces.ts";
import { UnchangedFiles } from "./unchanged-files.ts";

/** Reading is so far ahead of storing, to see whether a later record or file adds to a conversation. */
const READ_AHEAD_LENGTH = 16 * 1024 * 1024;
/** Enough to share the cost of a commit, and few enough that calls which are under way are not kept waiting. */
const LOT_ROUNDS = 128;

/** How files are imported. */
export interface ImportOptions extends RoundOptions {
  signal: AbortSignal;
  onProblem(problem: Problem): void;
  /** Told, while the import goes on, of conversations that are stored. What is read much later may still add to one. */
  onStored?: ((records: ConversationRecord[]) => Promise<void>) | undefined;
}

/** Stores the conversations in some files and folders. They are history, which triggers nothing, unless told otherwise. */
export async function importPaths(
  assize: Assize,
  paths: readonly string[],
  options: ImportOptions,
): Promise<{ record: ConversationRecord; newRounds: number }[]> {
  const { attributes, history = true, signal, onProblem } = options;
  const settings = readSettingsOf(assize);
  const unchanged = new UnchangedFiles(assize.store, { attributes, ...settings }, signal);
  const queue = new ImportQueue(assize, unchanged, options);
  try {
    for await (const found of settleAll(readPaths(paths, settings, unchanged.read), queue.tables)) {
      if (found.type === "problem") onProblem(found);
      else await queue.add(found, outgoingRounds(found, { attributes, history }));
    }
  } finally {
    // What was read before a reader broke is not lost with it.
    if (!signal.aborted) await queue.finish();
  }
  signal.throwIfAborted();
  const { imported } = queue;
  const records = new Map((await assize.store.conversations.get([...imported.keys()])).map((one) => [one.id, one]));
  return [...imported].flatMap(([id, newRounds]) => {
    const record = records.get(id);
    if (record && !record.forgotten) return { record, newRounds };
    onProblem(refusalOf(id, "it has outlived the retention, and has no new round to store"));
    return [];
  });
}

const refusalOf = (id: string, why: string): Problem => ({
  type: "problem",
  severity: "error",
  message: `${id}: ${why}`,
});

/** What one finding of a reader adds to a conversation. */
interface Part {
  id: string;
  isEmptied: boolean | undefined;
  rounds: number;
  receipts: Receipt[];
  /** Told whether all of it was stored. */
  onLanded(isWhole: boolean): void;
}

/** Rounds between a reader and the store. They are stored in the order read, those of many conversations at once. */
class ImportQueue {
  /** How many new rounds each conversation has, in the order read. */
  readonly imported = new Map<string, number>();
  /** The store as it would be if nothing waited here: asking for a conversation first stores what was read of it. */
  readonly tables: Tables;
  readonly #waiting: { part: Part; message: Outgoing }[] = [];
  readonly #parts: Part[] = [];
  /** By conversation, how much had been read at its last round. The oldest is first, and is the next to be told of. */
  readonly #lastRead = new Map<string, number>();
  #read = 0;
  #stored = 0;
  /** A lot that failed is not in the store, so none after it may be. */
  #isBroken = false;

  constructor(
    private readonly assize: Assize,
    private readonly unchanged: UnchangedFiles,
    private readonly options: ImportOptions,
  ) {
    const { conversations } = assize.store;
    const get = async (ids: readonly string[]) => {
      while (ids.some((id) => (this.#lastRead.get(id) ?? 0) > this.#stored)) await this.#storeLot();
      return conversations.get(ids);
    };
    this.tables = { ...assize.store, conversations: { ...conversations, get } };
  }

  async add(found: Found, rounds: readonly Round[]): Promise<void> {
    const { id, isEmptied } = found;
    const part = { id, isEmptied, rounds: rounds.length, receipts: [], onLanded: this.unchanged.expect(found) };
    this.#parts.push(part);
    if (rounds.length === 0) this.#touch(id);
    for (const round of rounds) {
      const message = roundMessage(round);
      this.#waiting.push({ part, message });
      this.#read += message.value.length;
      this.#touch(id);
      while (this.#read - this.#stored > READ_AHEAD_LENGTH) {
        await this.#storeLot();
        await this.#tell(Math.min(this.#stored, this.#read - READ_AHEAD_LENGTH));
      }
    }
  }

  /** Stores the rest. Nothing more will be read, so a conversation is whole once its last round is stored. */
  async finish(): Promise<void> {
    if (this.#isBroken) return;
    for (await this.#storeLot(); this.#waiting.length > 0; await this.#storeLot()) await this.#tell(this.#stored);
  }

  #touch(id: string): void {
    this.#lastRead.delete(id);
    this.#lastRead.set(id, this.#read);
  }

  async #storeLot(): Promise<void> {
    let [count, length] = [0, 0];
    for (const { part, message } of this.#waiting) {
      // A long conversation is not cut by count, since each lot would pay to take it up again.
      if (length >= LOT_LENGTH || (count >= LOT_ROUNDS && part !== this.#waiting[count - 1]?.part)) break;
      length += message.value.length;
      count++;
    }
    const lot = this.#waiting.splice(0, count);
    const messages = lot.map(({ message }) => message);
    this.#isBroken = true;
    const receipts = count > 0 ? await landMessages(this.assize, messages, this.options.signal) : [];
    this.#isBroken = false;
    for (const [index, receipt] of receipts.entries()) lot[index]?.part.receipts.push(receipt);
    this.#stored += length;
    const open = this.#parts.findIndex(({ rounds, receipts }) => receipts.length < rounds);
    for (const part of this.#parts.splice(0, open === -1 ? this.#parts.length : open)) this.#conclude(part);
    await this.unchanged.save();
  }

  #conclude({ id, isEmptied, receipts, onLanded }: Part): void {
    const refusals = receipts.flatMap(({ refusal }) => refusal ?? []);
    for (const refusal of distinct(refusals)) this.options.onProblem(refusalOf(id, refusal));
    onLanded(refusals.length === 0);
    if (isEmptied || (refusals.length > 0 && refusals.length === receipts.length)) return;
    this.imported.set(id, (this.imported.get(id) ?? 0) + sumOf(receipts, ({ landed }) => landed));
  }

  /** Tells of the conversations that nothing has added to since so much had been read. */
  async #tell(read: number): Promise<void> {
    const ids: string[] = [];
    for (const [id, at] of this.#lastRead) {
      if (at > read) break;
      this.#lastRead.delete(id);
      if (this.imported.has(id)) ids.push(id);
    }
    const { onStored } = this.options;
    if (!onStored || ids.length === 0) return;
    const records = new Map((await this.assize.store.conversations.get(ids)).map((record) => [record.id, record]));
    await onStored(ids.flatMap((id) => records.get(id) ?? []).filter(({ forgotten }) => !forgotten));
    await giveWay();
  }
}
