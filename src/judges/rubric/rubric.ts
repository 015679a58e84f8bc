import { z } from "zod";
import { mean } from "../../core/collections.ts";
import { isObject } from "../../core/json.ts";
import type { ParsedAnswer } from "../../core/ports/judge.ts";
import { fencedObject } from "../../core/run/answers.ts";

const Aspects = z.union([z.string().transform((one) => [one]), z.array(z.string())]).default([]);

/** A scale of whole-number grades, each with a stated meaning, and what to weigh and ignore. */
export const Rubric = z.strictObject({
  name: z.string().trim().min(1),
  levels: z
    .record(z.string().regex(/^(0|-?[1-9]\d*)$/), z.string().trim().min(1), {
      error: (issue) => (issue.code === "invalid_key" ? "is not a grade: a grade must be a whole number" : undefined),
    })
    .refine((levels) => Object.keys(levels).length >= 2, "needs at least two grades"),
  look_at: Aspects,
  ignore: Aspects,
});
export type Rubric = z.infer<typeof Rubric>;

/** A rubric's grades with their meanings, the highest first. */
export function levelsOf({ levels }: Rubric): [grade: string, meaning: string][] {
  return Object.entries(levels).toSorted(([a], [b]) => Number(b) - Number(a));
}

/** What an evaluator says of a reply. */
export const Grade = z.object({ grade: z.int(), reason: z.string() });
export type Grade = z.infer<typeof Grade>;

const LONGEST_REASON = 100;

/** Reads a grade with no salvage: one that had to be dug out or rounded would be a guess. */
export function readGrade(text: string, rubric: Rubric): ParsedAnswer<Grade> {
  let json: unknown;
  try {
    json = JSON.parse(fencedObject(text) ?? text);
  } catch {
    return { ok: false, why: "not JSON" };
  }
  if (!isObject(json)) return { ok: false, why: "not an object" };
  const { grade, reason } = json;
  if (typeof grade !== "number" || !Object.hasOwn(rubric.levels, grade)) return { ok: false, why: "bad grade" };
  const trimmed = typeof reason === "string" ? reason.trim() : "";
  if (trimmed === "" || [...trimmed].length > LONGEST_REASON) return { ok: false, why: "bad reason" };
  return { ok: true, answer: { grade, reason: trimmed } };
}

/** A grade, or why a reply has none. */
export type Graded = ({ ok: true } & Grade) | { ok: false; why: string };

/** Some grades in figures. A reply that was not graded counts in `total` and nowhere else. */
export type GradeCounts = {
  total: number;
  valid: number;
  /** Absent if nothing was graded. */
  mean?: number;
  /** How many replies got each grade of the rubric. */
  distribution: Record<string, number>;
};

export function countGrades({ levels }: Rubric, graded: readonly Graded[]): GradeCounts {
  const grades = graded.flatMap((one) => (one.ok ? one.grade : []));
  const count = (level: string): number => grades.filter((grade) => grade === Number(level)).length;
  return {
    total: graded.length,
    valid: grades.length,
    ...(grades.length > 0 && { mean: mean(grades) }),
    distribution: Object.fromEntries(Object.keys(levels).map((level) => [level, count(level)])),
  };
}
