import { expect, it } from "vitest";
import { REFUNDS, site } from "../../support/pages.ts";

const agreement = async ({ home }, ...args) => (await home.run(["agreement", ...args, "--json"])).json()[0];

it("takes the right answer and a reason with a mark, and names the reply as the page does", async () => {
  const server = await site();
  await server.send(REFUNDS);
  const { outcomes } = await server.judge("refunds", "tone");
  const mark = (place, fields) => server.submit(`/conversations/refunds/runs/1/verdicts/${place}`, fields);

  await mark(0, {
    view: "disagree",
    answer: "1",
    reason: "Curt, and shows sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789",
  });
  await mark(1, { view: "agree" });
  expect((await mark(2, { view: "disagree", answer: "7" })).status).toBe(400);

  expect((await agreement(server)).comparisons).toMatchObject([
    {
      cases: 2,
      matrix: [
        [0, 1],
        [0, 1],
      ],
      disagreements: [{ expected: ["1"], expected_reason: expect.stringMatching(/^Curt(?!.*abcdef)/) }],
    },
  ]);
  const { stdout } = await server.home.run(["agreement", "--readers"]);
  expect(stdout.match(/refunds \w+/g)).toEqual(Array(2).fill(`refunds ${outcomes[0].label}`));
});

it("compares feedback only with a run that saw all of the work and none of the feedback", async () => {
  const server = await site();
  const thumb = (id) => ({
    v: 1,
    conversation: id,
    steps: [{ id: "f", kind: "feedback", source: "ci", value: "negative" }],
  });
  const talk = (id, n) => ({
    v: 1,
    conversation: id,
    steps: [
      { id: `u${n}`, kind: "input", text: "Fix the build" },
      { id: `a${n}`, kind: "reply", text: "It is fixed." },
    ],
  });
  for (const id of ["blind", "told", "early"]) await server.send([talk(id, 1)]);
  for (const id of ["blind", "early"]) await server.judge(id);
  for (const round of [talk("early", 2), thumb("blind"), thumb("told"), thumb("early")]) await server.send([round]);
  for (const id of ["blind", "told"]) await server.judge(id);

  const [{ cases, disagreements, abstentions }] = (await agreement(server, "--from", "feedback")).comparisons;
  expect(cases).toBe(1);
  expect([...disagreements, ...abstentions]).toMatchObject([{ conversation: "blind", run: 1, expected: ["failed"] }]);
});

it("reads marks on targets as a label on the conversation, where they settle it", async () => {
  const server = await site();
  const talk = (n) => [
    { id: `u${n}`, kind: "input", text: `Fix ${["the build", "the login page"][n]}` },
    { id: `a${n}`, kind: "reply", text: "It is fixed." },
  ];
  const marks = { short: ["partly"], open: ["achieved"], right: ["achieved", "declined"] };
  for (const [id, answers] of Object.entries(marks)) {
    await server.send([{ v: 1, conversation: id, steps: [0, 1].flatMap(talk) }]);
    await server.judge(id);
    for (const [place, answer] of answers.entries())
      await server.submit(`/conversations/${id}/runs/1/verdicts/${place}`, { view: "disagree", answer, reason: "So" });
  }

  const [{ abstentions }] = (await agreement(server, "--verdict", "success")).comparisons;
  expect(abstentions.toSorted((a, b) => a.conversation.localeCompare(b.conversation))).toMatchObject([
    { conversation: "right", expected: ["passed"] },
    { conversation: "short", expected: ["failed"], expected_reason: "So" },
  ]);
});
