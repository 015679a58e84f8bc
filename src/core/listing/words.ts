import { distinct } from "../collections.ts";
import { Flag, MAIN, type Round } from "../conversation/round.ts";

const WORD_LENGTH = 40;
/** Scripts that put no space between words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]+/gu;

/** Each character with the next, so that any stretch of them is found. A search needs the last one only if it stands alone. */
function pairsOf(run: string, isSought: boolean): string {
  const characters = [...run];
  const pairs = characters.map((one, at) => one + (characters[at + 1] ?? ""));
  return ` ${(isSought && pairs.length > 1 ? pairs.slice(0, -1) : pairs).join(" ")} `;
}

/** The words of a text without case or accents. They are cut here, so that both databases find the same. */
export function searchWordsOf(text: string, isSought = false): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase()
    .replace(UNSPACED, (run) => pairsOf(run, isSought));
  const words = plain.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  return distinct(words.map((word) => (word.length > WORD_LENGTH ? [...word].slice(0, WORD_LENGTH).join("") : word)));
}

/** What rounds do to the person's requests, and to the time of a conversation's latest step. */
export class RequestChanges {
  readonly requests = new Map<string, string | undefined>();
  lastStepAt: number | undefined;

  /** Takes in the next round, as the fold does. Taking the latest rounds again changes nothing. */
  take({ removed = [], steps }: Round): void {
    for (const id of removed) this.requests.set(id, undefined);
    for (const step of steps) {
      const mayBeHidden = Flag.options.some((flag) => step.flags?.includes(flag));
      const isRequest = step.kind === "input" && (step.stream ?? MAIN) === MAIN && !mayBeHidden;
      this.requests.set(step.id, isRequest ? step.text : undefined);
      if (step.time && step.kind !== "feedback")
        this.lastStepAt = Math.max(this.lastStepAt ?? -Infinity, Date.parse(step.time));
    }
  }
}
