import { type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import { type BackfillSelection, type DailyEstimate, estimatePolicy, lotsOf, planBackfill } from "../app/backfill.ts";
import { estimateRuns } from "../app/estimate.ts";
import type { Assize } from "../app/open.ts";
import { judgedBeforeStop } from "../app/resume.ts";
import { Duration } from "../config/duration.ts";
import { groupBy } from "../core/collections.ts";
import { AssizeError, isOutage } from "../core/errors.ts";
import { counted } from "../core/text.ts";
import { sizeText } from "../producers/content.ts";
import type { Terminal } from "../report/terminal.ts";
import { dryRunOption, estimateLines } from "./estimate.ts";
import { examples } from "./examples.ts";
import { fail } from "./fail.ts";
import { pair, positiveInteger } from "./options.ts";
import { makeRuns } from "./runs.ts";
import { type Session, withSession } from "./session.ts";

interface Options extends Pick<BackfillSelection, "policy" | "since" | "until" | "limit"> {
  judge?: string;
  evaluator?: string;
  where?: [key: string, value: string][];
  dryRun?: true;
}

export default function defineBackfill(command: Command): void {
  command
    .description(
      "Judges stored conversations at their newest round, except those already judged there in the same way.",
    )
    .addOption(
      new Option("--policy <name>", "use this policy's judge, filter and sample").conflicts(["judge", "evaluator"]),
    )
    .option("--judge <name>", "conversation (the default), or a name under judges")
    .option("--evaluator <name>", "who answers every stage")
    .option("--where <key=value>", "only conversations with this attribute; repeats", attribute)
    .option("--since <when>", "last active from this date or time, or this long ago (7d)", (text) =>
      moment(text, "00:00"),
    )
    .option("--until <when>", "last active up to this date or time, or this long ago", (text) => moment(text, "24:00"))
    .option("--limit <n>", "no more than this many, the most recently changed first", positiveInteger)
    .addOption(dryRunOption())
    .action((options: Options) => withSession(command, (session) => backfill(session, options)));
  examples(
    command,
    "assize backfill --policy growth --since 2026-10-01 --dry-run",
    "assize backfill --where team=payments --since 7d --evaluator haiku",
  );
}

async function backfill(session: Session, options: Options): Promise<void> {
  const { assize, print } = session;
  // What it judged before a stop counts towards its limit, or each stop would have it pay for more.
  const limit = options.limit && options.limit - (await judgedBeforeStop(assize, session.commandId));
  const plan = await planBackfill(assize, selectionOf(assize, { ...options, limit }));
  const { orders, rounds, bytes, judged } = plan;
  const size = { conversations: orders.length, rounds, bytes, already_judged: judged };
  const what = `${counted(orders.length, "conversation")} (${counted(rounds, "round")}, ${sizeText(bytes)})`;
  const skipped = judged > 0 ? [`Left out ${judged} already judged this way.`] : [];
  if (options.dryRun) {
    const { signal } = session;
    const estimate = await estimateRuns(assize, orders, { signal, onError: fail });
    const policy = assize.policies.find(({ name }) => name === options.policy);
    const perDay = policy && (await estimatePolicy(assize, policy, signal));
    return print({ dry_run: true, ...size, estimate, per_day: perDay }, (terminal) => [
      `Would judge ${what}.`,
      ...skipped,
      ...estimateLines(estimate, terminal),
      ...(perDay ? perDayLines(perDay, terminal) : []),
    ]);
  }

  const runs = { complete: 0, partial: 0, failed: 0 };
  const deferred: AssizeError[] = [];
  const onError = (error: AssizeError) => (isOutage(error) ? deferred.push(error) : fail(error));
  for (const lot of lotsOf(plan)) {
    for await (const { status } of makeRuns(session, lot, onError)) if (status !== "open") runs[status]++;
  }
  const ended = Object.entries(runs).flatMap(([status, count]) => (count > 0 ? `${count} ${status}` : []));
  const [first] = deferred;
  const waits = first
    ? [`The deferred runs wait because ${first.message}. \`assize serve\` then takes them up, as does this command.`]
    : [];
  if (first) ended.push(`${deferred.length} deferred`);
  print({ dry_run: false, ...size, runs, deferred: deferred.length }, () => [
    orders.length > 0
      ? `${first ? "Asked for" : "Judged"} ${what}: ${ended.join(", ")}.`
      : "There is nothing to judge.",
    ...waits,
    ...skipped,
  ]);
}

function perDayLines(perDay: DailyEstimate, terminal: Terminal): string[] {
  const traffic = `the traffic of the last ${counted(Math.round(perDay.days), "day")}`;
  if (perDay.runs === 0) return ["", `The policy would have made no run on ${traffic}.`];
  return [
    "",
    `The policy would make ${counted(perDay.runs, "run")} a day, at ${traffic}:`,
    ...estimateLines(perDay, terminal),
  ];
}

function selectionOf(
  { specs, policies }: Assize,
  { judge, evaluator, where = [], ...options }: Options,
): BackfillSelection {
  const policy = policies.find(({ name }) => name === options.policy);
  if (options.policy !== undefined && !policy) {
    const known = policies.map(({ name }) => name).join(", ") || "none";
    throw new AssizeError("bad_usage", `"${options.policy}" is not a policy. Known: ${known}.`);
  }
  const byKey = [...groupBy(where, ([key]) => key)].map(([key, pairs]) => [key, pairs.map(([, value]) => value)]);
  return {
    ...options,
    spec: policy?.spec ?? specs.resolve(specs.named(judge), { evaluator }),
    filters: [{ where: Object.fromEntries(byKey), sample: 1 }, ...(policy ? [policy] : [])],
  };
}

function attribute(text: string, earlier: Options["where"] = []): Options["where"] {
  return [...earlier, ...Object.entries(pair(text))];
}

/** A date alone stands for one edge of that day, in the local zone, so that both bounds take in their own day. */
function moment(text: string, edge: "00:00" | "24:00"): number {
  if (z.iso.date().safeParse(text).success) return Date.parse(`${text}T${edge}`);
  const time = text.replace(" ", "T");
  if (z.iso.datetime({ offset: true, local: true }).safeParse(time).success) return Date.parse(time);
  const ago = Duration.safeParse(text).data;
  if (ago === undefined) throw new InvalidArgumentError("It must be like 2026-10-19, 2026-10-19T14:00:00Z or 7d.");
  return Date.now() - ago;
}
