import { memoized } from "../collections.ts";
import { Conversation } from "../conversation/conversation.ts";
import type { Attributes, Flag } from "../conversation/round.ts";
import type { Step } from "../conversation/step.ts";
import { MASK, maskJson } from "../secrets/secrets.ts";
import { maskCutShapes } from "../secrets/shapes.ts";
import { oneLine } from "../text.ts";

/** What no evaluator may see, beside the secrets that are always masked. A run pins it when it opens. */
export interface Hiding {
  hide: readonly Flag[];
  /** Regular expressions, whose matches are masked. */
  redact?: readonly string[];
}

export const SECRETS_ONLY: Hiding = { hide: [] };

/** Enough to hold the end of a private key that starts in a title. */
const OPENING_SCANNED = 8000;

/** The parts of a step that hold someone's words. The rest are ids, counts and flags. */
const WORDS = ["text", "input", "name", "path", "agent", "operation", "source"] as const;
type Words = Partial<Record<(typeof WORDS)[number], unknown>>;

/** The steps that have been scanned, by id. Passed from head to head, it spares them a scan, and shows each as one object. */
export type Scanned = Map<string, { step: Step; shown: Step }>;

/**
 * The conversation as a judge may see it. This is the only place where anything is hidden: every prompt, tool answer,
 * search and check starts from what it returns. A model call says nothing, so it is always kept for the ledger.
 */
export function conceal(
  conversation: Conversation,
  hiding: Hiding,
  scanned: Scanned = new Map(),
  earlier?: Conversation,
): Conversation {
  const isShown = (step: Step) => step.kind === "model_call" || !hiding.hide.some((flag) => step.flags?.includes(flag));
  const steps = conversation.steps.filter(isShown).map((step) => maskStep(step, hiding, scanned));
  const isSame = conversation.steps.every((step, index) => step === steps[index]);
  return isSame ? conversation : new Conversation(conversation.id, steps, earlier);
}

/** Any JSON as a judge may see it, such as a document that is judged in place of a conversation. Unchanged, it is itself. */
export function concealValue<T>(value: T, hiding: Hiding): T {
  return maskJson(value, redactorOf(hiding));
}

/** A title as anyone may see it. One that was cut may end in a part of a secret, which no longer has the secret's shape. */
export function concealTitle(title: string | undefined, hiding: Hiding): string | undefined {
  if (title === undefined) return undefined;
  const masked = maskCutShapes(concealValue(title, hiding));
  // Whether a pattern would have matched the whole of the last word cannot be known.
  return hiding.redact?.length ? masked.replace(/(?<![!-~])(?!\[redacted\]…)[!-~]+…$/, "…") : masked;
}

/** The start of a text on one line, as a title has it. It is masked first, since a cut or a joined line can hide a secret's shape. */
export function openingOf(text: string, bytes: number, hiding = SECRETS_ONLY): string {
  return oneLine(concealValue(text.slice(0, OPENING_SCANNED), hiding).slice(0, 1000), bytes);
}

/** One of `judge.redact`. JavaScript has no `(?i)`, which is how most other tools spell "in any letter case". */
export function redactionPattern(source: string): RegExp {
  return source.startsWith("(?i)") ? new RegExp(source.slice(4), "gim") : new RegExp(source, "gm");
}

/** Masks the matches of `judge.redact`, but for those inside a mask, so that a text can be masked twice. */
const redactorOf = memoized(({ redact = [] }: Hiding) => {
  const patterns = redact.map(redactionPattern);
  const redacted = (text: string, pattern: RegExp): string =>
    text.replace(pattern, (match, ...rest: unknown[]) => {
      const at = Number(rest.find((argument) => typeof argument === "number"));
      const around = text.slice(Math.max(0, at + match.length - MASK.length), at + MASK.length);
      return match === "" || around.includes(MASK) ? match : MASK;
    });
  return (text: string): string => patterns.reduce(redacted, text);
});

function maskStep(step: Step, hiding: Hiding, scanned: Scanned): Step {
  if (step.kind === "model_call") return step;
  const known = scanned.get(step.id);
  if (known?.step === step) return known.shown;
  const words: Words = step;
  const changes = WORDS.map((key) => [key, concealValue(words[key], hiding)] as const).filter(
    ([key, masked]) => masked !== words[key],
  );
  const shown = changes.length > 0 ? { ...step, ...Object.fromEntries(changes) } : step;
  scanned.set(step.id, { step, shown });
  return shown;
}

/** A symbol, so that what it holds is kept when attributes are merged, and is in no JSON and no list of entries. */
const MASKED = Symbol("masked attributes");

type Entry = readonly [name: string, value: string];
type Concealed = Attributes & { [MASKED]?: readonly { given: Entry; shown: Entry }[] };

/** Attributes as anyone may see them. `givenAttributes` still finds what they were. */
export function concealAttributes(attributes: Attributes, hiding: Hiding): Attributes {
  if (concealValue(attributes, hiding) === attributes) return attributes;
  const all = Object.entries(attributes).map((given) => {
    const [shown = given] = Object.entries(concealValue(Object.fromEntries([given]), hiding));
    return { given, shown };
  });
  const masked = all.filter(({ given, shown }) => given[0] !== shown[0] || given[1] !== shown[1]);
  const concealed: Concealed = { ...Object.fromEntries(all.map(({ shown }) => shown)), [MASKED]: masked };
  return concealed;
}

/** Attributes as their producer gave them, to be stored or matched and never shown. One that was set since stays as set. */
export function givenAttributes(attributes: Concealed): Attributes {
  const masked = attributes[MASKED];
  if (!masked) return attributes;
  const entries = Object.entries(attributes).flatMap(([name, value]): Entry[] => {
    const hidden = masked.filter(({ shown }) => shown[0] === name && shown[1] === value);
    return hidden.length > 0 ? hidden.map(({ given }) => given) : [[name, value]];
  });
  return Object.fromEntries(entries);
}
