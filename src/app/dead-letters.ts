import { isUtf8 } from "node:buffer";
import { AssizeError } from "../core/errors.ts";
import { LIMITS, limitText } from "../core/limits.ts";
import { withoutSchemaId } from "../core/messages.ts";
import type { StoredLetter } from "../core/ports/store.ts";
import { spaceOption } from "../core/spaces.ts";
import { recordAction } from "./audit.ts";
import type { Assize } from "./open.ts";

/** Earlier releases kept messages of any size. */
const PART_BYTES = 32 * 1024 * 1024;

/** The oldest dead letters, and how many there are in all. */
export async function listLetters({ store }: Assize, limit: number) {
  return { letters: await store.deadLetters.list({ limit }), total: (await store.backlog()).deadLetters };
}

export function letterIds({ store }: Assize): Promise<string[]> {
  return store.deadLetters.ids();
}

/** The dead letter whose id starts so. */
export async function findLetter({ store }: Assize, name: string): Promise<StoredLetter> {
  const [letter, rival] = name ? await store.deadLetters.list({ prefix: name, limit: 2 }) : [];
  if (!letter)
    throw new AssizeError(
      "not_found",
      `there is no dead letter "${name}". \`assize dead-letters${spaceOption(store.space)}\` lists them.`,
    );
  if (rival) throw new AssizeError("bad_usage", `"${name}" starts several dead letters' ids. Give more of it.`);
  return letter;
}

/** All that is kept of a dead letter's message, a part at a time. */
export async function* partsOfLetter(assize: Assize, letter: StoredLetter): AsyncGenerator<Buffer> {
  for (let from = 0; from < (letter.kept ?? letter.size); from += PART_BYTES)
    yield await readLetter(assize, letter, PART_BYTES, from);
}

/** Up to so many bytes of a dead letter's message. */
export async function readLetter({ store }: Assize, { id }: StoredLetter, length: number, from = 0): Promise<Buffer> {
  const part = await store.deadLetters.read(id, from, length);
  if (!part) throw new AssizeError("not_found", `the dead letter ${id} has just been replayed or discarded.`);
  return Buffer.from(part.buffer, part.byteOffset, part.length);
}

/** Says that only the start of a message is kept, if that is so. */
export function keptText({ kept, size }: StoredLetter): string | undefined {
  if (kept === undefined) return undefined;
  if (kept === 0) return "None of it is kept.";
  return `Only the first ${kept.toLocaleString("en-US")} of its ${size.toLocaleString("en-US")} bytes are kept.`;
}

/** Puts a dead letter back on its topic as it was. If it fails again, it returns under the same id with the new reason. */
export async function replayLetter(assize: Assize, letter: StoredLetter): Promise<void> {
  const { id, topic, key = "", size } = letter;
  const { wholeBytes } = LIMITS.deadLetter;
  const why = keptText(letter) ?? (size > wholeBytes && `It is over the limit of ${limitText(wholeBytes)}.`);
  if (why)
    throw new AssizeError("bad_input", `${id} cannot be replayed. ${why} Send what it held in smaller messages.`);
  const value = withoutSchemaId(await readLetter(assize, letter, wholeBytes));
  if (!isUtf8(value)) throw new AssizeError("bad_input", `${id} is not UTF-8, so it could only fail again.`);
  await assize.store.transaction(async (tx) => {
    await tx.deadLetters.remove([id]);
    await tx.outbox.add([{ topic, key, value: value.toString() }]);
    await recordAction(tx, assize, "replay", [id], topic);
  });
}

export async function discardLetter(assize: Assize, { id, topic }: StoredLetter): Promise<void> {
  await assize.store.transaction(async (tx) => {
    await tx.deadLetters.remove([id]);
    await recordAction(tx, assize, "discard", [id], topic);
  });
}
