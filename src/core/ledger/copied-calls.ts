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

type NamedCall = Extract<RecordedStep, { kind: "model_call" }> & { fingerprint: string };

function isNamedCall(step: RecordedStep): step is NamedCall {
  return step.kind === "model_call" && step.fingerprint !== undefined;
}

/** A copy whose usage was left out or zeroed must not take the call from the step that has it. */
function isPaid({ copied, usage }: NamedCall): boolean {
  return !copied && isKnown(usage) && totalTokens(usage) > 0;
}

function marking(round: Round, isCopy: (step: NamedCall) => boolean): Round {
  const steps = round.steps.map((step) => (isNamedCall(step) && isCopy(step) ? { ...step, copied: true } : step));
  return { ...round, steps };
}

/** The first claim that some rounds make to each call, and the calls that they only mention, with an empty `step`. */
export function claimsIn(rounds: readonly Round[]): CallClaim[] {
  const claims = new Map<string, CallClaim>();
  for (const { conversation, steps } of rounds)
    for (const step of steps.filter(isNamedCall)) {
      const call = derivedId(step.fingerprint);
      if (!claims.get(call)?.step)
        claims.set(call, { call, step: isPaid(step) ? derivedId(conversation, step.id) : "" });
    }
  return [...claims.values()];
}

/** A round in which the calls that count at other steps are marked. `owners` has the step of each call that is claimed. */
export function withCopiesMarked(round: Round, owners: ReadonlyMap<string, string>): Round {
  return marking(round, (step) => {
    const owner = owners.get(derivedId(step.fingerprint));
    return owner !== undefined && owner !== derivedId(round.conversation, step.id);
  });
}

/** Marks copies among conversations that are read without a store. */
export class CopyMarker {
  readonly #owners = new Map<string, { conversation: string; id: string }>();

  /** The next conversation's rounds, with the calls that were seen at another step marked. */
  mark(rounds: readonly Round[]): Round[] {
    const owners = this.#owners;
    for (const { conversation, steps } of rounds)
      for (const step of steps)
        if (isNamedCall(step) && isPaid(step) && !owners.has(step.fingerprint))
          owners.set(step.fingerprint, { conversation, id: step.id });
    return rounds.map((round) =>
      marking(round, ({ fingerprint, id }) => {
        const owner = owners.get(fingerprint);
        return owner !== undefined && (owner.id !== id || owner.conversation !== round.conversation);
      }),
    );
  }
}

/** Whether a step is a model call that counts at another step. */
export function isCopied(step: RecordedStep | undefined): boolean {
  return step?.kind === "model_call" && step.copied === true;
}
