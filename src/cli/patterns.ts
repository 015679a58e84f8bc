import { type Command, Option } from "commander";
import { catchUp } from "../app/analytics.ts";
import { editPattern, type PatternEdit, placeFindings } from "../app/catalogue.ts";
import { listPatterns, onlyPattern, type PatternQuery, patternTaxonomy, showPattern } from "../app/patterns.ts";
import { JudgedBy } from "../core/analytics/run-figures.ts";
import { AssizeError, isOutage } from "../core/errors.ts";
import { PATTERN_STATES } from "../core/patterns/pattern.ts";
import { counted } from "../core/text.ts";
import { patternSections } from "../report/patterns.ts";
import { sectionsText } from "../report/sections.ts";
import { jsonLine } from "../report/terminal.ts";
import { dayOptions, daysOf } from "./days.ts";
import { examples } from "./examples.ts";
import { warn } from "./fail.ts";
import { pair, positiveInteger } from "./options.ts";
import { type Session, withSession } from "./session.ts";

interface Options extends PatternQuery {
  all?: true;
  evaluator?: string;
  place: boolean;
}

const MARKINGS = [
  ["mute", "muted", "leave a pattern out of the list, though it is still counted"],
  ["resolve", "resolved", "mark a pattern as fixed; it is reopened if it comes back"],
  ["reopen", "open", "list a muted or resolved pattern again"],
] as const;

export default function definePatterns(command: Command): void {
  command
    .description(
      "Lists the recurring causes of failure, misconduct and waste in the judged conversations, worst first.",
    )
    .argument("[id]", "a pattern to show, with more examples");
  dayOptions(command)
    .option("--where <key=value>", "only conversations with this attribute; repeats", pair)
    .option("--model <name>", "only conversations in which the agent used this model most")
    .addOption(
      new Option("--judged-by <kind>", "whose findings (default: a model's, if there are any)").choices(
        JudgedBy.options,
      ),
    )
    .addOption(
      new Option("--sort <by>", "what makes one worse (default: conversations)").choices(["conversations", "money"]),
    )
    .option("--limit <n>", "how many patterns (default: 20)", positiveInteger)
    .option("--all", "muted and resolved ones too")
    .option(
      "--evaluator <name>",
      "who places new findings (default: judge.plan.patterns, else the model that found them)",
    )
    .option("--no-place", "ask no model: leave new findings waiting")
    .action((id: string | undefined, options: Options) =>
      withSession(command, (session) => list(session, id, options)),
    );

  const editing = (name: string, description: string, example: string, editOf: (second: string) => PatternEdit) => {
    const sub = command.command(name).description(description).argument("<id>", "the pattern");
    examples(sub, `assize patterns ${name} p-3f2a9c0d41${example}`);
    return sub.action((id: string, second: string) =>
      withSession(command, (session) => edit(session, id, editOf(second))),
    );
  };
  editing("rename", "give a pattern a title of your own", ' "No database in CI"', (title) => ({ title })).argument(
    "<title>",
    "its new title",
  );
  editing("merge", "move a pattern into another, for which its id then stands", " p-77b01e5a2c", (mergeInto) => ({
    mergeInto,
  })).argument("<into>", "the pattern that stays");
  for (const [name, state, description] of MARKINGS) editing(name, description, "", () => ({ state }));

  const exporting = command
    .command("export")
    .description("write the patterns that are not muted as a taxonomy for diagnose")
    .action(() => withSession(command, (session) => exportTaxonomy(session, command.opts<Options>())));
  examples(exporting, "assize patterns export > taxonomy.json");
  examples(command, "assize patterns --from 7d --where team=payments", "assize patterns p-3f2a9c0d41");
}

/** With Kafka, `serve` places the findings. A model that cannot be reached keeps nobody from the patterns that there are. */
async function bringUpToDate({ assize, signal }: Session, { place, evaluator, judgedBy }: Options): Promise<void> {
  await catchUp(assize, signal);
  if (!place || judgedBy === "rules" || (assize.cluster && !evaluator)) return;
  const onBatch = (waiting: number, name: string) =>
    warn(`Placing ${counted(waiting, "finding")} in patterns, by ${name}…`);
  try {
    await placeFindings(assize, { evaluator, signal, onBatch });
  } catch (error) {
    if (!(error instanceof AssizeError) || (evaluator && !isOutage(error))) throw error;
    warn(`Some findings could not be placed in patterns: ${error.message} (--evaluator names another model.)`);
  }
}

async function list(session: Session, id: string | undefined, options: Options): Promise<void> {
  const { assize, print } = session;
  const query = { ...options, ...daysOf(options), states: options.all && PATTERN_STATES };
  await bringUpToDate(session, id ? { ...options, place: false } : options);
  const one = id === undefined ? undefined : await showPattern(assize, id, query);
  const found = one ?? (await listPatterns(assize, query));
  print(one ? onlyPattern(one) : found, (terminal) =>
    sectionsText(patternSections(found, one !== undefined, terminal.hint), terminal),
  );
}

async function edit({ assize, print }: Session, id: string, change: PatternEdit): Promise<void> {
  const found = await showPattern(assize, await editPattern(assize, id, change), { examples: 0 });
  print(onlyPattern(found), (terminal) => sectionsText(patternSections(found, true, terminal.hint), terminal));
}

async function exportTaxonomy(session: Session, options: Options): Promise<void> {
  await bringUpToDate(session, options);
  const taxonomy = await patternTaxonomy(session.assize, { ...options, ...daysOf(options) });
  if (taxonomy.codes.length === 0) throw new AssizeError("not_found", "there are no patterns to make a taxonomy of.");
  const codes = taxonomy.codes.map((code) => `  ${jsonLine(code)}`).join(",\n");
  session.print(taxonomy, () => [`{"version":${taxonomy.version},"codes":[`, codes, "]}"]);
}
