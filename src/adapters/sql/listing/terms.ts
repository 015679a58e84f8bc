import { DAY_MS } from "../../../core/budgets/budget.ts";
import { distinct } from "../../../core/collections.ts";
import { sha256 } from "../../../core/digest.ts";
import type { Facet, Facets } from "../../../core/listing/facets.ts";
import type { Days } from "../../../core/ports/analytics.ts";

/** A term of the full-text index, or all those that start so. */
export interface Term {
  text: string;
  isPrefix: boolean;
}

/** It matches a row that has some term of every group. */
export type TermQuery = readonly (readonly Term[])[];

/** No word starts with `#`. The space is in the digest, since SQLite's index holds nothing else that tells spaces apart. */
export const termOf = (space: string, facet: Facet): string =>
  `#${sha256(JSON.stringify([space, ...facet])).slice(0, 14)}`;

/** Days are numbered in a small base, so that any period is a few prefixes. So many digits reach the year 9999. */
const [BASE, DIGITS] = [4, 11];
const numberOf = (day: string): number => (Date.parse(day) - Date.parse("0000-01-01")) / DAY_MS;
const digitsOf = (day: number): string => day.toString(BASE).padStart(DIGITS, "0");

/** Facets as the text that is indexed, with a space before and after each. */
export function facetText(space: string, { plain, dated }: Facets): string {
  const terms = [
    ...plain.map((facet) => termOf(space, facet)),
    ...dated.map(({ facet, day }) => termOf(space, facet) + digitsOf(numberOf(day))),
  ];
  return termsText(distinct(terms).sort());
}

/** Terms as a text in which `like` finds the start and the end of each. */
export const termsText = (terms: readonly string[]): string => ` ${terms.join(" ")} `;

/** The terms of which a row has one if the facet is true of it on some day of the period. */
export function periodTerms(space: string, facet: Facet, { from, to }: Days): Term[] {
  const last = to ? numberOf(to) : BASE ** DIGITS - 1;
  const [start, terms] = [termOf(space, facet), [] as Term[]];
  for (let first = from ? numberOf(from) : 0; first <= last; ) {
    let free = 0;
    while (first % BASE ** (free + 1) === 0 && first + BASE ** (free + 1) - 1 <= last) free++;
    terms.push({ text: start + digitsOf(first).slice(0, DIGITS - free), isPrefix: true });
    first += BASE ** free;
  }
  return terms;
}
