import { EmbeddedBus } from "../../../src/adapters/embedded-bus.ts";
import { startConsumers } from "../../../src/app/roles.ts";
import { startExporter } from "../../../src/consumers/exporter/exporter.ts";
import { Folds } from "../../../src/consumers/folds.ts";
import { newJustClosed } from "../../../src/consumers/just-closed.ts";
import { together } from "../../../src/consumers/roles.ts";
import { AssizeError, isOutage } from "../../../src/core/errors.ts";
import { withoutRoomForWork } from "../../support/cramped.ts";

const NEVER = () => new Promise(() => {});
/** Most reads are polls that find nothing, where a fault shows little. */
const READS = /\.(due|ready|depths|topics|changes|firingEverywhere|with[A-Z]\w+)$/;
const READ_RISK = 0.02;

/** One `assize serve`: the real roles, on ports at each of which it may be killed, frozen or cut off. */
export class Process {
  dead = false;
  frozenUntil = 0;
  /** When faults struck it. */
  struck = [];
  #cutOffUntil = 0;
  /** The disk is nearly full: it takes a lease, but not a result. */
  #crampedUntil = 0;
  #running = null;

  /** With no roles it is a command or a producer, which only uses the ports. */
  constructor(
    readonly world,
    readonly name,
    readonly roles,
  ) {
    const { opened, scheduler: clock, broker, model, sabotage } = world;
    const store = sabotage(this.#store(world.database.store));
    const log = this.#log();
    this.assize = {
      ...opened,
      store,
      clock,
      log,
      bus: broker?.busFor(this, store, log) ?? new EmbeddedBus(store, clock, log),
      publishes: broker !== undefined,
      folds: new Folds(),
      justClosed: newJustClosed(),
      postWebhook: (post) => world.takePost(this, post),
      evaluators: model.evaluatorsFor(this),
    };
  }

  /** As `serve` does, it exits if the store is down while it starts. */
  async start() {
    const { assize, roles, world } = this;
    try {
      const others = roles.filter((role) => role !== "exporter");
      const consumers = await startConsumers(assize, others, ["model", "rules"]);
      const exporter = roles.includes("exporter") ? [startExporter(assize, world.receiver.for(this))] : [];
      this.#running = together([consumers, ...exporter]);
    } catch (error) {
      this.#exit(error);
    }
  }

  /** Comes before and after each effect. `risk` scales the chance of a fault there. */
  async step(label, risk = 1) {
    await this.world.scheduler.turn(this);
    this.#tempt(label, risk);
    if (this.dead) await NEVER();
    if (this.frozenUntil > this.world.scheduler.now()) await this.world.scheduler.turn(this);
  }

  #tempt(label, risk, kinds = ["killed", "killed", "cut off", "cut off", "frozen", "stopped", "cramped"]) {
    const { world } = this;
    const { dice, scheduler } = world;
    if (this.dead || !world.strikes(risk, label)) return;
    const kind = dice.pick(kinds);
    world.note(kind, `${this.name} ${label}`);
    // Stopping in good order is no excuse for losing an answer.
    if (kind === "stopped") return void this.#stop();
    const until = scheduler.now() + (kind === "cramped" ? 20_000 : dice.pick([1, 1, 3000, 15_000]));
    this.struck.push({ kind, from: scheduler.now(), until });
    if (kind === "killed") this.#exit();
    else if (kind === "frozen") this.frozenUntil = until;
    else if (kind === "cramped") this.#crampedUntil = until;
    else this.#cutOffUntil = until;
  }

  async #stop() {
    const running = this.#running;
    if (!running) return;
    this.#running = null;
    this.stopping = true;
    await running.stop().then(
      () => this.assize.bus.close(),
      (error) => this.#exit(error),
    );
    this.#exit();
  }

  #exit(error) {
    if (error && !isOutage(error)) this.world.broken.push(`${this.name} ended with ${error.stack}`);
    if (this.dead) return;
    this.dead = true;
    this.world.exited(this);
  }

  #reachStore() {
    if (this.dead || this.world.scheduler.now() < this.#cutOffUntil)
      throw new AssizeError("unavailable", "the store is unavailable");
  }

  /** An outage after the effect is a commit whose reply was lost. */
  async #effect(label, act) {
    const isRead = READS.test(label);
    await this.step(`before ${label}`, isRead ? READ_RISK : 1);
    this.#reachStore();
    const result = await act().finally(() => this.dead && NEVER());
    if (isRead) return result;
    await this.step(`after ${label}`);
    this.#reachStore();
    return result;
  }

  #store(store) {
    const { scheduler } = this.world;
    return {
      ...wrapTables(store, (label, act) => this.#effect(label, act)),
      in: (space) => this.world.sabotage(this.#store(store.in(space))),
      onSent: (listener) =>
        this.world.untilEnd(store.onSent((topics) => scheduler.running === this && listener(topics))),
      transaction: (work) => this.#effect("a transaction", () => store.transaction((tx) => this.#transact(tx, work))),
    };
  }

  /** A fault between any two statements rolls all of them back, so one before the commit stands for them all. */
  async #transact(tx, work) {
    const isCramped = this.world.scheduler.now() < this.#crampedUntil;
    const result = await this.world.scheduler.atOnce(work(isCramped ? withoutRoomForWork(tx) : tx));
    this.#tempt("before a commit", 1, ["killed", "cut off"]);
    this.#reachStore();
    return result;
  }

  #log() {
    const write = (level) => (fields, message) => {
      if (this.dead) return;
      this.world.logged(this, { level, message, ...fields });
    };
    const log = Object.fromEntries(["debug", "info", "warn", "error"].map((level) => [level, write(level)]));
    return { ...log, child: () => log };
  }
}

/** The store with every method of every table passed through `around`. */
function wrapTables(store, around) {
  const wrap = (table, methods) =>
    mapValues(methods, (name, method) =>
      typeof method === "function"
        ? (...args) => around(`${table}.${name}`, () => method.apply(methods, args))
        : method,
    );
  return mapValues(store, (table, methods) => (typeof methods === "object" ? wrap(table, methods) : methods));
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(key, value)]));
}
