import { html } from "hono/html";
import { whatWaits } from "../../app/attention.ts";
import { keptText } from "../../app/dead-letters.ts";
import type { Assize } from "../../app/open.ts";
import type { SystemStatus } from "../../app/status.ts";
import { sumOf } from "../../core/collections.ts";
import { capitalised, counted } from "../../core/text.ts";
import { columnsOf, figureColumns, wideColumn } from "../../core/view.ts";
import { type Content, empty, type Html, moment, section, table } from "./parts/html.ts";
import { conversationPath, runPath } from "./parts/paths.ts";

const SHOWN = 20;

type Waiting = Awaited<ReturnType<typeof whatWaits>>;

/** Why runs failed in the last day, each cause with a link to its latest run. */
export function failuresSection({ total, causes }: SystemStatus["failed_runs"]): Content {
  const rows = causes.map(({ runs, evaluator, cause, message, latest }) => [
    html`${capitalised(cause)}${message && html`<small>${message}</small>`}`,
    evaluator ?? "–",
    runs,
    html`<a href="${runPath(latest.conversation, latest.run)}">${moment(latest.closed)}</a>`,
  ]);
  const columns = columnsOf(wideColumn("Cause"), "Evaluator", figureColumns("Runs", "Latest"));
  const read = sumOf(causes, ({ runs }) => runs);
  const note = `In the last 24 hours. ${newestOf(read, total)}`;
  return total > 0 && section("Failed runs", table("Failed runs", columns, rows, true), note);
}

/** The open runs, held conversations and dead letters by name, the newest first. */
export async function waitingSections(assize: Assize, status: SystemStatus): Promise<Content> {
  const waiting = await whatWaits(assize, SHOWN);
  return [
    openRuns(waiting, status.open_runs),
    heldConversations(waiting, status.held_conversations),
    deadLetters(waiting, status.dead_letters),
  ];
}

function newestOf(shown: number, count: number): string {
  return count > shown ? `The newest ${shown} of ${count}. ` : "";
}

function openRuns({ runs, stored }: Waiting, count: number): Content {
  const rows = runs.map(({ conversation, number, judge, openedAt }) => {
    const name = stored.get(conversation)?.title ?? conversation;
    // An annex, such as a regroup, has no page of its own.
    const link =
      number > 0
        ? html`<a href="${runPath(conversation, number)}">Run ${number} of ${name}</a>`
        : html`<a href="${conversationPath(conversation)}">${name}</a>`;
    return [link, judge, moment(openedAt)];
  });
  const columns = columnsOf(wideColumn("Run"), "Judge", figureColumns("Opened"));
  return rows.length > 0 && section("Open runs", table("Open runs", columns, rows), newestOf(rows.length, count));
}

function heldConversations({ held, stored }: Waiting, count: number): Content {
  const rows = held.map(({ conversation, until }) => {
    const record = stored.get(conversation);
    const link = html`<a href="${conversationPath(conversation)}">${record?.title ?? conversation}</a>`;
    return [link, record ? record.head.round + 1 : "–", moment(until)];
  });
  const columns = columnsOf(wideColumn("Conversation"), figureColumns("Missing round", "Waits until"));
  const title = "Held conversations";
  return rows.length > 0 && section(title, table(title, columns, rows), newestOf(rows.length, count));
}

/** A letter's own bytes stay off the page: they were never masked. */
function deadLetters({ letters, stored }: Waiting, count: number): Html {
  if (letters.length === 0) return section("Dead letters", empty("No message has been refused."));
  const rows = letters.map((letter) => {
    const { key = "" } = letter;
    const record = stored.get(key);
    const whose = record ? html`<a href="${conversationPath(key)}">${record.title ?? key}</a>` : key;
    const kept = keptText(letter);
    return [
      html`${letter.reason}<small>${whose}${whose && kept && " · "}${kept}</small>`,
      letter.topic,
      html`<code>${letter.id.slice(0, 12)}</code>`,
      counted(letter.size, "byte"),
      moment(letter.time),
    ];
  });
  const columns = columnsOf(wideColumn("Reason"), "Topic", "Id", figureColumns("Size", "Refused"));
  const note = html`${newestOf(rows.length, count)}<code data-command>assize dead-letters</code> shows, replays and discards them.`;
  return section("Dead letters", table("Dead letters", columns, rows), note);
}
