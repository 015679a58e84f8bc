import { newTotals, withRun } from "../../src/core/analytics/conversation-totals.ts";
import { NOT_BILLED } from "../../src/core/analytics/spend.ts";
import { dayOf, NO_SUMS } from "../../src/core/analytics/sums.ts";
import { newRecord } from "../../src/core/conversation/chain.ts";

const NOON = Date.parse("2026-10-19T12:00:00Z");

/**
 * Stores the figures of so many conversations of a release, of which the first `failed` did, as analytics would after
 * judging them. A batch that is stored already is left as it is. Several batches of one release need a `name` each.
 */
export function storeJudged(
  { store },
  release,
  { judged, failed = 0, at = NOON, name = release, team = "search", model = "big", money = 1, ...run },
) {
  const counted = Array.from({ length: judged }, (_, index) => {
    const before = newTotals(`${name}-${index}`);
    const cost = { ...NO_SUMS, calls: 1, tokens: 1000, money: money ?? 0, unpriced: Number(money === null) };
    const figures = {
      ...{ id: before.conversation, number: 1, head: 1, judge: "conversation", type: "conversation", standard: "v2" },
      ...{ evaluator: "rules", judgedBy: "rules", status: "complete", whole: true, closedAt: at, currency: "USD" },
      judging: NO_SUMS,
      result: { ...cost, conversations: 1, targets: 1, failed: Number(index < failed) },
      waste: NO_SUMS,
      counts: { verdicts: 1 },
      findings: [{ kind: "conduct", label: "false_claim", count: 0 }],
      ...run,
    };
    const spend = [{ day: dayOf(at), model, all: { ...NOT_BILLED, calls: 1, tokens: 1000 }, judged: NOT_BILLED }];
    const after = {
      ...withRun(before, figures),
      day: dayOf(at),
      currency: "USD",
      attributes: { release, team },
      spend,
    };
    return { before, after, runs: [figures], reread: [], calls: [], outdated: [] };
  });
  return store.transaction(async (tx) => {
    if ((await tx.totals.of([`${name}-0`])).length > 0) return;
    await tx.conversations.save(
      counted.map(({ after: { conversation } }) => newRecord({ conversation, steps: [] }, at)),
    );
    await tx.totals.save(counted);
  });
}
