import { workspace } from "../test/support/workspace.ts";
import { tidily } from "./support/cleanup.ts";
import { report } from "./support/figures.ts";
import { CLI, runNode } from "./support/processes.ts";
import { writeTranscripts } from "./support/transcripts.ts";

// `import`, and `judge` by rules, on a folder of Claude Code sessions for the second time, with nothing changed. Each
// is timed from its start to its exit, and has a store of its own.

const MEGABYTES = { import: 200, judge: 100 };

for (const [command, megabytes] of Object.entries(MEGABYTES))
  await tidily(async () => {
    const home = workspace();
    const { sessions } = writeTranscripts(home.write, megabytes * 1e6);
    const first = await runNode(home.folder, [CLI, command, "projects"]);
    const second = await runNode(home.folder, [CLI, command, "projects"]);
    if (second.output !== first.output.replace(/[\d,]+ new rounds/, "0 new rounds"))
      throw new Error(`${command} printed something else the second time: ${second.output.slice(-500)}`);
    const what = `${command} of ${sessions} sessions again`;
    report({ what, value: second.seconds, reference: first.seconds, of: "the first time", unit: "s", atMost: 0.1 });
  });
