import { Duration } from "../config/duration.ts";
import { countNextChanges } from "../consumers/analytics/analytics.ts";
import { dayOf } from "../core/analytics/sums.ts";
import { Day } from "../core/analytics/tables.ts";
import { basisText, byBasis } from "../core/compare/basis.ts";
import {
  type CohortComparison,
  correctedOf,
  type MetricName,
  metricsOf,
  shiftedPatterns,
  sideOf,
  unbiased,
  unverifiedShare,
} from "../core/compare/comparison.ts";
import { AssizeError } from "../core/errors.ts";
import { concealTitle } from "../core/navigation/hiding.ts";
import type { Days } from "../core/ports/analytics.ts";
import type { Cohort, JudgedConversation } from "../core/ports/cohorts.ts";
import { variantIn } from "../core/run/guidance.ts";
import { counted } from "../core/text.ts";
import { correctedFailures, randomSample } from "./corrected-rates.ts";
import type { Assize } from "./open.ts";

/** Asks whether the conversations of B are worse than those of A. */
export interface CohortQuestion extends Days {
  /** `model`, `period`, or an attribute. `attribute:model` is the attribute of that name. */
  by: string;
  a: string;
  b: string;
  where?: Readonly<Record<string, string>> | undefined;
  evaluator?: string | undefined;
  metrics?: readonly MetricName[] | undefined;
}

/** `spend` groups by `day` and `month`, so those are understood too. */
const PERIODS = ["period", "day", "month"];
const VALUES_NAMED = 12;

/** Reads a date, or an age as the day that it was then. */
export function dayNamed(text: string, now: number): string | undefined {
  if (Day.safeParse(text.trim()).success) return text.trim();
  const ago = Duration.safeParse(text).data;
  return ago === undefined || ago > now ? undefined : dayOf(now - ago);
}

/** Compares two cohorts, with the latest changes counted unless there is a backlog of them. */
export async function compareCohorts(assize: Assize, question: CohortQuestion): Promise<CohortComparison> {
  const { by, evaluator, metrics } = question;
  const [cohortA, cohortB] = cohortsOf(question, assize.clock.now());
  await countNextChanges(assize);
  const a = await read(assize, question, question.a, cohortA);
  const b = await read(assize, question, question.b, cohortB);

  const ofA = new Set(a.judged);
  const split = (own: readonly JudgedConversation[]) =>
    [own.filter((one) => ofA.has(one)), own.filter((one) => !ofA.has(one))] as const;
  const all = byBasis([...a.judged, ...b.judged], (own) =>
    Math.min(...split(unbiased(own)).map(({ length }) => length)),
  );
  const usable = all.filter(({ basis, size }) => size > 0 && basis.evaluator === (evaluator ?? basis.evaluator));
  // An experiment never takes the place of production, however many it has judged.
  const alike = usable.filter(({ basis }) => basis.judged_by === usable[0]?.basis.judged_by);
  const ofVariant = (variant?: string) => alike.find(({ basis }) => variantIn(basis.standard) === variant);
  const chosen = ofVariant(assize.specs.variantInUse(assize.policies)) ?? ofVariant() ?? usable[0];
  if (!chosen) {
    const who = evaluator === undefined ? "no one evaluator has" : `"${evaluator}" has not`;
    const advice = "`assize backfill` judges stored conversations.";
    const message = `${who} judged both sides by one standard. ${judgesText(a)} ${judgesText(b)} ${advice}`;
    throw new AssizeError("not_found", message);
  }
  const [ownA, ownB] = split(chosen.own);
  const sample = await randomSample(assize);
  const [trueA, trueB] = [await correctedFailures(assize, sample, ownA), await correctedFailures(assize, sample, ownB)];
  const [usedA, usedB] = [unbiased(ownA), unbiased(ownB)];
  const { cohorts, patterns } = assize.store;
  const failedIn = async (cohort: Cohort) =>
    (await cohorts.failedJudging(cohort)).filter(
      (one) => one.judge === chosen.basis.judge && one.evaluator === chosen.basis.evaluator,
    );
  const [failedA, failedB] = [await failedIn(cohortA), await failedIn(cohortB)];
  const compared = metricsOf(usedA, usedB, metrics, unverifiedShare(usedB, failedB) - unverifiedShare(usedA, failedA));
  const members = await Promise.all(
    [cohortA, cohortB].map((cohort) => cohorts.members(cohort, chosen.basis.judged_by)),
  );
  const shifted = shiftedPatterns(usedA, usedB, members.flat(), compared);
  const titles = new Map((await patterns.get(shifted.map(({ id }) => id))).map(({ id, title }) => [id, title]));
  return {
    by,
    a: { ...sideOf(a.value, a.size, ownA, failedA), corrected: trueA },
    b: { ...sideOf(b.value, b.size, ownB, failedB), corrected: trueB },
    corrected: correctedOf(trueA, trueB),
    ...chosen.basis,
    metrics: compared,
    patterns: shifted.map((one) => ({ ...one, title: concealTitle(titles.get(one.id), assize.config.judge) ?? "" })),
    left_out: all.flatMap((other) => (other === chosen ? [] : { ...other.basis, conversations: other.own.length })),
  };
}

async function read({ store }: Assize, { by, where, from, to }: CohortQuestion, value: string, cohort: Cohort) {
  const size = await store.cohorts.size(cohort);
  if (size > 0) return { value, size, judged: await store.cohorts.judged(cohort) };
  const { attributes, models, days } = await store.analytics.choices();
  const values = by === "model" ? models : attributes.find(({ name }) => name === attributeIn(by))?.values;
  const listed = (names: readonly string[]) =>
    names.slice(0, VALUES_NAMED).join(", ") + (names.length > VALUES_NAMED ? ", …" : ".");
  const known = PERIODS.includes(by)
    ? days && `Stored: ${days.first}..${days.last}.`
    : values?.length
      ? `Known: ${listed(values)}`
      : `Compare by ${listed(["model", "period", ...attributes.map(({ name }) => name)])}`;
  const filtered = Object.keys(where ?? {}).length > 0 || from || to ? " within the filters" : "";
  throw new AssizeError("not_found", `no conversation${filtered} has the ${by} "${value}". ${known ?? ""}`.trim());
}

function judgesText({ value, judged }: { value: string; judged: readonly JudgedConversation[] }): string {
  const usable = byBasis(unbiased(judged), ({ length }) => length);
  const said = usable.map(({ basis, size }) => `${counted(size, "conversation")} by ${basisText(basis)}`).join(", ");
  return `"${value}" has ${said || (judged.length > 0 ? "only runs that a signal chose" : "no run")}.`;
}

const attributeIn = (by: string): string => by.replace(/^attribute:/, "");

/** The conversations on each side of a question. */
export function cohortsOf({ by, a, b, where: pairs = {}, from, to }: CohortQuestion, now: number): [Cohort, Cohort] {
  if (from && to && from > to) throw new AssizeError("bad_usage", `the first day, ${from}, is after the last, ${to}.`);
  if (a === b) throw new AssizeError("bad_usage", `both sides are "${a}". Name two different ones.`);
  const where = Object.fromEntries(Object.entries(pairs).map(([name, value]) => [name, [value]]));
  if (PERIODS.includes(by)) {
    if (from || to) throw new AssizeError("bad_usage", "two periods name their own days, so leave out from and to.");
    const [first, second] = [periodOf(a, now), periodOf(b, now)];
    if (first.from <= second.to && second.from <= first.to)
      throw new AssizeError("bad_usage", `the periods ${a} and ${b} share a day. Both ends of a period count.`);
    return [
      { where, ...first },
      { where, ...second },
    ];
  }
  if (by !== "model" && Object.hasOwn(where, attributeIn(by)))
    throw new AssizeError("bad_usage", `${attributeIn(by)} is what is compared, so it cannot also be a filter.`);
  const cohortOf = (value: string): Cohort =>
    by === "model" ? { where, from, to, model: value } : { where: { ...where, [attributeIn(by)]: [value] }, from, to };
  return [cohortOf(a), cohortOf(b)];
}

function periodOf(text: string, now: number): { from: string; to: string } {
  const end = [31, 30, 29, 28].map((day) => `${text}-${day}`).find((day) => Day.safeParse(day).success);
  if (end) return { from: `${text}-01`, to: end };
  const [first = "", last = first, ...more] = text.split("..");
  const [from, to] = [first ? dayNamed(first, now) : "0000", last ? dayNamed(last, now) : "9999"];
  if (from && to && from <= to && more.length === 0 && (first || last)) return { from, to };
  const forms = "2026-10-19, 2026-10, 2026-10-01..2026-10-07, 13d..7d or 6d..";
  throw new AssizeError("bad_usage", `"${text}" is not a period. Write one as ${forms}, with the earlier day first.`);
}
