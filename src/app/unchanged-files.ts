import { resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { cutByWeight, distinct } from "../core/collections.ts";
import type { ConversationRecord } from "../core/conversation/chain.ts";
import type { Attributes } from "../core/conversation/round.ts";
import { derivedId, digestOf } from "../core/digest.ts";
import { givenAttributes } from "../core/navigation/hiding.ts";
import type { Tables } from "../core/ports/store.ts";
import { isStepless } from "../producers/identity.ts";
import { contentDigest } from "../producers/lines.ts";
import type { ReadFiles } from "../producers/read.ts";
import type { Found, InputFile, Reader, ReadSettings } from "../producers/reader.ts";
import { BUILD } from "./build.ts";

const GROUPS_AT_ONCE = 200;

/** What came of some files. It holds no path and no text, so forgetting need not find it. */
interface Imported {
  /** Their conversations, in the order read. */
  ids: string[];
  /** Those, and any other that reading them again could change. */
  involved: string[];
  /** The digest of the records of the involved, once the files were stored. */
  state: string;
}

/** Files that are read together, on their way into the store. */
interface Group {
  key: string;
  digest: string;
  ids: Set<string>;
  involved: Set<string>;
  /** How many of their findings are not yet stored, and one more until they have been read to their end. */
  unfinished: number;
  /** Files with something to report are read each time, so that it is reported each time. */
  isClean: boolean;
}

/**
 * Lets an import pass over files that would add nothing: their bytes, the settings and this program are as they were
 * at an earlier import, and their conversations are as it left them. No time or size is trusted.
 */
export class UnchangedFiles {
  #reading: Group | undefined;
  readonly #finished: Group[] = [];
  /** The conversations that this import has rounds for. */
  readonly #touched = new Set<string>();

  constructor(
    private readonly store: Tables,
    private readonly settings: ReadSettings & { attributes: Attributes | undefined },
    private readonly signal: AbortSignal,
  ) {}

  /** Reads some files, but gives each conversation of those that are unchanged with no rounds. */
  readonly read: ReadFiles = (reader, files, read) => this.#read(reader, files, read);

  /** Notes a finding under its settled id, and gives what is to be told whether all of it was stored. */
  expect({ id, rounds, joined = [], isEmptied }: Found): (isWhole: boolean) => void {
    if (rounds.length > 0) this.#touched.add(id);
    const group = this.#reading;
    if (!group) return () => {};
    group.unfinished++;
    if (!isEmptied) group.ids.add(id);
    group.involved.add(id);
    for (const stream of joined) group.involved.add(stream);
    return (isWhole) => {
      group.isClean &&= isWhole;
      this.#finishOne(group);
    };
  }

  /** Remembers the files that have been stored whole since the last time. */
  async save(): Promise<void> {
    const groups = this.#finished.splice(0);
    const records = await this.#records(groups.flatMap(({ involved }) => [...involved]));
    await this.store.memos.save(
      groups.map(({ key, digest, ids, involved }) => {
        const value: Imported = { ids: [...ids], involved: [...involved], state: stateOf([...involved], records) };
        return { key, digest, value };
      }),
    );
  }

  async *#read(...[reader, files, read]: Parameters<ReadFiles>): ReturnType<ReadFiles> {
    for (const lot of cutByWeight(reader.groups?.(files) ?? [files], GROUPS_AT_ONCE, () => 1)) {
      const memos = await this.store.memos.get<Imported>(lot.map(keyOf));
      const records = await this.#records([...memos.values()].flatMap(({ value }) => value.involved));
      for (const own of lot) {
        // Nothing else here leaves the microtask queue, so a signal would never be heard.
        await setImmediate();
        this.signal.throwIfAborted();
        const [key, digest] = [keyOf(own), this.#digestOf(reader, own)];
        const before = memos.get(key);
        if (before?.digest === digest && this.#stands(before.value, records)) {
          for (const id of before.value.ids) yield { type: "conversation", id, rounds: [] };
          continue;
        }
        const group: Group = { key, digest, ids: new Set(), involved: new Set(), unfinished: 1, isClean: true };
        this.#reading = group;
        for await (const found of read(own)) {
          // Rounds with no step are stored after all others, when their files are no longer known.
          if (found.type === "problem" || found.rounds.every(isStepless)) group.isClean = false;
          yield found;
        }
        this.#reading = undefined;
        this.#finishOne(group);
      }
    }
  }

  #stands({ involved, state }: Imported, records: ReadonlyMap<string, ConversationRecord>): boolean {
    return !involved.some((id) => this.#touched.has(id)) && state === stateOf(involved, records);
  }

  #finishOne(group: Group): void {
    if (--group.unfinished === 0 && group.isClean) this.#finished.push(group);
  }

  /** It is taken before the files are read, so one that changes in between is read again the next time. */
  #digestOf(reader: Reader, files: readonly InputFile[]): string {
    const paths = files.flatMap(({ path }) => [path, ...(reader.sideFiles?.(path) ?? [])]);
    return digestOf([BUILD, this.settings, paths.map((path) => [path, resolve(path), contentDigest(path)])]);
  }

  async #records(ids: readonly string[]): Promise<Map<string, ConversationRecord>> {
    return new Map((await this.store.conversations.get(distinct(ids))).map((record) => [record.id, record]));
  }
}

const keyOf = ([first]: readonly InputFile[]): string => derivedId("import", resolve(first?.path ?? ""));

function stateOf(ids: readonly string[], records: ReadonlyMap<string, ConversationRecord>): string {
  return digestOf(
    ids.map((id) => records.get(id)).map((record) => record && [record, givenAttributes(record.attributes)]),
  );
}
