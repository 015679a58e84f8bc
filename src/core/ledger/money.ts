/**
 * Money is a number of whole currency units everywhere. A rate per million tokens has six decimals, so a price has
 * twelve. Sums are rounded to those, which removes the error of binary fractions and nothing else.
 */
const DECIMALS = 12;
/** A double holds so many decimal digits without loss, so from a thousand units on there are fewer decimals. */
const DIGITS = 15;

const SCALE = 10 ** DECIMALS;

function scaleFor(size: number): number {
  return size < 1000 ? SCALE : 10 ** Math.max(0, DIGITS - 1 - Math.floor(Math.log10(size)));
}

/** Two sums of money together. Either may be negative. */
export function addMoney(a: number, b: number): number {
  const scale = scaleFor(Math.abs(a) + Math.abs(b));
  return Math.round((a + b) * scale) / scale;
}

/** What some tokens cost at a rate per million. */
export function moneyFor(tokens: number, perMillion: number): number {
  return (tokens * Math.round(perMillion * 1e6)) / SCALE;
}

/** One of so many equal shares. The first shares take the remainder, so that all of them add up to the whole. */
export function shareOfMoney(money: number, index: number, among: number): number {
  const scale = scaleFor(money);
  const whole = Math.round(money * scale);
  return (Math.floor(whole / among) + Number(index < whole % among)) / scale;
}
