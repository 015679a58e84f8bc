import { dirname, join } from "node:path";
import { z } from "zod";
import { readYaml } from "../config/files.ts";
import { messageIndexOf } from "../core/agreement/localisation.ts";
import { groupBy, sumOf } from "../core/collections.ts";
import type { RecordedStep } from "../core/conversation/round.ts";
import { derivedId } from "../core/digest.ts";
import { byteLength } from "../core/text.ts";
import { problemAt } from "./input-file.ts";
import { readPaths } from "./read.ts";
import type { Found, Problem } from "./reader.ts";

const Place = z.object({
  file: z.string(),
  /** Picks one conversation of a file that holds several. */
  selector: z.record(z.string(), z.union([z.string(), z.number()])).nullish(),
});
type Place = z.infer<typeof Place>;

/** Whether a conversation's task was done. */
export const OutcomeLabel = Place.extend({ passed: z.boolean() });

/** The message at which a failed conversation went wrong, according to one set of labels. */
export const FailureLabel = Place.extend({
  set: z.string(),
  messageIndex: z.int().nonnegative(),
  agent: z.string().nullish(),
});

export interface LabelledConversation<Label> {
  id: string;
  /** Its file and selector. */
  name: string;
  /** Its folder or, if its file holds several, its file. */
  source: string;
  labels: Label[];
  /** Its steps, with nothing that says where they are from: even a file's name may give the outcome away. */
  blind: Found;
  /** The size of its steps as JSON, without its system prompt. */
  bytes: number;
  messages: number;
  /** By the index of a message: its speaker's name or, if it has none, its role. */
  speakers: ReadonlyMap<number | undefined, string>;
}

/** The conversations that a folder's `labels.json` speaks of. A label that fits none, or several, loses no other. */
export async function readLabelled<Label extends Place>(
  folder: string,
  label: z.ZodType<Label>,
  report: (problem: Problem) => void,
): Promise<LabelledConversation<Label>[]> {
  const index = join(folder, "labels.json");
  const labelled: LabelledConversation<Label>[] = [];
  for (const [file, inFile] of groupBy(readYaml(index, z.array(label)).value, ({ file }) => file)) {
    const found: Found[] = [];
    for await (const read of readPaths([join(folder, file)])) {
      if (read.type === "problem") report(read);
      else found.push(read);
    }
    for (const [name, labels] of groupBy(inFile, nameOf)) {
      const selector = Object.entries(labels[0]?.selector ?? {});
      const fitting = found.filter(({ rounds: [first] }) =>
        selector.every(([key, value]) => first?.attributes?.[key] === String(value)),
      );
      const [only] = fitting;
      if (only && fitting.length === 1)
        labelled.push({ name, source: selector.length > 0 ? file : dirname(file), labels, ...blinded(only) });
      else report(problemAt(index, undefined, `${name} names ${fitting.length} conversations, and must name one`));
    }
  }
  return labelled;
}

function nameOf({ file, selector }: Place): string {
  return [file, ...Object.entries(selector ?? {}).map(([key, value]) => `${key}=${value}`)].join(" ");
}

function blinded({
  rounds,
}: Found): Pick<LabelledConversation<never>, "id" | "blind" | "bytes" | "messages" | "speakers"> {
  const steps = rounds.flatMap((round) => round.steps);
  const id = `scored/${derivedId(JSON.stringify(steps)).slice(0, 12)}`;
  const bare = rounds.map(({ v, round, final, steps }) => ({ v, conversation: id, round, final, steps }));
  const speakers = new Map<number | undefined, string>();
  for (const [index, own] of groupBy(steps, (step) => messageIndexOf(step.id)))
    if (index !== undefined) speakers.set(index, speakerOf(own));
  return {
    id,
    blind: { type: "conversation", id, rounds: bare },
    bytes: sumOf(steps, (step) => (step.flags?.includes("system_prompt") ? 0 : byteLength(JSON.stringify(step)))),
    messages: speakers.size,
    speakers,
  };
}

const ROLES: Partial<Record<RecordedStep["kind"], string>> = { input: "user", context: "system", tool_result: "tool" };

function speakerOf(steps: readonly RecordedStep[]): string {
  return steps.find(({ agent }) => agent)?.agent ?? steps.flatMap(({ kind }) => ROLES[kind] ?? [])[0] ?? "assistant";
}
