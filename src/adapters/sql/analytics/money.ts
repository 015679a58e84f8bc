/** The analytics tables hold money as `nanos`, whole billionths, which both databases add exactly. */
export type Stored<T> = Omit<T, "money"> & { nanos: number };

export function toStored<T extends { money: number }>({ money, ...rest }: T): Stored<T> {
  return { ...rest, nanos: Math.round(money * 1e9) };
}

export function fromStored<T extends { nanos: number }>({ nanos, ...rest }: T): Omit<T, "nanos"> & { money: number } {
  return { ...rest, money: nanos / 1e9 };
}

/** The JSON that is stored of something that has figures anywhere within it. */
export function storedJson(value: unknown): string {
  return JSON.stringify(value, (_key, one) => (typeof one?.money === "number" ? toStored(one) : one));
}

export function parseStored<T>(json: string): T {
  return withMoney(JSON.parse(json)) as T;
}

/** A reviver would do the same at several times the cost. */
function withMoney(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  const own = value as Record<string, unknown>;
  if (typeof own.nanos === "number") return fromStored(own as { nanos: number });
  for (const key of Object.keys(own)) if (typeof own[key] === "object") own[key] = withMoney(own[key]);
  return own;
}
