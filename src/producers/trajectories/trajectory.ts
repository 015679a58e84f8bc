import { basename } from "node:path";
import type { RecordedStep } from "../../core/conversation/round.ts";
import { digestOf } from "../../core/digest.ts";
import { type Fields, idOf, isObject } from "../../core/json.ts";
import { ConversationDraft } from "../draft.ts";
import type { InputFile, Reader } from "../reader.ts";

/** One run of a benchmark's task. */
export interface Trajectory {
  /** What the benchmark calls it. */
  name: string;
  /** What tells it from other runs of that name. By default, all its steps. */
  identity?: unknown;
  /** What its labels are joined by. They become attributes. */
  keys: Record<string, unknown>;
  /** Whether the run goes on in another file. */
  continues?: boolean;
  steps: readonly RecordedStep[];
}

/** A format with one run in each record. Only what `convert` picks reaches a round, which keeps ground truth out. */
export interface TrajectoryFormat extends Pick<Reader, "name" | "keepsBeside"> {
  /** The `format` attribute. */
  format: string;
  recognises(record: Fields): boolean;
  convert(record: Fields, file: InputFile): Trajectory;
}

/** ATIF goes on in `trajectory.cont-1.json`, which path order puts before `trajectory.json`. */
function inOrder(files: readonly InputFile[]): InputFile[] {
  const part = ({ path }: InputFile): number => Number(/\.cont-(\d+)\.\w+$/.exec(path)?.[1] ?? 0);
  return files.toSorted((a, b) => part(a) - part(b));
}

export function trajectoryReader({ format, recognises, convert, ...about }: TrajectoryFormat): Reader {
  const isRun = (value: unknown): value is Fields => isObject(value) && recognises(value);
  return {
    ...about,
    recognises: isRun,
    groups: (files) => inOrder(files).map((file) => [file]),
    *read(files) {
      for (const file of inOrder(files)) {
        for (const { value, line } of file.entries()) {
          if (!isRun(value)) {
            file.report(line, `not a ${about.name} record, as others in this file are`);
            continue;
          }
          const { name, steps, identity = steps, keys, continues } = convert(value, file);
          const attributes = Object.entries({ format, file: basename(file.path), ...keys }).flatMap(([key, given]) => {
            const text = idOf(given);
            return text === undefined ? [] : [[key, text] as const];
          });
          const draft = new ConversationDraft(
            `${idOf(name)}@${digestOf(identity).slice(0, 8)}`,
            Object.fromEntries(attributes),
          );
          for (const step of steps) draft.add(step);
          const [found] = draft.take();
          const last = found?.rounds.at(-1);
          if (last && !continues) last.final = true;
          if (found) yield { ...found, matching: { steps: "named" } };
          else file.report(line, "the run has no messages", "warning");
        }
      }
    },
  };
}
