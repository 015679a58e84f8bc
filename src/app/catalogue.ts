import { repeat } from "../adapters/loop.ts";
import { lockTotals } from "../consumers/analytics/analytics.ts";
import { beginBatch, mergePatterns, nextFindings, type Placing, settleBatch } from "../consumers/patterns/catalogue.ts";
import type { Running } from "../consumers/roles.ts";
import { inEachSpace } from "../consumers/services.ts";
import { AssizeError } from "../core/errors.ts";
import { concealValue } from "../core/navigation/hiding.ts";
import { type PatternState, TITLE_BYTES } from "../core/patterns/pattern.ts";
import { byteLength, foldWhitespace } from "../core/text.ts";
import { recordAction } from "./audit.ts";
import type { Assize } from "./open.ts";
import { findPattern } from "./patterns.ts";
import { awaitOrdered, type WaitOptions } from "./run-by-hand.ts";

const PAUSE_MS = 5000;

function placingOf({ config, specs }: Assize, byHand: boolean, named?: string): Placing {
  return {
    evaluator: named ?? config.judge.plan.patterns,
    byHand,
    specFor: (evaluator) => specs.resolve({ name: "patterns", type: "catalogue", options: {} }, { evaluator }),
  };
}

/** Keeps placing the findings of models in each space's patterns. */
export function startCatalogue(assize: Assize): Running {
  async function turn(): Promise<boolean> {
    await inEachSpace(assize, await assize.store.spaces.withFindings(), async (own) => {
      const { why } = (await settleBatch(own)) ?? {};
      if (why) own.log.warn("some findings could not be placed in patterns, and will be tried again");
      await beginBatch(own, placingOf(own, false));
    });
    return false;
  }
  return repeat(turn, PAUSE_MS, assize.log, "findings could not be placed in patterns");
}

/** Who is asked to place findings by hand, and who is told of each batch. */
export interface PlaceOptions extends Pick<WaitOptions, "signal"> {
  evaluator?: string | undefined;
  onBatch?(waiting: number, evaluator: string): void;
}

/** Places all the findings that wait, for where no `serve` does. It throws if a batch places none. What was placed before stays. */
export async function placeFindings(assize: Assize, { evaluator, signal, onBatch }: PlaceOptions = {}): Promise<void> {
  const { store, clock } = assize;
  const placing = placingOf(assize, true, evaluator);
  for (;;) {
    const left = await store.patterns.batch();
    await settleBatch(assize, evaluator !== undefined && left?.evaluator !== evaluator);
    const [oldest] = await nextFindings(store, placing, clock.now());
    const name = (await store.patterns.batch())?.evaluator ?? (oldest && (placing.evaluator ?? oldest.evaluator));
    if (name === undefined) return;
    const order = async () => {
      await beginBatch(assize, placing);
      onBatch?.(await store.patterns.countWaiting(), name);
      return [(await store.patterns.batch())?.run ?? []].flat();
    };
    let held: AssizeError | undefined;
    for await (const result of awaitOrdered(assize, [placing.specFor(name)], order, { signal }))
      if (result instanceof AssizeError && result.code === "unavailable") held = result;
    const settled = await settleBatch(assize);
    if (held) throw held;
    if (settled?.placed === 0 && settled.why)
      throw new AssizeError("unavailable", `${name} placed none: ${settled.why}`);
  }
}

/** What a person may change of a pattern. */
export interface PatternEdit {
  title?: string | undefined;
  state?: PatternState | undefined;
  /** The id of the pattern that is to take it in. */
  mergeInto?: string | undefined;
}

/** Merges a pattern, and renames or marks the one that then stands for it. Gives that one's id. */
export async function editPattern(
  assize: Assize,
  id: string,
  { state, mergeInto, ...edit }: PatternEdit,
): Promise<string> {
  const title = edit.title === undefined ? undefined : foldWhitespace(concealValue(edit.title, assize.config.judge));
  if (title !== undefined && (title === "" || byteLength(title) > TITLE_BYTES))
    throw new AssizeError("bad_usage", `a pattern's title must have from 1 to ${TITLE_BYTES} bytes.`);
  return assize.store.transaction(async (tx) => {
    await lockTotals(tx);
    const named = await findPattern(tx, id);
    if (mergeInto !== undefined) {
      const into = await findPattern(tx, mergeInto);
      if (into.id === named.id)
        throw new AssizeError("bad_usage", `"${id}" and "${mergeInto}" are one pattern already.`);
      await mergePatterns(tx, named, into);
      await recordAction(tx, assize, "pattern", [named.id], `merged into ${into.id}`);
    }
    const pattern = await findPattern(tx, named.id);
    await tx.patterns.save([
      {
        ...pattern,
        ...(title && { title, titledBy: "person" }),
        ...(state && { state }),
        ...(state === "resolved" && { resolvedAt: assize.clock.now() }),
      },
    ]);
    for (const detail of [title && "renamed", state])
      if (detail) await recordAction(tx, assize, "pattern", [pattern.id], detail);
    return pattern.id;
  });
}
