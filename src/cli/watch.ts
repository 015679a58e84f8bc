import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { ConfigState } from "../app/processes.ts";
import { Reloader } from "../app/reload.ts";
import { ROLES, startConsumers } from "../app/roles.ts";
import { spaceEntered } from "../app/spaces.ts";
import { ClosedRuns, watcherFor } from "../app/watch.ts";
import { sumOf } from "../core/collections.ts";
import { AssizeError, messageOf } from "../core/errors.ts";
import { timeText } from "../core/format.ts";
import { spaceOption } from "../core/spaces.ts";
import { counted } from "../core/text.ts";
import { aszRoot } from "../producers/asz/reader.ts";
import { defaultFolders } from "../producers/watch/places.ts";
import { plain } from "../report/terminal.ts";
import { examples } from "./examples.ts";
import { warn } from "./fail.ts";
import { pair, repeated } from "./options.ts";
import { type Session, withSession } from "./session.ts";

interface Options {
  attribute?: Record<string, string>;
  exclude?: string[];
}

export default function defineWatch(command: Command): void {
  command
    .description("Stores conversations as their files grow, for policies to judge. What is there at first is history.")
    .argument("[path...]", "a folder or file (default: Claude Code's and Codex's folders)")
    .option("--attribute <key=value>", "file the conversations under this; repeats", pair)
    .option("--exclude <glob>", "leave out files, and agents' working folders, that match; repeats", repeated)
    .action((paths: string[], options: Options) => {
      const missing = paths.find((path) => !existsSync(path));
      if (missing) throw new AssizeError("bad_usage", `${missing}: no such file or directory`);
      const root = paths.find((path) => aszRoot.claims(path));
      if (root)
        throw new AssizeError(
          "bad_usage",
          `${root}: an asz root cannot be watched. Use \`assize import\` or \`asz push\`.`,
        );
      return withSession(command, (session) =>
        watch(session, paths.length > 0 ? paths : defaultFolders(process.env), options),
      );
    });
  examples(command, "assize watch", "assize watch ~/.claude/projects --exclude '~/private' --attribute team=payments");
}

async function watch(
  { assize, installation, signal, print }: Session,
  paths: string[],
  options: Options,
): Promise<void> {
  const say = (event: object, text: string): void =>
    print(event, () => [`${timeText(assize.clock.now())}  ${plain(text)}`]);
  const runs = new ClosedRuns(assize);
  const past = new Set<string>();
  const watcher = watcherFor(assize, process.env, {
    paths,
    exclude: options.exclude,
    attributes: options.attribute,
    onProblem: ({ message }) => warn(message),
    async beforePublish({ id, rounds }, history) {
      if (history) return void past.add(id);
      await runs.expect(id);
      const steps = sumOf(rounds, (round) => round.steps.length);
      if (steps > 0) say({ event: "steps", conversation: id, steps }, `${id}: ${counted(steps, "step")}`);
    },
  });

  warn(`Watching ${paths.join(", ")}`);
  if (assize.policies.length === 0 && !assize.cluster)
    warn("No policy is configured, so nothing is judged until you ask.");
  // With Kafka, the consumers run in `serve` alone.
  const consumers = assize.cluster ? undefined : await startConsumers(installation);
  const roles = ROLES.filter((role) => role !== "web");
  const reloader =
    consumers && new Reloader(installation, { roles, consumers, env: process.env, onRead: tellOfReload });
  let trouble: string | undefined;
  try {
    while (!signal.aborted) {
      try {
        await watcher.turn(signal);
        if (past.size > 0)
          say({ event: "history", conversations: past.size }, `${counted(past.size, "conversation")} taken as history`);
        past.clear();
        for (const { conversation, run, status } of await runs.news()) {
          const how = `assize judge --show ${run} ${conversation}${spaceOption(spaceEntered(assize))}`;
          say({ event: "run", conversation, run, status }, `${conversation}: run ${run} is ${status}. See ${how}`);
        }
        trouble = undefined;
      } catch (error) {
        // It is left running for days, and must outlast a store or broker that is down.
        if (messageOf(error) !== trouble) warn(`${messageOf(error)} (trying again)`);
        trouble = messageOf(error);
      }
      await sleep(assize.config.watch.interval, undefined, { signal }).catch(() => {});
    }
  } finally {
    await reloader?.stop();
    await consumers?.stop();
  }
}

function tellOfReload({ refused, needsRestart }: ConfigState): void {
  const rest = needsRestart.length > 0 ? ` Start again for the change to ${needsRestart.join(", ")}.` : "";
  warn(refused ? `Kept the old configuration: ${refused}` : `Reloaded the configuration.${rest}`);
}
