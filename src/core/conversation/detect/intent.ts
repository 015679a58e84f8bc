import { foldWhitespace } from "../../text.ts";
import { readCheckOutput } from "./check-output.ts";
import {
  AGENT_ASKS,
  AGENT_OFFERS,
  ASSENT,
  COMPLAINT,
  CONFIRMATION,
  CONTRAST,
  CORRECTION,
  COURTESY,
  FILLER,
  FOLLOW_UP,
  GO_AHEAD,
  OFFERS_MORE,
  QUALIFIER,
  REFERS_BACK,
  REQUEST,
  RESERVATION,
  SUITS,
  THANKS,
  WITHDRAWAL,
} from "./phrases.ts";

/** What an input plainly is, read alone. One that is nothing plain is `other`. */
export type Intent =
  "notice" | "complaint" | "withdrawal" | "correction" | "confirmation" | "courtesy" | "assent" | "request" | "other";

/** The tags in which harnesses wrap what they add. People tag their own words too, so no other tag is taken for one. */
const HARNESS_BLOCK =
  /<((?:system|command|local-command|bash|task|ide|environment|subagent|turn)[_-](?:reminder|name|message|args|input|stdout|stderr|caveat|notification|opened_file|selection|context|details|aborted)|user_instructions|additional_data|INSTRUCTIONS)>(?:(?!<\1>)[\s\S])*?<\/\1>/g;
const WRAPPER = /<\/?[a-z]+(?:_[a-z]+)+>/g;
const COMMAND_TAGS = /<(?:command-name|command-args|bash-input)>([\s\S]*?)<\//g;
const NOTICE =
  /^(?:\[Request interrupted|This session is being continued from|Caveat: The messages below|Operation stopped by hook|Stop hook feedback|# AGENTS\.md instructions|###[A-Z-]+###$|(?:exit|quit)$|\/(?:clear|exit|quit|model|compact|context|cost|status|help|config|login|logout|resume|usage|new|permissions|mcp)(?: |$))/;
const QUESTION_MARK = /[?？؟](?![\w=])/;
/** A verdict on the work comes first. Further in, the same words are more often pasted or about something else. */
const OPENING_LENGTH = 200;
const CLOSING_LENGTH = 500;

const words = new Intl.Segmenter("en", { granularity: "word" });

/** What the person typed, on one line, without what their harness put around it. */
export function ownWords(text: string): string {
  const typed = foldWhitespace(text.replace(HARNESS_BLOCK, " ").replace(WRAPPER, " ").replaceAll("\\\n", "\n"));
  return typed || foldWhitespace(Array.from(text.matchAll(COMMAND_TAGS), ([, inner]) => inner).join(" "));
}

export function intentOf(text: string): Intent {
  const own = ownWords(text);
  if (NOTICE.test(own) || (own === "" && text.trim() !== "")) return "notice";
  const opening = normal(own.slice(0, OPENING_LENGTH));
  const point = opening.replace(FILLER, "");
  const [first = "", second = ""] = sentencesOf(point);
  const statements = [first, second].filter((sentence) => !asks(sentence));

  if (statements.some((sentence) => COMPLAINT.test(sentence) && !/\b(?:if|when|unless)\b/.test(sentence)))
    return "complaint";
  if (WITHDRAWAL.test(point)) return "withdrawal";
  if (!asks(first) && CONFIRMATION.test(first)) {
    if (mayMeanSuits(own) && GO_AHEAD.test(opening)) return "assent";
    const whole = normal(own);
    const isReserved = RESERVATION.test(`${first} ${statements.at(-1)}`) || QUALIFIER.test(first);
    if (!isReserved && !CONTRAST.test(whole) && !COMPLAINT.test(whole)) return "confirmation";
  }
  if (COURTESY.test(opening)) return "courtesy";
  if (CORRECTION.test(opening) || CORRECTION.test(point)) return "correction";
  if (ASSENT.test(point) || (point === "" && opening !== "")) return "assent";
  return isRequest(own) ? "request" : "other";
}

/** Whether the person plainly says that the work is wrong, or turns the agent from it. */
export function isCorrection(text: string): boolean {
  const intent = intentOf(text);
  return intent === "complaint" || intent === "correction";
}

/** Whether any sentence asks a question or gives an order. */
export function isRequest(text: string): boolean {
  return sentencesOf(normal(text)).some(asks);
}

/** Whether an input makes sense only as more of the same: "run it", "but that is slow". */
export function followsOn(text: string): boolean {
  const point = normal(text).replace(FILLER, "");
  return REFERS_BACK.test(point) || (FOLLOW_UP.test(point) && !isRequest(text));
}

/** Whether a "that works" or a "that doesn't work" could as well be about a proposal as about a result. */
export function mayMeanSuits(text: string): boolean {
  return SUITS.test(normal(text.slice(0, OPENING_LENGTH)));
}

/** Whether an input gives thanks and asks for nothing. */
export function onlyThanks(text: string): boolean {
  return THANKS.test(normal(text)) && !isRequest(text);
}

/** What the end of a reply asks of the person: something that the work `needs`, or only a yes to what it `offers`. */
export function questionIn(reply: string): "needs" | "offers" | undefined {
  const questions = sentencesOf(normal(reply.slice(-CLOSING_LENGTH))).filter(
    (sentence) => (QUESTION_MARK.test(sentence) || AGENT_ASKS.test(sentence)) && !OFFERS_MORE.test(sentence),
  );
  if (questions.length === 0) return undefined;
  return questions.every((sentence) => AGENT_OFFERS.test(sentence)) ? "offers" : "needs";
}

/** How many words a text has, in any script. Counting stops at `most`. */
export function wordCount(text: string, most: number): number {
  let count = 0;
  for (const { isWordLike } of words.segment(text.slice(0, most * 40))) if (isWordLike && ++count === most) break;
  return count;
}

/** The sentences of a text, each with its closing mark. */
export function sentencesOf(text: string): string[] {
  return text.split(/(?<=[.!?؟।])\s+|(?<=[。！？])|\n+/).filter(Boolean);
}

function asks(sentence: string): boolean {
  return QUESTION_MARK.test(sentence) || REQUEST.test(sentence.replace(FILLER, "").replace(/^but /, ""));
}

function normal(text: string): string {
  return text.normalize("NFC").toLowerCase().replaceAll("’", "'").replace(/^[¡¿]/, "");
}

/** Fewer lines than this are the person's own words. */
const FEWEST_LINES = 3;
const STACK_TRACE =
  /^Traceback \(most recent call last\):|^\S{0,100}(?:Error|Exception)\b.{0,300}(?=\n\s+at )|^panic: .{1,300}/m;

/** What a check or a crash printed when the person ran it. */
export interface Pasted {
  outcome: "passed" | "failed";
  /** The line that says so. */
  line: string;
}

/** The output that an input pastes, if it says how a run went. One that opens with a request is that request. */
export function pastedRun(text: string): Pasted | undefined {
  const lines = text.trim().split("\n");
  if (lines.length < FEWEST_LINES || isRequest(lines[0] ?? "")) return undefined;
  const says = readCheckOutput(text);
  const failure = (!says.endsWell && says.testsFailed) || says.failed || STACK_TRACE.exec(text)?.[0];
  if (failure) return { outcome: "failed", line: failure };
  const line = says.passed("test");
  // As in "they pass, but the page is blank".
  const isReserved = RESERVATION.test(`${lines[0]} ${lines.at(-1)}`.toLowerCase());
  return line && !isReserved ? { outcome: "passed", line } : undefined;
}
