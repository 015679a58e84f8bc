import { keeper, memoized } from "../../../core/collections.ts";
import type { Conversation } from "../../../core/conversation/conversation.ts";
import { conversationTools, readingTools } from "../../../core/navigation/tools.ts";
import type { Stage } from "../../../core/ports/judge.ts";
import { byteLength } from "../../../core/text.ts";
import { ledgerStage } from "../ledger.ts";
import { cut, withReadingGuide } from "../prompts.ts";
import { targetsRead } from "../rules/kept.ts";
import { targetsByRules } from "../rules/targets.ts";
import { type ConversationOptions, type Judging, judgedTalks } from "../scope.ts";
import { type Catalogue, type KnownTarget, TargetsAnswer, type TargetsTask } from "./answer.ts";
import { checkScan, type ScanResult } from "./check.ts";
import type { TargetsFrame } from "./frames.ts";
import { gather } from "./gather.ts";
import { goalLine, scanMaterial, talkRows, targetLines } from "./material.ts";
import instructions from "./targets.md";

/** What the first call of the scan starts from. */
const EMPTY_CATALOGUE: Catalogue = { targets: [], goals: [], made: { targets: 0, goals: 0 } };

const numberOf = ({ id }: { id: string }): number => Number(id.slice(1));
const isOpen = (target: KnownTarget): boolean => target.status === "open";

/**
 * The catalogue after one call, in at most so many bytes. Open targets are kept longest, and then the most recently
 * touched. Beyond the first half of the room an ended target goes without its criteria, so that more can be named.
 */
function nextCatalogue(before: Catalogue, scanned: ScanResult, stateBytes: number): Catalogue {
  const changed = scanned.targets.map(({ known }) => known);
  const targets = new Map([...before.targets, ...changed].map((target) => [target.id, target]));
  const goals = new Map([...before.goals, ...scanned.goals].map((goal) => [goal.id, goal]));
  const kept: KnownTarget[] = [];
  const keptGoals = new Set<string | undefined>();
  const goalBytes = (id: string | undefined): number => {
    const goal = id === undefined || keptGoals.has(id) ? undefined : goals.get(id);
    return goal ? byteLength(goalLine(goal)) + 1 : 0;
  };

  const current = scanned.inputs.flatMap(({ relations }) => relations.flatMap(({ goal }) => goal ?? [])).at(-1);
  let spent = goalBytes(current);
  keptGoals.add(current);
  const byWorth = [...targets.values()].sort((a, b) => Number(isOpen(b)) - Number(isOpen(a)) || b.touched - a.touched);
  for (const target of byWorth) {
    const weigh = (form: KnownTarget): number => byteLength(targetLines(form)) + 1 + goalBytes(form.goal);
    const whole = spent + weigh(target) <= (isOpen(target) ? stateBytes : stateBytes / 2);
    const form = whole ? target : { ...target, criteria: [] };
    spent += weigh(form);
    if (spent > stateBytes) break;
    kept.push(form);
    keptGoals.add(form.goal);
  }
  return {
    targets: kept.sort((a, b) => numberOf(a) - numberOf(b)),
    goals: [...goals.values()].filter(({ id }) => keptGoals.has(id)),
    made: scanned.made,
  };
}

const talksOf = (conversation: Conversation, task: TargetsTask) =>
  task.talks.flatMap((id) => conversation.talk(id) ?? []);

const cutsOf = memoized((_conversation: Conversation) => new Map<string, ReturnType<typeof cutTalks>>());

const keptCatalogue = keeper<Catalogue>();
const keptBytes = keeper<number>();

function cutTalks(context: Judging) {
  const rowsOf = talkRows(context.conversation);
  const talks = judgedTalks(context).map((talk) => ({
    id: talk.id,
    bytes: keptBytes([talk], () => byteLength(rowsOf(talk))),
  }));
  return cut(context.limits, talks);
}

/** The scan's calls. Each of its steps gets a new context, so they are kept by what they depend on. */
function scanOf(context: Judging): ReturnType<typeof cutTalks> {
  const cuts = cutsOf(context.conversation);
  const key = JSON.stringify([context.limits, context.window]);
  const scan = cuts.get(key) ?? cutTalks(context);
  cuts.set(key, scan);
  return scan;
}

/** Finds the targets and goals in a scan: each call reads the next talks, with the catalogue that the last one left. */
export const targetsStage: Stage<ConversationOptions, TargetsFrame, TargetsTask, TargetsAnswer, ScanResult> = {
  name: "targets",
  needs: [ledgerStage],
  ask: {
    instructions: withReadingGuide(instructions),
    answer: TargetsAnswer,
    repair: true,
    byRules: targetsByRules,
    rulesRead: targetsRead,
    material: (context, task) => scanMaterial(context, talksOf(context.conversation, task), task.catalogue),
    // Nothing is inlined: the material holds the person's words, and a small model takes any more steps for inputs.
    tools: ({ conversation }, task) =>
      readingTools(conversationTools(conversation, talksOf(conversation, task))).map(
        ({ inlined: _inlined, ...tool }) => tool,
      ),
    check: ({ conversation }, task, answer, { doubt }) => checkScan(conversation, task, answer, doubt),
  },
  step(context, ended) {
    const { mode, chunks } = scanOf(context);
    const last = ended.at(-1);
    if (last && !last.ok) return { frames: [], failed: true, mode };
    const talks = chunks[ended.length]?.map(({ id }) => id) ?? [];
    const [key] = talks;
    if (key !== undefined && (last || judgedTalks(context).some((talk) => talk.inputs.length > 0))) {
      const { stateBytes } = context.limits;
      const catalogue = last
        ? keptCatalogue([last.value, stateBytes], () => nextCatalogue(last.task.catalogue, last.value, stateBytes))
        : EMPTY_CATALOGUE;
      return { calls: [{ key, task: { talks, catalogue } }] };
    }
    const { inputs, targets, goals } = gather(
      ended.flatMap((call) => (call.ok ? call.value : [])),
      (talk) => context.conversation.talk(talk)?.rewound === true,
    );
    const coverage = {
      inputs: inputs.length,
      inputs_read: inputs.filter(({ actions }) => actions.some(({ action }) => action !== "unknown")).length,
      targets: targets.length,
      goals: goals.length,
      unplaced: targets.filter(({ goal }) => !goal).length,
    };
    return { frames: [...inputs, ...targets, ...goals], mode, coverage };
  },
};
