/** A result that is costly to work out again. Losing it loses only time. */
export interface Memo<Value> {
  key: string;
  /** Of all that the value follows from. With another digest, the value is void. */
  digest: string;
  value: Value;
}

/** The latest memo of each key. None may hold a conversation's text, since forgetting does not look here. */
export interface Memos {
  get<Value>(keys: readonly string[]): Promise<Map<string, Memo<Value>>>;
  save(memos: readonly Memo<unknown>[]): Promise<void>;
}
