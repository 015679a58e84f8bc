import { documentOrder, INPUT_READERS } from "../app/documents.ts";
import type { JudgeChoice } from "../config/judges.ts";
import { Conversation } from "../core/conversation/conversation.ts";
import { AssizeError, issuesText } from "../core/errors.ts";
import { concealValue, SECRETS_ONLY } from "../core/navigation/hiding.ts";
import { answerQuery } from "../core/navigation/navigator.ts";
import type { Context } from "../core/ports/judge.ts";
import type { DocumentRequest } from "../core/ports/judge-input.ts";
import { jsonSchemaOf, kitOf } from "../core/run/answers.ts";
import type { RunRecord } from "../core/run/record.ts";
import { JUDGES } from "../judges/index.ts";
import type { JudgeInputs, JudgeName, JudgeOptions, JudgeResults, JudgeSettings, RunOptions } from "./inputs.ts";

/**
 * Runs any judge once. It rejects with an `AssizeError` for bad input or set-up, and with a `JudgeResponseError` when
 * the model gives nothing usable; only the rubric judge counts that instead, as a reply not graded.
 */
export async function runJudge<Name extends JudgeName>(
  name: Name,
  input: JudgeInputs[Name],
  options: JudgeOptions = {},
): Promise<JudgeResults[Name]> {
  const [compute] = [...JUDGES.values()].flatMap(({ library }) => library?.computed?.get(name) ?? []);
  if (compute) return compute(input) as JudgeResults[Name];
  const { judge, library, request } = requestOf(name, input, options);
  const choice = { name: request.name ?? judge.type, type: judge.type, options: request.options };
  const runs = await judgeDocuments(choice, [request], options);
  return runs.map(library.result)[0] as JudgeResults[Name];
}

/** The judge of a name, and what a caller's input comes to. It is checked, and holds no ground truth. */
function requestOf(name: string, input: object, settings: JudgeSettings) {
  const judges = [...JUDGES.values()];
  const judge = judges.find(({ library }) => library?.names.includes(name));
  if (!judge?.library) {
    const known = judges.flatMap(({ library }) => library?.names ?? []).join(", ");
    throw new AssizeError("bad_usage", `"${name}" is not a judge that asks a model. Known: ${known}.`);
  }
  return { judge, library: judge.library, request: judge.library.request(name, input, settings, INPUT_READERS) };
}

/** Judges documents side by side, through the same consumers as any other run, and gives the runs in the same order. */
export async function judgeDocuments(
  judge: JudgeChoice,
  documents: readonly Pick<DocumentRequest, "document" | "title">[],
  options: RunOptions,
): Promise<RunRecord[]> {
  // Loaded only now, so that a program which only sends rounds loads no database.
  const { openForLibrary } = await import("../app/open.ts");
  const { runByHand } = await import("../app/run-by-hand.ts");
  options.signal?.throwIfAborted();
  const { assize, evaluator } = await openForLibrary(options);
  try {
    const spec = assize.specs.resolve(judge, { evaluator, reuse: options.reuse });
    const drafts = documents.map(({ document, title }) => documentOrder(spec, document, title));
    const runs: RunRecord[] = [];
    for await (const run of runByHand(assize, drafts, { signal: options.signal })) {
      if (run instanceof AssizeError) throw run;
      runs.push(run);
    }
    return runs;
  } finally {
    await assize.close();
  }
}

/** One call of a judge, for another harness to put to a model. */
export interface RenderedPrompt {
  /** The fixed text: the system prompt. */
  instructions: string;
  /** What is judged: the user message. */
  material: string;
  /** The JSON Schema of the answer. */
  schema: Record<string, unknown>;
  /** The tools that reach what the material leaves out. There are none if it leaves out nothing. */
  tools: { name: string; description: string; schema: Record<string, unknown>; call(input: unknown): string }[];
  /** Changes whenever the instructions or the schema do. */
  version: string;
}

/** The first call that `runJudge` would make with this input, with its secrets masked. No model is asked. */
export function renderPrompt<Name extends Exclude<JudgeName, "selection_summary">>(
  name: Name,
  input: JudgeInputs[Name],
  settings: JudgeSettings = {},
): RenderedPrompt {
  const { judge, request } = requestOf(name, input, settings);
  const options = judge.options.safeParse(request.options);
  if (options.error) throw new AssizeError("bad_usage", `the ${name} judge cannot run: ${issuesText(options.error)}`);
  const [stage] = judge.stages(options.data);
  // These judges price nothing and cut no stage into calls, so they read neither prices nor limits.
  const context = {
    conversation: new Conversation("", []),
    document: concealValue(request.document, SECRETS_ONLY),
    options: options.data,
    stages: [],
  } as unknown as Context;
  const next = stage?.step(context, []);
  const [call] = next && "calls" in next ? next.calls : [];
  if (!stage?.ask || !call) throw new AssizeError("bad_input", "there is nothing to judge in this input.");
  const { ask } = stage;
  const tools = ask.tools?.(context, call.task) ?? [];
  return {
    instructions: ask.instructions,
    material: ask.material(context, call.task),
    schema: jsonSchemaOf(ask.answer),
    tools: tools.map(({ name, description, input }) => ({
      name,
      description,
      schema: jsonSchemaOf(input),
      call: (query) => answerQuery(tools, name, query),
    })),
    version: kitOf(ask),
  };
}
