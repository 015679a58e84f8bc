import { type Command, InvalidArgumentError, Option } from "commander";
import { createToken, listTokens, revokeToken } from "../app/tokens.ts";
import { ACCESS_ROLES, type AccessRole } from "../core/access.ts";
import { timeText } from "../core/format.ts";
import { columnsOf, wideColumn } from "../core/view.ts";
import { plain } from "../report/terminal.ts";
import { examples } from "./examples.ts";
import { type Session, withSession } from "./session.ts";

export default function defineToken(command: Command): void {
  command.description("Makes, lists and revokes the tokens that let a team into its space, over HTTP and OTLP.");
  const creating = command
    .command("create")
    .description("make a token for the space that --space names, and print it this once")
    .addOption(
      new Option("--role <role>", "ingest sends, read reads, write also starts runs and marks, admin also audits")
        .choices(ACCESS_ROLES)
        .makeOptionMandatory(),
    )
    .option("--name <text>", "what it is for, as the list and the audit record show it", oneLine)
    .action((options: { role: AccessRole; name?: string }) =>
      withSession(command, (session) => create(session, options)),
    );
  examples(creating, "assize token create --space payments --role ingest --name collector");
  const listing = command
    .command("list")
    .description("list the tokens of all spaces, or of the one that --space names")
    .action(() => withSession(command, list));
  examples(listing, "assize token list --space payments");
  const revoking = command
    .command("revoke")
    .description("end a token and its sign-ins, in every process, within seconds")
    .argument("<id>", "its id in the list, or the token itself")
    .action((given: string) => withSession(command, (session) => revoke(session, given)));
  examples(revoking, "assize token revoke 3f2a9c0d41b7");
  examples(command, "assize token create --space payments --role read", "assize token list");
}

/** Only the token goes to stdout, so that a script can take it. */
async function create(
  { assize, json, print }: Session,
  { role, name }: { role: AccessRole; name?: string },
): Promise<void> {
  const made = await createToken(assize, role, name);
  if (!json) process.stderr.write(`Token ${made.id} has the role ${role} in ${made.space}. It is shown only now.\n`);
  print(made, () => [made.token]);
}

async function list({ assize, space, print }: Session): Promise<void> {
  const tokens = await listTokens(assize, space);
  print({ tokens }, (terminal) =>
    tokens.length === 0
      ? [terminal.hint("There are no tokens. `assize token create` makes one.")]
      : terminal.table(
          columnsOf("Id", "Space", "Role", "Created", "Revoked", wideColumn("Name")),
          tokens.map(({ id, space, role, created, revoked, name = "" }) => [
            id,
            space,
            role,
            timeText(created),
            revoked ? timeText(revoked) : "",
            plain(name),
          ]),
        ),
  );
}

async function revoke({ assize, space, print }: Session, given: string): Promise<void> {
  const token = await revokeToken(assize, given.trim(), space);
  print(token, () => [`Revoked ${token.id}, which had the role ${token.role} in ${token.space}.`]);
}

function oneLine(text: string): string {
  if (!/^[^\p{Cc}]{1,128}$/u.test(text)) throw new InvalidArgumentError("It must be one line of up to 128 characters.");
  return text;
}
