import { describe, expect, it } from "vitest";
import { asDelivery, carryBatch } from "../../../src/adapters/claim.ts";
import { consume } from "../../../src/consumers/consume.ts";
import { expire } from "../../../src/consumers/forget.ts";
import { fireTimers } from "../../../src/consumers/timers.ts";
import { onRounds } from "../../../src/consumers/trigger/trigger.ts";
import { groupBy } from "../../../src/core/collections.ts";
import { Round } from "../../../src/core/conversation/round.ts";
import { EMPTY_FOLD, extendFold } from "../../../src/core/conversation/step.ts";
import { spansByConversation, transcriptOf } from "../../../src/producers/otlp/conversations.ts";
import { onSpansFiled } from "../../../src/producers/otlp/filed.ts";
import { keepSpans, onTracesDue } from "../../../src/producers/otlp/inbox.ts";
import { pack, unpack } from "../../../src/producers/otlp/packing.ts";
import { publishReading } from "../../../src/producers/otlp/publish.ts";
import { byStart } from "../../../src/producers/otlp/span.ts";
import { arrivalsOf, plainTurns, wildTurns } from "../../support/chatter.ts";
import { stoppedClock } from "../../support/serving.ts";
import { stored } from "../../support/spans.ts";
import { workspace } from "../../support/workspace.ts";

const SEEDS = Number(process.env.ASSIZE_SPAN_SEEDS ?? 6);
const HANDLERS = { trace: onTracesDue({ wait: 0, wait_for_id: 0 }), filed: onSpansFiled };

/** Does all that the trigger would. */
async function settle(assize, handlers = HANDLERS) {
  while (await fireTimers(assize, handlers));
  const land = consume(assize, Round, onRounds);
  const claim = { topic: "rounds", limit: 200 };
  while (await carryBatch(assize.store, assize.clock, claim, (batch) => land(batch.map(asDelivery))));
}

async function receive(assize, spans) {
  await keepSpans(assize, spans);
  await settle(assize);
}

/** Steps in their order on each stream. Feedback is in no order with them. */
function byStream(steps) {
  const plain = JSON.parse(JSON.stringify(steps.map((step) => ({ ...step, revision: undefined }))));
  return Object.fromEntries(groupBy(plain, ({ kind, id, stream = "main" }) => (kind === "feedback" ? id : stream)));
}

/** What is stored is what one reading of all the spans gives, and the spans themselves are whole. */
async function expectAsAtOnce({ store }, id, spans) {
  const own = spansByConversation(spans).get(id);
  const rounds = (await store.rounds.between(id, 0, 2 ** 31 - 1)).map(({ round }) => round);
  const steps = Array.from(extendFold(EMPTY_FOLD, rounds).steps.values(), ({ step }) => step);
  expect(byStream(steps), id).toEqual(byStream(transcriptOf(own).steps));
  const kept = unpack((await store.inbox.ofConversation("span", id)).map(({ body }) => body));
  expect(kept.sort(byStart), id).toEqual(own.toSorted(byStart));
}

/** Received spans, on a database of some kind. `newStore` gives the `store` block of a new one. */
export function spansContract(newStore = async () => undefined) {
  async function processes() {
    const [clock, home] = [stoppedClock(), workspace({ "assize.yaml": { store: await newStore() } })];
    return [await home.open({ clock }), await home.open({ clock })];
  }

  describe("a long conversation's spans", () => {
    it("give what they give all at once, in whatever order and batches, and whichever process takes them", async () => {
      const both = await processes();
      for (let seed = 1; seed <= SEEDS; seed++) {
        const id = `chat${seed}`;
        const spans = wildTurns(id, seed);
        for (const [index, some] of arrivalsOf(spans, seed).entries()) {
          await keepSpans(both[index % 2], some);
          if (index % 7 !== 3) await settle(both[index % 3 ? 0 : 1]);
        }
        await settle(both[0]);
        await expectAsAtOnce(both[0], id, spans);
      }
    }, 600_000);

    it("take out a step again that had come back, but not because an old removal is delivered twice", async () => {
      const [assize] = await processes();
      const ids = async () => (await stored(assize, "chat")).steps.map(({ id }) => id);
      const read = async (...names) => {
        const steps = names.map((id) => ({ id, kind: "input", text: id }));
        await assize.store.transaction((tx) => publishReading(tx, "span", { v: 1, conversation: "chat", steps }, 0));
        const sent = await assize.store.outbox.ready("rounds", { now: assize.clock.now(), limit: 9 });
        await settle(assize);
        return sent;
      };
      await read("a", "b");
      const removal = await read("a");
      await read("a", "b");
      await consume(assize, Round, onRounds)(removal.map(asDelivery));
      expect(await ids()).toEqual(["a", "b"]);
      await read("a");
      expect(await ids()).toEqual(["a"]);
    });

    it("are not read again when a trace is added, or when the latest grows", async () => {
      const [assize] = await processes();
      const turns = plainTurns("chat", 60);
      await receive(assize, turns.slice(0, 40).flat());
      const read = [];
      const counting = (tx) => {
        const counted = (method) => async (kind, which) => {
          const items = await tx.inbox[method](kind, which);
          if (kind === "span") read.push(new Set(items.map(({ batch }) => batch)).size);
          return items;
        };
        const inbox = { ...tx.inbox, ofBatches: counted("ofBatches"), ofConversation: counted("ofConversation") };
        return { ...tx, inbox };
      };
      for (const span of turns.slice(40).flat()) {
        await keepSpans(assize, [span]);
        await settle(assize, { ...HANDLERS, filed: (tx, ...rest) => onSpansFiled(counting(tx), ...rest) });
      }
      expect(Math.max(...read)).toBe(9);
      await expectAsAtOnce(assize, "chat", turns.flat());
      const kept = await assize.store.inbox.ofConversation("span", "chat");
      expect(kept.filter(({ body }) => body.includes("Question 0."))).toHaveLength(1);
    });

    it("are each published once from one large request, in whatever order it has them", async () => {
      const [assize] = await processes();
      const spans = plainTurns("chat", 520, 1).flat();
      await receive(assize, spans.toReversed());
      const rounds = await assize.store.rounds.between("chat", 0, 100);
      expect(rounds.flatMap(({ round }) => round.steps)).toHaveLength(transcriptOf(spans).steps.length);
      await expectAsAtOnce(assize, "chat", spans);
    });

    it("go on from where release 0.1.0 left them, packed as one and with one list of what was published", async () => {
      const [assize] = await processes();
      const turns = plainTurns("chat", 30);
      const old = turns.slice(0, 20).flat();
      const shared = { conversation: "chat", receivedAt: assize.clock.now() };
      await assize.store.transaction(async (tx) => {
        const items = Array.from(pack(old), ([{ trace, id }, body]) => ({ ...shared, batch: trace, id, body }));
        await tx.inbox.add("span", items);
        await publishReading(tx, "span", { v: 1, conversation: "chat", ...transcriptOf(old) }, shared.receivedAt);
      });
      for (const turn of turns.slice(20)) await receive(assize, turn);
      await expectAsAtOnce(assize, "chat", turns.flat());
      const rounds = await assize.store.rounds.between("chat", 0, 100);
      expect(rounds.flatMap(({ round }) => round.steps)).toHaveLength(transcriptOf(turns.flat()).steps.length);
    });

    it("outlast the retention if they come just before it, and leave nothing behind when it does fall", async () => {
      const [assize] = await processes();
      const { store, clock } = assize;
      const turns = plainTurns("chat", 12);
      await receive(assize, turns.slice(0, -1).flat());
      clock.advance(2000);
      await keepSpans(assize, turns.at(-1));
      await fireTimers(assize, { trace: HANDLERS.trace });
      expect(await expire(assize, 1000)).toBe(0);
      await settle(assize);
      await expectAsAtOnce(assize, "chat", turns.flat());

      const left = async () =>
        (await Promise.all(["seal", "count", "published"].map((kind) => store.inbox.ofBatch(kind, "chat")))).map(
          ({ length }) => length > 0,
        );
      expect(await left()).toEqual([true, true, true]);
      clock.advance(2000);
      expect(await expire(assize, 1000)).toBe(1);
      expect(await left()).toEqual([false, false, false]);
    });
  });
}
