import { randomUUID } from "node:crypto";
import { html } from "hono/html";
import { hidingOf, readConversation } from "../../app/conversations.ts";
import type { Assize } from "../../app/open.ts";
import { latestRuns, listRuns } from "../../app/runs.ts";
import { prospectsOf } from "../../app/status.ts";
import { memoized } from "../../core/collections.ts";
import type { ConversationRecord } from "../../core/conversation/chain.ts";
import type { Conversation } from "../../core/conversation/conversation.ts";
import { extentOf, gapsText, shortfallText } from "../../core/conversation/gaps.ts";
import { ofKind } from "../../core/conversation/step.ts";
import { amountText } from "../../core/format.ts";
import { choosePrices } from "../../core/ledger/choose-prices.ts";
import { costOf, sumAmounts } from "../../core/ledger/cost.ts";
import type { PriceList } from "../../core/ledger/prices.ts";
import { runRecord } from "../../core/run/run.ts";
import { counted } from "../../core/text.ts";
import { DEFAULT_JUDGE } from "../../judges/index.ts";
import { downloads } from "./parts/downloads.ts";
import { choice, empty, factList, type Html, moment, notice, prose, section } from "./parts/html.ts";
import { masthead, type Page } from "./parts/layout.ts";
import { conversationPath } from "./parts/paths.ts";
import { runHistory } from "./run-history.ts";
import { type Place, transcript } from "./transcript/transcript.ts";

const RUNS_SHOWN = 30;

/** A conversation at its head: its runs, and a page of its transcript. Later pages leave the runs out. */
export async function conversationPage(assize: Assize, record: ConversationRecord, place: Place): Promise<Page> {
  const { id, head, final, attributes, updatedAt, held } = record;
  const hiding = hidingOf(assize);
  const conversation = await readConversation(assize, id, extentOf(record), hiding);
  const title = record.title ?? id;
  const cost = await costFor(conversation)(assize.config.prices);
  const lastStep = conversation.steps.findLast(({ time }) => time)?.time;
  const about = factList(
    counted(head.round, "round") + (final ? ", ended" : ""),
    counted(conversation.steps.length, "step"),
    cost.calls > cost.unknown && amountText(cost),
    lastStep ? html`Last step ${moment(lastStep)}` : html`Stored ${moment(updatedAt)}`,
    Object.entries(attributes).map(([name, value]) => `${name}=${value}`),
    title !== id && id,
    downloads({ id }),
  );
  const skipped = shortfallText({ missing: gapsText(record, head.round) });
  const opening = (place.page ?? 1) === 1 && place.step === undefined;
  return {
    title,
    place: "Conversations",
    body: [
      masthead(title, [about, head.round > 0 && judgeForm(assize, id)], [["Conversations", "/conversations"]]),
      held > 0 &&
        notice(`Round ${head.round + 1} is missing, which holds up ${counted(held, "later round")}.`, "mixed"),
      skipped && notice(`This transcript is incomplete: ${skipped}.`, "mixed"),
      opening && (await runsSection(assize, record)),
      section("Transcript", transcript(conversation, conversationPath(id), place)),
    ],
  };
}

/** Counted once for each head, so that turning a page does not price the whole conversation again. */
const costFor = memoized((conversation: Conversation) => {
  let counting: ReturnType<typeof count> | undefined;
  async function count(given: PriceList | undefined) {
    const calls = conversation.steps.filter(ofKind("model_call"));
    const prices = await choosePrices(given, () => calls);
    return sumAmounts(
      calls.map((call) => costOf(prices, call)),
      prices.currency,
    );
  }
  return (given: PriceList | undefined) => (counting ??= count(given));
});

/** Each form carries its request's id, so that pressing twice pays once. Rules are offered only to a judge that can use them. */
function judgeForm({ config, evaluators }: Assize, id: string): Html {
  const form = (fields: Html) => html`<form class="controls" method="post" action="${conversationPath(id)}/runs">
    <input type="hidden" name="request_id" value="${randomUUID()}">${fields}</form>`;
  const judges = [...config.judges.keys()].map((name) => [name]);
  const allTakeRules = [...config.judges.values()].every(({ type }) => type === DEFAULT_JUDGE);
  const offered = evaluators.names.filter((name) => allTakeRules || name !== "rules").map((name) => [name]);
  return html`${form(html`${judges.length > 1 && choice("Judge", "judge", judges)}
    ${choice("Evaluator", "evaluator", [["", "As configured"], ...offered])}<button class="primary">Judge now</button>`)}
    ${!allTakeRules && form(html`<button name="evaluator" value="rules">Judge by rules</button>`)}`;
}

async function runsSection(assize: Assize, record: ConversationRecord): Promise<Html> {
  const { id } = record;
  const runs = (await latestRuns(assize, id, RUNS_SHOWN)).map((run) => runRecord(run, []));
  const last = runs.at(-1)?.run ?? 0;
  const { policies, deferred } = await prospectsOf(assize, record, await listRuns(assize, id, { open: true }));
  const reasons = [
    policies.map(({ policy, why }) => html`<p class="note"><b>Policy ${policy}:</b> ${prose(why)}</p>`),
    deferred.map(({ by, why }) => by !== "policy" && notice(`A ${by} waits, since ${why}.`, "mixed")),
  ];
  const body = runs.length > 0 ? runHistory(runs) : empty("This conversation has not been judged.");
  return section("Runs", [body, reasons], last > RUNS_SHOWN && `The latest ${RUNS_SHOWN} of ${last}.`);
}
