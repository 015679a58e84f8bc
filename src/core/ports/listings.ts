import type { ConversationTotals } from "../analytics/conversation-totals.ts";
import type { ConversationFilter, Sort } from "../listing/filter.ts";

/** What has changed of a conversation, or of a document, that the list shows. Its texts are masked as they are stored. */
export interface ListingChange {
  totals: ConversationTotals;
  isDocument: boolean;
  title: string | undefined;
  updatedAt: number;
  /** The latest time of a step that was read. */
  lastStepAt: number | undefined;
  /** By step id: what the person asked, or nothing for a step that is gone or is no request. */
  requests: ReadonlyMap<string, string | undefined>;
}

/** Where a conversation stands in one order of the list. */
export interface ListPlace {
  rank: number;
  id: string;
}

export interface Listing extends ListPlace {
  isDocument: boolean;
  /** The time of its latest step, or else when it was last stored or judged. */
  date: number;
  totals: ConversationTotals;
}

/** Above so many, conversations that match are not counted. */
export const MOST_COUNTED = 2000;

/** The index by which conversations are found. Writing it needs `lockTotals`. */
export interface Listings {
  /** The last round of each conversation whose requests are indexed. */
  indexedThrough(conversations: readonly string[]): Promise<Map<string, number>>;
  save(changes: readonly ListingChange[]): Promise<void>;
  /** A page, in a time that does not depend on how many are stored. `total` is absent above `MOST_COUNTED`. */
  find(
    filter: ConversationFilter,
    page: { sort: Sort; after?: ListPlace | undefined; limit: number },
  ): Promise<{ found: Listing[]; total: number | undefined }>;
}
