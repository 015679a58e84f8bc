import { setImmediate } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { whyUnreadable } from "../../config/files.ts";
import { groupBy } from "../../core/collections.ts";
import type { Cursor } from "../../core/ports/operations.ts";
import type { Store } from "../../core/ports/store.ts";
import { problemAt } from "../input-file.ts";
import { familiesOf, isLogReader, type LogFile, type LogReader, withinLimit } from "../log.ts";
import type { Found, Problem, ReadSettings } from "../reader.ts";
import { digestBefore, Follower } from "./follower.ts";
import { cursorKey, FileScanner, type RecognisedFile, type ScannedFile } from "./scanner.ts";

/** Conversations in progress at once. One that has dropped out is read again from its start when it next grows. */
const FOLLOWERS_KEPT = 32;

/** What a watcher follows, and where what it finds goes. */
export interface Watch {
  /** Tells its cursors from those of other machines. */
  name: string;
  /** Absolute paths of folders or files. */
  roots: readonly string[];
  settings?: ReadSettings;
  /** Asked of each file's path, and of the folder that its agent worked in. */
  excludes(path: string | undefined): boolean;
  /** Resolves once the rounds are durable. */
  publish(found: Found, history: boolean): Promise<void>;
  onProblem(problem: Problem): void;
}

type Member = RecognisedFile & LogFile;

/** Publishes what is added to files. A cursor moves only after that, so a crash repeats rounds and loses none. */
export class Watcher {
  readonly #followers = new LRUCache<string, Follower>({ max: FOLLOWERS_KEPT });
  readonly #scanner: FileScanner;
  readonly #cursors = new Map<string, Cursor>();
  /** The stamps of files in which there was nothing to publish, and which have no cursor to say so. */
  readonly #passed = new Map<string, string>();
  #loaded = false;

  constructor(
    private readonly store: Store,
    private readonly watch: Watch,
  ) {
    this.#scanner = new FileScanner(watch.onProblem);
  }

  /** Looks at every file once. If it rejects, the next turn takes up what is left. */
  async turn(signal?: AbortSignal): Promise<void> {
    if (!this.#loaded)
      for (const cursor of await this.store.cursors.of(this.watch.name)) this.#cursors.set(cursor.key, cursor);
    this.#loaded = true;
    const scanned = this.#scanner.scan(this.watch.roots);
    for (const [root, files] of scanned) {
      if (!this.#cursors.has(cursorKey(`${root}/`))) await this.#markHistory(root, files);
      this.#scanner.warnOfUnknownFiles(root, files);
    }

    const seen = [...scanned.values()].flat();
    if (!seen.some((file) => this.#changed(file))) return;
    const { excludes } = this.watch;
    const files = seen
      .flatMap((file) => (excludes(file.path) ? [] : this.#scanner.recognise(file)))
      .filter(({ head }) => !excludes(head?.cwd));
    const wanted = new Set(files.map(({ key }) => key));
    for (const { key, stamp } of seen) if (!wanted.has(key)) this.#passed.set(key, stamp);

    for (const [reader, own] of groupBy(files, (file) => file.reader)) {
      const logs = own.filter((file): file is Member => file.head !== undefined);
      for (const [session, family] of familiesOf(logs)) {
        if (signal?.aborted) return;
        if (isLogReader(reader) && family.some((file) => this.#changed(file)))
          await this.#follow(reader, session, family);
      }
      for (const file of own) if (!file.head && this.#changed(file) && !signal?.aborted) await this.#readWhole(file);
    }
  }

  #changed({ key, stamp }: ScannedFile): boolean {
    return this.#cursors.get(key)?.stamp !== stamp && this.#passed.get(key) !== stamp;
  }

  #cursorOf({ key }: Pick<ScannedFile, "key">): Cursor {
    return this.#cursors.get(key) ?? { key, offset: 0, digest: "", history: 0, stamp: "" };
  }

  async #save(cursors: readonly Cursor[]): Promise<void> {
    await this.store.transaction((tx) => tx.cursors.save(this.watch.name, cursors));
    for (const cursor of cursors) this.#cursors.set(cursor.key, cursor);
  }

  /** Stored before any of it is read, so that history stays history if the first start is cut short. */
  #markHistory(root: string, files: readonly ScannedFile[]): Promise<void> {
    const unseen = files.filter(({ key }) => !this.#cursors.has(key));
    return this.#save([
      ...unseen.map((file) => ({ ...this.#cursorOf(file), history: file.size })),
      this.#cursorOf({ key: cursorKey(`${root}/`) }),
    ]);
  }

  async #follow(reader: LogReader, session: string, family: readonly Member[]): Promise<void> {
    const id = `${reader.name}/${session}`;
    const kept = this.#followers.get(id);
    // It is put back only when all that it has read is published.
    this.#followers.delete(id);
    const reading = this.#attempt(family, () => this.#readOn(reader, kept, family));
    if (!reading) return;
    for (const found of reading.history) await this.watch.publish(found, true);
    for (const found of reading.fresh) await this.watch.publish(found, false);
    await this.#save(reading.cursors);
    this.#followers.set(id, reading.follower);
    await setImmediate();
  }

  #readOn(reader: LogReader, kept: Follower | undefined, family: readonly Member[]) {
    if (!withinLimit(family)) return undefined;
    const places = family.map((member) => {
      const cursor = this.#cursorOf(member);
      const intact = digestBefore(member.path, cursor.offset) === cursor.digest;
      if (!intact) this.#scanner.forget(member.path);
      return { ...member, intact, cursor: intact ? cursor : { ...cursor, offset: 0, history: 0 } };
    });
    const follower = kept && places.every(({ intact }) => intact) ? kept : new Follower(reader.start());
    // A step depends on the records before it, so what was published is read again, in silence, and dropped.
    follower.readOn(
      places.map(({ file, cursor }) => [file, cursor.offset]),
      { quiet: true },
    );
    const history = follower.readOn(places.map(({ file, cursor }) => [file, cursor.history]));
    const fresh = follower.readOn(places.map(({ file, size }) => [file, size]));
    const cursors = places.map(({ path, cursor, stamp }) => {
      const offset = follower.offsetIn(path);
      return { ...cursor, offset, digest: digestBefore(path, offset), stamp };
    });
    return { follower, history, fresh, cursors };
  }

  /** Files that cannot be read cost no others, and are left until they change. */
  #attempt<T>(family: readonly Member[], read: () => T | undefined): T | undefined {
    try {
      const result = read();
      if (result) return result;
    } catch (error) {
      const { path = family[0]?.path ?? "" } = error as NodeJS.ErrnoException;
      this.watch.onProblem(problemAt(path, undefined, whyUnreadable(error)));
    }
    for (const { key, stamp } of family) this.#passed.set(key, stamp);
    return undefined;
  }

  /** Such a file is written anew each time, so it is left until it has stopped changing. */
  async #readWhole(whole: RecognisedFile): Promise<void> {
    const cursor = this.#cursorOf(whole);
    const history = cursor.stamp === "" && cursor.history === whole.size;
    if (!whole.settled && !history) return;
    for await (const found of whole.reader.read([whole.file], this.watch.settings))
      await this.watch.publish(found, history);
    await this.#save([{ ...cursor, stamp: whole.stamp }]);
  }
}
