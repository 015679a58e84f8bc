import { Command } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { examples } from "./examples.ts";

/** The program, and the arguments for it to parse. Only the command that they name is loaded, to keep start-up short. */
export async function programFor(given: readonly string[]): Promise<{ program: Command; args: string[] }> {
  const program = new Command("assize")
    .description("Judges conversations between people and AI agents: what was asked, what was achieved, what it cost.")
    .option("--config <file>", "the configuration (default: assize.yaml, if present)")
    .option("--data <dir>", "where the laptop's store is kept (default: $ASSIZE_DATA, else .assize)")
    .option("--space <name>", "the team's space, on a shared installation (default: default)")
    .option("--json", "print JSON")
    .version(manifest.version, "--version", "print the version")
    .configureHelp({ showGlobalOptions: true })
    .helpCommand(false)
    .exitOverride();
  examples(program, "assize judge ~/.claude/projects", "assize spend --from 7d --by project,model");
  for (const [purpose, commands] of Object.entries(GROUPS))
    for (const [name, { summary }] of Object.entries(commands))
      program.command(name).summary(summary).helpGroup(`${purpose}:`);

  const args = given[0] === "help" ? [...given.slice(1), "--help"] : given;
  const name = args.find(
    (arg, index) => Object.hasOwn(COMMANDS, arg) && !/^--?(config|data|space)$/.test(args[index - 1] ?? ""),
  );
  const command = program.commands.find((candidate) => candidate.name() === name);
  if (command) (await COMMANDS[command.name()]?.load())?.default(command);
  return { program, args: respelt(args, command ? [program, command, ...command.commands] : [program]) };
}

/** asz spells long options with one dash. Only known options are respelt, since a Claude Code folder starts with a dash too. */
function respelt(args: readonly string[], commands: readonly Command[]): string[] {
  const known = new Set(["--help", ...commands.flatMap(({ options }) => options.map(({ long }) => long))]);
  return args.map((arg) => (known.has(`-${arg.split("=")[0]}`) ? `-${arg}` : arg));
}

interface Entry {
  summary: string;
  load(): Promise<{ default(command: Command): void }>;
}

/** The commands by purpose, in the order that help lists them. */
const GROUPS: Record<string, Record<string, Entry>> = {
  "Judge conversations": {
    judge: {
      summary: "say what was asked, whether it was achieved, and what it cost",
      load: () => import("./judge.ts"),
    },
    check: { summary: "say whether conversations meet some criteria", load: () => import("./check.ts") },
    grade: { summary: "grade replies against a rubric", load: () => import("./grade.ts") },
    diagnose: {
      summary: "name the failures in traces by the codes of a taxonomy",
      load: () => import("./diagnose.ts"),
    },
    backfill: { summary: "judge stored conversations by filter and date", load: () => import("./backfill.ts") },
  },
  "Find what fails": {
    list: { summary: "search, filter and list the stored conversations", load: () => import("./list.ts") },
    patterns: {
      summary: "list the recurring causes of failure, and what each costs",
      load: () => import("./patterns.ts"),
    },
    compare: {
      summary: "say whether a release is worse, or set two runs side by side",
      load: () => import("./compare.ts"),
    },
    alerts: { summary: "list the alerts that have fired, and their rules", load: () => import("./alerts.ts") },
    export: {
      summary: "write a table for analytics, conversations or test cases",
      load: () => import("./export.ts"),
    },
  },
  "Count what the agents cost": {
    measure: { summary: "count tokens, money and time, with no model", load: () => import("./measure.ts") },
    spend: { summary: "add up what the agents cost, by team, model or day", load: () => import("./spend.ts") },
    prices: { summary: "show what models cost, and refresh the list prices", load: () => import("./prices.ts") },
  },
  "Check and teach a judge": {
    agreement: {
      summary: "say how far a judge agrees with labels or another evaluator",
      load: () => import("./agreement.ts"),
    },
    align: { summary: "draft a judge's guidance from your labels, and measure it", load: () => import("./align.ts") },
    score: { summary: "score an evaluator on conversations with known outcomes", load: () => import("./score.ts") },
  },
  "Store conversations": {
    import: { summary: "store conversations from files", load: () => import("./import.ts") },
    watch: { summary: "store conversations as their files grow", load: () => import("./watch.ts") },
    forget: { summary: "erase a conversation for good", load: () => import("./forget.ts") },
  },
  "Run it as a service": {
    serve: { summary: "run the consumers and the HTTP server", load: () => import("./serve.ts") },
    status: {
      summary: "show what waits, or why a conversation was or was not judged",
      load: () => import("./status.ts"),
    },
    doctor: { summary: "check the set-up, and say how to fix what fails", load: () => import("./doctor.ts") },
    token: { summary: "make, list and revoke the tokens of spaces", load: () => import("./token.ts") },
    audit: { summary: "say who forgot, replayed or marked what", load: () => import("./audit.ts") },
    "dead-letters": {
      summary: "list and replay messages that could not be handled",
      load: () => import("./dead-letters.ts"),
    },
    push: { summary: "export the runs that are unsent", load: () => import("./push.ts") },
  },
};

/** Every command, by name. */
export const COMMANDS: Record<string, Entry> = Object.assign({}, ...Object.values(GROUPS));
