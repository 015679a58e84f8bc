import { existsSync } from "node:fs";
import type { Config } from "../config/config.ts";
import { storedShortfall } from "../consumers/coordinator/open-run.ts";
import { distinct, paged } from "../core/collections.ts";
import type { ConversationRecord } from "../core/conversation/chain.ts";
import { Conversation } from "../core/conversation/conversation.ts";
import type { Extent, Shortfall } from "../core/conversation/gaps.ts";
import type { Round } from "../core/conversation/round.ts";
import { AssizeError } from "../core/errors.ts";
import type { Hiding } from "../core/navigation/hiding.ts";
import { concealValue } from "../core/navigation/hiding.ts";
import type { Tables } from "../core/ports/store.ts";
import type { Run } from "../core/run/run.ts";
import { spaceOption } from "../core/spaces.ts";
import { openStoreOf, sqliteFileOf } from "./adapters.ts";
import type { Assize } from "./open.ts";

const CANDIDATES_SHOWN = 4;
const RECORDS_AT_ONCE = 500;

/** The stored conversation with this id, or the only one whose id starts so. */
export async function findConversation({ store }: Pick<Assize, "store">, name: string): Promise<ConversationRecord> {
  const [exact] = await store.conversations.get([name]);
  if (exact?.forgotten) throw new AssizeError("not_found", `the conversation "${name}" was forgotten.`);
  if (exact) return exact;
  const matches = name ? await store.conversations.list({ prefix: name, limit: CANDIDATES_SHOWN }) : [];
  const [only, rival] = matches;
  if (!only)
    throw new AssizeError(
      "not_found",
      `no file or stored conversation is named "${name}". \`assize list${spaceOption(store.space)}\` shows those stored.`,
    );
  if (rival)
    throw new AssizeError(
      "bad_usage",
      `"${name}" starts several ids, such as ${matches.map(({ id }) => id).join(", ")}. Give more of it.`,
    );
  return only;
}

/** The stored conversation with exactly this id. */
export async function getConversation({ store }: Assize, id: string): Promise<ConversationRecord> {
  const [record] = await store.conversations.get([id]);
  if (!record || record.forgotten) throw new AssizeError("not_found", `there is no conversation "${id}"`);
  return record;
}

/** The most recently changed first. One that grows meanwhile moves ahead of the page, and is missed. */
export function everyConversation({ conversations }: Tables): AsyncGenerator<ConversationRecord> {
  return paged<ConversationRecord>(RECORDS_AT_ONCE, (after) => conversations.list({ limit: RECORDS_AT_ONCE, after }));
}

/** The rounds that a conversation lacks, and those that wait behind them. */
export function missingRounds({ store }: Assize, record: ConversationRecord): Promise<Shortfall> {
  return storedShortfall(store, record);
}

/** What a run that opened now would hide. Whatever shows a conversation outside any run hides the same. */
export function hidingOf({ config: { judge } }: Assize): Hiding {
  return { hide: judge.hide, redact: judge.redact };
}

/** A conversation's steps up to some head, hidden and masked. */
export function readConversation(
  { store, folds }: Assize,
  id: string,
  extent: Extent,
  hiding: Hiding,
): Promise<Conversation> {
  return folds.at(store, id, extent, hiding);
}

/** The rounds of stored conversations, by name. A wrong name goes to `onUnknown`, and makes no data folder. */
export async function* storedRounds(
  config: Config,
  names: readonly string[],
  onUnknown: (error: unknown) => void,
): AsyncGenerator<{ id: string; rounds: Round[] }> {
  if (!config.store && !existsSync(sqliteFileOf(config))) {
    for (const name of names)
      onUnknown(
        new AssizeError("not_found", `no file is named "${name}", and ${config.dataFolder} holds no conversations.`),
      );
    return;
  }
  const store = await openStoreOf(config);
  try {
    for (const name of names) {
      const record = await findConversation({ store }, name).catch(onUnknown);
      if (!record) continue;
      // Held rounds too: what they cost was spent.
      const stored = await store.rounds.between(record.id, 0, Number.MAX_SAFE_INTEGER);
      yield { id: record.id, rounds: stored.map(({ round }) => round) };
    }
  } finally {
    await store.close();
  }
}

/** What a run judged, as its evaluator saw it: at its head, less what it hid or masked. A document is laid out as steps. */
export async function materialOf(assize: Assize, run: Run): Promise<Conversation> {
  const { conversation, spec } = run;
  // What has been hidden or redacted since is not shown either.
  const hiding = {
    hide: distinct([...spec.hiding.hide, ...assize.config.judge.hide]),
    redact: distinct([...(spec.hiding.redact ?? []), ...assize.config.judge.redact]),
  };
  if (spec.document === undefined) return readConversation(assize, conversation, run, hiding);
  const steps = assize.judges.get(spec.type)?.document?.steps(concealValue(spec.document, hiding)) ?? [];
  return Conversation.fromRounds(conversation, [{ steps }]);
}
