import { z } from "zod";
import { Id } from "../../core/conversation/round.ts";
import { sha256 } from "../../core/digest.ts";
import { parsed, refuse, unseal } from "./sealed.ts";

const text = z.string().optional();

/** asz leaves out a count that is zero. */
const tokens = z.int().default(0);
const Usage = z.object({ in: tokens, out: tokens, cache_read: tokens, cache_write: tokens });

const Header = z.object({
  h: z.literal(1),
  schema: z.literal("sd/1"),
  kind: z.string(),
  session: Id,
  seq: z.int().positive(),
  dialect: z.string(),
  removed: z.object({ digest: z.string() }).optional(),
});

const Part = z.object({
  k: z.string(),
  text,
  id: text,
  name: text,
  media: text,
  state: text,
  bytes: z.number().optional(),
  failed: z.boolean().optional(),
  data: z.unknown().optional(),
});

/** A piece of a record's content. */
export type Part = z.infer<typeof Part>;

const AszRecord = z.object({
  id: text,
  tool: text,
  model: text,
  time: z.iso.datetime({ offset: true }).optional().catch(undefined),
  usage: Usage.optional().catch(undefined),
  flags: z.array(z.string()).default([]),
  parts: z.array(Part).default([]),
});

/** One line of an agent's own log, as asz keeps it. */
export type AszRecord = z.infer<typeof AszRecord>;

export interface AszDataFile extends z.infer<typeof Header> {
  /** Of the whole file as it was first written, before any retention. */
  digest: string;
  records: AszRecord[];
}

export function readDataFile(bytes: Buffer): AszDataFile {
  const { header: first, body, seal } = unseal(bytes);
  const header = parsed(Header, first, 1);
  const { records } = parsed(z.object({ records: z.int().default(0) }), seal, body.length + 2);
  if (records !== body.length) refuse(`its seal counts ${records} records, but it holds ${body.length}`);
  return {
    ...header,
    digest: header.removed?.digest ?? sha256(bytes),
    // Raw model traffic is large and makes no steps. Only its digest is needed.
    records: header.kind === "provider_body" ? [] : body.map((line, index) => parsed(AszRecord, line, index + 2)),
  };
}
