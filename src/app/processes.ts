import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { Loop } from "../adapters/loop.ts";
import { within } from "../adapters/within.ts";
import { type Config, locateStore } from "../config/config.ts";
import { JudgeConfig } from "../config/judge.ts";
import { dataFolderOf, type Locations } from "../config/locations.ts";
import { digestOf } from "../core/digest.ts";
import type { Explanation } from "../core/policies/explain.ts";
import type { Policy } from "../core/policies/policy.ts";
import type { ProcessRecord } from "../core/ports/operations.ts";
import { isoTime } from "../core/run/run.ts";
import { holdsIn } from "../core/spaces.ts";
import { openStoreOf, sqliteFileOf, systemClock } from "./adapters.ts";
import type { Assize } from "./open.ts";

const HEARTBEAT_MS = 10_000;
/** A process that was killed is listed for at most this long. */
const LISTED_MS = 30_000;
const SIGN_OFF_MS = 2000;

export type ProcessStatus = Awaited<ReturnType<typeof processStatuses>>[number];

/** How a process's last reading of its configuration went. */
export type ConfigState = Pick<ProcessRecord, "loadedAt" | "refused" | "needsRestart">;

/** Keeps the store told which configuration this process has. `wake` tells it at once. */
export function startHeartbeat(assize: Assize, roles: readonly string[], state: () => ConfigState) {
  const { store, clock, log } = assize;
  const self = { id: `${hostname()}/${process.pid}/${randomUUID()}`, host: hostname(), pid: process.pid, roles };
  // The roles report an outage of the store.
  const onError = (err: unknown) => log.debug({ err }, "the process could not record itself");
  async function beat(): Promise<boolean> {
    const policies = assize.policies.map((one) => ({ name: one.name, space: one.space, digest: policyDigest(one) }));
    const record = { ...self, ...state(), config: assize.config.sources.digest, policies };
    await store.processes.save(record, clock.now() + LISTED_MS);
    return false;
  }
  const loop = new Loop(beat, { pauseMs: HEARTBEAT_MS, onError });
  const signOff = () => loop.stop().then(() => store.processes.remove(self.id, clock.now()));
  return { wake: () => loop.wake(), stop: () => within(SIGN_OFF_MS, signOff()).catch(onError) };
}

/** The running processes, and the configuration of each. */
export async function processStatuses({ store, clock }: Pick<Assize, "store" | "clock">) {
  const running = await store.processes.running(clock.now());
  return running.map(({ host, pid, roles, config, loadedAt, refused, needsRestart }) => ({
    host,
    pid,
    roles,
    config,
    loaded: isoTime(loadedAt),
    refused,
    needs_restart: needsRestart,
  }));
}

/** Those of a configuration that cannot be read. They matter most then, since they go on with the last good one. */
export async function processesDespiteMistake(locations: Locations, env: NodeJS.ProcessEnv): Promise<ProcessStatus[]> {
  let place: Pick<Config, "store" | "dataFolder"> = { dataFolder: dataFolderOf(locations.data, env) };
  try {
    place = locateStore(locations, env);
  } catch {
    // It is not even YAML, which leaves the data folder to look in.
  }
  if (!place.store && !existsSync(sqliteFileOf(place))) return [];
  const store = await openStoreOf({ ...place, judge: JudgeConfig.parse({}) });
  return processStatuses({ store, clock: systemClock }).finally(() => store.close());
}

/** The policies on which this configuration and a running trigger's differ. What this one says of those would be false. */
export async function policiesNotLoaded({ store, clock, policies }: Assize): Promise<Explanation[]> {
  const triggers = (await store.processes.running(clock.now())).filter(({ roles }) => roles.includes("trigger"));
  const own = new Map(policies.map((policy) => [policy.name, policyDigest(policy)]));
  const differing = new Map<string, Explanation>();
  for (const trigger of triggers) {
    const theirs = new Map(
      trigger.policies.filter((policy) => holdsIn(store.space, policy)).map(({ name, digest }) => [name, digest]),
    );
    const cause = trigger.refused ? "refused the edited configuration" : "has another configuration";
    for (const policy of new Set([...own.keys(), ...theirs.keys()])) {
      if (own.get(policy) === theirs.get(policy)) continue;
      const applies = own.has(policy) ? "applies another version of it" : "applies it, though this one lacks it";
      const effect = theirs.has(policy) ? applies : "does not apply it";
      const why = `A running process ${cause}, and ${effect}. \`assize status\` says which.`;
      differing.set(policy, { policy, state: "not_loaded", why });
    }
  }
  return [...differing.values()];
}

function policyDigest({ when, where, sample }: Policy): string {
  return digestOf([when, where, sample]).slice(0, 16);
}
