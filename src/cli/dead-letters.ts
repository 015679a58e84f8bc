import { once } from "node:events";
import { fstatSync } from "node:fs";
import type { Command } from "commander";
import {
  discardLetter,
  findLetter,
  keptText,
  letterIds,
  listLetters,
  partsOfLetter,
  readLetter,
  replayLetter,
} from "../app/dead-letters.ts";
import { AssizeError, isOutage } from "../core/errors.ts";
import { timeText } from "../core/format.ts";
import { unquoted } from "../core/json.ts";
import { LIMITS } from "../core/limits.ts";
import { concealValue, type Hiding } from "../core/navigation/hiding.ts";
import { counted } from "../core/text.ts";
import { sizeText } from "../producers/content.ts";
import { plain } from "../report/terminal.ts";
import { examples } from "./examples.ts";
import { fail } from "./fail.ts";
import { positiveInteger } from "./options.ts";
import { type Session, withSession } from "./session.ts";

const ID_SHOWN = 12;

/** What may be done to dead letters. */
const ACTIONS = {
  replay: { summary: "put messages back on their topics, for `serve` to handle", done: "Replayed", act: replayLetter },
  discard: { summary: "delete dead letters", done: "Discarded", act: discardLetter },
};

export default function defineDeadLetters(command: Command): void {
  command.description("Lists, shows, replays and discards the messages that could not be handled.");
  const listing = command
    .command("list", { isDefault: true })
    .description("list them with their reasons, the oldest first")
    .option("--limit <n>", "no more than this many", positiveInteger, 50)
    .action(({ limit }: { limit: number }) => withSession(command, (session) => list(session, limit)));
  examples(listing, "assize dead-letters list --limit 10");
  const showing = command
    .command("show")
    .description("print one message: to a file as it came, and elsewhere masked")
    .argument("<id>", "a dead letter's id or the start of it")
    .option("--raw", "do not mask its secrets")
    .action((id: string, { raw = false }: { raw?: boolean }) =>
      withSession(command, (session) => show(session, id, raw)),
    );
  examples(showing, "assize dead-letters show 3f2a > round.json");
  for (const [name, action] of Object.entries(ACTIONS)) {
    const acting = command
      .command(name)
      .description(action.summary)
      .argument("[id...]", "a dead letter's id or the start of it")
      .option("--all", "every dead letter")
      .action((names: string[], { all = false }: { all?: boolean }) => {
        if (all === names.length > 0) throw new AssizeError("bad_usage", `${name} takes either ids or --all.`);
        return withSession(command, (session) => apply(session, action, names));
      });
    examples(acting, `assize dead-letters ${name} 3f2a`, `assize dead-letters ${name} --all`);
  }
  examples(
    command,
    "assize dead-letters",
    "assize dead-letters show 3f2a > round.json",
    "assize dead-letters replay --all",
  );
}

async function list({ assize, print }: Session, limit: number): Promise<void> {
  const { letters, total } = await listLetters(assize, limit);
  print({ dead_letters: letters, total }, (terminal) => [
    ...letters.flatMap((letter) => {
      const { id, time, topic, key = "no key", size, reason } = letter;
      const facts = [id.slice(0, ID_SHOWN), timeText(time), plain(topic), sizeText(size), plain(key)];
      const notes = [plain(reason), keptText(letter)].flatMap((note) => (note ? terminal.wrap(note, "  ") : []));
      return [terminal.fit(facts.join("  "), terminal.width), ...notes];
    }),
    ...(total === 0 ? ["There are no dead letters."] : []),
    ...(total > limit ? [`And ${total - limit} more; --limit shows them.`] : []),
  ]);
}

/**
 * A file gets the very bytes, to be mended and sent again. Whatever else may be read by someone gets them masked, and a
 * terminal only what it would not obey.
 */
async function show({ assize, json, print }: Session, name: string, raw: boolean): Promise<void> {
  const letter = await findLetter(assize, name);
  const { wholeBytes, startBytes } = LIMITS.deadLetter;
  const note = keptText(letter);
  if (note) process.stderr.write(`${note}\n`);
  function masked(given: Buffer): Buffer {
    const text = given.toString();
    const shown = concealMessage(text, assize.config.judge);
    if (shown === text) return given;
    process.stderr.write("Its secrets are masked. --raw gives the exact bytes.\n");
    return Buffer.from(shown);
  }
  if (!json && !process.stdout.isTTY) {
    const isExact = raw || fstatSync(process.stdout.fd).isFile();
    for await (const part of partsOfLetter(assize, letter))
      if (!process.stdout.write(isExact ? part : masked(part))) await once(process.stdout, "drain");
    return;
  }
  const isLarge = (letter.kept ?? letter.size) > wholeBytes;
  if (isLarge) process.stderr.write("Only its start is shown. Redirect it to a file, without --json, for all of it.\n");
  const given = await readLetter(assize, letter, isLarge ? startBytes : wholeBytes);
  const bytes = raw ? given : masked(given);
  const shown = { ...letter, ...(isLarge && { kept: given.length }), bytes: bytes.toString("base64") };
  print(shown, () => [plain(bytes.toString())]);
}

/** As JSON where it is that, since an escape can hide a secret's shape. One that is past the limits is only text. */
function concealMessage(text: string, hiding: Hiding): string {
  const json = unquoted(text);
  const masked = concealValue(json, hiding);
  if (masked === json) return text;
  return typeof masked === "string" ? masked : JSON.stringify(masked);
}

async function apply(
  { assize, print }: Session,
  { act, done }: (typeof ACTIONS)[keyof typeof ACTIONS],
  names: readonly string[],
): Promise<void> {
  const ids: string[] = [];
  for (const name of names.length > 0 ? names : await letterIds(assize)) {
    try {
      const letter = await findLetter(assize, name);
      await act(assize, letter);
      ids.push(letter.id);
    } catch (error) {
      if (isOutage(error)) throw error;
      fail(error);
    }
  }
  print({ [done.toLowerCase()]: ids }, () => [`${done} ${counted(ids.length, "dead letter")}.`]);
}
