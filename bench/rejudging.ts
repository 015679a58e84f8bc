import { EventEmitter, once } from "node:events";
import Database from "better-sqlite3";
import { pino } from "pino";
import { catchUp } from "../src/app/analytics.ts";
import { startConsumers } from "../src/app/roles.ts";
import type { Round } from "../src/core/conversation/round.ts";
import { roundMessage } from "../src/core/messages.ts";
import { modelServer } from "../test/support/model-server.ts";
import { scriptedJudge } from "../test/support/scripted-judge.ts";
import { workspace } from "../test/support/workspace.ts";
import { onTestFinished, tidily } from "./support/cleanup.ts";
import { report } from "./support/figures.ts";
import { SHAPES } from "./support/shapes.ts";

// What one conversation has taken of the store and the processor at 500 rounds, beside 50, when a policy judges it every 5.

const EVERY = 5;
const [SHORT, LONG] = [50, 500];

/** What has been used since the consumers started: megabytes of the database's file, and seconds of the whole process. */
interface Used {
  store: number;
  processor: number;
}

/** Every role runs. Each run has closed and been counted before more rounds come, as it has when a person types them. */
function judgeAsItGrows(rounds: readonly Round[], evaluator: string): Promise<Map<number, Used>> {
  return tidily(async () => {
    const model = await modelServer(scriptedJudge({ talksPerTarget: 1 }));
    const home = workspace({
      "assize.yaml": {
        judge: { evaluators: { scripted: model.evaluator } },
        policies: [{ name: "growth", evaluator, when: { every_rounds: EVERY } }],
      },
    });
    const logged = new EventEmitter();
    const write = (line: string) => line.includes('"run closed"') && logged.emit("closed", JSON.parse(line));
    const assize = await home.open({ env: model.env, log: pino({}, { write }) });
    onTestFinished((await startConsumers(assize)).stop);
    const store = new Database(home.path(".assize/assize.db"), { readonly: true });
    onTestFinished(() => store.close());
    const bytes = () =>
      Number(store.prepare("select page_count * page_size from pragma_page_count, pragma_page_size").pluck().get());

    const [empty, start] = [bytes(), process.cpuUsage()];
    const used = new Map<number, Used>();
    for (let round = EVERY; round <= rounds.length; round += EVERY) {
      const closed = once(logged, "closed");
      await assize.bus.publish(rounds.slice(round - EVERY, round).map(roundMessage));
      const [{ status }] = await closed;
      if (status !== "complete") throw new Error(`the run at round ${round} is ${status}`);
      await catchUp(assize);
      model.requests.length = 0;
      const { user, system } = process.cpuUsage(start);
      used.set(round, { store: (bytes() - empty) / 1e6, processor: (user + system) / 1e6 });
    }
    return used;
  });
}

async function measure(shape: keyof typeof SHAPES, evaluator: string, atMost: Partial<Used> = {}): Promise<void> {
  const rounds = SHAPES[shape]("c", LONG);
  console.log(`${shape}, by ${evaluator}: ${Math.round(JSON.stringify(rounds).length / 1000)} kB of input`);
  // Compiling the code would otherwise count towards the first rounds, and flatter the ratio.
  await judgeAsItGrows(rounds.slice(0, SHORT), evaluator);
  const used = await judgeAsItGrows(rounds, evaluator);
  for (const [what, unit] of Object.entries({ store: "MB", processor: "s" })) {
    const [value, reference] = [LONG, SHORT].map((round) => used.get(round)[what]);
    report({ what: `${what} at ${LONG} rounds`, value, reference, of: `at ${SHORT}`, unit, atMost: atMost[what] });
  }
}

for (const shape of Object.keys(SHAPES) as (keyof typeof SHAPES)[])
  await measure(shape, "rules", { store: 12, processor: 15 });
await measure("a new target each round", "scripted");
