import { isDeepStrictEqual } from "node:util";
import type { SpaceSettings } from "../config/spaces.ts";
import { exportBatch, startExporter } from "../consumers/exporter/exporter.ts";
import { type Running, together } from "../consumers/roles.ts";
import { distinct } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import { openReceiver } from "./adapters.ts";
import type { Assize } from "./open.ts";
import { settingsOf } from "./spaces.ts";

type Block = SpaceSettings["export"];

/** An exporter for each configured receiver, so that one space's being down holds up no other's. */
export class Exporters implements Running {
  readonly #running = new Map<Block, Running>();

  constructor(private readonly assize: Assize) {}

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** Starts those that the configuration has gained, and stops those that it has lost. */
  async reconfigure(): Promise<void> {
    const { assize } = this;
    const wanted = [assize.config, ...assize.config.spaces.values()].map((settings) => settings.export);
    for (const block of wanted) {
      const receiver = !isAmong([...this.#running.keys()], block) && (await openReceiver({ export: block }));
      // Asked anew each time, so a space that is given its own receiver sends the shared one nothing in the meantime.
      const takes = (space: string) => isAmong([block], settingsOf({ config: assize.config, store: { space } }).export);
      if (receiver) this.#running.set(block, startExporter(assize, receiver, takes));
    }
    for (const [block, exporter] of this.#running) {
      if (isAmong(wanted, block)) continue;
      await exporter.stop();
      this.#running.delete(block);
    }
  }

  stop(): Promise<unknown> {
    return together([...this.#running.values()]).stop();
  }
}

function isAmong(blocks: readonly Block[], block: Block): boolean {
  return blocks.some((other) => isDeepStrictEqual(other, block));
}

/** Sends every closed run that the receiver does not have, refused ones too. It stops at a batch that must all wait. */
export async function push(assize: Assize, signal?: AbortSignal): Promise<Pushed> {
  const { store, clock } = assize;
  const receiver = await openReceiver(settingsOf(assize));
  if (!receiver) throw new AssizeError("bad_config", "there is nowhere to push to. Set export.otlp.endpoint.");
  await store.transaction(async (tx) => {
    await tx.lock("exports", ["queue"]);
    await tx.exports.hasten(clock.now());
  });

  let sent = 0;
  const causes: string[] = [];
  for (;;) {
    signal?.throwIfAborted();
    const batch = await exportBatch(assize, receiver);
    sent += batch.sent;
    causes.push(...batch.unsent.flatMap(({ why }) => why ?? []));
    if (batch.sent === 0 && !batch.unsent.some(({ state }) => state === "refused")) break;
  }
  const { unsent, refused } = await store.backlog();
  return { sent, unsent: unsent + refused, causes: distinct(causes) };
}

export interface Pushed {
  sent: number;
  /** Runs that the receiver still does not have, those that an exporter is sending now among them. */
  unsent: number;
  /** What the receiver said of them, or why it said nothing. */
  causes: string[];
}
