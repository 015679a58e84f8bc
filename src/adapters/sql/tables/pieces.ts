import { randomUUID } from "node:crypto";
import { crc32 } from "node:zlib";
import { cutByWeight, distinct, groupBy, keeper, memoized, sumOf } from "../../../core/collections.ts";
import { sha256 } from "../../../core/digest.ts";
import { insertNew, whereIn } from "../batches.ts";
import type { Db } from "../schema.ts";

/*
 * The runs of a growing conversation find mostly the same. So a long list, wherever it stands in a value, is stored as
 * `{"pieces":[DIGEST,…]}`, and each piece once for all those runs. A piece is a part of the list, and may itself be in
 * pieces. A run then adds the pieces that changed and the few above them, however long its lists are.
 */
const IN_PIECES = /\{"pieces":\[(?:"[0-9a-f]{24}",?)+\]\}/g;
const DIGEST = /[0-9a-f]{24}/g;

/** The mean length of a piece's JSON. Shorter pieces share more, and take more rows. */
const PIECE_LENGTH = 2048;
/** The mean number of digests in a piece that is itself in pieces. */
const BRANCHES = 8;

/** Something of a conversation's. */
interface Owned {
  conversation: string;
}

const digestsIn = (json: string): string[] => (json.match(IN_PIECES) ?? []).flatMap((list) => list.match(DIGEST) ?? []);
const listOf = (digests: readonly string[]): string => JSON.stringify({ pieces: digests });

/** With a space in whatever would read as a list in pieces, and is none. */
const plainJson = (value: unknown): string => (JSON.stringify(value) ?? "null").replaceAll('{"pieces"', '{ "pieces"');

interface Item {
  json: string;
  endsPiece: boolean;
}

const itemOf = (json: string): Item => ({ json, endsPiece: crc32(json) % PIECE_LENGTH < json.length });
const digestOf = (body: string): string => sha256(body).slice(0, 24);

/** What a run shares with the one before is mostly the same objects. A long one is not kept, since it may be in pieces. */
const keptItem = memoized((value: object): Item | undefined => {
  const json = plainJson(value);
  return json.length > PIECE_LENGTH ? undefined : itemOf(json);
});
const keptDigest = keeper<string>();

/** An item itself decides whether a group ends with it, so one that is added or changed moves no other cut. */
function cutAfter<T>(items: readonly T[], endsGroup: (item: T) => boolean): T[][] {
  const groups: T[][] = [];
  let start = 0;
  for (const [index, item] of items.entries()) {
    if (index < items.length - 1 && !endsGroup(item)) continue;
    groups.push(items.slice(start, index + 1));
    start = index + 1;
  }
  return groups;
}

/** Cuts up some values of one conversation. */
class Cutter {
  /** By digest. */
  readonly pieces = new Map<string, () => string>();

  /** A value's JSON, with its long lists in pieces. */
  json(value: unknown): string {
    if (Array.isArray(value)) return this.#list(value);
    if (typeof value !== "object" || value === null) return plainJson(value);
    const members = Object.entries(value).flatMap(([key, one]) =>
      one === undefined ? [] : `${key === "pieces" ? " " : ""}${JSON.stringify(key)}:${this.json(one)}`,
    );
    return `{${members.join(",")}}`;
  }

  #list(list: readonly unknown[]): string {
    const items = list.map((value) => {
      const item = typeof value === "object" && value !== null ? keptItem(value) : itemOf(plainJson(value));
      return item ?? itemOf(this.json(value));
    });
    const jsonOf = (group: readonly Item[]) => `[${group.map(({ json }) => json).join(",")}]`;
    if (sumOf(items, ({ json }) => json.length) <= PIECE_LENGTH) return jsonOf(items);
    let digests = cutAfter(items, ({ endsPiece }) => endsPiece)
      // Items that are all the same may never end a group.
      .flatMap((group) => cutByWeight(group, 2 * PIECE_LENGTH, ({ json }) => json.length))
      .map((group) =>
        this.#keep(
          keptDigest(group, () => digestOf(jsonOf(group))),
          () => jsonOf(group),
        ),
      );
    while (digests.length > BRANCHES) {
      digests = cutAfter(digests, (digest) => crc32(digest) % BRANCHES === 0)
        .flatMap((group) => cutByWeight(group, 2 * BRANCHES, () => 1))
        .map(listOf)
        .map((body) => this.#keep(digestOf(body), () => body));
    }
    return listOf(digests);
  }

  #keep(digest: string, body: () => string): string {
    this.pieces.set(digest, body);
    return digest;
  }
}

/** Gives each value the JSON that its row is to hold, and stores the pieces that its conversation does not have yet. */
export async function storeInPieces<T extends Owned>(
  db: Db,
  owned: readonly T[],
  contentOf: (one: T) => unknown,
): Promise<(T & { json: string })[]> {
  const stored: (T & { json: string })[] = [];
  for (const [conversation, own] of groupBy(owned, ({ conversation }) => conversation)) {
    const cutter = new Cutter();
    const cut = own.map((one) => ({ ...one, json: cutter.json(contentOf(one)) }));
    stored.push(...cut);
    if (cutter.pieces.size === 0) continue;
    const query = db.selectFrom("pieces").select("digest").where("conversation", "=", conversation);
    const added = new Map<string, string>();
    // Pieces are erased only all together, so one that is stored has all those below it.
    for (let bodies = cut.map(({ json }) => json); bodies.length > 0; ) {
      const digests = distinct(bodies.flatMap(digestsIn)).filter((digest) => !added.has(digest));
      const rows = await whereIn(query, "digest", digests);
      const known = new Set(rows.map(({ digest }) => digest));
      bodies = digests.flatMap((digest) => {
        const body = known.has(digest) ? undefined : cutter.pieces.get(digest)?.();
        if (body) added.set(digest, body);
        return body ?? [];
      });
    }
    // Two transactions that add the same pieces wait for each other in one order.
    const rows = [...added]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([digest, body]) => ({ conversation, digest, body }));
    await insertNew(db, "pieces", rows);
  }
  return stored;
}

/**
 * Loads the pieces of some rows' JSON, and gives the function that makes the value of any of them whole again. Each piece
 * is read once, so the values share their items.
 */
export async function loadPieces<T extends Owned>(db: Db, rows: readonly T[], jsonOf: (row: T) => string) {
  const pieces = new Map<string, string>();
  const inPieces = rows.filter((row) => jsonOf(row).search(IN_PIECES) !== -1);
  for (const [conversation, own] of groupBy(inPieces, ({ conversation }) => conversation)) {
    const query = db.selectFrom("pieces").select(["digest", "body"]).where("conversation", "=", conversation);
    for (let bodies = own.map(jsonOf); bodies.length > 0; ) {
      const digests = distinct(bodies.flatMap(digestsIn)).filter((digest) => !pieces.has(digest));
      const found = await whereIn(query, "digest", digests);
      for (const { digest, body } of found) pieces.set(digest, body);
      bodies = found.map(({ body }) => body);
    }
  }
  // A parsed value no longer shows the space that tells a list in pieces from its likeness, so each is first given a name.
  const name = randomUUID();
  const parsed = new Map<string, unknown[]>();
  const itemsOf = (digest: string): unknown[] => {
    const body = pieces.get(digest);
    if (body === undefined) throw new Error(`the store lacks piece ${digest} of a run`);
    const items = parsed.get(digest) ?? whole<unknown[]>(body);
    parsed.set(digest, items);
    return items;
  };
  const whole = <Value>(json: string): Value => {
    const named = json.replace(IN_PIECES, (list) => list.replace("pieces", name));
    if (named === json) return JSON.parse(json);
    return JSON.parse(named, (_key, value) => (value?.[name] ? [].concat(...value[name].map(itemsOf)) : value));
  };
  return whole;
}
