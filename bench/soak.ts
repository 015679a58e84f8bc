import { setTimeout as sleep } from "node:timers/promises";
import { sumOf } from "../src/core/collections.ts";
import { judgeServer } from "../test/support/scripted-judge.ts";
import { bearerFrom } from "../test/support/serving.ts";
import { workspace } from "../test/support/workspace.ts";
import { tidily } from "./support/cleanup.ts";
import { cluster } from "./support/cluster.ts";
import { report } from "./support/figures.ts";
import { quantile, startServe, type Usage } from "./support/processes.ts";
import { talkRound, times } from "./support/workloads.ts";

// The memory of `serve` over half an hour in which conversations keep coming, each judged as it grows. The first
// minutes fill the caches, so the last two are compared with the two before half time.

const [SECONDS, SAMPLE_SECONDS] = [1800, 10];
const [NEW_EACH_SECOND, ROUNDS] = [2, 4];

async function soak(where: string, config: object): Promise<void> {
  const model = await judgeServer();
  const policies = [{ name: "growth", evaluator: "scripted", when: { every_rounds: 2, idle: "30s", signals: "all" } }];
  const judge = { evaluators: { scripted: model.evaluator } };
  const serve = await startServe(workspace({ "assize.yaml": { ...config, judge, policies } }).folder, [], model.env);
  const samples: Usage[] = [];
  const began = performance.now();
  for (let second = 1; second <= SECONDS; second++) {
    const rounds = times(Math.min(ROUNDS, second), (age) =>
      times(NEW_EACH_SECOND, (index) => talkRound(`c${second - age}-${index}`, age + 1)),
    );
    const post = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(rounds.flat()),
    };
    const response = await fetch(`${serve.url}/v1/rounds`, post);
    const answer = await response.text();
    if (!response.ok) throw new Error(answer);
    model.requests.length = 0;
    if (second % SAMPLE_SECONDS === 0) samples.push(await serve.usage({ collect: true }));
    await sleep(Math.max(0, began + second * 1000 - performance.now()));
  }

  const metrics = await (await fetch(`${serve.url}/metrics`, { headers: bearerFrom(serve.dataFolder) })).text();
  const runs = sumOf([...metrics.matchAll(/^assize_runs_closed_total.*"complete".* (\d+)$/gm)], ([, count]) =>
    Number(count),
  );
  const due = (SECONDS * NEW_EACH_SECOND * ROUNDS) / 2;
  report({ what: `${where}, complete runs`, value: runs, reference: due, of: "due", unit: "runs", atLeast: 0.95 });
  const during = (from: number, to: number, key: keyof Usage) =>
    quantile(
      samples.slice((from * 60) / SAMPLE_SECONDS, (to * 60) / SAMPLE_SECONDS).map((sample) => sample[key] / 1e6),
      0.5,
    );
  for (const [what, key] of [
    ["live memory", "live"],
    ["resident memory", "rss"],
  ] as const)
    report({
      what: `${where}, ${what}`,
      value: during(28, 30, key),
      reference: during(13, 15, key),
      of: "15 minutes before",
      unit: "MB",
      atMost: 1.1,
    });
}

await tidily(async () => {
  const installation = await (await cluster())();
  await Promise.all([soak("embedded", {}), soak("Kafka", installation)]);
});
