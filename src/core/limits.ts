import { AssizeError } from "./errors.ts";

const MIB = 1024 * 1024;

/** What every way in takes, all well above real use. Past one of these, the refusal names it. */
export const LIMITS = {
  /** Claude Code's longest lines are about 5 MB. */
  lineBytes: 64 * MIB,
  /** A JSON document that spans lines is held whole. */
  documentBytes: 256 * MIB,
  /** All the files of one conversation. */
  conversationBytes: 1024 * MIB,
  /** Parsing YAML takes hundreds of times its size. */
  yamlBytes: MIB,
  /** A round as JSON. With its key and headers it passes a Kafka broker's default of 1 MB. */
  roundBytes: 900_000,
  /** Lists and objects inside each other. */
  nesting: 200,
  /** In one list. Also the spans of one OTLP request, of which a Collector's batch has 8,192. */
  items: 200_000,
  /** In one object. */
  keys: 20_000,
  /** In one request or record. Three bytes of JSON become 64 or more in memory, so a limit on bytes is not enough. */
  values: 4_000_000,
  /** In one message on a topic, of which many are in hand at once. */
  messageValues: 1_000_000,
  /** The records of a file that is held whole. */
  records: 1_000_000,
  /** The resources, scopes, spans, log records and events of one OTLP request. */
  otlpParts: 500_000,
  /** What its spans say was said, counting history each time that it is sent again. */
  otlpMessages: 500_000,
  /** What is read of one Kafka batch. A message that is too large to hold is passed over, within `inflatedBytes`. */
  batch: { messages: 100_000, bytes: 64 * MIB, inflatedBytes: 512 * MIB },
  /** A dead letter has all of a message of up to `wholeBytes`, and the start of a larger one or of one past a limit. */
  deadLetter: { wholeBytes: 8 * MIB, startBytes: 64 * 1024 },
} as const;

export function limitText(bytes: number): string {
  return `${bytes / MIB} MiB`;
}

/** Input past a limit, which sending again cannot mend. */
export class LimitError extends AssizeError {
  constructor(message: string) {
    super("bad_input", message);
  }
}

export function checkCount(count: number, limit: number, what: string): void {
  if (count > limit) throw new LimitError(`over the limit of ${limit.toLocaleString("en-US")} ${what}`);
}

/** Refuses a list or an object that has too many entries. */
export function checkWidth(count: number, isList: boolean): void {
  if (isList) checkCount(count, LIMITS.items, "items in one list");
  else checkCount(count, LIMITS.keys, "keys in one object");
}

/** Refuses what lies too deep inside lists and objects. */
export function checkDepth(depth: number, limit: number = LIMITS.nesting): void {
  if (depth > limit) throw new LimitError(`nested deeper than the limit of ${limit} levels`);
}

/** Refuses an OTLP request that has so many parts, of which so many are spans or log records, if either is too many. */
export function checkPartCounts(parts: number, spans: number): void {
  checkCount(spans, LIMITS.items, "spans or log records in one request");
  checkCount(parts, LIMITS.otlpParts, "resources, scopes, spans, log records and events in one request");
}
