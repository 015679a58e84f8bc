import { sumOf } from "../core/collections.ts";
import type { Attributes } from "../core/conversation/round.ts";
import { type Fields, idOf, isObject } from "../core/json.ts";
import { LIMITS, limitText } from "../core/limits.ts";
import type { Found, InputFile, Reader } from "./reader.ts";

/** Files that belong together, being read. Records may be given in any number of sittings, to the same effect. */
export interface Log {
  /** What takes the records of one of the files, in order. */
  open(file: InputFile): (record: Fields, line: number) => void;
  /** The rounds of all that was read since the last time. */
  take(): Found[];
}

/** What a log's first records say of it. */
export interface LogHead {
  /** The session that the file records. */
  session: string;
  /** Another session whose files this one's are read with, such as the one that started it. */
  joins?: string | undefined;
  /** Whether the file is a sub-agent's. */
  child: boolean;
  /** The folder that the agent worked in. */
  cwd: string | undefined;
}

/** A format that an agent appends to as it works, and that can therefore be followed. */
export interface LogFormat extends Omit<Reader, "read"> {
  /** Nothing, if the file does not yet say whose it is. */
  headOf(file: InputFile): LogHead | undefined;
  start(): Log;
}

/** A file with its head. */
export interface LogFile {
  file: InputFile;
  head: LogHead;
}

/** A reader of files that can also be followed. */
export type LogReader = Reader & LogFormat;

/** Whether a reader's files can be followed by offset. */
export function isLogReader(reader: Reader): reader is LogReader {
  return "start" in reader;
}

/** The reader of a log format. It holds one family of files at a time. */
export function logReader(format: LogFormat): LogReader {
  function families(files: readonly InputFile[]): LogFile[][] {
    const known = files.flatMap((file) => {
      const head = format.headOf(file);
      return head ? [{ file, head }] : [];
    });
    return [...familiesOf(known).values()];
  }
  return {
    ...format,
    groups: (files) => families(files).map((family) => family.map(({ file }) => file)),
    *read(files) {
      for (const family of families(files)) {
        if (!withinLimit(family)) continue;
        const log = format.start();
        for (const { file } of family) {
          const take = log.open(file);
          for (const { value, line } of file.entries()) if (isObject(value)) take(value, line);
        }
        yield* log.take();
      }
    },
  };
}

/** Files by the session that they all go back to, parents before their children. */
export function familiesOf<T extends LogFile>(files: readonly T[]): Map<string, T[]> {
  const joined = new Map(files.flatMap(({ head }) => (head.joins ? [[head.session, head.joins] as const] : [])));
  const present = new Set(files.map(({ head }) => head.session));
  const lineage = (session: string): string[] => {
    const line = new Set([session]);
    for (const member of line) {
      const parent = joined.get(member);
      if (parent !== undefined && present.has(parent)) line.add(parent);
    }
    return [...line];
  };
  const families = new Map<string, T[]>();
  const placed = files.map((member) => ({ member, line: lineage(member.head.session) }));
  const rank = ({ member, line }: (typeof placed)[number]): number => line.length * 2 + Number(member.head.child);
  for (const { line } of placed) families.set(String(line.at(-1)), []);
  for (const { member, line } of placed.sort((a, b) => rank(a) - rank(b)))
    families.get(String(line.at(-1)))?.push(member);
  return families;
}

/** Whether a family may be read. If not, that is reported. */
export function withinLimit(family: readonly LogFile[]): boolean {
  if (sumOf(family, ({ file }) => file.size) <= LIMITS.conversationBytes) return true;
  family[0]?.file.report(
    undefined,
    `the conversation is larger than the limit of ${limitText(LIMITS.conversationBytes)}`,
  );
  return false;
}

/** The attribute that files a conversation under the last name of its working folder. */
export function projectOf(cwd: string | undefined): Attributes {
  const project = idOf(cwd?.split(/[\\/]/).findLast(Boolean));
  return project ? { project } : {};
}
