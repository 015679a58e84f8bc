import type { Basis } from "../compare/basis.ts";

/** What somebody said of one verdict of a closed run. A verdict has one label at most from each source: the latest. */
export interface Label {
  conversation: string;
  /** The run's id. */
  run: string;
  /** The verdict's place among those that the run closed with, or the name of one on the whole run, such as `success`. */
  verdict: number | string;
  /** Absent for a mark on a verdict that the reader, or a signal, chose. */
  source?: "sheet" | "random" | undefined;
  /** Absent if the reader could not tell. */
  agrees: boolean | undefined;
  /** What would have been right: one class, or any number of codes. */
  answer?: string[] | undefined;
  reason?: string | undefined;
  /** Of one that was drawn at random: how many such had been answered before it. */
  draw?: number | undefined;
  labelledAt: number;
}

/** What there is to review: a random sample, the verdicts that the judge was unsure of, and those that feedback disputes. */
export const QUEUES = ["random", "unsure", "disputed"] as const;
export type Queue = (typeof QUEUES)[number];

/** What readers and sheets have said of verdicts, and what they have yet to be asked. */
export interface Labels {
  /** Of one run or of all, by run and then verdict. */
  list(filter?: { run?: string; source?: Label["source"] }): Promise<Label[]>;
  save(label: Label): Promise<void>;
  remove(label: Pick<Label, "run" | "verdict" | "source">): Promise<void>;
  withFeedback(): Promise<string[]>;
  /** Who has judged how many conversations, and by what. */
  bases(): Promise<(Basis & { conversations: number })[]>;
  /**
   * A page of a queue's runs, one a conversation, by `lot`: the id of its very first run. Ids are digests, so that order is a
   * random one. It is the same whoever judges, and a conversation that is judged again gets no second chance of being drawn.
   */
  queue(queue: Queue, basis: Basis, page: { after: string; limit: number }): Promise<{ run: string; lot: string }[]>;
  /** All conversations in that order, as far as the last that has a random label, each with when its head last moved. */
  drawOrder(): Promise<{ conversation: string; updatedAt: number }[]>;
  /** Notes that guidance has been drafted from these cases. */
  saveDrafting(cases: readonly { conversation: string; unit: string }[], at: number): Promise<void>;
  /** The units that had been drafted from when a variant first judged, or by now. It may rest on any, since drafts are edited. */
  draftedBefore(variant?: string): Promise<Set<string>>;
}
