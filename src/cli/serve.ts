import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { type Command, InvalidArgumentError } from "commander";
import { restrictToOwner } from "../adapters/private-files.ts";
import { openTracer } from "../app/adapters.ts";
import { ROLES, type Role } from "../app/roles.ts";
import { distinct } from "../core/collections.ts";
import { AssizeError } from "../core/errors.ts";
import { type ServeOptions, serve } from "../web/serve.ts";
import { examples } from "./examples.ts";
import { type Session, withSession } from "./session.ts";

type Options = Omit<ServeOptions, "roles"> & { role?: Role[] };

const LINGER_MS = 2000;

export default function defineServe(command: Command): void {
  command
    .description(
      "Runs the consumers and the HTTP server until it is stopped, and reloads the configuration when it changes or on SIGHUP. Any role may run in many processes.",
    )
    .option("--role <role,…>", `only these of ${ROLES.join(", ")}`, roles)
    .option("--evaluators <name,…>", "make the calls of only these evaluators", names)
    .option("--port <port>", "where to listen; 0 takes any free port (default: 7420, or 7421 without web)", port)
    .option("--grpc-port <port>", "also receive OTLP over gRPC, usually on 4317", port)
    .option("--host <host>", "the address to listen on; off loopback it needs ASSIZE_TOKEN (default: 127.0.0.1)")
    .action((options: Options) => {
      if (command.optsWithGlobals().space !== undefined)
        throw new AssizeError("bad_usage", "serve works for every space at once, so it takes no --space.");
      // While it starts there is nothing to reload, and a file that changes meanwhile is noticed anyway.
      process.on("SIGHUP", () => {});
      return withSession(command, (session) => serveUntilStopped(session, options), "info").finally(exitSoon);
    });
  examples(
    command,
    "assize serve",
    "assize serve --role worker --evaluators haiku,rules",
    "ASSIZE_TOKEN=… assize serve --role web --host 0.0.0.0",
  );
}

async function serveUntilStopped(
  { installation: assize, signal, print }: Session,
  { role, ...options }: Options,
): Promise<void> {
  // A trigger keeps little and drops much. At the program's usual setting, collecting takes a quarter of its time.
  if (role?.every((one) => one === "trigger")) setFlagsFromString("--heap-growing-percent=200");
  const tracer = await openTracer(assize.config, assize.log);
  const serving = await serve({ ...assize, tracer }, { ...options, roles: role }, process.env);
  process.on("SIGHUP", serving.reload);
  const { link } = serving;
  if (link) {
    // The link holds the token, and `assize serve > serve.log` makes a file that every account can read.
    restrictToOwner("/dev/stdout");
    print({ link }, () => ["Open this link to sign in to the pages:", link]);
  }
  if (!signal.aborted) await once(signal, "abort");
  assize.log.info("draining");
  await serving.stop();
  await tracer?.stop();
  assize.log.info("stopped");
}

/** After a broker's outage kafkajs can be left with a connection that it opened late, and a supervisor waits for the exit. */
function exitSoon(): void {
  setTimeout(() => process.exit(), LINGER_MS).unref();
}

function names(text: string, earlier: readonly string[] = []): string[] {
  return distinct([...earlier, ...text.split(",").map((name) => name.trim())]);
}

function roles(text: string, earlier: readonly Role[] = []): Role[] {
  return names(text, earlier).map((name) => {
    const role = ROLES.find((known) => known === name);
    if (!role) throw new InvalidArgumentError(`"${name}" is not a role. Known: ${ROLES.join(", ")}.`);
    return role;
  });
}

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(text);
}
