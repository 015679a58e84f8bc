import { messageOf } from "../../core/errors.ts";
import { checkCount, LIMITS, LimitError, limitText } from "../../core/limits.ts";
import type { Delivery } from "../../core/ports/bus.ts";
import { inflate } from "./inflate.ts";

/** Where a record batch has each field that is read, and where its records start. */
const AT = { length: 8, magic: 16, attributes: 21, lastDelta: 23, producer: 43, count: 57, records: 61 };
const ATTRIBUTES = { codec: 0x07, transactional: 0x10, control: 0x20 };
/** Once a partition has given this much, its other batches are left for the next fetch. */
const ENOUGH = { messages: 10_000, bytes: 4 * 1024 * 1024 };
/** Assize reads two headers, and a record may claim millions. */
const MOST_HEADERS = 1000;
const VARINT_BYTES = 5;

/** A record, with what kafkajs needs to place it and to leave out aborted transactions. */
interface Message extends Pick<Delivery, "cut"> {
  offset: string;
  key: Buffer | null;
  value: Buffer | null;
  headers: Record<string, Buffer | null>;
  isControlRecord: boolean;
  batchContext: { producerId: string; inTransaction: boolean };
}

/** Whether these are messages as they were written before Kafka 0.11, and not record batches. */
export function isOldFormat(bytes: Buffer): boolean {
  return bytes.length > AT.magic && bytes.readInt8(AT.magic) < 2;
}

/**
 * The messages of what one partition answered a fetch with. A broker limits only a batch's compressed size, so the
 * rest is limited here. What cannot be read comes as a message that is `cut`, and so holds up no other.
 */
export async function readBatches(bytes: Buffer): Promise<Message[]> {
  const messages: Message[] = [];
  let held = 0;
  for (let at = 0; at + AT.records <= bytes.length && held < ENOUGH.bytes && messages.length < ENOUGH.messages; ) {
    const end = at + AT.length + 4 + bytes.readInt32BE(at + AT.length);
    // The broker may stop in the middle of a batch.
    if (end > bytes.length) break;
    held += await readBatch(bytes.subarray(at, end), messages);
    at = end;
  }
  return messages;
}

/** Adds a batch's records to `messages`, and says how many bytes they hold. */
async function readBatch(batch: Buffer, messages: Message[]): Promise<number> {
  const first = batch.readBigInt64BE(0);
  const attributes = batch.readInt16BE(AT.attributes);
  const isControlRecord = (attributes & ATTRIBUTES.control) > 0;
  const batchContext = {
    producerId: String(batch.readBigInt64BE(AT.producer)),
    inTransaction: (attributes & ATTRIBUTES.transactional) > 0,
  };
  const chunks = inflate(attributes & ATTRIBUTES.codec, batch.subarray(AT.records));
  const stream = new ChunkReader(chunks);
  let next = first;
  let held = 0;
  try {
    for (let index = 0; index < batch.readInt32BE(AT.count); index++) {
      checkCount(index + 1, LIMITS.batch.messages, "messages");
      if (stream.bytes.length < VARINT_BYTES) await stream.fill(VARINT_BYTES);
      const head = new Fields(stream.bytes);
      const size = head.varint();
      const wanted = size > LIMITS.batch.bytes ? LIMITS.deadLetter.startBytes : size;
      held += wanted;
      if (held > LIMITS.batch.bytes) throw new LimitError(`over the limit of ${limitText(LIMITS.batch.bytes)}`);
      if (stream.bytes.length < head.at + wanted) await stream.fill(head.at + wanted);
      if (size < 0 || stream.bytes.length < head.at + wanted) throw new Error("it ends in the middle of a message");
      const { delta, key, value, headers, cut } = recordOf(stream.bytes.subarray(head.at, head.at + wanted), size);
      stream.skip(head.at + size);
      messages.push({ isControlRecord, batchContext, offset: String(first + BigInt(delta)), key, value, headers, cut });
      next = first + BigInt(delta + 1);
    }
  } catch (error) {
    const last = first + BigInt(batch.readInt32BE(AT.lastDelta));
    const why = `the messages at offsets ${next} to ${last} were not read, because of their batch: ${messageOf(error)}`;
    const cut = { size: 0, why };
    messages.push({ isControlRecord, batchContext, offset: String(last), key: null, value: null, headers: {}, cut });
  } finally {
    await chunks.return(undefined);
  }
  return held;
}

/** A record of `size` bytes, from all of them or from its start. */
function recordOf(bytes: Buffer, size: number) {
  const fields = new Fields(bytes, 1);
  const [_time, delta] = [fields.varint(), fields.varint()];
  const key = fields.bytes(fields.varint());
  const isWhole = bytes.length === size;
  const valueSize = isWhole || fields.at + VARINT_BYTES <= bytes.length ? fields.varint() : size;
  const value = fields.bytes(valueSize);
  const headers: Message["headers"] = Object.create(null);
  if (!isWhole) {
    const why = `the message is over the limit of ${limitText(LIMITS.batch.bytes)} with its key and headers`;
    return { delta, key, value, headers, cut: { size: Math.max(0, valueSize), why } };
  }
  // A header may repeat, and Kafka's own clients then read the last.
  for (let left = Math.min(fields.varint(), MOST_HEADERS); left > 0; left--)
    headers[String(fields.bytes(fields.varint()))] = fields.bytes(fields.varint());
  return { delta, key, value, headers };
}

/** Reads the fields of a record one after another. */
class Fields {
  constructor(
    private readonly record: Buffer,
    public at = 0,
  ) {}

  /** A signed number, in zigzag form. */
  varint(): number {
    let value = 0;
    for (let scale = 1, byte = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = this.record.readUInt8(this.at++);
      value += (byte & 0x7f) * scale;
    }
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  /** So many bytes, or as many as there are. A negative length means null. */
  bytes(length: number): Buffer | null {
    if (length < 0) return null;
    this.at += length;
    return this.record.subarray(this.at - length, this.at);
  }
}

/** Chunks as one run of bytes, of which what is skipped is never held. */
class ChunkReader {
  /** The next bytes. */
  bytes: Buffer = Buffer.alloc(0);
  #toSkip = 0;

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  /** Reads on until `bytes` has this length, or there are no more. */
  async fill(length: number): Promise<void> {
    const parts = [this.bytes];
    for (let have = this.bytes.length; have < length; ) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      const part = value.subarray(this.#toSkip);
      this.#toSkip -= value.length - part.length;
      if (part.length > 0) parts.push(part);
      have += part.length;
    }
    this.bytes = Buffer.concat(parts);
  }

  skip(length: number): void {
    this.#toSkip = Math.max(0, length - this.bytes.length);
    this.bytes = this.bytes.subarray(length);
  }
}
