/** Something that a receiver keeps, because rounds can be made only from it together with what comes before or after. */
export interface InboxItem {
  /** What it arrived as a part of, such as a trace. */
  batch: string;
  id: string;
  /** Unknown while it waits for the rest of its batch. */
  conversation: string | undefined;
  receivedAt: number;
  /** JSON, or the text of a file. */
  body: string;
}

/**
 * The kinds of things in the inbox: spans, asz's files, what has been published from either, the ids of erased spans, and
 * the counts of what could not be read. Of a conversation's spans there are also the traces that were `filed` since it was
 * last read, and the `seal` and each `count` that stand for its earlier traces. A `response` says in which conversation a
 * model call with some response id is.
 */
export type InboxKind = "span" | "asz" | "published" | "erased" | "unread" | "filed" | "seal" | "count" | "response";

/** What the receivers have been sent. */
export interface Inbox {
  /** Leaves as it is whatever is there already. */
  add(kind: InboxKind, items: readonly InboxItem[]): Promise<void>;
  save(kind: InboxKind, items: readonly InboxItem[]): Promise<void>;
  /** All of a batch, or those among `ids`. */
  ofBatch(kind: InboxKind, batch: string, ids?: readonly string[]): Promise<InboxItem[]>;
  ofBatches(kind: InboxKind, batches: readonly string[]): Promise<InboxItem[]>;
  ofConversation(kind: InboxKind, conversation: string): Promise<InboxItem[]>;
  ofConversations(kind: InboxKind, conversations: readonly string[]): Promise<InboxItem[]>;
  remove(kind: InboxKind, batch: string, ids: readonly string[]): Promise<void>;
  /** Removes whole batches. */
  clear(kind: InboxKind, batches: readonly string[]): Promise<void>;
}
