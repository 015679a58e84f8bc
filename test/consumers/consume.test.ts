import { expect, it } from "vitest";
import { asDelivery } from "../../src/adapters/claim.ts";
import { consume } from "../../src/consumers/consume.ts";
import { numberRound } from "../../src/core/conversation/chain.ts";
import { Round } from "../../src/core/conversation/round.ts";
import { digestOf } from "../../src/core/digest.ts";
import { conversation } from "../support/conversation.ts";
import { workspace } from "../support/workspace.ts";

/** With its keys in the other order, and one that no schema knows. */
const scrambled = (value) =>
  JSON.stringify(value, (_, part) =>
    part?.constructor === Object ? { stranger: 1, ...Object.fromEntries(Object.entries(part).reverse()) } : part,
  );

it("gives a round the digest that earlier versions stored, in whatever order its keys come", async () => {
  const [sent] = conversation("c")
    .input("u1", 'Fix "it"\n\ud800', { flags: ["system_prompt"], revision: 2 })
    .call("m1", { out: 5 }, { model: "big", tier: "fast" })
    .step({ id: "m2", kind: "model_call", usage: null })
    .tool("t1", "Bash", { command: "ls" }, "a b")
    .reply("a1", "Done.")
    .rounds({ attributes: { team: 7 }, title: "Title", removed: ["x"], final: true });
  const value = scrambled(sent);
  const taken = [];
  const handle = consume(await workspace().open(), Round, async (_tx, _services, batch) => void taken.push(...batch));
  await handle([asDelivery({ topic: "rounds", key: "c", value })]);

  const round = Round.parse(JSON.parse(value));
  expect(numberRound(taken[0].message, 1).digest).toBe(digestOf([round.steps, ["x"], "Title", true]));
  expect(numberRound(taken[0].message, 1).json).toBe(JSON.stringify(round));
});
