import { derivedId, digestOf } from "../digest.ts";
import type { Round } from "./round.ts";

/** One state of one thing that unnumbered rounds can say: a step, a step's removal, or the title. */
export interface Version {
  /** Names the thing, across all conversations. */
  key: string;
  conversation: string;
  digest: string;
  revision: number;
}

/** The versions that a round holds, beside what each stands for. */
export function versionsOf(round: Round) {
  const version = (kind: string, id: string, content: unknown, revision = 0): Version => ({
    key: derivedId(round.conversation, kind, id),
    conversation: round.conversation,
    digest: digestOf(content).slice(0, 32),
    revision,
  });
  const held = new Set(round.removed && round.steps.map(({ id }) => id));
  return {
    steps: round.steps.map((step) => {
      // A stored step may be sent again with the mark that intake gave it.
      const said = step.kind === "model_call" && step.copied ? { ...step, copied: undefined } : step;
      return { value: step, version: version("step", step.id, said, step.revision) };
    }),
    // A step that a round both removes and holds is moving, which is as new as the step is.
    removed: (round.removed ?? [])
      .filter((id) => !held.has(id))
      .map((id) => ({ value: id, version: version("removed", id, round.removal ?? null) })),
    title: round.title ? [{ value: round.title, version: version("title", "", round.title) }] : [],
  };
}

/** The versions that have been stored, which tell what is new in an unnumbered round. */
export class SeenVersions {
  /** The versions that `take` has let through, which are yet to be stored. */
  readonly added: Version[] = [];
  readonly #byKey = new Map<string, Version[]>();

  constructor(stored: Iterable<Version>) {
    for (const version of stored) this.#remember(version);
  }

  /** The values whose versions are new, which are then seen. A lower revision than one seen is not new. */
  take<T>(candidates: readonly { value: T; version: Version }[]): T[] {
    return candidates.flatMap(({ value, version }) => {
      const earlier = this.#byKey.get(version.key) ?? [];
      if (earlier.some((seen) => seen.digest === version.digest || seen.revision > version.revision)) return [];
      this.#remember(version);
      this.added.push(version);
      return [value];
    });
  }

  #remember(version: Version): void {
    this.#byKey.set(version.key, [...(this.#byKey.get(version.key) ?? []), version]);
  }
}
