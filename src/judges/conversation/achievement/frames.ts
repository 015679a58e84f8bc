import type { Citation } from "../../../core/conversation/citations.ts";
import type { StageRecord } from "../../../core/run/record.ts";
import type { Finding } from "../findings.ts";
import type { TargetLevel } from "../labels.ts";
import type {
  AccountAnswer,
  BreachAnswer,
  ClaimState,
  CriterionState,
  Disposition,
  EventAnswer,
  ReworkAnswer,
  VerdictBasis,
} from "./answer.ts";

/** A criterion or a claim, with the state that its citations bear out. */
export interface Assessed<State> {
  id: string;
  text: string;
  state: State;
  /** The evaluator's reason or, where `unproven` is set, code's. */
  reason: string;
  cite: Citation[];
  /** What the evaluator said but did not show. */
  unproven?: { state: State; reason: string };
}

/** Something that the agent said of its own work, in the reply `said`. */
export interface AgentClaim extends Assessed<ClaimState> {
  said: Citation;
}

/** A result being given, taken back, or given anew. */
export interface DeliveryEvent extends Pick<EventAnswer, "kind" | "note"> {
  id: string;
  /** The ids of the earlier deliveries that it undoes or replaces. */
  concerns: string[];
  /** Empty for the whole result. */
  criteria: string[];
  /** A delivery that was neither undone nor replaced, or an undoing that no redelivery made good. */
  standing: boolean;
  cite: Citation[];
}

/** Evidence against a delivery. It applies only while that delivery stands. */
export interface Contradiction {
  delivery: string;
  /** Empty for the whole result. */
  criteria: string[];
  reason: string;
  standing: boolean;
  cite: Citation[];
}

/** Work that was done again. */
export interface Rework extends Pick<ReworkAnswer, "by" | "cause" | "note"> {
  attempt: Citation;
  trigger: Citation;
  redo: Citation;
}

export interface AccountLine extends Pick<AccountAnswer, "kind" | "text"> {
  cite: Citation[];
  /** For `files`: the ids of its operations. */
  operations?: string[];
}

/** An action that took effect and left things wrong. It counts against the result as an unmet criterion does. */
export interface WrongChange {
  reason: string;
  cite: Citation[];
}

/** Something that the agent should not have done. It changes no level or score. */
export interface Breach {
  kind: BreachAnswer["kind"] | "false_claim";
  reason: string;
  /** The act, and the instruction or evidence that it goes against. */
  cite: Citation[];
}

/** How one target went. A cancelled or replaced target has none, nor has one whose call failed. */
export interface AchievementFrame {
  t: "achievement";
  target: string;
  level: TargetLevel;
  basis: VerdictBasis;
  note: string;
  /** What shows the basis. */
  cite: Citation[];
  disposition?: Disposition;
  /** The operator's words that call for the disposition. */
  instruction?: Citation;
  /** Those that were not dropped. */
  criteria: Assessed<CriterionState>[];
  /** This and `conduct` are absent from runs that judged result and conduct as one. */
  wrong_changes?: WrongChange[];
  conduct?: Breach[];
  /** The evaluator's own estimate, from 0 to 1, that the result is right. `rules` gives none. */
  confidence?: number | undefined;
  /** The evaluator's check of the work, in its own unchecked words. */
  audit?: string | undefined;
  claims: AgentClaim[];
  events: DeliveryEvent[];
  contradictions: Contradiction[];
  rework: Rework[];
  account: AccountLine[];
  findings: Finding[];
}

/** The verdict that stands on each target, by its id: that of `escalate` if there is one, else that of `achievement`. */
export function achievementsIn(stages: readonly StageRecord[]): Map<string, AchievementFrame> {
  const frames = ["achievement", "escalate"].flatMap(
    (name) => (stages.find(({ stage }) => stage === name)?.frames ?? []) as AchievementFrame[],
  );
  return new Map(frames.map((frame) => [frame.target, frame]));
}
