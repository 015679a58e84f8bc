import type { Command } from "commander";
import { push } from "../app/exporters.ts";
import { settingsOf } from "../app/spaces.ts";
import { AssizeError } from "../core/errors.ts";
import { counted } from "../core/text.ts";
import { examples } from "./examples.ts";
import { type Session, withSession } from "./session.ts";

export default function definePush(command: Command): void {
  command
    .description("Sends the closed runs that the OTLP receiver does not have yet, those that it once refused too.")
    .action(() => withSession(command, pushAll, "fatal"));
  examples(command, "assize push");
}

async function pushAll({ assize, signal, print }: Session): Promise<void> {
  const pushed = await push(assize, signal);
  const { sent, unsent, causes } = pushed;
  print(pushed, () => [
    sent + unsent === 0
      ? "Nothing is unsent."
      : `Sent ${counted(sent, "run")}${unsent ? `; ${unsent} still unsent` : ""}.`,
  ]);
  const [cause] = causes;
  if (cause) throw new AssizeError("unavailable", `${settingsOf(assize).export.otlp?.url.host} did not take ${cause}`);
}
