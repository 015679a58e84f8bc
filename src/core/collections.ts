/** Items by key, each group in the order given. `Map.groupBy` needs Node 21. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Each item once, in the order first seen. */
export function distinct<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** The first item of each key. */
export function firstOfEach<T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[] {
  return [...groupBy(items, keyOf).values()].flatMap((same) => same.slice(0, 1));
}

/** The last item of each key, in the place of the first. */
export function lastOfEach<T>(items: Iterable<T>, keyOf: (item: T) => unknown): T[] {
  return [...new Map(Array.from(items, (item) => [keyOf(item), item])).values()];
}

/** The first item and the last, or the only one. */
export function firstAndLast<T>(items: readonly T[]): T[] {
  return items.filter((_, index) => index === 0 || index === items.length - 1);
}

export function sumOf<T>(items: Iterable<T>, numberOf: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += numberOf(item);
  return sum;
}

/** Items in order, cut into groups that weigh at most `limit`; a heavier item stands alone. Appending moves no cut. */
export function cutByWeight<T>(items: Iterable<T>, limit: number, weigh: (item: T) => number): T[][] {
  const groups: T[][] = [];
  let room = 0;
  for (const item of items) {
    const weight = weigh(item);
    const last = groups.at(-1);
    if (last && weight <= room) last.push(item);
    else {
      groups.push([item]);
      room = limit;
    }
    room -= weight;
  }
  return groups;
}

/** A pure function of an immutable object, computed once for each object. */
export function memoized<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const known = new WeakMap<K, V>();
  return (key) => {
    const found = known.get(key);
    if (found !== undefined || known.has(key)) return found as V;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}

function isSame(these: readonly unknown[], those: readonly unknown[]): boolean {
  for (let at = 0; at < these.length; at++) if (these[at] !== those[at]) return false;
  return these.length === those.length;
}

/** A keeper holds at least so many values, and at most twice as many. */
const KEPT = 5000;

/**
 * Keeps values from one head of a conversation to the next. It gives a value again while all that it `read` is the same, by
 * identity. The value is kept with the first thing read, and goes when that does.
 */
export function keeper<V>(): (read: readonly unknown[], compute: () => V) => V {
  type Kept = WeakMap<object, { read: readonly unknown[]; value: V }>;
  let [recent, older, count]: [Kept, Kept, number] = [new WeakMap(), new WeakMap(), 0];
  return (read, compute) => {
    const [owner] = read;
    if (typeof owner !== "object" || owner === null) return compute();
    const known = recent.get(owner);
    const last = known ?? older.get(owner);
    const kept = last && isSame(read, last.read) ? last : { read, value: compute() };
    if (kept === known) return kept.value;
    if (!known && ++count > KEPT) [recent, older, count] = [new WeakMap(), recent, 1];
    recent.set(owner, kept);
    return kept.value;
  };
}

export function mean(numbers: readonly number[]): number | undefined {
  return numbers.length > 0 ? sumOf(numbers, Number) / numbers.length : undefined;
}

/** All that some pages hold. `read` is given the last item of the page before, and a page of under `size` is the last. */
export async function* paged<T>(size: number, read: (last: T | undefined) => Promise<readonly T[]>): AsyncGenerator<T> {
  let last: T | undefined;
  do {
    const page = await read(last);
    yield* page;
    last = page[size - 1];
  } while (last !== undefined);
}
