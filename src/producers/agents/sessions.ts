import { groupBy } from "../../core/collections.ts";
import type { Attributes, RecordedStep } from "../../core/conversation/round.ts";
import { ConversationDraft } from "../draft.ts";
import type { Found } from "../reader.ts";

/** An agent's session, whose steps are read only when its conversation is. */
export interface AgentSession {
  id: string;
  /** The session that started it as a sub-agent. */
  parent: string | undefined;
  attributes: Attributes;
  read(): { title: string | undefined; steps: RecordedStep[] };
}

/** Sessions with their sub-agents. No person wrote a sub-agent's prompt, so it is filed under its parent even alone. */
export function* conversationsOf(sessions: readonly AgentSession[]): Generator<Found> {
  const parents = new Map(sessions.map(({ id, parent }) => [id, parent]));
  const rootOf = ({ id }: AgentSession): string => {
    const line = new Set([id]);
    for (const member of line) line.add(parents.get(member) ?? member);
    return [...line].at(-1) ?? id;
  };
  for (const [root, family] of groupBy(sessions, rootOf)) {
    const ordered = family.toSorted((a, b) => Number(a.id !== root) - Number(b.id !== root));
    const draft = new ConversationDraft(root, ordered[0]?.attributes ?? {});
    for (const { id, read } of ordered) {
      const { title, steps } = read();
      if (id === root) draft.title = title ?? draft.title;
      else draft.apart.add(id);
      for (const step of steps) draft.add(id === root ? step : { ...step, stream: id });
    }
    yield* draft.take();
  }
}
