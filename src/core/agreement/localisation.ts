import { sumOf } from "../collections.ts";
import type { Judgment } from "./judgments.ts";
import { canonical } from "./spelling.ts";
import { type IntervalEstimate, proportion } from "./statistics.ts";

/** Where a judge says that a failed conversation went wrong, beside where a label says. Messages count from 0. */
export interface Blame extends Judgment {
  expected_message: number;
  /** Absent if the judge blamed no message. */
  judged_message?: number | undefined;
  messages: number;
  /** Who the label blames, if it says, and who spoke in the message that the judge blamed. */
  expected_agent?: string | undefined;
  judged_agent?: string | undefined;
}

/** How often a judge finds the decisive message. Shares are of all labels, so an unanswered one counts as a miss. */
export interface Localisation {
  labels: number;
  /** Answered with a failure, wherever it was put. */
  found: number;
  called_clean: number;
  abstained: number;
  failed: number;
  exact: number;
  within_one: number;
  accuracy: IntervalEstimate | null;
  /** What blaming a message at random would score. */
  chance: number;
  /** Of the labels that name an agent, how many name the one that the judge blamed. Null if none names one. */
  agent: { labels: number; right: number; accuracy: IntervalEstimate | null } | null;
  cases: readonly Blame[];
}

/** The message that a step was read from, in a conversation that was a list of messages. */
export function messageIndexOf(step: string | undefined): number | undefined {
  const [, index] = /^m(\d+)\b/.exec(step ?? "") ?? [];
  return index === undefined ? undefined : Number(index);
}

/** A log may add what an agent was doing, as in `Orchestrator (thought)`, and a label may differ in case. */
const agentName = (name: string): string => canonical(name.replace(/ \(.*\)$/s, ""));

export function localisationOf(cases: readonly Blame[]): Localisation {
  const count = (test: (blame: Blame) => boolean) => cases.filter(test).length;
  const within = (distance: number) =>
    count((one) => one.judged_message !== undefined && Math.abs(one.judged_message - one.expected_message) <= distance);
  const named = count(({ expected_agent }) => expected_agent !== undefined);
  const right = count(
    ({ expected_agent: expected, judged_agent: judged }) =>
      expected !== undefined && judged !== undefined && agentName(expected) === agentName(judged),
  );
  return {
    labels: cases.length,
    found: count(({ judged }) => judged.length > 0),
    called_clean: count(({ state, judged }) => state === "answered" && judged.length === 0),
    abstained: count(({ state }) => state === "abstained"),
    failed: count(({ state }) => state === "failed"),
    exact: within(0),
    within_one: within(1),
    accuracy: proportion(within(0), cases.length),
    chance: sumOf(cases, ({ messages }) => 1 / messages / cases.length),
    agent: named > 0 ? { labels: named, right, accuracy: proportion(right, named) } : null,
    cases,
  };
}
