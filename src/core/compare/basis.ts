import { z } from "zod";
import { JudgedBy } from "../analytics/run-figures.ts";
import { groupBy } from "../collections.ts";

/** Who judged, and by what. Results are compared only within one. */
export const Basis = z.object({
  judge: z.string(),
  evaluator: z.string(),
  standard: z.string(),
  judged_by: JudgedBy,
});
export type Basis = z.infer<typeof Basis>;

/** A model's verdicts go before those of `rules` once they are this many. */
const ENOUGH_BY_A_MODEL = 30;

export function basisOf({ judge, evaluator, standard, judged_by }: Basis): Basis {
  return { judge, evaluator, standard, judged_by };
}

/** Whether two results may be compared. */
export const isSameBasis = (one: Basis, other: Basis): boolean => keyOf(one) === keyOf(other);

const keyOf = ({ judge, evaluator, standard }: Basis): string => `${judge}\n${evaluator}\n${standard}`;

/** A basis in a few words: `haiku (conversation, v2)`. */
export const basisText = ({ judge, evaluator, standard }: Basis): string =>
  `${evaluator} (${judge}, ${standard || "v1"})`;

/** Results by their basis, with the best first: a model's if it has enough, and then the one that has the most. */
export function byBasis<T extends Basis>(
  all: readonly T[],
  sizeOf: (own: readonly T[]) => number,
): { basis: Basis; own: T[]; size: number }[] {
  const groups = [...groupBy(all, keyOf).values()].flatMap((own) =>
    own[0] ? { basis: basisOf(own[0]), own, size: sizeOf(own) } : [],
  );
  const byModel = ({ basis }: (typeof groups)[number]) => Number(basis.judged_by !== "rules");
  const rank = (group: (typeof groups)[number]) => (group.size >= ENOUGH_BY_A_MODEL ? byModel(group) : 0);
  return groups.sort(
    (a, b) =>
      rank(b) - rank(a) || b.size - a.size || byModel(b) - byModel(a) || keyOf(b.basis).localeCompare(keyOf(a.basis)),
  );
}
