import { pinRun } from "../consumers/coordinator/open-run.ts";
import { advanceReusing } from "../consumers/coordinator/reuse.ts";
import { type Estimate, estimateOf, type PlannedStage, type StageSample } from "../core/budgets/estimate.ts";
import { distinct, groupBy, sumOf } from "../core/collections.ts";
import { AssizeError, isOutage } from "../core/errors.ts";
import { choosePrices } from "../core/ledger/choose-prices.ts";
import { sumAmounts } from "../core/ledger/cost.ts";
import type { Question } from "../core/ports/evaluator.ts";
import { jsonSchemaOf } from "../core/run/answers.ts";
import { type Call, type CallOutcome, end } from "../core/run/call.ts";
import { withGuidance } from "../core/run/guidance.ts";
import { checkAnswer, contextOf, questionOf } from "../core/run/question.ts";
import type { StageRecord } from "../core/run/record.ts";
import { answerKey } from "../core/run/reuse.ts";
import { isoTime, type Run } from "../core/run/run.ts";
import { type EvaluatorSettings, evaluatorsOf, queueOf, type RunSpec } from "../core/run/spec.ts";
import { byteLength } from "../core/text.ts";
import { instructionsOf } from "../evaluators/prompt.ts";
import type { Assize } from "./open.ts";
import type { OrderDraft } from "./run-by-hand.ts";

/** So many of an evaluator's latest runs correct an estimate. Its queue may also hold other models' runs. */
const EARLIER_RUNS = { used: 40, searched: 200 };

const UNANSWERED: CallOutcome = { ok: false, failure: { code: "rejected", message: "rules cannot answer this" } };

/** A prompt that a model would be sent. */
interface Prompt {
  stage: string;
  evaluator: EvaluatorSettings;
  bytes: number;
  /** The same for two prompts if the answer to one could be reused for the other. */
  key: string;
}

export interface EstimateOptions {
  signal?: AbortSignal | undefined;
  /** Told of each run that could not open. It is left out. */
  onError?(error: AssizeError): void;
  /** Of more conversations than this, an even sample stands for all. */
  sampleSize?: number;
  /** Scales the result. */
  times?: number;
  /** The conversations stand for new ones like them, which would have no stored answers to reuse. */
  unjudged?: boolean;
}

/** What some runs would take. It asks no model, needs no key, and stores nothing. */
export async function estimateRuns(
  assize: Assize,
  drafts: readonly OrderDraft[],
  { signal, onError, sampleSize = Number.POSITIVE_INFINITY, times = 1, unjudged }: EstimateOptions = {},
): Promise<Estimate> {
  const all = [...groupBy(drafts, ({ conversation }) => conversation).values()];
  const stride = Math.max(1, Math.ceil(all.length / sampleSize));
  const sample = all.filter((_, index) => index % stride === 0);
  const planned: (Prompt & { spec: RunSpec; run: OrderDraft })[] = [];
  for (const ofConversation of sample) {
    const asked = new Set<string>();
    for (const draft of ofConversation) {
      // SQLite answers without leaving the microtask queue, so a signal would else never be heard.
      await new Promise(setImmediate);
      signal?.throwIfAborted();
      try {
        const run = await pin(assize, draft);
        for (const prompt of await promptsOf(assize, unjudged ? withoutReuse(run) : run)) {
          if (!(draft.spec.reuse && asked.has(prompt.key))) planned.push({ ...prompt, spec: draft.spec, run: draft });
          asked.add(prompt.key);
        }
      } catch (error) {
        if (!(error instanceof AssizeError) || isOutage(error)) throw error;
        onError?.(error);
      }
    }
  }

  const history = new Map<string, Map<string, StageSample[]>>();
  const stages: PlannedStage[] = [];
  for (const own of groupBy(
    planned,
    ({ spec, stage, evaluator }) => `${spec.judge} ${evaluator.name} ${stage}`,
  ).values()) {
    const [first] = own;
    if (!first) continue;
    const { spec, stage, evaluator } = first;
    const key = `${spec.judge} ${evaluator.name}`;
    if (!history.has(key)) history.set(key, await samplesOf(assize, spec, evaluator));
    stages.push({
      evaluator: evaluator.name,
      model: evaluator.model,
      batch: evaluator.batch,
      prompts: own.map(({ bytes }) => bytes),
      runs: distinct(own.map(({ run }) => run)).length,
      earlier: history.get(key)?.get(stage) ?? [],
    });
  }
  const prices = await choosePrices(drafts[0]?.spec.prices ?? assize.config.prices, () => stages);
  return estimateOf(stages, prices, isoTime(assize.clock.now()), (times * all.length) / (sample.length || 1));
}

/** The run that an order would open now. */
async function pin(assize: Assize, draft: OrderDraft): Promise<Run> {
  const { store } = assize;
  const [record] = await store.conversations.get([draft.conversation]);
  const number = ((await store.runs.lastNumbers([draft.conversation])).get(draft.conversation) ?? 0) + 1;
  return pinRun(store, assize, { trigger: { by: "hand", request_id: "dry-run" }, ...draft }, { record, number });
}

function withoutReuse(run: Run): Run {
  return { ...run, spec: { ...run.spec, reuse: false, reuseFrom: undefined } };
}

/** Takes a run to its end in memory, with rules answering for every model, and measures what the models would be sent. */
async function promptsOf({ store, folds, judges }: Assize, run: Run): Promise<Prompt[]> {
  const judge = judges.get(run.spec.type);
  if (!judge || evaluatorsOf(run.spec).every(({ kind }) => kind === "rules")) return [];
  const conversation = await folds.at(store, run.conversation, run, run.spec.hiding);
  const defined = new Map(judge.stages(run.spec.options).map((stage) => [stage.name, stage]));
  const stages: StageRecord[] = [];
  const calls = new Map<string, Call>();
  const prompts: Prompt[] = [];
  /** The last question that rules could not answer. */
  let unanswered: Question | undefined;

  function prepare(name: string) {
    const [stage, evaluator] = [defined.get(name), run.spec.plan[name]?.evaluator];
    return (
      stage?.ask &&
      evaluator && { run, ask: stage.ask, context: contextOf(run, conversation, stages, stage), evaluator }
    );
  }

  function answer(call: Call): CallOutcome {
    const prepared = prepare(call.stage);
    if (!prepared) return UNANSWERED;
    const { evaluator } = prepared;
    const question = questionOf(prepared, call);
    if (evaluator.kind !== "rules") {
      const share = prompts.some(({ stage }) => stage !== call.stage) ? (prepared.ask.callsAfterModel ?? 1) : 1;
      const last = prompts.at(-1);
      // A call that would not remain joins the one before, which then has its material too.
      if (last?.stage === call.stage && Math.round((call.order + 1) * share) === Math.round(call.order * share))
        last.bytes += byteLength(question.material());
      else
        prompts.push({
          stage: call.stage,
          evaluator,
          bytes: requestBytes(question),
          key: answerKey(prepared, call, question),
        });
    }
    if (question.byRules) return checkAnswer(prepared, call, question.byRules(), { queries: [] });
    unanswered = question;
    return UNANSWERED;
  }

  for (let closed = false; !closed; ) {
    const state = { run, judge, conversation, stages, calls: [...calls.values()] };
    const progress = await advanceReusing(store.answers, state, run.openedAt);
    stages.push(...progress.stages);
    for (const call of progress.calls) calls.set(call.id, call.outcome ? call : end(call, answer(call), run.openedAt));
    closed = progress.closing !== undefined;
  }
  // A stage that waited for such an answer never asked. It is taken to make one call, on as much material.
  for (const { stage, status, calls } of stages) {
    const prepared = status === "failed" && calls.made === 0 && prepare(stage);
    if (!unanswered || !prepared || prepared.evaluator.kind === "rules") continue;
    const instructions = withGuidance(prepared.ask, run.spec.guidance);
    const bytes = requestBytes({ ...unanswered, instructions, answer: prepared.ask.answer });
    prompts.push({ stage, evaluator: prepared.evaluator, bytes, key: `${stage} ${run.head.digest}` });
  }
  return prompts;
}

function requestBytes(question: Question): number {
  const { tools } = question.navigator;
  const declared = sumOf(
    tools,
    ({ name, description, input }) => JSON.stringify([name, description, jsonSchemaOf(input)]).length,
  );
  return byteLength(instructionsOf(question)) + byteLength(question.material()) + declared;
}

/** By stage: what a model took in its latest runs of a judge, beside what a dry run of each would have said. */
async function samplesOf(
  assize: Assize,
  spec: RunSpec,
  evaluator: EvaluatorSettings,
): Promise<Map<string, StageSample[]>> {
  const { runs } = assize.store;
  const isSame = (other: EvaluatorSettings | undefined) =>
    other?.name === evaluator.name && other.model === evaluator.model;
  const latest = await runs.latestAnswered(spec.judge, queueOf(evaluator), EARLIER_RUNS.searched);
  const alike = latest.filter((run) => run.spec.type === spec.type && evaluatorsOf(run.spec).some(isSame));
  const samples = new Map<string, StageSample[]>();
  for (const run of alike.slice(0, EARLIER_RUNS.used)) {
    const prompts = groupBy(await promptsOf(assize, withoutReuse(run)), ({ stage }) => stage);
    for (const { stage, status, cost, reuse } of await runs.stages(run.id)) {
      const { calls: requests, usage, unknown } = sumAmounts([cost ?? [], reuse?.saved ?? []].flat());
      if (status === "failed" || unknown > 0 || !isSame(run.spec.plan[stage]?.evaluator)) continue;
      const sample = { prompts: prompts.get(stage)?.map(({ bytes }) => bytes) ?? [], requests, usage };
      samples.set(stage, [...(samples.get(stage) ?? []), sample]);
    }
  }
  return samples;
}
