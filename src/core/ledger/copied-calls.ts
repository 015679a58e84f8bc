import type { RecordedStep, Round } from "../conversation/round.ts";
import { derivedId } from "../digest.ts";
import { isKnown, totalTokens } from "./usage.ts";

/*
 * A fork starts with a copy of its parent's history, and neither file need say which came first. So a paid call counts at
 * the first step that is seen with its fingerprint, and every other step with that fingerprint is marked as a copy.
 */

/** A step's bid to be the one at which a paid call counts. Both are digests, so that they can outlast a conversation. */
export interface CallClaim {
  call: string;
  step: string;
}

/** How the parts of a claim become one name. */
type Naming = (...parts: string[]) => string;

function claimOf(conversation: string, step: RecordedStep, nameOf: Naming): CallClaim | undefined {
  if (step.kind !== "model_call" || step.fingerprint === undefined) return undefined;
  // A copy whose usage was left out or zeroed must not take the call from the step that has it.
  const isPaid = !step.copied && isKnown(step.usage) && totalTokens(step.usage) > 0;
  return { call: nameOf(step.fingerprint), step: isPaid ? nameOf(conversation, step.id) : "" };
}

/** The first claim that some rounds make to each call, and the calls that they only mention, with an empty `step`. */
export function claimsIn(rounds: readonly Round[], nameOf: Naming = derivedId): CallClaim[] {
  const claims = new Map<string, CallClaim>();
  for (const { conversation, steps } of rounds)
    for (const step of steps) {
      const claim = claimOf(conversation, step, nameOf);
      if (claim && !claims.get(claim.call)?.step) claims.set(claim.call, claim);
    }
  return [...claims.values()];
}

/** A round in which the calls that count at other steps are marked. `owners` has the step of each call that is claimed. */
export function withCopiesMarked(round: Round, owners: ReadonlyMap<string, string>, nameOf: Naming = derivedId): Round {
  const steps = round.steps.map((step) => {
    if (step.kind !== "model_call" || step.fingerprint === undefined) return step;
    const owner = owners.get(nameOf(step.fingerprint));
    const isCopy = owner !== undefined && owner !== nameOf(round.conversation, step.id);
    return isCopy ? { ...step, copied: true } : step;
  });
  return { ...round, steps };
}

/** Marks copies among conversations that are read without a store. */
export class CopyMarker {
  readonly #owners = new Map<string, string>();

  /** The next conversation's rounds, with the calls that were seen at another step marked. */
  mark(rounds: readonly Round[]): Round[] {
    // Nothing here is kept, so no name need be a digest. No id holds a line break.
    const nameOf: Naming = (first = "", second) => (second === undefined ? first : `${first}\n${second}`);
    for (const { call, step } of claimsIn(rounds, nameOf))
      if (step && !this.#owners.has(call)) this.#owners.set(call, step);
    return rounds.map((round) => withCopiesMarked(round, this.#owners, nameOf));
  }
}

/** Whether a step is a model call that counts at another step. */
export function isCopied(step: RecordedStep | undefined): boolean {
  return step?.kind === "model_call" && step.copied === true;
}
