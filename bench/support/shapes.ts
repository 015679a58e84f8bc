import type { Round } from "../../src/core/conversation/round.ts";
import { conversation } from "../../test/support/conversation.ts";

const THINGS = "parser cache router exporter scheduler importer formatter queue index client".split(" ");
const WORDS = "and then keep the field that each handler reads when a value is missing from its list".split(" ");
const MODEL = "claude-sonnet-4-5";

const thing = (turn: number): string => `${THINGS[turn % THINGS.length]} ${turn}`;
const words = (turn: number, count: number): string =>
  Array.from({ length: count }, (_, index) => WORDS[(turn * 7 + index * (1 + (turn % 5))) % WORDS.length]).join(" ");
const timeOf = (turn: number, second: number) => ({
  time: new Date(1.76e12 + turn * 6e4 + second * 1e3).toISOString(),
});
const request = (turn: number): string => `Add a retry to the ${thing(turn)}, ${words(turn, 12)}.`;

/** A talk a round, of about 650 bytes without tools. */
function told(prompt: (turn: number) => string, usesTools = false) {
  return (id: string, length: number): Round[] => {
    const story = conversation(id);
    for (let turn = 1; turn <= length; turn++) {
      const usage = { in: 900 + turn * 13, out: 40 + (turn % 90) };
      story.input(`u${turn}`, prompt(turn), timeOf(turn, 0));
      if (usesTools) {
        const failed = turn % 7 === 0;
        story
          .call(`k${turn}`, usage, { model: MODEL, ...timeOf(turn, 2) })
          .tool(`e${turn}`, "Edit", { file_path: `src/${turn}.ts`, new_string: words(turn, 9) }, "Edited.")
          .tool(`b${turn}`, "Bash", { command: "npm test" }, failed ? "1 failed, 11 passed" : "12 passed", { failed });
      }
      story
        .call(`m${turn}`, usage, { model: MODEL, ...timeOf(turn, 8) })
        .reply(`a${turn}`, `The ${thing(turn)} now retries, ${words(turn + 1, 34)}.`, timeOf(turn, 9))
        .cut();
    }
    return story.rounds({ numbered: true });
  };
}

/** Ways in which a conversation grows. */
export const SHAPES = {
  "a new target each round": told(request),
  "one long target": told((turn) => (turn === 1 ? request(turn) : "Continue.")),
  "a new target each round, with tools": told(request, true),
};
