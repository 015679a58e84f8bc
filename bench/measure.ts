import { join } from "node:path";
import { workspace } from "../test/support/workspace.ts";
import { tidily } from "./support/cleanup.ts";
import { report } from "./support/figures.ts";
import { CLI, PEERS, quantile, reference, runNode } from "./support/processes.ts";
import { writeTranscripts } from "./support/transcripts.ts";

// `assize measure` on 200 MB of Claude Code transcripts, beside a loop that only parses them. They take turns.

const MEGABYTES = 200;
const TURNS = 3;

await tidily(async () => {
  const { folder, write } = workspace();
  const { sessions, bytes } = writeTranscripts(write, MEGABYTES * 1e6);
  const ccusage = PEERS && [join(PEERS.folder, "node_modules/ccusage/src/cli.js"), "claude", "session", "--offline"];
  const [own, loop, peer] = [[], [], []];
  for (let turn = 0; turn < TURNS; turn++) {
    own.push(await runNode(folder, [CLI, "--json", "measure", "projects"]));
    loop.push(await runNode(folder, [reference("readline"), "projects"]));
    if (ccusage) peer.push(await runNode(folder, [...ccusage, "--json"], { CLAUDE_CONFIG_DIR: folder }, PEERS.node));
  }
  assertAll("measure", JSON.parse(own[0].output).conversations, sessions);
  if (ccusage) assertAll("ccusage", JSON.parse(peer[0].output).sessions, sessions);

  function rateOf(runs: readonly { seconds: number }[]): number {
    const rates = runs.map(({ seconds }) => bytes / 1e6 / seconds);
    return quantile(rates, 0.5);
  }
  const rate = { what: `${sessions} sessions`, value: rateOf(own), unit: "MB/s" };
  report({ ...rate, reference: rateOf(loop), of: "readline with JSON.parse", atLeast: 0.8 });
  if (ccusage) report({ ...rate, reference: rateOf(peer), of: "ccusage" });
  const peak = Math.max(...own.map(({ peak }) => peak)) / 1e6;
  report({ what: "peak memory", value: peak, reference: 250, of: "the limit", unit: "MB", atMost: 1 });
});

function assertAll(program: string, { length }: readonly unknown[], sessions: number): void {
  if (length !== sessions) throw new Error(`${program} found ${length} of ${sessions} sessions`);
}
