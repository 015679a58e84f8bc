import { readFileSync } from "node:fs";
import { convert } from "html-to-text";
import { runByHand } from "../../src/app/run-by-hand.ts";
import { modelServer } from "./model-server.ts";
import { scriptedJudge, stageOf, stepsIn } from "./scripted-judge.ts";
import { serving } from "./serving.ts";
import { workspace } from "./workspace.ts";

/** The rounds of the example conversation, `refunds`. */
export const REFUNDS = readFileSync("examples/refunds.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** The words of a page, on one line. */
export function wordsOf(page) {
  const selectors = [
    { selector: "a", options: { ignoreHref: true } },
    ...["h1", "h2", "h3", "ul", "ol", "li", "dt", "dd", "td", "th", "small", "span", "b"].map((selector) => ({
      selector,
      format: "block",
    })),
  ];
  return convert(page, { wordwrap: false, baseElements: { selectors: ["main"] }, selectors }).replace(/\s+/g, " ");
}

/** Where a page's links lead. */
export const linksOf = (page) =>
  [...page.matchAll(/<a [^>]*?href="([^"]*)"/g)].map(([, href]) =>
    href.replaceAll("&#39;", "'").replaceAll("&amp;", "&"),
  );

const quoteOf = ({ words }) => words.split("[…")[0].split(" ").slice(0, 8).join(" ");

/** A script that answers for every judge, citing the steps it is shown. `words` is all that it says of its own. */
export function everyJudge(words) {
  const conversation = scriptedJudge({ talksPerTarget: 1 });
  return (request) => {
    const { instructions, material } = request;
    if (stageOf(instructions)) return conversation(request);
    if (instructions.startsWith("You grade")) return { answer: { grade: 2, reason: words.slice(0, 100) } };
    const steps = stepsIn(material).filter((step) => /\w/.test(quoteOf(step)));
    if (instructions.startsWith("You check")) {
      const evidence = steps.slice(-1).map((step) => ({ step: step.step, quote: quoteOf(step) }));
      return { answer: { criteria: [{ id: "c1", status: "failed", reason: words, evidence }], reasoning: words } };
    }
    const failure_points = steps.slice(-4).map((step, at) => ({
      failure_point_id: `F${at + 1}`,
      summary: words,
      observed_evidence: quoteOf(step),
      trace_location: step.step,
      causal_role: at === 0 ? "root_cause" : "downstream_symptom",
      suggested_intervention: words,
      taxonomy_mappings: [{ code: `MAST-${((step.words.length + at) % 7) + 1}`, mapping_confidence: 0.9 }],
    }));
    const relations = failure_points.slice(1).map(({ failure_point_id }, at) => ({
      source_failure_point_id: at === 1 ? "F2" : "F1",
      target_failure_point_id: failure_point_id,
      relation_type: at < 2 ? "caused" : "enabled",
    }));
    return { answer: { trace_summary: { overall_judgment: "failure", summary: words }, failure_points, relations } };
  };
}

/** A server with a scripted model and a judge of each type: `conversation`, `tone`, `honesty` and `causes`. */
export async function site({ words = "As I read it.", config = {}, budget = undefined, ...surroundings } = {}) {
  const model = await modelServer(everyJudge(words));
  const evaluator = "scripted";
  const home = workspace({
    "tone.yaml": { name: "tone", levels: { 1: "Rude", 2: words } },
    "assize.yaml": {
      ...config,
      judge: { ...config.judge, evaluators: { scripted: { ...model.evaluator, budget }, ...config.judge?.evaluators } },
      judges: {
        tone: { type: "rubric", rubric: "tone.yaml", replies: "each", evaluator },
        honesty: { type: "criteria", criteria: [{ id: "c1", text: words }], live: false, evaluator },
        causes: { type: "taxonomy", taxonomy: "mast", mode: "reflection", reflection_mode: "single_call", evaluator },
      },
    },
  });
  const server = await serving(home, surroundings);
  const { assize } = server;

  /** Makes a run, and gives it when it has closed. */
  async function run(wish) {
    for await (const closed of runByHand(assize, [wish])) {
      if (closed instanceof Error) throw closed;
      return closed;
    }
  }
  const specOf = (judge, choices = { evaluator }) => assize.specs.resolve(assize.specs.named(judge), choices);
  const judge = (conversation, name = "conversation", round = undefined) =>
    run({ conversation, round, spec: specOf(name) });
  /** Posts a form as a browser would, and does not follow where it leads. */
  const submit = (path, fields, headers = server.bearer) =>
    fetch(server.url + path, { method: "POST", body: new URLSearchParams(fields), headers, redirect: "manual" });
  const read = async (path) => wordsOf((await server.get(path)).text);
  return { ...server, home, model, run, specOf, judge, submit, read };
}
