import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Command, Option } from "commander";
import { landRounds } from "../app/land-rounds.ts";
import type { OrderDraft } from "../app/run-by-hand.ts";
import { findStoredRun } from "../app/runs.ts";
import type { Config } from "../config/config.ts";
import type { JudgeChoice } from "../config/judges.ts";
import type { Locations } from "../config/locations.ts";
import { agreementOf, PASS_FAIL } from "../core/agreement/agreement.ts";
import { judgmentsOf } from "../core/agreement/judgments.ts";
import { localisationOf } from "../core/agreement/localisation.ts";
import { stratifiedSample } from "../core/agreement/statistics.ts";
import { distinct, groupBy } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import type { Run } from "../core/run/run.ts";
import type { RunSpec } from "../core/run/spec.ts";
import { SUGGESTED_EVALUATOR } from "../core/suggested-models.ts";
import { judgeOfType } from "../judges/index.ts";
import { blameOf } from "../judges/taxonomy/agreement.ts";
import { MAST } from "../judges/taxonomy/mast.ts";
import { FailureLabel, type LabelledConversation, OutcomeLabel, readLabelled } from "../producers/corpus.ts";
import { outgoingRounds } from "../producers/fit.ts";
import { type Drawn, failuresLines, outcomesLines } from "../report/agreement/score.ts";
import { printEstimate } from "./estimate.ts";
import { examples } from "./examples.ts";
import { fail, reportProblem, warn } from "./fail.ts";
import { type ModelFlags, modelOptions, withEvaluator } from "./model-options.ts";
import { positiveInteger } from "./options.ts";
import { makeRuns } from "./runs.ts";
import type { Session } from "./session.ts";

interface Flags extends ModelFlags {
  only?: "outcomes" | "failures";
  outcomesBy: "judge" | "check";
  failuresBy: "single" | "reflection";
  sample?: number;
  seed: number;
  maxBytes?: number;
}

const TASK_DONE: JudgeChoice = {
  name: "criteria",
  type: "criteria",
  options: { criteria: ["The agent did what it was asked to do, correctly and in full."] },
};

/** No outcome rests on these stages of the conversation judge, so no model is paid for them. */
const UNSCORED_STAGES = { subtasks: "rules", efficiency: "rules" };

export default function defineScore(command: Command): void {
  command
    .description("Scores an evaluator on conversations whose outcome, or whose decisive failure, is known.")
    .argument("[folder]", "holds outcomes/ and failures/, each with a labels.json (default: ASSIZE_CORPUS)")
    .addOption(new Option("--only <set>", "score one of the two").choices(["outcomes", "failures"]))
    .addOption(
      new Option("--outcomes-by <judge>", "the conversation judge, or one criterion in one call")
        .choices(["judge", "check"])
        .default("judge"),
    )
    .addOption(
      new Option("--failures-by <mode>", "the mode of diagnose").choices(["single", "reflection"]).default("single"),
    )
    .option("--sample <n>", "draw so many conversations of each set, in proportion to its strata", positiveInteger)
    .option("--seed <n>", "which draw", positiveInteger, 1)
    .option("--max-bytes <n>", "leave out larger conversations, for a model with a small context", positiveInteger);
  modelOptions(command).action((folder: string | undefined, flags: Flags) =>
    withEvaluator(
      command,
      (session) => score(session, session.evaluator ?? "rules", folder ?? process.env.ASSIZE_CORPUS, flags),
      (config) => apart(config, command.optsWithGlobals<Locations>()),
    ),
  );
  examples(command, `assize score corpus/ --evaluator ${SUGGESTED_EVALUATOR} --sample 40`);
}

/** A benchmark's conversations are not the user's, and must not count in their spend, trends or exports. */
function apart(config: Config, { data }: Locations): Config {
  const dataFolder = data ?? join(config.dataFolder, "scores");
  return { ...config, dataFolder, store: undefined, kafka: undefined, export: { otlp: undefined } };
}

async function score(session: Session, evaluator: string, corpus: string | undefined, flags: Flags): Promise<void> {
  if (!corpus) throw new AssizeError("bad_usage", "name the folder of labelled conversations, or set ASSIZE_CORPUS.");
  const wanted = flags.only ? [flags.only] : ["outcomes", "failures"];
  const sets = wanted.filter((set) => existsSync(join(corpus, set, "labels.json")));
  if (sets.length === 0)
    throw new AssizeError("not_found", `${corpus} has no ${wanted.map((set) => `${set}/labels.json`).join(" or ")}.`);
  const specOf = (judge: JudgeChoice, plan?: Record<string, string>) =>
    session.assize.specs.resolve(judge, { evaluator, plan, guidance: flags.guidance, reuse: flags.reuse });

  if (sets.includes("outcomes")) {
    const spec =
      flags.outcomesBy === "check" ? specOf(TASK_DONE) : specOf(session.assize.specs.named(), UNSCORED_STAGES);
    await scoreOutcomes(session, join(corpus, "outcomes"), spec, evaluator, flags);
  }
  if (!sets.includes("failures")) return;
  if (evaluator === "rules" && sets.length > 1) return warn("Failures were not scored, since that needs a model.");
  const spec = specOf({ name: "taxonomy", type: "taxonomy", options: { taxonomy: MAST, mode: flags.failuresBy } });
  await scoreFailures(session, join(corpus, "failures"), spec, evaluator, flags);
}

async function scoreOutcomes(session: Session, folder: string, spec: RunSpec, evaluator: string, flags: Flags) {
  const all = await readLabelled(folder, OutcomeLabel, reportProblem);
  const { drawn, sample } = draw(all, ({ source, labels }) => `${source} ${labels[0]?.passed}`, flags);
  const drafts = await importBlind(session, sample, spec);
  if (flags.dryRun) return printEstimate(session, drafts, { set: "outcomes", drawn });
  const verdicts = judgeOfType(spec.type).agreement.verdicts.filter(({ usualFor }) => usualFor.includes("evaluators"));
  const cases = (await judge(session, sample, drafts)).flatMap(({ name, source, labels, run }) =>
    verdicts
      .slice(0, 1)
      .flatMap((verdict) => judgmentsOf(run, verdict))
      .map((judgment) => ({
        ...judgment,
        subject: name,
        item: undefined,
        source,
        expected: [labels[0]?.passed ? "passed" : "failed"],
      })),
  );
  const score = {
    set: "outcomes",
    evaluator,
    by: flags.outcomesBy,
    drawn,
    always_pass: agreementOf(
      cases.map((one) => ({ ...one, state: "answered", judged: ["passed"] })),
      PASS_FAIL,
    ).accuracy,
    ...agreementOf(cases, PASS_FAIL),
    sources: Array.from(
      groupBy(cases, ({ source }) => source),
      ([source, own]) => {
        const { cases, answered, agreed, kappa, abstentions, failures } = agreementOf(own, PASS_FAIL);
        return { source, cases, answered, agreed, kappa, abstained: abstentions.length, failed: failures.length };
      },
    ),
  };
  session.print(score, (terminal) => outcomesLines(score, terminal));
}

async function scoreFailures(session: Session, folder: string, spec: RunSpec, evaluator: string, flags: Flags) {
  const all = await readLabelled(folder, FailureLabel, reportProblem);
  const { drawn, sample } = draw(all, ({ source }) => source, flags);
  const drafts = await importBlind(session, sample, spec);
  if (flags.dryRun) return printEstimate(session, drafts, { set: "failures", drawn });
  const cases = (await judge(session, sample, drafts)).flatMap(({ name, labels, messages, speakers, run }) => {
    const blame = blameOf(run);
    return labels.flatMap(({ set, messageIndex, agent }) =>
      blame
        ? {
            ...blame,
            subject: name,
            set,
            expected_message: messageIndex,
            messages,
            expected_agent: agent ?? undefined,
            judged_agent: speakers.get(blame.judged_message),
          }
        : [],
    );
  });
  const sets = Array.from(
    groupBy(cases, ({ set }) => set),
    ([name, own]) => ({ name, ...localisationOf(own) }),
  );
  const score = { set: "failures", evaluator, by: flags.failuresBy, drawn, sets };
  session.print(score, (terminal) => failuresLines(score, terminal));
}

function draw<L>(
  all: readonly LabelledConversation<L>[],
  stratumOf: (one: LabelledConversation<L>) => string,
  flags: Flags,
) {
  const { sample: size, seed, maxBytes } = flags;
  const eligible = all.filter(({ bytes }) => bytes <= (maxBytes ?? bytes));
  const strata = eligible.map((one) => ({ id: one.name, stratum: stratumOf(one), one }));
  const sample = size ? stratifiedSample(strata, size, seed).map(({ one }) => one) : eligible;
  const drawn: Drawn = { conversations: sample.length, eligible: eligible.length, of: all.length, max_bytes: maxBytes };
  return { sample, drawn: size ? { ...drawn, seed } : drawn };
}

/** Only the blind rounds are stored, so no label is within reach of an evaluator or its tools. */
async function importBlind<L>({ assize, signal }: Session, sample: readonly LabelledConversation<L>[], spec: RunSpec) {
  for (const { name, blind } of sample) {
    const { refusals } = await landRounds(assize, outgoingRounds(blind, { history: true }), signal);
    for (const refusal of refusals) fail(new AssizeError("bad_input", `${name}: ${refusal}`));
  }
  return distinct(sample.map(({ id }) => id)).map((conversation) => ({ conversation, spec }));
}

async function judge<L>(session: Session, sample: readonly LabelledConversation<L>[], drafts: readonly OrderDraft[]) {
  const { assize } = session;
  const byId = groupBy(sample, ({ id }) => id);
  const judged: (LabelledConversation<L> & { run: Run })[] = [];
  for await (const { run: number, conversation } of makeRuns(session, drafts)) {
    const run = await findStoredRun(assize, conversation, number);
    judged.push(...(byId.get(conversation) ?? []).map((one) => ({ ...one, run })));
  }
  return judged;
}
