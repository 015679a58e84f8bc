import { workspace } from "../../support/workspace.ts";
import { violationsOf } from "./invariants.ts";
import { CONFIGURATIONS, PRICES } from "./scenario.ts";
import { World } from "./world.ts";

/**
 * Gives a function that plays one seed, and resolves to what happened and what was wrong with it.
 *
 * The real consumers, call path, outbox relay and SQLite store run in one process under a controlled clock. A seed chooses
 * the configuration, the conversations, the processes, the bus, the order of every effect, and the faults. On the same
 * code it replays event for event.
 */
export async function simulator() {
  const installations = await Promise.all(
    CONFIGURATIONS.map((config) => workspace({ "assize.yaml": config, "prices.yaml": PRICES }).open()),
  );
  return async (seed, sabotage) => {
    const world = new World(seed, installations, sabotage);
    await world.scheduler.govern(() => world.run());
    return { violations: await violationsOf(world), trace: world.trace, counts: world.counts };
  };
}
